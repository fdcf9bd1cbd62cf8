//! Go's error chains, which read `outer: middle: inner`.

/// What a caller adds after an error to say that it will try again.
const AFTERTHOUGHTS: [&str; 7] =
    [", requeuing", ", requeueing", ", will retry", "; will retry", ", retrying", "; retrying", ". Reconnecting"];

/// How deep an error may be quoted within errors.
const MAX_DEPTH: usize = 4;

/// The root cause in a chain of errors: its last clause that says something. A clause that is only a name or a
/// number keeps the one before it, and a quoted error is looked into. It works on templates too.
///
/// ```
/// # use logweir_patterns::innermost_error;
/// assert_eq!(innermost_error("sync failed: dial tcp 10.0.0.1:443: i/o timeout"), "i/o timeout");
/// assert_eq!(innermost_error("cannot start: unknown flag: --cni"), "unknown flag: --cni");
/// ```
pub fn innermost_error(text: &str) -> &str {
    let mut error = text.trim();
    for _ in 0..MAX_DEPTH {
        error = last_clause(without_afterthought(error));
        match error.strip_prefix('"').and_then(|rest| rest.strip_suffix('"')) {
            Some(inner) if says_something(inner) && !inner.replace("\\\"", "").contains('"') => error = inner.trim(),
            _ => break,
        }
    }
    error
}

fn without_afterthought(error: &str) -> &str {
    let ends_it = |at: &usize| *at > 0 && !error[*at..].contains(':');
    let cut = AFTERTHOUGHTS.iter().filter_map(|words| error.rfind(words)).filter(ends_it).min();
    &error[..cut.unwrap_or(error.len())]
}

/// Clauses are not split inside quotes or brackets.
fn last_clause(error: &str) -> &str {
    let bytes = error.as_bytes();
    let (mut best, mut start, mut depth, mut quoted) = (0, 0, 0_usize, false);
    for (at, &byte) in bytes.iter().enumerate() {
        match byte {
            b'"' if !bytes[..at].ends_with(b"\\") => quoted = !quoted,
            _ if quoted => {}
            b'(' | b'[' | b'{' => depth += 1,
            b')' | b']' | b'}' => depth = depth.saturating_sub(1),
            b' ' | b'\n' if depth == 0 && (bytes[..at].ends_with(b":") || bytes[..at].ends_with(b"desc =")) => {
                if says_something(&error[start..at - 1]) {
                    best = start;
                }
                start = at + 1;
            }
            _ => {}
        }
    }
    error[if says_something(&error[start..]) { start } else { best }..].trim()
}

/// Whether a clause has a word of its own, as `EOF` has and `"web-0"` has not.
fn says_something(clause: &str) -> bool {
    let is_word = |word: &str| word.len() > 1 && word.chars().all(char::is_alphabetic);
    clause.split_whitespace().any(|word| is_word(word.trim_end_matches([',', '.', ';', '!', ':'])))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn the_root_cause_is_found() {
        for (chain, root) in [
            ("no chain here", "no chain here"),
            ("", ""),
            ("read body: EOF", "EOF"),
            ("rpc error: code = Unavailable desc = etcdserver is down", "etcdserver is down"),
            ("error syncing 'a': at idx:0: no CIDRs left; none at all, requeuing", "no CIDRs left; none at all"),
            ("error syncing shop/a, requeuing: the object has been modified", "the object has been modified"),
            ("list APIs: stale discovery: metrics.k8s.io/v1beta1", "stale discovery: metrics.k8s.io/v1beta1"),
            ("Get <*>: request canceled (Client: timeout)", "request canceled (Client: timeout)"),
            ("start: exit status: <*>", "exit status: <*>"),
            (r#"bad flag: "a: b" is not an address"#, r#""a: b" is not an address"#),
            (r#"no such key: "tls""#, r#"no such key: "tls""#),
            (
                r#"connection error: desc = "transport: dial tcp [::1]:2379: connection refused". Reconnecting..."#,
                "connection refused",
            ),
        ] {
            assert_eq!(innermost_error(chain), root);
        }
    }

    proptest! {
        #[test]
        fn any_text_has_a_root_within_it(text in "(: |desc = |[\"\\\\()é:\n ]|ab|, retrying){0,20}") {
            let root = innermost_error(&text);
            prop_assert!(text.contains(root));
            prop_assert_eq!(root.is_empty(), text.trim().is_empty());
        }
    }
}
