use logweir_parsers::Record;
use logweir_patterns::Templater;

use crate::support::{Scratch, logweir, repository};

/// The text of docs/signatures.md between two marks.
fn documented(from: &str, to: &str) -> String {
    let page = std::fs::read_to_string(repository("docs/signatures.md")).unwrap();
    page.split_once(from).unwrap().1.split_once(to).unwrap().0.to_owned()
}

#[test]
fn the_documented_templates_are_right() {
    let section = documented("## Templates", "## Secrets");
    let rows = section.lines().filter_map(|row| row.strip_suffix("` |")?.split_once(" | `")?.1.split_once("` | `"));
    let checked = rows.map(|(text, shown)| assert_eq!(Templater::default().template(&Record::text(0, text)).0, shown));
    assert!(checked.count() > 10);
}

#[test]
fn the_tutorial_works() {
    let scratch = Scratch::new();
    let mine = scratch.write("mine.toml", documented("```toml\n", "```"));
    logweir(["signatures", "test", &mine, "--on", "samples/healthy"])
        .exits(0)
        .prints("1 signature with 1 example and 1 counter-example: ok")
        .prints("watchlist-fallback: 55 records");
    logweir(["signatures", "list", "--signatures", &mine]).exits(0).prints("mine.toml\n- watchlist-fallback ");
    logweir(["signatures", "show", "watchlist-fallback", "--signatures", &mine]).exits(0).prints("mine.toml:2");
}

#[test]
fn list_narrows_by_text_and_gives_json() {
    let listed = logweir(["signatures", "list", "NOSPACE"]).exits(0).prints("! etcd-no-space").prints("1 signature;");
    assert!(!listed.stdout.contains("cidr"));
    let json = logweir(["signatures", "list", "cidr-exh", "--format", "json"]).exits(0).json();
    assert_eq!(json[0]["wordings"][1], "CIDRNotAvailable");
    logweir(["signatures", "list", "--no-builtin-signatures"]).exits(0).prints("0 signatures");
}

#[test]
fn show_gives_both_directions_of_a_relation_and_helps_with_a_slip() {
    let shown = logweir(["signatures", "show", "proxy-dial-failed"]).exits(0);
    shown.prints("Can follow   proxy-missing-port").prints("ingress-canary-failing");
    logweir(["signatures", "show", "cidr-exausted"]).exits(2).complains("did you mean `cidr-exhausted`?");
}

#[test]
fn a_built_in_signature_can_be_copied_and_changed() {
    let scratch = Scratch::new();
    let copy = logweir(["signatures", "show", "cidr-exhausted", "--format", "toml"]).exits(0).stdout;
    let mine = scratch.write("mine.toml", copy + "harmless = true\n");
    logweir(["signatures", "test", &mine]).exits(0).prints("1 signature with");
    logweir(["signatures", "show", "cidr-exhausted", "--signatures", &mine]).exits(0).prints("Harmless");
}

#[test]
fn test_says_what_is_wrong_and_where() {
    let scratch = Scratch::new();
    let mine = scratch.write(
        "mine.toml",
        r#"[[signature]]
           id = "full"
           title = "Full"
           wordings = ["disk full"]
           symptom_of = ["disk-io-eror"]
           examples = ['level=error msg=disk state="full\u001b[2J"']
           counter_examples = ["the disk fullness is fine"]
           [[signature]]
           id = "untried"
           title = "Untried"
           wordings = ["x"]"#,
    );
    let failed = logweir(["signatures", "test", &mine])
        .exits(1)
        .prints("mine.toml:2: full: an example does not match")
        .prints("read as: disk | state=full")
        .prints("a counter-example matches")
        .prints("did you mean `disk-io-error`?")
        .prints("mine.toml:9: untried: it has no `examples`")
        .prints("2 failed");
    assert!(!failed.stdout.contains('\x1b'));

    let broken = scratch.write("broken.toml", "[[signature]]\nid = 'a'\n  titel = 'A'\n");
    logweir(["signatures", "test", &broken]).exits(2).complains("broken.toml:3:3: unknown key `titel`; did you mean");
    logweir(["signatures", "test", &scratch.write("empty.toml", "")]).exits(2).complains("no signature to test");
}

#[test]
fn the_built_in_signatures_pass_and_can_be_tried() {
    logweir(["signatures", "test"]).exits(0).prints(": ok");
    logweir(["signatures", "test", "--on", "samples/cidr-flood", "--on", "no-such-file"])
        .exits(3)
        .prints("cidr-exhausted: 5272 records")
        .prints("    2636  Event occurred: CIDRNotAvailable")
        .complains("no-such-file");
    logweir(["signatures", "test", "--line", r#"{"level":"warn","ts":1,"msg":"rejected connection","error":"EOF"}"#])
        .exits(0)
        .prints("field       error=EOF\ntemplate    rejected connection: EOF")
        .prints("signatures  tls-handshake-eof");
}
