//! Conditions on `logs` that the questions have in common.

use datafusion::functions::core::expr_fn::get_field;
use datafusion::functions::regex::expr_fn::regexp_like;
use datafusion::functions::string::expr_fn::contains;
use datafusion::prelude::{Expr, col, lit};

/// With more words than this, asking the indexes for each costs more than it saves.
const MOST_WORDS: usize = 8;

/// That `value` is one of `texts`. `None` if there are none.
pub(super) fn among<T: AsRef<str>>(value: Expr, texts: impl IntoIterator<Item = T>) -> Option<Expr> {
    let texts: Vec<Expr> = texts.into_iter().map(|text| lit(text.as_ref())).collect();
    (!texts.is_empty()).then(|| value.in_list(texts, false))
}

pub(super) fn any(tests: impl IntoIterator<Item = Option<Expr>>) -> Option<Expr> {
    tests.into_iter().flatten().reduce(Expr::or)
}

pub(super) fn all(tests: impl IntoIterator<Item = Option<Expr>>) -> Option<Expr> {
    tests.into_iter().flatten().reduce(Expr::and)
}

pub(super) fn field(key: &str) -> Expr {
    get_field(col("fields"), key)
}

/// That a record's text has one of `names`, and not as a part of a longer name.
pub(super) fn mentions<T: AsRef<str>>(names: &[T]) -> Option<Expr> {
    let alternatives: Vec<String> = names.iter().map(|name| regex_syntax::escape(name.as_ref())).collect();
    let pattern = format!("(^|[^a-zA-Z0-9-])({})($|[^a-zA-Z0-9-])", alternatives.join("|"));
    (!names.is_empty()).then(|| regexp_like(col("raw"), lit(pattern), None))
}

/// That a record's text has one of `words`, which is much faster to tell. `None` if they are too many.
pub(super) fn has_any<T: AsRef<str>>(words: &[T]) -> Option<Expr> {
    let has = |word: &T| Some(contains(col("raw"), lit(word.as_ref())));
    any(words.iter().filter(|_| words.len() <= MOST_WORDS).map(has))
}

/// That a record is of `cluster`, or of none that has a name.
pub(super) fn in_cluster(cluster: Option<&str>) -> Expr {
    cluster.map_or_else(|| col("cluster").is_null(), |name| col("cluster").eq(lit(name)))
}
