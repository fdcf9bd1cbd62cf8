//! The text that a record must hold to pass a filter.

use datafusion::arrow::datatypes::DataType;
use datafusion::logical_expr::{BinaryExpr, Expr, Like, Operator};
use logweir_pipeline::RAW_INPUTS;
use logweir_pipeline::search::{Haystack, Need, Needle};
use regex_syntax::hir::{Hir, HirKind};

use super::schema;
use crate::functions::{RAW_NEAR, REBUILD_RAW};

/// A longer list of values rules out little, and is slow to look up.
const LONGEST_LIST: usize = 100;

pub(super) fn of_filters(filters: &[Expr]) -> Need {
    Need::All(filters.iter().map(of_filter).collect())
}

fn of_filter(filter: &Expr) -> Need {
    let all = |needles: Option<Vec<Needle>>| Need::All(needles.into_iter().flatten().map(Need::Text).collect());
    match filter {
        Expr::BinaryExpr(BinaryExpr { left, op: Operator::And, right }) => {
            Need::All(vec![of_filter(left), of_filter(right)])
        }
        Expr::BinaryExpr(BinaryExpr { left, op: Operator::Or, right }) => {
            Need::Any(vec![of_filter(left), of_filter(right)])
        }
        Expr::IsTrue(test) => of_filter(test),
        Expr::InList(among) if !among.negated && among.list.len() <= LONGEST_LIST => {
            Need::Any(among.list.iter().map(|value| all(equal(&among.expr, value))).collect())
        }
        test => all(needles(test)),
    }
}

/// What the value that `test` looks at must hold for it to be true. It is false or null otherwise.
pub(super) fn needles(test: &Expr) -> Option<Vec<Needle>> {
    match test {
        Expr::BinaryExpr(BinaryExpr { left, op: Operator::Eq, right }) => equal(left, right),
        Expr::BinaryExpr(BinaryExpr { left, op: op @ (Operator::RegexMatch | Operator::RegexIMatch), right }) => {
            of_regex(left, text(right)?, *op == Operator::RegexIMatch)
        }
        Expr::Like(Like { negated: false, expr, pattern, escape_char: None | Some('\\'), case_insensitive }) => {
            let parts = like_parts(text(pattern)?);
            let needle = |(at, part): (usize, &String)| {
                let needle = needle(expr, part, (at == 0, at + 1 == parts.len()))?;
                Some(Needle { ignores_case: needle.ignores_case || *case_insensitive, ..needle })
            };
            parts.iter().enumerate().map(needle).collect()
        }
        Expr::ScalarFunction(call) => {
            let [subject, sought] = call.args.as_slice() else { return None };
            let ends = match call.name() {
                "contains" => (false, false),
                "starts_with" => (true, false),
                "ends_with" => (false, true),
                "regexp_like" => return of_regex(subject, text(sought)?, false),
                "has_word" | "array_has" => (true, true),
                _ => return None,
            };
            Some(vec![needle(subject, text(sought)?, ends)?])
        }
        _ => None,
    }
}

fn of_regex(subject: &Expr, pattern: &str, ignores_case: bool) -> Option<Vec<Needle>> {
    // The parser would turn each letter after this flag into a class.
    let (pattern, ignores_case) = pattern.strip_prefix("(?i)").map_or((pattern, ignores_case), |rest| (rest, true));
    let needle = |text: &str| {
        let needle = needle(subject, text, (false, false))?;
        Some(Needle { ignores_case: needle.ignores_case || ignores_case, ..needle })
    };
    literals(&regex_syntax::parse(pattern).ok()?).into_iter().map(needle).collect()
}

/// Texts that every match has.
fn literals(regex: &Hir) -> Vec<&str> {
    match regex.kind() {
        HirKind::Literal(literal) => str::from_utf8(&literal.0).into_iter().collect(),
        HirKind::Concat(parts) => parts.iter().flat_map(literals).collect(),
        HirKind::Capture(group) => literals(&group.sub),
        HirKind::Repetition(repeated) if repeated.min > 0 => literals(&repeated.sub),
        _ => Vec::new(),
    }
}

fn equal(subject: &Expr, value: &Expr) -> Option<Vec<Needle>> {
    Some(vec![needle(subject, text(value)?, (true, true))?])
}

fn text(expr: &Expr) -> Option<&str> {
    expr.as_literal()?.try_as_str()?
}

fn needle(subject: &Expr, text: &str, (starts_word, ends_word): (bool, bool)) -> Option<Needle> {
    let (haystack, ignores_case) = haystack(subject)?;
    Some(Needle { text: text.to_owned(), starts_word, ends_word, ignores_case, haystack })
}

/// The stored value that `subject` is, and whether it is put in lower case.
fn haystack(subject: &Expr) -> Option<(Haystack, bool)> {
    let is = |expr: &Expr, name: &str| matches!(expr, Expr::Column(column) if column.name == name);
    let haystack = match subject {
        Expr::Cast(cast) if cast.field.data_type().is_string() => {
            // A list as text has more than its items.
            return haystack(&cast.expr).filter(|_| !is(&cast.expr, "signatures"));
        }
        Expr::Column(column) => {
            match (column.name.as_str(), schema().field_with_name(&column.name).ok()?.data_type()) {
                (name, DataType::Utf8View) if RAW_INPUTS.contains(&name) => Haystack::Piece,
                (_, DataType::Utf8View | DataType::List(_)) => Haystack::Other,
                _ => return None,
            }
        }
        Expr::ScalarFunction(call) => match (call.name(), call.args.as_slice()) {
            ("lower", [inner]) => return Some((haystack(inner)?.0, true)),
            ("get_field", [map, _]) if is(map, "fields") => Haystack::Piece,
            (REBUILD_RAW | RAW_NEAR, inputs) if inputs.iter().zip(RAW_INPUTS).all(|(input, name)| is(input, name)) => {
                Haystack::Raw
            }
            _ => return None,
        },
        _ => return None,
    };
    Some((haystack, false))
}

/// The text between the wildcards of a pattern, with empty text for one at either end.
fn like_parts(pattern: &str) -> Vec<String> {
    let (mut parts, mut part, mut characters) = (Vec::new(), String::new(), pattern.chars());
    while let Some(character) = characters.next() {
        match character {
            '%' | '_' => parts.push(std::mem::take(&mut part)),
            '\\' => part.push(characters.next().unwrap_or(character)),
            _ => part.push(character),
        }
    }
    parts.push(part);
    parts
}
