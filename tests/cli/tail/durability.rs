//! Nothing acknowledged is lost, and nothing is stored twice.

use std::io::Write;
use std::path::Path;
use std::time::Duration;

use super::client::{await_ack, chunk, deliver, line, lines, post};
use super::process::{ANY_PORT, Tail, count_distinct, eventually, messages};
use crate::minio::Minio;
use crate::support::{Scratch, logweir, sql};

fn start(store: &str) -> Tail {
    Tail::start(&["--store", store, "--forward", ANY_PORT, "--http", ANY_PORT])
}

#[test]
fn what_was_acknowledged_just_before_a_kill_is_there_after_the_restart() {
    let scratch = Scratch::new();
    let store = scratch.path("store");
    for run in 0..3 {
        let tail = start(&store);
        deliver(&mut tail.connect("forward"), &run.to_string(), &lines(run, 10)).unwrap();
        assert_eq!(post(&mut tail.connect("http"), &[], lines(format!("http{run}"), 10).join("\n")), 200);
    }
    start(&store).stop();
    assert_eq!(count_distinct(&store), 60);
}

#[test]
fn senders_that_resend_after_kills_under_load_leave_each_record_once() {
    let scratch = Scratch::new();
    let store = scratch.path("store");
    let mut acknowledged = [0_u64; 3];
    // Before, during and after the first commits.
    for lifetime in [50, 400, 1600, 1750, 2300] {
        let tail = start(&store);
        let streams = acknowledged.map(|_| tail.connect("forward"));
        std::thread::scope(|scope| {
            for (sender, (mut stream, acknowledged)) in streams.into_iter().zip(&mut acknowledged).enumerate() {
                scope.spawn(move || {
                    // As if the last ack had been lost.
                    for number in acknowledged.saturating_sub(1).. {
                        let id = format!("{sender}.{number}");
                        if deliver(&mut stream, &id, &lines(&id, 20)).is_err() {
                            return;
                        }
                        *acknowledged = number + 1;
                        std::thread::sleep(Duration::from_millis(10));
                    }
                });
            }
            std::thread::sleep(Duration::from_millis(lifetime));
            drop(tail);
        });
    }
    let mut tail = start(&store);
    for (sender, number) in acknowledged.iter().enumerate() {
        let id = format!("{sender}.{number}");
        deliver(&mut tail.connect("forward"), &id, &lines(&id, 20)).unwrap();
    }
    tail.stop();
    assert_eq!(count_distinct(&store), 20 * acknowledged.iter().map(|count| count + 1).sum::<u64>());
}

#[test]
fn a_chunk_is_known_by_tag_and_id_and_a_request_by_its_body_across_a_clean_restart() {
    let scratch = Scratch::new();
    let store = scratch.path("store");
    for duplicates in [2, 5] {
        let mut tail = start(&store);
        let mut stream = tail.connect("forward");
        for tag in ["one", "one", "two"] {
            stream.write_all(&chunk(tag, "id", &[line("info", 0, tag)])).unwrap();
            await_ack(&mut stream, "id").unwrap();
        }
        for _ in 0..2 {
            assert_eq!(post(&mut tail.connect("http"), &[], line("info", 0, "three")), 200);
        }
        tail.await_metric("logweir_duplicate_chunks_total", duplicates);
        tail.stop();
        assert_eq!(messages(&store), ["one", "three", "two"]);
    }
}

#[test]
fn records_can_be_queried_while_it_runs_and_end_up_in_one_parquet_file() {
    let scratch = Scratch::new();
    let store = scratch.path("store");
    let mut tail = start(&store);
    for round in 1..=2 {
        deliver(&mut tail.connect("forward"), &round.to_string(), &lines(round, 5)).unwrap();
        eventually("the records", || (count_distinct(&store) == 5 * round).then_some(()));
    }
    logweir(["tail", "--store", &store, "--forward", ANY_PORT]).exits(2).complains("its own --spool");
    tail.stop();
    let count = |folder: &str, extension: &str| {
        let files = Path::new(&store).join(folder).read_dir().unwrap().map(|entry| entry.unwrap().path());
        files.filter(|path| path.extension().is_some_and(|own| own == extension)).count()
    };
    assert_eq!((count("day=2026-03-14", "parquet"), count("_spool", "chunks")), (1, 0));
}

#[test]
fn two_tails_with_spools_of_their_own_share_a_store() {
    let scratch = Scratch::new();
    let (store, spool) = (scratch.path("store"), scratch.path("spool"));
    let both = || (start(&store), Tail::start(&["--store", &store, "--spool", &spool, "--forward", ANY_PORT]));
    let (first, mut second) = both();
    deliver(&mut first.connect("forward"), "a", &lines("a", 5)).unwrap();
    drop(first);
    deliver(&mut second.connect("forward"), "b", &lines("b", 5)).unwrap();
    second.stop();
    let (mut first, mut second) = both();
    first.stop();
    second.stop();
    assert_eq!(count_distinct(&store), 10);
}

