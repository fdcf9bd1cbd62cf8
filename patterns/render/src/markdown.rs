//! The report for a ticket. Whatever comes from a log stands in code, where it can neither format, link nor mention.

use std::fmt::Write;

use logweir_patterns::printable;

use crate::family::{NAMED_BRIEFLY, SYMPTOMS_LISTED, families, first, told_in_full};
use crate::words::{self, Clock, Names};
use logweir_diagnosis::{Comparison, Finding, Report, numbering};

const EVIDENCE_LINES: usize = 20;

pub(crate) fn render(report: &Report, all: bool) -> String {
    let clock = Clock::of(report);
    let mut blocks = vec![format!("## {}", words::verdict(report))];
    blocks.extend(words::clusters(report).iter().map(|cluster| format!("{}.", prose(cluster))));
    blocks.push(format!("{}.", words::scope(report)));
    let families = families(&report.findings);
    let told = &families[..told_in_full(report, &families, all)];
    for (number, family) in (numbering::first_number(report)..).zip(told) {
        blocks.push(format!("### {number}. {}", title(family.cause)));
        blocks.extend(finding(family.cause, clock));
        blocks.push(format!("**Lines:** {}", code(&words::show_command(report, family.cause).join(" "))));
        if !family.symptoms.is_empty() {
            blocks.push("**Followed by**".to_owned());
            let numbered = (1..).zip(family.symptoms).map(|(place, it)| (format!("{number}.{place}"), it));
            blocks.push(outlines(numbered.collect(), SYMPTOMS_LISTED * 2, all, clock));
        }
    }
    if families.len() > told.len() {
        blocks.push("### Further problems".to_owned());
        blocks.push(outlines(
            (1..).zip(&families).skip(told.len()).map(|(number, family)| (format!("{number}"), family.cause)).collect(),
            NAMED_BRIEFLY,
            all,
            clock,
        ));
    }
    blocks.extend(report.baseline.iter().flat_map(comparison));
    if !report.other.is_empty() {
        blocks.push("### Seen, but needs no action".to_owned());
        let entry = |it: &Finding| {
            let cluster = it.cluster.as_ref().map(|name| format!(", cluster {}", code(name))).unwrap_or_default();
            format!("{} ({}, {}{cluster})", title(it), words::count(it.count, "record"), words::reason(it))
        };
        blocks.push(list(report.other.iter().map(entry), report.other_omitted));
    }
    blocks.extend(words::notes(report).iter().map(|note| format!("> {}", prose(note))));
    blocks.join("\n\n") + "\n"
}

fn finding(finding: &Finding, clock: Clock) -> Vec<String> {
    let tags: Vec<_> =
        [code(&finding.id)].into_iter().chain(words::badges(finding).iter().map(|it| format!("**{it}**"))).collect();
    let mut facts = Vec::new();
    for (label, text) in clock.facts(finding, Names::Few) {
        let is_our_own = matches!(label, "When" | "How many");
        facts.push(format!("**{label}:** {}", if is_our_own { text } else { code(&text) }));
    }
    if finding.timed && finding.chart.counts.len() >= 6 {
        facts.push(format!("**Over the logs' time:** {}", code(&words::sparkline(&finding.chart.counts))));
    }
    facts.extend(finding.error.iter().map(|error| format!("**Innermost error:** {}", code(error))));
    facts.extend(finding.cause.iter().map(|cause| format!("**{}:** {}", words::cause_label(finding), prose(cause))));
    facts.push(format!("**Check:** {}", prose(words::check(finding))));
    let evidence = [&finding.evidence].into_iter().chain(&finding.more_evidence);
    let evidence = evidence.flat_map(|it| [format!("Evidence at {}:", code(&words::place(it))), fenced(&it.raw)]);
    [tags.join(" · "), list(facts.into_iter(), 0)].into_iter().chain(evidence).collect()
}

