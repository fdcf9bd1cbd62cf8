//! The objects of a cluster as they are now. Each is parsed once for each of its versions.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;
use std::time::{Duration, Instant};

use foldhash::HashMap;
use logweir_kube::{Change, Gap, List, Manifest};
use logweir_objects::{Entry, Object, State, Wanted, read_manifests};

use super::PART;
use crate::monitor::Monitor;
use crate::now;
use crate::salvage::attempt;

/// A state is handed over no sooner than this after the last, and no later than that, since time alone makes faults.
const LEAST_PAUSE: Duration = Duration::from_secs(1);
const MOST_PAUSE: Duration = Duration::from_secs(20);
/// Each state is a copy of all objects, so the pause is at least this many times as long as the last copy took.
const THRIFT: u32 = 30;

pub(super) struct Mirror {
    url: String,
    monitor: Arc<Monitor>,
    /// By the file of their kind, and their namespace.
    shelves: BTreeMap<(String, Option<String>), Shelf>,
    /// Every list has been heard of.
    is_complete: bool,
    /// It rises with every change.
    version: u64,
    /// When a state was last handed over, and of which version.
    handed: Option<(Instant, u64)>,
    cost: Duration,
}

/// What is known of one list.
struct Shelf {
    source: Arc<str>,
    is_of_pods: bool,
    standing: Standing,
    /// By uid, each with its version.
    objects: HashMap<String, (String, Object)>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Standing {
    Whole,
    Partial,
    Stale,
    Refused,
}

impl Mirror {
    pub(super) fn new(url: String, monitor: Arc<Monitor>) -> Mirror {
        Mirror {
            url,
            monitor,
            shelves: BTreeMap::new(),
            is_complete: false,
            version: 0,
            handed: None,
            cost: Duration::ZERO,
        }
    }

    pub(super) fn complete(&mut self) {
        self.is_complete = true;
    }

    pub(super) fn version(&self) -> u64 {
        self.version
    }

    pub(super) fn take(&mut self, list: &List, change: &Change) {
        let shelf = self.shelves.entry((list.file(), list.namespace.clone())).or_insert_with(|| Shelf {
            source: format!("{}/{}", self.url, list.file()).into(),
            is_of_pods: list.is_of_pods(),
            standing: Standing::Whole,
            objects: HashMap::default(),
        });
        let before = shelf.standing;
        shelf.standing = match change {
            Change::Listed { is_whole: true, .. } => Standing::Whole,
            Change::Listed { .. } => Standing::Partial,
            Change::Put(_) | Change::Deleted(_) => before,
            Change::Failed(_) => Standing::Stale,
            Change::Refused(_) => Standing::Refused,
        };
        // Events are records, and no objects.
        let has_changed = !list.is_of_events() && shelf.take(change);
        let is_news = shelf.standing != before;
        self.version += u64::from(has_changed || is_news);
        match change {
            Change::Failed(gap) => {
                self.monitor.metrics.failures.add(PART, 1);
                self.warn(list, gap.as_ref().filter(|_| is_news));
            }
            Change::Refused(gap) => self.warn(list, gap.as_ref().filter(|_| is_news)),
            _ if before == Standing::Stale && list.is_of_pods() => {
                self.monitor.console.note(&format!("{} answers again", self.url));
            }
            _ => {}
        }
    }

    /// When the server goes away, all lists fail at once. That of the pods is the one that must be heard.
    fn warn(&self, list: &List, gap: Option<&Gap>) {
        let Some(gap) = gap else { return };
        if list.is_of_pods() {
            self.monitor.warn("pods", format_args!("{}: {}; the state is unknown for now", self.url, gap.text));
        } else {
            self.monitor.warn(PART, format_args!("{}: {}", self.url, gap.text));
        }
    }

    /// The state, if it is time to hand it over.
    pub(super) fn due(&mut self) -> Option<State> {
        let least = (self.cost * THRIFT).clamp(LEAST_PAUSE, MOST_PAUSE);
        let pause = |version: u64| if version == self.version { MOST_PAUSE } else { least };
        if self.handed.is_some_and(|(time, version)| time.elapsed() < pause(version)) {
            return None;
        }
        let began = Instant::now();
        let state = self.state()?;
        (self.handed, self.cost) = (Some((Instant::now(), self.version)), began.elapsed());
        Some(state)
    }

    /// `None` until all is listed, and while the server does not tell of the pods.
    pub(super) fn state(&self) -> Option<State> {
        if !self.is_complete || self.shelves.values().any(|it| it.is_of_pods && it.standing == Standing::Stale) {
            return None;
        }
        // The diagnosis takes what a list lacks not to exist, also in the other namespaces.
        let doubtful = self.shelves.values().filter(|shelf| shelf.standing != Standing::Whole);
        let doubtful: BTreeSet<&Arc<str>> = doubtful.map(|shelf| &shelf.source).collect();
        let mut objects = Vec::new();
        for shelf in self.shelves.values() {
            let is_listed = !doubtful.contains(&shelf.source);
            objects.extend(shelf.objects.values().map(|(_, object)| Object { is_listed, ..object.clone() }));
        }
        Some(State::new(objects, Some(now())))
    }
}

impl Shelf {
    /// Says whether anything has changed.
    fn take(&mut self, change: &Change) -> bool {
        match change {
            Change::Listed { manifests, .. } => {
                let (listed, count) = (manifests.iter().map(|it| &it.uid).collect::<BTreeSet<_>>(), self.objects.len());
                self.objects.retain(|uid, _| listed.contains(uid));
                let mut has_changed = self.objects.len() < count;
                for manifest in manifests {
                    has_changed |= self.put(manifest);
                }
                has_changed
            }
            Change::Put(manifest) => self.put(manifest),
            Change::Deleted(manifest) => self.objects.remove(&manifest.uid).is_some(),
            Change::Failed(_) => false,
            Change::Refused(_) => !std::mem::take(&mut self.objects).is_empty(),
        }
    }

    fn put(&mut self, manifest: &Manifest) -> bool {
        if self.objects.get(&manifest.uid).is_some_and(|(version, _)| *version == manifest.version) {
            return false;
        }
        let Some(object) = attempt(|| object_in(manifest, &self.source)).flatten() else { return false };
        self.objects.insert(manifest.uid.clone(), (manifest.version.clone(), object));
        true
    }
}

fn object_in(manifest: &Manifest, source: &Arc<str>) -> Option<Object> {
    let mut found = None;
    let read = read_manifests(manifest.text.as_bytes(), 1, Wanted::All { path: source }, &mut |entry| {
        if let Entry::Object(object) = entry {
            found.get_or_insert(Object { source: source.clone(), ..*object });
        }
    });
    read.ok().and(found)
}
