//! What the neighbours of a log tell of its year and zone.

use foldhash::HashMap;
use logweir_parsers::Defaults;
use logweir_parsers::nanos::Time;

#[derive(Clone, Copy, Debug)]
pub struct Hint {
    pub near: Option<Time>,
    pub offset: Option<i32>,
}

/// What a log's neighbours state and it does not, by the name of its file.
#[derive(Clone, Debug, Default)]
pub struct Clocks(pub HashMap<String, Hint>);

impl Clocks {
    pub fn apply(&self, name: &str, defaults: &mut Defaults) {
        if let Some(hint) = self.0.get(name) {
            (defaults.near, defaults.offset) = (hint.near, hint.offset.unwrap_or(0));
        }
    }
}
