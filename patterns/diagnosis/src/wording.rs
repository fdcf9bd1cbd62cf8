//! What a template's own words tell, where no signature or level does.

use std::sync::LazyLock;

use aho_corasick::AhoCorasick;
use logweir_patterns::MASK;
use logweir_patterns::failure::{Class, Failure, own_words};

use crate::model::ChangeKind;

const TROUBLE: [&str; 20] = [
    "error",
    "err",
    "failed",
    "failure",
    "failing",
    "fatal",
    "panic",
    "critical",
    "exception",
    "traceback",
    "refused",
    "denied",
    "unable",
    "cannot",
    "can't",
    "couldn't",
    "unreachable",
    "segfault",
    "killed",
    "timed",
];

const STOPPED: [&str; 9] = [
    "received signal",
    "received sigterm",
    "received termination",
    "caught signal",
    "got signal",
    "shutdown signal",
    "signal received",
    "main process exited",
    "exiting on signal",
];

const LEADER: [&str; 9] = [
    "acquired lease",
    "elected leader",
    "became leader",
    "new leader",
    "changed leader",
    "lost leader",
    "stopped leading",
    "leaderelection lost",
    "leader election lost",
];

/// Units that a busy node starts and stops all day.
const ROUTINE_UNITS: [&str; 6] = ["session", "slice", "scope", "libcontainer", "mount", "user "];

/// Words that tell of a failure in a line that is known to be the last of a program, or to have a signature.
const MISHAPS: [&str; 23] = [
    " is down",
    "unhealthy",
    "not healthy",
    "corrupt",
    "rejected",
    "dropp",
    "stuck",
    "abort",
    "no such",
    "missing",
    "invalid",
    "unknown",
    "required",
    "not set",
    "could not",
    "timeout",
    "exceeded",
    "unavailable",
    "not ready",
    "unexpected",
    "waiting",
    "too ",
    "back-off",
];

/// What a warning says of a setting that is out of date, or that means nothing to the program.
const NOTICES: [&str; 8] = [
    "deprecat",
    "will be removed",
    "unrecognized feature",
    "unknown feature",
    "feature gate",
    "unknown field",
    "no longer supported",
    "has no effect",
];

/// What collectors write in place of a log that they could not get.
const COLLECTORS: [&str; 5] = [
    "Request log error: ",
    "unable to retrieve container logs for ",
    "Error from server (BadRequest): container ",
    "Error from server (BadRequest): previous terminated container ",
    "failed to try resolving symlinks in path ",
];

fn says_any(text: &str, phrases: &[&str]) -> bool {
    let text = text.to_ascii_lowercase();
    phrases.iter().any(|phrase| text.contains(phrase))
}

pub(crate) fn tells_of_a_mishap(text: &str) -> bool {
    sounds_like_trouble(text) || hints_at_a_mishap(text)
}

pub(crate) fn hints_at_a_mishap(text: &str) -> bool {
    Class::of(text).is_some() || says_any(own_words(text), &MISHAPS)
}

pub(crate) fn is_notice(template: &str) -> bool {
    says_any(template, &NOTICES)
}

/// Whether it is what systemd writes after a service has exited.
pub(crate) fn is_units_end(template: &str) -> bool {
    says_any(template, &["failed with result", "entered failed state", "main process exited", ".service failed."])
}

pub(crate) fn is_collectors(template: &str) -> bool {
    COLLECTORS.iter().any(|start| template.starts_with(start))
}

