//! Calico: `2024-02-01 09:30:00.123 [WARNING][65] felix/health.go 211: text key="value"`.

use nom::bytes::complete::{is_not, tag};
use nom::character::complete::{alpha1, digit1, u32 as number};
use nom::sequence::{delimited, terminated};

use super::{Body, logfmt};
use crate::Level;
use crate::scan::{self, after_space};
use crate::scratch::Context;
use crate::time::{self, Stamp};

pub(super) fn read<'a>(line: &'a str, cx: &mut Context<'a>) -> Option<Body<'a>> {
    let (local, rest) = time::scan::date_and_time(line, b'-')?;
    let header = (
        delimited(tag(" ["), alpha1, tag("]")),
        delimited(tag("["), number, tag("] ")),
        terminated(is_not(" "), tag(" ")),
        terminated(digit1, tag(":")),
    );
    let ((level, pid, file, number), rest) = scan::read(header, rest)?;
    let body = Body {
        stamp: Some(Stamp::Local(local)),
        level: Some(Level::from_name(level)?),
        pid: Some(pid),
        caller: Some(cx.concat(&[file, ":", number])),
        ..Body::new("calico", after_space(rest)?)
    };
    Some(logfmt::with_final_pairs(body, cx))
}

#[cfg(test)]
mod tests {
    use crate::support::only;

    #[test]
    fn its_lines_are_read() {
        assert_eq!(
            only(
                r#"2024-02-01 09:30:00.123 [WARNING][65] felix/health.go 211: Reporter is not ready. name="int dp" n=2"#
            ),
            "2024-02-01T09:30:00.123Z warn calico felix/health.go:211 | Reporter is not ready. | name=int dp, n=2"
        );
        assert_eq!(
            only("2024-02-01 09:30:00.123 [INFO][9] startup/startup.go 42: Using a=b as found"),
            "2024-02-01T09:30:00.123Z info calico startup/startup.go:42 | Using a=b as found | "
        );
    }
}
