//! `mcp`, asked by the protocol's own client and by hand.

use std::io::{BufRead, BufReader, Write};
use std::process::{Command, Stdio};

use serde_json::{Value, json};

use super::{CRASH, SECRET, hostile};
use crate::process::Process;
use crate::support::{Finished, Scratch, command, logweir, repository};

/// The text of each answer.
fn ask(input: &str, calls: &[(&str, Value)]) -> Vec<String> {
    let mut server =
        Process(command().args(["mcp", input]).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap());
    let (mut requests, mut answers) =
        (server.0.stdin.take().unwrap(), BufReader::new(server.0.stdout.take().unwrap()).lines());
    let mut send = |method: &str, params: Value| {
        writeln!(requests, "{}", json!({ "jsonrpc": "2.0", "id": 1, "method": method, "params": params })).unwrap();
        serde_json::from_str::<Value>(&answers.next().unwrap().unwrap()).unwrap()
    };
    send(
        "initialize",
        json!({ "protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": { "name": "test", "version": "1" } }),
    );
    let text = |(name, arguments): &(&str, Value)| {
        let answer = send("tools/call", json!({ "name": name, "arguments": arguments }));
        answer["result"]["content"][0]["text"].as_str().unwrap_or_else(|| panic!("{answer}")).to_owned()
    };
    calls.iter().map(text).collect()
}

#[test]
fn every_answer_is_masked_and_marked_as_data() {
    let scratch = Scratch::new();
    let calls = [
        ("diagnose", json!({})),
        ("finding", json!({ "finding": 1 })),
        ("search", json!({ "text": "LOGIN" })),
        ("around", json!({ "at": "hostile.log:2" })),
        ("sql", json!({ "query": "SELECT fields['password'], source, line FROM logs" })),
    ];
    for answer in ask(&hostile(&scratch), &calls) {
        assert!(
            answer.contains("[redacted]") && answer.contains("hostile.log") && !answer.contains(SECRET),
            "{answer}"
        );
        assert!(answer.starts_with(r#"{"notice":"All text under `data`"#) && !answer.contains('\u{202e}'), "{answer}");
    }
    logweir(["mcp", "-"]).exits(2).complains("carries the protocol");
}

#[test]
fn the_answers_on_a_very_sick_cluster_are_bounded() {
    let scratch = Scratch::new();
    for pod in 0..60_u8 {
        let name: String =
            [pod / 26, pod % 26].map(|letter| char::from(b'a' + letter)).iter().cycle().take(40).collect();
        let line = |second| {
            format!(
                "2024-03-04T00:{:02}:{:02}Z stderr F level=error msg=\"cannot {name} {}\"\n",
                second / 60,
                second % 60,
                "節 ".repeat(1500)
            )
        };
        let lines: String = (0..600).step_by(20 + usize::from(pod % 7)).map(line).collect();
        scratch.write(&format!("pods/{name}_{name}-0_0123456789abcdef0123456789abcdef/app/0.log"), lines);
    }
    let calls = [
        ("diagnose", json!({})),
        ("search", json!({ "limit": 100 })),
        ("sql", json!({ "query": "SELECT * FROM logs" })),
    ];
    let answers = ask(&scratch.path(""), &calls);
    let [diagnosis, search, rows] =
        [0, 1, 2].map(|at| serde_json::from_str::<Value>(&answers[at]).unwrap()["data"].take());
    assert!(answers[0].len() < 8000 && answers.iter().all(|answer| answer.len() < 24_000));
    assert!(diagnosis["problems"][0]["evidence"][0]["at"].as_str().unwrap().contains("/app/0.log:"), "{diagnosis}");
    assert!(search["next"].is_string() && rows["has_more"] == true, "{search}");
}

#[test]
#[ignore = "needs the Python package mcp"]
fn the_official_client_gets_from_the_diagnosis_to_the_lines() {
    let mut python = Command::new("python3");
    python.arg(repository("tests/cli/looking/mcp_client.py")).arg(env!("CARGO_BIN_EXE_logweir")).arg(repository(CRASH));
    Finished::from(python.output().unwrap()).exits(0);
}
