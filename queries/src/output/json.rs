//! JSON: an array of objects, or one object on each line.

use std::io::Write;
use std::ops::ControlFlow;

use datafusion::arrow::array::{ArrayRef, RecordBatch};
use datafusion::arrow::compute::cast;
use datafusion::arrow::datatypes::DataType;
use datafusion::arrow::error::ArrowError;
use logweir_patterns::printable_json;

use super::Writer;
use super::cells::json_encoder;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Framing {
    Array,
    Lines,
}

pub(super) struct Json<'a> {
    /// For each column, all that stands between the value before it and its own.
    keys: Vec<String>,
    framing: Framing,
    is_empty: bool,
    out: &'a mut dyn Write,
}

impl<'a> Json<'a> {
    pub(super) fn new(names: &[String], framing: Framing, out: &'a mut dyn Write) -> Json<'a> {
        let key = |(index, name): (usize, &String)| {
            format!("{}{}:", if index == 0 { "" } else { "," }, serde_json::Value::from(name.as_str()))
        };
        Json { keys: names.iter().enumerate().map(key).collect(), framing, is_empty: true, out }
    }
}

impl Writer for Json<'_> {
    fn write(&mut self, batch: &RecordBatch) -> anyhow::Result<ControlFlow<()>> {
        let columns = batch.columns().iter().map(in_utc).collect::<Result<Vec<_>, _>>()?;
        let mut encoders = columns.iter().map(json_encoder).collect::<Result<Vec<_>, _>>()?;
        let mut line = Vec::new();
        for row in 0..batch.num_rows() {
            line.clear();
            line.extend_from_slice(match self.framing {
                Framing::Lines => b"{",
                Framing::Array if self.is_empty => b"[\n{",
                Framing::Array => b",\n{",
            });
            for (key, encoder) in self.keys.iter().zip(&mut encoders) {
                line.extend_from_slice(key.as_bytes());
                if encoder.is_null(row) {
                    line.extend_from_slice(b"null");
                } else {
                    encoder.encode(row, &mut line);
                }
            }
            line.extend_from_slice(if self.framing == Framing::Lines { b"}\n" } else { b"}" });
            self.out.write_all(printable_json(str::from_utf8(&line)?).as_bytes())?;
            self.is_empty = false;
        }
        Ok(ControlFlow::Continue(()))
    }

    fn finish(self: Box<Self>) -> anyhow::Result<()> {
        if self.framing == Framing::Array {
            self.out.write_all(if self.is_empty { b"[]\n" } else { b"\n]\n" })?;
        }
        Ok(())
    }
}

fn in_utc(column: &ArrayRef) -> Result<ArrayRef, ArrowError> {
    match column.data_type() {
        DataType::Timestamp(unit, Some(_)) => cast(column, &DataType::Timestamp(*unit, Some("UTC".into()))),
        _ => Ok(column.clone()),
    }
}
