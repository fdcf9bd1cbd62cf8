use proptest::prelude::*;
use serde_json::json;

use super::*;
use crate::wire::format::Format;
use crate::wire::testing::{SECOND, START, damage, field, rows};

fn protobuf_of(labels: &str, line: &[u8], metadata: &[(&str, &str)]) -> Vec<u8> {
    let timestamp = Some(Timestamp { seconds: START / SECOND, nanos: 5 });
    let mut entry = Entry { timestamp, line: line.to_vec() }.encode_to_vec();
    for (name, value) in metadata {
        entry.extend(field(3, [field(1, name), field(2, value)].concat()));
    }
    field(1, [field(2, entry), field(1, labels)].concat())
}

fn rows_of(labels: serde_json::Value, lines: &[&str]) -> Vec<serde_json::Value> {
    let values: Vec<_> = lines.iter().map(|line| json!([START.to_string(), line])).collect();
    rows(Format::LokiJson, json!({ "streams": [{ "stream": labels, "values": values }] }).to_string()).unwrap()
}

#[test]
fn protobuf_and_both_kinds_of_json_give_the_same_row() {
    let labels = r#"{namespace="shop", container="app", node_name="n-1", stream="stderr", cluster="east"}"#;
    let (line, metadata) = ("level=error msg=declined", json!({ "pod": "cart-0", "trace_id": "ab" }));
    let stream = json!({
        "namespace": "shop", "container": "app", "node_name": "n-1", "stream": "stderr", "cluster": "east",
    });
    let new = json!({ "streams": [{ "stream": stream, "values": [[(START + 5).to_string(), line, metadata]] }] });
    let entry = json!({ "ts": "2026-03-14T09:00:00.000000005Z", "line": line, "structuredMetadata": metadata });
    let old = json!({ "streams": [{ "labels": labels, "entries": [entry] }] });
    let expected = [json!({
        "ts": 5, "level": "error", "format": "logfmt", "message": "declined", "host": "n-1", "namespace": "shop",
        "pod": "cart-0", "container": "app", "stream": "stderr", "fields": { "cluster": "east", "trace_id": "ab" },
    })];
    let packed = protobuf_of(labels, line.as_bytes(), &[("pod", "cart-0"), ("trace_id", "ab")]);
    assert_eq!(rows(Format::LokiProtobuf, packed).unwrap(), expected);
    assert_eq!(rows(Format::LokiJson, new.to_string()).unwrap(), expected);
    assert_eq!(rows(Format::LokiJson, old.to_string()).unwrap(), expected);
}

#[test]
fn a_writer_that_is_no_container_is_named_by_a_label_or_its_file() {
    for (labels, app) in [
        (json!({ "job": "shop/cart", "app": "cart", "service_name": "checkout" }), json!("checkout")),
        (json!({ "job": "journal", "unit": "kubelet.service" }), json!("kubelet")),
        (json!({ "job": "backup", "source_type": "file" }), json!("backup")),
        (json!({ "filename": "/var/log/nightly.log" }), json!("nightly")),
        (json!({ "job": "shop/cart", "container": "app" }), json!(null)),
        (json!({ "job": "pods", "filename": "/var/log/pods/shop_cart-0_1f0c/app/0.log" }), json!(null)),
    ] {
        let row = rows_of(labels, &["all is well"]).remove(0);
        assert_eq!((&row["app"], &row["format"]), (&app, &json!("text")), "{row}");
        assert_eq!(row["container"].is_null(), !app.is_null(), "{row}");
    }
}

#[test]
fn the_lines_of_a_traceback_are_one_record() {
    let lines = ["Traceback (most recent call last):", "  File \"a.py\", line 1", "KeyError: 'sku'", "msg=done"];
    let rows = rows_of(json!({ "app": "cart" }), &lines);
    assert_eq!(rows.len(), 2, "{rows:?}");
    assert_eq!((&rows[0]["fields"]["error"], &rows[1]["message"]), (&json!("KeyError: 'sku'"), &json!("done")));
}

