//! Logs and flags that leave little to judge by, and must not pass for a healthy system.

use std::collections::BTreeSet;

use serde_json::json;

use super::scene::{HOUR, Scene, assert_has, each, every, report, time};
use crate::support::{Scratch, logweir};

const COREDNS: &str =
    "[ERROR] plugin/errors: 2 api.example.com. A: read udp 10.244.0.3:40000->10.0.0.2:53: i/o timeout\n";
const DMESG: &str = "[12345.679901] Memory cgroup out of memory: Killed process 4242 (java) total-vm:4000kB\n";

#[test]
fn a_log_without_times_is_judged_alike_alone_and_beside_others() {
    let scratch = Scratch::new();
    let log = scratch.write("coredns.log", COREDNS.repeat(60));
    for inputs in [&[log.as_str()][..], &[log.as_str(), "samples/healthy"]] {
        assert_has(&report(inputs)["findings"][0], json!({ "count": 60, "reason": "short_log", "timed": false }));
    }
}

#[test]
fn a_log_without_times_leaves_the_span_and_the_end_to_the_others() {
    let scratch = Scratch::new();
    let logs = Scene::lasting(HOUR).with("app.log", every(10, 1800, HOUR), "error", "cart is lost");
    let report = report(&[&logs.write(&scratch, "logs"), &scratch.write("dmesg.log", DMESG)]);
    assert_has(&report["summary"], json!({ "first_ts": time(0), "last_ts": time(HOUR) }));
    assert_has(&report["findings"][0], json!({ "title": "cart is lost", "active": true, "timed": true }));
    assert_has(&report["findings"][1], json!({ "timed": false, "active": false }));
}

#[test]
fn one_failure_in_logs_with_and_without_times_is_neither_excused_nor_stretched() {
    let scratch = Scratch::new();
    let bare = scratch.write("bare.log", "level=error msg=\"cart is lost\"\n".repeat(60));
    let beside = |name, until| {
        let logs = Scene::lasting(HOUR).with("app.log", every(10, 0, until), "error", "cart is lost");
        report(&[&logs.write(&scratch, name), &bare])["findings"][0].clone()
    };
    assert_has(&beside("brief", 20), json!({ "reason": "short_log", "timed": false, "new": false }));
    let lasting = beside("lasting", HOUR);
    assert_has(&lasting, json!({ "reason": "persistent", "timed": true, "active": true }));
    assert_eq!(lasting["chart"]["step_seconds"], 70);
}

#[test]
fn one_line_with_a_time_in_its_header_is_timed() {
    let klog = "E0509 08:14:12.315083 1 serve.go:10] \"Sync failed\" err=\"no answer\"\n".to_owned();
    for line in [klog, format!("Mar  9 23:59:37 worker-0 kernel: {DMESG}")] {
        let scratch = Scratch::new();
        assert_has(&report(&[&scratch.write("paste.log", line)])["findings"][0], json!({ "timed": true }));
    }
}

#[test]
fn filters_that_leave_no_records_say_so_and_do_not_pass_a_gate() {
    let args = ["samples/cidr-flood", "--pod", "typo"];
    logweir(args).exits(0).prints("The filters left no records");
    logweir(args.iter().chain(&["--fail-on", "finding"])).exits(2).complains("the filters left no records");
    logweir(["samples/cidr-flood", "--level", "fatal", "--fail-on", "finding"]).exits(0);
}

#[test]
fn nothing_is_wrong_names_a_log_that_was_not_understood() {
    let scratch = Scratch::new();
    let known = Scene::lasting(HOUR).write(&scratch, "logs");
    let unknown = scratch.write("orders.log", "order|17|shipped|500\n".repeat(40));
    let both = report(&[&known, &unknown]);
    assert_eq!(both["findings"], json!([]));
    let notes = both["summary"]["notes"].to_string();
    assert!(notes.contains("orders.log was not understood") && notes.contains("logweir sources"), "{notes}");
    assert_eq!(report(&[&known])["summary"]["notes"], json!([]));
}

#[test]
fn no_two_rows_of_a_comparison_read_the_same() {
    let args = ["samples/etcd-outage", "--baseline", "samples/healthy"];
    let text = logweir(args).exits(0).stdout;
    let rows: Vec<_> = text.lines().filter(|line| line.trim_start().starts_with("56  error")).collect();
    assert_eq!(rows.iter().collect::<BTreeSet<_>>().len(), 3, "{text}");
    let report = report(&args);
    let ids = each(&report["baseline"]["new"], "template_id");
    for row in rows {
        assert!(ids.iter().any(|id| row.ends_with(&format!("({})", &id[..8]))), "{row}");
        assert!(row.chars().count() <= 80, "{row}");
    }
}
