//! An MCP server on standard input and output.

mod answer;
mod requests;
mod tools;
mod wording;

use anyhow::{Context, Result};
use logweir_queries::investigation::Investigation;
use rmcp::ServiceExt;
use tokio::sync::watch;

/// Serves until the client goes, or `open` fails. A client gives up on a slow start, so it is greeted meanwhile.
pub async fn serve(open: impl Future<Output = Result<Investigation>>) -> Result<()> {
    let (opened, investigation) = watch::channel(None);
    let serving = tokio::spawn(async move {
        let service = tools::Tools::new(investigation).serve(rmcp::transport::stdio()).await;
        service.context("no MCP client began the protocol on standard input")?.waiting().await?;
        Ok(())
    });
    let opening = async {
        opened.send_replace(Some(open.await?));
        std::future::pending().await
    };
    tokio::select! {
        biased;
        failure = opening => failure,
        ended = serving => ended?,
    }
}
