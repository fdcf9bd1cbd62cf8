//! Decides for each part whether it is new, has grown, or is in the store already.

use std::cmp::Reverse;
use std::os::unix::fs::MetadataExt;
use std::sync::Arc;

use anyhow::Result;
use foldhash::HashSet;
use logweir_core::repeats::{Journal, first_time};
use logweir_core::{Content, Part, ReadOptions};
use logweir_parsers::Defaults;
use logweir_sources as source;
use rayon::prelude::*;

use super::compare::{Comparison, Index, Match, writer_of};
use super::known::head_of;
use super::meter::Hasher;
use super::older_copy;
use super::resume::ResumePoint;
use crate::source::{Mark, Source};
use crate::{Digest, SECOND, Snapshot, Store, now, rows};

/// A smaller text is hashed in less time than its stamp would be worth.
const STAMPED_BYTES: u64 = 1 << 20;

pub(super) struct Plan {
    /// With the id that it has in the store.
    pub(super) part: Part,
    pub(super) verdict: Verdict,
    /// To be remembered if the part turns out to be large and without fault.
    stamp: Option<Digest>,
    pub(super) journal: Option<Journal>,
}

pub(super) enum Verdict {
    New,
    Grown { source: Arc<Source>, after: Mark, resume_point: ResumePoint },
    Known { bytes: u64, fault: Option<String>, update: Option<Box<Source>> },
}

impl Plan {
    pub(super) fn stamp(&self, bytes: u64, fault: Option<&String>) -> Option<Digest> {
        self.stamp.filter(|_| bytes >= STAMPED_BYTES && fault.is_none())
    }
}

/// One plan for each of `parts`.
pub(super) async fn plan(
    store: &Store,
    snapshot: &Snapshot,
    parts: Vec<Part>,
    options: &ReadOptions,
) -> Result<Vec<Plan>> {
    let (mut plans, mut comparisons): (Vec<_>, Vec<_>) = {
        let (snapshot, options) = (snapshot.clone(), options.clone());
        rows::blocking(move || compare_all(&snapshot, parts, &options)).await?
    };
    for (plan, comparison) in plans.iter_mut().zip(&mut comparisons) {
        let is_settled = comparison.matches.iter().any(|found| found.resume_point.is_none());
        let Some(shorter) = comparison.shorter.take().filter(|_| !is_settled) else { continue };
        if let Some(source) = older_copy::original(store, snapshot, &plan.part, &shorter, options).await? {
            comparison.matches.push(Match { source, mark: shorter.end, resume_point: None });
        }
    }
    settle(&mut plans, comparisons, options.cluster.as_deref());
    let (stored, cluster) = (snapshot.clone(), options.cluster.clone());
    let mut plans = rows::blocking(move || Ok(mend_damaged(plans, &stored, cluster.as_deref()))).await?;
    name_new_sources(&mut plans, snapshot, options.cluster.as_deref());
    Ok(plans)
}

fn compare_all(snapshot: &Snapshot, parts: Vec<Part>, options: &ReadOptions) -> Result<(Vec<Plan>, Vec<Comparison>)> {
    let cluster = options.cluster.as_deref();
    let (index, stamps) = (Index::of(snapshot, cluster), snapshot.stamps());
    let compare = |mut part: Part| {
        let stamp = stamp(&part, cluster);
        let (is_known, update) = match part.content {
            Content::Text(_) => (stamp.is_some_and(|stamp| stamps.contains(&stamp)), None),
            Content::Records(_) => match stored_list(snapshot, &part.origin.id, cluster) {
                Some(list) => {
                    list.id().clone_into(&mut part.origin.id);
                    (true, learns_cluster(list, cluster).then(|| Box::new(list.clone())))
                }
                None => (false, None),
            },
        };
        let comparison = match &part.content {
            Content::Text(open) if !is_known => index.compare(&part.origin, open, &options.defaults_for(&part.origin)),
            _ => Comparison::default(),
        };
        let verdict = if is_known { Verdict::Known { bytes: 0, fault: None, update } } else { Verdict::New };
        let head = (!is_known && part.origin.pod.is_none()).then(|| head_of(&part)).flatten();
        let journal = head.and_then(|head| Journal::of(&part.origin.name, &head));
        (Plan { part, verdict, stamp, journal }, comparison)
    };
    let pool = rayon::ThreadPoolBuilder::new().num_threads(options.threads).build()?;
    Ok(pool.install(|| parts.into_par_iter().map(compare).unzip()))
}

/// The list of Events with this `id`, which is a hash of all of it, if the store has it whole.
fn stored_list<'s>(snapshot: &'s Snapshot, id: &str, cluster: Option<&str>) -> Option<&'s Source> {
    let ids = [source::id_in(cluster, id), id.to_owned()];
    let mut lists = ids.iter().filter_map(|id| snapshot.state.sources.get(id)).map(Arc::as_ref);
    lists.find(|list| list.summary.fault.is_none() && list.may_be_of(cluster))
}

fn learns_cluster(source: &Source, cluster: Option<&str>) -> bool {
    source.cluster.is_none() && cluster.is_some()
}

