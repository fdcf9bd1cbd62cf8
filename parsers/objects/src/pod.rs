//! What is kept of a pod, and of the template that it was made from.

use serde::{Deserialize, Serialize};

use crate::time::Time;
use crate::{Address, Labels, Quote};

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Pod {
    pub node: Option<String>,
    pub addresses: Vec<String>,
    pub template: Template,
    /// The init containers first. A row of `kubectl get` has one for the whole pod, without a name.
    pub statuses: Vec<ContainerStatus>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Template {
    pub containers: Vec<Container>,
    pub service_account: String,
    pub node_selector: Labels,
    pub node_selector_quote: Quote,
    /// Its dnsPolicy, if that keeps it from the cluster's DNS.
    pub other_dns: Option<Quote>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Container {
    pub name: String,
    pub image: String,
    /// With its arguments.
    pub command: String,
    pub ports: Vec<ContainerPort>,
    /// By such names as `limits.memory`.
    pub resources: Labels,
    pub resources_quote: Quote,
    pub probes: Vec<Probe>,
    /// The variables whose value is an address. No other value is kept, since it may be a secret.
    pub peers: Vec<Peer>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct ContainerPort {
    pub number: String,
    pub name: String,
    pub protocol: String,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Probe {
    /// `Liveness`, `Readiness` or `Startup`.
    pub kind: String,
    /// Empty for a command.
    pub port: String,
    pub path: String,
    pub quote: Quote,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Peer {
    pub variable: String,
    pub address: Address,
    /// Its text is the variable and the address, without the credentials that the value may hold.
    pub quote: Quote,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct ContainerStatus {
    pub name: String,
    pub is_init: bool,
    pub is_ready: bool,
    pub restarts: u32,
    pub run: Run,
    /// How the run before this one ended.
    pub last: Option<Exit>,
    pub quote: Quote,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Run {
    #[default]
    Unknown,
    Waiting {
        reason: String,
        message: String,
    },
    Running {
        since: Option<Time>,
    },
    Ended(Exit),
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Exit {
    pub code: Option<i32>,
    pub reason: String,
    pub message: String,
    pub started: Option<Time>,
    pub finished: Option<Time>,
}

impl Exit {
    pub fn is_success(&self) -> bool {
        self.reason != "OOMKilled" && self.code.map_or(self.reason == "Completed", |code| code == 0)
    }
}

impl ContainerStatus {
    /// The latest run that has ended.
    pub fn exit(&self) -> Option<&Exit> {
        if let Run::Ended(exit) = &self.run { Some(exit) } else { self.last.as_ref() }
    }

    pub(crate) fn times(&self) -> impl Iterator<Item = Time> {
        let running = if let Run::Running { since } = self.run { since } else { None };
        [running, self.exit().and_then(|exit| exit.finished)].into_iter().flatten()
    }
}

impl Template {
    pub fn container(&self, name: &str) -> Option<&Container> {
        self.containers.iter().find(|container| container.name == name)
    }
}

impl Peer {
    /// `None` unless `value` is one address, with or without a scheme, credentials and a path.
    pub(crate) fn of(variable: &str, value: &str, line: i64) -> Option<Peer> {
        let upper = variable.to_ascii_uppercase();
        let is_secret = ["PASS", "SECRET", "TOKEN", "KEY", "PROXY"].iter().any(|word| upper.contains(word));
        let names_host = ["HOST", "HOSTNAME", "ADDR", "ADDRESS"].iter().any(|end| upper.ends_with(end));
        // As in `REUSE_ADDRESS=true`.
        let is_switch = ["true", "false", "yes", "no", "on", "off", "none", "auto", "all", "any", "0", "1"]
            .iter()
            .any(|word| value.eq_ignore_ascii_case(word));
        if is_secret || is_switch || value.contains([' ', '$']) {
            return None;
        }
        let is_said =
            |_: &Address| names_host || value.contains("://") || value.contains(".svc") || value.contains(':');
        let address = crate::addresses_in(value).next().filter(is_said);
        let address = address.or_else(|| Address::of_host(value).filter(|_| names_host))?;
        let quote = Quote::new(line, &format!("{variable}: {address}"));
        Some(Peer { variable: variable.to_owned(), address, quote })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_switch_is_no_address() {
        assert!(Peer::of("SOCKET_REUSE_ADDRESS", "true", 1).is_none());
        assert_eq!(Peer::of("DB_ADDRESS", "db", 1).unwrap().address.host, "db");
    }
}
