//! What `rate`, `first` and `show` share.

use std::io::Write;

use anyhow::{Context, bail};
use logweir_queries::Session;
use logweir_queries::investigation::Investigation;
use logweir_queries::questions::{Query, Selection};

use super::diagnosing::BaselineArgs;
use crate::args::InputArgs;
use crate::headings::CHOOSING;
use crate::inputs::{InputFiles, open_session};
use crate::results::OutputArgs;
use crate::{Outcome, messages, terminal};

#[derive(clap::Args)]
#[command(group = clap::ArgGroup::new("texts").multiple(true))]
pub(super) struct QuestionArgs {
    /// Print the SQL instead of running it
    #[arg(long)]
    show_sql: bool,
    /// With this signature
    #[arg(long, value_name = "ID", help_heading = CHOOSING)]
    signature: Option<String>,
    /// With this template_id, or one that starts so
    #[arg(long, value_name = "ID", help_heading = CHOOSING)]
    template: Option<String>,
    /// With this text, taken literally
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true, group = "texts", help_heading = CHOOSING)]
    grep: Option<String>,
    /// With a match of this regular expression; may be repeated, and all must match
    #[arg(long, value_name = "RE", allow_hyphen_values = true, group = "texts", help_heading = CHOOSING)]
    regex: Vec<String>,
    /// Without this text; may be repeated
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true, group = "texts", help_heading = CHOOSING)]
    exclude: Vec<String>,
    /// Let --grep, --regex and --exclude ignore case
    #[arg(short, long, requires = "texts", help_heading = CHOOSING)]
    ignore_case: bool,
    /// Let them match only whole words, which a compacted store finds fastest
    #[arg(short, long, requires = "texts", help_heading = CHOOSING)]
    word: bool,
    #[command(flatten)]
    pub(super) input: InputArgs,
    #[command(flatten)]
    pub(super) output: OutputArgs,
}

/// The inputs of a question, and the records that its flags choose.
pub(super) struct Opened {
    pub(super) investigation: Investigation,
    pub(super) selection: Selection,
    pub(super) outcome: Outcome,
}

impl QuestionArgs {
    pub(super) async fn open(&self, baseline: &BaselineArgs) -> anyhow::Result<Opened> {
        self.output.style()?;
        let mut selection = Selection::default();
        (selection.signature, selection.template) = (self.signature.clone(), self.template.clone());
        (selection.text, selection.patterns) = (self.grep.clone(), self.regex.clone());
        (selection.excluded, selection.ignore_case, selection.whole_word) =
            (self.exclude.clone(), self.ignore_case, self.word);
        selection.check().context("--regex")?;
        InputFiles::new(self.input.inputs.iter().chain(&baseline.baseline), &self.input.read)?
            .spare(self.output.file())
            .await?;
        let mut inputs = self.input.open().await?;
        let (mut options, _) = baseline.options(&self.input, &mut inputs).await?;
        options.keep_secrets = true;
        selection.filter = std::mem::take(&mut inputs.filter);
        let (session, outcome) = open_session(&inputs).await?;
        let unfiltered = Investigation::new(&session, &inputs, Default::default(), Vec::new())?;
        unfiltered.find_pods(&mut selection.filter).await?.iter().for_each(messages::note);
        inputs.filter = selection.filter.clone();
        Ok(Opened { investigation: Investigation::new(&session, &inputs, options, Vec::new())?, selection, outcome })
    }

    /// Whether the answer is text for people, as opposed to SQL or rows.
    pub(super) fn is_text(&self) -> bool {
        !self.show_sql && self.output.format().is_none()
    }

    /// Prints the SQL of `query`, or its rows in the format that was asked for, or else what `print` makes of them.
    ///
    /// `print` says whether there were any.
    pub(super) async fn answer(
        &self,
        session: &Session,
        query: Query,
        print: impl AsyncFnOnce(&mut dyn Write) -> anyhow::Result<bool>,
    ) -> anyhow::Result<()> {
        if !self.show_sql && self.output.format().is_some() {
            return self.output.write(query.run(session).await?).await;
        }
        let mut out = terminal::output(self.output.file())?;
        if self.show_sql {
            write!(out, "{query}")?;
        } else if !print(&mut out).await? {
            self.explain_nothing(session)?;
        }
        Ok(out.flush()?)
    }

    pub(super) fn explain_nothing(&self, session: &Session) -> anyhow::Result<()> {
        // Only now is an unknown id a mistake: a store may have been tagged with signatures that were not given here.
        let catalogue = session.catalogue();
        if let Some(id) = self.signature.as_ref().filter(|id| catalogue.get(id).is_none()) {
            match catalogue.nearest_id(id) {
                Some(near) => bail!("there is no signature {id}; did you mean {near}?"),
                None => bail!("there is no signature {id}; `logweir signatures list` names them"),
            }
        }
        messages::warning("no record matches");
        Ok(())
    }
}
