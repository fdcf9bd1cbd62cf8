use logweir_parsers::Level;
use serde_json::json;

use super::*;

pub(super) const YAML_LIST: &str = "\
apiVersion: v1
items:
- count: 12
  firstTimestamp: \"2026-03-14T09:00:00Z\"
  involvedObject:
    kind: Pod
    name: web-0
  lastTimestamp: \"2026-03-14T09:26:53Z\"
  message: 'Back-off restarting
    failed container {\"a\": [1'
  metadata:
    namespace: shop
    uid: one
  reason: BackOff
  source:
    component: kubelet
    host: worker-1
  type: Warning
- eventTime: \"2026-03-14T09:26:54.500000Z\"
  metadata:
    uid: two
  note: |
    - assigned
  regarding:
    kind: Pod
  reportingController: default-scheduler
  type: Normal
kind: EventList
";

fn back_off(count: i64) -> serde_json::Value {
    json!({
        "metadata": {"namespace": "shop", "uid": "one"}, "involvedObject": {"kind": "Pod", "name": "web-0"},
        "reason": "BackOff", "message": "Back-off restarting failed container {\"a\": [1",
        "source": {"component": "kubelet", "host": "worker-1"}, "firstTimestamp": "2026-03-14T09:00:00Z",
        "lastTimestamp": "2026-03-14T09:26:53Z", "count": count, "type": "Warning", "eventTime": null,
    })
}

fn scheduled() -> serde_json::Value {
    json!({
        "metadata": {"uid": "two"}, "eventTime": "2026-03-14T09:26:54.500000Z", "regarding": {"kind": "Pod"},
        "note": "- assigned", "reportingController": "default-scheduler", "type": "Normal",
    })
}

pub(super) fn json_list() -> String {
    format!("{:#}\n", json!({"kind": "EventList", "apiVersion": "v1", "items": [back_off(12), scheduled()]}))
}

fn records<T>(seen: &Seen, pick: impl Fn(&logweir_parsers::Record<'_>) -> T) -> Vec<T> {
    let mut picked = Vec::new();
    for part in seen.parts() {
        if let Content::Records(read) = &part.content {
            let _ = read(&mut |record| picked.push(pick(record)));
        }
    }
    picked
}

#[test]
fn events_are_the_same_records_in_every_form() {
    let items = json!([back_off(12), scheduled()]);
    let forms = [
        json_list(),
        json_list().replace('\n', "\r\n"),
        format!("\u{feff}{items:#}"),
        json!({"apiVersion": "v1", "items": items}).to_string(),
        format!("{:#}\n{:#}\n", back_off(12), scheduled()),
        format!("{{\"apiVersion\": \"v1\", \"items\": {items:#}}}"),
        json_list().replace(": 12,", ": \"12\","),
        YAML_LIST.replace(": 12", ": 12.0"),
        YAML_LIST.to_owned(),
        format!("---\n{}", YAML_LIST.replace('\n', "\r\n")),
        YAML_LIST.replace("\n  ", "\n    ").replace("\n- ", "\n  - "),
    ];
    for form in forms {
        let seen = named("e", &form);
        let times = [1_773_480_413_000_000_000, 1_773_480_414_500_000_000];
        assert_eq!(
            records(&seen, |record| (record.ts, record.level, record.repeats, record.format)),
            [(times[0], Some(Level::Warn), 12, "event"), (times[1], Some(Level::Info), 1, "event")],
            "{form}"
        );
        assert_eq!(seen.text(), "Back-off restarting failed container {\"a\": [1\n- assigned\n");
        let names =
            records(&seen, |record| format!("{:?}", [record.host, record.app, record.namespace, record.field("name")]));
        assert_eq!(names[0], r#"[Some("worker-1"), Some("kubelet"), Some("shop"), Some("web-0")]"#);
        for (line, raw) in records(&seen, |record| (record.line.unwrap(), record.raw.to_owned())) {
            let from_there = form.lines().skip(line as usize - 1).take(raw.lines().count());
            assert!(from_there.collect::<Vec<_>>().join("\n").contains(&raw), "line {line} of {form}");
        }
        assert_eq!(seen.faults(), NONE);
    }
}

#[test]
fn an_event_in_several_lists_counts_once_at_its_latest() {
    let later = format!("{:#}", json!({"apiVersion": "v1", "items": [back_off(13)]}));
    let seen = Tree::of("all.json", json_list()).and("again.yaml", YAML_LIST).and("shop.json", later).discover();
    assert_eq!(records(&seen, |record| record.repeats), [1, 13]);
    assert_eq!(seen.left_out(), ["all.json: a copy of shop.json"]);
}

#[test]
fn events_in_a_dump_have_their_line_in_the_whole_file() {
    let logs = "==== START logs for container c of pod n/p ====\nup\n==== END logs for container c of pod n/p ====\n";
    let seen = named("dump", format!("{logs}{YAML_LIST}"));
    assert_eq!(records(&seen, |record| record.line), [Some(6), Some(22)]);
}

#[test]
fn a_damaged_list_gives_its_whole_events_and_a_fault() {
    let list = json_list();
    let seen = named("events.json", &list[..list.len() - 60]);
    assert_eq!(records(&seen, |record| record.repeats), [12]);
    assert!(seen.faults()[0].starts_with("events.json: cut off at line "));
    let seen = named("events.json", list.replace("\"BackOff\"", "BackOff"));
    assert_eq!(records(&seen, |record| record.repeats), [1]);
    assert_eq!(seen.faults(), ["events.json: the object at line 5 is not valid JSON"]);
}

#[test]
fn a_schema_that_speaks_of_events_is_only_a_manifest() {
    let schema = "apiVersion: v1\nkind: CustomResourceDefinition\nspec:\n  involvedObject:\n    type: object\n";
    assert_eq!(Tree::of("crd.yaml", schema).discover().left_out(), ["crd.yaml: a manifest without objects"]);
}

#[test]
fn events_in_a_paste_are_read_and_so_are_the_lines_around_them() {
    let (before, after) =
        ("We see:\n```\n$ kubectl get events -o json\n", format!("$ kubectl logs web\n{}```\n", log("web", 2)));
    for list in [&json_list(), YAML_LIST] {
        let seen = named("ticket.md", format!("{before}{list}{after}"));
        assert_eq!(records(&seen, |record| record.repeats), [12, 1]);
        assert!(seen.text().starts_with(&format!("{before}{after}Back-off")), "{}", seen.text());
    }
}

#[test]
fn log_lines_far_below_a_manifest_are_read() {
    let manifest = format!("apiVersion: v1\nkind: ConfigMap\ndata:\n{}", "  key: value\n".repeat(4000));
    assert_eq!(named("saved", manifest + &log("below", 2)).text(), log("below", 2));
}
