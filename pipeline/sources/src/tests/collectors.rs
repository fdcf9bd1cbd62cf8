use serde_json::json;

use super::*;

#[test]
fn each_collectors_paths_name_their_writers() {
    for (path, writer) in [
        ("config/pod/dns/logs/op-1/op_current.log", "- dns op-1 op"),
        ("config/pod/dns/logs/op-1/errors.log", "- dns op-1 -"),
        ("conditional/namespaces/dns/pods/am-0/containers/am/logs/last-50-lines.log", "- dns am-0 am"),
        ("config/node/logs/node-a.internal.log", "node-a.internal - - -"),
        ("sos_commands/openshift/namespaces/shop/pods/podlogs/oc_logs_--namespace_shop_cart-0_-p", "- shop cart-0 -"),
        ("sos_strings/kubernetes/shop/podlogs/web-0/kubectl_logs_web-0_-c_app.tailed", "- shop web-0 app"),
        ("static-pods/kube-apiserver/master-0-termination.log", "master-0 - - -"),
        ("cluster-resources/pods/logs/shop/web-1/app-logs-errors.log", "- shop web-1 -"),
        ("rke2/podlogs/kube-system-etcd-node-a-previous", "- kube-system etcd-node-a -"),
        ("k3s/podlogs/ingress-nginx-controller-x7", "- ingress-nginx controller-x7 -"),
        ("k8s/podlogs/k8s_coredns_coredns-x7_kube-system_0a1b_2", "- kube-system coredns-x7 coredns"),
        ("supportbundle_0a/logs/longhorn-system/manager-x7/manager.log", "- longhorn-system manager-x7 manager"),
        ("supportbundle_0a/nodes/node-a.zip/node-a/logs/kubelet.log", "node-a - - -"),
        ("eks_i-0abc_2026-03-14_0926-UTC_0.7.9/kubelet/kubelet.log", "i-0abc - - -"),
        ("nodes/node-a/containerd.log", "node-a - - -"),
    ] {
        assert_eq!(Tree::of(path, log("app", 2)).discover().writers(), [writer], "{path}");
    }
    let rancher = Tree::of("b/systeminfo/hostname", "node-a\n").and("b/journald/k3s", log("k3s", 2));
    assert_eq!(rancher.discover().writers(), ["node-a - - -"]);
}

#[test]
fn the_firing_alerts_among_the_metrics_of_an_insights_archive_are_objects() {
    let metrics = r#"# TYPE ALERTS untyped
ALERTS{alertname="TargetDown",alertstate="firing",namespace="dns",severity="warning"} 1 1773480370000
ALERTS{alertname="KubePodNotReady",alertstate="pending",namespace="dns"} 1 1773480370000
"#;
    let seen = Tree::of("config/metrics", metrics).discover();
    let alerts = seen.discovery.state().of_kind("Alert");
    let alerts: Vec<_> = alerts.iter().map(|alert| (alert.id.to_string(), alert.heading.line)).collect();
    assert_eq!(alerts, [("Alert dns/TargetDown".to_owned(), 2)]);
}

#[test]
fn the_name_of_a_file_of_sos_tells_the_namespace_of_its_table() {
    let table = "NAME    READY   STATUS    RESTARTS   AGE\nweb-0   0/1     Pending   0          5m\n";
    let seen = Tree::of("sos_commands/openshift/oc_get_--namespace_shop_pods", table).discover();
    let pods = seen.discovery.state().of_kind("Pod");
    let pods: Vec<_> = pods.iter().map(|pod| (pod.id.to_string(), pod.heading.line)).collect();
    assert_eq!(pods, [("Pod shop/web-0".to_owned(), 2)]);
}

#[test]
fn the_events_of_insights_and_of_old_dumps_are_records() {
    let time = "2026-03-14T09:00:00Z";
    let compact =
        json!({"namespace": "shop", "lastTimestamp": time, "reason": "OOM", "message": "m", "type": "Warning"});
    let old = json!({"InvolvedObject": {"Kind": "Pod", "Name": "web-0"}, "Message": "m", "LastTimestamp": time});
    for list in [json!({"items": [compact]}).to_string(), format!("{:#}", json!({"selfLink": "/", "Items": [old]}))] {
        assert_eq!(Tree::of("events.json", list).discover().text(), "m\n");
    }
}

#[test]
fn each_section_of_minikubes_logs_is_a_log_of_its_own() {
    let text = [
        format!("==> Last Start <==\n{}apiVersion: v1\nkind: Config\n{}", log("start", 2000), log("on", 1)),
        "==> coredns [0123456789ab] <==\n.:53\n".to_owned(),
        "* ==> coredns [ba9876543210] <==\n.:53\n".to_owned(),
        "==> describe nodes <==\nName:   minikube\nRoles:  control-plane\n".to_owned(),
        format!("==> kubelet <==\n{}", log("kubelet", 2)),
    ];
    let seen = named("logs.txt", text.concat());
    let names: Vec<_> = seen.parts().map(|it| (it.origin.component.as_str(), it.origin.container.is_some())).collect();
    let coredns = ("coredns", true);
    assert_eq!(names, [("Last Start", false), coredns, coredns, ("describe nodes", false), ("kubelet", false)]);
    assert_eq!(seen.discovery.state().of_kind("Node").len(), 1);
    assert_eq!(named("tails.txt", format!("==> a.log <==\n{0}==> b.log <==\n{0}", log("a", 2))).names().len(), 1);
}

#[test]
fn what_klog_wrote_to_the_files_of_several_severities_is_read_once() {
    let file = "host_service_logs/windows/log_files/wicd/daemon.exe";
    let error = "win-1 E0314 09:26:01.000000 4 a.go:1] Failed\n";
    let all = format!("win-1 I0314 09:26:00.000000 4 a.go:1] Up\n{error}");
    let seen = Tree::of(format!("{file}.INFO"), all).and(format!("{file}.ERROR"), error).discover();
    assert_eq!(seen.left_out(), [format!("{file}.ERROR: a copy of {file}.INFO")]);
}

#[test]
fn a_bundle_of_collect_names_its_writers_and_what_it_lacks() {
    let pod =
        json!({ "kind": "Pod", "metadata": { "namespace": "shop", "name": "cart-0" }, "spec": { "nodeName": "a" } });
    let seen = Tree::of("top/podlogs/shop/cart-0/app/3.log", log("cart", 2))
        .and("top/state/pods.json", format!("{:#}", json!({ "apiVersion": "v1", "items": [pod] })))
        .and("top/logweir-gaps.txt", "fault: forbidden to list nodes\nnote: some logs were cut\n")
        .discover();
    assert_eq!(seen.writers(), ["a shop cart-0 app"]);
    assert_eq!(seen.faults(), ["top: forbidden to list nodes"]);
    assert_eq!(seen.left_out(), ["top: some logs were cut"]);
}
