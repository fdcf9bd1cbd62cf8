//! The interactive shell.

use std::io::{self, Write};
use std::time::{Duration, Instant};

use anyhow::{Result, anyhow, bail, ensure};
use logweir_patterns::printable;
use logweir_queries::Session;
use logweir_queries::output::{self, Format};
use tokio::runtime::Handle;
use tokio::sync::oneshot;

use super::commands::{COMMANDS, as_command};
use super::editor::Editor;
use crate::inputs::InputFiles;
use crate::results::OutputArgs;
use crate::{messages, scratch, terminal};

const GREETING: &str = "End a statement with a semicolon. Tab completes, Ctrl-C cancels, .help lists commands.";

/// How long a cancelled statement may hold up the prompt.
const PATIENCE: Duration = Duration::from_secs(1);

#[derive(Clone)]
struct Shell {
    session: Session,
    output: OutputArgs,
    files: InputFiles,
    timing: bool,
}

pub(super) async fn run(session: Session, output: OutputArgs, files: InputFiles) -> Result<()> {
    scratch::outlive_interrupt();
    let mut editor = Editor::new()?;
    let mut shell = Shell { session, output, files, timing: true };
    writeln!(io::stderr(), "Tables: {}\n{}", shell.session.table_names().join(", "), fill(GREETING))?;
    loop {
        editor.learn(&shell.session).await;
        let Some(text) = editor.read()? else { return Ok(()) };
        let done = match as_command(&text) {
            Some(("quit" | "exit" | "q", _)) => return Ok(()),
            Some((name, argument)) => shell.command(name, argument).await,
            None => shell.statements_until_interrupt(&text).await,
        };
        match done {
            Err(error) if messages::is_closed_pipe(&error) => return Err(error),
            Err(error) => messages::error(&error),
            Ok(()) => {}
        }
    }
}

impl Shell {
    /// The statements get a thread of their own, so that Ctrl-C is heard while an operator does not yield.
    async fn statements_until_interrupt(&self, text: &str) -> Result<()> {
        let (shell, text, runtime) = (self.clone(), text.to_owned(), Handle::current());
        let (cancel, cancelled) = oneshot::channel::<()>();
        let (is_running, has_ended) = std::sync::mpsc::channel::<()>();
        let running = tokio::task::spawn_blocking(move || {
            let _is_running = is_running;
            runtime.block_on(async {
                tokio::select! {
                    biased;
                    _ = cancelled => Ok(()),
                    done = shell.statements(&text) => done,
                }
            })
        });
        tokio::select! {
            done = running => done?,
            _ = tokio::signal::ctrl_c() => {
                drop(cancel);
                // Not the runtime's timer, which needs one of its threads to be free.
                let _ = has_ended.recv_timeout(PATIENCE);
                Ok(writeln!(io::stderr(), "\nCancelled.")?)
            }
        }
    }

    async fn statements(&self, text: &str) -> Result<()> {
        for statement in logweir_queries::parse_script(text)? {
            self.files.spare(statement.copy_target()).await?;
            let (began, has_rows) = (Instant::now(), statement.has_rows());
            let rows = self.session.run(statement).await?;
            if has_rows {
                let mut style = self.output.style()?;
                style.in_shell = true;
                output::write(rows, &style, &mut terminal::output(None)?).await?;
            }
            if self.timing {
                writeln!(io::stderr(), "{:.3} s", began.elapsed().as_secs_f64())?;
            }
        }
        Ok(())
    }

    async fn command(&mut self, name: &str, argument: &str) -> Result<()> {
        match name {
            "tables" | "dt" => print_list(&self.session.table_names())?,
            "schema" | "d" => self.schema(if argument.is_empty() { "logs" } else { argument }).await?,
            "functions" | "df" => {
                let mut names = self.session.function_names();
                names.retain(|name| name.contains(argument));
                print_list(&names)?;
            }
            "format" => {
                let format = argument.parse::<Format>().map_err(|expected| anyhow!(expected))?;
                ensure!(!format.is_binary(), "that format is not text; use COPY (...) TO 'rows.{argument}'");
                self.output.format = Some(format);
            }
            "rows" => self.output.max_rows = Some(argument.parse().map_err(|_| anyhow!("expected .rows N"))?),
            "expanded" | "x" => switch("expanded", &mut self.output.expanded, argument)?,
            "timing" => switch("timing", &mut self.timing, argument)?,
            "help" | "?" => print_pairs(&COMMANDS)?,
            _ => bail!("there is no command .{name}; .help lists them"),
        }
        Ok(())
    }

    async fn schema(&self, table: &str) -> Result<()> {
        let tables = self.session.table_names();
        ensure!(
            tables.iter().any(|name| name == table),
            "there is no table {table}; the tables are {}",
            tables.join(", ")
        );
        Ok(print_pairs(&self.session.columns(table).await?)?)
    }
}

fn switch(name: &str, setting: &mut bool, argument: &str) -> Result<()> {
    *setting = match argument {
        "" => !*setting,
        "on" => true,
        "off" => false,
        _ => bail!("expected .{name} on or .{name} off"),
    };
    Ok(writeln!(io::stderr(), "{name} is {}", if *setting { "on" } else { "off" })?)
}

fn print_pairs(pairs: &[(impl AsRef<str>, impl AsRef<str>)]) -> io::Result<()> {
    let width = pairs.iter().map(|(name, _)| name.as_ref().len()).max().unwrap_or(0);
    pairs
        .iter()
        .try_for_each(|(name, text)| writeln!(io::stdout(), "{:width$}  {}", printable(name.as_ref()), text.as_ref()))
}

fn print_list(names: &[String]) -> io::Result<()> {
    writeln!(io::stdout(), "{}", fill(&printable(&names.join(" "))))
}

fn fill(text: &str) -> String {
    textwrap::fill(text, terminal::width().unwrap_or(80))
}
