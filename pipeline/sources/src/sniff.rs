//! Tells logs from other files by how they begin. The name decides only where the content cannot.

use encoding_rs::{Encoding, UTF_16BE, UTF_16LE};
use logweir_objects::KubectlLines;
use memchr::memmem;

use super::archive::Format;
use super::codec::Codec;
use super::layout::origin_of;
use super::minikube::Section;
use super::names::{self, has_shape};
use crate::envelope::starts_with_time;
use crate::place::{Place, split_last};

/// How many lines are looked at.
const SAMPLE_LINES: usize = 200;

const MAGICS: [(&[u8], &str); 14] = [
    (
        super::journal::MAGIC,
        "a binary journal of an unknown kind; try: journalctl --file FILE -o json --all > journal.log",
    ),
    (b"\x7fELF", "a program or a core dump"),
    (b"PAR1", "a Parquet file"),
    (b"%PDF-", "a PDF document"),
    (b"\x89PNG", "an image"),
    (b"\xff\xd8\xff", "an image"),
    (b"SQLite format 3\0", "a database"),
    (b"\0\x05\x16\x07", "macOS file metadata"),
    (b"\xd4\xc3\xb2\xa1", "a packet capture"),
    (b"\x0a\x0d\x0d\x0a", "a packet capture"),
    (b"ElfFile\0", "a Windows event log; export it as text with: wevtutil qe FILE /lf /f:text"),
    (b"7z\xbc\xaf\x27\x1c", "a 7z archive; unpack it with: 7z x FILE"),
    (b"Rar!\x1a\x07", "a RAR archive; unpack it with: unrar x FILE"),
    (b"\x04\x22\x4d\x18", "lz4 data; unpack it with: lz4 -d FILE"),
];

/// Extensions of files that are read only if they are full of log lines.
const OTHER_EXTENSIONS: [&str; 33] = [
    "yaml",
    "yml",
    "toml",
    "ini",
    "conf",
    "cfg",
    "config",
    "conflist",
    "properties",
    "env",
    "service",
    "rules",
    "repo",
    "html",
    "htm",
    "xml",
    "svg",
    "css",
    "js",
    "ts",
    "sh",
    "py",
    "go",
    "rs",
    "c",
    "h",
    "md",
    "rst",
    "pem",
    "crt",
    "key",
    "pub",
    "lock",
];

/// Folders of bundles that hold settings and command output, with a log here and there.
const OTHER_FOLDERS: [&str; 18] = [
    "etc",
    "proc",
    "sys",
    "usr",
    "lib",
    "boot",
    "run",
    "extra",
    "sos_commands",
    "sos_strings",
    "sos_reports",
    "cluster-resources",
    "cluster-scoped-resources",
    "host-collectors",
    "etcd_info",
    "monitoring",
    "network_logs",
    "pod_network_connectivity_check",
];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Verdict {
    Log,
    /// Logs between the markers of `kubectl cluster-info dump` or `minikube logs`, kubectl's text, or objects
    /// among other lines.
    Dump,
    /// Kubernetes objects in JSON or YAML, which may be Events, or the beginning of a dump.
    Objects,
    NoLog(&'static str),
}

/// Whether a file that was met in a folder, and begins with `head`, is a log in plain text.
pub fn is_plain_log(path: &str, head: &[u8]) -> bool {
    let input_len = split_last(path).0.len();
    let place = Place { name: String::new(), path: path.to_owned(), input_len, named: false, modified: 0, depth: 0 };
    !is_packed(head)
        && binary(head, &place).is_none()
        && judge(head, &place, origin_of(path).container.is_some()) == Verdict::Log
}

/// Whether a file that begins with `head` has to be unpacked or decoded before it has lines, if it has any.
pub fn is_packed(head: &[u8]) -> bool {
    let is_binary = || MAGICS.iter().any(|(magic, _)| head.starts_with(magic)) || head.starts_with(b"LPKSHHRH");
    Codec::detect(head).is_some()
        || Format::detect(head).is_some()
        || utf16(head).is_some()
        || has_bare_returns(head)
        || is_binary()
}

/// UTF-16, with a byte order mark or, without one, by the NUL beside each ASCII character.
pub(super) fn utf16(head: &[u8]) -> Option<&'static Encoding> {
    match head {
        [0xff, 0xfe, ..] => return Some(UTF_16LE),
        [0xfe, 0xff, ..] => return Some(UTF_16BE),
        _ => {}
    }
    let (pairs, _) = head[..head.len().min(1024)].as_chunks::<2>();
    let is_text = |byte: u8| byte.is_ascii_graphic() || byte.is_ascii_whitespace();
    let mostly =
        |at: usize| pairs.iter().filter(|pair| is_text(pair[at]) && pair[1 - at] == 0).count() * 2 > pairs.len();
    [UTF_16LE, UTF_16BE].into_iter().enumerate().find(|&(at, _)| mostly(at)).map(|(_, encoding)| encoding)
}

