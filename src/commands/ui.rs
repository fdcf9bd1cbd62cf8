//! `logweir ui`.

use std::io::{self, Write};
use std::net::SocketAddr;
use std::path::PathBuf;

use logweir_web::ui::{Options, Server};

use super::diagnosing::InvestigationArgs;
use crate::{Outcome, messages, serving, values};

const EXAMPLES: &str = "\
Examples:
  logweir ui must-gather.tar.gz
  logweir ui weir                        beside `logweir tail --store weir`, to follow what it receives
  logweir ui weir --listen 0.0.0.0:7480 --allow-host bastion.example --token-file token";

/// Look at the problems, the lines and the cluster in a browser
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct Args {
    /// Where to serve the page; beyond loopback it needs a token [default: 127.0.0.1:7480, or a free port]
    #[arg(long, value_name = "ADDR", value_parser = values::address)]
    listen: Option<SocketAddr>,
    /// A file that holds the token [default: $LOGWEIR_TOKEN; beyond loopback, else a new one in the printed address]
    #[arg(long, value_name = "FILE")]
    token_file: Option<PathBuf>,
    /// A name by which browsers may reach it, beside localhost and addresses; may be repeated
    #[arg(long, value_name = "NAME")]
    allow_host: Vec<String>,
    #[command(flatten)]
    inputs: InvestigationArgs,
}

pub(crate) async fn run(args: Args) -> anyhow::Result<Outcome> {
    let token = serving::secret("token", args.token_file.as_deref(), "LOGWEIR_TOKEN")?;
    let server = Server::bind(Options { address: args.listen, token, hosts: args.allow_host }).await?;
    // A damaged input has been named by now, and does not make a clean stop a failure.
    let (investigation, _) = args.inputs.open().await?;
    if !server.address().ip().is_loopback() {
        messages::warning("the token and the logs cross the network in plain text; `ssh -L` to loopback avoids that");
    }
    let stop = serving::stop()?;
    writeln!(io::stderr(), "listening ui {}", server.address())?;
    writeln!(io::stdout(), "{}", server.url())?;
    server.run(investigation, stop).await?;
    Ok(Outcome::Done)
}
