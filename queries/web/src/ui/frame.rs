//! What all pages have: the tabs, the search, the chosen filters and the place of the timeline.

use std::convert::Infallible;

use anyhow::{Error, Result};
use askama::Template;
use axum::body::Body;
use axum::extract::State;
use axum::http::header::CONTENT_TYPE;
use axum::http::{StatusCode, Uri};
use axum::response::{Html, IntoResponse, Response};
use futures::{StreamExt, stream};
use logweir_parsers::Level;
use logweir_queries::investigation::Investigation;

use super::address::{Address, CHOICES, View};
use crate::times;

const END: &str = "</main>\n</body>\n</html>\n";

#[derive(Template)]
#[template(path = "frame.html")]
struct Frame<'a> {
    address: &'a Address,
    inputs: String,
    may_grow: bool,
}

#[derive(Template)]
#[template(path = "failure.html")]
struct Failure {
    reason: String,
}

impl Frame<'_> {
    fn is_in_one_log(&self) -> bool {
        self.address.get("at").or(self.address.get("around")).is_some()
    }

    /// Each filter that the search form does not show, and the address without it.
    fn chips(&self) -> Vec<(String, Address)> {
        let chosen = self
            .address
            .pairs
            .iter()
            .filter(|(key, _)| CHOICES.contains(&key.as_str()) && key != "q" && key != "level");
        let chip = |(key, value): &(String, String)| {
            let text = match key.as_str() {
                "where" => value.clone(),
                "hide" => format!("without template {}", &value[..value.floor_char_boundary(8)]),
                _ => format!("{key} {value}"),
            };
            (text, self.address.toggled(key, value))
        };
        chosen.filter(|_| self.address.view.is_of_records()).map(chip).collect()
    }

    /// As a field for a time takes it.
    fn time(&self, key: &str) -> String {
        self.address
            .get(key)
            .and_then(|text| times::parse(text).ok())
            .map(|ts| times::show(ts, "%FT%T"))
            .unwrap_or_default()
    }

    /// The pairs that a form with `fields` must carry along.
    fn carried(&self, fields: &[&str]) -> Vec<&(String, String)> {
        self.address.pairs.iter().filter(|(key, _)| !fields.contains(&key.as_str()) && key != "after").collect()
    }

    /// Three times the chosen time.
    fn wider(&self) -> Option<Address> {
        let period = self.address.period().ok()?;
        let (since, until) = period.since.zip(period.until)?;
        let length = until.saturating_sub(since);
        Some(self.address.between(since.saturating_sub(length), until.saturating_add(length)))
    }
}

/// The frame goes out at once, and says that the content is on its way. A browser that leaves ends the work.
pub(super) async fn page<F>(
    State(investigation): State<Investigation>,
    uri: Uri,
    view: View,
    content: fn(Investigation, Address) -> F,
) -> Response
where
    F: Future<Output = Result<String>> + Send + 'static,
{
    let address = Address::new(view, &uri);
    let inputs = investigation.arguments().join(" ");
    let frame = Frame { address: &address, inputs, may_grow: investigation.may_grow() }.to_string();
    if let Err(error) = address.search(&investigation) {
        return (StatusCode::BAD_REQUEST, Html(frame + &failure(&error, &investigation) + END)).into_response();
    }
    let rest = async move {
        content(investigation.clone(), address).await.unwrap_or_else(|error| failure(&error, &investigation)) + END
    };
    let pieces = stream::iter([frame]).chain(stream::once(rest)).map(Ok::<_, Infallible>);
    ([(CONTENT_TYPE, "text/html; charset=utf-8")], Body::from_stream(pieces)).into_response()
}

pub(super) async fn part<F>(
    State(investigation): State<Investigation>,
    uri: Uri,
    content: fn(Investigation, Address) -> F,
) -> Response
where
    F: Future<Output = Result<String>>,
{
    match content(investigation.clone(), Address::of_part(&uri)).await {
        Ok(html) => Html(html).into_response(),
        Err(error) => (StatusCode::UNPROCESSABLE_ENTITY, Html(failure(&error, &investigation))).into_response(),
    }
}

/// An error may quote a value, as that of a failed cast does.
pub(super) fn failure(error: &Error, investigation: &Investigation) -> String {
    Failure { reason: investigation.masked(&format!("{error:#}")) }.to_string()
}
