//! What `--by` and `--where` name.

use std::convert::Infallible;
use std::str::FromStr;

use logweir_pipeline::schema;

/// What records are grouped by.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Key {
    /// Each of a record's signatures. A record without any is left out.
    Signature,
    #[non_exhaustive]
    Column(String),
    /// A key of `fields`.
    Field(String),
}

/// A name is a column's if there is one; `fields.pod` and `fields['pod']` always mean the field.
impl FromStr for Key {
    type Err = Infallible;

    fn from_str(name: &str) -> Result<Key, Infallible> {
        let subscript = name.strip_prefix("fields[").and_then(|rest| rest.strip_suffix(']'));
        let field = subscript.map(|key| key.trim_matches(['\'', '"'])).or(name.strip_prefix("fields."));
        Ok(match (field, name) {
            (Some(key), _) => Key::Field(key.to_owned()),
            (None, "signature" | "signatures") => Key::Signature,
            (None, _) if name != "fields" && schema::logs().index_of(name).is_ok() => Key::Column(name.to_owned()),
            (None, _) => Key::Field(name.to_owned()),
        })
    }
}
