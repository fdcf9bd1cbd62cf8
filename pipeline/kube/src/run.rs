//! The runs of a pod's containers, and their logs.

use std::sync::Arc;
use std::time::Duration;

use jiff::Timestamp;
use serde_json::Value;

use crate::api::{items, text, with_query};
use crate::secrets::Secrets;

/// For this long after a restart, a pod counts as troubled although it is ready.
const CONVALESCENCE: Duration = Duration::from_secs(3600);

/// One run of a container. A kubelet serves the logs of the last two.
#[derive(Clone, Default)]
pub struct Run {
    pub namespace: String,
    pub pod: String,
    pub pod_uid: String,
    pub node: String,
    pub container: String,
    /// How many runs came before it.
    pub number: u32,
    pub started: Option<Timestamp>,
    pub has_ended: bool,
    pub ended: Option<Timestamp>,
    /// It failed, or its container was started again, so its last words matter however old they are.
    pub has_last_words: bool,
    /// Its pod is not ready, or has restarted lately.
    pub is_troubled: bool,
    /// The pod's status has it as the last state, and not as the state.
    is_previous: bool,
    pub(crate) secrets: Arc<Secrets>,
}

/// Which part of a log is asked for.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Reach {
    /// The server drops the fraction of a second.
    pub since: Option<Timestamp>,
    /// No more than so many of the newest lines.
    pub lines: Option<u64>,
    /// And all that the container goes on to write.
    pub follows: bool,
}

impl Run {
    pub(crate) fn of_pod(pod: &Value, secrets: &Arc<Secrets>) -> Vec<Run> {
        let statuses =
            items(pod, "/status/initContainerStatuses").iter().chain(items(pod, "/status/containerStatuses"));
        let statuses: Vec<&Value> = statuses.collect();
        let is_troubled = is_troubled(pod, &statuses);
        let mut runs = Vec::new();
        for status in statuses {
            let restarts = status["restartCount"].as_u64().and_then(|count| u32::try_from(count).ok()).unwrap_or(0);
            let run = |state: &Value, number: u32, has_ended: bool, is_previous: bool| Run {
                namespace: text(pod, "/metadata/namespace").to_owned(),
                pod: text(pod, "/metadata/name").to_owned(),
                pod_uid: text(pod, "/metadata/uid").to_owned(),
                node: text(pod, "/spec/nodeName").to_owned(),
                container: text(status, "/name").to_owned(),
                number,
                started: time(state, "/startedAt"),
                has_ended,
                ended: time(state, "/finishedAt"),
                has_last_words: has_ended && (is_previous || state["exitCode"].as_i64() != Some(0)),
                is_troubled,
                is_previous,
                secrets: secrets.clone(),
            };
            let running = status.pointer("/state/running").map(|state| run(state, restarts, false, false));
            let current = running.or_else(|| Some(run(status.pointer("/state/terminated")?, restarts, true, false)));
            // The count rises when a run starts, so a container that waits still has that of the run before.
            let before = restarts.checked_sub(u32::from(current.is_some()));
            let last = status.pointer("/lastState/terminated").zip(before);
            runs.extend(last.map(|(state, number)| run(state, number, true, true)));
            runs.extend(current);
        }
        runs
    }

    /// Its file in a bundle. The diagnosis tells runs apart by the number.
    pub fn file(&self) -> String {
        format!("podlogs/{}/{}/{}/{}.log", self.namespace, self.pod, self.container, self.number)
    }

    /// Whether it is known to have written nothing from `time` on.
    pub fn ended_before(&self, time: Timestamp) -> bool {
        // A status leaves out the fraction of a second.
        self.ended.is_some_and(|ended| ended.as_second() < time.as_second())
    }

    pub(crate) fn pod_path(&self) -> String {
        format!("/api/v1/namespaces/{}/pods/{}", self.namespace, self.pod)
    }

    pub(crate) fn log_path(&self, reach: Reach) -> String {
        let since = reach.since.map(|time| time.strftime("%Y-%m-%dT%H:%M:%SZ").to_string()).unwrap_or_default();
        let lines = reach.lines.map(|count| count.to_string()).unwrap_or_default();
        let flag = |is_set: bool| if is_set { "true" } else { "" };
        let parameters = [
            ("container", self.container.as_str()),
            ("timestamps", "true"),
            ("previous", flag(self.is_previous)),
            ("follow", flag(reach.follows)),
            ("sinceTime", since.as_str()),
            ("tailLines", lines.as_str()),
        ];
        with_query(&format!("{}/log", self.pod_path()), &parameters)
    }
}

fn time(value: &Value, pointer: &str) -> Option<Timestamp> {
    text(value, pointer).parse().ok()
}

fn is_troubled(pod: &Value, statuses: &[&Value]) -> bool {
    let lately = Timestamp::now() - CONVALESCENCE;
    let is_unready = |it: &Value| text(it, "/type") == "Ready" && text(it, "/status") != "True";
    let is_ailing = |status: &Value| {
        let is_done = status["state"]["terminated"]["exitCode"].as_i64() == Some(0);
        (status["ready"].as_bool() != Some(true) && !is_done)
            || time(status, "/lastState/terminated/finishedAt").is_some_and(|ended| ended > lately)
    };
    match text(pod, "/status/phase") {
        "Succeeded" => false,
        "Running" => items(pod, "/status/conditions").iter().any(is_unready) || statuses.iter().copied().any(is_ailing),
        _ => true,
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn each_state_of_a_container_has_its_own_runs() {
        let (waiting, running) = (json!({ "waiting": {} }), json!({ "running": {} }));
        let (failed, none) = (json!({ "terminated": { "exitCode": 1 } }), json!({}));
        for (restarts, state, last, expected) in [
            (0, &waiting, &none, vec![]),
            (0, &running, &none, vec![(0, false, false)]),
            (0, &failed, &none, vec![(0, false, true)]),
            (4, &waiting, &failed, vec![(4, true, true)]),
            (5, &running, &failed, vec![(4, true, true), (5, false, false)]),
            (5, &failed, &failed, vec![(4, true, true), (5, false, true)]),
        ] {
            let status = json!({ "name": "app", "restartCount": restarts, "state": state, "lastState": last });
            let runs = Run::of_pod(&json!({ "status": { "containerStatuses": [status] } }), &Arc::default());
            let found: Vec<_> = runs.iter().map(|run| (run.number, run.is_previous, run.has_last_words)).collect();
            assert_eq!(found, expected, "{state} after {last}");
        }
    }
}
