//! Which records of some texts the store has already, though it has not read those very bytes.

use std::collections::BTreeSet;
use std::io::Read;
use std::sync::Arc;

use anyhow::Result;
use arrow::array::{Array, BooleanArray, Int64Array, StringArray, TimestampNanosecondArray};
use bytes::Bytes;
use foldhash::{HashMap, HashSet};
use logweir_core::arrays::{FieldsColumn, any_column, column};
use logweir_core::repeats::{Journal, Prints, first_time};
use logweir_core::{Content, Part, RAW_INPUTS, ReadOptions, rebuild_raw, schema};
use logweir_parsers::Record;
use logweir_parsers::nanos::Time;
use logweir_sources::{Discovery, family};
use rayon::prelude::*;

use super::compare::writer_of;
use super::events::Counted;
use crate::repair::REPAIRER;
use crate::source::{Mark, Source, may_be_one};
use crate::{SECOND, Snapshot, Store, rows};

/// A text to look for.
pub(super) struct Question {
    pub(super) part: Part,
    /// The source whose continuation it is.
    pub(super) continues: Option<Arc<Source>>,
}

/// The stored records that one text is compared with.
struct Rivals {
    part: Part,
    sources: HashSet<String>,
    /// No record of the text that matters is earlier.
    since: Time,
}

/// The source, the namespace, the pod, the container and the cluster of stored rows.
type Writer = [Option<String>; 5];

impl Store {
    /// Makes `discovery` leave out the records that this store has, for a command that reads both.
    pub async fn leave_out_known(&self, discovery: &mut Discovery, options: &ReadOptions) -> Result<()> {
        let (snapshot, options) = (self.snapshot().await?, discovery.informed(options));
        let parts: Vec<_> = discovery.logs.iter().flat_map(|log| log.parts.iter().cloned()).collect();
        let questions = parts.iter().map(|part| Question { part: part.clone(), continues: None }).collect();
        let answers = self.known(&snapshot, questions, snapshot.has_appends(), &options).await?;
        parts.iter().zip(answers).for_each(|(part, seqs)| discovery.leave_out(&part.origin.name, seqs));
        let lists = parts
            .into_iter()
            .filter_map(|part| if let Content::Records(list) = part.content { Some(list) } else { None });
        let counted = Counted::load(self, &snapshot, lists.collect(), &options).await?;
        for part in discovery.logs.iter_mut().flat_map(|log| &mut log.parts) {
            if let Content::Records(list) = &mut part.content {
                *list = counted.news_in(list.clone());
            }
        }
        Ok(())
    }

    /// The `seq` of the records of a followed file that `ingest` has stored, ascending.
    #[doc(hidden)]
    pub async fn known_of(&self, part: Part, options: &ReadOptions) -> Result<Vec<i64>> {
        let snapshot = self.snapshot().await?;
        let was_repaired = snapshot.state.writers.contains_key(REPAIRER);
        let answers = self.known(&snapshot, vec![Question { part, continues: None }], was_repaired, options).await?;
        Ok(answers.into_iter().next().unwrap_or_default())
    }

    /// For each question, the `seq` of its records that are stored, ascending. With `has_unlisted`, the store has rows
    /// of sources that its log does not list, as `tail` writes them.
    pub(super) async fn known(
        &self,
        snapshot: &Snapshot,
        questions: Vec<Question>,
        has_unlisted: bool,
        options: &ReadOptions,
    ) -> Result<Vec<Vec<i64>>> {
        if snapshot.state.sources.is_empty() && !has_unlisted {
            return Ok(vec![Vec::new(); questions.len()]);
        }
        let all: Arc<Vec<Option<Rivals>>> = {
            let (snapshot, options) = (snapshot.clone(), options.clone());
            let rivals = move || {
                let index = Index::of(&snapshot, options.cluster.as_deref());
                let grown = questions.iter().filter_map(|it| Some(it.continues.as_ref()?.id().to_owned())).collect();
                let found = questions.into_par_iter().map(|question| index.rivals(question, &grown, &options));
                Ok(found.map(|it| it.filter(|it| has_unlisted || !it.sources.is_empty())).collect())
            };
            Arc::new(rows::blocking(rivals).await?)
        };
        let wanted = Arc::new(Wanted::of(all.iter().flatten(), has_unlisted));
        let since = all.iter().flatten().map(|rivals| rivals.since).min().unwrap_or(i64::MAX);
        let listed = wanted.sources.iter().filter_map(|id| snapshot.state.sources.get(id));
        let paths: BTreeSet<_> = listed.flat_map(|source| snapshot.files_of(source)).map(|file| &file.path).collect();
        let mut stored: HashMap<Writer, Prints> = HashMap::default();
        let cluster = options.cluster.as_deref();
        for file in snapshot.files().filter(|it| {
            !it.events && it.last_ts >= since && it.may_be_of(cluster) && (has_unlisted || paths.contains(&it.path))
        }) {
            let (content, wanted, snapshot) = (self.fetch_listed(file).await?, wanted.clone(), snapshot.clone());
            stored =
                rows::blocking(move || add_prints(content, &wanted, &snapshot, &mut stored).map(|()| stored)).await?;
        }
        stored.retain(|[.., own], _| may_be_one(own.as_deref(), cluster));
        for ([source, ..], prints) in &mut stored {
            let source = source.as_ref().and_then(|id| snapshot.state.sources.get(id));
            prints.fault = source.and_then(|source| source.summary.fault.clone());
        }
        let options = options.clone();
        rows::blocking(move || {
            let stored: Vec<_> = stored.into_iter().map(|(writer, prints)| (writer, prints.finished())).collect();
            let answer =
                |rivals: &Option<Rivals>| rivals.as_ref().and_then(|it| it.shared(&stored, has_unlisted, &options));
            Ok(all.par_iter().map(|rivals| answer(rivals).unwrap_or_default()).collect())
        })
        .await
    }
}

