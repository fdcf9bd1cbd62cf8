//! The one summary that a report is made from: for each writer, kind of record and topic, the records
//! in each bucket of time.
//!
//! Each batch is rolled up by itself, on the thread that made it, and then absorbed. Everything here has a budget.

mod batch;
pub(crate) mod cell;
mod forget;
pub(crate) mod names;
mod rows;
mod sample;
mod stored;
#[cfg(test)]
mod tests;
mod topic;
mod writer_id;

use std::collections::hash_map::Entry;
use std::collections::{BTreeMap, BTreeSet};

use foldhash::HashMap;
use logweir_parsers::Level;
use serde::{Deserialize, Serialize};

pub use self::batch::Scope;
use self::cell::{Cell, Grain};
use self::names::Names;
pub use self::rows::{Row, Rows, Text};
pub(crate) use self::sample::Sample;
pub use self::stored::ROLLUP_DEFINITION;
pub(crate) use self::topic::Topic;
pub(crate) use self::writer_id::{WriterId, numbered};
use crate::model::ChangeKind;
use crate::time::{EPISODE_GAP, Nanos, Time, elapsed};

/// Stands for the templates that were too many and too rare to keep apart.
pub(crate) const RARE_TEMPLATES: u64 = 0;

/// What the rollup may hold before it gives up detail.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Budget {
    pub(crate) cells: usize,
    pub(crate) kinds: usize,
    pub(crate) names: usize,
    /// Series that have a topic.
    pub(crate) topics: usize,
    pub(crate) sample_bytes: usize,
}

impl Default for Budget {
    fn default() -> Budget {
        Budget { cells: 1_000_000, kinds: 40_000, names: 200_000, topics: 50_000, sample_bytes: 48 << 20 }
    }
}

/// One process's records in one source.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub(crate) struct Writer {
    pub(crate) identity: Identity,
    pub(crate) source: String,
    pub(crate) source_id: String,
}

impl Writer {
    /// The run of a container that its file's name tells, such as `3` or `previous`. Rotations go on after `.log`.
    pub(crate) fn run(&self) -> Option<&str> {
        self.source.rsplit('/').next()?.split_once(".log").map(|(run, _)| run)
    }
}

/// Who writes, whatever file the records went to.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub(crate) struct Identity {
    pub(crate) namespace: Option<String>,
    pub(crate) pod: Option<String>,
    pub(crate) host: Option<String>,
    pub(crate) app: Option<String>,
    pub(crate) component: String,
}

/// All records of a writer, of any level.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Activity {
    #[serde(with = "stored::cells")]
    pub(crate) cells: Vec<Cell>,
    /// Some record states its time in full.
    pub(crate) has_certain_time: bool,
    /// Some record has a header that always holds a time, if only a part of one.
    pub(crate) has_header: bool,
    /// The records in no known format, without a level or a certain time.
    pub(crate) not_understood: u64,
    /// The records that reach the level which was asked for.
    pub(crate) selected: u64,
    /// Its records are Events, so its identity is that of their reporter, and it has no log of its own.
    pub(crate) is_of_events: bool,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub(crate) struct KindKey {
    pub(crate) template_id: u64,
    #[serde(with = "stored::level")]
    pub(crate) level: Option<Level>,
    pub(crate) signatures: Vec<String>,
}

/// Records that are alike in template, level and signatures, and of some use to a report.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Kind {
    pub(crate) key: KindKey,
    pub(crate) template: String,
    /// A warning or worse, or without a level and worded like one.
    pub(crate) is_trouble: bool,
    pub(crate) change: Option<ChangeKind>,
    /// The reason, if its records are Events.
    pub(crate) event: Option<String>,
    /// The sum of `repeats`.
    pub(crate) count: u64,
    /// In a finished rollup, in the order of their writers and topics.
    pub(crate) series: Vec<Series>,
    /// The place of each of `series`, until then.
    #[serde(skip)]
    places: HashMap<(WriterId, Topic), usize>,
}

