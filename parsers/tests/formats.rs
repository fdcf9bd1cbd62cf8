//! The formats and forms that the cases do not have: more of what a cluster writes, and logs as people paste them.

mod support;

use logweir_parsers::{Defaults, Entry, Level, Parser, parse_entries, parse_time, recognises};
use support::{Row, defaults, only, rows, rows_with};

fn messages(log: &str) -> Vec<String> {
    rows(log).into_iter().map(|row| row.message).collect()
}

#[test]
fn kernel() {
    assert_eq!(
        only("[Tue Mar  5 03:00:01 2024] eth0: link down"),
        "2024-03-05T03:00:01Z - kernel | eth0: link down | "
    );
    assert_eq!(
        only("kern  :err   : [Di Mär  5 03:00:01 2024] I/O error"),
        "2024-03-05T03:00:01Z error kernel | I/O error | "
    );
    assert_eq!(
        only("<4>[  912.443210] table full"),
        "2024-06-01T00:00:00Z warn kernel | table full | uptime=912.443210"
    );
    assert_eq!(only("Mar  5 03:00:01 w1 kernel: [912.4] oom"), "2024-03-05T03:00:01Z - kernel | oom | uptime=912.4");
    assert_eq!(
        only("2024-03-05T03:00:01,250000+01:00 eth0: link down"),
        "2024-03-05T02:00:01.25Z - text | eth0: link down | "
    );
}

