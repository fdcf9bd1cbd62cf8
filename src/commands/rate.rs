//! `logweir rate`.

use std::time::Duration;

use logweir_queries::questions::{Key, Rate};

use super::question::{Opened, QuestionArgs};
use crate::{Outcome, values};

const EXAMPLES: &str = "\
Examples:
  logweir rate /var/log/pods --level error                 errors over time
  logweir rate weir --by signature --since 2h              which known failures are loud
  logweir rate weir --signature cidr-exhausted --by host   where one of them is
  logweir rate app.log --by fields.controller --every 5m --format csv";

/// Count records per interval and per hour, with a chart
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct Args {
    /// Count each value apart: of a column, of `signature`, or of a field (fields.KEY)
    #[arg(long, value_name = "COLUMN")]
    by: Option<Key>,
    /// The length of an interval, such as 1m [default: one that makes at most 61]
    #[arg(long, value_name = "DURATION", value_parser = values::duration)]
    every: Option<Duration>,
    /// Only the N largest groups [default: 20 in the chart, all with --format]
    #[arg(long, value_name = "N", requires = "by", value_parser = clap::value_parser!(u32).range(1..))]
    top: Option<u32>,
    #[command(flatten)]
    question: QuestionArgs,
}

pub(crate) async fn run(args: Args) -> anyhow::Result<Outcome> {
    let Opened { investigation, selection, outcome } = args.question.open(&Default::default()).await?;
    let session = investigation.session();
    if let Some(by) = &args.by {
        by.check(session).await?;
    }
    let rate = Rate::plan(session, selection, args.by, args.every).await?;
    let width = args.question.output.style()?.width;
    args.question
        .answer(session, rate.query(args.top), async |out| rate.print(session, args.top, width, out).await)
        .await?;
    Ok(outcome)
}
