//! The time of day, which unlike the monotonic clock goes on while a machine is suspended.

use logweir_parsers::nanos::{Time, time_of};

pub fn now() -> Time {
    time_of(jiff::Timestamp::now())
}
