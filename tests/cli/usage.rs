//! The command line itself.

use crate::support::{Scratch, logweir};

#[test]
fn a_misspelt_command_is_not_taken_for_a_file() {
    logweir(["sqll", "app.log"]).exits(2).complains("'sql'");
}

#[test]
fn a_wrong_value_is_named_with_what_would_do() {
    logweir(["sql", "app.log", "--since", "tuesday"]).exits(2).complains("--since").complains("2023-10-26 13:45");
    logweir(["sql", "app.log", "--timezone", "Mars/Olympus"]).exits(2).complains("Europe/Berlin");
    logweir(["sql", "app.log", "--since", "1h", "--until", "2h"]).exits(2).complains("earlier than --until");
}

#[test]
fn without_a_command_the_arguments_are_those_of_report() {
    for args in
        [&["samples/proxy-without-port"][..], &["--format", "json", "--year", "2024", "samples/proxy-without-port"]]
    {
        let report = logweir(["report"].iter().chain(args)).exits(0).prints("proxy-missing-port");
        assert_eq!(logweir(args).exits(0).stdout, report.stdout);
    }
    logweir(["messages"]).exits(2).complains("messages: ");
}

#[test]
fn every_command_has_examples_a_man_page_and_completions() {
    let scratch = Scratch::new();
    logweir(["generate", "man", &scratch.path("")]).exits(0);
    let completions = logweir(["generate", "completions", "bash"]).exits(0).stdout;
    let help = logweir(["--help"]).exits(0).stdout;
    let listed = help.split_once("Commands:\n").unwrap().1.lines().take_while(|line| !line.is_empty());
    let commands: Vec<_> =
        listed.filter_map(|line| line[2..].split(' ').next()).filter(|name| !["", "help"].contains(name)).collect();
    assert!(commands.contains(&"sql"), "{help}");
    for command in commands {
        logweir([command, "--help"]).exits(0).prints("Examples:\n");
        assert!(std::fs::read_to_string(scratch.path(&format!("logweir-{command}.1"))).unwrap().contains("Examples"));
        assert!(completions.contains(&format!("logweir,{command})")), "{command}");
    }
}
