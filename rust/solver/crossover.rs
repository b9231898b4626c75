//! From a rough solution to an exact one, by the parametric self-dual simplex method.
//!
//! The rough strategies solve a slightly different game exactly, on the guessed support. That game
//! is moved towards the true one, and a line joins or leaves the support whenever a probability or
//! a slack would turn negative. The better the guess, the fewer such pivots there are.
//!
//! Only the likeliest lines take part, until the solution proves that others must. The tableau's
//! first row and column are a border of -1, so that at first it says
//!
//! ```text
//! -1 = -Σq        row slacks = M q - value
//! ```
//!
//! and, read by columns with the opposite sign, the same of the row player.

use super::guess::Guess;
use super::path::{MIN_PIVOT, Path, TOLERANCE, VALUE};
use super::tableau::{Indexed, Tableau};
use super::{Problem, Support};
use crate::kernels::dense;
use crate::runtime::cancel::checkpoint;
use crate::runtime::error::{Result, reserve};

/// Lines of each player that take part from the start, beyond the guessed support.
const SPARE_LINES: usize = 96;
/// The most lines of each player that join at a time.
const NEWCOMERS: usize = 64;

/// What a row or a column of the tableau stands for.
#[derive(Clone, Copy)]
enum Line {
    /// A row of the game. It is in play while it heads a column of the tableau.
    Row(usize),
    /// A column of the game. It is in play while it heads a row of the tableau.
    Column(usize),
    /// The value for one player, and the sum of the probabilities for the other.
    Border,
}

/// A number for each row and each column of the game.
pub struct ByLine {
    pub rows: Vec<f64>,
    pub columns: Vec<f64>,
}

pub struct Crossover<'a> {
    problem: &'a Problem<'a>,
    /// Brings the payoffs to unit size.
    scale: f64,
    tableau: Tableau,
    row_heads: Vec<Line>,
    column_heads: Vec<Line>,
    /// Has a variable for each row of the tableau.
    maximiser: Path,
    /// Has a variable for each column of the tableau.
    minimiser: Path,
    pub n_pivots: u64,
}

impl<'a> Crossover<'a> {
    /// Starts from the support of `guess`. The game has no caps, and a payoff other than zero.
    pub fn new(problem: &'a Problem<'a>, guess: &Guess) -> Result<Self> {
        let matrix = problem.matrix;
        let (least, most) = matrix.extremes();
        let scale = 1.0 / most.max(-least);
        let n_likely = guess.size + SPARE_LINES;
        let rows = &guess.rows.order[..n_likely.min(matrix.n_rows())];
        let columns = &guess.columns.order[..n_likely.min(matrix.n_columns())];
        reserve::<f64>(rows.len() as u128 * columns.len() as u128, "the simplex tableau")?;

        let mut entries = vec![vec![-1.0; columns.len() + 1]; rows.len() + 1];
        entries[0][0] = 0.0;
        // A few columns at a time stay in the cache while all rows are picked from them.
        const TILE: usize = 16;
        for (first, tile) in (1..).step_by(TILE).zip(columns.chunks(TILE)) {
            checkpoint();
            for (line, &i) in entries[1..].iter_mut().zip(rows) {
                for (entry, &j) in line[first..].iter_mut().zip(tile) {
                    *entry = scale * matrix.get(i, j);
                }
            }
        }
        let heads = |lines: &[usize], kind: fn(usize) -> Line| {
            [Line::Border].into_iter().chain(lines.iter().copied().map(kind)).collect()
        };
        let mut crossover = Self {
            problem,
            scale,
            tableau: Tableau::new(entries),
            row_heads: heads(rows, Line::Row),
            column_heads: heads(columns, Line::Column),
            maximiser: Path::default(),
            minimiser: Path::default(),
            n_pivots: 0,
        };
        crossover.bring_into_play(guess.size);
        crossover.start_from(guess);
        Ok(crossover)
    }

    /// Both players' weights, unless time runs out or rounding leaves no way on. Rounding may
    /// also have spoilt them, so the caller must check.
    pub fn solve(&mut self) -> Option<ByLine> {
        loop {
            self.follow_path()?;
            let weights = self.weights();
            let slacks = self.slacks(&weights);
            if !self.admit_newcomers(&slacks) {
                self.correct_rounding(&weights, &slacks);
                return Some(self.weights());
            }
            self.restart();
        }
    }

