//! The bodies that webhooks and Alertmanager get.

use std::time::Duration;

use jiff::Timestamp;
use logweir_patterns::printable;
use serde_json::{Map, Value, json};

use super::{Alert, AlertStatus};

/// The alert's JSON with `text` added, which is all that Slack and its kin read.
pub(super) fn webhook(alert: &Alert) -> Value {
    // In a chat, log text could otherwise call the whole channel, or leave its block and pose as a link.
    let text = alert.to_string().replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;").replace('`', "'");
    let mut body = json!(alert);
    body["text"] = format!("```\n{text}\n```").into();
    body
}

/// An element of `POST /api/v2/alerts`. Unless it is sent again, Alertmanager ends it after `lifetime`.
pub(super) fn alertmanager(alert: &Alert, now: Timestamp, lifetime: Duration) -> Value {
    let (evidence, lines) = (&alert.evidence, |lines: Vec<String>| Some(lines.join("\n")));
    let labels = present(alert.labels.iter().map(|(name, value)| (name.as_str(), Some(value.clone()))));
    let annotations = present([
        ("summary", Some(alert.title.clone())),
        ("description", alert.cause.clone()),
        ("check", Some(alert.check.clone())),
        ("symptom_of", alert.symptom_of.clone()),
        ("subject", alert.subject.as_ref().map(ToString::to_string)),
        ("affected", lines(alert.affected.iter().map(ToString::to_string).collect())),
        ("symptoms", lines(alert.symptoms.iter().map(ToString::to_string).collect())),
        ("show", alert.show.clone()),
        ("runbook_url", alert.references.first().cloned()),
        ("references", lines(alert.references.clone())),
        ("flood", Some(alert.flood.to_string())),
        ("count", Some(alert.count.to_string())),
        ("rate_per_hour", alert.rate_per_hour.map(|rate| rate.to_string())),
        ("first_seen", Some(alert.first_seen.to_string())),
        ("pod", evidence.pod.clone()),
        ("host", evidence.host.clone()),
        ("evidence", Some(evidence.raw.clone())),
    ]);
    let ends =
        if alert.status == AlertStatus::Firing { now.checked_add(lifetime).unwrap_or(Timestamp::MAX) } else { now };
    // A node's clock may be ahead of ours, and an alert that ends before it starts is refused.
    json!({ "labels": labels, "annotations": annotations, "startsAt": alert.onset.min(now), "endsAt": ends })
}

/// Alertmanager and `amtool` show these to people as they are.
fn present<'a>(pairs: impl IntoIterator<Item = (&'a str, Option<String>)>) -> Map<String, Value> {
    let pair = |(key, value): (&str, Option<String>)| {
        let value = value.filter(|value| !value.is_empty())?;
        Some((key.to_owned(), Value::String(value.lines().map(printable).collect::<Vec<_>>().join("\n"))))
    };
    pairs.into_iter().filter_map(pair).collect()
}
