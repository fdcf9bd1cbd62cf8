//! `logweir serve`.

use std::io::{self, Write};
use std::net::SocketAddr;
use std::path::PathBuf;
use std::time::Duration;

use logweir_queries::server::{Options, Server};

use crate::args::InputArgs;
use crate::inputs::open_session;
use crate::{Outcome, messages, serving, values};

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
    options.password = serving::secret("password", args.password_file.as_deref(), "LOGWEIR_PASSWORD")?;
    options.tls = args.tls_cert.zip(args.tls_key);
    options.timeout = args.query_timeout;
    options.max_connections = args.max_connections.into();
    // A damaged input has been named by now, and does not make a clean stop a failure.
    let (session, _) = open_session(&args.input.open().await?).await?;
    let server = Server::bind(&session, &options).await?;
    if options.tls.is_none() && !args.postgres.ip().is_loopback() {
        messages::warning("without --tls-cert, queries and logs cross the network in plain text");
    }
    let stop = serving::stop()?;
    writeln!(io::stderr(), "listening postgres {}", server.address()?)?;
    server.run(stop).await;
    Ok(Outcome::Done)
}
