//! Finds the signatures that a record matches.
//!
//! Each wording has an anchor, its longest piece. Two filters drop the records that hold no anchor, as text or as a
//! field, which is nearly all. A second pass over the rest lists their anchors, and only those wordings are checked in full.
//! Neither is built for the few records of a paste.

mod fields;
mod prefilter;
pub(crate) mod when;
mod wording;

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, OnceLock};

use logweir_parsers::{Field, Record};

use fields::FieldFilter;
use prefilter::Prefilter;
use wording::Reading;
pub(crate) use wording::Wording;

use self::when::When;
use crate::failure::quoting;

/// A signature's wordings, compiled.
#[derive(Clone, Debug)]
pub(crate) struct Rule {
    pub(crate) wordings: Arc<[Wording]>,
    pub(crate) unless: Arc<[Wording]>,
    pub(crate) when: Option<When>,
}

impl Rule {
    /// The texts have been checked: a user's when they were loaded, and the built-in ones by the tests.
    pub(crate) fn new(wordings: &[String], unless: &[String], when: Option<When>) -> Rule {
        let compile = |texts: &[String]| texts.iter().filter_map(|text| Wording::new(text).ok()).collect();
        Rule { wordings: compile(wordings), unless: compile(unless), when }
    }
}

/// Trying every wording on this many bytes of records takes about as long as building an [`Index`]. A paste has fewer.
const UNINDEXED_BYTES: usize = 16 << 10;

#[derive(Clone, Debug)]
pub(crate) struct Matcher {
    rules: Vec<Rule>,
    index: OnceLock<Index>,
    /// The bytes that were searched without the index.
    searched: Arc<AtomicUsize>,
}

#[derive(Clone, Debug)]
struct Index {
    prefilter: Prefilter,
    fields: FieldFilter,
    /// Built when the first record gets past the filters.
    anchors: OnceLock<Anchors>,
}

#[derive(Clone, Debug)]
struct Anchors {
    search: Prefilter,
    /// For each text that it looks for, the rules and their wordings that have it as their anchor.
    owners: Vec<Vec<(usize, usize)>>,
}

/// The buffers of one thread.
#[derive(Clone, Debug, Default)]
pub(crate) struct Scratch {
    reading: Reading,
    anchors: Vec<usize>,
    matched: Vec<usize>,
}

impl Anchors {
    fn of(rules: &[Rule]) -> Anchors {
        let mut owners = BTreeMap::<&str, Vec<_>>::new();
        for (rule_index, rule) in rules.iter().enumerate() {
            for (wording_index, wording) in rule.wordings.iter().enumerate() {
                owners.entry(wording.anchor()).or_default().push((rule_index, wording_index));
            }
        }
        let (anchors, owners): (Vec<&str>, Vec<_>) = owners.into_iter().unzip();
        Anchors { search: Prefilter::new(&anchors), owners }
    }
}

impl Index {
    fn of(rules: &[Rule]) -> Index {
        let wordings = rules.iter().flat_map(|rule| rule.wordings.iter());
        let prefilter = Prefilter::new(&wordings.clone().map(Wording::longest).collect::<Vec<_>>());
        let fields = FieldFilter::new(wordings.filter_map(Wording::longest_as_field));
        Index { prefilter, fields, anchors: OnceLock::new() }
    }

    /// Most of a record's texts are slices of its raw line, and one long scan is much faster than many short ones.
    #[inline]
    fn may_hold_text(&self, record: &Record<'_>) -> bool {
        let raw = record.raw.as_bytes();
        let (mut start, mut end) = (raw.len(), 0);
        for text in std::iter::once(record.message).chain(record.fields.iter().map(|field| field.value)) {
            let offset = text.as_ptr().addr().wrapping_sub(raw.as_ptr().addr());
            if offset <= raw.len() && text.len() <= raw.len() - offset {
                (start, end) = (start.min(offset), end.max(offset + text.len()));
            } else if self.prefilter.is_match(text.as_bytes()) {
                return true;
            }
        }
        raw.get(start..end).is_some_and(|span| self.prefilter.is_match(span))
    }
}

impl Matcher {
    pub(crate) fn new(rules: Vec<Rule>) -> Self {
        Matcher { rules, index: OnceLock::new(), searched: Arc::default() }
    }

