use logweir_parsers::{Defaults, Level, parse, parse_time};
use serde_json::json;

use super::*;

/// What tests compare of a record.
#[derive(Debug, PartialEq)]
struct Told {
    ts: i64,
    level: Option<Level>,
    message: String,
    pod: Option<String>,
    line: Option<u32>,
}

fn records(seen: &Seen) -> Vec<Told> {
    let mut records = Vec::new();
    parse(seen.text().as_bytes(), &Defaults::new(0), |record| {
        let (message, pod) = (record.message.to_owned(), record.pod.map(str::to_owned));
        records.push(Told { ts: record.ts, level: record.level, message, pod, line: record.export_line });
    });
    records
}

fn messages(seen: &Seen) -> Vec<String> {
    records(seen).into_iter().map(|record| record.message).collect()
}

fn samples() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/exports")
}

#[test]
fn every_export_of_one_incident_gives_its_records_in_order() {
    let without_pods = ["cloudwatch-insights.csv", "cloudwatch-logs-tail.log", "datadog.csv", "grafana-explore.txt"];
    let incident = [
        ("2026-12-20T10:00:00.25Z", Level::Info, "Caches are synced", "kcm-node-a"),
        ("2026-12-20T10:01:00.25Z", Level::Error, "Lease renewal stalled", "kcm-node-a"),
        ("2026-12-20T10:02:00.25Z", Level::Error, "payment gateway is slow", "cart-7d9f8b6c5-x2k4q"),
    ];
    for file in fs::read_dir(samples()).unwrap() {
        let path = file.unwrap().path();
        let name = path.file_name().unwrap().to_str().unwrap();
        if name.contains(".journal") {
            continue;
        }
        let seen = Tree::of(name, fs::read(&path).unwrap()).discover_in_every_packing();
        let records = records(&seen);
        assert_eq!((records.len(), seen.faults().len()), (3, 0), "{name}: {records:?}");
        for (record, (time, level, message, pod)) in records.iter().zip(incident) {
            let told = (Some(record.ts), record.level, record.message.as_str());
            assert_eq!(told, (parse_time(time), Some(level), message), "{name}");
            assert!(record.pod.as_deref() == Some(pod) || without_pods.contains(&name), "{name}: {record:?}");
        }
    }
}

#[test]
fn line_is_where_the_row_begins_in_the_users_file() {
    let lines = |seen: Seen| records(&seen).into_iter().filter_map(|record| record.line).collect::<Vec<_>>();
    let table = "time,message\r\n2026-12-20T10:01:00Z,\"two\nlines\"\r\n2026-12-20T10:00:00Z,one\r\n";
    assert_eq!(lines(named("a.csv", table)), [4, 2]);
    let row = |time| json!({"level": "error", "ts": time, "msg": "Order stuck"});
    let list = format!("{:#}", json!([row("2026-12-20T10:00:00Z"), row("2026-12-20T10:05:00Z")]));
    assert_eq!(lines(named("a.json", list)), [2, 7]);
}

#[test]
fn a_long_export_that_is_newest_first_is_turned_round_also_within_one_second() {
    let rows: String = (0..3000).rev().map(|n| format!("{},row {n}\n", 1_797_760_800 + n / 7)).collect();
    let expected: Vec<String> = (0..3000).map(|n| format!("row {n}")).collect();
    assert_eq!(messages(&named("a.csv", format!("timestamp,message\n{rows}"))), expected);
}

#[test]
fn rows_may_be_lists_under_named_columns_or_of_pairs() {
    let (time, text) = ("2026-12-20T10:00:00Z", "up and running");
    let columns = json!([{"name": "TimeGenerated"}, {"name": "LogMessage"}]);
    for reply in [
        json!({"tables": [{"name": "PrimaryResult", "columns": columns, "rows": [[time, text]]}]}),
        json!({"results": [[{"field": "@timestamp", "value": time}, {"field": "@message", "value": text}]]}),
        json!({"data": [{"attributes": {"timestamp": time, "message": text, "tags": ["pod_name:web-0"]}}]}),
        json!({"_time": time, "_msg": text, "_stream": "{}"}),
    ] {
        assert_eq!(messages(&named("reply.json", format!("{reply:#}"))), [text], "{reply}");
    }
}

