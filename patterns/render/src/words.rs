//! The sentences of a report, as plain text that each format still has to escape.

use foldhash::HashMap;
use jiff::Timestamp;
use logweir_diagnosis::phrases::{UNNAMED_CLUSTER, shell_word};
pub(crate) use logweir_diagnosis::phrases::{count, duration, number, sparkline};

use crate::family::{Family, families, is_lasting};
use logweir_diagnosis::{
    Change, ChangeKind, ClusterPart, ClusterSummary, Comparison, Difference, Evidence, Finding, Mute, Named, Noun,
    Reason, Report, Severity,
};

fn seconds_between(from: Timestamp, to: Timestamp) -> i64 {
    to.as_second() - from.as_second()
}

pub(crate) fn format_time(time: Timestamp, format: &str) -> String {
    time.strftime(format).to_string()
}

pub fn verdict(report: &Report) -> String {
    let families = families(&report.findings);
    let symptoms = report.findings.len() - families.len();
    let going = families.iter().filter(|family| family.members().any(|finding| finding.active && is_lasting(finding)));
    let state = match going.count() {
        0 if families.iter().all(Family::is_over) => "; now over".to_owned(),
        0 => String::new(),
        going if going == families.len() => "; still going".to_owned(),
        going => format!("; {going} still going"),
    };
    if let Some(excerpt) = report.excerpt {
        return format!("Problem {} of {}{state}", excerpt.number, excerpt.of);
    }
    let summary = &report.summary;
    match (families.len() as u64, symptoms as u64) {
        _ if summary.records == 0 && summary.cluster.is_none() => "No records to judge".to_owned(),
        (0, _) if !summary.conclusive => "No problem found, but too little was understood to rule one out".to_owned(),
        (0, _) if report.other.iter().any(|it| it.muted.is_some()) => "Nothing is wrong but what is muted".to_owned(),
        (0, _) if report.baseline.is_some() => "Nothing is wrong that the baseline does not have".to_owned(),
        (0, _) => "Nothing is wrong".to_owned(),
        (problems, _) if summary.cluster.is_some() && summary.conclusive && families.iter().all(Family::is_over) => {
            format!("Nothing is broken now; {} earlier", count(problems, "problem"))
        }
        (problems, 0) => count(problems, "problem") + &state,
        (problems, symptoms) => {
            format!("{}, followed by {}{state}", count(problems, "problem"), count(symptoms, "symptom"))
        }
    }
}

pub(crate) fn is_well(report: &Report) -> bool {
    report.findings.is_empty() && report.summary.conclusive
}

/// A line for each cluster that has a name or a state.
pub fn clusters(report: &Report) -> Vec<String> {
    let summary = &report.summary;
    if summary.clusters.is_empty() {
        return summary.cluster.iter().map(state).collect();
    }
    let line = |part: &ClusterPart| {
        let problems = report.findings.iter().filter(|it| it.symptom_of.is_none() && it.cluster == part.name).count();
        let mut facts = vec![count(problems as u64, "problem"), count(part.records, "record")];
        facts.extend(part.state.as_ref().map(state));
        format!("Cluster {}: {}", part.name.as_deref().unwrap_or(UNNAMED_CLUSTER), facts.join(", "))
    };
    summary.clusters.iter().map(line).collect()
}

/// `text` after the name of its cluster, for a list that has one line for each entry.
pub(crate) fn in_cluster(cluster: Option<&str>, text: &str) -> String {
    cluster.map_or_else(|| text.to_owned(), |name| format!("[{name}] {text}"))
}

/// The cluster's version, its size, and when its state was collected.
fn state(cluster: &ClusterSummary) -> String {
    let share = |ready: usize, all: usize, noun| (all > 0).then(|| format!("{ready}/{all} {noun}s ready"));
    let mut parts: Vec<_> = cluster.version.iter().cloned().collect();
    parts.extend(share(cluster.nodes_ready, cluster.nodes, "node").into_iter().chain(share(
        cluster.pods_ready,
        cluster.pods,
        "pod",
    )));
    parts.extend(parts.is_empty().then(|| count(cluster.objects as u64, "object")));
    parts.extend(cluster.collected.map(|time| format_time(time, "at %Y-%m-%d %H:%M")));
    parts.join(", ")
}

