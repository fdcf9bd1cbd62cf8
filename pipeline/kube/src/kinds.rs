//! Which of the kinds that a server has are read, and how much of each.

/// How much of an object is kept.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Depth {
    Whole,
    /// Its metadata, and what its status says of its health.
    Outline,
    /// Only that it exists. The server is asked for nothing but its metadata.
    Name,
}

#[derive(Clone, Debug)]
pub(crate) struct Kind {
    /// Such as `v1` or `apps/v1`.
    pub(crate) api_version: String,
    pub(crate) kind: String,
    /// As in a URL: `deployments`.
    pub(crate) resource: String,
    /// As kubectl names it: `deployments.apps`.
    pub(crate) name: String,
    pub(crate) has_namespaces: bool,
    pub(crate) depth: Depth,
    /// No rule knows it, and it is read for its conditions alone.
    pub(crate) is_custom: bool,
}

/// Where the resources of a group's version are.
pub(crate) fn root(api_version: &str) -> String {
    if api_version.contains('/') { format!("/apis/{api_version}") } else { format!("/api/{api_version}") }
}
