//! The losses of ordered levels and of times to an event, against their textbook forms.

use std::sync::Arc;

use prl_rs::concordance::concordance;
use prl_rs::data::{Answers, Labels, Share, Spell, Targets};
use prl_rs::loss::{Loss, LossSetting};
use prl_rs::runtime::rng;
use rand::RngExt;

const N_ROWS: usize = 60;
/// In each of two strata. They are few, so that events tie.
const N_TIMES: u32 = 8;

fn draws(seed: u64, range: std::ops::Range<f64>) -> Vec<f64> {
    let rng = &mut rng::stream(seed, 7);
    (0..N_ROWS).map(|_| rng.random_range(range.clone())).collect()
}

fn levels(seed: u64, count: u32) -> Vec<u32> {
    draws(seed, 0.0..f64::from(count)).into_iter().map(|level| level as u32).collect()
}

/// Half of them enter late, and a few are never at risk.
fn spells(seed: u64) -> Vec<Spell> {
    let rng = &mut rng::stream(seed, 8);
    let spell = |row: usize| {
        let (start, length) = (N_TIMES * (row as u32 % 2), rng.random_range(0..=N_TIMES));
        let first = if rng.random_bool(0.5) { 0 } else { rng.random_range(0..=length) };
        let has_event = first < length && rng.random_bool(0.7);
        Spell { first: start + first, end: start + length, has_event, count: 1.0 }
    };
    (0..N_ROWS).map(spell).collect()
}

fn ordinal(levels: &[u32], masses: &[f64]) -> Arc<dyn Loss> {
    let targets = Targets::Levels { levels: levels.to_vec(), masses: masses.to_vec() };
    LossSetting::new("ordinal", 0.0).unwrap().on(targets).unwrap()
}

fn cox(spells: &[Spell], masses: &[f64]) -> Arc<dyn Loss> {
    let targets = Targets::Spells { spells: spells.to_vec(), masses: masses.to_vec() };
    LossSetting::new("cox", 0.0).unwrap().on(targets).unwrap()
}

fn value(loss: &dyn Loss, scores: &[f64]) -> f64 {
    loss.value(&loss.score(vec![scores.to_vec()]))
}

fn slow_ordinal(levels: &[u32], masses: &[f64], scores: &[f64], cuts: &[f64]) -> f64 {
    let of_row = |row: usize| {
        let up_to = |level: usize| {
            cuts.get(level).map_or(1.0, |cut| 1.0 / (1.0 + (scores[row] - cut).exp()))
        };
        let level = levels[row] as usize;
        -masses[row] * (up_to(level) - level.checked_sub(1).map_or(0.0, up_to)).ln()
    };
    (0..N_ROWS).map(of_row).sum::<f64>() / masses.iter().sum::<f64>()
}

fn is_at_risk(spell: &Spell, time: usize) -> bool {
    (spell.first..spell.end).contains(&(time as u32))
}

/// Minus Efron's log partial likelihood for each unit of mass, with a term for every tied subject.
fn slow_cox(spells: &[Spell], masses: &[f64], scores: &[f64]) -> f64 {
    let mut sum = 0.0;
    for time in 0..2 * N_TIMES as usize {
        let tied = || (0..N_ROWS).filter(|&row| spells[row].event() == Some(time));
        let risk = |row: usize| masses[row] * scores[row].exp();
        let all: f64 = (0..N_ROWS).filter(|&row| is_at_risk(&spells[row], time)).map(risk).sum();
        let count: f64 = tied().map(|row| spells[row].count).sum();
        let (mass, own): (f64, f64) = (tied().map(|row| masses[row]).sum(), tied().map(risk).sum());
        for gone in 0..count as usize {
            sum += mass / count * (all - gone as f64 / count * own).ln();
        }
        sum -= tied().map(|row| masses[row] * scores[row]).sum::<f64>();
    }
    sum / masses.iter().sum::<f64>()
}

#[test]
fn the_ordinal_loss_is_the_log_loss_at_cut_points_that_no_move_improves() {
    for (seed, count) in [(0, 2), (1, 3), (2, 5), (3, 9)] {
        let (levels, masses) = (levels(seed, count), draws(seed + 10, 0.1..3.0));
        let mut scores = draws(seed + 20, -2.0..2.0);
        scores.iter_mut().zip(&levels).for_each(|(score, &level)| *score += f64::from(level));
        let loss = ordinal(&levels, &masses);
        let scored = loss.score(vec![scores.clone()]);
        let best = slow_ordinal(&levels, &masses, &scores, &scored.baseline);
        assert_eq!(scored.baseline.len(), count as usize - 1);
        assert!((loss.value(&scored) - best).abs() < 1e-10);
        for (at, change) in (0..scored.baseline.len()).flat_map(|at| [(at, -1e-4), (at, 1e-4)]) {
            let mut cuts = scored.baseline.clone();
            cuts[at] += change;
            assert!(slow_ordinal(&levels, &masses, &scores, &cuts) > best);
        }
    }
}

