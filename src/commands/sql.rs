//! `logweir sql`.

use crate::Outcome;
use crate::args::InputArgs;

/// Run SQL over the records
#[derive(clap::Args)]
pub(crate) struct Args {
    #[command(flatten)]
    input: InputArgs,
}

pub(crate) async fn run(args: Args) -> anyhow::Result<Outcome> {
    args.input.filter()?;
    anyhow::bail!("sql cannot read logs yet")
}
