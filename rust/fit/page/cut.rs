//! Shortens the full model from its sums alone: merges two lines, or drops one, by the least loss
//! for each condition saved. The other weights make up for what they can (Hassibi and Stork, 1993).

use super::lines::Line;
use crate::glm::symmetric::Matrix;
use crate::kernels::dense;
use crate::runtime::cancel::checkpoint;
use crate::runtime::parallel;

const ABSENT: usize = usize::MAX;
/// Levels are merged with their neighbours by weight, on up to so many outputs.
const ORDERS: usize = 4;

/// One output's weights, and the inverse of the curvature of what a change in them loses.
pub struct Weights {
    values: Vec<f64>,
    inverse: Matrix,
    /// The line of each variable. The first is the intercept.
    lines: Vec<usize>,
    /// The variable of each line.
    places: Vec<usize>,
}

/// A sum of lines' variables that a move makes 0. The last line is the one that goes.
#[derive(Clone, Copy)]
struct Move([(usize, f64); 2]);

impl Move {
    fn drop(line: usize) -> Self {
        Self([(line, 0.0), (line, 1.0)])
    }
}

impl Weights {
    pub fn new(values: Vec<f64>, inverse: Matrix, lines: &[usize], n_lines: usize) -> Self {
        let mut places = vec![ABSENT; n_lines];
        (1..).zip(lines).for_each(|(place, &line)| places[line] = place);
        Self { values, inverse, lines: [&[ABSENT], lines].concat(), places }
    }

    pub fn intercept(&self) -> f64 {
        self.values[0]
    }

    /// The variable of one line; 0 if this output lacks it.
    pub fn of(&self, line: usize) -> f64 {
        self.values.get(self.places[line]).copied().unwrap_or(0.0)
    }

    /// The sum's value and its variance, if this output has the lines.
    fn contrast(&self, Move([(one, x), (other, y)]): Move) -> Option<(f64, f64)> {
        let (a, b) = (self.places[one], self.places[other]);
        let inverse = &self.inverse;
        (a != ABSENT).then(|| {
            let variance =
                x * x * inverse[a][a] + 2.0 * x * y * inverse[a][b] + y * y * inverse[b][b];
            (x * self.values[a] + y * self.values[b], variance.max(f64::MIN_POSITIVE))
        })
    }

    fn cost(&self, chosen: Move) -> f64 {
        self.contrast(chosen).map_or(0.0, |(value, variance)| value * value / variance / 2.0)
    }

    fn make(&mut self, chosen: Move) {
        let Some((value, variance)) = self.contrast(chosen) else { return };
        let mut covariances = vec![0.0; self.values.len()];
        for (line, factor) in chosen.0 {
            dense::add_scaled(&mut covariances, factor, &self.inverse[self.places[line]]);
        }
        let gone = std::mem::replace(&mut self.places[chosen.0[1].0], ABSENT);
        covariances.swap_remove(gone);
        self.values.swap_remove(gone);
        self.inverse.swap_remove(gone);
        self.lines.swap_remove(gone);
        if let Some(&moved) = self.lines.get(gone) {
            self.places[moved] = gone;
        }
        dense::add_scaled(&mut self.values, -value / variance, &covariances);
        for (row, covariance) in self.inverse.iter_mut().zip(&covariances) {
            row.swap_remove(gone);
            dense::add_scaled(row, -covariance / variance, &covariances);
        }
    }
}

/// What a page must keep to.
#[derive(Clone, Copy)]
pub struct Limits {
    pub cap: usize,
    /// The log-likelihood that each condition must save.
    pub least_saving: f64,
}

/// Returns the lines that stay.
pub fn cut(lines: &mut [Line], outputs: &mut [Weights], limits: Limits) -> Vec<usize> {
    let mut kept: Vec<usize> = (0..lines.len()).collect();
    loop {
        checkpoint();
        let cost = |chosen: Move| {
            let line = &lines[chosen.0[1].0];
            // In single precision, equal moves tie in whichever order their sums were taken.
            (line.credit * outputs.iter().map(|own| own.cost(chosen)).sum::<f64>() / line.length)
                as f32
        };
        let free = || kept.iter().copied().filter(|&line| lines[line].required_at.is_none());
        let is_forbidden = |&line: &usize| {
            outputs.iter().any(|own| own.of(line) != 0.0 && !lines[line].signs.allow(own.of(line)))
        };
        let by_cost = |a: &(Move, f32), b: &(Move, f32)| a.1.total_cmp(&b.1);
        let costed = |chosen| (chosen, cost(chosen));
        let worst_forbidden =
            free().filter(is_forbidden).map(Move::drop).map(costed).max_by(by_cost);
        let cheapest = || {
            let moves = free().map(Move::drop).chain(merges(lines, &kept, outputs));
            let best = moves.map(costed).min_by(by_cost);
            best.filter(|best| kept.len() > limits.cap || f64::from(best.1) < limits.least_saving)
        };
        let Some((chosen, _)) = worst_forbidden.or_else(cheapest) else { return kept };

        if kept.len() * outputs.len() > 1000 {
            parallel::map_mut(outputs, |own| own.make(chosen));
        } else {
            outputs.iter_mut().for_each(|own| own.make(chosen));
        }
        let [(stays, _), (goes, _)] = chosen.0;
        if stays != goes {
            let absorbed = lines[goes].feature.clone();
            lines[stays].absorb(&absorbed);
        }
        kept.retain(|&line| line != goes);
    }
}

/// Of adjacent ramps, and of levels with the nearest weights.
fn merges(lines: &[Line], kept: &[usize], outputs: &[Weights]) -> Vec<Move> {
    let mut neighbours: Vec<[usize; 2]> = Vec::new();
    for run in kept.chunk_by(|&a, &b| lines[a].column_of_levels() == lines[b].column_of_levels()) {
        if lines[run[0]].column_of_levels().is_none() {
            neighbours.extend(run.windows(2).map(|pair| [pair[0], pair[1]]));
            continue;
        }
        for output in outputs.iter().take(ORDERS) {
            let mut order = run.to_vec();
            order.sort_by(|&a, &b| output.of(a).total_cmp(&output.of(b)));
            neighbours.extend(order.windows(2).map(|pair| [pair[0], pair[1]]));
        }
    }
    let merge = |[a, b]: [usize; 2]| {
        lines[a].merging_factors(&lines[b]).map(|[x, y]| Move([(a, x), (b, -y)]))
    };
    neighbours.into_iter().filter_map(merge).collect()
}
