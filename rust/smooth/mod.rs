//! The smooth margin. With entropy added to the row player's objective, the column player
//! minimises a penalised loss, and the row strategy is the residual. This layer chooses the
//! features and the price; [`crate::glm`] fits the weights.

mod choose;
mod finish;
mod fit;
mod flukes;
mod folds;
mod held_out;
mod path;
mod plan;
mod pool;
mod refit;
mod residuals;
mod schedule;
mod short;
mod shortlist;
mod side;
mod thresholds;
mod tuning;
mod twins;

pub use choose::Validation;
pub use folds::{Split, Splitting};
pub use refit::Refit;
pub use tuning::Tuning;

use std::sync::Arc;

use self::finish::Finished;
use self::fit::Fit;
use self::residuals::Residuals;
use crate::data::{Labels, Table, Targets};
use crate::feature::Feature;
use crate::glm::Slopes;
use crate::glm::loss::{LossSetting, Scale};
use crate::model::Model;
use crate::runtime::error::{Result, ensure};
use crate::runtime::watch::{Epoch, Stop};
use crate::train::{Context, Status};

/// Rows that lie elsewhere, and that set the final weights.
pub trait Shards: Send + Sync {
    /// How many they are.
    fn n_rows(&self) -> usize;

    /// Over all of them, with the loss in these units. `None` if they could not be read.
    fn slopes(&self, model: &Model, scale: Scale) -> Option<Slopes>;
}

/// What only the smooth margin is told.
#[derive(Clone)]
pub struct SmoothSettings {
    /// What the model minimises.
    pub loss: LossSetting,
    /// The price of a feature; `None` chooses the model by validation.
    pub alpha: Option<f64>,
    /// The most features that the model may use.
    pub max_rules: Option<usize>,
    /// Features that are in the model whatever they gain.
    pub required: Vec<Feature>,
    /// With this, no others are sought.
    pub refit: Option<Refit>,
    /// With two classes: each weight is a whole number up to this size, times one scale.
    pub max_points: Option<u32>,
    /// How validation parts the rows.
    pub splitting: Splitting,
    /// The rows of which the input is a weighted sample, if it is one.
    pub shards: Option<Arc<dyn Shards>>,
    /// All else.
    pub tuning: Tuning,
}

impl SmoothSettings {
    /// The most rows in which rules are sought. Whoever lifts the cap or sets the price asks for
    /// accuracy before speed.
    pub fn searched_rows(&self, n_rows: usize, n_labels: usize) -> usize {
        let tuning = &self.tuning;
        if self.max_rules.is_none() || self.alpha.is_some() {
            return tuning.search_rows;
        }
        let affordable = n_rows.saturating_mul(tuning.search_scores) / n_labels.max(1);
        affordable.max(tuning.least_search_rows).min(tuning.search_rows)
    }
}

/// A finished fit, under any margin.
pub struct Learned {
    /// With distinct, tidy features.
    pub model: Model,
    /// The value and bounds of `model`.
    pub status: Status,
    /// One entry an epoch.
    pub history: Vec<Epoch>,
    /// Why it ended.
    pub stop: Stop,
    /// The row player's probability for each input row.
    pub hardness: Vec<f64>,
    /// Where the path of prices ended.
    pub alpha: Option<f64>,
    /// How far the weights are shrunk, as the ridge with which a [`Refit`] would keep their size.
    pub shrinkage: Option<f64>,
    /// What one point adds to the log-odds, if the weights are whole points.
    pub point_size: Option<f64>,
    /// The held-out losses, if validation chose the model.
    pub validation: Option<Validation>,
    /// Columns whose signal is spread over more categories than rules can list.
    pub unlisted_columns: Vec<usize>,
}

/// Fits `labels` on `table`, of which `context` has the merged rows.
pub fn learn(
    context: Context,
    settings: &SmoothSettings,
    table: &Table,
    labels: Labels,
) -> Result<Learned> {
    let tuning = settings.tuning.for_rows(context.data.n_rows(), settings.max_rules.is_some());
    let settings = &SmoothSettings { tuning, ..settings.clone() };
    let fit = Fit::new(context, settings)?;
    let closing_seconds = fit.closing_seconds(table.n_rows())?;
    let watch = &context.watch.sooner(closing_seconds);
    let fit = fit.watched_by(watch);
    ensure!(settings.max_points.is_none() || labels.n_labels == 2, "max_points needs two classes");
    let mut choice = match settings.alpha {
        _ if settings.refit.is_some() => choose::unsearched(fit)?,
        Some(price) => choose::at_price(fit, price)?,
        None => choose::validated(fit, labels)?,
    };
    let (history, stop) = (std::mem::take(&mut choice.history), choice.stop);
    let (alpha, validation) = (Some(choice.price), choice.validation);
    // A refit on all input rows takes at least as long as the closing does.
    let may_refit = watch.sooner(closing_seconds).stop().is_none();
    let Finished { model, status, shrinkage, point_size } =
        finish::finish(fit, choice, table, labels, may_refit)?;
    let lacks_rows = !may_refit && (context.data.is_sample() || settings.shards.is_some());
    let stop = if lacks_rows { Stop::MaxTime } else { watch.stop().unwrap_or(stop) };

    let data = context.data;
    let model = model.tidied(data, &settings.required);
    let merged =
        Residuals::new(fit, &model, &data.table, data.targets.clone(), data.offsets.as_deref())?;
    let unlisted_columns = merged.unlisted_columns(fit);
    drop(merged);
    let hardness =
        Residuals::new(fit, &model, table, Targets::unmerged(labels)?, labels.offsets)?.hardness();
    Ok(Learned {
        model,
        status,
        history,
        stop,
        hardness,
        alpha,
        shrinkage: Some(shrinkage),
        point_size,
        validation,
        unlisted_columns,
    })
}
