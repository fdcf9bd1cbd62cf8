//! Rolls up one batch, whose rows are records from the parsers or the sums of `rollup.sql`.

use datafusion::arrow::array::{Array, BooleanArray, Int64Array, RecordBatch};
use foldhash::HashMap;
use logweir_parsers::Level;

use super::cell::{self, Cell};
use super::columns::{KindColumns, Strings, Texts, booleans, integers, strings};
use super::names::Names;
use super::{Activity, Identity, Kind, Partial, Tally, Writer};
use crate::report::time::BUCKET;
use crate::report::wording;

const WRITER_COLUMNS: [&str; 7] = ["source", "source_id", "component", "namespace", "pod", "host", "app"];

/// The formats whose every record states a time. Others, such as `coredns`, `kernel` and `json`, may have none.
const DATED_FORMATS: [&str; 8] = ["klog", "golog", "goproxy", "calico", "nginx", "etcd", "dated", "syslog"];

struct Rows {
    writer: Vec<Strings>,
    kind: KindColumns,
    template: Strings,
    format: Strings,
    ts: Int64Array,
    ts_inferred: BooleanArray,
    repeats: Int64Array,
    pid: Int64Array,
    shape: Shape,
}

enum Shape {
    Records(Box<Texts>),
    Sums { last_ts: Int64Array, records: Int64Array },
}

impl Rows {
    fn of(batch: &RecordBatch) -> anyhow::Result<Rows> {
        let shape = match batch.column_by_name("last_ts") {
            Some(_) => Shape::Sums { last_ts: integers(batch, "last_ts")?, records: integers(batch, "records")? },
            None => Shape::Records(Box::new(Texts::of(batch)?)),
        };
        Ok(Rows {
            writer: WRITER_COLUMNS.iter().map(|name| strings(batch, name)).collect::<Result<_, _>>()?,
            kind: KindColumns::of(batch)?,
            template: strings(batch, "template")?,
            format: strings(batch, "format")?,
            ts: integers(batch, "ts")?,
            ts_inferred: booleans(batch, "ts_inferred")?,
            repeats: integers(batch, "repeats")?,
            pid: integers(batch, "pid")?,
            shape,
        })
    }

    fn writer_names(&self, row: usize) -> [Option<&str>; 7] {
        std::array::from_fn(|column| self.writer[column].optional(row))
    }

    fn cell(&self, row: usize) -> Cell {
        let first = self.ts.value(row);
        Cell {
            first,
            last: if let Shape::Sums { last_ts, .. } = &self.shape { last_ts.value(row) } else { first },
            count: self.repeats.value(row).max(1).unsigned_abs(),
            pid: if self.pid.is_valid(row) { self.pid.value(row) } else { 0 },
        }
    }

    /// The kind of a row, or `None` if no report has a use for it, as for most records.
    fn new_kind(&self, row: usize, app: Option<&str>) -> Option<Kind> {
        let (template, key) = (self.template.value(row), self.kind.key(row));
        let is_trouble = key.level.map_or_else(|| wording::sounds_like_trouble(template), |level| level >= Level::Warn);
        let change = wording::change(template, app);
        (is_trouble || !key.signatures.is_empty() || change.is_some() || wording::is_event(template)).then(|| Kind {
            key,
            template: template[..template.floor_char_boundary(1024)].to_owned(),
            is_trouble,
            change,
            count: 0,
            rows: 0,
            series: Vec::new(),
            names: Names::default(),
        })
    }
}

