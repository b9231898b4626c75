"""The estimator for numbers."""

from functools import partial
from typing import Any

import numpy as np
from sklearn.base import RegressorMixin
from sklearn.metrics import r2_score

from prl_rs import _checks
from prl_rs._data import containers
from prl_rs._data.numbers import Loss, Numbers, checked_numbers
from prl_rs._data.partitions import Rows
from prl_rs._estimators.base import Estimator
from prl_rs._fit.training import TargetReader
from prl_rs._model.quantity import Quantity
from prl_rs.generators import Ramps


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

    _NAME = "PRLRegressor"
    _TASK = Numbers.task
    _DEFAULT_GENERATOR = Ramps

    def __init__(
        self,
        generator: Any = None,
        *,
        loss: str = "squared_error",
        quantile: float = 0.5,
        power: float = 1.5,
        search: str = "guided",
        alpha: float | str = "auto",
        budget: int = 500,
        dynamic_budget: bool = True,
        bias: bool = True,
        max_epochs: int = 1000,
        tol: float | None = None,
        max_rules: int | str | None = "auto",
        categorical_features: Any = "from_dtype",
        monotonic_cst: Any = None,
        special_values: Any = None,
        interaction_cst: Any = None,
        required_rules: Any = None,
        cv: Any = None,
        weight_kind: str = "auto",
        max_time: float | None = None,
        n_jobs: int | None = None,
        random_state: Any = None,
        verbose: int = 0,
    ) -> None:
        self.generator = generator
        self.loss = loss
        self.quantile = quantile
        self.power = power
        self.search = search
        self.alpha = alpha
        self.budget = budget
        self.dynamic_budget = dynamic_budget
        self.bias = bias
        self.max_epochs = max_epochs
        self.tol = tol
        self.max_rules = max_rules
        self.categorical_features = categorical_features
        self.monotonic_cst = monotonic_cst
        self.special_values = special_values
        self.interaction_cst = interaction_cst
        self.required_rules = required_rules
        self.cv = cv
        self.weight_kind = weight_kind
        self.max_time = max_time
        self.n_jobs = n_jobs
        self.random_state = random_state
        self.verbose = verbose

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
        return self._train_on(Rows(X, y, sample_weight, groups, offset), self._reader)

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
        return self._predicted(X, offset, self._model.output.predict)

    def score(self, X: Any, y: Any, sample_weight: Any = None, *, offset: Any = None) -> float:
        """R², whatever the loss, as for scikit-learn's boosted trees."""
        rows = self._beside_predictions(X, y, sample_weight, offset)
        predicted = np.asarray(rows.X)
        observed = checked_numbers(rows.y, len(predicted))
        weights = containers.as_array(rows.sample_weight)
        return float(r2_score(observed, predicted, sample_weight=weights))

    def _reader(self, y: Any, sample_weight: Any) -> TargetReader:
        loss = Loss.of(self.loss, self.quantile, self.power)
        return partial(Numbers.read, y, sample_weight, loss, _checks.flag("bias", self.bias))

    def _answers(self, y: Any, sample_weight: Any, n_rows: int) -> Numbers:
        output = self._model.output
        assert isinstance(output, Quantity)  # a regressor has no other
        return Numbers.read(y, sample_weight, output.loss, _checks.flag("bias", self.bias), n_rows)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.positive_only = self.loss in ("poisson", "gamma", "tweedie")
        return tags
