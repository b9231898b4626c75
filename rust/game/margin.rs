//! The matrix game of the hard and soft margins.

use rand::RngExt;
use rand::seq::IndexedRandom;

use super::payoffs::{Column, Evaluated, RowStrategy, Rows, is_allowed};
use super::working_set::{Entry, WorkingSet};
use super::{Context, Game, Search, Status};
use crate::data::{Labels, Preference, Targets};
use crate::feature::Feature;
use crate::model::{Model, Rule};
use crate::runtime::error::{Result, ensure};
use crate::runtime::rng::{self, Rng};
use crate::runtime::watch::Stop;
use crate::search::{Found, Pricing, Query};
use crate::solver::{Problem, Solution, Solver, Start, Support};

/// Draws in a row that may fail before fresh columns count as exhausted.
const MAX_MISSES: usize = 2000;
/// The chance that a blind draw is the bias feature.
const BIAS_CHANCE: f64 = 0.02;
/// Columns that a guided epoch asks for.
const GUIDED_COLUMNS: usize = 24;
/// Those are shared among its searches, each of which asks for at least this many.
const MIN_COLUMNS_A_SEARCH: usize = 4;
/// A proof takes one search for each pair of labels; with more labels none is tried.
const MAX_PROVABLE_LABELS: usize = 12;

/// A column of the solution.
struct UsedColumn {
    column: Column,
    key: u64,
    /// That of its feature.
    fingerprint: u64,
    probability: f64,
}

/// A solver's basis, with columns by key, since their places change.
struct KeyedBasis {
    rows: Vec<usize>,
    keys: Vec<u64>,
}

/// The best solution so far, in a form that outlives changes to the working set.
#[derive(Default)]
struct Played {
    status: Status,
    row_strategy: Vec<f64>,
    columns: Vec<UsedColumn>,
    basis: Option<KeyedBasis>,
    allowed_gap: f64,
}

/// Preferences against (preference, feature) pairs.
pub struct MarginGame<'a> {
    context: Context<'a>,
    solver: &'a Solver,
    rows: Rows,
    caps: Option<Vec<f64>>,
    set: WorkingSet,
    played: Played,
    used: Vec<bool>,
    rng: Rng,
}

impl<'a> MarginGame<'a> {
    /// With `nu`, no preference may get more than its share of the weight divided by `nu`.
    pub fn new(context: Context<'a>, solver: &'a Solver, nu: Option<f64>) -> Result<Self> {
        let rows = Rows::new(context.data)?;
        let total: f64 = rows.preferences.iter().map(|preference| preference.mass).sum();
        let shares: Vec<f64> =
            rows.preferences.iter().map(|preference| preference.mass / total).collect();
        Ok(Self {
            context,
            solver,
            caps: nu.map(|nu| shares.iter().map(|share| (share / nu).clamp(1e-300, 1.0)).collect()),
            set: WorkingSet::new(shares.len(), context.budget)?,
            rows,
            played: Played { row_strategy: shares, ..Played::default() },
            used: Vec::new(),
            rng: rng::stream(context.seed, 0),
        })
    }

    /// The model of the column strategy. Columns whose features agree on the training rows
    /// become one rule, with the simplest of those features.
    pub fn model(&self) -> (Model, Status) {
        let n_labels = self.context.data.targets.n_labels();
        let mut columns: Vec<_> = self.played.columns.iter().collect();
        columns.sort_by(|a, b| {
            let by_length = a.column.feature.length().total_cmp(&b.column.feature.length());
            a.fingerprint.cmp(&b.fingerprint).then(by_length)
        });
        let mut model = Model { rules: Vec::new(), intercept: vec![0.0; n_labels] };
        for group in columns.chunk_by(|a, b| a.fingerprint == b.fingerprint) {
            let mut weights = vec![0.0; n_labels];
            for UsedColumn { column, probability, .. } in group {
                weights[column.better as usize] += probability * column.scale;
                weights[column.worse as usize] -= probability * column.scale;
            }
            model.rules.push(Rule { feature: group[0].column.feature.clone(), weights });
        }
        (model, self.played.status)
    }

    /// The probability that the row player puts on each input row.
    pub fn hardness(&self, labels: Labels) -> Vec<f64> {
        let data = self.context.data;
        let preferences = &self.rows.preferences;
        let share = |row: usize| {
            let own = labels.preferences(row).filter_map(|own| {
                let key = (data.place(row)? as u32, own.better, own.worse);
                let at = preferences.binary_search_by_key(&key, Preference::key).ok()?;
                Some(self.played.row_strategy[at] * own.mass / preferences[at].mass)
            });
            own.fold(0.0, |sum, share| sum + share)
        };
        (0..labels.weights.len()).map(share).collect()
    }

