//! The `logweir tail` under test, and what Linux tells about it.

use std::io::{BufRead, BufReader};
use std::net::SocketAddr;
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use rustix::process::{Pid, Signal, kill_process};

/// The unit of /proc/PID/stat, which is fixed for every program on Linux.
const TICK: Duration = Duration::from_millis(10);

pub(super) struct Server {
    child: Child,
}

impl Server {
    pub(super) fn start(logweir: &Path, store: &Path) -> Result<(Server, SocketAddr)> {
        let mut command = Command::new(logweir);
        command.args(["tail", "--forward", "127.0.0.1:0", "--store"]).arg(store);
        for variable in ["LOGWEIR_SHARED_KEY", "LOGWEIR_USERS", "LOGWEIR_WEBHOOK", "LOGWEIR_ALERTMANAGER"] {
            command.env_remove(variable);
        }
        let child = command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::piped()).spawn();
        let mut server = Server { child: child.with_context(|| format!("cannot start {}", logweir.display()))? };
        let mut lines = BufReader::new(server.child.stderr.take().context("no standard error")?).lines();
        let address = loop {
            let line = lines.next().context("the server ended before it listened")??;
            match line.strip_prefix("listening forward ") {
                Some(address) => break address.parse()?,
                None => eprintln!("{line}"),
            }
        };
        std::thread::spawn(move || lines.map_while(Result::ok).for_each(|line| eprintln!("{line}")));
        Ok((server, address))
    }

    fn proc(&self, name: &str) -> String {
        format!("/proc/{}/{name}", self.child.id())
    }

    /// `VmRSS` for now, `VmHWM` for the peak.
    pub(super) fn mebibytes(&self, name: &str) -> Result<u64> {
        let status = std::fs::read_to_string(self.proc("status"))?;
        let line = status.lines().find_map(|line| line.strip_prefix(name)).context("the server has ended")?;
        Ok(line.split_whitespace().nth(1).unwrap_or_default().parse::<u64>()?.div_ceil(1024))
    }

    pub(super) fn processor_time(&self) -> Result<Duration> {
        let stat = std::fs::read_to_string(self.proc("stat"))?;
        let user_and_system = stat.rsplit(") ").next().unwrap_or_default().split(' ').skip(11).take(2);
        Ok(TICK * user_and_system.map(str::parse::<u32>).sum::<Result<u32, _>>()?)
    }

    pub(super) fn stop(mut self) -> Result<()> {
        kill_process(Pid::from_child(&self.child), Signal::TERM)?;
        let status = self.child.wait()?;
        ensure!(status.success(), "the server ended with {status}");
        Ok(())
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}
