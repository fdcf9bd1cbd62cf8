use super::*;
use crate::{Input, discover_inputs, origin_of};

fn container_link(folder: &str, pod: &str, namespace: &str, container: &str) -> String {
    format!("{folder}/{pod}_{namespace}_{container}-{UID}{UID}.log")
}

fn pod_list(namespace: &str, pod: &str, node: &str) -> String {
    let item = serde_json::json!({"metadata": {"name": pod, "namespace": namespace}, "spec": {"nodeName": node}});
    format!("{:#}\n", serde_json::json!({"kind": "PodList", "apiVersion": "v1", "items": [item]}))
}

fn marked(namespace: &str, pod: &str, container: &str, text: &str) -> String {
    let names = format!("logs for container {container} of pod {namespace}/{pod} ====\n");
    format!("==== START {names}{text}==== END {names}")
}

#[test]
fn a_nodes_log_folder_is_read_once_with_rotations_in_order() {
    let folder = format!("var/log/pods/shop_web-0_{UID}/nginx");
    let seen = Tree::of(format!("{folder}/0.log"), log("third", 3))
        .and(format!("{folder}/0.log.20260314-090000"), log("second", 3))
        .and(format!("{folder}/0.log.20260314-090000.tmp"), &gzip(log("second", 3))[..40])
        .and(format!("{folder}/0.log.20260313-235959.gz"), gzip(log("first", 3)))
        .and(format!("{folder}/1.log"), log("restarted", 3))
        .and(container_link("var/log/containers", "web-0", "shop", "nginx"), format!("-> /{folder}/1.log"))
        .discover_in_every_packing();
    assert_eq!(seen.writers(), ["- shop web-0 nginx"; 4]);
    assert_eq!(seen.discovery.logs.iter().map(|log| log.parts.len()).collect::<Vec<_>>(), [3, 1]);
    assert_eq!(seen.text(), ["first", "second", "third", "restarted"].map(|subject| log(subject, 3)).concat());
    assert!(seen.left_out()[0].ends_with(&format!("a link to {folder}/1.log")));
    assert!(seen.left_out()[1].ends_with(".tmp: a compression under way"));
    assert_eq!(seen.faults(), NONE);
}

#[test]
fn the_containers_folder_of_a_live_node_is_followed_to_its_logs() {
    let pods = Tree::of("0.log", log("live", 2)).and("shadow", "root:*:error").write();
    let link = |name: &str| format!("-> {}", pods.path().join(name).display());
    let seen = Tree::of(container_link("containers", "web-0", "shop", "side-car"), link("0.log"))
        .and("secret.log", link("shadow"))
        .and("elsewhere", link(""))
        .and("loop", "-> .")
        .and("self", "-> self")
        .discover();
    assert_eq!(seen.writers(), ["- shop web-0 side-car"]);
    assert_eq!(seen.text(), log("live", 2));
    assert_eq!((seen.left_out().len(), seen.faults().len()), (4, 0));
}

#[test]
fn a_link_never_leads_out_of_an_archive() {
    let outside = Tree::of("0.log", log("outside", 2)).write();
    let path = outside.path().join("0.log").display().to_string();
    let tree = Tree::of("a.log", format!("-> {path}")).and("b.log", format!("-> ../../../../..{path}"));
    let tree = tree.and("c.log", "-> d.log").and("d.log", "-> c.log");
    for archive in [tree.tar(), tree.zip()] {
        let seen = named("bundle", archive);
        assert_eq!((seen.names().len(), seen.left_out().len(), seen.faults().len()), (0, 4, 0));
    }
}

#[test]
fn dockers_files_are_named_by_the_links_to_them() {
    let file = format!("var/lib/docker/containers/{UID}{UID}/{UID}{UID}-json.log");
    let seen = Tree::of(&file, log("now", 2))
        .and(format!("{file}.1"), log("before", 2))
        .and(format!("var/log/pods/shop_web-0_{UID}/nginx/0.log"), format!("-> /{file}"))
        .and(
            container_link("var/log/containers", "web-0", "shop", "nginx"),
            format!("-> ../pods/shop_web-0_{UID}/nginx/0.log"),
        )
        .discover_in_every_packing();
    assert_eq!(seen.writers(), ["- shop web-0 nginx"; 2]);
}

#[test]
fn a_container_name_that_was_cut_still_names_its_pod() {
    let pod = "p".repeat(230);
    let origin = origin_of(&format!("/var/log/containers/{pod}_shop_nginx-6eec5fff56.log"));
    assert_eq!((origin.pod, origin.container.as_deref()), (Some(pod), Some("nginx")));
    assert_eq!(origin_of("/srv/my_test_run-1.log").pod, None);
    assert_eq!(origin_of("/srv/my_test_run/output/1.log").pod, None);
}

