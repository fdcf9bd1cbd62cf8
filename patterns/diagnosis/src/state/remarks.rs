//! What Events and daemons say about each object.

use foldhash::HashMap;
use logweir_objects::ObjectRef;
use logweir_patterns::{Catalogue, SubjectKind};

use crate::cluster::Cluster;
use crate::diagnose::member::Member;
use crate::rollup::Rollup;

pub(super) struct Remarks<'r> {
    about: HashMap<ObjectRef, Vec<Member<'r>>>,
    catalogue: &'r Catalogue,
}

impl<'r> Remarks<'r> {
    pub(super) fn of(rollup: &'r Rollup, cluster: &Cluster<'_>, catalogue: &'r Catalogue) -> Remarks<'r> {
        let mut about: HashMap<_, Vec<_>> = HashMap::default();
        for member in Member::all(rollup).filter(|it| it.kind.is_notable()) {
            let is_harmless = member.signatures(catalogue).any(|signature| signature.harmless);
            if let Some(id) = member.series.topic.about.as_ref().filter(|_| !is_harmless) {
                about.entry(cluster.get(id).map_or(id, |object| &object.id).clone()).or_default().push(member);
            }
        }
        // Events say it best, and of those the latest.
        for members in about.values_mut() {
            members.sort_by_key(|it| std::cmp::Reverse((it.kind.event.is_some(), it.last(), it.series.count)));
        }
        Remarks { about, catalogue }
    }

    /// The complaints about `id`.
    pub(super) fn about(&self, id: &ObjectRef) -> impl Iterator<Item = Member<'r>> + Clone + use<'_, 'r> {
        self.about
            .get(id)
            .into_iter()
            .flatten()
            .copied()
            .filter(|it| it.kind.is_trouble || !it.kind.key.signatures.is_empty())
    }

    /// The latest Event about `id` that is no warning and has `words`.
    pub(super) fn noting(&self, id: &ObjectRef, words: &str) -> Option<Member<'r>> {
        self.about.get(id)?.iter().copied().find(|member| !member.kind.is_trouble && member.says(words))
    }

    /// The latest Event or record about `id` that has `words`, complaint or not.
    pub(super) fn mentioning(&self, id: &ObjectRef, words: &str) -> Option<Member<'r>> {
        self.about.get(id)?.iter().copied().find(|member| member.says(words))
    }

    /// The first remark about `id` that has one of `words`.
    pub(super) fn saying(&self, id: &ObjectRef, words: &[&str]) -> Option<Member<'r>> {
        words.iter().find_map(|word| self.about(id).find(|member| member.says(word)))
    }

    /// Those that tell of nothing beyond the object's own trouble.
    pub(super) fn restating(&self, id: &ObjectRef) -> impl Iterator<Item = Member<'r>> + use<'_, 'r> {
        let is_own = |it: &Member<'r>| it.signatures(self.catalogue).all(|it| it.subject == Some(SubjectKind::Pod));
        self.about(id).filter(move |member| member.kind.event.is_some() || is_own(member))
    }

    /// The objects that Events with this reason are about, in order.
    pub(super) fn objects_with(&self, reason: &str) -> Vec<&ObjectRef> {
        let has = |members: &[Member<'_>]| members.iter().any(|it| it.kind.event.as_deref() == Some(reason));
        let mut ids: Vec<_> = self.about.iter().filter(|(_, members)| has(members)).map(|(id, _)| id).collect();
        ids.sort();
        ids
    }
}
