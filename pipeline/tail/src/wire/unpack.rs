//! Undoes a message's compression, up to a limit.

use std::borrow::Cow;
use std::io::Read;

use crate::reject::Rejection;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Encoding {
    Identity,
    Gzip,
    Deflate,
    Zstd,
    /// One raw block, not the framed format.
    Snappy,
}

impl Encoding {
    /// From HTTP's `Content-Encoding` or forward's `compressed`.
    pub(crate) fn from_name(name: &[u8]) -> Option<Encoding> {
        Some(match name.to_ascii_lowercase().as_slice() {
            b"" | b"identity" | b"text" => Encoding::Identity,
            b"gzip" | b"x-gzip" => Encoding::Gzip,
            b"deflate" => Encoding::Deflate,
            b"zstd" => Encoding::Zstd,
            b"snappy" => Encoding::Snappy,
            _ => return None,
        })
    }

    pub(crate) fn unpack(self, bytes: &[u8], limit: usize) -> Result<Cow<'_, [u8]>, Rejection> {
        let damaged = |error: &dyn std::fmt::Display| Rejection::malformed(format!("damaged {self:?} data: {error}"));
        let reader: Box<dyn Read> = match self {
            Encoding::Identity => return Ok(Cow::Borrowed(bytes)),
            Encoding::Gzip => Box::new(flate2::bufread::MultiGzDecoder::new(bytes)),
            Encoding::Deflate => Box::new(flate2::bufread::ZlibDecoder::new(bytes)),
            Encoding::Zstd => Box::new(zstd::Decoder::with_buffer(bytes).map_err(|error| damaged(&error))?),
            Encoding::Snappy => {
                if snap::raw::decompress_len(bytes).map_err(|error| damaged(&error))? > limit {
                    return Err(Rejection::unpacked_size(limit));
                }
                let unpacked = snap::raw::Decoder::new().decompress_vec(bytes);
                return unpacked.map(Cow::Owned).map_err(|error| damaged(&error));
            }
        };
        let (mut reader, mut unpacked) = (reader.take(limit as u64), Vec::new());
        reader.read_to_end(&mut unpacked).map_err(|error| damaged(&error))?;
        match reader.into_inner().read(&mut [0]).map_err(|error| damaged(&error))? {
            0 => Ok(Cow::Owned(unpacked)),
            _ => Err(Rejection::unpacked_size(limit)),
        }
    }
}

#[cfg(test)]
mod tests {
    use std::io::Write;

    use super::*;
    use crate::reject::Reason;

    #[test]
    fn every_encoding_stops_at_the_limit_and_notices_damage() {
        let text = [b'x'; 5000];
        let mut gzip = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
        gzip.write_all(&text).unwrap();
        for (encoding, packed) in [
            (Encoding::Gzip, gzip.finish().unwrap()),
            (Encoding::Zstd, zstd::encode_all(&text[..], 1).unwrap()),
            (Encoding::Snappy, snap::raw::Encoder::new().compress_vec(&text).unwrap()),
        ] {
            assert_eq!(*encoding.unpack(&packed, 5000).unwrap(), text);
            assert_eq!(encoding.unpack(&packed, 4999).unwrap_err().reason, Reason::UnpackedSize);
            assert_eq!(encoding.unpack(&packed[..packed.len() - 2], 5000).unwrap_err().reason, Reason::Malformed);
        }
    }
}