#[test]
fn must_gather() {
    let pod = "must-gather.local.1/image/namespaces/dns/pods/dns-x7";
    let manifest =
        "---\napiVersion: v1\nkind: Pod\nmetadata:\n  name: dns-x7\n  namespace: dns\nspec:\n  nodeName: master-1\n";
    let seen = Tree::of(format!("{pod}/core/core/logs/current.log"), log("current", 2))
        .and(format!("{pod}/core/core/logs/previous.log"), log("previous", 2))
        .and(format!("{pod}/core/core/logs/previous.insecure.log"), log("previous", 2))
        .and(format!("{pod}/core/core/logs/rotated/0.log.20260313-235959.gz"), gzip(log("rotated", 2)))
        .and("must-gather.local.1/image/host_service_logs/masters/kubelet_service.log", log("unit", 2))
        .and("must-gather.local.1/image/nodes/worker-2/worker-2_logs_kubelet.gz", gzip(log("node", 2)))
        .and(
            "must-gather.local.1/image/audit_logs/kube-apiserver/master-0-audit-2026-03-14T09-00-00.000.log.gz",
            gzip(log("audit", 2)),
        )
        .and(format!("{pod}/dns-x7.yaml"), manifest)
        .discover_in_every_packing();
    let in_pod = "master-1 dns dns-x7 core";
    assert_eq!(seen.writers(), ["- - - -", "master-0 - - -", in_pod, in_pod, in_pod, "worker-2 - - -"]);
    let components = seen.parts().filter(|part| part.origin.pod.is_none()).map(|part| part.origin.component.as_str());
    assert_eq!(components.collect::<Vec<_>>(), ["kube-apiserver", "kubelet", "kubelet"]);
}

#[test]
fn sos_report() {
    let root = "sosreport-node-1-2026-03-14-abcdefg";
    let at = |name: &str| format!("{root}/{name}");
    let journal = "Mar 14 09:26:53 node-1 kubelet[7]: started\n";
    let seen = Tree::of(at("sos_commands/kubernetes/journalctl_--no-pager_--unit_kubelet"), journal)
        .and(at("sos_commands/logs/journalctl_--no-pager"), "-> ../../sos_strings/logs/journalctl_--no-pager.tailed")
        .and(at("sos_strings/logs/journalctl_--no-pager.tailed"), "of a line\nMar 14 09:26:54 node-1 cron[9]: tick\n")
        .and(
            at("sos_commands/kubernetes/cluster-info/shop/podlogs/web-0/kubectl_--namespace_shop_logs_web-0_-c_nginx"),
            "up\n",
        )
        .and(at("sos_commands/crio/containers/logs/crictl_logs_-t_6eec5fff56765"), "ready\n")
        .and(
            container_link(&at("var/log/containers"), "db-0", "shop", "postgres"),
            "-> /var/log/pods/not/collected/0.log",
        )
        .and(at("sos_commands/process/ps_auxww"), "USER PID TIME\nroot 1 00:00:07 /sbin/init --log-level=error\n")
        .and(at("sos_commands/date/date"), "Sat Mar 14 09:26:53 UTC 2026\n")
        .and(at("etc/os-release"), "NAME=\"Linux\"\nID=linux\n")
        .and(at("proc/net/dev"), "face |bytes packets errors\n")
        .and(at("sos_logs/sos.log"), "2026-03-14 09:26:53,001 ERROR: plugin timed out\n")
        .and(at("hostname"), "-> sos_commands/host/hostname")
        .and(at("sos_commands/host/hostname"), "node-1.example\n")
        .discover_in_every_packing();
    let on_node = "node-1.example - - -";
    assert_eq!(seen.writers(), ["- shop web-0 nginx", on_node, on_node, "node-1.example shop db-0 postgres"]);
    assert_eq!(seen.faults(), NONE);
    assert_eq!(Tree::of(at("var/log/messages"), journal).discover().writers(), ["node-1 - - -"]);
}

