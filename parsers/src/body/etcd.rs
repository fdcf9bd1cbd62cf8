//! etcd up to 3.4: `2019-07-02 09:02:18.589183 W | etcdserver: text`, and its `raft2020/01/02 15:04:05 INFO: text`.

use nom::bytes::complete::tag;
use nom::character::complete::one_of;
use nom::sequence::delimited;

use super::{Body, golog};
use crate::scratch::Context;
use crate::time::{self, Stamp};
use crate::{Level, scan};

pub(super) fn read<'a>(line: &'a str, _: &mut Context<'a>) -> Option<Body<'a>> {
    if let Some(rest) = line.strip_prefix("raft") {
        let body = golog::read_header(rest)?;
        let (level, message) = body.message.split_once(": ")?;
        let level = Some(Level::from_name(level)?);
        return Some(Body { format: "etcd", level, logger: Some("raft"), message, ..body });
    }
    let (local, rest) = time::scan::date_and_time(line, b'-')?;
    let (letter, text) = scan::read(delimited(tag(" "), one_of("CEWNIDT"), tag(" | ")), rest)?;
    let level = match letter {
        'C' => Level::Fatal,
        'E' => Level::Error,
        'W' => Level::Warn,
        'D' => Level::Debug,
        'T' => Level::Trace,
        _ => Level::Info,
    };
    let (logger, message) = match text.split_once(": ") {
        Some((package, message)) if !package.contains(' ') => (Some(package), message),
        _ => (None, text),
    };
    let stamp = Some(Stamp::Local(local));
    Some(Body { takes_prose: true, stamp, level: Some(level), logger, ..Body::new("etcd", message) })
}

#[cfg(test)]
mod tests {
    use crate::support::only;

    #[test]
    fn its_lines_are_read() {
        assert_eq!(
            only("2019-07-02 09:02:18.589183 W | etcdserver: server is likely overloaded"),
            "2019-07-02T09:02:18.589183Z warn etcd etcdserver | server is likely overloaded | "
        );
        assert_eq!(
            only("raft2020/01/02 15:04:05 INFO: a1 became leader"),
            "2020-01-02T15:04:05Z info etcd raft | a1 became leader | "
        );
    }
}
