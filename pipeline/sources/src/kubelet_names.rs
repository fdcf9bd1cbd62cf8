//! The names that the kubelet gives the logs of containers. A collector's tag holds them too.

/// `NAMESPACE_POD_UID`, a folder in `/var/log/pods`.
pub fn pod_folder(name: &str) -> Option<[&str; 3]> {
    name.split('_').collect::<Vec<_>>().try_into().ok()
}

/// `POD_NAMESPACE_CONTAINER-ID.log`, a link in `/var/log/containers`. The pod keeps whatever stands before it.
pub fn container_link(name: &str) -> Option<([&str; 3], &str)> {
    let [rest, namespace, pod] = name.strip_suffix(".log")?.rsplitn(3, '_').collect::<Vec<_>>().try_into().ok()?;
    // The kubelet cuts the name at 255 bytes, which can take some or all of the id.
    let (container, id) = match rest.rsplit_once('-') {
        Some((container, id)) if id.bytes().all(|byte| byte.is_ascii_hexdigit()) => (container, id),
        _ if name.len() >= 255 => (rest, ""),
        _ => return None,
    };
    Some(([pod, namespace, container], id))
}