#[test]
fn cluster_info_dump_in_one_file() {
    let nodes = format!(
        "{:#}\n",
        serde_json::json!({"kind": "NodeList", "apiVersion": "v1", "items": vec![serde_json::json!({"metadata": {}}); 2000]})
    );
    let objects = nodes + &pod_list("shop", "web-0", "worker-1");
    let logs = marked("shop", "web-0", "nginx", &log("nginx", 2))
        + &marked("shop", "web-0", "quiet", "")
        + &marked("shop", "web-1", "init", "no newline");
    let dump = objects.clone() + &logs;
    for content in [dump.clone().into_bytes(), gzip(&dump), dump.encode_utf16().flat_map(u16::to_le_bytes).collect()] {
        let seen = named("dump.json", content);
        assert_eq!(seen.writers(), ["- shop web-1 init", "worker-1 shop web-0 nginx"]);
        assert_eq!(seen.text(), log("nginx", 2) + "no newline");
        let before = objects.lines().count() as i64;
        assert_eq!(seen.parts().map(|part| part.first_line - before).collect::<Vec<_>>(), [2, 8]);
        assert_eq!((seen.left_out().len(), seen.faults().len()), (0, 0));
    }
}

#[test]
fn text_around_the_markers_is_kept_and_a_missing_end_is_a_fault() {
    let dump = log("pasted", 1) + &marked("shop", "web-0", "nginx", &log("nginx", 9));
    let seen = named("ticket.txt", &dump[..dump.len() - 100]);
    assert_eq!(seen.writers(), ["- - - -", "- shop web-0 nginx"]);
    assert_eq!(seen.faults(), ["ticket.txt: cut off in the log of shop/web-0; what comes before was read"]);
}

#[test]
fn cluster_info_dump_as_a_folder() {
    let pods = "apiVersion: v1\nitems:\n- metadata:\n    name: web-0\n    namespace: shop\n  spec:\n    nodeName: worker-1\nkind: PodList\n";
    let logs = marked("shop", "web-0", "nginx", &log("nginx", 2)) + &marked("shop", "web-0", "envoy", &log("envoy", 2));
    for (name, pods) in [("shop/pods.yaml", pods.to_owned()), ("shop/pods.json", pod_list("shop", "web-0", "worker-1"))]
    {
        let seen = Tree::of("shop/web-0/logs.txt", &logs).and(name, pods).discover_in_every_packing();
        assert_eq!(seen.writers(), ["worker-1 shop web-0 envoy", "worker-1 shop web-0 nginx"]);
        assert_eq!(seen.discovery.logs.len(), 2);
    }
}

#[test]
fn troubleshoot() {
    let logs = "cluster-resources/pods/logs/shop/web-0";
    let seen = Tree::of(format!("b/{logs}/nginx.log"), "listening\n")
        .and(format!("b/{logs}/nginx-previous.log"), "killed\n")
        .and("b/app/web-0/nginx.log", format!("-> ../../{logs}/nginx.log"))
        .and("b/app/web-0.log", "listening\n")
        .and("b/host-collectors/journald/kubelet.txt", "Mar 14 09:26:53 worker-1 kubelet[7]: started\n")
        .and("b/cluster-resources/pods/shop.json", pod_list("shop", "web-0", "worker-1"))
        .discover_in_every_packing();
    assert_eq!(seen.writers(), ["- - - -", "worker-1 shop web-0 nginx", "worker-1 shop web-0 nginx"]);
}

#[test]
fn kind_export() {
    let mut tree = Tree::of("kind-version.txt", "kind v0.30.0\n");
    for node in ["kind-control-plane", "other"] {
        tree = tree
            .and(format!("{node}/journal.log"), log("journal", 2))
            .and(format!("{node}/serial.log"), "Welcome\n")
            .and(format!("{node}/pods/kube-system_proxy_{UID}/proxy/0.log"), log("proxy", 2))
            .and(container_link(&format!("{node}/containers"), "proxy", "kube-system", "proxy"), log("proxy", 2));
    }
    let seen = tree.discover_in_every_packing();
    let on = |node| [format!("{node} - - -"), format!("{node} - - -"), format!("{node} kube-system proxy proxy")];
    assert_eq!(seen.writers(), [on("kind-control-plane"), on("other")].concat());
    assert!(seen.names().iter().all(|name| !name.contains("containers/")));
}

