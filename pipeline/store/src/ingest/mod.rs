//! Adds to the store those records of some logs that it does not have yet.
//!
//! `plan` compares each part with what the log remembers of its sources. One run then parses what is new, and one
//! commit adds the files together with how far each source has now been read. If another writer has meanwhile
//! committed any of the same sources, the files are given up and it all begins again, with less to do.

mod compare;
mod encode;
mod events;
mod known;
mod meter;
mod older_copy;
mod plan;
mod resume;
mod retract;
mod work;

use std::collections::BTreeMap;
use std::sync::Arc;

use anyhow::{Result, bail};
use foldhash::HashSet;
use logweir_core::{Content, ReadOptions};
use logweir_sources::{Discovery, SourceSummary, family};

use self::events::Counted;
use self::known::Question;
use self::plan::Verdict;
use self::retract::Retraction;
use self::work::Job;
use super::commit::{Commit, Label};
use super::rows::Overtaken;
use super::source::Source;
use super::write::Write;
use super::{Amount, Snapshot, Store, now};

/// The size of a read that only feeds a hash.
const READ_BYTES: usize = 128 << 10;

/// Each failed attempt means that another writer has committed, so this many fail only among a crowd.
const ATTEMPTS: usize = 20;

/// What an ingest did.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct IngestSummary {
    /// The new files. `rows` is the number of records that the store has gained.
    pub added: Amount,
    /// Sources that the store did not have.
    pub new: u64,
    /// Sources that it had the beginning of.
    pub grown: u64,
    /// Sources that it had all of.
    pub unchanged: u64,
    /// The objects of a state that it did not have.
    pub objects: u64,
    /// A row for each part, with what this ingest read of it, and for each skipped file. Any `fault` is here.
    pub sources: Vec<SourceSummary>,
}

impl std::ops::AddAssign for IngestSummary {
    fn add_assign(&mut self, other: IngestSummary) {
        self.added += other.added;
        self.new += other.new;
        self.grown += other.grown;
        self.unchanged += other.unchanged;
        self.objects += other.objects;
        self.sources.extend(other.sources);
    }
}

impl Store {
    /// Adds the records of `discovery` that the store does not have, all in one commit.
    ///
    /// A log that is damaged or unreadable is no error: see [`IngestSummary::sources`].
    pub async fn ingest(&self, discovery: &Discovery, options: &ReadOptions) -> Result<IngestSummary> {
        // First, since what a failed run has left may be what fills the disk.
        self.sweep_if_due().await?;
        let options = &discovery.informed(options);
        for _ in 0..ATTEMPTS {
            match self.try_ingest(discovery, options).await {
                Err(error) if error.is::<Overtaken>() => {}
                outcome => return outcome,
            }
        }
        bail!("other writers keep adding the same logs to {self}; nothing was added, so run this again later")
    }

    async fn try_ingest(&self, discovery: &Discovery, options: &ReadOptions) -> Result<IngestSummary> {
        let mut write = Write::begin(self);
        let before = self.snapshot().await?;
        let parts = discovery.logs.iter().flat_map(|log| log.parts.iter().cloned()).collect();
        let mut jobs: Vec<_> = plan::plan(self, &before, parts, options).await?.into_iter().map(Job::new).collect();
        let options = &self.without_known(&before, &mut jobs, options).await?;
        let written = self.write_jobs(&before, &mut write, &mut jobs, discovery, options).await;
        let retraction = write.or_discard(written).await?;
        let mut summary = summarise(&jobs, write.amount(), &retraction, discovery);
        let cluster = options.cluster.as_deref();
        let (mut commit, state) = (commit_of(&jobs, &retraction, cluster), discovery.state());
        let has_new_logs = summary.new > 0;
        if !state.is_empty()
            && write.or_discard(self.put_state(state, cluster, has_new_logs, &mut commit).await).await?
        {
            summary.objects = state.objects().len() as u64;
        }
        if commit.sources.is_empty() && commit.stamps.is_empty() && commit.looks.is_empty() {
            return Ok(summary);
        }
        let ours: Vec<_> = commit.sources.values().cloned().collect();
        commit.shorten(&before.state.sources);
        if !write.commit(commit, |current| !has_rival(&ours, cluster, &before, current)).await? {
            bail!(Overtaken);
        }
        // The ingest stands without it, and the next sweep makes up for it.
        let _ = self.put_away(retraction.replaced.into_iter().map(|file| file.path).collect()).await;
        Ok(summary)
    }

