//! The matrix of products of one output's variables, which with their gradients is all that a
//! Newton step, a choice among terms or a page asks of the rows.

use crate::fit::curves::{Curves, Weighted};
use crate::fit::slopes::RowSlopes;
use crate::glm::Predictor;
use crate::glm::symmetric::{self, Matrix};
use crate::kernels::cross;
use crate::runtime::parallel;

/// Each variable gets this share of its square as its own, so that equal ones can be told apart.
const JITTER: f64 = 1e-9;
/// Terms whose products with the others are one task.
const GROUP: usize = 8;

/// Of the curves' variables, weighted by curvature.
pub fn of_curves(curves: &Curves, slopes: &RowSlopes) -> Matrix {
    let mut gram = curves.products(&slopes.weighted(&slopes.curvatures));
    (0..gram.len()).for_each(|at| pad(&mut gram[at][at], slopes));
    gram
}

/// The result of [`of_curves`], with `terms` as further variables.
pub fn with_terms(
    mut gram: Matrix,
    curves: &Curves,
    slopes: &RowSlopes,
    terms: &[&Predictor],
) -> Matrix {
    let drawn = slopes.weighted(&slopes.curvatures);
    let rows: Vec<u32> = drawn.iter().map(|&(row, _)| row).collect();
    let roots: Vec<f64> = drawn.iter().map(|(_, curvature)| curvature.sqrt()).collect();
    let work = terms.len() * rows.len() * (curves.curves.len() + 1);
    let by_term = parallel::map_sized(terms.len(), work, |index| {
        let mut values = terms[index].values_on(&rows);
        let weighted = |(&(row, weight), value): (&Weighted, &f64)| (row, weight * value);
        let with_curves = curves.sums(drawn.iter().zip(&values).map(weighted));
        values.iter_mut().zip(&roots).for_each(|(value, root)| *value *= root);
        (with_curves, values)
    });
    let (lines, values): (Matrix, Matrix) = by_term.into_iter().unzip();
    let values: Vec<&[f64]> = values.iter().map(Vec::as_slice).collect();
    let among = parallel::map_sized(terms.len().div_ceil(GROUP), work, |group| {
        let end = terms.len().min((group + 1) * GROUP);
        let products = cross::products(&values[group * GROUP..end], &values[..end]);
        products.chunks(end).map(<[f64]>::to_vec).collect::<Matrix>()
    });
    for (mut line, among) in lines.into_iter().zip(among.into_iter().flatten()) {
        line.extend(among);
        pad(&mut line[gram.len()], slopes);
        gram.push(line);
    }
    let size = gram.len();
    gram.iter_mut().for_each(|line| line.resize(size, 0.0));
    symmetric::mirror_lower(&mut gram);
    gram
}

/// A sample may miss the few rows on which a variable differs from the others, so each gets one.
fn pad(square: &mut f64, slopes: &RowSlopes) {
    *square += JITTER * *square + slopes.grain;
}
