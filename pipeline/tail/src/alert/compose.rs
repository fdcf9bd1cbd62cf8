//! Words the alert of a finding, whose text has its secrets masked already.

use std::collections::BTreeMap;

use logweir_diagnosis::phrases::shell_word;
use logweir_diagnosis::{Finding, ObjectRef, Reason, Severity, Trouble};
use logweir_patterns::printable;
use xxhash_rust::xxh3::xxh3_64;

use super::changes::Manner;

use super::{Alert, AlertKind, AlertStatus, Evidence, Symptom};

const EVIDENCE_BYTES: usize = 1024;
const ADVICE_BYTES: usize = 2048;
const NAME_BYTES: usize = 300;
const LISTED: usize = 10;
/// The labels that tell which alert it is, and stay as they were at its start.
const NAMING_LABELS: [&str; 8] =
    ["alertname", "cluster", "component", "id", "namespace", "node", "signature", "workload"];

pub(super) fn compose(
    cluster: Option<&str>,
    trouble: &Trouble,
    symptoms: &[Trouble],
    kind: AlertKind,
    manner: &Manner,
) -> Alert {
    let Trouble { finding, whereabouts: at, .. } = trouble;
    let (name, advice) = (|text: &String| shown(text, NAME_BYTES), |text: &String| shown(text, ADVICE_BYTES));
    let show = manner.store.as_deref().and_then(|store| show_command(store, cluster, trouble));
    let where_to_look = || match &show {
        Some(command) => format!("Read the records around it: {command}"),
        None => "Read the records around it in the log itself: without --store, none are kept".to_owned(),
    };
    let symptom = |Trouble { finding, .. }: &Trouble| Symptom {
        id: finding.id.clone(),
        title: name(&finding.title),
        subject: finding.subject.as_ref().map(object),
        count: finding.episode_count,
    };
    let place = xxh3_64(format!("{cluster:?} {:?} {:?}", finding.subject, trouble.pulse.marks.first()).as_bytes());
    let mut alert = Alert {
        alert_id: format!("{}-{}-{}-{:08x}", finding.id, kind.as_str(), finding.onset.as_second(), place as u32),
        status: AlertStatus::Firing,
        kind,
        flood: finding.reason == Reason::Flood || kind == AlertKind::Flood,
        id: finding.id.clone(),
        signature: finding.signature.clone(),
        title: name(&finding.title),
        cause: finding.cause.as_ref().map(advice),
        check: finding.check.as_ref().map_or_else(where_to_look, advice),
        symptom_of: None,
        count: finding.episode_count,
        rate_per_hour: finding.rate_per_hour.map(f64::round),
        first_seen: finding.first_seen,
        onset: finding.onset,
        last_seen: finding.end,
        evidence: Evidence {
            level: at.evidence_level.map(|level| level.as_str().to_owned()),
            host: at.evidence_host.as_ref().map(name),
            namespace: at.evidence_namespace.as_ref().map(name),
            pod: at.evidence_pod.as_ref().map(name),
            component: name(&at.evidence_component),
            source: name(&finding.evidence.source),
            line: finding.evidence.line,
            raw: shown(&finding.evidence.raw, EVIDENCE_BYTES),
        },
        cluster: cluster.map(str::to_owned),
        subject: finding.subject.as_ref().map(object),
        affected: finding.affected.iter().take(LISTED).map(object).collect(),
        severity: severity(trouble, symptoms, kind),
        labels: BTreeMap::new(),
        symptoms: symptoms.iter().take(LISTED).map(symptom).collect(),
        references: finding.references.clone(),
        show,
    };
    let names = [("namespace", &at.namespace), ("workload", &at.workload), ("node", &at.node)];
    alert.labels.extend(names.into_iter().filter_map(|(label, value)| Some((label.to_owned(), name(value.as_ref()?)))));
    label(&mut alert, &finding.labels);
    alert
}

