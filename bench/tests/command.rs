//! Runs `logweir-bench` on small inputs. Nothing here judges a time.

use std::process::{Command, Output};

fn bench(args: &[&str]) -> Output {
    Command::new(env!("CARGO_BIN_EXE_logweir-bench")).args(args).output().unwrap()
}

#[test]
fn stages_measures_every_record_that_generate_wrote() {
    let scratch = tempfile::tempdir().unwrap();
    let folder = scratch.path().to_str().unwrap();
    let generate = ["generate", folder, "--megabytes", "1", "--healthy"];
    let truth: serde_json::Value = serde_json::from_slice(&bench(&generate).stdout).unwrap();

    let table = String::from_utf8(bench(&["stages", folder, "--runs", "1", "--threads", "2"]).stdout).unwrap();
    assert!(table.contains(&format!("MB, {} records", truth["records"])), "{table}");
    for stage in ["parse", "template", "match", "Arrow batches", "Parquet encode", "whole run, 2 threads"] {
        assert!(table.lines().any(|line| line.starts_with(stage)), "{table}");
    }

    assert!(String::from_utf8_lossy(&bench(&generate).stderr).contains("is not empty"));
}

#[test]
fn a_missing_input_is_named() {
    let output = bench(&["stages", "no-such-folder"]);
    assert!(!output.status.success());
    assert!(String::from_utf8_lossy(&output.stderr).contains("cannot read no-such-folder"));
}
