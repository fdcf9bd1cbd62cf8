//! Exit codes.

use std::process::ExitCode;

/// The exit code when nothing could be done: a command returned an error, or its arguments were wrong.
pub(crate) const FAILED: u8 = 2;

/// How a command that did its work ended. Of two outcomes, `max` is the one to exit with.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Outcome {
    Done,
    /// An input was damaged or unreadable, and the rest was read.
    Incomplete,
    /// What `--fail-on` names was found.
    FailOnMet,
}

impl Outcome {
    pub(crate) fn incomplete_if(damaged: bool) -> Outcome {
        if damaged { Outcome::Incomplete } else { Outcome::Done }
    }
}

impl From<Outcome> for ExitCode {
    fn from(outcome: Outcome) -> ExitCode {
        ExitCode::from(match outcome {
            Outcome::Done => 0,
            Outcome::FailOnMet => 1,
            Outcome::Incomplete => 3,
        })
    }
}
