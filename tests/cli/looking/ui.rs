//! What `ui` answers, and to whom.

use std::io::{Read, Write};
use std::net::TcpStream;

use super::{CRASH, SECRET, hostile, numbered};
use crate::process::Running;
use crate::support::{Scratch, logweir};

pub(super) struct Ui {
    _running: Running,
    /// Without the last slash.
    pub(super) url: String,
}

impl Ui {
    pub(super) fn start(args: &[&str]) -> Ui {
        let running = Running::start(&[&["ui", "--listen", "127.0.0.1:0"], args].concat());
        Ui { url: running.printed("http://").trim_end_matches(['\n', '/']).to_owned(), _running: running }
    }

    /// The status, and the rest of the answer with its headers.
    fn ask(&self, path: &str, headers: &str) -> (u16, String) {
        let (mut stream, mut answer) = (TcpStream::connect(&self.url["http://".len()..]).unwrap(), String::new());
        write!(stream, "GET {path} HTTP/1.0\r\n{headers}\r\n\r\n").unwrap();
        stream.read_to_string(&mut answer).unwrap();
        (answer[9..12].parse().unwrap(), answer)
    }

    #[track_caller]
    fn get(&self, path: &str) -> String {
        let (status, answer) = self.ask(path, "Host: localhost");
        assert_eq!(status, 200, "{path}: {answer}");
        answer
    }

    fn sql(&self, query: &str) -> String {
        let answer =
            self.get(&format!("/sql?sql={}", query.bytes().map(|byte| format!("%{byte:02x}")).collect::<String>()));
        answer.split_once("</textarea>").unwrap().1.rsplit_once("Tables and columns").unwrap().1.to_owned()
    }
}

/// The value of each attribute `name` in `html`.
fn attributes(html: &str, name: &str) -> Vec<String> {
    html.split(&format!(" {name}=\""))
        .skip(1)
        .map(|rest| rest.split('"').next().unwrap().replace("&amp;", "&"))
        .collect()
}

#[test]
fn only_its_own_pages_may_ask_and_with_a_token_only_those_who_have_it() {
    let scratch = Scratch::new();
    let log = scratch.write("a.log", numbered(0..9));
    let open = Ui::start(&[&log]);
    for (headers, status) in [
        ("Host: 127.0.0.1:9", 200),
        ("Host: localhost:9\r\nOrigin: http://localhost:9", 200),
        ("Host: rebound.example", 403),
        ("Host: localhost.rebound.example", 403),
        ("Accept: */*", 403),
        ("Host: localhost:9\r\nOrigin: http://localhost:8", 403),
        ("Host: localhost\r\nOrigin: null", 403),
        ("Host: localhost\r\nSec-Fetch-Site: cross-site\r\nSec-Fetch-Dest: image", 403),
    ] {
        assert_eq!(open.ask("/part/lines", headers).0, status, "{headers}");
    }
    let closed = Ui::start(&[&log, "--token-file", &scratch.write("token", "s3 cr;t\r\n")]);
    assert_eq!(closed.ask("/lines", "Host: localhost").0, 401);
    let (status, answer) = closed.ask("/lines?q=a&token=s3+cr%3Bt", "Host: localhost");
    assert!(status == 303 && answer.contains("location: /lines?q=a\r\n"), "{answer}");
    let cookie = answer.split_once("set-cookie: ").unwrap().1.split(';').next().unwrap();
    assert_eq!(closed.ask("/lines", &format!("Host: localhost\r\nCookie: {cookie}")).0, 200);
    logweir(["ui", &log, "--listen", &open.url["http://".len()..]]).exits(2).complains("cannot listen on");
}

