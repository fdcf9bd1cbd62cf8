//! Seeded, realistic logs with planted faults, for benchmarks and for tests that need to know the truth.
//!
//! ```
//! use std::time::Duration;
//! use logweir_bench::{Plan, Role, generate};
//!
//! let folder = tempfile::tempdir()?;
//! let truth = generate(&Plan { bytes: 100_000, span: Duration::from_secs(3600), ..Plan::default() }, folder.path())?;
//! assert!(truth.planted.iter().any(|planted| planted.role == Role::Flood));
//! # Ok::<(), anyhow::Error>(())
//! ```

mod generate;

pub use generate::{Plan, Planted, Role, Truth, generate};
