//! The outcome of a write that must not replace anything.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Created {
    Yes,
    /// By another writer, or by an earlier attempt whose answer was lost.
    Already,
}
