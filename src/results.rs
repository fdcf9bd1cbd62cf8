//! The flags that say how rows are written, and writing them so.

use std::io;
use std::path::{Path, PathBuf};

use anyhow::ensure;
use clap::builder::{PossibleValuesParser, TypedValueParser};
use logweir_queries::Rows;
use logweir_queries::output::{self, Format, Style};

use crate::{colour, terminal};

/// How many rows a table shows on a terminal.
const TERMINAL_ROWS: usize = 40;
const OUTPUT: &str = "Output";

/// For a command whose answer is no table.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, clap::ValueEnum)]
pub(crate) enum SummaryFormat {
    #[default]
    Text,
    Json,
}

#[derive(clap::Args, Clone, Debug)]
pub(crate) struct OutputArgs {
    /// The format of the rows [default: by the extension of --output, else text for people]
    #[arg(long, help_heading = OUTPUT, value_parser = PossibleValuesParser::new(Format::NAMES).try_map(|name| name.parse::<Format>()))]
    pub(crate) format: Option<Format>,
    /// Write to this file
    #[arg(short, long, value_name = "FILE", help_heading = OUTPUT)]
    pub(crate) output: Option<PathBuf>,
    /// Rows that a table shows; 0 for all [default: 40 on a terminal, else all]
    #[arg(long, value_name = "N", help_heading = OUTPUT)]
    pub(crate) max_rows: Option<usize>,
    /// Show a table value by value, with nothing cut
    #[arg(short = 'x', long, help_heading = OUTPUT)]
    pub(crate) expanded: bool,
    /// Do not put ' before CSV cells that a spreadsheet would take for formulas
    #[arg(long, help_heading = OUTPUT)]
    pub(crate) allow_formulas: bool,
}

impl OutputArgs {
    /// The format that was asked for, by name or by the file's extension.
    pub(crate) fn format(&self) -> Option<Format> {
        self.format.or_else(|| Format::of_file(self.file()?))
    }

    pub(crate) fn file(&self) -> Option<&Path> {
        self.output.as_deref().filter(|path| *path != Path::new("-"))
    }

    /// Fails for a binary format on a terminal.
    pub(crate) fn style(&self) -> anyhow::Result<Style> {
        let mut style = Style::default();
        style.format = self.format().unwrap_or_default();
        style.width = terminal::width().filter(|_| self.file().is_none());
        style.colour = style.width.is_some() && colour::has_colour(&io::stdout());
        style.max_rows = self.max_rows.or(style.width.map(|_| TERMINAL_ROWS)).filter(|rows| *rows > 0);
        style.expanded = self.expanded;
        style.allow_formulas = self.allow_formulas;
        ensure!(!style.format.is_binary() || style.width.is_none(), "that format is not text; name a file with -o");
        Ok(style)
    }

    pub(crate) async fn write(&self, rows: Rows) -> anyhow::Result<()> {
        output::write(rows, &self.style()?, &mut terminal::output(self.file())?)
            .await
            .map_err(|error| self.incomplete(error))
    }

    /// Adds, to an error in the middle of the rows, that the file does not have them all.
    pub(crate) fn incomplete(&self, error: anyhow::Error) -> anyhow::Error {
        match self.file() {
            Some(file) => error.context(format!("{} is incomplete", file.display())),
            None => error,
        }
    }
}
