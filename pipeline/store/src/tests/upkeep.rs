//! Merging, pruning, retagging, verifying and sweeping.

use std::time::{Duration, UNIX_EPOCH};

use super::*;
use crate::commit::Commit;
use crate::{Amount, DAY, HOUR, Merge, Retention, layout, now};

const EVERY_COLUMN: [&str; 9] =
    ["source_id", "line", "ts", "level", "message", "fields", "template_id", "signatures", "raw"];

pub(super) fn catalogue() -> Arc<Catalogue> {
    let mut catalogue = Catalogue::empty();
    let signature = r#"
        [[signature]]
        id = "no-cidr"
        title = "No range is left"
        cause = "All are taken."
        check = "Count the nodes."
        wordings = ["no remaining CIDRs", "CIDRNotAvailable"]
    "#;
    catalogue.add_toml("test.toml", signature).unwrap();
    Arc::new(catalogue)
}

#[tokio::test]
async fn a_query_that_began_before_a_merge_and_a_plain_reader_both_see_each_record_once() {
    let bench = Bench::new();
    bench.ingest(&[("a.log", &records(0..10))]).await;
    bench.ingest(&[("b.log", &records(10..20))]).await;
    bench.open().await.append(&bench.append_of("tail", 20..30)).await.unwrap();
    assert_eq!(bench.globbed_messages(), messages(0..20));
    let before = bench.rows(&EVERY_COLUMN).await;

    let reader = bench.open().await;
    let (snapshot, objects) = (reader.snapshot().await.unwrap(), Store::object_store_at(&reader.url()).unwrap());
    let merged = bench.open().await.merge(Merge::All).await.unwrap();
    assert_eq!((merged.before.files, merged.after.files, merged.after.rows), (3, 1, 30));
    assert_eq!(read(&*objects, snapshot.files(), &EVERY_COLUMN).await, before);
    assert_eq!(bench.rows(&EVERY_COLUMN).await, before);
    assert_eq!(bench.globbed_messages(), messages(0..30));

    // An hour later the old files go, though the reader is still there.
    let retire = snapshot.files().map(|file| (file.path.clone(), now() - 2 * HOUR)).collect();
    reader.shared.journal.commit(Commit { retire, ..Commit::new() }, |_| true).await.unwrap();
    assert_eq!(bench.open().await.merge(Merge::Due).await.unwrap().before.files, 0);
    bench.assert_has_only_listed_files().await;
    assert!(reader.snapshot().await.unwrap().state.retired.is_empty());
}

#[tokio::test]
async fn a_reader_in_the_merging_process_keeps_its_files_too() {
    let bench = Bench::new();
    let store = bench.open().await;
    store.append(&bench.append_of("tail", 0..5)).await.unwrap();
    let (objects, snapshot) = (store.object_store(), store.snapshot().await.unwrap());
    store.merge(Merge::Unmerged).await.unwrap();
    assert_eq!(read(&*objects, snapshot.files(), &["message"]).await, messages(0..5));
    drop(objects);
    store.merge(Merge::Due).await.unwrap();
    bench.assert_has_only_listed_files().await;
}

#[tokio::test]
async fn a_sweep_takes_only_what_logweir_wrote_and_nobody_is_writing() {
    let bench = Bench::new();
    bench.ingest(&[("a.log", &records(0..10))]).await;
    let listed = bench.files();
    let theirs = ["notes.txt", "day=2026-03-14/export.parquet", "_spool/0001", "_spool/.logweir-writing-x"];
    let (old, young) = (format!("day=2026-03-14/{:032}.parquet", 1), format!("day=2026-03-15/{:032}.parquet", 2));
    for name in theirs.into_iter().chain([old.as_str(), &young, "day=2026-03-14/.logweir-writing-x"]) {
        let path = bench.path("store").join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        let file = fs::File::create(path).unwrap();
        file.set_modified(if name == young { std::time::SystemTime::now() } else { UNIX_EPOCH }).unwrap();
    }
    let kept = sorted(theirs.into_iter().map(String::from).chain(listed));
    let other_process = bench.open().await;
    bench.open().await.sweep().await.unwrap();
    assert_eq!(bench.files(), sorted(kept.iter().cloned().chain([young])));
    drop(other_process);
    bench.open().await.sweep().await.unwrap();
    assert_eq!(bench.files(), kept);
    assert_eq!(bench.open().await.verify().await.unwrap().set_aside.len(), 2);
}

