//! Which files are merged, and when.

use std::collections::BTreeMap;

use logweir_parsers::nanos::{Nanos, Time};

use super::{Amount, DataFile, HOUR, MINUTE, SECOND, layout};
use crate::ParquetEncoder;
use crate::encode::Effort;

/// A file below this is worth merging. No full file is, so merging comes to an end.
const ROOMY_BYTES: u64 = ParquetEncoder::FULL_FILE_BYTES as u64 / 2;

/// While records are coming in, only files below both of these are merged, so that a flood is written again only once.
const SMALL_ROWS: u64 = 500_000;
const SMALL_BYTES: u64 = 8 << 20;

/// Unmerged files wait until together they are no longer small, or are this many, or one is this old.
const UNMERGED_FILES: usize = 100;
const UNMERGED_WAIT: Nanos = 5 * MINUTE;

/// This many small files of about one size are merged, which bounds how often a row is written again.
const TIER: usize = 8;

/// A day that has had no new file for this long is taken to be complete.
const QUIET: Nanos = HOUR;

/// While more rows than this come in this time, there is none to spare for indexes.
const BUSY: (u64, i64) = (300_000, 30 * SECOND);

/// Files that are to become one, or as few as will hold them.
pub(super) struct Group {
    pub(super) files: Vec<DataFile>,
    pub(super) effort: Effort,
}

pub(super) fn choose<'a>(files: impl Iterator<Item = &'a DataFile>, which: Merge, now: Time) -> Vec<Group> {
    let age = |file: &DataFile| now.saturating_sub(layout::written_at(&file.path));
    let files: Vec<_> = files.collect();
    let arrived = Amount::of(files.iter().copied().filter(|file| file.index.is_none() && age(file) < BUSY.1));
    let effort = match which {
        Merge::Due if arrived.rows > BUSY.0 => Effort::Quick,
        Merge::Unmerged => Effort::Quick,
        Merge::Due | Merge::All => Effort::Thorough,
    };
    // Two versions of `tail` on one store would renew each other's indexes without end.
    let lacks_index = |file: &DataFile| if which == Merge::All { !file.is_indexed() } else { file.index.is_none() };
    let mut days: BTreeMap<_, Vec<&DataFile>> = BTreeMap::new();
    for &file in files.iter().filter(|file| file.is_unmerged() || file.bytes < ROOMY_BYTES || lacks_index(file)) {
        // The files of one cluster stay apart, so that a query on another can skip them. Those of several mix anyway.
        let clusters = Some(&file.clusters).filter(|clusters| clusters.len() <= 1);
        days.entry((layout::day_of(&file.path), file.label(), clusters)).or_default().push(file);
    }
    let groups = days.into_values().flat_map(|day| match which {
        Merge::Due => due(day, now),
        Merge::Unmerged => vec![day.into_iter().filter(|file| file.is_unmerged()).collect()],
        Merge::All => vec![day],
    });
    let is_wanting = |file: &&DataFile| file.is_unmerged() || which == Merge::All && lacks_index(file);
    let mut groups: Vec<_> = groups.filter(|group| group.len() > 1 || group.iter().any(is_wanting)).collect();
    if groups.is_empty() && which == Merge::Due && effort == Effort::Thorough {
        // One at a time, so that new records never wait long for their merge.
        groups.extend(files.iter().rfind(|file| lacks_index(file) && age(file) > QUIET).map(|file| vec![*file]));
    }
    groups.into_iter().map(|group| Group { files: group.into_iter().cloned().collect(), effort }).collect()
}

fn due(mut day: Vec<&DataFile>, now: Time) -> Vec<Vec<&DataFile>> {
    day.retain(|file| file.is_unmerged() || is_small(Amount::of([*file])));
    let age = |file: &&DataFile| now.saturating_sub(layout::written_at(&file.path));
    if day.iter().all(|file| age(file) > QUIET) {
        return vec![day];
    }
    let (unmerged, small): (Vec<_>, Vec<_>) = day.into_iter().partition(|file| file.is_unmerged());
    let mut tiers: BTreeMap<_, Vec<_>> = BTreeMap::new();
    for file in small {
        tiers.entry(file.rows.checked_ilog(TIER as u64)).or_default().push(file);
    }
    let is_due = unmerged.len() >= UNMERGED_FILES
        || !is_small(Amount::of(unmerged.iter().copied()))
        || unmerged.iter().any(|file| age(file) > UNMERGED_WAIT);
    tiers.into_values().filter(|tier| tier.len() >= TIER).chain(is_due.then_some(unmerged)).collect()
}

fn is_small(amount: Amount) -> bool {
    amount.rows < SMALL_ROWS && amount.bytes < SMALL_BYTES
}