/// Whether lines end in a carriage return alone, as some serial consoles and old editors save them.
pub(super) fn has_bare_returns(head: &[u8]) -> bool {
    !head.contains(&b'\n') && head.trim_ascii_end().contains(&b'\r')
}

/// What a file is, if it is not text. `head` is neither compressed nor UTF-16.
pub(super) fn binary(head: &[u8], place: &Place) -> Option<&'static str> {
    if let Some((_, what)) = MAGICS.iter().find(|(magic, _)| head.starts_with(magic)) {
        return Some(what);
    }
    // These are sparse, and can seem to be terabytes of NULs.
    let (name, _) = names::rotation(place.file_name());
    if ["lastlog", "faillog", "tallylog", "wtmp", "btmp"].contains(&name.as_str()) && head.contains(&0) {
        return Some("binary login records");
    }
    // A run of NULs, as a crash leaves it, counts once.
    let nul_runs = memchr::memchr_iter(0, head).filter(|&at| at == 0 || head[at - 1] != 0).count();
    let controls = head.iter().filter(|byte| matches!(byte, 1..=6 | 14..=26 | 28..=31)).count();
    let filled = head.len() - memchr::memchr_iter(0, head).count();
    if (nul_runs.saturating_sub(1) + controls) * 32 <= filled {
        return None;
    }
    let in_log_lines: usize = lines(head).filter(|line| starts_with_time(line)).map(<[u8]>::len).sum();
    let is_damaged_log = in_log_lines * 4 > filled || in_log_lines > 0 && names::is_log_name(place.file_name());
    (!is_damaged_log).then_some("binary data")
}

/// What a text is. `from_container` says that the layout has a container's log at this place.
pub(super) fn judge(head: &[u8], place: &Place, from_container: bool) -> Verdict {
    let text = head.strip_prefix(b"\xef\xbb\xbf").unwrap_or(head);
    if from_container {
        return Verdict::Log;
    }
    if lines(text).any(|line| line.starts_with(super::dump::START)) || is_of_minikube(text) {
        return Verdict::Dump;
    }
    if place.folders_in_input().any(|folder| folder == "sos_logs") {
        return Verdict::NoLog("sos's own log");
    }
    let sample: Vec<&[u8]> = lines(text).take(SAMPLE_LINES).collect();
    let has_several_logs = || lines(text).filter_map(super::dump::Writer::of_command).nth(1).is_some();
    let is_pasted_list = || {
        (has_pasted_list(text, place) || has_kubectl_text(text, place) || has_several_logs()).then_some(Verdict::Dump)
    };
    document(text, &sample, place).or_else(is_pasted_list).unwrap_or_else(|| loose_text(text, &sample, place))
}

fn is_of_minikube(text: &[u8]) -> bool {
    lines(text).filter_map(Section::begun_by).any(|it| it.is_telling())
}

