//! What signatures match in real logs, template by template, which shows a wording that is too wide.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::io::{self, Write};
use std::path::PathBuf;
use std::sync::{Arc, Mutex, PoisonError};

use anyhow::{Context, Result, ensure};
use arrow::array::{AsArray, RecordBatch};
use arrow::datatypes::Int64Type;
use arrow::util::display::array_value_to_string as text_at;
use logweir_diagnosis::phrases;
use logweir_patterns::{Signature, printable, redact};
use logweir_pipeline::source::{Limits, discover};
use logweir_pipeline::{BatchSink, ReadOptions, schema};

use super::bold;
use crate::{Outcome, messages};

const COLUMNS: [&str; 4] = ["signatures", "template", "source", "line"];
const SHOWN_TEMPLATES: usize = 5;

/// By signature and template.
type Matches = BTreeMap<String, BTreeMap<String, Seen>>;

struct Seen {
    count: usize,
    /// The source and line of the first such record.
    place: (String, i64),
}

pub(super) fn run(
    inputs: &[PathBuf],
    limits: &Limits,
    options: &ReadOptions,
    tested: &[&Signature],
    out: &mut impl Write,
) -> Result<Outcome> {
    let discovery = discover(inputs, limits);
    let logs = schema::logs();
    let projection = COLUMNS.iter().map(|name| logs.index_of(name)).collect::<Result<Vec<_>, _>>()?;
    let matches = Mutex::new(Matches::new());
    let run = logweir_pipeline::run(&discovery.logs, options, Arc::new(logs.project(&projection)?), || Sink(&matches))?;

    let faults = discovery.faults(&run.parts);
    for (source, reason) in &faults {
        messages::warning(format_args!("{source}: {reason}"));
    }
    let records: u64 = run.parts.iter().flatten().map(|part| part.records).sum();
    ensure!(records > 0, "--on found no log records; it takes files, folders and archives, but no store");

    let matches = matches.lock().unwrap_or_else(PoisonError::into_inner);
    let mut matched = 0;
    for signature in tested {
        match matches.get(&signature.id) {
            Some(templates) => write_templates(&signature.id, templates, out).map(|()| matched += 1)?,
            None if signature.builtin => {}
            None => writeln!(out, "{}: no record\n", signature.id)?,
        }
    }
    writeln!(
        out,
        "{matched} of {} matched in {}",
        phrases::count(tested.len() as u64, "signature"),
        phrases::count(records, "record")
    )?;
    Ok(Outcome::incomplete_if(!faults.is_empty()))
}

fn write_templates(id: &str, templates: &BTreeMap<String, Seen>, out: &mut impl Write) -> io::Result<()> {
    let bold = bold();
    writeln!(
        out,
        "{bold}{id}{bold:#}: {}",
        phrases::count(templates.values().map(|seen| seen.count).sum::<usize>() as u64, "record")
    )?;
    let mut sorted: Vec<_> = templates.iter().collect();
    sorted.sort_by_key(|(_, seen)| Reverse(seen.count));
    for (template, Seen { count, place: (source, line) }) in sorted.iter().take(SHOWN_TEMPLATES) {
        writeln!(out, "{count:>8}  {}\n{:10}{}:{line}", printable(&redact(template)), "", printable(source))?;
    }
    if sorted.len() > SHOWN_TEMPLATES {
        writeln!(out, "{:10}and {}", "", phrases::count((sorted.len() - SHOWN_TEMPLATES) as u64, "more template"))?;
    }
    writeln!(out)
}

struct Sink<'a>(&'a Mutex<Matches>);

impl BatchSink for Sink<'_> {
    fn write(&mut self, batch: RecordBatch) -> Result<()> {
        let [signatures, templates, sources, lines] = batch.columns() else { anyhow::bail!("a column is missing") };
        let signatures = signatures.as_list_opt::<i32>().context("`signatures` is no list")?;
        let lines = lines.as_primitive_opt::<Int64Type>().context("`line` is no integer")?;
        let mut matches = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        for row in (0..batch.num_rows()).filter(|&row| signatures.value_length(row) > 0) {
            let (ids, place) = (signatures.value(row), (text_at(sources, row)?, lines.value(row)));
            for index in 0..ids.len() {
                let of_signature = matches.entry(text_at(&ids, index)?).or_default();
                let seen =
                    of_signature.entry(text_at(templates, row)?).or_insert(Seen { count: 0, place: place.clone() });
                seen.count += 1;
                if place < seen.place {
                    seen.place.clone_from(&place);
                }
            }
        }
        Ok(())
    }
}