/// Which files a merge takes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Merge {
    /// Those that are worth it by now. To be called every few seconds: it costs two look-ups when there are none.
    Due,
    /// Every `.unmerged` file, so that plain Parquet readers see all records.
    Unmerged,
    /// Every file that is unmerged, small or without its index.
    All,
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use super::super::Digest;
    use super::*;
    use crate::data_path;
    use crate::index::Index;

    /// A file of one day that was written `at` seconds after 1970.
    fn file(at: Time, rows: u64, extension: &str) -> DataFile {
        let path = format!("day=2026-03-14/{:012x}{:020x}{extension}", at * 1000, fastrand::u64(..));
        DataFile {
            path,
            bytes: rows * 10,
            rows,
            first_ts: 0,
            last_ts: 0,
            catalogue: String::new(),
            clusters: BTreeSet::new(),
            events: false,
            digest: Digest(0),
            blocks: String::new(),
            index: None,
        }
    }

    fn indexed(file: DataFile, version: &str) -> DataFile {
        DataFile {
            index: Some(Index { words: None, totals: None, rollups: None, version: version.to_owned() }),
            ..file
        }
    }

    fn chosen(files: &[DataFile], which: Merge, now: Time) -> Vec<Vec<DataFile>> {
        choose(files.iter(), which, now).into_iter().map(|group| group.files).collect()
    }

    /// Commits every two seconds and merges every ten. Gives the most files at any time, and the writes for each row.
    fn follow(seconds: i64, rows_a_second: u64) -> (usize, f64) {
        let (mut files, mut most, mut rewritten) = (Vec::new(), 0, 0);
        for at in (0..seconds).step_by(2) {
            files.push(file(at, 2 * rows_a_second, data_path::UNMERGED));
            most = most.max(files.len());
            for group in if at % 10 == 0 { choose(files.iter(), Merge::Due, at * SECOND) } else { Vec::new() } {
                let rows = Amount::of(&group.files).rows;
                files.retain(|file| !group.files.contains(file));
                assert_eq!(group.effort == Effort::Quick, rows_a_second > 10_000);
                let merged = file(at, rows, data_path::MERGED);
                files.push(if group.effort == Effort::Quick { merged } else { indexed(merged, "") });
                rewritten += rows;
            }
        }
        (most, rewritten as f64 / (seconds as u64 * rows_a_second) as f64)
    }

    #[test]
    fn a_quiet_day_leaves_few_files_and_a_busy_one_is_merged_once() {
        let (most, rewrites) = follow(86_400, 1);
        assert!(most < 130 && rewrites < 3.0, "{most} files, {rewrites} rewrites");
        let (_, rewrites) = follow(600, 200_000);
        assert!((0.95..=1.0).contains(&rewrites), "{rewrites} rewrites");
    }

    #[test]
    fn the_files_of_one_cluster_are_merged_only_with_each_other() {
        let of = |clusters: &[&str]| DataFile {
            clusters: clusters.iter().copied().map(str::to_owned).collect(),
            ..file(0, 10, data_path::MERGED)
        };
        let files = [of(&["a", "b"]), of(&["b", "c"]), of(&["a"]), of(&["a"]), of(&["b"]), of(&[])];
        assert_eq!(chosen(&files, Merge::All, 0), [&files[..2], &files[5..], &files[2..4], &files[4..5]]);
    }

    #[test]
    fn a_finished_day_becomes_one_file_and_then_rests() {
        let files =
            [(0, 10), (5, 9000), (9, SMALL_ROWS)].map(|(at, rows)| indexed(file(at, rows, data_path::MERGED), ""));
        assert!(chosen(&files, Merge::Due, MINUTE).is_empty());
        assert_eq!(chosen(&files, Merge::Due, 2 * HOUR), [&files[..2]]);
        assert!(chosen(&files[1..], Merge::Due, 2 * HOUR).is_empty());
    }

    #[test]
    fn large_files_get_their_index_one_by_one_when_there_is_time() {
        let large = |at| file(at, ROOMY_BYTES, data_path::MERGED);
        let files = [large(0), large(1), indexed(large(2), "older"), large(7190)];
        assert!(chosen(&files[..3], Merge::Due, 10 * MINUTE).is_empty());
        assert_eq!(chosen(&files[..3], Merge::Due, 2 * HOUR), [&files[1..2]]);
        assert!(chosen(&files, Merge::Due, 2 * HOUR).is_empty(), "records are pouring in");
        assert_eq!(chosen(&files, Merge::All, 2 * HOUR), [&files]);
        let current = indexed(large(0), crate::index::rollups::version());
        assert!(chosen(&[current], Merge::All, 2 * HOUR).is_empty());
    }
}
