//! The `logweir` command: picks what to do, and turns how it went into an exit code.

mod args;
mod cli;
mod colour;
mod commands;
mod config;
mod headings;
mod inputs;
mod invocation;
mod messages;
mod outcome;
mod pager;
mod plugin;
mod progress;
mod results;
mod scratch;
mod serving;
mod terminal;
mod values;

use std::process::ExitCode;

use anyhow::Context;

pub(crate) use crate::outcome::Outcome;

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// SQL is planned recursively, and a long chain of `OR`s goes deep.
const STACK_BYTES: usize = 16 << 20;

fn main() -> ExitCode {
    args::CatalogueArgs::prepare();
    match cli::parse().and_then(run) {
        Ok(outcome) => outcome.into(),
        Err(error) if messages::is_closed_pipe(&error) => Outcome::Done.into(),
        Err(error) => {
            messages::error(&error);
            ExitCode::from(outcome::FAILED)
        }
    }
}

fn run(command: commands::Command) -> anyhow::Result<Outcome> {
    let runtime = tokio::runtime::Builder::new_multi_thread()
        .thread_stack_size(STACK_BYTES)
        .enable_all()
        .build()
        .context("cannot start threads")?;
    let outcome = runtime.block_on(command.run());
    progress::end();
    // Dropping the runtime would wait for work whose result nobody wants, such as a read of standard input.
    runtime.shutdown_background();
    scratch::remove();
    outcome
}
