//! Reads a signature file, and points at its first mistake.

use std::collections::HashMap;
use std::ops::Range;

use serde::Deserialize;
use serde::de::DeserializeOwned;
use toml::Spanned;

use super::precision::{Precision, Variant};
use super::{Sequence, Signature, SubjectKind, nearest};
use crate::captures::Captures;
use crate::matcher::Wording;
use crate::matcher::when::When;
use crate::printable;

/// A mistake in a signature file. It displays as `FILE:LINE:COLUMN: MESSAGE`.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{file}:{line}:{column}: {message}")]
#[non_exhaustive]
pub struct CatalogueError {
    pub file: String,
    /// From 1.
    pub line: usize,
    /// From 1, in characters.
    pub column: usize,
    pub message: String,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Document<T> {
    #[serde(default = "Vec::new")]
    signature: Vec<T>,
}

/// Where the parts of an [`Entry`] stand in its file.
#[derive(Deserialize)]
struct Places {
    id: Spanned<String>,
    title: Spanned<String>,
    wordings: Spanned<Vec<Spanned<String>>>,
    #[serde(default)]
    unless: Vec<Spanned<String>>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, expecting = "a [[signature]] table")]
struct Entry {
    id: String,
    title: String,
    wordings: Vec<String>,
    #[serde(default)]
    unless: Vec<String>,
    #[serde(default)]
    component: String,
    #[serde(default)]
    cause: String,
    #[serde(default)]
    check: String,
    #[serde(default)]
    harmless: bool,
    #[serde(default)]
    decisive: bool,
    subject: Option<SubjectKind>,
    #[serde(default)]
    symptom_of: Vec<String>,
    #[serde(default)]
    refines: Vec<String>,
    sequence: Option<Sequence>,
    when: Option<When>,
    #[serde(default)]
    captures: Captures,
    #[serde(default)]
    object: String,
    #[serde(default)]
    wraps: bool,
    #[serde(default)]
    variant: Vec<Variant>,
    #[serde(default)]
    references: Vec<String>,
    #[serde(default)]
    examples: Vec<String>,
    #[serde(default)]
    counter_examples: Vec<String>,
}

impl Entry {
    /// Prose may be wrapped in the file; whoever shows it wraps it again. The build script unwraps the built-in files'.
    fn unwrapped(mut self) -> Entry {
        for text in [&mut self.title, &mut self.component, &mut self.cause, &mut self.check] {
            *text = printable(&text.split_whitespace().collect::<Vec<_>>().join(" ")).into_owned();
        }
        self
    }

    fn signature(self, file: &str, line: usize, builtin: bool) -> Signature {
        let precision = Precision {
            title: self.title,
            cause: self.cause,
            check: self.check,
            object: self.object,
            captures: self.captures,
            variants: self.variant,
            when: self.when,
            wraps: self.wraps,
        };
        let general = |template: &str| precision.captures.fill(template, "");
        Signature {
            file: file.to_owned(),
            line,
            builtin,
            id: self.id,
            title: general(&precision.title),
            component: self.component,
            cause: general(&precision.cause),
            check: general(&precision.check),
            wordings: self.wordings,
            unless: self.unless,
            harmless: self.harmless,
            decisive: self.decisive,
            subject: self.subject,
            symptom_of: self.symptom_of,
            references: self.references,
            examples: self.examples,
            counter_examples: self.counter_examples,
            refines: self.refines,
            sequence: self.sequence,
            precision,
        }
    }
}

/// A built-in file, from the JSON that the build script makes of it. The tests check these, which spares every run that.
pub(super) fn builtin(name: &str, json: &str) -> impl Iterator<Item = Signature> {
    let entries = serde_json::from_str::<Vec<(usize, Entry)>>(json).expect("the tests load the built-in catalogue");
    entries.into_iter().map(move |(line, entry)| entry.signature(name, line, true))
}

struct File<'a> {
    name: &'a str,
    text: &'a str,
    /// Where each line begins in `text`; the first is 0.
    line_starts: Vec<usize>,
}

/// A user's file. `taken` gives the signature that already owns an id, if any does.
pub(super) fn load<'a>(
    name: &str,
    text: &str,
    taken: impl Fn(&str) -> Option<&'a Signature>,
) -> Result<Vec<Signature>, CatalogueError> {
    let text = text.strip_prefix('\u{feff}').unwrap_or(text);
    let line_starts = std::iter::once(0).chain(text.match_indices('\n').map(|(at, _)| at + 1)).collect();
    let file = File { name, text, line_starts };

    let mut lines = HashMap::new();
    let mut loaded = Vec::new();
    for (entry, places) in file.tables::<Entry>()?.into_iter().zip(file.tables::<Places>()?) {
        let (id, span) = (&entry.id, places.id.span());
        let line = file.line(span.start);
        let earlier = lines.insert(id.clone(), line).map(|line| (name, line));
        if let Some((other, line)) = earlier.or_else(|| taken(id).map(|old| (old.file.as_str(), old.line))) {
            return Err(file.error(span, &format!("`{id}` is already defined at {other}:{line}")));
        }
        file.check(&entry, &places)?;
        places.wordings.get_ref().iter().chain(&places.unless).try_for_each(|text| file.check_wording(text))?;
        let signature = entry.unwrapped().signature(name, line, false);
        signature.precision.check().map_err(|message| file.error(span, &message))?;
        loaded.push(signature);
    }
    Ok(loaded)
}

