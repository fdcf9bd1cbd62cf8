//! `/metrics`, `/healthz` and `/readyz`.

use std::convert::Infallible;
use std::sync::Arc;
use std::time::Duration;

use bytes::Bytes;
use http_body_util::Full;
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper::{Response, StatusCode, header};
use hyper_util::rt::TokioIo;
use tokio::task::JoinSet;

use super::http::{text, with};
use super::listen::{Listener, accept};
use super::memory::ALLOWANCE;
use crate::tail::monitor::Monitor;

/// Apart from the senders' limit, so that a probe gets through when they have used that up.
const CONNECTIONS: usize = 128;
const CONNECTION_TIME: Duration = Duration::from_secs(5);

/// Runs until it is dropped.
pub(in crate::tail) async fn serve_status(listener: Listener, monitor: Arc<Monitor>) {
    let mut connections = JoinSet::new();
    loop {
        while connections.try_join_next().is_some() {}
        if connections.len() >= CONNECTIONS {
            connections.join_next().await;
        }
        let ((stream, _), monitor) = (accept(&listener.tcp, &monitor).await, monitor.clone());
        let service =
            service_fn(move |request| std::future::ready(Ok::<_, Infallible>(answer(request.uri().path(), &monitor))));
        let connection = http1::Builder::new()
            .keep_alive(false)
            .max_buf_size(ALLOWANCE)
            .serve_connection(TokioIo::new(stream), service);
        connections.spawn(tokio::time::timeout(CONNECTION_TIME, connection));
    }
}

fn answer(path: &str, monitor: &Monitor) -> Response<Full<Bytes>> {
    match (path, monitor.unready()) {
        ("/metrics", _) => with(
            Response::new(Full::from(monitor.metrics.encode())),
            header::CONTENT_TYPE,
            "application/openmetrics-text; version=1.0.0; charset=utf-8",
        ),
        ("/healthz", _) | ("/readyz", None) => text(StatusCode::OK, "ok"),
        ("/readyz", Some(reason)) => text(StatusCode::SERVICE_UNAVAILABLE, reason),
        _ => text(StatusCode::NOT_FOUND, "there are /metrics, /healthz and /readyz"),
    }
}