/// Whether a record that states no level reads like a complaint.
pub(crate) fn sounds_like_trouble(template: &str) -> bool {
    // A usage text speaks of errors without having any, and its lines are indented or begin with a flag.
    if template.starts_with(['-', ' ', '\t']) {
        return false;
    }
    let template = own_words(template);
    let words = template.split_whitespace().take(24).map(|word| word.trim_matches(|c| "[]():;,.!".contains(c)));
    let words: Vec<_> = words.collect();
    let is_trouble = |word: &str| {
        TROUBLE.iter().any(|trouble| word.eq_ignore_ascii_case(trouble))
            || word.ends_with("Error")
            || word.ends_with("Exception")
    };
    // A tally, as in "12 ok, 0 failed" or "0 entries failed". The template hides whether its number is zero.
    let is_tallied = |at: usize| {
        let follows_count = words[at.saturating_sub(2)..at].contains(&MASK) && words[at].eq_ignore_ascii_case("failed");
        let is_listed = words.iter().filter(|word| **word == MASK).count() > 1;
        let is_last = words.get(at + 1).is_none_or(|next| [MASK, "or", "/"].contains(next));
        follows_count && is_listed && is_last && !template.contains("failed:")
    };
    (0..words.len()).any(|at| is_trouble(words[at]) && !is_tallied(at))
        || template.contains("ould not ")
        || Failure::of(template).is_some_and(|failure| !failure.is_weak())
}

/// Whether an Event that is no warning dates a fault or tells its reason.
pub(crate) fn is_telling_event(template: &str) -> bool {
    const REASONS: [&str; 5] =
        [": ScalingReplicaSet", ": NodeNotSchedulable", ": NodeNotReady", ": FailedBinding", ": ExternalProvisioning"];
    REASONS.iter().any(|reason| template.ends_with(reason)) || template.contains(" probe, will be restarted")
}

/// Whether the record is a controller's note of an Event that it sent, which often repeats an error.
pub(crate) fn is_event(template: &str) -> bool {
    template.starts_with("Event occurred") || template.starts_with("Event(")
}

/// The change in a process's life that the record announces.
pub(crate) fn change(template: &str, app: Option<&str>) -> Option<ChangeKind> {
    static PHRASES: LazyLock<Option<AhoCorasick>> =
        LazyLock::new(|| AhoCorasick::builder().ascii_case_insensitive(true).build(STOPPED.iter().chain(&LEADER)).ok());
    let head = &template[..template.floor_char_boundary(160)];
    // This is asked of every template of every batch, and nearly none has any of the phrases.
    if app != Some("systemd") && PHRASES.as_ref().is_some_and(|phrases| !phrases.is_match(head)) {
        return None;
    }
    let head = head.to_ascii_lowercase();
    let says = |phrases: &[&str]| phrases.iter().any(|phrase| head.contains(phrase));
    if says(&STOPPED) {
        Some(ChangeKind::Stopped)
    } else if says(&LEADER) {
        Some(ChangeKind::Leader)
    } else if app != Some("systemd") || says(&ROUTINE_UNITS) {
        None
    } else if head.starts_with("stopped ") {
        Some(ChangeKind::Stopped)
    } else {
        head.starts_with("started ").then_some(ChangeKind::Started)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn trouble_is_a_whole_word_outside_a_usage_text() {
        assert!(sounds_like_trouble("[ERROR] no route to the database"));
        assert!(sounds_like_trouble("java.net.ConnectException: no"));
        assert!(sounds_like_trouble("request timed out"));
        assert!(!sounds_like_trouble("sync done: <*> ok, <*> failed"));
        assert!(sounds_like_trouble("call <*> to <*> failed: no answer"));
        assert!(!sounds_like_trouble("A IN example.org NOERROR"));
        assert!(!sounds_like_trouble("finished with error=nil errors=0"));
        assert!(!sounds_like_trouble("--strict  Exit with an error if unsure"));
    }

    #[test]
    fn only_systemd_starts_and_stops_units_by_those_words() {
        assert_eq!(change("Stopped Kubernetes Kubelet.", Some("systemd")), Some(ChangeKind::Stopped));
        assert_eq!(change("Started Session <n> of User root.", Some("systemd")), None);
        assert_eq!(change("Started controller", Some("kubelet")), None);
        assert_eq!(change("received signal; shutting down", None), Some(ChangeKind::Stopped));
        assert_eq!(change("successfully acquired lease <name>", None), Some(ChangeKind::Leader));
    }
}
