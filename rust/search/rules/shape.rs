//! A condition in terms of bins.

use super::Relations;
use crate::data::BinnedColumn;
use crate::feature::{Condition, Test};

/// Which bins pass.
#[derive(Clone, Debug)]
pub enum Shape {
    UpTo(usize),
    After(usize),
    /// These bins: categories, or one numeric value. With none, only missing values can pass.
    Among(Vec<usize>),
    /// All but these categories.
    Except(Vec<usize>),
}

impl Shape {
    /// How many values a reader meets in it.
    pub fn n_listed(&self) -> usize {
        match self {
            Self::UpTo(_) | Self::After(_) => 1,
            Self::Among(bins) | Self::Except(bins) => bins.len(),
        }
    }

    /// The same test on the values of the column at `index`.
    pub fn condition(
        &self,
        index: usize,
        column: &BinnedColumn,
        missing: bool,
        relations: Relations,
    ) -> Condition {
        let codes = |bins: &[usize]| {
            let mut codes: Vec<u32> = bins.iter().map(|&bin| column.bins[bin].low as u32).collect();
            codes.sort_unstable();
            codes
        };
        let test = match *self {
            Self::UpTo(bin) => Test::at_most(column.bins[bin].high),
            Self::After(bin) if relations.free => Test::above(column.bins[bin].high, false),
            Self::After(bin) => Test::above(column.bins[bin + 1].low, true),
            Self::Among(ref bins) if column.categorical || bins.is_empty() => Test::In(codes(bins)),
            Self::Among(ref bins) => Test::equal(column.bins[bins[0]].low),
            Self::Except(ref bins) => Test::NotIn(codes(bins)),
        };
        Condition { column: index, test, missing }
    }
}
