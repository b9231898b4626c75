//! The one training loop: the paper's Algorithm 2.

use crate::runtime::error::Result;
use crate::runtime::watch::{Epoch, Stop, Watch};

/// A solved restricted game.
#[derive(Clone, Copy, Debug, Default)]
pub struct Status {
    /// Its value.
    pub value: f64,
    /// What the model guarantees.
    pub lower: f64,
    /// The most that the columns at hand could give.
    pub upper: f64,
    /// Columns at hand.
    pub columns: usize,
    /// Columns with weight.
    pub columns_used: usize,
}

/// The steps of the paper's Algorithm 2.
pub trait Game {
    /// Solves the game on the columns at hand.
    fn solve(&mut self) -> Result<Status>;

    /// Gives up the columns that the solution does not use.
    fn drop_unused(&mut self);

    /// Brings in new columns, or says why the fit is over.
    fn add_columns(&mut self) -> Result<Option<Stop>>;
}

impl Status {
    /// As an entry of the history, at this moment.
    pub fn in_epoch(self, number: usize, watch: &Watch) -> Epoch {
        let Self { value, lower, upper, columns, columns_used } = self;
        Epoch { number, value, lower, upper, columns, columns_used, seconds: watch.seconds() }
    }
}

/// Plays epochs until the game or the watch says stop. There is always at least one.
pub fn train(game: &mut dyn Game, max_epochs: usize, watch: &Watch) -> Result<(Vec<Epoch>, Stop)> {
    let mut history = Vec::new();
    game.add_columns()?;
    let stop = loop {
        let number = history.len() + 1;
        let epoch = game.solve()?.in_epoch(number, watch);
        history.push(epoch);
        watch.report(epoch);

        if let Some(stop) = watch.stop().or((number >= max_epochs).then_some(Stop::MaxEpochs)) {
            break stop;
        }
        game.drop_unused();
        let verdict = game.add_columns()?;
        // A search that was cut short proves nothing.
        if let Some(stop) = watch.stop().or(verdict) {
            break stop;
        }
    };
    Ok((history, stop))
}
