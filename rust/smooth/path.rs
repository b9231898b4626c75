//! The path of prices. Several models follow the same falling price, each on its own rows, and
//! their held-out loss says which epoch's models to keep.

use super::Fit;
use super::folds::Fold;
use super::held_out::HeldOut;
use super::pool::Errand;
use super::schedule::{Goal, Schedule};
use super::side::Merit;
use crate::glm::{Glm, Limits};
use crate::runtime::error::Result;
use crate::runtime::parallel;
use crate::runtime::watch::{Epoch, Stop};
use crate::train::{Game, Status, train};

/// A model that follows the prices.
pub struct Track<'a> {
    pub glm: Glm<'a>,
    /// The model before this epoch's features came in.
    previous: Glm<'a>,
}

impl<'a> Track<'a> {
    pub fn new(glm: Glm<'a>) -> Self {
        Self { previous: glm.clone(), glm }
    }

    /// Under a cap, new features stay only if the pruned model beats the old one.
    pub fn solve(&mut self, cap: usize, tol: f64, steps: usize) {
        self.glm.solve(tol, steps);
        if self.glm.n_used() > cap {
            self.glm.drop_unused();
            self.glm.prune(Limits::cap(cap));
            self.glm.solve(tol, steps + 1);
            self.previous.solve(tol, 1);
            if self.previous.objective() < self.glm.objective() {
                self.glm = self.previous.clone();
            }
        }
    }
}

/// The end of a path.
pub struct Reached<'a> {
    /// As they were in the best epoch.
    pub models: Vec<Glm<'a>>,
    /// Of the first model.
    pub history: Vec<Epoch>,
    pub stop: Stop,
}

/// Takes `models`, which have no features yet, towards `goal`. `folds` judge the first of them.
pub fn follow<'a>(
    fit: Fit<'a>,
    models: Vec<Glm<'a>>,
    folds: &[Fold],
    goal: Goal,
    cap: usize,
) -> Result<Reached<'a>> {
    let null_loss = match goal {
        Goal::Validated => HeldOut::new(folds, &models).mean(),
        Goal::Fixed(_) => models[0].null_loss(),
    };
    let mut path = Path {
        fit,
        cap,
        schedule: Schedule::new(goal, null_loss, fit),
        tracks: models.iter().cloned().map(Track::new).collect(),
        folds,
        round: 0,
        best: models,
    };
    let (history, stop) = train(&mut path, fit.context.max_epochs, fit.context.watch)?;
    Ok(Reached { models: path.best, history, stop })
}

struct Path<'a, 'f> {
    fit: Fit<'a>,
    cap: usize,
    schedule: Schedule<'a>,
    tracks: Vec<Track<'a>>,
    folds: &'f [Fold],
    round: usize,
    best: Vec<Glm<'a>>,
}

impl Path<'_, '_> {
    fn lower_price(&mut self) {
        self.schedule.lower_price();
        for track in &mut self.tracks {
            track.glm.alpha = self.schedule.price();
            track.previous.alpha = self.schedule.price();
        }
    }

    /// Returns the best gain for each unit of price among the new features.
    fn add_features(&mut self) -> Result<f64> {
        let (fit, round, tuning) = (self.fit, self.round, self.fit.tuning());
        let size = self.tracks[0].glm.terms().len();
        let wanted = tuning.new_features.max(size / tuning.features_per_new);
        // A sample that shows nothing more may hide what the model still has room for.
        let is_thorough = self.schedule.is_stalling() && size < self.cap;
        // A long table gets few searches, too few to meet by luck two columns that act only together.
        // They stand out once the columns that act alone have been fitted.
        let from_every_column = fit.is_long() && self.schedule.begins_to_stall();
        let errand = Errand { merit: Merit::Price, round, is_thorough, from_every_column };
        let scores = parallel::map_mut(&mut self.tracks, |track| {
            track.previous = track.glm.clone();
            let features = fit.propose(&track.glm, errand, wanted);
            fit.admit(&mut track.glm, features)
        });
        scores.into_iter().try_fold(0.0, |best, score| Ok(f64::max(best, score?)))
    }
}

impl Game for Path<'_, '_> {
    fn solve(&mut self) -> Result<Status> {
        let (cap, tol, steps) =
            (self.cap, self.schedule.epoch_tol(), self.fit.tuning().newton_steps);
        parallel::map_mut(&mut self.tracks, |track| track.solve(cap, tol, steps));
        let models = || self.tracks.iter().map(|track| &track.glm);
        let loss = match self.schedule.goal {
            Goal::Validated => HeldOut::new(self.folds, models()).mean(),
            Goal::Fixed(_) => self.tracks[0].glm.objective(),
        };
        self.schedule.record(loss);
        if self.schedule.keeps_epoch() {
            self.best = models().cloned().collect();
        }
        Ok(status(&self.tracks[0].glm))
    }

    fn drop_unused(&mut self) {
        self.tracks.iter_mut().for_each(|track| track.glm.drop_unused());
    }

    fn add_columns(&mut self) -> Result<Option<Stop>> {
        if self.round == 0 {
            let best_score = self.add_features()?;
            self.schedule.start(best_score);
            self.lower_price();
        } else if self.schedule.is_over() {
            return Ok(Some(Stop::Converged));
        } else {
            self.lower_price();
            self.add_features()?;
        }
        self.round += 1;
        Ok(None)
    }
}

/// The value is what the features save on the objective; the upper bound adds the duality gap.
pub fn status(glm: &Glm) -> Status {
    let value = glm.null_loss() - glm.objective();
    Status {
        value,
        lower: value,
        upper: (value + glm.duality_gap()).min(glm.null_loss()),
        columns: glm.terms().len(),
        columns_used: glm.n_used(),
    }
}
