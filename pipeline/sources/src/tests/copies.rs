use super::*;
use crate::{family, source_id};

fn in_pod(pod: &str) -> String {
    format!("pods/shop_{pod}_{UID}/nginx/0.log")
}

fn ids(seen: &Seen) -> Vec<&str> {
    seen.parts().map(|part| part.origin.id.as_str()).collect()
}

#[test]
fn an_id_outlasts_growth_renaming_and_compression() {
    let young = named("app.log", log("app", 1));
    assert_eq!(ids(&young), ids(&named("app.log.2.gz", gzip(log("app", 2000)))));
    assert_eq!(ids(&young), [source_id(&logweir_core::Origin::default(), log("app", 5).as_bytes())]);
    assert_ne!(ids(&young), ids(&named("app.log", log("other", 1))));
    assert_ne!(ids(&young), ids(&named(&in_pod("web-0"), log("app", 1))));
}

#[test]
fn logs_that_begin_alike_are_all_read_under_different_ids() {
    for lines in [1, 2000] {
        let seen = Tree::of("a.log", log("same", lines) + "a\n").and("b.log", log("same", lines) + "b\n").discover();
        let [a, b] = ids(&seen)[..] else { panic!("{:?}", seen.names()) };
        assert!(a != b && family(a) == family(b));
    }
}

#[test]
fn a_copy_or_an_earlier_state_is_listed_and_not_read() {
    for lines in [9, 700, 3000] {
        let whole = log("app", lines);
        let seen = Tree::of("a-earlier.log", &whole[..whole.len() / 2])
            .and("app.log", &whole)
            .and("copy.log.gz", gzip(&whole))
            .and("first-line.log", log("app", 1))
            .discover();
        assert_eq!(seen.names(), ["app.log"]);
        let copies = ["a-earlier.log", "copy.log.gz", "first-line.log"];
        assert_eq!(seen.left_out(), copies.map(|name| format!("{name}: a copy of app.log")));
        assert!(seen.discovery.skipped.iter().all(|skipped| skipped.copy_of.is_some()));
    }
}

#[test]
fn a_file_given_twice_is_read_once() {
    let seen = Seen::of(Tree::of("app.log", log("app", 2)).write(), &["app.log", ""], &Limits::default());
    assert_eq!((seen.names(), seen.left_out()), (vec!["app.log".to_owned()], vec!["app.log: given twice".to_owned()]));
}

#[test]
fn equal_logs_of_two_pods_or_hosts_both_count() {
    let text = log("same", 2);
    let seen = Tree::of(in_pod("web-0"), &text).and(in_pod("web-1"), &text).and("saved.log", &text).discover();
    assert_eq!(seen.writers(), ["- shop web-0 nginx", "- shop web-1 nginx"]);
    let seen = Tree::of("kind-worker/kubelet.log", &text).and("kind-worker2/kubelet.log", &text).discover();
    assert_eq!(seen.writers(), ["kind-worker - - -", "kind-worker2 - - -"]);
}

#[test]
fn a_longer_copy_takes_over_one_writer_and_its_place_among_rotations() {
    let tree = Tree::of(in_pod("web-0"), log("live", 2)).and(in_pod("web-1"), log("live", 2));
    assert_eq!(
        tree.and("saved.log", log("live", 3)).discover().writers(),
        ["- shop web-0 nginx", "- shop web-1 nginx"]
    );
    let seen = Tree::of(in_pod("web-0"), log("live", 2))
        .and(in_pod("web-0") + ".20260314-090000", log("old", 2))
        .and(format!("containers/web-0_shop_nginx-{UID}{UID}.log"), log("live", 3))
        .discover();
    assert_eq!((seen.discovery.logs.len(), seen.text()), (1, log("old", 2) + &log("live", 3)));
}

#[test]
fn a_log_that_grows_after_discovery_reads_the_same() {
    let seen = named("app.log", log("app", 2));
    fs::OpenOptions::new().append(true).open(seen.path().join("app.log")).unwrap().write_all(b"more").unwrap();
    assert_eq!(seen.text(), log("app", 2));
    fs::rename(seen.path().join("app.log"), seen.path().join("app.log.1")).unwrap();
    fs::write(seen.path().join("app.log"), "new\n").unwrap();
    assert_eq!(seen.faults(), ["app.log: was rotated while it was being read; run again"]);
}

#[test]
fn a_cut_copy_is_a_fault_and_still_counts_once() {
    let whole = log("app", 3000);
    let packed = gzip(&whole);
    let seen = Tree::of("app.log", &whole).and("saved.gz", &packed[..packed.len() / 2]).discover();
    assert_eq!(seen.names(), ["app.log"]);
    assert_eq!(seen.faults(), ["saved.gz: the gzip data is cut off; what comes before is a copy of app.log"]);
}

const ON_DISK: &str = "\
2026-03-14T09:26:53.1Z stderr F 2026-03-14T09:26:53Z starting
2026-03-14T09:26:54.2Z stdout P in two\x20
2026-03-14T09:26:54.3Z stdout F pieces
";
const BARE: &str = "2026-03-14T09:26:53Z starting\nin two pieces\n";
const STAMPED: &str = "\
2026-03-14T09:26:53.100000000Z 2026-03-14T09:26:53Z starting
2026-03-14T09:26:54.200000000Z in two pieces
";
const FETCHED: &str = "shop/podlogs/web-0/kubectl_logs_web-0_-c_nginx";

#[test]
fn a_containers_log_in_another_envelope_is_a_copy() {
    let docker = [("2026-03-14T09:26:53Z starting\n", "53.1"), ("in two ", "54.2"), ("pieces\n", "54.3")];
    let docker = docker.map(|(log, time)| {
        format!("{}\n", serde_json::json!({"log": log, "time": format!("2026-03-14T09:26:{time}Z")}))
    });
    for on_disk in [ON_DISK.to_owned(), docker.concat()] {
        for fetched in [BARE, STAMPED, "2026-03-14T09:26:53Z starting\n"] {
            let seen = Tree::of(in_pod("web-0"), &on_disk).and(FETCHED, fetched).discover_in_every_packing();
            assert_eq!(seen.left_out(), [format!("{FETCHED}: a copy of {}", in_pod("web-0"))]);
            assert_eq!(seen.text(), on_disk);
        }
    }
}

#[test]
fn of_a_log_that_was_fetched_later_only_the_new_lines_are_read() {
    let seen = Tree::of(in_pod("web-0"), ON_DISK).and(FETCHED, format!("{BARE}later\n")).discover_in_every_packing();
    assert_eq!(seen.text(), format!("{ON_DISK}later\n"));
    assert_eq!(seen.parts().map(|part| part.first_line).collect::<Vec<_>>(), [1, 3]);
    assert_eq!(seen.left_out(), [format!("{FETCHED}: up to line 2, a copy of {}", in_pod("web-0"))]);
}

#[test]
fn another_run_or_pod_that_wrote_the_same_is_no_copy() {
    let other_runs = [STAMPED.replace("53.1", "53.2"), BARE.replace("pieces", "parts")];
    for (pod, fetched) in [("web-0", &other_runs[0][..]), ("web-0", &other_runs[1]), ("web-1", BARE)] {
        assert_eq!(Tree::of(in_pod(pod), ON_DISK).and(FETCHED, fetched).discover().left_out(), NONE);
    }
}
