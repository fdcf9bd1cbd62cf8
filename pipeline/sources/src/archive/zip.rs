//! zip. Its members are compressed one by one, so each is read where it lies, on any thread.

use std::io::{self, BufReader, Read, Seek, SeekFrom};

use logweir_parsers::nanos::Time;
use zip::ZipArchive;
use zip::extra_fields::ExtraField;

use super::{Member, Unpacking, nanoseconds};
use crate::blob::{Blob, Span, SpanReader};
use crate::codec::{Codec, Explained};
use crate::limits::Meter;
use crate::place::escape;

const HEADER_BYTES: u64 = 30;
const ENCRYPTED: u16 = 1;
/// The sizes and the checksum follow the data, as they do when the archive was written to a pipe.
const SIZES_FOLLOW: u16 = 8;

pub(super) fn list(unpacking: &mut Unpacking<'_>, blob: &Blob) -> io::Result<()> {
    let (archive, error) = match blob.plain() {
        Some(span) => (span.clone(), None),
        None => unpacking.spool.store(blob.open()?).map(|spooled| (spooled.span, spooled.error))?,
    };
    if let Some(entries) = directory(&archive) {
        entries.into_iter().for_each(|entry| add(unpacking, &archive, entry));
        return error.map_or(Ok(()), Err);
    }
    // The directory is at the end, so it is the first thing to go. Each member's own header still tells enough.
    let mut next = Some(0);
    while let Some((entry, after)) = next.and_then(|offset| recover(unpacking, &archive, offset).ok()) {
        add(unpacking, &archive, entry);
        next = after;
    }
    Err(error.unwrap_or_else(|| Explained::error("the zip archive is cut off or its directory is damaged")))
}

struct Entry {
    header: LocalHeader,
    packed_len: u64,
    crc: Option<u32>,
    modified: Option<Time>,
    is_link: bool,
}

/// The entries that the archive's directory lists, if it has one that can be read.
fn directory(archive: &Span) -> Option<Vec<Entry>> {
    let mut directory = ZipArchive::new(BufReader::new(archive.open().ok()?)).ok()?;
    // A cut-off archive that ends in another one, stored whole, seems to have that one's directory.
    if directory.offset() != 0 {
        return None;
    }
    let (mut reader, count) = (archive.open().ok()?, directory.len());
    let entry = |index| {
        let file = directory.by_index_raw(index).ok()?;
        let header = LocalHeader::read(&mut reader, file.header_start()).ok()?;
        let exact_time = file.extra_data_fields().find_map(|field| match field {
            ExtraField::ExtendedTimestamp(times) => nanoseconds(times.mod_time()?.into()),
            _ => None,
        });
        let modified = exact_time.or(header.modified);
        Some(Entry {
            header,
            packed_len: file.compressed_size(),
            crc: Some(file.crc32()),
            modified,
            is_link: file.is_symlink(),
        })
    };
    (0..count).map(entry).collect()
}

/// The entry whose header is at `offset`, and where the next one is.
fn recover(unpacking: &Unpacking<'_>, archive: &Span, offset: u64) -> io::Result<(Entry, Option<u64>)> {
    let header = LocalHeader::read(&mut archive.open()?, offset)?;
    let rest = archive.slice(header.data_start, u64::MAX);
    let stated_len =
        (header.flags & SIZES_FOLLOW == 0 && header.packed_len != u32::MAX).then_some(header.packed_len.into());
    let packed_len = match stated_len {
        Some(len) => Some(len),
        None if header.method == 8 => deflated_len(unpacking, &rest).ok(),
        None => find_header(&rest)?.map(|(descriptor, _)| descriptor),
    };
    let next = match packed_len {
        Some(len) => find_header(&rest.slice(len, u64::MAX))?.map(|(_, at)| header.data_start + len + at),
        None => None,
    };
    let (packed_len, modified) = (packed_len.unwrap_or(u64::MAX), header.modified);
    Ok((Entry { header, packed_len, crc: None, modified, is_link: false }, next))
}

