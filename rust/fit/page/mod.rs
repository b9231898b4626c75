//! The page: the best copy of the full model in so many lines.

mod cut;
mod lines;
mod wording;

use std::sync::Arc;

pub use wording::worded;

use self::cut::{Limits, Weights};
use self::lines::{Line, Variables};
use super::Fit;
use super::full::{Full, gram};
use crate::glm::symmetric::{Cholesky, Matrix};
use crate::glm::{Glm, Newton, Predictor, Sums, Term};
use crate::kernels::dense;
use crate::runtime::error::Result;
use crate::runtime::parallel;

/// Each weight is held to its value by this share of its curvature, which parts equal lines.
const STIFFNESS: f64 = 1e-6;
/// The page's weights are refitted until a Newton step saves less than this much log-likelihood.
const SMALL_GAIN: f64 = 0.05;
const NEWTON_STEPS: usize = 6;

/// Its loss has the full model's predictions for targets.
pub fn page<'a>(fit: Fit<'a>, full: &Full) -> Result<Glm<'a>> {
    let tuning = fit.tuning();
    let (mut lines, variables) = lines::of(full);
    let mut outputs = parallel::map(variables.len(), |output| {
        let Variables { lines: own, weights, .. } = &variables[output];
        let inverse = Cholesky::new(curvature(full, output, &variables[output])).inverse().whole();
        Weights::new(weights.clone(), inverse, own, lines.len())
    });
    let limits = Limits {
        cap: fit.cap(),
        least_saving: match fit.settings.max_rules {
            Some(_) => (tuning.line_share * full.saved() / full.dispersion).clamp(tuning.least_line, tuning.most_line),
            None => tuning.uncapped_line,
        },
        further_condition: tuning.page_condition,
    };
    let kept = cut::cut(&mut lines, &mut outputs, limits);

    let loss = full.loss().imitating(&full.scored);
    let mut glm = fit.null_model_of(loss, fit.context.data.offsets.as_deref());
    fit.reserve_predictors(kept.len())?;
    let terms = parallel::map(kept.len(), |at| term(full, &lines[kept[at]], kept[at], &outputs));
    let terms: Vec<Option<Term>> = terms.into_iter().collect::<Result<_>>()?;
    let starts = full.null.intercept().iter().zip(&outputs);
    glm.set_terms(terms.into_iter().flatten().collect(), starts.map(|(null, own)| null + own.intercept()).collect());
    let price = if outputs.len() == 1 { tuning.line_price } else { tuning.rival_price };
    (glm.alpha, glm.ridge, glm.newton) = (full.alpha(price), tuning.line_ridge, Newton::Close);
    glm.solve(SMALL_GAIN * full.dispersion / glm.objective(), NEWTON_STEPS);
    glm.drop_unused();
    Ok(glm)
}

/// Of what a change in one output's weights loses, in log-likelihood.
fn curvature(full: &Full, output: usize, variables: &Variables) -> Matrix {
    let tuning = full.fit.tuning();
    // A sure row has no curvature, yet a page that loses a line can still get it wrong.
    let mut curvatures = full.loss().curvatures(&full.scored, output);
    let at_null = full.null_sums().row_curvatures(output);
    curvatures.iter_mut().zip(at_null).for_each(|(own, null)| *own += tuning.sure_curvature as f32 * null);
    let slopes = full.slopes_with(output, curvatures, 0);
    let terms: Vec<&Predictor> = variables.terms.iter().map(|term| &**term).collect();
    let mut gram = full.gram(gram::of_curves(&full.curves, &slopes), &slopes, &terms);

    // Each column is also held to its own curve, so that like columns do not stand in for each other.
    let curves = (0..full.curves.curves.len()).map(|curve| full.curves.range(curve));
    let (sums, size) = (gram[0].clone(), gram.len());
    for range in curves.chain((full.curves.size()..size).map(|term| term..term + 1)) {
        for a in range.clone() {
            let own = &mut gram[a][range.clone()];
            own.iter_mut().for_each(|entry| *entry *= 1.0 + tuning.own_curve);
            dense::add_scaled(own, -tuning.own_curve * sums[a] / sums[0], &sums[range.clone()]);
        }
    }
    for (at, row) in gram.iter_mut().enumerate() {
        row[at] += STIFFNESS * (row[at] + 1.0);
    }
    gram[0][0] += full.intercept_precision();
    gram
}

fn term(full: &Full, line: &Line, index: usize, outputs: &[Weights]) -> Result<Option<Term>> {
    let context = full.fit.context;
    let made = || Predictor::new(line.feature.clone(), &context.data.table, full.loss().masses(), context.bias);
    let predictor = if line.values.is_some() { line.values.clone() } else { made()?.map(Arc::new) };
    let mut weights: Vec<f64> = outputs.iter().map(|own| line.stretch * own.of(index)).collect();
    if weights.len() > 1 {
        // Only differences between rivals matter, and most of them should have no weight.
        let median = *weights.clone().select_nth_unstable_by(outputs.len() / 2, f64::total_cmp).1;
        weights.iter_mut().for_each(|weight| *weight -= median);
    }
    weights.iter_mut().filter(|weight| !line.signs.allow(**weight)).for_each(|weight| *weight = 0.0);
    let (signs, required_at) = (line.signs, line.required_at);
    Ok(predictor.map(|predictor| Term { predictor, weights, signs, required_at }))
}

impl Full<'_> {
    /// The lasso's price at which a rule on half the rows needs this z-score to get a weight.
    pub fn alpha(&self, z_score: f64) -> f64 {
        let total = |output| dense::sum_singles(&self.loss().curvatures(&self.scored, output));
        let curvature = (0..self.null.sums().outputs().baseline.len()).map(total).sum::<f64>();
        z_score * (self.dispersion * curvature / self.outputs.len() as f64).sqrt() / 2.0
    }
}
