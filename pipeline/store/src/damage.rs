//! A file of the store that is not as the log says.

use std::fmt;

/// A file of the store that is not as it was written.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Damage {
    /// With the store's location.
    pub file: String,
    /// Completes a sentence that begins with the file's name.
    pub problem: String,
}

impl fmt::Display for Damage {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {}", self.file, self.problem)
    }
}

impl std::error::Error for Damage {}
