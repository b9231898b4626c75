//! What the caller knows about each row: its answer, its weight, its group and its offset.

use super::Spell;
use crate::runtime::error::{Result, ensure};
use crate::runtime::rng;

/// More levels than this share their strata with their neighbours, since few rows may have each.
const LEVEL_STRATA: usize = 12;

/// "For this row, label `better` beats label `worse`."
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Preference {
    /// The row.
    pub row: u32,
    /// The preferred label.
    pub better: u32,
    /// The other label.
    pub worse: u32,
    /// Its weight.
    pub mass: f64,
}

impl Preference {
    /// Equal for preferences that say the same.
    pub fn key(&self) -> (u32, u32, u32) {
        (self.row, self.better, self.worse)
    }

    /// Sorted by key, with equal ones added up.
    pub fn merged(mut preferences: Vec<Self>) -> Vec<Self> {
        // Adding them in order of size makes each sum blind to the input's order.
        preferences.sort_unstable_by(|a, b| a.key().cmp(&b.key()).then(a.mass.total_cmp(&b.mass)));
        preferences.dedup_by(|later, first| {
            let same = later.key() == first.key();
            first.mass += if same { later.mass } else { 0.0 };
            same
        });
        preferences
    }

    /// Kessler's construction: the class `better` beats each other class.
    pub fn of_class(row: u32, better: u32, mass: f64, n_labels: u32) -> impl Iterator<Item = Self> {
        let others = (0..n_labels).filter(move |&worse| worse != better);
        others.map(move |worse| Self { row, better, worse, mass })
    }
}

/// What the rows say of the labels.
#[derive(Clone, Copy)]
pub enum Answers<'a> {
    /// The class of each row.
    Classes(&'a [u32]),
    /// In the order of their rows.
    Preferences(&'a [Preference]),
    /// A measurement for each row. It counts as one label.
    Numbers(&'a [f64]),
    /// The level of each row, from 0 for the lowest, and the number of levels. They count as one label.
    Levels(&'a [u32], usize),
    /// A time to an event for each row. It counts as one label.
    Spells(&'a [Spell]),
}

/// What a sample weight stands for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum WeightKind {
    /// The data is to tell.
    Auto,
    /// That many independent cases.
    Count,
    /// One case, of that importance.
    Relative,
}

/// One entry a row in each slice.
#[derive(Clone, Copy)]
pub struct Labels<'a> {
    /// What is to be predicted.
    pub answers: Answers<'a>,
    /// The number of labels.
    pub n_labels: usize,
    /// The mass in the loss, which is the sum of the row's preferences if it has any; 0 leaves the
    /// row out.
    pub weights: &'a [f64],
    /// The weights as the user gave them, before any class weight.
    pub sample_weights: &'a [f64],
    /// What those stand for.
    pub weight_kind: WeightKind,
    /// Rows with the same code depend on each other.
    pub groups: Option<&'a [u32]>,
    /// Added to the scores; one a label, row after row.
    pub offsets: Option<&'a [f64]>,
    /// If each row sums up many events, as a region's claims, how many there are in all.
    pub tabulated_events: Option<f64>,
}

impl<'a> Labels<'a> {
    /// Independent rows, without class weights or offsets.
    pub fn plain(answers: Answers<'a>, n_labels: usize, weights: &'a [f64]) -> Self {
        let (weight_kind, sample_weights) = (WeightKind::Auto, weights);
        Self {
            answers,
            n_labels,
            weights,
            sample_weights,
            weight_kind,
            groups: None,
            offsets: None,
            tabulated_events: None,
        }
    }

    /// Refuses answers that do not fit `n_rows` rows.
    pub fn check(self, n_rows: usize) -> Result<()> {
        let known = |label: u32| (label as usize) < self.n_labels;
        let weighted =
            |row: u32| self.weights.get(row as usize).is_some_and(|&weight| weight > 0.0);
        let answers_fit = match self.answers {
            Answers::Classes(classes) => {
                self.n_labels > 1 && classes.len() == n_rows && classes.iter().all(|&c| known(c))
            }
            Answers::Preferences(all) => {
                self.n_labels > 1
                    && all.is_sorted_by_key(|p| p.row)
                    && all.iter().all(|p| weighted(p.row) && known(p.better) && known(p.worse))
            }
            Answers::Numbers(values) => self.n_labels == 1 && values.len() == n_rows,
            Answers::Levels(levels, count) => {
                self.n_labels == 1
                    && levels.len() == n_rows
                    && levels.iter().all(|&level| (level as usize) < count)
            }
            Answers::Spells(spells) => {
                self.n_labels == 1
                    && spells.len() == n_rows
                    && spells.iter().all(|spell| spell.fits(n_rows))
            }
        };
        let lengths_fit = self.weights.len() == n_rows
            && self.sample_weights.len() == n_rows
            && self.groups.is_none_or(|groups| groups.len() == n_rows)
            && self.offsets.is_none_or(|offsets| offsets.len() == n_rows * self.n_labels);
        ensure!(answers_fit && lengths_fit, "the labels do not match the table");
        Ok(())
    }

    /// The preferences of one row.
    pub fn preferences(self, row: usize) -> Box<dyn Iterator<Item = Preference> + 'a> {
        match self.answers {
            Answers::Classes(classes) if self.weights[row] > 0.0 => Box::new(Preference::of_class(
                row as u32,
                classes[row],
                self.weights[row],
                self.n_labels as u32,
            )),
            Answers::Preferences(all) => {
                let own = &all[all.partition_point(|p| (p.row as usize) < row)..];
                Box::new(own.iter().copied().take_while(move |p| p.row as usize == row))
            }
            _ => Box::new(std::iter::empty()),
        }
    }

    /// The group that a sample or a fold must not miss: the row's class or level, or whether it has
    /// an event, or else one for all.
    pub fn stratum(self, row: usize) -> usize {
        match self.answers {
            Answers::Classes(classes) => classes[row] as usize,
            Answers::Levels(levels, count) => levels[row] as usize * self.n_strata() / count,
            Answers::Spells(spells) => spells[row].has_event.into(),
            Answers::Preferences(_) | Answers::Numbers(_) => 0,
        }
    }

    /// How many values [`Self::stratum`] can have.
    pub fn n_strata(self) -> usize {
        match self.answers {
            Answers::Classes(_) => self.n_labels,
            Answers::Levels(_, count) => count.min(LEVEL_STRATA),
            Answers::Spells(_) => 2,
            Answers::Preferences(_) | Answers::Numbers(_) => 1,
        }
    }

    /// The offsets of one row; none if there are none.
    pub fn offsets_of(self, row: usize) -> &'a [f64] {
        self.offsets.map_or(&[], |offsets| &offsets[row * self.n_labels..][..self.n_labels])
    }

    /// Equal for rows with the same answer. Measurements sort by size, whatever their units.
    pub(super) fn answer_key(self, row: usize) -> u64 {
        match self.answers {
            Answers::Classes(codes) | Answers::Levels(codes, _) => codes[row].into(),
            Answers::Spells(spells) => spells[row].key(),
            Answers::Numbers(values) => sortable_bits(values[row]),
            Answers::Preferences(_) => {
                let hash = |p: Preference| {
                    let share = (p.mass / self.weights[row]) as f32;
                    rng::mix(rng::mix(p.better.into(), p.worse.into()), share.to_bits().into())
                };
                self.preferences(row).map(hash).fold(0, u64::wrapping_add)
            }
        }
    }
}

