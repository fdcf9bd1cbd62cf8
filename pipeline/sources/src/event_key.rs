//! What an Event is known by in another list.

use logweir_objects::Event;
use xxhash_rust::xxh3::xxh3_64;

/// Enough of an Event to know it again in another list.
pub(super) struct EventKey {
    /// The hashes of what it says, from the least to the most: its reason and message; those and its object's name;
    /// those and the namespace; and its uid. Some lists leave out the last ones.
    pub(crate) views: Vec<u64>,
    pub(crate) count: i64,
}

impl EventKey {
    pub(super) fn of(event: &Event<'_>) -> EventKey {
        // Tables show the first line of a message.
        let mut said = format!("{} {}", event.reason, event.message.lines().next().unwrap_or_default().trim());
        let mut views = vec![xxh3_64(said.as_bytes())];
        let namespace = if logweir_objects::is_cluster_scoped(event.kind) { "-" } else { event.namespace };
        let known = [event.name, namespace].into_iter().take_while(|part| !part.is_empty());
        for part in known {
            said = format!("{said}\n{part}");
            views.push(xxh3_64(said.as_bytes()));
        }
        if !event.is_aged {
            views.push(xxh3_64(if event.uid.is_empty() { event.raw } else { event.uid }.as_bytes()));
        }
        // An Event of an Insights archive has no object, and is no better known for its text being unique.
        if event.name.is_empty() && event.uid.is_empty() {
            views.truncate(1);
        }
        EventKey { views, count: event.count }
    }

    pub(crate) fn identity(&self) -> u64 {
        self.views.last().copied().unwrap_or_default()
    }
}
