//! A line of a game that is mostly zeros, as those of narrow rules are.

/// Adding one scattered entry costs about as much as adding this many in a vectorised pass.
const SCATTER_COST: usize = 5;

pub struct Nonzeros(Vec<(usize, f64)>);

impl Nonzeros {
    /// `None` if the line is quicker to add whole.
    pub fn of(line: impl ExactSizeIterator<Item = f64>) -> Option<Self> {
        let most = line.len() / SCATTER_COST;
        let entries = line.enumerate().filter(|entry| entry.1 != 0.0);
        let entries: Vec<_> = entries.take(most + 1).collect();
        (entries.len() <= most).then_some(Self(entries))
    }

    /// `sum += weight · line`.
    pub fn add_to(&self, sum: &mut [f64], weight: f64) {
        self.0.iter().for_each(|&(place, value)| sum[place] += weight * value);
    }
}
