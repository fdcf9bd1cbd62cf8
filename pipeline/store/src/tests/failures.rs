//! Each kind of work is made to fail at each of its steps that writes, and to meet another writer at each.

use std::time::Duration;

use super::*;
use crate::{Merge, Retention};

/// The number of a record on the day after [`MORNING`].
const NEXT_DAY: i64 = 86_400;

#[derive(Clone, Copy, Debug)]
enum Work {
    /// Into a store that does not exist yet.
    FirstIngest,
    /// Of a log that has grown from half a line, and of a new one.
    Ingest,
    Append,
    Compact,
    Retag,
    Prune,
}

const WORKS: [Work; 6] = [Work::FirstIngest, Work::Ingest, Work::Append, Work::Compact, Work::Retag, Work::Prune];

struct Trial {
    bench: Bench,
    work: Work,
    append: Append,
    before: Vec<String>,
    after: Vec<String>,
}

impl Trial {
    async fn of(work: Work) -> Trial {
        let mut bench = Bench::new();
        bench.options.threads = 1;
        let (log, next_day) = (records(0..40), NEXT_DAY..NEXT_DAY + 10);
        let mut before = Vec::new();
        if !matches!(work, Work::FirstIngest) {
            bench.ingest(&[("app.log", &log[..records(0..20).len() + 30])]).await;
            bench.ingest(&[("next.log", &records(next_day.clone()))]).await;
            bench.open().await.append(&bench.append_of("tail", 100..110)).await.unwrap();
            before = bench.messages().await;
        }
        bench.set_logs(&[("app.log", &log), ("new.log", &records(NEXT_DAY + 10..NEXT_DAY + 20))]);
        let after = match work {
            Work::FirstIngest => messages((0..40).chain(NEXT_DAY + 10..NEXT_DAY + 20)),
            Work::Ingest => messages((0..40).chain(100..110).chain(NEXT_DAY..NEXT_DAY + 20)),
            Work::Append => sorted([before.clone(), messages(110..120)].concat()),
            Work::Compact | Work::Retag => before.clone(),
            Work::Prune => messages(next_day),
        };
        Trial { append: bench.append_of("tail", 110..120), bench, work, before, after }
    }

    /// The same trial in a folder of its own, which is quicker than setting it up again.
    fn copy(&self) -> Trial {
        let bench = Bench { folder: tempfile::tempdir().unwrap(), options: self.bench.options.clone() };
        for name in files_in(self.bench.folder.path()) {
            fs::create_dir_all(bench.path(&name).parent().unwrap()).unwrap();
            fs::copy(self.bench.path(&name), bench.path(&name)).unwrap();
        }
        let (before, after) = (self.before.clone(), self.after.clone());
        Trial { bench, work: self.work, append: self.append.clone(), before, after }
    }

    async fn run(&self, faults: &Arc<Faults>) -> Result<()> {
        let store = self.bench.open_with(faults).await?;
        match self.work {
            Work::FirstIngest | Work::Ingest => {
                store.ingest(&self.bench.discover(), &self.bench.options).await.map(drop)
            }
            Work::Append => store.append(&self.append).await,
            Work::Compact => store.merge(Merge::All).await.map(drop),
            Work::Retag => store.retag(&super::upkeep::catalogue(), 1).await.map(drop),
            Work::Prune => {
                let age = crate::now() / SECOND - MORNING - NEXT_DAY / 2;
                store
                    .prune(&Retention { older_than: Some(Duration::from_secs(age as u64)), max_bytes: None })
                    .await
                    .map(drop)
            }
        }
    }

    /// The work is done, and once the store has been swept, plain readers agree and nothing is left over.
    async fn assert_done(&self, case: &str) {
        assert_eq!(self.bench.messages().await, self.after, "{case}");
        self.bench.open().await.merge(Merge::Unmerged).await.unwrap();
        assert_eq!(self.bench.globbed_messages(), self.after, "{case}");
        self.bench.assert_has_only_listed_files().await;
    }
}

