//! Homogeneous monomials (the paper's section 6.1); of degree 1, the linear features.
//!
//! The variables are the numeric columns and an indicator for each category.

use rand::RngExt;
use rand::seq::IndexedRandom;

use super::{Found, Generator, Pricing, Query};
use crate::data::{ByRows, Dataset};
use crate::feature::{Condition, Feature, Test, price};
use crate::runtime::error::{Result, reserve};
use crate::runtime::parallel;
use crate::runtime::rng::Rng;

/// Multiplications that one exhaustive search may take.
const MAX_WORK: f64 = 2e9;
/// Below this many, an exhaustive search is as cheap as a beam.
const CHEAP_WORK: f64 = 2e7;
const BEAM_WIDTH: usize = 8;
/// What extending a prefix costs besides its rows, in multiplications.
const WORK_PER_PREFIX: usize = 1000;
/// Prefixes that are extended side by side, against the same bar.
const BATCH: usize = 32;

/// A numeric column, or one category of a column.
type Variable = (usize, Option<u32>);

/// Monomials of one degree.
pub struct Polynomial<'a> {
    data: &'a Dataset,
    degree: usize,
    variables: Vec<Variable>,
    /// The largest size of each variable.
    peaks: Vec<f64>,
    /// The variables that are not zero, row by row.
    cells: ByRows<(u32, f64)>,
}

/// The sums from which a monomial's score follows.
#[derive(Clone, Copy, Default)]
struct Moments {
    gain: f64,
    mean: f64,
    square: f64,
}

/// A prefix times one more variable.
struct Extension {
    variable: usize,
    gain: f64,
    /// The score, or under the paper's payoff a bound on it.
    estimate: f64,
}

impl<'a> Polynomial<'a> {
    /// The monomials over the columns of `data`.
    pub fn new(data: &'a Dataset, degree: usize) -> Result<Self> {
        reserve::<[f64; 6]>(data.table.n_stored() as u128, "the table of factors")?;
        let mut variables = Vec::new();
        let mut lists: Vec<Vec<(u32, (u32, f64))>> = Vec::new();
        for (column, kind) in data.columns.iter().enumerate() {
            let categories = kind.n_categories();
            let first = variables.len() as u32;
            lists.push(if categories == 0 {
                variables.push((column, None));
                let cells = data.table.nonzeros(column).into_iter().filter(|(_, x)| x.is_finite());
                cells.map(|(row, x)| (row, (first, x))).collect()
            } else {
                variables.extend((0..categories).map(|code| (column, Some(code))));
                let codes = data.column(column);
                let known = (0..)
                    .zip(codes.iter())
                    .filter(|cell| (0.0..categories.into()).contains(cell.1));
                known.map(|(row, &code)| (row, (first + code as u32, 1.0))).collect()
            });
        }
        let cells = ByRows::new(data.n_rows(), &lists);
        let mut peaks = vec![0.0_f64; variables.len()];
        for &(variable, x) in cells.items() {
            peaks[variable as usize] = peaks[variable as usize].max(x.abs());
        }
        Ok(Self { data, degree, variables, peaks, cells })
    }

    fn times(&self, feature: Feature, variable: usize) -> Feature {
        match self.variables[variable] {
            (column, None) => feature.times(column),
            (column, Some(code)) => {
                feature.and(Condition { column, test: Test::In(vec![code]), missing: false })
            }
        }
    }

    /// Scores `prefix` times each variable from `first` on, in one pass over the rows. Best first.
    fn extend(&self, prefix: &Feature, first: usize, query: &Query, bar: f64) -> Vec<Extension> {
        let values = prefix.values(&self.data.table, self.data.table.rows());
        let mut moments = vec![Moments::default(); self.variables.len()];
        for (row, &value) in values.iter().enumerate() {
            let (gradient, mass) = (query.gradients[row] * value, query.masses[row] * value);
            if mass != 0.0 {
                let cells = self.cells.row(row);
                let skipped = cells.partition_point(|&(variable, _)| (variable as usize) < first);
                for &(variable, x) in &cells[skipped..] {
                    let sums = &mut moments[variable as usize];
                    sums.gain += gradient * x;
                    sums.mean += mass * x;
                    sums.square += mass * value * x * x;
                }
            }
        }
        let peak = values.iter().fold(0.0, |peak, value| value.abs().max(peak));
        let extensions = moments.iter().enumerate().skip(first).map(
            |(variable, &Moments { gain, mean, square })| {
                let estimate = match query.pricing {
                    Pricing::Payoff(_) => gain.abs() * peak * self.peaks[variable],
                    _ => price::real_score(gain, mean, square, prefix.length() + 1.0),
                };
                // An overflow is passed on, for the game to refuse by name.
                let overflowed = !gain.is_finite() || !square.is_finite();
                Extension { variable, gain, estimate: if overflowed { f64::MAX } else { estimate } }
            },
        );
        let mut extensions: Vec<_> =
            extensions.filter(|extension| extension.estimate > bar).collect();
        extensions.sort_by(|a, b| b.estimate.total_cmp(&a.estimate));
        extensions
    }

