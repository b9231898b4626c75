//! Conjunctions of conditions (the paper's section 6.2), and their products with ramps.

mod beam;
mod exhaustive;
mod node;
mod ramps;
mod refine;
mod screen;
mod shape;
mod splits;

use rand::RngExt;
use rand::seq::IndexedRandom;

use self::beam::Beam;
use self::ramps::Span;
use super::{Found, Generator, Query};
use crate::data::{Bins, ColumnKind, Dataset, UNNAMED};
use crate::feature::{Condition, Feature, Ramp, Test};
use crate::runtime::error::Result;
use crate::runtime::parallel;
use crate::runtime::rng::Rng;

/// The comparisons that rules may use on numbers. Categories can always be tested for equality.
#[derive(Clone, Copy, Debug, serde::Deserialize)]
pub struct Relations {
    /// `x ≤ t`.
    pub at_most: bool,
    /// `x ≥ t`.
    pub at_least: bool,
    /// `x = t`.
    pub equal: bool,
    /// Whether sets of categories and tests for missing values are allowed too.
    pub free: bool,
}

impl Relations {
    /// What a search needs for every rule, as it writes `=` as a range.
    pub const FREE: Self = Self { at_most: true, at_least: true, equal: false, free: true };
}

/// Products of up to `degree` conditions, or with [`Rules::with_ramps`] of ramps too.
pub struct Rules<'a> {
    data: &'a Dataset,
    degree: usize,
    relations: Relations,
    bins: Option<Bins>,
    /// For each column, where its ramps may lie. Empty without ramps.
    spans: Vec<Vec<Span>>,
}

impl<'a> Rules<'a> {
    /// A search needs columns cut into at most `max_bins`; without, the rules can only be drawn.
    pub fn new(
        data: &'a Dataset,
        degree: usize,
        relations: Relations,
        max_bins: Option<usize>,
    ) -> Result<Self> {
        let bins = max_bins.map(|max_bins| Bins::new(data, max_bins)).transpose()?;
        Ok(Self { data, degree, relations, bins, spans: Vec::new() })
    }

    /// The same space, with ramps on its columns of measurements.
    pub fn with_ramps(self) -> Self {
        let columns = self.bins.as_ref().map_or(&[][..], |bins| &bins.columns);
        let spans = parallel::map(columns.len(), |index| match self.data.columns[index] {
            ColumnKind::Number => ramps::spans(&columns[index]),
            _ => Vec::new(),
        });
        Self { spans, ..self }
    }

    fn spans(&self, column: usize) -> &[Span] {
        self.spans.get(column).map_or(&[], Vec::as_slice)
    }

    /// `feature` with a ramp on a random column, or a comparison with its value in a random row.
    fn extend_at_random(&self, feature: Feature, rng: &mut Rng) -> Option<Feature> {
        let column = rng.random_range(0..self.data.table.n_columns());
        let row = rng.random_range(0..self.data.n_rows());
        let x = self.data.table.cell(row, column);
        let Relations { at_most, at_least, equal, free } = self.relations;
        let test = if x.is_nan() {
            free.then_some(Test::In(Vec::new()))?
        } else if self.data.columns[column].is_categorical() {
            (x != UNNAMED).then(|| Test::In(vec![x as u32]))?
        } else if let Some(&Span { low, high, .. }) = self.spans(column).choose(rng) {
            let (zero, one) = if rng.random() { (low, high) } else { (high, low) };
            return Some(feature.times_ramp(Ramp { column, zero, one, missing: false }));
        } else {
            let mut tests = Vec::new();
            tests.extend(at_most.then(|| Test::at_most(x)));
            tests.extend(at_least.then(|| Test::above(x, true)));
            tests.extend(equal.then(|| Test::equal(x)));
            tests.choose(rng).filter(|_| x.is_finite())?.clone()
        };
        Some(feature.and(Condition { column, test, missing: x.is_nan() }))
    }

    /// One that is sure to read the columns of `features`.
    fn beam<'q>(&'q self, query: &'q Query, features: &[&Feature]) -> Option<Beam<'q>> {
        Some(Beam::new(self, self.bins.as_ref()?, query, features))
    }
}

impl Generator for Rules<'_> {
    fn draw(&self, rng: &mut Rng) -> Option<Feature> {
        (0..self.degree)
            .try_fold(Feature::default(), |feature, _| self.extend_at_random(feature, rng))
    }

    fn search(&self, query: &Query, _rng: &mut Rng) -> Found {
        let Some(beam) = self.beam(query, query.in_use) else { return Found::default() };
        let found = beam.search();
        // Ramps are too many to list.
        if query.thorough && found.candidates.is_empty() && self.spans.is_empty() {
            let Self { data, relations, degree, .. } = *self;
            return exhaustive::search(data, beam.bins, relations, degree, query).unwrap_or(found);
        }
        found
    }

    fn revise(&self, feature: &Feature, query: &Query) -> Vec<Feature> {
        self.beam(query, &[feature]).map_or(Vec::new(), |beam| beam.revise(feature))
    }
}
