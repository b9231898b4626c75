//! Every value that shapes the default fit and that users do not set. `benches/tuning.py` shows what
//! a change to any of them does.

use crate::runtime::error::{Error, Result};

/// Declares [`Tuning`], so that each value stands beside its reason.
macro_rules! tuning {
    ($($(#[$doc:meta])* $name:ident: $type:ty = $value:expr,)*) => {
        /// The tuning values. [`Tuning::DEFAULT`] is the one in use.
        #[derive(Clone, Debug)]
        pub struct Tuning {
            $($(#[$doc])* pub $name: $type,)*
        }

        impl Tuning {
            /// The values in use.
            pub const DEFAULT: Self = Self { $($name: $value,)* };

            /// Changes the value of this name.
            pub fn set(&mut self, name: &str, value: f64) -> Result<()> {
                match name {
                    $(stringify!($name) => self.$name = value as $type,)*
                    _ => return Err(Error::Invalid(format!("no tuning value is named {name:?}"))),
                }
                Ok(())
            }
        }
    };
}

tuning! {
    // Effort.
    /// The model is sought in a sample of about this many rows; all rows set its weights.
    search_rows: usize = 1 << 17,
    /// With many classes the sample has at most this many scores for each row of the table.
    search_scores: usize = 7,
    /// A search or a matrix of products reads at most this many of them. Exact gradients then judge.
    sampled_rows: usize = 9000,
    /// x
    long_rows: usize = 16000,
    /// The most columns with a curve. The work on their matrix grows with its cube.
    curve_columns: usize = 128,
    /// The pieces that the numeric curves share, for the same reason.
    pieces: usize = 400,
    /// The most pieces of one of them. More gain nothing under a smooth prior.
    most_knots: usize = 24,
    /// The fewest cases for each piece, since a band should be able to speak for itself.
    band_cases: usize = 20,
    /// The most bins in which a search looks for thresholds, which move among the raw values later.
    most_bins: usize = 100,
    /// The most found terms of one output, which only a model without a cap reaches.
    most_terms: usize = 250,
    /// Terms that one round looks for and may add. More would be found on errors that are out of date.
    new_terms: usize = 24,
    /// A round counts as progress if it gains this share of what is explained or of what is left.
    least_progress: f64 = 6e-3,
    /// Under a time limit the search may use this share of it, and the page has the rest.
    search_time: f64 = 0.5,

    // The curves.
    /// The degrees of freedom with which each variance is drawn towards those of the other columns.
    pooling: f64 = 1.0,
    /// The log-likelihood that the curves must add to the marginal likelihood. Noise seldom does.
    least_evidence: f64 = 2.0,
    /// The fewest cases of a level that gets a piece. Fewer would be an outlier, and a person.
    level_cases: f64 = 5.0,
    /// With fewer cases than this nothing can be proven or held out, and the curves just stay.
    least_cases: f64 = 10.0,
    /// The largest prior variance of log-odds. It keeps weights finite where rules part the classes.
    widest_variance: f64 = 100.0,
    /// A Newton step moves a sure mistake by at most about this much, in log-odds.
    mistake_reach: f64 = 5.0,

    // Found terms.
    /// The strength that one condition needs, for each unit of the logarithm of their number.
    fee: f64 = 2.7,
    /// The share of that which each further condition adds.
    further_condition: f64 = 0.6,
    /// How much longer a condition counts if ordinary rows meet it, since blanks must then be let in.
    base_length: f64 = 0.3,
    /// The strength that a search flatters a term by. Its weight is shrunk by this over its strength.
    shrinkage: f64 = 8.0,
    /// The log-likelihood that each digit of a threshold must gain.
    digit_price: f64 = 1.5,
    /// The factor on the fee from one round to the next, once it falls.
    fee_decay: f64 = 0.7,
    /// Lower fees that are tried after the best one.
    fee_patience: usize = 3,

    // Validation.
    /// The number of folds.
    folds: usize = 5,
    /// Under a cap, only as many are fitted as hold out this many rows.
    enough_held_out: usize = 1600,
    /// The lead, in standard errors, by which held-out rows confirm something.
    least_lead: f64 = 1.3,
    /// The factor on the dispersion from one try to the next, for rows that depend on each other.
    caution_step: f64 = 3.0,

    // The page.
    /// The log-likelihood that each condition must save.
    least_line: f64 = 0.1,
    /// Searches for better wordings of a full page.
    page_rounds: usize = 4,
    /// x
    page_share: f64 = 0.03,
    /// x
    revised: usize = 12,
    /// x
    widest_number: f64 = 100.0,
    /// x
    least_fee: f64 = 1.0,
    /// x
    page_terms: usize = 3,
    /// x
    ridge_cases: f64 = 0.0,
    /// x
    seeming: f64 = 0.05,
    /// x
    fee_weight: f64 = 0.7,
    /// x
    least_knots: usize = 8,
    /// x
    slack: f64 = 0.0,
    /// x
    doubt: f64 = 3.0,
    /// x
    prior_share: f64 = 0.03,
    /// x
    proven_flattery: f64 = 0.15,
    /// x
    small_condition: f64 = 0.2,
    /// x
    length_price: f64 = 0.1,
    /// x
    polish_all: usize = 0,
    /// x
    lenient: usize = 0,
    /// The same without a cap.
    uncapped_line: f64 = 0.005,
    /// What each further condition of a line counts for.
    page_condition: f64 = 1.0,
    /// How firmly each column keeps to its own curve, beside the sum of all.
    own_curve: f64 = 0.5,
    /// A sure row keeps this share of the curvature that it has in the model without rules.
    sure_curvature: f64 = 0.01,
    /// The lasso's price in the page's refit, as a z-score.
    line_price: f64 = 0.03,
    /// The ridge for each unit of that.
    line_ridge: f64 = 1.0,
}
