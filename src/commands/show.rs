//! `logweir show`.

use logweir_queries::questions::{Places, Show};

use super::question::QuestionArgs;
use crate::Outcome;

const EXAMPLES: &str = "\
Examples:
  logweir show must-gather.tgz --signature proxy-missing-port --context 5
  logweir show weir --grep 'lease' -i --since '2023-10-26 13:45' --until '2023-10-26 13:50'
  logweir show /var/log/pods --level error -H | less";

/// Print records as they were written, from all sources in time order
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct Args {
    /// Also the N records before and after each, from the same source
    #[arg(short = 'C', long, value_name = "N", default_value_t = 0)]
    context: u32,
    /// Put file:line: before each record [default: headings on a terminal, else nothing]
    #[arg(short = 'H', long)]
    with_filename: bool,
    /// Leave control characters as they are, unless the output is a terminal
    #[arg(long)]
    verbatim: bool,
    #[command(flatten)]
    question: QuestionArgs,
}

pub(crate) async fn run(args: Args) -> anyhow::Result<Outcome> {
    let (session, selection, outcome) = args.question.open().await?;
    let style = args.question.output.style()?;
    let mut show = Show::new(selection);
    show.context = args.context;
    show.colour = style.colour;
    show.verbatim = args.verbatim && style.width.is_none();
    show.places = match (args.with_filename, style.width) {
        (true, _) => Places::Prefixes,
        (false, Some(_)) => Places::Headings,
        (false, None) => Places::Nowhere,
    };
    args.question.answer(&session, show.query(), async |out| show.print(&session, out).await).await?;
    Ok(outcome)
}
