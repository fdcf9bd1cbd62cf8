//! What the text of the questions has in common.

/// The width of text when there is no terminal to ask.
pub(super) const WIDTH: usize = 80;

/// `2023-10-26T13:45:01.5Z` as `2023-10-26 13:45:01`.
pub(super) fn clock(time: &str) -> String {
    time.chars().take(19).map(|c| if c == 'T' { ' ' } else { c }).collect()
}

/// `file:line`, or only the source for a record from a collector.
pub(super) fn place(source: &str, line: Option<&str>) -> String {
    let source = logweir_patterns::printable(source);
    line.map_or_else(|| source.to_string(), |line| format!("{source}:{line}"))
}
