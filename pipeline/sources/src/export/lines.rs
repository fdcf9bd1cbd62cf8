//! Rows that stand one on each line: JSON, or the text that a service's own tool prints.

use std::io::{self, BufRead, Read};

use logweir_parsers::{Level, parse_time};
use serde_json::Value;

use super::members::{Member, Object, flatten};
use super::row::Row;
use super::{MOST_ROW_BYTES, Sink, document, too_large};
use crate::envelope::starts_with_time;
use crate::labels;
use crate::names::has_shape;

const COMMON_LABELS: &str = "Common labels: ";
/// What Grafana writes above the rows.
const PREAMBLE: [&str; 4] = [COMMON_LABELS, "Line limit: ", "Total bytes processed: ", "Unique labels: "];
/// A row takes no further lines once its text is this long.
const MOST_JOINED_BYTES: usize = 1 << 20;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Form {
    /// An object, perhaps with a time or a tag in front.
    Json,
    /// logcli: `TIME {pod="cart-0"} text`.
    Labelled,
    /// Grafana: `TIME<tab>text`.
    Tabbed,
    /// `aws logs tail`: `TIME STREAM text`.
    Streamed,
}

/// The forms that a text which begins with `head` may be in.
pub(super) fn forms(head: &[u8]) -> impl Iterator<Item = Form> {
    // Programs too put a tab after the time, and syslog a name, so these two need more evidence.
    let is_grafanas = PREAMBLE.iter().any(|start| head.starts_with(start.as_bytes()))
        || has_shape(head, "0000000000000\t0000-00-00T");
    let first_lines = || head.split(|&byte| byte == b'\n').take(super::SAMPLE_ROWS);
    let holds_log_line = |line: &[u8]| {
        let text = str::from_utf8(line).ok().and_then(split_stream).map_or("", |[.., text]| text);
        starts_with_time(text.as_bytes()) || text.starts_with("{\"")
    };
    let is_tail = first_lines().filter(|line| holds_log_line(line)).count() * 3 > first_lines().count();
    [Form::Json, Form::Labelled]
        .into_iter()
        .chain(is_grafanas.then_some(Form::Tabbed))
        .chain(is_tail.then_some(Form::Streamed))
}

pub(super) fn read(text: impl BufRead, form: Form, sink: Sink<'_>) -> io::Result<()> {
    let mut reader = Reader { form, common: Vec::new(), has_begun: false, open: None };
    let outcome = reader.read(text, &mut *sink);
    reader.open.map_or(Ok(()), sink).and(outcome)
}

struct Reader {
    form: Form,
    /// The labels of every row.
    common: Vec<Member>,
    has_begun: bool,
    /// The last row, if its text may go on in further lines.
    open: Option<Row>,
}

impl Reader {
    fn read(&mut self, mut text: impl BufRead, sink: Sink<'_>) -> io::Result<()> {
        let (mut bytes, mut number) = (Vec::new(), 0);
        loop {
            bytes.clear();
            number += 1;
            match text.by_ref().take(MOST_ROW_BYTES).read_until(b'\n', &mut bytes)? as u64 {
                0 => return Ok(()),
                MOST_ROW_BYTES => return Err(too_large(number)),
                _ => {}
            }
            let line = String::from_utf8_lossy(&bytes);
            let line = line.trim_end_matches(['\n', '\r']);
            if line.trim_ascii().is_empty() || !self.has_begun && self.takes_preamble(line) {
                continue;
            }
            self.has_begun = true;
            match self.form {
                Form::Json => read_json(line, number, &mut *sink)?,
                Form::Labelled => self.take(labelled(line), line, number, &mut *sink)?,
                Form::Tabbed => self.take(tabbed(line), line, number, &mut *sink)?,
                Form::Streamed => self.take(streamed(line), line, number, &mut *sink)?,
            }
        }
    }

    fn takes_preamble(&mut self, line: &str) -> bool {
        let Some((_, common)) = line.split_once(COMMON_LABELS).filter(|_| self.form != Form::Json) else {
            return PREAMBLE.iter().any(|start| line.starts_with(start));
        };
        self.common = match labels::split(common) {
            Some((labels, _)) => labels.into_iter().map(|(key, value)| Member::new(key, value)).collect(),
            None => serde_json::from_str(common).map(flatten).unwrap_or_default(),
        };
        true
    }

