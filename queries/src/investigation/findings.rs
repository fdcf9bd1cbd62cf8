//! A finding's records.

use datafusion::functions::core::expr_fn::coalesce;
use datafusion::functions_nested::expr_fn::array_to_string;
use datafusion::prelude::{Expr, col, lit};
use logweir_diagnosis::RecordSet;
use logweir_parsers::nanos::time_of;

use super::naming::{all, among, any, field, in_cluster, mentions};
use super::overview::Overview;
use crate::questions::{Record, RecordKey, RecordKind, Selection};
use crate::report::{Evidence, Finding};
use crate::scalars::timestamp;

impl Overview {
    /// Narrows `selection` to the records that `finding` counts or quotes, and to the state that shows it.
    ///
    /// If no record tells of it, they are all those about its subject since it began.
    pub fn keep_to_finding(&self, selection: &mut Selection, finding: &Finding) {
        let lines = &finding.lines;
        selection.marked.extend(lines.quoted.iter().cloned().map(|(source_id, seq)| RecordKey { source_id, seq }));
        let records = any(lines.counted.iter().map(condition).chain(selection.marked.iter().map(|it| Some(it.expr()))));
        let cluster = finding.cluster.as_deref();
        let subject = self.objects().find(|it| Some(it.id()) == finding.subject.as_ref() && it.cluster() == cluster);
        let since = finding.timed.then(|| col("ts").gt_eq(lit(timestamp(time_of(finding.onset)))));
        let records = records.or_else(|| all([Some(subject?.records()?), since])).unwrap_or(lit(false));
        selection.subsets.push(records);
        selection.subsets.extend((self.inventories.len() > 1).then(|| in_cluster(cluster)));
        let mut evidence = [&finding.evidence].into_iter().chain(&finding.more_evidence);
        let is_state = |it: &Evidence| lines.state.iter().any(|own| (&own.source, own.line) == (&it.source, it.line));
        let first = evidence.find(|it| !is_state(it) && !it.raw.is_empty());
        let state = lines.state.iter().map(|it| as_record(it, RecordKind::State));
        selection.state = first.map(|it| as_record(it, RecordKind::Evidence)).into_iter().chain(state).collect();
    }
}

fn condition(set: &RecordSet) -> Option<Expr> {
    let level = |level: &Option<_>| match level {
        Some(level) => Some(col("level").eq(lit(logweir_parsers::Level::as_str(*level)))),
        None => Some(col("level").is_null()),
    };
    let signatures = |ids: &Vec<String>| array_to_string(col("signatures"), lit(" ")).eq(lit(ids.join(" ")));
    all([
        among(col("template_id"), &set.template_ids),
        any(set.levels.iter().map(level)),
        set.signatures.as_ref().map(signatures),
        among(col("source_id"), &set.source_ids),
        among(coalesce(vec![col("pod"), col("host"), lit("")]), &set.writers),
        any([among(field("name"), &set.names), mentions(&Vec::from_iter(&set.names))]),
    ])
}

fn as_record(evidence: &Evidence, kind: RecordKind) -> Record {
    Record {
        kind,
        is_marked: kind == RecordKind::Evidence,
        message: evidence.text.clone(),
        source: evidence.source.clone(),
        line: evidence.line,
        raw: evidence.raw.clone(),
        ..Record::default()
    }
}
