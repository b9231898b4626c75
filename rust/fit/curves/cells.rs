//! The slot of each row on each curve.

use super::Weighted;

#[derive(Default)]
pub struct Cells {
    /// The number of curves.
    pub width: usize,
    /// Row after row.
    pub slots: Vec<u16>,
    /// How far each of those is on the way to the next slot. Empty without ramps.
    pub fractions: Vec<f32>,
}

impl Cells {
    pub fn row(&self, row: usize) -> (&[u16], &[f32]) {
        let cells = row * self.width..(row + 1) * self.width;
        (&self.slots[cells.clone()], self.fractions.get(cells).unwrap_or(&[]))
    }

    /// Those of some rows, side by side, for work that reads them many times.
    pub fn of(&self, rows: &[Weighted]) -> Self {
        let mut gathered = Self { width: self.width, ..Self::default() };
        for &(row, _) in rows {
            let (slots, fractions) = self.row(row as usize);
            gathered.slots.extend(slots);
            gathered.fractions.extend(fractions);
        }
        gathered
    }

    /// The weight in each of the `n_slots` slots of the first `n_curves` curves. A row between two
    /// slots is shared out.
    pub fn by_slot(
        &self,
        rows: impl Iterator<Item = Weighted>,
        n_curves: usize,
        n_slots: usize,
    ) -> Vec<f64> {
        let mut sums = vec![0.0; n_slots];
        for (row, weight) in rows.filter(|&(_, weight)| weight != 0.0) {
            let (slots, fractions) = self.row(row as usize);
            if fractions.is_empty() {
                add_steps(&slots[..n_curves], weight, &mut sums);
            } else {
                add_ramps(&slots[..n_curves], fractions, weight, &mut sums);
            }
        }
        sums
    }
}

#[inline(always)]
fn add_steps(slots: &[u16], weight: f64, sums: &mut [f64]) {
    let (fours, rest) = slots.as_chunks::<4>();
    for four in fours {
        four.iter().for_each(|&slot| sums[slot as usize] += weight);
    }
    rest.iter().for_each(|&slot| sums[slot as usize] += weight);
}

#[inline(always)]
fn add_ramps(slots: &[u16], fractions: &[f32], weight: f64, sums: &mut [f64]) {
    for (&slot, &fraction) in slots.iter().zip(fractions) {
        let (pair, to_next) = (&mut sums[slot as usize..][..2], weight * f64::from(fraction));
        pair[0] += weight - to_next;
        pair[1] += to_next;
    }
}
