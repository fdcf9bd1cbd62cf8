//! The lengths of time and the counts that decide what state and logs mean, each with the fact behind it.

use crate::time::{DAY, HOUR, MINUTE, Nanos, SECOND};

/// A pod is usually scheduled, pulled, started and ready within this time. A younger one is starting.
pub(crate) const STARTING: Nanos = MINUTE;
/// Without a complaint to show for it, a pull or a program's warming up may take this long.
pub(crate) const SLOW_START: Nanos = 3 * MINUTE;
/// The kubelet forgets a container's crashes once it has run for ten minutes.
pub(crate) const RECENT: Nanos = 10 * MINUTE;
/// From this many restarts on, the kubelet's back-off shows and people speak of a loop.
pub(crate) const LOOPING_RESTARTS: u32 = 3;
/// A container that ran this long before it ended was not in a loop.
pub(crate) const GOOD_RUN: Nanos = HOUR;
/// Pods and Jobs that have failed stay until someone deletes them. Older ones are history.
pub(crate) const STALE: Nanos = DAY;
/// A deletion that is this late waits for something.
pub(crate) const STUCK_DELETION: Nanos = 2 * MINUTE;

/// A node's daemons and pods start, find each other and stop complaining within this time.
pub(crate) const BOOT: Nanos = 3 * MINUTE;
/// An API server or an etcd member drains, stops, starts and catches up within this time.
pub(crate) const CONTROL_PLANE_ROLLOUT: Nanos = 6 * MINUTE;
/// OpenShift's operators roll out their last revisions after they call an update complete.
pub(crate) const SETTLING: Nanos = 10 * MINUTE;

/// The kubelet waits up to five minutes before it starts a crashed container again.
pub(crate) const CRASH_GAP: Nanos = 6 * MINUTE;
/// After 25 Events about one object, a reporter sends one every five minutes.
pub(crate) const EVENT_GAP: Nanos = 6 * MINUTE;
/// The logs of one bundle are collected one after another.
pub(crate) const COLLECTION_TIME: Nanos = 5 * MINUTE;
/// What has been there from the start for this long did not cause today's trouble.
pub(crate) const OLD_AGE: Nanos = 2 * HOUR;
/// How many more events than records make a group `Repeated`.
pub(crate) const MANY_REPEATS: u64 = 20;

/// Failures that begin further apart than this are separate: clients notice one outage within their timeouts.
pub(crate) const TOGETHER: Nanos = 2 * MINUTE;
/// This many workloads that fail together on one node are that node's trouble.
pub(crate) const MANY_WORKLOADS: usize = 3;
/// A healthy program's failing call is an outage from this many an hour on. Retries with back-off are rarer.
pub(crate) const FAILING_CALLS_PER_HOUR: f64 = 60.0;

/// Fewer records than this, in a cluster that is healthy now, were a hiccup and no outage.
pub(crate) const OUTAGE_RECORDS: u64 = 20;

/// A symptom may be logged this long before its cause: clocks differ, and so does the patience of programs.
pub(crate) const HEAD_START: Nanos = 30 * SECOND;
/// A symptom may begin this long after its cause was last logged.
pub(crate) const DELAY: Nanos = 10 * MINUTE;
/// A decisive record tells of a state, such as a wrong setting, that outlasts it.
pub(crate) const DECISIVE_DELAY: Nanos = HOUR;
/// Within this time, the order of two records is chance.
pub(crate) const MOMENT: Nanos = 2 * SECOND;

/// With this many cores, a container runs for 5 ms and then waits for 95.
pub(crate) const TIGHT_CPU_LIMIT: f64 = 0.05;
/// Up to this many records are a paste: lines that someone picked out because they show trouble.
pub(crate) const PASTE_RECORDS: u64 = 100;

/// How much of a log that is still being written is kept. It is more than [`OLD_AGE`], so that chatter is known as old.
pub(crate) const WATCHED: Nanos = 3 * HOUR;
