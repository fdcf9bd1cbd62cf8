//! Records as owned values that tests can compare.

#![allow(dead_code, reason = "each test binary uses its own part")]

use jiff::Timestamp;
use logweir_parsers::{Defaults, Level, Record, parse, parse_time};

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Row {
    pub(crate) ts: i64,
    pub(crate) level: Option<Level>,
    pub(crate) format: &'static str,
    /// The host, app, pod, container and stream that there are.
    pub(crate) writer: String,
    /// The logger and caller that there are.
    pub(crate) place: Vec<String>,
    pub(crate) section: Option<String>,
    pub(crate) message: String,
    pub(crate) fields: Vec<(String, String)>,
    pub(crate) repeats: i64,
    pub(crate) line: Option<i64>,
    pub(crate) seq: i64,
    pub(crate) raw: String,
}

impl Row {
    pub(crate) fn new(record: &Record<'_>) -> Self {
        let writer = [record.host, record.app, record.pod, record.container, record.stream];
        Row {
            ts: record.ts,
            level: record.level,
            format: record.format,
            writer: writer.into_iter().flatten().collect::<Vec<_>>().join(" "),
            place: [record.logger, record.caller].into_iter().flatten().map(str::to_owned).collect(),
            section: record.section.map(str::to_owned),
            message: record.message.to_owned(),
            fields: record.fields.iter().map(|field| (field.key.to_owned(), field.value.to_owned())).collect(),
            repeats: record.repeats,
            line: record.line,
            seq: record.seq,
            raw: record.raw.to_owned(),
        }
    }

    /// `TIME LEVEL FORMAT [LOGGER] [CALLER] | MESSAGE | FIELDS`
    pub(crate) fn summary(&self) -> String {
        let ts = Timestamp::from_nanosecond(self.ts.into()).unwrap();
        let place: String = self.place.iter().flat_map(|name| [" ", name]).collect();
        let fields: Vec<_> = self.fields.iter().map(|(key, value)| format!("{key}={value}")).collect();
        let level = self.level.map_or("-", Level::as_str);
        format!("{ts} {level} {}{place} | {} | {}", self.format, self.message, fields.join(", "))
    }
}

/// For a file that was last written on 1 June 2024.
pub(crate) fn defaults() -> Defaults {
    Defaults::new(parse_time("2024-06-01T00:00:00Z").unwrap())
}

pub(crate) fn rows(log: &str) -> Vec<Row> {
    rows_with(log, &defaults())
}

pub(crate) fn rows_with(log: impl AsRef<[u8]>, defaults: &Defaults) -> Vec<Row> {
    let mut rows = Vec::new();
    parse(log.as_ref(), defaults, |record| rows.push(Row::new(record)));
    rows.sort_by_key(|row| row.seq);
    rows
}

/// Time, level, format, logger, caller, message and fields of the only record, as one line.
#[track_caller]
pub(crate) fn only(log: &str) -> String {
    let [row] = &rows(log)[..] else { panic!("not one record: {:#?}", rows(log)) };
    row.summary()
}
