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
    /// Each class brings its own terms, so the sample has at most this many scores for each row.
    search_scores: usize = 7,
    /// A table of more rows can spare a tenth of them for validation, and no sample is smaller.
    long_rows: usize = 16000,
    /// A search or a matrix reads at most this many rows. It only steers, and exact gradients judge.
    sampled_rows: usize = 9000,
    /// The most columns with a curve. The work on their matrix grows with its cube.
    curve_columns: usize = 128,
    /// The pieces that the numeric curves share, for the same reason.
    pieces: usize = 400,
    /// The most pieces of one of them. More gain nothing under a smooth prior.
    most_knots: usize = 24,
    /// The most found terms of one output, which only a model without a cap reaches.
    most_terms: usize = 250,
    /// Terms that one round may add. More would be found on errors that are out of date.
    new_terms: usize = 24,
    /// A round counts as progress if it gains this share of what is at stake.
    least_progress: f64 = 5e-3,
    /// Under a time limit the search may use this share of it, and the page has the rest.
    search_time: f64 = 0.5,

    // The curves.
    /// The degrees of freedom with which each variance is drawn towards those of the other columns.
    pooling: f64 = 1.0,
    /// The log-likelihood by which the curves, or the small terms, must lead. Noise seldom does.
    least_evidence: f64 = 2.5,
    /// With fewer cases than this nothing can be proven or held out.
    proving_cases: f64 = 10.0,
    /// The largest variance of a prior. It keeps weights finite where rules part the classes.
    widest_variance: f64 = 100.0,

    // Found terms.
    /// The strength that proves one condition, for each unit of the logarithm of their number. At
    /// this level a sum of curves gets no joint term.
    fee: f64 = 2.7,
    /// The share of that which each further condition adds, so that a true rule gets no spare one.
    further_condition: f64 = 0.6,
    /// The same for small terms, which are no claim by themselves and work better when they are long.
    small_condition: f64 = 0.2,
    /// How much longer a condition counts if ordinary rows meet it, since blanks must then be let in.
    base_length: f64 = 0.3,
    /// The share of its fee that the search flatters a proven term by; it is shrunk by as much.
    proven_flattery: f64 = 0.15,
    /// The strength that it flatters a small term by, which is most of what such a term has.
    small_flattery: f64 = 8.0,
    /// A search for small terms adds this share of the rows to each, since broad ones carry further.
    small_breadth: f64 = 0.03,
    /// What a fee counts for against the curves' evidence. Above a half, they win where it is close.
    fee_weight: f64 = 0.7,
    /// The log-likelihood that each digit of a threshold must gain, which is about what noise offers.
    digit_price: f64 = 1.5,
    /// The factor on the fee from one round to the next, once it falls. Finer steps only cost time.
    fee_decay: f64 = 0.7,
    /// It stays above this share of the average line's strength, since no page would show less.
    page_share: f64 = 0.007,

    // Validation.
    /// The number of folds.
    folds: usize = 5,
    /// Under a cap, only as many are fitted as hold out this many rows, which is enough to judge by.
    enough_held_out: usize = 1600,
    /// The lead, in standard errors, by which held-out rows confirm something: nine times in ten.
    least_lead: f64 = 1.3,
    /// The factor on the dispersion from one try to the next, for rows that depend on each other.
    caution_step: f64 = 3.0,

    // The page.
    /// The log-likelihood that each condition must save. Less would not change a decision.
    least_line: f64 = 0.1,
    /// How firmly each column keeps to its own curve, beside the sum of all. It steadies the cut.
    own_curve: f64 = 0.3,
    /// A page of fewer lines leaves out so much that the others must stand in for it. They are then
    /// exchanged for better ones, which on a longer page would only make them less steady.
    roomy_page: usize = 20,
    /// The share of the weakest line's saving that each digit of a step's threshold must gain. Near
    /// ties then go to round numbers, and stay there.
    roundness: f64 = 0.2,
    /// A sure row keeps this share of the curvature that it has in the model without rules.
    sure_curvature: f64 = 0.01,
    /// The lasso's price in the page's refit, as a z-score. It leaves a line few classes' weights.
    line_price: f64 = 0.03,
}
