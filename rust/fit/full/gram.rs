//! The products of one output's variables, which with their gradients is all that a Newton step, a
//! choice among terms or a page asks of the rows.

use std::sync::Arc;

use crate::fit::curves::{Curves, Weighted};
use crate::fit::slopes::RowSlopes;
use crate::glm::Predictor;
use crate::glm::symmetric::Matrix;
use crate::kernels::cross;
use crate::runtime::parallel;

/// Each variable gets this share of its square as its own, so that equal ones can be told apart.
const JITTER: f64 = 1e-9;
/// Terms whose products with the others are one task.
const GROUP: usize = 8;

/// Of the curves' variables and then of some terms, weighted by curvature. Clones are cheap.
#[derive(Clone)]
pub struct Gram {
    sample: Arc<Sample>,
    of_curves: Arc<Matrix>,
    /// See [`Predictor::identity`].
    terms: Vec<(u64, bool)>,
    /// For each term, its products with all variables.
    lines: Arc<Matrix>,
}

struct Sample {
    /// Of all rows.
    curvatures: Vec<f32>,
    drawn: Vec<Weighted>,
    grain: f64,
}

impl Sample {
    /// It may miss the few rows on which a variable differs from the others, so each gets one.
    fn pad(&self, square: &mut f64) {
        *square += JITTER * *square + self.grain;
    }
}

impl Gram {
    /// Without terms.
    pub fn new(curves: &Curves, slopes: &RowSlopes) -> Self {
        let (curvatures, drawn) = (slopes.curvatures.clone(), slopes.weighted(&slopes.curvatures));
        let sample = Arc::new(Sample { curvatures, drawn, grain: slopes.grain });
        let mut products = curves.products(&sample.drawn);
        (0..products.len()).for_each(|at| sample.pad(&mut products[at][at]));
        Self { sample, of_curves: Arc::new(products), terms: Vec::new(), lines: Arc::default() }
    }

    /// Whether it still holds under `slopes`, as that of a squared error always does.
    pub fn suits(&self, slopes: &RowSlopes) -> bool {
        self.sample.curvatures == slopes.curvatures
    }

    /// Whether it rests on all rows.
    pub fn is_exact(&self) -> bool {
        self.sample.grain == 0.0
    }

    pub fn of_curves(&self) -> &Matrix {
        &self.of_curves
    }

    /// With `terms` in place of its own. Only the products that it lacks are worked out.
    pub fn with_terms(&self, curves: &Curves, terms: &[&Predictor]) -> Self {
        let identities: Vec<(u64, bool)> = terms.iter().map(|term| term.identity()).collect();
        let place_of = |identity| self.terms.iter().position(|own| own == identity);
        let places: Vec<Option<usize>> = identities.iter().map(place_of).collect();
        let (mut order, new): (Vec<usize>, Vec<usize>) =
            (0..terms.len()).partition(|&at| places[at].is_some());
        let (n_known, first) = (order.len(), curves.size());
        order.extend(new);

        let mut lines = vec![vec![0.0; first + terms.len()]; terms.len()];
        for (at, place) in places.iter().enumerate() {
            let Some(old) = place.map(|place| &self.lines[place]) else { continue };
            lines[at][..first].copy_from_slice(&old[..first]);
            for (product, other) in lines[at][first..].iter_mut().zip(&places) {
                *product = other.map_or(0.0, |other| old[first + other]);
            }
        }
        let ordered: Vec<&Predictor> = order.iter().map(|&at| terms[at]).collect();
        for (rank, line) in (n_known..).zip(self.new_lines(curves, &ordered, n_known)) {
            let at = order[rank];
            lines[at][..first].copy_from_slice(&line[..first]);
            for (&other, &product) in order[..=rank].iter().zip(&line[first..]) {
                (lines[at][first + other], lines[other][first + at]) = (product, product);
            }
            self.sample.pad(&mut lines[at][first + at]);
        }
        Self { terms: identities, lines: Arc::new(lines), ..self.clone() }
    }

    /// The whole of it, times `factor`.
    pub fn matrix(&self, factor: f64) -> Matrix {
        let size = self.of_curves.len() + self.terms.len();
        let scaled = |line: &Vec<f64>| {
            let mut scaled = Vec::with_capacity(size + 1);
            scaled.extend(line.iter().map(|product| product * factor));
            scaled
        };
        let mut matrix: Matrix = self.of_curves.iter().chain(&*self.lines).map(scaled).collect();
        let (of_curves, of_terms) = matrix.split_at_mut(self.of_curves.len());
        for (at, line) in of_curves.iter_mut().enumerate() {
            line.extend(of_terms.iter().map(|term| term[at]));
        }
        matrix
    }

    /// For each of `terms` from `first` on, its products with the curves' variables and with the
    /// terms up to itself.
    fn new_lines(&self, curves: &Curves, terms: &[&Predictor], first: usize) -> Matrix {
        let (drawn, n_new) = (&self.sample.drawn, terms.len() - first);
        if n_new == 0 {
            return Vec::new();
        }
        let rows: Vec<u32> = drawn.iter().map(|&(row, _)| row).collect();
        let roots: Vec<f64> = drawn.iter().map(|(_, curvature)| curvature.sqrt()).collect();
        let work = n_new * rows.len() * (curves.curves.len() + 1);
        let by_term = parallel::map_sized(terms.len(), work, |index| {
            let mut values = terms[index].values_on(&rows);
            let with_curves = (index >= first).then(|| curves.sums(nonzeros(drawn, &values)));
            values.iter_mut().zip(&roots).for_each(|(value, root)| *value *= root);
            (with_curves, values)
        });
        let values: Vec<&[f64]> = by_term.iter().map(|(_, values)| &values[..]).collect();
        let among = parallel::map_sized(n_new.div_ceil(GROUP), work, |group| {
            let start = first + group * GROUP;
            let end = terms.len().min(start + GROUP);
            let products = cross::products(&values[start..end], &values[..end]);
            products.chunks(end).map(<[f64]>::to_vec).collect::<Matrix>()
        });
        let with_curves = by_term.into_iter().filter_map(|(line, _)| line);
        with_curves.zip(among.into_iter().flatten()).map(|(a, b)| [a, b].concat()).collect()
    }
}

/// The `rows` on which `values` are not 0, weighted by those too.
fn nonzeros(rows: &[Weighted], values: &[f64]) -> impl Iterator<Item = Weighted> + use<> {
    // A branch on each value would be mispredicted half of the time.
    let (mut kept, mut count) = (vec![(0, 0.0); rows.len()], 0);
    for (&(row, weight), &value) in rows.iter().zip(values) {
        kept[count] = (row, weight * value);
        count += usize::from(value != 0.0);
    }
    kept.into_iter().take(count)
}