#[test]
fn no_view_and_no_query_gives_a_secret_away_or_lets_markup_through() {
    let scratch = Scratch::new();
    let log = hostile(&scratch);
    let ui = Ui::start(&[&log]);
    let record = attributes(&ui.get("/lines"), "data-when-open").remove(0);
    for path in ["/", "/lines", "/lines?finding=1", "/lines?around=hostile.log:3", "/templates", &record] {
        let page = ui.get(path);
        assert!(
            page.contains("&lt;img src=x&gt;") && !page.contains("<img src=x") && !page.contains('\u{202e}'),
            "{path}: {page}"
        );
        assert!(!page.contains(SECRET) && !page.contains(&SECRET.to_lowercase()), "{path}: {page}");
    }
    for value in [
        "fields['password']",
        "fields",
        "substr(raw, 78)",
        "substr(raw, 78), fields['password']",
        "replace(message, ':', ' ')",
        "unnest(map_values(fields))",
    ] {
        let answer = ui.sql(&format!("SELECT {value} FROM logs WHERE message LIKE '%db.example%'"));
        assert!(
            answer.contains("20 rows") && answer.contains("[redacted]") && !answer.contains(SECRET),
            "{value}: {answer}"
        );
    }
    for query in [
        "SELECT fields['password'], count(*) FROM logs GROUP BY 1",
        "SELECT max(fields['password']) FROM (SELECT * FROM logs WHERE line > 0 ORDER BY ts LIMIT 99) first",
        "SELECT fields['password'], count(fields['password']) FROM logs GROUP BY 1 ORDER BY 1",
    ] {
        let answer = ui.sql(query);
        assert!(answer.contains("[redacted]") && !answer.contains(SECRET), "{query}: {answer}");
        let plan = ui.sql(&format!("EXPLAIN FORMAT INDENT {query}"));
        assert!(plan.contains("masked(get_field(") && !plan.contains("masked(stored.fields)"), "{query}: {plan}");
    }
    let totals = ui.sql("SELECT fields['password'], count(*) FROM logs GROUP BY ROLLUP (fields['password'])");
    assert!(totals.contains("[redacted]") && !totals.contains(SECRET), "{totals}");
    assert!(!ui.sql("SELECT CAST(fields['password'] AS INT) FROM logs").contains(SECRET));
    assert!(Ui::start(&[&log, "--no-redact"]).get("/lines").contains(SECRET));
}

#[test]
fn its_sql_only_reads_and_keeps_to_the_chosen_time() {
    let scratch = Scratch::new();
    let (ui, file) = (Ui::start(&[&scratch.write("a.log", numbered(0..1200))]), scratch.path("out.csv"));
    for query in [
        format!("COPY logs TO '{file}'"),
        format!("EXPLAIN ANALYZE COPY logs TO '{file}'"),
        format!("CREATE EXTERNAL TABLE t STORED AS CSV LOCATION '{file}'"),
        "SELECT 1 AS n INTO t".to_owned(),
        "SET datafusion.execution.batch_size = 1".to_owned(),
    ] {
        assert!(ui.sql(&query).contains("only queries are run here"), "{query}");
    }
    assert!(!std::fs::exists(&file).unwrap());
    assert!(ui.sql(&format!("SELECT * FROM '{}'", scratch.write("other.csv", "a\n1\n"))).contains("there is no table"));
    assert!(ui.sql("SELECT levle FROM logs").contains("did you mean level?"));
    assert!(ui.sql("SELECT line FROM logs").contains("The first 1,000 rows"));
    assert!(ui.get("/sql?until=2024-03-04T00:00:03&sql=SELECT+count(*)+FROM+logs").contains(">30</td>"));
}

#[test]
fn the_pages_of_lines_have_each_record_once_in_both_orders() {
    let scratch = Scratch::new();
    // Two logs with the same times, and a gap of days.
    scratch.write("a.log", numbered(0..130) + &numbered(9_000_000..9_000_030));
    scratch.write("b.log", numbered(0..95).replace("n=", "n=-"));
    let ui = Ui::start(&[&scratch.path("")]);
    let all = |order: &str| {
        let (mut next, mut rows) = (Some(format!("/part/lines?order={order}")), Vec::new());
        while let Some(page) = next.map(|path| ui.get(&path)) {
            rows.extend(attributes(&page, "data-when-open"));
            next = attributes(&page, "data-when-near").pop();
        }
        rows
    };
    let (oldest, mut newest) = (all("oldest"), all("newest"));
    newest.reverse();
    assert_eq!(oldest.iter().collect::<std::collections::BTreeSet<_>>().len(), 255);
    assert_eq!(oldest, newest);
}

#[test]
fn every_link_of_the_problems_and_the_cluster_leads_somewhere_and_a_slip_is_explained() {
    let ui = Ui::start(&[CRASH]);
    let mut links = attributes(&(ui.get("/") + &ui.get("/cluster")), "href");
    links.retain(|link| link.starts_with("/lines?"));
    links.sort();
    links.dedup();
    assert!(links.len() > 15, "{links:?}");
    for link in links {
        let page = ui.get(&link);
        assert!(page.contains(r#"<details class="line"#) && !page.contains(r#"class="failure""#), "{link}: {page}");
    }
    assert!(ui.get("/lines?about=nobody").contains("have an object nobody"));
    assert!(ui.get("/lines?q=zebrafish").contains("No line matches"));
    for slip in ["since=soon", "level=loud", "where=x", "q=/(/"] {
        let (status, page) = ui.ask(&format!("/lines?{slip}"), "Host: localhost");
        assert!(status == 400 && page.contains(r#"class="failure""#), "{slip}: {page}");
    }
}
