//! The SQL shell, in a real terminal.

use std::process::Command;
use std::time::{Duration, Instant};

use crate::sql::APP_LOG;
use crate::support::{Finished, Scratch};

/// A tmux server of our own, with one window of 60 columns.
struct Terminal(Scratch);

impl Terminal {
    fn running(script: &str, scratch: Scratch) -> Terminal {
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

    fn tmux(&self, args: &[&str]) -> Finished {
        Command::new("tmux").args(["-u", "-S", &self.0.path("socket")]).args(args).output().unwrap().into()
    }

    /// tmux takes a semicolon at the end of an argument for its own, so statements here end in "; ".
    fn keys(&self, keys: &[&str]) -> &Terminal {
        self.tmux(&[&["send-keys"], keys].concat()).exits(0);
        self
    }

    #[track_caller]
    fn until(&self, what: &str, holds: impl Fn(&str) -> bool) -> &Terminal {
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
    fn answers(&self, text: &str) -> &Terminal {
        self.until(text, |screen| screen.contains(text) && screen.ends_with("logweir>"))
    }

    #[track_caller]
    fn ends_with(&self, text: &str) -> &Terminal {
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

#[test]
#[ignore = "needs tmux"]
fn the_shell_edits_completes_cancels_and_remembers() {
    let scratch = Scratch::new();
    scratch.write("app.log", APP_LOG);
    let terminal =
        Terminal::running("trap : INT; cat app.log | logweir sql -; echo \"exit $?\"; logweir sql app.log", scratch);
    terminal.answers("Tables: logs");
    terminal.keys(&["SELECT line, ra", "Tab"]).keys(&["w FROM lo", "Tab"]).ends_with("raw FROM logs");
    terminal.keys(&["Enter", "ORDER BY 1; ", "Enter"]).answers("\"msg\":\"st…\n   2  ").answers("(3 rows; .expanded");
    terminal.keys(&[".schema", "Enter"]).answers("fields       map of text to text");
    terminal.keys(&["SELECT * FROM range(50); ", "Enter"]).answers("(40 of 50 rows; .rows 0 shows all)");
    terminal.keys(&["SELECT mesage FROM logs; ", "Enter"]).answers("did you mean message?");

    terminal.keys(&["SELECT 6 * 7 AS a; SELECT sum(value % 7) FROM range(1000000000000000); ", "Enter"]);
    terminal.until("the first result", |screen| screen.contains("42\n(1 row)")).keys(&["C-c"]).answers("Cancelled.");
    terminal.keys(&["SELECT count(*) * 111 AS still FROM logs; ", "Enter"]).answers("333");
    terminal.keys(&["C-d"]).answers("exit 0").keys(&["Up"]).ends_with("AS still FROM logs;");
}
