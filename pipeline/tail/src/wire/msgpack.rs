//! Reads MessagePack in place. Libraries either copy each value or insist on UTF-8, which log text need not be.

use super::Framer;
use crate::reject::{MAX_NESTING, Rejection};

/// One value, or the head of an array or a map.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Token<'a> {
    Nil,
    Bool(bool),
    Signed(i64),
    Unsigned(u64),
    Float(f64),
    /// A `str` or a `bin`: senders use either for both.
    Bytes(&'a [u8]),
    Extension(u8, &'a [u8]),
    Array(usize),
    Map(usize),
}

impl Token<'_> {
    fn children(self) -> usize {
        match self {
            Token::Array(length) => length,
            Token::Map(length) => length.saturating_mul(2),
            _ => 0,
        }
    }

    pub(super) fn integer(self) -> Option<i64> {
        match self {
            Token::Signed(number) => Some(number),
            Token::Unsigned(number) => number.try_into().ok(),
            _ => None,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Fault {
    /// The bytes end at least this far before the value does.
    Short(usize),
    /// The marker 0xC1, or another type than the reader asked for.
    Unexpected,
}

impl From<Fault> for Rejection {
    fn from(fault: Fault) -> Rejection {
        Rejection::malformed(match fault {
            Fault::Short(_) => "a MessagePack value is cut short",
            Fault::Unexpected => "a MessagePack value has a type that does not belong there",
        })
    }
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Reader<'a> {
    rest: &'a [u8],
}

impl<'a> Reader<'a> {
    pub(super) fn new(bytes: &'a [u8]) -> Self {
        Reader { rest: bytes }
    }

    pub(super) fn is_empty(&self) -> bool {
        self.rest.is_empty()
    }

    #[inline(always)]
    pub(super) fn token(&mut self) -> Result<Token<'a>, Fault> {
        let [marker] = self.fixed()?;
        Ok(match marker {
            0x00..=0x7f => Token::Unsigned(marker.into()),
            0x80..=0x8f => Token::Map(usize::from(marker & 0x0f)),
            0x90..=0x9f => Token::Array(usize::from(marker & 0x0f)),
            0xa0..=0xbf => Token::Bytes(self.take(usize::from(marker & 0x1f))?),
            0xc0 => Token::Nil,
            0xc1 => return Err(Fault::Unexpected),
            0xc2 | 0xc3 => Token::Bool(marker == 0xc3),
            0xc4..=0xc6 => Token::Bytes(self.counted(marker - 0xc4)?),
            0xc7..=0xc9 => self.length(marker - 0xc7).and_then(|length| self.extension(length))?,
            0xca => Token::Float(f32::from_be_bytes(self.fixed()?).into()),
            0xcb => Token::Float(f64::from_be_bytes(self.fixed()?)),
            0xcc..=0xce => Token::Unsigned(self.length(marker - 0xcc)? as u64),
            0xcf => Token::Unsigned(u64::from_be_bytes(self.fixed()?)),
            0xd0 => Token::Signed(i8::from_be_bytes(self.fixed()?).into()),
            0xd1 => Token::Signed(i16::from_be_bytes(self.fixed()?).into()),
            0xd2 => Token::Signed(i32::from_be_bytes(self.fixed()?).into()),
            0xd3 => Token::Signed(i64::from_be_bytes(self.fixed()?)),
            0xd4..=0xd8 => self.extension(1 << (marker - 0xd4))?,
            0xd9..=0xdb => Token::Bytes(self.counted(marker - 0xd9)?),
            0xdc | 0xdd => Token::Array(self.length(marker - 0xdb)?),
            0xde | 0xdf => Token::Map(self.length(marker - 0xdd)?),
            0xe0..=0xff => Token::Signed(marker.cast_signed().into()),
        })
    }

    pub(super) fn peek(&self) -> Result<Token<'a>, Fault> {
        { *self }.token()
    }

    pub(super) fn bytes(&mut self) -> Result<&'a [u8], Fault> {
        match self.token()? {
            Token::Bytes(bytes) => Ok(bytes),
            _ => Err(Fault::Unexpected),
        }
    }

    /// The bytes of the next value with all that it holds.
    pub(super) fn value(&mut self) -> Result<&'a [u8], Fault> {
        let start = self.rest;
        let mut left = 1_usize;
        while left > 0 {
            left = (left - 1).saturating_add(self.token()?.children());
        }
        Ok(&start[..start.len() - self.rest.len()])
    }

    #[inline(always)]
    fn take(&mut self, length: usize) -> Result<&'a [u8], Fault> {
        let (taken, rest) = self.rest.split_at_checked(length).ok_or_else(|| Fault::Short(length - self.rest.len()))?;
        self.rest = rest;
        Ok(taken)
    }

    #[inline(always)]
    fn fixed<const N: usize>(&mut self) -> Result<[u8; N], Fault> {
        let (taken, rest) = self.rest.split_first_chunk().ok_or(Fault::Short(1))?;
        self.rest = rest;
        Ok(*taken)
    }

    /// A big-endian number of 2^`width` bytes.
    #[inline(always)]
    fn length(&mut self, width: u8) -> Result<usize, Fault> {
        Ok(match width {
            0 => u8::from_be_bytes(self.fixed()?).into(),
            1 => u16::from_be_bytes(self.fixed()?).into(),
            _ => u32::from_be_bytes(self.fixed()?) as usize,
        })
    }

    #[inline(always)]
    fn counted(&mut self, width: u8) -> Result<&'a [u8], Fault> {
        let length = self.length(width)?;
        self.take(length)
    }

    fn extension(&mut self, length: usize) -> Result<Token<'a>, Fault> {
        let [kind] = self.fixed()?;
        Ok(Token::Extension(kind, self.take(length)?))
    }
}

