//! Opens the log of a run.

use std::time::Duration;

use crate::run::{Reach, Run};
use crate::{Body, Cluster, Failure};

/// A kubelet goes through its whole file to find where to begin.
const READING_SILENCE: Duration = Duration::from_secs(20);

/// A connection that has died looks like a container that has nothing to say.
const FOLLOWING_SILENCE: Duration = Duration::from_secs(300);

impl Cluster {
    /// The log of `run`, each line behind its time. `None` if the container has not started, or it or its pod is gone.
    pub async fn log(&self, run: &Run, reach: Reach) -> Result<Option<Body>, Failure> {
        let silence = if reach.follows { FOLLOWING_SILENCE } else { READING_SILENCE };
        match self.api.stream(&run.log_path(reach), "*/*", silence).await {
            Err(failure) if matches!(failure.code, Some(400 | 404)) => Ok(None),
            outcome => outcome.map(Some),
        }
    }

    /// The runs that the container of `run` has by now. There are none if its pod is gone.
    pub async fn runs_beside(&self, run: &Run) -> Result<Vec<Run>, Failure> {
        let pod = match self.api.json(&run.pod_path()).await {
            Err(failure) if failure.is_not_found() => return Ok(Vec::new()),
            outcome => outcome?,
        };
        let mut runs = Run::of_pod(&pod, &run.secrets);
        runs.retain(|other| other.pod_uid == run.pod_uid && other.container == run.container);
        Ok(runs)
    }
}