    fn record(&mut self, solution: Solution, allowed_gap: f64) {
        let entries = &self.set.entries;
        let played =
            entries.iter().zip(&solution.column_strategy).filter(|&(_, &share)| share > 0.0);
        let columns: Vec<_> = played
            .map(|(entry, &probability)| UsedColumn {
                column: entry.column.clone(),
                key: entry.key,
                fingerprint: entry.fingerprint,
                probability,
            })
            .collect();
        let Solution { value, lower, upper, row_strategy, support, .. } = solution;
        self.played = Played {
            status: Status {
                value,
                lower,
                upper,
                columns: entries.len(),
                columns_used: columns.len(),
            },
            row_strategy,
            columns,
            basis: support.map(|basis| KeyedBasis {
                rows: basis.rows,
                keys: basis.columns.iter().map(|&j| entries[j].key).collect(),
            }),
            allowed_gap,
        };
    }

    /// The last solution, with its columns in their present places.
    fn start(&self) -> Start {
        let mut column_strategy = vec![0.0; self.set.matrix.n_columns()];
        for used in &self.played.columns {
            if let Some(place) = self.set.place_of(used.key) {
                column_strategy[place] = used.probability;
            }
        }
        let support = self.played.basis.as_ref().map(|KeyedBasis { rows, keys }| Support {
            rows: rows.clone(),
            columns: keys.iter().filter_map(|&key| self.set.place_of(key)).collect(),
        });
        Start { row_strategy: self.played.row_strategy.clone(), column_strategy, support }
    }

    /// How many columns the set may hold after this epoch's are in.
    fn size(&self) -> usize {
        self.context.budget + if self.context.dynamic_budget { self.set.n_kept() } else { 0 }
    }

    fn insert(&mut self, feature: &Evaluated, column: Column, size: usize) -> Result<bool> {
        let entry = Entry {
            key: feature.key(&column),
            fingerprint: feature.fingerprint(),
            column: column.clone(),
        };
        self.set.insert(entry, size, || self.rows.payoffs(&column, &feature.values))
    }

    /// Draws a feature, then a preference on which it is not zero, until the set has `size` columns
    /// that are kept or new.
    fn add_random(&mut self, size: usize) -> Result<usize> {
        let Context { data, generator, bias, constraints, watch, .. } = self.context;
        let (mut added, mut misses) = (0, 0);
        while self.set.n_kept() < size && misses < MAX_MISSES {
            if watch.stop().is_some() && !self.set.entries.is_empty() {
                break;
            }
            misses += 1;
            let is_bias = bias && self.rng.random_bool(BIAS_CHANCE);
            let drawn =
                if is_bias { Some(Feature::default()) } else { generator.draw(&mut self.rng) };
            let Some(feature) = drawn.map(|feature| Evaluated::new(feature, data)) else {
                continue;
            };
            let signs = constraints.signs(&feature.feature);
            let usable = |p: &&Preference| is_allowed(p, feature.values[p.row as usize], signs);
            let options: Vec<&Preference> = self.rows.preferences.iter().filter(usable).collect();
            if let Some(column) =
                options.choose(&mut self.rng).map(|preference| feature.column(preference))
                && self.insert(&feature, column, size)?
            {
                (added, misses) = (added + 1, 0);
            }
        }
        Ok(added)
    }

    /// The features that may beat `floor`. A quick search looks at one label at a time; a thorough
    /// one at every pair, which is what the payoff does.
    fn search(&mut self, strategy: &RowStrategy, floor: f64, thorough: bool) -> Found {
        let Context { data, generator, constraints, watch, .. } = self.context;
        let evaluate = |feature: &Feature| {
            let (signs, feature) =
                (constraints.signs(feature), Evaluated::new(feature.clone(), data));
            self.rows
                .best_column(&feature, strategy, signs)
                .map_or(f64::NEG_INFINITY, |(gain, _)| gain)
        };
        let n_labels = strategy.gradients.len();
        let by_pairs = n_labels == 2 || (thorough && n_labels <= MAX_PROVABLE_LABELS);
        let sides: Vec<(usize, Option<usize>)> = if by_pairs {
            (0..n_labels).flat_map(|a| (0..a).map(move |b| (a, Some(b)))).collect()
        } else {
            (0..n_labels).map(|a| (a, None)).collect()
        };
        let in_use: Vec<&Feature> =
            self.played.columns.iter().map(|played| &played.column.feature).collect();
        let wanted = (GUIDED_COLUMNS / sides.len()).max(MIN_COLUMNS_A_SEARCH);
        let found = Found::merged(sides.into_iter().map(|(a, b)| {
            let other =
                |row: usize| b.map_or(-strategy.gradients[a][row], |b| strategy.gradients[b][row]);
            let gradient: Vec<f64> =
                (0..data.n_rows()).map(|row| strategy.gradients[a][row] - other(row)).collect();
            let (pricing, masses) = (Pricing::Payoff(&evaluate), &strategy.masses);
            let query = Query {
                gradients: &gradient,
                masses,
                pricing,
                floor,
                wanted,
                round: self.rng.random::<u16>().into(),
                in_use: &in_use,
                constraints,
                thorough,
                bounds_only: matches!(data.targets, Targets::Pairs { .. }),
                watch,
            };
            generator.search(&query, &mut self.rng)
        }));
        Found { exhaustive: found.exhaustive && by_pairs, ..found }
    }

