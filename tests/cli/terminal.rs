//! A real terminal.

use std::process::Command;
use std::time::{Duration, Instant};

use crate::support::{Finished, Scratch};

/// A tmux server of our own, with one window of 60 columns.
pub(crate) struct Terminal(pub(crate) Scratch);

impl Terminal {
    pub(crate) fn running(script: &str, scratch: Scratch) -> Terminal {
        let terminal = Terminal(scratch);
        let folder = terminal.0.path("");
        let script =
            format!("export XDG_STATE_HOME='{folder}' PATH=\"{}:$PATH\"; {script}; sleep 600", binary_folder());
        terminal
            .tmux(&[
                "-f",
                "/dev/null",
                "new-session",
                "-d",
                "-x",
                "60",
                "-y",
                "200",
                "-c",
                &folder,
                "sh",
                "-c",
                &script,
            ])
            .exits(0);
        terminal
    }

    pub(crate) fn tmux(&self, args: &[&str]) -> Finished {
        Command::new("tmux").args(["-u", "-S", &self.0.path("socket")]).args(args).output().unwrap().into()
    }

    /// tmux takes a semicolon at the end of an argument for its own, so statements here end in "; ".
    pub(crate) fn keys(&self, keys: &[&str]) -> &Terminal {
        self.tmux(&[&["send-keys"], keys].concat()).exits(0);
        self
    }

    #[track_caller]
    pub(crate) fn until(&self, what: &str, holds: impl Fn(&str) -> bool) -> &Terminal {
        let began = Instant::now();
        loop {
            let screen = self.tmux(&["capture-pane", "-p"]).exits(0).stdout;
            if holds(screen.trim_end()) {
                return self;
            }
            assert!(began.elapsed() < Duration::from_secs(60), "no {what:?} on the screen:\n{}", screen.trim_end());
            std::thread::sleep(Duration::from_millis(50));
        }
    }

    /// Waits for `text`, and for the prompt after it.
    #[track_caller]
    pub(crate) fn answers(&self, text: &str) -> &Terminal {
        self.until(text, |screen| screen.contains(text) && screen.ends_with("logweir>"))
    }

    #[track_caller]
    pub(crate) fn ends_with(&self, text: &str) -> &Terminal {
        self.until(text, |screen| screen.ends_with(text))
    }
}

impl Drop for Terminal {
    fn drop(&mut self) {
        self.tmux(&["kill-server"]);
    }
}

fn binary_folder() -> &'static str {
    env!("CARGO_BIN_EXE_logweir").trim_end_matches("logweir")
}