/// Whether a table or a description of kubectl's is among the lines.
fn has_kubectl_text(text: &[u8], place: &Place) -> bool {
    // A script may print tables into its log as it goes, and those tell nothing of how things ended.
    let is_log = names::is_log_name(place.file_name());
    let mut lines =
        lines(text).take_while(|line| !is_log || !is_log_line(line)).map(String::from_utf8_lossy).peekable();
    while let Some(line) = lines.next() {
        if KubectlLines::begins(&line, lines.peek().map_or("", |next| next)) {
            return true;
        }
    }
    false
}

/// Whether a dump or Events stand among other lines, such as the prompt that they were copied with.
fn has_pasted_list(text: &[u8], place: &Place) -> bool {
    let has_object = lines(text).any(|line| line == b"{" || line.starts_with(b"apiVersion: "));
    let has_key = |keys: &[&str]| {
        lines(text).any(|line| keys.iter().any(|key| line.trim_ascii_start().starts_with(key.as_bytes())))
    };
    // A program may well print an Event in its log, where it is then a part of a record.
    let has_events = || !names::is_log_name(place.file_name()) && has_key(&["\"involvedObject\":", "involvedObject:"]);
    let follows_command =
        || lines(text).next().is_some_and(|line| KubectlLines::default().takes(&String::from_utf8_lossy(line)));
    let is_pasted = || place.named && !names::is_log_name(place.file_name()) && has_key(&["kind: ", "\"kind\": "]);
    // A Secret that is read as an object leaves its data behind.
    let has_telling_kind = || has_key(&["\"kind\": \"NodeList\"", "\"kind\": \"Secret\"", "kind: Secret"]);
    has_object && (has_telling_kind() || has_events() || is_pasted() || follows_command())
}

fn lines(text: &[u8]) -> impl Iterator<Item = &[u8]> {
    text.split(|&byte| byte == b'\n' || byte == 0).map(<[u8]>::trim_ascii_end).filter(|line| !line.is_empty())
}

fn contains(text: &[u8], part: &str) -> bool {
    memmem::find(text, part.as_bytes()).is_some()
}

/// The verdict on a text that is one JSON, YAML or XML document, a script or a certificate.
fn document(text: &[u8], sample: &[&[u8]], place: &Place) -> Option<Verdict> {
    let first = sample.first()?.trim_ascii_start();
    // A manifest quotes log lines only indented; at the margin they mean a paste or a log that prints its settings.
    let has_log_lines = || lines(text).any(|line| !line[0].is_ascii_whitespace() && starts_with_time(line));
    let verdict = if is_json_document(first, sample.len(), place) {
        json_document(text, place)
    } else if is_manifest(sample) {
        Verdict::Objects
    } else if names::is_log_name(place.file_name()) {
        return None;
    } else if first.starts_with(b"#!/") {
        Verdict::NoLog("a script")
    } else if first.starts_with(b"-----BEGIN ") {
        Verdict::NoLog("a certificate or a key")
    } else if [&b"<?xml"[..], b"<!DOCTYPE", b"<!doctype", b"<html"].iter().any(|start| first.starts_with(start)) {
        Verdict::NoLog("an HTML or XML document")
    } else {
        return None;
    };
    (!has_log_lines()).then_some(verdict)
}

/// JSON that is spread over lines, or all in one line, as against one record on each line.
fn is_json_document(first: &[u8], lines: usize, place: &Place) -> bool {
    if matches!(first, b"{" | b"[" | b"[{" | b"[]" | b"{}" | b"null") {
        return true;
    }
    let start = &first[..first.len().min(512)];
    if first.starts_with(b"{") && first.ends_with(b"[") && contains(start, "\"items\"") {
        return true;
    }
    let is_object =
        contains(start, "\"apiVersion\"") && (contains(start, "\"items\"") || contains(start, "\"metadata\""));
    let is_object = is_object
        || contains(start, "\"metadata\":{\"name\"")
        || first.starts_with(b"{\"items\":[") && contains(start, "\"lastTimestamp\"")
        || contains(start, "\"data\":{\"groups\"")
        || contains(start, "\"alertname\"") && first.starts_with(b"[");
    let is_data = || names::extension(place.file_name()) == "json" && !has_message(first);
    lines == 1 && (first.starts_with(b"{\"") || first.starts_with(b"[{")) && (is_object || is_data())
}

