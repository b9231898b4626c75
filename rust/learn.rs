//! From a table and settings to a finished model: picks the parts, and trains.

use crate::data::{ColumnKind, Dataset, Labels, Rates, Table, least_cases};
use crate::feature::Constraints;
use crate::fit::{self, Learned, SmoothSettings};
use crate::game::{Context, MarginGame, Search, train};
use crate::runtime::error::{Result, ensure, reserve};
use crate::runtime::watch::Watch;
use crate::search::{Mixture, Space};
use crate::solver::Solver;

/// An exact game needs every threshold, as far as that is affordable.
const MARGIN_BINS: usize = 1024;
/// What any fit takes, for each row and label and besides.
const BYTES_A_CELL: u128 = 64;
const BYTES_AT_LEAST: u128 = 16 << 20;

/// What the row player may do.
pub enum Margin {
    /// Any distribution, or with `nu` a capped one.
    Matrix {
        /// Solves each restricted game.
        solver: Solver,
        /// The least share of the weight over which the row player must spread.
        nu: Option<f64>,
    },
    /// Entropy-regularised.
    Smooth(Box<SmoothSettings>),
}

/// What a fit is told under any margin. [`Context`] describes the fields.
#[derive(serde::Deserialize)]
#[allow(missing_docs)]
pub struct Settings {
    pub search: Search,
    pub budget: usize,
    pub dynamic_budget: bool,
    pub bias: bool,
    pub constraints: Constraints,
    pub max_epochs: usize,
    pub tol: f64,
    pub seed: u64,
}

/// What a fit leaves.
pub struct Outcome {
    /// The model and its record.
    pub learned: Learned,
    /// Columns whose categories are nearly all too rare to be named.
    pub unusable_columns: Vec<usize>,
    /// How many independent cases the rows are, unless only a sample was looked at.
    pub n_cases: Option<f64>,
}

/// Trains on `table`.
pub fn learn(
    table: &Table,
    columns: &[ColumnKind],
    labels: Labels,
    spaces: &[Space],
    margin: &Margin,
    settings: &Settings,
    watch: &Watch,
) -> Result<Outcome> {
    let &Settings { search, budget, dynamic_budget, bias, max_epochs, tol, seed, .. } = settings;
    ensure!(!spaces.is_empty() && budget > 0, "training needs a generator and a budget");
    // What grows with all rows is asked for first, so that a refusal comes before the work.
    let cells = table.n_rows() as u128 * (labels.n_labels as u128 + 1);
    reserve::<u8>(BYTES_A_CELL * cells + BYTES_AT_LEAST, "a fit on so many rows and labels")?;

    let smooth = match margin {
        Margin::Smooth(smooth) => Some(smooth),
        Margin::Matrix { .. } => None,
    };
    let rates = smooth.filter(|smooth| smooth.takes_rates()).and_then(|_| Rates::of(labels));
    let labels = rates.as_ref().map_or(labels, |rates| rates.labels(labels));
    let max_rows =
        smooth.map_or(usize::MAX, |smooth| smooth.searched_rows(table.n_rows(), labels.n_labels));
    let mut data = Dataset::new(table, columns, labels, max_rows)?;
    // A row that sums up the events of many people is no person.
    if labels.tabulated_events.is_none() {
        let least = if smooth.is_some() { least_cases(data.effective_cases()) } else { 0.0 };
        data.unname_rare_categories(least);
    }
    let data = &data;
    let max_bins = smooth.map_or(MARGIN_BINS, |smooth| smooth.bins(data.n_rows()));
    let constraints = &settings.constraints;
    let generator = &Mixture::new(spaces, data, constraints, max_bins, search == Search::Guided)?;
    let context = Context {
        data,
        generator,
        search,
        budget,
        dynamic_budget,
        bias,
        constraints,
        max_epochs,
        tol,
        seed,
        watch,
    };

    let mut learned = match margin {
        Margin::Smooth(settings) => fit::learn(context, settings, spaces, table, labels)?,
        Margin::Matrix { solver, nu } => {
            let mut game = MarginGame::new(context, solver, *nu)?;
            let (history, stop) = train(&mut game, max_epochs, watch)?;
            let (model, status) = game.model();
            Learned {
                model: model.tidied(data, &[]),
                status,
                history,
                stop,
                hardness: game.hardness(labels),
                alpha: None,
                shrinkage: None,
                point_size: None,
                validation: None,
                unlisted_columns: Vec::new(),
            }
        }
    };
    if let (Some(rates), Some(validation)) = (&rates, &mut learned.validation) {
        validation.loss *= rates.mean_exposure;
        validation.null_loss *= rates.mean_exposure;
    }
    let counts = data.cases.iter().map(|case| f64::from(case.count));
    let n_cases = Some(counts.sum::<f64>()).filter(|count| count.is_finite() && !data.is_sample());
    Ok(Outcome { learned, unusable_columns: data.unusable_columns(), n_cases })
}
