use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;

use super::*;

fn noise(len: usize) -> Vec<u8> {
    let mut random = fastrand::Rng::with_seed(1);
    (0..len).map(|_| random.u8(..)).collect()
}

fn no_logs() -> Tree {
    Tree::of(
        "pod.yaml",
        "apiVersion: v1\nkind: Pod\nstatus:\n  message: |\n    E0314 09:26:53.000001 1 a.go:1] error\n",
    )
    .and("pod", "{\"kind\":\"Pod\",\"apiVersion\":\"v1\",\"metadata\":{}}\n")
    .and("package.json", "{\n  \"name\": \"error\"\n}\n")
    .and("values.yaml", "logLevel: error\n")
    .and("tool", b"\x7fELF\x02\x01\x01\0")
    .and("noise.log", noise(5000))
    .and("noise.gz", gzip(noise(5000)))
    .and("system.journal", b"LPKSHHRH\0\0\0\0")
    .and("gather", "#!/bin/sh\necho error\n")
    .and("ca", "-----BEGIN CERTIFICATE-----\nMIIB\n")
    .and("filter", "<!DOCTYPE html>\n<p>error</p>\n")
}

#[test]
fn what_is_no_log_is_left_out_quietly_from_a_bundle() {
    let tree = no_logs()
        .and("empty.log", "")
        .and("blank.log", "\n \n")
        .and("zeros", [0; 70_000])
        .and("README", "If an error occurs, call.\n")
        .and("notes.txt", "Sent by the customer.\n")
        .and("lastlog", [&[0; 292][..], b"pts/0"].concat());
    let seen = tree.discover_in_every_packing();
    assert_eq!((seen.names(), seen.faults()), (vec![], vec![]));
    assert_eq!(seen.left_out().len(), tree.0.len());
    assert!(
        seen.left_out().iter().any(|line| line.starts_with("system.journal") && line.contains("journalctl --file"))
    );
}

#[test]
fn what_is_no_log_is_a_fault_when_asked_for_by_name() {
    for (name, content) in no_logs().0 {
        let faults = named(&name, content).faults();
        assert!(faults.len() == 1 && faults[0].starts_with(&format!("{name}: not a log: ")), "{name}: {faults:?}");
    }
    assert_eq!(named("empty.log", "").left_out(), ["empty.log: empty"]);
}

#[test]
fn a_missing_file_is_a_fault_and_the_others_are_read() {
    let seen = Seen::of(Tree::of("a.log", log("a", 1)).write(), &["b.log", "a.log"], &Limits::default());
    assert_eq!((seen.text(), seen.faults()), (log("a", 1), vec!["b.log: no such file or directory".to_owned()]));
}

#[test]
fn whatever_could_be_a_log_is_read() {
    let tree = Tree::of("unknown-format", "web|ERROR|cannot connect\n")
        .and("access", "10.0.0.1 - - [14/Mar/2026:09:26:53 +0000] \"GET /\" 200\n")
        .and("words.log", "starting\n")
        .and("misnamed.yaml", log("misnamed", 3))
        .and("lines.json", "{\"ts\":1,\"msg\":\"one\"}\n{\"ts\":2,\"msg\":\"two\"}\n")
        .and("one-line.json", "{\"ts\":3,\"msg\":\"one\"}\n")
        .and(
            "audit.json",
            "{\"kind\":\"Event\",\"apiVersion\":\"audit.k8s.io/v1\",\"level\":\"Metadata\",\"auditID\":\"a\"}\n",
        )
        .and("settings-first", format!("apiVersion: v1\nkind: Config\n{}", log("settings", 1)))
        .and("ticket.md", format!("We see this:\n\n```\n{}```\nPlease help.\n", log("pasted", 1)))
        .and("latin-1", b"Mar 14 09:26:53 h\xf4te app: \xe9chec r\xe9p\xe9t\xe9\n")
        .and("coloured", "\x1b[31m2026-03-14T09:26:53Z\x1b[0m \x1b[1mup\x1b[0m\n")
        .and("truncated", [vec![0; 100_000], log("truncated", 1).into_bytes()].concat())
        .and("crashed", [log("crashed", 1).into_bytes(), vec![0; 4000], log("rebooted", 1).into_bytes()].concat())
        .and("garbled.log", [noise(3000), format!("\n{}", log("garbled", 1)).into_bytes()].concat())
        .and("etc/odd/place", "[    0.123456] Linux version 6.1\n")
        .and(format!("pods/shop_web-0_{UID}/dumper/0.log"), "apiVersion: v1\nkind: Pod\n");
    assert_eq!(tree.discover_in_every_packing().left_out(), NONE);
    assert_eq!(named("notes.txt", "Anything at all.\n").text(), "Anything at all.\n");
}

#[test]
fn utf_16_is_read_in_either_byte_order_with_or_without_a_mark() {
    let text = log("ünï 日本 🦀", 700);
    for mark in ["", "\u{feff}"] {
        for order in [u16::to_le_bytes, u16::to_be_bytes] {
            let bytes: Vec<u8> = format!("{mark}{text}").encode_utf16().flat_map(order).collect();
            assert_eq!(Tree::of("saved.txt", bytes).discover_in_every_packing().text(), text);
        }
    }
}

#[test]
fn odd_file_names_are_read_and_stay_apart() {
    let folder = Tree::of("ünï & \"spaces\"/-\n.log", log("a", 1)).and(".log", log("b", 1)).write();
    for byte in [0xfe, 0xff] {
        fs::write(folder.path().join(OsStr::from_bytes(&[b'x', byte])), log(&byte.to_string(), 1)).unwrap();
    }
    let seen = Seen::of(folder, &[""], &Limits::default());
    assert_eq!(seen.names(), [".log", "x\\xfe", "x\\xff", "ünï & \"spaces\"/-\n.log"]);
    assert!(seen.parts().all(|part| !part.origin.component.is_empty()));
}

#[test]
fn a_store_within_a_folder_is_not_a_log() {
    let tree =
        Tree::of(format!("store/{}", logweir_core::STORE_MARKER), "{}").and("store/_log/1.json", log("commit", 1));
    let seen = tree.and("app.log", log("app", 1)).discover();
    assert_eq!(seen.names(), ["app.log"]);
    assert_eq!(seen.left_out(), ["store: a store; name it to query it"]);
}

#[test]
fn a_log_that_was_truncated_under_its_writer_begins_behind_its_nuls() {
    let bytes = [vec![0; 100_000], log("app", 2).into_bytes()].concat();
    assert_eq!(Tree::of("app.log", bytes).discover_in_every_packing().text(), log("app", 2));
}

#[test]
fn lines_may_end_in_a_carriage_return_alone() {
    assert_eq!(named("console", log("app", 3).replace('\n', "\r")).text(), log("app", 3));
    let progress = "10%\r100%\r\ndone\r\n";
    assert_eq!(named("pull.log", progress).text(), progress);
}