#[test]
fn a_level_without_mass_is_judged_as_its_neighbour() {
    let (levels, scores) = (levels(0, 5), draws(1, -2.0..2.0));
    let masses: Vec<f64> = levels.iter().map(|&level| f64::from(level % 2)).collect();
    let merged: Vec<u32> = levels.iter().map(|&level| u32::from(level > 2)).collect();
    let (sparse, plain) = (ordinal(&levels, &masses), ordinal(&merged, &masses));
    let (one, other) = (sparse.score(vec![scores.clone()]), plain.score(vec![scores]));
    assert_eq!(one.baseline.len(), 1);
    assert!((0..N_ROWS).all(|row| sparse.on_cell(&one, row) == plain.on_cell(&other, row)));
}

#[test]
fn the_cox_loss_is_efrons_up_to_a_constant() {
    // The last has more tied subjects than the loss has terms.
    for (seed, most_subjects, tolerance) in
        [(0, 1, 1e-10), (1, 1, 1e-10), (2, 4, 1e-10), (3, 900, 1e-4)]
    {
        let (mut spells, masses) = (spells(seed), draws(seed + 10, 0.1..3.0));
        for (spell, count) in spells.iter_mut().zip(levels(seed, most_subjects)) {
            spell.count = f64::from(count + 1);
        }
        let (loss, zeros) = (cox(&spells, &masses), vec![0.0; N_ROWS]);
        let scores = draws(seed + 20, -2.0..2.0);
        let slow = slow_cox(&spells, &masses, &scores) - slow_cox(&spells, &masses, &zeros);
        assert!((value(&*loss, &scores) - value(&*loss, &zeros) - slow).abs() < tolerance);
    }
}

#[test]
fn the_cox_baseline_is_breslows_even_beside_a_stratum_of_far_higher_risk() {
    let (spells, masses, mut scores) = (spells(0), draws(1, 0.1..3.0), draws(2, -2.0..2.0));
    scores.iter_mut().skip(1).step_by(2).for_each(|score| *score += 50.0);
    let loss = cox(&spells, &masses);
    let mean: f64 = loss.masses().iter().zip(&scores).map(|(mass, score)| mass * score).sum();
    for (time, hazard) in loss.score(vec![scores.clone()]).baseline.into_iter().enumerate() {
        let rows = || (0..N_ROWS).filter(|&row| is_at_risk(&spells[row], time));
        let risk: f64 = rows().map(|row| masses[row] * (scores[row] - mean).exp()).sum();
        let tied = rows().filter(|&row| spells[row].event() == Some(time));
        let events: f64 = tied.map(|row| masses[row]).sum();
        assert!((hazard * risk - events).abs() < 1e-9);
    }
}

fn both(seed: u64) -> [Arc<dyn Loss>; 2] {
    let masses = draws(seed + 10, 0.1..3.0);
    [ordinal(&levels(seed, 4), &masses), cox(&spells(seed), &masses)]
}

#[test]
fn gradients_are_the_derivatives_curvatures_bound_theirs_and_a_shift_changes_nothing() {
    const STEP: f64 = 1e-2;
    for loss in (0..3).flat_map(both) {
        let scores = draws(30, -2.0..2.0);
        let scored = loss.score(vec![scores.clone()]);
        let (gradients, curvatures) = (loss.gradients(&scored, 0), loss.curvatures(&scored, 0));
        for row in 0..N_ROWS {
            let moved = |by: f64| {
                let mut scores = scores.clone();
                scores[row] += by;
                value(&*loss, &scores)
            };
            let gradient = (moved(-STEP) - moved(STEP)) / (2.0 * STEP);
            let curvature = (moved(STEP) - 2.0 * moved(0.0) + moved(-STEP)) / STEP.powi(2);
            assert!((f64::from(gradients[row]) - gradient).abs() < 1e-6);
            assert!(f64::from(curvatures[row]) > curvature - 1e-6);
        }
        let shifted: Vec<f64> = scores.iter().map(|score| score + 500.0).collect();
        assert!((value(&*loss, &shifted) - loss.value(&scored)).abs() < 1e-9);
    }
}

