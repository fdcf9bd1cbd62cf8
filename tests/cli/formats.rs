//! The formats in which rows are written.

use serde_json::json;

use crate::sql::APP_LOG;
use crate::support::{Scratch, logweir, sql};

fn printed(query: &str, flags: &[&str]) -> String {
    let scratch = Scratch::new();
    logweir(["sql", &scratch.write("app.log", APP_LOG), "-c", query].iter().chain(flags)).exits(0).stdout
}

#[test]
fn json_has_times_in_utc_objects_arrays_and_nulls() {
    let query =
        "SELECT TIMESTAMP '2024-03-01 10:00:00' AS naive, ts AT TIME ZONE 'Asia/Tokyo' AS tokyo, signatures, host,
        fields['spec'] -> 'tags' AS tags, a.line, b.line FROM logs a, (SELECT 7 AS line) b WHERE a.line = 1";
    let rows: serde_json::Value = serde_json::from_str(&printed(query, &["--format", "json"])).unwrap();
    let time = "2024-03-01T10:00:00Z";
    let row =
        json!({"naive": time, "tokyo": time, "signatures": [], "host": null, "tags": ["x"], "line": 1, "line_2": 7});
    assert_eq!(rows, json!([row]));
    assert_eq!(printed("SELECT 1 WHERE false", &["--format", "json"]), "[]\n");
}

#[test]
fn csv_cells_are_formulas_only_when_asked() {
    let query = r#"SELECT '=1+1' AS "@a", ' -2+3' AS b, 'x;=y' AS c, -5 AS d, '' AS e, NULL AS f, 'say "hi"' AS g"#;
    assert_eq!(
        printed(query, &["--format", "csv"]),
        "'@a,b,c,d,e,f,g\n'=1+1,' -2+3,\"x;=y\",-5,\"\",,\"say \"\"hi\"\"\"\n"
    );
    assert!(printed(query, &["--format", "csv", "--allow-formulas"]).starts_with("@a,b,c,d,e,f,g\n=1+1, -2+3,"));
}

#[test]
fn log_text_stays_text() {
    let query = "SELECT concat('a|b <i> [x](y)', chr(27), '[2J', chr(155), chr(8238)) AS text";
    assert_eq!(printed(query, &[]).lines().last(), Some(r"a|b <i> [x](y)\x1b[2J\u{9b}\u{202e}"));
    assert_eq!(printed(query, &["--format", "jsonl"]), "{\"text\":\"a|b <i> [x](y)\\u001b[2J\\u009b\\u202e\"}\n");
    let markdown = printed(query, &["--format", "markdown"]);
    assert_eq!(markdown.lines().last(), Some(r"| a\|b &lt;i> \[x\](y)\\x1b\[2J\\u{9b}\\u{202e} |"));
}

#[test]
fn a_table_says_when_rows_are_left_out() {
    assert_eq!(
        printed("SELECT line, message FROM logs ORDER BY line", &["--max-rows", "2"]),
        "line  message\n────  ───────\n   1  started\n   2  slow\n(2 of 3 rows; --max-rows 0 shows all)\n"
    );
    assert!(
        printed("SELECT * FROM range(1000000000000)", &["--max-rows", "1"]).contains("1 of more than 100,000 rows")
    );
    assert_eq!(printed("SELECT * FROM range(2500)", &[]).lines().count(), 2502);
}

#[test]
fn parquet_and_arrow_files_hold_every_column() {
    let scratch = Scratch::new();
    let log = scratch.write("app.log", APP_LOG);
    let expected = sql("SELECT * FROM logs ORDER BY line", &[&log]);
    for format in ["parquet", "arrow"] {
        let file = scratch.path(&format!("rows.{format}"));
        logweir(["sql", &log, "-c", "SELECT * FROM logs", "-o", &file]).exits(0);
        let query =
            format!("CREATE EXTERNAL TABLE t STORED AS {format} LOCATION '{file}'; SELECT * FROM t ORDER BY line");
        assert_eq!(sql(&query, &[&log]), expected, "{format}");
    }
}

#[test]
fn a_mistake_leaves_the_output_file_as_it_was() {
    let scratch = Scratch::new();
    let file = scratch.write("rows.csv", "old");
    logweir(["sql", &scratch.write("app.log", APP_LOG), "-c", "SELECT nothing FROM logs", "-o", &file]).exits(2);
    assert_eq!(std::fs::read_to_string(file).unwrap(), "old");
}
