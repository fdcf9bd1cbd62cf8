//! `rate`, `first` and `show`.

use serde_json::{Value, json};

use crate::support::{Scratch, logweir, sql};

/// Two logs that interleave in time.
fn logs() -> Scratch {
    let scratch = Scratch::new();
    let line = |(time, level, rest): (&str, &str, &str)| format!("time=2024-03-01T10:{time}Z level={level} {rest}\n");
    let a = [
        ("00:10", "info", "msg=up"),
        ("01:05", "error", "msg=\"it's down\" node=n1"),
        ("01:06", "info", "msg=retrying"),
        ("02:00", "info", "msg=waiting"),
        ("03:00", "info", "msg=still"),
        ("04:30", "error", "msg=\"it's down\" node=n2"),
    ];
    scratch.write("a.log", a.map(line).concat());
    scratch.write(
        "b.log",
        [("00:20", "info", "msg=other"), ("01:30", "error", "msg=\"DOWN \x07too\" node=n1")].map(line).concat(),
    );
    scratch
}

fn rows(args: &[&str], columns: &[&str]) -> Value {
    let rows = logweir(args.iter().chain(&["--format", "jsonl"])).exits(0).json_lines();
    rows.iter().map(|row| columns.iter().map(|column| row[column].clone()).collect::<Value>()).collect()
}

#[test]
fn rate_fills_empty_intervals_with_zero() {
    let logs = logs();
    let args = ["rate", &logs.path(""), "--level", "error", "--every", "1m"];
    assert_eq!(rows(&args, &["count", "per_hour"]), json!([[0, 0.0], [2, 120.0], [0, 0.0], [0, 0.0], [1, 60.0]]));
    let chart = logweir(args).exits(0).stdout;
    let bars: Vec<_> = chart.lines().skip(1).take(5).map(|line| line.matches('█').count()).collect();
    assert_eq!(bars, [0, 42, 0, 0, 21], "{chart}");
    assert!(chart.lines().all(|line| line.chars().count() <= 80), "{chart}");
    assert!(chart.contains("84% of the first interval") && chart.contains("50% of the last"), "{chart}");
    logweir(["rate", &logs.path(""), "--every", "1h"]).exits(0).prints("8% of the interval");

    let by_node = [&args[..], &["--by", "node"]].concat();
    assert_eq!(rows(&by_node, &["fields_node", "count"])[9], json!(["n2", 1]));
    logweir(&by_node).exits(0).prints("n1\n    2        28  ·█···\nn2\n    1        14  ····█\n");
    logweir([&by_node[..], &["--top", "1"]].concat()).exits(0).prints("--top");
}

#[test]
fn rate_counts_the_events_that_a_record_stands_for() {
    let scratch = Scratch::new();
    let log = scratch.write(
        "messages",
        "Mar  1 10:00:00 h app[1]: boom\nMar  1 10:00:01 h app[1]: message repeated 4 times: [ boom]\n",
    );
    assert_eq!(rows(&["rate", &log, "--every", "1h"], &["count"]), json!([[5]]));
}

#[test]
fn first_gives_file_and_line_of_both_ends() {
    let logs = logs();
    let (a, b) = (logs.path("a.log"), logs.path("b.log"));
    let args = ["first", &a, &b, "--level", "error", "--by", "fields['node']"];
    let columns = ["fields_node", "count", "first_seen", "first_source", "first_line", "last_source", "last_line"];
    let expected =
        json!([["n1", 2, "2024-03-01T10:01:05Z", a, 2, b, 2], ["n2", 1, "2024-03-01T10:04:30Z", a, 6, a, 6]]);
    assert_eq!(rows(&args, &columns), expected);
    logweir(["first", &a, "--level", "error"]).exits(0).prints(&format!("first 2024-03-01 10:01:05Z  {a}:2\n"));
}

#[test]
fn show_merges_sources_by_time_and_takes_context_from_the_same_source() {
    let logs = logs();
    let (a, b) = (logs.path("a.log"), logs.path("b.log"));
    let shown = logweir(["show", &a, &b, "--grep", "down", "-i"]).exits(0).stdout;
    let ends: Vec<_> = shown.lines().map(|line| line.split_once("msg=").unwrap().1).collect();
    assert_eq!(ends, ["\"it's down\" node=n1", r#""DOWN \x07too" node=n1"#, "\"it's down\" node=n2"]);

    let around = logweir(["show", &a, &b, "--grep", "it's", "--level", "error", "-C", "1", "-H"]).exits(0).stdout;
    let places: Vec<_> = around.lines().map(|line| line.trim_start_matches(&a).split("time").next().unwrap()).collect();
    assert_eq!(places, [":1-", ":2:", ":3-", "--", ":5-", ":6:"]);
}

#[test]
fn the_sql_that_is_shown_gives_the_same_rows() {
    let logs = logs();
    let folder = logs.path("");
    for question in [
        &["rate", "--by", "node", "--top", "1", "--grep", "it's", "--since", "2024-03-01 10:01"][..],
        &["rate", "--component", "a*"],
        &["first", "--by", "level", "--component", "b", "--component", "'; DROP TABLE logs; -- $every {condition}"],
        &["show", "--grep", "\x07too", "--context", "1"],
    ] {
        let args = [question, &[&folder]].concat();
        let shown = logweir(args.iter().chain(&["--show-sql"])).exits(0).stdout;
        let expected = logweir(args.iter().chain(&["--format", "jsonl"])).exits(0).json_lines();
        assert!(!expected.is_empty() && !shown.contains('\x07'), "{question:?}");
        assert_eq!(sql(&shown, &[&folder]), expected, "{shown}");
    }
}

#[test]
fn a_slip_is_told_from_an_empty_answer() {
    let logs = logs();
    let folder = logs.path("");
    logweir(["rate", &folder, "--by", "levle"]).exits(2).complains("did you mean level?");
    logweir(["show", &folder, "--signature", "cidr-exhausetd"]).exits(2).complains("did you mean cidr-exhausted?");
    logweir(["first", &folder, "--signature", "cidr-exhausted"]).exits(0).complains("no record matches");
    logweir(["rate", &folder, "--since", "2030-01-01"]).exits(0).complains("no record matches");
    logweir(["rate", &folder, "--every", "1ms"]).exits(2).complains("intervals");
}
