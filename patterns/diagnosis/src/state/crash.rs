//! Containers that exit, explained by their exit code and their last words.

use logweir_objects::{ContainerStatus, Exit, Object, Run};
use logweir_parsers::Level;
use logweir_patterns::Advice;
use logweir_patterns::failure::{Class, Failure};

use super::patient::Patient;
use super::{Context, Fault, Proof, kubectl, patient};
use crate::cluster::{Cluster, has_ended};
use crate::diagnose::member::Member;
use crate::parameters::{GOOD_RUN, LOOPING_RESTARTS, MOMENT, RECENT};
use crate::rollup::{Rollup, Sample, WriterId, cell};
use crate::time::elapsed;
use crate::wording;

/// The logs of one container whose ends are read: its last runs.
const RUNS: usize = 3;
/// Each is read a second time.
const MOST_ENDINGS: usize = 300;

pub(super) fn is_crashing(cx: &Context<'_, '_>, pod: &Object, status: &ContainerStatus) -> bool {
    let Some(exit) = status.exit() else { return false };
    // A container that was running when its node went down has this for an exit.
    if matches!(exit.reason.as_str(), "Unknown" | "ContainerStatusUnknown") {
        return false;
    }
    if matches!(status.run, Run::Ended(_)) {
        return if exit.is_success() {
            !status.is_init && status.restarts >= LOOPING_RESTARTS
        } else {
            status.restarts > 0 || exit.reason == "OOMKilled"
        };
    }
    let had_good_run = exit.started.zip(exit.finished).is_some_and(|(from, to)| elapsed(from, to) > GOOD_RUN);
    let is_routine =
        exit.finished.is_some_and(|time| cx.cluster.phases.at(time, cx.cluster.node_of(&pod.id)).is_some());
    let has_recovered = status.is_ready && !cx.is_within(exit.finished, RECENT / 5);
    cx.is_within(exit.finished, RECENT)
        && (exit.reason == "OOMKilled"
            || (patient::fatal_failure(cx, pod).is_some() && !(is_routine && has_recovered))
            || (!status.is_ready && status.restarts > 1)
            || (status.restarts >= LOOPING_RESTARTS && !had_good_run && !(is_routine && status.is_ready)))
}

/// The writers that are logs of this container, the latest first.
fn logs_of(rollup: &Rollup, writers: &[WriterId], status: &ContainerStatus, all: &[ContainerStatus]) -> Vec<WriterId> {
    let is_its = |writer: &WriterId| {
        let identity = &rollup.writers[*writer].identity;
        // A log that does not tell its container is named for its file.
        let is_unnamed = identity.pod.is_none() || !all.iter().any(|it| it.name == identity.component);
        identity.component == status.name || status.name.is_empty() || is_unnamed
    };
    let mut own: Vec<_> = writers.iter().copied().filter(is_its).collect();
    own.sort_by_key(|writer| std::cmp::Reverse(cell::span(&rollup.activity[*writer].cells).map(|span| span.last)));
    own.truncate(RUNS);
    own
}

/// The writers whose last records a rule may ask for.
pub(crate) fn wanted_endings(rollup: &Rollup, cluster: &Cluster<'_>) -> Vec<WriterId> {
    let mut wanted = Vec::new();
    for (pod, writers) in cluster.logs_by_pod(rollup) {
        let is_in_doubt = |status: &&ContainerStatus| match &status.run {
            Run::Ended(exit) => !exit.is_success() || status.restarts > 0,
            _ => !status.is_ready || status.last.as_ref().is_some_and(|exit| cluster.age(exit.finished) < Some(RECENT)),
        };
        let statuses = cluster.get(&pod).and_then(Object::pod).map_or(&[][..], |pod| &pod.statuses);
        wanted
            .extend(statuses.iter().filter(is_in_doubt).flat_map(|status| logs_of(rollup, &writers, status, statuses)));
    }
    wanted.truncate(MOST_ENDINGS);
    wanted
}

/// What a container said last.
pub(super) struct LastWords<'r> {
    writer: WriterId,
    sample: &'r Sample,
    /// The line that tells.
    text: &'r str,
    is_trouble: bool,
}

pub(super) fn has_last_words(cx: &Context<'_, '_>, patient: &Patient<'_, '_>) -> bool {
    last_words(cx, patient).is_some_and(|words| words.is_trouble)
}

