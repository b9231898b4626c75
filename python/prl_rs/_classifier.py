"""The scikit-learn estimator. It picks the parts; the work is done elsewhere."""

import copy
import os
from dataclasses import replace
from typing import Any

import numpy as np
from scipy.special import softmax
from sklearn.base import BaseEstimator, ClassifierMixin, TransformerMixin
from sklearn.exceptions import NotFittedError
from sklearn.utils.metaestimators import available_if

from prl_rs import _checks, _files, _jobs, _sql, _state, _training
from prl_rs._explanation import Explanation
from prl_rs._rules import Rule
from prl_rs._summary import Summary, summarise
from prl_rs._training import Fitted
from prl_rs._types import Array, Floats
from prl_rs.solvers import FictitiousPlay


def _is_smooth(estimator: "PRLClassifier") -> bool:
    fitted = hasattr(estimator, "_fitted")
    return (estimator._fitted.margin if fitted else estimator.margin) == "smooth"


class PRLClassifier(ClassifierMixin, TransformerMixin, BaseEstimator):
    """A short list of weighted rules, learned by solving a two-player zero-sum game.

    Parameters
    ----------
    generator : a feature space from `prl_rs.generators`, or a list of them. None is `Rules()`.
    margin : "smooth" gives probabilities and copes with noise. "hard" is the paper's game, for
        classes that can be separated. "soft" lets a share `nu` of the preferences be violated.
    search : "guided" adds best responses to the row player; "random" draws columns blindly.
    solver : "auto" or an object from `prl_rs.solvers`, for the hard and soft margins.
    alpha : the smooth margin's price for a unit of weight, against the mean log loss. "auto"
        chooses it by cross-validation.
    nu : the soft margin's share, above 0 and at most 1.
    budget : the columns that an epoch may add, or without `dynamic_budget` the columns in all.
    dynamic_budget : whether the columns in use are kept on top of `budget`.
    bias : whether the model may have an intercept.
    max_epochs : the most rounds of solving and adding columns.
    tol : the gap between the bounds that counts as solved. None is 1e-4 of log loss for the smooth
        margin, and 1e-9 of half the payoff range for the others.
    max_rules : the smooth margin's cap on the number of rules. "auto" is 15 a class; None lifts it.
    categorical_features : names, positions or flags of columns to treat as categories, besides
        those of text, boolean or categorical dtype.
    class_weight : "balanced", or a dict from class to a factor on its rows' weights.
    monotonic_cst : for two classes, 1 or -1 for each column with which the score of the second
        class may only rise or fall, else 0. A dict may name just the constrained columns.
    max_time : seconds after which the fit ends with the best model so far.
    n_jobs : threads. None is all that the process may use. It never changes the model.
    random_state : an integer, a NumPy generator, or None for a fresh seed.
    verbose : 1 shows a progress bar on standard error.

    Attributes
    ----------
    classes_ : the labels, sorted.
    rules_ : the features other than the bias, strongest first.
    intercept_ : the weight of the bias for each class.
    value_, bounds_ : the value of the game on the columns found, and its (lower, upper) bounds.
    history_ : a structured array with `epoch`, `value`, `lower`, `upper`, `columns`,
        `columns_used` and `seconds`.
    stop_reason_ : "optimal", "converged", "exhausted", "budget", "max_epochs" or "max_time".
    alpha_ : the price in use under the smooth margin, else None.
    feature_importances_ : each column's share of the variation that the rules give the scores.
    row_hardness_ : the row player's probability for each training row. It is not saved.
    n_features_in_, feature_names_in_ : as in scikit-learn.
    """

    def __init__(
        self,
        generator: Any = None,
        *,
        margin: str = "smooth",
        search: str = "guided",
        solver: Any = "auto",
        alpha: float | str = "auto",
        nu: float = 0.1,
        budget: int = 500,
        dynamic_budget: bool = True,
        bias: bool = True,
        max_epochs: int = 1000,
        tol: float | None = None,
        max_rules: int | str | None = "auto",
        categorical_features: Any = "from_dtype",
        class_weight: Any = None,
        monotonic_cst: Any = None,
        max_time: float | None = None,
        n_jobs: int | None = None,
        random_state: Any = None,
        verbose: int = 0,
    ) -> None:
        self.generator = generator
        self.margin = margin
        self.search = search
        self.solver = solver
        self.alpha = alpha
        self.nu = nu
        self.budget = budget
        self.dynamic_budget = dynamic_budget
        self.bias = bias
        self.max_epochs = max_epochs
        self.tol = tol
        self.max_rules = max_rules
        self.categorical_features = categorical_features
        self.class_weight = class_weight
        self.monotonic_cst = monotonic_cst
        self.max_time = max_time
        self.n_jobs = n_jobs
        self.random_state = random_state
        self.verbose = verbose

    @classmethod
    def paper(cls, generator: Any = None, **params: Any) -> "PRLClassifier":
        """The paper's algorithm and settings, less those that `params` override.

        That is the hard margin, random columns, 8 runs of 100,000 Fictitious Play steps, a dynamic
        budget of 500 and 1,000 epochs.
        """
        paper: dict[str, Any] = {"margin": "hard", "search": "random", "solver": FictitiousPlay()}
        return cls(generator, **paper | params)

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> "PRLClassifier":
        """Learn from an array, a sparse matrix or a frame. A failed fit changes nothing."""
        fitted, self.row_hardness_ = _training.train(
            self.get_params(deep=False), X, y, sample_weight
        )
        return self._adopt(fitted)

    def decision_function(self, X: Any) -> Floats:
        """The score of each class; for two classes, the second's less the first's."""
        scores = self._scores(X)
        return scores[:, 1] - scores[:, 0] if scores.shape[1] == 2 else scores

    def predict(self, X: Any) -> Array:
        """The class with the highest score; of equals, the first."""
        winners = self._scores(X).argmax(axis=1)
        return np.asarray(self.classes_[winners])

    @available_if(_is_smooth)  # type: ignore[untyped-decorator]
    def predict_proba(self, X: Any) -> Floats:
        """The probability of each class. Only the smooth margin has this method."""
        return np.asarray(softmax(self._scores(X), axis=1))

    def transform(self, X: Any) -> Floats:
        """One column a rule: 1 where it fires, or the value of a monomial."""
        model = self._checked().model
        return model.values(model.schema.encode(X), _jobs.threads(self.n_jobs))

    def get_feature_names_out(self, input_features: Any = None) -> Array:
        """The text of each rule, with `input_features` as the names of unnamed columns."""
        rules = self._checked().model.renamed(input_features).rules
        return np.array([str(rule) for rule in rules], dtype=object)

    def summary(self, feature_names: Any = None) -> Summary:
        """A table of the rules, with the class favoured, weight, coverage and precision of each.

        `feature_names` names the columns of a model that was fitted on an array.
        """
        return summarise(self._checked().model.renamed(feature_names), _is_smooth(self))

    def explain(self, X: Any) -> Explanation:
        """For each row, the rules that fired and what each added to each class."""
        model, threads = self._checked().model, _jobs.threads(self.n_jobs)
        matrix = model.schema.encode(X)
        values, scores = model.values(matrix, threads), model.scores(matrix, threads)
        return Explanation(model, _is_smooth(self), np.arange(len(scores)), values, scores)

    def truncate(self, k: int) -> "PRLClassifier":
        """A copy with the bias and the `k` strongest rules, not refitted: the paper's PRL@k.

        Its `value_`, `bounds_` and `history_` still describe the fit.
        """
        fitted = self._checked()
        model = fitted.model.truncated(_checks.integer("k", k, 0))
        return copy.deepcopy(self)._adopt(replace(fitted, model=model))

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the model as JSON, for `prl_rs.load`. The file appears whole or not at all."""
        _files.write(path, _state.of_fit(self._checked()), self.get_params(deep=False))

    def to_sql(self, table: Any = "data", dialect: str = "sqlite", *, keep: Any = ()) -> str:
        """A query that gives the column `prediction` for each row of `table`.

        `table` is a name, or a tuple such as (schema, name). `dialect` is "sqlite", "duckdb" or
        "postgres". The columns in `keep`, such as a key, are passed through.
        """
        return _sql.query(self._checked().model, table, dialect, keep)

    def _adopt(self, fitted: Fitted) -> "PRLClassifier":
        model = fitted.model
        self._fitted: Fitted = fitted
        self.classes_: Array = model.classes
        self.rules_: list[Rule] = list(model.rules)
        self.intercept_: Floats = model.intercept
        self.value_, self.bounds_, self.history_ = fitted.value, fitted.bounds, fitted.history
        self.stop_reason_, self.alpha_ = fitted.stop_reason, fitted.alpha
        self.feature_importances_ = model.importances()
        self.n_features_in_ = len(model.schema.columns)
        if model.schema.named:
            self.feature_names_in_ = np.array(model.schema.names, dtype=object)
        else:
            self.__dict__.pop("feature_names_in_", None)
        return self

    def _checked(self) -> Fitted:
        if not hasattr(self, "_fitted"):
            raise NotFittedError(f"This {type(self).__name__} is not fitted yet; call fit first")
        return self._fitted

    def _scores(self, X: Any) -> Floats:
        model = self._checked().model
        return model.scores(model.schema.encode(X), _jobs.threads(self.n_jobs))

    def __getstate__(self) -> dict[str, Any]:
        """The state of a model file, so that a pickle names no private class."""
        state = {key: value for key, value in vars(self).items() if key not in _state.DERIVED}
        if "_fitted" in state:
            state["_fitted"] = _files.VERSION, _state.of_fit(self._fitted)
        return state

    def __setstate__(self, state: dict[str, Any]) -> None:
        self.__dict__.update(state)
        if "_fitted" in state:
            version, fit = state["_fitted"]
            _files.check_version(version, "this pickle")
            self._adopt(_state.to_fit(fit))

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.sparse = True
        return tags

    @property
    def _repr_html_(self) -> Any:
        return self.summary()._repr_html_ if hasattr(self, "_fitted") else super()._repr_html_

    def _repr_mimebundle_(self, **kwargs: Any) -> Any:
        if not hasattr(self, "_fitted"):
            return super()._repr_mimebundle_(**kwargs)
        return {"text/plain": repr(self), "text/html": self.summary()._repr_html_()}


def load(path: str | os.PathLike[str]) -> PRLClassifier:
    """Read a model that `save` wrote. The file holds no code, and none is run."""
    with _files.read(path) as (fit, params):
        return PRLClassifier(**params)._adopt(_state.to_fit(fit))
