//! What happened to the files while nothing followed them, and files that are not plain text.

use std::fs;

use serde_json::json;

use super::process::Tail;
use crate::keeping::{ON_NODE, count, cri, gzip, ingest, klog, utf16};
use crate::support::{Scratch, sql};

/// Follows `followed` for as long as it takes to read it, and returns the warnings.
fn follow(store: &str, followed: &str) -> String {
    let mut tail = Tail::start(&["--year", "2026", "--store", store, followed]);
    tail.stop();
    tail.stderr()
}

#[test]
fn the_end_of_a_rotated_log_is_found_under_any_name() {
    for followed in ["logs/app.log", "logs"] {
        for rotated in ["app.log.old", "app-2026-12-20.log", "yesterday", "old/x.log", "app.log.1.gz"] {
            let scratch = Scratch::new();
            let (store, log) = (scratch.path("store"), scratch.write("logs/app.log", klog(1..=10)));
            follow(&store, &scratch.path(followed));
            scratch.write("logs/app.log", klog(1..=20));
            if rotated.ends_with(".gz") {
                scratch.write(&format!("logs/{rotated}"), gzip(klog(1..=20)));
                fs::remove_file(&log).unwrap();
            } else {
                fs::rename(&log, scratch.write(&format!("logs/{rotated}"), "")).unwrap();
            }
            scratch.write("logs/app.log", klog(21..=30));
            follow(&store, &scratch.path(followed));
            follow(&store, &scratch.path(followed));
            assert_eq!(count(&[&store]), 30, "{rotated}, following {followed}");
        }
    }
}

#[test]
fn the_kubelets_rotations_are_found_behind_a_link() {
    let scratch = Scratch::new();
    let (store, links) = (scratch.path("store"), scratch.path("var/log/containers"));
    let write = |suffix: &str, content: &[u8]| scratch.write(&format!("{ON_NODE}/0.log{suffix}"), content);
    let live = write("", cri(1..=10).as_bytes());
    fs::create_dir(&links).unwrap();
    std::os::unix::fs::symlink(&live, format!("{links}/cart-0_shop_app-{}.log", "ab".repeat(32))).unwrap();
    follow(&store, &links);
    write(".20261220-100020.gz", &gzip(cri(1..=20)));
    fs::remove_file(&live).unwrap();
    write(".20261220-100030", cri(21..=30).as_bytes());
    write("", cri(31..=40).as_bytes());
    follow(&store, &links);
    let by_pod = sql("SELECT pod, count(*) AS n FROM logs GROUP BY pod", &[&store]);
    assert_eq!(by_pod, [json!({ "pod": "cart-0", "n": 40 })]);
}

#[test]
fn a_log_that_was_replaced_without_a_trace_is_named() {
    let scratch = Scratch::new();
    let (store, log) = (scratch.path("store"), scratch.write("logs/app.log", klog(1..=10)));
    follow(&store, &log);
    fs::rename(scratch.write("new", klog(21..=30)), &log).unwrap();
    let warnings = follow(&store, &log);
    assert!(warnings.contains("app.log was replaced while nothing followed it"), "{warnings}");
    assert_eq!(count(&[&store]), 20);
}

#[test]
fn packed_and_utf16_files_are_read_once_and_one_that_is_cut_off_is_named() {
    let scratch = Scratch::new();
    let (store, logs) = (scratch.path("store"), scratch.path("logs"));
    scratch.write("logs/a.log.gz", gzip(klog(1..=10)));
    scratch.write("logs/b.log", utf16(&klog(11..=20)));
    scratch.write("logs/c.log.gz", &gzip(klog(101..=3000))[..100_000]);
    let warnings = follow(&store, &logs);
    assert!(warnings.contains("c.log.gz: the gzip data is cut off"), "{warnings}");
    assert_eq!(count(&[&store]), 20);
    scratch.write("logs/b.log", utf16(&klog(11..=30)));
    follow(&store, &logs);
    follow(&store, &logs);
    assert_eq!(count(&[&store]), 30);
}

