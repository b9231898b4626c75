//! A curve for each column, and the sums over rows that fit them.
//!
//! The *variables* are the intercept and then every curve's pieces. A row lies in one slot of each
//! curve, so a sum over all pieces costs one addition a cell.

mod cells;
mod curve;
mod knots;
mod prior;
mod screen;
#[cfg(test)]
mod tests;

use std::ops::Range;

pub use curve::{Curve, Style};
pub use prior::{Kind, Part};
pub use screen::promising_columns;

use self::cells::Cells;
use crate::data::Dataset;
use crate::feature::Feature;
use crate::glm::symmetric::{self, Matrix};
use crate::kernels::{BLOCK, dense};
use crate::runtime::error::{Result, try_vec};
use crate::runtime::parallel;

/// A row, and what it counts for.
pub type Weighted = (u32, f64);

pub struct Curves {
    pub curves: Vec<Curve>,
    /// The prior of each curve.
    pub parts: Vec<Vec<Part>>,
    /// Where each curve's slots start, and where the last one's end.
    first_slots: Vec<usize>,
    /// The same for the variables.
    first_pieces: Vec<usize>,
    cells: Cells,
}

impl Curves {
    /// Only the intercept.
    pub fn none() -> Self {
        Self::uncoded(Vec::new())
    }

    fn uncoded(curves: Vec<Curve>) -> Self {
        let (mut first_slots, mut first_pieces) = (vec![0], vec![1]);
        for (index, curve) in curves.iter().enumerate() {
            first_slots.push(first_slots[index] + curve.n_slots());
            first_pieces.push(first_pieces[index] + curve.pieces.len());
        }
        Self { curves, parts: Vec::new(), first_slots, first_pieces, cells: Cells::default() }
    }

    pub fn new(data: &Dataset, masses: &[f64], mut curves: Vec<Curve>) -> Result<Self> {
        curves.retain(|curve| !curve.pieces.is_empty());
        let mut all = Self::uncoded(curves);
        let width = all.curves.len();
        let n_cells = data.n_rows() as u128 * width as u128;
        let mut slots: Vec<u16> = try_vec(n_cells, "the curves")?;
        let has_ramps = all.curves.iter().any(Curve::has_ramps);
        let mut fractions: Vec<f32> = try_vec(if has_ramps { n_cells } else { 0 }, "the curves")?;
        let block_size = (BLOCK / 8 * width).max(1);
        let mut of_ramps = fractions.chunks_mut(block_size);
        let blocks = slots.chunks_mut(block_size).enumerate();
        let mut blocks: Vec<_> = blocks.map(|(at, slots)| (at, slots, of_ramps.next())).collect();
        parallel::map_mut(&mut blocks, |(at, slots, fractions)| {
            let first = *at * block_size / width;
            for (index, curve) in all.curves.iter().enumerate() {
                let cells = data.table.read(curve.column, first..first + slots.len() / width);
                for (row, &x) in cells.iter().enumerate() {
                    let (slot, fraction) = curve.locate(x);
                    slots[row * width + index] = (all.first_slots[index] + slot) as u16;
                    if let Some(fractions) = fractions {
                        fractions[row * width + index] = fraction;
                    }
                }
            }
        });
        all.cells = Cells { width, slots, fractions };
        let shares = all.by_slot((0..).zip(masses.iter().copied()));
        let parts =
            |index: usize| prior::parts(&all.curves[index], &shares[all.first_slots[index]..]);
        all.parts = (0..width).map(parts).collect();
        Ok(all)
    }

    /// The number of variables.
    pub fn size(&self) -> usize {
        self.first_pieces[self.curves.len()]
    }

    /// The variables of one curve.
    pub fn range(&self, curve: usize) -> Range<usize> {
        self.first_pieces[curve]..self.first_pieces[curve + 1]
    }

    /// The features of all variables but the intercept.
    pub fn pieces(&self) -> impl Iterator<Item = &Feature> {
        self.curves.iter().flat_map(|curve| &curve.pieces)
    }

    pub fn of_column(&self, column: usize) -> Option<&Curve> {
        self.curves.iter().find(|curve| curve.column == column)
    }

    /// See [`Curve::base_value`].
    pub fn base_value(&self, column: usize) -> Option<f64> {
        self.of_column(column).map(|curve| curve.base_value)
    }

