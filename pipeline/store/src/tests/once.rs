//! Whatever happens to a log between two ingests, the store has each of its records once.

use super::*;

fn counts(summary: &IngestSummary) -> (u64, u64, u64, u64) {
    (summary.added.rows, summary.new, summary.grown, summary.unchanged)
}

#[tokio::test]
async fn again_grown_rotated_compressed_and_replaced() {
    let bench = Bench::new();
    assert_eq!(counts(&bench.ingest(&[("app.log", &records(0..90))]).await), (90, 1, 0, 0));
    let version = bench.open().await.snapshot().await.unwrap().version();
    assert_eq!(counts(&bench.ingest(&[("app.log", &records(0..90))]).await), (0, 0, 0, 1));
    assert_eq!(bench.open().await.snapshot().await.unwrap().version(), version);
    assert_eq!(counts(&bench.ingest(&[("app.log", &records(0..150))]).await), (60, 0, 1, 0));
    let rotated = bench.ingest(&[("app.log.1", &records(0..160)), ("app.log", &records(160..200))]).await;
    assert_eq!(counts(&rotated), (50, 1, 1, 0));
    let (oldest, older, live) = (gzip(&records(0..160)), records(160..200), records(200..240));
    let compressed = bench.ingest(&[("app.log.2.gz", &oldest), ("app.log.1", &older), ("app.log", &live)]).await;
    assert_eq!(counts(&compressed), (40, 1, 0, 2));
    assert_eq!(counts(&bench.ingest(&[("elsewhere/other.txt", &live)]).await), (0, 0, 0, 1));
    assert_eq!(bench.messages().await, messages(0..240));
    let snapshot = bench.open().await.snapshot().await.unwrap();
    assert_eq!(sorted(snapshot.sources().map(|source| source.records.to_string())), ["160", "40", "40"]);
}

#[tokio::test]
async fn logs_that_begin_alike_stay_apart_as_they_grow() {
    let bench = Bench::new();
    let log = |own: Range<i64>| [records(0..50), records(own)].concat();
    bench.ingest(&[("b.log", &log(200..210))]).await;
    bench.ingest(&[("a.log", &log(100..105)), ("b.log", &log(200..210))]).await;
    let grown = bench.ingest(&[("a.log", &log(100..120)), ("b.log", &log(200..220))]).await;
    assert_eq!(counts(&grown), (25, 0, 2, 0));
    assert_eq!(bench.messages().await, messages((0..50).chain(0..50).chain(100..120).chain(200..220)));
    let mut places = bench.rows(&["source_id", "line"]).await;
    places.dedup();
    assert_eq!(places.len(), 140);
}

#[tokio::test]
async fn of_two_logs_that_go_on_from_one_only_the_one_with_its_name_has_grown() {
    let bench = Bench::new();
    bench.ingest(&[("b.log", &records(0..50))]).await;
    bench.ingest(&[("a.log", &[records(0..50), records(100..110)].concat()), ("b.log", &records(0..55))]).await;
    assert_eq!(bench.messages().await, messages((0..55).chain(0..50).chain(100..110)));
}

#[tokio::test]
async fn equal_logs_of_two_pods_both_count() {
    let bench = Bench::new();
    let path = |pod| format!("pods/shop_{pod}_0b8f3c1e-1111-4222-8333-444455556666/web/0.log");
    bench.ingest(&[(&path("web-1"), &records(0..30))]).await;
    bench.ingest(&[(&path("web-1"), &records(0..30)), (&path("web-2"), &records(0..30))]).await;
    bench.ingest(&[("saved.log", &records(0..30))]).await;
    let pods = bench.rows(&["pod"]).await;
    assert_eq!((pods.len(), pods[29].as_str(), pods[30].as_str()), (60, "web-1", "web-2"));
}

#[tokio::test]
async fn an_earlier_copy_adds_nothing_and_one_that_differs_is_another_log() {
    let bench = Bench::new();
    let whole = records(0..500);
    bench.ingest(&[("tuesday.log", &whole)]).await;
    for length in [records(0..200).len(), whole.len() - 10, 2000] {
        assert_eq!(counts(&bench.ingest(&[("monday.log", &whole[..length])]).await), (0, 0, 0, 1), "{length}");
    }
    let packed = gzip(&whole);
    let cut_off = bench.ingest(&[("tuesday.log.gz", &packed[..packed.len() / 2])]).await;
    assert!(cut_off.sources[0].fault.is_some());
    assert_eq!(bench.messages().await, messages(0..500));
    let other = [records(0..100), records(900..901), records(101..150)].concat();
    assert_eq!(counts(&bench.ingest(&[("other.log", &other)]).await), (150, 1, 0, 0));
}

