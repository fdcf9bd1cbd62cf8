//! Values in the types of `logs`.

use datafusion::common::ScalarValue;

/// A value of the type of `ts`.
pub(crate) fn timestamp(nanoseconds: i64) -> ScalarValue {
    ScalarValue::TimestampNanosecond(Some(nanoseconds), Some("UTC".into()))
}
