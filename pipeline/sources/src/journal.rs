//! systemd's binary journal files, turned into what `journalctl -o json --all` prints.

use std::fs::File;
use std::io::{self, Write};
use std::os::unix::fs::FileExt;

use sdjournal::{EntryRef, Journal, JournalConfig};
use serde_json::{Map, Value};

use super::blob::Blob;
use super::codec::Explained;
use super::spool::{Spool, Spooled, no_room};

pub(super) const MAGIC: &[u8] = b"LPKSHHRH";

/// The place in the header of two sizes, its own and that of all behind it.
const SIZES_AT: u64 = 88;
/// journald begins a new file before this.
const LARGEST_FILE: u64 = 4 << 30;
const LARGEST_FIELD: usize = 64 << 20;
/// With more, it is the file's index that is damaged.
const MOST_BAD_ENTRIES: usize = 10_000;

/// One line for each entry. `None` if not even the header can be read.
pub(super) fn convert(blob: &Blob, spool: &Spool) -> io::Result<Option<Spooled>> {
    // The library opens only folders, and only the plain files in them.
    let folder = tempfile::tempdir().map_err(no_room)?;
    let mut copy = File::create_new(folder.path().join("copy.journal")).map_err(no_room)?;
    let unpacked = io::copy(&mut blob.open()?, &mut copy);
    // The library refuses a file that is shorter than it claims, though its first entries are whole.
    let len = copy.metadata()?.len();
    let claimed = claimed_len(&copy).filter(|&claimed| claimed > len && claimed <= LARGEST_FILE);
    if let Some(claimed) = claimed {
        copy.set_len(claimed)?;
    }
    let config = JournalConfig {
        max_object_size_bytes: LARGEST_FIELD as u64,
        max_decompressed_bytes: LARGEST_FIELD,
        max_fields_per_entry: 1024,
        ..JournalConfig::default()
    };
    let Ok(journal) = Journal::open_dir_with_config(folder.path(), config) else { return unpacked.map(|_| None) };
    // The open file outlives its name, so nothing stays behind if the process is killed from here on.
    drop(folder);
    let spooled = spool.fill(|out| {
        let bad_entries = write_entries(&journal, out)?;
        unpacked?;
        match bad_entries {
            0 => Ok(()),
            _ if claimed.is_some() => Err(Explained::error("the journal is cut off")),
            _ => Err(Explained::error(
                "some entries are damaged or packed with xz (try: journalctl --file FILE -o json --all)",
            )),
        }
    })?;
    Ok(Some(spooled))
}

fn claimed_len(file: &File) -> Option<u64> {
    let size = |at| {
        let mut bytes = [0; 8];
        file.read_exact_at(&mut bytes, at).ok().map(|()| u64::from_le_bytes(bytes))
    };
    size(SIZES_AT)?.checked_add(size(SIZES_AT + 8)?)
}

/// Returns how many entries could not be read.
fn write_entries(journal: &Journal, out: &mut dyn Write) -> io::Result<usize> {
    let Ok(entries) = journal.query().iter() else { return Ok(1) };
    let mut bad_entries = 0;
    for entry in entries {
        match entry {
            Ok(entry) => writeln!(out, "{}", as_json(&entry))?,
            Err(_) if bad_entries == MOST_BAD_ENTRIES => break,
            Err(_) => bad_entries += 1,
        }
    }
    Ok(bad_entries)
}

fn as_json(entry: &EntryRef) -> Value {
    let mut object = Map::new();
    object.insert(logweir_parsers::journal_keys::TIME.to_owned(), entry.realtime_usec().to_string().into());
    for (name, value) in entry.iter_fields() {
        object.entry(name).or_insert_with(|| super::place::escape(value).into());
    }
    Value::Object(object)
}
