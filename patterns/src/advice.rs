//! A cause and a check for one record, with the names from that record in them.

use crate::captures::Captures;
use crate::failure;

/// A name is no longer, and a path seldom.
const MOST_VALUE_BYTES: usize = 253;

/// What any text has, without a pattern of its own.
const BUILT_IN: [&str; 4] = ["address", "host", "port", "path"];

impl Captures {
    pub(crate) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub(crate) fn names(&self) -> impl Iterator<Item = &str> {
        self.0.keys().map(String::as_str)
    }

    /// What is wrong with a pattern, if anything is.
    pub(crate) fn check(&self) -> Result<(), String> {
        self.0.iter().try_for_each(|(name, pattern)| match pattern.regex() {
            Ok(regex) if regex.captures_len() > 1 => Ok(()),
            Ok(_) => Err(format!("the capture `{name}` needs a group in round brackets")),
            Err(error) => {
                Err(format!("the capture `{name}`: {}", error.to_string().lines().last().unwrap_or_default()))
            }
        })
    }

    /// The first name of a `{name|words}` in `template` that nothing gives a value. Where there are no
    /// captures, such braces are likelier a command's own.
    pub(crate) fn unknown_in<'t>(&self, template: &'t str) -> Option<&'t str> {
        let template = Some(template).filter(|_| !self.is_empty())?;
        let slots = template.split('{').skip(1).filter_map(|piece| piece.split_once('}')?.0.split_once('|'));
        let is_name = |name: &&str| name.bytes().all(|byte| byte.is_ascii_lowercase() || byte == b'_');
        slots.map(|(name, _)| name).filter(is_name).find(|name| !self.0.contains_key(*name) && !BUILT_IN.contains(name))
    }

    /// It may stand in a command, so it holds nothing that means something to a shell.
    pub(crate) fn value(&self, name: &str, text: &str) -> Option<String> {
        let address = || failure::target([text].into_iter());
        let found = match (self.0.get(name), name) {
            (Some(pattern), _) => {
                pattern.regex().as_ref().ok()?.captures(text)?.iter().skip(1).flatten().next()?.as_str().to_owned()
            }
            (None, "address") => address()?.to_string(),
            (None, "host") => address()?.host,
            (None, "port") => address()?.port?.to_string(),
            (None, "path") => failure::path(text)?.to_owned(),
            (None, _) => return None,
        };
        let plain: String = found.chars().filter(|c| c.is_alphanumeric() || " -._:/=,@+%[]".contains(*c)).collect();
        Some(plain).filter(|plain| (1..=MOST_VALUE_BYTES).contains(&plain.len()))
    }

    /// Puts values from `text` in place of `{name}` and `{name|words for want of one}`. Other braces stay.
    pub(crate) fn fill(&self, template: &str, text: &str) -> String {
        let mut pieces = template.split('{');
        let mut filled = pieces.next().unwrap_or_default().to_owned();
        for piece in pieces {
            let slot = piece.split_once('}').map(|(slot, rest)| (slot.split_once('|').unwrap_or((slot, slot)), rest));
            match slot.filter(|((name, _), _)| self.0.contains_key(*name) || BUILT_IN.contains(name)) {
                Some(((name, otherwise), rest)) => {
                    let value = Some(text).filter(|text| !text.is_empty()).and_then(|text| self.value(name, text));
                    filled += value.as_deref().unwrap_or(otherwise);
                    if value.is_none() && otherwise.is_empty() {
                        filled.truncate(filled.trim_end().len());
                    }
                    filled += rest;
                }
                None => filled.extend(["{", piece]),
            }
        }
        filled
    }
}