/// Whether an entry that needs no action is only counted, unless all are asked for.
pub(crate) fn is_routine(reason: Reason) -> bool {
    matches!(
        reason,
        Reason::Installation | Reason::Upgrade | Reason::Boot | Reason::Rollout | Reason::Chatter | Reason::Collector
    )
}

/// How many kinds of message are routine, and why.
pub(crate) fn routine(report: &Report) -> Option<(usize, String)> {
    let counts = report.other_by_reason.iter().filter(|(reason, _)| is_routine(*reason));
    let part = |(reason, amount): &(Reason, usize)| {
        let origin = match reason {
            Reason::Installation => "from the installation",
            Reason::Upgrade => "from an upgrade",
            Reason::Boot => "from the boot of nodes",
            Reason::Rollout => "from rollouts",
            Reason::Collector => "from the collector",
            _ => "that healthy programs keep writing",
        };
        format!("{} {origin}", number(*amount as u64))
    };
    let parts: Vec<_> = counts.clone().map(part).collect();
    (!parts.is_empty())
        .then(|| (counts.map(|(_, amount)| amount).sum(), format!("Routine messages: {}.", parts.join(", "))))
}

/// What was read.
pub fn scope(report: &Report) -> String {
    let summary = &report.summary;
    if summary.records == 0 && summary.cluster.is_some() {
        return "No logs or Events".to_owned();
    }
    let amount = format!("{} in {}", count(summary.records, "record"), count(summary.sources as u64, "log"));
    let Some((first, last)) = summary.first_ts.zip(summary.last_ts) else { return amount };
    let (full, length) = ("%Y-%m-%d %H:%M:%S", seconds_between(first, last));
    if length == 0 && report.findings.iter().chain(&report.other).any(|entry| !entry.timed) {
        return amount;
    } else if length == 0 {
        return format!("{amount}, {} UTC", format_time(first, full));
    }
    let end = format_time(last, if Clock::of(report).is_one_day { "%H:%M:%S" } else { "%Y-%m-%d %H:%M" });
    let start = format_time(first, if Clock::of(report).is_one_day { full } else { "%Y-%m-%d %H:%M" });
    format!("{amount}, {start} to {end} UTC ({})", duration(length))
}

/// The report's notes, and what was not read.
pub fn notes(report: &Report) -> Vec<String> {
    let (faults, left_out): (Vec<_>, Vec<_>) = report.summary.skipped.iter().partition(|skipped| skipped.fault);
    let mut notes: Vec<_> =
        faults.iter().take(5).map(|it| format!("Not read in full: {}: {}", it.source, it.reason)).collect();
    if faults.len() > 5 {
        notes.push(format!("Not read in full: {} more, which `logweir sources` lists.", faults.len() - 5));
    }
    notes.extend(rules(report));
    notes.extend(report.summary.notes.iter().cloned());
    // A bundle is full of empty logs and lists, and nothing is missed with those.
    let left_out: Vec<_> = left_out
        .into_iter()
        .filter(|it| {
            it.reason != "empty" && !it.reason.ends_with(" without objects") && !it.reason.ends_with("are empty")
        })
        .collect();
    if !left_out.is_empty() {
        notes.push(format!("Left out: {}; `logweir sources` says why.", count(left_out.len() as u64, "file")));
    }
    notes
}

