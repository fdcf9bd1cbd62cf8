//! Turns a ranked problem into the finding that a reader sees. All text from the input passes through `Scrubber` here.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use logweir_objects::ObjectRef;
use logweir_parsers::Level;
use logweir_patterns::{Catalogue, innermost_error};

use crate::diagnose::changes::{Changes, Moment};
use crate::diagnose::episode::{self, Episode};
use crate::diagnose::group::SeriesSlice;
use crate::diagnose::judge::Case;
use crate::diagnose::logs::Logs;
use crate::diagnose::problem::Problem;
use crate::diagnose::replicas::Replicas;
use crate::model::{Change, Chart, Evidence, Finding, Flood, Lines, Mention, Named, Neighbour, Noun, Reason, Severity};
use crate::quote::EvidenceRecord;
use crate::record_sets;
use crate::reproduce::{self, SignedTemplates};
use crate::rollup::cell::{self, Cell};
use crate::rollup::{Identity, Sample, WriterId};
use crate::scrub::{Scrubber, shortened};
use crate::state::{Fault, Impact, Proof};
use crate::time::{Nanos, SECOND, Span, Time, elapsed, timestamp};

const CHART_STEPS: i64 = 60;
const NAMES_SHOWN: usize = 10;
const AFFECTED_SHOWN: usize = 200;
const MORE_EVIDENCE: usize = 4;
const PROOFS_SHOWN: usize = 20;
const EVIDENCE_CHARS: usize = 4000;
const NEIGHBOUR_CHARS: usize = 600;

/// The record that is a problem's evidence, unless that is state.
pub(crate) fn evidence_record<'r>(problem: &Problem<'r>, logs: &Logs<'r>) -> Option<EvidenceRecord<'r>> {
    match problem.fault.as_ref().map(|fault| fault.evidence.first()) {
        Some(Some(Proof::Record { writer, sample })) => Some(EvidenceRecord::of_record(*writer, sample)),
        Some(_) => None,
        None => Some(EvidenceRecord::of(evidence_slice(problem.case.as_ref()?), logs.rollup)),
    }
}

/// The episode's first record at its highest level; without a signature, one that fails as most of them do.
fn evidence_slice<'r>(case: &Case<'r>) -> SeriesSlice<'r> {
    let call = case
        .group
        .call()
        .filter(|_| case.group.signature.is_none())
        .map(|(address, class, _)| (Some(address), Some(class)));
    let rank = |it: &SeriesSlice<'_>| {
        let is_typical = call == Some((it.series.topic.target.as_ref(), it.series.topic.class()));
        (Reverse((it.kind.is_trouble, it.kind.key.level, is_typical)), it.first(), it.series.writer)
    };
    case.group.series_in(case.episode.span).min_by_key(rank).expect("an episode is made of its group's cells")
}

pub(crate) struct Describer<'a, 'r> {
    logs: &'a Logs<'r>,
    changes: Changes<'a, 'r>,
    replicas: Replicas<'a, 'r>,
    signed: SignedTemplates<'r>,
    scrubber: Scrubber,
    /// The time of a fault that tells none.
    now: Time,
}

impl<'a, 'r> Describer<'a, 'r> {
    pub(crate) fn new(logs: &'a Logs<'r>, catalogue: &Catalogue, scrubber: Scrubber, now: Time) -> Self {
        let signed = SignedTemplates::of(logs.rollup, catalogue);
        Describer { logs, changes: Changes::of(logs), replicas: Replicas::of(logs), signed, scrubber, now }
    }

