//! What each rule covers in the training data, for the summary of a model.

use crate::data::{Labels, Table};
use crate::model::{BLOCK, Model};
use crate::parallel;

/// How a feature is spread over weighted rows.
#[derive(Clone, Debug)]
pub struct Tally {
    /// For each label, its share of all weight that lies where the feature is not 0.
    pub covered: Vec<f64>,
    /// The standard deviation of its values.
    pub deviation: f64,
    /// Its greatest value less its least.
    pub span: f64,
}

impl Model {
    /// One tally a rule.
    pub fn tallies(&self, table: &Table, labels: Labels) -> Vec<Tally> {
        let total: f64 = labels.weights.iter().sum();
        // Rows are shared out in long runs, not rules, so a row-major table is read only once.
        let runs = parallel::map(table.n_rows().div_ceil(64 * BLOCK), |run| {
            let mut sums = vec![Sums::new(labels.n_labels); self.rules.len()];
            for first in table.rows().skip(run * 64 * BLOCK).step_by(BLOCK).take(64) {
                let rows = first..table.n_rows().min(first + BLOCK);
                for ((feature, _), sums) in self.rules.iter().zip(&mut sums) {
                    let mut add = |k: usize, x| {
                        sums.add(labels.classes[first + k], labels.weights[first + k] / total, x)
                    };
                    if feature.factors.is_empty() {
                        feature.cover(table, rows.clone()).rows().for_each(|k| add(k, 1.0));
                    } else {
                        feature
                            .values(table, rows.clone())
                            .into_iter()
                            .enumerate()
                            .for_each(|(k, x)| add(k, x));
                    }
                }
            }
            sums
        });
        (0..self.rules.len()).map(|rule| Sums::finish(runs.iter().map(|run| &run[rule]))).collect()
    }
}

#[derive(Clone)]
struct Sums {
    covered: Vec<f64>,
    first: f64,
    second: f64,
    least: f64,
    most: f64,
}

impl Sums {
    fn new(n_labels: usize) -> Self {
        Self {
            covered: vec![0.0; n_labels],
            first: 0.0,
            second: 0.0,
            least: f64::INFINITY,
            most: f64::NEG_INFINITY,
        }
    }

    fn add(&mut self, label: u32, share: f64, x: f64) {
        if x != 0.0 && share > 0.0 {
            self.covered[label as usize] += share;
            self.first += share * x;
            self.second += share * x * x;
            (self.least, self.most) = (self.least.min(x), self.most.max(x));
        }
    }

    fn finish<'a>(parts: impl Iterator<Item = &'a Self>) -> Tally {
        let mut all = Self::new(0);
        for part in parts {
            all.covered.resize(part.covered.len(), 0.0);
            all.covered.iter_mut().zip(&part.covered).for_each(|(sum, share)| *sum += share);
            (all.first, all.second) = (all.first + part.first, all.second + part.second);
            (all.least, all.most) = (all.least.min(part.least), all.most.max(part.most));
        }
        if all.covered.iter().sum::<f64>() < 1.0 - 1e-10 {
            (all.least, all.most) = (all.least.min(0.0), all.most.max(0.0));
        }
        let deviation = (all.second - all.first * all.first).max(0.0).sqrt();
        Tally { covered: all.covered, deviation, span: all.most - all.least }
    }
}