/// One kind of record from one writer, on one topic.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Series {
    /// An index into the writers.
    pub(crate) writer: WriterId,
    pub(crate) topic: Topic,
    /// The sum of `repeats`.
    pub(crate) count: u64,
    pub(crate) rows: u64,
    #[serde(with = "stored::cells")]
    pub(crate) cells: Vec<Cell>,
    /// The longest step at which an Event's count was spread from its first time to its last.
    pub(crate) step: Nanos,
    /// Records that may begin an episode, which saves reading the logs again for the evidence.
    pub(crate) samples: Vec<Sample>,
    pub(crate) names: Names,
}

/// How often one template occurs, at any level.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Tally {
    pub(crate) template: String,
    #[serde(with = "stored::level")]
    pub(crate) level: Option<Level>,
    pub(crate) count: u64,
    /// The time, the source and the line of its first record.
    pub(crate) first: (i64, String, Option<i64>),
}

/// The rollup of one batch.
#[derive(Default, Serialize, Deserialize)]
pub struct Partial {
    pub(crate) writers: Vec<(Writer, Activity)>,
    pub(crate) kinds: Vec<Kind>,
    /// With [`Scope::endings`], the last records of each of `writers`.
    #[serde(skip)]
    pub(crate) endings: Vec<Vec<Sample>>,
    #[serde(serialize_with = "stored::by_template")]
    census: HashMap<u64, Tally>,
    #[serde(skip)]
    deferred: BTreeSet<u64>,
}

/// The rollup while batches come in.
#[derive(Clone)]
pub struct Accumulator {
    budget: Budget,
    writer_numbers: HashMap<Writer, WriterId>,
    activity: Vec<Activity>,
    activity_grain: Grain,
    kinds: HashMap<KindKey, Kind>,
    grain: Grain,
    census: HashMap<u64, Tally>,
    deferred: BTreeSet<u64>,
    names: usize,
    topics: usize,
    sample_bytes: usize,
    is_lossy: bool,
}

/// The finished rollup. Nothing in it depends on the order of the batches, unless it `is_lossy`.
#[derive(Debug)]
pub struct Rollup {
    /// It was rolled up with [`Scope::is_paste`].
    pub is_paste: bool,
    /// Sorted, so that the writers of one identity are neighbours.
    pub(crate) writers: Vec<Writer>,
    /// One for each writer.
    pub(crate) activity: Vec<Activity>,
    pub(crate) kinds: Vec<Kind>,
    /// The width of the buckets in `kinds`.
    pub(crate) width: Nanos,
    /// Every template, if that was asked for.
    pub(crate) census: HashMap<u64, Tally>,
    /// There were so many templates that the rarest were put together.
    pub(crate) is_lossy: bool,
    /// The last records, of any level, of the writers whose ends may explain a crash.
    pub(crate) endings: BTreeMap<WriterId, Vec<Sample>>,
}

impl Default for Accumulator {
    fn default() -> Accumulator {
        Accumulator::new(Budget::default())
    }
}

impl Accumulator {
    pub(crate) fn new(budget: Budget) -> Accumulator {
        Accumulator {
            budget,
            writer_numbers: HashMap::default(),
            activity: Vec::new(),
            activity_grain: Grain::new(budget.cells / 2),
            kinds: HashMap::default(),
            grain: Grain::new(budget.cells),
            census: HashMap::default(),
            deferred: BTreeSet::new(),
            names: 0,
            topics: 0,
            sample_bytes: 0,
            is_lossy: false,
        }
    }

    pub fn absorb(&mut self, partial: Partial) {
        let numbers: Vec<WriterId> =
            partial.writers.into_iter().map(|(writer, activity)| self.absorb_writer(writer, activity)).collect();
        for mut kind in partial.kinds {
            kind.series.iter_mut().for_each(|series| series.writer = numbers[series.writer]);
            self.absorb_kind(kind);
        }
        for (id, tally) in partial.census {
            match self.census.entry(id) {
                Entry::Vacant(entry) => drop(entry.insert(tally)),
                Entry::Occupied(entry) => {
                    let known = entry.into_mut();
                    (known.count, known.level) =
                        (known.count.saturating_add(tally.count), known.level.max(tally.level));
                    known.first = std::mem::take(&mut known.first).min(tally.first);
                }
            }
        }
        self.deferred.extend(partial.deferred);
        self.keep_to_budget();
    }

