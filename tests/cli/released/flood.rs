//! `logweir_patterns::flood`

use logweir_patterns::flood::{
    BUCKET_SECONDS, Flood, PER_MINUTE, SUSTAINED_BUCKETS, bucket_of, find, is_over, last_loud_bucket,
};
use std::fmt::Debug;

const _: i64 = BUCKET_SECONDS;
const _: u64 = PER_MINUTE;
const _: i64 = SUSTAINED_BUCKETS;
fn call_bucket_of(ts: i64) -> i64 {
    bucket_of(ts)
}
implements!(Flood: Clone + Copy + Debug + PartialEq + Eq);
fields!(Flood { first_bucket: i64, last_bucket: i64, count: u64, .. });
fn call_find(buckets: impl IntoIterator<Item = (i64, u64)>) -> Vec<Flood> {
    find(buckets)
}
fn call_last_loud_bucket(buckets: impl IntoIterator<Item = (i64, u64)>) -> Option<i64> {
    last_loud_bucket(buckets)
}
fn call_is_over(last_loud_bucket: i64, now_bucket: i64) -> bool {
    is_over(last_loud_bucket, now_bucket)
}