fn outlines(findings: Vec<(String, &Finding)>, limit: usize, all: bool, clock: Clock) -> String {
    let (listed, more) = first(&findings, limit, all);
    let outline = |(number, it): &(String, &Finding)| {
        let why = it.link.as_ref().map_or(String::new(), |why| format!(" ({})", prose(why)));
        let facts = [clock.outline(it), words::place(&it.evidence)];
        let facts: Vec<_> = facts.iter().filter(|fact| !fact.is_empty()).map(|fact| code(fact)).collect();
        format!("**{number}** {}{why}: {}", title(it), facts.join(", "))
    };
    list(listed.iter().map(outline), more)
}

fn comparison(comparison: &Comparison) -> Vec<String> {
    let mut blocks = vec![format!("### Against the baseline of {}", words::count(comparison.records, "record"))];
    for (heading, differences) in words::differences(comparison) {
        blocks.push(format!("**{heading}**"));
        blocks.push(list(
            words::marked(differences)
                .map(|(it, mark)| format!("{}{mark}: {}", code(&words::template(it)), words::difference_amount(it))),
            0,
        ));
    }
    match (blocks.len(), comparison.omitted) {
        (1, _) => blocks.push("Nothing is new, gone or much more frequent.".to_owned()),
        (_, 0) => {}
        (_, more) => blocks.push(format!("And {more} more; `--all` shows them.")),
    }
    blocks
}

fn list(items: impl Iterator<Item = String>, more: usize) -> String {
    let rest = (more > 0).then(|| format!("and {} more; `--all` shows them", words::number(more as u64)));
    items.chain(rest).map(|item| format!("- {item}")).collect::<Vec<_>>().join("\n")
}

fn title(finding: &Finding) -> String {
    if finding.is_title_quoted { code(&finding.title) } else { prose(&finding.title) }
}

/// More backticks than `text` has in a row, so that it cannot close them.
fn backticks(text: &str, at_least: usize) -> String {
    "`".repeat(text.split(|c| c != '`').map(str::len).max().unwrap_or(0).saturating_add(1).max(at_least))
}

fn code(text: &str) -> String {
    let text = printable(text);
    let ticks = backticks(&text, 1);
    let pad = if ticks.len() > 1 || text.is_empty() { " " } else { "" };
    format!("{ticks}{pad}{text}{pad}{ticks}")
}

fn fenced(text: &str) -> String {
    let fence = backticks(text, 3);
    let mut block = format!("{fence}text\n");
    // A traceback ends in its exception.
    let lines: Vec<_> = text.split('\n').collect();
    let (head, tail) = lines.split_at(lines.len().min(EVIDENCE_LINES / 2));
    let gap = (tail.len() > EVIDENCE_LINES / 2).then_some(&"…");
    for line in head.iter().chain(gap).chain(&tail[tail.len().saturating_sub(EVIDENCE_LINES / 2)..]) {
        let _ = writeln!(block, "{}", printable(line));
    }
    block + &fence
}

/// Text of ours or of a signature, which may hold `code` and a file's name.
fn prose(text: &str) -> String {
    let text = text.split_ascii_whitespace().collect::<Vec<_>>().join(" ");
    let pieces: Vec<_> = text.split('`').collect();
    let mut escaped = String::new();
    for (at, piece) in pieces.iter().enumerate() {
        if at % 2 == 1 && at + 1 < pieces.len() && !piece.is_empty() {
            // The space keeps two spans from running into one delimiter.
            escaped += if escaped.ends_with('`') { " " } else { "" };
            escaped += &code(piece);
            continue;
        }
        for character in printable(piece).chars() {
            if r"\*_[]<>&|~#!@$".contains(character) {
                escaped.push('\\');
            }
            escaped.push(character);
        }
    }
    escaped
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn text_cannot_leave_its_code() {
        assert_eq!(code("a `` b\n# c"), "``` a `` b\\n# c ```");
        assert_eq!(fenced("x\n````\ny"), "`````text\nx\n````\ny\n`````");
    }

    #[test]
    fn prose_keeps_its_code_and_nothing_else_of_markdown() {
        assert_eq!(prose("run `ls *` on <b>[x](y)</b> ` z"), r"run `ls *` on \<b\>\[x\](y)\</b\>  z");
    }
}
