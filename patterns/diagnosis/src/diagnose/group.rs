//! The records that are judged together.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use logweir_objects::Address;
use logweir_parsers::Level;
use logweir_patterns::failure::{Class, Failure};
use logweir_patterns::{Catalogue, Signature, innermost_error};

use super::member::Member;
use super::sequence;
use crate::rollup::cell::{self, Cell};
use crate::rollup::names::Names;
use crate::rollup::{Kind, Rollup, Series};
use crate::time::{Nanos, Span, Time};
use crate::wording;

/// The records of one signature, or of one or more templates that have none.
#[derive(Clone)]
pub(crate) struct Group<'r> {
    pub(crate) signature: Option<&'r Signature>,
    /// Never empty; those of the most frequent kind first, and of those the most frequent.
    pub(crate) members: Vec<Member<'r>>,
    /// The kinds of the members, in that order.
    pub(crate) kinds: Vec<&'r Kind>,
    /// All members together; never empty.
    pub(crate) cells: Vec<Cell>,
    pub(crate) span: Span,
    pub(crate) count: u64,
}

/// Every record of use, sorted by what it can be.
pub(crate) struct Groups<'r> {
    /// One for each signature, and one for each template of trouble that has no signature.
    pub(crate) trouble: Vec<Group<'r>>,
    /// Events below `warn`, which count only where they keep step with an error.
    pub(crate) event_notes: Vec<Group<'r>>,
}

impl<'r> Groups<'r> {
    pub(crate) fn of(rollup: &'r Rollup, catalogue: &'r Catalogue, takes: impl Fn(&Member<'r>) -> bool) -> Groups<'r> {
        let mut known: BTreeMap<&str, Vec<Member<'r>>> = BTreeMap::new();
        let mut unknown: BTreeMap<u64, Vec<Member<'r>>> = BTreeMap::new();
        let mut event_notes = Vec::new();
        for kind in &rollup.kinds {
            let members = || kind.series.iter().map(|series| Member { kind, series }).filter(&takes);
            let mut unsigned = Vec::new();
            for member in members() {
                let mut met = catalogue.most_precise(&kind.key.signatures, |it| sequence::is_met(it, member, rollup));
                // A program that dies of something harmless is dead all the same.
                met.retain(|it| !it.harmless || kind.key.level != Some(Level::Fatal));
                unsigned.extend(met.is_empty().then_some(member));
                met.into_iter().for_each(|signature| known.entry(&signature.id).or_default().push(member));
            }
            if kind.is_trouble {
                unknown.entry(kind.key.template_id).or_default().extend(unsigned);
            } else if wording::is_event(&kind.template) {
                event_notes.extend(Group::new(None, unsigned, rollup.width));
            }
        }
        let known = known.into_iter().map(|(id, members)| (catalogue.get(id), members));
        let all = known.chain(unknown.into_values().map(|members| (None, members)));
        let trouble = all.filter_map(|(signature, members)| Group::new(signature, members, rollup.width)).collect();
        Groups { trouble, event_notes }
    }
}

impl<'r> Group<'r> {
    pub(crate) fn new(
        signature: Option<&'r Signature>,
        mut members: Vec<Member<'r>>,
        width: Nanos,
    ) -> Option<Group<'r>> {
        let mut counts: BTreeMap<_, u64> = BTreeMap::new();
        for member in &members {
            let count = counts.entry(&member.kind.key).or_default();
            *count = count.saturating_add(member.series.count);
        }
        members.sort_by_key(|&Member { kind, series }| {
            (Reverse(counts[&kind.key]), &kind.key, Reverse(series.count), series.writer, &series.topic)
        });
        let mut kinds: Vec<_> = members.iter().map(|member| member.kind).collect();
        kinds.dedup_by_key(|kind| &kind.key);
        let mut cells: Vec<_> = members.iter().flat_map(|member| &member.series.cells).copied().collect();
        cell::tidy(&mut cells, width);
        Some(Group { signature, members, kinds, span: cell::span(&cells)?, count: cell::total(&cells), cells })
    }

    pub(crate) fn series(&self) -> impl Iterator<Item = (&'r Kind, &'r Series)> + '_ {
        self.members.iter().map(|member| (member.kind, member.series))
    }

    /// What most of its records failed to reach, how, and a member that says so.
    pub(crate) fn call(&self) -> Option<(&'r Address, Class, Member<'r>)> {
        let mut counts: BTreeMap<&Address, (u64, Class, Member<'r>)> = BTreeMap::new();
        for &member in &self.members {
            if let Some((address, class)) = member.series.topic.target.as_ref().zip(member.series.topic.class()) {
                let (count, ..) = counts.entry(address).or_insert((0, class, member));
                *count = count.saturating_add(member.series.count);
            }
        }
        let (address, (count, class, member)) = counts.into_iter().max_by_key(|(_, (count, ..))| *count)?;
        (count >= self.count / 5).then_some((address, class, member))
    }

    /// That of its most frequent member that has one.
    pub(crate) fn failure(&self) -> Option<Failure> {
        self.members.iter().find_map(|member| member.series.topic.failure)
    }

    pub(crate) fn class(&self) -> Option<Class> {
        self.failure().map(Failure::class)
    }

    pub(crate) fn target(&self) -> Option<&'r Address> {
        self.call().map(|(address, ..)| address)
    }

    pub(crate) fn names(&self) -> Names {
        let mut names = Names::default();
        self.members.iter().for_each(|member| names.include(&member.series.names));
        names
    }

    /// The longest step at which the count of an Event among its records was spread.
    pub(crate) fn event_step(&self) -> Nanos {
        self.members.iter().map(|member| member.series.step).max().unwrap_or(0)
    }

    /// The cells of each series that has some in `span`.
    pub(crate) fn series_in(&self, span: Span) -> impl Iterator<Item = SeriesSlice<'r>> + '_ {
        let slice = move |(kind, series): (_, &'r Series)| SeriesSlice {
            kind,
            series,
            cells: cell::within(&series.cells, span),
        };
        self.series().map(slice).filter(|slice| !slice.cells.is_empty())
    }

    pub(crate) fn level(&self) -> Option<Level> {
        self.kinds.iter().filter_map(|kind| kind.key.level).max()
    }

    pub(crate) fn errors(&self) -> u64 {
        let errors = self.series().filter(|(kind, _)| kind.key.level >= Some(Level::Error));
        errors.fold(0, |sum, (_, series)| sum.saturating_add(cell::total(&series.cells)))
    }

    /// At `error` or worse, or worded so for want of a level.
    pub(crate) fn is_grave(&self) -> bool {
        self.kinds.iter().any(|kind| kind.is_trouble && kind.key.level.is_none_or(|level| level >= Level::Error))
    }

    /// The innermost errors of its templates, with their variable parts masked and without a closing remark in brackets.
    pub(crate) fn innermost_errors(&self) -> impl Iterator<Item = &'r str> + '_ {
        let without_remark =
            |error: &'r str| error.rsplit_once(" (").filter(|_| error.ends_with(')')).map_or(error, |(error, _)| error);
        self.kinds.iter().map(move |&kind| without_remark(innermost_error(&kind.template)))
    }
}

/// A part of a series.
#[derive(Clone, Copy)]
pub(crate) struct SeriesSlice<'r> {
    pub(crate) kind: &'r Kind,
    pub(crate) series: &'r Series,
    /// Never empty.
    pub(crate) cells: &'r [Cell],
}

impl SeriesSlice<'_> {
    pub(crate) fn first(&self) -> Time {
        self.cells[0].first
    }
}