/// Which rules file was used, and a sentence for each of its rules that muted something.
fn rules(report: &Report) -> Vec<String> {
    let Some(file) = &report.summary.rules else { return Vec::new() };
    let mut muted: Vec<_> = report.other.iter().filter_map(|it| Some((it.muted.as_ref()?, it))).collect();
    muted.sort_by_key(|(mute, _)| mute.line);
    let sentence = |same: &[(&Mute, &Finding)]| {
        let (mute, first) = same[0];
        let more = if same.len() > 1 { format!(" and {} more", same.len() - 1) } else { String::new() };
        let end = mute.until.map_or("with no end".to_owned(), |it| format_time(it, "until %Y-%m-%d %H:%M UTC"));
        let why = mute.why.as_ref().map(|why| format!(": {}", why.trim_end_matches('.'))).unwrap_or_default();
        let unnumbered = first.id.trim_end_matches(|c: char| c.is_ascii_digit()).strip_suffix('-');
        let id = first.signature.as_deref().or(unnumbered).unwrap_or(&first.id);
        format!("{file}:{} mutes {id}{more}, {end}{why}.", mute.line)
    };
    match muted.is_empty() {
        true => vec![format!("The rules of {file} were used, and muted nothing.")],
        false => muted.chunk_by(|a, b| a.0.line == b.0.line).map(sentence).collect(),
    }
}

pub(crate) fn reason(finding: &Finding) -> &'static str {
    match finding.reason {
        Reason::Flood => "flood",
        Reason::Persistent => "persistent",
        Reason::Fatal => "fatal",
        Reason::Decisive => "one record is enough",
        Reason::Repeated => "repeated",
        Reason::JustBegun => "just begun",
        Reason::ShortLog => "log too short to judge",
        Reason::Related => "brief",
        Reason::StartUp => "start-up",
        Reason::Burst if finding.count == 1 => "once",
        Reason::Burst => "brief",
        Reason::Sporadic => "sporadic",
        Reason::Harmless => "harmless",
        Reason::Usual => "as usual",
        Reason::State => "state",
        Reason::Installation => "install",
        Reason::Upgrade => "upgrade",
        Reason::Boot => "boot",
        Reason::Rollout => "rollout",
        Reason::Chatter => "chatter",
        Reason::Collector => "collector",
        Reason::Latent => "latent",
        Reason::Threshold => "threshold",
        Reason::BelowThreshold => "too few",
        Reason::Silent => "silent",
        Reason::Muted => "muted",
        _ => "seen",
    }
}

/// What kind of trouble it is, in a word or two each.
pub fn badges(finding: &Finding) -> Vec<&'static str> {
    let is_lasting = is_lasting(finding);
    let badges = [
        (finding.severity == Severity::Critical, "critical"),
        (finding.flood, "flood"),
        (finding.crashes.is_some(), "crash loop"),
        (finding.crashes.is_none() && finding.level == Some("fatal"), "fatal"),
        (finding.baseline_count == Some(0), "not in the baseline"),
        (is_lasting && finding.active, "still going"),
        (is_lasting && finding.cut_off, "until its log ends"),
        (is_lasting && !finding.active && !finding.cut_off && finding.reason.needs_action(), "ended"),
    ];
    badges.into_iter().filter(|(holds, _)| *holds).map(|(_, badge)| badge).collect()
}

pub fn place(evidence: &Evidence) -> String {
    evidence.line.map_or_else(|| evidence.source.clone(), |line| format!("{}:{line}", evidence.source))
}

/// A signature knows what usually lies behind its records. A rule on state has seen it.
pub(crate) fn cause_label(finding: &Finding) -> &'static str {
    if matches!(finding.reason, Reason::State | Reason::Silent) { "Cause" } else { "Usual cause" }
}

/// What to do about a finding.
pub fn check(finding: &Finding) -> &str {
    finding.check.as_deref().unwrap_or("No signature knows this. Read its lines, and what was logged just before them.")
}

/// The words of the command that shows a finding's lines, each quoted for a shell.
pub(crate) fn show_command(report: &Report, finding: &Finding) -> Vec<String> {
    let mut words = vec!["logweir show".to_owned()];
    words.extend(report.arguments.iter().map(|argument| shell_word(argument)));
    words.extend(report.arguments.is_empty().then(|| "INPUT".to_owned()));
    words.push(format!("--finding {}", shell_word(&finding.id)));
    words.extend(finding.check.is_none().then(|| "--context 3".to_owned()));
    words
}

