//! The prior on one output's weights, as a precision.

use super::variances::Precisions;
use crate::fit::found::FoundTerm;
use crate::glm::symmetric::{Cholesky, Matrix, times};
use crate::kernels::dense;

/// The precision of the curves' variables. FoundTerm terms carry their own variances.
pub struct Prior {
    pub(super) intercept: f64,
    pub(super) curves: Precisions,
}

impl Prior {
    /// Adds the precision of the curves' variables to `gram`.
    pub fn add_to(&self, gram: &mut Matrix) {
        gram[0][0] += self.intercept;
        let mut first = 1;
        for block in &self.curves.blocks {
            for (row, line) in gram[first..].iter_mut().zip(block) {
                dense::add_scaled(&mut row[first..first + line.len()], 1.0, line);
            }
            first += block.len();
        }
    }

    /// Of the posterior's precision.
    pub fn factor(&self, mut gram: Matrix, terms: &[FoundTerm]) -> Cholesky {
        self.add_to(&mut gram);
        let first = gram.len() - terms.len();
        (first..).zip(terms).for_each(|(at, term)| gram[at][at] += 1.0 / term.variance);
        Cholesky::new(gram)
    }

    /// The precision times `weights`: how hard the prior draws each back to 0.
    pub fn pull(&self, weights: &[f64], terms: &[FoundTerm]) -> Vec<f64> {
        let mut pull = vec![self.intercept * weights[0]];
        for block in &self.curves.blocks {
            pull.extend(times(block, &weights[pull.len()..pull.len() + block.len()]));
        }
        let of_terms = weights[pull.len()..].iter().zip(terms);
        pull.extend(of_terms.map(|(weight, term)| weight / term.variance));
        pull
    }
}