    /// Adds best responses to the row strategy. Returns how many, and whether it is proved that
    /// there are none.
    fn add_guided(&mut self, size: usize) -> Result<(usize, bool)> {
        let Context { data, bias, constraints, watch, .. } = self.context;
        let strategy = self.rows.by_instance(&self.played.row_strategy);
        let floor = self.played.status.upper + self.played.allowed_gap;
        let (mut added, mut proved) = (0, false);
        for thorough in [false, true] {
            let found = self.search(&strategy, floor, thorough);
            proved = found.exhaustive && found.candidates.is_empty();
            let features = found.into_features().map(|feature| feature.simplified(data));
            for feature in bias.then(Feature::default).into_iter().chain(features) {
                let signs = constraints.signs(&feature);
                let feature = Evaluated::new(feature, data);
                if let Some((gain, column)) = self.rows.best_column(&feature, &strategy, signs)
                    && gain > floor
                {
                    proved = false;
                    if self.set.n_kept() < size && (added == 0 || watch.stop().is_none()) {
                        added += usize::from(self.insert(&feature, column, size)?);
                    }
                }
            }
            if added > 0 || proved {
                break;
            }
        }
        Ok((added, proved))
    }
}

impl Game for MarginGame<'_> {
    fn solve(&mut self) -> Result<Status> {
        let Context { tol, watch, .. } = self.context;
        let problem = Problem { matrix: &self.set.matrix, caps: self.caps.as_deref(), tol, watch };
        let start = (!self.played.columns.is_empty()).then(|| self.start());
        let solution = self.solver.solve(&problem, start.as_ref(), self.rng.random())?;
        self.used = solution.column_strategy.iter().map(|&share| share > 0.0).collect();
        // A solve that was cut short must not cost the last epoch's model.
        let cut_short = solution.stop == Stop::MaxTime && !self.played.columns.is_empty();
        if !cut_short || solution.lower > self.played.status.lower {
            self.record(solution, problem.allowed_gap());
        }
        Ok(self.played.status)
    }

    fn drop_unused(&mut self) {
        // A guided search would only find again what the basis still leans on.
        if let (Search::Guided, true, Some(KeyedBasis { keys, .. })) =
            (self.context.search, self.context.dynamic_budget, &self.played.basis)
        {
            keys.iter()
                .filter_map(|&key| self.set.place_of(key))
                .for_each(|place| self.used[place] = true);
        }
        let mut unused: Vec<usize> =
            (0..self.used.len()).filter(|&place| !self.used[place]).collect();
        if self.context.search == Search::Guided {
            // The last is replaced first, and should be the least likely to come back.
            let gains = self.set.matrix.column_payoffs(&self.played.row_strategy);
            unused.sort_by(|&a, &b| gains[b].total_cmp(&gains[a]));
        }
        self.set.release(unused.into_iter());
    }

    fn add_columns(&mut self) -> Result<Option<Stop>> {
        let (size, first) = (self.size(), self.set.entries.is_empty());
        let full = self.set.n_kept() >= size;
        let (mut added, proved) = match self.context.search {
            Search::Random => (self.add_random(size)?, false),
            Search::Guided => self.add_guided(size)?,
        };
        // Where nothing gains at all, as against uniform play on a parity, any column moves the row player.
        if self.context.search == Search::Guided
            && added == 0
            && (first || !proved && self.played.status.upper < -self.played.allowed_gap)
        {
            added = self.add_random(size.min(self.set.n_kept() + GUIDED_COLUMNS))?;
        }
        ensure!(
            !self.set.entries.is_empty(),
            "every feature that was tried is 0 on all training rows; allow the bias or use another generator"
        );
        if added > 0 {
            self.set.shrink_to(size)?;
            return Ok(None);
        }
        let Played { status, allowed_gap, .. } = self.played;
        Ok(Some(match self.context.search {
            _ if proved && status.upper - status.lower <= allowed_gap => Stop::Optimal,
            _ if full && !proved => Stop::Budget,
            Search::Random => Stop::Exhausted,
            Search::Guided => Stop::Converged,
        }))
    }
}
