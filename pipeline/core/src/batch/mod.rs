//! Records to Arrow batches.

mod columns;

use std::sync::Arc;

use arrow::array::{ArrayRef, BooleanArray, RecordBatch, RecordBatchOptions};
use arrow::datatypes::{SchemaRef, TimestampNanosecondType};
use logweir_parsers::{Level, Record};
use logweir_patterns::failure::Failure;
use logweir_patterns::{Catalogue, Tagger};

use self::columns::{Lists, Maps, Numbers, Texts};
use crate::Origin;
use crate::frame::Cutter;
use crate::schema::CLUSTER;

/// Tags records and collects them in columns. It does no work for a column that its schema lacks.
pub struct BatchBuilder {
    schema: SchemaRef,
    tagger: Tagger,
    cutter: Cutter,
    text_of_notable_only: bool,
    /// Whether each template that was met tells of trouble at any level.
    troubled: foldhash::HashMap<u64, bool>,
    raw_bytes: usize,
    /// Has a value for every row, whatever the schema.
    ts_inferred: Vec<bool>,
    numbers: [Numbers; NUMBERS.len()],
    texts: [Texts; TEXTS.len()],
    fields: Option<Maps>,
    signatures: Option<Lists>,
    /// Filled only when the name changes or the batch ends, so that it costs a record nothing.
    clusters: Texts,
    /// The name of the rows from `cluster_since` on.
    cluster: Option<String>,
    cluster_since: usize,
}

/// The order in which `push` takes the columns apart.
const NUMBERS: [&str; 6] = ["ts", "pid", "repeats", "line", "seq", "frame_clock"];
#[rustfmt::skip]
const TEXTS: [&str; 18] = [
    "level", "format", "host", "app", "namespace", "pod", "container", "stream", "component", "source", "source_id",
    "logger", "caller", "message", "raw", "template", "template_id", "frame",
];

impl BatchBuilder {
    /// `schema` has any of the columns of [`logs`](crate::schema::logs) and [`stored`](crate::schema::stored), in any
    /// order, as they are or [`with_dictionaries`](crate::schema::with_dictionaries).
    pub fn new(schema: SchemaRef, catalogue: &Arc<Catalogue>) -> Self {
        BatchBuilder {
            tagger: Tagger::new(catalogue),
            cutter: Cutter::default(),
            text_of_notable_only: false,
            troubled: foldhash::HashMap::default(),
            raw_bytes: 0,
            ts_inferred: Vec::new(),
            numbers: NUMBERS.map(|name| Numbers::new(&schema, name)),
            texts: TEXTS.map(|name| Texts::new(&schema, name)),
            fields: Maps::new(&schema, "fields"),
            signatures: Lists::new(&schema, "signatures"),
            clusters: Texts::new(&schema, CLUSTER),
            cluster: None,
            cluster_since: 0,
            schema,
        }
    }

    /// See [`ReadOptions::text_of_notable_only`](crate::ReadOptions::text_of_notable_only).
    pub(crate) fn with_text_of_notable_only(self, text_of_notable_only: bool) -> Self {
        BatchBuilder { text_of_notable_only, ..self }
    }

    /// Names the cluster of the rows that are pushed from now on, in later batches too. An empty name is none.
    #[inline]
    #[doc(hidden)]
    pub fn set_cluster(&mut self, name: Option<&str>) {
        let name = name.filter(|name| !name.is_empty());
        if name != self.cluster.as_deref() {
            self.fill_clusters();
            self.cluster = name.map(str::to_owned);
        }
    }

    fn fill_clusters(&mut self) {
        let rows = self.len();
        self.clusters.push_run(self.cluster.as_deref(), rows - self.cluster_since);
        self.cluster_since = rows;
    }

    pub fn len(&self) -> usize {
        self.ts_inferred.len()
    }

    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// Whether the batch is as large as is good for the processor's cache. Arrow cannot hold 2 GiB in one column.
    pub fn is_full(&self) -> bool {
        self.len() >= 4096 || self.raw_bytes >= 2 << 20
    }

