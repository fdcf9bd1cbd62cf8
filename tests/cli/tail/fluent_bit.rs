//! The configuration in deploy/, run by a real fluent-bit.

use std::fs::{self, File};
use std::io::Write;
use std::process::{Command, Stdio};
use std::time::Duration;

use serde_json::json;

use super::client::lines;
use super::guards::install;
use super::process::{Process, Tail, count_distinct, eventually, free_address};
use crate::support::{Scratch, repository, sql};

/// What the test adds, so that nothing leaves loopback and retries come within seconds.
const CHANGES: [(&str, &str); 3] = [
    ("[SERVICE]\n", "[SERVICE]\n    scheduler.base 1\n    scheduler.cap 2\n"),
    (
        "Name                      kubernetes\n",
        "Name                      kubernetes\n    Use_Tag_For_Meta On\n    Kube_URL http://127.0.0.1:1\n",
    ),
    (
        "Name                      forward\n",
        "Name                      forward\n    tls On\n    tls.vhost localhost\n    tls.ca_file ${CA}\n",
    ),
];

#[test]
#[ignore = "needs fluent-bit"]
fn real_fluent_bit_loses_and_repeats_nothing_when_logweir_is_killed() {
    let (scratch, address) = (Scratch::new(), free_address());
    let (store, key, listen) = (scratch.path("store"), scratch.write("key", "example-key"), address.to_string());
    let identity = rcgen::generate_simple_self_signed(["localhost".to_owned()]).unwrap();
    let [certificate, tls_key] = install(&identity, &scratch);
    let start =
        || Tail::start(&["--store", &store, "--forward", &listen, "--shared-key-file", &key, &certificate, &tls_key]);
    let name = |pod| format!("containers/cart-{pod}_shop_app-{}.log", "0a".repeat(32));
    let mut logs = [0, 1, 2].map(|pod| File::create(scratch.write(&name(pod), "")).unwrap());

    let mut tail = start();
    let mut command = Command::new("fluent-bit");
    command.args(["-c", &scratch.write("fluent-bit.conf", configuration(&scratch))]).env("CA", scratch.path("tls.crt"));
    command.env("LOGWEIR_HOST", "127.0.0.1").env("LOGWEIR_PORT", address.port().to_string());
    command.env("LOGWEIR_SHARED_KEY", "example-key").env("NODE_NAME", "worker-1");
    let _collector = Process(command.arg("--quiet").stdout(Stdio::null()).spawn().unwrap());
    let mut written = 0;
    for step in 1..=100 {
        for (pod, log) in logs.iter_mut().enumerate() {
            for line in lines(format!("{pod}.{step}"), 100) {
                log.write_all(format!("2026-03-14T09:26:01.{written:09}Z stdout F {line}\n").as_bytes()).unwrap();
                written += 1;
            }
        }
        std::thread::sleep(Duration::from_millis(100));
        if step % 30 == 0 {
            eventually("records", || (tail.metric("logweir_backlog_bytes") > 0).then_some(()));
            drop(tail);
            std::thread::sleep(Duration::from_millis(1500));
            tail = start();
        }
    }
    eventually("every record", || (count_distinct(&store) >= written).then_some(()));
    tail.stop();
    assert_eq!(count_distinct(&store), written);
    let pods = sql("SELECT count(DISTINCT pod) AS pods, min(namespace) AS namespace FROM logs", &[&store]);
    assert_eq!(pods, [json!({ "pods": 3, "namespace": "shop" })]);
}

fn configuration(scratch: &Scratch) -> String {
    let mut text = fs::read_to_string(repository("deploy/fluent-bit.conf")).unwrap();
    for (old, new) in CHANGES {
        assert!(text.contains(old), "{old}");
        text = text.replace(old, new);
    }
    let folder = scratch.path("containers");
    fs::create_dir(scratch.path("state")).unwrap();
    text.replace("/var/log/containers", &folder)
        .replace("kube.var.log.containers", &format!("kube{}", folder.replace('/', ".")).replace("..", "."))
        .replace("/var/lib/fluent-bit", &scratch.path("state"))
}
