//! A compacted store answers as its files do, from its indexes.

use std::io::{Read, Write};
use std::net::{Shutdown, TcpListener, TcpStream};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use serde_json::{Value, json};

use crate::minio::Minio;
use crate::support::{Finished, Scratch, logweir, sql};

const RARE_UID: &str = "9d1c44e0-5b7a-4f63-a2c8-0e6f3b7d9a15";

/// `count` requests of one pod on this day of March 2024, with a flood of errors in their middle.
fn day_of_requests(day: u64, count: u64) -> String {
    let mut random = fastrand::Rng::with_seed(day);
    let line = |number: u64| {
        let second = number * 3600 / count;
        let time = format!("2024-03-{day:02}T10:{:02}:{:02}.{:06}Z", second / 60, second % 60, random.u32(..1_000_000));
        let uid = match (day, number) {
            (2, 7) => RARE_UID.to_owned(),
            _ => format!("{:08x}-{:04x}", random.u32(..), random.u16(..)),
        };
        match (1500..2400).contains(&second) && number.is_multiple_of(count / 400) {
            true => {
                format!("time={time} level=error msg=\"dial tcp 10.0.0.{day}:5432: connect: connection refused\"\n")
            }
            false => format!(
                "time={time} level=info msg=\"Served \\\"/cart\\\"\" uid={uid} took={}ms\n",
                random.u64(..999_999_999)
            ),
        }
    };
    (0..count).map(line).collect()
}

fn write_days(scratch: &Scratch, days: std::ops::RangeInclusive<u64>, count: u64) -> String {
    for day in days {
        let namespace = ["shop", "bank"][day as usize % 2];
        scratch.write(&format!("in/pods/{namespace}_web-{day}_1234/app/0.log"), day_of_requests(day, count));
    }
    scratch.path("in")
}

/// The logs of three days, and a store in which the first two are compacted.
fn partly_compacted(scratch: &Scratch) -> (String, String) {
    let store = scratch.path("store");
    logweir(["ingest", "--store", &store, &write_days(scratch, 1..=2, 1200)]).exits(0);
    logweir(["store", "info", &store]).exits(0).prints("2,400 records without");
    logweir(["store", "compact", &store]).exits(0).prints("merged 2,400 records");
    logweir(["store", "compact", &store]).exits(0).prints("nothing to merge");
    let logs = write_days(scratch, 3..=3, 1200);
    logweir(["ingest", "--store", &store, &logs]).exits(0);
    assert_eq!(logweir(["store", "info", "--format", "json", &store]).json()["records_to_index"], 1200);
    (logs, store)
}

#[test]
fn the_report_and_the_summing_tables_are_those_of_the_files_under_any_filter() {
    let scratch = Scratch::new();
    let (logs, store) = partly_compacted(&scratch);
    let tables = "SELECT * FROM templates ORDER BY template_id; SELECT * FROM first_seen ORDER BY id, pod; \
                  SELECT * FROM findings; SELECT * FROM floods";
    for flags in [
        &[][..],
        &["--namespace", "shop"],
        &["--where", "pod!=web-1"],
        &["--since", "2024-03-01 10:30", "--until", "2024-03-03 10:35"],
        &["--level", "error"],
        &["--where", "uid="],
    ] {
        let answers = |input: &str| {
            let report = logweir(["report", "--all", "--format", "json", input].iter().chain(flags)).exits(0).json();
            let rows = sql(tables, &[&[input], flags].concat());
            (report["findings"].clone(), report["other"].clone(), report["summary"]["records"].clone(), rows)
        };
        let expected = answers(&logs);
        assert!(expected.0[0]["count"].as_u64() > Some(10), "{flags:?}");
        assert_eq!(answers(&store), expected, "{flags:?}");
    }
    let compared = |input: &str| {
        logweir(["report", "--format", "json", "--until", "2024-03-03", "--baseline", "1d", input]).exits(0).json()
    };
    let (stored, loose) = (compared(&store), compared(&logs));
    assert!(!loose["baseline"].is_null());
    assert_eq!((&stored["findings"], &stored["baseline"]), (&loose["findings"], &loose["baseline"]));
}

