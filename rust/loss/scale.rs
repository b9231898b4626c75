//! The size of a numeric target. Losses divide by it, so that no model depends on its units.

/// The median absolute deviation of a normal distribution, in standard deviations.
const NORMAL_MAD: f64 = 0.6745;
/// Values that differ by less than this share of their size differ by rounding alone.
const ROUNDING: f64 = 1e-14;
/// A model's errors count as at least this share of the target's own robust deviation.
const LEAST_ERROR: f64 = 1e-3;

/// In the units of the target.
#[derive(Clone, Copy, Debug, serde::Serialize, serde::Deserialize)]
pub struct Scale {
    /// The mean of the target's absolute value.
    pub size: f64,
    /// The standard deviation of the target less its offset.
    pub deviation: f64,
    /// A deviation of that which outliers do not move.
    pub robust_deviation: f64,
    /// The same of a rough model's errors.
    pub error: f64,
}

impl Scale {
    /// For targets that have no units.
    pub const NONE: Self = Self { size: 1.0, deviation: 1.0, robust_deviation: 1.0, error: 1.0 };

    /// Of `values`, whose `masses` sum to 1.
    pub fn of(values: &[f64], offsets: Option<&[f64]>, masses: &[f64]) -> Self {
        let size = mean(values.iter().map(|y| y.abs()), masses);
        let size = if size > 0.0 { size } else { 1.0 };
        let offset = |row: usize| offsets.map_or(0.0, |offsets| offsets[row]);
        let rest: Vec<f64> = values.iter().enumerate().map(|(row, y)| y - offset(row)).collect();
        let centre = mean(rest.iter().copied(), masses);
        let relative = mean(rest.iter().map(|y| ((y - centre) / size).powi(2)), masses).sqrt();
        if relative <= ROUNDING {
            return Self { size, deviation: size, robust_deviation: size, error: size };
        }
        let robust_deviation = robust_deviation(&rest, masses);
        Self { size, deviation: relative * size, robust_deviation, error: robust_deviation }
    }

    /// With the `errors` of a rough model.
    pub fn with_errors(self, errors: &[f64], masses: &[f64]) -> Self {
        let error = robust_deviation(errors, masses).max(LEAST_ERROR * self.robust_deviation);
        Self { error, ..self }
    }
}

pub(super) fn mean(values: impl Iterator<Item = f64>, masses: &[f64]) -> f64 {
    values.zip(masses).map(|(value, mass)| mass * value).sum()
}

/// The least value with at least the share `level` of the mass at or below it.
pub fn quantile(values: &[f64], masses: &[f64], level: f64) -> f64 {
    let mut rows: Vec<usize> = (0..values.len()).filter(|&row| masses[row] > 0.0).collect();
    rows.sort_unstable_by(|&a, &b| values[a].total_cmp(&values[b]));
    // Sums of equal masses often meet the level exactly, and rounding must not decide then.
    let mut left = (level - 1e-9) * masses.iter().sum::<f64>();
    let is_reached = |&&row: &&usize| {
        left -= masses[row];
        left <= 0.0
    };
    rows.iter().find(is_reached).or(rows.last()).map_or(0.0, |&row| values[row])
}

/// From the values that differ from the median, since most of a target may be one value, such as 0.
fn robust_deviation(values: &[f64], masses: &[f64]) -> f64 {
    let median = quantile(values, masses, 0.5);
    let distances: Vec<f64> = values.iter().map(|value| (value - median).abs()).collect();
    let apart = |(&distance, &mass): (&f64, &f64)| if distance > 0.0 { mass } else { 0.0 };
    let masses: Vec<f64> = distances.iter().zip(masses).map(apart).collect();
    quantile(&distances, &masses, 0.5) / NORMAL_MAD
}
