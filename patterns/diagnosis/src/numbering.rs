//! The numbers by which a report's reader names a finding: `2` for the second problem, `2.1` for its first symptom.

use crate::model::{Excerpt, Finding, Report};
use crate::phrases::count;

/// That of the first problem that `report` tells.
pub fn first_number(report: &Report) -> usize {
    report.excerpt.map_or(1, |it| it.number)
}

/// One for each of the report's findings.
pub fn labels(report: &Report) -> Vec<String> {
    let (mut problem, mut symptom) = (first_number(report) - 1, 0);
    let label = |finding: &Finding| {
        if finding.symptom_of.is_none() {
            (problem, symptom) = (problem + 1, 0);
            return problem.to_string();
        }
        symptom += 1;
        format!("{problem}.{symptom}")
    };
    report.findings.iter().map(label).collect()
}

/// The entry with this id or number, and its number unless it needs no action. The error says what there is.
pub fn find<'r>(report: &'r Report, name: &str) -> Result<(&'r Finding, Option<String>), String> {
    let labels = labels(report).into_iter().map(Some).chain(std::iter::repeat(None));
    let entries: Vec<_> = report.findings.iter().chain(&report.other).zip(labels).collect();
    let number = name.trim_start_matches('#').trim_end_matches('.');
    let by_number = || entries.iter().find(|(_, label)| label.as_deref() == Some(number));
    if let Some(entry) = entries.iter().find(|(it, _)| it.id == name).or_else(by_number) {
        return Ok(entry.clone());
    }
    let is_near = |id: &&String| id.starts_with(name) && name.len() > 3 || strsim::osa_distance(id, name) <= 2;
    Err(match entries.iter().map(|(it, _)| &it.id).find(is_near) {
        Some(near) => format!("there is no finding {name}; did you mean {near}?"),
        None => {
            format!("there is no finding {name}: the report on these inputs has {}", count(problems(report), "problem"))
        }
    })
}

/// Leaves in `report` only the problem that has this id or number, or whose symptom has, with its symptoms.
pub fn keep_one_problem(report: &mut Report, name: &str) -> Result<(), String> {
    let (entry, label) = find(report, name)?;
    let label =
        label.ok_or_else(|| format!("{0} needs no action; `logweir show --finding {0}` has its lines", entry.id))?;
    let number = |label: &str| label.split('.').next()?.parse::<usize>().ok();
    let (wanted, all) = (number(&label), problems(report));
    let mut labels = labels(report).into_iter();
    report.findings.retain(|_| labels.next().is_some_and(|label| number(&label) == wanted));
    (report.other, report.other_omitted, report.other_by_reason, report.baseline) = Default::default();
    report.excerpt = wanted.filter(|_| all > 1).map(|number| Excerpt { number, of: all as usize });
    Ok(())
}

fn problems(report: &Report) -> u64 {
    report.findings.iter().filter(|it| it.symptom_of.is_none()).count() as u64
}