    /// The index, once so much has been searched that it pays.
    #[cold]
    fn index_for(&self, record: &Record<'_>) -> Option<&Index> {
        let bytes = record.raw.len().max(record.message.len()) + 32;
        let searched = self.searched.fetch_add(bytes, Ordering::Relaxed) + bytes;
        (searched > UNINDEXED_BYTES).then(|| self.index.get_or_init(|| Index::of(&self.rules)))
    }

    /// The places of the rules that match, ascending. `writer` is the container or program, if the file's path tells it.
    #[inline]
    pub(crate) fn find<'a>(&self, record: &Record<'_>, writer: Option<&str>, scratch: &'a mut Scratch) -> &'a [usize] {
        scratch.matched.clear();
        let index = self.index.get().or_else(|| self.index_for(record));
        if index.is_none_or(|index| index.may_hold_text(record) || index.fields.is_match(record.fields)) {
            self.match_fully(record, writer, scratch);
            if !scratch.matched.is_empty() && quoting::quotes(record) {
                self.match_own_words(record, writer, scratch);
            }
        }
        &scratch.matched
    }

    #[cold]
    fn match_own_words(&self, record: &Record<'_>, writer: Option<&str>, scratch: &mut Scratch) {
        let fields: Vec<Field<'_>> =
            record.fields.iter().copied().filter(|it| !quoting::is_quoting_key(it.key)).collect();
        let mut own = *record;
        (own.message, own.fields) = (quoting::own_words(record.message), &fields);
        let all = std::mem::take(&mut scratch.matched);
        self.match_fully(&own, writer, scratch);
        scratch.matched.retain(|rule| all.contains(rule));
    }

