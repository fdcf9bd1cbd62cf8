//! A log as the time and the hash of each record, which are the same in whatever envelope or encoding it came.

use std::cmp::Ordering;
use std::hash::{Hash, Hasher};
use std::io::Read;

use jiff::Timestamp;
use logweir_parsers::nanos::{Nanos, SECOND, Time};
use logweir_parsers::{Defaults, Parser, Record};
use xxhash_rust::xxh3::Xxh3Default;

use crate::Origin;
use crate::run::Chunks;

/// Programs write their times to the millisecond at least, if they write fractions at all.
const MILLISECOND: i64 = 1_000_000;
/// A runtime stamps a line within this time of the program's own stamp.
const STAMPING: Nanos = SECOND / 10;
/// Fewer equal records than this may be chance, unless they are all of one log.
const LEAST_SHARED: usize = 3;
const CHUNK_BYTES: usize = 256 << 10;

/// Whether some of the text before this fault may be nonsense. A checksum fails only at the end of packed data.
pub fn is_garbling(fault: &str) -> bool {
    fault.contains("data is damaged")
}

#[derive(Clone, Copy, Debug)]
struct Print {
    hash: u64,
    ts: Time,
    seq: i64,
    stamp: Option<i64>,
}

/// When the container runtime took the line, if that is not the record's own time. Every view of a container's log has
/// the same, and pods of one name in two clusters do not.
fn runtime_stamp(record: &Record<'_>) -> Option<i64> {
    let may_have_one = record.app.is_none() && record.raw.as_bytes().get(10) == Some(&b'T');
    let (word, _) = may_have_one.then_some(record.raw)?.split_once(' ')?;
    let stamp = i64::try_from(word.parse::<Timestamp>().ok()?.as_nanosecond()).ok()?;
    (stamp != record.ts && word.contains('.')).then_some(stamp)
}

/// A round stamp may have been cut short on its way.
fn compare_stamps(a: i64, b: i64) -> Ordering {
    let is_cut = a % MILLISECOND == 0 || b % MILLISECOND == 0;
    if is_cut && a.abs_diff(b) < MILLISECOND.unsigned_abs() { Ordering::Equal } else { a.cmp(&b) }
}

#[derive(Clone, Debug, Default)]
pub struct Prints {
    /// Once finished: by hash and time if the log is timed, else by `seq`.
    records: Vec<Print>,
    span: Option<(Time, Time)>,
    has_certain_time: bool,
    has_header: bool,
    is_of_a_pod: bool,
    /// Why the log could not be read to its end.
    pub fault: Option<String>,
}

