//! What holds for any bytes. The property tests and the fuzz targets share it.

use logweir_parsers::{Assembler, Defaults, Entry, Lines, Record, Scratch, parse, parse_entries};

/// Every line that is not blank stands in the `raw` of one record, or is divided between two that begin on it.
pub(crate) fn no_line_is_lost(log: &[u8], defaults: &Defaults) {
    let mut written: Vec<String> = log.split(|&byte| byte == b'\n').map(as_written).collect();
    let mut raws = Vec::new();
    parse(log, defaults, |record| raws.push((record.seq, record.line.unwrap() as usize, record.raw.to_owned())));
    raws.sort();
    // First lines go first: a record's further lines are then the only ones left that can be its own.
    let mut further = Vec::new();
    for (_, line, raw) in raws.iter().rev() {
        let mut lines = raw.split('\n');
        let first = lines.next().unwrap_or_default();
        let before = written[line - 1].strip_suffix(first).unwrap_or_else(|| panic!("line {line} is not {first:?}"));
        written[line - 1] = before.to_owned();
        further.extend(lines.map(str::to_owned));
    }
    for lines in [&mut written, &mut further] {
        lines.retain(|line| !line.trim_ascii().is_empty());
        lines.sort();
    }
    assert_eq!(written, further);
}

fn as_written(line: &[u8]) -> String {
    let mut text = String::new();
    for chunk in line.strip_suffix(b"\r").unwrap_or(line).utf8_chunks() {
        text.push_str(chunk.valid());
        text.extend(chunk.invalid().iter().map(|byte| format!("\\x{byte:02x}")));
    }
    text.strip_prefix('\u{feff}').unwrap_or(&text).to_owned()
}

/// The records are the same when every line is a chunk of its own.
pub(crate) fn chunks_do_not_matter(log: &[u8], defaults: &Defaults) {
    let shown = |record: &Record<'_>| (record.seq, format!("{record:?}"));
    let (mut whole, mut cut) = (Vec::new(), Vec::new());
    parse(log, defaults, |record| whole.push(shown(record)));
    let mut assembler = Assembler::new(defaults.clone());
    assembler.survey(log);
    let mut scratch = Scratch::default();
    for line in log.split_inclusive(|&byte| byte == b'\n').chain([&b""[..]]) {
        scratch.reset();
        let records = assembler.join(Lines::scan(line, &scratch, defaults), line.is_empty());
        records.for_each(|_, record| cut.push(shown(record)));
    }
    whole.sort();
    cut.sort();
    assert_eq!(whole, cut);
}

/// A collector's entries, which 0xFF separates here and which may hold newlines, all end in some record.
pub(crate) fn no_entry_is_lost(bytes: &[u8], defaults: &Defaults) {
    let entries: Vec<_> = (bytes.split(|&byte| byte == 0xff))
        .map(|text| Entry {
            text,
            partial: text.len() % 5 == 0,
            pod: (text.len() % 3 == 0).then_some("pod"),
            app: (text.len() % 7 == 0).then_some("app"),
            received: text.first_chunk().map(|bytes| i64::from_le_bytes(*bytes)),
            instant: text.last_chunk().map(|bytes| i64::from_le_bytes(*bytes)),
            ..Entry::default()
        })
        .collect();
    let letters = |text: &[u8]| text.iter().filter(|byte| byte.is_ascii_uppercase()).count();
    let mut kept = 0;
    parse_entries(&entries, defaults, |record| kept += letters(record.raw.as_bytes()));
    assert_eq!(kept, letters(bytes));
}