fn last_words<'r>(cx: &Context<'_, 'r>, patient: &Patient<'_, 'r>) -> Option<LastWords<'r>> {
    let (rollup, status) = (cx.logs.rollup, patient.status?);
    let is_of_pod =
        |writer: &WriterId| cx.cluster.pod_of(&rollup.writers[*writer].identity).as_ref() == Some(&patient.object.id);
    let writers: Vec<_> = rollup.endings.keys().copied().filter(is_of_pod).collect();
    let of_log = |writer: WriterId| {
        let ending = rollup.endings.get(&writer)?;
        let last = ending.last().filter(|last| !wording::is_collectors(&last.statement))?;
        // The log of a run that goes on has no last words.
        let is_later = |exit: &Exit| exit.finished.is_some_and(|time| elapsed(time, last.ts) > MOMENT);
        if status.is_ready && cx.logs.is_timed(writer) && status.exit().is_some_and(is_later) {
            return None;
        }
        let near_the_end = ending.iter().filter(|sample| elapsed(sample.ts, last.ts) < RECENT / 20);
        let (sample, (weight, text)) =
            near_the_end.map(|sample| (sample, telling_line(sample))).max_by_key(|it| it.1.0)?;
        Some(LastWords { writer, sample, text, is_trouble: weight > 0 })
    };
    logs_of(rollup, &writers, status, &patient.pod.statuses)
        .into_iter()
        .rev()
        .filter_map(of_log)
        .max_by_key(|words| words.is_trouble)
}

/// The line of a record that may say why its program ended, and how likely it is to.
fn telling_line(sample: &Sample) -> (u8, &str) {
    let mut lines = sample.statement.lines().filter(|line| !line.trim().is_empty());
    let first = lines.next().unwrap_or_default();
    // What a program prints without its logger is joined to the record before it.
    let further = lines.rev().find(|line| !line.starts_with([' ', '\t']) && wording::tells_of_a_mishap(line));
    match (sample.kind.level, further) {
        (Some(Level::Fatal), _) => (3, first),
        (Some(Level::Error), _) => (2, first),
        (_, Some(line)) => (2, line),
        (None | Some(Level::Warn), _) if wording::tells_of_a_mishap(first) => (1, first),
        _ => (u8::from(Class::of(first).is_some()), first),
    }
}

pub(super) fn crashing<'r>(cx: &Context<'_, 'r>, patient: &Patient<'_, 'r>) -> Fault<'r> {
    let exit = patient.status.and_then(ContainerStatus::exit).cloned().unwrap_or_default();
    if exit.reason == "OOMKilled" {
        return out_of_memory(cx, patient);
    }
    let (container, restarts) = (patient.container(), patient.status.map_or(0, |status| status.restarts));
    let code = exit.code.map_or(String::new(), |code| format!(" with code {code}"));
    let mut fault = match has_ended(patient.object) {
        true => patient.fault("pod-failed", format!(" failed: {container} exited{code}")),
        false => patient.fault("container-crash-loop", format!(": {container} keeps exiting{code}")),
    };
    fault.crashes = Some(u64::from(restarts)).filter(|_| restarts >= LOOPING_RESTARTS);
    let words = last_words(cx, patient);
    let telling = words.as_ref().filter(|words| words.is_trouble);
    fault.evidence.extend(telling.map(|it| Proof::Record { writer: it.writer, sample: it.sample }));
    show_exit(&mut fault, patient);
    fault.evidence.extend(
        words.iter().filter(|it| !it.is_trouble).map(|it| Proof::Record { writer: it.writer, sample: it.sample }),
    );
    fault.shows_record(cx.remarks.saying(&patient.object.id, &["BackOff"]));

    let message = exit.message.lines().rev().find(|line| wording::tells_of_a_mishap(line));
    let said = telling.map(|words| words.text).or(message).or(exit.message.lines().next_back());
    let previous = if restarts > 0 { "--previous" } else { "" };
    let Some(said) = said else {
        let check = match &words {
            Some(_) => format!(
                "Its log ends without an error. Compare its command and settings in {} with what the image expects.",
                patient.describe()
            ),
            None => format!("Read its last words: {}.", patient.logs(previous)),
        };
        fault.advise(by_exit_code(&exit, patient), check);
        return fault;
    };
    fault.error = said.to_owned();
    fault.blame_callee(telling.map_or(said, |words| &words.sample.statement));
    let advice = telling.and_then(|words| cx.advice(words.sample));
    let (hint, check) = by_words(advice.or_else(|| Some(Failure::of(said)?.advice(&cx.scrubber.whole(said)))), patient);
    fault.advise(format!("It exits after saying {}. {hint}", cx.quoted(said)).trim_end(), check);
    if let Some(words) = telling {
        let is_of_workload = |it: &Member<'_>| {
            cx.cluster.workload_writing(&cx.logs.rollup.writers[it.series.writer].identity).as_ref()
                == Some(patient.workload)
        };
        let same = Member::all(cx.logs.rollup).filter(|it| it.kind.key == words.sample.kind);
        fault.records.extend(same.filter(is_of_workload));
    }
    fault
}

