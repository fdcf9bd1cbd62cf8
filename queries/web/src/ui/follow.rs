//! New lines as they reach a store, as server-sent events.

use std::convert::Infallible;

use anyhow::Result;
use axum::extract::State;
use axum::http::Uri;
use axum::response::IntoResponse;
use axum::response::sse::{Event, KeepAlive, Sse};
use futures::stream;
use logweir_queries::investigation::{Growth, Investigation, Order, Selection};

use super::address::Address;
use super::frame::failure;
use super::rows::Rows;

/// Nobody reads more at once. Of a larger arrival, the page says that it shows only the end.
const MOST_RECORDS: usize = 200;

enum Stage {
    Beginning,
    Following(Box<(Growth, Selection)>),
    Failed,
}

/// The event `first` has the last lines, and each `more` the next ones, the newest first. After `failed`, none comes.
pub(super) async fn events(State(investigation): State<Investigation>, uri: Uri) -> impl IntoResponse {
    let address = Address::of_part(&uri);
    let events = stream::unfold(Stage::Beginning, move |stage| {
        let (investigation, address) = (investigation.clone(), address.clone());
        async move {
            let failed =
                |error| (Event::default().event("failed").data(failure(&error, &investigation)), Stage::Failed);
            let (event, next) = match stage {
                Stage::Beginning => begin(&investigation, &address).await.unwrap_or_else(failed),
                Stage::Following(following) => go_on(following, &address).await.unwrap_or_else(failed),
                Stage::Failed => return None,
            };
            Some((Ok::<_, Infallible>(event), next))
        }
    });
    Sse::new(events).keep_alive(KeepAlive::default())
}

async fn begin(investigation: &Investigation, address: &Address) -> Result<(Event, Stage)> {
    let ((now, growth), selection) = (investigation.follow().await?, address.selection(investigation).await?);
    let records = now.page(&selection, Order::NewestFirst, None, MOST_RECORDS).await?.records;
    let event = Event::default().event("first").data(format!(" {}", Rows { address, records: &records }));
    Ok((event, Stage::Following(Box::new((growth, selection.without_state())))))
}

async fn go_on(mut following: Box<(Growth, Selection)>, address: &Address) -> Result<(Event, Stage)> {
    loop {
        let page = following.0.next().await?.page(&following.1, Order::NewestFirst, None, MOST_RECORDS).await?;
        if !page.records.is_empty() {
            let gap =
                if page.next.is_some() { r#"<p class="gap">More came at once than is shown here.</p>"# } else { "" };
            let event =
                Event::default().event("more").data(format!("{}{gap}", Rows { address, records: &page.records }));
            return Ok((event, Stage::Following(following)));
        }
    }
}