/// Stands for the content of a local file that has been at rest, so that an unchanged file is not even opened.
fn stamp(part: &Part, cluster: Option<&str>) -> Option<Digest> {
    let file = std::fs::metadata(&part.origin.name).ok().filter(|file| file.is_file())?;
    let time = |seconds: i64, nanoseconds| seconds.saturating_mul(SECOND).saturating_add(nanoseconds);
    let (modified, changed) = (time(file.mtime(), file.mtime_nsec()), time(file.ctime(), file.ctime_nsec()));
    // A file's times can be too coarse to show a change that follows closely on another.
    let is_at_rest = modified == part.origin.modified && now().saturating_sub(changed) > 2 * SECOND;
    let id = source::id_in(cluster, &part.origin.id);
    let identity = (id, part.first_line, file.dev(), file.ino(), file.len(), modified, changed);
    serde_json::to_vec(&identity).ok().filter(|_| is_at_rest).map(|identity| Digest::of(&identity))
}

/// Gives each part its best match. A source is changed by one part only: any other that fits it is another log.
fn settle(plans: &mut [Plan], comparisons: Vec<Comparison>, cluster: Option<&str>) {
    let mut matches = Vec::new();
    for (index, Comparison { matches: found, fault, .. }) in comparisons.into_iter().enumerate() {
        matches.extend(found.into_iter().map(|found| (index, found, fault.clone())));
    }
    matches.sort_by_key(|(index, Match { source, mark, resume_point }, _)| {
        let origin = &plans[*index].part.origin;
        let has_same_writer = source.writer() == writer_of(origin);
        let has_same_cluster = source.cluster.as_deref() == cluster;
        Reverse((
            mark.bytes,
            has_same_cluster,
            has_same_writer,
            resume_point.is_some(),
            source.summary.source == origin.name,
        ))
    });
    let mut taken = HashSet::default();
    for (index, Match { source, mark, resume_point }, fault) in matches {
        let Plan { part, verdict: verdict @ Verdict::New, .. } = &mut plans[index] else { continue };
        let tells_more = source.writer().into_iter().zip(writer_of(&part.origin)).any(|(old, new)| old < new);
        let is_news = tells_more || learns_cluster(&source, cluster) || !source.marks.contains(&mark);
        let is_first = (resume_point.is_some() || is_news) && taken.insert(source.id().to_owned());
        if !is_first && (resume_point.is_some() || tells_more) {
            continue;
        }
        source.id().clone_into(&mut part.origin.id);
        *verdict = match resume_point {
            Some(resume_point) => Verdict::Grown { source, after: mark, resume_point },
            None => {
                let update = is_first.then(|| Box::new(seen_again(&source, part, mark)));
                Verdict::Known { bytes: mark.bytes, fault, update }
            }
        };
    }
}

fn seen_again(source: &Source, part: &Part, mark: Mark) -> Source {
    let mut source = source.clone();
    source.learn_writer(writer_of(&part.origin));
    source.add_mark(mark);
    source
}

/// A whole copy of a source that was garbled takes the place of all its records, some of which are nonsense.
fn mend_damaged(mut plans: Vec<Plan>, snapshot: &Snapshot, cluster: Option<&str>) -> Vec<Plan> {
    let is_garbled =
        |source: &&Arc<Source>| source.summary.fault.as_ref().is_some_and(|fault| fault.contains("is damaged"));
    for source in snapshot.state.sources.values().filter(is_garbled).filter(|source| source.may_be_of(cluster)) {
        let is_whole_copy = |Plan { part, verdict, .. }: &&mut Plan| {
            let (Verdict::New, Content::Text(open)) = (verdict, &part.content) else { return false };
            let is_long_enough = |bytes: u64| bytes >= source.summary.bytes / 10 * 9;
            source::family(&part.origin.id) == source::family(source.id())
                && head_of(part).is_some_and(|head| is_surely_its_start(&head, source))
                && open().and_then(|mut text| std::io::copy(&mut text, &mut std::io::sink())).is_ok_and(is_long_enough)
        };
        if let Some(plan) = plans.iter_mut().find(is_whole_copy) {
            let resume_point = ResumePoint { lines: 0, time: None, again: Vec::new(), records: source.summary.records };
            source.id().clone_into(&mut plan.part.origin.id);
            let source = Arc::new(Source { head: None, marks: Vec::new(), ..Source::clone(source) });
            plan.verdict = Verdict::Grown { source, after: Hasher::default().mark(), resume_point };
        }
    }
    plans
}

/// For a `head` with the first line of `source`. Every run of a program may begin with the same banner.
fn is_surely_its_start(head: &[u8], source: &Source) -> bool {
    let first_line = head.split_inclusive(|byte| *byte == b'\n').next().unwrap_or_default();
    first_time(first_line, &Defaults::new(now())).is_some() || Mark::heads(head).any(|mark| Some(mark) == source.head)
}

/// Logs that begin alike have one family of ids, and each takes the first that is free in the store.
fn name_new_sources(plans: &mut [Plan], snapshot: &Snapshot, cluster: Option<&str>) {
    let mut last_number: foldhash::HashMap<String, u64> = foldhash::HashMap::default();
    for Plan { part, .. } in plans.iter_mut().filter(|plan| matches!(plan.verdict, Verdict::New)) {
        let family = source::id_in(cluster, source::family(&part.origin.id));
        let number = last_number.entry(family.clone()).or_default();
        part.origin.id = loop {
            *number += 1;
            let id = if *number == 1 { family.clone() } else { format!("{family}-{number}") };
            if !snapshot.state.sources.contains_key(&id) {
                break id;
            }
        };
    }
}
