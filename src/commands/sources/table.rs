//! The list of sources for a person: what was read, what was left out, what went wrong.

use std::io::{self, Write};

use anstyle::{AnsiColor, Style};
use indicatif::DecimalBytes;
use logweir_diagnosis::phrases;
use logweir_patterns::printable;
use logweir_pipeline::source::SourceSummary;
use unicode_width::UnicodeWidthStr;

const HEADINGS: [&str; 5] = ["RECORDS", "UNPARSED", "FROM (UTC)", "SPAN", "FORMATS"];
const GAP: usize = 2;
const INDENT: &str = "  ";

/// On a terminal, the formats give way to the names down to this width.
const NARROWEST_FORMATS: usize = 12;

pub(super) struct Table<'a> {
    pub(super) out: &'a mut dyn Write,
    /// `None` for a file or a pipe, where each source has one line however long.
    pub(super) width: Option<usize>,
    pub(super) colour: bool,
}

impl Table<'_> {
    pub(super) fn write(&mut self, sources: &[SourceSummary]) -> io::Result<()> {
        let read: Vec<&SourceSummary> = sources.iter().filter(|source| source.source_id.is_some()).collect();
        let left_out: Vec<_> = sources.iter().filter_map(|it| Some((&*it.source, it.skipped.as_deref()?))).collect();
        let faults: Vec<_> = sources.iter().filter_map(|it| Some((&*it.source, it.fault.as_deref()?))).collect();
        self.read(&read)?;
        let of_state: Vec<_> = sources.iter().filter(|source| source.objects() > 0).collect();
        let amounts: Vec<_> = of_state.iter().map(|source| phrases::count(source.objects(), "object")).collect();
        let state: Vec<_> = of_state.iter().zip(&amounts).map(|(it, amount)| (&*it.source, &**amount)).collect();
        let lacking: Vec<_> = read.iter().filter_map(|it| Some((&*it.source, lack(it)?))).collect();
        self.reasons("WITHOUT A TIME OR A MESSAGE", Style::new(), &lacking)?;
        self.reasons("STATE", Style::new(), &state)?;
        self.reasons("LEFT OUT", Style::new(), &left_out)?;
        self.reasons("DAMAGED OR UNREADABLE", AnsiColor::Red.on_default(), &faults)?;

        let total = |pick: fn(&SourceSummary) -> u64| read.iter().map(|source| pick(source)).sum();
        let (records, bytes) = (phrases::count(total(|it| it.records), "record"), DecimalBytes(total(|it| it.bytes)));
        write!(self.out, "{} read: {records}, {bytes}", phrases::count(read.len() as u64, "source"))?;
        for (count, what) in
            [(state.len(), "of state"), (left_out.len(), "left out"), (faults.len(), "damaged or unreadable")]
        {
            if count > 0 {
                write!(self.out, "; {} {what}", phrases::number(count as u64))?;
            }
        }
        writeln!(self.out)
    }

    fn read(&mut self, sources: &[&SourceSummary]) -> io::Result<()> {
        if sources.is_empty() {
            return Ok(());
        }
        let rows: Vec<[String; 5]> = sources.iter().map(|source| cells(source)).collect();
        let widest = |column: usize| rows.iter().map(|row| row[column].len()).fold(HEADINGS[column].len(), usize::max);
        let [records, unparsed, from, span, formats] = [0, 1, 2, 3, 4].map(widest);
        let figures = records + unparsed + from + span + 5 * GAP;
        let room = self.width.map(|width| width.saturating_sub(figures + formats.min(NARROWEST_FORMATS)));
        let mut names =
            Names::new(sources.iter().map(|source| (&*source.source, suffix(source))), room, "SOURCE".len());
        let formats = self.width.map_or(usize::MAX, |width| width.saturating_sub(figures + names.width));
        let line = |[a, b, c, d, e]: [&str; 5]| {
            format!("{a:>records$}  {b:>unparsed$}  {c:<from$}  {d:>span$}  {}", shortened(e, formats))
        };
        self.heading(&format!("{:<1$}  {2}", "SOURCE", names.width, line(HEADINGS)), Style::new())?;
        for (source, row) in sources.iter().zip(&rows) {
            names.write(self.out, &source.source, &suffix(source))?;
            writeln!(self.out, "{}", line(row.each_ref().map(String::as_str)).trim_end())?;
        }
        writeln!(self.out)
    }

    fn reasons(&mut self, heading: &str, style: Style, rows: &[(&str, &str)]) -> io::Result<()> {
        if rows.is_empty() {
            return Ok(());
        }
        self.heading(heading, style)?;
        let mut names =
            Names::new(rows.iter().map(|(name, _)| (*name, String::new())), self.width.map(|all| all * 2 / 5), 0);
        let room = self.width.map_or(usize::MAX, |width| width.saturating_sub(names.width + GAP).max(20));
        let new_line = format!("\n{:1$}", "", names.width + GAP);
        for (name, reason) in rows {
            names.write(self.out, name, "")?;
            writeln!(self.out, "{}", textwrap::wrap(&printable(reason), room).join(&new_line))?;
        }
        writeln!(self.out)
    }

    fn heading(&mut self, text: &str, style: Style) -> io::Result<()> {
        let style = if self.colour { style.bold() } else { Style::new() };
        writeln!(self.out, "{style}{text}{style:#}")
    }
}

