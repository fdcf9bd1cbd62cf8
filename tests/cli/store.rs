//! `ingest` and `store` on a folder. The unit tests of the store go through the finer cases.

use std::ops::Range;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use serde_json::{Value, json};

use crate::support::{Scratch, command, logweir, logweir_fed, repository, sql};

/// 2026-03-14 at 09:20 in UTC.
const MORNING: u64 = 1_773_480_000;

/// One line for each number, `step` seconds apart.
pub(crate) fn records(numbers: Range<u64>, step: u64) -> String {
    let line =
        |number| format!("{{\"level\":\"warn\",\"ts\":{},\"msg\":\"record {number}\"}}\n", MORNING + number * step);
    numbers.map(line).collect()
}

pub(crate) const COUNTS: &str = "SELECT count(*) AS n, count(DISTINCT message) AS different FROM logs";

#[track_caller]
fn assert_has_once(store: &str, count: u64) {
    assert_eq!(sql(COUNTS, &[store]), [json!({ "n": count, "different": count })]);
}

fn data_files(store: &str) -> Vec<PathBuf> {
    let entries = |folder: &Path| std::fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path());
    let days = entries(store.as_ref()).filter(|day| !day.ends_with("_log"));
    let mut files: Vec<_> =
        days.flat_map(|day| entries(&day)).filter(|file| file.extension() != Some("aside".as_ref())).collect();
    files.sort();
    files
}