#[tokio::test]
async fn a_cut_off_file_is_completed_by_the_whole_one() {
    let bench = Bench::new();
    let packed = gzip(&records(0..3000));
    for _ in 0..2 {
        assert!(bench.ingest(&[("app.log.gz", &packed[..packed.len() / 2])]).await.sources[0].fault.is_some());
    }
    assert!(bench.ingest(&[("app.log.gz", &packed)]).await.sources[0].fault.is_none());
    assert_eq!(bench.messages().await, messages(0..3000));
}

#[tokio::test]
async fn what_a_limit_kept_out_is_read_once_the_limit_is_raised() {
    let mut bench = Bench::new();
    let long = "x".repeat(5000);
    let log =
        [records(0..30), format!("{{\"ts\":{MORNING},\"msg\":\"{long}\"}}\n").into_bytes(), records(30..60)].concat();
    bench.options.max_record_bytes = 1000;
    for _ in 0..2 {
        assert!(bench.ingest(&[("app.log", &log)]).await.sources[0].fault.is_some());
        assert_eq!(bench.messages().await, messages(0..30));
    }
    bench.options.max_record_bytes = 10_000;
    bench.ingest(&[("app.log", &log)]).await;
    assert_eq!(bench.messages().await, [messages(0..60), vec![long]].concat());
}

const UNRULY: &str = "\
I0314 09:20:00.000001       1 main.go:10] starting
E0314 09:20:01.000002       1 sync.go:88] \"Sync failed\" err=<
\tfirst reason
\tsecond réason
 > attempt=3
2026-03-14T09:20:02.000000001Z stdout P one half, and \r
2026-03-14T09:20:02.000000002Z stderr F between the halves
2026-03-14T09:20:02.000000003Z stdout F the other half

{\"level\":\"error\",\"ts\":1773480003,\"msg\":\"about to fail\"}
panic: runtime error: index out of range [3] with length 3

goroutine 1 [running]:
main.main()
\t/src/main.go:12 +0x1d
I0314 09:20:04.000001       1 main.go:10] starting again
";

/// The rows after `UNRULY` has been ingested at each of `lengths`, and then whole.
async fn rows_when_cut_at(lengths: &[usize]) -> (Vec<String>, u64) {
    let mut bench = Bench::new();
    bench.options.threads = 1;
    for &length in lengths.iter().chain([&UNRULY.len()]) {
        bench.ingest(&[("app.log", &UNRULY.as_bytes()[..length])]).await;
    }
    assert_eq!(bench.globbed_messages(), bench.messages().await);
    let counted = bench.open().await.snapshot().await.unwrap().sources().map(|source| source.records).sum();
    (bench.rows(&["line", "seq", "ts", "level", "format", "message", "fields", "raw"]).await, counted)
}

#[tokio::test]
async fn the_rows_do_not_depend_on_how_much_was_written_at_each_ingest() {
    let whole = rows_when_cut_at(&[]).await;
    assert_eq!(whole.0.len() as u64, whole.1);
    let line_ends = UNRULY.match_indices('\n').flat_map(|(at, _)| [at, at + 1]);
    let within_a_character = UNRULY.find('é').unwrap() + 1;
    for length in line_ends.chain((1..UNRULY.len()).step_by(61)).chain([within_a_character]) {
        assert_eq!(rows_when_cut_at(&[length]).await, whole, "cut after {:?}", UNRULY.get(..length));
    }
    let mut random = fastrand::Rng::with_seed(7);
    for _ in 0..3 {
        let mut lengths: Vec<_> = (0..12).map(|_| random.usize(1..UNRULY.len())).collect();
        lengths.sort_unstable();
        assert_eq!(rows_when_cut_at(&lengths).await, whole, "cut at {lengths:?}");
    }
}

#[tokio::test]
async fn half_a_line_is_completed_far_into_a_file_and_after_a_merge() {
    let bench = Bench::new();
    // Long lines, so that the file is many times the window that is looked at.
    let log =
        String::from_utf8(records(0..2500)).unwrap().replace("}", &format!(",\"pad\":\"{:500}\"}}", "")).into_bytes();
    bench.ingest(&[("app.log", &log[..log.len() - 2000])]).await;
    bench.ingest(&[("other.log", &records(30_000..30_010))]).await;
    bench.open().await.merge(crate::Merge::All).await.unwrap();
    bench.ingest(&[("app.log", &log)]).await;
    assert_eq!(bench.messages().await, messages((0..2500).chain(30_000..30_010)));
    assert!(bench.rows(&["line", "message"]).await.contains(&"2500|record 2499".to_owned()));
}

