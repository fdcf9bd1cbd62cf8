//! A generated week with two thousand templates, and faults planted in it.

use jiff::Timestamp;
use logweir_bench::{Plan, Role, generate};
use serde_json::{Value, json};

use super::scene::{assert_has, report};
use crate::support::Scratch;

fn instant(nanoseconds: i64) -> String {
    Timestamp::from_nanosecond(nanoseconds.into()).unwrap().to_string()
}

#[test]
fn every_planted_fault_is_found_to_the_record_and_nothing_else() {
    let scratch = Scratch::new();
    let logs = scratch.path("week");
    let truth = generate(&Plan::week(), logs.as_ref()).unwrap();
    let (noise, faults): (Vec<_>, Vec<_>) = truth.planted.iter().partition(|planted| planted.role == Role::Noise);
    assert!(faults.len() >= 5 && !noise.is_empty());
    for flags in [&[][..], &["--no-builtin-signatures"]] {
        let report = report(&[&[logs.as_str()], flags].concat());
        let findings = report["findings"].as_array().unwrap();
        let shows = |finding: &Value, marker: &str| finding["evidence"]["raw"].as_str().unwrap().contains(marker);
        let finding_of =
            |marker| findings.iter().find(|it| shows(it, marker)).unwrap_or_else(|| panic!("{marker} is missed"));
        assert_eq!(findings.len(), faults.len(), "{:?}", findings.iter().map(|it| &it["title"]).collect::<Vec<_>>());
        for fault in &faults {
            let cause = faults.iter().find(|cause| Some(cause.name) == fault.symptom_of);
            let expected = json!({
                "signature": fault.signature.filter(|_| flags.is_empty()),
                "count": fault.count,
                "onset": instant(fault.first_ts),
                "end": instant(fault.last_ts),
                "active": fault.active,
                "flood": fault.role == Role::Flood,
                "symptom_of": cause.map(|cause| &finding_of(cause.marker)["id"]),
            });
            assert_has(finding_of(fault.marker), expected);
            assert_eq!(shows(findings.last().unwrap(), fault.marker), fault.role == Role::Steady, "{}", fault.name);
        }
    }
}

#[test]
fn a_healthy_week_has_no_findings() {
    let scratch = Scratch::new();
    let logs = scratch.path("week");
    generate(&Plan { faults: false, ..Plan::week() }, logs.as_ref()).unwrap();
    assert_eq!(report(&[&logs])["findings"], json!([]));
}