    pub fn support(&self) -> Support {
        Support {
            rows: self.column_heads.iter().filter_map(Line::row).collect(),
            columns: self.row_heads.iter().filter_map(Line::column).collect(),
        }
    }

    /// Exchanges the first `size` rows with the first `size` columns, as far as they are independent.
    fn bring_into_play(&mut self, size: usize) {
        // The border's two exchanges come first. Their pivots are 1 in size, whatever the game.
        self.exchange(self.tableau.row(VALUE), self.tableau.column(0));
        self.exchange(self.tableau.row(0), self.tableau.column(VALUE));
        let mut free: Vec<usize> = (2..=size).collect();
        for i in (2..=size).take_while(|_| self.problem.watch.stop().is_none()) {
            let row = self.tableau.row(i);
            let sizes = free.iter().map(|&j| row.entries[j].abs()).enumerate();
            let largest = sizes.max_by(|a, b| a.1.total_cmp(&b.1));
            if let Some((slot, _)) = largest.filter(|&(_, size)| size > MIN_PIVOT) {
                self.exchange(row, self.tableau.column(free.swap_remove(slot)));
            }
        }
    }

    fn start_from(&mut self, Guess { rows, columns, .. }: &Guess) {
        let of_maximiser = self.row_heads.iter().map(|head| match *head {
            Line::Row(i) => self.scale * rows.distances[i],
            Line::Column(j) => columns.shares[j],
            Line::Border => 0.0,
        });
        let of_minimiser = self.column_heads.iter().map(|head| match *head {
            Line::Row(i) => rows.shares[i],
            Line::Column(j) => self.scale * columns.distances[j],
            Line::Border => 0.0,
        });
        self.maximiser.start_near(of_maximiser.collect());
        self.minimiser.start_near(of_minimiser.collect());
        let negated = |line: Indexed| line.entries.iter().map(|entry| -entry).collect();
        self.maximiser.end = negated(self.tableau.column(VALUE));
        self.minimiser.end = negated(self.tableau.row(VALUE));
    }

    /// Pivots until the game among the lines that take part is solved.
    fn follow_path(&mut self) -> Option<()> {
        let n_lines = (self.row_heads.len() + self.column_heads.len()) as u64;
        let max_pivots = self.n_pivots + 4 * n_lines;
        while self.n_pivots < max_pivots && self.problem.watch.stop().is_none() {
            let (row_share, i) = self.maximiser.first_to_vanish();
            let (column_share, j) = self.minimiser.first_to_vanish();
            let share = row_share.min(column_share);
            if share.is_infinite() {
                return Some(());
            }
            if share <= 0.0 {
                // A tie or a tiny pivot has left a variable at zero, where the path could cycle.
                self.restart();
                self.n_pivots += 1;
                continue;
            }
            self.maximiser.advance(share);
            self.minimiser.advance(share);
            let (row, column) = if row_share < column_share {
                let row = self.tableau.row(i);
                let j = self.minimiser.first_to_block(&row.entries, 1.0)?;
                (row, self.tableau.column(j))
            } else {
                let column = self.tableau.column(j);
                let i = self.maximiser.first_to_block(&column.entries, -1.0)?;
                (self.tableau.row(i), column)
            };
            self.maximiser.replace(row.index, &column.entries, -1.0);
            self.minimiser.replace(column.index, &row.entries, 1.0);
            self.exchange(row, column);
            self.n_pivots += 1;
        }
        None
    }

    fn restart(&mut self) {
        self.maximiser.restart();
        self.minimiser.restart();
    }

    fn exchange(&mut self, row: Indexed, column: Indexed) {
        std::mem::swap(&mut self.row_heads[row.index], &mut self.column_heads[column.index]);
        self.tableau.exchange(row, column);
    }

    /// The probabilities at the end of the path, without rounding dust.
    fn weights(&self) -> ByLine {
        let spread = |len, heads: &[Line], kind: fn(&Line) -> Option<usize>, path: &Path| {
            let mut weights = vec![0.0; len];
            for (head, &weight) in heads.iter().zip(&path.end) {
                if let Some(line) = kind(head).filter(|_| weight.abs() > 1e-14) {
                    weights[line] = weight;
                }
            }
            weights
        };
        let matrix = self.problem.matrix;
        ByLine {
            rows: spread(matrix.n_rows(), &self.column_heads, Line::row, &self.minimiser),
            columns: spread(matrix.n_columns(), &self.row_heads, Line::column, &self.maximiser),
        }
    }

