//! Containers that fail a probe: one that is never ready, and one that the kubelet keeps killing.

use logweir_objects::{Container, ContainerStatus, Probe};
use logweir_patterns::failure::Class;

use super::patient::{Patient, fatal_failure};
use super::{Context, Fault, crash, kubectl, loopback};
use crate::diagnose::member::Member;
use crate::parameters::LOOPING_RESTARTS;

/// `None` unless a probe is why the container ends.
pub(super) fn killing<'r>(cx: &Context<'_, 'r>, patient: &Patient<'_, 'r>) -> Option<Fault<'r>> {
    let exit = patient.status.and_then(ContainerStatus::exit).filter(|exit| exit.reason != "OOMKilled")?;
    // A program that is told to stop may exit with any code, but one that gave an error of its own was not told.
    let was_signalled = matches!(exit.code, None | Some(0 | 137 | 143));
    let remark = fatal_failure(cx, patient.object);
    let restarts = patient.status.map_or(0, |status| status.restarts);
    let is_the_reason = |it: &Member<'_>| {
        was_signalled || (it.series.count >= u64::from(restarts) * 2 && !crash::has_last_words(cx, patient))
    };
    let probes = patient.spec().into_iter().flat_map(|spec| spec.probes.iter().map(move |probe| (spec, probe)));
    let astray = probes
        .filter(|(spec, probe)| was_signalled && probe.kind != "Readiness" && is_astray(spec, probe))
        .map(|it| it.1)
        .next();
    let kind = match remark.filter(is_the_reason) {
        Some(remark) if remark.says("Startup") || remark.says("startup probe") => "Startup",
        Some(_) => "Liveness",
        None => &astray?.kind,
    };
    let mut fault = patient.fault(
        "probe-failed",
        format!(": {} is restarted for failing its {} probe", patient.container(), kind.to_lowercase()),
    );
    fault.crashes = Some(u64::from(restarts)).filter(|_| restarts >= LOOPING_RESTARTS);
    explain(cx, &mut fault, patient, kind, remark);
    Some(fault)
}

pub(super) fn unready<'r>(cx: &Context<'_, 'r>, patient: &Patient<'_, 'r>) -> Fault<'r> {
    let words = [
        "Readiness probe failed",
        "probeType=Readiness",
        "Readiness probe errored",
        "Startup probe failed",
        "probeType=Startup",
    ];
    let remark = cx.remarks.saying(&patient.object.id, &words);
    let kind = if remark.is_some_and(|remark| remark.says("Startup")) { "Startup" } else { "Readiness" };
    let mut fault = patient
        .fault("probe-failed", format!(": {} runs but fails its {} probe", patient.container(), kind.to_lowercase()));
    explain(cx, &mut fault, patient, kind, remark);
    fault
}

/// Whether a probe asks at a port that the container does not declare, while it declares others.
fn is_astray(spec: &Container, probe: &Probe) -> bool {
    !probe.port.is_empty()
        && !spec.ports.is_empty()
        && spec.ports.iter().all(|port| port.number != probe.port && port.name != probe.port)
}

fn explain<'r>(
    cx: &Context<'_, 'r>,
    fault: &mut Fault<'r>,
    patient: &Patient<'_, 'r>,
    kind: &str,
    remark: Option<Member<'r>>,
) {
    let spec = patient.spec();
    let probe = spec.and_then(|spec| spec.probes.iter().find(|probe| probe.kind == kind));
    fault.shows_record(remark);
    crash::show_exit(fault, patient);
    if let Some(probe) = probe.filter(|probe| !probe.port.is_empty()) {
        fault.shows(
            patient.object,
            &probe.quote,
            format!("its {} probe asks port {} {}", kind.to_lowercase(), probe.port, probe.path),
        );
    }
    let said =
        remark.and_then(|it| it.series.sample()).map_or(String::new(), |it| format!("{} {}", it.statement, it.details));
    let port = probe.map_or("its port".to_owned(), |probe| format!("port {}", probe.port));
    let path = probe.map_or("its path", |probe| &probe.path);
    let (class, astray) = (Class::of(&said), spec.zip(probe).filter(|(spec, probe)| is_astray(spec, probe)));
    let has = |words: &[&str]| words.iter().any(|word| said.contains(word));
    let cause = if has(&["HTTP response to HTTPS", "malformed HTTP", "first record does not look like"]) {
        "The probe speaks another protocol than the container serves on that port: its scheme or its type is wrong."
            .to_owned()
    } else if has(&["statuscode: 404"]) {
        format!("The probe gets 404 for {path}: the path is wrong.")
    } else if has(&["statuscode: 401", "statuscode: 403"]) {
        format!("The probe is not allowed to read {path}.")
    } else if has(&["statuscode: 5"]) {
        "The program answers that it is unhealthy, most often because something that it depends on is down.".to_owned()
    } else if let Some((spec, _)) = astray.filter(|_| !has(&["statuscode"])) {
        let declared: Vec<_> = spec.ports.iter().map(|port| port.number.as_str()).collect();
        format!(
            "The probe asks {port}, but the container declares port {}: the probe's port is most likely wrong.",
            declared.join(", ")
        )
    } else if class == Some(Class::Refused)
        && let Some(proof) = loopback::listening(patient.workload, cx.cluster, cx.logs)
    {
        fault.evidence.insert(1, proof);
        (fault.error, (fault.cause, fault.check)) = (said, loopback::advice(patient.workload));
        return;
    } else if class == Some(Class::Refused) && kind != "Readiness" && spec.is_some_and(|spec| !spec.ports.is_empty()) {
        format!(
            "Nothing listens on {port} yet when the probe gives up: the program most likely takes longer to start. It needs a startupProbe, or a longer initialDelaySeconds."
        )
    } else if class == Some(Class::Timeout)
        && let Some(throttling) = cx.cluster.throttling(patient.workload)
    {
        format!("The probe gets no answer in time. {throttling}")
    } else if class == Some(Class::Refused) {
        format!(
            "Nothing listens on {port}: the probe's port is wrong, or the program takes longer to start than the probe allows."
        )
    } else if class == Some(Class::Timeout) {
        "The probe gets no answer in time: the program hangs or is short of CPU, or the probe's timeout is too short."
            .to_owned()
    } else if let Some(remark) = remark {
        format!("The kubelet says {}.", cx.quoted(remark.statement()))
    } else {
        "Its probe fails, so it gets no traffic. The input does not hold the probe's answer.".to_owned()
    };
    // Only a program that answers can be failing because of another.
    fault.error = if astray.is_some() || has(&["statuscode: 4"]) { said } else { String::new() };
    let check = match remark {
        Some(_) => format!(
            "Compare the {} probe in {} with what the program serves.",
            kind.to_lowercase(),
            kubectl::with(patient.workload, "get", "-o yaml")
        ),
        None => format!("Read the probe and the Events in {}.", patient.describe()),
    };
    fault.advise(cause, check);
}
