"""How well predicted rankings agree with true ones."""

from typing import Any

import numpy as np
from sklearn import get_config
from sklearn.pipeline import Pipeline
from sklearn.utils.metadata_routing import MetadataRequest

from prl_rs._data.matrices import aligned, as_matrix
from prl_rs._data.rows import weights_of
from prl_rs._tasks.ranks import checked_ranks
from prl_rs._types import Array, Floats

__all__ = ["kendall_tau", "kendall_tau_scorer"]


def kendall_tau(y_true: Any, y_pred: Any, *, sample_weight: Any = None) -> float:
    """The mean over rows of Kendall's tau-b: 1 for the same order, -1 for the reverse.

    Both tables have one column a label, and lower is better in both. Labels whose true rank is
    NaN are left out of their row, and so are rows whose true ranks order no pair. A prediction
    that ties all labels scores 0. The columns of two frames match by name.

    Parameters
    ----------
    y_true, y_pred : array-like of shape (rows, labels)
        True and predicted ranks.
    sample_weight : array-like, optional
        Each row's weight.

    Returns
    -------
    float
        From -1 to 1.

    Examples
    --------
    >>> from prl_rs.metrics import kendall_tau
    >>> round(kendall_tau([[1, 2, 3]], [[1, 3, 2]]), 2)
    0.33
    """
    true, names = as_matrix(y_true, "y_true")
    predicted, predicted_names = as_matrix(y_pred, "y_pred")
    predicted = aligned(predicted, predicted_names, names)
    if true.shape != predicted.shape:
        raise ValueError(f"y_true has shape {true.shape}, but y_pred has {predicted.shape}")
    if (unknown := np.isnan(predicted) & ~np.isnan(true)).any():
        raise ValueError(
            f"y_pred is NaN in row {np.argwhere(unknown)[0, 0]}, where y_true is known"
        )
    predicted = np.where(np.isnan(true), np.nan, predicted)
    agreement, true_pairs, predicted_pairs = np.zeros((3, len(true)))
    for label in range(1, true.shape[1]):
        true_order, predicted_order = _orders(true, label), _orders(predicted, label)
        agreement += (true_order * predicted_order).sum(axis=1)
        true_pairs += np.count_nonzero(true_order, axis=1)
        predicted_pairs += np.count_nonzero(predicted_order, axis=1)
    weights = weights_of(sample_weight, len(true)) * (true_pairs > 0)
    if not weights.any():
        raise ValueError("no row of y_true prefers one label to another")
    taus = agreement / np.sqrt(np.maximum(true_pairs * predicted_pairs, 1))
    return float(np.average(taus, weights=weights))


def _orders(ranks: Floats, label: int) -> Array:
    """For each earlier label, 1 if it ranks behind `label`, -1 if ahead, 0 if tied or unknown."""
    earlier, own = ranks[:, :label], ranks[:, [label]]
    return (earlier > own).astype(np.int8) - (earlier < own)


class _KendallTauScorer:
    """`kendall_tau` as a `scoring` for cross-validation and searches.

    The estimator may be any that predicts ranks. A ranker's labels and `unranked` are obeyed.
    With metadata routing it takes `sample_weight`, unless its `set_score_request` says otherwise.
    """

    # `make_scorer` cannot build this one, as its metrics never see the estimator.

    def __init__(self) -> None:
        self.__name__ = "kendall_tau_scorer"
        self._weight_request: bool | str | None = True

    def __call__(self, estimator: Any, X: Any, y: Any, sample_weight: Any = None) -> float:
        predicted = estimator.predict(X)
        true = _as_read_by(_innermost(estimator), y)
        return kendall_tau(true, predicted, sample_weight=sample_weight)

    def set_score_request(self, *, sample_weight: bool | str | None) -> "_KendallTauScorer":
        if not get_config()["enable_metadata_routing"]:
            raise RuntimeError(
                "set_score_request needs sklearn.set_config(enable_metadata_routing=True)"
            )
        self._routing(sample_weight)  # refuses what is not a request
        self._weight_request = sample_weight
        return self

    def get_metadata_routing(self) -> Any:
        return self._routing(self._weight_request)

    def _routing(self, weight_request: bool | str | None) -> Any:
        routing = MetadataRequest(owner=self.__name__)
        routing.score.add_request(param="sample_weight", alias=weight_request)
        return routing

    def _accept_sample_weight(self) -> bool:
        """Without metadata routing, scikit-learn asks this of each scorer in a dict."""
        return True

    def __repr__(self) -> str:
        return self.__name__


def _as_read_by(estimator: Any, ranks: Any) -> Any:
    """True ranks in a ranker's order of labels, with its meaning of NaN."""
    if not hasattr(estimator, "unranked"):
        return ranks
    positions, names = checked_ranks(ranks, estimator.unranked)
    labels = [str(label) for label in estimator.classes_.tolist()]
    return aligned(positions, names, labels)


def _innermost(estimator: Any) -> Any:
    if isinstance(estimator, Pipeline):
        return _innermost(estimator[-1])
    if hasattr(estimator, "best_estimator_"):
        return _innermost(estimator.best_estimator_)
    return estimator


kendall_tau_scorer = _KendallTauScorer()
