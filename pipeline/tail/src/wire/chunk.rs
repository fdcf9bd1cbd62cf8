//! Entries in the one form that the spool keeps and the parsers take, whatever protocol brought them.
//!
//! A chunk is a run of MessagePack values: its source's name, its time of arrival, and then its entries. The pod,
//! which collectors repeat in every record, is written only where it changes.

use std::ops::Range;

use logweir_parsers::{Defaults, Entry, Field, Level, parse_entries};

use super::event::Event;
use super::lines::without_line_end;
use super::msgpack::{Fault, Reader, Token, Writer};
use super::pod::Pod;
use super::value::{Members, Value, utf8};
use crate::reject::{Reason, Rejection};
use crate::salvage::attempt;

const NEW_POD: i64 = 1;
const PARTIAL: i64 = 2;
const EXACT: i64 = 4;

/// The source's name stands in every row.
const MAX_TAG_BYTES: usize = 2048;
/// Entries are far larger than their bytes, so a chunk of very many is handed over in slices.
const SLICE_ENTRIES: usize = 32_768;
const SLICE_FIELDS: usize = 262_144;
/// How many entries are parsed at once in the search for a time, which the first mostly has.
const SEARCH_ENTRIES: usize = 16;
/// A stream's labels are sent once and go into every row. They are written again once they have stood for this many
/// bytes, so that the limit on a chunk's size also bounds its rows.
const MAX_REPEATED_BYTES: usize = 16 << 10;

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Chunk(pub(crate) Vec<u8>);

pub(crate) struct ChunkWriter {
    out: Writer,
    source: String,
    limit: usize,
    /// The last entry's `kubernetes` map as it was sent, empty if it had none, or its stream as it was written; `None`
    /// before the first entry.
    pod: Option<Vec<u8>>,
    /// The bytes that the stream has stood for since it was written.
    repeated: usize,
}

impl ChunkWriter {
    pub(crate) fn new(source: &[u8], arrival: i64, limit: usize) -> Result<ChunkWriter, Rejection> {
        if source.len() > MAX_TAG_BYTES {
            return Err(Rejection::new(Reason::Oversized, format!("a tag is longer than {MAX_TAG_BYTES} bytes")));
        }
        let (mut out, source) = (Writer::default(), utf8(source, "\\").into_owned());
        out.text(&source).integer(arrival);
        Ok(ChunkWriter { out, source, limit, pod: None, repeated: 0 })
    }

    /// Adds a line of text, unless it is blank.
    pub(crate) fn push_line(&mut self, line: &[u8]) -> Result<(), Rejection> {
        if line.trim_ascii().is_empty() {
            return Ok(());
        }
        self.push(&Event { text: without_line_end(line).into(), ..Event::default() })
    }

    /// After an error the chunk has the entries before this one, and must take no more.
    pub(super) fn push(&mut self, event: &Event<'_>) -> Result<(), Rejection> {
        let length = self.out.0.as_slice().len();
        self.write(event).inspect_err(|_| self.out.0.as_mut_vec().truncate(length))
    }

