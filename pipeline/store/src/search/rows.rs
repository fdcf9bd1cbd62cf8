//! Finds the records of a batch that may hold a fragment.

use arrow::array::{Array, ArrayRef, AsArray, StringArray};
use arrow::compute::cast;
use arrow::datatypes::DataType;
use arrow::error::ArrowError;
use foldhash::HashMap;
use logweir_core::frame::{as_views, rebuild_raw, rebuild_raw_of};

use super::Fragment;

/// As [`rebuild_raw`], with empty text for records whose `raw` cannot hold `needle`.
pub fn raw_near(columns: &[ArrayRef], needle: &str, ignores_case: bool) -> Result<StringArray, ArrowError> {
    let (Some(fragment), [frames, _, _, messages, fields, callers, loggers]) =
        (Fragment::of(needle, ignores_case), columns)
    else {
        return rebuild_raw(columns);
    };
    let Some(fields) = fields.as_map_opt().filter(|_| columns.iter().all(|it| it.len() == frames.len())) else {
        return rebuild_raw(columns);
    };
    let mut is_near = vec![false; frames.len()];
    mark_rows(frames, &mut is_near, |frame| fragment.may_be_in_frame(frame))?;
    for pieces in [messages, callers, loggers] {
        mark_rows(pieces, &mut is_near, |piece| fragment.is_in(piece))?;
    }
    for entries in [fields.keys(), fields.values()] {
        mark_entries(cast(entries, &DataType::Utf8)?.as_string(), fields.value_offsets(), &mut is_near, &fragment);
    }
    rebuild_raw_of(columns, |row| is_near[row])
}

/// Rows that were read from one entry of a dictionary have the same view, so each entry is tested once.
fn mark_rows(column: &ArrayRef, is_near: &mut [bool], test: impl Fn(&[u8]) -> bool) -> Result<(), ArrowError> {
    let values = as_views(column)?;
    let mut known = HashMap::default();
    for (row, (view, is_near)) in values.views().iter().zip(is_near).enumerate() {
        *is_near = *is_near || values.is_valid(row) && *known.entry(*view).or_insert_with(|| test(values.value(row)));
    }
    Ok(())
}

/// Searches the text of all entries at once. `rows` has the first entry of each row, and the end of the last.
fn mark_entries(entries: &StringArray, rows: &[i32], is_near: &mut [bool], fragment: &Fragment) {
    let start_of = |entry: &i32| entries.value_offsets()[*entry as usize] as usize;
    let (mut at, end) = (start_of(&rows[0]), start_of(&rows[rows.len() - 1]));
    while let Some(found) = fragment.find(&entries.value_data()[at..end]) {
        let next = rows.partition_point(|entry| start_of(entry) <= at + found);
        is_near[next - 1] = true;
        at = start_of(&rows[next]);
    }
}
