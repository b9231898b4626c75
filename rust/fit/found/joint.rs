//! Finds columns that act only together. A search that adds one condition at a time cannot, since
//! the curves have taken all that a first condition would gain.

use crate::data::Bitset;
use crate::feature::Feature;
use crate::fit::curves::Curves;
use crate::fit::full::Full;
use crate::fit::slopes::RowSlopes;
use crate::glm::symmetric::Matrix;
use crate::kernels::masked;
use crate::runtime::cancel::checkpoint;

/// The curves among which triples are tried, for one output.
const TRIPLE_CURVES: f64 = 40.0;

/// A variable, by its curve and its position there.
type Piece = (usize, usize);

/// For each of the `count` pairs of curves that interact most, the products of their best pieces.
/// `gram` is that of the curves.
pub fn pairs(full: &Full, slopes: &RowSlopes, gram: &Matrix, count: usize) -> Vec<Vec<Feature>> {
    let (curves, constraints) = (&*full.curves, full.fit.context.constraints);
    let gains = curves.products(&slopes.weighted(&slopes.gradients));
    // Each corner counts as having one more case, without gradient.
    let prior = slopes.grain + gram[0][0] / full.fit.n_cases;
    let corners = |sums: &Matrix, a: usize, b: usize| {
        let both = sums[a][b];
        [both, sums[0][a] - both, sums[0][b] - both, sums[0][0] - sums[0][a] - sums[0][b] + both]
    };
    let strength = |a: usize, b: usize| {
        let [both, first, second, neither] = corners(&gains, a, b);
        let variances = corners(gram, a, b).map(|mass| 1.0 / (mass.max(0.0) + prior));
        let [v, w, x, y] = variances;
        ((both * v - first * w - second * x + neither * y).powi(2) / (v + w + x + y)) as f32
    };
    let mut best: Vec<(f32, [Piece; 2])> = Vec::new();
    for (one, other) in (0..curves.curves.len()).flat_map(|a| (0..a).map(move |b| (a, b))) {
        let (range, other_range) = (curves.range(one), curves.range(other));
        let all =
            range.clone().flat_map(|a| other_range.clone().map(move |b| (strength(a, b), a, b)));
        let columns = [one, other].map(|at| curves.curves[at].column);
        if let Some((strength, a, b)) = all.max_by(|a, b| a.0.total_cmp(&b.0))
            && constraints.may_meet(columns.into_iter())
        {
            best.push((strength, [(one, a - range.start), (other, b - other_range.start)]));
        }
    }
    best.sort_by(|a, b| b.0.total_cmp(&a.0));
    best.iter().take(count).map(|(_, pieces)| products(curves, pieces)).collect()
}

/// The same for the triples of halved columns whose parity explains most.
pub fn triples(
    full: &Full,
    output: usize,
    slopes: &RowSlopes,
    gram: &Matrix,
    count: usize,
) -> Vec<Vec<Feature>> {
    let (curves, context) = (&*full.curves, full.fit.context);
    let weights = &full.outputs[output].weights;
    let size = |at: usize| {
        curves.range(at).map(|piece| weights[piece].powi(2) * gram[piece][piece]).sum::<f64>()
    };
    let mut chosen: Vec<usize> = (0..curves.curves.len()).collect();
    chosen.sort_by(|&a, &b| size(b).total_cmp(&size(a)));
    chosen.truncate((TRIPLE_CURVES / (full.outputs.len() as f64).cbrt()) as usize);

    // The rows are in an order that looks random, so the first ones are a sample.
    let n_rows = context.data.n_rows().min(full.fit.budget.sampled_rows);
    let gradients = masked::padded(slopes.gradients[..n_rows].iter().map(|&own| own.into()));
    let halve = |&at: &usize| {
        let unevenness = |piece: usize| (gram[0][piece] / gram[0][0] - 0.5).abs() as f32;
        let piece = curves.range(at).min_by(|&a, &b| unevenness(a).total_cmp(&unevenness(b)));
        let piece = piece.expect("a curve has a piece") - curves.range(at).start;
        let values = curves.curves[at].pieces[piece].values(&context.data.table, 0..n_rows);
        ((at, piece), Bitset::from_fn(n_rows, |row| values[row] >= 0.5))
    };
    let halves: Vec<(Piece, Bitset)> = chosen.iter().map(halve).collect();
    let half_total = masked::sum(Bitset::full(n_rows).words(), &gradients) / 2.0;
    let mut best: Vec<(f32, [Piece; 3])> = Vec::new();
    let mut odd = Vec::new();
    for (a, b) in (0..halves.len()).flat_map(|a| (0..a).map(move |b| (a, b))) {
        checkpoint();
        for c in 0..b {
            let pieces = [a, b, c].map(|at| halves[at].0);
            let [x, y, z] = [a, b, c].map(|at| halves[at].1.words());
            odd.clear();
            odd.extend(x.iter().zip(y).zip(z).map(|((x, y), z)| x ^ y ^ z));
            best.push(((masked::sum(&odd, &gradients) - half_total).abs() as f32, pieces));
        }
    }
    best.sort_by(|a, b| b.0.total_cmp(&a.0));
    let columns = |pieces: [Piece; 3]| pieces.map(|(at, _)| curves.curves[at].column).into_iter();
    let allowed = best.iter().filter(|(_, pieces)| context.constraints.may_meet(columns(*pieces)));
    allowed.take(count).map(|(_, pieces)| products(curves, pieces)).collect()
}

/// One for each width of the pieces, narrowest first.
fn products(curves: &Curves, pieces: &[Piece]) -> Vec<Feature> {
    let mut products = vec![Feature::default(); 3];
    for &(curve, piece) in pieces {
        for (product, factor) in products.iter_mut().zip(curves.curves[curve].widenings(piece)) {
            let with_conditions = factor.conditions.into_iter().fold(product.clone(), Feature::and);
            *product = factor.ramps.into_iter().fold(with_conditions, Feature::times_ramp);
        }
    }
    products.dedup();
    products
}