/// The length of the deflate stream at the start of `rest`, which knows its own end.
fn deflated_len(unpacking: &Unpacking<'_>, rest: &Span) -> io::Result<u64> {
    let mut decoder = flate2::bufread::DeflateDecoder::new(BufReader::new(rest.open()?));
    io::copy(&mut Meter::new(unpacking.budget).watch(&mut decoder), &mut io::sink())?;
    Ok(decoder.total_in())
}

/// Where the data before the next header in `rest` ends (a descriptor may lie between), and where that header is.
fn find_header(rest: &Span) -> io::Result<Option<(u64, u64)>> {
    let (mut window, mut descriptor) = ([0; 4], None);
    for (byte, after) in BufReader::new(rest.open()?).bytes().zip(1u64..) {
        window = [window[1], window[2], window[3], byte?];
        match &window {
            b"PK\x07\x08" => descriptor = Some(after - 4),
            b"PK\x03\x04" | b"PK\x01\x02" => return Ok(Some((descriptor.unwrap_or(after - 4), after - 4))),
            _ => {}
        }
    }
    Ok(None)
}

fn add(unpacking: &mut Unpacking<'_>, archive: &Span, entry: Entry) {
    let Entry { header, packed_len, crc, modified, is_link } = entry;
    // PowerShell's Compress-Archive separates folders with backslashes.
    let name: Vec<u8> = header.name.iter().map(|&byte| if byte == b'\\' { b'/' } else { byte }).collect();
    if name.ends_with(b"/") {
        return;
    }
    let place = unpacking.place.member(&escape(&name), modified);
    let codec = match header.method {
        _ if header.flags & ENCRYPTED != 0 => Err("is encrypted".to_owned()),
        0 => Ok(Codec::Stored),
        8 => Ok(Codec::Deflate),
        12 => Ok(Codec::Bzip2),
        93 => Ok(Codec::Zstd),
        95 => Ok(Codec::Xz),
        method => Err(format!("is packed with zip method {method}, which logweir cannot read")),
    };
    let member = match codec {
        Ok(codec) => {
            let blob = Blob::from(archive.slice(header.data_start, packed_len)).decoded(codec, crc, unpacking.budget);
            if is_link {
                return unpacking.add_link(place, &escape(&blob.head().bytes));
            }
            Member::File(place, blob)
        }
        Err(why) => Member::Settled(place.fault(format!("{why}; unpack the archive with unzip or 7z first"))),
    };
    unpacking.members.push(member);
}

/// The header before each member's data: section 4.3.7 of PKWARE's APPNOTE.
struct LocalHeader {
    flags: u16,
    method: u16,
    modified: Option<Time>,
    packed_len: u32,
    name: Vec<u8>,
    data_start: u64,
}

impl LocalHeader {
    fn read(archive: &mut SpanReader, offset: u64) -> io::Result<Self> {
        let mut fixed = [0; HEADER_BYTES as usize];
        archive.seek(SeekFrom::Start(offset))?;
        archive.read_exact(&mut fixed)?;
        if !fixed.starts_with(b"PK\x03\x04") {
            return Err(io::ErrorKind::InvalidData.into());
        }
        let short = |at: usize| u16::from_le_bytes([fixed[at], fixed[at + 1]]);
        let mut name = vec![0; short(26).into()];
        archive.read_exact(&mut name)?;
        Ok(LocalHeader {
            flags: short(6),
            method: short(8),
            modified: dos_time(short(12), short(10)),
            packed_len: u32::from(short(18)) | u32::from(short(20)) << 16,
            name,
            data_start: offset + HEADER_BYTES + u64::from(short(26)) + u64::from(short(28)),
        })
    }
}

/// This time has no zone and is taken as UTC, which is near enough to tell a year.
fn dos_time(date: u16, time: u16) -> Option<i64> {
    let dos = zip::DateTime::try_from_msdos(date, time).ok()?;
    let [month, day, hour, minute, second] =
        [dos.month(), dos.day(), dos.hour(), dos.minute(), dos.second()].map(u8::cast_signed);
    let civil = jiff::civil::DateTime::new(dos.year().cast_signed(), month, day, hour, minute, second, 0).ok()?;
    i64::try_from(jiff::tz::Offset::UTC.to_timestamp(civil).ok()?.as_nanosecond()).ok()
}
