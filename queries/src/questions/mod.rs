//! The questions that have a command of their own: `rate`, `first` and `show`.
//!
//! Each makes a [`Query`] from a file in `sql/`, and prints its rows as text. They state their [`Selection`] in the
//! SQL, so give them a [`Session`](crate::Session) without a filter.

mod chart;
mod first;
mod key;
mod query;
mod rate;
mod record;
mod selection;
mod show;
mod wording;

#[doc(hidden)]
pub use self::chart::Series;
pub use self::first::First;
pub use self::query::Query;
#[doc(hidden)]
pub use self::rate::Counts;
pub use self::rate::Rate;
#[doc(hidden)]
pub use self::record::{Record, RecordKey, RecordKind};
pub use self::selection::Selection;
#[doc(hidden)]
pub use self::show::Printer;
pub use self::show::{Places, Show};
pub use crate::key::Key;
