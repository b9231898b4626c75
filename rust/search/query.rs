//! What a guided search is asked, and what it answers.

use crate::data::Totals;
use crate::feature::{Constraints, Feature, price};
use crate::runtime::watch::Watch;

/// A feature with a divisor this small is the same on all rows.
const CONSTANT: f64 = 1e-20;

/// How a feature's raw gain, `Σ gradient · feature`, becomes its score.
#[derive(Clone, Copy)]
pub enum Pricing<'a> {
    /// The paper's game: a rule scores its gain. A real-valued column takes its scale from one of
    /// the preferences, so its score must be asked of the game.
    Payoff(&'a (dyn Fn(&Feature) -> f64 + Sync)),
    /// The smooth margin: gain for each unit of [`price`].
    PerPrice {
        /// Added to the length of a rule for each condition on this column, in the search alone.
        surcharges: &'a [f64],
    },
    /// An unpenalised weight: gain for each unit of deviation, which is the root of what a Newton
    /// step saves if the masses are curvatures.
    PerDeviation {
        /// As above.
        surcharges: &'a [f64],
        /// Added to each [`price::spread`], so that a rule on one badly fitted row does not win.
        prior: f64,
        /// What each further condition adds to the divisor.
        per_condition: f64,
    },
}

impl Pricing<'_> {
    /// The fourth power of what the gain of a feature between 0 and 1 is divided by, besides the
    /// price of its length.
    #[inline]
    pub fn divisor_pow4(self, totals: Totals) -> f64 {
        match self {
            Self::Payoff(_) => 1.0,
            Self::PerPrice { .. } => price::of_values_pow4(totals.mass, totals.square),
            Self::PerDeviation { prior, .. } => {
                (price::spread(totals.mass, totals.square) + prior).powi(2)
            }
        }
    }

    /// What a gain is divided by for the feature's length.
    pub fn length_divisor(self, length: f64) -> f64 {
        match self {
            Self::Payoff(_) => 1.0,
            Self::PerPrice { .. } => price::of_length(length),
            Self::PerDeviation { per_condition, .. } => 1.0 + per_condition * (length - 1.0),
        }
    }

    /// The score of a feature between 0 and 1 with these sums.
    pub fn rule_score(self, totals: Totals, length: f64) -> f64 {
        let divisor_pow4 = self.divisor_pow4(totals);
        if divisor_pow4 <= CONSTANT {
            return 0.0;
        }
        totals.gradient.abs() / (self.length_divisor(length) * divisor_pow4.sqrt().sqrt())
    }

    /// A score without its last digits, so that features with the same values tie in whichever
    /// order their rows were added up. A payoff keeps them, as a proof of optimality rests on it.
    pub fn rounded(self, score: f64) -> f64 {
        if let Self::Payoff(_) = self { score } else { f64::from(score as f32) }
    }

    /// What a condition on `column` adds to a rule's length, beyond its own.
    pub fn surcharge(self, column: usize) -> f64 {
        match self {
            Self::Payoff(_) => 0.0,
            Self::PerPrice { surcharges } | Self::PerDeviation { surcharges, .. } => {
                surcharges[column]
            }
        }
    }
}

/// One scalar side of the row player's strategy.
#[derive(Clone, Copy)]
pub struct Query<'a> {
    /// For each row, how much a higher score there would gain.
    pub gradients: &'a [f64],
    /// For each row, its share of the data. Rows without mass have no gradient.
    pub masses: &'a [f64],
    /// How gains become scores.
    pub pricing: Pricing<'a>,
    /// Only higher scores are of interest.
    pub floor: f64,
    /// The most features to return.
    pub wanted: usize,
    /// Counts the searches of a fit, which take turns among the features in use.
    pub round: usize,
    /// Features in use, near which better ones are likely.
    pub in_use: &'a [&'a Feature],
    /// What a feature must keep to.
    pub constraints: &'a Constraints,
    /// Whether to spend more work on a proof that nothing was missed.
    pub thorough: bool,
    /// Whether a rule's gain only bounds its payoff. In a ranking, no row that it covers may have
    /// the preference that would give it that gain.
    pub bounds_only: bool,
    /// Says when to give up.
    pub watch: &'a Watch,
}

impl Query<'_> {
    /// Whether the constraints let `feature` take a weight with the sign of `gain`.
    pub fn allows(&self, feature: &Feature, gain: f64) -> bool {
        self.constraints.signs(feature).allow(gain)
    }

    /// The gradient and the mass of one row.
    pub fn row(&self, row: usize) -> Totals {
        Totals::of_rule(self.gradients[row], self.masses[row])
    }
}

/// A feature that a search proposes.
pub struct Candidate {
    /// What it would gain, as the query prices it.
    pub score: f64,
    /// The feature.
    pub feature: Feature,
}

/// The result of a search.
#[derive(Default)]
pub struct Found {
    /// Best first.
    pub candidates: Vec<Candidate>,
    /// Whether no feature of the space can beat both the floor and the first candidate.
    pub exhaustive: bool,
}

impl Found {
    /// The union of several results.
    pub fn merged(parts: impl IntoIterator<Item = Self>) -> Self {
        let mut all = Self { candidates: Vec::new(), exhaustive: true };
        for part in parts {
            all.candidates.extend(part.candidates);
            all.exhaustive &= part.exhaustive;
        }
        all.candidates.sort_by(|a, b| b.score.total_cmp(&a.score));
        all
    }

    /// The features, best first.
    pub fn into_features(self) -> impl Iterator<Item = Feature> {
        self.candidates.into_iter().map(|candidate| candidate.feature)
    }

    /// The score that a feature must beat to be kept.
    pub fn bar(&self, query: &Query) -> f64 {
        self.candidates.get(query.wanted - 1).map_or(query.floor, |last| last.score)
    }

    /// Like [`Found::offer`], for a rule whose score was worked out from the gradients alone.
    pub fn offer_rule(&mut self, query: &Query, score: f64, rule: Feature) {
        match query.pricing {
            Pricing::Payoff(evaluate)
                if (query.bounds_only || !rule.is_rule()) && score > self.bar(query) =>
            {
                self.offer(query, evaluate(&rule), rule);
            }
            _ => self.offer(query, score, rule),
        }
    }

    /// Keeps `feature` if it is among the best so far.
    pub fn offer(&mut self, query: &Query, score: f64, feature: Feature) {
        if score > self.bar(query) && self.candidates.iter().all(|held| held.feature != feature) {
            let place = self.candidates.partition_point(|held| held.score >= score);
            self.candidates.insert(place, Candidate { score, feature });
            self.candidates.truncate(query.wanted);
        }
    }
}
