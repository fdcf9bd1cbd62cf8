//! The report as HTML: one page that is complete without its script, and its parts for `logweir ui`.

mod baseline;
mod chain;
mod charts;
mod entry;
mod folded;
mod problems;
mod prose;

use askama::Template;
use base64::prelude::{BASE64_STANDARD, Engine};
use logweir_diagnosis::Report;
use sha2::{Digest, Sha256};

pub use self::charts::{Axis, Strip};
pub use self::entry::{Entry, Links};
pub use self::problems::Problems;
pub use self::prose::{Escaper, Prose};
use crate::words;

pub const STYLE: &str = include_str!("../../templates/page.css");
/// The theme, the keys, the filter and the buttons that copy.
pub const SCRIPT: &str = include_str!("../../templates/page.js");

#[derive(Template)]
#[template(path = "page.html")]
struct Page<'a> {
    verdict: String,
    /// By which the page's policy lets no script run but its own.
    script_hash: String,
    problems: Problems<'a>,
}

pub(crate) fn page(report: &Report, all: bool) -> askama::Result<String> {
    let script_hash = BASE64_STANDARD.encode(Sha256::digest(SCRIPT));
    Page { verdict: words::verdict(report), script_hash, problems: Problems::new(report, all, None, &|_| true) }
        .render()
}
