//! Pods whose containers never start: for want of their image, their settings, their volumes or a sandbox.

use logweir_objects::{Object, ObjectRef, Reference};
use logweir_patterns::failure::Class;
use logweir_patterns::{SubjectKind, innermost_error};

use super::patient::Patient;
use super::{Context, Fault, Impact, crash, kubectl};
use crate::diagnose::member::Member;

pub(super) const MOUNT_FAILURES: [&str; 5] =
    ["FailedAttachVolume", "MountVolume.", "FailedMount", "FailedMapVolume", "Unable to attach or mount"];
pub(super) const SANDBOX_FAILURES: [&str; 4] =
    ["FailedCreatePodSandBox", "CreatePodSandbox", "RunPodSandbox", "NetworkNotReady"];

/// The text between `lead` and the next quotation mark.
pub(super) fn after<'a>(text: &'a str, lead: &str) -> Option<&'a str> {
    text.split_once(lead)?.1.split(['"', '\\']).next()
}

pub(super) fn image<'r>(cx: &Context<'_, 'r>, patient: &Patient<'_, 'r>) -> Fault<'r> {
    let (reason, message) = patient.waiting();
    let remark = cx
        .remarks
        .saying(&patient.object.id, &["Failed to pull image", "failed to pull", "InspectFailed", "ErrImageNeverPull"]);
    let said = remark.map_or(message, |remark| remark.statement());
    let image = patient.spec().map(|spec| spec.image.as_str()).or_else(|| after(said, "image \"")).unwrap_or("");
    let what = if image.is_empty() { "its image".to_owned() } else { format!("the image {image}") };
    let mut fault = patient.fault("image-pull-backoff", format!(" cannot pull {what}"));
    fault.shows_record(remark);
    fault.shows(
        patient.object,
        patient.status.map_or(&patient.object.heading, |it| &it.quote),
        format!("{} {reason} {message}", patient.container()),
    );
    let lower = format!("{said} {message}").to_lowercase();
    let has = |words: &[&str]| words.iter().any(|word| lower.contains(word));
    let mend = format!(
        "Compare the name with what the registry has, and mend it with {}.",
        kubectl::with(patient.workload, "set image", "CONTAINER=IMAGE")
    );
    let on_node =
        format!("Try `crictl pull {}` on {}.", kubectl::word(image), patient.pod.node.as_deref().unwrap_or("its node"));
    let (cause, check) = match Class::of(&lower) {
        _ if reason == "InvalidImageName" => ("The image's name is not valid.", mend),
        _ if reason == "ErrImageNeverPull" => (
            "Its imagePullPolicy is Never, and the node does not have the image.",
            "Load the image onto the node, or change the policy.".to_owned(),
        ),
        _ if has(&["toomanyrequests", "too many requests", "rate limit"]) => (
            "The registry limits the rate of pulls.",
            "Pull with credentials (imagePullSecrets), or from a mirror.".to_owned(),
        ),
        _ if has(&["no match for platform", "no matching manifest"]) => {
            ("The image has no build for the node's architecture.", on_node)
        }
        Some(Class::Dns) => {
            ("The registry's name does not resolve on the node: it is misspelt, or the node's DNS lacks it.", on_node)
        }
        Some(Class::Tls) => ("The node does not trust the registry's certificate.", on_node),
        Some(Class::DiskFull) => ("The node has no room for it.", on_node),
        Some(class) if class.is_of_the_network() => {
            ("The node cannot reach the registry: it is down, or a firewall or a proxy is in the way.", on_node)
        }
        class
            if class == Some(Class::Denied)
                || has(&["denied", "no basic auth", "authorization failed", "authentication required"]) =>
        {
            (
                "The registry refuses the pull: the pod has no valid imagePullSecret for it, or the repository does not exist.",
                format!(
                    "Check the name, then imagePullSecrets in {}.",
                    kubectl::with(patient.workload, "get", "-o yaml")
                ),
            )
        }
        _ if has(&["not found", "manifest unknown", "notfound"]) => {
            ("The registry does not have that tag or repository.", mend)
        }
        _ => (
            "The name or tag is wrong, the registry wants credentials, or the node cannot reach it. The input does not tell which.",
            format!("The Events in {} have the registry's answer.", patient.describe()),
        ),
    };
    (fault.error, fault.mark) = (said.to_owned(), image.to_owned());
    fault.advise(cause, check);
    let unread = cx.remarks.mentioning(&patient.object.id, "Unable to retrieve some image pull secrets (");
    if let Some((names, _)) = unread.and_then(|it| it.statement().split_once('(')?.1.split_once(')')) {
        fault.cause += &format!(" Its pull secret {} does not exist in its namespace.", kubectl::word(names));
        fault.shows_record(unread);
    }
    fault
}

