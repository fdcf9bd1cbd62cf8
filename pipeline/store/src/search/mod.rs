//! Rules out row groups and records that cannot hold some text, without rebuilding `raw`.
//!
//! A query engine states what its filter needs as a [`Need`], and [`Store::row_groups_for`] says which row groups may
//! meet it: by their word filters, and else by a search of their `pages`. In the groups that remain, [`raw_near`]
//! rebuilds only the records that have a `fragment` of the text. Each step errs only towards reading more.
//!
//! This module serves logweir's other crates, and its items may change.
//!
//! [`Store::row_groups_for`]: crate::Store::row_groups_for

mod fragment;
pub(crate) mod pages;
mod rows;
#[cfg(test)]
mod tests;

pub(crate) use self::fragment::Fragment;
pub use self::rows::raw_near;

/// The characters beyond ASCII that are an ASCII letter where case is ignored: İ, the long s and the Kelvin sign.
pub(crate) const LIKE_ASCII: [char; 3] = ['\u{130}', '\u{17f}', '\u{212a}'];

/// Text that a value must hold.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Needle {
    pub text: String,
    /// No letter or digit stands before it.
    pub starts_word: bool,
    /// No letter or digit stands after it.
    pub ends_word: bool,
    pub ignores_case: bool,
    pub haystack: Haystack,
}

/// Which value of a record is searched.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Haystack {
    Raw,
    /// One that `raw` is rebuilt from, such as `message` or a field.
    Piece,
    /// Any other text column, or a signature.
    Other,
}

impl Needle {
    /// How many bytes of it a search of the pieces can go by.
    pub fn fragment_length(&self) -> usize {
        fragment::choose(&self.text, self.ignores_case).len()
    }
}

/// What every record that passes a filter has.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Need {
    All(Vec<Need>),
    Any(Vec<Need>),
    Text(Needle),
}

impl Need {
    pub(crate) fn is_met(&self, has: &impl Fn(&Needle) -> bool) -> bool {
        match self {
            Need::All(needs) => needs.iter().all(|need| need.is_met(has)),
            Need::Any(needs) => needs.iter().any(|need| need.is_met(has)),
            Need::Text(needle) => has(needle),
        }
    }

    pub(crate) fn needles(&self) -> Vec<&Needle> {
        match self {
            Need::All(needs) | Need::Any(needs) => needs.iter().flat_map(Need::needles).collect(),
            Need::Text(needle) => vec![needle],
        }
    }
}