    fn match_fully(&self, record: &Record<'_>, writer: Option<&str>, scratch: &mut Scratch) {
        let Scratch { reading, anchors, matched } = scratch;
        reading.fill(record);
        let mut try_wording = |rule_index: usize, wording: &Wording| {
            let rule = &self.rules[rule_index];
            if let Err(at) = matched.binary_search(&rule_index)
                && wording.is_in(record, reading)
                && !rule.unless.iter().any(|wording| wording.is_in(record, reading))
                && rule.when.as_ref().is_none_or(|when| when.holds(record, writer))
            {
                matched.insert(at, rule_index);
            }
        };
        let Some(index) = self.index.get() else {
            for (rule_index, rule) in self.rules.iter().enumerate() {
                rule.wordings.iter().for_each(|wording| try_wording(rule_index, wording));
            }
            return;
        };
        let Anchors { search, owners } = index.anchors.get_or_init(|| Anchors::of(&self.rules));
        anchors.clear();
        search.any(reading.text(), &mut |found| {
            if let Err(at) = anchors.binary_search(&found) {
                anchors.insert(at, found);
            }
            false
        });
        for &(rule_index, wording_index) in anchors.iter().flat_map(|&anchor| &owners[anchor]) {
            try_wording(rule_index, &self.rules[rule_index].wordings[wording_index]);
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn rule(wordings: &[&str], unless: &[&str]) -> Rule {
        let compile = |texts: &[&str]| texts.iter().map(|text| Wording::new(text).unwrap()).collect();
        Rule { wordings: compile(wordings), unless: compile(unless), when: None }
    }

    fn matches(rule: Rule, message: &str, fields: &[(&str, &str)]) -> bool {
        let fields: Vec<_> = fields.iter().map(|&(key, value)| Field { key, value }).collect();
        let mut record = Record::text(0, message);
        record.fields = &fields;
        let [plain, indexed] = [Matcher::new(vec![rule.clone()]), indexed(vec![rule])]
            .map(|matcher| matcher.find(&record, None, &mut Scratch::default()) == [0]);
        assert_eq!(plain, indexed, "{message}");
        indexed
    }

    fn indexed(rules: Vec<Rule>) -> Matcher {
        Matcher { index: Index::of(&rules).into(), ..Matcher::new(rules) }
    }

    fn holds(wording: &str, message: &str, fields: &[(&str, &str)]) -> bool {
        matches(rule(&[wording], &[]), message, fields)
    }

    #[test]
    fn pieces_match_in_order_across_message_and_values() {
        assert!(holds("Rejected Connection ... EOF", "rejected connection", &[("addr", "a"), ("error", "EOF")]));
        assert!(holds("a...b", "ab", &[]));
        assert!(!holds("EOF ... rejected connection", "rejected connection", &[("error", "EOF")]));
        assert!(!holds("abc ... bcd", "abcd", &[]));
    }

    #[test]
    fn a_piece_lies_within_one_text_and_never_in_a_key() {
        assert!(!holds("connection EOF", "rejected connection", &[("error", "EOF")]));
        assert!(!holds("connectionEOF", "rejected connection", &[("error", "EOF")]));
        assert!(!holds("error", "rejected connection", &[("error", "EOF")]));
    }

    #[test]
    fn key_and_value_match_a_whole_field_or_the_same_text() {
        for wording in ["resp=503", "resp=\"503\"", "HTTP ... RESP=503"] {
            assert!(holds(wording, "HTTP", &[("resp", "503")]), "{wording}");
            assert!(!holds(wording, "HTTP", &[("resp", "5030"), ("bytes", "503")]), "{wording}");
        }
        assert!(holds("resp=503", "done, resp=503", &[]));
        assert!(holds("alarm=NOSPACE", "", &[("n", "1"), ("Alarm", " NoSpace\n")]));
        let key = "k".repeat(70);
        assert!(holds(&format!("{key}=1"), "", &[(&key, "1")]));
    }

    #[test]
    fn caret_is_the_start_of_the_message_and_dollar_the_end_of_any_text() {
        let wording = "^node \"...\" not found$";
        assert!(holds(wording, "node \"a\" not found\n", &[]));
        assert!(!holds(wording, "failed", &[("err", "node \"a\" not found")]));
        assert!(holds("not found$", "failed", &[("err", "node \"a\" not found"), ("n", "1")]));
        assert!(!holds(wording, "csinode \"a\" not found", &[]));
        assert!(!holds(wording, "node \"a\" not found in cache", &[]));
    }

    #[test]
    fn unless_overrules_a_wording() {
        let rule = || rule(&["probe failed"], &["probeType=Startup"]);
        assert!(matches(rule(), "Probe failed", &[("probeType", "Liveness")]));
        assert!(!matches(rule(), "Probe failed", &[("probeType", "Startup")]));
    }

    #[test]
    fn a_huge_line_of_near_misses_is_got_through() {
        let line = "blocked for more than ".repeat(100_000);
        assert!(!holds("blocked for more than ... seconds", &line, &[]));
        assert!(holds("blocked for more than ... seconds", &(line + "seconds"), &[]));
    }

    /// The meaning of gaps, with no filter or shared buffer.
    fn plainly_holds(pieces: &[String], texts: &[&str]) -> bool {
        let mut pieces = pieces.iter().peekable();
        for text in texts {
            let lower = text.to_ascii_lowercase();
            let mut rest = lower.as_str();
            while let Some((_, after)) = pieces.peek().and_then(|piece| rest.split_once(piece.as_str())) {
                rest = after;
                pieces.next();
            }
        }
        pieces.next().is_none()
    }

    proptest! {
        #[test]
        fn it_agrees_with_a_plain_search(
            wordings in prop::collection::vec(prop::collection::vec("[ab]{1,3}|a{9,14}b", 1..4), 1..5),
            texts in prop::collection::vec(("(a|B|b| |A{7}){0,10}", any::<bool>()), 1..5),
        ) {
            // Some texts are slices of the raw line and some are copies, as unescaped values are.
            let raw: String = texts.iter().filter(|(_, is_slice)| *is_slice).map(|(text, _)| text.as_str()).collect();
            let mut rest = raw.as_str();
            let texts: Vec<&str> = texts.iter().map(|(text, is_slice)| {
                let (slice, after) = rest.split_at(if *is_slice { text.len() } else { 0 });
                rest = after;
                if *is_slice { slice } else { text.as_str() }
            }).collect();
            let fields: Vec<_> = texts[1..].iter().map(|value| Field { key: "ab", value }).collect();
            let mut record = Record::text(0, &raw);
            (record.message, record.fields) = (texts[0], &fields);

            let matcher = indexed(wordings.iter().map(|pieces| rule(&[&pieces.join(" ... ")], &[])).collect());
            let expected: Vec<_> = (0..wordings.len()).filter(|&i| plainly_holds(&wordings[i], &texts)).collect();
            prop_assert_eq!(matcher.find(&record, None, &mut Scratch::default()).to_vec(), expected);
        }
    }
}
