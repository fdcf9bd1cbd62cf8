//! What an HTTP status says, for the formats that log requests.

use crate::{Field, Level};

/// Not Found and Conflict are how clients ask questions; refusals and server errors are trouble.
pub(super) fn level(code: &str) -> Level {
    match code.parse::<u16>() {
        Ok(500..) => Level::Error,
        Ok(401 | 403 | 429) => Level::Warn,
        _ => Level::Info,
    }
}

/// A template masks the number but takes in `reason`, which keeps different failures apart.
pub(super) fn reason(code: &str) -> Option<Field<'static>> {
    let value = match code {
        "401" => "Unauthorized",
        "403" => "Forbidden",
        "429" => "Too Many Requests",
        "502" => "Bad Gateway",
        "503" => "Service Unavailable",
        "504" => "Gateway Timeout",
        _ if level(code) == Level::Error => "Server Error",
        _ => return None,
    };
    Some(Field { key: "reason", value })
}
