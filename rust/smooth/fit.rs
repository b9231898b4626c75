//! What every stage of one fit shares.

use std::sync::Arc;

use super::{SmoothSettings, Tuning, short};
use crate::data::{Table, Targets};
use crate::feature::Signs;
use crate::glm::loss::{Loss, LossSetting, Scale};
use crate::glm::{Glm, Newton, Predictor, RowSums, Sums};
use crate::runtime::error::{Result, ensure};
use crate::runtime::watch::Watch;
use crate::train::Context;

#[derive(Clone, Copy)]
pub struct Fit<'a> {
    pub context: Context<'a>,
    pub settings: &'a SmoothSettings,
    /// That of the settings, in the units of the targets.
    pub loss: LossSetting,
    /// How much the data can tell; see [`crate::data::Dataset::effective_cases`].
    pub n_cases: f64,
    /// Of the model without features; see [`Loss::dispersion`].
    pub null_dispersion: f64,
}

impl<'a> Fit<'a> {
    pub fn new(context: Context<'a>, settings: &'a SmoothSettings) -> Result<Self> {
        let data = context.data;
        let fit = Self {
            context,
            settings,
            loss: settings.loss,
            n_cases: data.effective_cases(),
            null_dispersion: 1.0,
        };
        let Targets::Numbers { values, masses } = data.targets.clone().normalised() else {
            return Ok(fit);
        };
        let scale = Scale::of(&values, data.offsets.as_deref(), &masses);
        let (fit, empty) = fit.scaled(scale)?;
        if !empty.sums().outputs().needs_error_scale {
            return Ok(fit);
        }
        let watch = context.watch.share(settings.tuning.stage_time);
        let rough = short::plain(fit.watched_by(&watch), &empty, &[&empty])?;
        let unit = rough.sums().outputs().layout.weights(vec![1.0])[0];
        let scores = &rough.sums().scored().scores[0];
        let errors: Vec<f64> =
            values.iter().zip(scores).map(|(value, score)| value - unit * score).collect();
        Ok(fit.scaled(scale.with_errors(&errors, &masses))?.0)
    }

    /// With the loss in these units, and its model without features.
    fn scaled(self, scale: Scale) -> Result<(Self, Glm<'a>)> {
        let fit = Self { loss: self.loss.scaled(scale), ..self };
        let empty = fit.null_model(self.context.data.targets.clone())?;
        let dispersion = empty.sums().loss_function().dispersion(empty.sums().scored());
        // A constant target has none.
        Ok((Self { null_dispersion: dispersion.max(f64::EPSILON), ..fit }, empty))
    }

    pub fn tuning(&self) -> &'a Tuning {
        &self.settings.tuning
    }

    /// Whether the rows are so many that the fit must spare its passes over them.
    pub fn is_long(&self) -> bool {
        self.tuning().is_long(self.context.data.n_rows())
    }

    /// The most rules, of which the required ones are some.
    pub fn cap(&self) -> usize {
        self.settings.max_rules.unwrap_or(usize::MAX).max(self.settings.required.len())
    }

    /// The same fit, under another time limit.
    pub fn watched_by(self, watch: &'a Watch) -> Self {
        Self { context: Context { watch, ..self.context }, ..self }
    }

    /// Under a time limit, how long the work after the search will take on so many input rows.
    pub fn closing_seconds(&self, n_rows: usize) -> Result<f64> {
        let Context { data, watch, .. } = self.context;
        if watch.seconds_left().is_none() {
            return Ok(0.0);
        }
        let started = watch.seconds();
        self.null_model(data.targets.clone())?;
        let seconds_a_row = (watch.seconds() - started) / data.n_rows() as f64;
        Ok(self.tuning().closing_time * seconds_a_row * n_rows as f64)
    }

    /// The model of `targets` before any search: it has the required features, and no others.
    pub fn empty_model(&self, targets: Targets) -> Result<Glm<'a>> {
        let mut glm = self.null_model(targets)?;
        self.require(&mut glm, &self.context.data.table)?;
        Ok(glm)
    }

    /// Adds and fits the required features that `glm` lacks, unless they are constant on its rows.
    pub fn require(&self, glm: &mut Glm, table: &Table) -> Result<()> {
        let (Context { bias, constraints, .. }, tuning) = (self.context, self.tuning());
        let size = glm.terms().len();
        for (index, feature) in self.settings.required.iter().enumerate() {
            let signs = constraints.signs(feature);
            ensure!(signs != Signs::NEITHER, "a required rule is against a constraint");
            if glm.features().all(|held| held != feature) {
                let masses = glm.sums().loss_function().masses();
                if let Some(predictor) = Predictor::new(feature.clone(), table, masses, bias)? {
                    glm.require(predictor, signs, self.required_price(index, glm));
                }
            }
        }
        if glm.terms().len() > size {
            let usual = std::mem::replace(&mut glm.newton, Newton::Close);
            glm.solve(tuning.required_tol, tuning.final_rounds);
            glm.newton = usual;
        }
        Ok(())
    }

    /// The model of `targets` without features.
    pub fn null_model(&self, targets: Targets) -> Result<Glm<'a>> {
        Ok(self.null_model_of(self.loss.on(targets)?, self.context.data.offsets.as_deref()))
    }

    pub fn null_model_of(&self, loss: Arc<dyn Loss>, offsets: Option<&[f64]>) -> Glm<'a> {
        let Context { bias, watch, .. } = self.context;
        Glm::new(RowSums::new(loss, offsets), self.tuning().ridge, bias, watch)
    }
}
