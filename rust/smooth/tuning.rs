//! Every value that shapes the default fit and that users do not set. `benches/tuning.py` shows what
//! a change to any of them does.
//!
//! Evidence is in units of log-likelihood, and a lead in standard errors.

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
    // The search.
    /// Rules are sought in a sample of about this many rows; all rows set the weights.
    search_rows: usize = 1 << 17,
    /// Work grows with the square of the classes, since each brings its rules. So the sample has at
    /// most this many scores for each row of the table,
    search_scores: usize = 7,
    /// unless it would then have fewer rows than this.
    least_search_rows: usize = 16000,
    /// Bins for each square root of the rows, since more rows can place a threshold more finely.
    bins_per_root_row: f64 = 2.0 / 3.0,
    /// The fewest bins of a numeric column.
    min_bins: usize = 24,
    /// The most.
    max_bins: usize = 200,
    /// Among many columns some noise always looks good. In the search, a condition is this much
    /// longer for each factor of e by which the table is wider than [`crate::generator::WIDE`].
    surcharge: f64 = 1.5,
    /// The factor on a column's surcharge for each rule that uses it already.
    familiar_discount: f64 = 0.5,

    // Long data.
    /// More distinct rows than this are long.
    long_rows: usize = 15000,
    /// Most of their searches read a sample of at most this many, or fewer above two classes.
    sampled_rows: usize = 16000,
    /// Their `decay` under a cap. Many rows leave little doubt about the best price.
    long_decay: f64 = 0.62,
    /// Their `relative_progress` under a cap, since any progress is evident there.
    long_progress: f64 = 5e-3,
    /// Their `newton_steps` and `shortlist_steps`. Each step there is solved closely.
    long_steps: usize = 1,
    /// Their `final_progress`. With many classes the bounds meet long after the weights have settled.
    long_final_progress: f64 = 10.0,
    /// Their `student_epochs`.
    long_student_epochs: usize = 2,
    /// Their `new_features`.
    long_features: usize = 24,

    // The path of prices.
    /// The ridge penalty for each unit of the lasso's. It lets similar rules share a weight.
    ridge: f64 = 3.0,
    /// The factor on the price from one epoch to the next.
    decay: f64 = 0.82,
    /// The first price where no feature gains anything.
    least_first_price: f64 = 1e-6,
    /// The path goes on at least until this share of the first price.
    late_price: f64 = 0.15,
    /// It ends at this share.
    last_price: f64 = 1e-4,
    /// Epochs without clear progress after which the path ends.
    patience: usize = 3,
    /// The same for blind draws, which need luck.
    random_patience: usize = 16,
    /// Progress in held-out loss is clear above this share of what is explained or of what is left,
    /// whichever is less.
    relative_progress: f64 = 1e-3,
    /// And above this much evidence.
    least_progress: f64 = 0.5,
    /// At a fixed price, progress in the objective is clear above this share of `tol`.
    fixed_progress: f64 = 0.1,
    /// Features that an epoch asks for, at the least.
    new_features: usize = 14,
    /// A large model asks for one for this many that it has.
    features_per_new: usize = 6,
    /// Newton steps in an epoch. The price soon moves on, so its game is solved only roughly.
    newton_steps: usize = 2,
    /// A step that saves less than this share of the objective is the last of an epoch.
    epoch_tol: f64 = 1e-3,
    /// The same once the price stays, as a share of `tol`.
    settled_tol: f64 = 1e-2,

    // Validation.
    /// The number of folds.
    folds: usize = 5,
    /// Unless their models are averaged, only as many are used as hold out this many rows.
    enough_held_out: usize = 1600,
    /// The held-out cases of all folds are judged in about this many batches.
    batches: usize = 40,
    /// With fewer cases a held-out loss is noise, and there are no folds.
    min_validated_cases: usize = 10,
    /// The price is then this over the root of the cases: a fraction of the noise in a gain.
    unvalidated_price: f64 = 0.05,
    /// And each condition needs this much evidence.
    unvalidated_evidence: f64 = 0.1,
    /// The lead over the model without rules that any rule needs.
    least_lead: f64 = 2.0,
    /// The lead of the teacher up to which the plain model counts as equally good.
    plain_allowance: f64 = 0.5,
    /// The same without a cap. Only accuracy counts then, so it is the plain model that must lead.
    uncapped_allowance: f64 = -1.0,
    /// A model is clean if it makes less than this share of the mistakes of the one without rules.
    clean_share: f64 = 0.1,
    /// The teacher's lead in mistakes up to which a clean model counts as equally good.
    clean_allowance: f64 = 1.5,
    /// Under a time limit, a stage may use this share of what is left.
    stage_time: f64 = 0.5,
    /// The work after the search cannot be cut short. It is given this many times as long as the
    /// model without rules would take on all input rows.
    closing_time: f64 = 3.0,

    // The teacher.
    /// Up to this many rows times labels, it is the mean of all folds, unless the table is long.
    averaged_scores: usize = 60000,
    /// Its cap then, unless the model's own is higher.
    teacher_cap: usize = 250,
    /// It is taken this many epochs after the best held-out loss, since all rows together bear a
    /// lower price than one fold does.
    overshoot: usize = 1,
    /// The evidence with which a rule of the plain model corrects it. No search has flattered that.
    proven_evidence: f64 = 1.5,

    // The short models.
    /// The plain model's cap for each label, if the user has lifted theirs.
    plain_cap: usize = 15,
    /// Its price, as evidence. It only keeps weights finite where rules separate the classes.
    plain_price: f64 = 0.2,
    /// With several outputs its price is this over the root of the cases, so that a rule has weights
    /// for few of them.
    plain_rival_price: f64 = 0.05,
    /// Its ridge for each unit of that.
    plain_ridge: f64 = 1.0,
    /// The evidence that each of its conditions needs, besides the logarithm of the columns.
    plain_evidence: f64 = 3.0,
    /// For a number, each of its terms rests on at least so many cases' worth of equal pull.
    least_witnesses: f64 = 4.0,
    /// That is checked where no other term can stand in for it on fewer cases than this.
    suspect_cases: f64 = 200.0,
    /// The evidence that moves one of its thresholds off a round number.
    threshold_evidence: f64 = 3.0,
    /// Its thresholds settle if it has at most this many rules. Each move scores all rows anew.
    settled_rules: usize = 24,
    /// The factor on the evidence from one rung of stricter plain models to the next.
    rung_factor: f64 = 3.0,
    /// The strictest of those.
    last_rung: i32 = 6,
    /// The most epochs of its search.
    plain_epochs: usize = 30,
    /// The same on all rows, for a model of more than `few_rules` that a fold has found.
    merging_epochs: usize = 2,
    /// The student's price, as a share of its teacher's.
    student_price: f64 = 0.2,
    /// The same with several outputs.
    student_rival_price: f64 = 0.1,
    /// The evidence that each of its conditions needs, if the teacher's predictions were the labels.
    student_evidence: f64 = 0.02,
    /// The most epochs of its search, which starts from the teacher's many rules.
    student_epochs: usize = 4,
    /// The share of its rules that a long model keeps in one step of pruning.
    elimination_share: f64 = 0.7,
    /// Those steps leave one spare rule for this many that the cap allows, to replace twins.
    spare_rule_share: usize = 4,
    /// Newton steps before the first.
    elimination_steps: usize = 3,
    /// One that saves less than this share of the objective is the last.
    elimination_tol: f64 = 1e-4,
    /// Beyond this weight the loss is so flat that pruning may underrate a rule.
    sure_weight: f64 = 3.0,
    /// Such a rule comes back if it would save this many times its fee.
    missed_fees: f64 = 3.0,
    /// Epochs that save less than a condition's fee, after which it ends.
    shortlist_patience: usize = 2,
    /// An epoch must also save this share of what is explained or of what is left, whichever is less.
    shortlist_progress: f64 = 4e-3,
    /// A model of up to this many rules may be the truth, and is polished with more care.
    few_rules: usize = 12,
    /// Newton steps before and after each pruning.
    shortlist_steps: usize = 2,
    /// Features that an epoch asks for.
    shortlist_features: usize = 14,
    /// Rules in use whose conditions an epoch chooses anew.
    revisions: usize = 6,
    /// In that search, each rule seems to cover this many more cases, with no gradient.
    prior_cases: f64 = 3.0,
    /// And a gain counts this much less for each further condition.
    per_condition: f64 = 0.05,
    /// A target without noise counts as having this share of its variance as noise.
    least_dispersion: f64 = 1e-5,
    /// Two rules with a higher correlation are twins, of which one must go.
    twin_rules: f64 = 0.9,
    /// The same for ramps, of which it takes two similar ones to make a curve.
    twin_ramps: f64 = 0.98,

    // Required rules.
    /// Their price, as evidence. It only keeps weights finite where rules separate the classes.
    required_price: f64 = 0.05,
    /// A Newton step in them that saves less than this share of the objective is the last.
    required_tol: f64 = 1e-7,

    // The end.
    /// The most rounds of Newton steps that close the duality gap.
    final_rounds: usize = 100,
    /// One that saves no more than this share of `tol` is the last.
    final_progress: f64 = 0.0,
    /// The most Newton steps on rows that lie on other machines.
    shard_steps: usize = 10,
    /// One that saves less than this share of the objective is the last.
    shard_tol: f64 = 2e-5,
    /// A column with more categories than this may hold signal that rules cannot list.
    many_categories: u32 = 50,
    /// It does if its categories' errors differ with this lead over chance.
    unlisted_lead: f64 = 6.0,
    /// And by this share of the errors' variance.
    unlisted_share: f64 = 0.02,
}

impl Tuning {
    /// Whether so many rows make a fit spare its passes over them.
    pub fn is_long(&self, n_rows: usize) -> bool {
        n_rows > self.long_rows
    }

    /// With the values that suit a table of this length, and a model with or without a cap.
    pub fn for_rows(&self, n_rows: usize, is_capped: bool) -> Self {
        if !self.is_long(n_rows) {
            return self.clone();
        }
        Self {
            averaged_scores: 0,
            // Without a cap only accuracy counts, and a slow path has time to find more rules.
            decay: if is_capped { self.long_decay } else { self.decay },
            relative_progress: if is_capped { self.long_progress } else { self.relative_progress },
            newton_steps: self.long_steps,
            shortlist_steps: self.long_steps,
            student_epochs: self.long_student_epochs,
            new_features: self.long_features,
            final_progress: self.long_final_progress,
            ..self.clone()
        }
    }

    /// The bins of a numeric column in a table of this length.
    pub fn bins(&self, n_rows: usize) -> usize {
        let bins = n_rows.isqrt() as f64 * self.bins_per_root_row;
        (bins as usize).clamp(self.min_bins, self.max_bins)
    }
}
