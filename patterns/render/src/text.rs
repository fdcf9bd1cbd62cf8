//! The report for a terminal.

use std::fmt::Write;

use anstyle::{AnsiColor, Style};
use logweir_patterns::printable;
use unicode_width::UnicodeWidthStr;

use crate::family::{Family, NAMED_BRIEFLY, SYMPTOMS_LISTED, families, first, told_in_full};
use crate::words::{self, Clock, Names};
use crate::wrap::{one_line, shorten, wrap};
use logweir_diagnosis::{Comparison, Evidence, Finding, Report, numbering};

/// The columns before a fact's text: an indent and a label.
const MARGIN: usize = 13;
const EVIDENCE_LINES: usize = 6;
/// A folder with a longer name is a digest, as must-gather's is.
const LONGEST_FOLDER: usize = 100;
const OTHER_LISTED: usize = 5;

const PLAIN: Style = Style::new();
const BOLD: Style = Style::new().bold();
const DIM: Style = Style::new().dimmed();
const RED: Style = AnsiColor::Red.on_default().bold();
const GREEN: Style = AnsiColor::Green.on_default().bold();
const YELLOW: Style = AnsiColor::Yellow.on_default();
const CYAN: Style = AnsiColor::Cyan.on_default();

pub(crate) fn render(report: &Report, all: bool, width: usize, colour: bool) -> String {
    let mut page =
        Page { report, out: String::new(), width: width.clamp(40, 120), colour, clock: Clock::of(report), all };
    let style = if words::is_well(report) {
        GREEN
    } else if report.findings.is_empty() {
        YELLOW
    } else {
        RED
    };
    page.paragraph("", &words::verdict(report), style);
    words::clusters(report).iter().for_each(|cluster| page.paragraph("", cluster, PLAIN));
    page.paragraph("", &words::scope(report), DIM);
    let families = families(&report.findings);
    let (told, rest) = families.split_at(told_in_full(report, &families, all));
    for (number, family) in (numbering::first_number(report)..).zip(told) {
        page.family(number, family);
    }
    let (current, over) = rest.split_at(rest.iter().rposition(|family| !family.is_over()).map_or(0, |at| at + 1));
    page.remaining("Further problems (--finding N tells one in full)", current, told.len());
    page.remaining("Earlier, and now over (--finding N tells one in full)", over, told.len() + current.len());
    if let Some(comparison) = &report.baseline {
        page.comparison(comparison);
    }
    page.other(report);
    for (at, note) in words::notes(report).iter().enumerate() {
        page.out.push_str(if at == 0 { "\n" } else { "" });
        page.paragraph("Note: ", note, PLAIN);
    }
    page.out
}

struct Page<'a> {
    report: &'a Report,
    out: String,
    width: usize,
    colour: bool,
    clock: Clock,
    all: bool,
}

/// One line of a table.
struct Row<'a> {
    figures: String,
    text: String,
    id: &'a str,
}

