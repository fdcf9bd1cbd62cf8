//! Frames back to `raw`.

use arrow::array::{Array, ArrayRef, AsArray, BinaryViewArray, StringArray, StringBuilder};
use arrow::compute::cast;
use arrow::datatypes::{DataType, Int64Type};
use arrow::error::ArrowError;

use super::clock::{minutes, write_clock, write_epoch};
use super::{CALLER, CLOCK, EPOCH, ESCAPED, KEY, LOGGER, MESSAGE, MOST_ESCAPES, OTHER_CLOCK, SKIP, VALUE, escape};

/// The stored columns that [`rebuild_raw`] takes, in its order.
pub const RAW_INPUTS: [&str; 7] = ["frame", "frame_clock", "ts", "message", "fields", "caller", "logger"];

/// The `raw` column, from the columns named in [`RAW_INPUTS`]. A row whose frame is null, as after an outer join, is null.
pub fn rebuild_raw(columns: &[ArrayRef]) -> Result<StringArray, ArrowError> {
    rebuild_raw_of(columns, |_| true)
}

/// As [`rebuild_raw`], with empty text in the rows that are not wanted.
pub fn rebuild_raw_of(columns: &[ArrayRef], is_wanted: impl Fn(usize) -> bool) -> Result<StringArray, ArrowError> {
    let wrong = |what: &str| ArrowError::InvalidArgumentError(format!("cannot rebuild raw: {what}"));
    let [frame, other_clock, ts, message, fields, caller, logger] = columns else {
        return Err(wrong(&format!("it takes the columns {}", RAW_INPUTS.join(", "))));
    };
    let fields = fields.as_map_opt().ok_or_else(|| wrong("fields is not a map"))?;
    if columns.iter().any(|column| column.len() != frame.len()) {
        return Err(wrong("the columns differ in length"));
    }
    let (other_clock, ts) = (cast(other_clock, &DataType::Int64)?, cast(ts, &DataType::Int64)?);
    let (other_clock, ts) = (other_clock.as_primitive::<Int64Type>(), ts.as_primitive::<Int64Type>());
    let [frames, messages, callers, loggers, keys, values] =
        [frame, message, caller, logger, fields.keys(), fields.values()].map(as_views);
    let (frames, messages, callers, loggers, keys, values) = (frames?, messages?, callers?, loggers?, keys?, values?);

    let mut raws = StringBuilder::with_capacity(frame.len(), 0);
    let mut raw = Vec::new();
    for (row, entries) in fields.value_offsets().windows(2).enumerate() {
        if frame.is_null(row) {
            raws.append_null();
            continue;
        } else if !is_wanted(row) {
            raws.append_value("");
            continue;
        }
        let pieces = Pieces {
            ts: ts.value(row),
            other_clock: other_clock.value(row),
            message: messages.value(row),
            caller: callers.value(row),
            logger: loggers.value(row),
            fields: (entries[0] as usize..entries[1] as usize).map(|entry| (keys.value(entry), values.value(entry))),
        };
        raw.clear();
        let text = pieces.fill(frames.value(row), &mut raw).and_then(|()| simdutf8::basic::from_utf8(&raw).ok());
        let text = text.ok_or_else(|| wrong("a frame does not fit its record, so the file is damaged"))?;
        if raws.values_slice().len() + text.len() > i32::MAX as usize {
            return Err(wrong("the records of one batch exceed 2 GiB"));
        }
        raws.append_value(text);
    }
    Ok(raws.finish())
}

/// A column of text or bytes, however Arrow holds it. Views borrow the text, so none of these casts copies it.
pub fn as_views(column: &ArrayRef) -> Result<BinaryViewArray, ArrowError> {
    Ok(match column.data_type() {
        DataType::Binary | DataType::LargeBinary | DataType::BinaryView => {
            cast(column, &DataType::BinaryView)?.as_binary_view().clone()
        }
        _ => cast(column, &DataType::Utf8View)?.as_string_view().clone().to_binary_view(),
    })
}

struct Pieces<'a, F> {
    ts: i64,
    other_clock: i64,
    message: &'a [u8],
    caller: &'a [u8],
    logger: &'a [u8],
    fields: F,
}

impl<'a, F: Iterator<Item = (&'a [u8], &'a [u8])>> Pieces<'a, F> {
    /// `None` if the frame asks for what the record does not have.
    fn fill(mut self, mut frame: &[u8], raw: &mut Vec<u8>) -> Option<()> {
        let (mut value, mut escapes) = (None, 0);
        loop {
            let (text, marked) = frame.split_at(frame.iter().position(|&byte| byte >= MESSAGE).unwrap_or(frame.len()));
            raw.extend_from_slice(text);
            let (piece, rest): (&[u8], _) = match marked {
                [] => return Some(()),
                [MESSAGE, rest @ ..] => (self.message, rest),
                [CALLER, rest @ ..] => (self.caller, rest),
                [LOGGER, rest @ ..] => (self.logger, rest),
                [VALUE, rest @ ..] => (value?, rest),
                [mark @ (KEY | SKIP), rest @ ..] => {
                    let (key, next_value) = self.fields.next()?;
                    value = Some(next_value);
                    (if *mark == KEY { key } else { &[] }, rest)
                }
                [ESCAPED, rest @ ..] if escapes < MOST_ESCAPES => {
                    (escapes, frame) = (escapes + 1, rest);
                    continue;
                }
                [CLOCK, digits, low, high, rest @ ..] => {
                    write_clock(self.ts, minutes(*low, *high), *digits, raw)?;
                    (&[], rest)
                }
                [OTHER_CLOCK, digits, rest @ ..] => {
                    write_clock(self.ts, self.other_clock, *digits, raw)?;
                    (&[], rest)
                }
                [EPOCH, whole, digits, rest @ ..] => {
                    write_epoch(self.ts, *whole, *digits, raw)?;
                    (&[], rest)
                }
                _ => return None,
            };
            escape(piece, escapes, raw);
            (escapes, frame) = (0, rest);
        }
    }
}
