//! `logweir serve`.

use std::io::{self, Write};
use std::net::SocketAddr;
use std::path::PathBuf;
use std::time::Duration;

use anyhow::Context;
use logweir_queries::server::{Options, Server};
use tokio::signal::unix::{SignalKind, signal};

use crate::args::InputArgs;
use crate::inputs::open_session;
use crate::{Outcome, messages, scratch, values};

const EXAMPLES: &str = "\
Examples:
  logweir serve weir                    then: psql -h 127.0.0.1 -c 'SELECT * FROM floods'
  logweir serve must-gather.tar.gz --postgres 127.0.0.1:5433
  logweir serve weir --postgres 0.0.0.0:5432 --password-file password --tls-cert tls.crt --tls-key tls.key";

/// Answer SQL from psql, Grafana and notebooks, read-only
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct Args {
    /// Where to speak the PostgreSQL protocol; beyond loopback it needs a password
    #[arg(long, value_name = "ADDR", default_value = "127.0.0.1:5432", value_parser = values::address)]
    postgres: SocketAddr,
    /// A file that holds the password for all users [default: $LOGWEIR_PASSWORD, else none]
    #[arg(long, value_name = "FILE")]
    password_file: Option<PathBuf>,
    /// The certificate chain, as PEM; every client must then use TLS
    #[arg(long, value_name = "FILE", requires = "tls_key")]
    tls_cert: Option<PathBuf>,
    /// The certificate's key, as PEM
    #[arg(long, value_name = "FILE", requires = "tls_cert")]
    tls_key: Option<PathBuf>,
    /// How long a query may take, up to its last row
    #[arg(long, value_name = "DURATION", default_value = "60s", value_parser = values::duration)]
    query_timeout: Duration,
    /// How many clients may be connected
    #[arg(long, value_name = "N", default_value_t = 64, value_parser = clap::value_parser!(u16).range(1..))]
    max_connections: u16,
    #[command(flatten)]
    input: InputArgs,
}

pub(crate) async fn run(args: Args) -> anyhow::Result<Outcome> {
    let mut options = Options::new(args.postgres);
    options.password = args.password()?;
    options.tls = args.tls_cert.zip(args.tls_key);
    options.timeout = args.query_timeout;
    options.max_connections = args.max_connections.into();
    // A damaged input has been named by now, and does not make a clean stop a failure.
    let (session, _) = open_session(&args.input.open().await?).await?;
    let server = Server::bind(&session, &options).await?;
    if options.tls.is_none() && !args.postgres.ip().is_loopback() {
        messages::warning("without --tls-cert, queries and logs cross the network in plain text");
    }
    let (mut interrupt, mut terminate) = (signal(SignalKind::interrupt())?, signal(SignalKind::terminate())?);
    scratch::outlive_interrupt();
    scratch::outlive_terminate();
    writeln!(io::stderr(), "listening postgres {}", server.address()?)?;
    let stop = async {
        tokio::select! {
            _ = interrupt.recv() => {}
            _ = terminate.recv() => {}
        }
    };
    server.run(stop).await;
    Ok(Outcome::Done)
}

impl Args {
    fn password(&self) -> anyhow::Result<Option<String>> {
        let Some(file) = &self.password_file else {
            let variable = std::env::var_os("LOGWEIR_PASSWORD").map(|value| value.into_string().ok());
            return variable.map(|value| value.context("LOGWEIR_PASSWORD is not UTF-8")).transpose();
        };
        let text = std::fs::read_to_string(file)
            .with_context(|| format!("cannot read the password from {}", file.display()))?;
        Ok(Some(text.trim_end_matches(['\r', '\n']).to_owned()))
    }
}
