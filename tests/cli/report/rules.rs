//! What is a finding, and which comes first, in logs of every shape.

use serde_json::json;

use super::scene::{DAY, HOUR, MINUTE, Scene, assert_has, at_random, each, every, report, time};
use crate::support::{Scratch, logweir, logweir_fed};

fn report_on_text(text: &str) -> serde_json::Value {
    logweir_fed(["report", "-", "--format", "json"], text.as_bytes()).exits(0).json()
}

#[test]
fn an_outage_that_ended_days_ago_comes_before_a_steady_old_warning() {
    let report = Scene::lasting(5 * DAY)
        .with("app.log", every(MINUTE, 0, 5 * DAY), "warn", "the licence expires soon")
        .with("app.log", every(7, 2 * DAY, 2 * DAY + 700), "error", "ledger rejected the batch")
        .report();
    assert_eq!(each(&report["findings"], "title"), ["ledger rejected the batch", "the licence expires soon"]);
    let outage =
        json!({ "onset": time(2 * DAY), "end": time(2 * DAY + 693), "active": false, "new": true, "count": 100 });
    assert_has(&report["findings"][0], outage);
    let old = json!({ "active": true, "new": false, "under_way": true, "period_seconds": 60.0, "rate_per_hour": 60.0 });
    assert_has(&report["findings"][1], old);
}

#[test]
fn a_surge_of_an_everyday_error_has_its_own_onset_and_evidence() {
    let report = Scene::lasting(2 * DAY)
        .with("app.log", every(45, 0, 2 * DAY), "error", "upstream gave up")
        .with("app.log", every(1, DAY, DAY + 10 * MINUTE), "error", "upstream gave up")
        .report();
    let surge = &report["findings"][0];
    assert_has(
        surge,
        json!({ "first_seen": time(0), "onset": time(DAY), "flood": true, "new": true, "active": false }),
    );
    assert!(surge["evidence"]["raw"].as_str().unwrap().contains(&time(DAY)), "{surge}");
}

#[test]
fn chance_clusters_of_a_sporadic_warning_are_no_finding_but_a_new_one_is() {
    let report = Scene::lasting(7 * DAY)
        .with("app.log", at_random(150, 0, 7 * DAY), "warn", "a client hung up")
        .with("app.log", at_random(400, 5 * DAY, 7 * DAY), "error", "checksum differs")
        .report();
    assert_eq!(each(&report["findings"], "title"), ["checksum differs"]);
    assert_has(&report["findings"][0], json!({ "onset": time(5 * DAY), "active": true }));
    assert_has(&report["other"][0], json!({ "title": "a client hung up", "reason": "sporadic" }));
}

#[test]
fn unrelated_failures_stay_apart_even_with_the_same_commonplace_error() {
    let report = Scene::lasting(HOUR)
        .with("billing.log", every(30, 0, HOUR), "info", "alive")
        .with("app.log", every(11, 10 * MINUTE, HOUR), "error", "cache lookup: connection refused")
        .with("billing.log", every(13, 30 * MINUTE, HOUR), "error", "invoice upload: connection refused")
        .report();
    assert_eq!(each(&report["findings"], "symptom_of"), ["null", "null"]);
    assert_eq!(each(&report["findings"], "onset"), [time(10 * MINUTE), time(30 * MINUTE)]);
}

#[test]
fn templates_with_one_innermost_error_or_in_lockstep_are_one_finding() {
    let error = "the vault is sealed and cannot serve keys";
    let report = Scene::lasting(HOUR)
        .with("app.log", every(20, 600, 1200), "error", &format!("renew token: {error}"))
        .with("app.log", every(50, 700, 1200), "error", &format!("load secret: read: {error}"))
        .with("app.log", every(20, 600, 1200), "warn", "will try again later")
        .with("app.log", every(20, 600, 1200), "info", "Event occurred: RenewalFailed")
        .report();
    assert_eq!(each(&report["findings"], "error"), [error]);
    assert_has(&report["findings"][0], json!({ "count": 100, "errors": 40 }));
    assert_eq!(report["findings"][0]["template_ids"].as_array().unwrap().len(), 4);
}

#[test]
fn unknown_errors_about_one_api_follow_the_first_that_says_something() {
    let report = Scene::lasting(HOUR)
        .with("app.log", every(25, 900, HOUR), "warn", "context has no owner")
        .with("app.log", every(17, 901, HOUR), "error", "download of orders.k8s.io failed: got nothing")
        .with("app.log", every(31, 940, HOUR), "error", "cannot scale: no data from orders.k8s.io")
        .report();
    let cause = report["findings"][0]["id"].as_str().unwrap();
    assert_has(&report["findings"][0], json!({ "error": "got nothing" }));
    assert_eq!(each(&report["findings"], "symptom_of"), ["null", cause, cause]);
}

#[test]
fn start_up_errors_and_short_bursts_need_no_action() {
    let report = Scene::lasting(HOUR)
        .with("app.log", 0..20, "error", "peer is not ready yet")
        .with("app.log", 900..930, "error", "lost a packet")
        .report();
    assert_eq!(report["findings"], json!([]));
    assert_eq!(each(&report["other"], "reason"), ["burst", "start_up"]);
}

#[test]
fn errors_that_begin_as_the_logs_end_are_a_finding() {
    let report = Scene::lasting(HOUR).with("app.log", HOUR - 30..HOUR, "error", "queue is stuck").report();
    assert_has(&report["findings"][0], json!({ "reason": "just_begun", "active": true }));
}

#[test]
fn a_failure_that_lasts_as_long_as_its_own_log_is_not_said_to_have_ended() {
    let report = Scene::lasting(HOUR).with("job.log", every(5, 600, 900), "error", "cannot upload").report();
    assert_has(&report["findings"][0], json!({ "active": false, "cut_off": true }));
}

