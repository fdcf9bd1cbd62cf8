//! Who gets which alert, and what the rules file changes.

use logweir_diagnosis::Severity;

use super::*;

/// Each namespace writes `line` once a second for five minutes.
fn fail_in(rig: &mut Rig, namespaces: &[&str], line: (Level, &str)) {
    let start = rig.now;
    rig.now += 300;
    for namespace in namespaces {
        rig.pod(namespace, "api-0").add(line, start..start + 300, Arrival::Live);
    }
    rig.look(false);
}

fn label(rig: &Rig, name: &str) -> Vec<String> {
    let mut values: Vec<_> = rig.told.iter().map(|it| it.labels.get(name).cloned().unwrap_or_default()).collect();
    values.sort();
    values
}

#[test]
fn the_same_failure_in_three_namespaces_is_three_alerts_with_their_own_labels() {
    for line in [KNOWN, UNKNOWN, FATAL, (Level::Error, "sync failed: the ledger has been closed for the night")] {
        let mut rig = Rig::new();
        fail_in(&mut rig, &["shop", "billing", "search"], line);
        assert_eq!(label(&rig, "namespace"), ["billing", "search", "shop"], "{line:?}");
        assert_eq!((label(&rig, "workload"), label(&rig, "node")), (vec!["api".into(); 3], vec!["node-a".into(); 3]));
        assert!(rig.told.iter().all(|it| it.subject.as_ref().unwrap().namespace == it.evidence.namespace));
    }
}

#[test]
fn a_symptom_is_folded_into_its_cause_and_ends_with_it() {
    let mut rig = Rig::new();
    rig.live(&[], 300).live(&[(KNOWN, 5)], 20).live(&[(KNOWN, 5), (SYMPTOM, 2)], 600).live(&[], 600);
    assert_eq!(rig.ids(), ["+flux-gone", "-flux-gone"]);
    assert_eq!(rig.told[1].symptoms.iter().map(|it| (&*it.id, it.count)).collect::<Vec<_>>(), [("lamp-dark", 300)]);
}

#[test]
fn a_cause_that_is_logged_once_lasts_as_long_as_its_symptoms() {
    let mut rig = Rig::new();
    assert_eq!(rig.live(&[], 300).send(DECISIVE, [300]).live(&[(SYMPTOM, 5)], 2400).ids(), ["+fuse-blown"]);
    assert_eq!(rig.live(&[], 1000).ids(), ["+fuse-blown", "-fuse-blown"]);
}

#[test]
fn a_symptom_that_was_told_before_its_cause_came_is_marked_and_ends_with_it() {
    let mut rig = Rig::new();
    rig.live(&[], 300).live(&[(SYMPTOM, 5)], 120).send(KNOWN, (58..84).map(|step| step * 5));
    rig.live(&[(KNOWN, 5), (SYMPTOM, 5)], 60).live(&[(SYMPTOM, 5)], 200);
    assert_eq!(rig.ids(), ["+lamp-dark", "+flux-gone", "-flux-gone", "-lamp-dark"]);
    assert_eq!(rig.told[3].symptom_of.as_deref(), Some("flux-gone"));
    // What goes on without its cause is a problem of its own.
    assert_eq!(rig.live(&[(SYMPTOM, 5)], 300).ids()[4..], ["+lamp-dark"]);
}

#[test]
fn a_mute_holds_in_its_scope_for_a_flood_and_until_its_end() {
    let mut rig = Rig::new();
    rig.rules("[[mute]]\nid = 'flux-gone'\nnamespace = 'shop'\nuntil = 2026-03-14T09:28:00Z");
    fail_in(&mut rig, &["shop", "billing"], KNOWN);
    assert_eq!(label(&rig, "namespace"), ["billing"]);
    fail_in(&mut rig, &["shop", "billing"], KNOWN);
    assert_eq!(label(&rig, "namespace"), ["billing", "shop"]);
}

#[test]
fn new_rules_end_what_they_mute_and_relabel_the_rest() {
    let mut rig = Rig::new();
    fail_in(&mut rig, &["shop", "billing"], KNOWN);
    rig.told.clear();
    rig.rules(
        "[[mute]]\nid = 'flux-*'\nnamespace = 'shop'\nworkload = 'api'\n\
         [[override]]\nnamespace = 'billing'\nseverity = 'critical'\nlabels = { team = 'money' }",
    );
    rig.look(false).told.sort_by_key(|alert| alert.labels["namespace"].clone());
    let [billing, shop] = &rig.told[..] else { panic!("{:?}", rig.told) };
    assert_eq!(
        (billing.status, billing.severity, &*billing.labels["team"]),
        (AlertStatus::Firing, Severity::Critical, "money")
    );
    assert_eq!((shop.status, &*rig.relabelled[0].labels["severity"]), (AlertStatus::Resolved, "warning"));
}

#[test]
fn a_threshold_takes_the_place_of_the_diagnosis_both_ways() {
    let mut rig = Rig::new();
    rig.rules("[[threshold]]\nid = 'flux-gone'\ncount = 100\nwithin = '5m'\n[[threshold]]\nid = 'lamp-dark'\ncount = 2\nwithin = '1m'");
    assert_eq!(rig.live(&[(KNOWN, 5)], 600).news(), []);
    assert_eq!(rig.pod("hall", "lamp-0").send(SYMPTOM, [590, 599]).ids(), ["+lamp-dark"]);
}

#[test]
fn logs_that_stop_or_never_come_are_told_of_until_they_are_back() {
    let mut rig = Rig::new();
    rig.rules(
        "[[silence]]\nnamespace = 'shop'\nworkload = '*'\nafter = '5m'\n[[silence]]\nnode = 'node-b'\nafter = '20m'",
    );
    assert_eq!(rig.live(&[], 60).pod("shop", "till-0").live(&[], 290).news(), []);
    assert_eq!(rig.live(&[], 20).told.iter().map(|it| &*it.labels["workload"]).collect::<Vec<_>>(), ["cart"]);
    for _ in 0..15 {
        rig.pod("shop", "cart-0").live(&[], 30).pod("shop", "till-0").live(&[], 30);
    }
    assert_eq!(rig.ids(), ["+log-silent", "-log-silent", "+log-silent"]);
    assert_eq!(rig.told[2].title, "Node node-b has stopped logging");
}

#[test]
fn a_workload_below_the_threshold_stays_out_of_anothers_alert() {
    let mut rig = Rig::new();
    rig.rules("[[threshold]]\nid = 'flux-gone'\ncount = 100\nwithin = '5m'").now = 300;
    rig.pod("bank", "vault-0").add(KNOWN, (0..300).step_by(10), Arrival::Live);
    let told = &rig.pod("shop", "cart-0").send(KNOWN, 1..300).told;
    assert_eq!((told.len(), told[0].count, told[0].evidence.namespace.as_deref()), (1, 299, Some("shop")));
}

#[test]
fn a_fatal_symptom_makes_its_causes_alert_critical_and_is_not_muted_with_it() {
    let dying = (Level::Fatal, SYMPTOM.1);
    for (rules, expected) in [
        ("", &[("flux-gone", Severity::Warning), ("flux-gone", Severity::Critical)][..]),
        ("[[mute]]\nid = 'flux-gone'", &[("lamp-dark", Severity::Critical)]),
    ] {
        let mut rig = Rig::new();
        rig.rules(rules).live(&[], 300).live(&[(KNOWN, 10)], 120).send(dying, [419]);
        assert_eq!(rig.told.iter().map(|it| (&*it.id, it.severity)).collect::<Vec<_>>(), expected);
    }
}