/// Integers in the order of the numbers.
fn sortable_bits(x: f64) -> u64 {
    let bits = (x + 0.0).to_bits();
    if x < 0.0 { !bits } else { bits | 1 << 63 }
}

/// Counts with the logarithm of an exposure as their offset, as rates weighted by that exposure.
/// Their Poisson loss is the same, and a fit then cannot tell which way it was given them.
pub struct Rates {
    values: Vec<f64>,
    weights: Vec<f64>,
    /// For each unit of the counts' own weights.
    pub mean_exposure: f64,
}

impl Rates {
    /// `None` without an offset, or with one that no weight could hold.
    pub fn of(labels: Labels) -> Option<Self> {
        const WIDEST: f64 = 100.0;
        let (Answers::Numbers(counts), Some(offsets)) = (labels.answers, labels.offsets) else {
            return None;
        };
        let rows = || offsets.iter().zip(labels.weights);
        rows().all(|(offset, &weight)| weight == 0.0 || offset.abs() < WIDEST).then_some(())?;
        let exposures: Vec<f64> =
            rows().map(|(offset, &weight)| if weight > 0.0 { offset.exp() } else { 1.0 }).collect();
        let weights: Vec<f64> = exposures.iter().zip(labels.weights).map(|(a, b)| a * b).collect();
        Some(Self {
            values: counts
                .iter()
                .zip(&exposures)
                .map(|(count, exposure)| count / exposure)
                .collect(),
            mean_exposure: weights.iter().sum::<f64>() / labels.weights.iter().sum::<f64>(),
            weights,
        })
    }

    /// In the place of the `counts` that they were made of. Weights that count cases still do.
    pub fn labels<'a>(&'a self, counts: Labels<'a>) -> Labels<'a> {
        let rates = Labels {
            answers: Answers::Numbers(&self.values),
            weights: &self.weights,
            offsets: None,
            ..counts
        };
        let are_plain = counts.weight_kind == WeightKind::Auto
            && counts.weights.iter().all(|&weight| weight == 1.0);
        if are_plain { Labels { sample_weights: &self.weights, ..rates } } else { rates }
    }
}
