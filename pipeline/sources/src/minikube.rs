//! The sections of `minikube logs`, each of which is what one command printed.

/// Headings that `tail` would not print for a file.
const OWN_HEADINGS: [&str; 4] = ["Audit", "Last Start", "container status", DESCRIPTION];
const DESCRIPTION: &str = "describe nodes";

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct Section {
    pub(super) name: String,
    pub(super) is_container: bool,
}

impl Section {
    /// `==> kubelet <==` or `==> etcd [ID] <==`. Some versions put `* ` before it.
    pub(super) fn begun_by(line: &[u8]) -> Option<Section> {
        let line = line.trim_ascii_end();
        let heading = line.strip_prefix(b"* ").unwrap_or(line).strip_prefix(b"==> ")?.strip_suffix(b" <==")?;
        let heading = str::from_utf8(heading).ok()?;
        let container = heading.strip_suffix(']').and_then(|rest| rest.split_once(" ["));
        let container = container.filter(|(_, id)| id.len() >= 12 && id.bytes().all(|byte| byte.is_ascii_hexdigit()));
        let name = container.map_or(heading, |(name, _)| name).to_owned();
        Some(Section { name, is_container: container.is_some() })
    }

    /// Whether the heading shows that the text is minikube's.
    pub(super) fn is_telling(&self) -> bool {
        self.is_container || OWN_HEADINGS.contains(&self.name.as_str())
    }

    /// The others may quote manifests and tables, which tell nothing of how things ended.
    pub(super) fn is_state(&self) -> bool {
        self.name == DESCRIPTION
    }
}
