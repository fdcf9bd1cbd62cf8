//! What stands around each line of a container's log.

use logweir_parsers::parse_time;

use crate::names::has_shape;

/// What stands around each line, from the least telling to the most.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Envelope {
    Bare,
    Timestamp,
    Cri,
    Docker,
}

impl Envelope {
    pub(super) fn of(head: &[u8]) -> Envelope {
        let line = head.split_inclusive(|&byte| byte == b'\n').next().unwrap_or_default();
        if line.starts_with(b"{\"log\":") {
            return Envelope::Docker;
        }
        match split_time(line) {
            Some((_, rest)) if split_stream(rest).is_some() => Envelope::Cri,
            Some(_) => Envelope::Timestamp,
            None => Envelope::Bare,
        }
    }

    /// Appends what `line` holds to `text`, and gives its time if it has one. `None` if it is not of this form.
    pub(crate) fn open(self, line: &[u8], text: &mut Vec<u8>) -> Option<Option<i64>> {
        let (time, content) = match self {
            Envelope::Bare => (None, line),
            Envelope::Timestamp => split_time(line).map(|(time, rest)| (Some(time), &rest[1..]))?,
            Envelope::Cri => split_time(line).and_then(|(time, rest)| Some((Some(time), split_stream(rest)?)))?,
            Envelope::Docker => {
                let entry: serde_json::Value = serde_json::from_slice(line).ok()?;
                text.extend_from_slice(entry["log"].as_str()?.as_bytes());
                return Some(entry["time"].as_str().and_then(parse_time));
            }
        };
        text.extend_from_slice(content);
        Some(time)
    }
}

/// What follows the time begins with its space.
fn split_time(line: &[u8]) -> Option<(i64, &[u8])> {
    let space = line.iter().take(40).position(|&byte| byte == b' ')?;
    Some((parse_time(str::from_utf8(&line[..space]).ok()?)?, &line[space..]))
}

/// The text after CRI's stream and tag. A partial line's newline is the envelope's.
fn split_stream(rest: &[u8]) -> Option<&[u8]> {
    let (_, is_partial, length) = logweir_parsers::cri_tags(rest)?;
    let text = rest[length..].strip_prefix(b" ")?;
    Some(text.strip_suffix(b"\n").filter(|_| is_partial).unwrap_or(text))
}

/// Whether a line begins with a time, in a format that the parsers know or not.
pub(super) fn starts_with_time(line: &[u8]) -> bool {
    const SHAPES: [&str; 8] = [
        "0000?00?00?00:00",
        "00?00?0000?00:00",
        "aaa ?0 00:00:00",
        "aaa aaa ?0 00:00:00",
        "aaa 0000-00-00 00:00",
        "a0000 00:00:00",
        "00:00:00",
        "time=\"0000-",
    ];
    let text = line.strip_prefix(b"[").unwrap_or(line);
    let uptime = line.strip_prefix(b"[").map(<[u8]>::trim_ascii_start).unwrap_or_default();
    let seconds = uptime.iter().take_while(|byte| byte.is_ascii_digit()).count();
    SHAPES.iter().any(|shape| has_shape(text, shape)) || seconds > 0 && has_shape(&uptime[seconds..], ".000000]")
}