    /// The caller makes the id unique, and fills in `symptom_of`.
    pub(crate) fn finding(&self, problem: &Problem<'_>, evidence_record: Option<&EvidenceRecord<'_>>) -> Finding {
        let scrub = |text: &String| self.scrubber.whole(text);
        let object = |id: &ObjectRef| ObjectRef {
            kind: scrub(&id.kind),
            namespace: id.namespace.as_ref().map(scrub),
            name: scrub(&id.name),
        };
        let mut finding = Finding::blank(timestamp(self.now), problem.reason);
        if let Some(case) = &problem.case {
            self.add_records(&mut finding, case);
        }
        let proofs = match (&problem.fault, &problem.case) {
            (Some(fault), _) => {
                self.add_fault(&mut finding, fault);
                &fault.evidence
            }
            (None, Some(case)) => {
                self.add_identity(&mut finding, case, evidence_record);
                &problem.proofs
            }
            (None, None) => &problem.proofs,
        };
        let mut evidence =
            evidence_record.map(|it| self.quoted(it)).into_iter().chain(proofs.iter().map(|it| self.proof(it)));
        finding.evidence = evidence.next().unwrap_or_default();
        evidence.for_each(|more| add_evidence(&mut finding, more));
        self.add_quotes(&mut finding.lines, evidence_record, proofs);
        if let Some((cause, check)) = &problem.advice {
            (finding.cause, finding.check) = (Some(scrub(cause)), Some(scrub(check)));
        }
        if let Some(title) = &problem.title {
            (finding.title, finding.is_title_quoted) = (scrub(title), false);
        }
        finding.subject = problem.subject.as_ref().map(object);
        finding.affected = problem.affected.iter().take(AFFECTED_SHOWN).map(object).collect();
        finding.link = problem.link.as_ref().map(|link| scrub(&link.why));
        let is_over = !finding.active && finding.timed && !finding.cut_off && problem.reason != Reason::ShortLog;
        finding.severity = match problem.impact {
            _ if !problem.reason.needs_action() || is_over => Severity::Info,
            Impact::Down | Impact::Cluster => Severity::Critical,
            _ => Severity::Warning,
        };
        (finding.labels, finding.muted) = (problem.ruling.labels.clone(), problem.ruling.mute.clone());
        finding
    }

    /// The figures of its records.
    fn add_records(&self, finding: &mut Finding, case: &Case<'_>) {
        let Case { group, episode, .. } = case;
        let whole = self.logs.span.unwrap_or(group.span);
        finding.signature = group.signature.map(|it| it.id.clone());
        finding.references = group.signature.map_or(Vec::new(), |it| it.references.clone());
        finding.level = group.level().map(Level::as_str);
        (finding.count, finding.errors) = (group.count, group.errors());
        (finding.episode_count, finding.episodes) = (episode.count, case.episodes.len());
        (finding.rate_per_hour, finding.peak_per_minute) = (rate(episode), episode::peak_per_minute(case.cells()));
        finding.flood = !case.floods.is_empty();
        finding.floods = case.floods.iter().map(|flood| self::flood(case, flood)).collect();
        finding.period_seconds = case.period.map(|period| rounded(period as f64 / SECOND as f64));
        (finding.first_seen, finding.last_seen) = (timestamp(group.span.first), timestamp(group.span.last));
        (finding.onset, finding.end) = (timestamp(episode.span.first), timestamp(episode.span.last));
        (finding.new, finding.timed) = (case.is_new, case.is_timed);
        finding.components = self.writers(case, |identity| Some(&identity.component));
        finding.pods = self.writers(case, |identity| identity.pod.as_ref());
        finding.hosts = self.writers(case, |identity| identity.host.as_ref());
        finding.named = self.mentions(case);
        finding.template_ids = template_ids(case);
        finding.chart = chart(&group.cells, whole, self.logs.rollup.width);
        finding.close_up = self.close_up(case, whole);
        finding.lines.counted = record_sets::of(group, self.logs.rollup);
    }

