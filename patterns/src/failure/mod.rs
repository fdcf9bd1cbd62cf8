//! A record's error: what kind of failure it is, whichever program words it, and what it failed to reach.
//!
//! The kinds are data, in `errors.toml`. This module serves logweir's other crates, and its items may change.

pub(crate) mod quoting;
mod target;

use std::collections::BTreeMap;
use std::sync::LazyLock;

use logweir_parsers::Record;
use serde::{Deserialize, Serialize};

pub use self::quoting::own_words;
pub(crate) use self::target::path;
pub use self::target::target;
use crate::captures::{Advice, Captures};
use crate::matcher::{Matcher, Rule, Scratch};

/// The text of the rules by which a record's error is read, for what is stored of their outcome.
pub const DEFINITION: [&str; 4] =
    [include_str!("mod.rs"), include_str!("quoting.rs"), include_str!("target.rs"), include_str!("../../errors.toml")];

/// An error is told early in a record, or in the last lines of a trace. What lies between is a dump.
const SCANNED_BYTES: usize = 6000;

/// The fields that hold a record's error, the likeliest first.
const ERROR_KEYS: [&str; 4] = ["err", "error", "reason", "exception"];
/// Fields that go on with it.
const DETAIL_KEYS: [&str; 6] = ["exc_info", "cause", "stack", "stack_trace", "message", "detail"];

/// The key and the value of the field that is the error among `fields`, if one states any.
pub fn error_field<'a>(fields: impl Iterator<Item = (&'a str, &'a str)>) -> Option<(&'a str, &'a str)> {
    let mut best = None;
    for (key, value) in fields {
        let rank = match key {
            "err" | "Err" => 0,
            "error" | "Error" => 1,
            "reason" | "Reason" => 2,
            "exception" | "Exception" => 3,
            _ => continue,
        };
        if !matches!(value.trim_ascii(), "" | "null" | "<nil>") && best.is_none_or(|(best, _)| rank < best) {
            best = Some((rank, (key, value)));
        }
    }
    best.map(|(_, field)| field)
}

/// The texts of a record that may tell how it failed: its message, its errors and their details.
pub fn error_texts<'a>(
    message: &'a str,
    fields: impl Iterator<Item = (&'a str, &'a str)> + Clone,
) -> impl Iterator<Item = &'a str> + Clone {
    let is_telling = |key: &str| {
        let last = key.rsplit('.').next().unwrap_or(key);
        ERROR_KEYS.iter().chain(&DETAIL_KEYS).any(|known| last.eq_ignore_ascii_case(known)) || key.ends_with("_error")
    };
    std::iter::once(message).chain(fields.filter(move |(key, _)| is_telling(key)).map(|(_, value)| value))
}

/// What a kind of error means for the search for its cause.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Class {
    Dns,
    Tls,
    Refused,
    Unreachable,
    Denied,
    ServerError,
    Timeout,
    Reset,
    NoFile,
    NoPermission,
    ReadOnly,
    DiskFull,
    NoMemory,
    NotFound,
    /// The server finds fault with the request.
    Rejected,
    System,
    Program,
    Exit,
}

impl Class {
    pub fn of(text: &str) -> Option<Class> {
        Failure::of(text).map(Failure::class)
    }

    /// Whether it is met in calling another program.
    pub fn is_of_a_call(self) -> bool {
        self <= Class::Reset
    }

    /// Whether nothing answered at all.
    pub fn is_of_the_network(self) -> bool {
        matches!(self, Class::Dns | Class::Refused | Class::Unreachable | Class::Timeout)
    }
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Kind {
    id: String,
    class: Class,
    #[serde(default)]
    weak: bool,
    wordings: Vec<String>,
    #[serde(default)]
    unless: Vec<String>,
    #[serde(default)]
    captures: Captures,
    cause: String,
    check: String,
    #[cfg_attr(not(test), expect(dead_code))]
    examples: Vec<String>,
}

static KINDS: LazyLock<(Vec<Kind>, Matcher)> = LazyLock::new(|| {
    let file: BTreeMap<String, Vec<Kind>> = toml::from_str(include_str!("../../errors.toml")).expect("tests load it");
    let kinds: Vec<_> = file.into_values().flatten().collect();
    let rule = |kind: &Kind| Rule::new(&kind.wordings, &kind.unless, None);
    let matcher = Matcher::new(kinds.iter().map(rule).collect());
    (kinds, matcher)
});

/// A kind of error. Of two, the lesser lies further inside a chain: "lookup db: i/o timeout" is about a name.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(into = "&'static str", try_from = "String")]
pub struct Failure(usize);

impl From<Failure> for &'static str {
    fn from(failure: Failure) -> &'static str {
        failure.id()
    }
}

impl TryFrom<String> for Failure {
    type Error = String;

    fn try_from(id: String) -> Result<Failure, String> {
        Failure::ids().position(|known| known == id).map(Failure).ok_or_else(|| format!("{id} is no kind of error"))
    }
}