/// The subject, unless the title names it.
pub(crate) fn subject(finding: &Finding) -> Option<String> {
    finding.subject.as_ref().filter(|it| !finding.title.contains(&it.name)).map(ToString::to_string)
}

/// A symptom stands under its cause, which has named the cluster.
pub(crate) fn cluster_of_problem(finding: &Finding) -> Option<String> {
    finding.cluster.as_ref().filter(|_| finding.symptom_of.is_none()).map(|name| format!("cluster {name}"))
}

/// The three lists of a comparison that have entries, under their headings.
pub(crate) fn differences(comparison: &Comparison) -> impl Iterator<Item = (&'static str, &[Difference])> {
    let lists =
        [("New", &comparison.new), ("Much more frequent", &comparison.more_frequent), ("Gone", &comparison.gone)];
    lists.into_iter().filter(|(_, list)| !list.is_empty()).map(|(heading, list)| (heading, list.as_slice()))
}

/// For each row, given as it reads and with its id: the start of the id if another row reads the same, else nothing.
pub(crate) fn marks(rows: &[(String, &str)]) -> Vec<String> {
    let mut counts: HashMap<&str, usize> = HashMap::default();
    for (reading, _) in rows {
        *counts.entry(reading).or_default() += 1;
    }
    let mark = |(reading, id): &(String, &str)| match counts[reading.as_str()] {
        1 => String::new(),
        _ => format!(" ({})", &id[..id.floor_char_boundary(8)]),
    };
    rows.iter().map(mark).collect()
}

/// Each difference with its mark, for a format that shows the whole of `template`.
pub(crate) fn marked(differences: &[Difference]) -> impl Iterator<Item = (&Difference, String)> {
    let rows: Vec<_> = differences.iter().map(|it| (template(it), it.template_id.as_str())).collect();
    differences.iter().zip(marks(&rows))
}

/// The header's line on the baseline.
pub(crate) fn baseline(comparison: &Comparison) -> String {
    let changes = differences(comparison).map(|(_, list)| list.len()).sum::<usize>() + comparison.omitted;
    format!("Against a baseline of {}: {}", count(comparison.records, "record"), count(changes as u64, "difference"))
}

pub(crate) fn template(difference: &Difference) -> String {
    in_cluster(difference.cluster.as_deref(), &difference.template)
}

pub(crate) fn difference_amount(difference: &Difference) -> String {
    match difference.factor {
        Some(factor) => format!("{} ({factor:.0}×)", number(difference.count)),
        None if difference.count == 0 => format!("was {}", number(difference.baseline_count)),
        None => number(difference.count),
    }
}

/// Tells times as briefly as the length of the logs allows.
#[derive(Clone, Copy)]
pub struct Clock {
    is_one_day: bool,
    is_one_year: bool,
    end: Option<Timestamp>,
}

impl Clock {
    pub fn of(report: &Report) -> Clock {
        let timed = || report.findings.iter().filter(|finding| finding.timed);
        let first = timed().map(|finding| finding.onset).chain(report.summary.first_ts).min();
        let last = timed().map(|finding| finding.end).chain(report.summary.last_ts).max();
        let same = |format| first.map(|it| format_time(it, format)) == last.map(|it| format_time(it, format));
        Clock { is_one_day: same("%F"), is_one_year: same("%Y"), end: report.summary.last_ts }
    }

    pub(crate) fn time(self, time: Timestamp) -> String {
        let format = match self {
            Clock { is_one_day: true, .. } => "%H:%M:%S",
            Clock { is_one_year: true, .. } => "%b %d %H:%M:%S",
            _ => "%Y-%m-%d %H:%M:%S",
        };
        format_time(time, format)
    }

