"""How well predicted rankings agree with true ones."""

from typing import Any

import numpy as np
from sklearn.pipeline import Pipeline

from prl_rs import _rankings, _targets

__all__ = ["kendall_tau", "kendall_tau_scorer"]


def kendall_tau(y_true: Any, y_pred: Any, *, sample_weight: Any = None) -> float:
    """The mean over rows of Kendall's tau-b: 1 for the same order, -1 for the reverse.

    Both tables have one column a label, and lower is better in both. Labels whose true rank is
    NaN are left out of their row, and so are rows whose true ranks order no pair. A prediction
    that ties all labels scores 0. The columns of two frames match by name.
    """
    true, names = _rankings.as_matrix(y_true, "y_true")
    predicted = _rankings.aligned(*_rankings.as_matrix(y_pred, "y_pred"), names)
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


def kendall_tau_scorer(estimator: Any, X: Any, y: Any, sample_weight: Any = None) -> float:
    """`kendall_tau` as a `scoring` for cross-validation and searches.

    The estimator may be any that predicts ranks. A ranker's labels and `unranked` are obeyed.
    """
    predicted, last = estimator.predict(X), estimator
    while isinstance(last, Pipeline) or hasattr(last, "best_estimator_"):
        last = last[-1] if isinstance(last, Pipeline) else last.best_estimator_
    if hasattr(last, "unranked"):
        labels = [str(label) for label in last.classes_.tolist()]
        y = _rankings.aligned(*_rankings.checked_ranks(y, last.unranked), labels)
    return kendall_tau(y, predicted, sample_weight=sample_weight)