/// Adds the labels that an alert's other keys give, and those of the rules file.
pub(super) fn label(alert: &mut Alert, extra: &BTreeMap<String, String>) {
    let labels = [
        ("alertname", Some(alert.kind.alert_name().to_owned())),
        ("cluster", alert.cluster.clone()),
        ("id", Some(alert.id.clone())),
        ("signature", alert.signature.clone()),
        ("namespace", alert.evidence.namespace.clone()),
        ("component", Some(alert.evidence.component.clone())),
    ];
    for (name, value) in labels.into_iter().filter_map(|(name, value)| Some((name, value.filter(|it| !it.is_empty())?)))
    {
        alert.labels.entry(name.to_owned()).or_insert(value);
    }
    relabel(alert, extra);
}

/// Sets the labels that may change while an alert is open.
pub(super) fn relabel(alert: &mut Alert, extra: &BTreeMap<String, String>) {
    alert.labels.retain(|name, _| NAMING_LABELS.contains(&name.as_str()));
    alert.labels.extend(extra.clone());
    alert.labels.insert("severity".to_owned(), alert.severity.as_str().to_owned());
}

/// `None` if no records tell of it.
fn show_command(store: &str, cluster: Option<&str>, trouble: &Trouble) -> Option<String> {
    let Trouble { finding, whereabouts: at, .. } = trouble;
    let mut flags: Vec<_> = cluster.map(|name| ("where", format!("cluster={name}"))).into_iter().collect();
    let Finding { signature, onset, .. } = finding;
    let mut since = *onset;
    if trouble.pulse.is_a_state {
        // An Event about a pod is in its namespace, and names no pod as its writer.
        let of_pods = at
            .workload
            .as_ref()
            .filter(|_| at.has_logs || finding.crashes > Some(0) || finding.reason == Reason::Silent);
        flags.extend(at.namespace.clone().map(|name| ("namespace", name)));
        match (&at.namespace, &at.workload) {
            (Some(_), Some(_)) if of_pods.is_some() => flags.extend(of_pods.map(|name| ("pod", format!("{name}*")))),
            (_, Some(name)) if finding.reason != Reason::Silent => flags.push(("grep", name.clone())),
            (None, Some(name)) => flags.push(("component", name.clone())),
            (None, None) => flags.extend(at.node.clone().map(|name| ("host", name))),
            _ => {}
        }
        // What leads up to a state was logged before it began.
        since = onset.checked_sub(jiff::SignedDuration::from_mins(10)).unwrap_or(since);
    } else {
        let is_known = finding.id.contains(|digit| digit != '0');
        flags.push(
            signature.clone().map(|id| ("signature", id)).or(is_known.then(|| ("template", finding.id.clone())))?,
        );
        flags.extend(at.evidence_namespace.clone().map(|name| ("namespace", name)));
        flags.push(("context", "3".to_owned()));
    }
    flags.push(("since", since.strftime("%Y-%m-%dT%H:%M:%SZ").to_string()));
    let flags = flags.iter().map(|(flag, value)| match value.starts_with('-') {
        true => format!(" --{flag}={}", shell_word(value)),
        false => format!(" --{flag} {}", shell_word(value)),
    });
    Some(format!("logweir show {}{}", shell_word(store), flags.collect::<String>()))
}

fn object(id: &ObjectRef) -> ObjectRef {
    let name = |text: &String| shown(text, NAME_BYTES);
    ObjectRef { kind: name(&id.kind), namespace: id.namespace.as_ref().map(name), name: name(&id.name) }
}

/// Cuts a text that is masked already, because a cut can take away what gives a secret away. It also escapes what
/// JSON would let through to a terminal or a chat.
fn shown(masked: &str, limit: usize) -> String {
    let mut text = String::new();
    for character in masked[..masked.floor_char_boundary(limit)].chars() {
        if character < '\x7f' {
            text.push(character);
        } else {
            text.push_str(&printable(character.encode_utf8(&mut [0; 4])));
        }
    }
    if masked.len() > limit { text + "…" } else { text }
}

/// An alert is for something that needs action, although a report calls it `info` once it is over.
pub(super) fn severity(trouble: &Trouble, symptoms: &[Trouble], kind: AlertKind) -> Severity {
    let is_fatal = |it: &Trouble| it.finding.level == Some("fatal") && !it.has_set_severity;
    let least =
        if kind == AlertKind::Fatal || symptoms.iter().any(is_fatal) { Severity::Critical } else { Severity::Warning };
    if trouble.has_set_severity { trouble.finding.severity } else { trouble.finding.severity.max(least) }
}
