//! What a file's name says: which log it is a rotation of, and what to call its writer.

use std::cmp::Reverse;

const COMPRESSED: [&str; 7] = [".gz", ".zst", ".zstd", ".xz", ".bz2", ".zip", ".gzip"];

/// The place of a file among the rotations of its log, oldest first.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Age {
    /// The digits of the date in its name.
    Dated(String),
    Numbered(Reverse<u32>),
    Live,
}

/// The name that the log had before it was rotated and compressed, and how old this file is.
pub(super) fn rotation(file_name: &str) -> (String, Age) {
    let name = COMPRESSED.iter().find_map(|ending| file_name.strip_suffix(ending)).unwrap_or(file_name);
    if let Some((stem, number)) = numbered(name) {
        return (stem.to_owned(), Age::Numbered(Reverse(number)));
    }
    if let Some((stem, date)) = dated(name) {
        return (stem.to_owned(), Age::Dated(date));
    }
    // The API server's audit log, and whatever else lumberjack rotates, has the date before the extension.
    match name.strip_suffix(".log").and_then(dated) {
        Some((stem, date)) => (format!("{stem}.log"), Age::Dated(date)),
        None => (name.to_owned(), Age::Live),
    }
}

/// `syslog.2`, but neither `10.0.0.2` nor `kubelet-1.24`.
fn numbered(name: &str) -> Option<(&str, u32)> {
    let (stem, number) = name.rsplit_once('.')?;
    let is_rotation = number.len() <= 4 && is_number(number) && stem.ends_with(|last: char| !last.is_ascii_digit());
    Some((stem, number.parse().ok().filter(|_| is_rotation)?))
}

/// `messages-20240131`, `0.log.20240131-235959`, `audit-2024-01-31T23-59-59.000`.
fn dated(name: &str) -> Option<(&str, String)> {
    let tail = name.trim_end_matches(|last: char| last.is_ascii_digit() || "-_.:TZ".contains(last)).len();
    let (at, _) = name.match_indices(['-', '.', '_']).find(|&(at, _)| at >= tail.max(1) && is_date(&name[at + 1..]))?;
    Some((&name[..at], name[at..].chars().filter(char::is_ascii_digit).collect()))
}

fn is_date(text: &str) -> bool {
    let text = text.as_bytes();
    text.starts_with(b"20") && (has_shape(text, "00000000") || has_shape(text, "0000-00-00"))
}

/// The kubelet's name for a rotation that it is still compressing, without the `.tmp`.
pub(super) fn being_compressed(path: &str) -> Option<&str> {
    let original = path.strip_suffix(".tmp")?;
    let original = original.strip_suffix(".gz").unwrap_or(original);
    dated(original).map(|_| original)
}

/// A file's name without rotation and extensions.
pub(super) fn component(file_name: &str) -> String {
    let (name, _) = rotation(file_name.strip_suffix(".tailed").unwrap_or(file_name));
    let mut name = name.as_str();
    while let Some((stem, extension)) = name.rsplit_once('.')
        && !stem.is_empty()
        && extension.bytes().all(|byte| byte.is_ascii_alphabetic())
    {
        name = stem;
    }
    name.to_owned()
}

/// The last extension before any rotation and compression, in lower case.
pub(super) fn extension(file_name: &str) -> String {
    rotation(file_name).0.rsplit_once('.').map(|(_, extension)| extension.to_ascii_lowercase()).unwrap_or_default()
}

/// Whether people would take the name for that of a log.
pub(super) fn is_log_name(file_name: &str) -> bool {
    const WHOLE_NAMES: [&str; 8] = ["messages", "syslog", "dmesg", "logs.txt", "log.txt", "log", "stdout", "stderr"];
    matches!(extension(file_name).as_str(), "log" | "out" | "err")
        || WHOLE_NAMES.contains(&rotation(file_name).0.as_str())
}

/// The command of kubectl's after which sos names a file, with `_` for each space and `=`.
pub(super) fn sos_command(file_name: &str) -> Option<String> {
    let is_kubectl = file_name.starts_with("kubectl_") || file_name.starts_with("oc_");
    let is_listing = file_name.contains("_get_") || file_name.contains("_describe_");
    (is_kubectl && is_listing).then(|| file_name.replace("_true", "").replace('_', " "))
}

/// The path of one of klog's files without its severity. Each has the records of the higher severities too.
pub(super) fn without_severity(path: &str) -> Option<&str> {
    [".INFO", ".WARNING", ".ERROR", ".FATAL"].into_iter().find_map(|severity| path.strip_suffix(severity))
}

pub(super) fn is_number(text: &str) -> bool {
    !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit())
}

/// Whether `text` begins like `shape`, in which `0` is any digit, `a` any letter and `?` any byte.
pub(super) fn has_shape(text: &[u8], shape: &str) -> bool {
    text.len() >= shape.len()
        && text.iter().zip(shape.bytes()).all(|(byte, wanted)| match wanted {
            b'0' => byte.is_ascii_digit(),
            b'a' => byte.is_ascii_alphabetic(),
            b'?' => true,
            _ => *byte == wanted,
        })
}

/// The name that a log had before it was rotated and compressed.
pub fn live_name(name: &str) -> String {
    rotation(name).0
}
