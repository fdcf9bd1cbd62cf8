//! `to_char(time, pattern)` with PostgreSQL's patterns too. DataFusion's takes only strftime's, and would answer
//! `YYYY-MM-DD` with that very text.

use std::sync::Arc;

use datafusion::arrow::datatypes::DataType;
use datafusion::common::ScalarValue;
use datafusion::error::Result;
use datafusion::logical_expr::{ColumnarValue, ScalarFunctionArgs, ScalarUDF, ScalarUDFImpl, Signature};

/// Of two that begin alike, the longer comes first.
#[rustfmt::skip]
const PATTERNS: [(&str, &str); 21] = [
    ("YYYY", "%Y"), ("YY", "%y"), ("Month", "%B"), ("Mon", "%b"), ("MM", "%m"), ("DDD", "%j"), ("DD", "%d"),
    ("Day", "%A"), ("Dy", "%a"), ("IW", "%V"), ("HH24", "%H"), ("HH12", "%I"), ("HH", "%I"), ("MI", "%M"),
    ("SS", "%S"), ("MS", "%3f"), ("US", "%6f"), ("AM", "%p"), ("PM", "%p"), ("TZ", "%Z"), ("OF", "%:::z"),
];

pub(super) fn to_char() -> ScalarUDF {
    ToChar(datafusion::functions::datetime::to_char()).into()
}

#[derive(Debug, PartialEq, Eq, Hash)]
struct ToChar(Arc<ScalarUDF>);

impl ScalarUDFImpl for ToChar {
    fn name(&self) -> &str {
        "to_char"
    }

    fn signature(&self) -> &Signature {
        self.0.signature()
    }

    fn return_type(&self, arguments: &[DataType]) -> Result<DataType> {
        self.0.return_type(arguments)
    }

    fn invoke_with_args(&self, mut call: ScalarFunctionArgs) -> Result<ColumnarValue> {
        if let [time, ColumnarValue::Scalar(ScalarValue::Utf8(Some(pattern)))] = &mut call.args[..]
            && !matches!(time.data_type(), DataType::Duration(_))
            && !pattern.contains('%')
        {
            *pattern = as_strftime(pattern);
        }
        self.0.inner().invoke_with_args(call)
    }
}

fn as_strftime(mut pattern: &str) -> String {
    let (mut strftime, mut is_quoted) = (String::new(), false);
    while let Some(next) = pattern.chars().next() {
        let begins = |name: &str| pattern.get(..name.len()).is_some_and(|start| start.eq_ignore_ascii_case(name));
        let (read, written) = match PATTERNS.iter().find(|(name, _)| !is_quoted && begins(name)) {
            Some((name, code)) => (name.len(), *code),
            None if next == '"' => (1, ""),
            None => (next.len_utf8(), &pattern[..next.len_utf8()]),
        };
        is_quoted ^= next == '"';
        strftime.push_str(written);
        pattern = &pattern[read..];
    }
    strftime
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn patterns_are_translated_outside_quotes() {
        assert_eq!(as_strftime(r#"YYYY-MM-DD"T"HH24:MI:SS.MS "MM é" dy"#), "%Y-%m-%dT%H:%M:%S.%3f MM é %a");
    }
}
