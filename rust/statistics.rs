//! What each rule covers on some rows, for summaries and reports.

use crate::data::{Answers, Labels, Table};
use crate::model::{BLOCK, Model, Rule};
use crate::runtime::cancel::checkpoint;
use crate::runtime::parallel;

/// Rows are shared out in long runs, not rules, so that a row-major table is read only once.
const RUN: usize = 64 * BLOCK;
/// A support this close to 1 is all rows.
const ALL_ROWS: f64 = 1.0 - 1e-10;

/// How a feature is spread over weighted rows.
#[derive(Clone, Debug, serde::Serialize)]
pub struct Statistics {
    /// The share of all weight that lies where the feature is not 0.
    pub support: f64,
    /// Of that, the share in the class that it favours; or of the preferences there on which it
    /// takes a side, the share that it gets right.
    pub precision: Option<f64>,
    /// For a numeric target, its mean there.
    pub target_mean: Option<f64>,
    /// The mean of its values.
    pub mean: f64,
    /// The standard deviation of its values.
    pub deviation: f64,
    /// Its greatest value less its least.
    pub span: f64,
}

impl Model {
    /// One for each rule.
    pub fn statistics(&self, table: &Table, labels: Labels) -> Vec<Statistics> {
        // Class weights shape the fit, but a reader wants the rows as they are.
        let weight = |row: usize| match labels.answers {
            Answers::Classes(_) if labels.weights[row] > 0.0 => labels.sample_weights[row],
            _ => labels.weights[row],
        };
        let total: f64 = table.rows().map(weight).sum();
        let runs = parallel::map(table.n_rows().div_ceil(RUN), |run| {
            let mut counters = vec![Counter::EMPTY; self.rules.len()];
            let end = table.n_rows().min((run + 1) * RUN);
            for first in (run * RUN..end).step_by(BLOCK) {
                checkpoint();
                let rows = first..end.min(first + BLOCK);
                for (rule, counter) in self.rules.iter().zip(&mut counters) {
                    let favoured = favoured(rule);
                    let mut add = |row: usize, x: f64| {
                        if x != 0.0 && labels.weights[row] > 0.0 {
                            counter.add(weight(row) / total, x);
                            counter.add_answer(labels, row, weight(row) / total, favoured, rule, x);
                        }
                    };
                    if rule.feature.is_rule() {
                        let cover = rule.feature.cover(table, rows.clone());
                        cover.rows().for_each(|offset| add(first + offset, 1.0));
                    } else {
                        let values = rule.feature.values(table, rows.clone());
                        rows.clone().zip(values).for_each(|(row, x)| add(row, x));
                    }
                }
            }
            counters
        });
        let whole =
            |rule: usize| runs.iter().map(|run| run[rule]).fold(Counter::EMPTY, Counter::merged);
        (0..self.rules.len()).map(|rule| whole(rule).statistics()).collect()
    }
}

/// The first label with the highest weight.
fn favoured(Rule { weights, .. }: &Rule) -> usize {
    (0..weights.len()).rev().max_by(|&a, &b| weights[a].total_cmp(&weights[b])).unwrap_or(0)
}

/// Weighted sums over the rows on which a feature is not 0.
#[derive(Clone, Copy)]
struct Counter {
    support: f64,
    mean: f64,
    square: f64,
    right: f64,
    wrong: f64,
    /// Of a numeric target, and the weight that went into it.
    target_sum: f64,
    target_mass: f64,
    least: f64,
    most: f64,
}

impl Counter {
    const EMPTY: Self = Self {
        support: 0.0,
        mean: 0.0,
        square: 0.0,
        right: 0.0,
        wrong: 0.0,
        target_sum: 0.0,
        target_mass: 0.0,
        least: f64::INFINITY,
        most: f64::NEG_INFINITY,
    };

    fn add(&mut self, share: f64, x: f64) {
        self.support += share;
        self.mean += share * x;
        self.square += share * x * x;
        self.least = self.least.min(x);
        self.most = self.most.max(x);
    }

    fn add_answer(
        &mut self,
        labels: Labels,
        row: usize,
        share: f64,
        favoured: usize,
        rule: &Rule,
        x: f64,
    ) {
        // A row on which a ramp is partly on counts in part.
        let degree = if rule.feature.is_bounded() { x } else { 1.0 };
        match labels.answers {
            Answers::Classes(classes) => {
                self.count(classes[row] as usize == favoured, degree * share)
            }
            Answers::Numbers(values) => {
                self.target_sum += degree * share * values[row];
                self.target_mass += degree * share;
            }
            // Their statistics are those of a number that the caller makes of them.
            Answers::Levels(..) | Answers::Spells(_) => {}
            Answers::Preferences(_) => {
                for preference in labels.preferences(row) {
                    let weight_of = |label: u32| rule.weights[label as usize];
                    let lead = x * (weight_of(preference.better) - weight_of(preference.worse));
                    if lead != 0.0 {
                        self.count(lead > 0.0, degree * preference.mass);
                    }
                }
            }
        }
    }

    fn count(&mut self, is_right: bool, mass: f64) {
        if is_right {
            self.right += mass;
        } else {
            self.wrong += mass;
        }
    }

    fn merged(self, other: Self) -> Self {
        Self {
            support: self.support + other.support,
            mean: self.mean + other.mean,
            square: self.square + other.square,
            right: self.right + other.right,
            wrong: self.wrong + other.wrong,
            target_sum: self.target_sum + other.target_sum,
            target_mass: self.target_mass + other.target_mass,
            least: self.least.min(other.least),
            most: self.most.max(other.most),
        }
    }

    fn statistics(self) -> Statistics {
        let Self { support, mean, square, right, wrong, target_sum, target_mass, least, most } =
            self;
        let ever_zero = support < ALL_ROWS;
        Statistics {
            support: support.min(1.0),
            precision: (wrong + right > 0.0).then(|| right / (wrong + right)),
            target_mean: (target_mass > 0.0).then(|| target_sum / target_mass),
            mean,
            deviation: (square - mean * mean).max(0.0).sqrt(),
            span: if ever_zero { most.max(0.0) - least.min(0.0) } else { most - least },
        }
    }
}
