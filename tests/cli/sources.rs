//! Inputs of every kind, and `logweir sources`. The layouts and packings are tested in `pipeline`.

use serde_json::json;

use crate::support::{Scratch, command, logweir, logweir_fed, sql};

const POD: &str = "pods/shop_web-0_6eec5fff5676507616acd436ba94eee9/nginx";
const LOG: &str = "\
2026-03-14T09:26:53Z stderr F E0314 09:26:53.000000       1 main.go:7] cannot connect
2026-03-14T09:31:53Z stdout F plain
";
const EVENTS: &str = "\
apiVersion: v1
items:
- count: 12
  involvedObject: {kind: Pod, name: web-0}
  lastTimestamp: \"2026-03-14T09:26:53Z\"
  message: Back-off restarting failed container
  reason: BackOff
  type: Warning
kind: List
";

fn gzip(data: &[u8]) -> Vec<u8> {
    use std::io::Write;
    let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    encoder.write_all(data).unwrap();
    encoder.finish().unwrap()
}

fn tgz(files: &[(&str, &[u8])]) -> Vec<u8> {
    let mut archive = tar::Builder::new(Vec::new());
    for (name, content) in files {
        let mut header = tar::Header::new_gnu();
        header.set_size(content.len() as u64);
        archive.append_data(&mut header, name, *content).unwrap();
    }
    gzip(&archive.into_inner().unwrap())
}

fn bundle() -> Vec<u8> {
    tgz(&[
        (&format!("kind-worker/{POD}/0.log"), LOG.as_bytes()),
        ("saved.log", LOG.as_bytes()),
        ("events.yaml", EVENTS.as_bytes()),
        ("system.journal", b"LPKSHHRH\0\0"),
    ])
}

#[test]
fn every_file_is_listed_with_what_became_of_it() {
    let scratch = Scratch::new();
    let path = scratch.write("b.tgz", bundle());
    let listing = logweir(["sources", &path]).exits(0).prints("2026-03-14 09:26    5m  ");
    let listing = listing.prints("journalctl --file").prints("2 sources read: 3 records");
    assert_eq!(listing.stderr, "", "nothing is noise, and no progress goes to a pipe");

    let rows = logweir(["sources", "--format", "jsonl", &path]).exits(0).json_lines();
    let log = format!("{path}!kind-worker/{POD}/0.log");
    let [source, host, pod, formats] = ["source", "host", "pod", "formats"].map(|key| &rows[0][key]);
    assert_eq!(json!([source, host, pod, formats]), json!([log, "kind-worker", "web-0", {"klog": 1, "text": 1}]));
    assert_eq!(rows[2]["copy_of"], json!(log));
    assert_eq!(logweir(["sources", "--format", "csv", &path]).exits(0).stdout.lines().count(), 5);
}

#[test]
fn a_store_lists_what_it_was_filled_from() {
    let scratch = Scratch::new();
    let (path, store) = (scratch.write("b.tgz", bundle()), scratch.path("store"));
    logweir(["ingest", "--store", &store, &path]).exits(0);
    logweir(["sources", &store]).exits(0).prints("events.yaml").prints("2 sources read: 3 records");
    logweir(["sources", &scratch.path("")]).exits(0).prints("a store; name it to query it");
}

#[test]
fn an_archive_can_come_through_a_pipe_and_leaves_nothing_behind() {
    let query = "SELECT source, line, level, repeats, fields['reason'] AS reason FROM logs WHERE format = 'event'";
    for input in ["-", "/dev/stdin"] {
        let rows = logweir_fed(["sql", "--format", "jsonl", "-c", query, input], &bundle()).exits(0).json_lines();
        let source = format!("{input}!events.yaml");
        assert_eq!(rows, [json!({"source": source, "line": 3, "level": "warn", "repeats": 12, "reason": "BackOff"})]);
    }
    let (scratch, temporary) = (Scratch::new(), Scratch::new());
    let redirected = std::fs::File::open(scratch.write("b.tgz", bundle())).unwrap();
    let output = command().args(["sources", "-"]).env("TMPDIR", temporary.path("")).stdin(redirected).output().unwrap();
    assert!(String::from_utf8_lossy(&output.stdout).contains("2 sources read"));
    assert_eq!(std::fs::read_dir(temporary.path("")).unwrap().count(), 0);
}

#[test]
fn a_record_may_span_two_rotations() {
    let scratch = Scratch::new();
    scratch.write(&format!("{POD}/0.log.20260314-092653.gz"), gzip(b"2026-03-14T09:26:53Z stdout P in two \n"));
    scratch.write(&format!("{POD}/0.log"), "2026-03-14T09:26:53Z stdout F pieces\n");
    let rows = sql("SELECT message, component FROM logs", &[&scratch.path("")]);
    assert_eq!(rows, [json!({"message": "in two pieces", "component": "nginx"})]);
}

#[test]
fn damage_is_named_and_the_rest_is_read() {
    let scratch = Scratch::new();
    let bundle = bundle();
    let (cut, manifest) =
        (scratch.write("cut.tgz", &bundle[..bundle.len() - 4]), scratch.write("p", "apiVersion: v1\n"));
    logweir(["sources", &cut, &manifest, "missing.log"])
        .exits(3)
        .prints("2 sources read")
        .complains("cut.tgz: the gzip data is cut off")
        .complains("p: not a log")
        .complains("missing.log: no such file");
    logweir(["sources", "missing.log"]).exits(2);
    logweir(["sources", &scratch.write("only/pod.yaml", "apiVersion: v1\n").replace("/pod.yaml", "")])
        .exits(0)
        .prints("a manifest");
}

#[test]
fn each_limit_is_named_when_it_is_met_and_can_be_raised() {
    let scratch = Scratch::new();
    let fine = scratch.write("fine.log", "fine\n");
    let cases = [
        ("--max-archive-depth", ["1", "2"], tgz(&[("inner.tgz", &bundle())])),
        ("--max-expansion", ["1", "3"], gzip(format!("{}\n", "long ".repeat(2000)).repeat(200).as_bytes())),
        ("--max-json-depth", ["2", "9"], b"{\"msg\":\"deep\",\"a\":[[[[1]]]]}\n".to_vec()),
        ("--max-record-size", ["1KiB", "1MiB"], "long ".repeat(2000).into_bytes()),
    ];
    for (flag, [low, high], content) in cases {
        let path = scratch.write("input.log", content);
        logweir(["sources", flag, low, &path, &fine]).exits(3).complains(flag).prints("fine.log");
        logweir(["sources", flag, high, &path, &fine]).exits(0);
    }
}
