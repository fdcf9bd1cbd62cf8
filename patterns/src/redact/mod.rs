//! Masks secrets in text that is about to be shared.
//!
//! Secrets are sought in the text as its program meant it, which `decode` restores: by what stands before them
//! (`named`, `nested`) and by their own form (`shapes`). They are then masked where they stand in the text as it was given.

mod decode;
mod named;
mod nested;
mod shapes;
#[cfg(test)]
mod tests;
mod value;

use std::borrow::Cow;
use std::ops::Range;

use regex::Regex;

use self::decode::{Decoded, merged};

const REDACTED: &str = "[redacted]";

const TELLING_BYTES: usize = 6;
/// How many of a record's secrets, and how many lines of each, are looked for in its other forms.
const SECRETS_RECALLED: usize = 64;

/// The text with passwords, tokens, private keys and credentials in URLs replaced by `[redacted]`. It keeps its lines.
///
/// It goes by the names of keys and the shapes of well-known tokens, so a secret with neither stays. Redact before
/// you shorten a text: a cut can take away what gives a secret away.
pub fn redact(text: &str) -> Cow<'_, str> {
    KnownSecrets::default().redact(text)
}

/// The secrets of a record. Another form of it, such as its template, may keep one but lose what gave it away.
#[derive(Default)]
pub struct KnownSecrets(Vec<String>);

impl KnownSecrets {
    /// `forms` are the record as it was written, its message, and the like.
    pub fn of(forms: &[&str]) -> KnownSecrets {
        let mut known = Vec::new();
        for form in forms {
            let joined = Decoded::without_envelopes(form);
            for secret in merged(secrets(joined.text())).into_iter().take(SECRETS_RECALLED) {
                let unescaped = Decoded::without_escapes(&joined.text()[secret]);
                let lines = unescaped.text().lines().map(str::trim);
                known.extend(lines.filter(|line| is_telling(line)).take(SECRETS_RECALLED).map(str::to_owned));
            }
        }
        KnownSecrets(known)
    }

    /// [`redact`], which also masks these wherever they stand.
    pub fn redact<'a>(&self, text: &'a str) -> Cow<'a, str> {
        let joined = Decoded::without_envelopes(text);
        let mut found = secrets(joined.text());
        for known in &self.0 {
            found.extend(joined.text().match_indices(known.as_str()).map(|(start, _)| start..start + known.len()));
        }
        if found.is_empty() {
            return Cow::Borrowed(text);
        }
        let mut masked = String::with_capacity(text.len());
        let mut done = 0;
        for secret in joined.origins(found) {
            masked.push_str(&text[done..secret.start]);
            done = secret.end;
            for line in text[secret].split_inclusive('\n') {
                match line.trim() {
                    "" => masked.push_str(line),
                    content => masked.push_str(&line.replacen(content, REDACTED, 1)),
                }
            }
        }
        masked.push_str(&text[done..]);
        Cow::Owned(masked)
    }

    /// For the value of a field, which its key may give away.
    #[doc(hidden)]
    pub fn redact_field(&self, key: &str, value: &str) -> String {
        let (lead, quoted) = (format!("{}: ", serde_json::Value::from(key)), serde_json::Value::from(value));
        match self.redact(&format!("{lead}{quoted}")) {
            Cow::Borrowed(_) => self.redact(value).into_owned(),
            Cow::Owned(pair) => {
                let masked = pair.strip_prefix(&lead).and_then(|quoted| serde_json::from_str(quoted).ok());
                masked.unwrap_or_else(|| REDACTED.to_owned())
            }
        }
    }

    /// For records that follow each other in a log, where a secret may begin in one and go on in the next.
    pub fn redact_neighbours(&self, records: &[&str]) -> Vec<String> {
        let joined = records.join("\n");
        let masked = self.redact(&joined);
        let mut lines = masked.split('\n');
        records.iter().map(|it| lines.by_ref().take(it.split('\n').count()).collect::<Vec<_>>().join("\n")).collect()
    }
}

/// Whether a secret is unlikely to be in a text by chance. The password `postgres` must not take that word out of it.
fn is_telling(secret: &str) -> bool {
    secret.len() >= TELLING_BYTES && !secret.bytes().all(|byte| byte.is_ascii_lowercase())
}

/// `text` has no envelopes.
fn secrets(text: &str) -> Vec<Range<usize>> {
    let mut found = secrets_behind_escapes(text);
    // Both readings count: `%20` may be a part of a password, or the space that ends it.
    let unquoted = Decoded::without_percent_codes(text);
    if unquoted.text().len() < text.len() {
        found.extend(unquoted.origins(secrets_behind_escapes(unquoted.text())));
    }
    found
}

fn secrets_behind_escapes(text: &str) -> Vec<Range<usize>> {
    let decoded = Decoded::without_escapes(text);
    let mut found = named::secrets(&decoded);
    found.extend(nested::secrets(&decoded));
    found.extend(shapes::secrets(decoded.text()));
    decoded.origins(found)
}

fn compile(pattern: &str) -> Regex {
    Regex::new(pattern).expect("the tests compile each pattern")
}
