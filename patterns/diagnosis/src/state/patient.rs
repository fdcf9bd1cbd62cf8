//! A pod that is out of order, and in which way.

use logweir_objects::{ContainerStatus, Object, ObjectRef, Pod, Run};

use super::{Context, Fault, Impact, kubectl};
use crate::diagnose::member::Member;
use crate::parameters::RECENT;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Trouble {
    Unscheduled,
    Image,
    Config,
    Start,
    Mount,
    Sandbox,
    Creating,
    Initializing,
    Crash,
    Unready,
    OnLostNode,
    Evicted,
    Failed,
    Terminating,
}

/// A pod in trouble.
#[derive(Clone, Copy)]
pub(super) struct Patient<'a, 'r> {
    pub(super) object: &'r Object,
    pub(super) pod: &'r Pod,
    pub(super) workload: &'a ObjectRef,
    /// The container, if the trouble is of one.
    pub(super) status: Option<&'r ContainerStatus>,
}

impl<'r> Patient<'_, 'r> {
    /// `container app`, or `a container` where the input has no name for it.
    pub(super) fn container(&self) -> String {
        match self.status {
            Some(status) if !status.name.is_empty() => {
                format!("{}container {}", if status.is_init { "init " } else { "" }, status.name)
            }
            Some(status) if status.is_init => "an init container".to_owned(),
            _ => "a container".to_owned(),
        }
    }

    pub(super) fn spec(&self) -> Option<&'r logweir_objects::Container> {
        self.pod.template.container(&self.status?.name)
    }

    /// The reason and the message of a container that waits.
    pub(super) fn waiting(&self) -> (&'r str, &'r str) {
        match self.status.map(|status| &status.run) {
            Some(Run::Waiting { reason, message }) => (reason, message),
            _ => ("", ""),
        }
    }

    /// A fault of the workload, whose title goes on with `what`.
    pub(super) fn fault(&self, id: &'static str, what: impl std::fmt::Display) -> Fault<'r> {
        Fault::new(id, self.workload, Impact::Minor, format!("{}{what}", self.workload))
    }

    pub(super) fn describe(&self) -> String {
        kubectl::on(&self.object.id, "describe")
    }

    pub(super) fn logs(&self, flags: &str) -> String {
        let name = self.status.map_or("", |status| &status.name);
        let is_one_of_several = !name.is_empty() && self.pod.statuses.len() > 1;
        let container = if is_one_of_several { format!("-c {} ", kubectl::word(name)) } else { String::new() };
        kubectl::with(&self.object.id, "logs", &format!("{container}{flags}"))
    }
}

/// The kubelet's remark on a probe whose failure ends the container.
pub(super) fn fatal_failure<'r>(cx: &Context<'_, 'r>, pod: &Object) -> Option<Member<'r>> {
    let words = [
        "Liveness probe failed",
        "probeType=Liveness",
        "Liveness probe errored",
        "Startup probe failed",
        "probeType=Startup",
    ];
    cx.remarks
        .saying(&pod.id, &words)
        .or_else(|| cx.remarks.noting(&pod.id, " probe, will be restarted"))
        .filter(|remark| cx.is_within(Some(remark.last()), RECENT))
}
