//! Line editing for the shell: history, statements of several lines, and completion.

use std::collections::BTreeSet;
use std::path::PathBuf;

use etcetera::BaseStrategy;
use logweir_queries::Session;
use rustyline::completion::Completer;
use rustyline::config::{Behavior, CompletionType};
use rustyline::error::ReadlineError;
use rustyline::highlight::Highlighter;
use rustyline::hint::Hinter;
use rustyline::history::FileHistory;
use rustyline::validate::{ValidationContext, ValidationResult, Validator};
use rustyline::{Config, Context, Helper};

use super::commands::{COMMANDS, as_command};
use crate::messages;

const KEYWORDS: &str = "AND AS ASC BETWEEN BY CASE CAST CREATE DESC DESCRIBE DISTINCT ELSE END EXPLAIN FILTER FROM GROUP \
    HAVING ILIKE IN INTERVAL IS JOIN LEFT LIKE LIMIT NOT NULL ON OR ORDER OVER PARTITION QUALIFY SELECT THEN UNION USING \
    VIEW WHEN WHERE WITH";

pub(super) struct Editor {
    lines: rustyline::Editor<Names, FileHistory>,
    history: Option<PathBuf>,
}

impl Editor {
    pub(super) fn new() -> anyhow::Result<Editor> {
        // The terminal is opened by name, since standard input may have brought the logs.
        let config = Config::builder().behavior(Behavior::PreferTerm).completion_type(CompletionType::List);
        let config = config.max_history_size(5000)?.build();
        let mut lines = rustyline::Editor::with_history(config.clone(), FileHistory::with_config(&config))?;
        let history = history_file();
        // There is none on first use.
        let _ = history.as_ref().map(|file| lines.load_history(file));
        Ok(Editor { lines, history })
    }

    /// Learns the names to complete, which change when a view is created.
    pub(super) async fn learn(&mut self, session: &Session) {
        let mut names =
            Names { tables: session.table_names(), columns: Vec::new(), functions: session.function_names() };
        for table in &names.tables {
            let columns = session.columns(table).await.unwrap_or_default();
            names.columns.push(columns.into_iter().map(|(name, _)| name).collect());
        }
        self.lines.set_helper(Some(names));
    }

    /// The next statements or command, or `None` at the end of the input.
    pub(super) fn read(&mut self) -> anyhow::Result<Option<String>> {
        loop {
            match self.lines.readline("logweir> ") {
                Ok(text) if !text.trim().is_empty() => {
                    self.remember(&text);
                    return Ok(Some(text));
                }
                Ok(_) | Err(ReadlineError::Interrupted) => {}
                Err(ReadlineError::Eof) => return Ok(None),
                Err(error) => return Err(error.into()),
            }
        }
    }

    fn remember(&mut self, text: &str) {
        let _ = self.lines.add_history_entry(text.trim_end());
        if let Some(file) = &self.history
            && let Err(error) = self.lines.append_history(file)
        {
            messages::warning(format_args!("cannot keep the history in {}: {error}", file.display()));
            self.history = None;
        }
    }
}

fn history_file() -> Option<PathBuf> {
    let folder = etcetera::choose_base_strategy().ok()?.state_dir()?.join("logweir");
    std::fs::create_dir_all(&folder).ok().map(|()| folder.join("history"))
}

struct Names {
    tables: Vec<String>,
    /// For each table.
    columns: Vec<Vec<String>>,
    functions: Vec<String>,
}

impl Names {
    /// Where the word before `cursor` starts, and what it could become.
    fn candidates(&self, line: &str, cursor: usize) -> (usize, Vec<String>) {
        let is_word = |c: char| c.is_alphanumeric() || c == '_';
        let before = line[..cursor].trim_end_matches(is_word);
        let typed = &line[before.len()..cursor];
        let words =
            |text: &str| text.split(|c| !is_word(c)).map(str::to_lowercase).filter(|word| !word.is_empty()).collect();
        let (earlier, all): (Vec<String>, Vec<String>) = (words(before), words(line));
        let choices: Vec<String> = if before.trim_start() == "." {
            COMMANDS.iter().filter_map(|(usage, _)| usage[1..].split(' ').next()).map(String::from).collect()
        } else if earlier.last().is_some_and(|word| ["from", "join", "describe", "schema"].contains(&word.as_str())) {
            self.tables.clone()
        } else {
            self.expressions(typed, &all)
        };
        let typed = typed.to_lowercase();
        let fitting: BTreeSet<_> = choices.into_iter().filter(|name| name.to_lowercase().starts_with(&typed)).collect();
        (before.len(), fitting.into_iter().collect())
    }

    /// The columns of the tables among `words`, else of `logs`; failing those, keywords and functions.
    fn expressions(&self, typed: &str, words: &[String]) -> Vec<String> {
        let names_a_table = self.tables.iter().any(|table| words.contains(table));
        let is_meant = |table: &String| if names_a_table { words.contains(table) } else { table == "logs" };
        let columns =
            self.tables.iter().zip(&self.columns).filter(|(table, _)| is_meant(table)).flat_map(|(_, columns)| columns);
        let columns: Vec<String> = columns.filter(|column| column.starts_with(typed)).cloned().collect();
        if typed.is_empty() {
            return columns;
        }
        let in_typed_case =
            |word: &str| if typed.starts_with(char::is_lowercase) { word.to_lowercase() } else { word.into() };
        let functions = self.functions.iter().filter(|name| name.starts_with(typed)).map(|name| format!("{name}("));
        columns.into_iter().chain(KEYWORDS.split_whitespace().map(in_typed_case)).chain(functions).collect()
    }
}

impl Completer for Names {
    type Candidate = String;

    fn complete(&self, line: &str, cursor: usize, _: &Context<'_>) -> rustyline::Result<(usize, Vec<String>)> {
        Ok(self.candidates(line, cursor))
    }
}

impl Validator for Names {
    fn validate(&self, context: &mut ValidationContext) -> rustyline::Result<ValidationResult> {
        let text = context.input();
        let is_complete = as_command(text).is_some() || logweir_queries::is_complete(text);
        Ok(if is_complete { ValidationResult::Valid(None) } else { ValidationResult::Incomplete })
    }
}

impl Hinter for Names {
    type Hint = String;
}

impl Highlighter for Names {}

impl Helper for Names {}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn completion_follows_the_place_in_the_statement() {
        let texts = |texts: &[&str]| texts.iter().map(|text| text.to_string()).collect::<Vec<_>>();
        let names = Names {
            tables: texts(&["logs", "floods"]),
            columns: vec![texts(&["level", "logger"]), texts(&["rate_per_hour"])],
            functions: texts(&["level_number", "rank"]),
        };
        for (line, expected) in [
            ("SEL|", &["SELECT"][..]),
            ("select lev|", &["level", "level_number("]),
            ("select * from lo|", &["logs"]),
            ("select ra| from floods", &["rank(", "rate_per_hour"]),
            ("select ra|", &["rank("]),
            ("select 'é', l.log|", &["logger"]),
            (".sch|", &["schema"]),
        ] {
            let cursor = line.find('|').unwrap();
            assert_eq!(names.candidates(&line.replace('|', ""), cursor).1, expected, "{line}");
        }
    }
}