/// The first column. Paths are never cut: where they are too long, files are listed under their folders.
struct Names<'a> {
    width: usize,
    by_folder: bool,
    folder: &'a str,
}

impl<'a> Names<'a> {
    fn new(names: impl Iterator<Item = (&'a str, String)> + Clone, room: Option<usize>, least: usize) -> Self {
        let widths = |by_folder| names.clone().map(move |(name, suffix)| label(name, &suffix, by_folder).1.width());
        let room = room.unwrap_or(usize::MAX);
        let by_folder = widths(false).any(|width| width > room);
        Names { width: widths(by_folder).filter(|&width| width <= room).fold(least, usize::max), by_folder, folder: "" }
    }

    /// Writes a name and leaves the cursor at the second column, on the next line if need be.
    fn write(&mut self, out: &mut dyn Write, name: &'a str, suffix: &str) -> io::Result<()> {
        let (folder, label) = label(name, suffix, self.by_folder);
        if folder != std::mem::replace(&mut self.folder, folder) && !folder.is_empty() {
            writeln!(out, "{}", printable(folder))?;
        }
        match self.width.checked_sub(label.width()) {
            Some(padding) => write!(out, "{label}{:1$}", "", padding + GAP),
            None => write!(out, "{label}\n{:1$}", "", self.width + GAP),
        }
    }
}

/// The folder to list a file under, and what to call it there.
fn label<'a>(name: &'a str, suffix: &str, by_folder: bool) -> (&'a str, String) {
    let (folder, file) = name.split_at(name.rfind(['/', '!']).filter(|_| by_folder).map_or(0, |at| at + 1));
    let indent = if folder.is_empty() { "" } else { INDENT };
    (folder, printable(&format!("{indent}{file}{suffix}")).into_owned())
}

/// Whose log a source is, where its path does not tell, as for the parts of a dump.
fn suffix(source: &SourceSummary) -> String {
    match (&source.namespace, &source.pod, &source.container) {
        (Some(namespace), Some(pod), Some(container)) if !source.source.contains(pod) => {
            format!(" ({namespace}/{pod}/{container})")
        }
        (_, _, Some(container)) if source.source.ends_with("logs.txt") => format!(" ({container})"),
        _ => String::new(),
    }
}

fn lack(source: &SourceSummary) -> Option<&'static str> {
    match (source.lacks_times(), source.lacks_messages()) {
        (true, true) => Some("no time and no message: its JSON has no known key for them"),
        (true, false) => Some("no time: its records all have the file's date"),
        (false, true) => Some("no message: its JSON has no known key for one"),
        (false, false) => None,
    }
}