#[test]
fn old_records_are_pruned_as_it_runs() {
    let scratch = Scratch::new();
    let store = scratch.path("store");
    let tail = Tail::start(&["--store", &store, "--forward", ANY_PORT, "--older-than", "1d"]);
    let old = r#"{"level":"info","ts":1000000000,"msg":"old"}"#.to_owned();
    let new = format!(r#"{{"level":"info","ts":"{}","msg":"new"}}"#, jiff::Timestamp::now());
    deliver(&mut tail.connect("forward"), "id", &[old, new]).unwrap();
    // A query fails if a file is pruned under it.
    let only_new = || logweir(["sql", &store, "--format", "csv", "-c", "SELECT message FROM logs"]).stdout;
    eventually("the pruning", || (only_new() == "message\nnew\n").then_some(()));
    assert_eq!(sql("SELECT 1 FROM logs", &[&store]).len(), 1);
}

#[test]
#[ignore = "needs minio"]
fn records_acknowledged_while_s3_is_away_reach_it_once_even_across_a_kill() {
    const STORE: &str = "s3://logs/weir";
    let start = |minio: &Minio| {
        let mut command = minio.command();
        command.env("XDG_STATE_HOME", minio.scratch.path("state")).env("AWS_MAX_ATTEMPTS", "1");
        Tail::start_as(command, &["--store", STORE, "--forward", ANY_PORT])
    };
    let stored = |minio: &Minio| {
        let query = "SELECT count(*), count(DISTINCT message) FROM logs";
        minio.logweir(&["sql", STORE, "--format", "csv", "-c", query]).exits(0).stdout
    };
    let mut minio = Minio::start();
    let tail = start(&minio);
    let send_in_vain = |minio: &mut Minio, id| {
        minio.kill();
        deliver(&mut tail.connect("forward"), id, &lines(id, 5)).unwrap();
        eventually("the store to fail", || (tail.get("/readyz").0 == 503).then_some(()));
    };
    send_in_vain(&mut minio, "a");
    minio.restart();
    eventually("the records", || stored(&minio).ends_with("\n5,5\n").then_some(()));
    eventually("readiness", || (tail.get("/readyz").0 == 200).then_some(()));
    send_in_vain(&mut minio, "b");
    drop(tail);

    minio.restart();
    let mut tail = start(&minio);
    deliver(&mut tail.connect("forward"), "b", &lines("b", 5)).unwrap();
    tail.stop();
    assert!(stored(&minio).ends_with("\n10,10\n"), "{}", stored(&minio));
}

/// A limit on the size of files makes writes fail as a full disk does, and needs no privileges.
#[cfg(target_os = "linux")]
#[test]
fn a_full_disk_holds_senders_back_until_there_is_room_again() {
    use rustix::process::{Pid, Resource, Rlimit, prlimit};

    let scratch = Scratch::new();
    let store = scratch.path("store");
    let mut ignoring_the_signal = std::process::Command::new("sh");
    ignoring_the_signal.args(["-c", r#"trap "" XFSZ; exec "$0" "$@""#, env!("CARGO_BIN_EXE_logweir")]);
    let mut tail = Tail::start_as(ignoring_the_signal, &["--store", &store, "--forward", ANY_PORT, "--http", ANY_PORT]);
    let pid = Pid::from_child(&tail.process.0);
    let limit = |current| prlimit(Some(pid), Resource::Fsize, Rlimit { current, maximum: None }).unwrap();
    let mut stream = tail.connect("forward");

    limit(Some(2000));
    deliver(&mut stream, "fits", &lines("fits", 5)).unwrap();
    eventually("the store to fail", || tail.get("/readyz").1.contains("store").then_some(()));
    stream.write_all(&chunk("app", "waits", &lines("waits", 100))).unwrap();
    eventually("the spool to fail", || tail.get("/readyz").1.contains("spool").then_some(()));
    let body = lines("http", 5).join("\n");
    assert_eq!(post(&mut tail.connect("http"), &[], &body), 503);
    assert_eq!((tail.get("/readyz").0, tail.get("/healthz").0), (503, 200));
    stream.set_nonblocking(true).unwrap();
    assert!(stream.peek(&mut [0]).is_err(), "a chunk that is not on disk was acknowledged");
    stream.set_nonblocking(false).unwrap();

    limit(None);
    await_ack(&mut stream, "waits").unwrap();
    eventually("readiness", || (tail.get("/readyz").0 == 200).then_some(()));
    assert_eq!(post(&mut tail.connect("http"), &[], &body), 200);
    assert!(tail.stderr().contains("cannot write to the spool"), "{}", tail.stderr());
    drop(tail);
    tail = start(&store);
    tail.stop();
    assert_eq!(count_distinct(&store), 110);
}
