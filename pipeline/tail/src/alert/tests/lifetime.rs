//! When an alert starts and ends.

use super::AlertKind::{Errors, Fatal, Flood, KnownFailure};
use super::AlertStatus::{Firing, Resolved};
use super::*;
use crate::alert::State;

#[test]
fn a_flood_that_outlasts_the_rollup_is_one_alert_with_every_record() {
    let mut rig = Rig::new();
    rig.live(&[(UNKNOWN, 1)], 300);
    for _ in 0..48 {
        let start = std::mem::replace(&mut rig.now, 0);
        rig.now = start + 300;
        rig.add(ROUTINE, [start], Arrival::Live).send(UNKNOWN, start..start + 300);
    }
    assert_eq!(rig.wait(170).news(), [(Firing, Flood)]);
    assert_eq!(rig.wait(20).news(), [(Firing, Flood), (Resolved, Flood)]);
    let [start, end] = &rig.told[..] else { unreachable!() };
    assert_eq!((end.count, end.rate_per_hour, end.onset), (49 * 300, Some(3600.0), start.onset));
    assert_eq!(start.alert_id, end.alert_id);
}

#[test]
fn a_blip_at_the_start_a_burst_and_one_known_record_raise_nothing() {
    let mut rig = Rig::new();
    rig.live(&[(UNKNOWN, 2)], 20).live(&[], 300).live(&[(UNKNOWN, 1)], 40).live(&[], 300);
    assert_eq!(rig.send(KNOWN, [660]).live(&[], 300).news(), []);
}

#[test]
fn a_steady_error_is_told_after_a_minute_and_its_end_to_everyone() {
    for (line, kind) in [(UNKNOWN, Errors), (KNOWN, KnownFailure)] {
        let mut rig = Rig::new();
        assert_eq!(rig.live(&[], 300).live(&[(line, 10)], 60).news(), []);
        assert_eq!(rig.live(&[(line, 10)], 600).news(), [(Firing, kind)]);
        assert_eq!(rig.live(&[], 600).news(), [(Firing, kind), (Resolved, kind)]);
        assert_eq!(rig.live(&[(line, 10)], 120).news()[2..], [(Firing, kind)]);
        assert_eq!(rig.told.iter().map(|alert| alert.count).collect::<Vec<_>>(), [7, 66, 7]);
    }
}

#[test]
fn a_fatal_or_decisive_record_is_told_at_once_even_as_the_first() {
    assert_eq!(Rig::new().send(FATAL, [0]).news(), [(Firing, Fatal)]);
    assert_eq!(Rig::new().send(DECISIVE, [0]).news(), [(Firing, KnownFailure)]);
}

#[test]
fn a_crash_loop_is_told_once_and_a_later_crash_again_but_not_a_late_chunk() {
    let mut rig = Rig::new();
    assert_eq!(rig.live(&[(FATAL, 300)], 1800).news(), [(Firing, Fatal)]);
    assert_eq!(rig.wait(1000).send(FATAL, [1200]).news(), [(Firing, Fatal), (Resolved, Fatal)]);
    assert_eq!(rig.send(FATAL, [2800]).news()[2..], [(Firing, Fatal)]);
}

#[test]
fn chunks_in_any_order_make_one_flood_with_every_record() {
    let mut rig = Rig::new();
    for chunk in [2, 0, 3, 1] {
        rig.send(UNKNOWN, chunk * 200..chunk * 200 + 200);
    }
    assert_eq!(rig.wait(200).news(), [(Firing, Flood), (Resolved, Flood)]);
    assert_eq!(rig.told[1].count, 800);
}

#[test]
fn a_writer_whose_clock_is_wrong_neither_hides_nor_ends_a_problem() {
    let mut rig = Rig::new();
    for _ in 0..10 {
        let now = rig.now;
        rig.pod("shop", "ahead-0").add(ROUTINE, [now + 8 * 3600], Arrival::Live);
        rig.pod("shop", "cart-0").live(&[(UNKNOWN, 1)], 60);
    }
    assert_eq!(rig.news(), [(Firing, Flood)]);
}

#[test]
fn what_lay_in_a_file_is_news_only_if_it_goes_on() {
    let mut rig = Rig::new();
    rig.add(UNKNOWN, -90_000..-89_000, Arrival::Backlog).add(KNOWN, -3000..-2000, Arrival::Backlog);
    assert_eq!(rig.add(FATAL, [-1000], Arrival::Backlog).live(&[], 300).news(), []);
    rig.pod("shop", "till-0").add(UNKNOWN, -600..300, Arrival::Backlog).look(false);
    assert_eq!((rig.news(), rig.told[0].count), (vec![(Firing, Flood)], 900));
}

#[test]
fn old_files_that_a_collector_sends_beside_live_ones_are_no_news() {
    let mut rig = Rig::new();
    assert_eq!(rig.live(&[], 10).pod("shop", "gone-0").send(FATAL, [-90_000]).news(), []);
}

#[test]
fn a_slow_error_goes_on_across_a_restart_and_keeps_its_count() {
    let mut rig = Rig::new();
    rig.live(&[(KNOWN, 60)], 600).restart().live(&[(KNOWN, 60)], 600).live(&[], 600);
    assert_eq!((rig.ids(), rig.told[1].count), (vec!["+flux-gone".into(), "-flux-gone".into()], 20));
}

#[test]
fn the_alerts_in_a_spool_of_format_1_go_on_under_their_ids_and_labels() {
    let mut rig = Rig::with(Arc::new(Catalogue::builtin()));
    let state = State::read(include_bytes!("format-1.json"), &rig.catalogue).unwrap();
    let waiting: Vec<_> = state.outboxes.values().flatten().map(|alert| &alert.labels["alertname"]).collect();
    assert_eq!(waiting.len(), 2);
    rig.tracker = state.tracker;
    rig.tracker.resume();
    rig.now = rig.tracker.clock().as_secs().cast_signed() + 1;
    let open = rig.tracker.open();
    let cidr =
        (Level::Error, "CIDR allocation failed; there are no remaining CIDRs left to allocate in the accepted range");
    rig.live(&[(cidr, 1)], 1000).live(&[], 300);
    rig.told.sort_by(|a, b| a.alert_id.cmp(&b.alert_id));
    let ended: Vec<_> = rig.told.iter().map(|alert| (alert.status, &alert.alert_id, &alert.labels)).collect();
    assert_eq!(ended, open.iter().map(|alert| (Resolved, &alert.alert_id, &alert.labels)).collect::<Vec<_>>());
    let labels: Vec<_> = open[0].labels.iter().map(|(name, value)| format!("{name}={value}")).collect();
    let expected = "alertname=KnownFailure component=stdin id=cidr-exhausted severity=warning signature=cidr-exhausted";
    assert_eq!(labels.join(" "), expected);
}