    /// The ids of the templates below `warn` that sums showed to be worded like trouble. Their records are still to
    /// come, with those at `warn` or worse and those with a signature.
    pub fn take_deferred(&mut self) -> Vec<String> {
        std::mem::take(&mut self.deferred).into_iter().map(|id| format!("{id:016x}")).collect()
    }

    fn absorb_writer(&mut self, writer: Writer, more: Activity) -> WriterId {
        let number = *self.writer_numbers.entry(writer).or_insert(WriterId(self.activity.len()));
        if number.0 == self.activity.len() {
            self.activity.push(Activity::default());
        }
        let activity = &mut self.activity[number];
        activity.has_certain_time |= more.has_certain_time;
        activity.has_header |= more.has_header;
        activity.is_of_events |= more.is_of_events;
        activity.selected = activity.selected.saturating_add(more.selected);
        activity.not_understood = activity.not_understood.saturating_add(more.not_understood);
        more.cells.iter().for_each(|cell| cell::push(&mut activity.cells, *cell, self.activity_grain.width));
        if self.activity_grain.spend(more.cells.len()) {
            self.settle_activity();
        }
        number
    }

    fn absorb_kind(&mut self, mut more: Kind) {
        let all_series = std::mem::take(&mut more.series);
        more.places = HashMap::default();
        let kind = match self.kinds.entry(more.key.clone()) {
            Entry::Vacant(entry) => entry.insert(more),
            Entry::Occupied(entry) => {
                let kind = entry.into_mut();
                kind.count = kind.count.saturating_add(more.count);
                kind.event = kind.event.take().max(more.event);
                kind.change = kind.change.max(more.change);
                kind
            }
        };
        let mut added = 0;
        for more in all_series {
            let mut key = (more.writer, more.topic);
            if key.1 != Topic::default() && !kind.places.contains_key(&key) {
                self.topics += 1;
                if self.topics > self.budget.topics {
                    (key.1, self.is_lossy) = (Topic::default(), true);
                }
            }
            let series = kind.series_of(key);
            (series.count, series.rows) = (series.count.saturating_add(more.count), series.rows + more.rows);
            series.step = series.step.max(more.step);
            self.names += series.names.absorb(more.names);
            for sample in more.samples {
                if series.may_begin_episode(sample.ts) && self.sample_bytes < self.budget.sample_bytes {
                    self.sample_bytes += sample.bytes();
                    series.samples.push(sample);
                }
            }
            added += more.cells.len();
            more.cells.into_iter().for_each(|cell| cell::push(&mut series.cells, cell, self.grain.width));
        }
        if self.grain.spend(added) {
            self.settle_kinds();
        }
    }

    fn settle_activity(&mut self) {
        self.activity_grain.settle(self.activity.iter_mut().map(|activity| &mut activity.cells).collect());
    }

    fn settle_kinds(&mut self) {
        let series = self.kinds.values_mut().flat_map(|kind| &mut kind.series);
        self.grain.settle(series.map(|series| &mut series.cells).collect());
    }

    fn keep_to_budget(&mut self) {
        if self.kinds.len() > self.budget.kinds {
            self.fold_rare_kinds(median(self.kinds.values().map(|kind| kind.count)));
        }
        if self.names > self.budget.names {
            let series: Vec<_> = self.kinds.values_mut().flat_map(|kind| &mut kind.series).collect();
            let share = self.budget.names / 2 / series.len().max(1);
            self.names = series.into_iter().map(|series| series.names.keep_most_frequent(share.max(1))).sum();
            self.budget.names = self.budget.names.max(self.names * 2);
        }
        if self.census.len() > self.budget.kinds * 2 {
            let limit = median(self.census.values().map(|tally| tally.count));
            self.census.retain(|_, tally| tally.count > limit);
            self.is_lossy = true;
        }
    }

