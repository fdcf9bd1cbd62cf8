//! What makes a signature precise: conditions, captures, variants by the inner error, and sequences.

use std::time::Duration;

use logweir_parsers::Level;
use serde::{Deserialize, Serialize};

use super::{Signature, nearest};
use crate::captures::{Advice, Captures};
use crate::failure::{Failure, class_named};
use crate::matcher::when::{When, is_among};

/// Other advice for the records that have one of these errors, or hold one of these texts.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(super) struct Variant {
    error: Vec<String>,
    holds: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    title: Option<String>,
    cause: String,
    check: String,
}

/// A signature that counts only after another, or only if another does not follow, on the same host or in the same pod.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Sequence {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub after: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub without: Option<String>,
    pub within_seconds: u32,
}

impl Sequence {
    pub fn within(&self) -> Duration {
        Duration::from_secs(self.within_seconds.into())
    }
}

/// The parts of a signature that [`Signature::advice`] needs.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(super) struct Precision {
    /// As written, with their `{captures}`.
    pub(super) title: String,
    pub(super) cause: String,
    pub(super) check: String,
    /// `Kind {namespace}/{name}`
    pub(super) object: String,
    pub(super) captures: Captures,
    pub(super) variants: Vec<Variant>,
    pub(super) when: Option<When>,
    /// Its words only wrap another error.
    pub(super) wraps: bool,
}

impl Precision {
    /// What is wrong with it, if anything is.
    pub(super) fn check(&self) -> Result<(), String> {
        self.captures.check()?;
        let variants = self.variants.iter().flat_map(|it| it.title.iter().chain([&it.cause, &it.check]));
        let mut texts = variants.chain([&self.title, &self.cause, &self.check]);
        if let Some(name) = texts.find_map(|text| self.captures.unknown_in(text)) {
            return Err(format!("`{{{name}|...}}` names no capture"));
        }
        let when = self.when.clone().unwrap_or_default();
        if let Some(level) = when.level.filter(|level| Level::from_name(level).is_none()) {
            return Err(format!("`{level}` is no level"));
        }
        let mut errors = when.error.iter().chain(self.variants.iter().flat_map(|variant| &variant.error));
        if let Some(name) = errors.find(|name| class_named(name).is_none() && Failure::ids().all(|id| id != *name)) {
            let hint = nearest(name, Failure::ids()).map_or(String::new(), |id| format!("; did you mean `{id}`?"));
            return Err(format!("`{name}` is no kind or class of error{hint}"));
        }
        match self.variants.iter().any(|variant| variant.error.is_empty() && variant.holds.is_empty()) {
            true => Err("a variant needs `error` or `holds`".to_owned()),
            false => Ok(()),
        }
    }
}

impl Signature {
    /// Its title, cause and check for a record whose message, error and fields are `text`.
    pub fn advice(&self, text: &str) -> Advice {
        let Precision { title, cause, check, captures, variants, wraps, .. } = &self.precision;
        let (failure, lower) = (Failure::of(text), text.to_lowercase());
        let fill = |template: &str| captures.fill(&template.split_whitespace().collect::<Vec<_>>().join(" "), text);
        let fits = |it: &&Variant| {
            is_among(failure, &it.error) || it.holds.iter().any(|it| lower.contains(&it.to_lowercase()))
        };
        let (title, cause, check) = match (variants.iter().find(fits), failure.filter(|it| *wraps && !it.is_weak())) {
            (Some(variant), _) => {
                let check = if variant.check.is_empty() { check } else { &variant.check };
                (variant.title.as_ref().unwrap_or(title), fill(&variant.cause), fill(check))
            }
            (None, Some(inner)) => {
                let inner = inner.advice(text);
                (title, inner.cause, format!("{} {}", inner.check, fill(check)).trim_end().to_owned())
            }
            (None, None) => (title, fill(cause), fill(check)),
        };
        Advice { title: Some(fill(title)), cause, check }
    }

    /// The kind, the namespace and the name of the object that such a record is about, if the signature captures them.
    pub fn object(&self, text: &str) -> Option<(String, Option<String>, String)> {
        let (kind, path) = self.precision.object.split_once(' ')?;
        let part = |part: &str| match part.strip_prefix('{').and_then(|rest| rest.strip_suffix('}')) {
            Some(name) => self.precision.captures.value(name, text),
            None => Some(part.to_owned()),
        };
        let (namespace, name) = path.split_once('/').map_or((None, path), |(namespace, name)| (part(namespace), name));
        Some((part(kind)?, namespace, part(name)?))
    }

