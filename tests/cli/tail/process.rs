//! A running `logweir tail`, and the other programs that its tests start.

use std::fs::{self, File};
use std::net::{SocketAddr, TcpListener, TcpStream};
use std::process::{ChildStdin, Command, Stdio};

use rustix::process::{Pid, Signal, kill_process};
use serde_json::Value;

use super::client::request;
pub(super) use crate::process::{Process, eventually};
use crate::support::{Scratch, command, sql};

pub(super) const ANY_PORT: &str = "127.0.0.1:0";

/// For a program that cannot pick a port itself, or must have the same one twice.
pub(super) fn free_address() -> SocketAddr {
    TcpListener::bind(ANY_PORT).unwrap().local_addr().unwrap()
}

/// The messages in a store, sorted.
pub(super) fn messages(store: &str) -> Vec<String> {
    let rows = sql("SELECT message FROM logs ORDER BY message", &[store]);
    rows.iter().map(|row| row["message"].as_str().unwrap().to_owned()).collect()
}

/// How many records a store has, none of which may have the message of another.
#[track_caller]
pub(super) fn count_distinct(store: &str) -> u64 {
    let rows = sql("SELECT count(*) AS records, count(DISTINCT message) AS different FROM logs", &[store]);
    assert_eq!(rows[0]["records"], rows[0]["different"], "some records are stored twice");
    rows[0]["records"].as_u64().unwrap()
}

pub(super) struct Tail {
    pub(super) process: Process,
    output: Scratch,
}

impl Tail {
    /// Starts it with alerts as JSON and with metrics, and waits until it listens.
    pub(super) fn start(args: &[&str]) -> Tail {
        Tail::start_as(command(), args)
    }

    pub(super) fn start_as(mut command: Command, args: &[&str]) -> Tail {
        let output = Scratch::new();
        let file = |name| File::create(output.path(name)).unwrap();
        command.env_remove("LOGWEIR_WEBHOOK").env_remove("LOGWEIR_ALERTMANAGER");
        command.args(["tail", "--format", "jsonl", "--metrics", ANY_PORT]).args(args);
        let child = command.stdin(Stdio::piped()).stdout(file("out")).stderr(file("err")).spawn().unwrap();
        let mut tail = Tail { process: Process(child), output };
        eventually("tail to listen", || {
            let is_listening = tail.stderr().contains("listening metrics");
            assert!(is_listening || tail.process.0.try_wait().unwrap().is_none(), "{}", tail.stderr());
            is_listening.then_some(())
        });
        tail
    }

    pub(super) fn stderr(&self) -> String {
        fs::read_to_string(self.output.path("err")).unwrap()
    }

    pub(super) fn stdin(&mut self) -> ChildStdin {
        self.process.0.stdin.take().unwrap()
    }

    pub(super) fn address(&self, kind: &str) -> SocketAddr {
        let prefix = format!("listening {kind} ");
        self.stderr().lines().find_map(|line| line.strip_prefix(&prefix)).unwrap().parse().unwrap()
    }

    pub(super) fn connect(&self, kind: &str) -> TcpStream {
        super::client::connect(self.address(kind))
    }

    pub(super) fn get(&self, path: &str) -> (u16, String) {
        request(&mut self.connect("metrics"), &format!("GET {path}"), &[], b"")
    }

    /// The value of a series, such as `logweir_rejections_total{reason="idle"}`; 0 if there is none.
    pub(super) fn metric(&self, series: &str) -> u64 {
        let value = |line: &str| line.strip_prefix(series)?.trim().parse().ok();
        self.get("/metrics").1.lines().find_map(value).unwrap_or(0)
    }

    #[track_caller]
    pub(super) fn await_metric(&self, series: &str, value: u64) {
        eventually(series, || (self.metric(series) >= value).then_some(()));
        assert_eq!(self.metric(series), value, "{series}\n{}", self.stderr());
    }

    /// Waits until this run has parsed `count` records at level info.
    #[track_caller]
    pub(super) fn await_records(&self, count: u64) {
        self.await_metric("logweir_records_total{level=\"info\"}", count);
    }

    #[track_caller]
    pub(super) fn await_rejections(&self, reason: &str, count: u64) {
        self.await_metric(&format!("logweir_rejections_total{{reason=\"{reason}\"}}"), count);
    }

    pub(super) fn alerts(&self) -> Vec<Value> {
        let text = fs::read_to_string(self.output.path("out")).unwrap();
        text.lines().filter_map(|line| serde_json::from_str(line).ok()).collect()
    }

    #[track_caller]
    pub(super) fn await_alerts(&self, count: usize) -> Vec<Value> {
        eventually("an alert", || Some(self.alerts()).filter(|alerts| alerts.len() >= count))
    }

    /// Sends SIGHUP, and waits until `answer` has been said once more.
    pub(super) fn hang_up(&self, answer: &str) {
        let before = self.stderr().matches(answer).count();
        kill_process(Pid::from_child(&self.process.0), Signal::HUP).unwrap();
        eventually(answer, || (self.stderr().matches(answer).count() > before).then_some(()));
    }

    /// Sends SIGTERM, and expects a clean end.
    #[track_caller]
    pub(super) fn stop(&mut self) {
        kill_process(Pid::from_child(&self.process.0), Signal::TERM).unwrap();
        let status = eventually("tail to stop", || self.process.0.try_wait().unwrap());
        assert_eq!(status.code(), Some(0), "{}", self.stderr());
    }
}