/// The Secret or ConfigMap that the kubelet says is missing or lacks a key, and that key.
fn missing_setting<'a>(pod: &ObjectRef, said: &'a str) -> Option<(ObjectRef, Option<&'a str>)> {
    if let Some((key, rest)) = said.split_once("couldn't find key ").and_then(|(_, rest)| rest.split_once(" in ")) {
        let (kind, name) = rest.split_once(' ')?;
        return Some((pod.sibling(kind, name.split([' ', '"']).next()?.rsplit('/').next()?), Some(key)));
    }
    let named = |(lead, kind): (&str, &str)| {
        let name = after(said, lead).filter(|name| said.contains(&format!("{name}\" not found")))?;
        Some((pod.sibling(kind, name), None))
    };
    [("secret \"", "Secret"), ("secrets \"", "Secret"), ("configmap \"", "ConfigMap"), ("configmaps \"", "ConfigMap")]
        .into_iter()
        .find_map(named)
}

fn lacking<'r>(patient: &Patient<'_, 'r>, (setting, key): (ObjectRef, Option<&str>)) -> Fault<'r> {
    let (name, edit) = (format!("{} {}", setting.kind, setting.name), kubectl::on(patient.workload, "edit"));
    let mut fault;
    if let Some(key) = key {
        fault = patient.fault("reference-missing", format!(" needs the key {key}, which {name} lacks"));
        let check = format!(
            "List its keys with {}. Add the key, or mend the reference with {edit}.",
            kubectl::on(&setting, "describe")
        );
        fault.advise(
            format!("{setting} has no key {key}: it was renamed or removed, or the reference is misspelt."),
            check,
        );
    } else {
        fault = patient.fault("reference-missing", format!(" needs {name}, which does not exist"));
        let list = kubectl::beside(&setting, &format!("get {}", setting.kind.to_lowercase()));
        let cause =
            format!("{setting} was deleted or never made, lies in another namespace, or the reference is misspelt.");
        fault.advise(cause, format!("See what there is with {list}. Create it, or mend the reference with {edit}."));
    }
    fault.affected.push(setting);
    fault
}

fn show_reference<'r>(fault: &mut Fault<'r>, pod: &'r Object) {
    if let Some(reference) = pod.references.iter().find(|it| fault.affected.contains(&it.to)) {
        fault.shows(pod, &reference.quote, format!("it refers to {}", reference.to));
    }
}

/// A container that the kubelet cannot configure, or the runtime cannot start.
pub(super) fn container<'r>(cx: &Context<'_, 'r>, patient: &Patient<'_, 'r>) -> Fault<'r> {
    let (reason, message) = patient.waiting();
    let remark = cx.remarks.saying(&patient.object.id, &["Error: ", reason]);
    let exit = patient.status.and_then(|status| status.exit()).map_or("", |exit| &exit.message);
    let candidates =
        [if reason == "CrashLoopBackOff" { "" } else { message }, exit, remark.map_or("", |it| it.statement())];
    let said = candidates.into_iter().find(|text| !text.is_empty()).unwrap_or("");
    let mut fault =
        missing_setting(&patient.object.id, said).map(|missing| lacking(patient, missing)).unwrap_or_else(|| {
            let mut fault =
                patient.fault("container-start-failed", format!(": {} cannot be started", patient.container()));
            let hint = match Class::of(said) {
                _ if said.contains("executable file not found") => "Its command is not in the image.",
                _ if said.contains("runAsNonRoot") => {
                    "It must run as a user other than root, and neither the image nor runAsUser names one."
                }
                _ if said.is_empty() && reason == "CreateContainerConfigError" => {
                    "A Secret or a ConfigMap that it refers to, or a key of one, is most likely missing."
                }
                Some(Class::NoFile) => "Its command, or a path to mount, does not exist.",
                Some(Class::NoPermission) => "Its user may not run the command.",
                _ if said.contains("OOM-killed") || said.contains("memory limit") => {
                    "Its memory limit is too low even to start."
                }
                _ => "The kubelet or the runtime refuses it.",
            };
            let words = if said.is_empty() {
                String::new()
            } else {
                format!(" The error is {}.", cx.quoted(innermost_error(said)))
            };
            fault.advise(
                format!("{hint}{words}"),
                format!("Read its command, variables and mounts, and the Events, in {}.", patient.describe()),
            );
            fault
        });
    match patient.status.filter(|_| reason != "CrashLoopBackOff" && !reason.is_empty()) {
        Some(status) => {
            fault.shows(patient.object, &status.quote, format!("{} {reason}: {message}", patient.container()))
        }
        None => crash::show_exit(&mut fault, patient),
    }
    fault.shows_record(remark);
    show_reference(&mut fault, patient.object);
    fault.error = said.to_owned();
    fault
}

pub(super) fn missing_reference<'r>(cx: &Context<'_, 'r>, pod: &'r Object) -> Option<&'r Reference> {
    pod.references.iter().find(|reference| !reference.is_optional && cx.cluster.lacks(&reference.to))
}