    /// `scores += Σ weight · variable`.
    pub fn add_scores(&self, weights: &[f64], scores: &mut [f64]) {
        let mut heights = vec![0.0; self.first_slots[self.curves.len()]];
        for (index, curve) in self.curves.iter().enumerate() {
            let (own, weights) =
                (&mut heights[self.first_slots[index]..], &weights[self.range(index)]);
            curve.steps().for_each(|step| own[step.to] = own[step.from] + weights[step.piece]);
        }
        parallel::for_chunks(scores, BLOCK, |first, scores| {
            for (row, score) in (first..).zip(scores) {
                let (slots, fractions) = self.cells.row(row);
                let between = |(&slot, &fraction): (&u16, &f32)| {
                    let (low, high) = (heights[slot as usize], heights[slot as usize + 1]);
                    low + f64::from(fraction) * (high - low)
                };
                *score += weights[0]
                    + if fractions.is_empty() {
                        slots.iter().map(|&slot| heights[slot as usize]).sum::<f64>()
                    } else {
                        slots.iter().zip(fractions).map(between).sum()
                    };
            }
        });
    }

    /// `Σ weight · variable` for each variable.
    pub fn sums(&self, rows: impl Iterator<Item = Weighted>) -> Vec<f64> {
        let mut total = 0.0;
        let by_slot = self.by_slot(rows.inspect(|(_, weight)| total += weight));
        let mut sums = self.by_piece(by_slot, self.curves.len());
        sums[0] = total;
        sums
    }

    /// `Σ weight · a · b` for each pair of variables.
    pub fn products(&self, rows: &[Weighted]) -> Matrix {
        let (work, cells) = (rows.len() * self.curves.len().pow(2), self.cells.of(rows));
        let lower = parallel::map_sized(self.curves.len(), work, |at| {
            self.lower_products(at, &cells, rows)
        });
        let sums = self.sums(rows.iter().copied());
        let mut products = vec![Vec::new()];
        products.extend(lower.into_iter().flatten());
        for (line, &sum) in products.iter_mut().zip(&sums) {
            line.resize(sums.len(), 0.0);
            line[0] = sum;
        }
        symmetric::mirror_lower(&mut products);
        products
    }

    /// Of each piece of one curve, with the pieces up to that curve's last. `cells` are those of `rows`.
    fn lower_products(&self, index: usize, cells: &Cells, rows: &[Weighted]) -> Matrix {
        let (curve, first) = (&self.curves[index], self.first_slots[index]);
        // Slot by slot, the table that is added to stays in the fastest cache.
        let mut members: Vec<Vec<Weighted>> = vec![Vec::new(); curve.n_slots()];
        for (at, &(_, weight)) in (0..).zip(rows) {
            let (slots, fractions) = cells.row(at as usize);
            let slot = slots[index] as usize - first;
            let to_next =
                fractions.get(index).map_or(0.0, |&fraction| weight * f64::from(fraction));
            for (slot, weight) in [(slot, weight - to_next), (slot + 1, to_next)] {
                if slot != curve.base && weight != 0.0 {
                    members[slot].push((at, weight));
                }
            }
        }
        let of_slot = |own: &Vec<Weighted>| {
            let sums = cells.by_slot(own.iter().copied(), index + 1, self.first_slots[index + 1]);
            self.by_piece(sums, index + 1)
        };
        let mut by_slot: Matrix = members.iter().map(of_slot).collect();
        let mut by_piece = vec![Vec::new(); curve.pieces.len()];
        for step in curve.steps().rev() {
            by_piece[step.piece] = std::mem::take(&mut by_slot[step.to]);
            dense::add_scaled(&mut by_slot[step.from], 1.0, &by_piece[step.piece]);
        }
        by_piece
    }

    fn by_slot(&self, rows: impl Iterator<Item = Weighted>) -> Vec<f64> {
        self.cells.by_slot(rows, self.curves.len(), self.first_slots[self.curves.len()])
    }

    /// For the first `count` curves. A piece is 1 on its own slot and on those beyond it.
    fn by_piece(&self, mut by_slot: Vec<f64>, count: usize) -> Vec<f64> {
        let mut sums = vec![0.0; self.first_pieces[count]];
        for (index, curve) in self.curves[..count].iter().enumerate() {
            let (slots, pieces) =
                (&mut by_slot[self.first_slots[index]..], &mut sums[self.range(index)]);
            for step in curve.steps().rev() {
                pieces[step.piece] = slots[step.to];
                slots[step.from] += slots[step.to];
            }
        }
        sums
    }
}