    pub fn push(&mut self, origin: &Origin, record: &Record<'_>) {
        let [ts, pid, repeats, line, seq, frame_clock] = &mut self.numbers;
        let [level, format, host, app, namespace, pod, container, stream, component, source, source_id, texts @ ..] =
            &mut self.texts;
        let [logger, caller, message, raw, template, template_id, frame] = texts;

        self.raw_bytes += record.raw.len();
        self.ts_inferred.push(record.ts_inferred);
        ts.push(Some(record.ts));
        pid.push(record.pid);
        repeats.push(Some(record.repeats));
        line.push(record.export_line.map(i64::from).or(record.line));
        seq.push(Some(record.seq));

        let app_name = record.app.or(origin.app.as_deref());
        let container_name = record.container.or(origin.container.as_deref());
        let named = container_name.or(app_name).or_else(|| record.section.map(section_component));
        level.push_steady(record.level.map(Level::as_str));
        format.push_steady(Some(record.format));
        host.push_steady(record.host.or(origin.host.as_deref()));
        app.push_steady(app_name);
        namespace.push_steady(record.namespace.or(origin.namespace.as_deref()));
        pod.push_steady(record.pod.or(origin.pod.as_deref()));
        container.push_steady(container_name);
        stream.push_steady(record.stream);
        component.push_steady(named.or(Some(&origin.component)));
        source.push_steady(Some(&origin.name));
        source_id.push_steady(Some(&origin.id));

        let tags = self.tagger.tag_from(container_name.or(app_name), record);
        // Records of one template mostly come from one line of a program.
        let hint = tags.template_id.into();
        logger.push_hinted(record.logger, hint);
        caller.push_hinted(record.caller, hint);
        template.push_by_id(tags.template_id.into(), || tags.template);
        template_id.push_by_id(tags.template_id.into(), || tags.template_id.to_hex());
        if let Some(column) = &mut self.signatures {
            column.push(tags.signatures.ids());
        }

        let is_routine = self.text_of_notable_only
            && record.level.is_some_and(|level| level < Level::Warn)
            && tags.signatures.is_empty()
            && record.format != "event"
            && !*self.troubled.entry(hint).or_insert_with(|| Failure::is_trouble_at_any_level(tags.template));
        let text = if is_routine { &Record::text(0, "") } else { record };
        message.push(Some(text.message));
        raw.push(Some(text.raw));
        if let Some(column) = &mut self.fields {
            column.push(text.fields, hint);
        }

        let (cut, clock) = if frame.is_absent() { (&[][..], None) } else { self.cutter.cut(record) };
        frame.push_bytes(cut, hint);
        frame_clock.push(clock);
    }

    /// The rows so far. The builder is then empty, and can be used again.
    ///
    /// # Panics
    ///
    /// If the schema is not one that [`new`](Self::new) describes.
    pub fn finish(&mut self) -> RecordBatch {
        self.fill_clusters();
        let schema = self.schema.clone();
        let arrays = schema.fields().iter().filter_map(|field| self.finish_column(field.name())).collect();
        let options = RecordBatchOptions::new().with_row_count(Some(self.len()));
        self.ts_inferred.clear();
        (self.raw_bytes, self.cluster_since) = (0, 0);
        if self.troubled.len() > 1 << 16 {
            self.troubled.clear();
        }
        RecordBatch::try_new_with_options(schema, arrays, &options).expect("the schema has known columns")
    }

    fn finish_column(&mut self, name: &str) -> Option<ArrayRef> {
        if let Some(at) = TEXTS.iter().position(|text| *text == name) {
            return self.texts[at].finish(self.ts_inferred.len());
        }
        let numbers = NUMBERS.iter().position(|number| *number == name).map(|at| self.numbers[at].finish());
        Some(match name {
            "ts" => Arc::new(numbers?.reinterpret_cast::<TimestampNanosecondType>().with_timezone("UTC")),
            "ts_inferred" => Arc::new(BooleanArray::new(self.ts_inferred.as_slice().into(), None)),
            "fields" => self.fields.as_mut()?.finish()?,
            "signatures" => self.signatures.as_mut()?.finish(),
            CLUSTER => self.clusters.finish(self.ts_inferred.len())?,
            _ => Arc::new(numbers?),
        })
    }
}

/// What a person would call the log that a paste names `logs/kubelet.log.1`.
fn section_component(section: &str) -> &str {
    let name = section.rsplit(['/', '\\']).next().unwrap_or(section);
    let stem = name.split_once(".log").or_else(|| name.split_once(".txt")).map_or(name, |(stem, _)| stem);
    if stem.is_empty() { section } else { stem }
}