    /// Adds an entry of a stream, with its host, namespace, pod and container, the fields that it shares with the
    /// stream, and its `own` in place of the event's. After an error the chunk must be dropped.
    pub(super) fn push_of_stream(
        &mut self,
        names: [&Option<String>; 4],
        shared: &[Field<'_>],
        event: &Event<'_>,
        own: &[Field<'_>],
    ) -> Result<(), Rejection> {
        let mut stream = Writer::default();
        write_texts(&mut stream, names);
        write_pairs(&mut stream, shared);
        let stream = stream.finish();
        let weight = stream.len() + size_of_val(shared);
        let is_new = self.pod.as_ref() != Some(&stream) || self.repeated + weight > MAX_REPEATED_BYTES;
        self.write_flags(is_new, event);
        if is_new {
            self.out.0.as_mut_vec().extend_from_slice(&stream);
            (self.pod, self.repeated) = (Some(stream), 0);
        }
        self.repeated += weight;
        self.write_up_to_fields(event);
        write_pairs(&mut self.out, own);
        self.check_size()
    }

    fn write(&mut self, event: &Event<'_>) -> Result<(), Rejection> {
        let sent = match event.kubernetes {
            Some(Value::Pack(bytes)) => bytes,
            Some(Value::Json(text)) => text.as_bytes(),
            None => &[],
        };
        let is_new = self.pod.as_deref() != Some(sent);
        self.write_flags(is_new, event);
        if is_new {
            let pod = Pod::new(&self.source, event.kubernetes)?;
            write_texts(&mut self.out, [&pod.host, &pod.namespace, &pod.name, &pod.container]);
            write_fields(&mut self.out, "labels.", &pod.labels)?;
            self.pod = Some(sent.to_vec());
        }
        self.write_up_to_fields(event);
        write_fields(&mut self.out, "", &event.fields)?;
        self.check_size()
    }

    fn write_flags(&mut self, has_new_pod: bool, event: &Event<'_>) {
        let flag = |is_set, flag| if is_set { flag } else { 0 };
        self.out.integer(flag(has_new_pod, NEW_POD) | flag(event.is_partial, PARTIAL) | flag(event.is_exact, EXACT));
    }

    fn write_up_to_fields(&mut self, event: &Event<'_>) {
        let level = Level::ALL.iter().position(|&level| Some(level) == event.level).map(|index| index as i64);
        for number in [event.received, event.pid, level] {
            match number {
                Some(number) => self.out.integer(number),
                None => self.out.nil(),
            };
        }
        write_texts(&mut self.out, [&event.time, &event.stream, &event.host, &event.app]);
        self.out.binary(&event.text);
    }

    fn check_size(&self) -> Result<(), Rejection> {
        if self.out.0.as_slice().len() > self.limit { Err(Rejection::unpacked_size(self.limit)) } else { Ok(()) }
    }

    /// `None` if there was no entry.
    pub(crate) fn finish(mut self) -> Option<Chunk> {
        let mut bytes = self.out.finish();
        bytes.shrink_to_fit();
        self.pod.map(|_| Chunk(bytes))
    }
}

fn write_texts(out: &mut Writer, texts: [&Option<impl AsRef<[u8]>>; 4]) {
    for text in texts {
        match text {
            Some(text) => out.text(&*utf8(text.as_ref(), "\\")),
            None => out.nil(),
        };
    }
}

fn write_fields(out: &mut Writer, prefix: &str, fields: &Members<'_>) -> Result<(), Rejection> {
    out.map(fields.len());
    for (key, value) in fields {
        out.text([prefix, &utf8(key, "\\")].concat()).text(&*utf8(&value.text()?, "\\"));
    }
    Ok(())
}

fn write_pairs(out: &mut Writer, fields: &[Field<'_>]) {
    out.map(fields.len());
    for field in fields {
        out.text(field.key).text(field.value);
    }
}

/// What all entries of a chunk share.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Head<'a> {
    pub(crate) source: &'a str,
    pub(crate) arrival: i64,
}

impl Chunk {
    /// Hands over the entries in order: all at once, unless they are tens of thousands.
    pub(crate) fn read(&self, mut take: impl FnMut(Head<'_>, &[Entry<'_>])) -> Result<(), Fault> {
        let mut reader = Reader::new(&self.0);
        let head = Head { source: text(&mut reader)?.unwrap_or_default(), arrival: number(&mut reader)?.unwrap_or(0) };
        let mut slice = Slice::default();
        while !reader.is_empty() {
            slice.read_entry(&mut reader, head.arrival)?;
            if reader.is_empty() || slice.entries.len() == SLICE_ENTRIES || slice.fields.len() >= SLICE_FIELDS {
                let Slice { entries, fields, labels_at, .. } = &mut slice;
                let whole = entries.drain(..).map(|(entry, range)| Entry { fields: &fields[range], ..entry });
                take(head, &whole.collect::<Vec<_>>());
                fields.clear();
                *labels_at = None;
            }
        }
        Ok(())
    }

    /// Whether any entry has a time, from its sender or in its text.
    pub(crate) fn states_a_time(&self) -> bool {
        let mut is_stated = false;
        let read = self.read(|head, entries| {
            is_stated = is_stated || entries.chunks(SEARCH_ENTRIES).any(|entries| has_time(entries, head.arrival));
        });
        read.is_ok() && is_stated
    }
}

/// An entry without a time is given that of its arrival.
fn has_time(entries: &[Entry<'_>], arrival: i64) -> bool {
    let mut is_found = entries.iter().any(|entry| entry.received != Some(arrival));
    if !is_found {
        // A panic is named when the chunk is stored.
        attempt(|| parse_entries(entries, &Defaults::new(arrival), |record| is_found |= record.ts != arrival));
    }
    is_found
}

#[derive(Default)]
struct Slice<'a> {
    /// Each with the place of its fields in `fields`.
    entries: Vec<(Entry<'a>, Range<usize>)>,
    fields: Vec<Field<'a>>,
    /// Host, namespace, pod and container.
    pod: [Option<&'a str>; 4],
    labels: Vec<Field<'a>>,
    /// Where `fields` already holds `labels`, for the entries that add nothing to them.
    labels_at: Option<usize>,
}

impl<'a> Slice<'a> {
    fn read_entry(&mut self, reader: &mut Reader<'a>, arrival: i64) -> Result<(), Fault> {
        let flags = number(reader)?.ok_or(Fault::Unexpected)?;
        if flags & NEW_POD != 0 {
            self.pod = [text(reader)?, text(reader)?, text(reader)?, text(reader)?];
            self.labels.clear();
            self.labels_at = None;
            read_fields(reader, &mut self.labels)?;
        }
        let (received, pid, level) = (number(reader)?, number(reader)?, number(reader)?);
        let [time, stream, host, app] = [text(reader)?, text(reader)?, text(reader)?, text(reader)?];
        let [node, namespace, pod, container] = self.pod;
        let entry = Entry {
            text: reader.bytes()?,
            received: received.or(Some(arrival)),
            time,
            instant: received.filter(|_| flags & EXACT != 0),
            partial: flags & PARTIAL != 0,
            stream,
            host: node.or(host),
            app,
            namespace,
            pod,
            container,
            pid,
            level: level.and_then(|index| Level::ALL.get(index as usize).copied()),
            fields: &[],
        };
        let range = match self.labels_at {
            Some(start) if reader.peek()? == Token::Map(0) => {
                reader.token().map(|_| start..start + self.labels.len())?
            }
            _ => {
                let start = *self.labels_at.insert(self.fields.len());
                self.fields.extend_from_slice(&self.labels);
                read_fields(reader, &mut self.fields)?;
                start..self.fields.len()
            }
        };
        self.entries.push((entry, range));
        Ok(())
    }
}

fn read_fields<'a>(reader: &mut Reader<'a>, fields: &mut Vec<Field<'a>>) -> Result<(), Fault> {
    let Token::Map(length) = reader.token()? else { return Err(Fault::Unexpected) };
    for _ in 0..length {
        fields.push(Field { key: text(reader)?.unwrap_or_default(), value: text(reader)?.unwrap_or_default() });
    }
    Ok(())
}

fn text<'a>(reader: &mut Reader<'a>) -> Result<Option<&'a str>, Fault> {
    match reader.token()? {
        Token::Nil => Ok(None),
        Token::Bytes(bytes) => str::from_utf8(bytes).map(Some).map_err(|_| Fault::Unexpected),
        _ => Err(Fault::Unexpected),
    }
}

