//! `logweir signatures list`.

use std::io::Write;

use logweir_diagnosis::phrases;
use logweir_patterns::{Signature, printable};

use super::{bold, write_json};
use crate::args::CatalogueArgs;
use crate::results::SummaryFormat;

/// List the signatures, by area
#[derive(clap::Args)]
pub(super) struct Args {
    /// Only those whose id, title, component, area or wordings hold this text
    text: Option<String>,
    #[arg(long, value_enum, default_value_t = SummaryFormat::Text)]
    format: SummaryFormat,
    #[command(flatten)]
    catalogue: CatalogueArgs,
}

pub(super) fn run(args: &Args, out: &mut impl Write) -> anyhow::Result<()> {
    let catalogue = args.catalogue.load()?;
    let text = args.text.as_deref().unwrap_or_default().to_lowercase();
    let mut chosen: Vec<&Signature> = catalogue.iter().filter(|signature| mentions(signature, &text)).collect();
    // One that replaces a built-in signature stands in its place in the catalogue, but belongs with its own file here.
    chosen.sort_by_key(|signature| (!signature.builtin).then_some((&signature.file, signature.line)));
    if args.format == SummaryFormat::Json {
        return write_json(out, &chosen);
    }

    let (bold, width) = (bold(), chosen.iter().map(|signature| signature.id.len()).max().unwrap_or(0));
    for group in chosen.chunk_by(|a, b| area(a) == area(b)) {
        writeln!(out, "{bold}{}{bold:#}", printable(area(group[0])))?;
        for signature in group {
            let mark = if signature.decisive {
                '!'
            } else if signature.harmless {
                '-'
            } else {
                ' '
            };
            writeln!(out, "{mark} {:width$}  {}", signature.id, signature.title)?;
        }
        writeln!(out)?;
    }
    let legend = if chosen.is_empty() { "" } else { "; ! one record is enough for a finding, - harmless" };
    Ok(writeln!(out, "{}{legend}", phrases::count(chosen.len() as u64, "signature"))?)
}

fn area(signature: &Signature) -> &str {
    if signature.builtin { signature.file.trim_end_matches(".toml") } else { &signature.file }
}

fn mentions(signature: &Signature, lower_text: &str) -> bool {
    let own = [signature.id.as_str(), &signature.title, &signature.component, area(signature)];
    let mut texts = own.into_iter().chain(signature.wordings.iter().map(String::as_str));
    texts.any(|text| text.to_lowercase().contains(lower_text))
}
