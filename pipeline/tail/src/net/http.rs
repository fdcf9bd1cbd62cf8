//! A connection to the HTTP input: a POST is one chunk, and its path tells the protocol.

use std::net::SocketAddr;
use std::sync::{Arc, LazyLock};
use std::time::Duration;

use axum::body::{Body, HttpBody};
use axum::http::header::{self, HeaderMap, HeaderValue};
use axum::http::{Method, Request, StatusCode};
use axum::response::Response;
use axum::routing::any;
use axum::{Extension, Router};
use http_body_util::BodyExt;
use hyper::body::Incoming;
use hyper::server::conn::http1;
use hyper::service::{Service, service_fn};
use hyper_util::rt::{TokioIo, TokioTimer};
use hyper_util::service::TowerToHyperService;
use sha2::{Digest, Sha256};
use subtle::ConstantTimeEq;
use tokio::sync::Notify;
use tokio::time::timeout;

use super::inbox::Patience;
use super::memory::{ALLOWANCE, Lease};
use super::reply::{self, text, with};
use super::{LINGER, Server, Stream};
use crate::monitor::Stage;
use crate::reject::{Reason, Rejection};
use crate::spool::{Parcel, Receipt};
use crate::wire::chunk::ChunkWriter;
use crate::wire::format::{ContentType, Format, Route};
use crate::wire::unpack::Encoding;
use crate::{Protocol, now};

/// fluent-bit gives up after 60 s; an answer before that tells it why.
const ANSWER_WITHIN: Duration = Duration::from_secs(45);
/// `Header_Tag` takes any name; these are the ones in use.
const TAG_HEADERS: [&str; 4] = ["x-fluent-tag", "fluent-tag", "x-tag", "tag"];

/// Loki takes OTLP under `/otlp`.
const ROUTES: [(&str, Route); 8] = [
    ("/v1/logs", Route::Otlp),
    ("/v1/metrics", Route::OtherSignal),
    ("/v1/traces", Route::OtherSignal),
    ("/otlp/v1/logs", Route::Otlp),
    ("/otlp/v1/metrics", Route::OtherSignal),
    ("/otlp/v1/traces", Route::OtherSignal),
    ("/loki/api/v1/push", Route::Loki),
    ("/api/prom/push", Route::Loki),
];

static ROUTER: LazyLock<Router> = LazyLock::new(|| {
    let handler = |route: Route| {
        move |Extension(client): Extension<Client>, request: Request<Body>| answer(route, client, request)
    };
    let mut router: Router = Router::new().fallback(handler(Route::Other));
    for (path, route) in ROUTES {
        router = router.route(path, any(handler(route))).route(&format!("{path}/"), any(handler(route)));
    }
    router.with_state(())
});

#[derive(Clone)]
struct Client {
    server: Arc<Server>,
    peer: SocketAddr,
}

/// `axum::serve` has no limits on time, so the connection is hyper's.
pub(super) async fn serve(stream: Box<dyn Stream>, server: &Arc<Server>, peer: SocketAddr) -> Result<(), Rejection> {
    let (limits, requested) = (&server.limits, Notify::new());
    let router = TowerToHyperService::new(Router::clone(&ROUTER));
    let service = service_fn(|mut request: Request<Incoming>| {
        requested.notify_one();
        request.extensions_mut().insert(Client { server: server.clone(), peer });
        router.call(request)
    });
    let head_time = limits.idle.min(limits.message_time());
    let mut builder = http1::Builder::new();
    builder.timer(TokioTimer::new()).header_read_timeout(head_time).max_buf_size(ALLOWANCE).half_close(true);
    let mut connection = std::pin::pin!(builder.serve_connection(TokioIo::new(stream), service));
    // Every wait but that for the client to read its answer has a limit of its own, and this is their sum.
    let deaf = async {
        let longest = head_time + limits.message_time() + 2 * ANSWER_WITHIN;
        while timeout(longest, requested.notified()).await.is_ok() {}
    };
    let stopped = async {
        server.stopping.cancelled().await;
        tokio::time::sleep(LINGER).await;
    };
    let ended = tokio::select! {
        ended = &mut connection => ended,
        () = deaf => return Err(Rejection::new(Reason::Stalled, "it does not read its answers")),
        () = stopped => {
            connection.as_mut().graceful_shutdown();
            server.closing.run_until_cancelled(connection).await;
            return Ok(());
        }
    };
    match ended {
        Err(error) if error.is_timeout() => Err(Rejection::new(Reason::Idle, "it sent no request")),
        Err(error) if error.is_parse() => Err(Rejection::malformed(error.to_string())),
        _ => Ok(()),
    }
}

