//! Runs the commands of docs/guide.md and the README's report, and holds them to the output that is shown.
//!
//! In a `console` block, `$ ` begins a command, and a line of `...` stands for any lines of its output. A `toml` block
//! that begins with `# NAME` is saved under that name. The commands of `sh` blocks need a cluster, or do not end.

use std::path::Path;
use std::process::{Command, Stdio};
use std::{env, fs};

use crate::kubernetes::scene::{Scene, aimed};
use crate::support::{Finished, Scratch, command, repository};

/// The language and the text of each fenced block.
fn blocks(page: &str) -> Vec<(String, String)> {
    let page = fs::read_to_string(repository(page)).unwrap();
    let fenced = page.split("\n```").skip(1).step_by(2).map(|block| block.split_once('\n').unwrap());
    fenced.map(|(language, text)| (language.to_owned(), text.to_owned())).collect()
}

/// A shell in `folder`, with logweir on its path.
fn shell(folder: &Scratch, line: &str) -> Command {
    let (logweir, mut shell) = (command(), Command::new("sh"));
    let built = Path::new(logweir.get_program()).parent().unwrap();
    shell.env("PATH", format!("{}:{}", built.display(), env::var("PATH").unwrap()));
    shell.env("XDG_CONFIG_HOME", folder.path("")).env_remove("LOGWEIR_CONFIG");
    shell.current_dir(folder.path("")).stdin(Stdio::null()).args(["-c", &format!("exec 2>&1; {line}")]);
    shell
}

fn fits(shown: &[&str], printed: &[&str]) -> bool {
    match shown {
        [] => printed.is_empty(),
        [gap, rest @ ..] if gap.trim() == "..." => (0..=printed.len()).any(|skipped| fits(rest, &printed[skipped..])),
        [line, rest @ ..] => {
            printed.first().is_some_and(|it| it.trim_end() == line.trim_end()) && fits(rest, &printed[1..])
        }
    }
}

/// Returns how many commands it ran.
fn run_console_blocks(page: &str) -> usize {
    let (folder, mut count, mut mistakes) = (Scratch::new(), 0, String::new());
    std::os::unix::fs::symlink(repository("samples"), folder.path("samples")).unwrap();
    for (language, text) in blocks(page) {
        if let ("toml", Some(named)) = (language.as_str(), text.strip_prefix("# ")) {
            folder.write(named.lines().next().unwrap(), &text);
        }
        for step in format!("\n{text}").split("\n$ ").skip(1).filter(|_| language == "console") {
            let lines: Vec<_> = step.lines().collect();
            let printed = Finished::from(shell(&folder, lines[0]).output().unwrap()).exits(0).stdout;
            if !fits(&lines[1..], &printed.lines().collect::<Vec<_>>()) {
                mistakes += &format!("$ {}\n{printed}\n", lines[0]);
            }
            count += 1;
        }
    }
    assert!(mistakes.is_empty(), "{page} shows other output than this:\n{mistakes}");
    count
}

/// The guide's commands that it shows no output for, without their comments.
fn other_commands() -> Vec<String> {
    let texts = blocks("docs/guide.md").into_iter().filter(|(language, _)| language == "sh").map(|(_, text)| text);
    let uncommented = |line: &str| line.split(" #").next().unwrap().to_owned();
    texts.flat_map(|text| text.lines().map(uncommented).collect::<Vec<_>>()).collect()
}

#[test]
fn the_guide_shows_what_its_commands_print() {
    assert!(run_console_blocks("docs/guide.md") > 15);
}

#[test]
fn the_readme_shows_what_its_command_prints() {
    assert!(run_console_blocks("README.md") > 0);
}

#[test]
fn the_commands_that_need_a_cluster_or_do_not_end_have_valid_flags() {
    let (folder, commands) = (Scratch::new(), other_commands());
    assert!(commands.len() > 3);
    for line in commands {
        Finished::from(shell(&folder, &format!("{line} --help")).output().unwrap()).exits(0).prints("Usage:");
    }
}

#[test]
#[ignore = "needs etcd and kube-apiserver"]
fn the_commands_for_a_running_cluster_work() {
    let (scene, folder) = (Scene::new(), Scratch::new());
    scene.add_crashed("cart-0", "loading every basket");
    let ends = |line: &&String| !line.contains(" tail ") && !line.contains(" ui ");
    let commands = other_commands();
    let on_cluster: Vec<_> =
        commands.iter().filter(ends).filter(|it| it.contains("k8s://") || it.contains(" collect")).collect();
    assert!(on_cluster.len() > 1);
    for line in on_cluster {
        Finished::from(aimed(shell(&folder, line), &scene.server.kubeconfig()).output().unwrap()).exits(0);
    }
}
