"""What a change to the tuning values of rust/fit/tuning.rs does, without a new build.

It reads only synthetic tables and the sets that are for tuning, on splits that no other benchmark
uses. For example: python benches/tuning.py rules "" "fee=2" "pooling=2 most_knots=16"
"""

import argparse
from collections.abc import Callable
from functools import partial
from typing import Any
from unittest import mock

import numpy as np
import pandas as pd
import synthetic
import tables
from prl_rs import PRLClassifier, PRLRanker, PRLRegressor
from prl_rs._fit import settings
from prl_rs.generators import Ramps
from sklearn.datasets import make_friedman1
from tables import MORE_CLASSES, REGRESSION, TWO_CLASSES, Contender

FIRST_SEED = 100


def on_tables(
    suite: str, estimator: Any, n_seeds: int, measure: Any = tables.trial, **params: Any
) -> pd.DataFrame:
    contender = Contender(partial(estimator, n_jobs=1, random_state=0, **params))
    figures = {}
    for table in tables.of_suite(suite):
        if table.is_for_tuning:
            seeds = range(FIRST_SEED, FIRST_SEED + n_seeds)
            trials = [measure(contender, table, seed) for seed in seeds]
            figures[table.name] = pd.DataFrame(trials).mean()
    return pd.DataFrame(figures).T


def on_truths(n_seeds: int, **params: Any) -> pd.DataFrame:
    """The share of fits whose length is right."""

    def length(X: Any, y: Any) -> int:
        return len(PRLClassifier(n_jobs=1, **params).fit(X, y).rules_)

    seeds = range(FIRST_SEED, FIRST_SEED + 4 * n_seeds)
    shares = {}
    for name in synthetic.NOISE:
        shares[name] = np.mean([length(*synthetic.coin_flips(name, seed)) == 0 for seed in seeds])
    for n_rows in (1000, 4000):
        for make, spare in ((synthetic.noisy_rules, 2), (synthetic.clean_rules, 0)):
            extra = [length(*make(2 + seed % 4, n_rows, seed)) - 2 - seed % 4 for seed in seeds]
            shares[f"{make.__name__}, {n_rows}"] = np.mean([0 <= k <= spare for k in extra])
        fits = (PRLClassifier(n_jobs=1).fit(*synthetic.additive(n_rows, seed)) for seed in seeds)
        shares[f"additive, {n_rows}"] = np.mean([not synthetic.joint_rules(fit) for fit in fits])
    return 100 * pd.DataFrame({"right": shares})


def on_rankings(n_seeds: int, **params: Any) -> pd.DataFrame:
    """Labels whose scores are Friedman's function of different columns, with noise."""
    figures = {}
    for n_rows, n_labels, noise in [(200, 6, 1), (500, 4, 0), (500, 10, 3), (2000, 4, 15)]:
        trials = []
        for seed in range(FIRST_SEED, FIRST_SEED + n_seeds):
            X, _ = make_friedman1(3 * n_rows, 12, random_state=seed)
            a, b, c, d, e = (np.roll(X, -shift, axis=1)[:, :n_labels] for shift in range(5))
            scores = 10 * np.sin(np.pi * a * b) + 20 * (c - 0.5) ** 2 + 10 * d + 5 * e
            scores += noise * np.random.default_rng(seed).normal(size=scores.shape)
            ranks = (-scores).argsort(axis=1).argsort(axis=1) + 1
            model = PRLRanker(n_jobs=1, **params).fit(X[:n_rows], ranks[:n_rows])
            tau = 100 * model.score(X[n_rows:], ranks[n_rows:])
            trials.append({"tau": tau, "terms": len(model.rules_)})
        figures[f"{n_rows} x {n_labels} labels, noise {noise}"] = pd.DataFrame(trials).mean()
    return pd.DataFrame(figures).T


def _first_rows(n_rows: int) -> Any:
    return partial(tables.trial, n_rows=n_rows)


TRIALS: dict[str, Callable[..., pd.DataFrame]] = {
    "rules": partial(on_tables, TWO_CLASSES, PRLClassifier),
    "ramps": partial(on_tables, TWO_CLASSES, PRLClassifier, generator=Ramps()),
    "100-rows": partial(on_tables, TWO_CLASSES, PRLClassifier, measure=_first_rows(100)),
    "300-rows": partial(on_tables, TWO_CLASSES, PRLClassifier, measure=_first_rows(300)),
    "movement": partial(on_tables, TWO_CLASSES, PRLClassifier, measure=tables.movement),
    "ramp-movement": partial(
        on_tables, TWO_CLASSES, PRLClassifier, measure=tables.movement, generator=Ramps()
    ),
    "classes": partial(on_tables, MORE_CLASSES, PRLClassifier),
    "class-ramps": partial(on_tables, MORE_CLASSES, PRLClassifier, generator=Ramps()),
    "regression": partial(on_tables, REGRESSION, PRLRegressor),
    "ranking": on_rankings,
    "truths": on_truths,
}


def tuned(changes: str) -> Any:
    """A context in which each fit has these changes, written as "name=value name=value"."""
    pairs = (change.split("=") for change in changes.split())
    tuning = {name: float(value) for name, value in pairs}
    smooth = settings.smooth

    def with_tuning(*arguments: Any) -> Any:
        return smooth(*arguments) | {"tuning": tuning}

    return mock.patch.object(settings, "smooth", with_tuning)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("trial", choices=TRIALS)
    parser.add_argument("changes", nargs="*", default=[""], help="one argument for each variant")
    parser.add_argument("--seeds", type=int, default=4)
    parser.add_argument("--uncapped", action="store_true")
    arguments = parser.parse_intermixed_args()
    params = {"max_rules": None} if arguments.uncapped else {}
    for changes in arguments.changes:
        with tuned(changes):
            found = TRIALS[arguments.trial](n_seeds=arguments.seeds, **params)
        means = ", ".join(f"{name} {mean:.3f}" for name, mean in found.mean().items())
        each = " ".join(f"{figure:.1f}" for figure in found.iloc[:, 0])
        print(f"{changes or 'as built'}: {means}; each: {each}", flush=True)