async fn answer(route: Route, client: Client, request: Request<Body>) -> Response {
    if request.method() != Method::POST && request.method() != Method::PUT {
        return with(text(StatusCode::METHOD_NOT_ALLOWED, "POST logs to any path"), header::ALLOW, "POST, PUT");
    }
    let stated = ContentType::of(value(request.headers(), "content-type").unwrap_or_default());
    match accept(route, stated, request, &client.server).await {
        Ok(format) => reply::success(format),
        Err(rejection) => {
            client.server.monitor.rejected(Protocol::Http, client.peer, &rejection);
            reply::refusal(route, stated, &rejection)
        }
    }
}

async fn accept(
    route: Route,
    stated: ContentType,
    request: Request<Body>,
    server: &Server,
) -> Result<Format, Rejection> {
    let (head, body) = request.into_parts();
    check_token(&head.headers, server)?;
    let encoding = Encoding::from_name(value(&head.headers, "content-encoding").unwrap_or_default())
        .ok_or_else(|| Rejection::malformed("the Content-Encoding is none of gzip, deflate, zstd and snappy"))?;
    let tag = TAG_HEADERS.iter().find_map(|name| value(&head.headers, name)).map(<[u8]>::to_vec);
    let (body, lease) = read_body(body, server).await?;
    if server.monitor.is_failing(Stage::Spool) {
        return Err(Rejection::unavailable());
    }
    let limit = server.limits.unpacked_bytes;
    let decode = move |parcels: &mut Vec<Parcel>| -> Result<Format, Rejection> {
        let _lease = lease;
        let (format, content) = route.open(stated, encoding, &body, limit)?;
        let tag = tag.as_deref().unwrap_or(format.source().as_bytes());
        let mut chunk = ChunkWriter::new(tag, now(), limit)?;
        format.read(&content, &mut chunk)?;
        if let Some(chunk) = chunk.finish() {
            // Only a time shows that an equal body is the same events again, and not the same thing happening again.
            let receipt = if chunk.states_a_time() { Receipt::of(tag, &content) } else { Receipt::unique() };
            parcels.push(Parcel { chunk, receipt: Some(receipt) });
        }
        Ok(format)
    };
    timeout(ANSWER_WITHIN, server.intake.accept(decode)).await.map_err(|_| Rejection::unavailable())??
}

fn value<'a>(headers: &'a HeaderMap, name: &str) -> Option<&'a [u8]> {
    headers.get(name).map(HeaderValue::as_bytes)
}

fn check_token(headers: &HeaderMap, server: &Server) -> Result<(), Rejection> {
    let Some(token) = &server.access.token else { return Ok(()) };
    let given = value(headers, "authorization").and_then(|value| value.split_at_checked("bearer ".len()));
    let given =
        given.filter(|(scheme, _)| scheme.eq_ignore_ascii_case(b"bearer ")).map(|(_, given)| given.trim_ascii());
    // Hashed, so that the time taken does not tell the token's length either.
    match given.map(|given| bool::from(Sha256::digest(given)[..].ct_eq(&Sha256::digest(token.bytes())[..]))) {
        Some(true) => Ok(()),
        Some(false) => Err(Rejection::new(Reason::Unauthorized, "the bearer token is wrong")),
        None => Err(Rejection::new(Reason::Unauthorized, "no bearer token was given")),
    }
}

async fn read_body(mut body: Body, server: &Server) -> Result<(Vec<u8>, Lease), Rejection> {
    let limit = server.limits.message_bytes;
    if body.size_hint().lower() > limit as u64 {
        return Err(Rejection::oversized(limit));
    }
    let (mut bytes, mut lease, mut patience) = (Vec::new(), Lease::default(), Patience::new(&server.limits));
    while let Some(frame) = patience.wait(body.frame()).await? {
        let frame = frame.map_err(|error| Rejection::malformed(error.to_string()))?;
        let Some(data) = frame.data_ref() else { continue };
        if bytes.len() + data.len() > limit {
            return Err(Rejection::oversized(limit));
        }
        let grown = timeout(ANSWER_WITHIN, server.memory.grow(&mut bytes, data.len(), &mut lease)).await;
        grown.map_err(|_| Rejection::unavailable())?;
        bytes.extend_from_slice(data);
    }
    Ok((bytes, lease))
}
