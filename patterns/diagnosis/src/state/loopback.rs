//! A program that listens on the loopback address only, where neither a probe nor a Service reaches it.

use logweir_objects::ObjectRef;

use super::{Proof, kubectl};
use crate::cluster::Cluster;
use crate::diagnose::logs::Logs;
use crate::diagnose::member::Member;

/// The record in which the workload says so.
pub(crate) fn listening<'r>(workload: &ObjectRef, cluster: &Cluster<'r>, logs: &Logs<'r>) -> Option<Proof<'r>> {
    let is_its = |it: &Member<'_>| {
        cluster.workload_writing(&logs.rollup.writers[it.series.writer].identity).as_ref() == Some(workload)
    };
    let mut all = Member::all(logs.rollup)
        .filter(|it| it.kind.key.signatures.iter().any(|id| id == "program-listens-on-loopback"));
    let member = all.find(is_its)?;
    Some(Proof::Record { writer: member.series.writer, sample: member.series.sample()? })
}

pub(crate) fn advice(workload: &ObjectRef) -> (String, String) {
    let cause = "The program listens only on 127.0.0.1, which probes and other pods cannot reach.";
    (cause.to_owned(), format!("Make it listen on 0.0.0.0: {}.", kubectl::on(workload, "edit")))
}
