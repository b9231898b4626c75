//! One player's subsets, and their marginals: `{x : Σx = size, 0 ≤ x ≤ 1}`.

use rand::RngExt;
use rand::seq::SliceRandom;

use super::Subset;
use crate::runtime::error::{Result, ensure};
use crate::runtime::rng::Rng;
use crate::solver::capped;

/// The most members, over all subsets, that are ever listed.
const MAX_LISTED: f64 = 2e7;

/// `size` out of `n` items, with `0 < size ≤ n`.
#[derive(Clone, Copy, Debug, serde::Deserialize)]
pub struct Choices {
    /// The number of items.
    #[serde(rename = "n_items")]
    pub n: usize,
    /// The number picked.
    pub size: usize,
}

impl Choices {
    /// The marginals of uniform play.
    pub fn uniform(self) -> Vec<f64> {
        vec![self.size as f64 / self.n as f64; self.n]
    }

    /// The marginals nearest to `point` in Euclidean distance.
    pub fn project(self, point: &[f64]) -> Vec<f64> {
        let shrunk: Vec<f64> = point.iter().map(|x| x / self.size as f64).collect();
        self.grown(capped::project(&shrunk, &self.caps()))
    }

    /// `min(1, c · exp(logit))`, with `c` such that they are marginals.
    pub fn project_entropy(self, logits: &[f64]) -> Vec<f64> {
        self.grown(capped::project_entropy(logits, &self.caps()))
    }

    fn caps(self) -> Vec<f64> {
        vec![1.0 / self.size as f64; self.n]
    }

    fn grown(self, shares: Vec<f64>) -> Vec<f64> {
        shares.into_iter().map(|share| (share * self.size as f64).min(1.0)).collect()
    }

    /// Exactly `size` items, each with the chance of its marginal: the marginals are laid end to
    /// end in a random order, and cut at a random offset and every whole step from it.
    pub fn draw(self, marginals: &[f64], rng: &mut Rng) -> Subset {
        let mut order: Vec<usize> = (0..self.n).collect();
        order.shuffle(rng);
        let (mut subset, mut reach) = (Vec::with_capacity(self.size), -rng.random::<f64>());
        for (passed, &item) in order.iter().enumerate() {
            reach += marginals[item];
            let missing = self.size - subset.len();
            // Rounding must not cost the last item.
            if missing > 0 && (reach > subset.len() as f64 || missing == self.n - passed) {
                subset.push(item);
            }
        }
        subset.sort_unstable();
        subset
    }

    /// Every subset, in lexicographic order.
    pub fn all(self) -> Result<Vec<Subset>> {
        let Self { n, size } = self;
        let count: f64 = (0..size.min(n - size)).map(|k| (n - k) as f64 / (k + 1) as f64).product();
        ensure!(
            count * size as f64 <= MAX_LISTED,
            "the game is too large to solve exactly: there are {count:.1e} ways to pick {size} of {n}"
        );
        let next = |subset: &Subset| {
            let at = (0..size).rfind(|&at| subset[at] < n - size + at)?;
            Some(subset[..at].iter().copied().chain(subset[at] + 1..).take(size).collect())
        };
        Ok(std::iter::successors(Some((0..size).collect()), next).collect())
    }

    /// How likely each item is to be in a subset that is drawn with these probabilities.
    pub fn marginals<'a>(self, mixture: impl Iterator<Item = (&'a Subset, f64)>) -> Vec<f64> {
        let mut marginals = vec![0.0; self.n];
        mixture.for_each(|(subset, p)| subset.iter().for_each(|&item| marginals[item] += p));
        marginals
    }
}
