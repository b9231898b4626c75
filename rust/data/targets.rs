//! What is known about each row: its class, or preferences between labels.

use crate::error::{Result, try_vec};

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
}

/// The targets as the caller has them.
#[derive(Clone, Copy)]
pub struct Labels<'a> {
    /// The class of each row.
    pub classes: &'a [u32],
    /// The weight of each row; 0 leaves it out.
    pub weights: &'a [f64],
    /// The number of classes.
    pub n_labels: usize,
}

/// The targets of merged rows. Equal rows may differ in class, so each has a mass for every class.
#[derive(Clone)]
pub struct Targets {
    /// One vector a class, with one entry a row.
    pub by_class: Vec<Vec<f64>>,
}

impl Targets {
    /// Adds up `labels`, with input row `i` going to row `place(i)` of `n_rows`.
    pub fn gather(labels: Labels, n_rows: usize, place: impl Fn(usize) -> usize) -> Result<Self> {
        // One request for the whole, since the system would grant the parts one by one.
        drop(try_vec::<f64>(
            n_rows as u128 * labels.n_labels as u128,
            "the table of rows by classes",
        )?);
        let mut by_class = vec![vec![0.0; n_rows]; labels.n_labels];
        for (row, (&class, &weight)) in labels.classes.iter().zip(labels.weights).enumerate() {
            if weight > 0.0 {
                by_class[class as usize][place(row)] += weight;
            }
        }
        Ok(Self { by_class })
    }

    /// The number of classes.
    pub fn n_labels(&self) -> usize {
        self.by_class.len()
    }

    /// The weight of each row.
    pub fn row_masses(&self) -> Vec<f64> {
        let mut masses = vec![0.0; self.by_class[0].len()];
        for class in &self.by_class {
            masses.iter_mut().zip(class).for_each(|(sum, mass)| *sum += mass);
        }
        masses
    }

    /// The weight of each class.
    pub fn label_masses(&self) -> Vec<f64> {
        self.by_class.iter().map(|class| class.iter().sum()).collect()
    }

    /// The targets of `(row, factor)` pairs, each mass multiplied by its factor.
    pub fn reweighted(&self, rows: impl Iterator<Item = (usize, f64)> + Clone) -> Self {
        let pick =
            |class: &Vec<f64>| rows.clone().map(|(row, factor)| class[row] * factor).collect();
        Self { by_class: self.by_class.iter().map(pick).collect() }
    }

    /// Kessler's construction: a row's class beats each other class. Sorted by [`Preference::key`].
    pub fn preferences(&self) -> impl Iterator<Item = Preference> {
        let n_labels = self.n_labels() as u32;
        (0..self.by_class[0].len() as u32).flat_map(move |row| {
            let masses = (0..n_labels).map(move |c| (c, self.by_class[c as usize][row as usize]));
            masses.filter(|class| class.1 > 0.0).flat_map(move |(better, mass)| {
                let others = (0..n_labels).filter(move |&worse| worse != better);
                others.map(move |worse| Preference { row, better, worse, mass })
            })
        })
    }
}