#[test]
fn a_filter_on_text_keeps_the_rows_that_a_plain_scan_does() {
    let scratch = Scratch::new();
    let (_, store) = partly_compacted(&scratch);
    let uid = |test: &str| test.replace("UID", RARE_UID);
    // Each with how many records pass. No index sees through `concat`.
    for (subject, test, count) in [
        ("raw", uid("{} LIKE '%uid=UID %'"), 1),
        ("raw", uid("{} NOT LIKE '%UID%'"), 3599),
        ("raw", uid("contains(lower({}), 'UID')"), 1),
        ("raw", "{} ILIKE '%5B7A-4F63_A2C8%'".into(), 1),
        ("raw", "{} LIKE '%e0-5b7a-4f63-a2%' OR level = 'error'".into(), 301),
        ("raw", r#"contains({}, 'Served \"/cart')"#.into(), 3300),
        ("raw", "has_word({}, '10.0.0.2')".into(), 100),
        ("raw", "has_word({}, 'refuse')".into(), 0),
        ("raw", "{} LIKE 'time=2024-03-02T10:00:0%'".into(), 4),
        ("raw", "({} LIKE '%zebrafish%') IS NOT TRUE".into(), 3600),
        ("message", "{} = 'Served \"/cart\"'".into(), 3300),
        ("message", "{} LIKE 'dial tcp 10.0.0._:5432: %'".into(), 300),
        ("message", "{} ~* 'CONNECTION REFUSED'".into(), 300),
        ("raw", "{} ~ '5b7a-4f63-[a-z]2c8(zebra)?(fish)*'".into(), 1),
        ("raw", "{} ~* '5B7A-4F63-[A-Z]2C8'".into(), 1),
        ("raw", "regexp_like({}, '(?i)DIAL TCP .+ (REFUSED)+')".into(), 300),
        ("raw", "{} ~ 'dial (?i)TCP .+ (zebrafish|refused)'".into(), 300),
        ("raw", "{} !~ 'zebra.+fish'".into(), 3600),
        ("raw", "{} ~ 'zebra.+fish|refus.d'".into(), 300),
        ("fields['uid']", uid("{} IN ('a', 'b', 'c', 'd', 'UID')"), 1),
        ("pod", "{} = 'web-2'".into(), 1200),
    ] {
        let query = |subject: &str| format!("SELECT count(*) AS n FROM logs WHERE {}", test.replace("{}", subject));
        let both = format!("{}; {}", query(subject), query(&format!("concat({subject}, substr(source, 1, 0))")));
        assert_eq!(sql(&both, &[&store]), [json!({ "n": count }), json!({ "n": count })], "{test}");
    }
}

#[test]
fn a_search_reads_only_the_files_that_may_match() {
    let scratch = Scratch::new();
    let (_, store) = partly_compacted(&scratch);
    let days_read = |condition: &str| {
        let plan = sql(&format!("EXPLAIN FORMAT INDENT SELECT line FROM logs WHERE {condition}"), &[&store]);
        let plan = plan[1]["plan"].as_str().unwrap().to_owned();
        (1..=3).filter(|day| plan.contains(&format!("day=2024-03-0{day}"))).collect::<Vec<_>>()
    };
    // The third day has no filter, and only for `raw` are its pages searched.
    assert_eq!(days_read(&format!("fields['uid'] = '{RARE_UID}'")), [2, 3]);
    assert_eq!(days_read("message LIKE '% 10.0.0.1:%'"), [1, 3]);
    assert_eq!(days_read(&format!("raw LIKE '%{RARE_UID}%'")), [2]);
    assert_eq!(days_read("raw LIKE '%e6f3b7d9%'"), [2]);
    assert_eq!(days_read("regexp_like(raw, '(?i)E6F3B7D9[a-f][0-9]+')"), [2]);
    assert_eq!(days_read("raw LIKE '%efuse%'"), [1, 2, 3]);
    let found =
        |flags: &[&str]| logweir(["show", &store, "--grep"].iter().chain(flags)).exits(0).stdout.lines().count();
    assert_eq!([found(&["refuse"]), found(&["refuse", "-w"]), found(&["REFUSED", "-wi"])], [300, 0, 300]);
}

#[test]
fn damage_in_an_index_is_named() {
    let scratch = Scratch::new();
    let (_, store) = partly_compacted(&scratch);
    let file = std::fs::read_dir(format!("{store}/day=2024-03-02")).unwrap().next().unwrap().unwrap();
    let mut content = std::fs::read(file.path()).unwrap();
    let at = content.len() * 3 / 4;
    content[at] ^= 1;
    std::fs::write(file.path(), content).unwrap();
    for command in [&["report"][..], &["show", "--grep", RARE_UID], &["sql", "-c", "SELECT * FROM templates"]] {
        let name = file.file_name().into_string().unwrap();
        logweir(command.iter().chain([&store.as_str()])).exits(2).complains(&format!("{name} is damaged"));
    }
}

/// Passes connections on to `server`, and counts the bytes of its answers. Returns its own address.
fn count_answers(server: String, bytes: Arc<AtomicU64>) -> String {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = listener.local_addr().unwrap().to_string();
    let pass_on = |mut from: TcpStream, mut to: TcpStream, bytes: Arc<AtomicU64>| {
        std::thread::spawn(move || {
            let mut buffer = [0; 1 << 16];
            while let Ok(length @ 1..) = from.read(&mut buffer) {
                bytes.fetch_add(length as u64, Ordering::SeqCst);
                let _ = to.write_all(&buffer[..length]);
            }
            to.shutdown(Shutdown::Both)
        })
    };
    std::thread::spawn(move || {
        for client in listener.incoming().flatten() {
            let server = TcpStream::connect(&server).unwrap();
            pass_on(client.try_clone().unwrap(), server.try_clone().unwrap(), Arc::default());
            pass_on(server, client, bytes.clone());
        }
    });
    address
}

#[test]
#[ignore = "needs minio"]
fn on_s3_a_question_fetches_indexes_and_the_groups_that_may_match() {
    let (minio, store, fetched) = (Minio::start(), "s3://logs/weir", Arc::new(AtomicU64::new(0)));
    minio.logweir(&["ingest", "--store", store, &write_days(&minio.scratch, 1..=3, 80_000)]).exits(0);
    minio.logweir(&["store", "compact", store]).exits(0);
    let info: Value = minio.logweir(&["store", "info", "--format", "json", store]).json();
    let proxy = format!("http://{}", count_answers(minio.address.clone(), fetched.clone()));
    let share = |args: &[&str], text: &str| {
        let output = minio.command().env("AWS_ENDPOINT_URL", &proxy).args(args).arg(store).output().unwrap();
        Finished::from(output).exits(0).prints(text);
        fetched.swap(0, Ordering::SeqCst) as f64 / info["bytes"].as_f64().unwrap()
    };
    let all = share(&["sql", "-c", "SELECT max(raw) FROM logs"], "Served");
    let absent = share(&["show", "-w", "--grep", "zebrafish"], "");
    let rare = share(&["show", "--grep", RARE_UID], RARE_UID);
    let report = share(&["report"], "connection refused");
    let templates = share(&["sql", "-c", "SELECT template FROM templates"], "Served");
    println!("of {} bytes: {all:.2} {absent:.2} {rare:.2} {report:.2} {templates:.2}", info["bytes"]);
    assert!(all > 0.8 && absent < 0.25 && rare < 0.6 && report < 0.15 && templates < 0.15);
}

#[test]
fn case_is_ignored_beyond_ascii() {
    let scratch = Scratch::new();
    let log = scratch.write("app.log", "level=info msg=ΟΔΟΣΤΡΩΜΑ\nlevel=info msg=\"took (5\u{b5}s)\"\n");
    let found = |flags: &[&str]| logweir(["show", &log, "--grep"].iter().chain(flags)).exits(0).stdout.lines().count();
    assert_eq!([found(&["ΟΔΟΣ", "-i"]), found(&["οδος", "-iw"]), found(&["(5\u{3bc}S)", "-iw"])], [1, 0, 1]);
}