impl Prints {
    /// Of as much of `text` as can be read. The run meets the same fault, and reports it.
    pub fn of_text(text: Box<dyn Read + Send>, origin: &Origin, first_line: i64, defaults: &Defaults) -> Prints {
        let mut prints = Prints { is_of_a_pod: origin.pod.is_some(), ..Prints::default() };
        let mut parser = Parser::new(defaults.clone());
        let mut add = |record: &Record<'_>| {
            let mut record = *record;
            (record.host, record.app) = (record.host.or(origin.host.as_deref()), record.app.or(origin.app.as_deref()));
            prints.add(&record);
        };
        parser.skip_lines(first_line - 1);
        let mut chunks = Chunks::new(Ok(text), first_line, CHUNK_BYTES, defaults.max_record_bytes);
        let mut buffer = Vec::new();
        while !chunks.is_done() {
            let (length, _) = chunks.next(&mut buffer);
            parser.feed(&buffer[..length], &mut add);
        }
        parser.flush(add);
        prints.fault = chunks.fault;
        prints.finished()
    }

    pub fn add(&mut self, record: &Record<'_>) {
        let mut hasher = Xxh3Default::new();
        // Without a program's name, the host comes from a path, which another copy may lack.
        (record.message.trim_end(), record.pid, record.app.map(|app| (app, record.host))).hash(&mut hasher);
        // Only some of journalctl's forms tell the unit.
        record.fields.iter().filter(|field| field.key != "unit").for_each(|field| field.value.hash(&mut hasher));
        self.records.push(Print {
            hash: hasher.finish(),
            ts: record.ts,
            seq: record.seq,
            stamp: runtime_stamp(record),
        });
        self.span =
            Some(self.span.map_or((record.ts, record.ts), |(first, last)| (first.min(record.ts), last.max(record.ts))));
        self.has_certain_time |= !record.ts_inferred;
        self.has_header |= record.app.is_some() || record.format == "klog";
    }

    pub fn finished(mut self) -> Prints {
        match self.is_timed() {
            true => self.records.sort_unstable_by_key(|print| (print.hash, print.ts, print.seq)),
            false => self.records.sort_unstable_by_key(|print| print.seq),
        }
        self
    }

    pub fn len(&self) -> usize {
        self.records.len()
    }

    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// Of two logs that share records, the greater keeps them.
    pub fn quality(&self) -> impl Ord + use<> {
        (!self.is_garbled(), self.has_certain_time, self.is_timed(), self.len())
    }

    pub fn is_garbled(&self) -> bool {
        self.fault.as_deref().is_some_and(is_garbling)
    }

    fn is_timed(&self) -> bool {
        self.has_certain_time || self.has_header || self.span.is_some_and(|(first, last)| first < last)
    }

    /// The `seq` of its records that `other` has too. Equal records count as often as the log with more of them has them.
    pub fn shared_with(&self, other: &Prints) -> Vec<i64> {
        let mut shared =
            if self.is_timed() && other.is_timed() { self.at_the_same_times(other) } else { self.common_start(other) };
        if self.is_garbled() && other.fault.is_none() {
            shared.extend(self.garbled_from(other));
            shared.sort_unstable();
            shared.dedup();
        }
        shared
    }

    fn in_order(&self) -> Vec<Print> {
        let mut records = self.records.clone();
        records.sort_unstable_by_key(|print| print.seq);
        records
    }

    /// If it begins as `whole` does and then differs: the `seq` of all its records but those past the end of `whole`.
    fn garbled_from(&self, whole: &Prints) -> Vec<i64> {
        let (own, theirs) = (self.in_order(), whole.in_order());
        let alike = || own.iter().zip(&theirs).take_while(|(a, b)| a.hash == b.hash);
        // Every run of a program may begin with the same words, though not at the same times.
        let times: Vec<_> = alike().filter(|(a, b)| (a.ts, a.stamp) == (b.ts, b.stamp)).map(|(a, _)| a.ts).collect();
        let is_copy = times.len() >= LEAST_SHARED && times.first() != times.last();
        // The last record of `whole` may be half written.
        let differs = alike().count() + 1 < theirs.len();
        let Some((_, last)) = whole.span.filter(|_| is_copy && differs) else { return Vec::new() };
        let covered = own.iter().enumerate().filter(|(at, print)| *at < theirs.len() || print.ts < last);
        covered.map(|(_, print)| print.seq).collect()
    }

    /// Without times, only a log that is the beginning of the other is known to be the same.
    fn common_start(&self, other: &Prints) -> Vec<i64> {
        let (own, theirs) = (self.in_order(), other.in_order());
        let pairs = own.iter().zip(&theirs).map(|(own, theirs)| (own.hash == theirs.hash).then_some(own.seq));
        pairs.collect::<Option<_>>().unwrap_or_default()
    }

    /// The `seq` of its records that `other` has at the same times, however few they are.
    pub fn equal_to(&self, other: &Prints) -> Vec<i64> {
        let slack = if self.has_certain_time == other.has_certain_time { MILLISECOND } else { STAMPING };
        let is_same_time = |a: i64, b: i64| match a % SECOND == 0 || b % SECOND == 0 {
            true => a.div_euclid(SECOND) == b.div_euclid(SECOND),
            false => a.abs_diff(b) < slack.unsigned_abs(),
        };
        let (mut shared, mut own, mut theirs) =
            (Vec::new(), self.records.iter().peekable(), other.records.iter().peekable());
        while let Some((a, b)) = own.peek().copied().zip(theirs.peek().copied()) {
            let by_time = if is_same_time(a.ts, b.ts) { Ordering::Equal } else { a.ts.cmp(&b.ts) };
            let by_stamp = a.stamp.zip(b.stamp).map_or(Ordering::Equal, |(a, b)| compare_stamps(a, b));
            match a.hash.cmp(&b.hash).then(by_time).then(by_stamp) {
                Ordering::Less => _ = own.next(),
                Ordering::Greater => _ = theirs.next(),
                Ordering::Equal => {
                    shared.extend(own.next().map(|print| print.seq));
                    theirs.next();
                }
            }
        }
        shared
    }

    fn at_the_same_times(&self, other: &Prints) -> Vec<i64> {
        let Some((own, theirs)) = self.span.zip(other.span) else { return Vec::new() };
        let (first, last) = (own.0.max(theirs.0), own.1.min(theirs.1));
        if first.saturating_sub(last) > SECOND {
            return Vec::new();
        }
        let shared = self.equal_to(other);
        // Two hosts of one name may say the same at midnight, and a rotation may end in the second in which the next
        // begins. Copies agree in most of the time that both cover.
        let within = |prints: &Prints| prints.records.iter().filter(|print| (first..=last).contains(&print.ts)).count();
        let is_whole = shared.len() == self.len().min(other.len());
        let is_much = shared.len() >= LEAST_SHARED && last.saturating_sub(first) >= SECOND;
        // Logs that name no writer, begin alike and then differ are two logs.
        let between =
            |prints: &Prints| prints.records.iter().filter(|print| first < print.ts && print.ts < last).count();
        let agree = match self.has_header || self.is_of_a_pod {
            true => shared.len() * 2 >= within(self).min(within(other)),
            false => shared.len() >= between(self).max(between(other)),
        };
        if is_whole || is_much && agree { shared } else { Vec::new() }
    }
}
