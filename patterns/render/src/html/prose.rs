//! Text on its way into a page.

use std::fmt;

use askama::Template;
use logweir_diagnosis::Finding;
use logweir_patterns::printable_lines;

/// What every template escapes with. It also makes visible what could reorder or hide text.
#[derive(Clone, Copy)]
pub struct Escaper;

impl askama::filters::Escaper for Escaper {
    fn write_escaped_str<W: fmt::Write>(&self, mut page: W, text: &str) -> fmt::Result {
        let text = printable_lines(text);
        page.write_str(&text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;").replace('"', "&quot;"))
    }
}

/// A sentence in which `backticks` mark code, or text from a log.
#[derive(Template)]
#[template(path = "prose.html", whitespace = "suppress")]
pub struct Prose {
    text: String,
    is_quoted: bool,
}

impl Prose {
    pub fn new(text: &str) -> Prose {
        Prose { text: text.split_ascii_whitespace().collect::<Vec<_>>().join(" "), is_quoted: false }
    }

    pub fn title(finding: &Finding) -> Prose {
        Prose { is_quoted: finding.is_title_quoted, ..Prose::new(&finding.title) }
    }
}
