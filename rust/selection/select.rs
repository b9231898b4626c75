//! From the caller's rows to a selection in the caller's terms: trim, validate, then play.

use super::design::{Design, normalised};
use super::fit::{Fit, Fitter, Loss, share_saved};
use super::play::{Adversary, Effort, Reach, play};
use super::responder::{Responder, Shrinkage};
use super::rows::{Observations, Rows, Target};
use super::trim::Trimmer;
use super::validation::{self, Case, Choice, Validation};
use crate::kernels::dense;
use crate::runtime::error::{Result, ensure, reserve};
use crate::runtime::parallel;

/// Frank-Wolfe steps that fit a set's coefficients to the row player.
const REFITS: usize = 20;
/// While `k` is not known, outliers are found by a fit on at most this many features.
const FEATURES_TO_TRIM_BY: usize = 20;
/// To sort, merge and weigh the rows, and then again for the vectors of a fit.
const BYTES_A_ROW: u128 = 256;
const NO_SHRINKAGE: Shrinkage = Shrinkage::Ridge(0.0);

/// How a selection is made. What is `None` is chosen by held-out loss, but for the cutoff.
#[derive(Clone, Copy, Debug, serde::Deserialize)]
pub struct Settings {
    /// The number of features to select.
    pub k: Option<usize>,
    /// The first so many features are always selected.
    pub n_required: usize,
    /// That of each response.
    pub shrinkage: Option<Shrinkage>,
    /// The share of the rows on which the row player may put all its weight.
    pub hard_share: f64,
    /// The weight of the row player's choice in the payoff, against the plain mean.
    pub strength: Option<f64>,
    /// Rows beyond this many deviations are outliers; `None` keeps all.
    pub cutoff: Option<f64>,
    /// Whether the row player weighs groups, not rows.
    pub grouped: bool,
    /// Whether each group has coefficients of its own.
    pub separate: bool,
    /// Rounds of play.
    pub rounds: usize,
}

/// A finished selection.
#[derive(serde::Serialize)]
pub struct Selection {
    /// Exactly `k` features, or all.
    pub features: Vec<usize>,
    /// The caller's columns that have coefficients.
    pub fitted: Vec<usize>,
    /// The least-squares fit. For each group with coefficients and each target, those of `fitted`
    /// and then the intercept. A column of categories has NaN.
    pub coefficients: Vec<Vec<Vec<f64>>>,
    /// How often each feature was played.
    pub frequencies: Vec<f64>,
    /// The row player's probability for each input row.
    #[serde(skip)]
    pub hardness: Vec<f64>,
    /// Each input row's loss in the game, in no particular unit.
    #[serde(skip)]
    pub losses: Vec<f64>,
    /// Whether each input row was kept.
    #[serde(skip)]
    pub inliers: Vec<bool>,
    /// As shares of a constant's loss: what the game's fit saves against its worst case, and the
    /// least that the row player held a response to.
    pub bounds: (f64, f64),
    /// The shrinkage that was used.
    pub shrinkage: Shrinkage,
    /// The row player's strength.
    pub strength: f64,
    /// The share of a constant's held-out loss that is saved; NaN with only one case.
    pub held_out_score: f64,
}

