//! What is known about each merged row.
//!
//! Targets are masses on cells. A cell is a class of a row, a preference, or a row with its one
//! measurement, level or spell.

use super::{Answers, Labels, Preference, Spell};
use crate::runtime::error::{Error, Result, reserve};

/// The targets of merged rows.
#[derive(Clone)]
pub enum Targets {
    /// One vector a class, with one entry a row: equal rows may differ in class. Cells are
    /// counted class after class.
    Classes(Vec<Vec<f64>>),
    /// A ranking task.
    Pairs {
        /// Distinct, and sorted by [`Preference::key`].
        preferences: Vec<Preference>,
        /// The number of rows.
        n_rows: usize,
        /// The number of labels.
        n_labels: usize,
    },
    /// A regression task.
    Numbers {
        /// One a row.
        values: Vec<f64>,
        /// One a row.
        masses: Vec<f64>,
    },
    /// Ordered levels.
    Levels {
        /// One a row.
        levels: Vec<u32>,
        /// One a row.
        masses: Vec<f64>,
    },
    /// Times to an event.
    Spells {
        /// One a row.
        spells: Vec<Spell>,
        /// One a row.
        masses: Vec<f64>,
    },
}

/// Some mass on one cell.
#[derive(Clone, Copy, Debug)]
pub struct Share {
    /// The cell.
    pub cell: usize,
    /// The mass.
    pub mass: f64,
}

impl Targets {
    /// Adds up `labels` in `n_rows` rows. Each move is an input row of positive weight, the row
    /// that it goes to, and a factor on its mass.
    pub fn gather(
        labels: Labels,
        n_rows: usize,
        moves: impl Iterator<Item = (usize, usize, f64)>,
    ) -> Result<Self> {
        let n_labels = labels.n_labels;
        reserve::<f64>(n_rows as u128 * n_labels as u128, "the table of rows by labels")?;
        Ok(match labels.answers {
            Answers::Classes(classes) => {
                let mut by_class = vec![vec![0.0; n_rows]; n_labels];
                for (row, place, factor) in moves {
                    by_class[classes[row] as usize][place] += factor * labels.weights[row];
                }
                Self::Classes(by_class)
            }
            Answers::Numbers(given) => {
                let (values, masses) = one_a_row(labels, n_rows, moves, |_, row| given[row]);
                Self::Numbers { values, masses }
            }
            Answers::Levels(given, _) => {
                let (levels, masses) = one_a_row(labels, n_rows, moves, |_, row| given[row]);
                Self::Levels { levels, masses }
            }
            Answers::Spells(given) => {
                let joined = |held: Spell, row: usize| Spell {
                    count: held.count + given[row].count,
                    ..given[row]
                };
                let (spells, masses) = one_a_row(labels, n_rows, moves, joined);
                Self::Spells { spells, masses }
            }
            Answers::Preferences(_) => {
                let mut preferences = Vec::new();
                for (row, place, factor) in moves {
                    let moved = |p: Preference| Preference {
                        row: place as u32,
                        mass: factor * p.mass,
                        ..p
                    };
                    preferences.extend(labels.preferences(row).map(moved));
                }
                Self::Pairs { preferences: Preference::merged(preferences), n_rows, n_labels }
            }
        })
    }

    /// The targets of the input rows as they are.
    pub fn unmerged(labels: Labels) -> Result<Self> {
        let weighted = (0..labels.weights.len()).filter(|&row| labels.weights[row] > 0.0);
        Self::gather(labels, labels.weights.len(), weighted.map(|row| (row, row, 1.0)))
    }

    /// The number of classes or labels.
    pub fn n_labels(&self) -> usize {
        match self {
            Self::Classes(by_class) => by_class.len(),
            Self::Pairs { n_labels, .. } => *n_labels,
            Self::Numbers { .. } | Self::Levels { .. } | Self::Spells { .. } => 1,
        }
    }

    /// The number of cells.
    pub fn n_cells(&self) -> usize {
        match self {
            Self::Classes(by_class) => by_class.len() * by_class[0].len(),
            Self::Pairs { preferences, .. } => preferences.len(),
            Self::Numbers { masses, .. }
            | Self::Levels { masses, .. }
            | Self::Spells { masses, .. } => masses.len(),
        }
    }

