//! One report of those on several clusters, each of which was diagnosed by itself.

use std::cmp::Reverse;
use std::collections::VecDeque;

use foldhash::{HashMap, HashSet};

use crate::diagnose::{OTHER_SHOWN, baseline};
use crate::model::{ClusterPart, ClusterSummary, Comparison, Finding, Reason, Report, Severity, Skipped, Summary};
use crate::{phrases, reproduce};

/// Says throughout `report` that it is on `cluster`, or on the records that name none.
pub(crate) fn attribute(report: &mut Report, cluster: Option<&str>) {
    let name = cluster.map(str::to_owned);
    for entry in report.findings.iter_mut().chain(&mut report.other) {
        entry.cluster.clone_from(&name);
        entry.sql = entry.sql.as_deref().map(|sql| reproduce::in_cluster(sql, cluster));
    }
    if let Some(Comparison { new, gone, more_frequent, .. }) = &mut report.baseline {
        new.iter_mut().chain(gone).chain(more_frequent).for_each(|it| it.cluster.clone_from(&name));
    }
    let summary = &mut report.summary;
    summary.clusters = vec![ClusterPart { name, records: summary.records, state: summary.cluster.clone() }];
}

/// The worst family comes first, and each cluster's findings keep their order. `all` is that of the reports' settings.
///
/// `None` if there are no reports.
pub fn combine(mut reports: Vec<Report>, all: bool) -> Option<Report> {
    if reports.len() <= 1 {
        return reports.pop();
    }
    reports.iter_mut().filter(|it| it.summary.clusters.is_empty()).for_each(|it| attribute(it, None));
    let summary = summary(&reports);
    let mut ids = Ids::of(&reports);
    let mut findings = Vec::new();
    for family in worst_first(reports.iter().map(|it| families(&it.findings)).collect()) {
        findings.extend(ids.renumbered(family));
    }
    // What is muted comes first in each report, and is always listed.
    let lists = reports.iter().map(|it| it.other.split_at(it.other.partition_point(|it| it.muted.is_some())));
    let (muted, rest): (Vec<_>, Vec<_>) = lists.unzip();
    let (rest, omitted) = in_turns(rest.into_iter(), OTHER_SHOWN, all);
    let other = ids.renumbered(&[muted.concat(), rest].concat());
    Some(Report {
        version: reports[0].version,
        summary,
        findings,
        other,
        other_omitted: omitted + reports.iter().map(|it| it.other_omitted).sum::<usize>(),
        other_by_reason: reasons(&reports),
        excerpt: None,
        baseline: comparison(&reports.iter().filter_map(|it| it.baseline.as_ref()).collect::<Vec<_>>(), all),
        arguments: Vec::new(),
    })
}

fn families(findings: &[Finding]) -> VecDeque<&[Finding]> {
    findings.chunk_by(|_, next| next.symptom_of.is_some()).collect()
}

fn worst_first(mut clusters: Vec<VecDeque<&[Finding]>>) -> Vec<&[Finding]> {
    let mut ranked = Vec::new();
    while let Some(worst) = clusters.iter_mut().filter(|it| !it.is_empty()).min_by_key(|it| Reverse(weight(it[0]))) {
        ranked.extend(worst.pop_front());
    }
    ranked
}

/// What is broken now before what is over, then by how much is out of order.
fn weight(family: &[Finding]) -> (Severity, bool, bool, bool, usize, u64) {
    let cause = &family[0];
    let (is_active, floods) = (family.iter().any(|it| it.active), family.iter().any(|it| it.flood));
    (cause.severity, is_active, cause.reason == Reason::State, floods, family.len(), cause.errors)
}

/// Hands out `id`, `id-2`, `id-3` and so on.
struct Ids<'r> {
    /// Those that the entries have in their own reports.
    old: HashSet<&'r str>,
    uses: HashMap<String, usize>,
    taken: HashSet<String>,
}

