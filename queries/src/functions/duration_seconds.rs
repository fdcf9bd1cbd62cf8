//! `duration_seconds(text)`: a duration as Go prints it, such as `1m30.5s` or `104.2ms`, in seconds.

use std::sync::Arc;

use datafusion::arrow::array::Float64Array;
use datafusion::arrow::datatypes::DataType;
use datafusion::logical_expr::ScalarUDF;

use super::text_function;

pub(super) fn duration_seconds() -> ScalarUDF {
    text_function("duration_seconds", DataType::Float64, |[texts]| {
        Ok(Arc::new(texts.iter().map(|text| seconds(text?)).collect::<Float64Array>()))
    })
}

fn seconds(text: &str) -> Option<f64> {
    let text = text.trim();
    let (sign, mut rest) = match text.strip_prefix('-') {
        Some(rest) => (-1.0, rest),
        None => (1.0, text.strip_prefix('+').unwrap_or(text)),
    };
    if rest == "0" {
        return Some(0.0);
    }
    let is_numeric = |c: char| c.is_ascii_digit() || c == '.';
    let mut nanoseconds = 0.0;
    loop {
        let (number, tail) = rest.split_at(rest.find(|c| !is_numeric(c))?);
        let (unit, tail) = tail.split_at(tail.find(is_numeric).unwrap_or(tail.len()));
        // Go keeps whole nanoseconds; rounding to them undoes the error of a decimal fraction in binary.
        nanoseconds += (number.parse::<f64>().ok()? * nanoseconds_in(unit)?).round();
        if tail.is_empty() {
            return Some(sign * nanoseconds / 1e9);
        }
        rest = tail;
    }
}

fn nanoseconds_in(unit: &str) -> Option<f64> {
    Some(match unit {
        "ns" => 1.0,
        "us" | "\u{b5}s" | "\u{3bc}s" => 1e3,
        "ms" => 1e6,
        "s" => 1e9,
        "m" => 60e9,
        "h" => 3600e9,
        _ => return None,
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reads_what_go_prints_and_nothing_else() {
        for (text, expected) in [
            ("104.2ms", 0.1042),
            ("1h2m3.5s", 3723.5),
            ("87.5µs", 0.000_087_5),
            ("-2m0s", -120.0),
            ("0", 0.0),
            (".5s", 0.5),
        ] {
            assert_eq!(seconds(text), Some(expected), "{text}");
        }
        for text in ["", "5", "ms", "1d", "1m30", "1.2.3s", "took 5s", "1e3s"] {
            assert_eq!(seconds(text), None, "{text}");
        }
    }
}
