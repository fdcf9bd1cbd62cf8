//! Rules out the records that have none of some fields.
//!
//! The value of a `key=value` piece is often too short for the prefilter to find cheaply, but it fills its field.

use logweir_parsers::Field;

#[derive(Clone, Debug)]
pub(super) struct FieldFilter {
    /// Keys and values, in lower case.
    fields: Vec<(String, String)>,
    /// The [`bit_of`] each key.
    keys: u64,
}

impl FieldFilter {
    pub(super) fn new<'a>(fields: impl Iterator<Item = (&'a str, &'a str)>) -> Self {
        let fields: Vec<_> = fields.map(|(key, value)| (key.to_owned(), value.to_owned())).collect();
        FieldFilter { keys: fields.iter().fold(0, |bits, (key, _)| bits | bit_of(key)), fields }
    }

    #[inline]
    pub(super) fn is_match(&self, fields: &[Field<'_>]) -> bool {
        fields.iter().any(|field| self.keys & bit_of(field.key) != 0 && self.has(field))
    }

    #[cold]
    fn has(&self, field: &Field<'_>) -> bool {
        let is = |text: &str, other: &str| text.eq_ignore_ascii_case(other);
        self.fields.iter().any(|(key, value)| is(key, field.key) && is(value, field.value.trim_ascii()))
    }
}

/// One of 64, the same for a key in any case.
#[inline]
fn bit_of(key: &str) -> u64 {
    let first = key.bytes().next().map_or(0, |byte| byte & 0x1f);
    1 << ((key.len() * 13 + usize::from(first)) % 64)
}
