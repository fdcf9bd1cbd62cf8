//! The HTML page in a browser.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use super::scene::{HOUR, Scene, every, report};
use crate::browser::Browser;
use crate::support::{Scratch, logweir};

fn page_of(args: &[&str], scratch: &Scratch) -> Browser {
    let page = scratch.path("report.html");
    logweir(args.iter().copied().chain(["-o", &page])).exits(0);
    Browser::open(&format!("file://{page}"), &scratch.path("profile"))
}

/// A word that no template masks, and that differs for each number.
fn word(number: usize) -> String {
    number
        .to_string()
        .bytes()
        .map(|digit| ["ka", "lo", "mi", "nu", "pe", "ri", "so", "tu", "vi", "zo"][usize::from(digit - b'0')])
        .collect()
}

#[test]
#[ignore = "needs chromium"]
fn the_page_works_by_keyboard_in_both_themes_and_loads_nothing() {
    let scratch = Scratch::new();
    let page = scratch.path("report.html");
    let markup =
        scratch.write("app.log", "2024-11-05T14:30:00Z\tFATAL\t</samp></script><img src=x onerror=alert(1)>\n");
    logweir(["samples/proxy-without-port", &markup, "-o", &page]).exits(0);
    let mut browser = Browser::open(&format!("file://{page}"), &scratch.path("profile"));
    assert_eq!(
        browser.evaluate("document.querySelector('h1').textContent"),
        "2 problems, followed by 2 symptoms; 1 still going"
    );
    assert_eq!(browser.evaluate("document.querySelectorAll('.timeline svg').length"), 4);
    assert_eq!(browser.evaluate("document.images.length == 0 && document.body.innerText.includes('<img src=x')"), true);
    assert_eq!(browser.ids(".entry[open]"), json!(["f1"]));

    browser.press("jj\r");
    assert_eq!(browser.ids(".entry[open]"), json!(["f1", "f1.1"]));
    browser.press("/onerror");
    assert_eq!(browser.ids(".entry"), json!(["f2"]));
    browser.evaluate("document.querySelector('.timeline a:not([hidden])').click()");
    assert_eq!(browser.ids(".entry[open]"), json!(["f2"]));

    let background = "getComputedStyle(document.body).backgroundColor";
    let light = browser.evaluate(background);
    browser.call(
        "Emulation.setEmulatedMedia",
        json!({ "features": [{ "name": "prefers-color-scheme", "value": "dark" }] }),
    );
    assert_ne!(browser.evaluate(background), light);
    browser.evaluate("document.getElementById('theme').click()");
    assert_eq!(browser.evaluate(background), light);

    browser.resize(380, 700);
    assert_eq!(browser.evaluate("document.documentElement.scrollWidth <= innerWidth"), true);

    assert_eq!(browser.events("Network.requestWillBeSent").len(), 1, "only the page itself may be loaded");
    assert_eq!(browser.events("Runtime.exceptionThrown"), Vec::<&Value>::new());
    assert_eq!(browser.events("Log.entryAdded"), Vec::<&Value>::new());
}

#[test]
#[ignore = "needs chromium"]
fn the_page_draws_each_symptom_under_its_cause_and_leads_to_it() {
    let scratch = Scratch::new();
    let page = scratch.path("report.html");
    logweir(["samples/proxy-without-port", "-o", &page]).exits(0);
    let mut browser = Browser::open(&format!("file://{page}"), &scratch.path("profile"));
    let deepest = "document.querySelector('.chain .cause .symptom .symptom a')";
    assert!(
        browser.evaluate(&format!("{deepest}.innerText")).as_str().unwrap().contains("effect of proxy-dial-failed")
    );
    browser.evaluate(&format!("{deepest}.click()"));
    assert_eq!(browser.ids(".entry[open]"), json!(["f1", "f1.2"]));
}

