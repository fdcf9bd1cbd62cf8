//! What the state says of an object: in a few words, and as lines that stand among its records.

use logweir_objects::{Condition, ContainerStatus, Exit, Object as Manifest, Quote, Run};
use logweir_parsers::Level;
use logweir_parsers::nanos::Time;

use super::overview::Object;
use crate::questions::{Record, RecordKind};

impl Object<'_> {
    /// Much as `kubectl get` tells it, such as `1/3 ready` or `CrashLoopBackOff, 7 restarts`.
    pub fn status(self) -> String {
        let Some(manifest) = self.manifest() else { return String::new() };
        let mut parts = Vec::new();
        if let Some(workload) = manifest.workload() {
            parts.extend(workload.ready.map(|ready| format!("{ready}/{} ready", workload.desired)));
        } else if let Some(node) = manifest.node() {
            parts.extend(
                manifest.condition("Ready").map(|it| if it.is_true() { "Ready" } else { "NotReady" }.to_owned()),
            );
            parts.extend(node.is_cordoned.then(|| "cordoned".to_owned()));
            parts.extend(node.roles.iter().chain([&node.version]).cloned());
        } else if let Some(pod) = manifest.pod() {
            let waiting = pod.statuses.iter().find_map(|status| match &status.run {
                Run::Waiting { reason, .. } => Some(reason),
                _ => None,
            });
            parts.extend([waiting.unwrap_or(&manifest.status.phase), &manifest.status.reason].map(String::clone));
            let restarts = pod.statuses.iter().map(|status| u64::from(status.restarts)).sum();
            parts.extend((restarts > 0).then(|| logweir_diagnosis::phrases::count(restarts, "restart")));
            parts.extend(pod.node.as_ref().map(|node| format!("on {node}")));
        } else {
            parts.push(manifest.status.phase.clone());
            let telling = manifest.conditions.iter().filter(|it| is_bad(it));
            parts.extend(telling.map(|it| format!("{}={}", it.kind, it.status)));
        }
        parts.retain(|part| !part.is_empty());
        parts.join(", ")
    }

    /// Each change that its manifest dates, and for a workload those of its pods' containers.
    pub(super) fn history(self) -> Vec<Record> {
        let pods = self.pods().filter(|pod| pod.id() != self.id() && self.id().kind != "Node");
        let mut lines = Vec::new();
        for (object, is_own) in [(self, true)].into_iter().chain(pods.map(|pod| (pod, false))) {
            let Some(manifest) = object.manifest() else { continue };
            let mut add = |ts, is_bad: bool, quote: &Quote, text: String| {
                let level = Some(if is_bad { Level::Warn } else { Level::Info });
                lines.push(Record { ts, level, ..line(manifest, quote, &text) });
            };
            manifest.created.iter().for_each(|ts| add(Some(*ts), false, &manifest.heading, "created".into()));
            manifest.deleted.iter().for_each(|ts| add(Some(*ts), true, &manifest.heading, "should be gone".into()));
            for condition in manifest.conditions.iter().filter(|it| is_own || it.kind == "Ready") {
                add(condition.since, is_bad(condition), &condition.quote, condition.to_string());
            }
            for status in manifest.pod().iter().flat_map(|pod| &pod.statuses) {
                for (ts, is_bad, text) in runs(status, self.inventory.state.collected) {
                    add(ts, is_bad, &status.quote, format!("container {} {text}", status.name));
                }
            }
        }
        lines
    }
}

fn is_bad(condition: &Condition) -> bool {
    let names_trouble =
        ["Pressure", "Degraded", "Fail", "Unavailable"].iter().any(|word| condition.kind.contains(word));
    let names_health =
        ["Ready", "Available", "Scheduled", "Initialized"].iter().any(|word| condition.kind.ends_with(word));
    if names_trouble { condition.is_true() } else { names_health && !condition.is_true() }
}

/// The time of each, whether it is bad, and its words. `now` is when the state was collected.
fn runs(status: &ContainerStatus, now: Option<Time>) -> Vec<(Option<i64>, bool, String)> {
    let ended = |exit: &Exit| {
        let code = exit.code.map(|code| format!(" with {code}")).unwrap_or_default();
        (exit.finished, !exit.is_success(), with_message(format!("ended{code} ({})", exit.reason), &exit.message))
    };
    let current = match &status.run {
        Run::Waiting { reason, message } => Some((now, true, with_message(format!("waits ({reason})"), message))),
        Run::Running { since } => Some((*since, false, "started".to_owned())),
        Run::Ended(exit) => Some(ended(exit)),
        Run::Unknown => None,
    };
    status.last.iter().map(ended).chain(current).collect()
}

fn with_message(text: String, message: &str) -> String {
    if message.is_empty() { text } else { format!("{text}: {message}") }
}

fn line(manifest: &Manifest, quote: &Quote, text: &str) -> Record {
    let quote = if quote.text.is_empty() { &manifest.heading } else { quote };
    Record {
        kind: RecordKind::State,
        message: format!("{}: {text}", manifest.id),
        source: manifest.source.to_string(),
        line: Some(quote.line),
        raw: quote.text.clone(),
        ..Record::default()
    }
}
