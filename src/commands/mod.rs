//! One module for each command, with its `Args` and its `run`.

mod cluster;
mod collect;
mod diagnosing;
mod first;
mod generate;
mod ingest;
mod mcp;
mod question;
mod rate;
mod report;
mod serve;
mod show;
mod signatures;
mod sources;
mod sql;
mod store;
mod tail;
mod ui;

use crate::Outcome;

// The order here is the order in `--help`. A command's summary is the doc comment of its `Args`.
#[derive(clap::Subcommand)]
#[allow(clippy::large_enum_variant, reason = "a process has one")]
pub(crate) enum Command {
    Report(report::Args),
    Show(show::Args),
    Ui(ui::Args),
    Ingest(ingest::Args),
    Sql(sql::Args),
    Rate(rate::Args),
    First(first::Args),
    Tail(tail::Args),
    Collect(collect::Args),
    Signatures(signatures::Args),
    Sources(sources::Args),
    Store(store::Args),
    Serve(serve::Args),
    Mcp(mcp::Args),
    Cluster(cluster::Args),
    Generate(generate::Args),
}

impl Command {
    pub(crate) async fn run(self) -> anyhow::Result<Outcome> {
        match self {
            Command::Report(args) => report::run(args).await,
            Command::Ingest(args) => ingest::run(args).await,
            Command::Sql(args) => sql::run(args).await,
            Command::Rate(args) => rate::run(args).await,
            Command::First(args) => first::run(args).await,
            Command::Show(args) => show::run(args).await,
            Command::Ui(args) => ui::run(args).await,
            Command::Mcp(args) => mcp::run(args).await,
            Command::Tail(args) => tail::run(args).await,
            Command::Collect(args) => collect::run(args).await,
            Command::Signatures(args) => signatures::run(args).await,
            Command::Sources(args) => sources::run(args).await,
            Command::Store(args) => store::run(args).await,
            Command::Serve(args) => serve::run(args).await,
            Command::Cluster(args) => cluster::run(args).await,
            Command::Generate(args) => generate::run(args),
        }
    }
}
