//! `logweir_parsers`

use std::fmt;
use std::fmt::Debug;
use std::hash::Hash;

use jiff::tz::TimeZone;
use logweir_parsers::{
    Assembler, Defaults, Entry, Field, Level, Lines, Parser, Reading, Record, Records, SURVEY_BYTES, Scratch, parse,
    parse_entries, parse_time, recognises,
};

const _: usize = SURVEY_BYTES;
fn assembler_new(defaults: Defaults) -> Assembler {
    Assembler::new(defaults)
}
fn assembler_set_reference(it: &mut Assembler, nanos: i64) {
    Assembler::set_reference(it, nanos)
}
fn assembler_resume_after(it: &mut Assembler, ts: i64) {
    Assembler::resume_after(it, ts)
}
fn assembler_survey(it: &mut Assembler, head: &[u8]) {
    Assembler::survey(it, head)
}
fn assembler_begin_part(it: &mut Assembler, part: usize, first_line: i64) {
    Assembler::begin_part(it, part, first_line)
}
fn assembler_join<'a>(it: &mut Assembler, lines: Lines<'a>, close: bool) -> Records<'a> {
    Assembler::join(it, lines, close)
}

fn records_for_each<'a>(it: Records<'a>, take: impl FnMut(usize, &Record<'_>)) {
    Records::for_each(it, take)
}

implements!(Defaults: Clone + Debug);
fields!(Defaults { year: Option<i16>, zone: Option<TimeZone>, reference: i64, max_record_bytes: usize, max_json_depth: usize, .. });
fn defaults_new(reference: i64) -> Defaults {
    Defaults::new(reference)
}
const _: usize = Defaults::MAX_RECORD_BYTES;
const _: usize = Defaults::MAX_JSON_DEPTH;

implements!(Entry<'static>: Clone + Copy + Debug + Default);
fields!(Entry as Entry<'a> { text: &'a [u8], received: Option<i64>, time: Option<&'a str>, instant: Option<i64>, partial: bool, stream: Option<&'a str>, host: Option<&'a str>, app: Option<&'a str>, pid: Option<i64>, namespace: Option<&'a str>, pod: Option<&'a str>, container: Option<&'a str>, level: Option<Level>, fields: &'a [Field<'a>] });
fn call_parse_entries(entries: &[Entry<'_>], defaults: &Defaults, take: impl FnMut(&Record<'_>)) {
    parse_entries(entries, defaults, take)
}

fn lines_scan<'a>(chunk: &'a [u8], scratch: &'a Scratch, defaults: &Defaults) -> Lines<'a> {
    Lines::scan(chunk, scratch, defaults)
}
fn call_recognises(line: &[u8]) -> bool {
    recognises(line)
}

fn call_parse(log: &[u8], defaults: &Defaults, take: impl FnMut(&Record<'_>)) {
    parse(log, defaults, take)
}
fn parser_new(defaults: Defaults) -> Parser {
    Parser::new(defaults)
}
fn parser_set_reference(it: &mut Parser, nanos: i64) {
    Parser::set_reference(it, nanos)
}
fn parser_skip_lines(it: &mut Parser, count: i64) {
    Parser::skip_lines(it, count)
}
fn parser_feed(it: &mut Parser, lines: &[u8], take: impl FnMut(&Record<'_>)) {
    Parser::feed(it, lines, take)
}
fn parser_flush(it: &mut Parser, take: impl FnMut(&Record<'_>)) {
    Parser::flush(it, take)
}

implements!(Level: Clone + Copy + Debug + PartialEq + Eq + PartialOrd + Ord + Hash);
fn level(it: Level) {
    match it {
        Level::Trace | Level::Debug | Level::Info | Level::Warn | Level::Error | Level::Fatal => {}
    }
}
fn level_as_str(it: Level) -> &'static str {
    Level::as_str(it)
}
fn level_from_name(name: &str) -> Option<Level> {
    Level::from_name(name)
}
fn level_from_syslog(severity: u8) -> Option<Level> {
    Level::from_syslog(severity)
}
const _: [Level; 6] = Level::ALL;
implements!(Level: fmt::Display);
implements!(Field<'static>: Clone + Copy + Debug + PartialEq + Eq);
fields!(Field as Field<'a> { key: &'a str, value: &'a str });
implements!(Reading: Clone + Copy + Debug + PartialEq + Eq);
fn reading(it: Reading) {
    match it {
        Reading::Recognised | Reading::Unknown | Reading::TooDeep => {}
        _ => {}
    }
}
implements!(Record<'static>: Clone + Copy + Debug + PartialEq + Eq);
fields!(Record as Record<'a> { ts: i64, ts_inferred: bool, level: Option<Level>, format: &'static str, host: Option<&'a str>, app: Option<&'a str>, pid: Option<i64>, namespace: Option<&'a str>, pod: Option<&'a str>, container: Option<&'a str>, stream: Option<&'a str>, section: Option<&'a str>, logger: Option<&'a str>, caller: Option<&'a str>, message: &'a str, fields: &'a [Field<'a>], repeats: i64, line: Option<i64>, seq: i64, raw: &'a str, reading: Reading, .. });
fn record_text<'a>(ts: i64, raw: &'a str) -> Record<'a> {
    Record::text(ts, raw)
}
fn record_field<'a>(it: &Record<'a>, key: &str) -> Option<&'a str> {
    Record::field(it, key)
}

implements!(Scratch: Default);
fn scratch_reset(it: &mut Scratch) {
    Scratch::reset(it)
}

fn call_parse_time(text: &str) -> Option<i64> {
    parse_time(text)
}
