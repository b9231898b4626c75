//! A feature that a search may extend, with its values.

use std::sync::Arc;

use crate::data::{Bitset, Table, Totals};
use crate::feature::{Condition, Feature, Ramp};
use crate::kernels::ramp;
use crate::runtime::rng;
use crate::search::Query;

#[derive(Clone)]
pub struct Node {
    pub feature: Feature,
    /// The rows with mass on which it is not 0.
    pub rows: Bitset,
    /// The product of its ramps on each row, if it has any.
    heights: Option<Arc<Vec<f32>>>,
}

impl Node {
    /// The feature that is always 1, on the rows that have mass.
    pub fn root(rows: Bitset) -> Self {
        Self { feature: Feature::default(), rows, heights: None }
    }

    pub fn new(feature: Feature, table: &Table, root: &Self) -> Self {
        let mut node = root.clone();
        node.rows.intersect(&feature.cover(table, table.rows()));
        for &ramp in &feature.ramps {
            node = node.times_ramp(ramp, &table.read(ramp.column, table.rows()));
        }
        Self { feature, ..node }
    }

    /// `values` are those of the condition's column.
    pub fn and(&self, condition: Condition, values: &[f64]) -> Self {
        let mut rows = condition.cover(values);
        rows.intersect(&self.rows);
        Self { feature: self.feature.clone().and(condition), rows, heights: self.heights.clone() }
    }

    /// `values` are those of the ramp's column.
    pub fn times_ramp(&self, factor: Ramp, values: &[f64]) -> Self {
        let mut rows = factor.support().cover(values);
        rows.intersect(&self.rows);
        let mut heights =
            self.heights.as_deref().cloned().unwrap_or_else(|| vec![1.0; values.len()]);
        ramp::multiply(&mut heights, values, |x| factor.at(x));
        Self {
            feature: self.feature.clone().times_ramp(factor),
            rows,
            heights: Some(Arc::new(heights)),
        }
    }

    /// What one of its rows adds to its sums.
    #[inline]
    pub fn row(&self, query: &Query, row: usize) -> Totals {
        match &self.heights {
            Some(heights) => query.row(row).times(heights[row].into()),
            None => query.row(row),
        }
    }

    /// Equal for nodes with the same values.
    pub fn key(&self) -> u64 {
        rng::mix(self.rows.fingerprint(), self.feature.ramps_key())
    }
}
