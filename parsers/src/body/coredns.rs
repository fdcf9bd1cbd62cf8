//! CoreDNS: `[ERROR] plugin/errors: text`, and its query log. It writes no time.

use nom::bytes::complete::tag;
use nom::character::complete::alpha1;
use nom::sequence::delimited;

use super::Body;
use crate::scratch::Context;
use crate::{Level, scan};

/// How the lines begin that come from the server itself, not from a plugin.
const SERVER_NOTICES: [&str; 6] =
    ["CoreDNS-", "Reloading", "Restart failed", "SIGTERM: ", "SIGINT: ", "No files matching"];

pub(super) fn read<'a>(line: &'a str, _: &mut Context<'a>) -> Option<Body<'a>> {
    let (level, message) = scan::read(delimited(tag("["), alpha1, tag("] ")), line)?;
    let level = Level::from_name(level)?;
    // Many scripts put a level in brackets, so the text has to be CoreDNS's too.
    let is_query = || message.contains(" - ") && message.contains(" IN ");
    let known = message.starts_with("plugin/") || SERVER_NOTICES.iter().any(|it| message.starts_with(it)) || is_query();
    known.then(|| Body { level: Some(level), ..Body::new("coredns", message) })
}

#[cfg(test)]
mod tests {
    use crate::Level;
    use crate::support::{only, rows};

    #[test]
    fn its_lines_are_read() {
        assert_eq!(
            only("2024-02-01T09:30:00.123456789Z [ERROR] plugin/errors: 2 a.test. A: read udp: i/o timeout"),
            "2024-02-01T09:30:00.123456789Z error coredns | plugin/errors: 2 a.test. A: read udp: i/o timeout | "
        );
        let query =
            r#"2019-02-01T09:30:00.5Z [INFO] 10.0.0.9:5353 - 7 "A IN a.test. udp 9 false 512" NOERROR qr 9 0.1s"#;
        assert!(only(query).starts_with("2019-02-01T09:30:00.5Z info coredns | 10.0.0.9:5353 - 7"));
        assert_eq!(rows("[ERROR] a script's own")[0].level, Some(Level::Error));
    }
}
