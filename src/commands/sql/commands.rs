//! The shell's own commands.

/// The usage and the meaning of each command.
pub(super) const COMMANDS: [(&str, &str); 9] = [
    (".tables", "list the tables"),
    (".schema [TABLE]", "the columns of logs, or of another table"),
    (".functions [TEXT]", "list the functions, or those with TEXT in their names"),
    (".format NAME", "table, csv, json, jsonl or markdown"),
    (".rows N", "how many rows a table shows; 0 for all"),
    (".expanded [on|off]", "show tables value by value, with nothing cut"),
    (".timing [on|off]", "say how long each statement took"),
    (".help", "this list"),
    (".quit", "leave, as Ctrl-D does"),
];

/// The name and the argument, if `text` is a command. What people type in other shells counts too.
pub(super) fn as_command(text: &str) -> Option<(&str, &str)> {
    let text = text.trim().trim_end_matches(';');
    let command = text.strip_prefix(['.', '\\']).or(["help", "quit", "exit"].contains(&text).then_some(text))?;
    Some(command.split_once(' ').map_or((command, ""), |(name, argument)| (name, argument.trim())))
}