    /// The weight of each row.
    pub fn row_masses(&self) -> Vec<f64> {
        match self {
            Self::Classes(by_class) => {
                let mut masses = vec![0.0; by_class[0].len()];
                for class in by_class {
                    masses.iter_mut().zip(class).for_each(|(sum, mass)| *sum += mass);
                }
                masses
            }
            Self::Pairs { preferences, n_rows, .. } => {
                let mut masses = vec![0.0; *n_rows];
                preferences.iter().for_each(|p| masses[p.row as usize] += p.mass);
                masses
            }
            Self::Numbers { masses, .. }
            | Self::Levels { masses, .. }
            | Self::Spells { masses, .. } => masses.clone(),
        }
    }

    /// The weight of all rows.
    pub fn total(&self) -> f64 {
        self.row_masses().iter().sum()
    }

    /// The same targets, with masses that sum to 1.
    pub fn normalised(mut self) -> Self {
        let total = self.total();
        self.masses_mut().for_each(|mass| *mass /= total);
        self
    }

    /// The same cells, with just these masses.
    pub fn with_shares<'a>(&self, shares: impl Iterator<Item = &'a Share>) -> Self {
        let mut masses = vec![0.0; self.n_cells()];
        shares.for_each(|share| masses[share.cell] += share.mass);
        let mut targets = self.clone();
        if let Self::Spells { spells, masses: whole } = &mut targets {
            for ((spell, part), whole) in spells.iter_mut().zip(&masses).zip(whole) {
                spell.count *= part / whole.max(f64::MIN_POSITIVE);
            }
        }
        targets.masses_mut().zip(masses).for_each(|(old, new)| *old = new);
        targets
    }

    /// Spreads `mass` as the answer of input row `row` says, which became the row `place`.
    pub fn spread(
        &self,
        labels: Labels,
        row: usize,
        place: usize,
        mass: f64,
        shares: &mut Vec<Share>,
    ) {
        match self {
            Self::Classes(by_class) => {
                shares.push(Share { cell: labels.stratum(row) * by_class[0].len() + place, mass });
            }
            Self::Numbers { .. } | Self::Levels { .. } | Self::Spells { .. } => {
                shares.push(Share { cell: place, mass })
            }
            Self::Pairs { preferences, .. } => {
                for own in labels.preferences(row) {
                    let key = (place as u32, own.better, own.worse);
                    let cell = preferences.partition_point(|preference| preference.key() < key);
                    shares.push(Share { cell, mass: mass * (own.mass / labels.weights[row]) });
                }
            }
        }
    }

    /// The rows of the paper's game, sorted by [`Preference::key`].
    pub fn preferences(&self) -> Result<Vec<Preference>> {
        let by_class = match self {
            Self::Classes(by_class) => by_class,
            Self::Pairs { preferences, .. } => return Ok(preferences.clone()),
            Self::Numbers { .. } | Self::Levels { .. } | Self::Spells { .. } => {
                return Err(Error::Invalid(
                    "a target with one score needs the smooth margin".into(),
                ));
            }
        };
        let (n_rows, n_labels) = (by_class[0].len() as u32, by_class.len() as u32);
        let count = u128::from(n_rows) * u128::from(n_labels - 1);
        let mut preferences = reserve(count, "the list of preferences")?;
        for row in 0..n_rows {
            for (better, class) in (0..).zip(by_class) {
                let mass = class[row as usize];
                if mass > 0.0 {
                    preferences.extend(Preference::of_class(row, better, mass, n_labels));
                }
            }
        }
        Ok(preferences)
    }

    fn masses_mut(&mut self) -> Box<dyn Iterator<Item = &mut f64> + '_> {
        match self {
            Self::Classes(by_class) => Box::new(by_class.iter_mut().flatten()),
            Self::Pairs { preferences, .. } => {
                Box::new(preferences.iter_mut().map(|p| &mut p.mass))
            }
            Self::Numbers { masses, .. }
            | Self::Levels { masses, .. }
            | Self::Spells { masses, .. } => Box::new(masses.iter_mut()),
        }
    }
}

/// The answer and the mass of each of `n_rows` rows. `joined` adds an input row to an answer.
fn one_a_row<T: Copy + Default>(
    labels: Labels,
    n_rows: usize,
    moves: impl Iterator<Item = (usize, usize, f64)>,
    joined: impl Fn(T, usize) -> T,
) -> (Vec<T>, Vec<f64>) {
    let (mut answers, mut masses) = (vec![T::default(); n_rows], vec![0.0; n_rows]);
    for (row, place, factor) in moves {
        answers[place] = joined(answers[place], row);
        masses[place] += factor * labels.weights[row];
    }
    (answers, masses)
}
