//! The log itself: checkpoints, gaps, formats, and places that are no store.

use std::time::{Duration, SystemTime};

use serde_json::json;

use super::*;
use crate::layout::LogEntry;

async fn commit_states(store: &Store, numbers: Range<i64>) {
    for number in numbers {
        let mut append = Append::new("tail", "");
        append.state = Some(json!(number));
        store.append(&append).await.unwrap();
    }
}

fn log_files(bench: &Bench) -> Vec<String> {
    sorted(files_in(&bench.path("store")).filter(|path| path.starts_with("_log/")))
}

fn age_the_log(bench: &Bench) {
    for path in log_files(bench) {
        let file = fs::File::open(bench.path("store").join(path)).unwrap();
        file.set_modified(SystemTime::now() - Duration::from_secs(3600)).unwrap();
    }
}

#[tokio::test]
async fn a_writer_keeps_its_state_and_positions_until_it_changes_them() {
    let bench = Bench::new();
    let store = bench.open().await;
    let mut first = Append::new("tail", "");
    (first.state, first.positions) = (Some(json!("spool 7")), [("a".into(), json!(1)), ("b".into(), json!(2))].into());
    let mut second = Append::new("tail", "");
    second.positions = [("a".into(), json!(null)), ("c".into(), json!(3))].into();
    for append in [&first, &second] {
        store.append(append).await.unwrap();
    }
    let snapshot = bench.open().await.snapshot().await.unwrap();
    assert_eq!(snapshot.writer_state("tail"), Some(&json!("spool 7")));
    assert_eq!(snapshot.positions("tail").collect::<Vec<_>>(), [("b", &json!(2)), ("c", &json!(3))]);
    assert_eq!(snapshot.writer_state("other"), None);
}

#[tokio::test]
async fn checkpoints_keep_the_log_short_and_lose_nothing() {
    let bench = Bench::new();
    bench.ingest(&[("app.log", &records(0..10))]).await;
    let store = bench.open().await;
    commit_states(&store, 0..320).await;
    assert_eq!(log_files(&bench).len(), 1 + 321 + 2, "young commits stay, or their numbers could be taken again");
    age_the_log(&bench);
    commit_states(&store, 320..420).await;
    assert_eq!(log_files(&bench).len(), 1 + 121 + 2);
    assert_eq!(bench.open().await.snapshot().await.unwrap().writer_state("tail"), Some(&json!(419)));
    assert_eq!(bench.ingest(&[("app.log", &records(0..15))]).await.added.rows, 5);

    let newest = bench.path("store").join(LogEntry::Checkpoint(400).path());
    fs::write(&newest, "{\"format\":1,\"id\"").unwrap();
    assert_eq!(bench.messages().await, messages(0..15), "the spare checkpoint stands in");
    let verification = bench.open().await.verify().await.unwrap();
    assert_eq!(verification.damaged_log[0].file, newest.to_str().unwrap());
}

#[tokio::test]
async fn a_checkpoint_may_fail_at_any_step() {
    for failure in [Failure::Refused, Failure::Unanswered, Failure::Killed] {
        let bench = Bench::new();
        commit_states(&bench.open().await, 0..199).await;
        age_the_log(&bench);
        // The commit is step 0, the checkpoint step 1, and the deletions follow.
        for (step, number) in [(1, 199), (2, 200), (9, 201)] {
            let faults = Arc::new(Faults::default());
            faults.plan.set((step, failure)).unwrap();
            commit_states(&bench.open_with(&faults).await.unwrap(), number..number + 1).await;
            assert_eq!(bench.open().await.snapshot().await.unwrap().writer_state("tail"), Some(&json!(number)));
        }
        assert!(log_files(&bench).iter().filter(|path| path.contains("checkpoint")).count() >= 2);
    }
}

#[tokio::test]
async fn a_writer_that_slept_does_not_take_the_number_of_a_deleted_commit() {
    let bench = Bench::new();
    let (sleeper, busy) = (bench.open().await, bench.open().await);
    commit_states(&busy, 0..150).await;
    age_the_log(&bench);
    commit_states(&busy, 150..210).await;
    assert!(!bench.path("store").join(LogEntry::Commit(1).path()).exists());
    sleeper.shared.journal.sleep_for_an_hour().await;
    sleeper.append(&bench.append_of("other", 0..5)).await.unwrap();
    assert_eq!(bench.messages().await, messages(0..5));
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
async fn writers_that_start_together_make_one_store_and_lose_no_commit() {
    let bench = Arc::new(Bench::new());
    let writers = (0..6).map(|writer| {
        let bench = bench.clone();
        tokio::spawn(async move {
            let store = bench.open().await;
            for number in writer * 20..(writer + 1) * 20 {
                store.append(&bench.append_of(&format!("tail-{writer}"), number..number + 1)).await.unwrap();
            }
        })
    });
    futures::future::try_join_all(writers).await.unwrap();
    assert_eq!(bench.messages().await, messages(0..120));
}

#[tokio::test]
async fn a_log_with_a_gap_damage_or_a_newer_format_is_refused_by_name() {
    let stray = r#"{"format":1,"id":"1","time":0,"retire":{"../thesis.txt":0}}"#;
    for (path, content, complaint) in [
        (LogEntry::Commit(2).path(), None, "00000000000000000002.json is missing"),
        (LogEntry::Commit(2).path(), Some("{\"form"), "00000000000000000002.json is damaged"),
        (LogEntry::Commit(2).path(), Some(stray), "is not the name of a data file"),
        (LogEntry::Commit(4).path(), Some(r#"{"format":4,"add":7}"#), "has format 4"),
        (logweir_core::STORE_MARKER.to_owned(), Some(r#"{"format":4}"#), "use a newer logweir"),
    ] {
        let bench = Bench::new();
        commit_states(&bench.open().await, 0..3).await;
        let path = bench.path("store").join(path);
        content.map_or_else(|| fs::remove_file(&path), |content| fs::write(&path, content)).unwrap();
        let error = format!("{:#}", Store::open_or_create(bench.path("store")).await.unwrap_err());
        assert!(error.contains(complaint), "{error}");
    }
}

#[tokio::test]
async fn a_folder_with_other_files_is_not_made_a_store() {
    for name in ["thesis.txt", ".hidden", "_log/notes.txt", "day=2026-03-14/theirs.parquet"] {
        let bench = Bench::new();
        bench.set_logs(&[(name, b"mine")]);
        let error = Store::open_or_create(bench.path("logs")).await.unwrap_err().to_string();
        assert!(error.contains("holds other files"), "{error}");
        assert_eq!(files_in(&bench.path("logs")).collect::<Vec<_>>(), [name]);
    }
    let bench = Bench::new();
    fs::create_dir_all(bench.path("store/lost+found")).unwrap();
    assert!(!Store::is_store(bench.path("store")).await.unwrap());
    bench.open().await;
    assert!(Store::is_store(bench.path("store")).await.unwrap());
}