    /// Every monomial of one degree less, each with its last variable.
    fn all_prefixes(&self) -> Vec<(Feature, usize)> {
        (1..self.degree).fold(vec![(Feature::default(), 0)], |prefixes, _| {
            let longer = prefixes.iter().flat_map(|(prefix, last)| {
                (*last..self.variables.len())
                    .map(|variable| (self.times(prefix.clone(), variable), variable))
            });
            longer.collect()
        })
    }

    /// Promising monomials of one degree less: from a beam, from those in use, and a few at random.
    fn likely_prefixes(&self, query: &Query, rng: &mut Rng) -> Vec<(Feature, usize)> {
        let mut beam = vec![Feature::default()];
        for _ in 1..self.degree {
            let mut next = Vec::new();
            for prefix in &beam {
                let best = self.extend(prefix, 0, query, 0.0).into_iter().take(BEAM_WIDTH);
                next.extend(best.map(|e| (e.estimate, self.times(prefix.clone(), e.variable))));
            }
            next.sort_by(|a, b| b.0.total_cmp(&a.0));
            next.dedup_by(|a, b| a.1 == b.1);
            beam = next.into_iter().take(BEAM_WIDTH).map(|entry| entry.1).collect();
        }
        for &feature in query.in_use.sample(rng, BEAM_WIDTH) {
            if feature.factors.len() == self.degree && feature.conditions.is_empty() {
                let mut prefix = feature.clone();
                prefix.factors.remove(rng.random_range(0..self.degree));
                beam.push(prefix);
            }
        }
        beam.extend((0..BEAM_WIDTH / 2).map(|_| self.random(self.degree - 1, rng)));
        beam.into_iter().map(|prefix| (prefix, 0)).collect()
    }

    fn random(&self, degree: usize, rng: &mut Rng) -> Feature {
        (0..degree).fold(Feature::default(), |feature, _| {
            self.times(feature, rng.random_range(0..self.variables.len()))
        })
    }
}

impl Generator for Polynomial<'_> {
    fn draw(&self, rng: &mut Rng) -> Option<Feature> {
        Some(self.random(self.degree, rng))
    }

    fn search(&self, query: &Query, rng: &mut Rng) -> Found {
        let (n_rows, n_variables) = (self.data.n_rows(), self.variables.len());
        let active = (0..n_rows).filter(|&row| query.masses[row] > 0.0);
        let cells: usize = active.map(|row| self.cells.row(row).len()).sum();
        let prefixes: f64 =
            (1..self.degree).map(|k| (n_variables + k - 1) as f64 / k as f64).product();
        let work = prefixes * (cells + n_variables + n_rows * self.degree + WORK_PER_PREFIX) as f64;
        let exhaustive =
            self.degree == 1 || work <= if query.thorough { MAX_WORK } else { CHEAP_WORK };
        let prefixes =
            if exhaustive { self.all_prefixes() } else { self.likely_prefixes(query, rng) };

        let mut found = Found { candidates: Vec::new(), exhaustive };
        for batch in prefixes.chunks(BATCH) {
            let bar = found.bar(query);
            let extend = |k: usize| self.extend(&batch[k].0, batch[k].1, query, bar);
            for ((prefix, _), extensions) in
                batch.iter().zip(parallel::map_sized(batch.len(), BATCH * cells, extend))
            {
                for extension in extensions {
                    if extension.estimate <= found.bar(query) {
                        break;
                    }
                    if query.watch.stop().is_some() {
                        return Found { exhaustive: false, ..found };
                    }
                    let feature = self.times(prefix.clone(), extension.variable);
                    match query.pricing {
                        Pricing::Payoff(evaluate) => {
                            found.offer(query, evaluate(&feature), feature)
                        }
                        _ if query.allows(&feature, extension.gain) => {
                            found.offer(query, extension.estimate, feature)
                        }
                        _ => {}
                    }
                }
            }
            if query.watch.stop().is_some() {
                return Found { exhaustive: false, ..found };
            }
        }
        found
    }
}