    fn add_quotes(&self, lines: &mut Lines, evidence_record: Option<&EvidenceRecord<'_>>, proofs: &[Proof<'_>]) {
        let key = |writer: WriterId, sample: &Sample| (self.logs.rollup.writers[writer].source_id.clone(), sample.seq);
        lines.quoted.extend(evidence_record.and_then(|it| Some(key(it.writer, it.record.as_ref()?))));
        for proof in proofs.iter().take(PROOFS_SHOWN) {
            match proof {
                Proof::Record { writer, sample } => lines.quoted.push(key(*writer, sample)),
                Proof::State { .. } => lines.state.push(self.proof(proof)),
            }
        }
    }

    /// What records that stand by themselves are, and what else the logs tell of them.
    fn add_identity(&self, finding: &mut Finding, case: &Case<'_>, evidence_record: Option<&EvidenceRecord<'_>>) {
        let (signature, kind) = (case.group.signature, evidence_slice(case).kind);
        finding.id = signature.map_or_else(|| format!("{:016x}", kind.key.template_id), |it| it.id.clone());
        let records = evidence_record.into_iter().flat_map(|it| it.before.iter().chain(&it.record).chain(&it.after));
        let (passage, record) = (self.scrubber.passage(records), evidence_record.and_then(|it| it.record.as_ref()));
        let text = record.map(|record| passage.masked(&record.text())).unwrap_or_default();
        let advice = signature.map(|signature| signature.advice(&text)).unwrap_or_default();
        finding.title = advice.title.unwrap_or_else(|| self.scrubber.title(&passage.masked(&kind.template)));
        finding.named.retain(|it| passage.masked(&it.name) == it.name);
        finding.is_title_quoted = signature.is_none();
        [finding.cause, finding.check] =
            [advice.cause, advice.check].map(|text| Some(text).filter(|it| !it.is_empty()));
        finding.error = record.and_then(|record| self.innermost(&passage.masked(&record.statement)));
        finding.crashes = case.crashes().filter(|_| case.reason != Reason::Harmless);
        (finding.active, finding.cut_off) = (case.is_active, case.is_cut_off);
        (finding.under_way, finding.baseline_count) = (case.was_under_way(&case.episode), case.baseline_count);
        let unaffected = self.replicas.unaffected(case);
        finding.unaffected = unaffected.pods.iter().map(|name| self.scrubber.whole(name)).collect();
        finding.unaffected_hosts = unaffected.hosts.iter().map(|name| self.scrubber.whole(name)).collect();
        if case.is_new && finding.reason.needs_action() {
            finding.changes = self.changes.before(case.episode.span).iter().map(|it| self.change(it)).collect();
        }
        finding.sql = reproduce::sql(case, self.logs.rollup, &self.signed);
    }

    fn add_fault(&self, finding: &mut Finding, fault: &Fault<'_>) {
        let recorded = Some(finding.onset).filter(|_| finding.timed);
        let since = fault.since.or(fault.until).map(timestamp).or(recorded);
        finding.id = fault.id.to_owned();
        finding.title = self.scrubber.whole(&fault.title);
        (finding.cause, finding.check) =
            (Some(self.scrubber.whole(&fault.cause)), Some(self.scrubber.whole(&fault.check)));
        finding.error = self.innermost(&fault.error);
        (finding.crashes, finding.active, finding.timed) = (fault.crashes, fault.until.is_none(), since.is_some());
        finding.end = timestamp(fault.until.unwrap_or(self.now));
        finding.onset = since.unwrap_or(finding.end).min(finding.end);
        finding.first_seen = recorded.unwrap_or(finding.onset).min(finding.onset);
        finding.last_seen = finding.end;
    }

    fn innermost(&self, statement: &str) -> Option<String> {
        let statement = self.scrubber.whole(statement);
        let error = innermost_error(&statement);
        (error.len() < statement.trim().len() && !error.is_empty()).then(|| self.scrubber.title(error))
    }

    fn quoted(&self, evidence_record: &EvidenceRecord<'_>) -> Evidence {
        let missing = Sample::default();
        self.record(
            evidence_record.writer,
            &evidence_record.before,
            evidence_record.record.as_ref().unwrap_or(&missing),
            &evidence_record.after,
        )
    }

    fn record(&self, writer: WriterId, before: &[Sample], record: &Sample, after: &[Sample]) -> Evidence {
        let passage = self.scrubber.passage(before.iter().chain([record]).chain(after));
        let raws = passage.raws();
        let neighbours = |records: &[Sample], raws: &[String]| -> Vec<Neighbour> {
            let pairs = records.iter().zip(raws);
            pairs.map(|(it, raw)| Neighbour { line: it.line, raw: shortened(raw, NEIGHBOUR_CHARS) }).collect()
        };
        // An Event's other fields are its identity and its times.
        let details = if self.logs.rollup.activity[writer].is_of_events { "" } else { &record.details };
        Evidence {
            source: self.scrubber.whole(&self.logs.rollup.writers[writer].source),
            line: record.line,
            raw: shortened(&raws[before.len()], EVIDENCE_CHARS),
            text: shortened(&passage.masked(format!("{} {details}", record.statement).trim()), EVIDENCE_CHARS),
            before: neighbours(before, &raws),
            after: neighbours(after, &raws[before.len() + 1..]),
        }
    }

    fn proof(&self, proof: &Proof<'_>) -> Evidence {
        match proof {
            Proof::Record { writer, sample } => self.record(*writer, &[], sample, &[]),
            Proof::State { object, quote, text } => Evidence {
                source: self.scrubber.whole(&object.source),
                line: Some(quote.line),
                raw: self.scrubber.cut(&quote.text, EVIDENCE_CHARS),
                text: self.scrubber.cut(text.trim_end_matches([' ', ':']), EVIDENCE_CHARS),
                ..Evidence::default()
            },
        }
    }

    fn writers(&self, case: &Case<'_>, name: impl Fn(&Identity) -> Option<&String>) -> Vec<Named> {
        let mut counts: BTreeMap<&String, u64> = BTreeMap::new();
        for (_, series) in case.group.series() {
            if let Some(name) = name(&self.logs.rollup.writers[series.writer].identity) {
                let count = counts.entry(name).or_default();
                *count = count.saturating_add(cell::total(&series.cells));
            }
        }
        let mut named: Vec<_> =
            counts.into_iter().map(|(name, count)| Named { name: self.scrubber.whole(name), count }).collect();
        named.sort_by_key(|named| Reverse(named.count));
        named
    }

    fn mentions(&self, case: &Case<'_>) -> Vec<Mention> {
        let mention = |(name, kind, count): (&str, Noun, u64)| Mention { kind, name: self.scrubber.whole(name), count };
        case.group.names().ranked().into_iter().take(NAMES_SHOWN).map(mention).collect()
    }

    fn change(&self, moment: &Moment<'_>) -> Change {
        let writer = &self.logs.rollup.writers[moment.writer];
        let name = match &writer.identity {
            Identity { pod: Some(pod), .. } => pod.clone(),
            Identity { host: Some(host), component, .. } => format!("{component} on {host}"),
            Identity { component, .. } => component.clone(),
        };
        Change {
            kind: moment.kind,
            ts: timestamp(moment.ts),
            writer: self.scrubber.whole(&name),
            source: self.scrubber.whole(&writer.source),
            text: moment.template.map(|template| self.scrubber.title(template)),
            until: moment.until.map(timestamp),
        }
    }

    fn close_up(&self, case: &Case<'_>, whole: Span) -> Option<Chart> {
        let width = self.logs.rollup.width;
        let margin = (case.episode.span.length() / 2).max(width * CHART_STEPS / 4);
        let span = case.episode.span.widened(margin, margin);
        let span = Span { first: span.first.max(whole.first), last: span.last.min(whole.last) };
        (case.episode.is_persistent() && span.length() < whole.length() / 4)
            .then(|| chart(&case.group.cells, span, width))
    }
}

