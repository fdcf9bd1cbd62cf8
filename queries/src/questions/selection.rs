//! The records that a question is about, as an SQL condition.

use datafusion::common::ScalarValue;
use datafusion::logical_expr::{BinaryExpr, Expr, Operator};
use logweir_parsers::nanos::Time;

use super::query::Query;
use super::record::{Record, RecordKey};
use crate::Filter;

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
    /// No letter, digit or `_` may stand on either side of the text.
    pub whole_word: bool,
    /// More texts that it must have, each as for `text`.
    pub more_texts: Vec<String>,
    /// Regular expressions that must match it, as it was written or in its unescaped message.
    pub patterns: Vec<String>,
    /// Texts that it must not have. Case counts as for `text`.
    pub excluded: Vec<String>,
    /// The ids of templates that it must not have.
    pub hidden_templates: Vec<String>,
    /// What an investigation has narrowed it to.
    pub(crate) subsets: Vec<Expr>,
    /// The records that stand out among the others.
    pub(crate) marked: Vec<RecordKey>,
    /// What the state says, which is shown among the records, in time order.
    pub(crate) state: Vec<Record>,
    /// The records are of one log, and are shown in its order, whatever their times.
    pub(crate) is_one_log: bool,
}

impl Selection {
    /// Fails for a pattern that is no regular expression, and says why.
    pub fn check(&self) -> anyhow::Result<()> {
        self.patterns.iter().try_for_each(|pattern| Ok(regex_syntax::parse(pattern).map(drop)?))
    }

    /// Fills `{condition}`, and `{period}`, which is only the part of it that is about time.
    pub(crate) fn fill(&self, query: &mut Query) {
        let period = self.filter.period().map(|period| sql(&period, query));
        query.fill("period", &all(period.as_slice()));
        let mut terms: Vec<String> = self.filter.expr().iter().chain(&self.subsets).map(|it| sql(it, query)).collect();
        terms.extend(self.content_terms(query));
        query.fill("condition", &all(&terms));
    }

    /// For the records that come later, with which the state is not to be shown again.
    #[doc(hidden)]
    pub fn without_state(&self) -> Selection {
        Selection { state: Vec::new(), ..self.clone() }
    }

    /// The same, and of those only the records that meet `subset`.
    pub(crate) fn within(&self, subset: Expr) -> Selection {
        let mut narrower = self.clone();
        narrower.subsets.push(subset);
        narrower
    }

    /// The state is no record, so it has no part in an answer that is asked for by a level or a text.
    pub(crate) fn state(&self) -> impl DoubleEndedIterator<Item = &Record> {
        let is_asked = self.filter.level.is_none() && self.content_terms(&mut Query::new("")).is_empty();
        let Filter { since, until, .. } = self.filter;
        let is_in_time = move |ts: Time| since.is_none_or(|since| since <= ts) && until.is_none_or(|until| ts < until);
        self.state.iter().filter(move |it| is_asked && it.ts.is_none_or(is_in_time))
    }

    fn content_terms(&self, query: &mut Query) -> Vec<String> {
        let mut terms = Vec::new();
        if let Some(id) = &self.signature {
            terms.push(format!("array_has(signatures, {})", query.placeholder(id.as_str())));
        }
        if let Some(id) = &self.template {
            terms.push(format!("starts_with(template_id, {})", query.placeholder(id.to_ascii_lowercase())));
        }
        if !self.hidden_templates.is_empty() {
            let ids: Vec<_> = self.hidden_templates.iter().map(|id| query.placeholder(id.as_str())).collect();
            terms.push(format!("template_id NOT IN ({})", ids.join(", ")));
        }
        terms.extend(self.text.iter().chain(&self.more_texts).map(|text| self.has(text, query)));
        for pattern in &self.patterns {
            let pattern = if self.whole_word { format!(r"(^|\W)(?:{pattern})($|\W)") } else { pattern.clone() };
            terms.push(self.matches(&pattern, query));
        }
        terms.extend(self.excluded.iter().map(|text| format!("NOT {}", self.has(text, query))));
        terms
    }

    fn has(&self, text: &str, query: &mut Query) -> String {
        // Lower case is not enough here: a Σ has two, and µ is not μ.
        if self.ignore_case && !text.is_ascii() {
            let (before, after) = if self.whole_word { (r"(^|\W)", r"($|\W)") } else { ("", "") };
            return self.matches(&format!("{before}{}{after}", regex_syntax::escape(text)), query);
        }
        let (raw, message, text) = match self.ignore_case {
            true => ("lower(raw)", "lower(message)", query.placeholder(text.to_lowercase())),
            false => ("raw", "message", query.placeholder(text)),
        };
        let has = if self.whole_word { "has_word" } else { "contains" };
        format!("({has}({raw}, {text}) OR {has}({message}, {text}))")
    }

    fn matches(&self, pattern: &str, query: &mut Query) -> String {
        let pattern = query.placeholder(format!("{}{pattern}", if self.ignore_case { "(?i)" } else { "" }));
        format!("(regexp_like(raw, {pattern}) OR regexp_like(message, {pattern}))")
    }
}

/// A [`Filter::expr`] as a person would write it, with placeholders for its values.
fn sql(expr: &Expr, query: &mut Query) -> String {
    match expr {
        Expr::Literal(ScalarValue::TimestampNanosecond(Some(time), _), _) => query.placeholder(rfc3339(*time)),
        Expr::Literal(value, _) => query.placeholder(value.clone()),
        Expr::BinaryExpr(BinaryExpr { left, op: Operator::Or, right }) => {
            format!("({} OR {})", sql(left, query), sql(right, query))
        }
        Expr::BinaryExpr(BinaryExpr { left, op, right }) => format!("{} {op} {}", sql(left, query), sql(right, query)),
        Expr::Like(like) => format!("{} LIKE {}", sql(&like.expr, query), sql(&like.pattern, query)),
        Expr::InList(among) => format!("{} IN ({})", sql(&among.expr, query), list(&among.list, query)),
        Expr::IsNull(value) => format!("({} IS NULL)", sql(value, query)),
        Expr::IsNotNull(value) => format!("({} IS NOT NULL)", sql(value, query)),
        Expr::IsNotTrue(test) => format!("(({}) IS NOT TRUE)", sql(test, query)),
        Expr::Cast(cast) => format!("CAST({} AS TEXT)", sql(&cast.expr, query)),
        Expr::ScalarFunction(call) => match (call.name(), call.args.as_slice()) {
            ("get_field", [map, key]) => format!("{}[{}]", sql(map, query), sql(key, query)),
            (name, arguments) => format!("{name}({})", list(arguments, query)),
        },
        column => column.to_string(),
    }
}

fn list(exprs: &[Expr], query: &mut Query) -> String {
    exprs.iter().map(|expr| sql(expr, query)).collect::<Vec<_>>().join(", ")
}

fn all(terms: &[String]) -> String {
    if terms.is_empty() { "true".into() } else { terms.join(" AND ") }
}

pub(crate) fn rfc3339(nanoseconds: i64) -> String {
    logweir_parsers::nanos::timestamp(nanoseconds).to_string()
}
