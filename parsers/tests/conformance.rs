//! Logs written by the real libraries and daemons give the records beside them; `cases/README.md` has the layout.

use std::fs;
use std::path::Path;

use jiff::Timestamp;
use jiff::tz::TimeZone;
use logweir_parsers::{Assembler, Defaults, Lines, Record, Scratch, parse};
use serde_json::{Map, Value, json};

fn as_json(record: &Record<'_>) -> Value {
    let fields: Map<_, _> = record.fields.iter().map(|field| (field.key.to_owned(), json!(field.value))).collect();
    json!({
        "ts": format!("{:.9}", Timestamp::from_nanosecond(record.ts.into()).unwrap()),
        "ts_inferred": record.ts_inferred,
        "level": record.level.map(|level| level.as_str()),
        "format": record.format,
        "host": record.host,
        "app": record.app,
        "pid": record.pid,
        "namespace": record.namespace,
        "pod": record.pod,
        "container": record.container,
        "stream": record.stream,
        "logger": record.logger,
        "caller": record.caller,
        "message": record.message,
        "fields": fields,
        "repeats": record.repeats,
        "line": record.line,
        "raw": record.raw,
    })
}

fn defaults(case: &Path) -> Defaults {
    let mut defaults = Defaults::new(1_800_000_000_000_000_000);
    let flags = fs::read_to_string(case.with_extension("args")).unwrap_or_default();
    for pair in flags.split_whitespace().collect::<Vec<_>>().chunks(2) {
        match pair {
            ["--year", year] => defaults.year = Some(year.parse().unwrap()),
            ["--timezone", zone] => defaults.zone = Some(TimeZone::get(zone).unwrap()),
            _ => panic!("unknown flags in {}", case.display()),
        }
    }
    defaults
}

fn in_one_go(log: &[u8], defaults: &Defaults) -> Vec<Value> {
    let mut rows = Vec::new();
    parse(log, defaults, |record| rows.push((record.seq, as_json(record))));
    in_order(rows)
}

fn line_by_line(log: &[u8], defaults: &Defaults) -> Vec<Value> {
    let mut assembler = Assembler::new(defaults.clone());
    assembler.survey(log);
    let mut rows = Vec::new();
    for line in log.split_inclusive(|&byte| byte == b'\n').chain([&b""[..]]) {
        let scratch = Scratch::default();
        let records = assembler.join(Lines::scan(line, &scratch, defaults), line.is_empty());
        records.for_each(|_, record| rows.push((record.seq, as_json(record))));
    }
    in_order(rows)
}

fn in_order(mut rows: Vec<(i64, Value)>) -> Vec<Value> {
    rows.sort_by_key(|(seq, _)| *seq);
    rows.into_iter().map(|(_, row)| row).collect()
}

fn first_difference(expected: &[Value], rows: &[Value]) -> Option<String> {
    let differing = expected.iter().zip(rows).find_map(|(want, row)| {
        let (key, value) = want.as_object().unwrap().iter().find(|(key, value)| row[key] != **value)?;
        Some(format!("line {}: {key} is {:.300}, not {:.300}", want["line"], row[key].to_string(), value.to_string()))
    });
    differing
        .or_else(|| (rows.len() != expected.len()).then(|| format!("{} records, not {}", rows.len(), expected.len())))
}

#[test]
fn every_case_gives_its_records_in_any_chunks() {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/cases");
    let paths = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    let cases: Vec<_> = paths.filter(|path| path.extension().is_some_and(|extension| extension == "log")).collect();
    assert!(cases.len() > 60, "the cases are missing");
    let mut failures = Vec::new();
    for case in cases {
        let expected = fs::read_to_string(case.with_extension("expected.jsonl")).unwrap();
        let expected: Vec<Value> = expected.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
        let (log, defaults) = (fs::read(&case).unwrap(), defaults(&case));
        let rows = in_one_go(&log, &defaults);
        failures.extend(first_difference(&expected, &rows).map(|why| format!("{}: {why}", case.display())));
        assert_eq!(line_by_line(&log, &defaults), rows, "{}", case.display());
    }
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}
