//! The keys under which services and collectors keep the parts of a row. To read another export, add its keys here.

use std::sync::LazyLock;

use foldhash::HashMap;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    Text,
    Time,
    Level,
    Host,
    Namespace,
    Pod,
    Container,
    App,
    Stream,
    /// CRI's mark of a line that goes on in the next row.
    Piece,
    /// The file that the collector read, whose name may tell the writer.
    Path,
    /// CloudWatch's name for a writer.
    LogStream,
    /// The service's own bookkeeping.
    Noise,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Known {
    pub(super) role: Role,
    /// Of two keys with one role, the lower rank wins.
    pub(super) rank: usize,
    /// Only collectors and services write this key, and programs do not.
    pub(super) is_telling: bool,
}

/// For each role, the telling keys and then the others, each best first. See [`squashed`] for their spelling.
const KEYS: [(Role, &str, &str); 13] = [
    (
        Role::Text,
        "_raw textPayload LogMessage LogEntry log_s _msg @rawstring _line",
        "log message @message msg body content event line text",
    ),
    (
        Role::Time,
        "tsNs timeUnixNano TimeGenerated _time _messagetimems _messagetime",
        "@timestamp timestamp time date ts datetime @t _timestamp observedTimeUnixNano observedTimestamp \
         _ts dt generated_at received_at",
    ),
    (Role::Level, "", "level severity severityText log.level logLevel @level lvl detected_level status PRIORITY"),
    (
        Role::Host,
        "kubernetes.host kubernetes.node.name kubernetes.pod_node_name k8s.node.name resource.labels.node_name \
         compute.googleapis.com/resource_name",
        "node_name node Computer hostname host.name host _HOSTNAME _host _sourcehost",
    ),
    (
        Role::Namespace,
        "kubernetes.namespace_name kubernetes.pod_namespace kubernetes.namespace k8s.namespace.name \
         resource.labels.namespace_name",
        "kube_namespace PodNamespace namespace_name namespace _namespace_",
    ),
    (
        Role::Pod,
        "kubernetes.pod_name kubernetes.pod k8s.pod.name resource.labels.pod_name",
        "pod_name pod _pod_name_ _pod cloud_RoleInstance",
    ),
    (
        Role::Container,
        "kubernetes.container_name kubernetes.container k8s.container.name resource.labels.container_name",
        "kube_container_name container_name container _container_name_ _container sourcetype",
    ),
    (Role::App, "", "SYSLOG_IDENTIFIER systemd.u.SYSLOG_IDENTIFIER service.name service category _app program"),
    (Role::Stream, "", "stream log.iostream LogSource LogEntrySource stream_s"),
    (Role::Piece, "logtag", ""),
    (Role::Path, "", "log.file.path filename file source tag"),
    (Role::LogStream, "logStreamName @logStream", "logStream"),
    (
        Role::Noise,
        "_index _p _stream_id @ptr insertId ingestionTime receiveTimestamp",
        "_id _ignored sort highlight _score _type _version _stream _bkt _cd _serial _si _indextime _sourcetype \
         preview lastrow logName severityNumber",
    ),
];

/// Objects whose members count as the row's own.
const WRAPPERS: [&str; 21] = [
    "LogAttributes",
    "ResourceAttributes",
    "_source",
    "attributes",
    "attributes_string",
    "body",
    "content",
    "event",
    "fields",
    "jsonPayload",
    "labels",
    "log_processed",
    "map",
    "properties",
    "resource.attributes",
    "resources",
    "resources_string",
    "result",
    "stream",
    "structured",
    "structuredMetadata",
];

/// Objects whose members are known by their paths.
const NESTS: [&str; 17] = [
    "container",
    "host",
    "k8s",
    "k8s.container",
    "k8s.namespace",
    "k8s.node",
    "k8s.pod",
    "kubernetes",
    "kubernetes.container",
    "kubernetes.node",
    "kubernetes.pod",
    "log",
    "log.file",
    "resource",
    "resource.labels",
    "systemd",
    "systemd.u",
];

pub(super) fn known(key: &str) -> Option<Known> {
    static TABLE: LazyLock<HashMap<String, Known>> = LazyLock::new(|| {
        let mut table = HashMap::default();
        for (role, telling, others) in KEYS {
            let keys = telling.split_whitespace().map(|key| (key, true));
            let keys = keys.chain(others.split_whitespace().map(|key| (key, false)));
            table.extend(
                keys.enumerate().map(|(rank, (key, is_telling))| (squashed(key), Known { role, rank, is_telling })),
            );
        }
        table
    });
    TABLE.get(&squashed(key)).copied()
}

/// A key without what varies between services: case, separators after its first character, and a note in brackets.
fn squashed(key: &str) -> String {
    let name = key.split('[').next().unwrap_or(key).chars().enumerate();
    name.filter(|&(at, it)| at == 0 || !"._- ".contains(it)).map(|(_, it)| it.to_ascii_lowercase()).collect()
}

pub(super) fn is_wrapper(key: &str) -> bool {
    WRAPPERS.contains(&key)
}

pub(super) fn is_nest(key: &str) -> bool {
    NESTS.contains(&key)
}

/// The name of a table's column without its wrapper: `_source.log` is `log`.
pub(super) fn unwrapped(column: &str) -> &str {
    WRAPPERS.iter().find_map(|wrapper| column.strip_prefix(*wrapper)?.strip_prefix('.')).unwrap_or(column)
}
