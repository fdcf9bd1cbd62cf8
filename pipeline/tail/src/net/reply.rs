//! The answers to requests, as each protocol's senders expect them.

use axum::http::StatusCode;
use axum::http::header::{self, HeaderName, HeaderValue};
use axum::response::{IntoResponse, Response};
use prost::Message;

use crate::reject::{Reason, Rejection};
use crate::wire::format::{ContentType, Format, Route};

const JSON: &str = "application/json";
const PROTOBUF: &str = "application/x-protobuf";

/// `google.rpc.Status`, of which OTLP uses no more.
#[derive(Message)]
struct Status {
    #[prost(string, tag = "2")]
    message: String,
}

pub(super) fn success(format: Format) -> Response {
    match format {
        Format::Records(_) => StatusCode::OK.into_response(),
        // An empty `ExportLogsServiceResponse` says that every record was taken.
        Format::OtlpJson => with("{}".into_response(), header::CONTENT_TYPE, JSON),
        Format::OtlpProtobuf => with(StatusCode::OK.into_response(), header::CONTENT_TYPE, PROTOBUF),
        Format::LokiJson | Format::LokiProtobuf => StatusCode::NO_CONTENT.into_response(),
    }
}

pub(super) fn refusal(route: Route, stated: ContentType, rejection: &Rejection) -> Response {
    let (status, message) = (status_of(route, rejection.reason), rejection.to_string());
    let response = match route {
        Route::Other | Route::Loki => text(status, &message),
        Route::Otlp | Route::OtherSignal if stated == ContentType::Protobuf => {
            let body = Status { message }.encode_to_vec();
            with((status, body).into_response(), header::CONTENT_TYPE, PROTOBUF)
        }
        Route::Otlp | Route::OtherSignal => {
            let body = serde_json::json!({ "message": message }).to_string();
            with((status, body).into_response(), header::CONTENT_TYPE, JSON)
        }
    };
    let response = with(response, header::CONNECTION, "close");
    match status {
        StatusCode::UNAUTHORIZED => with(response, header::WWW_AUTHENTICATE, "Bearer"),
        StatusCode::SERVICE_UNAVAILABLE => with(response, header::RETRY_AFTER, "5"),
        _ => response,
    }
}

/// Every sender tries again after 503, and fluent-bit's HTTP output after 408 too. Otherwise they drop the records.
fn status_of(route: Route, reason: Reason) -> StatusCode {
    match reason {
        Reason::Unauthorized => StatusCode::UNAUTHORIZED,
        _ if route == Route::OtherSignal => StatusCode::NOT_FOUND,
        Reason::Stalled if route == Route::Other => StatusCode::REQUEST_TIMEOUT,
        Reason::Stalled | Reason::Unavailable => StatusCode::SERVICE_UNAVAILABLE,
        Reason::Oversized | Reason::UnpackedSize => StatusCode::PAYLOAD_TOO_LARGE,
        _ => StatusCode::BAD_REQUEST,
    }
}

pub(super) fn text(status: StatusCode, line: &str) -> Response {
    (status, format!("{line}\n")).into_response()
}

pub(super) fn with(mut response: Response, name: HeaderName, value: &'static str) -> Response {
    response.headers_mut().insert(name, HeaderValue::from_static(value));
    response
}
