//! What the start of a log tells of the logs that it may share records with.

use logweir_parsers::{Defaults, parse};
use serde::{Deserialize, Serialize};

const LOOKED_AT_BYTES: usize = 8 << 10;

fn start(head: &[u8]) -> &[u8] {
    &head[..head.len().min(LOOKED_AT_BYTES)]
}

/// A log of a host's journal or syslog.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Journal {
    pub host: String,
    /// The program, if the log has its records alone.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    unit: Option<String>,
}

impl Journal {
    pub fn of(name: &str, head: &[u8]) -> Option<Journal> {
        let (mut host, mut apps) = (None, Vec::<String>::new());
        parse(start(head), &Defaults::new(0), |record| {
            let Some((own, app)) = record.host.zip(record.app).filter(|_| record.pod.is_none()) else { return };
            host.get_or_insert_with(|| own.to_owned());
            // systemd writes into the journal of each unit.
            if app != "systemd" && apps.iter().all(|known| known != app) {
                apps.push(app.to_owned());
            }
        });
        // A whole journal may begin with one program too, and is not named for it.
        let file = name.rsplit(['/', '!']).next().unwrap_or(name);
        let is_named = |app: &String| [app, "service", "kubelet"].iter().any(|word| file.contains(word));
        Some(Journal { host: host?, unit: apps.pop().filter(|app| apps.is_empty() && is_named(app)) })
    }

    pub fn may_overlap(&self, other: &Journal) -> bool {
        self.host == other.host && self.unit.as_ref().zip(other.unit.as_ref()).is_none_or(|(own, other)| own == other)
    }
}

/// The earliest time at the start of a log, if it states any.
pub fn first_time(head: &[u8], defaults: &Defaults) -> Option<i64> {
    let mut first = None;
    parse(start(head), defaults, |record| {
        let own = Some(record.ts).filter(|ts| !record.ts_inferred || *ts != defaults.reference);
        first = first.into_iter().chain(own).min();
    });
    first
}
