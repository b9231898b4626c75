"""How the rules and decisions of two fits are compared."""

from typing import Any

import numpy as np

from prl_rs._model.model import Model
from prl_rs._types import Array, Floats

#: From this correlation on, one rule stands in for another. A rule and its opposite have 1.
ALIKE = 0.8
#: Rules that cover the same rows miss 1 only by rounding.
SAME = 1 - 1e-9


def centred(values: Floats, masses: Floats) -> Floats:
    """Such that sums of products are covariances."""
    return np.asarray((values - masses @ values) * np.sqrt(masses)[:, None])


def correlations(first: Floats, second: Floats, masses: Floats) -> Floats:
    """Without sign, between each column of `first` and each of `second`; 0 for a constant."""
    first, second = centred(first, masses), centred(second, masses)
    sizes = np.outer(np.linalg.norm(first, axis=0), np.linalg.norm(second, axis=0))
    return np.asarray(np.abs(first.T @ second) / np.where(sizes > 0, sizes, 1.0))


def decisions(model: Model, scores: Floats, toward: Any, cutoff: Any) -> Array | None:
    """One line a row. A regressor decides nothing without a cut-off."""
    if cutoff is not None:
        return model.task.reaches(scores, toward, cutoff)[:, None]
    if model.task.predicts == "number":
        return None
    return model.task.predict(scores).reshape(len(scores), -1)
