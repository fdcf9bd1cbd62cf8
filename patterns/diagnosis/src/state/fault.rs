//! One thing that the state shows to be broken.

use logweir_objects::{Address, Condition, Object, ObjectRef, Quote};
use logweir_patterns::failure::{self, Class};

use crate::diagnose::member::Member;
use crate::rollup::{Sample, WriterId};
use crate::time::Time;

/// How much is out of order, which ranks the problems that are going on.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Impact {
    /// It may be meant. It is a finding only if something is seen to suffer from it.
    Latent,
    /// Nothing is known to be unavailable.
    #[default]
    Minor,
    /// A workload has some of its replicas.
    Degraded,
    /// A workload or an operator has none, or cannot be reached.
    Down,
    /// A node, the control plane or the cluster's DNS.
    Cluster,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Fault<'r> {
    /// That of the signature which tells of the same, if there is one.
    pub(crate) id: &'static str,
    pub(crate) subject: ObjectRef,
    /// The other objects that are out of order with it.
    pub(crate) affected: Vec<ObjectRef>,
    pub(crate) title: String,
    pub(crate) cause: String,
    pub(crate) check: String,
    /// The error behind it, as written.
    pub(crate) error: String,
    /// A name that only the records of this fault have, such as that of an image.
    pub(crate) mark: String,
    pub(crate) impact: Impact,
    pub(crate) since: Option<Time>,
    /// When it ended, if it is over.
    pub(crate) until: Option<Time>,
    pub(crate) crashes: Option<u64>,
    /// The most telling first.
    pub(crate) evidence: Vec<Proof<'r>>,
    /// The records that restate it, and so are no findings of their own.
    pub(crate) records: Vec<Member<'r>>,
    /// What it follows from if that is broken too, the likeliest first, each with the reason in words.
    pub(crate) blames: Vec<(Blame, String)>,
}

#[derive(Clone, Debug)]
pub(crate) enum Blame {
    Object(ObjectRef),
    /// What its error says that it failed to reach.
    Call(Address, Class),
}

#[derive(Clone, Debug)]
pub(crate) enum Proof<'r> {
    /// Lines of an object, and what they show.
    State {
        object: &'r Object,
        quote: &'r Quote,
        text: String,
    },
    Record {
        writer: WriterId,
        sample: &'r Sample,
    },
}

impl<'r> Fault<'r> {
    pub(super) fn new(id: &'static str, subject: &ObjectRef, impact: Impact, title: String) -> Fault<'r> {
        Fault { id, subject: subject.clone(), impact, title, ..Fault::default() }
    }

    pub(super) fn advise(&mut self, cause: impl Into<String>, check: impl Into<String>) {
        (self.cause, self.check) = (cause.into(), check.into());
    }

    pub(super) fn shows(&mut self, object: &'r Object, quote: &'r Quote, text: impl std::fmt::Display) {
        let quote = if quote.text.is_empty() { &object.heading } else { quote };
        self.evidence.push(Proof::State { object, quote, text: format!("{}: {text}", object.id) });
    }

    pub(super) fn shows_condition(&mut self, object: &'r Object, condition: &'r Condition) {
        self.shows(object, &condition.quote, condition);
    }

    pub(super) fn shows_record(&mut self, member: Option<Member<'r>>) {
        let proof = |it: Member<'r>| Some(Proof::Record { writer: it.series.writer, sample: it.series.sample()? });
        self.evidence.extend(member.and_then(proof));
    }

    pub(super) fn blame(&mut self, object: ObjectRef, why: impl Into<String>) {
        self.blames.push((Blame::Object(object), why.into()));
    }

    /// Blames what `error` failed to reach, if it names that.
    pub(super) fn blame_callee(&mut self, error: &str) {
        let class = Class::of(error).filter(|class| class.is_of_a_call());
        if let Some((address, class)) = failure::target([error].into_iter()).zip(class) {
            let why = format!("its error names {address}");
            self.blames.push((Blame::Call(address, class), why));
        }
    }

    pub(crate) fn concerns(&self, id: &ObjectRef) -> bool {
        self.subject == *id || self.affected.contains(id)
    }

    /// Takes in another fault that is the same but for its object.
    pub(super) fn absorb(&mut self, other: Fault<'r>) {
        self.affected.extend([other.subject].into_iter().filter(|it| *it != self.subject).chain(other.affected));
        self.records.extend(other.records);
        self.evidence.extend(other.evidence.into_iter().take(1));
        self.blames.extend(other.blames);
        self.impact = self.impact.max(other.impact);
        self.since = self.since.into_iter().chain(other.since).min();
    }
}

/// Makes one of the faults that have the same key, in the order of their first members.
pub(super) fn folded<'r, K: PartialEq>(keyed: impl IntoIterator<Item = (K, Fault<'r>)>) -> Vec<(usize, Fault<'r>)> {
    let mut all: Vec<(K, usize, Fault<'r>)> = Vec::new();
    for (key, fault) in keyed {
        match all.iter_mut().find(|(known, ..)| *known == key) {
            Some((_, count, first)) => {
                *count += 1;
                first.absorb(fault);
            }
            None => all.push((key, 1, fault)),
        }
    }
    all.into_iter().map(|(_, count, fault)| (count, fault)).collect()
}

/// `title`, and how many other objects are in the same way.
pub(super) fn with_others<'r>((count, fault): (usize, Fault<'r>)) -> Fault<'r> {
    match count {
        1 => fault,
        _ => Fault { title: format!("{} (and {} more)", fault.title, count - 1), ..fault },
    }
}
