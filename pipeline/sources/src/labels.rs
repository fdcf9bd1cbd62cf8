//! A set of labels as Prometheus and Loki print it: `{pod="cart-0", container="app"}`.

/// The labels that `text` begins with, and what follows them.
pub fn split(text: &str) -> Option<(Vec<(String, String)>, &str)> {
    let (mut labels, mut rest) = (Vec::new(), text.strip_prefix('{')?);
    loop {
        rest = rest.trim_start_matches([',', ' ']);
        if let Some(after) = rest.strip_prefix('}') {
            return Some((labels, after));
        }
        let (name, quoted) = rest.split_once('=')?;
        if !name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_.".contains(&byte)) {
            return None;
        }
        let mut values = serde_json::Deserializer::from_str(quoted).into_iter::<String>();
        labels.push((name.to_owned(), values.next()?.ok()?));
        rest = quoted.get(values.byte_offset()..)?;
    }
}
