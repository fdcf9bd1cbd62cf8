//! Numbers and durations as people write them.

use std::time::Duration;

use jiff::{Span, SpanRelativeTo};
use logweir_patterns::printable;

/// A length of time above zero, from `500ms`, `90s`, `1h30m`, `7d` or `2w`. The error says what is expected.
pub fn parse_duration(text: &str) -> Result<Duration, String> {
    let span = text.parse::<Span>().ok();
    let signed = span.and_then(|span| span.to_duration(SpanRelativeTo::days_are_24_hours()).ok());
    signed
        .and_then(|signed| Duration::try_from(signed).ok())
        .filter(|duration| !duration.is_zero())
        .ok_or_else(|| "expected a duration such as 30s, 5m, 1h30m or 7d".to_owned())
}

/// Stands among the names of clusters for the records that name none.
pub const UNNAMED_CLUSTER: &str = "(no name)";

/// `12345` as `12,345`.
pub fn number(value: u64) -> String {
    let digits = value.to_string();
    let groups: Vec<_> = digits.as_bytes().rchunks(3).rev().map(String::from_utf8_lossy).collect();
    groups.join(",")
}

/// `1 record`, `2 records`.
pub fn count(value: u64, noun: &str) -> String {
    format!("{} {noun}{}", number(value), if value == 1 { "" } else { "s" })
}

/// In its two largest units.
pub fn duration(seconds: i64) -> String {
    let (large, large_unit, small, small_unit) = match seconds {
        ..120 => (seconds, "s", 0, ""),
        120..600 => (seconds / 60, "min", seconds % 60, "s"),
        600..7200 => ((seconds + 30) / 60, "min", 0, ""),
        7200..172_800 => ((seconds + 30) / 3600, "h", (seconds + 30) % 3600 / 60, "min"),
        _ => ((seconds + 1800) / 86_400, "days", (seconds + 1800) % 86_400 / 3600, "h"),
    };
    if small == 0 { format!("{large} {large_unit}") } else { format!("{large} {large_unit} {small} {small_unit}") }
}

/// Counts as bars, where even one record is higher than none.
pub fn sparkline(counts: &[u64]) -> String {
    const BARS: [char; 8] = ['▁', '▂', '▃', '▄', '▅', '▆', '▇', '█'];
    let peak = counts.iter().copied().max().unwrap_or(0).max(1) as f64;
    let bar = |count: u64| BARS[((count as f64 / peak * 8.0).ceil() as usize).clamp(1, 8) - 1];
    counts.iter().map(|&count| if count == 0 { '·' } else { bar(count) }).collect()
}

/// As one word for a shell.
pub fn shell_word(text: &str) -> String {
    let is_plain = !text.is_empty() && text.chars().all(|c| c.is_ascii_alphanumeric() || "/._-:=+@,".contains(c));
    if is_plain { text.to_owned() } else { format!("'{}'", printable(text).replace('\'', r"'\''")) }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn one_record_beside_a_million_is_visible() {
        assert_eq!(sparkline(&[0, 1, 500_000, 1_000_000]), "·▁▄█");
    }

    #[test]
    fn numbers_and_durations_read_as_people_write_them() {
        assert_eq!([0, 999, 1000, 1_234_567].map(number), ["0", "999", "1,000", "1,234,567"]);
        assert_eq!(
            [60, 191, 3599, 7260, 604_799].map(duration),
            ["60 s", "3 min 11 s", "60 min", "2 h 1 min", "7 days"]
        );
    }
}
