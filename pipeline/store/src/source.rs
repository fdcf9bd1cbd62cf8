//! What the log remembers of a source, by which it is recognised under any name.

use logweir_core::repeats::Journal;
use logweir_parsers::nanos::Time;
use logweir_sources::SourceSummary;
use serde::{Deserialize, Serialize};

use super::Digest;

/// The most bytes that a source is looked up by.
pub(super) const HEAD_BYTES: usize = 1024;

/// The marks that a source keeps. A copy whose mark has gone is still recognised, though slowly, by its records.
const MARKS: usize = 8;

/// The first `bytes` bytes of a text.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub(super) struct Mark {
    pub(super) bytes: u64,
    pub(super) digest: Digest,
}

impl Mark {
    /// The heads of a text that begins with `start`, shortest first: one for each power of two that it reaches.
    pub(super) fn heads(start: &[u8]) -> impl Iterator<Item = Mark> {
        let heads = (0..=HEAD_BYTES.ilog2()).map_while(|power| start.get(..1 << power));
        heads.map(|head| Mark { bytes: head.len() as u64, digest: Digest::of(head) })
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct Source {
    /// Of all its records, under the name by which it was last read.
    pub(super) summary: SourceSummary,
    /// When it was last read.
    pub(super) time: Time,
    /// The longest of its [`Mark::heads`]. A list of Events has none.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(super) head: Option<Mark>,
    /// The lengths at which it was seen, shortest first. The store has the records of all that the last one covers.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(super) marks: Vec<Mark>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(super) journal: Option<Journal>,
    /// The first name that it was read under. The records that were stored before then have none.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(super) cluster: Option<String>,
}

/// Whether what is of one cluster may be the same as what is of the other: unless both are named, and differently.
pub(super) fn may_be_one(cluster: Option<&str>, other: Option<&str>) -> bool {
    cluster.zip(other).is_none_or(|(cluster, other)| cluster == other)
}

/// What changes in a source that has only grown: its last mark, its records, those unparsed, those with a guessed time,
/// its last time, and its records in each format. A list, since a commit may have thousands.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Growth(u64, Digest, u64, u64, u64, Option<i64>, Vec<u64>);

impl Growth {
    /// `None` if more has changed.
    pub(super) fn between(old: &Source, new: &Source) -> Option<Growth> {
        let (Mark { bytes, digest }, it) = (*new.marks.last()?, &new.summary);
        let growth = Growth(
            bytes,
            digest,
            it.records,
            it.unparsed,
            it.inferred,
            it.last_ts,
            it.formats.values().copied().collect(),
        );
        (growth.applied_to(old, new.time) == *new).then_some(growth)
    }

    pub(super) fn applied_to(&self, old: &Source, time: Time) -> Source {
        let (Growth(bytes, digest, records, unparsed, inferred, last_ts, formats), mut new) =
            (self, Source { time, ..old.clone() });
        new.add_mark(Mark { bytes: *bytes, digest: *digest });
        let it = &mut new.summary;
        (it.bytes, it.records, it.unparsed, it.inferred, it.last_ts) =
            (*bytes, *records, *unparsed, *inferred, *last_ts);
        it.formats.values_mut().zip(formats).for_each(|(old, new)| *old = *new);
        new
    }
}

/// Host, namespace, pod and container.
pub(super) type Writer<'a> = [&'a Option<String>; 4];

impl Source {
    pub(super) fn id(&self) -> &str {
        self.summary.source_id.as_deref().unwrap_or_default()
    }

    pub(super) fn writer(&self) -> Writer<'_> {
        [&self.summary.host, &self.summary.namespace, &self.summary.pod, &self.summary.container]
    }

    /// Whether no name differs that both know. The same log may come with more names, or fewer, by another path.
    pub(super) fn may_be_from(&self, writer: Writer<'_>) -> bool {
        self.writer().into_iter().zip(writer).all(|(own, other)| own.is_none() || other.is_none() || own == other)
    }

    pub(super) fn may_be_of(&self, cluster: Option<&str>) -> bool {
        may_be_one(self.cluster.as_deref(), cluster)
    }

    pub(super) fn learn_writer(&mut self, writer: Writer<'_>) {
        let SourceSummary { host, namespace, pod, container, .. } = &mut self.summary;
        for (own, other) in [host, namespace, pod, container].into_iter().zip(writer).filter(|(own, _)| own.is_none()) {
            own.clone_from(other);
        }
    }

    pub(super) fn add_mark(&mut self, mark: Mark) {
        if self.marks.contains(&mark) {
            return;
        }
        if self.marks.len() >= MARKS {
            self.marks.remove(0);
        }
        self.marks.push(mark);
        self.marks.sort_unstable();
    }

    /// Whether all its records are older than `ts`.
    pub(super) fn ends_before(&self, ts: Time) -> bool {
        self.summary.last_ts.is_some_and(|last| last < ts)
    }
}
