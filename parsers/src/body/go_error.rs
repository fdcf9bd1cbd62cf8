//! What a Go program prints as it dies, without any logger: the runtime's panic, or the command's `Error: `.

use super::Body;
use crate::Level;
use crate::scratch::Context;

pub(super) fn read<'a>(line: &'a str, _: &mut Context<'a>) -> Option<Body<'a>> {
    let text = Body::new("text", line);
    if line.starts_with("panic: ") || line.starts_with("fatal error: ") {
        return Some(Body { takes_prose: true, level: Some(Level::Fatal), ..text });
    }
    line.starts_with("Error: ").then_some(Body { level: Some(Level::Error), ..text })
}
