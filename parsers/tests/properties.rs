//! Seeded property tests: any bytes are read whole, and envelopes change nothing of a body.

#[path = "support/invariants.rs"]
mod invariants;
mod support;

use std::path::Path;
use std::sync::LazyLock;

use invariants::{chunks_do_not_matter, no_entry_is_lost, no_line_is_lost};
use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::RngSeed;
use serde_json::json;
use support::{defaults, rows};

static LINES: LazyLock<Vec<Vec<u8>>> = LazyLock::new(|| {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/cases");
    let mut paths: Vec<_> = folder.read_dir().unwrap().map(|entry| entry.unwrap().path()).collect();
    paths.retain(|path| path.extension().is_some_and(|extension| extension == "log"));
    paths.sort();
    let text: Vec<u8> = paths.iter().flat_map(|path| std::fs::read(path).unwrap()).collect();
    text.split_inclusive(|&byte| byte == b'\n').filter(|line| line.len() < 600).map(<[u8]>::to_vec).collect()
});

/// Random bytes are seldom in any format, so most of these are real lines that were cut, spliced and dirtied.
fn damaged_log() -> impl Strategy<Value = Vec<u8>> {
    let noise = ["\n", "\r\n", "\0\0", "\x1b[0m", "> ", "\t", "é", "\u{feff}", "\"", "\\", "=<\n", "Error: ", "a.log:"];
    let piece = prop_oneof![
        4 => (0..LINES.len(), 1..6usize).prop_map(|(first, n)| LINES[first..].iter().take(n).flatten().copied().collect()),
        4 => (0..LINES.len(), any::<[Index; 2]>()).prop_map(|(line, [from, to])| {
            let line = &LINES[line];
            let (from, to) = (from.index(line.len()), to.index(line.len()));
            if from % 2 == 0 { line[..to].to_vec() } else { line[from..].to_vec() }
        }),
        3 => select(noise.to_vec()).prop_map(|noise| noise.as_bytes().to_vec()),
        1 => prop::collection::vec(any::<u8>(), 0..40),
    ];
    prop::collection::vec(piece, 0..12).prop_map(|pieces| pieces.concat())
}

/// A record at 09:30:00.25 UTC on 1 February 2024.
fn body() -> impl Strategy<Value = String> {
    let text = || "[a-zé][a-z0-9é \"\\\\=:{}<>/]{0,30}[a-z]";
    (0..7, text(), text()).prop_map(|(format, message, value)| {
        let (quoted, value) = (json!(message), json!(value));
        match format {
            0 => format!("E0201 09:30:00.250000       7 a.go:1] {quoted} key={value}"),
            1 => format!("W0201 09:30:00.250000       7 a.go:1] {message}\n\t{message}"),
            2 => format!("I0201 09:30:00.250000       7 a.go:1] {quoted} key=<\n\t{message}\n > n={value}"),
            3 => format!(r#"{{"level":"warn","ts":1706779800.25,"msg":{quoted},"key":{value}}}"#),
            4 => format!("2024-02-01T09:30:00.250Z\tERROR\tlog\ta.go:1\t{message}\t{{\"key\": {value}}}"),
            5 => format!("time=\"2024-02-01T09:30:00.25Z\" level=info msg={quoted} key={value}"),
            _ => format!("2024/02/01 09:30:00.250000 [004] WARN: {message}"),
        }
    })
}

fn wrapped(envelope: u8, line: &str) -> String {
    const TIME: &str = "2024-02-01T09:30:00.251000001Z";
    let (head, tail) = line.split_at(line.floor_char_boundary(line.len() / 2));
    let docker = |log: &str| format!(r#"{{"log":{},"stream":"stderr","time":"{TIME}"}}"#, json!(log));
    match envelope {
        0 => format!("{TIME} stderr F {line}"),
        1 => docker(&format!("{line}\n")),
        2 => format!("{TIME} {line}"),
        3 => format!("[pod/web-0/app] {line}"),
        4 => format!("Feb  1 09:30:00 w1 app[7]: {line}"),
        5 => format!("2024-02-01T18:30:00.251000+09:00 w1 app[7]: {}", line.replace('\t', "#011")),
        6 => format!("<30>1 2024-02-01T09:30:00.251Z w1 app 7 - - {line}"),
        7 => json!({"MESSAGE": line, "__REALTIME_TIMESTAMP": "1706779800251000", "_PID": "7"}).to_string(),
        8 => format!("{TIME} stderr P {head}\n{TIME} stderr F {tail}"),
        _ => format!("{}\n{}", docker(head), docker(&format!("{tail}\n"))),
    }
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 1500, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn any_bytes_are_read_whole(log in damaged_log()) {
        no_line_is_lost(&log, &defaults());
        chunks_do_not_matter(&log, &defaults());
        no_entry_is_lost(&log, &defaults());
    }

    #[test]
    fn a_record_reads_the_same_in_any_envelopes(body in body(), inner in prop::collection::vec(0..8u8, 0..3), outer in 0..10u8) {
        let mut log = body.clone();
        for envelope in inner.into_iter().chain([outer]) {
            log = log.lines().map(|line| wrapped(envelope, line)).collect::<Vec<_>>().join("\n");
        }
        let found = rows(&log);
        prop_assert_eq!(found.len(), 1, "{}", log);
        prop_assert_eq!(found[0].summary(), rows(&body)[0].summary(), "{}", log);
        prop_assert_eq!(&found[0].raw, &log);
    }
}
