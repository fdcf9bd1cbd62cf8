//! The names of data files.

use jiff::civil::Date;

pub(super) const DAY_PREFIX: &str = "day=";

pub(super) const MERGED: &str = ".parquet";

pub(super) const UNMERGED: &str = ".unmerged";

/// A path that no other data file has or will have. Those of one day sort by when they were written.
pub(super) fn new_data_path(day: Date, extension: &str) -> String {
    format!("{DAY_PREFIX}{day}/{}{extension}", uuid::Uuid::now_v7().simple())
}

/// Whether `path` has the form that [`new_data_path`] gives. Nothing else is read or deleted.
pub(super) fn is_data_path(path: &str) -> bool {
    let Some((day, name)) = path.strip_prefix(DAY_PREFIX).and_then(|rest| rest.split_once('/')) else { return false };
    let Some((id, extension)) = name.split_at_checked(32) else { return false };
    day.bytes().all(|byte| byte.is_ascii_digit() || byte == b'-')
        && id.bytes().all(|byte| byte.is_ascii_hexdigit())
        && [MERGED, UNMERGED].contains(&extension)
}
