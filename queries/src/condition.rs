//! `KEY=VALUE` and `KEY!=VALUE`: a test of one column or field.

use std::str::FromStr;

use datafusion::arrow::datatypes::DataType;
use datafusion::functions::core::expr_fn::get_field;
use datafusion::functions_nested::expr_fn::{array_has, array_to_string};
use datafusion::logical_expr::{Operator, binary_expr, cast};
use datafusion::prelude::{Expr, col, lit};
use logweir_diagnosis::is_like;
use logweir_parsers::Level;
use logweir_pipeline::schema;

use crate::key::Key;
use crate::scalars::timestamp;

/// What `--where` takes. KEY is as for [`Key`]. In VALUE, `*` stands for any text, and nothing at all for no value.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Condition {
    pub(crate) key: Key,
    pub(crate) is_negated: bool,
    value: Value,
}

#[derive(Clone, Debug, PartialEq, Eq)]
enum Value {
    /// Null, empty text or an empty list.
    Absent,
    Present,
    /// It may have a `*`.
    Text(String),
    Number(i64),
    /// A number with a `*`.
    Digits(String),
    Truth(bool),
    Time(i64),
}

impl FromStr for Condition {
    type Err = String;

    fn from_str(text: &str) -> Result<Condition, String> {
        let expected = || "expected KEY=VALUE or KEY!=VALUE, such as cluster=east".to_owned();
        let (name, value) = text.split_once('=').ok_or_else(expected)?;
        let (name, is_negated) = name.strip_suffix('!').map_or((name, false), |name| (name, true));
        if name.ends_with(['<', '>', '~']) {
            return Err(expected() + "; `logweir sql` compares in other ways");
        }
        let Ok(key) = name.parse::<Key>();
        if name.trim() != name || key == Key::Field(String::new()) {
            return Err(expected());
        }
        Ok(Condition { value: Value::of(&key, value)?, key, is_negated })
    }
}

impl Value {
    fn of(key: &Key, text: &str) -> Result<Value, String> {
        let name = match key {
            _ if text.is_empty() => return Ok(Value::Absent),
            Key::Column(name) => name,
            _ => return Ok(Value::Text(text.to_owned())),
        };
        let is_digits = text.contains('*') && text.bytes().all(|byte| byte.is_ascii_digit() || b"*-".contains(&byte));
        let (value, expected) = match type_of(name) {
            DataType::Utf8 if name == "level" && !text.contains('*') => (
                Level::from_name(text).map(|level| Value::Text(level.as_str().to_owned())),
                "trace, debug, info, warn, error or fatal",
            ),
            DataType::Utf8 => return Ok(Value::Text(text.to_owned())),
            _ if text == "*" => return Ok(Value::Present),
            DataType::Int64 if is_digits => return Ok(Value::Digits(text.to_owned())),
            DataType::Int64 => (text.parse().ok().map(Value::Number), "a whole number"),
            DataType::Boolean => (text.to_ascii_lowercase().parse().ok().map(Value::Truth), "true or false"),
            _ => (
                logweir_parsers::parse_time(text).map(Value::Time),
                "a time such as 2023-10-26T13:45:00Z; --since and --until take a range",
            ),
        };
        value.ok_or_else(|| format!("{name} is {expected}"))
    }
}

fn type_of(column: &str) -> DataType {
    schema::logs().field_with_name(column).map_or(DataType::Utf8, |field| field.data_type().clone())
}

impl Condition {
    /// That the text in `column` is `pattern`.
    pub(crate) fn named(column: &str, pattern: &str) -> Condition {
        Condition { key: Key::Column(column.to_owned()), is_negated: false, value: Value::Text(pattern.to_owned()) }
    }

    pub(crate) fn negated(self) -> Condition {
        Condition { is_negated: !self.is_negated, ..self }
    }

    pub(crate) fn is_on(&self, column: &str) -> bool {
        matches!(&self.key, Key::Column(name) if name == column)
    }

    /// The value of a condition on text, as it was given.
    pub(crate) fn pattern(&self) -> &str {
        if let Value::Text(pattern) = &self.value { pattern } else { "" }
    }

