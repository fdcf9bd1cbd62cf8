//! The fields of a journal's entry that have a column. Of several keys, the first that is there counts.

pub const TIME: &str = "__REALTIME_TIMESTAMP";
pub const MESSAGE: &str = "MESSAGE";
pub const PRIORITY: &str = "PRIORITY";
pub const HOST: &str = "_HOSTNAME";
pub const APP: [&str; 2] = ["SYSLOG_IDENTIFIER", "_COMM"];
pub const PID: [&str; 2] = ["_PID", "SYSLOG_PID"];
