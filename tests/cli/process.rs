//! Programs that run beside a test.

use std::fs::{self, File};
use std::process::Child;
use std::time::{Duration, Instant};

use crate::support::{Scratch, command};

/// Long enough for a busy machine; a test that passes does not wait for it.
pub(crate) const PATIENCE: Duration = Duration::from_secs(120);

/// Asks until there is an answer.
#[track_caller]
pub(crate) fn eventually<T>(what: &str, mut ask: impl FnMut() -> Option<T>) -> T {
    let started = Instant::now();
    loop {
        if let Some(answer) = ask() {
            return answer;
        }
        assert!(started.elapsed() < PATIENCE, "waited in vain for {what}");
        std::thread::sleep(Duration::from_millis(20).max(started.elapsed() / 10));
    }
}

/// Killed, as by `kill -9`, when it is dropped.
pub(crate) struct Process(pub(crate) Child);

impl Drop for Process {
    fn drop(&mut self) {
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}

/// A logweir whose output can be read while it runs.
pub(crate) struct Running {
    _process: Process,
    output: Scratch,
}

impl Running {
    pub(crate) fn start(args: &[&str]) -> Running {
        let output = Scratch::new();
        let file = |name| File::create(output.path(name)).unwrap();
        let child =
            command().args(args).env_remove("LOGWEIR_TOKEN").stdout(file("out")).stderr(file("err")).spawn().unwrap();
        Running { _process: Process(child), output }
    }

    /// All that it has printed, once that has `text` in a whole line.
    #[track_caller]
    pub(crate) fn printed(&self, text: &str) -> String {
        eventually(text, || {
            let [out, err] = ["out", "err"].map(|name| fs::read_to_string(self.output.path(name)).unwrap());
            assert!(!err.contains("error:"), "{err}");
            (out.contains(text) && out.ends_with('\n')).then_some(out)
        })
    }
}