/// Selects features for a linear fit.
pub fn select(observations: Observations, settings: Settings) -> Result<Selection> {
    ensure!(settings.k != Some(0) && settings.rounds > 0, "selection needs a feature and a round");
    let n_features = observations.features.iter().max().map_or(0, |&last| last as usize + 1);
    let n_required = settings.n_required;
    let k = settings.k.unwrap_or(n_required.max(FEATURES_TO_TRIM_BY)).min(n_features);
    // One line of covariances for each feature: what cannot fit is refused before X is copied.
    reserve::<f64>(k as u128 * observations.features.len() as u128, "the selection")?;
    reserve::<u8>(BYTES_A_ROW * observations.table.n_rows() as u128, "the selection")?;
    let rows = Rows::new(observations, true)?;
    let design = &rows.design();
    ensure!(n_required <= k, "{n_required} features are required, but only {k} are selected");
    let everyone = [Vec::from_iter(0..design.n_rows)];
    let blocks = if settings.separate { &rows.groups[..] } else { &everyone };
    reserve_memory(design, blocks.len(), k, Validation::n_folds(rows.cases.len()))?;
    let loss = match observations.target {
        Target::Numbers(_) => Loss::Squared,
        Target::Classes(..) => Loss::Logistic,
    };
    let mass = normalised(rows.weights.clone());
    let n_cases = validation::effective(&cases(observations, &rows, &mass));
    let fitter = Fitter { design, blocks, loss, shrinkage: 0.0, cases: n_cases };
    let responder = Responder { fitter, k, n_required, follows_lasso: false };

    let cutoff = settings.cutoff.filter(|_| loss == Loss::Squared);
    let trimmed = cutoff.and_then(|cutoff| {
        Trimmer { responder, mass: &mass, groups: &rows.groups }.inliers(cutoff)
    });
    let (inliers, start) = trimmed.unwrap_or((vec![true; mass.len()], Vec::new()));
    let kept = mass.iter().zip(&inliers).map(|(mass, &kept)| mass * f64::from(kept));
    let mass = normalised(kept.collect());

    let reach = if settings.grouped {
        Reach::Groups(&rows.groups)
    } else {
        Reach::Rows(settings.hard_share)
    };
    let even = Adversary::new(reach, &mass, 0.0).even_weights();
    let (choice, held_out_score) =
        choose(responder, reach, &cases(observations, &rows, &even), settings);
    let responder = choice.applied_to(responder);
    let mut shortlist = responder.shortlist(&mut responder.grams(&even, &start), &start);
    if choice.strength > 0.0 {
        // The hard rows may want features that are no use to the rest.
        shortlist.pool = (0..design.features.len()).collect();
    }
    let adversary = Adversary::new(reach, &mass, choice.strength);
    let effort = Effort { rounds: settings.rounds, refits: REFITS };
    let outcome = play(responder, &adversary, &shortlist, effort);

    let chosen = &outcome.best.fit.features;
    let weights = if settings.grouped { &outcome.best.weights } else { &mass };
    let plain = Fitter { loss: Loss::Squared, ..fitter }.fit(weights, chosen, None);
    let is_fitted = |&j: &usize| chosen.binary_search(&(observations.features[j] as usize)).is_ok();
    let fitted: Vec<usize> = (0..observations.features.len()).filter(is_fitted).collect();
    let constant = Fitter { blocks: &everyone, ..fitter }.fit(&mass, &[], None);
    let null_loss = dense::dot(&constant.losses, &mass);
    let places = || rows.places.iter().zip(observations.weights);
    let share = |place: usize, weight: f64| outcome.hardness[place] * weight / rows.weights[place];
    Ok(Selection {
        features: padded(responder, &mass, chosen),
        coefficients: in_original_units(observations, &rows, design, &plain, &fitted),
        fitted,
        hardness: places()
            .map(|(place, &weight)| place.map_or(0.0, |place| share(place, weight)))
            .collect(),
        losses: places()
            .map(|(place, _)| place.map_or(0.0, |place| outcome.best.fit.losses[place]))
            .collect(),
        inliers: places().map(|(place, _)| place.is_none_or(|place| inliers[place])).collect(),
        bounds: (share_saved(outcome.best.cost, null_loss), share_saved(outcome.forced, null_loss)),
        frequencies: outcome.frequencies,
        shrinkage: choice.shrinkage,
        strength: choice.strength,
        held_out_score,
    })
}

/// The settings to play with, and their held-out score.
fn choose(responder: Responder, reach: Reach, cases: &[Case], settings: Settings) -> (Choice, f64) {
    let mut shrinkage = settings.shrinkage;
    // Groups are given so that the worst is served, which a mean loss would not ask for.
    let mut strength = settings.strength.or(settings.grouped.then_some(1.0));
    let n_features = responder.fitter.design.features.len();
    let is_settled =
        settings.k.is_some() && [responder.n_required, n_features].contains(&responder.k);
    let validation = Validation::new(responder, reach, cases);
    if is_settled || validation.is_none() {
        (shrinkage, strength) = (shrinkage.or(Some(NO_SHRINKAGE)), strength.or(Some(0.0)));
    }
    let Some(mut validation) = validation else {
        let k = settings.k.map_or(responder.n_required.max(1), |_| responder.k);
        let (shrinkage, strength) = (shrinkage.unwrap_or(NO_SHRINKAGE), strength.unwrap_or(0.0));
        return (Choice { k, shrinkage, strength }, f64::NAN);
    };
    let calm = match settings.k {
        Some(_) => validation.choose_shrinkage(responder.k, shrinkage),
        None => validation.choose_k(shrinkage),
    };
    let best =
        if strength == Some(0.0) { calm } else { validation.choose_strength(calm, strength) };
    (best.choice, validation.score(&best))
}

