//! Sums over rows that are in memory.

use std::sync::Arc;

use super::{Gradients, Gram, Moments, Predictor, Quadratic, Sketch, Sums, Term};
use crate::kernels::{BLOCK, dense};
use crate::loss::{Layout, Loss, Outputs, Scored};
use crate::runtime::cancel::checkpoint;
use crate::runtime::parallel;

/// Predictors that share one pass over the rows.
const GROUP: usize = 16;

/// A loss and the current score of each row. A clone shares both.
#[derive(Clone)]
pub struct RowSums {
    loss: Arc<dyn Loss>,
    outputs: Arc<Outputs>,
    /// One vector an output, if there are any.
    offsets: Option<Arc<Vec<Vec<f64>>>>,
    scored: Arc<Scored>,
    /// The mean loss of those scores.
    value: f64,
}

impl RowSums {
    /// It has no scores until [`Sums::set_weights`] is called.
    /// `offsets` are added to the scores; there is one a label, row after row.
    pub fn new(loss: Arc<dyn Loss>, offsets: Option<&[f64]>) -> Self {
        let mut outputs = loss.outputs();
        let offsets = offsets
            .map(|offsets| outputs.layout.outputs(offsets, offsets.len() / loss.masses().len()));
        for (baseline, offsets) in outputs.baseline.iter_mut().zip(offsets.iter().flatten()) {
            *baseline -= dense::dot(offsets, loss.masses());
        }
        Self {
            outputs: Arc::new(outputs),
            loss,
            offsets: offsets.map(Arc::new),
            scored: Arc::default(),
            value: 0.0,
        }
    }

    /// Whether the scores are log-odds: of classes, of ranks, of levels, or of the next event.
    pub fn is_logistic(&self) -> bool {
        !matches!(self.outputs.layout, Layout::Number { .. })
    }

    /// The loss, with its targets.
    pub fn loss_function(&self) -> &dyn Loss {
        &*self.loss
    }

    /// The scores. A loss with other masses on the same rows can judge them too.
    pub fn scored(&self) -> &Scored {
        &self.scored
    }

    /// The gradient in each row's score, which is what a search for features takes.
    pub fn row_gradients(&self, output: usize) -> Vec<f32> {
        self.loss.gradients(&self.scored, output)
    }

    /// The curvature in each row's score.
    pub fn row_curvatures(&self, output: usize) -> Vec<f32> {
        self.loss.curvatures(&self.scored, output)
    }

    /// `sums` takes a few of `predictors` at a time.
    fn of_each<T: Send>(
        &self,
        predictors: &[&Predictor],
        sums: impl Fn(&[&Predictor]) -> Vec<T> + Sync + Send,
    ) -> Vec<T> {
        // Vectors take many rows at a time.
        let work = predictors.len() * self.n_rows() / 8;
        let groups: Vec<&[&Predictor]> = predictors.chunks(GROUP).collect();
        let by_group = parallel::map_sized(groups.len(), work, |index| sums(groups[index]));
        by_group.into_iter().flatten().collect()
    }
}

impl Sums for RowSums {
    fn outputs(&self) -> &Outputs {
        &self.outputs
    }

    fn n_rows(&self) -> usize {
        self.loss.masses().len()
    }

    fn set_weights(&mut self, terms: &[Term], intercept: &[f64]) {
        let n_rows = self.n_rows();
        // On long data these are the largest arrays of a fit, so old and new must not coexist.
        self.scored = Arc::default();
        let scores = parallel::map_sized(intercept.len(), n_rows * terms.len(), |output| {
            let mut scores = vec![intercept[output]; n_rows];
            if let Some(offsets) = &self.offsets {
                dense::add_scaled(&mut scores, 1.0, &offsets[output]);
            }
            let weighted = terms.iter().map(|term| (term.weights[output], &*term.predictor));
            let used: Vec<_> = weighted.filter(|&(weight, _)| weight != 0.0).collect();
            parallel::for_chunks(&mut scores, BLOCK, |first, block| {
                Predictor::add_each(&used, first, block);
            });
            scores
        });
        self.scored = Arc::new(self.loss.score(scores));
        self.value = self.loss.value(&self.scored);
    }

    fn loss(&self) -> f64 {
        self.value
    }

    fn gradients(&self, output: usize, predictors: &[&Predictor]) -> Gradients {
        let gradients = self.row_gradients(output);
        let weights = self.of_each(predictors, |group| Predictor::dot_each(group, &gradients));
        Gradients { weights, intercept: dense::sum_singles(&gradients) }
    }

    fn has_cheap_gram(&self) -> bool {
        Sketch::suits(self.n_rows())
    }

    fn gram(&self, output: usize, predictors: &[&Predictor]) -> Gram {
        let curvatures = self.row_curvatures(output);
        if self.has_cheap_gram() {
            let (sketch, moments) = parallel::both(
                || Sketch::new(predictors, &curvatures),
                || self.of_each(predictors, |group| Predictor::moments_each(group, &curvatures)),
            );
            return sketch.gram(&moments, dense::sum_singles(&curvatures));
        }
        let mut products = Vec::new();
        for (index, predictor) in predictors.iter().enumerate() {
            checkpoint();
            let weighted = predictor.times(&curvatures);
            products.push(Predictor::dot_each(&predictors[..=index], &weighted));
        }
        Gram {
            total: dense::sum_singles(&curvatures),
            sums: Predictor::dot_each(predictors, &curvatures),
            products,
        }
    }

    fn quadratic<'a>(&self, output: usize, predictors: &'a [&'a Predictor]) -> impl Quadratic + 'a {
        let mut curvatures = self.row_curvatures(output);
        curvatures.iter_mut().for_each(|curvature| *curvature *= self.outputs.damping);
        RowQuadratic { predictors, gradients: self.row_gradients(output), curvatures }
    }
}

/// Keeps the gradient of each row up to date, so that it needs no Gram matrix. Its passes are
/// dear, and more Newton steps help sooner than a finer solution of one.
struct RowQuadratic<'a> {
    predictors: &'a [&'a Predictor],
    gradients: Vec<f32>,
    curvatures: Vec<f32>,
}

impl Quadratic for RowQuadratic<'_> {
    const MAX_PASSES: usize = 4;
    const SMALL_GAIN: f64 = 0.02;

    fn intercept_gradient(&self) -> f64 {
        dense::sum_singles(&self.gradients)
    }

    fn intercept_curvature(&self) -> f64 {
        dense::sum_singles(&self.curvatures)
    }

    fn gradient(&self, predictor: usize) -> f64 {
        self.predictors[predictor].dot(&self.gradients)
    }

    fn moments(&self, predictor: usize) -> Moments {
        self.predictors[predictor].moments(&self.curvatures)
    }

    fn move_intercept(&mut self, change: f64) {
        for (gradient, curvature) in self.gradients.iter_mut().zip(&self.curvatures) {
            *gradient -= change as f32 * curvature;
        }
    }

    fn move_weight(&mut self, predictor: usize, change: f64) {
        let factor = -change as f32;
        self.predictors[predictor].add_product(&mut self.gradients, factor, &self.curvatures);
    }
}
