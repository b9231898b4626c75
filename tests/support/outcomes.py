"""Ordered levels and times to an event that are drawn from a known score."""

import numpy as np
import pandas as pd
from prl_rs.rules import column

RULES = [column("dose") > 0.5, column("age").ramp(30, 70), column("ward") == "b"]
TRUE_WEIGHTS = np.array([0.9, 1.5, -0.7])


def patients(n, seed=0):
    """A table in which three columns of four matter, and its score."""
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(
        {
            "dose": rng.integers(1, 11, n) / 10,
            "age": rng.integers(18, 90, n),
            "ward": rng.choice(["a", "b", "c"], n, p=[0.5, 0.3, 0.2]),
            "idle": rng.normal(size=n).round(2),
        }
    )
    values = np.column_stack([X.dose > 0.5, np.interp(X.age, [30, 70], [0, 1]), X.ward == "b"])
    return X, values @ TRUE_WEIGHTS


def levels(score, seed=1, cuts=(-0.5, 0.7, 1.5, 3.0)):
    return np.digitize(score + np.random.default_rng(seed).logistic(size=len(score)), cuts)


def times(score, seed=1):
    """The hazard is `exp(score) / 100`, and about a third of the rows are censored."""
    rng = np.random.default_rng(seed)
    event, censoring = 100 * rng.exponential(np.exp(-score)), rng.uniform(0, 150, len(score))
    return pd.DataFrame({"event": event < censoring, "time": np.minimum(event, censoring)})


def weights_of(model):
    return np.array([rule.weights[0] for rule in model.rules_])


def errors_of(model, X, y, sample_weight=None, **follow_up):
    """Each row's gradients, and the standard errors of the weights."""
    target = model._known_target(y, sample_weight, len(X), **follow_up)
    gradients, information = target.information(model.transform(X), model._scores(X, None))
    return gradients, np.sqrt(np.linalg.inv(information).diagonal())
