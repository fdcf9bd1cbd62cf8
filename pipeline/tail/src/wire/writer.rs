//! What labels and attributes say of the writer of a line. Their keys are those that exports have.

use logweir_parsers::Level;
use logweir_sources::export::{Member, Role, as_level, as_name, best};
use logweir_sources::origin_of;

/// The field from which the column of that name is filled.
pub(super) const CLUSTER: &str = "cluster";
/// OpenTelemetry's name for the program.
pub(super) const SERVICE: &str = "service.name";

const NAMES: [Role; 5] = [Role::Host, Role::Namespace, Role::Pod, Role::Container, Role::Stream];
/// The labels that may name the program, best first.
const SERVICES: [&str; 9] = [
    SERVICE,
    "service_name",
    "syslog_identifier",
    "service",
    "app",
    "app_kubernetes_io_name",
    "application",
    "unit",
    "job",
];
/// A longer value is no name or path, and stays a field.
const MAX_NAME_BYTES: usize = 1024;

/// What keys tell of.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum About {
    Writer,
    /// A program's own `pod` or `host` is what it speaks of, so only the keys that collectors write count.
    Record,
}

#[derive(Clone, Default)]
pub(super) struct Writer {
    /// In the order of [`NAMES`].
    pub(super) names: [Option<String>; NAMES.len()],
    pub(super) level: Option<Level>,
    service: Option<String>,
    /// The component that the name of the log's file gives.
    file: Option<String>,
}

impl Writer {
    /// Fills in what is still unknown, and leaves in `members` what no column holds.
    pub(super) fn learn(&mut self, members: &mut Vec<Member>, about: About) {
        if members.is_empty() {
            return;
        }
        for (name, role) in self.names.iter_mut().zip(NAMES) {
            let counts = |member: &Member| about == About::Writer || member.is_telling() || role == Role::Stream;
            if let Some((at, found)) = best(members, role, |member| short_name(member).filter(|_| counts(member)))
                && name.as_ref().is_none_or(|known| *known == found)
            {
                members.remove(at);
                *name = Some(found);
            }
        }
        // Outside an export, a status is that of a request or a job.
        let stated = best(members, Role::Level, |member| as_level(member).filter(|_| member.key != "status"));
        if let (None, Some((at, level))) = (self.level, stated) {
            members.remove(at);
            self.level = Some(level);
        }
        if about == About::Writer && self.service.is_none() {
            self.service = SERVICES.into_iter().find_map(|key| named(members, key));
        }
        self.learn_from_path(members);
        // To an SDK within a pod, the host's name is the pod's.
        let [host, _, pod, ..] = &mut self.names;
        if *host == *pod {
            *host = None;
        }
        if !members.iter().any(|member| member.key == CLUSTER)
            && let Some(member) = members.iter_mut().find(|member| is_cluster_name(&member.key))
        {
            member.key = CLUSTER.to_owned();
        }
    }

    fn learn_from_path(&mut self, members: &[Member]) {
        let [_, namespace, pod, container @ None, _] = &mut self.names else { return };
        let path = best(members, Role::Path, short_name).map(|(_, path)| path);
        let Some(path) = path.or_else(|| named(members, "log.file.name")) else { return };
        let origin = origin_of(&path);
        if self.file.is_none() {
            self.file = Some(origin.container.clone().unwrap_or(origin.component)).filter(|name| !name.is_empty());
        }
        if origin.pod.is_some() && (pod.is_none() || *pod == origin.pod) {
            (*namespace, *pod, *container) = (namespace.take().or(origin.namespace), origin.pod, origin.container);
        }
    }

    /// What to call a writer that is no container.
    pub(super) fn app(&self) -> Option<&str> {
        let [.., None, _] = &self.names else { return None };
        let name = self.service.as_deref().or(self.file.as_deref())?;
        Some(name.strip_suffix(".service").unwrap_or(name))
    }
}

fn is_cluster_name(key: &str) -> bool {
    matches!(key, "k8s.cluster.name" | "k8s_cluster_name")
}

fn named(members: &[Member], key: &str) -> Option<String> {
    short_name(members.iter().find(|member| member.key == key)?)
}

fn short_name(member: &Member) -> Option<String> {
    as_name(member).filter(|name| name.len() <= MAX_NAME_BYTES)
}
