//! What every rule that looks for a cause has to go by.

use super::Scene;
use super::problem::Problem;

/// One problem's view of the others.
#[derive(Clone, Copy)]
pub(super) struct Search<'a, 'r> {
    pub(super) problems: &'a [Problem<'r>],
    pub(super) at: usize,
    pub(super) scene: Scene<'a, 'r>,
}