#[test]
fn an_imitation_is_least_at_the_scores_that_it_imitates() {
    for loss in both(0) {
        let scores = draws(30, -2.0..2.0);
        let imitation = loss.imitating(&loss.score(vec![scores.clone()]));
        let scored = imitation.score(vec![scores.clone()]);
        assert!(imitation.gradients(&scored, 0).iter().all(|&slope| slope == 0.0));
        for seed in 0..5 {
            let changes = draws(seed, -0.1..0.1);
            let near: Vec<f64> = scores.iter().zip(changes).map(|(a, b)| a + b).collect();
            assert!(value(&*imitation, &near) > imitation.value(&scored));
        }
    }
}

#[test]
fn a_held_out_row_loses_least_near_its_true_log_hazard_ratio() {
    const LONG: usize = 4000;
    let rng = &mut rng::stream(0, 9);
    let truth: Vec<f64> = (0..LONG).map(|_| rng.random_range(-1.5..1.5)).collect();
    let times: Vec<f64> = truth.iter().map(|own| -rng.random::<f64>().ln() / own.exp()).collect();
    let spell = |time: &f64| {
        let end = times.iter().filter(|&other| other <= time).count() as u32;
        Spell { first: 0, end, has_event: true, count: 1.0 }
    };
    let masses: Vec<f64> = (0..LONG).map(|row| (row % 2) as f64).collect();
    let loss = cox(&Vec::from_iter(times.iter().map(spell)), &masses);
    let held_out = |factor: f64| {
        let scored = loss.score(vec![truth.iter().map(|own| factor * own).collect()]);
        (0..LONG).step_by(2).map(|row| loss.on_cell(&scored, row)).sum::<f64>()
    };
    assert!(held_out(1.0) < held_out(0.8).min(held_out(1.2)));
}

#[test]
fn rows_of_one_level_or_without_events_have_no_loss_and_wild_scores_a_finite_one() {
    let (ones, scores) = (vec![1.0; N_ROWS], draws(0, -2.0..2.0));
    let censored = spells(0).into_iter().map(|spell| Spell { has_event: false, ..spell });
    for loss in [ordinal(&[3; N_ROWS], &ones), cox(&Vec::from_iter(censored), &ones)] {
        assert!(value(&*loss, &scores) < 1e-12);
    }
    for loss in both(0) {
        let scored = loss.score(vec![draws(1, -1e4..1e4)]);
        assert!(loss.value(&scored).is_finite());
        assert!(loss.gradients(&scored, 0).iter().all(|gradient| gradient.is_finite()));
    }
}

#[test]
fn merged_spells_count_their_subjects_and_a_fold_counts_its_own() {
    let (given, ones) = ([Spell { first: 0, end: 1, has_event: true, count: 1.0 }; 4], [1.0; 4]);
    let labels = Labels::plain(Answers::Spells(&given), 1, &ones);
    let merged = Targets::gather(labels, 1, (0..4).map(|row| (row, 0, 1.0))).unwrap();
    let fold = merged.with_shares([Share { cell: 0, mass: 3.0 }].iter());
    for (targets, count) in [(merged, 4.0), (fold, 3.0)] {
        assert!(matches!(targets, Targets::Spells { spells, .. } if spells[0].count == count));
    }
}

#[test]
fn answers_that_would_index_out_of_range_are_refused() {
    let is_refused = |answers: Answers| Labels::plain(answers, 1, &[1.0]).check(1).is_err();
    let spell = |first, end| [Spell { first, end, has_event: true, count: 1.0 }];
    assert!(!is_refused(Answers::Spells(&spell(0, 1))) && !is_refused(Answers::Levels(&[1], 2)));
    assert!(is_refused(Answers::Levels(&[2], 2)));
    for (first, end) in [(0, 0), (1, 1), (0, 2)] {
        assert!(is_refused(Answers::Spells(&spell(first, end))));
    }
}

#[test]
fn concordance_is_that_of_all_pairs() {
    for seed in 0..10 {
        let (spells, mut weights) = (spells(seed), draws(seed + 10, 0.1..3.0));
        weights.iter_mut().step_by(7).for_each(|weight| *weight = 0.0);
        let scores: Vec<f64> = levels(seed + 20, 6).into_iter().map(f64::from).collect();
        let (mut right, mut pairs) = (0.0, 0.0);
        for (a, b) in (0..N_ROWS).flat_map(|a| (0..N_ROWS).map(move |b| (a, b))) {
            let Some(time) = spells[a].event() else { continue };
            if is_at_risk(&spells[b], time) && spells[b].event() != Some(time) {
                let lead = (scores[a] - scores[b]).clamp(-1.0, 1.0);
                right += weights[a] * weights[b] * (1.0 + lead) / 2.0;
                pairs += weights[a] * weights[b];
            }
        }
        assert!((concordance(&spells, &weights, &scores) - right / pairs).abs() < 1e-12);
    }
}
