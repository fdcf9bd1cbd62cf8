//! `logweir first`.

use logweir_queries::questions::{First, Key};

use super::question::{Opened, QuestionArgs};
use crate::Outcome;

const EXAMPLES: &str = "\
Examples:
  logweir first /var/log/pods --level error                 each kind of error, in the order of its appearance
  logweir first weir --by signature                         when each known failure began
  logweir first weir --signature cidr-exhausted --by host   which node had it first";

/// Find the first and last occurrence, with file and line
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct Args {
    /// What makes a group: a column, `signature`, or a field (fields.KEY)
    #[arg(long, value_name = "COLUMN", default_value = "template")]
    by: Key,
    #[command(flatten)]
    question: QuestionArgs,
}

pub(crate) async fn run(args: Args) -> anyhow::Result<Outcome> {
    let Opened { investigation, selection, outcome } = args.question.open(&Default::default()).await?;
    let session = investigation.session();
    args.by.check(session).await?;
    let first = First::new(selection, args.by);
    let width = args.question.output.style()?.width;
    args.question.answer(session, first.query(), async |out| first.print(session, width, out).await).await?;
    Ok(outcome)
}