async fn fail_at_every_step(failure: Failure) {
    for work in WORKS {
        let start = Trial::of(work).await;
        // With a reader present, replaced files are renamed instead of deleted.
        for has_reader in [false, true] {
            for step in 0.. {
                let (trial, faults) = (start.copy(), Arc::new(Faults::default()));
                let reader = if has_reader { Some(trial.bench.open().await) } else { None };
                faults.plan.set((step, failure)).unwrap();
                let outcome = trial.run(&faults).await;
                let case = format!("{work:?} {failure:?} at step {step}, reader {has_reader}: {outcome:?}");
                let found = trial.bench.messages().await;
                assert!(found == trial.after || (found == trial.before && outcome.is_err()), "{case}: {found:?}");
                assert!(trial.bench.open().await.verify().await.unwrap().damaged.is_empty(), "{case}");
                drop(reader);
                trial.run(&Arc::default()).await.unwrap();
                trial.assert_done(&case).await;
                if faults.steps.load(Ordering::SeqCst) <= step {
                    assert!(step >= 2 && outcome.is_ok(), "{case}");
                    break;
                }
            }
        }
    }
}

#[tokio::test]
async fn a_step_that_is_refused_leaves_the_work_undone_or_whole() {
    fail_at_every_step(Failure::Refused).await;
}

#[tokio::test]
async fn a_step_whose_answer_is_lost_does_not_count_twice() {
    fail_at_every_step(Failure::Unanswered).await;
}

#[tokio::test]
async fn the_next_run_completes_one_that_was_killed() {
    fail_at_every_step(Failure::Killed).await;
}

#[tokio::test]
async fn a_full_disk_is_named_and_can_be_pruned() {
    for (work, succeeds) in [(Work::Ingest, false), (Work::Prune, true)] {
        let (trial, faults) = (Trial::of(work).await, Arc::new(Faults::default()));
        faults.plan.set((0, Failure::DiskFull)).unwrap();
        match trial.run(&faults).await {
            Ok(()) => trial.assert_done("a full disk").await,
            Err(error) => assert!(format!("{error:#}").contains("storage"), "{error:#}"),
        }
        assert_eq!(trial.bench.messages().await == trial.after, succeeds);
        trial.bench.assert_has_only_listed_files().await;
    }
}

/// Holds `trial`'s work up before `step`, if it has that many, for as long as `meanwhile` takes.
async fn interrupt(trial: &Trial, step: usize, meanwhile: impl Future<Output = ()>) -> Option<Result<()>> {
    let faults = Arc::new(Faults::default());
    *faults.pause.lock().unwrap() = Some(step);
    let mut work = std::pin::pin!(trial.run(&faults));
    tokio::select! {
        _ = &mut work => return None,
        () = faults.paused.notified() => meanwhile.await,
    }
    faults.resumed.notify_one();
    Some(work.await)
}

#[tokio::test]
async fn a_rival_may_do_the_same_work_or_compact_at_any_step() {
    for work in WORKS {
        let start = Trial::of(work).await;
        for rival_compacts in [false, true] {
            for step in 0.. {
                let trial = start.copy();
                let rival = async {
                    match rival_compacts {
                        true => drop(trial.bench.open().await.merge(Merge::All).await.unwrap()),
                        false => trial.run(&Arc::default()).await.unwrap(),
                    }
                };
                let Some(outcome) = interrupt(&trial, step, rival).await else { break };
                outcome.unwrap();
                trial.assert_done(&format!("{work:?} at step {step}, the rival compacts: {rival_compacts}")).await;
            }
        }
    }
}

#[tokio::test]
async fn a_slow_writer_whose_files_were_swept_away_writes_them_again() {
    let mut swept = 0;
    for step in 0.. {
        let trial = Trial::of(Work::FirstIngest).await;
        let sweep = async {
            let files = if step == 0 { Vec::new() } else { trial.bench.files() };
            for path in files.iter().filter(|path| path.ends_with(".parquet")) {
                let file = fs::File::open(trial.bench.path("store").join(path)).unwrap();
                file.set_modified(std::time::UNIX_EPOCH).unwrap();
            }
            let store = trial.bench.open().await;
            store.sweep().await.unwrap();
            swept += store.snapshot().await.unwrap().state.abandoned.len();
        };
        let Some(outcome) = interrupt(&trial, step, sweep).await else { break };
        outcome.unwrap();
        trial.assert_done(&format!("swept at step {step}")).await;
    }
    assert!(swept >= 2);
}

#[tokio::test]
async fn a_writer_whose_marker_was_swept_away_joins_the_store_that_came_first() {
    let (bench, faults) = (Bench::new(), Arc::new(Faults::default()));
    *faults.pause.lock().unwrap() = Some(0);
    faults.plan.set((0, Failure::Refused)).unwrap();
    let first = async {
        faults.paused.notified().await;
        bench.open().await;
        faults.resumed.notify_one();
    };
    tokio::join!(bench.open_with(&faults), first).0.unwrap();
}
