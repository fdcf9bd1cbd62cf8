//! The headings of the flags in `--help`.

/// The heading in `--help` of the flags for reading.
pub(crate) const READING: &str = "Reading logs";

pub(crate) const LIMITS: &str = "Limits";

/// The heading of the flags for choosing records.
pub(crate) const CHOOSING: &str = "Choosing records";
