//! Signatures that count only after another, or only if another does not follow.

use logweir_patterns::Signature;

use super::member::Member;
use crate::rollup::{Rollup, cell};
use crate::time::{SECOND, Span};

/// Whether the records of `member` meet the sequence of `signature`, if it has one.
pub(super) fn is_met(signature: &Signature, member: Member<'_>, rollup: &Rollup) -> bool {
    let Some(sequence) = &signature.sequence else { return true };
    let within = i64::from(sequence.within_seconds) * SECOND;
    let place = |member: Member<'_>| {
        let writer = &rollup.writers[member.series.writer].identity;
        (&writer.namespace, &writer.pod, &writer.host)
    };
    let occurs = |id: &String, span: Span| {
        let kinds = rollup.kinds.iter().filter(|kind| kind.key.signatures.contains(id));
        let mut others = kinds.flat_map(|kind| kind.series.iter().map(move |series| Member { kind, series }));
        others.any(|other| place(other) == place(member) && !cell::within(&other.series.cells, span).is_empty())
    };
    let follows = |id| member.series.cells.iter().any(|cell| occurs(id, cell.span().widened(within, 0)));
    // Only the last matters: the earlier ones have been answered, or it has not been either.
    let is_answered = |id| occurs(id, Span { first: member.last(), last: member.last() }.widened(0, within));
    sequence.after.as_ref().is_none_or(follows) && !sequence.without.as_ref().is_some_and(is_answered)
}