#[test]
fn other_services_rows_give_their_time_text_and_pod() {
    let (time, millis, text, pod) = ("2026-12-20T10:00:00Z", 1_797_760_800_000_i64, "up and running", "web-0");
    let row = json!({"timestamp": time, "message": text, "source": "node-a", "pod_name": pod});
    for export in [
        json!({"messages": [{"message": row, "index": "graylog_0"}]}).to_string(),
        json!({"data": {"actor": {"account": {"nrql": {"results": [row]}}}}}).to_string(),
        json!({"state": "SUCCEEDED", "result": {"records": [row]}}).to_string(),
        json!({"events": [{"generated_at": time, "message": text, "pod": pod}]}).to_string(),
        json!({"@timestamp": millis, "@rawstring": text, "kubernetes.pod_name": pod}).to_string(),
        json!({"_ts": millis, "_line": text, "pod": pod}).to_string(),
        json!({"dt": time, "message": text, "kubernetes": {"pod_name": pod}}).to_string(),
        json!({"timestamp": millis, "body": text, "resources_string": {"k8s.pod.name": pod}}).to_string(),
        format!("_messagetimems,_raw,pod\n{millis},{text},{pod}"),
        format!("__time__,content,_pod_name_\n{millis},{text},{pod}"),
        format!("sep=;\r\ntime;message;pod\r\n{time};{text};{pod}"),
        format!("Date,Content,pod_name\n{time},{text},\"\"\"{pod}\"\"\""),
    ] {
        let found = records(&named("export", format!("{export}\n")));
        let told: Vec<_> = found.iter().map(|it| (Some(it.ts), it.message.as_str(), it.pod.as_deref())).collect();
        assert_eq!(told, [(parse_time(time), text, Some(pod))], "{export}");
    }
}

#[test]
fn a_cut_off_export_gives_the_rows_before_the_cut() {
    let reply = fs::read_to_string(samples().join("cloudwatch-filter-log-events.json")).unwrap();
    let seen = named("a.json", &reply[..reply.find("payment").unwrap()]);
    assert_eq!(messages(&seen), ["Caches are synced", "Lease renewal stalled"]);
    assert!(seen.faults()[0].starts_with("a.json: cut off at line "), "{:?}", seen.faults());
}

#[test]
fn a_programs_own_json_is_no_export() {
    for line in [
        r#"{"level":"info","ts":"2026-12-20T10:00:00Z","msg":"Pulled","pod":"web-0","container":"app"}"#,
        r#"{"@timestamp":"2026-12-20T10:00:00Z","log":{"level":"info"},"message":"up"}"#,
        r#"{"log":"up\n","stream":"stderr","time":"2026-12-20T10:00:00Z"}"#,
        r#"2026-12-20T10:00:00.5Z {"time":"2026-12-20T10:00:00Z","message":"up"}"#,
    ] {
        let text = format!("{line}\n").repeat(3);
        assert_eq!(named("app.log", &text).text(), text);
    }
}

#[test]
fn a_binary_journal_is_read_with_its_long_messages() {
    let seen = Tree::of("system.journal.xz", fs::read(samples().join("system.journal.xz")).unwrap()).discover();
    let messages = messages(&seen);
    assert_eq!((messages.len(), seen.faults().len()), (6, 0));
    assert!(seen.text().lines().any(|entry| entry.len() > 4096));
}

#[test]
fn a_summary_tells_of_records_without_a_time_or_a_message() {
    let options = logweir_core::ReadOptions::new(std::sync::Arc::new(logweir_patterns::Catalogue::empty()));
    let lacks = |text: &str| {
        let summaries = named("a.log", text).discovery.survey(&options).unwrap();
        (summaries[0].lacks_times(), summaries[0].lacks_messages())
    };
    assert_eq!(lacks(&log("app", 3)), (false, false));
    assert_eq!(lacks("starting\nready\n"), (true, false));
    assert_eq!(lacks("{\"ts\":1797760800,\"was\":\"up\"}\n"), (false, true));
}
