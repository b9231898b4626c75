"""Tables whose truth is known: pure noise, a few true rules, and a sum of curves."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

CODES = [f"c{number}" for number in range(300)]
NOISE: dict[str, Callable[[np.random.Generator], pd.DataFrame]] = {
    "1,000 x 20 normal": lambda rng: pd.DataFrame(rng.normal(size=(1000, 20))),
    "1,000 x 8 yes/no": lambda rng: pd.DataFrame(rng.random((1000, 8)) < 0.5),
    "300 categories": lambda rng: pd.DataFrame({"code": rng.choice(CODES, 1000)}),
    "19 rows": lambda rng: pd.DataFrame(rng.normal(size=(19, 5))),
}


def coin_flips(name: str, seed: int) -> tuple[pd.DataFrame, np.ndarray]:
    rng = np.random.default_rng(seed)
    X = NOISE[name](rng)
    return X, rng.integers(0, 2, len(X))


def true_rules(n_rules: int, n_rows: int, seed: int) -> tuple[pd.DataFrame, np.ndarray, np.ndarray]:
    """Twelve columns, the values of rules of one or two conditions, and their weights."""
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(rng.normal(size=(n_rows, 12))).add_prefix("x")
    columns = iter(rng.permutation(12))
    values = np.ones((n_rows, n_rules), dtype=bool)
    for rule in range(n_rules):
        # Two single conditions could be written as one rule, and the truth would have no length.
        for _ in range(rng.integers(1, 3) if rule == 0 else 2):
            side, threshold = rng.choice([-1, 1]), rng.uniform(-0.5, 0.7)
            values[:, rule] &= side * X.iloc[:, next(columns)].to_numpy() > threshold
    return X, values, rng.choice([-1, 1], n_rules) * rng.uniform(1.5, 3.0, n_rules)


def noisy_rules(n_rules: int, n_rows: int, seed: int) -> tuple[pd.DataFrame, np.ndarray]:
    """Weighted rules, and logistic noise."""
    X, values, weights = true_rules(n_rules, n_rows, seed)
    score = values @ weights
    return X, score - score.mean() + np.random.default_rng([seed, 1]).logistic(size=n_rows) > 0


def clean_rules(n_rules: int, n_rows: int, seed: int) -> tuple[pd.DataFrame, np.ndarray]:
    """Whether any rule holds. Every one is needed, which a weighted sum would not ensure."""
    X, values, _ = true_rules(n_rules, n_rows, seed)
    return X, values.any(axis=1)


def additive_score(n_rows: int, seed: int) -> tuple[pd.DataFrame, np.ndarray]:
    """Two lines, a bend, a wave, a step and five levels, among twelve columns that correlate."""
    rng = np.random.default_rng(seed)
    numbers = rng.normal(size=(n_rows, 11)) + 0.5 * rng.normal(size=(n_rows, 1))
    X = pd.DataFrame(numbers).add_prefix("x")
    level = rng.integers(0, 5, n_rows)
    X["job"] = np.array(list("abcde"))[level]
    curves = X.x0 - 0.6 * X.x1 + 0.7 * X.x2.abs() + 0.6 * np.sin(2 * X.x3) + 0.8 * (X.x4 > 0.5)
    score = curves.to_numpy() + rng.normal(0, 0.5, 5)[level]
    return X, score - score.mean() + rng.logistic(size=n_rows)


def additive(n_rows: int, seed: int) -> tuple[pd.DataFrame, np.ndarray]:
    X, score = additive_score(n_rows, seed)
    return X, score > 0


def joint_rules(model: Any) -> list[str]:
    return [str(rule) for rule in model.rules_ if len(set(rule.columns)) > 1]
