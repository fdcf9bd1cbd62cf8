//! All that a report shows: the verdict, the chains of cause, the timeline and the entries.

use askama::Template;
use logweir_diagnosis::{Finding, PAGE_ENTRIES, Report, numbering};

use super::baseline::Baseline;
use super::chain::Chain;
use super::charts::{Axis, Extent, Strip};
use super::entry::{Entry, Links, role};
use super::folded::Folded;
use super::prose::Prose;
use crate::family::families;
use crate::words::{self, Clock};

const CHAINS: usize = 8;
const TIMELINE_ROWS: usize = 14;

#[derive(Template)]
#[template(path = "problems.html")]
pub struct Problems<'a> {
    report: &'a Report,
    links: Option<&'a dyn Links>,
    clock: Clock,
    /// The worst of those that are shown, with its number.
    lead: Option<(&'a Finding, String)>,
    /// How many findings are not wanted.
    unwanted: u64,
    chains: Vec<Chain>,
    timeline: Option<Timeline>,
    findings: Folded<Entry<'a>>,
    baseline: Option<Baseline<'a>>,
    other: Folded<Entry<'a>>,
}

struct Timeline {
    /// What changed just before the first finding, and where that is, in percent.
    changes: Vec<(String, f64)>,
    rows: Vec<Course>,
    more: usize,
    axis: Axis,
}

struct Course {
    label: String,
    role: &'static str,
    cluster: String,
    title: Prose,
    strip: Strip,
    count: u64,
}

impl<'a> Problems<'a> {
    /// It shows the problems of which a finding `is_wanted`, under the numbers that they have in the whole report.
    pub fn new(
        report: &'a Report,
        all: bool,
        links: Option<&'a dyn Links>,
        is_wanted: &dyn Fn(&Finding) -> bool,
    ) -> Self {
        let (clock, mut labels) = (Clock::of(report), numbering::labels(report).into_iter());
        let (mut findings, mut chains) = (Vec::new(), Vec::new());
        for (number, family) in (1..).zip(families(&report.findings)) {
            let members: Vec<_> = family.members().zip(labels.by_ref()).collect();
            if family.members().any(is_wanted) {
                findings.extend(members);
                chains
                    .extend((!family.symptoms.is_empty() && chains.len() < CHAINS).then(|| Chain::of(&family, number)));
            }
        }
        let lead = findings.first().cloned();
        let entry = |finding, label: Option<String>, is_brief| {
            let is_open = label.is_some() && label.as_ref() == lead.as_ref().map(|(_, label)| label);
            let mut entry = Entry::with_clock(finding, label, report, links, clock);
            (entry.is_open, entry.is_brief) = (is_open, is_brief);
            entry
        };
        let (other, room) =
            (report.other.iter().filter(|it| is_wanted(it)), PAGE_ENTRIES.saturating_sub(findings.len()));
        let mut other = Folded::new(other.collect(), room, all, |it, is_brief| entry(it, None, is_brief));
        other.left_out += report.other_omitted;
        Problems {
            report,
            links,
            clock,
            unwanted: (report.findings.len() - findings.len()) as u64,
            chains,
            timeline: Timeline::of(&findings[..findings.len().min(PAGE_ENTRIES)], clock),
            findings: Folded::new(findings, PAGE_ENTRIES, all, |(it, label), is_brief| {
                entry(it, Some(label), is_brief)
            }),
            baseline: report.baseline.as_ref().map(|it| Baseline::new(it, all)),
            other,
            lead,
        }
    }

    fn tone(&self) -> &'static str {
        match self.report.findings[..] {
            [] if words::is_well(self.report) => "well",
            [] => "",
            _ => "sick",
        }
    }

    fn scope(&self) -> String {
        let baseline = self.report.baseline.as_ref().map(words::baseline);
        let parts = words::clusters(self.report).into_iter().chain([words::scope(self.report)]).chain(baseline);
        parts.collect::<Vec<_>>().join(" · ")
    }

    fn sections(&self) -> [(&'static str, &Folded<Entry<'a>>); 2] {
        [("Findings", &self.findings), ("Seen, but needs no action", &self.other)]
    }
}

impl Timeline {
    fn of(findings: &[(&Finding, String)], clock: Clock) -> Option<Timeline> {
        let mut rows: Vec<_> = findings.iter().enumerate().filter(|(_, (it, _))| it.timed && it.count > 0).collect();
        let whole = Extent::covering(&rows.iter().map(|(_, (it, _))| &it.chart).collect::<Vec<_>>())?;
        // One cause with many symptoms must not push the other causes off the timeline.
        rows.sort_by_key(|(_, (it, _))| (it.symptom_of.is_some(), it.signature.is_none()));
        let more = rows.split_off(rows.len().min(TIMELINE_ROWS)).len();
        rows.sort_by_key(|(at, _)| *at);
        let changes = findings.first()?.0.changes.iter().map(|it| (clock.change(it), whole.place(it.ts.as_second())));
        let course = |(_, (finding, label)): (usize, &(&Finding, String))| Course {
            label: label.clone(),
            role: role(finding),
            cluster: words::in_cluster(finding.cluster.as_deref(), ""),
            title: Prose::title(finding),
            strip: Strip::within(&finding.chart, whole),
            count: finding.count,
        };
        Some(Timeline {
            changes: changes.collect(),
            rows: rows.into_iter().map(course).collect(),
            more,
            axis: whole.axis(),
        })
    }
}
