//! Files that are compressed or in another encoding. They are unpacked as `ingest` does it, and read from that copy.

use std::fs::File;
use std::io::{self, Seek};
use std::path::Path;

use logweir_core::{Content, Origin};
use logweir_sources::{Limits, discover};

/// A followed file is looked at by the follower's own thread.
pub(super) fn on_one_thread() -> Limits {
    let mut limits = Limits::default();
    limits.threads = 1;
    limits
}

/// A log in a nameless temporary file.
type Unpacked = (Origin, File);

/// The logs in a file, and what could not be read.
pub(super) fn unpack(path: &Path) -> io::Result<(Vec<Unpacked>, Vec<String>)> {
    let discovery = discover(&[path.to_owned()], &on_one_thread());
    let is_fault = |skipped: &&logweir_sources::Skipped| skipped.is_fault && !skipped.reason.starts_with("not a log");
    let faults = discovery.skipped.iter().filter(is_fault).map(|it| format!("{}: {}", it.source, it.reason));
    let (mut logs, mut faults) = (Vec::new(), faults.collect::<Vec<_>>());
    for part in discovery.logs.iter().flat_map(|log| &log.parts) {
        let Content::Text(open) = &part.content else {
            faults.push(format!("{}: a list of Events, which only `logweir ingest` reads", part.origin.name));
            continue;
        };
        let mut copy = tempfile::tempfile()?;
        // Half of a file that is still being compressed would end in half a line.
        match open().and_then(|mut text| io::copy(&mut text, &mut copy)) {
            Ok(_) => logs.push((part.origin.clone(), copy.rewind().map(|()| copy)?)),
            Err(error) => {
                faults.push(format!("{}: {error}; `logweir ingest` reads what comes before", part.origin.name))
            }
        }
    }
    Ok((logs, faults))
}