pub(super) fn mount<'r>(cx: &Context<'_, 'r>, patient: &Patient<'_, 'r>) -> Fault<'r> {
    let remark = cx.remarks.saying(&patient.object.id, &MOUNT_FAILURES);
    let said = remark.map_or("", |remark| remark.statement());
    let by_state =
        || missing_reference(cx, patient.object).filter(|_| remark.is_none()).map(|it| (it.to.clone(), None));
    let mut fault = missing_setting(&patient.object.id, said)
        .or_else(by_state)
        .map(|it| lacking(patient, it))
        .unwrap_or_else(|| {
            let volume = after(said, "volume \"").map_or("a volume".to_owned(), |name| format!("the volume {name}"));
            let mut fault = patient.fault("volume-mount-failed", format!(" cannot mount {volume}"));
            match remark.filter(|it| !it.kind.key.signatures.is_empty()).and_then(|it| cx.advice(it.series.sample()?)) {
                Some(advice) => fault.advise(advice.cause, advice.check),
                None => fault.advise(
                    format!("The kubelet says {}.", cx.quoted(said.split_once(" : ").map_or(said, |(_, error)| error))),
                    format!(
                        "Read the volumes in {}, then the log of their storage driver on the pod's node.",
                        patient.describe()
                    ),
                ),
            }
            fault
        });
    fault.shows_record(remark);
    show_reference(&mut fault, patient.object);
    fault.shows(patient.object, &patient.object.status.quote, &patient.object.status.phase);
    fault.error = said.to_owned();
    blame_claims(&mut fault, patient.object);
    fault
}

pub(super) fn blame_claims(fault: &mut Fault<'_>, pod: &Object) {
    for claim in pod.references.iter().filter(|it| it.to.kind == "PersistentVolumeClaim") {
        fault.blame(claim.to.clone(), format!("its pod mounts the claim {}", claim.to.name));
    }
}

/// A pod that has a node, and whose containers have not been made.
pub(super) fn creating<'r>(cx: &Context<'_, 'r>, patient: &Patient<'_, 'r>) -> Fault<'r> {
    let mut fault = patient.fault("pod-stuck-creating", " has pods that do not start");
    let remark = cx.remarks.saying(&patient.object.id, &SANDBOX_FAILURES);
    fault.shows_record(remark);
    let (status, node) = (patient.pod.statuses.first(), patient.pod.node.as_deref());
    let waiting = Patient { status, ..*patient }.waiting().0;
    fault.shows(
        patient.object,
        status.map_or(&patient.object.status.quote, |it| &it.quote),
        format!("Pending {waiting}"),
    );
    let is_gone = node.is_some_and(|name| cx.cluster.lacks(&ObjectRef::new("Node", None, name)));
    let cause = match remark {
        Some(remark) => format!("Its sandbox cannot be made: {}.", cx.quoted(innermost_error(remark.statement()))),
        None if is_gone => format!("It is assigned to the node {}, which does not exist.", node.unwrap_or_default()),
        None => "It waits for a volume, its network or a long pull, or its kubelet does not start it. The input does not tell which.".to_owned(),
    };
    fault.advise(cause, format!("Read the Events in {}.", patient.describe()));
    blame_claims(&mut fault, patient.object);
    node.into_iter()
        .for_each(|name| fault.blame(ObjectRef::new("Node", None, name), format!("its pod is to run on {name}")));
    fault
}

/// The node's side of a sandbox that cannot be made, unless the pod asks for something that is not there.
pub(super) fn of_node<'r>(
    cx: &Context<'_, 'r>,
    patient: &Patient<'_, 'r>,
    of_pods: &mut Fault<'r>,
) -> Option<Fault<'r>> {
    let remark = cx.remarks.saying(&patient.object.id, &SANDBOX_FAILURES)?;
    let (said, name) = (remark.statement(), patient.pod.node.as_deref()?);
    if ["network-attachment-definition", "RuntimeClass", "no runtime for", "sysctl"]
        .iter()
        .any(|word| said.contains(word))
    {
        return None;
    }
    let node = ObjectRef::new("Node", None, name);
    let is_of_node = |it: &&logweir_patterns::Signature| it.subject == Some(SubjectKind::Node);
    let signature = cx.remarks.about(&patient.object.id).flat_map(|it| it.signatures(cx.catalogue)).find(is_of_node);
    let mut fault = Fault::new("pod-sandbox-failed", &node, Impact::Cluster, format!("{node} cannot set up new pods"));
    let error = cx.quoted(innermost_error(said));
    match signature.map(|signature| signature.advice(&cx.scrubber.whole(said))) {
        Some(advice) => fault.advise(format!("{}: {error}. {}", advice.title.unwrap_or_default(), advice.cause), format!("On {name}: {}", advice.check)),
        None => fault.advise(
            format!("Its runtime cannot make a pod's sandbox or network: {error}."),
            format!("On {name}, read the logs of the runtime and of the network plugin, and list /etc/cni/net.d and /opt/cni/bin."),
        ),
    }
    fault.shows_record(Some(remark));
    fault.error = said.to_owned();
    fault.blame_callee(said);
    fault.since = of_pods.since;
    let is_here = |it: &Member<'_>| cx.logs.rollup.writers[it.series.writer].identity.host.as_deref() == Some(name);
    let has_signature =
        |it: &Member<'_>| signature.is_some_and(|signature| it.kind.key.signatures.contains(&signature.id));
    fault.records.extend(Member::all(cx.logs.rollup).filter(|it| has_signature(it) && is_here(it)));
    fault.records.append(&mut of_pods.records);
    Some(fault)
}
