//! The SQL that gives a finding's figures from `logs`.

use std::collections::{BTreeMap, BTreeSet};

use logweir_parsers::Level;
use logweir_patterns::{Catalogue, Signature};

use crate::diagnose::judge::Case;
use crate::diagnose::member::Member;
use crate::rollup::{RARE_TEMPLATES, Rollup};
use crate::time::timestamp;

/// `None` where no condition on `logs` picks just these records at these times: for the rare templates that were put
/// together, whose ids are gone, for Events that stand for a stretch of time, and for records picked by what they name.
pub(crate) fn sql(case: &Case<'_>, rollup: &Rollup, signed: &SignedTemplates<'_>) -> Option<String> {
    let mut condition = match case.group.signature {
        _ if case.group.event_step() > 0 => return None,
        None if case
            .group
            .kinds
            .iter()
            .any(|kind| kind.key.level != Some(Level::Fatal) && !kind.key.signatures.is_empty()) =>
        {
            return None;
        }
        Some(signature) => format!("array_has(signatures, {})", quoted(&signature.id)),
        None => templates(case, signed)?,
    };
    let is_alike = |it: &Member<'_>| match case.group.signature {
        Some(signature) => it.kind.key.signatures.contains(&signature.id),
        None => case.group.kinds.iter().any(|kind| kind.key == it.kind.key),
    };
    let writer = |it: &Member<'_>| {
        let writer = &rollup.writers[it.series.writer];
        format!(
            "{} {}",
            writer.source_id,
            writer.identity.pod.as_deref().or(writer.identity.host.as_deref()).unwrap_or_default()
        )
    };
    let alike: Vec<_> = Member::all(rollup).filter(is_alike).collect();
    if alike.len() > case.group.members.len() {
        let own: BTreeSet<_> = case.group.members.iter().map(writer).collect();
        (alike.iter().filter(|it| own.contains(&writer(it))).count() == case.group.members.len()).then_some(())?;
        let own = list(own.iter().map(String::as_str));
        condition = format!("({condition})\n    AND concat(source_id, ' ', coalesce(pod, host)) IN ({own})");
    }
    let values = [
        ("onset", timestamp(case.episode.span.first).to_string()),
        ("end", timestamp(case.episode.span.last).to_string()),
        ("condition", condition),
    ];
    let query = include_str!("sql/figures.sql").to_owned();
    Some(values.iter().fold(query, |query, (name, value)| query.replace(&format!("{{{name}}}"), value)))
}

/// A query from [`sql`], kept to the records that name `cluster`, or that name none.
pub(crate) fn in_cluster(sql: &str, cluster: Option<&str>) -> String {
    let test = cluster.map_or_else(|| "IS NULL".to_owned(), |name| format!("= {}", quoted(name)));
    sql.replacen("FROM logs", &format!("FROM (SELECT * FROM logs WHERE cluster {test})"), 1)
}

/// For each template, the signatures that took some of its records into findings of their own.
pub(crate) struct SignedTemplates<'r>(BTreeMap<u64, BTreeSet<&'r str>>);

impl<'r> SignedTemplates<'r> {
    pub(crate) fn of(rollup: &'r Rollup, catalogue: &Catalogue) -> Self {
        let mut signed: BTreeMap<_, BTreeSet<_>> = BTreeMap::new();
        for kind in &rollup.kinds {
            let takes = |it: &Signature| !it.harmless || kind.key.level != Some(Level::Fatal);
            for id in kind.key.signatures.iter().filter(|id| catalogue.get(id).is_some_and(takes)) {
                signed.entry(kind.key.template_id).or_default().insert(id.as_str());
            }
        }
        SignedTemplates(signed)
    }
}

fn templates(case: &Case<'_>, signed: &SignedTemplates<'_>) -> Option<String> {
    let mut by_level: BTreeMap<Option<Level>, BTreeSet<String>> = BTreeMap::new();
    let mut excluded = BTreeSet::new();
    for kind in &case.group.kinds {
        let id = Some(kind.key.template_id).filter(|id| *id != RARE_TEMPLATES)?;
        by_level.entry(kind.key.level).or_default().insert(format!("{id:016x}"));
        excluded.extend(signed.0.get(&id).into_iter().flatten().copied());
    }
    let alternatives: Vec<_> = (by_level.iter().rev())
        .map(|(level, ids)| {
            let level = level.map_or_else(|| "level IS NULL".to_owned(), |level| format!("level = '{level}'"));
            format!("{level} AND template_id IN ({})", list(ids.iter().map(String::as_str)))
        })
        .collect();
    let any = alternatives.join("\n     OR ");
    if excluded.is_empty() {
        return Some(any);
    }
    Some(format!("({any})\n    AND NOT array_has_any(signatures, [{}])", list(excluded.into_iter())))
}

fn list<'a>(values: impl Iterator<Item = &'a str>) -> String {
    values.map(quoted).collect::<Vec<_>>().join(", ")
}

fn quoted(value: &str) -> String {
    format!("'{}'", value.replace('\'', "''"))
}
