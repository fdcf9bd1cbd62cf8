//! From a finding to the lines: in a terminal, a browser and an assistant.

mod mcp;
mod show;
mod ui;
mod ui_in_browser;

use crate::support::Scratch;

const CRASH: &str = "samples/incidents/oom-limit-lowered.tar.xz";
const SECRET: &str = "Zq7x9Kp2made";

/// A line for each of `numbers`, ten to a second, of which every seventh is an error.
fn numbered(numbers: std::ops::Range<i64>) -> String {
    let line = |n: i64| {
        let time = jiff::Timestamp::from_second(1_709_510_400 + n / 10).unwrap();
        let (level, message) = if n % 7 == 0 { ("error", "cannot sync") } else { ("info", "synced") };
        format!("time={time} level={level} msg=\"{message}\" n={n}\n")
    };
    numbers.map(line).collect()
}

/// A log that has [`SECRET`] in a message and in a field, and markup.
fn hostile(scratch: &Scratch) -> String {
    let line = |second: u32, rest: &str| {
        format!(r#"{{"time":"2024-03-04T00:{:02}:00Z","level":"error",{rest}}}"#, second) + "\n"
    };
    let lines = (0..20).map(|second| {
        line(
            second,
            &format!(
                r#""msg":"login to https://bob:{SECRET}@db.example failed <img src=x> \u202e","password":"{SECRET}""#
            ),
        )
    });
    scratch.write("hostile.log", lines.collect::<String>())
}
