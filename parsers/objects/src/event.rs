//! A Kubernetes Event, from a manifest or from kubectl's text.

use crate::time::Time;

/// A text that is absent is empty.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Event<'a> {
    pub raw: &'a str,
    pub line: i64,
    pub uid: &'a str,
    pub namespace: &'a str,
    /// Of the object that it is about.
    pub kind: &'a str,
    pub name: &'a str,
    pub field_path: &'a str,
    /// `Normal` or `Warning`.
    pub severity: &'a str,
    pub reason: &'a str,
    pub message: &'a str,
    pub action: &'a str,
    pub host: &'a str,
    pub component: &'a str,
    pub instance: &'a str,
    /// At least 1.
    pub count: i64,
    /// In RFC 3339.
    pub first: String,
    pub last: Option<Time>,
    /// Its times were reckoned from ages.
    pub is_aged: bool,
}
