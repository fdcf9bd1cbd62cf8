//! `show`, and what leads to it.

use std::process::Command;

use serde_json::{Value, json};

use super::{CRASH, numbered};
use crate::process::Running;
use crate::support::{Finished, Scratch, logweir, repository};
use crate::terminal::Terminal;

fn rows(args: &[&str]) -> Vec<Value> {
    logweir(["show", "--format", "jsonl"].iter().chain(args)).exits(0).json_lines()
}

fn lines(args: &[&str]) -> Value {
    rows(args).iter().map(|row| row["line"].clone()).collect()
}

#[test]
fn a_findings_lines_are_the_records_that_it_counts_with_its_evidence_among_them() {
    for sample in ["samples/proxy-without-port", "samples/overlay-mtu", "samples/kubelet-empty-address"] {
        let report = logweir([sample, "--format", "json"]).exits(0).json();
        for finding in report["findings"].as_array().unwrap() {
            let shown = rows(&[sample, "--finding", finding["id"].as_str().unwrap()]);
            assert_eq!(json!(shown.len()), finding["count"], "{sample} {}", finding["id"]);
            let evidence = &finding["evidence"];
            assert!(shown.iter().any(|row| row["source"] == evidence["source"] && row["line"] == evidence["line"]));
        }
    }
    let sample = "samples/proxy-without-port";
    assert_eq!(rows(&[sample, "--finding", "1.1"]), rows(&[sample, "--finding", "proxy-dial-failed"]));
    logweir(["show", sample, "--finding", "2"]).exits(2).complains("has 1 problem");
    logweir(["show", sample, "--finding", "proxy-dial-faild"]).exits(2).complains("did you mean proxy-dial-failed?");
}

#[test]
fn the_command_that_ends_a_finding_can_be_pasted_into_a_shell() {
    let scratch = Scratch::new();
    let log = scratch.write("it's a rather long name for a $folder/a.log", numbered(0..7000));
    let report = logweir([&log, "--until", "2024-03-04 00:10", "--where", "n!=7"]).exits(0).stdout;
    let command: Vec<_> =
        report.split_once("   Lines ").unwrap().1.lines().take_while(|line| !line.is_empty()).collect();
    let script = format!("logweir() {{ '{}' \"$@\"; }}\n{}", env!("CARGO_BIN_EXE_logweir"), command.join("\n"));
    let shown = Finished::from(Command::new("sh").args(["-c", &script]).current_dir(repository("")).output().unwrap())
        .exits(0)
        .stdout;
    assert!(command.len() > 1 && shown.contains("n=5999\n") && !shown.contains("n=6006\n"), "{script}");
}

#[test]
fn a_crash_shows_its_state_and_each_writers_file() {
    logweir(["show", CRASH, "--finding", "1", "--prefix", "--limit", "2"])
        .exits(0)
        .prints("231: Pod pricing/fares-747764bd7b-xxtp8: container fares CrashLoopBackOff, exit code 137")
        .prints("\nnode-b/kubelet   samples/incidents/oom-limit-lowered.tar.xz!nodes/node-b/kubelet.log\n")
        .complains("more match than the 2 records");
}

#[test]
fn a_finding_that_only_the_state_tells_of_shows_its_subjects_lines_since_it_began() {
    let scratch = Scratch::new();
    let pressure = "{type: DiskPressure, status: 'True', lastTransitionTime: '2024-03-04T00:40:00Z'}";
    let node = |name: &str, conditions: &str| {
        format!("---\napiVersion: v1\nkind: Node\nmetadata: {{name: {name}}}\nstatus: {{conditions: [{conditions}]}}\n")
    };
    scratch.write("nodes.yaml", node("worker-1", "") + &node("worker-2", pressure));
    let line = |minute| format!("2024-03-04T00:{minute}:00Z worker-2 kubelet[7]: synced at minute {minute}\n");
    scratch.write("kubelet.log", [10, 39, 41].map(line).concat());
    let inputs = scratch.path("");
    let shown = logweir(["show", &inputs, "--finding", "1"]).exits(0).prints("DiskPressure=True").prints("minute 41");
    assert!(!shown.stdout.contains("minute 39"), "{}", shown.stdout);
    logweir(["show", &inputs, "--about", "wroker-2"]).exits(2).complains("did you mean Node/worker-2?");
}