    /// The labelled facts that come before the evidence.
    pub fn facts(self, finding: &Finding, names: Names) -> Vec<(&'static str, String)> {
        let unaffected: Vec<_> = finding.unaffected.iter().chain(&finding.unaffected_hosts).cloned().collect();
        let is_of_state = matches!(finding.reason, Reason::State | Reason::Latent | Reason::Silent)
            || finding.reason == Reason::Muted && finding.count == 0;
        let of_records = |text: String| if is_of_state { String::new() } else { text };
        let affected = finding.affected.iter().map(|it| format!("{} {}", it.kind, it.name));
        let mut facts = vec![
            ("Cluster", finding.cluster.clone().unwrap_or_default()),
            ("Subject", subject(finding).unwrap_or_default()),
            ("When", self.when(finding)),
            ("How many", if is_of_state { amount_of_state(finding) } else { amount(finding) }),
            ("Where", of_records(whereabouts(finding, names))),
            ("Not in", names.list(unaffected)),
            ("Affects", if is_of_state { names.list(affected.collect()) } else { String::new() }),
            ("About", of_records(mentions(finding, names))),
        ];
        let labels: Vec<_> = finding.labels.iter().map(|(name, value)| format!("{name}={value}")).collect();
        facts.push(("Labels", labels.join(", ")));
        facts.extend(finding.changes.iter().map(|change| ("Before", self.change(change))));
        facts.retain(|(_, text)| !text.is_empty());
        facts
    }

    fn when(self, finding: &Finding) -> String {
        if !finding.timed {
            return String::new();
        }
        let (onset, length) = (self.time(finding.onset), seconds_between(finding.onset, finding.end));
        let ago = self.end.map_or(0, |end| seconds_between(finding.end, end));
        if matches!(finding.reason, Reason::State | Reason::Silent) && finding.active {
            return if length == 0 { String::new() } else { format!("since {onset} ({})", duration(length)) };
        }
        let mut text = match length {
            0 => format!("at {onset}"),
            _ if finding.reason == Reason::ShortLog => format!("{onset} to {}", self.time(finding.end)),
            _ if finding.active => format!("since {onset} ({}), last at {}", duration(length), self.time(finding.end)),
            _ => format!("{onset} to {} ({})", self.time(finding.end), duration(length)),
        };
        if finding.cut_off {
            text += &format!(", when its log ends; other logs go on for {}", duration(ago));
        } else if !finding.active && ago >= 30 {
            text += &format!(", {} before the logs end", duration(ago));
        }
        if finding.under_way {
            let is_flood = finding.floods.first().is_some_and(|flood| flood.under_way);
            text += &format!(
                "; {} already under way when the log begins",
                if is_flood { "the flood was" } else { "it was" }
            );
        }
        if finding.first_seen < finding.onset {
            text += &format!("; first seen {}", self.time(finding.first_seen));
        }
        if finding.last_seen > finding.end {
            text += &format!("; last seen {}", self.time(finding.last_seen));
        }
        text
    }

    /// A symptom's count and times in one line.
    pub fn outline(self, finding: &Finding) -> String {
        let share =
            if finding.episode_count < finding.count { number(finding.episode_count) + " of " } else { String::new() };
        let mut parts: Vec<_> =
            (finding.count > 0).then(|| share + &count(finding.count, "record")).into_iter().collect();
        parts.extend(finding.period_seconds.map(period));
        if finding.timed {
            let (onset, end) = (self.time(finding.onset), self.time(finding.end));
            parts.push(match onset == end {
                true => format!("at {onset}"),
                false if finding.active => format!("since {onset}"),
                false => format!("{onset} to {end}"),
            });
        }
        let writer = finding.components.first().filter(|_| finding.reason != Reason::State).map(|it| it.name.clone());
        let workload = subject(finding).filter(|_| !finding.pods.is_empty() || finding.reason == Reason::State);
        parts.extend(workload.or(writer).map(|place| format!("in {place}")));
        parts.extend(cluster_of_problem(finding));
        parts.join(", ")
    }

