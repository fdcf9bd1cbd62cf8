//! `logweir sql`.

mod commands;
mod editor;
mod shell;

use std::io::{self, IsTerminal, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, ensure};
use logweir_queries::Session;
use logweir_queries::output::{self, Format};

use crate::args::InputArgs;
use crate::inputs::{InputFiles, open_session};
use crate::results::OutputArgs;
use crate::{Outcome, terminal};

const EXAMPLES: &str = "\
Examples:
  logweir sql /var/log/pods                        a shell; .help and .schema show the way
  logweir sql weir -c 'SELECT * FROM floods'       what is flooding, and since when
  logweir sql app.log -c \"SELECT fields['pod'], count(*) FROM logs GROUP BY 1\"
  logweir sql weir --since 2h -c 'SELECT * FROM logs' -o recent.parquet

Tables: logs, findings, floods, first_seen, templates, signatures, sources.
For a time range: findings(from, to), floods(from, to), templates(from, to).";

/// Ask anything in SQL; without a query, open a shell
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct Args {
    /// The SQL to run
    #[arg(short, long = "command", value_name = "QUERY", allow_hyphen_values = true)]
    command: Option<String>,
    /// A file of SQL to run, or - for standard input
    #[arg(short, long, value_name = "FILE", conflicts_with = "command")]
    file: Option<PathBuf>,
    #[command(flatten)]
    output: OutputArgs,
    #[command(flatten)]
    input: InputArgs,
}

pub(crate) async fn run(args: Args) -> anyhow::Result<Outcome> {
    // Before the logs are read, which may take minutes.
    let statements = args.script()?.map(|script| logweir_queries::parse_script(&script)).transpose()?;
    let style = args.output.style()?;
    let script = args.command.is_none().then(|| args.file.clone().unwrap_or_else(|| "-".into()));
    let files = InputFiles::new(&args.input.inputs, &args.input.read)?.with_script(script);
    files.spare(args.output.file()).await?;
    for statement in statements.iter().flatten() {
        files.spare(statement.copy_target()).await?;
    }
    let (session, outcome) = open_session(&args.input.open().await?).await?;
    let session = session.with_helper_tables()?;
    match statements {
        Some(statements) => run_script(&session, statements, &args.output, style.format).await?,
        None => shell::run(session, args.output, files).await?,
    }
    Ok(outcome)
}

impl Args {
    /// The SQL to run, or `None` for the shell.
    fn script(&self) -> anyhow::Result<Option<String>> {
        let stdin = Path::new("-");
        let logs_on_stdin = self.input.inputs.iter().any(|input| input == stdin);
        let file = match (&self.command, &self.file) {
            (Some(sql), _) => return Ok(Some(sql.clone())),
            (None, Some(file)) => file,
            (None, None) if !logs_on_stdin && !io::stdin().is_terminal() => stdin,
            (None, None) => {
                ensure!(self.output.output.is_none(), "-o needs a query: give one with -c or -f");
                ensure!(io::stderr().is_terminal(), "the shell needs a terminal; give a query with -c or -f");
                return Ok(None);
            }
        };
        ensure!(file != stdin || !logs_on_stdin, "the logs and the query cannot both come from standard input");
        let text = if file == stdin { io::read_to_string(io::stdin()) } else { std::fs::read_to_string(file) };
        let text = text.with_context(|| format!("cannot read SQL from {}", file.display()))?;
        Ok(Some(text.trim_start_matches('\u{feff}').to_owned()))
    }
}

async fn run_script(
    session: &Session,
    statements: Vec<logweir_queries::Statement>,
    output: &OutputArgs,
    format: Format,
) -> anyhow::Result<()> {
    ensure!(!statements.is_empty(), "there is no query; give one with -c or -f");
    let results = statements.iter().filter(|statement| statement.has_rows()).count();
    let is_readable_in_a_row = matches!(format, Format::Table | Format::Markdown | Format::Jsonl);
    ensure!(results <= 1 || is_readable_in_a_row, "that format holds one result, but there are {results} queries");
    let mut out = None;
    for statement in statements {
        let has_rows = statement.has_rows();
        let rows = session.run(statement).await?;
        if !has_rows {
            continue;
        }
        // The file is made only now, so that a mistake in the query leaves an older one as it was.
        let out = match &mut out {
            None => out.insert(terminal::output(output.file())?),
            Some(out) if format == Format::Jsonl => out,
            Some(out) => writeln!(out).map(|()| out)?,
        };
        output::write(rows, &output.style()?, out).await.map_err(|error| output.incomplete(error))?;
    }
    Ok(())
}
