//! Writes a report out.
//!
//! [`render`] takes a [`Report`] and a [`Format`]. The formats for people share their wording, in [`words`], and each
//! escapes it in its own way. [`html`] fills the templates in `templates/`, whose parts `logweir ui` shows too.
//!
//! This crate serves logweir's other crates. Only what `logweir-queries` re-exports is promised to stay.

mod family;
pub mod html;
mod markdown;
mod text;
pub mod words;
mod wrap;

use std::io::{self, Write};

use logweir_diagnosis::Report;
use logweir_patterns::printable_json;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Format {
    /// For a terminal with this many columns.
    Text {
        width: usize,
        colour: bool,
    },
    Markdown,
    Json,
    /// One page that needs no other file and no network.
    Html,
}

/// With `all`, every finding is told in full, however many there are.
pub fn render(report: &Report, format: Format, all: bool, out: &mut dyn Write) -> io::Result<()> {
    let page = match format {
        Format::Text { width, colour } => text::render(report, all, width, colour),
        Format::Markdown => markdown::render(report, all),
        Format::Html => html::page(report, all).map_err(io::Error::other)?,
        Format::Json => printable_json(&serde_json::to_string_pretty(report)?).into_owned() + "\n",
    };
    out.write_all(page.as_bytes())
}