#[test]
fn an_event_is_one_line_in_a_pipe_too_unless_it_is_asked_for_as_written() {
    let about = ["show", CRASH, "--about", "deploy/fares"];
    assert!(!logweir(about).exits(0).prints("Scheduled Pod fares-").stdout.contains("involvedObject"));
    logweir(about.iter().chain(&["--verbatim"])).exits(0).prints("involvedObject");
}

#[test]
fn a_report_takes_a_workload_for_its_pods_and_a_slip_gets_a_hint() {
    logweir([CRASH, "--pod", "fares"]).exits(0).prints("container-oom-killed").complains("Deployment pricing/fares");
    logweir(["show", CRASH, "--pod", "fraes"]).exits(0).complains("did you mean fares?");
}

#[test]
fn one_problem_can_be_told_by_itself() {
    let both = ["samples/proxy-without-port", "samples/cidr-flood", "--finding"];
    let told = |name| logweir(both.iter().chain(&[name, "--format", "md"])).exits(0).stdout;
    let (flood, proxy) = (told("cidr-exhausted"), told("proxy-dial-failed"));
    assert!(
        flood.contains("--finding cidr-exhausted`") && !flood.contains("proxy-missing-port") && flood.contains(" of 2"),
        "{flood}"
    );
    assert!(
        proxy.contains("`proxy-missing-port`") && proxy.contains("Followed by") && !proxy.contains("cidr-exhausted"),
        "{proxy}"
    );
    logweir(both.iter().chain(&["2"])).exits(0).prints("Problem 2 of 2").prints("\n2. ");
    logweir(["samples/healthy", "--finding", "1"]).exits(2).complains("0 problems");
}

#[test]
fn a_limit_counts_matches_and_not_their_context() {
    let scratch = Scratch::new();
    let log = scratch.write("a.log", numbered(1..100));
    assert_eq!(lines(&[&log, "--level", "error", "--limit", "2", "-C", "1"]), json!([6, 7, 8, 13, 14, 15]));
    assert_eq!(lines(&[&log, "--regex", "N=9[4-6]$", "--exclude", "n=95", "-i"]), json!([94, 96]));
    assert_eq!(lines(&[&log, "--regex", "n=9", "-w"]), json!([9]));
    logweir(["show", &log, "--regex", "(a"]).exits(2).complains("unclosed group");
}

#[test]
fn around_takes_any_line_of_a_record_the_end_of_a_path_or_a_time() {
    let scratch = Scratch::new();
    let trace = "time=2024-03-04T00:00:00Z level=error msg=boom\n\tat one\n\tat two\n";
    scratch.write("x/a.log", numbered(1..4) + trace + &numbered(4..60));
    scratch.write("y/a.log", numbered(100..120));
    let logs = scratch.path("");
    assert_eq!(lines(&[&logs, "--around", "x/a.log:5", "-C", "1"]), json!([3, 4, 7]));
    assert_eq!(lines(&[&logs, "--around", "y/*.log:1", "-C", "2"]), json!([1, 2, 3]));
    assert_eq!(lines(&[&logs, "--around", "00:00:08", "-C", "2"]), json!([61, 62, 1, 2]));
    logweir(["show", &logs, "--around", "a.log:2"]).exits(2).complains("2 logs are named a.log");
    logweir(["show", &logs, "--around", "y/a.log:21"]).exits(2).complains("ends at line 20");
    logweir(["show", &logs, "--around", "b.log:2"]).exits(2).complains("no log or pod is named b.log");
    scratch.write("pods/shop_cart-5dd5756b68-4kq7z_0123456789abcdef0123456789abcdef/app/0.log", numbered(200..205));
    assert_eq!(lines(&[&logs, "--around", "cart-4kq7z:3", "-C", "1"]), json!([2, 3, 4]));
}

