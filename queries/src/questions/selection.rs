//! The records that a question is about, as an SQL condition.

use jiff::Timestamp;
use logweir_parsers::Level;

use super::Query;
use crate::Filter;
use crate::filter::like_pattern;

/// A filter, and what the records must say. All that is given must hold.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Selection {
    pub filter: Filter,
    /// The id of a signature.
    pub signature: Option<String>,
    /// A `template_id`, or its start.
    pub template: Option<String>,
    /// Text in the record, as it was written or in its unescaped message.
    pub text: Option<String>,
    pub ignore_case: bool,
}

impl Selection {
    /// Fills `{condition}`, and `{period}`, which is only the part of it that is about time.
    pub(super) fn fill(&self, query: &mut Query) {
        let bounds = [(">=", self.filter.since), ("<", self.filter.until)];
        let bound = |(operator, time): (&str, Option<i64>)| {
            Some(format!("ts {operator} {}", query.placeholder(rfc3339(time?))))
        };
        let mut terms: Vec<String> = bounds.into_iter().filter_map(bound).collect();
        query.fill("period", &all(&terms));
        terms.extend(self.writer_terms(query));
        terms.extend(self.content_terms(query));
        query.fill("condition", &all(&terms));
    }

    fn writer_terms(&self, query: &mut Query) -> Vec<String> {
        let lists = self.filter.names().into_iter().filter(|(_, names)| !names.is_empty());
        let terms = lists.map(|(column, names)| {
            let term = |name: &String| match like_pattern(name) {
                Some(pattern) => format!("{column} LIKE {}", query.placeholder(pattern)),
                None => format!("{column} = {}", query.placeholder(name.as_str())),
            };
            format!("({})", names.iter().map(term).collect::<Vec<_>>().join(" OR "))
        });
        terms.collect()
    }

    fn content_terms(&self, query: &mut Query) -> Vec<String> {
        let mut terms = Vec::new();
        if let Some(least) = self.filter.level {
            let levels = Level::ALL.into_iter().filter(|level| *level >= least);
            let levels: Vec<_> = levels.map(|level| query.placeholder(level.as_str())).collect();
            terms.push(format!("level IN ({})", levels.join(", ")));
        }
        if let Some(id) = &self.signature {
            terms.push(format!("array_has(signatures, {})", query.placeholder(id.as_str())));
        }
        if let Some(id) = &self.template {
            terms.push(format!("starts_with(template_id, {})", query.placeholder(id.to_ascii_lowercase())));
        }
        if let Some(text) = &self.text {
            let (raw, message, text) = match self.ignore_case {
                true => ("lower(raw)", "lower(message)", query.placeholder(text.to_lowercase())),
                false => ("raw", "message", query.placeholder(text.as_str())),
            };
            terms.push(format!("(contains({raw}, {text}) OR contains({message}, {text}))"));
        }
        terms
    }
}

fn all(terms: &[String]) -> String {
    if terms.is_empty() { "true".into() } else { terms.join(" AND ") }
}

pub(super) fn rfc3339(nanoseconds: i64) -> String {
    // Every i64 of nanoseconds is within the range of a timestamp.
    Timestamp::from_nanosecond(nanoseconds.into()).unwrap_or_default().to_string()
}
