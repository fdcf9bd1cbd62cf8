//! Takes the unfinished last records of sources out of the store, as the finished ones come in.

use std::collections::BTreeMap;
use std::sync::Arc;

use anyhow::Result;
use arrow::array::{BooleanArray, Int64Array, RecordBatch, StringArray};
use arrow::compute::{filter_record_batch, not};
use bytes::Bytes;
use logweir_core::arrays::column;
use logweir_core::schema::CLUSTER;

use crate::encode::Effort;
use crate::rows::Rewriter;
use crate::source::Source;
use crate::write::Write;
use crate::{DataFile, Snapshot, Store, rows};

/// The records of `source` from `line` on.
pub(super) struct Unfinished {
    pub(super) source: Arc<Source>,
    pub(super) line: i64,
    /// How many there are, so that the search can end.
    pub(super) records: u64,
}

impl Unfinished {
    fn cut(&self) -> (String, (i64, Option<String>)) {
        (self.source.id().to_owned(), (self.line, self.source.cluster.clone()))
    }
}

/// What a source's summary counted of a record that was taken out.
pub(super) struct Retracted {
    pub(super) format: String,
    pub(super) was_inferred: bool,
}

#[derive(Default)]
pub(super) struct Retraction {
    /// The files that were written again without the records.
    pub(super) replaced: Vec<DataFile>,
    /// By source id.
    pub(super) records: BTreeMap<String, Vec<Retracted>>,
}

/// For each source id, the first line to take out, and the source's cluster.
type Cuts = Arc<BTreeMap<String, (i64, Option<String>)>>;

pub(super) async fn retract(
    store: &Store,
    snapshot: &Snapshot,
    write: &mut Write,
    unfinished: &[Unfinished],
) -> Result<Retraction> {
    let cuts: Cuts = Arc::new(unfinished.iter().map(Unfinished::cut).collect());
    let mut retraction = Retraction::default();
    let mut searched = std::collections::BTreeSet::new();
    for end in unfinished {
        // A source's last record is nearly always its latest, and in the file that was written last.
        let mut files: Vec<_> = snapshot.files_of(&end.source).collect();
        files.sort_by_key(|file| end.source.summary.last_ts.is_some_and(|last| file.overlaps(last, last)));
        for file in files.into_iter().rev() {
            if retraction.records.get(end.source.id()).map_or(0, Vec::len) as u64 >= end.records {
                break;
            }
            if searched.insert(&file.path) {
                retraction.take_from(store, write, file, &cuts).await?;
            }
        }
    }
    Ok(retraction)
}

impl Retraction {
    async fn take_from(&mut self, store: &Store, write: &mut Write, file: &DataFile, cuts: &Cuts) -> Result<()> {
        let content = store.fetch_listed(file).await?;
        let found = {
            let (content, cuts) = (content.clone(), cuts.clone());
            rows::blocking(move || find(content, &cuts)).await?
        };
        if found.is_empty() {
            return Ok(());
        }
        let (mut rewriter, cuts) = (Rewriter::new(write, file.label(), Effort::Quick), cuts.clone());
        rewriter.add(content, move |batch| Ok(filter_record_batch(&batch, &not(&is_cut(&batch, &cuts)?)?)?)).await?;
        rewriter.finish().await?;
        self.replaced.push(file.clone());
        for (id, record) in found {
            self.records.entry(id).or_default().push(record);
        }
        Ok(())
    }
}

fn find(content: Bytes, cuts: &Cuts) -> Result<Vec<(String, Retracted)>> {
    let mut found = Vec::new();
    for batch in rows::batches(content, Some(&["ts_inferred", "format", "seq", "source_id", CLUSTER]))? {
        let batch = batch?;
        let (ids, formats): (&StringArray, &StringArray) = (column(&batch, "source_id")?, column(&batch, "format")?);
        let inferred: &BooleanArray = column(&batch, "ts_inferred")?;
        for row in is_cut(&batch, cuts)?.values().set_indices() {
            let record = Retracted { format: formats.value(row).to_owned(), was_inferred: inferred.value(row) };
            found.push((ids.value(row).to_owned(), record));
        }
    }
    Ok(found)
}

fn is_cut(batch: &RecordBatch, cuts: &Cuts) -> Result<BooleanArray> {
    let (ids, seqs): (&StringArray, &Int64Array) = (column(batch, "source_id")?, column(batch, "seq")?);
    // Half of `seq` is the line of the text that was parsed, which for an export is not the line of its file.
    let is_cut = |id: Option<&str>, seq: Option<i64>, named: Option<&str>| {
        let (line, cluster) = cuts.get(id?)?;
        // `tail` may have given an equal log of another cluster the same id.
        Some(*line <= seq? / 2 && (named.is_none() || named == cluster.as_deref()))
    };
    let all = ids.iter().zip(seqs).zip(rows::clusters(batch));
    Ok(all.map(|((id, seq), named)| Some(is_cut(id, seq, named) == Some(true))).collect())
}