#[test]
fn ingest_says_what_it_added_and_adds_nothing_twice() {
    let scratch = Scratch::new();
    let (store, logs) = (scratch.path("store"), scratch.path("logs"));
    let ingest = || logweir(["ingest", "--threads", "1", "--store", &store, &logs]).exits(0);
    scratch.write("logs/app.log", records(0..1200, 1));
    scratch.write("logs/picture.png", b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR");
    ingest().prints("added 1,200 records in 1 file").prints("1 new log, 1 other file left out");
    ingest().prints("nothing new: 1 unchanged log");
    scratch.write("logs/app.log", records(0..1201, 1));
    ingest().prints("added 1 record in").prints("1 grown log");
    logweir_fed(["ingest", "--store", &store, "-"], records(0..1205, 1).as_bytes()).exits(0).prints("added 4 records");
    assert_has_once(&store, 1205);

    logweir(["store", "compact", &store]).exits(0).prints("merged 1,205 records in 3 files");
    assert_eq!(data_files(&store).len(), 1);
    logweir(["store", "verify", &store]).exits(0).prints("whole: 1,205 records in 1 file");
    logweir(["store", "info", &store]).exits(0).prints("2026-03-14T09:20:00Z to 2026-03-14T09:40:04Z");
    let info = logweir(["store", "info", "--format", "json", &store]).exits(0).json();
    assert_eq!((&info["records"], &info["sources"]), (&json!(1205), &json!(1)));
}

#[test]
fn ingest_makes_no_store_of_nothing_and_none_among_other_files() {
    let scratch = Scratch::new();
    let (store, missing, log) =
        (scratch.path("store"), scratch.path("missing.log"), scratch.write("a.log", records(0..5, 1)));
    logweir(["ingest", "--store", &store, &missing]).exits(2).complains("missing.log");
    assert!(!Path::new(&store).exists());
    logweir(["ingest", "--store", &scratch.path(""), &log]).exits(2).complains("holds other files");
    logweir(["store", "info", &scratch.path("")]).exits(2).complains("is not a store");
    logweir(["ingest", "--store", &store, &log, &missing]).exits(3).complains("missing.log").prints("added 5 records");
    logweir(["ingest", "--store", &scratch.path("other"), &store]).exits(2).complains("is a store");
    scratch.write("store/_log/logweir.json", r#"{"format":99}"#);
    logweir(["sql", "-c", COUNTS, &store]).exits(2).complains("format 99");
}

#[test]
fn shards_divide_the_logs_and_may_write_at_once() {
    let scratch = Scratch::new();
    let (store, logs) = (scratch.path("store"), scratch.path("logs"));
    for number in 0..12 {
        scratch.write(&format!("logs/app{number}.log"), records(number * 10..number * 10 + 10, 1));
    }
    let start =
        |shard| command().args(["ingest", "--store", &store, &logs, "--shard", shard]).stdout(Stdio::piped()).spawn();
    let writers = ["1/3", "2/3", "3/3"].map(|shard| start(shard).unwrap());
    for writer in writers {
        let said = String::from_utf8(writer.wait_with_output().unwrap().stdout).unwrap();
        assert!(said.starts_with("added") && !said.contains("unchanged"), "{said}");
    }
    assert_has_once(&store, 120);
    logweir(["ingest", "--store", &store, &logs, "--shard", "0/3"]).exits(2).complains("K from 1 to N");
}

#[test]
fn the_next_ingest_completes_one_that_was_killed_and_clears_its_files_away() {
    let scratch = Scratch::new();
    // So many days that files are written well before the commit.
    let (store, log) = (scratch.path("store"), scratch.write("app.log", records(0..100, 86_400)));
    let mut writer = command().args(["ingest", "--store", &store, &log]).stdout(Stdio::null()).spawn().unwrap();
    let deadline = Instant::now() + Duration::from_secs(60);
    while data_files(&store).is_empty() {
        assert!(Instant::now() < deadline, "nothing was written");
        std::thread::yield_now();
    }
    writer.kill().unwrap();
    writer.wait().unwrap();
    let count = sql(COUNTS, &[&store])[0]["n"].clone();
    assert!(count == 0 || count == 100, "{count}");
    logweir(["ingest", "--store", &store, &log]).exits(0);
    assert_has_once(&store, 100);
    assert_eq!(data_files(&store).len(), 100);
}

#[test]
fn a_query_for_one_hour_of_90_days_opens_only_that_day() {
    let scratch = Scratch::new();
    let (store, log) = (scratch.path("store"), scratch.write("app.log", records(0..90 * 24, 3600)));
    logweir(["ingest", "--store", &store, &log]).exits(0);
    // A query that opened any of these would fail.
    for file in data_files(&store).iter().filter(|file| !file.parent().unwrap().ends_with("day=2026-04-20")) {
        std::fs::remove_file(file).unwrap();
    }
    let wanted = [json!({ "message": "record 891" })];
    let in_sql = "SELECT message FROM logs WHERE ts >= '2026-04-20T12:00:00Z' AND ts < '2026-04-20T13:00:00Z'";
    assert_eq!(sql(in_sql, &[&store]), wanted);
    let by_flags = [&store, "--since", "2026-04-20 12:00", "--until", "2026-04-20 13:00"];
    assert_eq!(sql("SELECT message FROM logs", &by_flags), wanted);
    logweir(["sql", "-c", COUNTS, &store]).exits(2).complains("is missing");
}

#[test]
fn every_command_names_a_damaged_file() {
    let damages: [fn(&mut Vec<u8>); 4] = [
        |content| content.truncate(content.len() - 100),
        |content| content.clear(),
        |content| content[4..2000].fill(0),
        |content| *content.last_mut().unwrap() = b'0',
    ];
    let scratch = Scratch::new();
    let (store, log) = (scratch.path("store"), scratch.write("app.log", records(0..2000, 1)));
    logweir(["ingest", "--threads", "1", "--store", &store, &log]).exits(0);
    let file = data_files(&store).remove(0);
    let (name, whole) = (file.file_name().unwrap().to_str().unwrap(), std::fs::read(&file).unwrap());
    for damage in damages {
        let mut content = whole.clone();
        damage(&mut content);
        std::fs::write(&file, content).unwrap();
        logweir(["store", "verify", &store]).exits(3).prints(name);
        logweir(["sql", "-c", "SELECT max(raw) FROM logs", &store]).exits(2).complains(name);
    }
    for command in ["rate", "first", "report"] {
        logweir([command, &store]).exits(2).complains(name);
    }
    logweir(["store", "retag", "--no-builtin-signatures", &store]).exits(3).complains(name);
    logweir(["store", "verify", "--drop-damaged", &store]).exits(3).prints("dropped: 2,000 records");
    logweir(["store", "verify", &store]).exits(0);
    assert_has_once(&store, 0);
}

#[test]
fn prune_removes_what_its_dry_run_lists() {
    let scratch = Scratch::new();
    let (store, log) = (scratch.path("store"), scratch.write("app.log", records(0..3, 86_400)));
    logweir(["ingest", "--store", &store, &log]).exits(0);
    logweir(["store", "prune", &store]).exits(2).complains("--older-than");
    logweir(["store", "prune", &store, "--older-than", "36500d"]).exits(0).prints("nothing to remove");
    let bytes = logweir(["store", "info", "--format", "json", &store]).json()["bytes"].as_u64().unwrap();
    let prune = ["store", "prune", &store, "--max-size", &(bytes - 1).to_string()];
    logweir(prune.iter().chain(&["--dry-run"])).exits(0).prints("day=2026-03-14/").prints("would remove 1 record");
    assert_eq!(data_files(&store).len(), 3);
    logweir(prune).exits(0).prints("removed 1 record");
    assert_eq!(data_files(&store).len(), 2);
    assert_eq!(sql("SELECT min(message) AS oldest FROM logs", &[&store]), [json!({ "oldest": "record 1" })]);
}

#[test]
fn a_report_asks_for_a_retag_until_there_has_been_one() {
    let scratch = Scratch::new();
    let line = "E0314 09:20:01.000002       1 a.go:2] \"Failed\" err=\"there are no remaining CIDRs left to allocate in the accepted range\"\n";
    let (store, log) = (scratch.path("store"), scratch.write("app.log", line));
    logweir(["ingest", "--no-builtin-signatures", "--store", &store, &log]).exits(0);
    let asks = |command: &[&str]| {
        let finished = logweir(command.iter().chain([&store.as_str()])).exits(0);
        (finished.stdout + &finished.stderr).contains("retag")
    };
    assert!(asks(&["report"]) && asks(&["store", "info"]));
    logweir(["store", "retag", &store]).exits(0).prints("retagged 1 record");
    assert!(!asks(&["report"]) && !asks(&["store", "info"]));
    assert_eq!(sql("SELECT signatures FROM logs", &[&store]), [json!({ "signatures": ["cidr-exhausted"] })]);
}

#[test]
fn a_store_of_format_1_opens_whole_and_can_be_written_to() {
    let scratch = Scratch::new();
    let (fixture, store) = (repository("tests/fixtures/store-1"), scratch.path("store"));
    assert!(Command::new("cp").arg("-R").arg(fixture.join("store")).arg(&store).status().unwrap().success());
    let expected = std::fs::read_to_string(fixture.join("rows.jsonl")).unwrap();
    let expected: Vec<Value> = expected.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    // Later versions may have more columns.
    let columns: Vec<_> = expected[0].as_object().unwrap().keys().map(|name| format!("\"{name}\"")).collect();
    let query = format!("SELECT {} FROM logs ORDER BY source, seq", columns.join(", "));

    logweir(["store", "verify", &store]).exits(0);
    assert_eq!(sql(&query, &[&store]), expected);
    let logs = fixture.join("logs");
    logweir(["ingest", "--store", &store, logs.to_str().unwrap()]).exits(0).prints("nothing new: 4 unchanged logs");
    logweir(["store", "compact", &store]).exits(0).prints("merged");
    assert_eq!(sql(&query, &[&store]), expected);
}
