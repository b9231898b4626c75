"""The estimator for rankings of labels."""

from dataclasses import KW_ONLY, replace
from functools import partial
from typing import Any

from prl_rs._data.matrices import aligned, as_matrix
from prl_rs._data.partitions import Arguments, collecting
from prl_rs._estimators.base import LabelEstimator
from prl_rs._parameters import PUBLIC_MODULE, with_parameters
from prl_rs._tasks.ranks import Preferences
from prl_rs._types import Array, Floats
from prl_rs.metrics import _as_read_by, kendall_tau


@with_parameters
class PRLRanker(LabelEstimator):
    """Weighted rules that score every label, so that the scores rank the labels for each row.

    It takes the parameters of `PRLClassifier` but `class_weight`, `monotonic_cst`, `max_points` and
    `offset_column`, and has its attributes and its ways to explain, save and deploy.
    `max_rules="auto"` is 15 a label.

    Parameters
    ----------
    unranked : {"unknown", "last"}, default="unknown"
        What NaN means in the ranks. "unknown" says nothing of that label. "last" puts it below all
        ranked labels, as in a top-k list.

    Attributes
    ----------
    classes_ : ndarray
        The labels, in the order of the columns of `predict`: the column names of the ranks, else
        their positions.

    Examples
    --------
    >>> from prl_rs import PRLRanker
    >>> km = [[1], [30]] * 20
    >>> ranks = [[1, 2, 3], [3, 2, 1]] * 20  # of walking, cycling and the train
    >>> PRLRanker().fit(km, ranks).predict([[30]]).tolist()
    [[3, 2, 1]]
    """

    __module__ = PUBLIC_MODULE
    _NAME = "PRLRanker"
    _TARGET = Preferences

    _: KW_ONLY
    unranked: str = "unknown"

    @collecting
    def fit(
        self, X: Any, y: Any, sample_weight: Any = None, *, groups: Any = None, offset: Any = None
    ) -> "PRLRanker":
        """Learn from ranks. Each pair of labels with different known ranks is one preference.

        Parameters
        ----------
        X : table
            An array, a sparse matrix, or a pandas, Polars or Arrow table. Text, dates and missing
            values need no preparation.
        y : array-like of shape (rows, labels)
            The position of each label, where 1 is best.
        sample_weight : array-like, optional
            Each row's weight.
        groups : array-like, optional
            A label for each row. Validation keeps the rows of a group together.
        offset : array-like of shape (rows, labels), optional
            Added to the scores, here and in each prediction.

        Returns
        -------
        self
            The fitted estimator.
        """
        read = partial(Preferences.from_ranks, y, sample_weight, self.unranked, self.margin)
        return self._train(Arguments(X, groups=groups, offset=offset), read)

    def fit_preferences(
        self,
        X: Any,
        preferences: Any,
        weights: Any = None,
        *,
        labels: Any = None,
        groups: Any = None,
        offset: Any = None,
    ) -> "PRLRanker":
        """Learn from statements that in some row one label beats another.

        Parameters
        ----------
        X : table
            An array, a sparse matrix, or a pandas, Polars or Arrow table. Text, dates and missing
            values need no preparation.
        preferences : list of tuples, or frame
            Triples of (row position in X, better label, worse label). A frame's columns count by
            position, unless two are named "better" and "worse".
        weights : array-like, optional
            One for each triple.
        labels : list, optional
            All labels, in their order. By default those that are named, sorted.
        groups, offset : array-like, optional
            As in `fit`.

        Returns
        -------
        self
            The fitted estimator.
        """
        read = partial(Preferences.from_triples, preferences, weights, labels, self.margin)
        # The triples name rows by position, so X must keep its order as it would beside y.
        rows = Arguments(X, y=preferences, groups=groups, offset=offset).collected()
        return self._train(rows, read)

    def decision_function(self, X: Any, *, offset: Any = None) -> Floats:
        """The score of each label. Under the smooth margin, a difference of two is a log-odds."""
        return self._scores(X, offset)

    def predict(self, X: Any, *, offset: Any = None) -> Array:
        """The position of each label, from 1. Of labels with equal scores, the first is better."""
        return self._model.task.predict(self._scores(X, offset))

    @collecting
    def score(self, X: Any, y: Any, sample_weight: Any = None, *, offset: Any = None) -> float:
        """The mean Kendall tau between the ranks `y` and the predicted ones."""
        predicted = self._beside_predictions(X, y, sample_weight, offset).X
        return kendall_tau(_as_read_by(self, y), predicted, sample_weight=sample_weight)

    def _known_target(self, y: Any, sample_weight: Any, n_rows: int) -> Preferences:
        ranks, names = as_matrix(y, "the ranks")
        labels = [str(label) for label in self.classes_.tolist()]
        if ranks.shape[1] != len(labels):
            raise ValueError(f"the ranks have {ranks.shape[1]} columns for {len(labels)} labels")
        ranks = aligned(ranks, names, labels)
        preferences = Preferences.from_ranks(ranks, sample_weight, self.unranked, "smooth", n_rows)
        return replace(preferences, task=self._model.task)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = tags.target_tags.multi_output = True
        tags.target_tags.single_output = False
        return tags
