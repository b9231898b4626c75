"""What the classifier and the ranker share: one fit, and all that is done with its model."""

import copy
import os
from dataclasses import replace
from typing import Any, ClassVar, TypeVar

import numpy as np
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.exceptions import NotFittedError

from prl_rs import _checks, _files, _jobs, _sql, _state, _training
from prl_rs._explanation import Explanation
from prl_rs._rules import Rule
from prl_rs._summary import Summary, summarise
from prl_rs._training import Fitted
from prl_rs._types import Array, Floats
from prl_rs.solvers import FictitiousPlay

_Self = TypeVar("_Self", bound="Estimator")


class Estimator(TransformerMixin, BaseEstimator):
    #: Its name in a model file, which a subclass keeps.
    _NAME: ClassVar[str] = "PRLClassifier"
    _RANKS: ClassVar[bool] = False

    @classmethod
    def paper(cls: type[_Self], generator: Any = None, **params: Any) -> _Self:
        """The paper's algorithm and settings, less those that `params` override.

        That is the hard margin, random columns, 8 runs of 100,000 Fictitious Play steps, a dynamic
        budget of 500 and 1,000 epochs.
        """
        paper: dict[str, Any] = {"margin": "hard", "search": "random", "solver": FictitiousPlay()}
        return cls(generator, **paper | params)

    def transform(self, X: Any) -> Floats:
        """One column a rule: 1 where it fires, or the value of a real-valued feature."""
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
        return summarise(self._checked().model.renamed(feature_names), self._is_smooth())

    def explain(self, X: Any) -> Explanation:
        """For each row, the rules that fired and what each added to each class."""
        model, threads = self._checked().model, _jobs.threads(self.n_jobs)
        matrix = model.schema.encode(X)
        values, scores = model.values(matrix, threads), model.scores(matrix, threads)
        return Explanation(model, self._is_smooth(), np.arange(len(scores)), values, scores)

    def truncate(self: _Self, k: int) -> _Self:
        """A copy with the bias and the `k` strongest rules, not refitted: the paper's PRL@k.

        Its `value_`, `bounds_` and `history_` still describe the fit.
        """
        fitted = self._checked()
        model = fitted.model.truncated(_checks.integer("k", k, 0))
        return copy.deepcopy(self)._adopt(replace(fitted, model=model))

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the model as JSON, for `prl_rs.load`. The file appears whole or not at all."""
        self._checked().model.refuse_custom("a model file")
        _files.write(path, self._NAME, _state.of_fit(self._checked()), self.get_params(deep=False))

    def to_sql(self, table: Any = "data", dialect: str = "sqlite", *, keep: Any = ()) -> str:
        """A query that gives the column `prediction` for each row of `table`.

        `table` is a name, or a tuple such as (schema, name). `dialect` is "sqlite", "duckdb" or
        "postgres". The columns in `keep`, such as a key, are passed through. A ranker's query has
        one column of ranks for each label instead.
        """
        return _sql.query(self._checked().model, table, dialect, keep)

    def _train(self: _Self, X: Any, read_targets: _training.TargetReader) -> _Self:
        fitted, self.row_hardness_ = _training.train(self.get_params(deep=False), X, read_targets)
        return self._adopt(fitted)

    def _is_smooth(self) -> bool:
        return bool((self._fitted.margin if hasattr(self, "_fitted") else self.margin) == "smooth")

    def _adopt(self: _Self, fitted: Fitted) -> _Self:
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
            self._adopt(_state.to_fit(fit, self._RANKS))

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
