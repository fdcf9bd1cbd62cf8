//! What the commands that answer clients share.

use std::path::Path;

use anyhow::{Context, Result};
use tokio::signal::unix::{SignalKind, signal};

use crate::scratch;

/// The password or token in `file`, else in `variable`.
pub(crate) fn secret(what: &str, file: Option<&Path>, variable: &str) -> Result<Option<String>> {
    let Some(file) = file else {
        let value = std::env::var_os(variable).map(|value| value.into_string().ok());
        return value.map(|value| value.with_context(|| format!("{variable} is not UTF-8"))).transpose();
    };
    let text =
        std::fs::read_to_string(file).with_context(|| format!("cannot read the {what} from {}", file.display()))?;
    Ok(Some(text.trim_start_matches('\u{feff}').trim_end_matches(['\r', '\n']).to_owned()))
}

/// Ends on Ctrl-C or SIGTERM, which from now on do not end the process by themselves.
pub(crate) fn stop() -> Result<impl Future<Output = ()>> {
    let (mut interrupt, mut terminate) = (signal(SignalKind::interrupt())?, signal(SignalKind::terminate())?);
    scratch::outlive_interrupt();
    scratch::outlive_terminate();
    Ok(async move {
        tokio::select! {
            _ = interrupt.recv() => {}
            _ = terminate.recv() => {}
        }
    })
}
