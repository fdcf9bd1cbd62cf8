//! Rolls up one batch of rows.
//!
//! A store is read twice: sums of all its records, which give each writer's activity and the kinds that need no text,
//! and then the notable records one by one. Loose files give both in one pass.

use foldhash::HashMap;
use logweir_parsers::Level;
use logweir_patterns::failure::Failure;

use super::cell::{self, Cell};
use super::{Activity, Identity, Kind, KindKey, Partial, Row, Rows, Sample, Tally, Topic, Writer, WriterId, names};
use crate::quote::ENDING;
use crate::time::{BUCKET, Time, elapsed};
use crate::wording;

/// The formats whose every record states a time. Others, such as `coredns`, `kernel` and `json`, may have none.
const DATED_FORMATS: [&str; 10] =
    ["redis", "auditd", "klog", "golog", "goproxy", "calico", "nginx", "etcd", "dated", "syslog"];

/// An Event is spread over no more cells than this, however great its count.
const EVENT_CELLS: u64 = 120;

/// What to take from a batch.
#[derive(Clone, Copy, Debug, Default)]
#[non_exhaustive]
pub struct Scope {
    /// Count every template, for a comparison with a baseline.
    pub census: bool,
    /// The sums of these records have been taken already, so only the notable ones are left to count.
    pub is_summed: bool,
    /// Records below this level show only that their writer was alive.
    pub level: Option<Level>,
    /// All records are few, as in a paste, and come with their text. Whatever reads like a mishap may be the reason for it.
    pub is_paste: bool,
    /// Earlier records are left out.
    pub since: Option<Time>,
    /// Keep each writer's last records, for a caller that cannot read them again.
    pub endings: bool,
}

impl KindKey {
    pub(crate) fn of(rows: &impl Rows, row: usize) -> KindKey {
        let signatures = rows.signatures(row).map(str::to_owned).collect();
        KindKey { template_id: template_id(rows, row), level: rows.level(row), signatures }
    }
}

fn template_id(rows: &impl Rows, row: usize) -> u64 {
    u64::from_str_radix(rows.template_id(row), 16).unwrap_or_default()
}

fn cell_of(row: Row) -> Cell {
    Cell { first: row.ts, last: row.last_ts, count: row.repeats, pid: row.pid }
}

/// The kind of a row, or `None` if no report has a use for it, as for most records.
fn new_kind(rows: &impl Rows, row: usize, app: Option<&str>, scope: Scope) -> Option<Kind> {
    let (template, key) = (rows.template(row), KindKey::of(rows, row));
    let text = || rows.text(row).map_or(template, |text| text.message);
    let is_trouble = match key.level {
        Some(Level::Warn | Level::Error | Level::Fatal) => true,
        // An Event that is no warning tells of what is meant to be.
        Some(_) if rows.format(row) == "event" => false,
        Some(_) => {
            Failure::is_trouble_at_any_level(template) || scope.is_paste && wording::sounds_like_trouble(template)
        }
        None => wording::sounds_like_trouble(template) || scope.is_paste && wording::hints_at_a_mishap(text()),
    };
    let change = wording::change(template, app);
    let event = (rows.format(row) == "event" && wording::is_telling_event(template)).then(String::new);
    (is_trouble || !key.signatures.is_empty() || change.is_some() || event.is_some() || wording::is_event(template))
        .then(|| Kind {
            key,
            template: template[..template.floor_char_boundary(1024)].to_owned(),
            is_trouble,
            change,
            event,
            count: 0,
            series: Vec::new(),
            places: HashMap::default(),
        })
}

impl Partial {
    pub fn of(rows: &impl Rows, scope: Scope) -> Partial {
        let mut partial = Partial::default();
        let mut writer_numbers = HashMap::default();
        let mut kind_numbers = HashMap::default();
        // Nearly every row is of the same kind as the last one with its template, which spares hashing it.
        let mut last_of_template = vec![None; rows.template_codes()];
        // A batch from the parsers mostly has one writer, and then its columns need not be looked at row by row.
        let has_one_writer = rows.has_one_writer();
        let (mut writer, mut app) = (WriterId(0), None);
        let (mut previous, mut last_rows) = (None, Vec::<Vec<usize>>::new());
        for row in (0..rows.count()).filter(|row| scope.since.is_none_or(|since| rows.row(*row).last_ts >= since)) {
            if previous.replace(row).is_none_or(|previous| !has_one_writer && !rows.have_same_writer(previous, row)) {
                let names = rows.writer(row);
                writer = *writer_numbers.entry(names).or_insert_with(|| partial.add_writer(names, rows.format(row)));
                app = names[6];
            }
            if scope.endings {
                last_rows.resize_with(partial.writers.len(), Vec::new);
                last_rows[writer].push(row);
            }
            let is_selected = scope.level.is_none() || rows.level(row) >= scope.level;
            if !scope.is_summed {
                partial.count_activity(rows, row, writer, is_selected);
            }
            if !is_selected {
                continue;
            }
            let mut look_up = || {
                let signatures: Vec<_> = rows.signatures(row).collect();
                let key = (rows.template_id(row), rows.level(row), signatures, app);
                *kind_numbers
                    .entry(key)
                    .or_insert_with(|| partial.add_kind(new_kind(rows, row, app, scope)?, rows, scope))
            };
            let number = match rows.codes(row) {
                Some((template, level)) => match last_of_template[template] {
                    Some((alike, number)) if alike == (level, writer) => number,
                    _ => last_of_template[template].insert(((level, writer), look_up())).1,
                },
                None => look_up(),
            };
            if let Some(number) = number {
                count_in_kind(&mut partial.kinds[number], rows, row, writer);
            }
            if scope.census && !scope.is_summed {
                partial.count_template(rows, row);
            }
        }
        let ending = |own: &Vec<usize>| {
            own[own.len().saturating_sub(ENDING)..].iter().filter_map(|row| Sample::of(rows, *row)).collect()
        };
        partial.endings = last_rows.iter().map(ending).collect();
        partial
    }