fn has_message(text: &[u8]) -> bool {
    ["\"msg\"", "\"message\"", "\"MESSAGE\"", "\"log\"", "\"auditID\""].iter().any(|key| contains(text, key))
}

fn json_document(text: &[u8], place: &Place) -> Verdict {
    let is_kubernetes = contains(text, "\"metadata\"") && !contains(text, "\"msg\"")
        || contains(text, "\"apiVersion\"")
        || contains(text, "\"selfLink\"");
    let has_alerts = contains(text, "\"alertname\"") || contains(text, "\"groups\"") && contains(text, "\"rules\"");
    let has_events = contains(text, "\"items\"") && contains(text, "\"lastTimestamp\"");
    if (is_kubernetes || has_events || has_alerts && !names::is_log_name(place.file_name()))
        && !contains(text, "\"auditID\"")
    {
        Verdict::Objects
    } else if names::is_log_name(place.file_name()) || place.named && has_message(text) {
        Verdict::Log
    } else {
        Verdict::NoLog("a JSON document")
    }
}

fn is_manifest(sample: &[&[u8]]) -> bool {
    let mut content = sample.iter().filter(|line| !line.starts_with(b"#") && !line.starts_with(b"---"));
    let keys = [&b"apiVersion:"[..], b"kind:", b"items:", b"metadata:", b"- apiVersion:", b"- kind:"];
    content.next().is_some_and(|first| keys.iter().any(|key| first.starts_with(key)))
}

/// The verdict on lines of text: the less the name and the place suggest a log, the more the lines must.
fn loose_text(text: &[u8], sample: &[&[u8]], place: &Place) -> Verdict {
    let extension = names::extension(place.file_name());
    let is_other_kind = OTHER_EXTENSIONS.contains(&extension.as_str());
    if names::is_log_name(place.file_name()) || place.named && !is_other_kind {
        return Verdict::Log;
    }
    let log_lines = sample.iter().filter(|line| is_log_line(line)).count();
    let among_settings = place.folders_in_input().any(|folder| OTHER_FOLDERS.contains(&folder));
    let is_log = if place.named || extension == "md" && !is_about_software(place) {
        log_lines > 0
    } else if is_other_kind {
        log_lines * 2 > sample.len()
    } else if among_settings && sample.len() == 1 {
        // As the output of `date` shows, one time alone makes no log.
        logweir_parsers::recognises(sample[0])
    } else if among_settings {
        log_lines * 10 > sample.len() || log_lines > 0 && contains(place.file_name().as_bytes(), "journalctl")
    } else {
        log_lines > 0 || place.folders_in_input().any(|folder| folder == "log") || could_be_log(text, place)
    };
    match (is_log, is_other_kind) {
        (true, _) => Verdict::Log,
        (false, true) => Verdict::NoLog("settings, code or documentation"),
        (false, false) => Verdict::NoLog("text without log lines"),
    }
}

/// Text of an unknown format that has a time of day, tells of trouble, or is one JSON object after another.
fn could_be_log(text: &[u8], place: &Place) -> bool {
    const WORDS: [&str; 8] = ["error", "warn", "fail", "fatal", "panic", "exception", "info ", "debug "];
    let has_time = memchr::memchr_iter(b':', text).any(|at| has_shape(&text[at.saturating_sub(2)..], "00:00:00"));
    let lower = text.to_ascii_lowercase();
    !is_about_software(place)
        && (has_time || text.starts_with(b"{\"") || WORDS.iter().any(|word| contains(&lower, word)))
}

fn is_about_software(place: &Place) -> bool {
    ["README", "LICENSE", "NOTICE", "CHANGELOG"].iter().any(|name| place.file_name().starts_with(name))
}

fn is_log_line(line: &[u8]) -> bool {
    starts_with_time(line) || logweir_parsers::recognises(line)
}
