//! What the commands that name findings share: the baseline, and the arguments that their suggestions repeat.

use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use logweir_queries::investigation::Investigation;
use logweir_queries::report::Options;
use logweir_queries::{Filter, Inputs};

use crate::args::InputArgs;
use crate::inputs::{Periods, open_session};
use crate::{Outcome, invocation, values};

#[derive(clap::Args, Default)]
pub(super) struct BaselineArgs {
    /// The logs of a good day, or a duration such as 1d for the same inputs that much earlier: excuse what is usual,
    /// and show what is new, gone or more frequent; an INPUT may be repeated
    #[arg(long, value_name = "INPUT|DURATION")]
    pub(super) baseline: Vec<PathBuf>,
}

/// The inputs of `ui` and `mcp`.
#[derive(clap::Args)]
pub(super) struct InvestigationArgs {
    #[command(flatten)]
    baseline: BaselineArgs,
    /// Leave tokens, passwords and keys as they are
    #[arg(long)]
    no_redact: bool,
    #[command(flatten)]
    pub(super) input: InputArgs,
}

impl InvestigationArgs {
    pub(super) async fn open(&self) -> Result<(Investigation, Outcome)> {
        let mut inputs = self.input.open().await?;
        let (mut options, _) = self.baseline.options(&self.input, &mut inputs).await?;
        (options.keep_secrets, options.surroundings) = (self.no_redact, true);
        let (session, outcome) = open_session(&inputs).await?;
        Ok((Investigation::new(&session, &inputs, options, invocation::arguments(self.no_redact))?, outcome))
    }
}

impl BaselineArgs {
    /// The options of a report with this baseline, and a note on it. A duration also sets the time of `inputs`.
    pub(super) async fn options(&self, input: &InputArgs, inputs: &mut Inputs) -> Result<(Options, Option<String>)> {
        let mut options = Options::default();
        let Some(shift) = self.shift()? else {
            options.baseline = self.open(input, &inputs.filter).await.context("cannot read the baseline")?;
            return Ok((options, None));
        };
        let periods = Periods::of(inputs, shift).await.context("cannot find the baseline")?;
        (inputs.filter.since, options.earlier) = (Some(periods.today.0), Some(periods.baseline));
        Ok((options, Some(periods.note())))
    }

    /// How much earlier the baseline is, if it is given as a duration that is not the name of a file.
    fn shift(&self) -> Result<Option<Duration>> {
        let mut unknown = self.baseline.iter().filter(|path| path.symlink_metadata().is_err());
        let shift = unknown.find_map(|path| values::duration(path.to_str()?).ok());
        ensure!(shift.is_none() || self.baseline.len() == 1, "a --baseline that is a duration must be the only one");
        Ok(shift)
    }

    /// It is read and filtered like the inputs, but is from another time.
    async fn open(&self, input: &InputArgs, filter: &Filter) -> Result<Option<Inputs>> {
        if self.baseline.is_empty() {
            return Ok(None);
        }
        let mut args = input.clone();
        args.inputs.clone_from(&self.baseline);
        let mut baseline = args.open_unfiltered().await?;
        baseline.filter = filter.clone();
        // Where the inputs are their own baseline, that is the time before the one reported on, or else the time after.
        let place = |path: &PathBuf| path.canonicalize().unwrap_or_else(|_| path.clone());
        let is_shared = self.baseline.iter().any(|path| input.inputs.iter().any(|input| place(input) == place(path)));
        let filter = &mut baseline.filter;
        (filter.since, filter.until) = match (filter.since, filter.until) {
            _ if !is_shared => (None, None),
            (Some(since), _) => (None, Some(since)),
            (None, until) => (until, None),
        };
        Ok(Some(baseline))
    }
}