    /// Whether one of `names` is the value, or for no value, whether there are none. Negation is up to the caller.
    pub(crate) fn is_among(&self, names: &[&str]) -> bool {
        match &self.value {
            Value::Text(pattern) => names.iter().any(|name| is_like(pattern, name)),
            _ => names.is_empty(),
        }
    }

    /// That the key has the value. Negation is up to the caller.
    pub(crate) fn test(&self) -> Expr {
        let (subject, is_text) = match &self.key {
            Key::Signature => return has_signature(self.pattern()),
            Key::Column(name) => (col(name.as_str()), type_of(name) == DataType::Utf8),
            Key::Field(key) => (get_field(col("fields"), key.as_str()), true),
        };
        match &self.value {
            Value::Absent if is_text => subject.clone().is_null().or(subject.eq(lit(""))),
            Value::Absent => subject.is_null(),
            Value::Present => subject.is_not_null(),
            Value::Text(pattern) if pattern.contains('*') => subject.like(lit(like_pattern(pattern))),
            Value::Text(text) => subject.eq(lit(text)),
            Value::Number(number) => subject.eq(lit(*number)),
            Value::Digits(pattern) => cast(subject, DataType::Utf8).like(lit(like_pattern(pattern))),
            Value::Truth(truth) => subject.eq(lit(*truth)),
            Value::Time(time) => subject.eq(lit(timestamp(*time))),
        }
    }
}

/// An empty `pattern` asks for a record without signatures.
fn has_signature(pattern: &str) -> Expr {
    let ids = array_to_string(col("signatures"), lit(" "));
    if pattern.is_empty() {
        return ids.eq(lit(""));
    } else if !pattern.contains('*') {
        return array_has(col("signatures"), lit(pattern));
    }
    let piece = |character: char| match character {
        '*' => "[^ ]*".to_owned(),
        'a'..='z' | '0'..='9' | '-' => character.to_string(),
        _ => format!(r"\x{{{:x}}}", u32::from(character)),
    };
    let one_id = format!("(^| ){}( |$)", pattern.chars().map(piece).collect::<String>());
    ids.clone().not_eq(lit("")).and(binary_expr(ids, Operator::RegexMatch, lit(one_id)))
}

/// What `LIKE` takes for a pattern in which `*` stands for any text.
fn like_pattern(pattern: &str) -> String {
    pattern.replace('\\', r"\\").replace('%', r"\%").replace('_', r"\_").replace('*', "%")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_condition_is_divided_at_its_first_equals_sign_and_its_value_has_the_type_of_its_column() {
        let (column, field) = (|name: &str| Key::Column(name.into()), |key: &str| Key::Field(key.into()));
        for (text, key, is_negated, value) in [
            ("url=/a?b!=c", field("url"), false, Value::Text("/a?b!=c".into())),
            ("fields.pid!=x", field("pid"), true, Value::Text("x".into())),
            ("pid=-7", column("pid"), false, Value::Number(-7)),
            ("pid=*", column("pid"), false, Value::Present),
            ("line=1*", column("line"), false, Value::Digits("1*".into())),
            ("level=WARNING", column("level"), false, Value::Text("warn".into())),
            ("ts_inferred=True", column("ts_inferred"), false, Value::Truth(true)),
            ("ts=2023-10-26T13:45:00Z", column("ts"), false, Value::Time(1_698_327_900_000_000_000)),
            ("signatures!=", Key::Signature, true, Value::Absent),
        ] {
            assert_eq!(text.parse::<Condition>(), Ok(Condition { key, is_negated, value }), "{text}");
        }
    }

    #[test]
    fn what_cannot_hold_for_any_record_is_refused() {
        for (text, reason) in [
            ("cluster", "KEY=VALUE"),
            ("=east", "KEY=VALUE"),
            ("fields.=east", "KEY=VALUE"),
            ("cluster = east", "KEY=VALUE"),
            ("pid>=5", "logweir sql"),
            ("pid=five", "pid is a whole number"),
            ("pid=99999999999999999999", "pid is a whole number"),
            ("level=loud", "level is trace"),
            ("ts_inferred=maybe", "true or false"),
            ("ts=noon", "--since"),
        ] {
            assert!(text.parse::<Condition>().unwrap_err().contains(reason), "{text}");
        }
    }
}