    fn take(&mut self, members: Option<Vec<Member>>, line: &str, number: u64, sink: Sink<'_>) -> io::Result<()> {
        if members.is_none()
            && !starts_with_time(line.as_bytes())
            && let Some(open) = self.open.as_mut().filter(|open| open.text.len() < MOST_JOINED_BYTES)
        {
            open.text.extend(["\n", line]);
            return Ok(());
        }
        if let Some(row) = self.open.take() {
            sink(row)?;
        }
        let Some(mut members) = members else { return sink(Row::bare(number, line)) };
        members.extend_from_slice(&self.common);
        self.open = Some(Row::new(number, members, true));
        Ok(())
    }
}

fn read_json(line: &str, number: u64, sink: Sink<'_>) -> io::Result<()> {
    if let Ok(object) = serde_json::from_str::<Object>(line) {
        return document::read_object(object, number, sink);
    }
    let tagged = fluent_bit(line).or_else(|| fluentd(line)).map(|members| Row::new(number, members, true));
    let row = tagged.or_else(|| Some(Row::new(number, stamped(line)?, false)));
    sink(row.unwrap_or_else(|| Row::bare(number, line)))
}

/// `TAG: [TIME, {...}]`
fn fluent_bit(line: &str) -> Option<Vec<Member>> {
    let (tag, rest) = line.split_once(": ").filter(|(tag, _)| !tag.contains(' '))?;
    let (time, object) = serde_json::from_str::<(Value, Object)>(rest).ok()?;
    Some(flatten(object).into_iter().chain([Member::new("date", time), Member::new("tag", tag)]).collect())
}

/// `TIME<tab>TAG<tab>{...}`
fn fluentd(line: &str) -> Option<Vec<Member>> {
    let (time, rest) = line.split_once('\t')?;
    let (tag, object) = rest.split_once('\t').filter(|(tag, _)| Level::from_name(tag).is_none())?;
    let members = flatten(serde_json::from_str(object).ok()?);
    Some(members.into_iter().chain([Member::new("date", time), Member::new("tag", tag)]).collect())
}

/// `TIME {...}`, as CloudWatch exports to S3.
fn stamped(line: &str) -> Option<Vec<Member>> {
    let (time, object) = line.split_once(' ').filter(|(time, _)| parse_time(time).is_some())?;
    let members = flatten(serde_json::from_str(object).ok()?);
    // `kubectl logs --timestamps` puts the same before a program's own JSON.
    let is_collectors = members.iter().any(Member::is_telling);
    is_collectors.then(|| members.into_iter().chain([Member::new("date", time)]).collect())
}

fn timed(time: &str, text: &str) -> Option<Vec<Member>> {
    parse_time(time).map(|_| vec![Member::new("timestamp", time), Member::new("log", text)])
}

fn labelled(line: &str) -> Option<Vec<Member>> {
    let (time, rest) = line.split_once(' ')?;
    let (labels, text) = labels::split(rest)?;
    // The labels are padded to one width.
    let mut members = timed(time, text.strip_prefix(' ')?.trim_start_matches(' '))?;
    members.extend(labels.into_iter().map(|(key, value)| Member::new(key, value)));
    Some(members)
}

fn tabbed(line: &str) -> Option<Vec<Member>> {
    let (time, text) = line.split_once('\t')?;
    // Some versions write the time twice, first in milliseconds.
    let again = text.split_once('\t').filter(|_| !time.contains('-')).and_then(|(time, text)| timed(time, text));
    again.or_else(|| timed(time, text))
}

fn streamed(line: &str) -> Option<Vec<Member>> {
    let [time, stream, text] = split_stream(line)?;
    let mut members = timed(time, text)?;
    members.push(Member::new("logStreamName", stream));
    Some(members)
}

fn split_stream(line: &str) -> Option<[&str; 3]> {
    let (time, rest) = line.split_once(' ')?;
    let (stream, text) = rest.split_once(' ')?;
    let is_pythons = matches!(time.len(), 25 | 32) && time.ends_with("+00:00");
    (is_pythons && stream.contains(['-', '/', '_', '.']) && !stream.ends_with(':')).then_some([time, stream, text])
}
