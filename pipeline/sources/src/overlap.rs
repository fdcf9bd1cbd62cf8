//! Which of the logs that were found together share records, and which of them keeps those.

use std::cmp::Reverse;

use foldhash::HashMap;
use logweir_core::clocks::Clocks;
use logweir_core::repeats::Prints;
use logweir_parsers::Defaults;
use rayon::prelude::*;

use super::copies::may_be_one_writer;
use super::found::Text;
use super::names;
use crate::place::Place;

/// The records of one text that others have too.
pub(super) struct Shared {
    pub(super) text: usize,
    pub(super) seqs: Vec<i64>,
    /// The text that has them, if that is all of its records.
    pub(super) original: Option<usize>,
    pub(super) fault: Option<String>,
}

/// What logs have in common that are worth comparing.
#[derive(PartialEq, Eq, Hash)]
enum Family<'a> {
    Pod(&'a str),
    Host(&'a str),
    FirstLine(u64),
    /// klog's files for each severity, by the path that they share.
    Severities(&'a str),
}

/// Only the texts that are `comparable` take part.
pub(super) fn find(texts: &[(Place, Text)], clocks: &Clocks, comparable: impl Fn(&Place) -> bool) -> Vec<Shared> {
    let mut families: HashMap<Family<'_>, Vec<usize>> = HashMap::default();
    for (index, (place, text)) in texts.iter().enumerate().filter(|(_, (place, _))| comparable(place)) {
        let family = match (&text.origin.pod, &text.journal) {
            (Some(pod), _) => Family::Pod(pod),
            (None, Some(journal)) => Family::Host(&journal.host),
            (None, None) => names::without_severity(&place.path)
                .map_or(Family::FirstLine(text.start.first_line), Family::Severities),
        };
        families.entry(family).or_default().push(index);
    }
    let families: Vec<_> = families.into_values().filter(|family| family.len() > 1).collect();
    families.par_iter().flat_map_iter(|family| compare(family, texts, clocks)).collect()
}

fn are_severities(one: &Place, other: &Place) -> bool {
    names::without_severity(&one.path).is_some_and(|path| names::without_severity(&other.path) == Some(path))
}

fn may_overlap((place, text): &(Place, Text), (other_place, other): &(Place, Text)) -> bool {
    let is_beside = place.folder() == other_place.folder();
    let is_rotation = is_beside && names::rotation(place.file_name()).0 == names::rotation(other_place.file_name()).0;
    match text.journal.as_ref().zip(other.journal.as_ref()) {
        Some((own, theirs)) => !is_rotation && own.may_overlap(theirs),
        // The files in a container's folder are its runs, and their rotations.
        None => {
            may_be_one_writer(&text.origin, &other.origin)
                && (!is_beside || text.start.first_line == other.start.first_line || are_severities(place, other_place))
        }
    }
}

fn compare(family: &[usize], texts: &[(Place, Text)], clocks: &Clocks) -> Vec<Shared> {
    let are_rivals = |one: usize, other: usize| one != other && may_overlap(&texts[one], &texts[other]);
    let read = |&index: &usize| {
        let (place, Text { blob, origin, first_line, .. }) = &texts[index];
        let mut defaults = Defaults::new(origin.modified);
        clocks.apply(&place.name, &mut defaults);
        Some((index, Prints::of_text(blob.open().ok()?, origin, *first_line, &defaults)))
    };
    let rivalled = family.par_iter().filter(|one| family.iter().any(|other| are_rivals(**one, *other)));
    let mut all: Vec<_> = rivalled.filter_map(read).collect();
    all.sort_by_key(|(_, prints)| Reverse(prints.quality()));
    let shared = |at: usize| {
        let ((text, prints), mut seqs, mut original) = (&all[at], Vec::new(), None);
        for (other, theirs) in all[..at].iter().filter(|(other, _)| are_rivals(*text, *other)) {
            let common = match are_severities(&texts[*text].0, &texts[*other].0) {
                true => prints.equal_to(theirs),
                false => prints.shared_with(theirs),
            };
            original = original.or((common.len() == prints.len()).then_some(*other));
            seqs.extend(common);
        }
        // What lies behind any other fault has not been compared.
        let original = original.filter(|_| prints.fault.is_none() || prints.is_garbled());
        (!seqs.is_empty()).then(|| Shared { text: *text, seqs, original, fault: prints.fault.clone() })
    };
    (1..all.len()).filter_map(shared).collect()
}
