//! Any bytes as a file: no panic, no line lost, and the same records in any chunks.

#![no_main]

#[allow(dead_code, reason = "the other target uses the rest")]
#[path = "../../tests/support/invariants.rs"]
mod invariants;

use logweir_parsers::Defaults;

libfuzzer_sys::fuzz_target!(|log: &[u8]| {
    let mut defaults = Defaults::new(1_717_200_000_000_000_000);
    // The length picks the flags, so that a log can serve as a seed as it is.
    if log.len() % 2 == 0 {
        defaults.year = Some(2023);
        defaults.zone = jiff::tz::TimeZone::get("Europe/Berlin").ok();
    }
    if log.len() % 5 == 0 {
        defaults.max_record_bytes = 200;
        defaults.max_json_depth = 3;
    }
    invariants::no_line_is_lost(log, &defaults);
    invariants::chunks_do_not_matter(log, &defaults);
});
