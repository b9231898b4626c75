//! Monte Carlo tree search with UCT (Kocsis and Szepesvári, 2006). The players take turns to
//! remove one item. A node is the pair of remaining sets, whatever the order of the removals.

use std::collections::HashMap;

use rand::RngExt;

use super::{Game, SIGNS};
use crate::runtime::error::Result;
use crate::runtime::rng::{self, Rng};

#[derive(Clone, Copy, Default)]
struct Node {
    visits: f64,
    total: f64,
}

/// The marginals of the sets on which the second half of the `playouts` ended.
pub fn tree_search(
    game: Game,
    playouts: usize,
    exploration: f64,
    rng: &mut Rng,
) -> Result<[Vec<f64>; 2]> {
    // A node's key is the exclusive or of the tags of what has been removed.
    let tag = |player: usize, item: usize| rng::mix(rng::mix(0, player as u64), item as u64);
    let mut nodes: HashMap<u64, Node> = HashMap::new();
    let mut marginals = game.choices.map(|choices| vec![0.0; choices.n]);
    for playout in 0..playouts {
        let mut left = game.choices.map(|choices| Vec::from_iter(0..choices.n));
        let (mut path, mut key, mut in_tree, mut turn) = (vec![0], 0, true, 0);
        while let Some(player) =
            [turn, 1 - turn].into_iter().find(|&p| left[p].len() > game.choices[p].size)
        {
            let options = &mut left[player];
            let mut pick = rng.random_range(0..options.len());
            if in_tree {
                let log_visits = nodes.get(&key).map_or(0.0, |node| node.visits.ln());
                let bound = |&at: &usize| {
                    nodes.get(&(key ^ tag(player, options[at]))).map_or(f64::INFINITY, |child| {
                        SIGNS[player] * child.total / child.visits
                            + exploration * (log_visits / child.visits).sqrt()
                    })
                };
                // The scan starts at a random option, so that it is chance that breaks ties.
                let bounds = (pick..options.len()).chain(0..pick).map(|at| (bound(&at), at));
                let best = bounds.fold((f64::NEG_INFINITY, pick), |best, next| {
                    if next.0 > best.0 { next } else { best }
                });
                (pick, in_tree) = (best.1, best.0.is_finite());
                key ^= tag(player, options[pick]);
                path.push(key);
            }
            options.swap_remove(pick);
            turn = 1 - player;
        }
        left.iter_mut().for_each(|items| items.sort_unstable());
        let payoff = game.play(&left[0], &left[1])?;
        for key in path {
            let node = nodes.entry(key).or_default();
            *node = Node { visits: node.visits + 1.0, total: node.total + payoff };
        }
        if playout >= playouts / 2 {
            for (marginals, items) in marginals.iter_mut().zip(&left) {
                items
                    .iter()
                    .for_each(|&item| marginals[item] += 1.0 / (playouts - playouts / 2) as f64);
            }
        }
    }
    Ok(marginals)
}
