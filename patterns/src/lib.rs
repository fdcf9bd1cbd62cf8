//! What a record is: which known failures it tells of, which template it has, and when many of them are a flood.
//!
//! A [`Catalogue`] holds [`Signature`]s, which are TOML data. Each thread makes a [`Tagger`] from it, which gives
//! every record its [`Tags`]. [`flood`] judges counts over time. [`redact`], [`printable`] and [`innermost_error`]
//! prepare log text for a reader. Nothing here does I/O.
//!
//! ```
//! use std::sync::Arc;
//! use logweir_parsers::Record;
//! use logweir_patterns::{Catalogue, Tagger};
//!
//! let mut tagger = Tagger::new(&Arc::new(Catalogue::builtin()));
//! let tags = tagger.tag(&Record::text(0, "Error dialing to example.com:443: no route to host"));
//! assert_eq!(tags.template, "Error dialing to <*>: no route to host");
//! assert_eq!(tags.signatures.ids().collect::<Vec<_>>(), ["proxy-dial-failed"]);
//! ```

mod advice;
mod captures;
mod catalogue;
mod chain;
#[doc(hidden)]
pub mod failure;
pub mod flood;
mod matcher;
mod printable;
mod redact;
mod tagger;
mod template;

pub use crate::captures::Advice;
pub use catalogue::{Catalogue, CatalogueError, Problem, Sequence, Signature, SubjectKind};
pub use chain::innermost_error;
pub use printable::printable;
#[doc(hidden)]
pub use printable::{printable_json, printable_lines};
pub use redact::{KnownSecrets, redact};
pub use tagger::{Signatures, Tagger, Tags};
pub use template::{MASK, TemplateId, Templater, error_of};