/// Frames a stream of arrays. A length that cannot fit is refused when it is announced, not when it has arrived.
pub(crate) struct ArrayFramer {
    limit: usize,
    scanned: usize,
    /// How many values each open array or map still lacks; none is 0.
    open: Vec<usize>,
}

impl ArrayFramer {
    pub(crate) fn new(limit: usize) -> Self {
        ArrayFramer { limit, scanned: 0, open: Vec::new() }
    }

    fn needs(&self, bytes: usize) -> Result<(), Rejection> {
        if bytes > self.limit { Err(Rejection::oversized(self.limit)) } else { Ok(()) }
    }
}

impl Framer for ArrayFramer {
    fn frame(&mut self, bytes: &[u8]) -> Result<Option<usize>, Rejection> {
        if bytes.first().is_some_and(|&marker| !starts_array(marker)) {
            return Err(Rejection::malformed("a message is not a MessagePack array; is the sender using TLS or HTTP?"));
        }
        let mut reader = Reader::new(&bytes[self.scanned..]);
        loop {
            let children = match reader.token() {
                Ok(token) => token.children(),
                Err(Fault::Short(missing)) => return self.needs(bytes.len().saturating_add(missing)).map(|()| None),
                Err(fault) => return Err(fault.into()),
            };
            self.scanned = bytes.len() - reader.rest.len();
            if children > 0 {
                self.needs(children)?;
                if self.open.len() == MAX_NESTING {
                    return Err(Rejection::nesting());
                }
                self.open.push(children);
                continue;
            }
            while self.open.pop_if(|left| *left == 1).is_some() {}
            match self.open.last_mut() {
                Some(left) => *left -= 1,
                None => return Ok(Some(std::mem::take(&mut self.scanned))),
            }
        }
    }
}

pub(super) fn starts_array(marker: u8) -> bool {
    matches!(marker, 0x90..=0x9f | 0xdc | 0xdd)
}

/// Appends values to a buffer, which cannot fail.
#[derive(Default)]
pub(super) struct Writer(pub(super) rmp::encode::ByteBuf);

impl Writer {
    pub(super) fn array(&mut self, length: usize) -> &mut Self {
        let _ = rmp::encode::write_array_len(&mut self.0, length as u32);
        self
    }

    pub(super) fn map(&mut self, length: usize) -> &mut Self {
        let _ = rmp::encode::write_map_len(&mut self.0, length as u32);
        self
    }

    /// A `str`, whether or not `text` is UTF-8.
    pub(super) fn text(&mut self, text: impl AsRef<[u8]>) -> &mut Self {
        let _ = rmp::encode::write_str_len(&mut self.0, text.as_ref().len() as u32);
        self.0.as_mut_vec().extend_from_slice(text.as_ref());
        self
    }

    pub(super) fn binary(&mut self, bytes: &[u8]) -> &mut Self {
        let _ = rmp::encode::write_bin(&mut self.0, bytes);
        self
    }

    pub(super) fn integer(&mut self, number: i64) -> &mut Self {
        let _ = rmp::encode::write_sint(&mut self.0, number);
        self
    }

    pub(super) fn boolean(&mut self, value: bool) -> &mut Self {
        let _ = rmp::encode::write_bool(&mut self.0, value);
        self
    }

    pub(super) fn nil(&mut self) -> &mut Self {
        let _ = rmp::encode::write_nil(&mut self.0);
        self
    }

    pub(super) fn finish(&mut self) -> Vec<u8> {
        std::mem::take(self.0.as_mut_vec())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::reject::Reason;

    #[test]
    fn a_message_ends_at_the_same_place_however_it_is_cut() {
        let mut writer = Writer::default();
        writer.array(4).text("tag").array(0).map(2).text("a").integer(-70_000).text("b").array(1).binary(&[7; 300]);
        let mut bytes = writer.integer(1 << 40).finish();
        let length = bytes.len();
        bytes.push(0x90);
        let mut framer = ArrayFramer::new(1000);
        for end in 0..length {
            assert_eq!(framer.frame(&bytes[..end]), Ok(None), "{end}");
        }
        assert_eq!(framer.frame(&bytes), Ok(Some(length)));
        assert_eq!(framer.frame(&bytes[length..]), Ok(Some(1)));
    }

    #[test]
    fn what_cannot_become_a_message_is_refused_at_once() {
        for (bytes, reason) in [
            (&b"GET / HTTP/1.1"[..], Reason::Malformed),
            (b"\x92\xc1", Reason::Malformed),
            (b"\x92\xdb\xff\xff\xff\xff", Reason::Oversized),
            (b"\xdd\xff\xff\xff\xff", Reason::Oversized),
            (&[0x91; MAX_NESTING + 1], Reason::Nesting),
        ] {
            assert_eq!(ArrayFramer::new(1000).frame(bytes).unwrap_err().reason, reason, "{bytes:?}");
        }
    }
}