impl<'r> Ids<'r> {
    fn of(reports: &'r [Report]) -> Ids<'r> {
        let old = reports.iter().flat_map(|it| it.findings.iter().chain(&it.other)).map(|it| it.id.as_str()).collect();
        Ids { old, uses: HashMap::default(), taken: HashSet::default() }
    }

    /// Each of `entries` that is a symptom comes after its cause.
    fn renumbered(&mut self, entries: &[Finding]) -> Vec<Finding> {
        let mut new: HashMap<&str, String> = HashMap::default();
        let mut renumbered = Vec::new();
        for entry in entries {
            let id = self.next_for(&entry.id);
            let symptom_of = entry.symptom_of.as_deref().and_then(|cause| new.get(cause)).cloned();
            new.insert(&entry.id, id.clone());
            renumbered.push(Finding { id, symptom_of, ..entry.clone() });
        }
        renumbered
    }

    fn next_for(&mut self, old: &str) -> String {
        let plain = match old.rsplit_once('-') {
            Some((plain, number)) if number.parse::<usize>().is_ok() && self.old.contains(plain) => plain,
            _ => old,
        };
        let uses = self.uses.entry(plain.to_owned()).or_default();
        loop {
            *uses += 1;
            let id = if *uses == 1 { plain.to_owned() } else { format!("{plain}-{uses}") };
            if self.taken.insert(id.clone()) {
                return id;
            }
        }
    }
}

fn summary(reports: &[Report]) -> Summary {
    let all = || reports.iter().map(|it| &it.summary);
    // The damage of a store is told for each of its clusters.
    let mut seen = HashSet::default();
    let skipped = all().flat_map(|it| &it.skipped).filter(|it| seen.insert((it.source.clone(), it.reason.clone())));
    let skipped: Vec<Skipped> = skipped.cloned().collect();
    // A cluster of which the filters left nothing casts no doubt on the others.
    let conclusive = all().any(|it| it.conclusive)
        && all().all(|it| it.conclusive || it.records == 0)
        && skipped.iter().all(|it| !it.fault);
    Summary {
        records: all().map(|it| it.records).fold(0, u64::saturating_add),
        sources: all().map(|it| it.sources).sum(),
        first_ts: all().filter_map(|it| it.first_ts).min(),
        last_ts: all().filter_map(|it| it.last_ts).max(),
        repeated: all().map(|it| it.repeated).fold(0, u64::saturating_add),
        skipped,
        notes: notes(reports),
        cluster: all().filter_map(|it| it.cluster.clone()).reduce(add_states),
        clusters: all().flat_map(|it| it.clusters.clone()).collect(),
        conclusive,
        rules: all().find_map(|it| it.rules.clone()),
    }
}

fn add_states(one: ClusterSummary, other: ClusterSummary) -> ClusterSummary {
    ClusterSummary {
        version: if one.version == other.version { one.version } else { None },
        nodes: one.nodes + other.nodes,
        nodes_ready: one.nodes_ready + other.nodes_ready,
        pods: one.pods + other.pods,
        pods_ready: one.pods_ready + other.pods_ready,
        objects: one.objects + other.objects,
        collected: one.collected.max(other.collected),
    }
}

/// Each is said once, after the names of its clusters unless it holds for all.
fn notes(reports: &[Report]) -> Vec<String> {
    let mut told: Vec<(&str, Vec<&str>)> = Vec::new();
    for Report { summary, .. } in reports {
        let name = summary.clusters.first().and_then(|it| it.name.as_deref()).unwrap_or(phrases::UNNAMED_CLUSTER);
        for note in &summary.notes {
            match told.iter_mut().find(|(known, _)| *known == note.as_str()) {
                Some((_, names)) => names.push(name),
                None => told.push((note.as_str(), vec![name])),
            }
        }
    }
    let sentence = |(note, names): (&str, Vec<&str>)| {
        if names.len() == reports.len() { note.to_owned() } else { format!("{}: {note}", names.join(", ")) }
    };
    told.into_iter().map(sentence).collect()
}

fn reasons(reports: &[Report]) -> Vec<(Reason, usize)> {
    let mut all: Vec<(Reason, usize)> = reports.iter().flat_map(|it| &it.other_by_reason).copied().collect();
    all.sort_by_key(|(reason, _)| *reason as u8);
    all.chunk_by(|a, b| a.0 == b.0).map(|same| (same[0].0, same.iter().map(|it| it.1).sum::<usize>())).collect()
}

fn comparison(parts: &[&Comparison], all: bool) -> Option<Comparison> {
    parts.first()?;
    let (new, more_new) = in_turns(parts.iter().map(|it| it.new.as_slice()), baseline::SHOWN, all);
    let (gone, more_gone) = in_turns(parts.iter().map(|it| it.gone.as_slice()), baseline::SHOWN, all);
    let (more_frequent, more) = in_turns(parts.iter().map(|it| it.more_frequent.as_slice()), baseline::SHOWN, all);
    Some(Comparison {
        records: parts.iter().map(|it| it.records).fold(0, u64::saturating_add),
        new,
        gone,
        more_frequent,
        omitted: more_new + more_gone + more + parts.iter().map(|it| it.omitted).sum::<usize>(),
    })
}

/// The first entry of each list, then the second, up to `limit` unless `all` are wanted; and how many that leaves out.
fn in_turns<'a, T: Clone + 'a>(lists: impl Iterator<Item = &'a [T]>, limit: usize, all: bool) -> (Vec<T>, usize) {
    let mut placed: Vec<(usize, &T)> = lists.flat_map(|list| list.iter().enumerate()).collect();
    placed.sort_by_key(|(place, _)| *place);
    let shown = if all { placed.len() } else { placed.len().min(limit) };
    (placed[..shown].iter().map(|(_, entry)| T::clone(entry)).collect(), placed.len() - shown)
}

#[cfg(test)]
mod tests {
    use std::sync::Arc;

