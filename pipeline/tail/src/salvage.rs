//! Gets past a record that makes the parser or the tagger panic.
//!
//! What is not stored is read again at the next start, so such a record would otherwise end every run. Work is first
//! [`attempt`]ed as it is. After a panic, [`Salvage`] halves the text until it has the line, which it keeps unparsed.

use std::ops::Range;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;

use anyhow::anyhow;
use arrow::datatypes::Schema;
use logweir_core::{BatchBuilder, Origin, schema};
use logweir_parsers::{Defaults, Entry, Field, Parser, Reading, Record, parse_entries};
use logweir_patterns::Catalogue;

use super::monitor::Monitor;

/// Is parsed in the place of a line, for a record that has the line's time, writer and position.
const STAND_IN: &[u8] = b"unparsed\n";
const MARK: Field<'static> = Field { key: "logweir.unparsed", value: "panic" };

/// `None` if `work` panicked. Whatever it changed must then be thrown away.
pub(super) fn attempt<T>(work: impl FnOnce() -> T) -> Option<T> {
    catch_unwind(AssertUnwindSafe(work)).ok()
}

/// Lines of which any run can be parsed alone, and gives records with their places in the whole.
pub(super) trait Text {
    fn line_count(&self) -> usize;
    fn line(&self, index: usize) -> &[u8];
    /// Where a line is, for a person.
    fn place(&self, index: usize) -> String;
    fn parse(&self, range: Range<usize>, take: &mut dyn FnMut(&Record<'_>));
    /// Parses [`STAND_IN`] as if it were the line at `index`.
    fn parse_stand_in(&self, index: usize, take: &mut dyn FnMut(&Record<'_>));
}

pub(super) struct Salvage {
    catalogue: Arc<Catalogue>,
    monitor: Arc<Monitor>,
    /// Takes each record before the caller does, and is emptied again.
    trial: BatchBuilder,
}

impl Salvage {
    pub(super) fn new(catalogue: &Arc<Catalogue>, monitor: &Arc<Monitor>) -> Salvage {
        Salvage { catalogue: catalogue.clone(), monitor: monitor.clone(), trial: builder(catalogue) }
    }

    /// Hands over the records of `text`, each of which a [`BatchBuilder`] has taken without a panic.
    pub(super) fn parse(&mut self, text: &impl Text, take: &mut dyn FnMut(&Record<'_>)) {
        self.parse_range(text, 0..text.line_count(), take);
    }

    fn parse_range(&mut self, text: &impl Text, range: Range<usize>, take: &mut dyn FnMut(&Record<'_>)) {
        if self.is_safe(|trial| text.parse(range.clone(), trial)) {
            text.parse(range, take);
        } else if range.len() > 1 {
            let middle = range.start + range.len() / 2;
            self.parse_range(text, range.start..middle, take);
            self.parse_range(text, middle..range.end, take);
        } else if !range.is_empty() {
            let fate = self.keep(text, range.start, take);
            let place = text.place(range.start);
            self.monitor.failed("parser", &anyhow!("a bug in logweir keeps {place} from being parsed; {fate}"));
        }
    }

    /// Says what became of the line.
    fn keep(&mut self, text: &impl Text, index: usize, take: &mut dyn FnMut(&Record<'_>)) -> &'static str {
        let line = text.line(index).trim_ascii_end();
        let plain = String::from_utf8_lossy(line).into_owned();
        let hex = hex::encode(line);
        for (raw, fate) in [(plain, "it is kept as plain text"), (hex, "it is kept in hexadecimal")] {
            if self.is_safe(|trial| unparsed(text, index, &raw, trial)) {
                unparsed(text, index, &raw, take);
                return fate;
            }
        }
        "it is left out"
    }

    fn is_safe(&mut self, parse: impl FnOnce(&mut dyn FnMut(&Record<'_>))) -> bool {
        let (origin, trial) = (Origin::default(), &mut self.trial);
        let rows = attempt(|| {
            parse(&mut |record: &Record<'_>| trial.push(&origin, record));
            trial.finish()
        });
        if rows.is_none() {
            self.trial = builder(&self.catalogue);
        }
        rows.is_some()
    }
}

/// A builder of the rows that `tail` stores.
/// Builds the columns that are stored, and `raw` for the evidence of alerts.
pub(super) fn builder(catalogue: &Arc<Catalogue>) -> BatchBuilder {
    let (stored, logs) = (schema::stored(), schema::logs());
    let columns = stored.fields().iter().chain(logs.fields().iter().filter(|field| field.name() == "raw"));
    BatchBuilder::new(schema::with_dictionaries(&Schema::new(columns.cloned().collect::<Vec<_>>())), catalogue)
}

fn unparsed(text: &impl Text, index: usize, raw: &str, take: &mut dyn FnMut(&Record<'_>)) {
    text.parse_stand_in(index, &mut |stand_in: &Record<'_>| {
        let fields: Vec<Field<'_>> =
            stand_in.fields.iter().copied().filter(|field| field.key != MARK.key).chain([MARK]).collect();
        let mut record: Record<'_> = *stand_in;
        record.raw = raw;
        record.message = raw;
        record.fields = &fields;
        record.reading = Reading::Unknown;
        take(&record);
    });
}

/// A collector's entries.
pub(super) struct Entries<'a> {
    pub(super) source: &'a str,
    pub(super) entries: &'a [Entry<'a>],
    pub(super) defaults: &'a Defaults,
}

impl Entries<'_> {
    fn parse_at(&self, index: usize, entries: &[Entry<'_>], take: &mut dyn FnMut(&Record<'_>)) {
        parse_entries(entries, self.defaults, |record| {
            let mut record = *record;
            record.seq += 2 * index as i64;
            take(&record);
        });
    }
}

impl Text for Entries<'_> {
    fn line_count(&self) -> usize {
        self.entries.len()
    }

    fn line(&self, index: usize) -> &[u8] {
        self.entries[index].text
    }

    fn place(&self, _index: usize) -> String {
        format!("a record from {}", self.source)
    }

    fn parse(&self, range: Range<usize>, take: &mut dyn FnMut(&Record<'_>)) {
        self.parse_at(range.start, &self.entries[range], take);
    }

    fn parse_stand_in(&self, index: usize, take: &mut dyn FnMut(&Record<'_>)) {
        self.parse_at(index, &[Entry { text: STAND_IN, time: None, partial: false, ..self.entries[index] }], take);
    }
}

/// A piece of a file or of standard input.
pub(super) struct Lines<'a> {
    source: &'a str,
    lines: Vec<&'a [u8]>,
    lines_before: i64,
    defaults: &'a Defaults,
}

impl<'a> Lines<'a> {
    pub(super) fn new(source: &'a str, text: &'a [u8], lines_before: i64, defaults: &'a Defaults) -> Lines<'a> {
        Lines { source, lines: text.split_inclusive(|&byte| byte == b'\n').collect(), lines_before, defaults }
    }

    fn parse_at(&self, index: usize, text: &[u8], take: &mut dyn FnMut(&Record<'_>)) {
        let mut parser = Parser::new(self.defaults.clone());
        parser.skip_lines(self.lines_before + index as i64);
        parser.feed(text, &mut *take);
        parser.flush(take);
    }
}

impl Text for Lines<'_> {
    fn line_count(&self) -> usize {
        self.lines.len()
    }

    fn line(&self, index: usize) -> &[u8] {
        self.lines[index]
    }

    fn place(&self, index: usize) -> String {
        format!("line {} of {}", self.lines_before + index as i64 + 1, self.source)
    }

    fn parse(&self, range: Range<usize>, take: &mut dyn FnMut(&Record<'_>)) {
        self.parse_at(range.start, &self.lines[range].concat(), take);
    }

    fn parse_stand_in(&self, index: usize, take: &mut dyn FnMut(&Record<'_>)) {
        self.parse_at(index, STAND_IN, take);
    }
}

#[cfg(test)]
mod tests {
    use std::net::SocketAddr;
    use std::sync::mpsc::{Sender, channel};

    use super::*;
    use crate::{Alert, Console, Protocol};

    const LINES: [&str; 4] = [
        "I0314 09:26:01.000000 1 a.go:1] one",
        "I0314 09:26:02.000000 1 a.go:1] two",
        "E0314 09:26:03.000000 1 a.go:1] poison",
        "I0314 09:26:04.000000 1 a.go:1] four",
    ];

    struct Warnings(Sender<String>);

    impl Console for Warnings {
        fn listening(&self, _: Protocol, _: SocketAddr) {}

        fn note(&self, _: &str) {}

        fn warning(&self, text: &str) {
            self.0.send(text.to_owned()).unwrap();
        }

        fn alert(&self, _: &Alert) -> std::io::Result<()> {
            Ok(())
        }
    }

    /// Its parser panics at the message `poison`, after it has handed over the records before.
    struct Poisoned<T>(T);

    impl<T: Text> Text for Poisoned<T> {
        fn line_count(&self) -> usize {
            self.0.line_count()
        }

        fn line(&self, index: usize) -> &[u8] {
            self.0.line(index)
        }

        fn place(&self, index: usize) -> String {
            self.0.place(index)
        }

        fn parse(&self, range: Range<usize>, take: &mut dyn FnMut(&Record<'_>)) {
            self.0.parse(range, &mut |record: &Record<'_>| {
                assert_ne!(record.message, "poison");
                take(record);
            });
        }

        fn parse_stand_in(&self, index: usize, take: &mut dyn FnMut(&Record<'_>)) {
            self.0.parse_stand_in(index, take);
        }
    }

    /// Checks that the poisoned line alone is unparsed, and that all are where they would be. Gives the warning.
    fn salvage(text: impl Text) -> String {
        let mut expected = Vec::new();
        text.parse(0..text.line_count(), &mut |record: &Record<'_>| {
            let is_poison = record.message == "poison";
            let message = if is_poison { record.raw } else { record.message };
            expected.push((record.seq, record.line, record.pod.map(str::to_owned), message.to_owned(), is_poison));
        });
        let ((sender, warnings), mut found) = (channel(), Vec::new());
        let mut salvage = Salvage::new(&Arc::new(Catalogue::empty()), &Arc::new(Monitor::new(Warnings(sender))));
        salvage.parse(&Poisoned(text), &mut |record: &Record<'_>| {
            let is_marked = record.field(MARK.key).is_some();
            found.push((record.seq, record.line, record.pod.map(str::to_owned), record.message.to_owned(), is_marked));
        });
        assert_eq!(found.len(), LINES.len());
        assert_eq!(found, expected);
        warnings.try_recv().unwrap()
    }

    #[test]
    fn a_line_that_makes_the_parser_panic_is_kept_as_text_and_named() {
        let (text, defaults) = (LINES.join("\n") + "\n", Defaults::new(1_773_480_370_000_000_000));
        let warning = salvage(Lines::new("app.log", text.as_bytes(), 10, &defaults));
        assert!(warning.contains("line 13 of app.log") && warning.contains("plain text"), "{warning}");
    }

    #[test]
    fn an_entry_that_makes_the_parser_panic_keeps_its_writer_and_its_place() {
        let entries = LINES.map(|line| Entry { text: line.as_bytes(), pod: Some("cart-0"), ..Entry::default() });
        let defaults = Defaults::new(1_773_480_370_000_000_000);
        let warning = salvage(Entries { source: "kube", entries: &entries, defaults: &defaults });
        assert!(warning.contains("a record from kube"), "{warning}");
    }
}
