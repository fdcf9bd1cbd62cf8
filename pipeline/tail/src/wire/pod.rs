//! Which container wrote a record: from the kubernetes filter's map, or from a tag that holds a file's name.

use std::borrow::Cow;

use logweir_sources::kubelet_names::{container_link, pod_folder};

use super::value::{Members, Value};
use crate::reject::Rejection;

#[derive(Debug, Default, PartialEq, Eq)]
pub(super) struct Pod<'a> {
    pub(super) host: Option<Cow<'a, [u8]>>,
    pub(super) namespace: Option<Cow<'a, [u8]>>,
    pub(super) name: Option<Cow<'a, [u8]>>,
    pub(super) container: Option<Cow<'a, [u8]>>,
    pub(super) labels: Members<'a>,
}

impl<'a> Pod<'a> {
    /// What the map leaves out is taken from the tag.
    pub(super) fn new(tag: &'a str, kubernetes: Option<Value<'a>>) -> Result<Pod<'a>, Rejection> {
        let mut pod = Pod::default();
        if let Some(names) = in_containers(tag).or_else(|| in_pods(tag)) {
            [pod.namespace, pod.name, pod.container] = names.map(|name| Some(Cow::Borrowed(name.as_bytes())));
        }
        for (key, value) in kubernetes.map(Value::members).transpose()?.unwrap_or_default() {
            match &*key {
                b"host" => pod.host = value.string(),
                b"namespace_name" => pod.namespace = value.string(),
                b"pod_name" => pod.name = value.string(),
                b"container_name" => pod.container = value.string(),
                b"labels" if value.is_map() => pod.labels = value.members()?,
                _ => {}
            }
        }
        Ok(pod)
    }
}

/// `/var/log/containers/POD_NAMESPACE_CONTAINER-ID.log`, with dots for slashes, after any prefix.
fn in_containers(tag: &str) -> Option<[&str; 3]> {
    let ([path, namespace, container], _) = container_link(tag).filter(|(_, id)| id.len() == 64)?;
    // A pod's name may hold dots, so only the folder's name tells for certain where it starts.
    let pod = match path.split_once("containers.") {
        Some((_, pod)) => pod,
        None => path.rsplit(['.', '/']).next()?,
    };
    Some([namespace, pod, container])
}

/// `/var/log/pods/NAMESPACE_POD_UID/CONTAINER/0.log`, likewise.
fn in_pods(tag: &str) -> Option<[&str; 3]> {
    let (_, path) = tag.strip_suffix(".log")?.split_once("pods.")?;
    let (rest, restart) = path.rsplit_once('.')?;
    restart.parse::<u32>().ok()?;
    let (folder, container) = rest.rsplit_once('.')?;
    pod_folder(folder).map(|[namespace, pod, _]| [namespace, pod, container])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_tag_gives_the_names_of_either_folder_of_container_logs() {
        let id = "0a".repeat(32);
        let tag = format!("kube.var.log.containers.etcd-ip-10-0-0-1.ec2.internal_kube-system_etcd-metrics-{id}.log");
        assert_eq!(in_containers(&tag), Some(["kube-system", "etcd-ip-10-0-0-1.ec2.internal", "etcd-metrics"]));
        assert_eq!(in_containers(&format!("k8s.cart-0_shop_app-{id}.log")), Some(["shop", "cart-0", "app"]));
        assert_eq!(in_pods("kube.var.log.pods.shop_cart-0_1f0c-77.app.3.log"), Some(["shop", "cart-0", "app"]));
        assert_eq!(Pod::new("var.log.my_own_app-1.log", None), Ok(Pod::default()));
    }
}