impl File<'_> {
    fn tables<T: DeserializeOwned>(&self) -> Result<Vec<T>, CatalogueError> {
        let mistake = |error: toml::de::Error| self.error(error.span().unwrap_or(0..0), &plainly(error.message()));
        Ok(toml::from_str::<Document<T>>(self.text).map_err(mistake)?.signature)
    }

    fn check(&self, entry: &Entry, places: &Places) -> Result<(), CatalogueError> {
        let id = &entry.id;
        let is_id_byte = |byte: u8| byte.is_ascii_lowercase() || byte.is_ascii_digit() || byte == b'-';
        let (span, message) = if id.is_empty() || id.starts_with('-') || !id.bytes().all(is_id_byte) {
            (places.id.span(), "an id is lower-case letters, digits and hyphens, such as `disk-full`")
        } else if entry.title.trim().is_empty() {
            (places.title.span(), "the title is empty")
        } else if entry.wordings.is_empty() {
            (places.wordings.span(), "a signature needs at least one wording")
        } else if entry.harmless && entry.decisive {
            (places.id.span(), "a signature cannot be both harmless and decisive")
        } else if entry.symptom_of.contains(id) {
            (places.id.span(), "a signature cannot be a symptom of itself")
        } else if entry.sequence.as_ref().is_some_and(|it| it.after.is_none() && it.without.is_none()) {
            (places.id.span(), "a sequence needs `after` or `without`")
        } else {
            return Ok(());
        };
        Err(self.error(span, message))
    }

    fn check_wording(&self, text: &Spanned<String>) -> Result<(), CatalogueError> {
        Wording::new(text.get_ref()).map(drop).map_err(|why| self.error(text.span(), why))
    }

    fn line(&self, offset: usize) -> usize {
        self.line_starts.partition_point(|start| *start <= offset)
    }

    fn error(&self, span: Range<usize>, message: &str) -> CatalogueError {
        let line = self.line(span.start);
        let before = self.text.get(self.line_starts[line - 1]..span.start).unwrap_or_default();
        let (file, message) = (self.name.to_owned(), printable(message).into_owned());
        CatalogueError { file, line, column: before.chars().count() + 1, message }
    }
}

/// Puts serde's messages in the terms of the file.
fn plainly(message: &str) -> String {
    let mut quoted = message.split('`').skip(1).step_by(2);
    match quoted.next() {
        Some(key) if message.starts_with("unknown field") => match nearest(key, quoted.clone()) {
            Some(meant) => format!("unknown key `{key}`; did you mean `{meant}`?"),
            None if quoted.clone().eq(["signature"]) => format!("`{key}` must stand under a [[signature]] line"),
            None => format!("unknown key `{key}`; the keys are {}", quoted.collect::<Vec<_>>().join(", ")),
        },
        Some(key) if message.starts_with("missing field") => format!("this signature has no `{key}`"),
        _ if message == "invalid type: map, expected a sequence" => {
            "expected a list; each signature begins with [[signature]], in double brackets".to_owned()
        }
        _ if message.ends_with("expected a sequence") => "expected a list, such as ['one', 'two']".to_owned(),
        _ => message.trim().replace('\n', "; "),
    }
}

#[cfg(test)]
mod tests {
    use crate::Catalogue;

    fn mistake(text: &str) -> String {
        Catalogue::empty().add_toml("my.toml", text).unwrap_err().to_string()
    }

    #[test]
    fn a_mistake_is_named_with_its_place() {
        let head = "[[signature]]\nid = 'a'\ntitle = 'A'\n";
        for (rest, expected) in [
            ("wording = ['x']", "my.toml:4:1: unknown key `wording`; did you mean `wordings`?"),
            ("", "my.toml:1:1: this signature has no `wordings`"),
            ("wordings = 'x'", "my.toml:4:12: expected a list, such as ['one', 'two']"),
            ("wordings = []", "my.toml:4:12: a signature needs at least one wording"),
            ("wordings = ['é', ' ... ']", "my.toml:4:18: this wording has no text, so it would match every record"),
            ("wordings = ['x']\nsymptom_of = ['a']", "my.toml:2:6: a signature cannot be a symptom of itself"),
            (
                "wordings = ['x']\nharmless = true\ndecisive = true",
                "my.toml:2:6: a signature cannot be both harmless and decisive",
            ),
            (&format!("wordings = ['x']\n{head}wordings = ['y']"), "my.toml:6:6: `a` is already defined at my.toml:2"),
        ] {
            assert_eq!(mistake(&format!("{head}{rest}")), expected);
        }
        assert!(mistake(&format!("{head}wordings = ['x]")).starts_with("my.toml:4:"));
        assert!(mistake("[[signature]]\nid = 'A b'\ntitle = 'A'\nwordings = ['x']").contains(":2:6: an id is"));
        assert!(mistake("[signature]\nid = 'a'").contains("in double brackets"));
        assert_eq!(mistake("id = 'a'"), "my.toml:1:1: `id` must stand under a [[signature]] line");
    }

    #[test]
    fn a_file_from_windows_loads() {
        let mut catalogue = Catalogue::empty();
        let text = "\u{feff}[[signature]]\r\nid = 'a'\r\ntitle = '''A\r\n  b'''\r\nwordings = ['x']\r\n";
        catalogue.add_toml("my.toml", text).unwrap();
        assert_eq!(catalogue.get("a").unwrap().title, "A b");
    }
}