#[tokio::test]
async fn the_files_of_a_lost_commit_are_named_and_then_set_aside_for_a_week() {
    let bench = Bench::new();
    bench.ingest(&[("a.log", &records(0..10))]).await;
    let (first, version) = (bench.files(), bench.open().await.snapshot().await.unwrap().version());
    bench.ingest(&[("b.log", &records(86_400..86_401))]).await;
    let lost = bench.files().into_iter().find(|path| !first.contains(path)).unwrap();
    let content = fs::read(bench.path("store").join(&lost)).unwrap();
    fs::remove_file(bench.path("store").join(layout::LogEntry::Commit(version + 1).path())).unwrap();
    let found = bench.open().await.verify().await.unwrap();
    assert!(matches!(&found.unknown[..], [name] if name.ends_with(&lost)) && found.set_aside.is_empty(), "{found:?}");

    bench.open().await.merge(Merge::All).await.unwrap();
    assert_eq!(bench.globbed_messages(), messages(0..10));
    let found = bench.open().await.verify().await.unwrap();
    assert_eq!((found.unknown.len(), found.set_aside.len()), (0, 1));
    let mut aside = PathBuf::from(&found.set_aside[0]);
    assert_eq!(fs::read(&aside).unwrap(), content);

    let theirs = bench.path("store/notes.1.aside");
    fs::write(&theirs, "").unwrap();
    for (age, is_kept) in [(7 * DAY - HOUR, true), (7 * DAY + HOUR, false)] {
        let older = bench.path("store").join(layout::aside_path(&lost, now() - age));
        fs::rename(&aside, &older).unwrap();
        aside = older;
        bench.open().await.sweep().await.unwrap();
        assert_eq!((aside.exists(), theirs.exists()), (is_kept, true));
    }
    assert!(!bench.path("store/day=2026-03-15").exists());
}

#[tokio::test]
async fn a_snapshot_tells_whether_its_sources_leave_appends_out() {
    let bench = Bench::new();
    bench.ingest(&[("a.log", &records(0..10))]).await;
    let store = bench.open().await;
    assert!(!store.snapshot().await.unwrap().has_appends());
    store.append(&bench.append_of("tail", 10..20)).await.unwrap();
    assert!(store.snapshot().await.unwrap().has_appends());
}

#[tokio::test]
async fn pruning_takes_the_oldest_files_and_ingest_does_not_bring_them_back() {
    let bench = Bench::new();
    let today = now() / SECOND - MORNING;
    let days_ago = |days: i64| today - days * 86_400;
    let (old, new) =
        ([9, 5].map(|days| records(days_ago(days)..days_ago(days) + 1)).concat(), records(today..today + 1));
    bench.ingest(&[("old.log", &old), ("new.log", &new)]).await;
    let store = bench.open().await;
    let week = Retention { older_than: Some(Duration::from_secs(7 * 86_400)), max_bytes: None };
    assert_eq!(store.prune(&week).await.unwrap().len(), 1);
    assert!(store.prune(&week).await.unwrap().is_empty());
    let bytes = Amount::of(store.snapshot().await.unwrap().files()).bytes;
    for (max_bytes, removed) in [(bytes, 0), (bytes - 1, 1)] {
        assert_eq!(
            store.prune(&Retention { older_than: None, max_bytes: Some(max_bytes) }).await.unwrap().len(),
            removed
        );
    }
    bench.assert_has_only_listed_files().await;
    assert_eq!(store.snapshot().await.unwrap().sources().count(), 1);
    assert_eq!(bench.ingest(&[("old.log", &old), ("new.log", &new)]).await.unchanged, 2);
    assert_eq!(bench.messages().await, messages([today]));

    // Long after their records have gone, sources are forgotten.
    let mut sources = store.snapshot().await.unwrap().state.sources.clone();
    sources.values_mut().for_each(|source| Arc::make_mut(source).time -= 100 * DAY);
    store.shared.journal.commit(Commit { sources, ..Commit::new() }, |_| true).await.unwrap();
    store.append(&bench.append_of("tail", days_ago(8)..days_ago(8) + 1)).await.unwrap();
    store.prune(&week).await.unwrap();
    assert_eq!(store.snapshot().await.unwrap().state.sources.len(), 1);
}

