//! What is typed into the search box: words, `"a phrase"`, `-unwanted` and `/a regular expression/`.

use anyhow::{Result, ensure};
use logweir_queries::investigation::Selection;

/// Each is sought by itself, so a pasted paragraph would be slow.
const MOST_TERMS: usize = 24;

pub(super) fn apply(search: &str, selection: &mut Selection) -> Result<()> {
    let mut rest = search.trim();
    while !rest.is_empty() {
        // A flag or a number keeps its dash.
        let negated = rest.strip_prefix('-').filter(|it| it.starts_with(|c: char| c.is_alphabetic() || c == '"'));
        let text = negated.unwrap_or(rest);
        let (pattern, phrase) = (enclosed(text, '/').filter(|(it, _)| !it.contains('/')), enclosed(text, '"'));
        let (term, after) =
            pattern.or(phrase).unwrap_or_else(|| text.split_once(char::is_whitespace).unwrap_or((text, "")));
        let list = match (negated, pattern) {
            (Some(_), _) => &mut selection.excluded,
            (None, Some(_)) => &mut selection.patterns,
            (None, None) => &mut selection.more_texts,
        };
        list.push(term.to_owned());
        rest = after.trim_start();
    }
    let terms = selection.more_texts.len() + selection.patterns.len() + selection.excluded.len();
    ensure!(terms <= MOST_TERMS, "a search may have {MOST_TERMS} words; put a long text in double quotes");
    selection.ignore_case = true;
    selection.check()
}

/// What stands between a leading `mark` and the next that ends a word, and what follows.
fn enclosed(text: &str, mark: char) -> Option<(&str, &str)> {
    let text = text.strip_prefix(mark)?;
    let ends_word = |at: &usize| *at > 0 && text[at + 1..].chars().next().is_none_or(char::is_whitespace);
    let end = text.match_indices(mark).map(|(at, _)| at).find(ends_word)?;
    Some((&text[..end], &text[end + 1..]))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_is_pasted_from_a_log_is_sought_as_it_stands() {
        let mut selection = Selection::default();
        apply(r#"a "b c" -d -"e f" /g+ h/ --flag -1 - /var/log/ key="x" "open"#, &mut selection).unwrap();
        assert_eq!(selection.more_texts, ["a", "b c", "--flag", "-1", "-", "/var/log/", "key=\"x\"", "\"open"]);
        assert_eq!((selection.excluded, selection.patterns), (vec!["d".into(), "e f".into()], vec!["g+ h".into()]));
        assert!(apply("/(/", &mut Selection::default()).unwrap_err().to_string().contains("unclosed group"));
    }
}