    /// `options`, with the records left out that came into the store by another way.
    async fn without_known(&self, before: &Snapshot, jobs: &mut [Job], options: &ReadOptions) -> Result<ReadOptions> {
        let question = |job: &Job| match &job.plan.verdict {
            Verdict::New => Some(Question { part: job.plan.part.clone(), continues: None }),
            Verdict::Grown { source, after, .. } if after.bytes > 0 => {
                Some(Question { part: job.plan.part.clone(), continues: Some(source.clone()) })
            }
            _ => None,
        };
        let (asked, questions): (Vec<_>, Vec<_>) =
            jobs.iter_mut().filter_map(|job| question(job).map(|it| (job, it))).unzip();
        let mut options = options.clone();
        for (Job { plan, .. }, seqs) in
            asked.into_iter().zip(self.known(before, questions, before.has_appends(), &options).await?)
        {
            if let Verdict::Grown { resume_point, .. } = &mut plan.verdict {
                // The unfinished record stays as it is if another writer has read past it, and is else read again.
                let lines = resume_point.lines
                    + memchr::memchr_iter(b'\n', &resume_point.again).count() as u64
                    + u64::from(!resume_point.again.ends_with(b"\n") && !resume_point.again.is_empty());
                if seqs.last().is_none_or(|seq| seq / 2 < plan.part.first_line.saturating_add_unsigned(lines)) {
                    continue;
                }
                resume_point.records = 0;
            }
            Arc::make_mut(&mut options.repeats).add(&plan.part.origin.name, seqs);
        }
        Ok(options)
    }

    async fn write_jobs(
        &self,
        before: &Snapshot,
        write: &mut Write,
        jobs: &mut [Job],
        discovery: &Discovery,
        options: &ReadOptions,
    ) -> Result<Retraction> {
        let new_lists = jobs.iter().filter_map(|job| match (&job.plan.verdict, &job.plan.part.content) {
            (Verdict::New, Content::Records(list)) => Some(list.clone()),
            _ => None,
        });
        let counted = Counted::load(self, before, new_lists.collect(), options).await?;
        let (texts, lists) = work::batches(jobs, &discovery.logs, &counted);
        for (batch, events) in [(texts, false), (lists, true)] {
            let label = Label { catalogue: options.catalogue.fingerprint(), events };
            let found = encode::encode(write, batch.logs, options, label).await?;
            for (index, stats) in batch.jobs.into_iter().zip(found) {
                jobs[index].finish(stats).await?;
            }
        }
        let unfinished: Vec<_> = jobs.iter().filter_map(Job::unfinished).collect();
        retract::retract(self, before, write, &unfinished).await
    }
}

fn commit_of(jobs: &[Job], retraction: &Retraction, cluster: Option<&str>) -> Commit {
    let mut commit = Commit::new();
    commit.retire = retraction.replaced.iter().map(|file| (file.path.clone(), now())).collect();
    for job in jobs {
        let id = &job.plan.part.origin.id;
        if let Some(mut source) = job.source(retraction.records.get(id).map_or(&[], Vec::as_slice)) {
            source.cluster = source.cluster.take().or_else(|| cluster.map(str::to_owned));
            commit.sources.insert(id.clone(), Arc::new(source));
        }
        commit.stamps.extend(job.plan.stamp(job.bytes(), job.stats.fault.as_ref()).map(|stamp| (stamp, now())));
    }
    commit
}

/// Whether a commit since `before` has changed a source that may be one of `ours`.
fn has_rival(ours: &[Arc<Source>], cluster: Option<&str>, before: &Snapshot, current: &Snapshot) -> bool {
    // As it was before, since the other writer may have given one of ours the name of another cluster.
    let is_changed = |source: &&Arc<Source>| {
        let old = before.state.sources.get(source.id());
        old != Some(*source) && old.unwrap_or(*source).may_be_of(cluster)
    };
    let mut changed = current.state.sources.values().filter(is_changed).peekable();
    if changed.peek().is_none() {
        return false;
    }
    let families: HashSet<_> = ours.iter().map(|source| family(source.id())).collect();
    // Any two lists of Events may overlap, and so all have the same head: none.
    let mut by_head: BTreeMap<_, Vec<_>> = BTreeMap::new();
    ours.iter().for_each(|source| by_head.entry(source.head).or_default().push(source));
    changed.any(|rival| {
        let mut alike = by_head.get(&rival.head).into_iter().flatten();
        families.contains(family(rival.id())) || alike.any(|source| source.may_be_from(rival.writer()))
    })
}

fn summarise(jobs: &[Job], written: Amount, retraction: &Retraction, discovery: &Discovery) -> IngestSummary {
    let rows = written.rows.saturating_sub(Amount::of(&retraction.replaced).rows);
    let mut summary = IngestSummary { added: Amount { rows, ..written }, ..IngestSummary::default() };
    for Job { plan, stats, .. } in jobs {
        match plan.verdict {
            Verdict::New if stats.records == 0 && stats.fault.is_some() => {}
            _ if stats.records == 0 => summary.unchanged += 1,
            Verdict::New => summary.new += 1,
            _ => summary.grown += 1,
        }
        summary.sources.push(SourceSummary::read(&plan.part.origin, stats));
    }
    summary.sources.extend(discovery.other_summaries());
    summary
}
