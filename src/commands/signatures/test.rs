//! `logweir signatures test`.

use std::io::{self, Write};
use std::path::PathBuf;
use std::sync::Arc;

use anyhow::ensure;
use logweir_diagnosis::phrases;
use logweir_parsers::{Defaults, Record, parse};
use logweir_patterns::{Catalogue, Signature, Tagger, printable};

use super::trial;
use crate::Outcome;
use crate::args::ReadArgs;

/// Run the examples and counter-examples of signatures, and try them on logs or lines
///
/// Exits with 1 if a signature does not do what its file says.
#[derive(clap::Args)]
pub(super) struct Args {
    /// Your signature files, or folders of them [default: the built-in signatures]
    #[arg(value_name = "FILE")]
    files: Vec<PathBuf>,
    /// Count what the signatures match in this file, folder or archive; may be repeated
    #[arg(long, value_name = "INPUT")]
    on: Vec<PathBuf>,
    /// Show how this log line is read, its template, and the signatures that match it; may be repeated
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    line: Vec<String>,
    #[command(flatten)]
    read: ReadArgs,
}

pub(super) fn run(mut args: Args, out: &mut impl Write) -> anyhow::Result<Outcome> {
    args.read.catalogue.signatures.append(&mut args.files);
    let options = args.read.options()?;
    let catalogue = &options.catalogue;
    let has_own = !args.read.catalogue.signatures.is_empty();
    let tested: Vec<&Signature> = catalogue.iter().filter(|signature| signature.builtin != has_own).collect();
    ensure!(!tested.is_empty() || !args.line.is_empty(), "there is no signature to test");

    let mut outcome = Outcome::Done;
    if has_own || args.on.is_empty() && args.line.is_empty() {
        outcome = run_examples(catalogue, &tested, out)?;
        if !args.on.is_empty() || !args.line.is_empty() {
            writeln!(out)?;
        }
    }
    for line in &args.line {
        explain(catalogue, line, out)?;
    }
    if !args.on.is_empty() {
        outcome = outcome.max(trial::run(&args.on, &args.read.limits(), &options, &tested, out)?);
    }
    Ok(outcome)
}

fn run_examples(catalogue: &Catalogue, tested: &[&Signature], out: &mut impl Write) -> io::Result<Outcome> {
    let mut failed = 0;
    for signature in tested {
        let place = format!("{}:{}: {}", printable(&signature.file), signature.line, signature.id);
        let problems = catalogue.verify(signature);
        for problem in &problems {
            writeln!(out, "{place}: {problem}")?;
        }
        if signature.examples.is_empty() {
            writeln!(out, "{place}: it has no `examples`, so nothing shows that it matches")?;
        }
        failed += usize::from(!problems.is_empty() || signature.examples.is_empty());
    }
    let total =
        |list: fn(&Signature) -> &Vec<String>| tested.iter().map(|signature| list(signature).len() as u64).sum();
    writeln!(
        out,
        "{} with {} and {}: {}",
        phrases::count(tested.len() as u64, "signature"),
        phrases::count(total(|signature| &signature.examples), "example"),
        phrases::count(total(|signature| &signature.counter_examples), "counter-example"),
        if failed == 0 { "ok".to_owned() } else { format!("{failed} failed") },
    )?;
    Ok(if failed == 0 { Outcome::Done } else { Outcome::FailOnMet })
}

fn explain(catalogue: &Arc<Catalogue>, line: &str, out: &mut impl Write) -> anyhow::Result<()> {
    let mut tagger = Tagger::new(catalogue);
    let mut records = Vec::new();
    parse(line.as_bytes(), &Defaults::new(0), |record| records.push(facts(&mut tagger, record)));
    ensure!(!records.is_empty(), "--line is blank");
    for facts in records {
        for (label, text) in facts {
            writeln!(out, "{label:12}{}", printable(&text))?;
        }
        writeln!(out)?;
    }
    Ok(())
}

fn facts(tagger: &mut Tagger, record: &Record<'_>) -> Vec<(&'static str, String)> {
    let tags = tagger.tag(record);
    let matched: Vec<_> = tags.signatures.ids().collect();
    let mut facts = vec![("format", record.format.to_owned()), ("message", record.message.to_owned())];
    facts.extend(record.fields.iter().map(|field| ("field", format!("{}={}", field.key, field.value))));
    facts.extend([
        ("template", tags.template.to_owned()),
        ("template_id", tags.template_id.to_string()),
        ("signatures", if matched.is_empty() { "none".to_owned() } else { matched.join(", ") }),
    ]);
    facts
}
