//! The number of a writer, which cannot be mistaken for that of a row, a kind or a problem.

use std::ops::{Index, IndexMut};

use serde::{Deserialize, Serialize};

/// Its place among the writers of a rollup, and in every list that has an entry for each.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(transparent)]
pub(crate) struct WriterId(pub(crate) usize);

/// Each entry of such a list, with the number of its writer.
pub(crate) fn numbered<T>(entries: impl IntoIterator<Item = T>) -> impl Iterator<Item = (WriterId, T)> {
    (0..).map(WriterId).zip(entries)
}

impl<T> Index<WriterId> for Vec<T> {
    type Output = T;

    fn index(&self, writer: WriterId) -> &T {
        &self[writer.0]
    }
}

impl<T> IndexMut<WriterId> for Vec<T> {
    fn index_mut(&mut self, writer: WriterId) -> &mut T {
        &mut self[writer.0]
    }
}
