//! What a program or the kernel prints as it dies, without any logger.

use super::Body;
use crate::Level;
use crate::scratch::Context;

pub(super) fn read<'a>(line: &'a str, _: &mut Context<'a>) -> Option<Body<'a>> {
    let text = |level| Body { level: Some(level), ..Body::new("text", line) };
    if line.starts_with("panic: ") || line.starts_with("fatal error: ") {
        Some(Body { takes_prose: true, ..text(Level::Fatal) })
    } else if line.starts_with("Exception in thread \"main\" ") || is_kernel_panic(line) {
        Some(text(Level::Fatal))
    } else {
        // A program may live on after these.
        let is_error =
            line.starts_with("Error: ") || line.starts_with("Exception in thread ") || begins_traceback(line);
        is_error.then(|| text(Level::Error))
    }
}

pub(super) fn is_kernel_panic(text: &str) -> bool {
    text.starts_with("Kernel panic - not syncing")
}

/// Python prints this on its own, or under the record that logged the exception.
pub(crate) fn begins_traceback(line: &str) -> bool {
    line.starts_with("Traceback (most recent call last):")
}

/// The exception that a line of a Java or Python trace names: `Caused by: java.io.IOException: text`, `KeyError: 3`.
pub(crate) fn exception(line: &str) -> Option<&str> {
    let text = line.strip_prefix("Caused by: ").unwrap_or(line);
    let name = text.split_once(':').map_or(text, |(name, _)| name);
    let is_name = name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"._$".contains(&byte));
    let is_exception = ["Error", "Exception", "Timeout"].iter().any(|end| name.ends_with(end) && name != *end);
    (is_name && (is_exception || text.len() < line.len())).then_some(text)
}
