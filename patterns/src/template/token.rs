//! Tells a word that belongs to the message from one that varies: a number, an address, a path, a generated name.

use std::ops::Range;

use wide::u8x16;

pub(super) const LETTER: u8 = 1;
pub(super) const DIGIT: u8 = 1 << 1;
const DASH: u8 = 1 << 2;
const DOT: u8 = 1 << 3;
const SLASH: u8 = 1 << 4;
const AT: u8 = 1 << 5;
const JOINER: u8 = 1 << 6;
/// May open a string, a struct, a list or a value, or is a control character.
pub(super) const SYNTAX: u8 = 1 << 7;

/// The bytes that tokens are made of.
pub(super) const TOKEN: u8 = !SYNTAX;
/// A token without one of these is never variable.
pub(super) const SUSPECT: u8 = DIGIT | DASH | DOT | SLASH | AT;

static CLASSES: [u8; 256] = {
    let mut classes = [0; 256];
    let mut byte = 0;
    while byte < 128_u8 {
        classes[byte as usize] = match byte {
            b'a'..=b'z' | b'A'..=b'Z' => LETTER,
            b'0'..=b'9' => DIGIT,
            b'-' => DASH,
            b'.' => DOT,
            b'/' => SLASH,
            b'@' => AT,
            b'_' | b'+' | b'%' | b'~' => JOINER,
            b'"' | b'\'' | b'`' | b'{' | b'[' | b'=' | b':' | b'\\' | 0..0x20 | 0x7f => SYNTAX,
            _ => 0,
        };
        byte += 1;
    }
    classes
};

#[inline]
pub(super) fn class(byte: u8) -> u8 {
    CLASSES[usize::from(byte)]
}

/// The place of the first byte of one of `classes`.
#[inline(always)]
pub(super) fn find_class(text: &[u8], classes: u8) -> Option<usize> {
    let mut at = 0;
    // Most of a message is letters and spaces, which are passed over sixteen at a time.
    while classes & LETTER == 0
        && let Some(block) = text[at..].first_chunk()
    {
        let block = u8x16::from_array(*block);
        let from_a = (block | u8x16::splat(0x20)) - u8x16::splat(b'a');
        let is_prose = from_a.min(u8x16::splat(25)).simd_eq(from_a) | block.simd_eq(u8x16::splat(b' '));
        let mut others = !is_prose.to_bitmask() as u16;
        while others != 0 {
            let place = at + others.trailing_zeros() as usize;
            if class(text[place]) & classes != 0 {
                return Some(place);
            }
            others &= others - 1;
        }
        at += 16;
    }
    text[at..].iter().position(|&byte| class(byte) & classes != 0).map(|skipped| at + skipped)
}

/// Words with a digit that name a technology and not an instance.
#[rustfmt::skip]
const TERMS: [&[u8]; 36] = [
    b"amd64", b"arm64", b"base64", b"cgroup2", b"corev1", b"ec2", b"ext3", b"ext4", b"float64", b"http2", b"int32",
    b"int64", b"ip6tables", b"ipv4", b"ipv6", b"k0s", b"k3s", b"k8s", b"md5", b"metav1", b"nfs4", b"oauth2",
    b"overlay2", b"rke2", b"route53", b"s3", b"sha1", b"sha256", b"sha512", b"ssh2", b"tcp4", b"tcp6", b"udp4",
    b"udp6", b"utf8", b"x509",
];

/// Words with a slash that are neither a path nor `namespace/name`.
const COMPOUNDS: [&[u8]; 7] = [b"i/o", b"input/output", b"net/http", b"fork/exec", b"and/or", b"read/write", b"n/a"];

/// Words after which a name is to be expected.
#[rustfmt::skip]
const NAME_LABELS: [&[u8]; 20] = [
    b"claim", b"container", b"cronjob", b"daemonset", b"deployment", b"host", b"hostname", b"id", b"image", b"job",
    b"lookup", b"name", b"namespace", b"node", b"nodename", b"pod", b"service", b"statefulset", b"user", b"volume",
];

/// What the token around a byte turned out to be.
#[derive(Debug)]
pub(super) enum Token {
    /// It belongs to the message, and ends here.
    Fixed(usize),
    Variable(Range<usize>),
}

/// Reads the token that holds the byte at `at`. Nothing before `floor` is part of it.
#[inline]
pub(super) fn read(text: &[u8], floor: usize, at: usize) -> Token {
    let start = at - text[floor..at].iter().rev().take_while(|&&byte| class(byte) & TOKEN != 0).count();
    let end = run_end(text, at);
    let word = trim_dots(&text[start..end]);
    if is_variable(word, &text[..start]) {
        Token::Variable(extend_back(text, floor, start)..extend(text, start, end))
    } else {
        Token::Fixed(end)
    }
}

#[inline]
pub(super) fn run_end(text: &[u8], from: usize) -> usize {
    from + text[from..].iter().take_while(|&&byte| class(byte) & TOKEN != 0).count()
}

pub(super) fn trim_dots(mut word: &[u8]) -> &[u8] {
    while let [rest @ .., b'.'] = word {
        word = rest;
    }
    word
}

