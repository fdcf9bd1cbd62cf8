//! The API server's audit events, which are JSON without a message, and whose `level` says how much was recorded.

use super::{Body, status};
use crate::scan::json::collect_members;
use crate::scratch::Context;
use crate::time;

pub(super) fn is_audit_event(cx: &Context<'_>) -> bool {
    cx.field("apiVersion").is_some_and(|version| version.starts_with("audit.k8s.io/")) && cx.field("verb").is_some()
}

/// The message is the request and its answer: `get /api/v1/pods 403: pods is forbidden`.
pub(super) fn body_from_members<'a>(cx: &mut Context<'a>) -> Body<'a> {
    let time = ["stageTimestamp", "requestReceivedTimestamp", "timestamp"].into_iter().find_map(|key| cx.field(key));
    let [verb, uri, answer] = ["verb", "requestURI", "responseStatus"].map(|key| cx.field(key).unwrap_or_default());
    let fields = cx.take_fields();
    let (code, explanation) = match collect_members(answer, cx) {
        Some(()) => (cx.field("code"), cx.field("message")),
        None => (None, None),
    };
    let message = match (code, explanation) {
        (Some(code), Some(explanation)) => cx.concat(&[verb, " ", uri, " ", code, ": ", explanation]),
        (Some(code), None) => cx.concat(&[verb, " ", uri, " ", code]),
        (None, _) => cx.concat(&[verb, " ", uri]),
    };
    let code = code.unwrap_or_default();
    let (level, fields) = (status::level(code), cx.merge_fields(fields, status::reason(code).as_slice()));
    Body { stamp: time.and_then(time::scan::whole), level: Some(level), fields, ..Body::new("audit", message) }
}