#[tokio::test]
async fn a_retagged_store_equals_one_that_was_ingested_with_that_catalogue() {
    let log: &[u8] = b"\
I0314 09:20:00.000001       1 event.go:376] \"Event occurred\" object=\"node-7\" reason=\"CIDRNotAvailable\"
E0314 09:20:01.000002       1 range_allocator.go:290] \"Failed\" err=\"there are no remaining CIDRs left to allocate in the accepted range\"
I0314 09:20:02.000003       1 main.go:10] all is well after 5s
";
    let (old, mut fresh) = (Bench::new(), Bench::new());
    fresh.options.catalogue = catalogue();
    for bench in [&old, &fresh] {
        bench.ingest(&[("app.log", log)]).await;
    }
    let wanted = fresh.rows(&EVERY_COLUMN).await;
    assert_ne!(old.rows(&EVERY_COLUMN).await, wanted);
    let store = old.open().await;
    for rows in [3, 0] {
        assert_eq!(store.retag(&fresh.options.catalogue, 2).await.unwrap().after.rows, rows);
    }
    assert_eq!(old.rows(&EVERY_COLUMN).await, wanted);
    assert_eq!(store.snapshot().await.unwrap().catalogues(), [fresh.options.catalogue.fingerprint().as_str()].into());
}

#[tokio::test]
async fn files_that_other_catalogues_tagged_are_not_merged_together() {
    let mut bench = Bench::new();
    bench.ingest(&[("a.log", &records(0..10))]).await;
    bench.options.catalogue = catalogue();
    bench.ingest(&[("b.log", &records(10..20))]).await;
    let store = bench.open().await;
    assert_eq!(store.merge(Merge::All).await.unwrap().after.files, 2);
    assert_eq!(store.snapshot().await.unwrap().catalogues().len(), 2);
}

#[tokio::test]
async fn damaged_files_are_named_and_stay_until_they_are_given_up() {
    let bench = Bench::new();
    let store = bench.open().await;
    for number in 0..5 {
        store.append(&bench.append_of("tail", number..number + 1)).await.unwrap();
    }
    let paths: Vec<_> = bench.files().iter().map(|path| bench.path("store").join(path)).collect();
    let mut content = fs::read(&paths[0]).unwrap();
    content[40] ^= 1;
    fs::write(&paths[0], &content).unwrap();
    fs::write(&paths[1], &content[..100]).unwrap();
    fs::remove_file(&paths[2]).unwrap();

    let verification = store.verify().await.unwrap();
    let said: Vec<_> = verification.damaged.iter().map(|(_, damage)| damage.to_string()).collect();
    assert_eq!((said.len(), verification.whole.files), (3, 2));
    for ((said, path), problem) in said.iter().zip(&paths).zip(["checksum differs", "has 100 bytes", "is missing"]) {
        assert!(said.starts_with(path.to_str().unwrap()) && said.contains(problem), "{said}");
    }
    let merged = store.merge(Merge::All).await.unwrap();
    assert_eq!((merged.damaged.len(), merged.after.rows), (3, 2));
    assert_eq!(store.retag(&catalogue(), 1).await.unwrap().damaged.len(), 3);
    assert_eq!(store.verify().await.unwrap().damaged.len(), 3);
    store.drop_damaged(&verification).await.unwrap();
    assert_eq!(bench.messages().await, messages(3..5));
}