    /// Puts the kinds with at most `limit` records together, by level and signatures, so that a signature's count
    /// stays exact.
    fn fold_rare_kinds(&mut self, limit: u64) {
        let is_rare = |key: &KindKey, kind: &mut Kind| kind.count <= limit && key.template_id != RARE_TEMPLATES;
        let rare: Vec<_> = self.kinds.extract_if(is_rare).map(|(_, kind)| kind).collect();
        let samples = self.kinds.values().flat_map(|kind| &kind.series).flat_map(|series| &series.samples);
        self.sample_bytes = samples.map(Sample::bytes).sum();
        for mut kind in rare.into_iter().filter(|kind| kind.is_trouble || !kind.key.signatures.is_empty()) {
            kind.key.template_id = RARE_TEMPLATES;
            kind.template = "Many different messages, each of them rare".to_owned();
            (kind.change, kind.event) = (None, None);
            for series in &mut kind.series {
                (series.topic, series.samples, series.names) = Default::default();
            }
            self.absorb_kind(kind);
            self.is_lossy = true;
        }
    }

    pub fn finish(mut self) -> Rollup {
        // Without the single records since the last fold, a stream of rare messages would seem to have ended.
        if self.kinds.keys().any(|key| key.template_id == RARE_TEMPLATES) {
            self.fold_rare_kinds(1);
        }
        self.settle_activity();
        self.settle_kinds();
        let mut writers: Vec<_> = self.writer_numbers.into_iter().collect();
        writers.sort();
        let mut places = vec![WriterId(0); writers.len()];
        numbered(&writers).for_each(|(place, (_, number))| places[*number] = place);
        let mut kinds: Vec<_> = self.kinds.into_values().collect();
        kinds.sort_by(|a, b| a.key.cmp(&b.key));
        for kind in &mut kinds {
            kind.series.iter_mut().for_each(|series| series.writer = places[series.writer]);
            kind.series.sort_by(|a, b| (a.writer, &a.topic).cmp(&(b.writer, &b.topic)));
            kind.places = HashMap::default();
        }
        Rollup {
            activity: writers.iter().map(|(_, number)| std::mem::take(&mut self.activity[*number])).collect(),
            writers: writers.into_iter().map(|(writer, _)| writer).collect(),
            kinds,
            width: self.grain.width,
            census: self.census,
            is_paste: false,
            is_lossy: self.is_lossy,
            endings: BTreeMap::new(),
        }
    }
}

impl Rollup {
    /// Whether it has so few records that they should be rolled up again, as a paste.
    pub fn has_few_records(&self) -> bool {
        let records = self.activity.iter().fold(0_u64, |sum, it| sum.saturating_add(cell::total(&it.cells)));
        (1..=crate::parameters::PASTE_RECORDS).contains(&records)
    }
}

impl Kind {
    /// Whether its records are read one by one, with their text.
    pub(crate) fn is_notable(&self) -> bool {
        self.is_trouble || !self.key.signatures.is_empty() || self.event.is_some()
    }

    fn series_of(&mut self, (writer, topic): (WriterId, Topic)) -> &mut Series {
        let is_same = |series: &Series| series.writer == writer && series.topic == topic;
        let place = match self.series.last().filter(|last| is_same(last)) {
            Some(_) => self.series.len() - 1,
            None => *self.places.entry((writer, topic)).or_insert_with_key(|(_, topic)| {
                // Most kinds have one series, and the default growth would reserve for four.
                self.series.reserve_exact(usize::from(self.series.is_empty()));
                self.series.push(Series { writer, topic: topic.clone(), ..Series::default() });
                self.series.len() - 1
            }),
        };
        &mut self.series[place]
    }
}

impl Series {
    /// Its earliest record, unless the rollup was past its budget.
    pub(crate) fn sample(&self) -> Option<&Sample> {
        self.samples.iter().min_by_key(|sample| (sample.ts, sample.seq))
    }

    /// False if the record at `ts` closely follows one that is already counted.
    fn may_begin_episode(&self, ts: Time) -> bool {
        self.cells.last().is_none_or(|cell| ts <= cell.first || elapsed(cell.last, ts) > EPISODE_GAP)
    }
}

fn median(values: impl Iterator<Item = u64>) -> u64 {
    let mut values: Vec<_> = values.collect();
    values.sort_unstable();
    values.get(values.len() / 2).copied().unwrap_or(0)
}