    /// The causes that take the place of the usual one for some records, each after what such a record has.
    pub fn other_causes(&self) -> impl Iterator<Item = String> {
        self.precision.variants.iter().map(|it| {
            let cause = self.precision.captures.fill(&it.cause, "");
            format!("{}: {cause}", [&it.error[..], &it.holds[..]].concat().join(", "))
        })
    }

    /// Whether it has this id, or refines the signature that has.
    pub fn is_kind_of(&self, id: &str) -> bool {
        self.id == id || self.refines.iter().any(|general| general == id)
    }

    /// Whether its words only wrap another error, which says more.
    pub fn wraps(&self) -> bool {
        self.precision.wraps
    }
}

#[cfg(test)]
mod tests {
    use std::sync::Arc;

    use logweir_parsers::Record;

    use super::*;
    use crate::{Catalogue, Tagger};

    fn catalogue(keys: &str) -> Result<Arc<Catalogue>, String> {
        let mut catalogue = Catalogue::empty();
        let job = if keys.contains("captures") { "{job|a job}" } else { "a job" };
        let file = format!("[[signature]]\nid = 'a'\ntitle = 'No sync of {job}'\nwordings = ['cannot sync']\n{keys}");
        catalogue.add_toml("my.toml", &file).map_err(|error| error.to_string())?;
        Ok(Arc::new(catalogue))
    }

    #[test]
    fn captures_fill_the_title_the_advice_and_the_object() {
        let keys =
            "captures = { job = 'sync (\\w+)' }\nobject = 'Job shop/{job}'\ncheck = 'Ask {host} for {.items} of {job}'";
        let catalogue = catalogue(keys).unwrap();
        let (signature, text) = (catalogue.get("a").unwrap(), "cannot sync import at db:5432");
        assert_eq!(signature.title, "No sync of a job");
        assert_eq!(signature.advice(text).title.unwrap(), "No sync of import");
        assert_eq!(signature.advice(text).check, "Ask db for {.items} of import");
        assert_eq!(signature.object(text), Some(("Job".into(), Some("shop".into()), "import".into())));
    }

    #[test]
    fn the_cause_follows_the_inner_error() {
        let catalogue =
            catalogue("cause = 'Usual.'\nwraps = true\n[[signature.variant]]\nerror = ['dns']\ncause = 'No {host}.'")
                .unwrap();
        let cause = |text| catalogue.get("a").unwrap().advice(text).cause;
        assert_eq!(cause("cannot sync: it broke"), "Usual.");
        assert_eq!(cause("cannot sync: lookup db: no such host"), "No db.");
        assert!(cause("cannot sync: write /x: no space left on device").contains("/x is full"));
    }

    #[test]
    fn conditions_narrow_what_matches() {
        let mut tagger =
            Tagger::new(&catalogue("when = { component = ['proxy'], level = 'warn', error = ['refused'] }").unwrap());
        let mut matches = |writer, level, text| {
            let mut record = Record::text(0, text);
            record.level = level;
            !tagger.tag_from(writer, &record).signatures.is_empty()
        };
        assert!(matches(Some("kube-proxy"), Some(Level::Error), "cannot sync: connection refused"));
        assert!(matches(None, None, "cannot sync: connection refused"));
        assert!(!matches(Some("kubelet"), None, "cannot sync: connection refused"));
        assert!(!matches(None, Some(Level::Info), "cannot sync: connection refused"));
        assert!(!matches(None, None, "cannot sync: timed out"));
    }

    #[test]
    fn a_failure_that_is_only_quoted_does_not_match() {
        let mut tagger = Tagger::new(&catalogue("").unwrap());
        for (text, is_match) in
            [("ann : COMMAND=/bin/grep cannot sync a.log", false), ("cannot sync with pattern: x", true)]
        {
            assert_eq!(!tagger.signatures(&Record::text(0, text)).is_empty(), is_match, "{text}");
        }
    }

    #[test]
    fn a_mistake_in_them_is_named() {
        for (keys, expected) in [
            ("captures = { job = 'sync' }", "needs a group"),
            ("captures = { job = '(' }", "unclosed group"),
            ("captures = { job = '(a)' }\ncheck = 'Ask {hots|it}'", "`{hots|...}` names no capture"),
            ("when = { error = ['disk-ful'] }", "did you mean `disk-full`"),
            ("when = { level = 'loud' }", "`loud` is no level"),
            ("sequence = { within_seconds = 5 }", "`after` or `without`"),
        ] {
            let error = catalogue(keys).unwrap_err();
            assert!(error.starts_with("my.toml:2:6: ") && error.contains(expected), "{error}");
        }
    }
}
