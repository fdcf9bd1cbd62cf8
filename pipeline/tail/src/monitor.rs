//! How the running process tells of itself: messages at a bounded rate, metrics, and readiness.

use std::collections::HashMap;
use std::fmt::Display;
use std::io;
use std::net::SocketAddr;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Mutex, PoisonError};
use std::time::{Duration, Instant};

use super::metrics::Metrics;
use super::reject::{Reason, Rejection};
use super::{Alert, Protocol};

/// One warning of a kind is shown in this time; the others are counted.
const WARNING_INTERVAL: Duration = Duration::from_secs(10);

/// Where a [`run`](super::run) sends what people should see. The text may quote a client or a log.
pub trait Console: Send + Sync + 'static {
    fn listening(&self, protocol: Protocol, address: SocketAddr);
    fn note(&self, text: &str);
    fn warning(&self, text: &str);
    /// It may block: it has a thread of its own.
    fn alert(&self, alert: &Alert) -> io::Result<()>;
}

/// A part that writes, and that tries until it succeeds.
#[derive(Clone, Copy, Debug)]
pub(super) enum Stage {
    Spool,
    Store,
}

impl Stage {
    fn as_str(self) -> &'static str {
        match self {
            Stage::Spool => "spool",
            Stage::Store => "store",
        }
    }
}

pub(super) struct Monitor {
    pub(super) console: Box<dyn Console>,
    pub(super) metrics: Metrics,
    /// From when the listeners are open until the process is told to stop.
    pub(super) is_serving: AtomicBool,
    failing: [AtomicBool; 2],
    /// For each kind of warning, when it was last shown and how many were held back since.
    shown: Mutex<HashMap<&'static str, (Instant, u64)>>,
}

impl Monitor {
    pub(super) fn new(console: impl Console) -> Monitor {
        Monitor {
            console: Box::new(console),
            metrics: Metrics::new(),
            is_serving: AtomicBool::new(false),
            failing: Default::default(),
            shown: Mutex::default(),
        }
    }

    pub(super) fn warn(&self, kind: &'static str, text: impl Display) {
        let mut shown = self.shown.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some((at, held_back)) = shown.get_mut(kind)
            && at.elapsed() < WARNING_INTERVAL
        {
            *held_back += 1;
            return;
        }
        let before = shown.insert(kind, (Instant::now(), 0));
        drop(shown);
        self.console.warning(&match before {
            Some((_, held_back @ 1..)) => format!("{text} ({held_back} more like this were not shown)"),
            _ => text.to_string(),
        });
    }

    pub(super) fn rejected(&self, protocol: Protocol, peer: SocketAddr, rejection: &Rejection) {
        self.metrics.rejections.add(rejection.reason.as_str(), 1);
        // Leaving a connection open is no fault of the client's.
        if rejection.reason != Reason::Idle {
            self.warn(rejection.reason.as_str(), format_args!("cut off {protocol} client {peer}: {rejection}"));
        }
    }

    /// Counts and shows a failure of `part`, which goes on.
    pub(super) fn failed(&self, part: &'static str, error: &anyhow::Error) {
        self.metrics.failures.add(part, 1);
        self.warn(part, format_args!("{error:#}"));
    }

    /// Notes how a stage's attempt went, and says whether it succeeded.
    pub(super) fn attempted(&self, stage: Stage, outcome: anyhow::Result<()>) -> bool {
        let was_failing = self.failing[stage as usize].swap(outcome.is_err(), Relaxed);
        match outcome {
            Ok(()) if was_failing => self.console.note(&format!("the {} takes records again", stage.as_str())),
            Ok(()) => {}
            Err(error) => {
                self.failed(stage.as_str(), &error.context("senders are held back until this is mended"));
                return false;
            }
        }
        true
    }

    pub(super) fn is_failing(&self, stage: Stage) -> bool {
        self.failing[stage as usize].load(Relaxed)
    }

    /// Why records should not be sent here just now.
    pub(super) fn unready(&self) -> Option<&'static str> {
        if self.is_failing(Stage::Spool) {
            Some("the spool cannot be written")
        } else if self.is_failing(Stage::Store) {
            Some("the store cannot be written")
        } else {
            (!self.is_serving.load(Relaxed)).then_some("starting or stopping")
        }
    }
}