fn event_list(events: &[(&str, i64)]) -> Vec<u8> {
    let event = |&(uid, count): &(&str, i64)| {
        serde_json::json!({
            "kind": "Event", "metadata": { "uid": uid, "namespace": "shop" }, "type": "Warning", "reason": "BackOff",
            "involvedObject": { "kind": "Pod", "name": "web-1" }, "message": uid, "count": count,
            "firstTimestamp": "2026-03-13T23:00:00Z", "lastTimestamp": format!("2026-03-{}T23:30:00Z", 12 + count),
        })
    };
    let items: Vec<_> = events.iter().map(event).collect();
    serde_json::to_vec_pretty(&serde_json::json!({ "apiVersion": "v1", "kind": "List", "items": items })).unwrap()
}

#[tokio::test]
async fn events_that_are_collected_again_add_only_their_new_repeats() {
    let bench = Bench::new();
    bench.ingest(&[("events.json", &event_list(&[("a", 1), ("b", 5)])), ("app.log", &records(0..1))]).await;
    let later = event_list(&[("a", 1), ("b", 9), ("c", 2)]);
    bench.ingest(&[("events.json", &later)]).await;
    bench.open().await.merge(crate::Merge::All).await.unwrap();
    for list in [later, event_list(&[("b", 3), ("c", 2)])] {
        assert_eq!(bench.ingest(&[("events.json", &list)]).await.added.rows, 0);
    }
    assert_eq!(bench.rows(&["message", "repeats"]).await, ["a|1", "b|4", "b|5", "c|2", "record 0|1"]);
}

#[tokio::test]
async fn each_cluster_counts_its_own_events_and_a_list_without_a_name_is_of_one_of_them() {
    let mut bench = Bench::new();
    for (cluster, count, rows) in [
        (None, 2, 1),
        (Some("east"), 2, 0),
        (Some("west"), 2, 1),
        (Some("east"), 5, 1),
        (Some("west"), 6, 1),
        (Some("west"), 6, 0),
        (None, 6, 0),
        (None, 7, 1),
    ] {
        bench.options.cluster = cluster.map(str::to_owned);
        let summary = bench.ingest(&[("events.json", &event_list(&[("a", count)]))]).await;
        assert_eq!(summary.added.rows, rows, "{cluster:?} at {count}");
    }
    assert_eq!(bench.rows(&["repeats"]).await, ["1", "2", "2", "3", "4"]);
}

#[tokio::test]
async fn a_file_at_rest_is_read_again_for_another_cluster() {
    let mut bench = Bench::new();
    bench.set_logs(&[("app.log", &[records(0..100), vec![b' '; 1 << 20], records(100..110)].concat())]);
    tokio::time::sleep(std::time::Duration::from_millis(2100)).await;
    let (store, discovery) = (bench.open().await, bench.discover());
    for (cluster, new) in [("east", 1), ("west", 1), ("east", 0)] {
        bench.options.cluster = Some(cluster.to_owned());
        assert_eq!(store.ingest(&discovery, &bench.options).await.unwrap().new, new, "{cluster}");
    }
    assert_eq!(store.snapshot().await.unwrap().stamps().len(), 2);
}

#[tokio::test]
async fn a_large_file_at_rest_is_not_opened_again_until_it_changes() {
    let bench = Bench::new();
    let log = [records(0..100), vec![b' '; 1 << 20], records(100..110)].concat();
    bench.set_logs(&[("app.log", &log)]);
    tokio::time::sleep(std::time::Duration::from_millis(2100)).await;
    let (store, mut discovery) = (bench.open().await, bench.discover());
    store.ingest(&discovery, &bench.options).await.unwrap();
    discovery.logs[0].parts[0].content = logweir_core::Content::Text(Arc::new(|| panic!("it was opened")));
    assert_eq!(counts(&store.ingest(&discovery, &bench.options).await.unwrap()), (0, 0, 0, 1));

    // The same length and, as `cp -p` could leave it, the same time.
    let path = bench.path("logs/app.log");
    let modified = fs::metadata(&path).unwrap().modified().unwrap();
    fs::write(&path, String::from_utf8(log).unwrap().replace("record 109", "record 999")).unwrap();
    fs::File::open(&path).unwrap().set_modified(modified).unwrap();
    assert_eq!(store.ingest(&bench.discover(), &bench.options).await.unwrap().new, 1);
}