impl Page<'_> {
    fn family(&mut self, number: usize, family: &Family<'_>) {
        self.out.push('\n');
        self.finding(&format!("{number}. "), family.cause);
        if self.all {
            for (letter, symptom) in (1..).zip(family.symptoms) {
                self.out.push('\n');
                self.finding(&format!("{number}.{letter} Followed by: "), symptom);
            }
            return;
        }
        let (listed, more) = family.main_branches(SYMPTOMS_LISTED);
        if !listed.is_empty() {
            self.line("   ", "Followed by", BOLD);
        }
        for (depth, symptom) in listed {
            let indent = " ".repeat(3 + 2 * depth.min(4));
            let prefix = format!("{indent}{number}.{} ", family.place_of(symptom));
            self.titled(&prefix, &symptom.title, PLAIN);
            let why = symptom.link.iter().cloned();
            let facts: Vec<_> =
                [self.clock.outline(symptom)].into_iter().filter(|it| !it.is_empty()).chain(why).collect();
            self.paragraph(&" ".repeat(prefix.len()), &facts.join("; "), DIM);
        }
        self.more("   ", more);
    }

    fn finding(&mut self, prefix: &str, finding: &Finding) {
        let prefix = if prefix.len() > self.width / 2 { "" } else { prefix };
        self.titled(prefix, &finding.title, BOLD);
        let tags: Vec<_> = [finding.id.as_str()].into_iter().chain(words::badges(finding)).collect();
        self.paragraph("   ", &tags.join(" · "), if finding.active { RED } else { YELLOW });
        let mut previous = "";
        for (label, text) in self.clock.facts(finding, Names::Few) {
            self.fact(if label == previous { "" } else { label }, &text, PLAIN, usize::MAX);
            if label == "When" {
                self.chart(finding);
            }
            previous = label;
        }
        finding.link.iter().for_each(|why| self.fact("Link", why, PLAIN, usize::MAX));
        let shown = self.evidence("Evidence", &finding.evidence, if self.all { 12 } else { EVIDENCE_LINES });
        for more in finding.more_evidence.iter().take(if self.all { usize::MAX } else { 1 }) {
            self.evidence("", more, if self.all { 12 } else { EVIDENCE_LINES / 2 });
        }
        // The deciding words are shown whatever the evidence had to lose.
        let is_told = |error: &str| {
            shown.contains(&one_line(error)) || finding.cause.as_ref().is_some_and(|it| it.contains(error))
        };
        if let Some(error) = finding.error.as_ref().filter(|error| !is_told(error)) {
            self.fact("Error", error, CYAN, usize::MAX);
        }
        if let Some(cause) = &finding.cause {
            self.fact("Cause", cause, PLAIN, usize::MAX);
        }
        self.fact("Check", words::check(finding), PLAIN, usize::MAX);
        self.command("Lines", &words::show_command(self.report, finding));
    }

    /// Broken as a shell takes it, so that all its lines can be pasted.
    fn command(&mut self, mut label: &str, words: &[String]) {
        let (mut line, room) = (String::new(), self.width - MARGIN - " \\".len());
        for word in words {
            if !line.is_empty() && line.width() + word.width() > room {
                self.line(&self.label(std::mem::take(&mut label)), &(std::mem::take(&mut line) + "\\"), PLAIN);
            }
            line.extend([word, " "]);
        }
        self.line(&self.label(label), line.trim_end(), PLAIN);
    }

    fn titled(&mut self, prefix: &str, title: &str, style: Style) {
        for (at, line) in self.wrap(title, prefix.len(), 3).iter().enumerate() {
            self.line(&if at == 0 { prefix.to_owned() } else { " ".repeat(prefix.len()) }, line, style);
        }
    }

    /// Returns as much of its text as was shown.
    fn evidence(&mut self, label: &str, evidence: &Evidence, max_lines: usize) -> String {
        self.fact(label, &evidence.text, CYAN, max_lines);
        self.path(&words::place(evidence));
        self.wrap(&evidence.text, MARGIN, max_lines).join(" ")
    }

    /// The sparkline spans all of the logs, so those of different findings can be compared by eye.
    fn chart(&mut self, finding: &Finding) {
        let charts =
            [("Timeline", &finding.chart)].into_iter().chain(finding.close_up.iter().map(|chart| ("Close-up", chart)));
        let room = self.width - MARGIN;
        for (label, chart) in
            charts.filter(|(_, chart)| (6..=room).contains(&chart.counts.len()) && chart.counts.iter().sum::<u64>() > 1)
        {
            self.line(&self.label(label), &words::sparkline(&chart.counts), if finding.active { RED } else { YELLOW });
        }
    }

    fn remaining(&mut self, heading: &str, families: &[Family<'_>], told: usize) {
        let (named, more) = first(families, NAMED_BRIEFLY, false);
        if !named.is_empty() {
            self.heading(heading);
        }
        for (number, family) in (told + 1..).zip(named) {
            let prefix = format!("{number:>2}. ");
            self.titled(&prefix, &family.cause.title, PLAIN);
            self.paragraph("    ", &self.clock.outline(family.cause), DIM);
        }
        self.more("    ", more);
    }

    fn comparison(&mut self, comparison: &Comparison) {
        self.heading(&format!("Against the baseline of {}", words::count(comparison.records, "record")));
        if words::differences(comparison).next().is_none() {
            self.paragraph("  ", "Nothing is new, gone or much more frequent.", PLAIN);
        }
        for (heading, differences) in words::differences(comparison) {
            self.line("  ", heading, PLAIN);
            let rows = differences.iter().map(|it| Row {
                figures: format!("{:>14}  {:<5}  ", words::difference_amount(it), it.level.unwrap_or("")),
                text: words::template(it),
                id: &it.template_id,
            });
            self.rows(&rows.collect::<Vec<_>>());
        }
        self.more("  ", comparison.omitted);
    }

    fn other(&mut self, report: &Report) {
        let routine = words::routine(report).filter(|_| !self.all);
        let others: Vec<_> =
            report.other.iter().filter(|it| routine.is_none() || !words::is_routine(it.reason)).collect();
        let (listed, _) = first(&others, OTHER_LISTED, self.all);
        if !report.other.is_empty() {
            self.heading("Seen, but needs no action");
        }
        let mut rows = Vec::new();
        for entry in listed {
            let time =
                if entry.timed && self.width >= 80 { self.clock.time(entry.onset) + "  " } else { String::new() };
            let figures = format!(
                "{:>7}  {:<8}  {time}",
                if entry.count == 0 { String::new() } else { words::number(entry.count) },
                words::reason(entry)
            );
            rows.push(Row { figures, text: words::in_cluster(entry.cluster.as_deref(), &entry.title), id: &entry.id });
        }
        self.rows(&rows);
        let (counted, sentence) = routine.unwrap_or_default();
        self.paragraph("  ", &sentence, DIM);
        self.more("  ", (report.other.len() + report.other_omitted).saturating_sub(listed.len() + counted));
    }

    fn heading(&mut self, text: &str) {
        self.out.push('\n');
        self.paragraph("", text, BOLD);
    }

    fn more(&mut self, indent: &str, count: usize) {
        if count > 0 {
            self.paragraph(indent, &format!("and {} more; --all shows them", words::number(count as u64)), DIM);
        }
    }

    /// Shortening can make two rows read the same, and then each ends in the start of its id.
    fn rows(&mut self, rows: &[Row<'_>]) {
        let width = self.width;
        let fit =
            |row: &Row<'_>, mark: &str| shorten(&row.text, width.saturating_sub(row.figures.width() + mark.width()));
        let readings: Vec<_> = rows.iter().map(|row| (format!("{}{}", row.figures, fit(row, "")), row.id)).collect();
        for (row, mark) in rows.iter().zip(words::marks(&readings)) {
            self.line(&self.paint(&row.figures, DIM), &format!("{}{mark}", fit(row, &mark)), PLAIN);
        }
    }

    fn fact(&mut self, label: &str, text: &str, style: Style, max_lines: usize) {
        for (at, line) in self.wrap(text, MARGIN, max_lines).iter().enumerate() {
            self.line(&self.label(if at == 0 { label } else { "" }), line, style);
        }
    }

    fn label(&self, label: &str) -> String {
        self.paint(&format!("   {label:<0$}", MARGIN - 3), DIM)
    }

    /// A path too long for one line is broken after a slash. Only a digest is left out, for a `*` that a shell fills in.
    fn path(&mut self, path: &str) {
        let path = printable(path);
        let (mut line, room) = (String::new(), self.width - MARGIN);
        for piece in path.split_inclusive('/') {
            let is_digest = piece.len() > LONGEST_FOLDER && piece.ends_with('/');
            let piece = if is_digest { &format!("{}*/", &piece[..piece.floor_char_boundary(12)]) } else { piece };
            if !line.is_empty() && line.width() + piece.width() > room {
                self.line(&self.label(""), &std::mem::take(&mut line), DIM);
            }
            line.push_str(piece);
        }
        self.line(&self.label(""), &line, DIM);
    }

    /// Further lines are indented as far as `prefix` reaches.
    fn paragraph(&mut self, prefix: &str, text: &str, style: Style) {
        for (at, line) in self.wrap(text, prefix.len(), usize::MAX).iter().enumerate() {
            self.line(&if at == 0 { prefix.to_owned() } else { " ".repeat(prefix.len()) }, line, style);
        }
    }

    fn wrap(&self, text: &str, margin: usize, max_lines: usize) -> Vec<String> {
        wrap(text, self.width.saturating_sub(margin).max(12), max_lines)
    }

    /// `text` must already be printable and fit.
    fn line(&mut self, prefix: &str, text: &str, style: Style) {
        let text = self.paint(text, style);
        let _ = writeln!(self.out, "{}", format!("{prefix}{text}").trim_end());
    }

    fn paint(&self, text: &str, style: Style) -> String {
        if self.colour { format!("{style}{text}{style:#}") } else { text.to_owned() }
    }
}