#[test]
#[ignore = "needs chromium"]
fn the_filter_finds_a_host_in_just_the_findings_that_the_json_gives_it() {
    let (scratch, hosts) = (Scratch::new(), ["ash-10", "ash-1", "cedar", "elm", "fir", "hazel", "larch"]);
    for (at, host) in hosts.iter().enumerate() {
        let line = |second: i64, text: &str| format!("{} {host} agent[1]: {text}\n", super::scene::time(second));
        let troubles = [(at < 6, 10, "cannot reach the tunnel"), (at % 2 == 0, 47, "failed to rotate the ledger")];
        let said = |second: i64| {
            troubles.iter().find(|(has, step, _)| *has && second > 600 && second % step == 0).map(|it| it.2)
        };
        let lines = (0..HOUR)
            .filter_map(|second| Some(line(second, said(second).or((second % 30 == 1).then_some("all is well"))?)));
        scratch.write(&format!("logs/{at}.log"), lines.collect::<String>());
    }
    let logs = scratch.path("logs");
    let (json, mut browser) = (report(&[&logs]), page_of(&[&logs], &scratch));
    let findings = json["findings"].as_array().unwrap();
    assert!(
        findings.iter().any(|it| it["hosts"].as_array().unwrap().len() > 4 && it["unaffected_hosts"] != json!([])),
        "{json}"
    );
    for host in hosts {
        let concerns = |it: &&Value| {
            ["hosts", "pods", "affected"]
                .iter()
                .flat_map(|key| it[key].as_array().unwrap())
                .any(|it| it["name"] == host)
        };
        let expected: BTreeSet<_> = findings.iter().filter(concerns).map(|it| it["id"].to_string()).collect();
        browser.evaluate(&format!("location.hash = 'filter={host}'"));
        browser.until(&format!("document.getElementById('filter').value == '{host}'"));
        let shown = browser.evaluate("[...document.querySelectorAll('.entry[id^=f]:not([hidden]) dd:last-child > code')].map(e => e.textContent)");
        assert_eq!(shown.as_array().unwrap().iter().map(Value::to_string).collect::<BTreeSet<_>>(), expected, "{host}");
    }
}

#[test]
#[ignore = "needs chromium"]
fn a_link_opens_any_finding_and_back_keeps_the_filter() {
    let scratch = Scratch::new();
    let mut browser = page_of(&["samples/etcd-outage", "--year", "2026"], &scratch);
    assert_eq!(
        browser.evaluate(
            "[...document.querySelectorAll('.entry')].every(e => e.querySelector('.anchor').hash == '#' + e.id)"
        ),
        true
    );
    let last = browser.evaluate("location.hash = [...document.querySelectorAll('.entry')].at(-1).id");
    browser.until(&format!("document.getElementById({last}).open"));

    browser.press("/etcd");
    let matches = browser.evaluate("document.getElementById('matches').textContent");
    browser.evaluate("location.href = 'about:blank'");
    browser.until("location.protocol == 'about:'");
    browser.evaluate("history.back()");
    browser.until(&format!("document.getElementById('filter')?.value == 'etcd' && document.getElementById('matches').textContent == {matches}"));

    browser.evaluate("document.getElementById('expand').click()");
    browser.click("#f1 .command .copy");
    browser.click(r"#f1\.1 .command .copy");
    browser.until("[...document.querySelectorAll('.copy')].filter(e => e.textContent != 'Copy').map(e => e.closest('.entry').id) == 'f1.1'");
}

#[test]
#[ignore = "needs chromium"]
fn the_page_has_every_entry_and_says_where_each_difference_is() {
    let scratch = Scratch::new();
    let good = Scene::lasting(HOUR).write(&scratch, "good");
    let brief = |scene: Scene, number: usize| {
        scene.with("app.log", [600 + 15 * number as i64], "warn", &format!("{} was slow", word(number)))
    };
    let today = (0..130).fold(Scene::lasting(HOUR), brief).write(&scratch, "today");
    let mut browser = page_of(&[&today, "--baseline", &good], &scratch);
    browser.shows("Against a baseline of 201 records: 130 differences");
    browser.shows(&format!("first at 2024-03-04 00:10:15, {today}/app.log:37"));
    assert_eq!(browser.ids(".entry").as_array().unwrap().len(), 100);
    browser.shows("And 30 more");
    browser.click("section:last-of-type .rest > summary");
    assert_eq!(browser.ids(".entry").as_array().unwrap().len(), 130);
    browser.press(&format!("/{}", word(129)));
    browser.shows("2 of 260");
}

#[test]
#[ignore = "needs chromium"]
fn on_a_phone_the_marked_line_is_in_sight_between_long_neighbours() {
    let scratch = Scratch::new();
    let logs = Scene::lasting(HOUR)
        .with("app.log", 597..600, "info", &"a long and harmless remark ".repeat(30))
        .with("app.log", every(10, 600, HOUR), "error", "cannot reach the ledger")
        .write(&scratch, "logs");
    let mut browser = page_of(&[&logs], &scratch);
    browser.resize(390, 700);
    browser.evaluate("document.querySelector('#f1 .evidence').scrollIntoView()");
    let is_seen = "(e => (r => e.contains(document.elementFromPoint(r.left + 20, r.top + 5)))(e.getBoundingClientRect()))(document.querySelector('#f1 mark'))";
    assert_eq!(browser.evaluate(is_seen), true);
}
