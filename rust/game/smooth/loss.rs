//! What the smooth game asks of a loss. Scores have one vector a label, with one entry a row.

/// The least curvature for each unit of mass, so that no Newton step is unbounded.
pub const MIN_CURVATURE: f64 = 1e-6;

/// Scores, with the exponentials and logarithms that a loss and its slopes share. They do not
/// depend on the masses, so held-out rows are judged by the same ones.
#[derive(Clone, Default)]
pub struct Scored {
    pub scores: Vec<Vec<f64>>,
    pub probabilities: Vec<Vec<f64>>,
    pub log_normaliser: Vec<f64>,
}

/// A logistic loss on targets whose masses sum to 1. Slopes are padded like columns.
pub trait Loss: Send + Sync {
    /// The mass of each row.
    fn mass(&self) -> &[f64];

    /// The best scores that are the same for all rows, or a guess at them.
    fn baseline(&self) -> Vec<f64>;

    /// The factor on the price of each label's weights.
    fn label_prices(&self) -> Vec<f64>;

    fn score(&self, scores: Vec<Vec<f64>>) -> Scored;

    /// The mean loss.
    fn value(&self, scored: &Scored) -> f64;

    /// Whether all that the targets say has at least the probability `least`.
    fn is_sure(&self, scored: &Scored, least: f64) -> bool;

    /// Minus the gradient in one label's scores.
    fn pull(&self, scored: &Scored, label: usize) -> Vec<f32>;

    /// The diagonal of the Hessian in one label's scores.
    fn curvature(&self, scored: &Scored, label: usize) -> Vec<f32>;
}
