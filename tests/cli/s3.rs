//! S3 as a store and as a source, against a real server.

use std::path::Path;
use std::process::{Child, Stdio};

use serde_json::json;

use crate::minio::{Minio, wait_until};
use crate::store::{COUNTS, records};
use crate::support::{Finished, sql};

const STORE: &str = "s3://logs/team/weir";

#[track_caller]
fn assert_has_once(minio: &Minio, input: &str, count: u64) {
    let rows = minio.logweir(&["sql", "--format", "jsonl", "-c", COUNTS, input]).exits(0).json_lines();
    assert_eq!(rows, [json!({ "n": count, "different": count })]);
}

fn start_ingest(minio: &Minio, log: &str, attempts: &str) -> Child {
    let mut command = minio.command();
    command.args(["ingest", "--store", STORE, log]).env("AWS_MAX_ATTEMPTS", attempts);
    command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap()
}

fn finish(child: Child) -> Finished {
    child.wait_with_output().unwrap().into()
}

#[test]
#[ignore = "needs minio"]
fn every_command_works_on_a_store_on_s3() {
    let minio = Minio::start();
    let logs: Vec<_> =
        (0..3).map(|n| minio.scratch.write(&format!("in/app{n}.log"), records(n * 100..n * 100 + 100, 1))).collect();
    for writer in [0, 1, 2, 2].map(|n| start_ingest(&minio, &logs[n], "10")) {
        finish(writer).exits(0);
    }
    assert_has_once(&minio, STORE, 300);
    minio.logweir(&["store", "compact", STORE]).exits(0).prints("merged 300 records in 3 files");
    minio.logweir(&["store", "retag", "--no-builtin-signatures", STORE]).exits(0).prints("retagged 300 records");
    minio.logweir(&["ingest", "--store", STORE, &minio.scratch.path("in")]).exits(0).prints("nothing new");
    let query = "SELECT * FROM logs ORDER BY ts";
    let rows = minio.logweir(&["sql", "--format", "jsonl", "-c", query, STORE]).exits(0).json_lines();
    assert_eq!(rows, sql(query, &[&minio.scratch.path("in")]));
    for command in ["report", "rate", "first"] {
        minio.logweir(&[command, STORE]).exits(0).prints("300");
    }
    minio.logweir(&["show", STORE, "--grep", "record 299"]).exits(0).prints("record 299");
    minio.logweir(&["sql", "-c", "SELECT source FROM sources", STORE]).exits(0).prints("app2.log");
    minio.logweir(&["store", "verify", STORE]).exits(0).prints("whole: 300 records in 1 file");
    minio.logweir(&["store", "prune", STORE, "--max-size", "0"]).exits(0).prints("removed 300 records");
    assert_has_once(&minio, STORE, 0);
}

#[test]
#[ignore = "needs minio"]
fn archived_logs_on_s3_are_read_and_ingested_once() {
    let minio = Minio::start();
    minio.put("archive/pods/shop_web-1_0b8f3c1e-1111-4222-8333-444455556666/web/0.log", records(0..50, 1));
    for number in 1..6 {
        minio.put(&format!("archive/app{number}.log"), records(number * 50..number * 50 + 50, 1));
    }
    minio.put("archive/picture.png", b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR");
    assert_has_once(&minio, "s3://logs/archive", 300);
    assert_has_once(&minio, "s3://logs/archive/app1.log", 50);
    let query = "SELECT DISTINCT source FROM logs WHERE pod = 'web-1'";
    minio
        .logweir(&["sql", "--format", "csv", "-c", query, "s3://logs/archive/"])
        .exits(0)
        .prints("s3://logs/archive/pods/shop_");

    for shard in ["1/2", "2/2"] {
        let said = minio.logweir(&["ingest", "--store", STORE, "s3://logs/archive", "--shard", shard]).exits(0).stdout;
        assert!(said.starts_with("added") && !said.contains("unchanged"), "{said}");
    }
    minio.put("archive/app5.log", records(250..310, 1));
    // The whole bucket, with the store in it. The picture would be listed if it were fetched again.
    let said = minio.logweir(&["ingest", "--store", STORE, "s3://logs"]).exits(0).prints("added 10 records");
    said.prints("1 grown log, 6 unchanged logs, 1 other file");
    assert_has_once(&minio, STORE, 310);
}

#[test]
#[ignore = "needs minio"]
fn mistakes_about_s3_are_named() {
    let minio = Minio::start();
    let log = minio.scratch.write("app.log", records(0..5, 1));
    minio.put("theirs/thesis.txt", "mine");
    minio.logweir(&["ingest", "--store", "s3://logs/theirs", &log]).exits(2).complains("holds other files");
    minio.logweir(&["ingest", "--store", "s3://absent/weir", &log]).exits(2).complains("s3://absent/weir");
    minio.logweir(&["sql", "-c", COUNTS, "s3://logs/nothing"]).exits(2).complains("s3://logs/nothing: no such object");
    let mut refused = minio.command();
    refused.env("AWS_SECRET_ACCESS_KEY", "wrong-secret").args(["store", "info", STORE]);
    assert!(!Finished::from(refused.output().unwrap()).exits(2).complains("403").stderr.contains("wrong-secret"));
}

/// Starts an ingest of many files, and kills the server once it has the first.
fn lose_the_server_in_mid_write(minio: &mut Minio, attempts: &str) -> (String, Child) {
    let log = minio.scratch.write("app.log", records(0..150, 86_400));
    let mut writer = start_ingest(minio, &log, attempts);
    let has_days = || std::fs::read_dir(minio.scratch.path("data/logs/team/weir")).is_ok_and(|names| names.count() > 2);
    wait_until("files arrive", has_days);
    minio.kill();
    assert!(!Path::new(&minio.scratch.path("data/logs/team/weir/_log/00000000000000000001.json")).exists());
    assert!(writer.try_wait().unwrap().is_none_or(|status| !status.success()));
    (log, writer)
}

#[test]
#[ignore = "needs minio"]
fn an_ingest_that_loses_its_server_adds_nothing_and_the_next_completes_it() {
    let mut minio = Minio::start();
    let (log, writer) = lose_the_server_in_mid_write(&mut minio, "2");
    finish(writer).exits(2).complains("cannot write s3://logs/team/weir/");
    minio.restart();
    assert_has_once(&minio, STORE, 0);
    minio.logweir(&["ingest", "--store", STORE, &log]).exits(0);
    minio.logweir(&["store", "verify", STORE]).exits(0);
    assert_has_once(&minio, STORE, 150);
}

#[test]
#[ignore = "needs minio"]
fn an_ingest_outlasts_a_restart_of_its_server() {
    let mut minio = Minio::start();
    let (_, writer) = lose_the_server_in_mid_write(&mut minio, "100");
    minio.restart();
    finish(writer).exits(0);
    minio.logweir(&["store", "verify", STORE]).exits(0);
    assert_has_once(&minio, STORE, 150);
}