/// The sources by all that a text may have in common with them.
struct Index<'s>(HashMap<Clue<'s>, Vec<&'s Source>>);

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Clue<'a> {
    Family(&'a str),
    Head(Mark),
    Pod(&'a str),
    Host(&'a str),
}

/// Shorter heads than this, such as a year, are shared by logs that have nothing to do with each other.
const TELLING_HEAD_BYTES: u64 = 32;

impl<'s> Index<'s> {
    fn of(snapshot: &'s Snapshot, cluster: Option<&str>) -> Index<'s> {
        let mut index: HashMap<_, Vec<_>> = HashMap::default();
        for source in snapshot.state.sources.values().filter(|source| source.may_be_of(cluster)) {
            let clues = [
                Some(Clue::Family(family(source.id()))),
                source.head.filter(|head| head.bytes >= TELLING_HEAD_BYTES).map(Clue::Head),
                source.summary.pod.as_deref().map(Clue::Pod),
                source.journal.as_ref().map(|journal| Clue::Host(&journal.host)),
            ];
            clues.into_iter().flatten().for_each(|clue| index.entry(clue).or_default().push(&**source));
        }
        Index(index)
    }

    /// The sources that have `grown` go on in a text of their own, so another that begins as they do is another log.
    fn rivals(
        &self,
        Question { part, continues }: Question,
        grown: &HashSet<String>,
        options: &ReadOptions,
    ) -> Option<Rivals> {
        let (origin, head) = (&part.origin, head_of(&part)?);
        let journal = Journal::of(&origin.name, &head);
        let first = first_time(&head, &options.defaults_for(origin));
        let since = continues.as_ref().and_then(|source| source.summary.last_ts).or(first).unwrap_or(i64::MIN);
        let named = [origin.pod.as_deref().map(Clue::Pod), journal.as_ref().map(|journal| Clue::Host(&journal.host))];
        let clues = Mark::heads(&head)
            .map(Clue::Head)
            .chain([Clue::Family(family(&origin.id))])
            .chain(named.into_iter().flatten());
        let may_share = |clue: Clue<'_>, source: &Source| {
            // A rotation begins where the one before it ends.
            let is_late = source.summary.last_ts.is_some_and(|last| last > since);
            source.may_be_from(writer_of(origin))
                && continues.as_ref().is_none_or(|own| own.id() != source.id() && is_late)
                && match clue {
                    Clue::Family(_) | Clue::Head(_) => !grown.contains(source.id()),
                    Clue::Pod(_) => is_late,
                    Clue::Host(_) => {
                        is_late && source.journal.iter().zip(&journal).all(|(theirs, own)| own.may_overlap(theirs))
                    }
                }
        };
        let mut sources = HashSet::default();
        for clue in clues {
            let index: &HashMap<Clue<'_>, Vec<&Source>> = &self.0;
            let alike = index.get(&clue).into_iter().flatten().filter(|source| may_share(clue, source));
            sources.extend(alike.map(|source| source.id().to_owned()));
        }
        Some(Rivals { sources, since: since.saturating_sub(SECOND), part })
    }
}

pub(super) fn head_of(part: &Part) -> Option<Vec<u8>> {
    let (Content::Text(open), mut head) = (&part.content, Vec::new()) else { return None };
    // What could be read of a damaged text tells enough.
    let _ = open().ok()?.take(8 << 10).read_to_end(&mut head);
    Some(head)
}

impl Rivals {
    fn shared(&self, stored: &[(Writer, Prints)], has_unlisted: bool, options: &ReadOptions) -> Option<Vec<i64>> {
        let (origin, Content::Text(open)) = (&self.part.origin, &self.part.content) else { return None };
        let is_rival = |[source, namespace, pod, container, _]: &Writer| {
            let source = source.as_deref().unwrap_or_default();
            let is_its_pod =
                pod.is_some() && [namespace, pod, container] == [&origin.namespace, &origin.pod, &origin.container];
            self.sources.contains(source) || has_unlisted && (is_its_pod || family(source) == family(&origin.id))
        };
        let rivals: Vec<_> = stored.iter().filter(|(writer, _)| is_rival(writer)).collect();
        rivals.first()?;
        let own = Prints::of_text(open().ok()?, origin, self.part.first_line, &options.defaults_for(origin));
        let seqs: BTreeSet<_> = rivals.into_iter().flat_map(|(_, theirs)| own.shared_with(theirs)).collect();
        Some(seqs.into_iter().collect())
    }
}

/// The stored rows that any text is compared with.
#[derive(Default)]
struct Wanted {
    sources: HashSet<String>,
    families: HashSet<String>,
    pods: HashSet<String>,
}

impl Wanted {
    fn of<'a>(all: impl Iterator<Item = &'a Rivals>, has_unlisted: bool) -> Wanted {
        let mut wanted = Wanted::default();
        for Rivals { part, sources, .. } in all {
            wanted.sources.extend(sources.iter().cloned());
            wanted.families.extend(has_unlisted.then(|| family(&part.origin.id).to_owned()));
            wanted.pods.extend(part.origin.pod.clone().filter(|_| has_unlisted));
        }
        wanted
    }

    fn has(&self, source: &str, pod: Option<&str>) -> bool {
        self.sources.contains(source)
            || self.families.contains(family(source))
            || pod.is_some_and(|it| self.pods.contains(it))
    }
}

fn optional(column: &StringArray, row: usize) -> Option<&str> {
    column.is_valid(row).then(|| column.value(row))
}

fn add_prints(
    content: Bytes,
    wanted: &Wanted,
    snapshot: &Snapshot,
    stored: &mut HashMap<Writer, Prints>,
) -> Result<()> {
    const TEXTS: [&str; 8] = ["source_id", "namespace", "pod", "container", "host", "app", "format", "message"];
    let mut has_any = false;
    for batch in rows::batches(content.clone(), Some(&["pod", "source_id"]))? {
        let batch = batch?;
        let (sources, pods): (&StringArray, &StringArray) = (column(&batch, "source_id")?, column(&batch, "pod")?);
        has_any = has_any || sources.iter().zip(pods).any(|(source, pod)| wanted.has(source.unwrap_or_default(), pod));
    }
    let columns: BTreeSet<_> =
        TEXTS.into_iter().chain(RAW_INPUTS).chain(["ts_inferred", "pid", "seq", schema::CLUSTER]).collect();
    let columns: Vec<_> = columns.into_iter().collect();
    for batch in rows::batches(content, Some(&columns))?.take_while(|_| has_any) {
        let batch = batch?;
        let texts = TEXTS.iter().map(|name| column::<StringArray>(&batch, name)).collect::<Result<Vec<_>>>()?;
        let (times, inferred): (&TimestampNanosecondArray, &BooleanArray) =
            (column(&batch, "ts")?, column(&batch, "ts_inferred")?);
        let (pids, seqs): (&Int64Array, &Int64Array) = (column(&batch, "pid")?, column(&batch, "seq")?);
        let (all_fields, clusters) = (FieldsColumn::of(&batch)?, rows::clusters(&batch));
        let inputs = RAW_INPUTS.iter().map(|name| any_column(&batch, name).cloned());
        let raws = rebuild_raw(&inputs.collect::<Result<Vec<_>>>()?)?;
        for (row, cluster) in clusters.into_iter().enumerate() {
            let [source, namespace, pod, container, host, app, format, message] =
                std::array::from_fn(|at| optional(texts[at], row));
            if wanted.has(source.unwrap_or_default(), pod) {
                let fields: Vec<_> = all_fields.of_row(row).collect();
                let mut record = Record::text(times.value(row), message.unwrap_or_default());
                (record.host, record.app, record.fields, record.seq) = (host, app, &fields, seqs.value(row));
                (record.ts_inferred, record.pid) = (inferred.value(row), pids.is_valid(row).then(|| pids.value(row)));
                record.raw = optional(&raws, row).unwrap_or_default();
                record.format = if format == Some("klog") { "klog" } else { "text" };
                let cluster = snapshot.cluster_of(source.unwrap_or_default(), cluster);
                stored
                    .entry([source, namespace, pod, container, cluster].map(|it| it.map(str::to_owned)))
                    .or_default()
                    .add(&record);
            }
        }
    }
    Ok(())
}