    /// By how much each line does worse than the value, from the payoffs themselves.
    fn slacks(&self, weights: &ByLine) -> ByLine {
        let mut rows = self.problem.matrix.row_payoffs(&weights.columns);
        let mut columns = self.problem.matrix.column_payoffs(&weights.rows);
        rows.iter_mut().for_each(|row| *row = self.scale * *row - self.maximiser.end[VALUE]);
        for column in &mut columns {
            *column = self.minimiser.end[VALUE] - self.scale * *column;
        }
        ByLine { rows, columns }
    }

    /// Adds lines that beat the value to the tableau, and says whether there were any. A new
    /// line's payoffs against lines in play reach it through the exchanges, and the others directly.
    fn admit_newcomers(&mut self, slacks: &ByLine) -> bool {
        let heads = || self.row_heads.iter().chain(&self.column_heads);
        let rows = best_outsiders(&slacks.rows, heads().filter_map(Line::row));
        let columns = best_outsiders(&slacks.columns, heads().filter_map(Line::column));
        let Problem { matrix, watch, .. } = self.problem;
        for &i in rows.iter().take_while(|_| watch.stop().is_none()) {
            let payoff = |j| self.scale * matrix.get(i, j);
            let (of_rows, of_columns) = self.coefficients(Line::column, payoff);
            let mut entries = self.tableau.combination(&with_value(of_rows, -1.0));
            dense::add_scaled(&mut entries, 1.0, &of_columns);
            self.tableau.push_row(entries);
            self.row_heads.push(Line::Row(i));
            self.maximiser.end.push(slacks.rows[i]);
        }
        for &j in columns.iter().take_while(|_| watch.stop().is_none()) {
            let payoff = |i| self.scale * matrix.get(i, j);
            let (mut entries, of_columns) = self.coefficients(Line::row, payoff);
            let through_exchanges = self.tableau.times(&with_value(of_columns, -1.0));
            dense::add_scaled(&mut entries, -1.0, &through_exchanges);
            self.tableau.push_column(&entries);
            self.column_heads.push(Line::Column(j));
            self.minimiser.end.push(slacks.columns[j]);
        }
        !(rows.is_empty() && columns.is_empty())
    }

    /// For the tableau's rows and for its columns: `number` of the heads of one kind, else 0.
    fn coefficients(
        &self,
        kind: fn(&Line) -> Option<usize>,
        number: impl Fn(usize) -> f64,
    ) -> (Vec<f64>, Vec<f64>) {
        let of =
            |heads: &[Line]| heads.iter().map(|head| kind(head).map_or(0.0, &number)).collect();
        (of(&self.row_heads), of(&self.column_heads))
    }

    /// One round of iterative refinement. Lines in play should have no slack, and sums should be 1.
    fn correct_rounding(&mut self, weights: &ByLine, slacks: &ByLine) {
        let excess = |weights: &[f64]| weights.iter().sum::<f64>() - 1.0;
        let (_, of_rows) = self.coefficients(Line::row, |i| slacks.rows[i]);
        let change = self.tableau.times(&with_value(of_rows, -excess(&weights.columns)));
        dense::add_scaled(&mut self.maximiser.end, -1.0, &change);

        let (of_columns, _) = self.coefficients(Line::column, |j| slacks.columns[j]);
        let change = self.tableau.combination(&with_value(of_columns, excess(&weights.rows)));
        dense::add_scaled(&mut self.minimiser.end, 1.0, &change);
    }
}

impl Line {
    fn row(&self) -> Option<usize> {
        if let Self::Row(i) = *self { Some(i) } else { None }
    }

    fn column(&self) -> Option<usize> {
        if let Self::Column(j) = *self { Some(j) } else { None }
    }
}

fn with_value(mut numbers: Vec<f64>, value: f64) -> Vec<f64> {
    numbers[VALUE] = value;
    numbers
}

/// The lines with the most negative slacks, of those not `inside`.
fn best_outsiders(slacks: &[f64], inside: impl Iterator<Item = usize>) -> Vec<usize> {
    let mut slacks = slacks.to_vec();
    inside.for_each(|line| slacks[line] = 0.0);
    let mut lines: Vec<usize> =
        (0..slacks.len()).filter(|&line| slacks[line] < -TOLERANCE).collect();
    lines.sort_by(|&a, &b| slacks[a].total_cmp(&slacks[b]));
    lines.truncate(NEWCOMERS);
    lines
}