fn cells(source: &SourceSummary) -> [String; 5] {
    let mut formats: Vec<(&String, &u64)> = source.formats.iter().collect();
    formats.sort_by_key(|&(_, count)| std::cmp::Reverse(count));
    let from = source.first_ts.and_then(|time| jiff::Timestamp::from_nanosecond(time.into()).ok());
    [
        phrases::number(source.records).to_string(),
        share(source.unparsed, source.records),
        from.map(|time| time.strftime("%Y-%m-%d %H:%M").to_string()).unwrap_or_default(),
        source.first_ts.zip(source.last_ts).map(|(first, last)| span(last.abs_diff(first))).unwrap_or_default(),
        formats.iter().map(|(format, _)| printable(format)).collect::<Vec<_>>().join(" "),
    ]
}

/// A percentage that is 0 or 100 only when that is exact.
fn share(part: u64, whole: u64) -> String {
    match part.saturating_mul(100).checked_div(whole) {
        Some(0) if part > 0 => "<1%".to_owned(),
        percent => format!("{}%", percent.unwrap_or(0)),
    }
}

fn span(nanoseconds: u64) -> String {
    match nanoseconds / 1_000_000_000 {
        seconds @ ..120 => format!("{seconds}s"),
        seconds @ ..7200 => format!("{}m", seconds / 60),
        seconds @ ..172_800 => format!("{}h", seconds / 3600),
        seconds => format!("{}d", seconds / 86_400),
    }
}

/// The first of `words` that fit `width`, and an ellipsis for the others.
fn shortened(words: &str, width: usize) -> String {
    let mut ends = words.match_indices(' ').map(|(at, _)| at);
    match ends.next().filter(|_| words.len() > width) {
        Some(first) => format!("{} …", &words[..ends.take_while(|at| at + 2 <= width).last().unwrap_or(first)]),
        None => words.to_owned(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn render(width: Option<usize>) -> String {
        let read = |source: &str| SourceSummary {
            source: source.to_owned(),
            source_id: Some("1".to_owned()),
            formats: [("klog".to_owned(), 5000), ("text".to_owned(), 2), ("goproxy".to_owned(), 270)].into(),
            records: 5272,
            unparsed: 2,
            bytes: 400_000,
            first_ts: Some(1_773_480_413_000_000_000),
            last_ts: Some(1_773_484_013_000_000_000),
            ..SourceSummary::default()
        };
        let journal = SourceSummary {
            source: "b.tgz!var/log/journal/5e1f0c/\x1b[2J.journal".to_owned(),
            skipped: Some(
                "a binary journal; convert it with: journalctl --file FILE -o json --all > journal.log".to_owned(),
            ),
            ..SourceSummary::default()
        };
        let sources = [
            read("b.tgz!pods/shop_web-0_5e1f/nginx/0.log.20260314-092653.gz"),
            read("b.tgz!pods/shop_web-0_5e1f/nginx/0.log"),
            journal,
        ];
        let mut out = Vec::new();
        Table { out: &mut out, width, colour: false }.write(&sources).unwrap();
        String::from_utf8(out).unwrap()
    }

    #[test]
    fn on_a_terminal_files_stand_under_their_folders() {
        let text = render(Some(80));
        assert!(text.lines().all(|line| line.width() <= 80) && !text.contains('\x1b'), "{text}");
        assert!(text.contains("\nb.tgz!pods/shop_web-0_5e1f/nginx/\n  0.log.20260314-092653.gz\n"), "{text}");
        assert!(text.contains("\n  0.log    5,272       <1%  2026-03-14 09:26   60m  klog goproxy text\n"), "{text}");
        assert!(text.ends_with("\n2 sources read: 10,544 records, 800.00 kB; 1 left out\n"), "{text}");
    }

    #[test]
    fn in_a_pipe_each_source_has_one_line() {
        let text = render(None);
        assert_eq!(
            text.lines().filter(|line| line.starts_with("b.tgz!") && line.contains("klog goproxy text")).count(),
            2
        );
        assert!(text.lines().any(|line| line.starts_with("b.tgz!var") && line.ends_with("> journal.log")), "{text}");
    }

    #[test]
    fn any_width_will_do() {
        assert!((0..80).all(|width| render(Some(width)).contains("0.log.20260314-092653.gz")));
    }

    #[test]
    fn formats_give_way_by_whole_words() {
        assert_eq!(
            [17, 14, 13, 0].map(|width| shortened("klog goproxy text", width)),
            ["klog goproxy text", "klog goproxy …", "klog …", "klog …"]
        );
    }
}