/// Adds to `more_evidence`, if there is room and the finding does not have it yet.
pub(crate) fn add_evidence(finding: &mut Finding, more: Evidence) {
    let is_same = |it: &Evidence| (&it.source, it.line) == (&more.source, more.line) && it.raw == more.raw;
    if finding.more_evidence.len() < MORE_EVIDENCE
        && !is_same(&finding.evidence)
        && !finding.more_evidence.iter().any(is_same)
    {
        finding.more_evidence.push(Evidence { before: Vec::new(), after: Vec::new(), ..more });
    }
}

fn flood(case: &Case<'_>, flood: &Episode) -> Flood {
    Flood {
        start: timestamp(flood.span.first),
        end: timestamp(flood.span.last),
        count: flood.count,
        rate_per_hour: rate(flood),
        under_way: case.was_under_way(flood),
    }
}

fn rate(episode: &Episode) -> Option<f64> {
    episode.rate_per_hour().map(rounded)
}

fn rounded(value: f64) -> f64 {
    (value * 100.0).round() / 100.0
}

fn template_ids(case: &Case<'_>) -> Vec<String> {
    let mut seen = std::collections::BTreeSet::new();
    let ids = case.group.kinds.iter().map(|kind| kind.key.template_id).filter(|id| seen.insert(*id));
    ids.take(100).map(|id| format!("{id:016x}")).collect()
}

/// A step is a whole number of buckets, or a steady rate would look like a comb.
fn chart(cells: &[Cell], span: Span, width: Nanos) -> Chart {
    let start = span.first.saturating_sub(span.first.rem_euclid(width));
    let length = elapsed(start, span.last);
    let step = (length / width / CHART_STEPS + 1) * width;
    let mut counts = vec![0_u64; (length / step + 1) as usize];
    for cell in cell::within(cells, Span { first: start, last: span.last }) {
        if let Some(count) = counts.get_mut((elapsed(start, cell.first) / step) as usize) {
            *count = count.saturating_add(cell.count);
        }
    }
    Chart { start: timestamp(start), step_seconds: step / SECOND, counts }
}
