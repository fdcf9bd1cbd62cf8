//! What became of each file, as `logweir sources` lists it and a store remembers it.

use std::collections::BTreeMap;

use logweir_core::{Origin, PartStats};
use logweir_parsers::nanos::Time;
use serde::{Deserialize, Serialize};

/// Stands among the formats for the objects of a file, which are no records.
const OBJECTS: &str = "objects";

/// A file that is not read, or an archive that is not read to its end.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Skipped {
    pub source: String,
    pub reason: String,
    /// The input is damaged or unreadable, or was asked for by name and is no log: exit code 3.
    pub is_fault: bool,
    /// The source that is read in its place, when all of it is also there.
    pub copy_of: Option<String>,
}

/// One row of `logweir sources`.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct SourceSummary {
    pub source: String,
    /// `None` for a file that was not read, and for one of objects.
    pub source_id: Option<String>,
    pub host: Option<String>,
    pub namespace: Option<String>,
    pub pod: Option<String>,
    pub container: Option<String>,
    pub component: Option<String>,
    /// Records by format.
    pub formats: BTreeMap<String, u64>,
    pub records: u64,
    /// Records that had neither a known envelope nor a known body, or were JSON without a message and a level.
    pub unparsed: u64,
    /// Records with `ts_inferred`.
    pub inferred: u64,
    /// Bytes of text, after unpacking.
    pub bytes: u64,
    /// The earliest `ts`, in nanoseconds since 1970.
    pub first_ts: Option<Time>,
    pub last_ts: Option<Time>,
    /// Why the file was left out, when nothing is wrong with that.
    pub skipped: Option<String>,
    pub copy_of: Option<String>,
    /// Why the file was not read, or not to its end: exit code 3.
    pub fault: Option<String>,
}

impl SourceSummary {
    /// The row of a part that a run has read.
    pub fn read(origin: &Origin, stats: &PartStats) -> Self {
        SourceSummary {
            source: origin.name.clone(),
            source_id: Some(origin.id.clone()),
            host: origin.host.clone(),
            namespace: origin.namespace.clone(),
            pod: origin.pod.clone(),
            container: origin.container.clone(),
            component: Some(origin.container.as_ref().or(origin.app.as_ref()).unwrap_or(&origin.component).clone()),
            formats: stats.formats.iter().map(|(&format, &count)| (format.to_owned(), count)).collect(),
            records: stats.records,
            unparsed: stats.unparsed,
            inferred: stats.inferred,
            bytes: stats.bytes,
            first_ts: stats.span.map(|(first, _)| first),
            last_ts: stats.span.map(|(_, last)| last),
            fault: stats.fault.clone(),
            ..SourceSummary::default()
        }
    }

    pub(super) fn of_state(source: &str, objects: u64) -> Self {
        SourceSummary { source: source.to_owned(), formats: [(OBJECTS.to_owned(), objects)].into(), ..Self::default() }
    }

    /// How many objects a file of manifests or of kubectl's text has. Its Events have a row of their own.
    pub fn objects(&self) -> u64 {
        self.formats.get(OBJECTS).copied().unwrap_or(0)
    }

    /// Whether no record stated a time, so that all have that of the file.
    pub fn lacks_times(&self) -> bool {
        // A lone record's time is also inferred if it only lacks a zone.
        let is_telling = self.records > 1 || self.unparsed > 0;
        let is_dated = self.formats.keys().any(|format| !matches!(format.as_str(), "text" | "json" | "logfmt"));
        is_telling && !is_dated && self.inferred == self.records && self.first_ts == self.last_ts
    }

    /// Whether most records are JSON in which no key is known for a message or a level.
    pub fn lacks_messages(&self) -> bool {
        self.unparsed.saturating_sub(self.formats.get("text").copied().unwrap_or(0)) > self.records / 2
    }

    /// The row of a file that was left out.
    pub fn skipped(skipped: &Skipped) -> Self {
        SourceSummary {
            source: skipped.source.clone(),
            skipped: (!skipped.is_fault).then(|| skipped.reason.clone()),
            fault: skipped.is_fault.then(|| skipped.reason.clone()),
            copy_of: skipped.copy_of.clone(),
            ..SourceSummary::default()
        }
    }
}
