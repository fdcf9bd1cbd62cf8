//! Records that came by two ways: in a unit's journal and in the whole one, in a node's file and in `kubectl logs`, in a
//! log and in its tail or in a copy with other line ends, in a file and in a store.
//!
//! `kin` tells cheaply which logs may share records. Those are parsed for their `prints`, and compared. A run then
//! leaves out the [`Repeats`], so every command and table sees each record once.

mod kin;
mod prints;

use foldhash::HashMap;

pub use self::kin::{Journal, first_time};
pub use self::prints::{Prints, is_garbling};

/// The records that are not to be read: for the name of each file, their `seq`, ascending.
#[derive(Clone, Debug, Default)]
pub struct Repeats(HashMap<String, Vec<i64>>);

impl Repeats {
    pub fn add(&mut self, name: &str, seqs: Vec<i64>) {
        if !seqs.is_empty() {
            let all = self.0.entry(name.to_owned()).or_default();
            all.extend(seqs);
            all.sort_unstable();
            all.dedup();
        }
    }

    pub fn of(&self, name: &str) -> &[i64] {
        self.0.get(name).map_or(&[], Vec::as_slice)
    }

    pub fn count(&self) -> u64 {
        self.0.values().map(|seqs| seqs.len() as u64).sum()
    }
}
