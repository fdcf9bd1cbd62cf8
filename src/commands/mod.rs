//! One module for each command, with its `Args` and its `run`.

mod first;
mod generate;
mod question;
mod rate;
mod serve;
mod show;
mod sql;

use crate::Outcome;

// The order here is the order in `--help`: report, ingest, sql, rate, first, show, sources, tail, signatures, store,
// serve, cluster. A command's summary is the doc comment of its `Args`.
#[derive(clap::Subcommand)]
#[allow(clippy::large_enum_variant, reason = "a process has one")]
pub(crate) enum Command {
    Sql(sql::Args),
    Rate(rate::Args),
    First(first::Args),
    Show(show::Args),
    Serve(serve::Args),
    Generate(generate::Args),
}

impl Command {
    pub(crate) async fn run(self) -> anyhow::Result<Outcome> {
        match self {
            Command::Sql(args) => sql::run(args).await,
            Command::Rate(args) => rate::run(args).await,
            Command::First(args) => first::run(args).await,
            Command::Show(args) => show::run(args).await,
            Command::Serve(args) => serve::run(args).await,
            Command::Generate(args) => generate::run(args),
        }
    }
}
