use opentelemetry_proto::tonic::collector::logs::v1::ExportLogsServiceRequest;
use proptest::prelude::*;
use prost::Message;
use serde_json::{Value, json};

use crate::reject::Reason;
use crate::wire::format::Format;
use crate::wire::testing::{LIMIT, SECOND, START, damage, field, rows};
use crate::wire::value::MAX_KEYS;

/// Plain JSON as an `AnyValue`.
fn typed(value: &Value) -> Value {
    match value {
        Value::Object(_) => json!({ "kvlistValue": { "values": pairs(value) } }),
        Value::Array(items) => json!({ "arrayValue": { "values": items.iter().map(typed).collect::<Value>() } }),
        Value::Bool(_) => json!({ "boolValue": value }),
        Value::Number(number) if number.is_f64() => json!({ "doubleValue": value }),
        Value::Number(number) => json!({ "intValue": number.to_string() }),
        _ => json!({ "stringValue": value }),
    }
}

fn pairs(object: &Value) -> Value {
    object.as_object().unwrap().iter().map(|(key, value)| json!({ "key": key, "value": typed(value) })).collect()
}

fn record(body: Value, attributes: Value) -> Value {
    json!({ "timeUnixNano": START.to_string(), "body": typed(&body), "attributes": pairs(&attributes) })
}

fn request(resource: Value, records: &[Value]) -> String {
    let resource = json!({ "attributes": pairs(&resource) });
    json!({ "resourceLogs": [{ "resource": resource, "scopeLogs": [{ "logRecords": records }] }] }).to_string()
}

fn as_protobuf(request: &str) -> Vec<u8> {
    serde_json::from_str::<ExportLogsServiceRequest>(request).unwrap().encode_to_vec()
}

/// The rows of a request, which must be the same in both encodings.
fn rows_of(resource: Value, records: &[Value]) -> Vec<Value> {
    let request = request(resource, records);
    let found = rows(Format::OtlpJson, &request).unwrap();
    assert_eq!(rows(Format::OtlpProtobuf, as_protobuf(&request)).unwrap(), found);
    found
}

/// A request in protobuf, of the content of a resource and that of each record.
fn packed(resource: &[u8], record: &[u8], count: usize) -> Vec<u8> {
    field(1, [field(1, resource), field(2, field(2, record).repeat(count))].concat())
}

#[test]
fn a_containers_file_from_the_collector_fills_the_columns() {
    let resource = json!({
        "k8s.namespace.name": "shop", "k8s.pod.name": "cart-0", "k8s.container.name": "app", "k8s.node.name": "n-1",
        "host.name": "agent", "service.name": "cart", "k8s.cluster.name": "east", "zone": "a",
    });
    let attributes = json!({ "log.iostream": "stderr", "logtag": "F", "zone": "b", "cluster": "redis" });
    let line = json!("E0314 11:00:00.250000       1 sync.go:9] \"Sync failed\" n=1");
    let expected = json!({
        "ts": SECOND / 4, "level": "error", "format": "klog", "message": "Sync failed", "host": "n-1",
        "namespace": "shop", "pod": "cart-0", "container": "app", "stream": "stderr",
        "fields": { "n": "1", "host.name": "agent", "service.name": "cart", "cluster": "east", "zone": "b",
                    "attributes.cluster": "redis" },
    });
    assert_eq!(rows_of(resource, &[record(line, attributes)]), [expected]);
}

#[test]
fn a_path_or_fluent_bits_map_names_the_pod_and_a_programs_own_key_does_not() {
    let map = json!({ "namespace_name": "shop", "pod_name": "cart-1", "container_name": "app" });
    let records = [
        record(json!("a"), json!({ "log.file.path": "/var/log/pods/shop_cart-0_1f0c/app/0.log" })),
        record(json!("b"), json!({ "kubernetes": map, "stream": "stdout", "_p": "F", "time": "2026-03-14T09:00:01Z" })),
        record(json!({ "log": "c", "kubernetes": map }), json!({})),
        record(json!("d"), json!({ "pod": "db-0", "host": "db", "status": "error" })),
    ];
    let found = rows_of(json!({}), &records);
    let named: Value = found.iter().map(|row| json!([row["message"], row["pod"], row["container"]])).collect();
    assert_eq!(
        named,
        json!([["a", "cart-0", "app"], ["b", "cart-1", "app"], ["c", "cart-1", "app"], ["d", null, null]])
    );
    assert_eq!((&found[1]["ts"], &found[1]["fields"]), (&json!(SECOND), &json!({})));
    assert_eq!(found[3]["fields"], json!({ "pod": "db-0", "host": "db", "status": "error" }));
}