impl Failure {
    /// It works on templates too, but for the statuses and codes that they mask.
    pub fn of(text: &str) -> Option<Failure> {
        let (head, rest) = text.split_at(text.floor_char_boundary(SCANNED_BYTES));
        let tail = &rest[rest.ceil_char_boundary(rest.len().saturating_sub(SCANNED_BYTES / 4))..];
        let first = |text| KINDS.1.find(&Record::text(0, text), None, &mut Scratch::default()).first().copied();
        [head, tail].into_iter().filter(|text| !text.is_empty()).filter_map(first).min().map(Failure)
    }

    pub fn among<'a>(texts: impl Iterator<Item = &'a str>) -> Option<Failure> {
        texts.filter_map(Failure::of).min()
    }

    /// Whether `template` tells of trouble though its level is below `warn`. Healthy programs note at such levels
    /// what is missing, slow or refused to others.
    pub fn is_trouble_at_any_level(template: &str) -> bool {
        use Class::{DiskFull, Dns, NoMemory, NoPermission, ReadOnly, Refused, System, Tls, Unreachable};
        let classes = [Dns, Tls, Refused, Unreachable, NoPermission, ReadOnly, DiskFull, NoMemory, System];
        Failure::of(template).is_some_and(|failure| !failure.is_weak() && classes.contains(&failure.class()))
    }

    /// The ids of all kinds.
    pub(crate) fn ids() -> impl Iterator<Item = &'static str> {
        KINDS.0.iter().map(|kind| kind.id.as_str())
    }

    /// Whether `name` is its id, or the name of its class.
    pub(crate) fn is_called(self, name: &str) -> bool {
        self.id() == name || class_named(name) == Some(self.class())
    }

    pub fn id(self) -> &'static str {
        &KINDS.0[self.0].id
    }

    pub fn class(self) -> Class {
        KINDS.0[self.0].class
    }

    /// Its words are common in healthy logs, and in the outer links of a chain.
    pub fn is_weak(self) -> bool {
        KINDS.0[self.0].weak
    }

    /// A cause and a check that hold what `text` names.
    pub fn advice(self, text: &str) -> Advice {
        let kind = &KINDS.0[self.0];
        let fill = |template: &str| kind.captures.fill(template, text);
        Advice { cause: fill(&kind.cause), check: fill(&kind.check), title: None }
    }
}

pub(crate) fn class_named(name: &str) -> Option<Class> {
    Class::deserialize(serde::de::value::StrDeserializer::<serde::de::value::Error>::new(name)).ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_example_is_of_its_kind_and_fills_its_captures() {
        for kind in &KINDS.0 {
            kind.captures.check().unwrap();
            assert!(
                !kind.examples.is_empty() && kind.wordings.iter().all(|it| crate::matcher::Wording::new(it).is_ok()),
                "{}",
                kind.id
            );
            for example in &kind.examples {
                let failure = Failure::of(example).unwrap();
                assert_eq!(failure.id(), kind.id, "{example}");
                assert!(kind.captures.names().all(|name| kind.captures.value(name, example).is_some()), "{example}");
                assert!(!failure.advice(example).cause.contains('{'), "{example}");
            }
        }
    }

    #[test]
    fn an_errno_name_is_a_whole_word() {
        assert_eq!(Class::of("FileNotFoundError: [Errno 2]"), Some(Class::NoFile));
        assert_eq!(Class::of("Error: getaddrinfo ENOTFOUND db"), Some(Class::Dns));
        assert_eq!(Class::of("ModuleNotFoundError: No module named 'x'"), Some(Class::Program));
        assert_eq!(Class::of("using StorageAccess v2"), None);
    }

    #[test]
    fn the_inner_error_gives_the_class_and_the_callee_the_target() {
        for (text, class, expected) in [
            ("dial tcp 10.0.3.7:5432: connect: connection refused", Class::Refused, "10.0.3.7:5432"),
            ("dial tcp: lookup db on 10.96.0.10:53: read udp: i/o timeout", Class::Dns, "db"),
            ("read tcp 10.0.0.1:40312->10.0.0.2:443: connection reset by peer", Class::Reset, "10.0.0.2:443"),
            ("stock lookup failed at 10.1.1.1 for http://stock.shop/x: timed out", Class::Timeout, "stock.shop"),
            ("code = Unavailable desc = dial tcp 10.1.1.1:50051: connection refused", Class::Refused, "10.1.1.1:50051"),
            ("GET http://api:8080/ gave 503 Service Unavailable", Class::ServerError, "api:8080"),
            ("TLS handshake error from 10.0.0.9:51234: i/o timeout", Class::Timeout, ""),
        ] {
            let target = target([text].into_iter()).map(|it| it.to_string()).unwrap_or_default();
            assert_eq!((Class::of(text), target.as_str()), (Some(class), expected), "{text}");
        }
    }

    #[test]
    fn advice_holds_the_real_target_and_nothing_that_a_shell_would_run() {
        let advice = |text| Failure::of(text).unwrap().advice(text);
        assert!(advice("write /data/x: no space left on device").check.starts_with("`df -h /data/x`"));
        assert!(advice("ENOENT: no such file or directory, open '/etc/a.json'").cause.starts_with("/etc/a.json does"));
        assert!(advice("write /a$(reboot): no space left on device").check.starts_with("`df -h /a`"));
        assert!(advice("no space left on device").check.starts_with("`df -h`"));
    }
}
