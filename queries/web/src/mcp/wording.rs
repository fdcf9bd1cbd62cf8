//! Findings, objects and records as JSON.

use logweir_diagnosis::{Finding, Report, numbering};
use logweir_queries::investigation::{Object, Overview, Record, RecordKind};
use logweir_render::words::{self, Clock, Names};
use serde_json::{Value, json};

use super::answer::cut;

const TOLD_IN_FULL: usize = 3;
const RECORD_CHARACTERS: usize = 900;

pub(super) fn report(report: &Report) -> Value {
    let numbered: Vec<_> = report.findings.iter().zip(numbering::labels(report)).collect();
    let families: Vec<_> =
        numbered.chunk_by(|_, (next, _)| next.symptom_of.is_some()).filter_map(<[_]>::split_first).collect();
    let (told, further) = families.split_at(families.len().min(TOLD_IN_FULL));
    let clock = Clock::of(report);
    let problem = |((cause, label), symptoms): &(&(&Finding, String), &[(&Finding, String)])| {
        let mut problem = finding(report, cause, Some(label), 2);
        problem["symptoms"] = symptoms.iter().map(|(it, label)| outline(it, label, clock)).collect();
        problem
    };
    json!({
        "verdict": words::verdict(report),
        "clusters": words::clusters(report),
        "read": words::scope(report),
        "problems": told.iter().map(problem).collect::<Value>(),
        "further_problems": further.iter().map(|((it, label), _)| outline(it, label, clock)).collect::<Value>(),
        "notes": words::notes(report),
    })
}

/// With as many pieces of `evidence`.
pub(super) fn finding(report: &Report, finding: &Finding, label: Option<&String>, evidence: usize) -> Value {
    let facts = Clock::of(report).facts(finding, Names::Few).into_iter().map(|(name, text)| format!("{name}: {text}"));
    let evidence = [&finding.evidence].into_iter().chain(&finding.more_evidence).take(evidence);
    json!({
        "number": label, "id": finding.id, "title": finding.title, "severity": finding.severity,
        "marks": words::badges(finding), "subject": finding.subject.as_ref().map(ToString::to_string),
        "symptom_of": finding.symptom_of, "link": finding.link, "facts": facts.collect::<Vec<_>>().join(". "),
        "cause": finding.cause, "check": finding.check,
        "evidence": evidence.map(|it| json!({ "at": words::place(it), "text": it.text })).collect::<Value>(),
    })
}

fn outline(finding: &Finding, label: &str, clock: Clock) -> Value {
    json!({ "number": label, "title": finding.title, "outline": clock.outline(finding), "link": finding.link })
}

pub(super) fn object(overview: &Overview, object: Object<'_>) -> Value {
    let state = |it: Object<'_>| json!({ "name": it.address(), "healthy": it.is_healthy(), "status": it.status() });
    let mut pods: Vec<_> = object.pods().filter(|pod| pod.id() != object.id()).collect();
    pods.sort_by_key(|pod| pod.is_healthy() != Some(false));
    let findings =
        overview.findings_of(object).into_iter().map(|(it, label)| json!({ "number": label, "title": it.title }));
    let mut json = state(object);
    (json["cluster"], json["findings"]) = (object.cluster().into(), findings.collect());
    json["pods"] = pods.into_iter().map(state).collect();
    json
}

pub(super) fn record(record: &Record) -> Value {
    let fields =
        record.fields.iter().filter(|_| record.kind == RecordKind::Log).map(|(key, value)| format!(" {key}={value}"));
    let text = record.statement() + &fields.collect::<String>();
    let mut json = json!({
        "time": record.time(), "level": record.level.map(|level| level.as_str()), "writer": record.writer(),
        "at": record.place(), "text": cut(text.trim(), RECORD_CHARACTERS), "marked": record.is_marked.then_some(true),
    });
    json.as_object_mut().into_iter().for_each(|members| members.retain(|_, value| !value.is_null()));
    json
}
