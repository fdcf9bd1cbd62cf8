//! Says which records a group has, in terms of the columns of `logs`.

use std::collections::{BTreeMap, BTreeSet};

use foldhash::HashSet;

use crate::diagnose::group::Group;
use crate::diagnose::member::Member;
use crate::model::RecordSet;
use crate::rollup::{Kind, RARE_TEMPLATES, Rollup, Series, WriterId};

/// More would make a condition that is slow to plan.
const MOST_SETS: usize = 24;

/// They hold all records of `group`. They hold others too where only the kind of error tells the two apart.
pub(crate) fn of(group: &Group<'_>, rollup: &Rollup) -> Vec<RecordSet> {
    let mut templates: BTreeMap<RecordSet, Vec<u64>> = BTreeMap::new();
    for members in group.members.chunk_by(|a, b| a.kind.key == b.kind.key) {
        templates.entry(but_for_template(members, rollup)).or_default().push(members[0].kind.key.template_id);
    }
    let with_templates = |(set, ids): (RecordSet, Vec<u64>)| match ids.contains(&RARE_TEMPLATES) {
        true => set,
        false => RecordSet { template_ids: ids.iter().map(|id| format!("{id:016x}")).collect(), ..set },
    };
    let mut sets: Vec<RecordSet> = templates.into_iter().map(with_templates).collect();
    let rest = sets.split_off(sets.len().min(MOST_SETS));
    sets.extend(rest.into_iter().reduce(covering));
    sets
}

/// `members` are of one kind. It asks no more than it takes to tell them from the other records of their template.
fn but_for_template(members: &[Member<'_>], rollup: &Rollup) -> RecordSet {
    let kind = members[0].kind;
    let mut set = RecordSet { levels: [kind.key.level].into(), ..RecordSet::default() };
    if kind.key.template_id == RARE_TEMPLATES || has_namesake(kind, rollup) {
        set.signatures = Some(kind.key.signatures.clone());
    }
    if members.len() == kind.series.len() {
        return set;
    }
    let writers: HashSet<WriterId> = members.iter().map(|it| it.series.writer).collect();
    for writer in writers.iter().map(|number| &rollup.writers[*number]) {
        set.source_ids.insert(writer.source_id.clone());
        set.writers.insert(writer.identity.pod.clone().or(writer.identity.host.clone()).unwrap_or_default());
    }
    if kind.series.iter().filter(|series| writers.contains(&series.writer)).count() > members.len() {
        set.names = members.iter().map(|it| name(it.series)).collect::<Option<_>>().unwrap_or_default();
    }
    set
}

/// Whether other records have its template and level, and other signatures.
fn has_namesake(kind: &Kind, rollup: &Rollup) -> bool {
    let shared = |it: &Kind| (it.key.template_id, it.key.level);
    let first = rollup.kinds.partition_point(|it| shared(it) < shared(kind));
    // The rollup keeps no kind for a harmless record without a signature.
    rollup.kinds.get(first + 1).is_some_and(|next| shared(next) == shared(kind))
        || !kind.is_trouble && !kind.key.signatures.is_empty()
}

fn name(series: &Series) -> Option<String> {
    let topic = &series.topic;
    topic.about.as_ref().map(|it| it.name.clone()).or_else(|| topic.target.as_ref().map(|it| it.host.clone()))
}

/// One set that holds the records of both.
fn covering(one: RecordSet, other: RecordSet) -> RecordSet {
    fn either<T: Ord>(mut one: BTreeSet<T>, other: BTreeSet<T>) -> BTreeSet<T> {
        if one.is_empty() || other.is_empty() {
            return BTreeSet::new();
        }
        one.extend(other);
        one
    }
    RecordSet {
        template_ids: either(one.template_ids, other.template_ids),
        levels: either(one.levels, other.levels),
        signatures: one.signatures.filter(|own| Some(own) == other.signatures.as_ref()),
        source_ids: either(one.source_ids, other.source_ids),
        writers: either(one.writers, other.writers),
        names: either(one.names, other.names),
    }
}
