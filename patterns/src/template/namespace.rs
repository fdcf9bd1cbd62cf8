//! Masks the name in `in namespace shop`. Unlike pods and nodes, namespaces are often plain words, at which the
//! scan for variable parts never stops.

use std::sync::LazyLock;

use memchr::memmem::Finder;

use super::MASK;
use super::token::last_word;

const LABEL: &str = " namespace ";

/// Without one of these before the label, what follows is more likely prose: `the namespace is gone`.
const PREPOSITIONS: [&[u8]; 4] = [b"in", b"of", b"for", b"from"];

static FINDER: LazyLock<Finder<'static>> = LazyLock::new(|| Finder::new(LABEL));

/// Works on `text[from..]`, which is otherwise masked already.
pub(super) fn mask_names(text: &mut String, mut from: usize) {
    while let Some(found) = FINDER.find(&text.as_bytes()[from..]) {
        let (before, name) = (&text.as_bytes()[..from + found], from + found + LABEL.len());
        let end = name + text[name..].bytes().take_while(u8::is_ascii_lowercase).count();
        let is_whole_word = end > name && !text[end..].starts_with(|next: char| next.is_alphanumeric() || next == '_');
        if is_whole_word && PREPOSITIONS.contains(&last_word(before)) {
            text.replace_range(name..end, MASK);
        }
        from = name;
    }
}
