//! The compression formats, told by their first bytes.

use std::io::{self, BufRead, BufReader, Read};

pub(super) type Reader = Box<dyn Read + Send>;

const BUFFER_BYTES: usize = 64 << 10;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Codec {
    Gzip,
    Zstd,
    Xz,
    Bzip2,
    /// A zip member, which has no header of its own.
    Deflate,
    /// A zip member that is not compressed.
    Stored,
}

impl Codec {
    pub(super) fn detect(head: &[u8]) -> Option<Codec> {
        match head {
            [0x1f, 0x8b, ..] => Some(Codec::Gzip),
            // The second form is a skippable frame, with which pzstd begins.
            [0x28, 0xb5, 0x2f, 0xfd, ..] | [0x50..=0x5f, 0x2a, 0x4d, 0x18, ..] => Some(Codec::Zstd),
            [0xfd, b'7', b'z', b'X', b'Z', 0, ..] => Some(Codec::Xz),
            [b'B', b'Z', b'h', b'1'..=b'9', 0x31, 0x41, ..] | [b'B', b'Z', b'h', b'1'..=b'9', 0x17, 0x72, ..] => {
                Some(Codec::Bzip2)
            }
            _ => None,
        }
    }

    /// Decodes all the members or frames of `packed`, and checks the result against `crc` at its end.
    pub(super) fn decode(self, packed: Reader, crc: Option<u32>) -> io::Result<Reader> {
        let packed = BufReader::with_capacity(BUFFER_BYTES, packed);
        let inner: Reader = match self {
            Codec::Gzip => Box::new(GzipMembers(Some(flate2::bufread::GzDecoder::new(packed)))),
            Codec::Zstd => {
                let mut decoder = zstd::Decoder::with_buffer(packed)?;
                // `zstd --long` is a common way to pack logs.
                decoder.window_log_max(if cfg!(target_pointer_width = "64") { 31 } else { 30 })?;
                Box::new(decoder)
            }
            Codec::Xz => Box::new(liblzma::bufread::XzDecoder::new_multi_decoder(packed)),
            Codec::Bzip2 => Box::new(bzip2::bufread::MultiBzDecoder::new(packed)),
            Codec::Deflate => Box::new(flate2::bufread::DeflateDecoder::new(packed)),
            Codec::Stored => Box::new(packed),
        };
        Ok(Box::new(Decoded { inner, codec: self, check: crc.map(|crc| (crc, flate2::Crc::new())) }))
    }

    fn name(self) -> &'static str {
        match self {
            Codec::Gzip => "gzip",
            Codec::Zstd => "zstd",
            Codec::Xz => "xz",
            Codec::Bzip2 => "bzip2",
            Codec::Deflate | Codec::Stored => "zip",
        }
    }
}

/// An error that is already in words for the user, and passes through outer decoders as it is.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub(super) struct Explained(String);

impl Explained {
    pub(super) fn error(reason: impl Into<String>) -> io::Error {
        io::Error::other(Explained(reason.into()))
    }

    /// Whether `error` says more than a decoder's guess at what went wrong would.
    pub(super) fn covers(error: &io::Error) -> bool {
        error.raw_os_error().is_some() || error.get_ref().is_some_and(|inner| inner.is::<Explained>())
    }
}

/// An error as a reason in a list: `permission denied`, without the system's number.
pub(super) fn reason(error: &io::Error) -> String {
    let text = error.to_string();
    text.split_once(" (os error").map(|(words, _)| words.to_lowercase()).unwrap_or(text)
}

struct Decoded {
    inner: Reader,
    codec: Codec,
    check: Option<(u32, flate2::Crc)>,
}

impl Read for Decoded {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if buffer.is_empty() {
            return Ok(0);
        }
        let name = self.codec.name();
        let count = self.inner.read(buffer).map_err(|error| match error.kind() {
            _ if Explained::covers(&error) => error,
            io::ErrorKind::UnexpectedEof => Explained::error(format!("the {name} data is cut off")),
            _ => Explained::error(format!("the {name} data is damaged ({error})")),
        })?;
        if let Some((expected, seen)) = &mut self.check {
            seen.update(&buffer[..count]);
            if count == 0 && seen.sum() != *expected {
                return Err(Explained::error(format!("the {name} data is damaged (wrong checksum)")));
            }
        }
        Ok(count)
    }
}

/// Like flate2's `MultiGzDecoder`, but passes over the NULs with which tapes and block devices pad a member.
struct GzipMembers(Option<flate2::bufread::GzDecoder<BufReader<Reader>>>);

impl Read for GzipMembers {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        while let Some(member) = &mut self.0 {
            let count = member.read(buffer)?;
            if count > 0 {
                return Ok(count);
            }
            skip_nuls(member.get_mut())?;
            let more = !member.get_mut().fill_buf()?.is_empty();
            self.0 = self.0.take().filter(|_| more).map(|done| flate2::bufread::GzDecoder::new(done.into_inner()));
        }
        Ok(0)
    }
}

/// Advances to the first byte that is not NUL, or to the end, and says how far that was.
pub(super) fn skip_nuls(reader: &mut impl BufRead) -> io::Result<u64> {
    let mut skipped = 0;
    loop {
        let buffer = reader.fill_buf()?;
        let (nuls, available) = (buffer.iter().take_while(|&&byte| byte == 0).count(), buffer.len());
        reader.consume(nuls);
        skipped += nuls as u64;
        if nuls < available || available == 0 {
            return Ok(skipped);
        }
    }
}
