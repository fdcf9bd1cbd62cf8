//! One finding, which opens to its facts, charts and evidence.

use askama::Template;
use logweir_diagnosis::{Evidence, Finding, ObjectRef, Report};

use super::charts::Figure;
use super::prose::Prose;
use crate::words::{self, Clock, Names};

/// The addresses of a server that has the records.
pub trait Links {
    fn finding(&self, finding: &Finding) -> String;
    fn object(&self, object: &ObjectRef, cluster: Option<&str>) -> String;
    fn line(&self, source: &str, line: i64) -> String;
}

#[derive(Template)]
#[template(path = "entry.html")]
pub struct Entry<'a> {
    finding: &'a Finding,
    report: &'a Report,
    links: Option<&'a dyn Links>,
    clock: Clock,
    /// Its number, unless it needs no action.
    label: String,
    pub(super) is_open: bool,
    /// It does without charts, SQL and the records around its evidence.
    pub(super) is_brief: bool,
}

/// A fact as it is first shown, and in full if that is more.
struct Fact {
    label: &'static str,
    text: String,
    whole: Option<String>,
}

pub(super) fn role(finding: &Finding) -> &'static str {
    match finding.symptom_of {
        Some(_) => "symptom",
        None if finding.reason.needs_action() => "cause",
        None => "minor",
    }
}

impl<'a> Entry<'a> {
    /// It is closed. `label` is its number, if it has one.
    pub fn new(finding: &'a Finding, label: Option<String>, report: &'a Report, links: Option<&'a dyn Links>) -> Self {
        Entry::with_clock(finding, label, report, links, Clock::of(report))
    }

    pub(super) fn with_clock(
        finding: &'a Finding,
        label: Option<String>,
        report: &'a Report,
        links: Option<&'a dyn Links>,
        clock: Clock,
    ) -> Self {
        Entry { finding, report, links, clock, label: label.unwrap_or_default(), is_open: false, is_brief: false }
    }

    fn anchor(&self) -> String {
        if self.label.is_empty() { format!("o-{}", self.finding.id) } else { format!("f{}", self.label) }
    }

    fn badges(&self) -> Vec<&'static str> {
        let reason = Some(words::reason(self.finding)).filter(|_| !self.finding.reason.needs_action());
        reason.into_iter().chain(words::badges(self.finding)).collect()
    }

    /// What the filter looks at: all that it concerns, in full, and not the replicas that lack it.
    fn searched(&self) -> String {
        let it = self.finding;
        let evidence = [&it.evidence].into_iter().chain(&it.more_evidence);
        let texts = [&it.id, &it.title].into_iter().chain([&it.cluster, &it.cause, &it.error].into_iter().flatten());
        let texts = texts
            .chain([&it.hosts, &it.pods, &it.components].into_iter().flatten().map(|named| &named.name))
            .chain(it.named.iter().map(|mention| &mention.name))
            .chain(it.labels.values())
            .chain(evidence.flat_map(|evidence| [&evidence.source, &evidence.text]));
        let objects = it.subject.iter().chain(&it.affected).map(ToString::to_string);
        let badges = self.badges().into_iter().map(str::to_owned);
        texts.cloned().chain(objects).chain(badges).collect::<Vec<_>>().join(" ").to_lowercase()
    }

    fn cause(&self) -> Option<&Finding> {
        self.report.findings.iter().find(|cause| Some(&cause.id) == self.finding.symptom_of.as_ref())
    }

    fn facts(&self) -> Vec<Fact> {
        let both =
            self.clock.facts(self.finding, Names::Few).into_iter().zip(self.clock.facts(self.finding, Names::All));
        both.map(|((label, text), (_, whole))| Fact { label, whole: (whole != text).then_some(whole), text }).collect()
    }

    fn origin(&self) -> &'static str {
        match self.finding {
            Finding { signature: Some(_), .. } => "Signature",
            Finding { is_title_quoted: true, .. } => "Template",
            _ => "Rule",
        }
    }

    /// Each with its host, if it is an address that may be followed.
    fn references(&self) -> impl Iterator<Item = (&String, Option<&str>)> {
        self.finding.references.iter().map(|it| (it, it.strip_prefix("https://").and_then(|it| it.split('/').next())))
    }

    fn figures(&self) -> Vec<Figure> {
        let Finding { chart, close_up, timed, .. } = self.finding;
        let charts =
            [(chart, "All of the logs")].into_iter().chain(close_up.iter().map(|it| (it, "Around the episode")));
        let is_shown = *timed && chart.counts.len() > 1 && !self.is_brief;
        charts.filter(|_| is_shown).map(|(chart, name)| Figure::new(chart, name, self.clock)).collect()
    }

    /// Each with the address of its line. Of state, no more lines are kept than it shows.
    fn evidence(&self) -> Vec<(&Evidence, Option<String>)> {
        let state = self.report.findings.iter().chain([self.finding]).flat_map(|it| &it.lines.state);
        let address = |it: &Evidence| {
            let is_state = || state.clone().any(|state| state.source == it.source && state.line == it.line);
            Some(self.links.filter(|_| !is_state())?.line(&it.source, it.line?))
        };
        let more = self.finding.more_evidence.iter().filter(|_| !self.is_brief);
        [&self.finding.evidence].into_iter().chain(more).map(|it| (it, address(it))).collect()
    }

    fn command(&self) -> String {
        words::show_command(self.report, self.finding).join(" ")
    }
}