    use logweir_patterns::Catalogue;

    use super::*;
    use crate::{Accumulator, Draft, Observations, Reading, Settings};

    /// With these findings: an id, its cause, and how severe it is.
    fn report(cluster: Option<&str>, findings: &[(&str, Option<&str>, Severity)]) -> Report {
        let (nothing, catalogue) =
            (Observations::new(Accumulator::default().finish(), Arc::default()), Catalogue::empty());
        let mut report = Draft::new(&nothing, None, &catalogue, Settings::default()).finish(&Reading::default());
        for &(id, cause, severity) in findings {
            let (id, symptom_of, sql) =
                (id.to_owned(), cause.map(str::to_owned), Some("SELECT 1 FROM logs".to_owned()));
            report.findings.push(Finding { id, symptom_of, severity, sql, ..Finding::default() });
        }
        if cluster.is_some() {
            attribute(&mut report, cluster);
        }
        report
    }

    #[test]
    fn the_worst_family_is_first_and_symptoms_stay_with_their_own_cause() {
        use Severity::{Critical, Info, Warning};
        let east =
            report(Some("east"), &[("dns", None, Warning), ("call", Some("dns"), Warning), ("dns-2", None, Info)]);
        let west = report(
            Some("west"),
            &[("call", None, Critical), ("call-2", Some("call"), Warning), ("dns", Some("call-2"), Info)],
        );
        let findings = combine(vec![east, west], false).unwrap().findings;
        let told: Vec<_> = findings
            .iter()
            .map(|it| (it.cluster.as_deref().unwrap(), it.id.as_str(), it.symptom_of.as_deref()))
            .collect();
        let expected = [
            ("west", "call", None),
            ("west", "call-2", Some("call")),
            ("west", "dns", Some("call-2")),
            ("east", "dns-2", None),
            ("east", "call-3", Some("dns-2")),
            ("east", "dns-3", None),
        ];
        assert_eq!(told, expected);
    }

    #[test]
    fn each_query_keeps_to_its_cluster_also_where_that_has_no_name() {
        let finding = [("dns", None, Severity::Warning)];
        let findings = combine(vec![report(None, &finding), report(Some("o'hare"), &finding)], false).unwrap().findings;
        assert!(findings[0].sql.as_ref().unwrap().ends_with("WHERE cluster IS NULL)"));
        assert!(findings[1].sql.as_ref().unwrap().ends_with("WHERE cluster = 'o''hare')"));
    }

    #[test]
    fn summaries_add_up_and_a_note_names_its_clusters_unless_it_holds_for_all() {
        let part = |name: &str, records: u64, conclusive: bool, notes: &[&str]| {
            let mut part = report(Some(name), &[]);
            (part.summary.records, part.summary.conclusive) = (records, conclusive);
            part.summary.notes = notes.iter().copied().map(str::to_owned).collect();
            part
        };
        let parts = vec![
            part("a", 5, true, &["Stale."]),
            part("b", 7, true, &["Stale."]),
            part("c", 0, false, &["Stale.", "Empty."]),
        ];
        let summary = combine(parts, false).unwrap().summary;
        assert_eq!((summary.records, summary.conclusive, summary.clusters.len()), (12, true, 3));
        assert_eq!(summary.notes, ["Stale.", "c: Empty."]);
        assert!(!combine(vec![part("a", 5, true, &[]), part("b", 7, false, &[])], false).unwrap().summary.conclusive);
    }

    #[test]
    fn no_list_crowds_out_another() {
        let lists: [&[u8]; 2] = [&[1, 2, 3], &[7]];
        assert_eq!(in_turns(lists.into_iter(), 3, false), (vec![1, 7, 2], 1));
        assert_eq!(in_turns(lists.into_iter(), 3, true), (vec![1, 7, 2, 3], 0));
    }
}
