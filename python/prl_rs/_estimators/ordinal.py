"""The estimator for ordered levels."""

from functools import partial
from typing import Any, cast

import numpy as np
from sklearn.base import ClassifierMixin

from prl_rs._data.labels import are_equal
from prl_rs._data.partitions import Arguments
from prl_rs._data.rows import weights_of
from prl_rs._estimators.relative import RelativeEstimator
from prl_rs._parameters import PUBLIC_MODULE
from prl_rs._tasks.ordinal import Ordinal, OrdinalTarget, checked_levels
from prl_rs._types import Array, Floats, read_only


class PRLOrdinalClassifier(ClassifierMixin, RelativeEstimator):
    """A short list of weighted terms that predicts a grade, a rating or another ordered level.

    It is a cumulative logit, or proportional odds model. The terms add up to one score, and the
    log-odds of a level above a cut point are that score less the cut point. So each term has one
    odds ratio, however many levels there are.

    It takes the parameters of `PRLClassifier` but `margin`, `solver`, `nu` and `class_weight`, and
    `bias` must stay True. It has its attributes, and its ways to explain, save and deploy.

    Parameters
    ----------
    generator : generator or list of generators, optional
        A feature space from `prl_rs.generators`, or a list of them. None is `Ramps()`, or with
        `max_points` `Rules()`.
    max_rules : int, "auto" or None, default="auto"
        The cap on the number of terms. "auto" is 30. None lifts it, for accuracy alone.
    monotonic_cst : dict or array-like, optional
        1 or -1 for each column with which the level may only rise or fall, else 0. A dict may name
        just the constrained columns.
    max_points : int, optional
        Makes each weight a whole number of points up to this size, times one scale.

    Attributes
    ----------
    classes_ : ndarray
        The levels, from the lowest.
    cut_points_ : ndarray
        One between each level and the next. The median level changes where the score passes one.
    rules_ : list of Rule
        The terms, strongest first. Each has one weight, which is a log odds ratio.
    intercept_ : ndarray
        An array of one 0, since the cut points take its place.

    Examples
    --------
    >>> import pandas as pd
    >>> from prl_rs import PRLOrdinalClassifier
    >>> X = pd.DataFrame({"dose": list(range(12)) * 10})
    >>> pain = pd.cut(X["dose"], [-1, 3, 7, 11], labels=["none", "mild", "severe"])
    >>> model = PRLOrdinalClassifier().fit(X, pain)
    >>> model.predict([{"dose": 1}, {"dose": 6}, {"dose": 10}]).tolist()
    ['none', 'mild', 'severe']
    """

    __module__ = PUBLIC_MODULE
    _NAME = "PRLOrdinalClassifier"
    _TARGET = OrdinalTarget

    def fit(
        self, X: Any, y: Any, sample_weight: Any = None, *, groups: Any = None, offset: Any = None
    ) -> "PRLOrdinalClassifier":
        """Learn the terms, their weights and the cut points. A failed fit changes nothing.

        Parameters
        ----------
        X : table
            An array, a sparse matrix, or a pandas, Polars or Arrow table. Text, dates and missing
            values need no preparation. A Dask frame is collected into memory.
        y : array-like
            An ordered categorical, or numbers, of which only the order counts. A category that no
            row has stays a level, with a small probability.
        sample_weight : array-like, optional
            Each row's weight.
        groups : array-like, optional
            A label for each row. Validation keeps the rows of a group together.
        offset : array-like, optional
            Log-odds that are added to each row's score, here and in each prediction.

        Returns
        -------
        self
            The fitted estimator.
        """
        rows = Arguments(X, y, sample_weight, groups, offset).collected()
        return self._train(rows, partial(self._target, rows.y, rows.sample_weight))

    def decision_function(self, X: Any, *, offset: Any = None) -> Any:
        """The score of each row, which rises with its level.

        Parameters
        ----------
        X : table
            An array, a sparse matrix, a frame, or dicts, with the columns of the fit.
        offset : array-like, optional
            Added to the scores. A model that was fitted with one needs one; 0 leaves it out.

        Returns
        -------
        ndarray of shape (rows,)
            Less a cut point, it is the log-odds of a level above that. It is lazy if X is a Dask
            frame.
        """
        return self._predicted(X, offset, self._task.decision_function)

    def predict(self, X: Any, *, offset: Any = None) -> Any:
        """The median level, which need not be the likeliest one.

        Parameters
        ----------
        X : table
            An array, a sparse matrix, a frame, or dicts, with the columns of the fit.
        offset : array-like, optional
            Added to the scores. A model that was fitted with one needs one; 0 leaves it out.

        Returns
        -------
        ndarray
            A level for each row. It is lazy if X is a Dask frame.
        """
        return self._predicted(X, offset, self._task.predict)

    def predict_proba(self, X: Any, *, offset: Any = None) -> Any:
        """The probability of each level.

        Parameters
        ----------
        X : table
            An array, a sparse matrix, a frame, or dicts, with the columns of the fit.
        offset : array-like, optional
            Added to the scores. A model that was fitted with one needs one; 0 leaves it out.

        Returns
        -------
        ndarray of shape (rows, levels)
            In the order of `classes_`. It is lazy if X is a Dask frame.
        """
        return self._predicted(X, offset, self._task.probabilities)

    def score(self, X: Any, y: Any, sample_weight: Any = None, *, offset: Any = None) -> float:
        """The share of the rows whose level is the predicted one."""
        rows = self._beside_predictions(X, y, sample_weight, offset)
        predicted = np.asarray(rows.X)
        right = are_equal(checked_levels(rows.y, len(predicted)), predicted, self.classes_)
        return float(np.average(right, weights=weights_of(rows.sample_weight, len(right))))

    @property
    def classes_(self) -> Array:
        return self._task.classes

    @property
    def cut_points_(self) -> Floats:
        return read_only(self._task.cut_points)

    @property
    def _task(self) -> Ordinal:
        return cast(Ordinal, self._model.task)

    def _target(self, y: Any, sample_weight: Any, n_rows: int) -> OrdinalTarget:
        return OrdinalTarget.read(y, sample_weight, n_rows)

    def _known_target(self, y: Any, sample_weight: Any, n_rows: int) -> OrdinalTarget:
        return OrdinalTarget.of(self._task, y, sample_weight, n_rows)

    def _target_for_edits(self, y: Any, sample_weight: Any, n_rows: int) -> OrdinalTarget:
        return self._known_target(y, sample_weight, n_rows).trainable()