#[test]
fn a_collectors_whole_record_is_opened_and_a_programs_own_json_is_not() {
    let fluent_bit = json!({
        "time": "2026-03-14T09:00:02Z", "stream": "stderr", "_p": "F", "log": "it failed",
        "kubernetes": { "pod_name": "cart-0", "namespace_name": "shop", "container_name": "app", "host": "n-1",
                        "pod_id": "1f0c", "labels": { "tier": "web" }, "annotations": { "a": "b" } },
    });
    let vector = json!({
        "stream": "stderr", "message": "it failed", "source_type": "kubernetes_logs",
        "kubernetes": { "pod_name": "cart-0", "pod_namespace": "shop", "container_name": "app",
                        "pod_node_name": "n-1", "pod_labels": { "tier": "web" } },
    });
    let journal = json!({ "MESSAGE": "no", "SYSLOG_IDENTIFIER": "sshd", "PRIORITY": "3", "_HOSTNAME": "n-2" });
    let own = json!({ "level": "warn", "msg": "slow", "log": "audit", "pod": "db-0" });
    let lines = [fluent_bit, vector, journal, own].map(|record| record.to_string());
    let rows = rows_of(json!({ "job": "agent" }), &lines.each_ref().map(String::as_str));
    for row in &rows[..2] {
        let columns = ["message", "host", "namespace", "pod", "container", "stream"].map(|name| &row[name]);
        assert_eq!(json!(columns), json!(["it failed", "n-1", "shop", "cart-0", "app", "stderr"]));
    }
    assert_eq!(rows[0]["ts"], 2 * SECOND);
    assert_eq!(rows[0]["fields"], json!({ "job": "agent", "labels.tier": "web" }));
    assert_eq!(json!(["app", "level", "host"].map(|name| &rows[2][name])), json!(["sshd", "error", "n-2"]));
    assert_eq!(json!([rows[3]["message"], rows[3]["pod"], rows[3]["fields"]["pod"]]), json!(["slow", null, "db-0"]));
}

#[test]
fn odd_labels_and_bytes_lose_no_line() {
    let labels = r#"{job="a\x1b"}"#;
    let row = rows(Format::LokiProtobuf, protobuf_of(labels, b"caf\xe9", &[])).unwrap().remove(0);
    assert_eq!((&row["message"], &row["fields"]), (&json!("caf\\xe9"), &json!({ "labels": labels })));
}

#[test]
fn a_fault_is_named_with_its_place() {
    for (request, message) in [
        (r#"{"streams":[{"values":[["1","a"],["soon","b"]]}]}"#, "streams[0]: values[1]: the time is not"),
        (r#"{"streams":[{},{"values":[["1",2]]}]}"#, "streams[1]: values[0]: the line is not a string"),
        (r#"{"streams":[{"values":[["1"]]}]}"#, "expected a time and a line"),
        (r#"{"streams":[{"labels":"{pod=","entries":[]}]}"#, "streams[0]: the labels are not"),
        (r#"{"streams":{}}"#, "streams: invalid JSON"),
        (r#"{"streams":[{"values":["#, "line 1 column"),
    ] {
        let refusal = rows(Format::LokiJson, request).unwrap_err().to_string();
        assert!(refusal.contains(message), "{refusal}");
    }
    let crowded = protobuf_of("{}", b"a", &vec![("", ""); MAX_KEYS + 1]);
    assert!(rows(Format::LokiProtobuf, crowded).unwrap_err().to_string().contains("more than 65536"));
}

proptest! {
    #[test]
    fn a_damaged_push_is_refused_or_readable(changes in prop::collection::vec(any::<(usize, u8)>(), 1..4)) {
        let line = r#"{"log":"a\u00e9","kubernetes":{"pod_name":"p","labels":{"k":[1]}}}"#;
        let labels = r#"{filename="/var/log/pods/a_b_c/d/0.log", level="info"}"#;
        let text = json!({ "streams": [{ "labels": labels, "values": [["1773478800.5", line, { "pod": "b" }]] }] });
        damage(Format::LokiJson, text.to_string().into_bytes(), &changes);
        damage(Format::LokiProtobuf, protobuf_of(labels, line.as_bytes(), &[("pod", "b")]), &changes);
    }
}
