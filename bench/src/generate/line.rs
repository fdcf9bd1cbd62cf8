//! One line that a writer may write, before its values are filled in.

use std::borrow::Cow;

use logweir_parsers::Level;

/// A record before it has a time and a format. Its texts may have `$name` places.
#[derive(Clone, Debug)]
pub(super) struct Line {
    pub(super) level: Level,
    pub(super) caller: &'static str,
    pub(super) message: Cow<'static, str>,
    pub(super) fields: &'static [(&'static str, &'static str)],
}

pub(super) const fn line(
    level: Level,
    caller: &'static str,
    message: &'static str,
    fields: &'static [(&'static str, &'static str)],
) -> Line {
    Line { level, caller, message: Cow::Borrowed(message), fields }
}
