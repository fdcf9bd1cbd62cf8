//! `/metrics`, `/healthz` and `/readyz`.

use std::sync::Arc;
use std::time::Duration;

use axum::Router;
use axum::extract::State;
use axum::http::{StatusCode, header};
use axum::response::{IntoResponse, Response};
use axum::routing::any;
use hyper::server::conn::http1;
use hyper_util::rt::TokioIo;
use hyper_util::service::TowerToHyperService;
use tokio::task::JoinSet;

use super::listen::{Listener, accept};
use super::memory::ALLOWANCE;
use super::reply::{text, with};
use crate::monitor::Monitor;

/// Apart from the senders' limit, so that a probe gets through when they have used that up.
const CONNECTIONS: usize = 128;
const CONNECTION_TIME: Duration = Duration::from_secs(5);

/// Runs until it is dropped.
pub(crate) async fn serve_status(listener: Listener, monitor: Arc<Monitor>) {
    let router: Router = Router::new()
        .route("/metrics", any(metrics))
        .route("/healthz", any(|| async { text(StatusCode::OK, "ok") }))
        .route("/readyz", any(readiness))
        .fallback(|| async { text(StatusCode::NOT_FOUND, "there are /metrics, /healthz and /readyz") })
        .with_state(monitor.clone());
    let mut connections = JoinSet::new();
    loop {
        while connections.try_join_next().is_some() {}
        if connections.len() >= CONNECTIONS {
            connections.join_next().await;
        }
        let (stream, _) = accept(&listener.tcp, &monitor).await;
        let connection = http1::Builder::new()
            .keep_alive(false)
            .max_buf_size(ALLOWANCE)
            .serve_connection(TokioIo::new(stream), TowerToHyperService::new(router.clone()));
        connections.spawn(tokio::time::timeout(CONNECTION_TIME, connection));
    }
}

async fn metrics(State(monitor): State<Arc<Monitor>>) -> Response {
    let response = monitor.metrics.encode().into_response();
    with(response, header::CONTENT_TYPE, "application/openmetrics-text; version=1.0.0; charset=utf-8")
}

async fn readiness(State(monitor): State<Arc<Monitor>>) -> Response {
    match monitor.unready() {
        None => text(StatusCode::OK, "ok"),
        Some(reason) => text(StatusCode::SERVICE_UNAVAILABLE, reason),
    }
}
