//! Replays what a real fluent-bit sent.

use std::io::Write;
use std::net::{Shutdown, TcpStream};

use jiff::Timestamp;
use serde_json::Value;

use super::client::{await_close, log_in, read_http, read_response};
use super::process::{ANY_PORT, Tail};
use crate::support::{Scratch, repository, sql};

#[test]
fn forward_captures_become_their_rows() {
    replay_all("forward", 25);
}

#[test]
fn http_captures_become_their_rows() {
    replay_all("http", 18);
}

#[test]
fn tcp_and_syslog_captures_become_their_rows() {
    replay_all("tcp", 2);
    replay_all("syslog", 4);
}

fn replay_all(kind: &str, count: usize) {
    let files = repository("tests/fluent-bit").read_dir().unwrap().map(|entry| entry.unwrap().file_name());
    let names = files.filter_map(|name| Some(name.to_str()?.strip_suffix(".bin")?.to_owned()));
    let names: Vec<_> = names.filter(|name| name.starts_with(kind)).collect();
    assert_eq!(names.len(), count);
    names.iter().for_each(|name| replay(kind, name));
}

fn replay(kind: &str, name: &str) {
    let read = |extension| std::fs::read(repository(&format!("tests/fluent-bit/{name}.{extension}"))).unwrap();
    let (scratch, flag, bytes) = (Scratch::new(), format!("--{kind}"), read("bin"));
    let (store, key) = (scratch.path("store"), scratch.write("key", "key"));
    let has_key = name.contains("shared-key");
    let args = ["--store", &store, &flag, ANY_PORT, "--shared-key-file", &key];
    let mut tail = Tail::start(&args[..if has_key { 6 } else { 4 }]);
    let mut stream = tail.connect(kind);
    if kind == "http" {
        send_requests(&mut stream, &bytes);
    } else if has_key {
        // The captured PING answers one fixed nonce, against which the handshake's unit test checks it.
        assert!(log_in(&mut stream, "key", "", ""));
        let first_tag = bytes.windows(5).position(|bytes| bytes == b"kube.").unwrap();
        stream.write_all(&bytes[first_tag - 3..]).unwrap();
    } else {
        stream.write_all(&bytes).unwrap();
    }
    stream.shutdown(Shutdown::Write).unwrap();
    let occurrences = |bytes: &[u8], part: &[u8]| bytes.windows(part.len()).filter(|bytes| *bytes == part).count();
    assert_eq!(occurrences(&await_close(&mut stream), b"\x81\xa3ack"), occurrences(&bytes, b"\xa5chunk"), "{name}");
    tail.stop();

    let expected = String::from_utf8(read("expected.jsonl")).unwrap();
    let tomorrow = Timestamp::now() + jiff::SignedDuration::from_hours(25);
    let rows = sql("SELECT * FROM logs ORDER BY seq", &[&store]);
    assert_eq!(rows.len(), expected.lines().count(), "{name}: {rows:#?}\n{}", tail.stderr());
    for (expected, row) in expected.lines().zip(rows) {
        assert!(row["ts"].as_str().unwrap().parse::<Timestamp>().unwrap() < tomorrow, "{name}: {row:#}");
        for (key, value) in serde_json::from_str::<Value>(expected).unwrap().as_object().unwrap() {
            let time = |value: &Value| value.as_str().unwrap().parse::<Timestamp>().unwrap();
            let is_same = if key == "ts" { time(value) == time(&row[key]) } else { *value == row[key] };
            assert!(is_same, "{name}: {key} should be {value} in {row:#}");
        }
    }
}

fn send_requests(stream: &mut TcpStream, mut bytes: &[u8]) {
    while !bytes.is_empty() {
        let (head, body) = read_http(&mut bytes).unwrap();
        stream.write_all(&[head.into_bytes(), body].concat()).unwrap();
        assert_eq!(read_response(stream).0, 200);
    }
}
