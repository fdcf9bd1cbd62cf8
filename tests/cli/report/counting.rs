//! Every way to the figures gives the same figures.

use serde_json::{Value, json};

use super::scene::{assert_has, every, report, time};
use crate::support::{Scratch, logweir, sql};

const FIGURES: [&str; 7] =
    ["count", "errors", "first_seen", "last_seen", "episode_count", "rate_per_hour", "peak_per_minute"];

/// Runs the SQL of the first findings, and of the first entry that needs no action.
#[track_caller]
fn assert_sql_reproduces(report: &Value, args: &[&str]) {
    let entries = |list: &str, limit| report[list].as_array().unwrap().iter().take(limit);
    for entry in entries("findings", 4).chain(entries("other", 1)) {
        let row = &sql(entry["sql"].as_str().unwrap(), args)[0];
        for key in FIGURES {
            let instant = |value: &Value| value.as_str().map(|text| text.parse::<jiff::Timestamp>().unwrap());
            let figure = |value: &Value| (value.as_f64(), instant(value));
            assert_eq!(figure(&row[key]), figure(&entry[key]), "{key} of {}", entry["id"]);
        }
    }
}

fn journal(host: &str, app: &str, seconds: impl Iterator<Item = i64>, message: &str) -> String {
    seconds.map(|second| format!("{} {host} {app}[7]: level=error msg={message:?}\n", time(second))).collect()
}

#[test]
fn a_store_gives_the_report_that_its_files_give_and_its_sql_the_same_numbers() {
    let scratch = Scratch::new();
    for (name, flags) in
        [("known", &["--year", "2026"][..]), ("unknown", &["--year", "2026", "--no-builtin-signatures"])]
    {
        let store = scratch.path(name);
        logweir(["ingest", "--store", &store, "samples/etcd-outage"].iter().chain(flags)).exits(0);
        let stored = [&[store.as_str()], flags].concat();
        let from_store = report(&stored);
        assert_eq!(from_store, report(&[&["samples/etcd-outage"], flags].concat()));
        assert_sql_reproduces(&from_store, &stored);
    }
}

#[test]
fn the_page_is_the_same_from_a_store_and_for_any_number_of_threads() {
    let scratch = Scratch::new();
    let store = scratch.path("store");
    logweir(["ingest", "--store", &store, "samples/overlay-mtu"]).exits(0);
    let page = |input: &str, threads: &str| {
        logweir([input, "--format", "html", "--threads", threads])
            .exits(0)
            .stdout
            .replace(&format!("show {input} "), "show INPUT ")
    };
    let from_files = page("samples/overlay-mtu", "1");
    assert!(from_files.contains("compacted rev"), "the records around the evidence are missing");
    assert_eq!(from_files, page("samples/overlay-mtu", "4"));
    assert_eq!(from_files, page(&store, "2"));
}

#[test]
fn a_filter_chooses_the_same_records_in_files_and_stores() {
    let scratch = Scratch::new();
    let store = scratch.path("store");
    logweir(["ingest", "--store", &store, "samples/cidr-flood"]).exits(0);
    let filtered = |input| report(&[input, "--level", "error", "--since", "2023-11-07 09:30"]);
    let from_files = filtered("samples/cidr-flood");
    assert_eq!(from_files, filtered(&store));
    assert_eq!(from_files["findings"][0]["count"], from_files["findings"][0]["errors"]);
    assert!(from_files["findings"][0]["onset"].as_str().unwrap().starts_with("2023-11-07T09:30:0"));
}

#[test]
fn overlapping_journals_count_once_but_rotations_and_other_hosts_all_count() {
    let scratch = Scratch::new();
    let unit = |host, from, to| journal(host, "agent", every(2, from, to), "probe went astray");
    scratch.write("logs/unit.log", unit("a", 0, 400));
    scratch.write("logs/whole.log", journal("a", "cron", 99..100, "no mail") + &unit("a", 100, 600));
    // These two share a bucket, and even a second.
    scratch.write("logs/syslog.1", unit("b", 0, 305));
    scratch.write("logs/syslog", unit("b", 304, 600));
    let logs = scratch.path("logs");
    let report = report(&[&logs]);
    assert_has(
        &report["findings"][0],
        json!({ "hosts": [{ "name": "b", "count": 301 }, { "name": "a", "count": 300 }] }),
    );
    assert_eq!(report["summary"]["repeated"], 150);
    assert_sql_reproduces(&report, &[&logs]);
    logweir([&logs]).exits(0).prints("Counted once: 150 records");
}

#[test]
fn a_whole_copy_counts_once_and_the_report_says_so() {
    let scratch = Scratch::new();
    let log = journal("a", "agent", every(2, 0, 400), "probe went astray");
    scratch.write("logs/one/messages", &log);
    scratch.write("logs/two/messages", &log);
    logweir([scratch.path("logs")]).exits(0).prints("200 records at error").prints("Counted once: 1 file");
}

#[test]
fn a_repeated_message_counts_as_often_as_it_says() {
    let scratch = Scratch::new();
    let line = |second| {
        format!(
            "{} a kernel: message repeated 9 times: [ nf_conntrack: table full, dropping packet]\n",
            time(second).replace('Z', "+00:00")
        )
    };
    let log = scratch.write("messages", every(30, 0, 300).map(line).collect::<String>());
    let report = report(&[&log]);
    assert_has(&report["findings"][0], json!({ "signature": "conntrack-table-full", "count": 90 }));
    assert_sql_reproduces(&report, &[&log]);
}

#[test]
fn a_store_tagged_with_another_catalogue_is_named() {
    let scratch = Scratch::new();
    let store = scratch.path("store");
    logweir(["ingest", "--store", &store, "samples/calico-wrong-binary", "--no-builtin-signatures"]).exits(0);
    let notes = |args: &[&str]| report(args)["summary"]["notes"].to_string();
    assert!(notes(&[&store]).contains("logweir store retag"));
    assert_eq!(notes(&[&store, "--no-builtin-signatures"]), "[]");
}

#[test]
fn a_guessed_year_or_zone_is_mentioned_once_with_the_flags_that_are_missing() {
    let scratch = Scratch::new();
    let line = |minute| {
        format!(
            "E0102 03:{minute:02}:00.000000 1 main.go:2] jammed\nE0102 03:{minute:02}:01.000000 1 main.go:3] bent\n"
        )
    };
    let log = scratch.write("app.log", (0..30).map(line).collect::<String>());
    let flags_named = |flags: &[&str]| {
        let notes = report(&[&[log.as_str()], flags].concat())["summary"]["notes"].to_string();
        ["--year", "--timezone"].map(|flag| notes.matches(flag).count())
    };
    assert_eq!(flags_named(&[]), [1, 1]);
    assert_eq!(flags_named(&["--year", "2020"]), [0, 1]);
    assert_eq!(flags_named(&["--year", "2020", "--timezone", "UTC"]), [0, 0]);
    assert_eq!(report(&["samples/proxy-without-port"])["summary"]["notes"], json!([]));
}
