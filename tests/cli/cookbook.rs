//! The examples in docs/sql.md print what the page says. `UPDATE_DOCS=1` writes what they print into it.

use std::process::Command;
use std::sync::Mutex;

use crate::support::{Finished, Scratch, logweir, repository};

/// Runs each block in `language`, and compares what it prints with the block of text that follows it.
fn check(language: &str, at_least: usize, run: impl Fn(&str) -> Finished) {
    static PAGE: Mutex<()> = Mutex::new(());
    let _only_writer = PAGE.lock();
    let path = repository("docs/sql.md");
    let opening = format!("```{language}\n");
    let mut pieces: Vec<String> = std::fs::read_to_string(&path).unwrap().split(&opening).map(String::from).collect();
    assert!(pieces.len() > at_least, "only {} blocks of {language}", pieces.len() - 1);
    let updates = std::env::var_os("UPDATE_DOCS").is_some();
    for piece in &mut pieces[1..] {
        let (code, rest) = piece.split_once("```\n```text\n").unwrap();
        let (expected, rest) = rest.split_once("```").unwrap();
        let printed = run(code).exits(0).stdout;
        assert!(updates || printed == expected, "{code}\nprints\n{printed}\nand not\n{expected}");
        *piece = format!("{code}```\n```text\n{printed}```{rest}");
    }
    if updates {
        std::fs::write(path, pieces.join(&opening)).unwrap();
    }
}

#[test]
fn each_recipe_gives_its_rows() {
    check("sql", 15, |query| {
        let inputs = query.lines().next().unwrap().strip_prefix("-- ").unwrap();
        logweir(["sql", "-c", query].into_iter().chain(inputs.split(' ')))
    });
}

#[test]
#[ignore = "needs Python with duckdb and pyarrow"]
fn duckdb_and_pyarrow_read_a_store() {
    let scratch = Scratch::new();
    logweir(["ingest", "--store", &scratch.path("weir"), "samples/cidr-flood"]).exits(0);
    check("python", 2, |code| {
        Command::new("python3").args(["-c", code]).current_dir(scratch.path("")).output().unwrap().into()
    });
}
