//! How much effort a fit spends, worked out once from the size of its table. Size changes these
//! amounts, and never the procedure.

use super::Tuning;
use crate::data::ColumnKind;

#[derive(Clone, Copy, Debug)]
pub struct Budget {
    /// The most columns that get a curve.
    pub columns: usize,
    /// The most pieces of a numeric column's curve.
    pub knots: usize,
    /// The same for a column of categories.
    pub levels: usize,
    /// The most rows that a search or a matrix of products reads, for one output.
    pub sampled_rows: usize,
    /// The most found terms of one output.
    pub terms: usize,
    /// The most that one round looks for and adds.
    pub new_terms: usize,
}

impl Budget {
    pub fn new(
        tuning: &Tuning,
        n_cases: f64,
        kinds: &[ColumnKind],
        n_outputs: usize,
        cap: Option<usize>,
    ) -> Self {
        // Each output has matrices of its own, and the more there are, the fewer rows matter to each.
        let share = 2.0 / n_outputs.max(2) as f64;
        let (n_columns, n_categorical) =
            (kinds.len(), kinds.iter().filter(|kind| kind.is_categorical()).count());
        // Of columns that were chosen among many, few cases can bear out only the best.
        let chosen = (n_cases as usize / 2).clamp(tuning.curve_columns / 5, tuning.curve_columns);
        let columns = if n_columns <= tuning.curve_columns { n_columns } else { chosen };
        let pieces = (tuning.pieces as f64 * share.cbrt()) as usize;
        let most_terms = (tuning.most_terms as f64 * share.sqrt()) as usize;
        // A page keeps about a third of the terms that it is cut from.
        let for_page = |cap: usize| cap.saturating_mul(3).div_ceil(n_outputs).max(tuning.new_terms);
        Self {
            columns,
            // A band of under twenty cases says little by itself.
            knots: (pieces / columns)
                .clamp(4, (n_cases as usize / 20).clamp(tuning.most_knots / 3, tuning.most_knots)),
            levels: (pieces / n_categorical.clamp(1, columns)).clamp(12, 240),
            sampled_rows: (tuning.sampled_rows as f64 * share.sqrt()) as usize,
            terms: cap.map_or(most_terms, for_page).min(most_terms),
            new_terms: (tuning.new_terms as f64 * share.cbrt()).ceil() as usize,
        }
    }
}

/// The most rows in which a model is sought; all rows set its weights. Work grows with the square
/// of the classes, since each brings its rules. But whoever lifts the cap or sets the price
/// `wants_all` that accuracy can have.
pub fn searched_rows(tuning: &Tuning, n_rows: usize, n_labels: usize, wants_all: bool) -> usize {
    let affordable = n_rows.saturating_mul(tuning.search_scores) / n_labels.max(1);
    if wants_all { usize::MAX } else { affordable.max(tuning.long_rows) }.min(tuning.search_rows)
}

/// The bins of a numeric column in a search. More rows can place a threshold more finely.
pub fn bins(tuning: &Tuning, n_rows: usize) -> usize {
    (2 * n_rows.isqrt() / 3).clamp(tuning.most_knots, 4 * tuning.most_knots)
}
