//! In a wide table, picks the columns that get a curve.

use crate::data::Dataset;
use crate::glm::{RowSums, Sums};
use crate::kernels::dense;
use crate::runtime::parallel;

/// The `count` columns that explain most of the errors of `sums` by themselves, in rising order.
/// Each must save more than half of `least`.
pub fn promising_columns(data: &Dataset, sums: &RowSums, count: usize, least: f64) -> Vec<usize> {
    let masses = sums.loss_function().masses();
    // In these units each output has a total curvature of 1.
    let standardised = |output: usize| {
        let root = dense::sum_singles(&sums.row_curvatures(output)).sqrt();
        sums.row_gradients(output).into_iter().map(|own| f64::from(own) / root).collect()
    };
    let gradients: Vec<Vec<f64>> = (0..sums.outputs().baseline.len()).map(standardised).collect();
    let promises = parallel::map(data.columns.len(), |column| {
        let cells = data.table.nonzeros(column);
        let of_output = |gradients: &Vec<f64>| match data.columns[column].n_categories() {
            0 => of_numbers(&cells, gradients, masses),
            count => of_levels(&cells, count, gradients, masses),
        };
        gradients.iter().map(of_output).sum::<f64>() as f32
    });
    let mut columns: Vec<usize> = (0..promises.len()).collect();
    columns.sort_by(|&a, &b| promises[b].total_cmp(&promises[a]));
    columns.truncate(count);
    columns.retain(|&column| f64::from(promises[column]) > least);
    columns.sort_unstable();
    columns
}

/// What a line through the column saves, or else an indicator of its missing and special values.
fn of_numbers(cells: &[(u32, f64)], gradients: &[f64], masses: &[f64]) -> f64 {
    let finite = || cells.iter().filter(|(_, x)| x.is_finite());
    let peak = finite().fold(f64::MIN_POSITIVE, |peak, (_, x)| x.abs().max(peak));
    let (mut line, mut absent) = ([0.0; 3], [0.0; 2]);
    for &(row, x) in cells {
        let (gradient, mass, x) = (gradients[row as usize], masses[row as usize], x / peak);
        if x.is_finite() {
            line = [line[0] + gradient * x, line[1] + mass * x, line[2] + mass * x * x];
        } else {
            absent = [absent[0] + gradient, absent[1] + mass];
        }
    }
    let mean = line[1] / (1.0 - absent[1]).max(f64::EPSILON);
    let of_line = saving(line[0] + mean * absent[0], line[2] - mean * line[1]);
    of_line.max(saving(absent[0], absent[1] * (1.0 - absent[1])))
}

/// What the best single level saves.
fn of_levels(cells: &[(u32, f64)], count: u32, gradients: &[f64], masses: &[f64]) -> f64 {
    // The first holds what the stored cells leave, which is the level 0; the last the missing ones.
    let mut levels = vec![[0.0; 2]; count as usize + 1];
    levels[0][1] = 1.0;
    for &(row, code) in cells {
        let own = [gradients[row as usize], masses[row as usize]];
        let level = if code > 0.0 { code as usize } else { count as usize };
        levels[level] = [levels[level][0] + own[0], levels[level][1] + own[1]];
        levels[0] = [levels[0][0] - own[0], levels[0][1] - own[1]];
    }
    levels.iter().map(|&[gain, share]| saving(gain, share * (1.0 - share))).fold(0.0, f64::max)
}

fn saving(gain: f64, variance: f64) -> f64 {
    if variance > 1e-12 { gain * gain / variance } else { 0.0 }
}
