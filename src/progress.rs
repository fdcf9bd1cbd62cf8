//! The progress bar: on standard error, only on a terminal, and only once a run has proved long.
//!
//! A process has one terminal and so one bar. Whatever else writes there calls [`end`] or [`suspend`] first.

use std::io::{self, IsTerminal};
use std::path::PathBuf;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use indicatif::{ProgressBar, ProgressDrawTarget, ProgressStyle};

use crate::colour;

const QUIET_START: Duration = Duration::from_millis(500);
const TICK: Duration = Duration::from_millis(100);

const SEARCHING: &str = "Finding and unpacking logs {spinner} {elapsed}";
const COLLECTING: &str = "Collecting {wide_bar} {pos}/{len} lists and logs {elapsed} ";
const READING_UNKNOWN: &str = "Reading {spinner} {decimal_bytes} {elapsed}";
const READING: &str = "Reading {wide_bar} {decimal_bytes} {percent:>3}% {elapsed} ";
const READING_IN_COLOUR: &str = "Reading {wide_bar:.cyan} {decimal_bytes} {percent:>3}% {elapsed} ";

static CURRENT: Mutex<Option<Progress>> = Mutex::new(None);

struct Progress {
    began: Instant,
    /// `None` until the quiet start is over.
    bar: Option<ProgressBar>,
    /// The bytes parsed and the bytes expected, once the logs are known.
    reading: Option<(Arc<AtomicU64>, u64)>,
    collecting: Option<Arc<logweir_kube::Progress>>,
}

/// Starts to show that logs are being looked for in `inputs`.
pub(crate) fn begin(inputs: &[PathBuf]) {
    let is_dumb = std::env::var_os("TERM").is_some_and(|value| value == "dumb");
    let is_typed_in = io::stdin().is_terminal() && inputs.iter().any(|input| input.as_os_str() == "-");
    if !io::stderr().is_terminal() || is_dumb || is_typed_in || current().is_some() {
        return;
    }
    *current() = Some(Progress { began: Instant::now(), bar: None, reading: None, collecting: None });
    // Without this thread there is no bar, which is no reason to stop.
    let _ = std::thread::Builder::new().name("progress".into()).spawn(|| {
        while current().as_mut().map(Progress::draw).is_some() {
            std::thread::sleep(TICK);
        }
    });
}

/// Adds about `expected_bytes` to what is to be read, and gives the counter that moves the bar.
pub(crate) fn reading(expected_bytes: u64) -> Option<Arc<AtomicU64>> {
    let mut progress = current();
    let (parsed, expected) = progress.as_mut()?.reading.get_or_insert_default();
    *expected += expected_bytes;
    Some(Arc::clone(parsed))
}

/// Shows the requests to a running cluster in place of all else, until it is called with `None`.
pub(crate) fn collecting(requests: Option<Arc<logweir_kube::Progress>>) {
    if let Some(progress) = current().as_mut() {
        progress.collecting = requests;
    }
}

/// Takes the bar off the screen for good.
pub(crate) fn end() {
    if let Some(bar) = current().take().and_then(|progress| progress.bar) {
        bar.finish_and_clear();
    }
}

/// Runs `print` with the bar out of the way.
pub(crate) fn suspend(print: impl FnOnce()) {
    match &*current() {
        Some(Progress { bar: Some(bar), .. }) => bar.suspend(print),
        _ => print(),
    }
}

fn current() -> MutexGuard<'static, Option<Progress>> {
    CURRENT.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Progress {
    fn draw(&mut self) {
        if self.began.elapsed() < QUIET_START {
            return;
        }
        let new = || ProgressBar::with_draw_target(None, ProgressDrawTarget::stderr()).with_elapsed(QUIET_START);
        let bar = self.bar.get_or_insert_with(new);
        let template = match self.reading {
            _ if self.collecting.is_some() => COLLECTING,
            None => SEARCHING,
            // Objects on S3 are ingested a batch at a time, with no total.
            Some((_, 0)) => READING_UNKNOWN,
            Some(_) if colour::has_colour(&io::stderr()) => READING_IN_COLOUR,
            Some(_) => READING,
        };
        if let Ok(style) = ProgressStyle::with_template(template) {
            bar.set_style(style);
        }
        bar.update(|state| {
            if let Some((done, total)) = self.collecting.as_ref().map(|requests| requests.get()) {
                state.set_len(total);
                state.set_pos(done);
            } else if let Some((parsed, expected)) = &self.reading {
                let parsed = parsed.load(Ordering::Relaxed);
                // The size of compressed logs is a guess, and the bar must not say that it is done before it is.
                state.set_len((*expected).max(parsed + parsed / 50));
                state.set_pos(parsed);
            }
        });
    }
}
