//! Masks secrets in text that is about to be shared.

use std::borrow::Cow;
use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;

const REDACTED: &str = "[redacted]";

/// How the names of keys, flags and variables that hold a secret end.
const KEY: &str = "(?:pass(?:word|wd|phrase)|[_.-]pass|[_.-]pwd|token|secret[_-]?id|credentials?|cookie|\
    (?:api|access|account|secret|private|signing|encryption|license|master|certificate)[_-]?key|key[_-]data|\
    [a-z][_.-]secret|(?:client|app|api|shared|jwt|webhook)secret|dockerconfigjson|dockercfg)";

/// A value in quotes, which may themselves be escaped, or up to the next delimiter. A cut-off line may lack the
/// closing quote.
const VALUE: &str = r#"(?:"((?:[^"\\\n]|\\.)+)|\\+"((?:[^"\\\n]|\\+[^"\\\n])+)|'([^'\n]+)|([^\s"'\\{\[][^\s"'\\]*))"#;

/// In each pattern, the group that takes part in the match is the secret.
static PATTERNS: LazyLock<Vec<Regex>> = LazyLock::new(|| {
    let assigned = r#"(?:\\*["'])?\s?(?:=>|[:=])[ \t]*(?:\[\]string\{|\[)?"#;
    let patterns = [
        format!("(?i){KEY}{assigned}{VALUE}"),
        format!(r"(?i)(?:^|\s)--?[a-z0-9-]*{KEY} +{VALUE}"),
        // An environment variable in a pod's spec, as JSON or as Go prints it.
        format!(r#"(?i){KEY}[\\"]*, ?[\\"]*value[\\"]*: ?{VALUE}"#),
        // A bare `secret` is more often the name of a Secret, so here the value must look random.
        r#"(?i)(?-u:\b)(?:secret|auth|pwd|pass|key)[\\"']*[:=] ?[\\"']*([a-z0-9+_]{16,}[a-z0-9+/_=-]*)"#.to_owned(),
        format!(r#"(?i)authorization{assigned}[\\"']*(?:(?:bearer|basic|token|negotiate) +)?([^\s"'\\,\]]{{6,}})"#),
        r"(?i)(?-u:\b)bearer +([a-z0-9._~+/-]{16,}=*)".to_owned(),
        // ODBC and JDBC connection strings, curl's user, and XML.
        r#"(?i);\s?pwd=([^\s;"'\\]+)"#.to_owned(),
        r#"(?:^|\s)(?:-u|--user|--proxy-user)[ =]+["']?[^\s:"']+:([^\s"'0-9][^\s"']*)"#.to_owned(),
        format!(r"(?i)<[a-z0-9:_.-]*{KEY}>([^<]+)</"),
        r#"(?i)cookie: *([^\s=]+=[^"'\\\n]+)"#.to_owned(),
        // Credentials in a URL, in a Go database address, and in a signed URL.
        r#"://([^\s/"'?]+)@"#.to_owned(),
        r#"://[^\s/:@"']+:([^\s@"'0-9][^\s@"']*)@"#.to_owned(),
        r#"[^\s:"'=]:([^\s"'/:]+)@(?:tcp|unix)\("#.to_owned(),
        r#"(?i)(?:[?&]|\\u0026)(?:sig|signature|x-amz-signature|x-goog-signature|key|code)=([^\s&"'\\]+)"#.to_owned(),
        r"hooks\.slack\.com/services/([A-Za-z0-9/]+)".to_owned(),
        r"(?s)-----BEGIN [A-Z ]*PRIVATE KEY(?: BLOCK)?-----(.+?)(?:-----END|$)".to_owned(),
        // Tokens that are known by their shape: JWT, a PEM block in base64, AWS, GitHub, GitLab, Slack, Google,
        // OpenShift, Vault, k3s, and API keys of the `sk-` kind.
        r"(eyJ[A-Za-z0-9_-]{8,}\.[A-Za-z0-9_.-]{8,}|LS0tLS1CRUdJTi[A-Za-z0-9+/=]{20,}|(?:AKIA|ASIA)[A-Z0-9]{16})".to_owned(),
        r"(?-u:\b)((?:gh[pousr]_|github_pat_|glpat-|xox[abeprs]-|AIza|ya29\.|sha256~|hv[sb]\.|sk_live_)[A-Za-z0-9_-]{16,})"
            .to_owned(),
        r"(?-u:\b)(K10[0-9a-f]{64}::[^\s\x22']+|sk-(?:[a-z0-9]+-){0,2}[A-Za-z0-9_]{20,}[A-Za-z0-9_-]*)".to_owned(),
    ];
    patterns.iter().map(|pattern| Regex::new(pattern).expect("the tests compile each pattern")).collect()
});

/// The text with passwords, tokens, private keys and credentials in URLs replaced by `[redacted]`.
///
/// It goes by the names of keys and the shapes of well-known tokens, so a secret with neither stays. Redact before
/// you shorten a text: a cut can take away what gives a secret away.
pub fn redact(text: &str) -> Cow<'_, str> {
    let mut secrets: Vec<Range<usize>> = Vec::new();
    for captures in PATTERNS.iter().flat_map(|pattern| pattern.captures_iter(text)) {
        if let Some(value) = captures.iter().skip(1).flatten().next() {
            secrets.extend(secret_in(text, captures.get_match().start(), value.range()));
        }
    }
    if secrets.is_empty() {
        return Cow::Borrowed(text);
    }
    secrets.sort_by_key(|secret| secret.start);
    let mut masked = String::with_capacity(text.len());
    let mut done = 0;
    for secret in secrets {
        if secret.start >= done {
            masked.push_str(&text[done..secret.start]);
            masked.push_str(REDACTED);
        }
        done = done.max(secret.end);
    }
    masked.push_str(&text[done..]);
    Cow::Owned(masked)
}

/// The part of a matched value to hide, if any. `start` is where the match, with its key, begins.
fn secret_in(text: &str, start: usize, value: Range<usize>) -> Option<Range<usize>> {
    let (key, mut secret) = (&text[start..value.start], &text[value.clone()]);
    // A mask from an earlier pass, whose brackets the pattern may have taken for a list's.
    if secret.ends_with(REDACTED) || secret.trim_start_matches('[').starts_with(REDACTED.trim_matches(['[', ']'])) {
        return None;
    }
    if !key.ends_with(['"', '\'']) {
        let in_query = text[..start].bytes().rev().take(512).take_while(|&byte| byte != b' ').any(|byte| byte == b'?');
        if in_query {
            secret = secret.split('&').next().unwrap_or(secret);
        }
        secret = secret.trim_end_matches([',', ';', ')', ']', '}']);
    }
    let is_nothing = ["", "true", "false", "null", "nil", "<nil>", crate::MASK].contains(&secret);
    let is_next_flag = key.ends_with(' ') && secret.starts_with("--");
    let is_prose = key.ends_with(": ") && continues_a_sentence(key, secret, &text[value.start + secret.len()..]);
    (!is_nothing && !is_next_flag && !is_prose).then_some(value.start..value.start + secret.len())
}

/// In `failed to fetch token: connection refused`, the colon leads to an error and not to a token.
fn continues_a_sentence(key: &str, word: &str, after: &str) -> bool {
    let word = word.trim_end_matches([':', '.']);
    let is_word = word.len() <= 16 && word.bytes().skip(1).all(|byte| byte.is_ascii_lowercase());
    let is_status = word.len() == 3 && word.bytes().all(|byte| byte.is_ascii_digit());
    let goes_on = after.starts_with(' ')
        && !after.bytes().skip(1).take(40).take_while(|&byte| byte != b' ').any(|byte| b"=:".contains(&byte));
    let is_password = key.get(..4).is_some_and(|start| start.eq_ignore_ascii_case("pass"));
    (is_word || is_status || word == "EOF" || word == "x509") && (!is_password || goes_on)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Each line marks its secrets «so».
    #[test]
    fn secrets_are_masked_and_the_rest_stays() {
        let jwt = ["eyJhbGciOiJSUzI1NiJ9", "eyJzdWIiOiJ4In0", "c2lnbmF0dXJl"].join(".");
        let (aws, github) = (format!("AKIA{}", "A1".repeat(8)), format!("ghp_{}", "a1".repeat(18)));
        for line in [
            "login user=ann password=«hunter2» ok",
            "password: «hunter»",
            "Server=h;Uid=a;Pwd=«hunter2»;Timeout=3",
            "curl -u admin:«s3cret» https://example.com",
            "<user>ann</user><password>«two words»</password>",
            r#"DB_PASSWORD="«two \"odd\" words»" retries=3"#,
            r#"{"client_secret":"«abc»","user":"ann","apiKey": "«k-1»"}"#,
            r#"err="bad body {\"token\":\"«abc.def»\"}""#,
            "kubeadm join --token «abcdef.0123456789abcdef» --v=2",
            r#"FLAG: --bootstrap-token="«abcdef.0123456789abcdef»""#,
            "AWS_SECRET_ACCESS_KEY=«wJal/K7+x»",
            r#"{"name":"DB_PASSWORD","value":"«s3cret»"}"#,
            r#"curl -H "Authorization: Basic «YW5uOnB3»" https://example.com"#,
            r#"headers={"Authorization":["Bearer «abc123def»"]}"#,
            "Cookie: «session=abc; theme=dark»",
            r#"{"auths":{"r.example.com":{"auth":"«YW5uOmh1bnRlcjJodW50ZXIy»"}}}"#,
            "proxy http://«ann:p@ss»@proxy.example.com:3128/ refused",
            "dial postgres://ann:«pa/ss»@db/shop",
            "open ann:«pw»@tcp(db:3306)/shop",
            "GET /v1/x?access_token=«abc»&page=2&X-Amz-Signature=«0f3a» 403",
            "key -----BEGIN EC PRIVATE KEY-----«\nTUlJ\n»-----END EC PRIVATE KEY-----",
            "cut -----BEGIN PRIVATE KEY-----«\\nTUlJ»",
            &format!("rejected «{jwt}» of «{aws}» and «{github}»"),
        ] {
            let expected: String =
                line.split(['«', '»']).enumerate().map(|(i, part)| if i % 2 == 1 { REDACTED } else { part }).collect();
            assert_eq!(redact(&line.replace(['«', '»'], "")), expected);
            assert_eq!(redact(&expected), expected);
        }
    }

    #[test]
    fn errors_about_secrets_stay_readable() {
        for line in [
            "failed to fetch oauth token: unexpected status: 401 Unauthorized",
            "failed to fetch anonymous token: Get \"https://auth.example.com/token?scope=pull\": EOF",
            "invalid bearer token, service account token has expired",
            "unable to verify password: hash does not match",
            r#""Failed to sync" secret="shop/db-credentials" err="secret \"db\" not found""#,
            r#"FLAG: --token-auth-file="" --tls-private-key-file="/etc/tls.key" --token="""#,
            "automountServiceAccountToken:false token=<*>",
            "pull registry.example.com:5000/app@sha256:0f3a from https://registry.example.com:5000/app@sha256:0f3a",
            "Node password rejected, authorization: denied",
        ] {
            assert_eq!(redact(line), line);
        }
    }
}
