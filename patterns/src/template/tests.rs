use logweir_parsers::Field;
use proptest::prelude::*;

use super::*;

fn with_fields(message: &str, fields: &[(&str, &str)]) -> String {
    let fields: Vec<_> = fields.iter().map(|&(key, value)| Field { key, value }).collect();
    let mut record = Record::text(0, message);
    record.fields = &fields;
    Templater::default().template(&record).0.to_owned()
}

fn template(message: &str) -> String {
    with_fields(message, &[])
}

#[test]
fn whatever_varies_gets_the_same_mask() {
    let values = [
        "7 -3 +0.25 1e-9 85% 0xc000123abc 5Gi 3/10 1,024 v1.34.3 250ms 1m0.5s 26.66µs 26.66μs",
        "10.0.0.1 10.0.0.1:6443 10.244.0.0/16 10.0.0.1:41712->10.0.0.2:2379 [::1]:2379 [fe80::1%eth0]:53 ::1",
        "[::1]:4->[::1]:5 fdab:beef::7 2001:db8::abcd 2001:db8:4::/64 aa:bb:0c:dd:ee:ff",
        "2031-02-03T04:05:06.789Z 04:05:06 b0548235-e669-4780-a1bb-0f2fce120fbf b71f75320dc06a6c",
        "https://example.com/a?b=c&d=e,f unix:///run/a.sock /var/lib/kubelet ./a/b C:\\k\\config ann@example.com",
        "worker-1 node1 ip-10-0-1-2.ec2.internal node-a.example.internal example.com db.shop.svc:5432",
        "web-7b568b96c8-zzvwf kube-proxy-xkzqp backup-dfaec shop/web Deployment/shop/web nginx/app:1.25",
    ];
    let dates = ["Mon Jan  2 15:04:05 2006", "Fri, 25 Dec 2026 06:00:00", "2026-12-25 06:08:14 +0000", "1, 2, 3"];
    for value in values.iter().flat_map(|line| line.split(' ')).chain(dates) {
        assert_eq!(template(&format!("saw {value}: gone")), "saw <*>: gone", "{value}");
        assert_eq!(template(&format!("saw ({value}) at {value}.")), "saw (<*>) at <*>.", "{value}");
    }
}

#[test]
fn the_words_of_a_message_stay() {
    for message in [
        "x509: certificate signed by unknown authority",
        "net/http: i/o timeout in Node Add/Delete, I/O error",
        "failed to list *v1.Pod from metrics.k8s.io/v1beta1 over IPv6",
        "kubelet.service: can't start kube-proxy, it doesn't know --ipv6-only...",
        "[core] grpc: addrConn.createTransport failed - java.lang.IllegalStateException",
        "plugin/errors: node affinity isn't met for net.ipv4.ip_forward",
        "unexpected { in the input",
        "节点未就绪",
    ] {
        assert_eq!(template(message), message);
    }
}

