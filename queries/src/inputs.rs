//! What a command was asked to read.

use logweir_pipeline::ReadOptions;
use logweir_pipeline::source::Discovery;
use logweir_pipeline::store::Store;

use crate::{Filter, Resources};

/// Stores and loose files in any mix, how to read them, and which of their records count.
#[derive(Clone)]
#[non_exhaustive]
pub struct Inputs {
    pub stores: Vec<Store>,
    /// The loose files.
    pub discovery: Discovery,
    pub options: ReadOptions,
    pub filter: Filter,
    pub resources: Resources,
}

impl Inputs {
    /// Inputs with no filter and the default resources.
    pub fn new(stores: Vec<Store>, discovery: Discovery, options: ReadOptions) -> Inputs {
        Inputs { stores, discovery, options, filter: Filter::default(), resources: Resources::default() }
    }
}