#[test]
fn all_about_a_workload_is_its_state_its_events_its_logs_and_what_names_it_in_time_order() {
    let shown = logweir(["show", CRASH, "--about", "deploy/fares", "--prefix"]).exits(0).stdout;
    let in_order = [
        "Deployment pricing/fares: created",
        "Scheduled Pod fares-747764bd7b-xxtp8",
        "Error syncing pod",
        "tariff zone loaded",
        "waits (CrashLoopBackOff)",
    ];
    assert!(
        in_order.map(|text| shown.find(text).unwrap_or_else(|| panic!("no {text} in {shown}"))).is_sorted(),
        "{shown}"
    );
    assert!(!shown.contains("kiosk"), "{shown}");
    logweir(["show", CRASH, "--about", "fraes"]).exits(2).complains("did you mean Deployment/pricing/fares?");
}

#[test]
fn a_pod_may_be_named_by_its_workload_or_the_start_of_its_name_unless_one_has_just_that_name() {
    let scratch = Scratch::new();
    for (at, pod) in ["cart-5dd5756b68-4kq7z", "cart-db-0", "web", "web-1"].into_iter().enumerate() {
        let line = format!("2024-03-04T00:00:0{at}Z stdout F from {pod}\n");
        scratch.write(&format!("pods/shop_{pod}_0123456789abcdef0123456789abcde{at}/app/0.log"), line);
    }
    let logs = scratch.path("");
    for (names, expected) in [
        (&["cart"][..], &["cart-5dd5756b68-4kq7z"][..]),
        (&["cart-4kq7z"], &["cart-5dd5756b68-4kq7z"]),
        (&["car"], &["cart-5dd5756b68-4kq7z", "cart-db-0"]),
        (&["deploy/cart", "cart-db"], &["cart-5dd5756b68-4kq7z", "cart-db-0"]),
        (&["web"], &["web"]),
    ] {
        let shown =
            logweir(["show", &logs].into_iter().chain(names.iter().flat_map(|name| ["--pod", name]))).exits(0).stdout;
        assert_eq!(
            shown.lines().map(|line| line.rsplit(' ').next().unwrap()).collect::<Vec<_>>(),
            expected,
            "{names:?}"
        );
    }
}

#[test]
fn following_gives_each_new_record_once_whatever_is_compacted() {
    let scratch = Scratch::new();
    let store = scratch.path("store");
    let ingest = |count| {
        let log = scratch.write("a.log", numbered(0..count));
        logweir(["ingest", "--store", &store, &log, "--format", "json"]).exits(0).json()
    };
    let first = ingest(50);
    assert_eq!((&first["records"], &first["new_logs"], &first["faults"]), (&json!(50), &json!(1), &json!([])));
    let following = Running::start(&["show", &store, "--follow", "--level", "error", "--limit", "2"]);
    following.printed("n=49\n");
    for count in [60, 80, 100] {
        ingest(count);
        logweir(["store", "compact", &store]).exits(0);
    }
    ingest(110);
    let numbers: Vec<i64> =
        following.printed("n=105\n").lines().map(|line| line.rsplit('=').next().unwrap().parse().unwrap()).collect();
    assert_eq!(numbers, Vec::from_iter((42..110).step_by(7)));
    logweir(["show", &scratch.path("a.log"), "--follow"]).exits(2).complains("needs a store");
}

#[test]
#[ignore = "needs tmux"]
fn a_terminal_gets_a_pager_and_coloured_prefixes() {
    let scratch = Scratch::new();
    scratch.write("a.log", numbered(1..4));
    let script = "PAGER='sed -n 2l' logweir show a.log; PAGER=no-such-pager logweir show a.log --limit 1; echo ended";
    Terminal::running(&format!("unset NO_COLOR LOGWEIR_PAGER; {script}"), scratch).until("both", |screen| {
        screen.starts_with(r"\033[3") && screen.contains("a       1: time=") && screen.ends_with("ended")
    });
}
