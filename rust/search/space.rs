//! The feature spaces that a caller can ask for, and their union.

use rand::RngExt;

use super::fourier::Fourier;
use super::paths::Paths;
use super::polynomial::Polynomial;
use super::rules::Rules;
use super::sampled::External;
use super::{DrawCurve, Found, Generator, Query, Relations, Tree};
use crate::data::Dataset;
use crate::feature::{Constraints, Feature};
use crate::runtime::error::Result;
use crate::runtime::rng::Rng;

/// Finer bins only slow a search for ramps: their ends matter little, and a sharp step moves among
/// the raw values afterwards.
const MAX_RAMP_BINS: usize = 48;

/// A feature space, before it has seen the data.
#[derive(serde::Deserialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum Space {
    /// Conjunctions of conditions.
    Rules {
        /// The most comparisons in one.
        degree: usize,
        /// The comparisons allowed.
        relations: Relations,
    },
    /// Products of ramps and conditions.
    Ramps {
        /// The most of those in one.
        degree: usize,
    },
    /// Monomials.
    Polynomial {
        /// Their number of factors.
        degree: usize,
    },
    /// The leaves of these trees.
    #[serde(skip)]
    Paths(Vec<Tree>),
    /// Random waves.
    Fourier {
        /// The kernel is `exp(-gamma · |x - y|²)`; `None` standardises the columns.
        gamma: Option<f64>,
        /// The most columns that a wave reads.
        width: usize,
    },
    /// The caller's own.
    #[serde(skip)]
    External(Box<DrawCurve>),
}

/// The union of several spaces; each is drawn from equally often.
pub struct Mixture<'a>(Vec<Box<dyn Generator + 'a>>);

impl<'a> Mixture<'a> {
    /// Numeric columns are cut into at most `max_bins`. Unless `is_searched`, features are only drawn.
    pub fn new(
        spaces: &'a [Space],
        data: &'a Dataset,
        constraints: &Constraints,
        max_bins: usize,
        is_searched: bool,
    ) -> Result<Self> {
        let mut generators: Vec<Box<dyn Generator + 'a>> = Vec::new();
        for space in spaces {
            generators.push(match *space {
                Space::Rules { degree, relations } => {
                    Box::new(Rules::new(data, degree, relations, is_searched.then_some(max_bins))?)
                }
                Space::Ramps { degree } => {
                    let max_bins = Some(max_bins.min(MAX_RAMP_BINS));
                    Box::new(Rules::new(data, degree, Relations::FREE, max_bins)?.with_ramps())
                }
                Space::Polynomial { degree } => Box::new(Polynomial::new(data, degree)?),
                Space::Paths(ref trees) => Box::new(Paths::new(data, trees)?),
                Space::Fourier { gamma, width } => {
                    Box::new(Fourier::new(data, gamma, width, constraints)?)
                }
                Space::External(ref draw) => Box::new(External { data, draw }),
            });
        }
        Ok(Self(generators))
    }
}

impl Generator for Mixture<'_> {
    fn draw(&self, rng: &mut Rng) -> Option<Feature> {
        self.0[rng.random_range(0..self.0.len())].draw(rng)
    }

    fn search(&self, query: &Query, rng: &mut Rng) -> Found {
        Found::merged(self.0.iter().map(|generator| generator.search(query, rng)))
    }

    /// One space's changes need not suit another's feature.
    fn revise(&self, feature: &Feature, query: &Query) -> Vec<Feature> {
        if let [only] = &self.0[..] { only.revise(feature, query) } else { Vec::new() }
    }
}