#[test]
fn names_are_masked_and_quoted_errors_are_not() {
    for (message, expected) in [
        (r#"secret "db" not found in 'shop' or `edge`"#, r#"secret "<*>" not found in '<*>' or `<*>`"#),
        (r#"invalid argument "\"\"" for "--address" flag"#, r#"invalid argument "<*>" for "--address" flag"#),
        (r#"desc = "dial 10.0.0.1:1: refused". Again"#, r#"desc = "dial <*>: refused". Again"#),
        (r#"failed: "no volume \"data\" here""#, r#"failed: "no volume \"<*>\" here""#),
        (r#"from "a" (error "EOF", name "")"#, r#"from "<*>" (error "EOF", name "<*>")"#),
        (r#""Unauthorized""#, r#""Unauthorized""#),
        (r#"waiting for ["a", "b", "c"]"#, r#"waiting for ["<*>"]"#),
        ("deletion of namespace old-demo failed", "deletion of namespace <*> failed"),
        ("no quota in namespace shop: the namespace is gone", "no quota in namespace <*>: the namespace is gone"),
        ("pod=web,namespace:shop,verb:get, node: not ready", "pod=<*>,namespace:<*>,verb:get, node: not ready"),
        ("unmounted volumes=[data config], labels map[a:b c:d]", "unmounted volumes=[<*>], labels map[<*>]"),
        ("groups: map[apps/v1:the server is down]", "groups: map[apps/v1:the server is down]"),
        ("at idx:0: status=255/n/a took    5ms   in all", "at idx:<*>: status=<*> took <*> in all"),
        ("节点3未就绪", "节点<*>未就绪"),
    ] {
        assert_eq!(template(message), expected);
    }
}

#[test]
fn a_struct_is_masked_all_but_its_error() {
    for (message, expected) in [
        (r#"run &Meta{Name:"a}", In:{B:1}} failed"#, "run &Meta{<*>} failed"),
        (r#"got EtcdError{code:0xe, desc:"no leader for 5s"}"#, "got EtcdError{no leader for <*>}"),
        (r#"body: {\"code\":7,\"message\": \"quota exceeded\"} sent"#, "body: {quota exceeded} sent"),
        ("config {\n  \"a\": 1\n} rejected", "config {<*>} rejected"),
        (r#"cut off {a:"b"#, "cut off {<*>}"),
    ] {
        assert_eq!(template(message), expected);
    }
}

#[test]
fn the_error_is_part_of_the_template() {
    assert_eq!(with_fields("Failed", &[("reason", "Late"), ("pod", "a"), ("err", "no 5")]), "Failed: no <*>");
    assert_eq!(with_fields("Failed:", &[("err", "<nil>"), ("reason", "Late")]), "Failed: Late");
    assert_eq!(with_fields("", &[("error", "EOF")]), "EOF");
    assert_eq!(with_fields("Done", &[("error", ""), ("pod", "a")]), "Done");
    assert_eq!(with_fields("", &[("method", "GET"), ("status", "200")]), "method=<*> status=<*>");
}

#[test]
fn of_many_lines_the_telling_ones_count() {
    assert_eq!(template("\npanic:\tboom \r\n\ngoroutine 1:\nmain.main()"), "panic: boom");
    assert_eq!(template("Traceback:\n  File \"a.py\"\n    f()\nKeyError: 5\nmore:\nx"), "Traceback: KeyError: <*>");
    assert_eq!(template("2 errors occurred:\n\t* no disk\n\t* no net"), "<*> errors occurred: * no disk");
}

#[test]
fn a_long_error_keeps_its_head_and_its_cause() {
    let long = |cause: &str| template(&format!("sync: {}{cause}", "wrapped again: ".repeat(60)));
    assert!(long("disk full").starts_with("sync: wrapped again: ") && long("disk full").contains(" … "));
    assert!(long("disk full").ends_with(": disk full"));
    assert_ne!(long("disk full"), long("no route"));
}

#[test]
fn a_huge_line_gives_a_short_template() {
    for unit in
        ["a", "é", "1 ", "1,", "{", "{ a", " \"", " \"a\"", "\\", "[", "a:", "ab:", ":", "\t", "a-", "{s:\"", "1 Jan "]
    {
        for tail in ["", "1"] {
            assert!(template(&(unit.repeat(100_000) + tail)).len() <= HEAD_BYTES + TAIL_BYTES + 4, "{unit}");
        }
    }
}

/// Stores hold these ids. If this test fails, `RULES_VERSION` must be raised.
#[test]
fn ids_do_not_change() {
    let id = Templater::default().template(&Record::text(0, "dial tcp 10.0.0.1:443: i/o timeout")).1;
    assert_eq!(id, TemplateId::of("dial tcp <*>: i/o timeout"));
    assert_eq!(id.to_string(), "e2e0a7c0f94fc634");
    assert_eq!(id.to_hex(), id.to_string().as_bytes());
    assert_eq!(id.to_string().parse(), Ok(id));
}

proptest! {
    #![proptest_config(ProptestConfig::with_cases(2000))]

    #[test]
    fn skipping_plain_runs_changes_nothing(
        text in r#"([-a-fC0-2 ./:@_=,>"'\\{}\[\]\n\tµé]|pod|node |err|map|s:|Jan |::|//|xkzqp|v1|n){0,40}"#,
    ) {
        let (mut fast, mut plain) = (String::new(), String::new());
        mask::append(&text, &mut fast);
        mask::append_plainly(&text, &mut plain);
        prop_assert_eq!(&fast, &plain);
        prop_assert!(!fast.contains(|character: char| character.is_ascii_control()));
    }

    #[test]
    fn a_template_does_not_depend_on_the_records_before(
        records in prop::collection::vec(("(a|a 1|b:|\\{\\})?", "(a|1|:|b:)?", "err|key|other"), 1..60),
    ) {
        let mut templater = Templater::default();
        for (message, value, key) in &records {
            let fields = [Field { key, value }];
            let mut record = Record::text(0, message);
            record.fields = &fields;
            let mut plain = String::new();
            write(Words::of(&record), &record, &mut plain);
            prop_assert_eq!(templater.template(&record), (&*plain, TemplateId::of(&plain)));
        }
    }
}
