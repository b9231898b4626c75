//! The paths from root to leaf in a scikit-learn forest (the paper's section 6.3).

use rand::seq::IndexedRandom;

use super::{Found, Generator, Query};
use crate::data::{Dataset, Totals};
use crate::feature::{Condition, Feature, Test};
use crate::runtime::error::{Result, ensure};
use crate::runtime::parallel;
use crate::runtime::rng::Rng;

/// The node arrays of a fitted tree. Children come after their parent.
pub struct Tree {
    /// The left and right child of each node; negative in a leaf.
    pub children: Vec<(i64, i64)>,
    /// The column that each node tests.
    pub columns: Vec<i64>,
    /// A row goes left if its value, rounded to `f32`, is at most this.
    pub thresholds: Vec<f64>,
    /// Whether a missing value goes left.
    pub missing_left: Vec<bool>,
}

struct Routed<'a> {
    tree: &'a Tree,
    parents: Vec<usize>,
    leaves: Vec<usize>,
    /// The leaf of each training row.
    destinations: Vec<u32>,
}

/// One rule for each leaf.
pub struct Paths<'a> {
    data: &'a Dataset,
    trees: Vec<Routed<'a>>,
}

/// The greatest `f64` that a tree sends left. Copying the threshold would misroute the values
/// that round across it.
fn last_left(threshold: f64) -> f64 {
    let nearest = threshold as f32;
    let below = if f64::from(nearest) > threshold { nearest.next_down() } else { nearest };
    let halfway = (f64::from(below) + f64::from(below.next_up())) / 2.0;
    if halfway as f32 <= below { halfway } else { halfway.next_down() }
}

impl<'a> Routed<'a> {
    fn new(tree: &'a Tree, data: &Dataset) -> Result<Self> {
        let size = tree.children.len();
        let lengths = [tree.columns.len(), tree.thresholds.len(), tree.missing_left.len()];
        ensure!(size > 0 && lengths == [size; 3], "a tree of the forest is malformed");
        let (mut parents, mut leaves) = (vec![0; size], Vec::new());
        for (node, &(left, right)) in tree.children.iter().enumerate() {
            if left < 0 {
                leaves.push(node);
                continue;
            }
            ensure!(
                [left, right].iter().all(|&child| (node + 1..size).contains(&(child as usize)))
                    && (tree.columns[node] as usize) < data.table.n_columns(),
                "a tree of the forest does not fit the columns of X"
            );
            (parents[left as usize], parents[right as usize]) = (node, node);
        }
        let route = |row: usize| {
            let mut node = 0;
            while let (left @ 0.., right) = tree.children[node] {
                let x = data.table.cell(row, tree.columns[node] as usize);
                let goes_left = if !x.is_finite() {
                    tree.missing_left[node]
                } else {
                    f64::from(x as f32) <= tree.thresholds[node]
                };
                node = if goes_left { left } else { right } as usize;
            }
            node as u32
        };
        Ok(Self { tree, parents, leaves, destinations: data.table.rows().map(route).collect() })
    }

    fn rule(&self, mut node: usize, data: &Dataset) -> Feature {
        let mut rule = Feature::default();
        while node != 0 {
            let parent = self.parents[node];
            let left = self.tree.children[parent].0 as usize == node;
            let (column, cut) =
                (self.tree.columns[parent] as usize, last_left(self.tree.thresholds[parent]));
            let categories = data.columns[column].n_categories();
            let test = match (left, categories > 0 || cut.is_infinite()) {
                (true, false) => Test::at_most(cut),
                (false, false) => Test::above(cut, false),
                (true, true) => {
                    Test::NotIn((0..categories).filter(|&code| f64::from(code) > cut).collect())
                }
                (false, true) => {
                    Test::In((0..categories).filter(|&code| f64::from(code) > cut).collect())
                }
            };
            rule = rule.and(Condition {
                column,
                test,
                missing: self.tree.missing_left[parent] == left,
            });
            node = parent;
        }
        rule
    }
}

impl<'a> Paths<'a> {
    /// The leaves of `trees`.
    pub fn new(data: &'a Dataset, trees: &'a [Tree]) -> Result<Self> {
        let routed = parallel::map(trees.len(), |k| Routed::new(&trees[k], data));
        Ok(Self { data, trees: routed.into_iter().collect::<Result<_>>()? })
    }
}

impl Generator for Paths<'_> {
    fn draw(&self, rng: &mut Rng) -> Option<Feature> {
        let routed = self.trees.choose(rng)?;
        Some(routed.rule(*routed.leaves.choose(rng)?, self.data))
    }

    fn search(&self, query: &Query, _rng: &mut Rng) -> Found {
        let mut found = Found { candidates: Vec::new(), exhaustive: true };
        for routed in &self.trees {
            let mut by_node = vec![Totals::default(); routed.parents.len()];
            for (row, &leaf) in routed.destinations.iter().enumerate() {
                by_node[leaf as usize] += query.row(row);
            }
            for &leaf in &routed.leaves {
                let totals = by_node[leaf];
                if query.pricing.rule_score(totals, 1.0) > found.bar(query) {
                    let rule = routed.rule(leaf, self.data);
                    // "Or missing" is on half of all branches, and mostly simplifies away.
                    let score = query.pricing.rule_score(totals, rule.degree().max(1) as f64);
                    if query.allows(&rule, totals.gradient) {
                        found.offer_rule(query, score, rule);
                    }
                }
            }
        }
        found
    }
}