#[test]
fn tail_and_ingest_take_turns_on_one_log() {
    let scratch = Scratch::new();
    let (store, log) = (scratch.path("store"), scratch.write("app.log", klog(1..=20)));
    follow(&store, &log);
    scratch.write("app.log", klog(1..=25));
    assert_eq!(count(&[&store, &log]), 25);
    ingest(&store, &log).exits(0);
    assert_eq!(count(&[&store]), 25);
    scratch.write("app.log", klog(1..=30));
    follow(&store, &log);
    ingest(&store, &log).exits(0);
    assert_eq!(count(&[&store]), 30);
}

#[test]
fn an_unseen_rotation_may_have_its_number_or_date_before_the_extension() {
    for unseen in ["app.1.log", "app_1.log", "app-2026-12-01.log", "app.2026-12-01.3.log"] {
        let scratch = Scratch::new();
        let (store, log) = (scratch.path("store"), scratch.write("logs/app.log", klog(1..=10)));
        follow(&store, &log);
        fs::rename(&log, scratch.path("logs/app.2.log")).unwrap();
        scratch.write(&format!("logs/{unseen}"), klog(11..=20));
        scratch.write("logs/app.log", klog(21..=30));
        follow(&store, &log);
        assert_eq!(count(&[&store]), 30, "{unseen}");
    }
}

#[test]
fn a_numbered_file_beside_a_log_that_was_not_rotated_is_another_log() {
    let scratch = Scratch::new();
    let (store, log) = (scratch.path("store"), scratch.write("logs/app.log", klog(1..=10)));
    follow(&store, &log);
    scratch.write("logs/app-2.log", klog(11..=20));
    follow(&store, &log);
    assert_eq!(count(&[&store]), 10);
}

#[test]
fn a_copy_of_a_followed_file_or_of_its_beginning_counts_once() {
    let (whole, beginning) = (klog(1..=20), klog(1..=10));
    let copies = [
        ("app.log.gz", gzip(&whole)),
        ("app.log.gz", gzip(&beginning)),
        ("saved.log", whole.clone().into_bytes()),
        ("saved.log", beginning.into_bytes()),
    ];
    for (name, content) in copies {
        let scratch = Scratch::new();
        let (store, logs) = (scratch.path("store"), scratch.path("logs"));
        scratch.write(&format!("logs/{name}"), content);
        scratch.write("logs/app.log", &whole);
        follow(&store, &logs);
        assert_eq!(count(&[&store]), 20, "{name}");
        scratch.write("logs/app.log", klog(1..=30));
        follow(&store, &logs);
        assert_eq!(count(&[&store]), 30, "{name}");
    }
}

#[test]
fn a_copy_that_comes_to_differ_is_another_log() {
    let scratch = Scratch::new();
    let (store, logs) = (scratch.path("store"), scratch.path("logs"));
    scratch.write("logs/a.log", klog(1..=10));
    scratch.write("logs/b.log", klog(1..=1));
    follow(&store, &logs);
    scratch.write("logs/b.log", klog(1..=1) + &klog(21..=24));
    follow(&store, &logs);
    assert_eq!(count(&[&store]), 15);
}

#[test]
fn exports_and_journals_are_named_and_left_to_ingest() {
    let scratch = Scratch::new();
    let (store, logs) = (scratch.path("store"), scratch.path("logs"));
    let files: [(&str, &[u8]); 3] = [
        ("rows.csv", include_bytes!("../../../pipeline/sources/tests/exports/kibana.csv")),
        ("rows.json", include_bytes!("../../../pipeline/sources/tests/exports/gcp-download.json")),
        ("system.journal", b"LPKSHHRH\0\0\0\0"),
    ];
    for (name, content) in files {
        scratch.write(&format!("logs/{name}"), content);
    }
    scratch.write("logs/app.log", klog(1..=10));
    let warnings = follow(&store, &logs);
    for (name, _) in files {
        assert!(warnings.lines().any(|it| it.contains(name) && it.contains("`logweir ingest`")), "{warnings}");
    }
    assert_eq!(count(&[&store]), 10);
}
