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
        .prints("cidr-exhausted: 5,272 records")
        .prints("    2636  Event occurred: CIDRNotAvailable")
        .complains("no-such-file");
    logweir(["signatures", "test", "--line", r#"{"level":"warn","ts":1,"msg":"rejected connection","error":"EOF"}"#])
        .exits(0)
        .prints("field       error=EOF\ntemplate    rejected connection: EOF")
        .prints("signatures  tls-handshake-eof");
}

#[test]
fn the_documented_precise_signatures_pass() {
    let scratch = Scratch::new();
    let section = documented("## Precise signatures", "## How a wording matches");
    let blocks = section.split("```toml\n").skip(1).map(|rest| rest.split_once("```").unwrap().0);
    logweir(["signatures", "test", &scratch.write("mine.toml", blocks.collect::<String>())]).exits(0).prints(": ok");
}

fn is_found(id: &str, log: &str) -> bool {
    let scratch = Scratch::new();
    let report = logweir(["report", "--format", "json", &scratch.write("app.log", log)]).json();
    report["findings"].to_string().contains(&format!("\"{id}\""))
}

#[test]
fn a_signature_with_after_counts_only_soon_after_the_other() {
    let timeout = "[2025-03-14 09:26:53 +0000] [1] [CRITICAL] WORKER TIMEOUT (pid:8)\n";
    let kill = |time| {
        format!("[2025-03-14 {time} +0000] [1] [ERROR] Worker (pid:8) was sent SIGKILL! Perhaps out of memory?\n")
    };
    assert!(is_found("gunicorn-kill-after-timeout", &format!("{timeout}{}", kill("09:26:54"))));
    assert!(!is_found("gunicorn-kill-after-timeout", &format!("{timeout}{}", kill("09:28:54"))));
    assert!(!is_found("gunicorn-kill-after-timeout", &kill("09:26:54")));
}

#[test]
fn a_signature_with_without_counts_only_if_the_other_does_not_follow() {
    let lost = "1:S 14 Mar 2025 09:26:53.589 * Connection with master lost.\n";
    let resumed = "1:S 14 Mar 2025 09:26:55.589 * MASTER <-> REPLICA sync: Finished with success\n";
    assert!(is_found("redis-master-lost", lost));
    assert!(!is_found("redis-master-lost", &format!("{lost}{resumed}")));
}
