//! `logweir mcp`.

use std::path::Path;

use anyhow::ensure;

use super::diagnosing::InvestigationArgs;
use crate::Outcome;

const EXAMPLES: &str = r#"Examples:
  In an assistant's list of MCP servers:
    { "command": "logweir", "args": ["mcp", "/data/must-gather.tar.gz"] }"#;

/// Let an assistant ask about the logs: an MCP server on standard input and output
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct Args {
    #[command(flatten)]
    inputs: InvestigationArgs,
}

pub(crate) async fn run(args: Args) -> anyhow::Result<Outcome> {
    let is_stdin = args.inputs.input.inputs.iter().any(|input| input == Path::new("-"));
    ensure!(!is_stdin, "standard input carries the protocol, so it cannot be a log too");
    // A damaged input has been named by then, and does not make a clean stop a failure.
    logweir_web::mcp::serve(async { Ok(args.inputs.open().await?.0) }).await?;
    Ok(Outcome::Done)
}
