//! The API server's audit events, which are JSON without a message, and whose `level` says how much was recorded.

use super::Body;
use crate::scan::json::collect_members;
use crate::scratch::Context;
use crate::{Level, time};

pub(super) fn is_audit_event(cx: &Context<'_>) -> bool {
    cx.field("apiVersion").is_some_and(|version| version.starts_with("audit.k8s.io/")) && cx.field("verb").is_some()
}

/// The message is the request and its answer: `get /api/v1/pods 403: pods is forbidden`.
pub(super) fn body_from_members<'a>(cx: &mut Context<'a>) -> Body<'a> {
    let time = ["stageTimestamp", "requestReceivedTimestamp", "timestamp"].into_iter().find_map(|key| cx.field(key));
    let [verb, uri, status] = ["verb", "requestURI", "responseStatus"].map(|key| cx.field(key).unwrap_or_default());
    let fields = cx.take_fields();
    let (code, explanation) = match collect_members(status, cx) {
        Some(()) => (cx.field("code"), cx.field("message")),
        None => (None, None),
    };
    let message = match (code, explanation) {
        (Some(code), Some(explanation)) => cx.concat(&[verb, " ", uri, " ", code, ": ", explanation]),
        (Some(code), None) => cx.concat(&[verb, " ", uri, " ", code]),
        (None, _) => cx.concat(&[verb, " ", uri]),
    };
    // Not Found and Conflict are how controllers ask questions; refusals and server errors are trouble.
    let level = match code.and_then(|code| code.parse::<u16>().ok()) {
        Some(500..) => Level::Error,
        Some(401 | 403 | 429) => Level::Warn,
        _ => Level::Info,
    };
    Body { stamp: time.and_then(time::scan::whole), level: Some(level), fields, ..Body::new("audit", message) }
}
