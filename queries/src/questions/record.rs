//! A record as a value, for those who show it.

use anyhow::Result;
use datafusion::arrow::array::{Array, AsArray, Int64Array, RecordBatch};
use datafusion::arrow::compute::cast;
use datafusion::arrow::datatypes::{DataType, Int64Type};
use datafusion::prelude::{Expr, col, lit};
use jiff::Timestamp;
use logweir_parsers::Level;
use logweir_parsers::nanos::Time;

use crate::output::Cells;

/// Names one record.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct RecordKey {
    pub source_id: String,
    pub seq: i64,
}

impl RecordKey {
    pub(crate) fn expr(&self) -> Expr {
        col("source_id").eq(lit(&self.source_id)).and(col("seq").eq(lit(self.seq)))
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum RecordKind {
    #[default]
    Log,
    Event,
    /// No record of `logs`, but what a manifest says.
    State,
    /// A finding's evidence, which is told first and again in its place.
    Evidence,
}

impl RecordKind {
    pub fn is_in_logs(self) -> bool {
        matches!(self, RecordKind::Log | RecordKind::Event)
    }
}

/// A row of `logs`. What a query did not select is empty.
#[derive(Clone, Debug, Default)]
pub struct Record {
    pub kind: RecordKind,
    /// Only the state may lack it.
    pub ts: Option<Time>,
    pub level: Option<Level>,
    pub cluster: Option<String>,
    pub namespace: Option<String>,
    pub pod: Option<String>,
    pub host: Option<String>,
    pub component: String,
    pub message: String,
    pub fields: Vec<(String, String)>,
    pub repeats: u64,
    pub template_id: String,
    pub signatures: Vec<String>,
    pub source: String,
    pub line: Option<i64>,
    pub key: RecordKey,
    pub raw: String,
    /// It is the evidence, or the line that was asked for.
    pub is_marked: bool,
    /// Its number in its log, and whether it matches, if it came with its context.
    pub(crate) context: Option<(i64, bool)>,
}

impl Record {
    /// Enough to print it as it was written.
    pub(crate) const WRITTEN: &str = "ts, source, line, raw";
    pub(crate) const WHOLE: &str = "ts, source, line, raw, source_id, seq, format, level, cluster, namespace, pod, host, \
        component, message, fields, repeats, template_id, signatures";

    pub(crate) fn of_batch(batch: &RecordBatch) -> Result<Vec<Record>> {
        let mut records = vec![Record::default(); batch.num_rows()];
        for (field, column) in batch.schema_ref().fields().iter().zip(batch.columns()) {
            let name = field.name().as_str();
            if matches!(name, "ts" | "line" | "seq" | "repeats" | "record" | "matched") {
                let numbers: Int64Array = cast(column, &DataType::Int64)?.as_primitive::<Int64Type>().clone();
                let present = records.iter_mut().enumerate().filter(|(row, _)| numbers.is_valid(*row));
                present.for_each(|(row, record)| record.set_number(name, numbers.value(row)));
                continue;
            }
            let mut cells = Cells::new(column)?;
            for (row, record) in records.iter_mut().enumerate() {
                cells.get(row).map_or(Ok(()), |text| record.set_text(name, text))?;
            }
        }
        Ok(records)
    }

    fn set_number(&mut self, column: &str, number: i64) {
        match column {
            "ts" => self.ts = Some(number),
            "line" => self.line = Some(number),
            "seq" => self.key.seq = number,
            "repeats" => self.repeats = number.unsigned_abs(),
            "record" => self.context.get_or_insert_default().0 = number,
            _ => self.context.get_or_insert_default().1 = number != 0,
        }
    }

    fn set_text(&mut self, column: &str, text: &str) -> Result<()> {
        let owned = || text.to_owned();
        match column {
            "format" if text == "event" => self.kind = RecordKind::Event,
            "level" => self.level = Level::from_name(text),
            "cluster" => self.cluster = Some(owned()),
            "namespace" => self.namespace = Some(owned()),
            "pod" => self.pod = Some(owned()),
            "host" => self.host = Some(owned()),
            "component" => self.component = owned(),
            "message" => self.message = owned(),
            "template_id" => self.template_id = owned(),
            "source" => self.source = owned(),
            "source_id" => self.key.source_id = owned(),
            "raw" => self.raw = owned(),
            "signatures" => self.signatures = serde_json::from_str(text)?,
            "fields" => {
                let fields: serde_json::Map<_, _> = serde_json::from_str(text)?;
                self.fields =
                    fields.into_iter().map(|(key, it)| (key, it.as_str().unwrap_or_default().into())).collect();
            }
            _ => {}
        }
        Ok(())
    }

    /// `file:line`, or only the source for a record from a collector.
    pub fn place(&self) -> String {
        self.line.map_or_else(|| self.source.clone(), |line| format!("{}:{line}", self.source))
    }

    /// What it says without its fields. An Event also tells its reason, its object and its count.
    pub fn statement(&self) -> String {
        if self.kind != RecordKind::Event {
            return self.message.clone();
        }
        let field = |name: &str| self.fields.iter().find(|(key, _)| key == name).map(|(_, value)| value.as_str());
        let lead: Vec<_> = ["reason", "kind", "name"].into_iter().filter_map(field).collect();
        let times = if self.repeats > 1 { format!(" ({} times)", self.repeats) } else { String::new() };
        format!("{}: {}{times}", lead.join(" "), self.message)
    }

    /// Its time and its statement.
    pub(crate) fn summary(&self) -> String {
        let time = self.time().map(|time| time.strftime("%FT%TZ ").to_string());
        time.unwrap_or_default() + &self.statement()
    }

    pub fn time(&self) -> Option<Timestamp> {
        Timestamp::from_nanosecond(self.ts?.into()).ok()
    }

    /// Who wrote it, briefly: `cart-x2k4p`, `cart-x2k4p/istio-proxy` or `worker-1/kubelet`.
    pub fn writer(&self) -> String {
        match (self.kind, &self.pod, &self.host) {
            (RecordKind::State, ..) => "state".to_owned(),
            (RecordKind::Evidence, ..) => "evidence".to_owned(),
            (RecordKind::Event, ..) => "event".to_owned(),
            (_, Some(pod), _) if pod.contains(&self.component) => logweir_diagnosis::short_pod_name(pod),
            (_, Some(pod), _) => format!("{}/{}", logweir_diagnosis::short_pod_name(pod), self.component),
            (_, None, Some(host)) => format!("{}/{}", host.split('.').next().unwrap_or(host), self.component),
            (_, None, None) => self.component.clone(),
        }
    }

    /// One of `colours` colours for its writer, the same in every run.
    pub fn colour(&self, colours: usize) -> usize {
        self.writer().bytes().fold(0_usize, |sum, byte| (sum * 31 + usize::from(byte)) % 65_521) % colours
    }
}