impl Partial {
    /// With `census`, every template is counted too.
    pub(in crate::report) fn of(batch: &RecordBatch, census: bool) -> anyhow::Result<Partial> {
        let rows = Rows::of(batch)?;
        let mut partial = Partial::default();
        let mut writer_numbers = HashMap::default();
        let mut kind_numbers = HashMap::default();
        // Nearly every row is of the same kind as the last one with its template, which spares hashing it.
        let mut last_of_template = vec![None; rows.kind.template_codes()];
        // A batch from the parsers mostly has one writer, and then its columns need not be looked at row by row.
        let has_one_writer = rows.writer.iter().all(Strings::is_constant);
        let (mut writer, mut app) = (0, None);
        for row in 0..batch.num_rows() {
            if row == 0 || !has_one_writer {
                let names = rows.writer_names(row);
                writer = *writer_numbers.entry(names).or_insert_with(|| partial.add_writer(names));
                app = names[6];
            }
            partial.count_activity(&rows, row, writer);
            let mut look_up = || {
                let signatures: Vec<_> = rows.kind.signatures(row).collect();
                let key = (rows.kind.template_hex(row), rows.kind.level_initial(row), signatures, app);
                *kind_numbers.entry(key).or_insert_with(|| {
                    partial.kinds.push(rows.new_kind(row, app)?);
                    Some(partial.kinds.len() - 1)
                })
            };
            let number = match rows.kind.codes(row) {
                Some((template, level)) => match last_of_template[template] {
                    Some((alike, number)) if alike == (level, writer) => number,
                    _ => last_of_template[template].insert(((level, writer), look_up())).1,
                },
                None => look_up(),
            };
            if let Some(number) = number {
                count_in_kind(&mut partial.kinds[number], &rows, row, writer);
            }
            if census {
                partial.count_template(&rows, row);
            }
        }
        Ok(partial)
    }

    fn add_writer(&mut self, names: [Option<&str>; 7]) -> usize {
        let [source, source_id, component, namespace, pod, host, app] = names.map(|name| name.map(str::to_owned));
        let identity = Identity { namespace, pod, host, app, component: component.unwrap_or_default() };
        let writer = Writer { identity, source: source.unwrap_or_default(), source_id: source_id.unwrap_or_default() };
        self.writers.push((writer, Activity::default()));
        self.writers.len() - 1
    }

    fn count_activity(&mut self, rows: &Rows, row: usize, writer: usize) {
        let (writer, activity) = &mut self.writers[writer];
        let cell = rows.cell(row);
        cell::push(&mut activity.cells, cell, BUCKET);
        if !rows.ts_inferred.value(row) {
            activity.has_certain_time = true;
            return;
        }
        let format = rows.format.value(row);
        // An app comes from a syslog or journal header, which dates a body of any format.
        activity.has_header = activity.has_header || writer.identity.app.is_some() || DATED_FORMATS.contains(&format);
        if format == "text" && rows.kind.level(row).is_none() {
            activity.not_understood = activity.not_understood.saturating_add(cell.count);
        }
    }

    fn count_template(&mut self, rows: &Rows, row: usize) {
        let tally = self.census.entry(rows.kind.template_id(row)).or_insert_with(|| {
            let template = rows.template.value(row);
            Tally { template: template[..template.floor_char_boundary(1024)].to_owned(), level: None, count: 0 }
        });
        tally.count = tally.count.saturating_add(rows.cell(row).count);
        tally.level = tally.level.max(rows.kind.level(row));
    }
}

fn count_in_kind(kind: &mut Kind, rows: &Rows, row: usize, writer: usize) {
    let cell = rows.cell(row);
    kind.count = kind.count.saturating_add(cell.count);
    match &rows.shape {
        Shape::Sums { records, .. } => kind.rows += records.value(row).unsigned_abs(),
        Shape::Records(texts) => {
            kind.rows += 1;
            if kind.is_notable() && texts.has_text(row) {
                kind.names.count(&texts.bodies, row, cell.count);
                let series = kind.series_of(writer);
                let is_sampled = series.samples.last().is_some_and(|sample| sample.ts == cell.first);
                if !is_sampled && series.may_begin_episode(cell.first) {
                    series.samples.push(texts.sample(row));
                }
            }
        }
    }
    cell::push(&mut kind.series_of(writer).cells, cell, BUCKET);
}
