//! Finds the fields of a protobuf message without decoding them.
//!
//! Two bytes of protobuf can decode to a struct of two hundred, so a request is never decoded whole.

use std::ops::Range;

use crate::reject::Rejection;

impl From<prost::DecodeError> for Rejection {
    fn from(error: prost::DecodeError) -> Rejection {
        Rejection::malformed(error.to_string())
    }
}

pub(super) struct Field {
    pub(super) number: usize,
    /// It is a message, a string or bytes.
    pub(super) is_delimited: bool,
    /// The next field begins at its end.
    pub(super) content: Range<usize>,
}

impl Field {
    /// The field that begins at `start`, which is within `message`.
    pub(super) fn at(message: &[u8], start: usize) -> Result<Field, Rejection> {
        let mut rest = &message[start..];
        let key = prost::decode_length_delimiter(&mut rest)?;
        let (number, wire_type) = (key >> 3, key & 7);
        let length = match (number, wire_type) {
            (1.., 0) => prost::decode_length_delimiter(&mut rest).map(|_| 0)?,
            (1.., 1) => 8,
            (1.., 2) => prost::decode_length_delimiter(&mut rest)?,
            (1.., 5) => 4,
            _ => return Err(Rejection::malformed("it is not protobuf")),
        };
        if length > rest.len() {
            return Err(Rejection::malformed("the protobuf is cut short"));
        }
        let start = message.len() - rest.len();
        Ok(Field { number, is_delimited: wire_type == 2, content: start..start + length })
    }
}

/// Hands over the content of each field that has `number`. An error names the field by `name` and its index.
pub(super) fn each<'a>(
    message: &'a [u8],
    (number, name): (usize, &str),
    mut take: impl FnMut(&'a [u8]) -> Result<(), Rejection>,
) -> Result<(), Rejection> {
    let (mut start, mut index) = (0, 0_usize);
    while start < message.len() {
        let field = Field::at(message, start)?;
        start = field.content.end;
        if field.number == number {
            let taken = if field.is_delimited {
                take(&message[field.content])
            } else {
                Err(Rejection::malformed("it is a number, and must not be"))
            };
            taken.map_err(|fault| fault.within(format_args!("{name}[{index}]")))?;
            index += 1;
        }
    }
    Ok(())
}

/// The content of a field that is not repeated. A message may come in several pieces, and an empty one in none.
pub(super) fn single(message: &[u8], field: (usize, &str)) -> Result<Vec<u8>, Rejection> {
    let mut content = Vec::new();
    each(message, field, |piece| {
        content.extend_from_slice(piece);
        Ok(())
    })?;
    Ok(content)
}
