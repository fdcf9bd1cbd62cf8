//! Made-up logs whose truth is known, and the report on them.

use std::collections::BTreeMap;

use jiff::Timestamp;
use serde_json::Value;

use crate::support::{Scratch, logweir};

pub(super) const MINUTE: i64 = 60;
pub(super) const HOUR: i64 = 3600;
pub(super) const DAY: i64 = 24 * HOUR;

/// 2024-03-04T00:00:00Z, from which a scene counts its seconds.
const START: i64 = 1_709_510_400;

pub(super) fn time(second: i64) -> String {
    Timestamp::from_second(START + second).unwrap().to_string()
}

/// The seconds from `from` up to `to`, `step` apart.
pub(super) fn every(step: i64, from: i64, to: i64) -> impl Iterator<Item = i64> {
    (from..to).step_by(step as usize)
}

/// The seconds from `from` up to `to`, `mean` apart on average and as uneven as chance makes them.
pub(super) fn at_random(mean: i64, from: i64, to: i64) -> impl Iterator<Item = i64> {
    let mut state = (mean ^ from ^ to).unsigned_abs();
    let mut pause = move || {
        state = state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
        (-(((state >> 40) + 1) as f64 / f64::from(1 << 24)).ln() * mean as f64) as i64
    };
    std::iter::successors(Some(from), move |second| Some(second + pause())).take_while(move |second| *second < to)
}

/// Files of logfmt lines.
#[derive(Default)]
pub(super) struct Scene(BTreeMap<String, Vec<(i64, String)>>);

impl Scene {
    /// `app.log` with a routine record now and then for `length` seconds.
    pub(super) fn lasting(length: i64) -> Scene {
        Scene::default().with("app.log", every(length / 200, 0, length + 1), "info", "served a request")
    }

    pub(super) fn with(
        mut self,
        file: &str,
        seconds: impl IntoIterator<Item = i64>,
        level: &str,
        message: &str,
    ) -> Scene {
        let line = |second| (second, format!("time={} level={level} msg={message:?}\n", time(second)));
        self.0.entry(file.to_owned()).or_default().extend(seconds.into_iter().map(line));
        self
    }

    /// Writes the files into the folder `name`, and returns its path.
    pub(super) fn write(mut self, scratch: &Scratch, name: &str) -> String {
        for (file, lines) in &mut self.0 {
            lines.sort_by_key(|(second, _)| *second);
            scratch.write(&format!("{name}/{file}"), lines.iter().map(|(_, line)| line.as_str()).collect::<String>());
        }
        scratch.path(name)
    }

    #[track_caller]
    pub(super) fn report(self) -> Value {
        report(&[&self.write(&Scratch::new(), "logs")])
    }
}

#[track_caller]
pub(super) fn report(args: &[&str]) -> Value {
    logweir(["report", "--format", "json"].iter().chain(args)).exits(0).json()
}

/// One text member of each entry of a list.
#[track_caller]
pub(super) fn each<'a>(list: &'a Value, key: &str) -> Vec<&'a str> {
    list.as_array().unwrap().iter().map(|entry| entry[key].as_str().unwrap_or("null")).collect()
}

/// Asserts that `actual` has these members, whatever else it has.
#[track_caller]
pub(super) fn assert_has(actual: &Value, expected: Value) {
    for (key, value) in expected.as_object().unwrap() {
        assert_eq!(&actual[key], value, "{key} of {actual}");
    }
}
