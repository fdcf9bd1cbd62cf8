//! `ui` as a user sees it.

use serde_json::json;

use super::ui::Ui;
use super::{CRASH, numbered};
use crate::browser::Browser;
use crate::support::{Scratch, logweir};

const ROWS: &str = "document.querySelectorAll('.line').length";

#[test]
#[ignore = "needs chromium"]
fn a_problem_leads_to_its_lines_and_a_line_to_its_log_and_its_node() {
    let (scratch, ui) = (Scratch::new(), Ui::start(&[CRASH]));
    let mut browser = Browser::open(&ui.url, &scratch.path("profile"));
    browser.shows("it selects the pods of Deployment pricing/fares");
    browser.click("header .button.main");
    browser.click(".line.error > summary");
    browser.shows("nodes/node-b/kubelet.log:30");
    browser.click(".line[open] .actions a");
    browser.until("document.querySelector('.one-log .marked')?.innerText.includes('Error syncing pod')");

    browser.press("3");
    browser.until("document.querySelector('.objects .unhealthy')?.innerText.includes('fares')");
    browser.press("/node-b\r\r");
    browser.shows("Node node-b");
    browser.until(
        "scrollTo(0, 1e9) ?? ['state', 'event', 'node-b/kubelet'].every(name => document.querySelector(`.writer[title='${name}']`))",
    );
    browser.assert_kept_to(&ui.url);
    assert_eq!(browser.events("Log.entryAdded"), Vec::<&serde_json::Value>::new());
}

#[test]
#[ignore = "needs chromium"]
fn lines_are_searched_narrowed_hidden_and_paged_and_the_address_has_it_all() {
    let scratch = Scratch::new();
    let ui = Ui::start(&[&scratch.write("a.log", numbered(0..600))]);
    let mut browser = Browser::open(&format!("{}/lines", ui.url), &scratch.path("profile"));
    browser.until(&format!("(scrollTo(0, 1e9), {ROWS} == 600)"));
    browser.shows("There are no more lines");

    browser.drag(".brush", 0.01, 0.24);
    browser.until(&format!("location.search.includes('until') && {ROWS} >= 100"));
    browser.shows("2024-03-04 00:00:00 – 2024-03-04 00:00:15");
    browser.shows("22 errors");
    browser.press("/n=1 -n=14\r");
    browser.until(&format!("{ROWS} == 50 && CSS.highlights.get('sought')?.size == 50"));
    browser.click(".facets a[title=error]");
    browser.until(&format!("{ROWS} == 5"));

    let address = browser.evaluate("location.href");
    let mut other = Browser::open(address.as_str().unwrap(), &scratch.path("other"));
    other.until(&format!("{ROWS} == 5"));
    other.press("jj\r");
    other.shows("a.log:127");

    browser.go(&format!("{}/templates", ui.url));
    browser.click(".template.info .button");
    browser.until("document.querySelector('.is-hidden') && document.readyState == 'complete'");
    browser.press("2");
    browser.until(&format!("{ROWS} == 86 && !document.querySelector('.line.info')"));
    browser.assert_kept_to(&ui.url);
}

#[test]
#[ignore = "needs chromium"]
fn every_view_fits_a_phone_in_both_themes_and_a_query_gets_a_chart() {
    let (scratch, ui) = (Scratch::new(), Ui::start(&[CRASH]));
    let mut browser = Browser::open(&format!("{}/sql", ui.url), &scratch.path("profile"));
    browser.resize(390, 800);
    browser.click(".chip:nth-child(2)");
    browser.until("document.querySelectorAll('.chart polyline').length >= 3 && document.querySelector('.result td')");
    let (background, query) = ("getComputedStyle(document.body).backgroundColor", browser.evaluate("location.search"));
    let light = browser.evaluate(background);
    browser.click(".bar .theme");
    for path in [
        "/",
        "/lines?about=fares",
        "/lines?finding=1",
        "/cluster",
        "/templates",
        &format!("/sql{}", query.as_str().unwrap()),
    ] {
        browser.go(&format!("{}{path}", ui.url));
        browser.until(&format!("location.href.endsWith({path:?}) && document.querySelector('.brush')"));
        assert_eq!(browser.evaluate("[document.documentElement.scrollWidth <= innerWidth]"), json!([true]), "{path}");
        assert_ne!(browser.evaluate(background), light, "{path}");
    }
}

#[test]
#[ignore = "needs chromium"]
fn a_store_is_followed_as_it_grows_and_a_server_that_has_gone_is_noticed() {
    let scratch = Scratch::new();
    let store = scratch.path("store");
    let ingest = |count| logweir(["ingest", "--store", &store, &scratch.write("a.log", numbered(0..count))]).exits(0);
    ingest(10);
    let ui = Ui::start(&[&store]);
    let mut browser = Browser::open(&format!("{}/lines?level=error", ui.url), &scratch.path("profile"));
    browser.click(".follow");
    browser.shows("Following");
    ingest(30);
    browser.until(&format!("{ROWS} == 5 && document.querySelector('.line').innerText.includes('n=28')"));
    browser.shows("5 errors");
    drop(ui);
    browser.shows("logweir does not answer; trying again");
    browser.click(".line > summary");
    browser.shows("Try again");
}
