//! Errors and warnings on standard error. They may quote a log or a file name, so control characters are made visible.

use std::fmt::Display;
use std::io::{self, Write};

use anstyle::{AnsiColor, Style};
use logweir_patterns::printable;

use crate::{colour, progress};

/// Prints an error and its causes as one message, without a backtrace.
pub(crate) fn error(error: &anyhow::Error) {
    print("error", AnsiColor::Red, &describe(error));
}

pub(crate) fn warning(message: impl Display) {
    print("warning", AnsiColor::Yellow, &message.to_string());
}

/// How a wish was understood, or what the answer leaves out.
pub(crate) fn note(message: impl Display) {
    print("note", AnsiColor::Cyan, &message.to_string());
}

/// Whether the reader of our output has gone, as `head` does, which is no failure.
pub(crate) fn is_closed_pipe(error: &anyhow::Error) -> bool {
    error.chain().any(|cause| {
        let kind = match cause.downcast_ref::<serde_json::Error>() {
            Some(error) => error.io_error_kind(),
            None => cause.downcast_ref::<io::Error>().map(io::Error::kind),
        };
        kind == Some(io::ErrorKind::BrokenPipe)
    })
}

fn describe(error: &anyhow::Error) -> String {
    let mut message = error.to_string();
    for cause in error.chain().skip(1).map(ToString::to_string) {
        // Many libraries repeat the cause in their own message.
        if !message.contains(&cause) {
            message = format!("{message}: {cause}");
        }
    }
    message
}

fn print(label: &str, colour: AnsiColor, message: &str) {
    let style = if colour::has_colour(&io::stderr()) { colour.on_default().bold() } else { Style::new() };
    let lines: Vec<_> = message.split('\n').map(printable).collect();
    progress::suspend(|| {
        // With standard error gone, there is nowhere left to complain.
        let _ = writeln!(io::stderr().lock(), "{style}{label}:{style:#} {}", lines.join("\n"));
    });
}