#[test]
fn a_client_that_backs_off_stays_in_one_episode() {
    let report = Scene::lasting(HOUR)
        .with("app.log", [600, 640, 720, 880, 1200, 1840, 2840], "error", "sync went wrong")
        .report();
    assert_has(&report["findings"][0], json!({ "episodes": 1, "onset": time(600), "end": time(2840) }));
}

#[test]
fn one_fatal_line_is_a_finding_without_a_rate() {
    let report = Scene::lasting(HOUR).with("app.log", [1234], "fatal", "heap is corrupt").report();
    assert_has(
        &report["findings"][0],
        json!({ "reason": "fatal", "count": 1, "rate_per_hour": null, "crashes": null }),
    );
}

#[test]
fn a_paste_of_three_lines_is_judged_by_what_it_says() {
    let report = report_on_text(
        "I0102 03:04:05.000000 1 main.go:1] starting\n\
         E0102 03:04:06.000000 1 main.go:2] Get \"https://a.example\": x509: certificate signed by unknown authority\n\
         E0102 05:04:07.000000 1 main.go:3] the frobnicator is jammed\n",
    );
    assert_eq!(each(&report["findings"], "signature"), ["cert-unknown-authority", "null"]);
    assert_eq!(report["findings"][0]["evidence"]["line"], 2);
}

#[test]
fn a_log_without_times_or_levels_is_judged_by_its_words() {
    let report = report_on_text(&"connecting to the broker\nhandshake failed: bad magic\n".repeat(40));
    assert_eq!(each(&report["findings"], "title"), ["handshake failed: bad magic"]);
    assert_has(
        &report["findings"][0],
        json!({ "count": 40, "timed": false, "rate_per_hour": null, "error": "bad magic" }),
    );
    assert!(report["summary"]["notes"].to_string().contains("state no times"), "{report}");
}

#[test]
fn a_log_without_levels_still_has_an_onset() {
    let line = |second: i64| {
        format!(
            "{} {}\n",
            time(second),
            if second < 600 { "all is well" } else { "the write failed, the disk is full" }
        )
    };
    let report = report_on_text(&every(10, 0, 900).map(line).collect::<String>());
    assert_has(
        &report["findings"][0],
        json!({ "reason": "persistent", "onset": time(600), "count": 30, "level": null }),
    );
}

#[test]
fn what_stopped_or_fell_silent_before_the_onset_is_named() {
    let report = Scene::lasting(HOUR)
        .with("db.log", every(5, 0, 1000), "info", "checkpoint")
        .with("db.log", [1000], "info", "received signal, leaving")
        .with("agent.log", every(5, 0, 960), "info", "beat")
        .with("agent.log", every(5, 2000, HOUR), "info", "beat")
        .with("app.log", every(5, 1002, 1500), "error", "query went nowhere")
        .report();
    let changes = &report["findings"][0]["changes"];
    assert_eq!(each(changes, "kind"), ["silent", "stopped"]);
    assert_has(&changes[0], json!({ "writer": "agent", "ts": time(955), "until": time(2000) }));
    assert_has(&changes[1], json!({ "writer": "db", "ts": time(1000) }));
}

#[test]
fn only_a_replica_that_ran_at_the_time_is_unaffected() {
    let log = |pod: &str| format!("pods/shop_{pod}_0123456789abcdef0123456789abcdef/web/0.log");
    let report = Scene::default()
        .with(&log("web-5dd5756b68-4kq7z"), every(30, 0, HOUR), "info", "ok")
        .with(&log("web-5dd5756b68-4kq7z"), every(10, 1800, HOUR), "error", "cart is lost")
        .with(&log("web-5dd5756b68-x9w2m"), every(30, 0, HOUR), "info", "ok")
        .with(&log("web-5dd5756b68-bt6hn"), every(30, 0, 600), "info", "ok")
        .with(&log("admin-7c9f8d6b4-qz56x"), every(30, 0, HOUR), "info", "ok")
        .report();
    assert_eq!(report["findings"][0]["unaffected"], json!(["web-5dd5756b68-x9w2m"]));
}

#[test]
fn a_baseline_excuses_the_usual_and_shows_what_is_new_gone_or_more_frequent() {
    let scratch = Scratch::new();
    let usual = || Scene::lasting(HOUR).with("app.log", every(30, 0, HOUR), "warn", "the licence expires soon");
    let good = usual().with("app.log", every(60, 0, HOUR), "info", "backup done").with(
        "app.log",
        every(600, 0, HOUR),
        "info",
        "retrying",
    );
    let bad = usual().with("app.log", every(10, 0, HOUR), "info", "retrying").with(
        "app.log",
        every(20, 900, HOUR),
        "error",
        "tape jammed",
    );
    let (good, bad) = (good.write(&scratch, "good"), bad.write(&scratch, "bad"));
    let report = report(&[&bad, "--baseline", &good]);
    assert_eq!(each(&report["findings"], "title"), ["tape jammed"]);
    assert_has(&report["other"][0], json!({ "reason": "usual", "baseline_count": 120 }));
    assert_eq!(each(&report["baseline"]["new"], "template"), ["tape jammed"]);
    assert_eq!(each(&report["baseline"]["gone"], "template"), ["backup done"]);
    assert_has(&report["baseline"]["more_frequent"][0], json!({ "template": "retrying", "factor": 60.0 }));
    logweir([&good, "--fail-on", "finding"]).exits(1);
    logweir([&good, "--fail-on", "finding", "--baseline", &good]).exits(0);
}