pub(super) fn show_exit<'r>(fault: &mut Fault<'r>, patient: &Patient<'_, 'r>) {
    let Some(status) = patient.status else { return };
    let mut parts = vec![format!("{} {}", patient.container(), patient.waiting().0).trim_end().to_owned()];
    if let Some(Exit { code, reason, message, .. }) = status.exit() {
        parts.extend(code.map(|code| format!("exit code {code}")));
        parts.extend([reason, message].into_iter().filter(|it| !it.is_empty()).cloned());
    }
    parts.push(crate::phrases::count(status.restarts.into(), "restart"));
    fault.shows(patient.object, &status.quote, parts.join(", "));
}

fn out_of_memory<'r>(cx: &Context<'_, 'r>, patient: &Patient<'_, 'r>) -> Fault<'r> {
    let mut fault =
        patient.fault("container-oom-killed", format!(": {} is killed for lack of memory", patient.container()));
    fault.crashes = patient.status.map(|status| u64::from(status.restarts)).filter(|it| *it >= LOOPING_RESTARTS.into());
    show_exit(&mut fault, patient);
    let limit = patient.spec().and_then(|spec| Some((spec, spec.resources.get("limits.memory")?)));
    let cause = match limit {
        Some((spec, limit)) => {
            fault.shows(patient.object, &spec.resources_quote, format!("its memory limit is {limit}"));
            format!(
                "It needs more than its memory limit of {limit}, so the kernel kills it (OOMKilled). The limit is too low, or the program leaks."
            )
        }
        None if patient.spec().is_some_and(|spec| !spec.resources.is_empty()) => {
            "The kernel kills it for lack of memory (OOMKilled). It has no memory limit, so its node ran out."
                .to_owned()
        }
        None => "The kernel kills it for lack of memory (OOMKilled): it passes its memory limit, or its node ran out."
            .to_owned(),
    };
    fault.shows_record(cx.remarks.saying(&patient.object.id, &["BackOff"]));
    let raise = kubectl::with(patient.workload, "set resources", "--limits=memory=SIZE");
    fault.advise(
        cause,
        format!(
            "Watch its use with {}, and raise the limit: {raise}.",
            kubectl::beside(patient.workload, "top pods --containers")
        ),
    );
    fault
}

fn by_exit_code(exit: &Exit, patient: &Patient<'_, '_>) -> String {
    let has_probe = patient.spec().is_none_or(|spec| spec.probes.iter().any(|probe| probe.kind != "Readiness"));
    match exit.code {
        Some(0) => "Its command finishes, and the pod's restartPolicy starts it again. A server must stay in the foreground, and a task belongs in a Job.",
        Some(126) => "Its command cannot be executed: it lacks the permission, or is no program.",
        Some(127) => "Its command, or a library that it needs, is not in the image.",
        Some(137) if has_probe => "It is killed by SIGKILL: after a failed liveness probe, or for lack of memory.",
        Some(137) => "It is killed by SIGKILL, most often for lack of memory.",
        Some(139 | 132 | 134 | 135) => "It dies of a fault in native code (a segmentation fault, an illegal instruction or an abort).",
        Some(143) => "It is told to stop by SIGTERM, most often after a failed liveness probe.",
        None => "The input does not tell how it ends: by an error of its own, for lack of memory, or after a failed liveness probe.",
        _ => "The program ends itself, and the input does not hold its reason.",
    }
    .to_owned()
}

/// What the words mean, if that is known, and what to check.
fn by_words(advice: Option<Advice>, patient: &Patient<'_, '_>) -> (String, String) {
    let spec = kubectl::with(patient.workload, "get", "-o yaml");
    let settings = patient
        .object
        .references
        .iter()
        .filter(|it| it.to.kind != "PersistentVolumeClaim" && !it.to.name.ends_with("root-ca.crt"));
    let settings: Vec<_> = settings.take(2).map(|it| format!("{} {}", it.to.kind, it.to.name)).collect();
    let sources = if settings.is_empty() { String::new() } else { format!(", and in {}", settings.join(" and ")) };
    match advice {
        Some(Advice { cause, check, .. }) => (cause, format!("{check} Its settings are in {spec}{sources}.")),
        None => {
            (String::new(), format!("Look for the argument, variable or setting behind that error in {spec}{sources}."))
        }
    }
}

/// An init container that does not finish.
pub(super) fn initializing<'r>(cx: &Context<'_, 'r>, patient: &Patient<'_, 'r>) -> Fault<'r> {
    let mut fault = patient.fault("pod-stuck-initializing", format!(": {} does not finish", patient.container()));
    let words = last_words(cx, patient);
    fault.evidence.extend(words.iter().map(|it| Proof::Record { writer: it.writer, sample: it.sample }));
    show_exit(&mut fault, patient);
    let cause = "Its other containers start only after it, and it most likely waits for something";
    match words {
        Some(words) => {
            fault.blame_callee(&words.sample.statement);
            fault.advise(
                format!("{cause}. It last said {}.", cx.quoted(words.text)),
                format!("Read its command in {}.", patient.describe()),
            );
        }
        None => fault.advise(format!("{cause}."), format!("See what for: {}.", patient.logs(""))),
    }
    fault
}
