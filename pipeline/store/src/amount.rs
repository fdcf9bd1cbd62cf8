//! How much some data files hold, and what rewriting them did.

use crate::{Damage, DataFile};

/// The size of a set of data files.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Amount {
    pub files: u64,
    pub rows: u64,
    pub bytes: u64,
}

impl Amount {
    pub fn of<'a>(files: impl IntoIterator<Item = &'a DataFile>) -> Amount {
        let mut total = Amount::default();
        for file in files {
            total += Amount { files: 1, rows: file.rows, bytes: file.bytes };
        }
        total
    }
}

impl std::ops::AddAssign for Amount {
    fn add_assign(&mut self, other: Amount) {
        self.files += other.files;
        self.rows = self.rows.saturating_add(other.rows);
        self.bytes = self.bytes.saturating_add(other.bytes);
    }
}

/// The outcome of a merge or a retag.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Rewritten {
    pub before: Amount,
    pub after: Amount,
    /// Files that were left as they are, which the caller must name. A `Store`'s merges report each one once.
    pub damaged: Vec<Damage>,
}

impl Rewritten {
    pub(super) fn absorb(&mut self, more: Rewritten) {
        self.before += more.before;
        self.after += more.after;
        self.damaged.extend(more.damaged);
    }
}
