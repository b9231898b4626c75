//! Where features come from: blind draws, or a search for those that the row player fears most.

mod fourier;
mod paths;
mod polynomial;
mod query;
mod rules;
mod sampled;
mod space;

pub use paths::Tree;
pub use query::{Candidate, Found, Pricing, Query};
pub use rules::Relations;
pub use sampled::DrawCurve;
pub use space::{Mixture, Space};

use crate::feature::Feature;
use crate::runtime::rng::Rng;

/// With more columns than this, the best rule of a blind search is often noise, so a search leans
/// on the rules in use.
pub const WIDE: usize = 100;

/// A space of features over one training set.
pub trait Generator: Sync {
    /// A random feature, unless the draw failed.
    fn draw(&self, rng: &mut Rng) -> Option<Feature>;

    /// The best features for `query`.
    fn search(&self, query: &Query, rng: &mut Rng) -> Found;

    /// Features that differ from `feature` in one factor and may serve `query` better, if the space
    /// has such neighbours. The query's gradients are those of a model that lacks `feature`.
    fn revise(&self, _feature: &Feature, _query: &Query) -> Vec<Feature> {
        Vec::new()
    }
}