fn number(reader: &mut Reader<'_>) -> Result<Option<i64>, Fault> {
    Ok(reader.token()?.integer())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_entry_has_its_pod_and_labels_in_every_slice() {
        let mut writer = ChunkWriter::new(b"tag", 7, usize::MAX).unwrap();
        let pod = r#""kubernetes":{"pod_name":"cart-0","labels":{"tier":"web"}}"#;
        let (plain, with_field) = (format!(r#"{{"log":"a",{pod}}}"#), format!(r#"{{"log":"b","n":[1],{pod}}}"#));
        let [plain, with_field] =
            [&plain, &with_field].map(|record| Event::new(None, Value::Json(record).members().unwrap()).unwrap());
        for index in 0..SLICE_ENTRIES + 2 {
            writer.push(if index % 5000 == 1 { &with_field } else { &plain }).unwrap();
        }
        let (label, mut sizes) = (Field { key: "labels.tier", value: "web" }, Vec::new());
        let check = |head: Head<'_>, entries: &[Entry<'_>]| {
            sizes.push(entries.len());
            for entry in entries {
                assert_eq!((head.source, entry.pod, entry.received), ("tag", Some("cart-0"), Some(7)));
                let expected = [label, Field { key: "n", value: "[1]" }];
                assert_eq!(entry.fields, &expected[..if entry.text == b"a" { 1 } else { 2 }]);
            }
        };
        writer.finish().unwrap().read(check).unwrap();
        assert_eq!(sizes, [SLICE_ENTRIES, 2]);
    }

    #[test]
    fn a_time_may_be_the_senders_the_envelopes_or_in_any_line() {
        use crate::wire::body::Notation;

        let late = "plain\n".repeat(3 * SEARCH_ENTRIES) + "E0314 09:26:02.000000 1 a.go:2] failed";
        for (body, expected) in [
            ("Error: backup did not finish\nnor did this", false),
            (r#"[{"log":"a"},{"level":"warn","msg":"b"}]"#, false),
            (r#"{"date":1773480361.5,"log":"a"}"#, true),
            (r#"{"time":"2026-03-14T09:26:11Z","log":"a"}"#, true),
            (r#"{"level":"warn","ts":1773480361,"msg":"b"}"#, true),
            (late.as_str(), true),
        ] {
            let mut writer = ChunkWriter::new(b"http", 1_773_480_370_123_456_789, usize::MAX).unwrap();
            Notation::of(body.as_bytes()).unwrap().read(body.as_bytes(), &mut writer).unwrap();
            assert_eq!(writer.finish().unwrap().states_a_time(), expected, "{body}");
        }
    }
}
