"""How well predicted rankings agree with true ones.

`kendall_tau_scorer` is `kendall_tau` as a `scoring` for cross-validation and searches.
"""

from typing import Any

import numpy as np
from sklearn.metrics import make_scorer

from prl_rs import _rankings, _targets

__all__ = ["kendall_tau", "kendall_tau_scorer"]


def kendall_tau(y_true: Any, y_pred: Any, *, sample_weight: Any = None) -> float:
    """The mean over rows of Kendall's tau-b: 1 for the same order, -1 for the reverse.

    Both tables have one column a label, and lower is better in both. Labels whose true rank is
    NaN are left out of their row, and so are rows whose true ranks order no pair. A prediction
    that ties all labels scores 0.
    """
    true, predicted = (
        _rankings.as_matrix(y_true, "y_true")[0],
        _rankings.as_matrix(y_pred, "y_pred")[0],
    )
    if true.shape != predicted.shape:
        raise ValueError(f"y_true has shape {true.shape}, but y_pred has {predicted.shape}")
    if (unknown := np.isnan(predicted) & ~np.isnan(true)).any():
        raise ValueError(
            f"y_pred is NaN in row {np.argwhere(unknown)[0, 0]}, where y_true is known"
        )
    predicted = np.where(np.isnan(true), np.nan, predicted)
    agreement, true_pairs, predicted_pairs = np.zeros((3, len(true)))
    for label in range(1, true.shape[1]):
        ours, theirs = (
            (x[:, :label] > x[:, [label]]).astype(np.int8) - (x[:, :label] < x[:, [label]])
            for x in (true, predicted)
        )
        agreement += (ours * theirs).sum(axis=1)
        true_pairs += np.count_nonzero(ours, axis=1)
        predicted_pairs += np.count_nonzero(theirs, axis=1)
    weights = _targets.weights_of(sample_weight, len(true)) * (true_pairs > 0)
    if not weights.any():
        raise ValueError("no row of y_true prefers one label to another")
    taus = agreement / np.sqrt(np.maximum(true_pairs * predicted_pairs, 1))
    return float(np.average(taus, weights=weights))


kendall_tau_scorer = make_scorer(kendall_tau)
