use super::*;
use crate::source::{family, source_id};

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
    assert_eq!(ids(&young), [source_id(&crate::Origin::default(), log("app", 5).as_bytes())]);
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
