"""The estimator for numbers."""

from dataclasses import KW_ONLY
from typing import Any, cast

import numpy as np
from sklearn.base import RegressorMixin
from sklearn.metrics import r2_score

from prl_rs import _checks
from prl_rs._data import containers
from prl_rs._data.partitions import Arguments
from prl_rs._estimators.base import Estimator
from prl_rs._parameters import PUBLIC_MODULE, with_parameters
from prl_rs._tasks.numbers import Numbers, NumberTarget, checked_numbers
from prl_rs.generators import Ramps


@with_parameters
class PRLRegressor(RegressorMixin, Estimator):
    """A short list of weighted terms that predicts a number, such as a price, a cost or a count.

    It takes the parameters of `PRLClassifier` but `margin`, `solver`, `nu`, `class_weight` and
    `max_points`. It has its attributes but `classes_`, and its ways to explain, save and deploy.

    Parameters
    ----------
    generator : generator or list of generators, optional
        A feature space from `prl_rs.generators`, or a list of them. None is `Ramps()`.
    loss : str, default="squared_error"
        "squared_error" predicts the mean, "huber" a centre that outliers cannot drag, and
        "quantile" a quantile. "poisson" suits counts, "gamma" amounts above 0, and "tweedie"
        amounts that are often 0. These three have a log link, so their terms are factors.
    quantile : float, default=0.5
        The level of the quantile loss, above 0 and below 1.
    power : float, default=1.5
        That of the Tweedie loss, from 1 (Poisson) to 2 (gamma).
    alpha : float or "auto", default="auto"
        The price for a unit of weight. It does not depend on the units of y. "auto" lets the
        data set the shrinkage, column by column.
    max_rules : int, "auto" or None, default="auto"
        The cap on the number of terms. "auto" is 30. None lifts it, for accuracy alone.
    monotonic_cst : dict or array-like, optional
        1 or -1 for each column with which the prediction may only rise or fall, else 0. A dict may
        name just the constrained columns.
    exposure_column, offset_column : str or int, optional
        A column of X whose logarithm, or which itself, is added to each row's score. No term reads
        it. An exposure needs a log link. `offset=0` in `predict` gives the rate for one unit.

    Attributes
    ----------
    rules_ : list of Rule
        The terms, strongest first. Each has one weight, in the units of y or of its logarithm.
    intercept_ : ndarray
        An array of one number, in the same units.

    Examples
    --------
    >>> import pandas as pd
    >>> from prl_rs import PRLRegressor
    >>> X = pd.DataFrame({"age": list(range(20, 70)) * 4})
    >>> cost = 100 + 10 * (X["age"] - 30).clip(0, 20)
    >>> model = PRLRegressor().fit(X, cost)
    >>> round(float(model.predict({"age": 40})[0]), -1)
    200.0
    """

    __module__ = PUBLIC_MODULE
    _NAME = "PRLRegressor"
    _TARGET = NumberTarget
    _DEFAULT_GENERATOR = Ramps

    _: KW_ONLY
    loss: str = "squared_error"
    quantile: float = 0.5
    power: float = 1.5
    monotonic_cst: Any = None
    exposure_column: str | int | None = None
    offset_column: str | int | None = None

    def fit(
        self, X: Any, y: Any, sample_weight: Any = None, *, groups: Any = None, offset: Any = None
    ) -> "PRLRegressor":
        """Learn the terms and their weights. A failed fit changes nothing.

        Parameters
        ----------
        X : table
            An array, a sparse matrix, or a pandas, Polars or Arrow table. Text, dates and missing
            values need no preparation. It may be a Dask frame, with Dask series for the rest.
        y : array-like
            A number for each row.
        sample_weight : array-like, optional
            Each row's weight.
        groups : array-like, optional
            A label for each row. Validation keeps the rows of a group together.
        offset : array-like, optional
            Added to each row's score, so under a log link it is `np.log(exposure)`.

        Returns
        -------
        self
            The fitted estimator.
        """
        return self._train_anywhere(Arguments(X, y, sample_weight, groups, offset))

    def predict(self, X: Any, *, offset: Any = None) -> Any:
        """The number for each row.

        Parameters
        ----------
        X : table
            An array, a sparse matrix, a frame, or dicts, with the columns of the fit.
        offset : array-like, optional
            Added to the scores. A model that was fitted with one needs one; 0 leaves it out.

        Returns
        -------
        ndarray
            In the units of y. It is lazy if X is a Dask frame.
        """
        return self._predicted(X, offset, self._model.task.predict)

    def score(self, X: Any, y: Any, sample_weight: Any = None, *, offset: Any = None) -> float:
        """R², whatever the loss, as for scikit-learn's boosted trees."""
        rows = self._beside_predictions(X, y, sample_weight, offset)
        predicted = np.asarray(rows.X)
        observed = checked_numbers(rows.y, len(predicted))
        weights = containers.as_array(rows.sample_weight)
        return float(r2_score(observed, predicted, sample_weight=weights))

    def _target(self, y: Any, sample_weight: Any, n_rows: int) -> NumberTarget:
        task = Numbers.of(self.loss, self.quantile, self.power)
        if self.exposure_column is not None and task.link != "log":
            raise ValueError('exposure_column needs the loss "poisson", "gamma" or "tweedie"')
        return NumberTarget.read(task, y, sample_weight, _checks.flag("bias", self.bias), n_rows)

    def _known_target(self, y: Any, sample_weight: Any, n_rows: int) -> NumberTarget:
        task = cast(Numbers, self._model.task)
        return NumberTarget.read(task, y, sample_weight, _checks.flag("bias", self.bias), n_rows)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.positive_only = self.loss in ("poisson", "gamma", "tweedie")
        return tags