    pub(crate) fn change(self, change: &Change) -> String {
        let what = match change.kind {
            ChangeKind::Stopped | ChangeKind::Started if change.writer.starts_with("systemd") => "",
            ChangeKind::Stopped => " stopped",
            ChangeKind::Started => " started",
            ChangeKind::Leader => " saw a change of leader",
            ChangeKind::Silent => " fell silent",
            _ => " changed",
        };
        let words = change.text.as_ref().map_or_else(String::new, |text| format!(": \"{text}\""));
        let until = change.until.map_or_else(String::new, |until| format!(", back at {}", self.time(until)));
        format!("{} {}{what}{words}{until}", self.time(change.ts), change.writer)
    }
}

fn amount_of_state(finding: &Finding) -> String {
    let restarts = finding.crashes.map(|crashes| count(crashes, "restart"));
    let records = (finding.count > 1).then(|| format!("told {} times in Events and logs", number(finding.count)));
    restarts.into_iter().chain(records).collect::<Vec<_>>().join("; ")
}

fn amount(finding: &Finding) -> String {
    let mut text = count(finding.count, "record");
    match (finding.errors, finding.level) {
        (0, Some(level)) => text += &format!(" at {level}"),
        (0, None) => {}
        (errors, Some(level)) if errors == finding.count => {
            text += &format!(" at {}", if finding.crashes.is_some() { level } else { "error" })
        }
        (errors, _) => text += &format!(", {} of them errors", number(errors)),
    }
    if finding.episodes > 1 && finding.episode_count < finding.count {
        text +=
            &format!("; {} episodes, {} in this one", number(finding.episodes as u64), number(finding.episode_count));
    } else if finding.episode_count < finding.count {
        text += &format!("; {} in this episode", number(finding.episode_count));
    }
    if let Some(rate) = finding.rate_per_hour.filter(|_| seconds_between(finding.onset, finding.end) >= 30) {
        let rate = if rate < 10.0 { format!("{rate:.1}") } else { number(rate.round() as u64) };
        text += &format!("; {rate} an hour");
        match finding.period_seconds {
            Some(seconds) => text += &format!(", {}", period(seconds)),
            None => text += &format!(", peak {} a minute", number(finding.peak_per_minute)),
        }
    }
    if let Some(crashes) = finding.crashes {
        text += &format!("; crashed {} times", number(crashes));
    }
    if let Some(then) = finding.baseline_count.filter(|then| *then > 0) {
        text += &format!("; {} in the baseline", number(then));
    }
    text
}

fn period(seconds: f64) -> String {
    format!("every {}", duration(seconds.round() as i64))
}

fn whereabouts(finding: &Finding, listed: Names) -> String {
    let names = |named: &[Named]| listed.list(named.iter().map(|it| it.name.clone()).collect());
    let is_implied = |component: &Named| finding.pods.iter().any(|pod| pod.name.starts_with(&component.name));
    let pods = format!("pod{} {}", if finding.pods.len() == 1 { "" } else { "s" }, names(&finding.pods));
    let mut text = match finding.pods.len() {
        0 => names(&finding.components),
        _ if finding.components.iter().all(is_implied) => pods,
        _ => format!("{} in {pods}", names(&finding.components)),
    };
    if !finding.hosts.is_empty() {
        text += &format!(" on {}", names(&finding.hosts));
    }
    text
}

fn mentions(finding: &Finding, names: Names) -> String {
    // A name that few of the records have does not say what they are about.
    let shown = finding
        .named
        .iter()
        .filter(|mention| mention.count > finding.count / 50 && (mention.count > 1 || finding.count < 5))
        .map(|mention| {
            let noun = match mention.kind {
                Noun::Pod => "pod ",
                Noun::Node => "node ",
                _ => "",
            };
            format!("{noun}{} ({})", mention.name, number(mention.count))
        });
    let shown: Vec<_> = shown.collect();
    match names {
        Names::Few if shown.len() > 3 => shown[..3].join(", ") + " and others",
        _ => shown.join(", "),
    }
}

/// How much of a list of names is told.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Names {
    Few,
    All,
}

impl Names {
    fn list(self, names: Vec<String>) -> String {
        match self {
            Names::Few if names.len() > 4 => {
                format!("{} and {} more", names[..3].join(", "), number(names.len() as u64 - 3))
            }
            _ => names.join(", "),
        }
    }
}
