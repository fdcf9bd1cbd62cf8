//! The questions that lead from a finding to the lines. `show`, `ui` and `mcp` only word them and show the answers.
//!
//! An [`Investigation`] holds the inputs. Its [`Overview`] has the problems and the objects. A
//! [`Selection`] says which records are meant: it starts as a search, and is narrowed to a finding's records, to all
//! about an object, or to the lines around one. Of a selection there are [pages](Investigation::page),
//! [counts over time](Investigation::timeline), [facets](Investigation::facets) and
//! [templates](Investigation::templates). [`Growth`] follows stores as they grow.
//!
//! This module serves logweir's other crates. Its items may change.

mod around;
mod counts;
mod findings;
mod growth;
mod inputs;
mod masking;
mod naming;
mod objects;
mod overview;
mod pages;
mod pods;
mod sql;
mod state;

pub use self::around::Around;
pub use self::counts::{Facet, Tally, TemplateCount};
pub use self::growth::Growth;
pub use self::inputs::Investigation;
pub use self::objects::address;
pub use self::overview::{Object, Overview};
pub use self::pages::{Order, Page, Position};
pub use self::sql::{ColumnKind, Table};
pub use crate::questions::{Counts, Record, RecordKey, RecordKind, Selection, Series};