    fn add_writer(&mut self, names: [Option<&str>; 7], format: &str) -> WriterId {
        let [source, source_id, component, namespace, pod, host, app] = names.map(|name| name.map(str::to_owned));
        let identity = Identity { namespace, pod, host, app, component: component.unwrap_or_default() };
        let writer = Writer { identity, source: source.unwrap_or_default(), source_id: source_id.unwrap_or_default() };
        self.writers.push((writer, Activity { is_of_events: format == "event", ..Activity::default() }));
        WriterId(self.writers.len() - 1)
    }

    /// Its number, unless it is counted in the other pass over a store.
    fn add_kind(&mut self, kind: Kind, rows: &impl Rows, scope: Scope) -> Option<usize> {
        if rows.are_sums() && kind.is_notable() {
            self.deferred.extend((kind.key.level < Some(Level::Warn)).then_some(kind.key.template_id));
            return None;
        }
        (kind.is_notable() || !scope.is_summed).then(|| {
            self.kinds.push(kind);
            self.kinds.len() - 1
        })
    }

    #[inline]
    fn count_activity(&mut self, rows: &impl Rows, row: usize, writer: WriterId, is_selected: bool) {
        let (writer, activity) = &mut self.writers[writer];
        let numbers = rows.row(row);
        cell::push(&mut activity.cells, cell_of(numbers), BUCKET);
        activity.selected = activity.selected.saturating_add(if is_selected { numbers.repeats } else { 0 });
        if !numbers.ts_inferred {
            activity.has_certain_time = true;
            return;
        }
        let format = rows.format(row);
        // An app comes from a syslog or journal header, which dates a body of any format.
        activity.has_header = activity.has_header
            || activity.is_of_events
            || writer.identity.app.is_some()
            || DATED_FORMATS.contains(&format);
        if format == "text" && rows.level(row).is_none() {
            activity.not_understood = activity.not_understood.saturating_add(numbers.repeats);
        }
    }

    fn count_template(&mut self, rows: &impl Rows, row: usize) {
        let Row { ts, repeats, .. } = rows.row(row);
        let place = || (ts, rows.writer(row)[0].unwrap_or_default().to_owned(), rows.line(row));
        let tally = self.census.entry(template_id(rows, row)).or_insert_with(|| {
            let template = rows.template(row);
            let template = template[..template.floor_char_boundary(1024)].to_owned();
            Tally { template, level: None, count: 0, first: place() }
        });
        if ts <= tally.first.0 {
            tally.first = std::mem::take(&mut tally.first).min(place());
        }
        tally.count = tally.count.saturating_add(repeats);
        tally.level = tally.level.max(rows.level(row));
    }
}

fn count_in_kind(kind: &mut Kind, rows: &impl Rows, row: usize, writer: WriterId) {
    let cell = cell_of(rows.row(row));
    kind.count = kind.count.saturating_add(cell.count);
    let Some(text) = rows.text(row).filter(|_| kind.is_notable()) else {
        let series = kind.series_of((writer, Topic::default()));
        (series.count, series.rows) = (series.count.saturating_add(cell.count), series.rows + 1);
        return cell::push(&mut series.cells, cell, BUCKET);
    };
    let field = |name: &str| rows.fields(row).find(|(key, _)| *key == name).map(|(_, value)| value);
    let is_event = rows.format(row) == "event";
    if is_event && kind.event.as_ref().is_none_or(String::is_empty) {
        kind.event = Some(field("reason").unwrap_or_default().to_owned());
    }
    let mentions = names::mentions(text.message, rows.fields(row));
    let topic = Topic::of(rows, row, &mentions);
    let series = kind.series_of((writer, topic));
    (series.count, series.rows) = (series.count.saturating_add(cell.count), series.rows + 1);
    series.names.count(&mentions, cell.count);
    let began = (is_event && cell.count > 1).then(|| logweir_parsers::parse_time(field("firstTimestamp")?)).flatten();
    let first = began.unwrap_or(cell.first).min(cell.first);
    let is_sampled = series.samples.last().is_some_and(|sample| sample.ts == first);
    if !is_sampled && series.may_begin_episode(first) {
        series.samples.extend(Sample::of(rows, row).map(|sample| Sample { ts: first, ..sample }));
    }
    // An Event tells only its first time, its last, and its count.
    let steps = if first < cell.first { cell.count.min(EVENT_CELLS) } else { 1 };
    let step = elapsed(first, cell.first) / (steps - 1).max(1).cast_signed();
    series.step = series.step.max(step);
    for number in 0..steps {
        let ts = if number + 1 == steps { cell.first } else { first + step * number.cast_signed() };
        let count = cell.count / steps + u64::from(number < cell.count % steps);
        cell::push(&mut series.cells, Cell { first: ts, last: ts, count, ..cell }, BUCKET);
    }
}