#[test]
fn a_map_is_a_json_body_and_other_values_are_fields_as_json() {
    let body = json!({ "level": "warn", "msg": "stock is low", "left": 2 });
    let attributes = json!({ "msg": "stock is low", "list": [1, 2.5, true], "map": { "a": "b" } });
    let expected = json!({
        "ts": 0, "level": "warn", "format": "json", "message": "stock is low", "app": "cart",
        "fields": { "left": "2", "service.name": "cart", "list": "[1,2.5,true]", "map": "{\"a\":\"b\"}" },
    });
    assert_eq!(rows_of(json!({ "service.name": "cart" }), &[record(body, attributes)]), [expected]);
}

#[test]
fn severity_and_time_each_have_a_fallback() {
    let body = typed(&json!("hello"));
    let records = [
        json!({ "body": body, "severityNumber": 16, "severityText": "INFO", "timeUnixNano": START + 1 }),
        json!({ "body": body, "severityText": "Critical", "observedTimeUnixNano": START + 2 }),
        json!({ "body": body, "severityNumber": 25, "severityText": "loud" }),
    ];
    let found = rows_of(json!({}), &records);
    let found: Value = found.iter().map(|row| json!([row["level"], row["ts"], row["fields"]["severity"]])).collect();
    assert_eq!(found, json!([["warn", 1, null], ["fatal", 2, null], [null, 60 * SECOND, "loud"]]));
}

#[test]
fn an_exception_is_the_error_and_a_record_without_a_body_is_kept() {
    let trace = "java.sql.SQLException: no link\n\tat a.B.c(B.java:1)\nCaused by: java.net.ConnectException: refused";
    let mut traced = record(json!("cannot save"), json!({ "exception.stacktrace": trace }));
    traced["traceId"] = json!("5B8EFFF798038103D269B633813FC60C");
    traced["spanId"] = json!("0000000000000000");
    let records = [
        traced,
        json!({ "attributes": pairs(&json!({ "exception.type": "Timeout", "exception.message": "after 3 s" })) }),
        json!({ "eventName": "cart.emptied" }),
        json!({ "attributes": pairs(&json!({ "items": 3 })) }),
        json!({}),
    ];
    let found = rows_of(json!({}), &records);
    let fields = json!({
        "stacktrace": trace, "error": "java.net.ConnectException: refused",
        "trace_id": "5b8efff798038103d269b633813fc60c",
    });
    assert_eq!((found.len(), &found[0]["fields"]), (4, &fields));
    assert_eq!(found[1]["message"], "Timeout: after 3 s");
    assert_eq!(found[2]["message"], "cart.emptied");
    assert_eq!(found[3]["fields"], json!({ "items": "3" }));
}

#[test]
fn json_is_taken_as_senders_write_it() {
    let request = r#"{"later":1,"resource_logs":[{"resource":null,"scopeLogs":[{"scope":{"name":"db","version":null},
        "log_records":[{"timeUnixNano":1773478800000000007,"observedTimeUnixNano":null,"flags":"1","traceId":"",
        "severityNumber":"SEVERITY_NUMBER_ERROR2","spanId":"bLNvMKFOx0E=","body":{"later":[],"stringValue":"hi"},
        "attributes":[{"key":"list","value":{"arrayValue":{}}},{"key":"map","value":{"kvlistValue":{"values":null}}},
        {"key":"none"},{"key":"n","value":{"intValue":7}},{"key":"x","value":{"doubleValue":"NaN"}},
        {"key":"bytes","value":{"bytesValue":"aGk="}},{"key":"half","value":{"stringValue":"\ud83d"}}]}]}]}]}"#;
    let expected = json!({
        "ts": 7, "level": "error", "format": "text", "message": "hi",
        "fields": { "otel.scope.name": "db", "list": "[]", "map": "{}", "none": "", "n": "7", "x": "NaN",
                    "bytes": "hi", "half": "\\xed\\xa0\\xbd", "span_id": "6cb36f30a14ec741" },
    });
    assert_eq!(rows(Format::OtlpJson, request).unwrap(), [expected]);
}

