//! Any bytes as a collector's entries: no panic, and no text lost.

#![no_main]

#[allow(dead_code, reason = "the other target uses the rest")]
#[path = "../../tests/support/invariants.rs"]
mod invariants;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    invariants::no_entry_is_lost(bytes, &logweir_parsers::Defaults::new(1_717_200_000_000_000_000));
});
