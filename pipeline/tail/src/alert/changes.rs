//! How alerts are to be told, and those that have changed.

use std::time::Duration;

use super::Alert;

/// What the command line says of alerts.
pub(super) struct Manner {
    pub(super) resolve_after: Duration,
    /// Where the records are kept, as the user named it.
    pub(super) store: Option<String>,
}

#[derive(Default)]
pub(super) struct Changes {
    /// For every receiver.
    pub(super) told: Vec<Alert>,
    /// Alerts that go on under other labels. Alertmanager knows an alert by its labels, and must end the old ones.
    pub(super) relabelled: Vec<Alert>,
}