#[test]
fn starlingx_collect_with_a_subcloud() {
    let node = |host: &str| {
        let root = format!("{host}_20260314.092653");
        let tree = Tree::of(format!("{root}/var/log/daemon.log"), log("now", 2))
            .and(format!("{root}/var/log/daemon.log.1.gz"), gzip(log("before", 2)))
            .and(format!("{root}/var/extra/disk.info"), "Filesystem Size errors\n")
            .and(format!("{root}/etc/hosts"), "127.0.0.1 localhost\n");
        (format!("ALL_NODES_20260314.092653/{root}.tgz"), gzip(tree.tar()))
    };
    let subcloud = Tree(vec![node("edge-0")]).tar();
    let seen = named("all.tar", Tree(vec![node("controller-0")]).and("subcloud1_20260314.092653.tar", subcloud).tar());
    assert_eq!(seen.writers(), ["controller-0 - - -", "controller-0 - - -", "edge-0 - - -", "edge-0 - - -"]);
    let root = "controller-0_20260314.092653";
    assert_eq!(seen.names()[0], format!("all.tar!ALL_NODES_20260314.092653/{root}.tgz!{root}/var/log/daemon.log.1.gz"));
    assert!(seen.parts().all(|part| part.origin.modified == 1_700_000_000_000_000_000));
}

#[test]
fn a_pod_takes_its_node_from_its_own_cluster() {
    let cluster = |name: &str| {
        let logs = Tree::of(format!("{name}/cluster-resources/pods/logs/shop/web-0/nginx.log"), "up\n");
        logs.and(format!("{name}/cluster-resources/pods/shop.json"), pod_list("shop", "web-0", name)).0
    };
    let seen = Tree([cluster("east"), cluster("west")].concat()).discover();
    assert_eq!(seen.writers(), ["east shop web-0 nginx", "west shop web-0 nginx"]);
}

#[test]
fn rotations_are_one_log_oldest_first() {
    let schemes: [&[&str]; 5] = [
        &["syslog.10.gz", "syslog.2.gz", "syslog.1", "syslog"],
        &["messages-20251231.gz", "messages-20260101", "messages"],
        &["app.log.2025-12-31", "app.log.2026-01-01", "app.log"],
        &["audit-2026-03-13T23-00-00.000.log.gz", "audit-2026-03-14T09-00-00.000.log", "audit.log"],
        &["kube-proxy.log-2026031408-1773475200.zst", "kube-proxy.log"],
    ];
    for (names, component) in schemes.into_iter().zip(["syslog", "messages", "app", "audit", "kube-proxy"]) {
        let seen = names.iter().fold(Tree::default(), |tree, name| tree.and(*name, log(name, 2))).discover();
        assert_eq!(seen.discovery.logs.len(), 1);
        assert_eq!(seen.names(), names);
        assert!(seen.parts().all(|part| part.origin.component == component));
    }
    let apart = ["10.0.0.1", "10.0.0.2", "kubelet-1.24", "kubelet-1.25", "node-1.log", "node-2.log"];
    let seen = apart.iter().fold(Tree::default(), |tree, name| tree.and(*name, log(name, 2))).discover();
    assert_eq!(seen.discovery.logs.len(), apart.len());
}

#[test]
fn a_fetched_file_goes_by_its_own_name_and_time() {
    let folder = Tree::of("1", gzip(log("fetched", 2))).and("2", "apiVersion: v1\nkind: Pod\n").write();
    let name = format!("s3://bucket/pods/shop_web-0_{UID}/nginx/0.log.gz");
    let inputs = [
        Input::fetched(folder.path().join("1"), &name, 7, false),
        Input::fetched(folder.path().join("2"), "s3://b/p", 7, false),
    ];
    let seen = Seen { discovery: discover_inputs(&inputs, &Limits::default()), folder };
    assert_eq!((seen.names(), seen.writers()), (vec![name], vec!["- shop web-0 nginx".to_owned()]));
    assert_eq!(seen.discovery.logs[0].parts[0].origin.modified, 7);
    assert_eq!(seen.left_out(), ["s3://b/p: a manifest without objects"]);
}

#[test]
fn rotations_that_are_numbered_upwards_go_by_their_times() {
    let at = |hour: u8| format!("2026-03-14T{hour:02}:00:00Z stdout F up\n");
    let seen = Tree::of("app.log", at(9)).and("app.log.1", at(7)).and("app.log.2", at(8)).discover();
    assert_eq!(seen.names(), ["app.log.1", "app.log.2", "app.log"]);
}

#[test]
fn a_dump_may_have_a_prompt_above_it() {
    let nodes = serde_json::json!({"kind": "NodeList", "items": vec![serde_json::json!({"metadata": {}}); 2000]});
    let (pods, logs) = (pod_list("shop", "web-0", "worker-1"), marked("shop", "web-0", "nginx", "up\n"));
    let seen = named("saved", format!("$ kubectl cluster-info dump\n{nodes:#}\n{pods}{logs}"));
    assert_eq!(seen.writers(), ["- - - -", "worker-1 shop web-0 nginx"]);
    assert_eq!(seen.text(), "$ kubectl cluster-info dump\nup\n");
}