#[test]
fn audit() {
    let event = r#"{"kind":"Event","apiVersion":"audit.k8s.io/v1","level":"Metadata","requestURI":"/api/v1/pods","verb":"list","responseStatus":{"message":"User \"a\" cannot","code":403},"stageTimestamp":"2024-02-01T09:30:00.5Z"}"#;
    assert!(
        only(event)
            .starts_with(r#"2024-02-01T09:30:00.5Z warn audit | list /api/v1/pods 403: User "a" cannot | kind=Event"#)
    );
    assert_eq!(rows(&event.replace("403", "200"))[0].level, Some(Level::Info));
    assert_eq!(rows(&event.replace("403", "504"))[0].level, Some(Level::Error));
}

#[test]
fn other_loggers() {
    assert_eq!(
        only("2024-02-01 09:30:00,123 WARNING disk is slow"),
        "2024-02-01T09:30:00.123Z warn dated | disk is slow | "
    );
    assert_eq!(
        only("[2024-02-01 09:30:00] error budget spent"),
        "2024-02-01T09:30:00Z - dated | error budget spent | "
    );
    assert_eq!(
        only("FATA[0002] cannot connect     port=22"),
        "2024-06-01T00:00:00Z fatal logrus | cannot connect | port=22"
    );
    assert_eq!(only(r#"{"level":50,"time":1706779800000,"msg":"a"}"#), "2024-02-01T09:30:00Z error json | a | ");
    assert_eq!(
        only(r#"{"message":"b","msg":"a","ts":"soon"}"#),
        "2024-06-01T00:00:00Z - json | a | message=b, ts=soon"
    );
    assert_eq!(
        only("ts=2024-02-01T09:30:00Z caller=a.go:1 level=warn n=1"),
        "2024-02-01T09:30:00Z warn logfmt a.go:1 |  | n=1"
    );
    assert_eq!(only("2024-02-01T09:30:00Z write failed: full"), "2024-02-01T09:30:00Z - text | write failed: full | ");
    assert_eq!(only("HOME=/root TERM=xterm"), "2024-06-01T00:00:00Z - text | HOME=/root TERM=xterm | ");
}

#[test]
fn levels_after_a_logger_or_a_thread() {
    assert_eq!(
        only("2024-02-01 09:30:00,1 - app.w - INFO - no error"),
        "2024-02-01T09:30:00.1Z info dated app.w | no error | "
    );
    assert_eq!(
        only("2024-02-01 09:30:00.1 [main] ERROR a.Db - gone"),
        "2024-02-01T09:30:00.1Z error dated | a.Db - gone | "
    );
    assert_eq!(only("2024-02-01 09:30:00 saw an ERROR today"), "2024-02-01T09:30:00Z - dated | saw an ERROR today | ");
}

#[test]
fn a_java_or_python_trace_is_one_record_that_names_its_cause() {
    let java = "java.lang.IllegalStateException: no\n\tat a.B.c(B.java:1)\nCaused by: java.net.UnknownHostException: db\n\t... 3 more";
    let python = "Traceback (most recent call last):\n  File \"w.py\", line 3\nKeyError: 'id'";
    for (log, level, error) in [
        (
            format!("2024-02-01T09:30:00.1Z ERROR 1 --- [ exec-1] c.a.Orders   : Failed\n\n{java}"),
            Level::Error,
            "java.net.UnknownHostException: db",
        ),
        (format!("Exception in thread \"main\" {java}"), Level::Fatal, "java.net.UnknownHostException: db"),
        (format!("2024-02-01 09:30:00,1 - app - WARNING - Failed\n{python}"), Level::Warn, "KeyError: 'id'"),
        (python.to_owned(), Level::Error, "KeyError: 'id'"),
    ] {
        let [row] = &rows(&log)[..] else { panic!("not one record: {log}") };
        assert_eq!((row.level, &row.fields[..]), (Some(level), &[("error".into(), error.into())][..]), "{log}");
    }
}

#[test]
fn a_kernel_panic_is_fatal() {
    for header in ["[  9.000001] ", "Feb  1 09:30:00 w1 kernel: "] {
        assert_eq!(rows(&format!("{header}Kernel panic - not syncing: Fatal exception"))[0].level, Some(Level::Fatal));
    }
}

#[test]
fn access_log() {
    assert_eq!(
        only(r#"10.0.0.9 - - [01/Feb/2024:10:30:00 +0100] "GET /api HTTP/1.1" 502 157 "-""#),
        r#"2024-02-01T09:30:00Z error access | GET /api HTTP/1.1 | client=10.0.0.9, status=502, rest=157 "-", reason=Bad Gateway"#
    );
}

#[test]
fn lines_that_cat_numbered() {
    let log = "     9\tFeb  1 09:30:00 w1 a[1]: b\n    10\tE0201 09:30:01.000000 1 a.go:1] c\n    11\tFeb  1 09:30:02 w1 a[1]: d";
    assert_eq!(messages(log), ["b", "c", "d"]);
}

#[test]
fn starlingx_and_zone_names_in_syslog_headers() {
    let row = &rows("2024-02-01T09:30:00.123 controller-0 kubelet[7]: info E0201 09:30:00.122000 7 a.go:1] failed")[0];
    assert_eq!(row.summary(), "2024-02-01T09:30:00.122Z error klog a.go:1 | failed | ");
    assert_eq!(row.writer, "controller-0 kubelet");
    assert_eq!(
        only("2024-02-01T09:30:00.123 controller-0 sm: err lost"),
        "2024-02-01T09:30:00.123Z error syslog | lost | "
    );
    assert_eq!(only("Thu 2024-02-01 09:30:00 CET w1 a[1]: b"), "2024-02-01T08:30:00Z - syslog | b | ");
}

#[test]
fn a_body_in_utc_shows_the_zone_of_the_journal_around_it() {
    let log =
        "Feb 01 18:30:00 w1 crio[1]: time=\"2024-02-01T09:30:00.2Z\" level=info msg=a\nFeb 01 18:30:05 w1 b[2]: c";
    assert_eq!(Some(rows(log)[1].ts), parse_time("2024-02-01T09:30:05Z"));
}

#[test]
fn a_missing_year_is_the_latest_that_is_not_after_the_file() {
    assert!(only("I0602 00:00:00.000000 1 a.go:1] x").starts_with("2024-06-02"));
    assert!(only("I0603 00:00:00.000000 1 a.go:1] x").starts_with("2023-06-03"));
    let later = Defaults::new(parse_time("2027-01-01T00:00:00Z").unwrap());
    assert!(rows_with("I0229 00:00:00.000000 1 a.go:1] x", &later)[0].summary().starts_with("2024-02-29"));
}

#[test]
fn prose_after_a_structured_record_leaves_its_fields() {
    assert_eq!(
        only("E0201 09:30:00.000000 1 a.go:1] \"Failed\" n=1\nmore\ngoroutine 1 [running]:\nmain.f()\n\ta.go:1"),
        "2024-02-01T09:30:00Z error klog a.go:1 | Failed\nmore | n=1, stacktrace=goroutine 1 [running]:\nmain.f()\n\ta.go:1"
    );
}

#[test]
fn pretty_printed_json_is_one_record() {
    let log = "{\n  \"level\": \"warn\",\n  \"time\": \"2024-02-01T09:30:00Z\",\n  \"msg\": \"a\"\n}";
    assert_eq!(only(log), "2024-02-01T09:30:00Z warn json | a | ");
}

#[test]
fn a_record_waits_for_a_thousand_lines_of_others_and_no_more() {
    let log = |others| format!("[pod/a/a] panic: x\n{}[pod/a/a] more\n", "[pod/b/b] other\n".repeat(others));
    assert_eq!(messages(&log(1000))[0], "panic: x\nmore");
    assert_eq!(messages(&log(1001))[0], "panic: x");
}

#[test]
fn a_record_past_the_limit_is_divided_and_loses_nothing() {
    let mut small = defaults();
    small.max_record_bytes = 30;
    let log = format!("panic: x{}", "\n\tframe".repeat(20));
    let raws: Vec<_> = rows_with(&log, &small).into_iter().map(|row| row.raw).collect();
    assert!(raws.len() > 1 && raws.iter().all(|raw| raw.len() <= 30));
    assert_eq!(raws.join("\n"), log);
}

#[test]
fn repeats_are_counted() {
    let log = "Feb  1 09:30:00 w1 a[1]: message repeated 4 times: [ E0201 09:30:00.000000 1 a.go:1] x]\n\
               Feb  1 09:30:09 w1 last message repeated 3 times";
    let found: Vec<_> = rows(log).into_iter().map(|row| (row.repeats, row.format)).collect();
    assert_eq!(found, [(4, "klog"), (3, "syslog")]);
}

#[test]
fn docker_lines_that_were_rewritten_without_newlines_stay_apart() {
    let line = |second| format!("{{\"log\":\"a\",\"stream\":\"stdout\",\"time\":\"2024-02-01T09:30:0{second}Z\"}}\n");
    assert_eq!(messages(&(line(1) + &line(2))), ["a", "a"]);
}

const ORIGINAL: &str = "\
E0201 09:30:00.000001       1 a.go:1] \"Hook failed\" err=<
\texit status 2
 > hook=\"pre-stop\"
2024-02-01T09:30:01.000Z\tWARN\toperator\tb/c.go:2\tQueue is growing\t{\"depth\": 2}
Feb  1 09:30:02 w1 kubelet[7]: W0201 09:30:02.000000       7 d.go:3] Two checks fail:
Feb  1 09:30:02 w1 kubelet[7]: \tdisk
2024/02/01 09:30:03 [001] WARN: Error dialing
time=\"2024-02-01T09:30:04Z\" level=info msg=\"Cache is warm\"
{\"level\":\"error\",\"ts\":1706779805,\"msg\":\"Gave up\"}
";

#[test]
fn a_log_reads_the_same_however_it_was_saved_or_pasted() {
    let known =
        |log: &str| -> Vec<_> { rows(log).iter().filter(|row| row.format != "text").map(Row::summary).collect() };
    let each = |form: &dyn Fn(usize, &str) -> String| -> String {
        ORIGINAL.lines().enumerate().map(|(n, line)| form(n + 1, line) + "\n").collect()
    };
    let expected = known(ORIGINAL);
    assert_eq!(expected.len(), 6);
    for log in [
        ORIGINAL.replace('\n', "\r\n"),
        format!("\u{feff}{ORIGINAL}"),
        ORIGINAL.trim_end().to_owned(),
        ORIGINAL.replace("  ", "\u{a0} "),
        format!("{}{ORIGINAL}{}", "\0".repeat(700), "\0".repeat(700)),
        format!("0.000000       1 z.go:9] a first line, cut in half\n{ORIGINAL}"),
        format!("The log:\n```text\nme@box:~$ kubectl logs web\n{ORIGINAL}[root@box ~]# \n```\n"),
        format!("==> web.log <==\n{ORIGINAL}\n==> other.log <==\n"),
        format!("● kubelet.service - Kubelet\n     Active: failed since Thu 2024-02-01 09:30:00 UTC\n\n{ORIGINAL}"),
        each(&|_, line| format!("\x1b[1;31m{line}\x1b[0m\x1b[K")),
        each(&|_, line| format!("> {line}")),
        each(&|_, line| format!("> > {line}")),
        each(&|_, line| format!("    {line}")),
        each(&|_, line| format!("\t{line}")),
        each(&|_, line| format!("* {line}")),
        each(&|_, line| format!("logs/node-1.log:{line}")),
        each(&|n, line| format!("logs/node-1.log:{n}:{line}")),
    ] {
        assert_eq!(known(&log), expected, "{log}");
    }
    let collapsed = |log: &str| log.split([' ', '\t']).filter(|word| !word.is_empty()).collect::<Vec<_>>().join(" ");
    for log in [collapsed(ORIGINAL), ORIGINAL.replace('\t', "        "), ORIGINAL.replace('\t', "   ")] {
        let alike = |rows: Vec<String>| rows.iter().map(|row| collapsed(&row.replace('\n', " "))).collect::<Vec<_>>();
        assert_eq!(alike(known(&log)), alike(expected.clone()), "{log}");
    }
}

#[test]
fn prompts_and_fences_end_a_record() {
    for aside in
        ["```", "$ ls", "me@box:~/x$ ls", "[core@w1 ~]$ ls", "sh-5.1# ls", "PS C:\\> ls", "(env) me@box dir % ls"]
    {
        let log = format!("E0201 09:30:00.000000 1 a.go:1] failed\n{aside}\noutput\n");
        assert_eq!(messages(&log), ["failed", aside, "output"]);
    }
    for prose in ["cost is 5$ a day", "disk at 97% used", "# a comment", "a -> b"] {
        assert_eq!(
            messages(&format!("E0201 09:30:00.000000 1 a.go:1] failed\n{prose}\n")),
            [format!("failed\n{prose}")]
        );
    }
}

#[test]
fn markers_and_grep_name_the_log() {
    let sections = |log| rows(log).into_iter().map(|row| row.section.unwrap_or_default()).collect::<Vec<_>>();
    assert_eq!(sections("a\n==> etcd [4f2a] <==\nb\n* ==> x.log <==\nc"), ["", "etcd", "etcd", "x.log", "x.log"]);
    assert_eq!(sections("d/messages:Feb  1 09:30:00 w1 a: b\n12:Feb  1 09:30:00 w1 a: b"), ["d/messages", ""]);
}

#[test]
fn explanations_of_the_journal_stay_out_of_the_message() {
    for mark in ["--", "░░"] {
        let entry =
            format!("Feb 01 09:30:00 w1 systemd[1]: Failed.\n{mark} Subject: Unit failed\n{mark} \n{mark} It did.");
        let found = rows(&format!("{entry}\n-- Reboot --\n"));
        assert_eq!((found.len(), &*found[0].message, &found[0].raw), (2, "Failed.", &entry));
    }
}

#[test]
fn months_in_other_languages() {
    for month in ["10月", "10월", "okt", "Okt", "oct.", "окт", "paź"] {
        assert_eq!(only(&format!("{month} 25 09:30:00 w1 a[1]: b")), "2023-10-25T09:30:00Z - syslog | b | ");
    }
    let unknown = "ต.ค. 25 09:30:00 w1 kubelet[1]: E1025 09:30:00.500000 1 a.go:1] b";
    assert_eq!(only(unknown), "2023-10-25T09:30:00.5Z error klog a.go:1 | b | ");
}

#[test]
fn bytes_that_are_not_utf8_are_written_in_hex() {
    let row = &rows_with(b"I0201 09:30:00.000000 1 a.go:1] caf\xe9", &defaults())[0];
    assert_eq!((row.format, &*row.message), ("klog", r"caf\xe9"));
}

#[test]
fn nuls_divide_a_line_that_a_crash_cut_from_the_next() {
    let found = rows("I0201 09:30:00.000000 1 a.go:1] cut o\0\0\0I0201 09:35:00.000000 1 a.go:2] next\n");
    assert_eq!(
        found.iter().map(|row| (row.line, &*row.message)).collect::<Vec<_>>(),
        [(Some(1), "cut o"), (Some(1), "next")]
    );
}

#[test]
fn the_second_half_of_a_divided_line_continues_nothing() {
    for [first, second] in [
        ["2024-02-01T09:30:00Z panic: a", "2024-02-01T09:30:01Z b"],
        ["2024-02-01T09:30:00Z stdout P a", "2024-02-01T09:30:01Z stdout F b"],
    ] {
        let raws: Vec<_> = rows(&format!("{first}\0\0{second}")).into_iter().map(|row| row.raw).collect();
        assert_eq!(raws, [&format!("{first}\0\0"), second]);
    }
}

#[test]
fn a_followed_stream_keeps_its_year_and_line_numbers_over_a_flush() {
    let mut parser = Parser::new(defaults());
    let mut found = Vec::new();
    parser.skip_lines(10);
    parser.feed(b"{\"ts\":\"2020-02-01T09:30:00+01:00\",\"msg\":\"a\"}\n", |record| found.push(Row::new(record)));
    assert!(found.is_empty());
    parser.flush(|record| found.push(Row::new(record)));
    parser.feed(b"I0201 09:30:01.000000 1 a.go:1] b\n", |record| found.push(Row::new(record)));
    parser.flush(|record| found.push(Row::new(record)));
    assert_eq!((found[1].line, Some(found[1].ts)), (Some(12), parse_time("2020-02-01T08:30:01Z")));
}

#[test]
fn entries_of_one_container_are_joined_and_the_time_of_reading_gives_only_a_year() {
    let entry = |pod, text, partial| Entry {
        text,
        partial,
        pod: Some(pod),
        received: parse_time("2021-02-01T15:00:00Z"),
        ..Entry::default()
    };
    let entries = [
        entry("a", b"E0201 09:30:00.000000 1 a.go:1] ha", true),
        entry("b", b"plain\n", false),
        entry("a", b"lf", false),
        entry("a", b"more", false),
    ];
    let mut found = Vec::new();
    parse_entries(&entries, &defaults(), |record| found.push(Row::new(record).summary()));
    assert_eq!(
        found,
        ["2021-02-01T09:30:00Z error klog a.go:1 | half\nmore | ", "2021-02-01T15:00:00Z - text | plain | "]
    );
}

#[test]
fn logs_are_told_from_data() {
    assert!(ORIGINAL.lines().filter(|line| !line.starts_with([' ', '\t'])).all(|line| recognises(line.as_bytes())));
    for line in ["apiVersion: v1", r#"{"kind":"Pod"}"#, "name=value", "see a.log:here", ""] {
        assert!(!recognises(line.as_bytes()), "{line}");
    }
}

#[test]
fn the_examples_in_the_manual_are_read_as_it_says() {
    let manual = include_str!("../../docs/formats.md");
    let table = |heading: &str| -> Vec<(String, Row)> {
        let rows_of_table = manual.split_once(heading).unwrap().1.lines().skip_while(|line| !line.starts_with("| ---"));
        let example = |line: &str| {
            let (name, rest) = line.split_once(" | `").unwrap();
            let text = rest.split_once("` |").unwrap().0.replace("\\|", "|");
            (name.trim_matches(['|', ' ', '`']).to_owned(), rows(&text).remove(0))
        };
        rows_of_table.skip(1).take_while(|line| line.starts_with('|')).map(example).collect()
    };
    let (bodies, envelopes) = (table("## Bodies"), table("## Envelopes"));
    assert!(bodies.len() > 15 && envelopes.len() > 10);
    bodies.iter().for_each(|(format, row)| assert_eq!(row.format, format, "{}", row.raw));
    envelopes.iter().for_each(|(name, row)| assert_eq!(row.message, "text", "{name}"));
}

#[test]
fn a_number_after_a_hash_is_no_escape_of_rsyslogs() {
    for text in ["order #0042 is done", "order #0112 is done", "build #007 and #033"] {
        assert_eq!(rows(&format!("Mar 14 09:26:53 node-4 shop[12]: {text}"))[0].message, text);
    }
}
