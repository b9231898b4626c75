//! How much validation the data is worth, and the folds for it.

use super::Fit;
use super::folds::{self, Fold, Splitting};
use crate::data::Labels;
use crate::runtime::error::{Result, reserve};
use crate::train::{Context, Search};

pub struct Plan {
    /// The folds that judge; none if the cases are too few.
    pub folds: Vec<Fold>,
    /// The short models are tried on this many of them.
    pub n_trials: usize,
    /// The caller's folds need not cover the rows evenly. These do, and are only there to be averaged.
    pub even_folds: Vec<Fold>,
    /// Whether the teacher is a mean over folds.
    pub averages: bool,
}

impl Plan {
    pub fn new(fit: Fit, labels: Labels) -> Result<Self> {
        let (data, tuning) = (fit.context.data, fit.tuning());
        let n_scores = data.n_rows() * data.targets.n_labels().max(2);
        let is_uncapped = fit.settings.max_rules.is_none();
        let averages = n_scores <= tuning.averaged_scores || (is_uncapped && !data.is_sample());
        let mut plan =
            Self { folds: Vec::new(), n_trials: usize::MAX, even_folds: Vec::new(), averages };

        match fit.settings.splitting {
            Splitting::Given(ref splits) => {
                let n_even = if averages { tuning.folds } else { 0 };
                reserve_models(fit, splits.len() + n_even)?;
                plan.folds = folds::given(data, labels, splits, tuning)?;
                plan.even_folds = folds::dealt(data, labels, tuning.folds, n_even, tuning);
                plan.averages = !plan.even_folds.is_empty();
            }
            // The rows of a few groups are too few to judge by, however many they are.
            Splitting::Folds(count) if count.is_some() || labels.groups.is_some() => {
                let count = count.unwrap_or(tuning.folds).min(data.cases.len());
                reserve_models(fit, count)?;
                plan.folds = folds::dealt(data, labels, count, count, tuning);
            }
            Splitting::Folds(_) if data.cases.len() >= tuning.min_validated_cases => {
                plan.n_trials = (tuning.enough_held_out * tuning.folds).div_ceil(data.n_rows());
                let wanted = if averages { tuning.folds } else { plan.n_trials.min(tuning.folds) };
                reserve_models(fit, wanted)?;
                plan.folds = folds::dealt(data, labels, tuning.folds, wanted, tuning);
            }
            Splitting::Folds(_) => {}
        }
        plan.n_trials = plan.n_trials.min(plan.folds.len());
        Ok(plan)
    }

    /// The folds on which the short models are tried.
    pub fn trials(&self) -> &[Fold] {
        &self.folds[..self.n_trials]
    }
}

/// Asks for about what so many models hold at their peak: targets and scores in several copies,
/// and drawn rules.
pub fn reserve_models(fit: Fit, count: usize) -> Result<()> {
    const PER_CELL: usize = 176;
    const PER_WEIGHT: usize = 32;
    const PER_FEATURE: usize = 500;
    let Context { data, search, budget, .. } = fit.context;
    let drawn = if search == Search::Random { budget as u128 } else { 0 };
    let per_rule = data.n_rows() / 8 + PER_WEIGHT * data.targets.n_labels() + PER_FEATURE;
    let bytes = PER_CELL as u128 * data.targets.n_cells() as u128 + drawn * per_rule as u128;
    reserve::<u8>(count as u128 * bytes, "the smooth game").map(drop)
}