#[test]
fn text_that_is_not_unicode_does_not_spoil_a_request() {
    let value = field(1, b"caf\xe9");
    let record = [field(5, &value), field(6, [field(1, "drink"), field(2, &value)].concat())].concat();
    let row = rows(Format::OtlpProtobuf, packed(b"", &record, 1)).unwrap().remove(0);
    assert_eq!((&row["message"], &row["fields"]["drink"]), (&json!("caf\\xe9"), &json!("caf\\xe9")));
}

#[test]
fn a_resource_is_shared_by_its_records_but_cannot_multiply_beyond_the_limit() {
    let resource = |bytes: usize| field(1, [field(1, "note"), field(2, field(1, "x".repeat(bytes)))].concat());
    let record = field(5, field(1, "a"));
    let found = rows(Format::OtlpProtobuf, packed(&resource(1000), &record, 4 * LIMIT / 1000)).unwrap();
    assert_eq!(found.len(), 4 * LIMIT / 1000);
    assert!(found.iter().all(|row| row["fields"]["note"].as_str().map(str::len) == Some(1000)));
    for (bytes, count) in [(1000, 32 * LIMIT / 1000), (LIMIT / 10, 11)] {
        let refusal = rows(Format::OtlpProtobuf, packed(&resource(bytes), &record, count)).unwrap_err();
        assert_eq!(refusal.reason, Reason::UnpackedSize);
    }
}

#[test]
fn very_many_empty_records_are_nothing_and_very_many_values_are_refused() {
    assert!(rows(Format::OtlpProtobuf, packed(b"", b"", 200_000)).unwrap().is_empty());
    let crowded = request(json!({}), &[json!({ "attributes": vec![json!({}); MAX_KEYS] })]);
    for (format, body) in [
        (Format::OtlpProtobuf, packed(b"", &field(6, b"").repeat(MAX_KEYS), 1)),
        (Format::OtlpProtobuf, packed(&field(1, b"").repeat(MAX_KEYS), b"", 1)),
        (Format::OtlpJson, crowded.into_bytes()),
    ] {
        assert!(rows(format, body).unwrap_err().to_string().contains("more than 65536"), "{format:?}");
    }
    let brackets = record(json!("\"[{".repeat(MAX_KEYS)), json!({}));
    assert_eq!(rows_of(json!({}), &[brackets]).len(), 1);
}

#[test]
fn deep_values_are_refused() {
    let deep = (0..1000).fold(Vec::new(), |value: Vec<u8>, _| field(5, field(1, value)));
    assert_eq!(rows(Format::OtlpProtobuf, packed(b"", &field(5, deep), 1)).unwrap_err().reason, Reason::Nesting);
    let deep = format!("{{\"resourceLogs\":{}", "[".repeat(1000));
    assert_eq!(rows(Format::OtlpJson, deep).unwrap_err().reason, Reason::Nesting);
}

#[test]
fn a_fault_is_named_with_its_place() {
    let place = "resourceLogs[0]: scopeLogs[0]: logRecords[1]: ";
    for (faulty, fault) in [
        (json!({ "timeUnixNano": "soon" }), "timeUnixNano is not a number"),
        (json!({ "body": "bare" }), "invalid JSON: invalid type: string \"bare\""),
    ] {
        let refusal = rows(Format::OtlpJson, request(json!({}), &[json!({}), faulty])).unwrap_err().to_string();
        assert!(refusal.starts_with(&format!("{place}{fault}")), "{refusal}");
    }
    let whole = packed(b"", &field(5, field(1, "a")), 1);
    let refusal = rows(Format::OtlpProtobuf, &whole[..whole.len() - 1]).unwrap_err();
    assert_eq!(refusal.to_string(), "the protobuf is cut short");
}

proptest! {
    #[test]
    fn a_damaged_request_is_refused_or_readable(changes in prop::collection::vec(any::<(usize, u8)>(), 1..4)) {
        let attributes = json!({ "log.file.path": "/pods/a_b_c/d/0.log", "exception.type": "E", "n": [1, 0.5] });
        let mut sample = record(json!({ "log": "é", "kubernetes": { "pod_name": "b" } }), attributes);
        sample["spanId"] = json!("6cb36f30a14ec741");
        let text = request(json!({ "service.name": "cart" }), &[sample]);
        damage(Format::OtlpProtobuf, as_protobuf(&text), &changes);
        damage(Format::OtlpJson, text.into_bytes(), &changes);
    }
}
