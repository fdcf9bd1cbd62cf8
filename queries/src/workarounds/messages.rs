//! What DataFusion and Ballista say only in words.

/// Why a query could not be planned.
#[derive(Debug, PartialEq, Eq)]
pub(crate) enum Complaint<'a> {
    UnknownTable(&'a str),
    UnknownFunction {
        name: &'a str,
        suggested: Option<&'a str>,
    },
    /// The call, with the types of its arguments.
    WrongArguments(&'a str),
    NotGrouped(&'a str),
    JsonOfMap,
    SameColumnTwice,
}

impl Complaint<'_> {
    pub(crate) fn of(message: &str) -> Option<Complaint<'_>> {
        Some(if let Some(table) = message.strip_prefix("table '").and_then(|rest| rest.strip_suffix("' not found")) {
            Complaint::UnknownTable(table.rsplit('.').next().unwrap_or(table))
        } else if let Some((name, rest)) = message.strip_prefix("Invalid function '").and_then(|it| it.split_once('\''))
        {
            Complaint::UnknownFunction { name, suggested: rest.split('\'').nth(1) }
        } else if let Some(call) = message.split("given name and argument types '").nth(1) {
            Complaint::WrongArguments(call.split("'. You might").next().unwrap_or(call))
        } else if let Some(rest) = message.strip_prefix("Column in SELECT must be in GROUP BY") {
            Complaint::NotGrouped(rest.split('"').nth(1).unwrap_or("a column"))
        } else if message.contains("'json_") && message.contains("Map(") {
            Complaint::JsonOfMap
        } else if message.starts_with("Projections require unique expression names") {
            Complaint::SameColumnTwice
        } else {
            return None;
        })
    }
}

/// A syntax error in our words, and its line and column unless it is at the end.
pub(crate) fn syntax(text: &str) -> (String, Place) {
    let (message, at) = text.rsplit_once(" at Line: ").unwrap_or((text, ""));
    let place = at
        .split_once(", Column: ")
        .and_then(|(line, column)| Some(Place::At(line.parse().ok()?, column.parse().ok()?)));
    let place = place.unwrap_or(if message.ends_with("found: EOF") { Place::End } else { Place::Unknown });
    (
        message.replace("Expected: ", "expected ").replace("found: EOF", "found the end").replace("found: ", "found "),
        place,
    )
}

#[derive(Debug, PartialEq, Eq)]
pub(crate) enum Place {
    At(u64, u64),
    End,
    Unknown,
}

/// Whether the tokenizer stopped inside a text or a comment.
pub(crate) fn is_unterminated(message: &str) -> bool {
    ["Unterminated", "EOF"].iter().any(|word| message.contains(word))
}

/// Whether what is exhausted is the disk, and not memory.
pub(crate) fn is_of_disk(reason: &str) -> bool {
    reason.contains("disk space")
}

/// Of a message that has been [`shortened`].
pub(crate) fn is_failed_cast(message: &str) -> bool {
    message.starts_with("Cannot cast string")
}

/// One line, without the request for a bug report.
pub(crate) fn shortened(message: &str) -> String {
    let message = message.split("This issue was likely caused by a bug").next().unwrap_or(message);
    let words: Vec<_> = message.split_whitespace().filter(|word| !word.starts_with("~~~")).collect();
    words.join(" ").trim_start_matches("Cast error: ").trim_start_matches("Parser error: ").to_owned()
}

/// Why a job failed, of which only text comes back. The tests of `--cluster` bring about each.
#[cfg(feature = "cluster")]
pub(crate) enum JobFailure {
    Unreachable,
    Cancelled,
    BadFile,
    Other,
}

#[cfg(feature = "cluster")]
impl JobFailure {
    pub(crate) fn of(message: &str) -> JobFailure {
        match message {
            _ if message.contains("ConnectError") && !message.starts_with("Job ") => JobFailure::Unreachable,
            _ if message.ends_with("failed: Cancelled") => JobFailure::Cancelled,
            _ if message.contains("Parquet") => JobFailure::BadFile,
            _ => JobFailure::Other,
        }
    }
}

#[cfg(test)]
mod tests {
    use datafusion::error::DataFusionError;
    use datafusion::sql::sqlparser::parser::ParserError;

    use super::*;
    use crate::workarounds::testing::plain;

    #[tokio::test]
    async fn these_mistakes_are_still_told_only_in_these_words() {
        for (query, expected) in [
            ("SELECT 1 FROM nowhere", Complaint::UnknownTable("nowhere")),
            ("SELECT lowr(s) FROM t", Complaint::UnknownFunction { name: "lowr", suggested: Some("lower") }),
            ("SELECT abs(s) FROM t", Complaint::WrongArguments("abs(Utf8View)")),
            ("SELECT n, count(*) FROM t", Complaint::NotGrouped("t.n")),
            ("SELECT n, n FROM t", Complaint::SameColumnTwice),
        ] {
            let error = plain(query).await.unwrap_err();
            let DataFusionError::Plan(message) = error.find_root() else {
                panic!("{query} now has an error of its own: {error:?}")
            };
            assert_eq!(Complaint::of(message), Some(expected), "{message}");
        }
        let error = plain("SELECT CAST(s AS INT) FROM t").await.unwrap_err();
        assert!(is_failed_cast(&shortened(&error.find_root().message())), "{error}");
    }

    #[tokio::test]
    async fn the_place_of_a_syntax_error_is_still_only_in_its_words() {
        for (query, expected) in [("SELECT 1\nFROM t WHERE )", Place::At(2, 14)), ("SELECT 1 +", Place::End)] {
            let error = plain(query).await.unwrap_err();
            let DataFusionError::SQL(error, _) = error.find_root() else { panic!("{error:?}") };
            let ParserError::ParserError(text) = &**error else {
                panic!("{query} now has an error of its own: {error:?}")
            };
            assert_eq!(syntax(text).1, expected);
        }
    }
}