fn is_variable(word: &[u8], before: &[u8]) -> bool {
    match word {
        [b'0'..=b'9', ..] | [b'/', _, ..] => return true,
        // The name of a flag.
        [b'-', b'-', b'a'..=b'z', ..] => return false,
        _ => {}
    }
    let classes = word.iter().fold(0, |classes, &byte| classes | class(byte));
    let has = |class: u8| classes & class != 0;
    if !has(SUSPECT) || !has(LETTER | DIGIT) {
        return false;
    }
    has(AT)
        || has(DIGIT) && word.split(|byte| !byte.is_ascii_alphanumeric()).any(is_serial)
        || has(SLASH) && !is_compound(word)
        || has(DASH) && word.split(|&byte| byte == b'-').skip(1).any(is_generated)
        || has(DOT) && is_host(word)
        || has(DASH | DOT) && is_lower_name(word) && before.strip_suffix(b" ").is_some_and(ends_with_name_label)
}

/// Whether a run of letters and digits has a digit that tells one instance from another.
fn is_serial(part: &[u8]) -> bool {
    part.iter().any(u8::is_ascii_digit)
        && !is_api_version(part)
        && !TERMS.iter().any(|term| term.eq_ignore_ascii_case(part))
}

/// `v1`, `v2beta1`.
fn is_api_version(part: &[u8]) -> bool {
    match part {
        [b'v', b'1'..=b'9'] => true,
        [b'v', b'1'..=b'9', stage @ .., b'1'..=b'9'] => stage == b"alpha" || stage == b"beta",
        _ => false,
    }
}

/// `i/o`, `Add/Delete`, `apps/v1`, or a CoreDNS plugin.
fn is_compound(word: &[u8]) -> bool {
    let mut parts = word.split(|&byte| byte == b'/');
    let (Some(first), Some(second), None) = (parts.next(), parts.next(), parts.next()) else { return false };
    let is_capitalised = |part: &[u8]| part.first().is_some_and(u8::is_ascii_uppercase);
    is_api_version(second)
        || is_capitalised(first) && is_capitalised(second)
        || first == b"plugin"
        || COMPOUNDS.contains(&word)
}

/// A random suffix that happens to lack digits. Kubernetes makes them without vowels, and other tools in hex.
fn is_generated(part: &[u8]) -> bool {
    let all_of = |letters: &[u8]| part.iter().all(|byte| letters.contains(byte));
    part.len() >= 5 && part != b"https" && (all_of(b"bcdfghjklmnpqrstvwxz") || all_of(b"abcdef"))
}

fn is_lower_name(word: &[u8]) -> bool {
    word.first().is_some_and(u8::is_ascii_lowercase)
        && word.iter().all(|&byte| byte.is_ascii_lowercase() || class(byte) & (DIGIT | DASH | DOT) != 0)
}

/// A DNS name, but not an API group, a file or a systemd unit.
fn is_host(word: &[u8]) -> bool {
    const DOMAINS: [&[u8]; 8] = [b"com", b"net", b"org", b"io", b"dev", b"local", b"internal", b"svc"];
    let mut labels = word.rsplit(|&byte| byte == b'.');
    let is_domain = labels.next().is_some_and(|last| DOMAINS.contains(&last));
    (is_domain || labels.count() >= 2) && is_lower_name(word) && !word.ends_with(b"k8s.io")
}

/// The letters that `text` ends with, if they are few enough to be a label.
pub(super) fn last_word(text: &[u8]) -> &[u8] {
    &text[text.len() - text.iter().rev().take(12).take_while(|byte| byte.is_ascii_alphabetic()).count()..]
}

pub(super) fn ends_with_name_label(text: &[u8]) -> bool {
    let word = last_word(text);
    NAME_LABELS.iter().any(|label| label.eq_ignore_ascii_case(word))
}

/// Takes in a URL's scheme, and the groups of an IPv6 or MAC address that have no digit.
fn extend_back(text: &[u8], floor: usize, mut start: usize) -> usize {
    while let Some(before) = text[floor..start].strip_suffix(b":") {
        let word = last_word(before);
        let is_group = matches!(word.len(), 2 | 4) && word.iter().all(u8::is_ascii_hexdigit);
        let is_double_colon = word.is_empty() && (before.ends_with(b":") || text[start] == b':');
        if !is_group && !is_double_colon && !text[start..].starts_with(b"//") {
            break;
        }
        start -= word.len() + 1;
    }
    start
}

/// Takes in what follows a variable token without a space: a port, the rest of a time or URL, a unit.
pub(super) fn extend(text: &[u8], start: usize, mut end: usize) -> usize {
    let mut is_url = text[start..].starts_with(b"/");
    loop {
        let joint = match text[end..] {
            [b':', b':', ..] => 2,
            [b':', next, ..] if class(next) & TOKEN != 0 => 1,
            [b'?' | b'&' | b'#' | b'=' | b'*' | b'$', ..] if is_url => 1,
            [b',', next, ..] if is_url && class(next) & TOKEN != 0 => 1,
            // The other end of a connection; the dash of the arrow is already taken.
            [b'>', ..] if text[..end].ends_with(b"-") => 1,
            // Padding of base64.
            [b'=', b'=', ..] => 2,
            // Both spellings of µ.
            [0xc2, 0xb5, ..] | [0xce, 0xbc, ..] => 2,
            _ => break,
        };
        is_url |= text[end + joint..].starts_with(b"/");
        end = run_end(text, end + joint);
    }
    start + trim_dots(&text[start..end]).len()
}
