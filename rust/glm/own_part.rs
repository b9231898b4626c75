//! What a term does that no other can: the remainder of its regression on the others.

use super::{Glm, Predictor, Sums};
use crate::kernels::dense;

/// On one output, with each row's curvature as its weight.
pub struct OwnPart {
    /// The term's position.
    pub term: usize,
    /// Of the remainder.
    pub variance: f64,
    output: usize,
    /// The remainder is `constant + Σ factor · predictor`, over these positions and factors.
    factors: Vec<(usize, f64)>,
    constant: f64,
}

impl OwnPart {
    /// The remainder on each row of `glm`.
    pub fn values(&self, glm: &Glm) -> Vec<f64> {
        let weighted = |&(term, factor): &(usize, f64)| (factor, &*glm.terms[term].predictor);
        let terms: Vec<(f64, &Predictor)> = self.factors.iter().map(weighted).collect();
        let mut values = vec![self.constant; glm.sums.n_rows()];
        Predictor::add_each(&terms, 0, &mut values);
        values
    }
}

impl Glm<'_> {
    /// Of each term with a weight on `output`.
    pub fn own_parts(&self, output: usize) -> Vec<OwnPart> {
        let total = dense::sum_singles(&self.sums.row_curvatures(output));
        let mut parts = Vec::new();
        for block in self.blocks(output) {
            for (position, line) in block.inverse.iter().enumerate() {
                let factors = line.iter().map(|entry| entry / line[position]);
                parts.push(OwnPart {
                    term: block.terms[position],
                    variance: 1.0 / (line[position] * total),
                    output,
                    factors: block.terms.iter().copied().zip(factors).collect(),
                    constant: -dense::dot(line, &block.means) / line[position],
                });
            }
        }
        parts
    }

    /// Takes away a term's weight, and lets the others make up for what they can.
    pub fn remove(&mut self, part: &OwnPart) {
        let weight = self.terms[part.term].weights[part.output];
        for &(term, factor) in &part.factors {
            let term = &mut self.terms[term];
            let new = term.weights[part.output] - weight * factor;
            term.weights[part.output] = if term.signs.allow(new) { new } else { 0.0 };
        }
        self.intercept[part.output] -= weight * part.constant;
        self.drop_unused();
        self.rescore();
    }
}
