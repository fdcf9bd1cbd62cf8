//! The shapes of the records, the most frequent first.

use anyhow::Result;
use askama::Template;
use logweir_diagnosis::phrases;
use logweir_queries::investigation::{Investigation, TemplateCount};
use logweir_render::html::Strip;

use super::address::{Address, View};

const MOST_TEMPLATES: u32 = 200;

#[derive(Template)]
#[template(path = "templates.html")]
struct Templates {
    address: Address,
    templates: Vec<TemplateCount>,
}

pub(super) async fn content(investigation: Investigation, address: Address) -> Result<String> {
    let mut selection = address.selection(&investigation).await?;
    // Those that are hidden from the lines stay in this list, to be shown again.
    selection.hidden_templates.clear();
    let templates = investigation.templates(&selection, MOST_TEMPLATES).await?;
    Ok(Templates { address, templates }.render()?)
}

impl Templates {
    fn may_have_more(&self) -> bool {
        self.templates.len() >= MOST_TEMPLATES as usize
    }
}