/// The cases of the rows that have `mass`, which they share.
fn cases(observations: Observations, rows: &Rows, mass: &[f64]) -> Vec<Case> {
    let prepared = rows.cases.iter().filter_map(|case| {
        let input = case.row as usize;
        let row = rows.places[input]?;
        let class = match observations.target {
            Target::Numbers(_) => 0,
            Target::Classes(codes, _) => codes[input],
        };
        Some(Case {
            key: case.key,
            row,
            mass: mass[row] * (case.mass / rows.weights[row]),
            count: case.count.into(),
            stratum: (class, observations.groups[input]),
        })
    });
    prepared.filter(|case| case.mass > 0.0).collect()
}

/// Each fold has lines of covariances and a tableau for each block and class.
fn reserve_memory(design: &Design, n_blocks: usize, k: usize, n_folds: usize) -> Result<()> {
    let mut widths: Vec<usize> = design.features.iter().map(|columns| columns.len()).collect();
    widths.sort_unstable_by(|a, b| b.cmp(a));
    let [n_fitted, n_columns, n_rows, n_targets] =
        [widths[..k].iter().sum(), design.columns.len(), design.n_rows, design.targets.len()]
            .map(|count| count as u128);
    let in_blocks: u128 = widths.iter().map(|&width| (width as u128).pow(2)).sum();
    let of_a_fit = (3 * n_fitted + n_targets) * n_columns + 3 * in_blocks + n_rows;
    let n_fits = n_blocks as u128 * (n_folds as u128 + n_targets);
    let numbers = n_fits * (of_a_fit + 3 * n_rows) + 2 * n_fitted * n_rows;
    let of_rows = BYTES_A_ROW * n_rows * (parallel::threads() as u128).min(n_fits);
    reserve::<u8>(8 * numbers + of_rows, "the selection").map(drop)
}

/// Where the data's rank is below `k`, fills up with the features that are best alone; constants come last.
fn padded(responder: Responder, mass: &[f64], chosen: &[usize]) -> Vec<usize> {
    let mut features = chosen.to_vec();
    if features.len() < responder.k {
        let mut is_taken = vec![false; responder.fitter.design.features.len()];
        chosen.iter().for_each(|&feature| is_taken[feature] = true);
        let others = responder.ranked(mass).into_iter().chain(0..is_taken.len());
        let fresh = others.filter(|&feature| !std::mem::replace(&mut is_taken[feature], true));
        features.extend(fresh.take(responder.k - chosen.len()));
    }
    features
}

/// The intercept is that of a row without gaps, in the commonest categories.
fn in_original_units(
    observations: Observations,
    rows: &Rows,
    design: &Design,
    fit: &Fit,
    fitted: &[usize],
) -> Vec<Vec<Vec<f64>>> {
    let in_fit: Vec<usize> =
        fit.features.iter().flat_map(|&f| design.features[f].clone()).collect();
    let unit = rows.target_unit;
    let convert = |betas: &Vec<f64>| {
        let mut intercept = unit.offset + unit.scale * betas[in_fit.len()];
        let mut slopes = Vec::new();
        for &column in fitted {
            let first = rows.first_columns[column];
            let (x, beta) = (design.columns[first], betas[in_fit.partition_point(|&j| j < first)]);
            let slope = beta * unit.scale / x.scale;
            intercept -= slope * x.offset;
            slopes.push(if observations.n_categories[column] == 0 { slope } else { f64::NAN });
        }
        slopes.push(intercept);
        slopes
    };
    fit.coefficients.iter().map(|block| block.iter().map(convert).collect()).collect()
}
