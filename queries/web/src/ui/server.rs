//! The listener and its routes.

use std::io::ErrorKind;
use std::net::{Ipv4Addr, SocketAddr};
use std::sync::Arc;

use anyhow::{Context, Result};
use axum::http::header::CONTENT_TYPE;
use axum::http::{StatusCode, Uri};
use axum::response::IntoResponse;
use axum::routing::get;
use axum::{Router, middleware};
use logweir_queries::investigation::Investigation;
use logweir_render::html;
use tokio::net::TcpListener;

use super::address::View;
use super::frame::{page, part};
use super::guard::{self, Guard};
use super::{cluster, facets, follow, lines, problems, record, sql, templates, timeline};

const USUAL_PORT: u16 = 7480;

pub struct Options {
    /// By default, loopback.
    pub address: Option<SocketAddr>,
    /// Beyond loopback, one is made if none is given.
    pub token: Option<String>,
    /// The names, beside `localhost` and addresses, that a request may be for.
    pub hosts: Vec<String>,
}

pub struct Server {
    listener: TcpListener,
    address: SocketAddr,
    guard: Arc<Guard>,
}

impl Server {
    pub async fn bind(options: Options) -> Result<Server> {
        let address = options.address.unwrap_or((Ipv4Addr::LOCALHOST, USUAL_PORT).into());
        let listener = match TcpListener::bind(address).await {
            Err(error) if error.kind() == ErrorKind::AddrInUse && options.address.is_none() => {
                TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).await
            }
            bound => bound,
        };
        let listener = listener.with_context(|| format!("cannot listen on {address}"))?;
        let address = listener.local_addr()?;
        Ok(Server { listener, address, guard: Arc::new(Guard::new(address, options.token, options.hosts)?) })
    }

    pub fn address(&self) -> SocketAddr {
        self.address
    }

    /// What to open in a browser. It has the token if that was made here.
    pub fn url(&self) -> String {
        self.guard.url()
    }

    pub async fn run(self, investigation: Investigation, stop: impl Future<Output = ()>) -> Result<()> {
        // Whatever goes wrong here is told to whoever asks for it.
        let early = investigation.clone();
        tokio::spawn(async move { drop(early.overview().await) });
        let routes = routes().with_state(investigation).layer(middleware::from_fn_with_state(self.guard, guard::admit));
        tokio::select! {
            ended = axum::serve(self.listener, routes).into_future() => Ok(ended?),
            () = stop => Ok(()),
        }
    }
}

fn routes() -> Router<Investigation> {
    let asset =
        |kind: &'static str, parts: [&'static str; 2]| get(async move || ([(CONTENT_TYPE, kind)], parts.concat()));
    Router::new()
        .route(View::Problems.path(), get(|state, uri| page(state, uri, View::Problems, problems::content)))
        .route(View::Lines.path(), get(|state, uri| page(state, uri, View::Lines, lines::content)))
        .route(View::Cluster.path(), get(|state, uri| page(state, uri, View::Cluster, cluster::content)))
        .route(View::Templates.path(), get(|state, uri| page(state, uri, View::Templates, templates::content)))
        .route(View::Sql.path(), get(|state, uri| page(state, uri, View::Sql, sql::content)))
        .route("/part/timeline", get(|state, uri| part(state, uri, timeline::part)))
        .route("/part/facets", get(|state, uri| part(state, uri, facets::part)))
        .route("/part/lines", get(|state, uri| part(state, uri, lines::part)))
        .route("/part/record", get(|state, uri| part(state, uri, record::part)))
        .route("/part/follow", get(follow::events))
        .route("/ui.css", asset("text/css; charset=utf-8", [html::STYLE, include_str!("../../templates/ui.css")]))
        .route("/ui.js", asset("text/javascript; charset=utf-8", [html::SCRIPT, include_str!("../../templates/ui.js")]))
        .route("/icon.svg", asset("image/svg+xml", [include_str!("../../templates/icon.svg"), ""]))
        .fallback(async |uri: Uri| {
            (StatusCode::NOT_FOUND, format!("logweir has no page {}; begin at /\n", uri.path())).into_response()
        })
}
