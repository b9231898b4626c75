//! A curve for each column, and the sums over rows that fit them.
//!
//! The *variables* are the intercept and then every curve's pieces. A row lies in one slot of each
//! curve, so a sum over all pieces costs one addition a cell.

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

use crate::data::Dataset;
use crate::feature::Feature;
use crate::glm::symmetric::{self, Matrix};
use crate::kernels::{BLOCK, dense};
use crate::runtime::error::{Result, try_vec};
use crate::runtime::parallel;

/// A row, and what it counts for.
pub type Weighted = (u32, f64);
/// The weight of a slot's rows, and how much of it belongs to the next slot.
type Cell = [f64; 2];

pub struct Curves {
    pub curves: Vec<Curve>,
    /// The prior of each curve.
    pub parts: Vec<Vec<Part>>,
    /// Where each curve's slots start, and where the last one's end.
    first_slots: Vec<usize>,
    /// The same for the variables.
    first_pieces: Vec<usize>,
    /// Row after row.
    slots: Vec<u16>,
    /// How far each of those is on the way to the next slot. Empty without ramps.
    fractions: Vec<f32>,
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
        let (parts, slots, fractions) = (Vec::new(), Vec::new(), Vec::new());
        Self { curves, parts, first_slots, first_pieces, slots, fractions }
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
        (all.slots, all.fractions) = (slots, fractions);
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
                let (slots, fractions) = self.row(row);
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
        let work = rows.len() * self.curves.len().pow(2);
        let lower =
            parallel::map_sized(self.curves.len(), work, |at| self.lower_products(at, rows));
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

    /// Of each piece of one curve, with the pieces up to that curve's last.
    fn lower_products(&self, index: usize, rows: &[Weighted]) -> Matrix {
        let (curve, first) = (&self.curves[index], self.first_slots[index]);
        let mut tables = vec![vec![[0.0; 2]; self.first_slots[index + 1]]; curve.n_slots()];
        for &(row, weight) in rows {
            let (slots, fractions) = self.row(row as usize);
            let slot = slots[index] as usize - first;
            let to_next =
                fractions.get(index).map_or(0.0, |&fraction| weight * f64::from(fraction));
            for (slot, weight) in [(slot, weight - to_next), (slot + 1, to_next)] {
                if slot != curve.base && weight != 0.0 {
                    add_row(&slots[..=index], fractions, weight, &mut tables[slot]);
                }
            }
        }
        let of_slot = |cells: &Vec<Cell>| self.by_piece(shared_out(cells), index + 1);
        let mut by_slot: Matrix = tables.iter().map(of_slot).collect();
        let mut by_piece = vec![Vec::new(); curve.pieces.len()];
        for step in curve.steps().rev() {
            by_piece[step.piece] = std::mem::take(&mut by_slot[step.to]);
            dense::add_scaled(&mut by_slot[step.from], 1.0, &by_piece[step.piece]);
        }
        by_piece
    }

    fn row(&self, row: usize) -> (&[u16], &[f32]) {
        let cells = row * self.curves.len()..(row + 1) * self.curves.len();
        (&self.slots[cells.clone()], self.fractions.get(cells).unwrap_or(&[]))
    }

    fn by_slot(&self, rows: impl Iterator<Item = Weighted>) -> Vec<f64> {
        let mut cells = vec![[0.0; 2]; self.first_slots[self.curves.len()]];
        for (row, weight) in rows.filter(|&(_, weight)| weight != 0.0) {
            let (slots, fractions) = self.row(row as usize);
            add_row(slots, fractions, weight, &mut cells);
        }
        shared_out(&cells)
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

#[inline(always)]
fn add_row(slots: &[u16], fractions: &[f32], weight: f64, cells: &mut [Cell]) {
    if fractions.is_empty() {
        slots.iter().for_each(|&slot| cells[slot as usize][0] += weight);
    }
    for (&slot, &fraction) in slots.iter().zip(fractions) {
        let cell = &mut cells[slot as usize];
        *cell = [cell[0] + weight, cell[1] + weight * f64::from(fraction)];
    }
}

/// The weight of each slot, once the rows between two have been shared out.
fn shared_out(cells: &[Cell]) -> Vec<f64> {
    let mut from_before = 0.0;
    let own = |&[all, to_next]: &Cell| all - to_next + std::mem::replace(&mut from_before, to_next);
    cells.iter().map(own).collect()
}
