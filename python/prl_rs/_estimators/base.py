"""What the rule estimators share: one fit, and all that is done with its model."""

import copy
import os
from collections.abc import Callable
from dataclasses import KW_ONLY, fields
from functools import partial
from typing import Any, ClassVar, TypeVar

import numpy as np
from msgspec import structs
from msgspec.structs import replace
from sklearn.base import TransformerMixin
from sklearn.exceptions import NotFittedError

from prl_rs import (
    _checks,
    results,  # noqa: F401  # It says how what models return is pickled.
)
from prl_rs import _jobs as jobs
from prl_rs._data import frames
from prl_rs._data.containers import is_dask
from prl_rs._data.labels import name_of
from prl_rs._data.partitions import Arguments, collecting
from prl_rs._data.rows import weights_of
from prl_rs._data.source import stand_in_names
from prl_rs._estimators import lazy
from prl_rs._estimators.exports import ExportMixin
from prl_rs._estimators.offsets import taken_out
from prl_rs._export import lowering, workbook
from prl_rs._fit import cluster, editing, settings, training
from prl_rs._fit.problem import Problem, TargetReader
from prl_rs._io import file, state
from prl_rs._io.parameters import tagged_parameters
from prl_rs._model.fitted import Epoch, Fitted
from prl_rs._model.model import Model, Offset
from prl_rs._model.rule import Rule
from prl_rs._model.target import Target
from prl_rs._parameters import Parameterised, with_parameters
from prl_rs._review import contributions, effects, reasons, sheets
from prl_rs._review.explanation import Explanation
from prl_rs._review.rows import Rows
from prl_rs._review.summary import Summary, lines_of, summarise
from prl_rs._types import Array, Data, Floats
from prl_rs.generators import Rules
from prl_rs.solvers import FictitiousPlay

_Self = TypeVar("_Self", bound="Estimator")


@with_parameters
class SharedParameters(Parameterised):
    """Those of every estimator. `PRLClassifier` describes them."""

    generator: Any = None
    _: KW_ONLY
    search: str = "guided"
    alpha: float | str = "auto"
    budget: int = 500
    dynamic_budget: bool = True
    bias: bool = True
    max_epochs: int = 1000
    tol: float | None = None
    max_rules: int | str | None = "auto"
    categorical_features: Any = "from_dtype"
    special_values: Any = None
    interaction_cst: Any = None
    required_rules: Any = None
    cv: Any = None
    weight_kind: str = "auto"
    max_time: float | None = None
    n_jobs: int | None = None
    random_state: Any = None
    verbose: int = 0


class Estimator(ExportMixin, TransformerMixin, SharedParameters):
    """A subclass names its target, and says how to read that."""

    #: Its name in a model file, which a subclass keeps.
    _NAME: ClassVar[str]
    _TARGET: ClassVar[type[Target]]
    _DEFAULT_GENERATOR: ClassVar[type] = Rules
    # Left unset, the groups that are routed to an outer splitter would be an error here.
    __metadata_request__fit: ClassVar[dict[str, bool]] = {"groups": False}

    _OF_ROWS = ("row_hardness_",)

    _fitted: Fitted

    def transform(self, X: Any) -> Floats:
        """The value of each rule on each row.

        Parameters
        ----------
        X : table
            An array, a sparse matrix, a frame, or dicts, with the columns of the fit.

        Returns
        -------
        ndarray of shape (rows, rules)
            1 where a rule holds and 0 elsewhere, or the value of a ramp or a monomial.
        """
        return self._model.values(self._model.encode(X), jobs.threads(self.n_jobs))

    def get_feature_names_out(self, input_features: Any = None) -> Array:
        """The text of each rule, with `input_features` as the names of unnamed columns."""
        if input_features is None and not self._model.schema.named:
            input_features = stand_in_names(self.n_features_in_)
        terms = self._model.renamed(input_features).terms
        return np.array([term.text for term in terms], dtype=object)

    @collecting
    def summary(
        self,
        feature_names: Any = None,
        *,
        X: Any = None,
        y: Any = None,
        sample_weight: Any = None,
        offset: Any = None,
        signed: bool = False,
        by: str = "column",
    ) -> Summary:
        """The whole model as a table.

        Each column has a block of disjoint bands, with each band's weight against the base band,
        its 95% interval, its share of the rows and what was observed there. Joint rules follow.

        Parameters
        ----------
        feature_names : list of str, optional
            Names for the columns of a model that was fitted on an array.
        X, y, sample_weight, offset : table and array-likes, optional
            Rows to take the figures from, in place of the training rows.
        signed : bool, default=False
            By rule, puts two classes on one scale, that of `decision_function`.
        by : {"column", "rule"}, default="column"
            "rule" lists the rules, with the class favoured, weight, coverage and precision of each.

        Returns
        -------
        Summary
            Print it, or call its `to_frame`.
        """
        by, signed = _checks.choice("by", by, ("column", "rule")), _checks.flag("signed", signed)
        if (
            by == "column"
            and offset is None
            and self._model.offset
            and not self._model.carries_offset
        ):
            # Observed figures would mislead without the offset, but the shares need none.
            y = None
        rows = self._given_rows(X, y, sample_weight, offset)
        return summarise(self._checked(), self._class_weight, feature_names, rows, signed, by)

    @collecting
    def effects(
        self, X: Any = None, y: Any = None, *, sample_weight: Any = None, offset: Any = None
    ) -> Any:
        """The table of `summary` as a frame, with a line for the start, each band and each joint
        rule.

        Parameters
        ----------
        X, y, sample_weight, offset : table and array-likes, optional
            Rows to take `share` from, in place of the training rows. With `y`, the frame gains the
            mean `observed` and `expected`. Under an exposure those are rates, and it also gains
            `exposure`, `observed_relativity` and `expected_relativity`, against the base band.

        Returns
        -------
        DataFrame
            With `column`, `band`, `weight`, `factor`, `lower`, `upper` and `share`. `weight` is on
            the scale of the score, against the base band, and `lower` and `upper` are its 95%
            interval. `factor` is its exponential where that is an odds ratio or a relativity. Above
            two classes each band has a line for each `class`. It is Polars' if X is, else pandas'.

        Examples
        --------
        >>> import pandas as pd
        >>> from prl_rs import PRLClassifier
        >>> X = pd.DataFrame({"dose": list(range(10)) * 10})
        >>> PRLClassifier().fit(X, X["dose"] > 6).effects()["band"].tolist()
        ['(start)', 'up to 6', 'over 6']
        """
        rows = self._given_rows(X, y, sample_weight, offset)
        return frames.frame(
            effects.columns(self._model, lines_of(self._checked()), rows), frames.backend_of(X)
        )

    @collecting
    def explain(self, X: Any, *, offset: Any = None, by: str = "column") -> Explanation:
        """For each row, what each column and each joint rule adds to its scores.

        Parameters
        ----------
        X : table
            An array, a sparse matrix, a frame, or dicts, with the columns of the fit.
        offset : array-like, optional
            Added to the scores. A model that was fitted with one needs one; 0 leaves it out.
        by : {"column", "rule"}, default="column"
            How it is printed and drawn. "rule" lists each rule that holds.

        Returns
        -------
        Explanation
            Index it by row, print it, or call its `to_frame`.
        """
        model, threads = self._model, jobs.threads(self.n_jobs)
        encoded = model.schema.read(X, model.used_columns)
        values = model.values(encoded.matrix, threads)
        scores = model.scores(encoded.matrix, threads)
        offsets = model.offsets(model.offset_in(X, offset), len(scores))
        is_by_column = _checks.choice("by", by, ("column", "rule")) == "column"
        bases = lines_of(self._checked()).bases if is_by_column else None
        if offsets is not None:
            scores = scores + offsets
        return Explanation(
            model, np.arange(len(scores)), values, scores, offsets, encoded.cells, bases
        )

    def contributions(self, X: Any, *, reference: Any = None) -> Floats:
        """What each column adds to each row's score.

        The score is `decision_function`, or a regressor's prediction, or under a log link its
        logarithm. The contributions add up to it, less any offset and the reference's mean score.

        Parameters
        ----------
        X : table
            An array, a sparse matrix, a frame, or dicts, with the columns of the fit.
        reference : table, optional
            The rows to compare with. By default, the training rows.

        Returns
        -------
        ndarray
            Of shape (rows, columns), or above two classes (rows, columns, classes).
        """
        model, threads = self._model, jobs.threads(self.n_jobs)
        means = contributions.means_on(model, reference, threads)
        matrix, columns = model.schema.encode(X), range(self.n_features_in_)
        return contributions.by_column(model, matrix, means, columns, threads)

    @collecting
    def reasons(
        self,
        X: Any,
        toward: Any = None,
        n: int = 4,
        *,
        cutoff: Any = None,
        reference: Any = None,
        wording: Any = None,
        offset: Any = None,
    ) -> Any:
        """The columns that did most to move each row toward an outcome.

        Parameters
        ----------
        X : table
            An array, a sparse matrix, a frame, or dicts, with the columns of the fit.
        toward : label or {"higher", "lower"}, optional
            The outcome. By default the row's predicted class, or with a `cutoff` the second of two.
            For a regressor, by default either way.
        n : int, default=4
            The most reasons for a row. It gets fewer if fewer columns moved it that way.
        cutoff : float, optional
            Only those rows get reasons whose probability of the class, or prediction, reaches it.
            For ordered levels it is a level, and for survival a pair (risk, horizon).
        reference : table or "best", optional
            As in `contributions`. "best" compares with each rule at the best that real values
            give, which leaves no declined row without a reason if it lost points anywhere.
        wording : dict, optional
            From a column to your own text or code for it, which `text` then holds.
        offset : array-like, optional
            Added to the scores. A model that was fitted with one needs one; 0 leaves it out.

        Returns
        -------
        DataFrame
            With `row`, `rank`, `column`, `value`, `effect` and `text`. It is Polars' if X is, else
            pandas'.

        Examples
        --------
        >>> import pandas as pd
        >>> from prl_rs import PRLClassifier
        >>> X = pd.DataFrame({"dose": list(range(10)) * 10})
        >>> model = PRLClassifier().fit(X, X["dose"] > 6)
        >>> model.reasons({"dose": 8}, toward=True)["column"].tolist()
        ['dose']
        """
        question = reasons.Question(toward, n, cutoff, reference, wording)
        found = reasons.of(self._model, X, question, offset, jobs.threads(self.n_jobs))
        return reasons.as_frame(found, frames.backend_of(X))

    @collecting
    def edit(
        self: _Self,
        X: Any,
        y: Any,
        sample_weight: Any = None,
        *,
        drop: Any = None,
        add: Any = None,
        fix: Any = None,
        offset: Any = None,
    ) -> _Self:
        """A new model with rules dropped, added or fixed, and the other weights refitted.

        Parameters
        ----------
        X, y, sample_weight : table and array-likes
            The rows to refit on.
        drop : list, optional
            Rules, by their position in `rules_`, by their text, or as objects.
        add : list, optional
            Rules from `prl_rs.rules.column` or from another model.
        fix : dict, optional
            From a rule, old or added, to its weight: what it adds to `decision_function` or to a
            regressor's score, or above two classes a dict by class. It stays fixed in later edits,
            until it is set to None.
        offset : array-like, optional
            Added to the scores. A model that was fitted with one needs one; 0 leaves it out.

        Returns
        -------
        estimator
            The edited model. This one stays as it was.

        Examples
        --------
        >>> import pandas as pd
        >>> from prl_rs import PRLClassifier
        >>> X = pd.DataFrame({"dose": list(range(10)) * 10})
        >>> model = PRLClassifier().fit(X, X["dose"] > 6)
        >>> from prl_rs.rules import column
        >>> edited = model.edit(X, X["dose"] > 6, drop=[0], add=[column("dose") > 5])
        >>> print(edited.rules_[0])
        dose > 5
        """
        fitted, request = self._checked(), editing.Request(drop, add, fix)
        read = partial(self._target_for_edits, y, sample_weight)
        source = fitted.model.schema.source(X)
        offset = fitted.model.offset_in(source, offset, weights_of(sample_weight, source.n_rows))
        fitted, hardness = editing.edited(fitted, self._settings(), source, read, offset, request)
        fitted = _with_origin(fitted, self._target_name, fitted.model.offset)
        edited = copy.deepcopy(self)
        edited._fitted, edited.row_hardness_ = fitted, hardness
        return edited

    def truncate(self: _Self, k: int) -> _Self:
        """A copy with the bias and the `k` strongest rules, not refitted: the paper's PRL@k.

        Parameters
        ----------
        k : int
            The number of rules to keep.

        Returns
        -------
        estimator
            Its `value_`, `bounds_` and `history_` still describe the fit. If it lost a rule, its
            `validation_` is None.
        """
        fitted, k = self._checked(), _checks.integer("k", k, 0)
        shorter = copy.deepcopy(self)
        if k < len(fitted.model.terms):
            shorter._fitted = replace(
                shorter._fitted,
                model=fitted.model.with_terms(fitted.model.terms[:k]),
                diagnostics=replace(fitted.diagnostics, validation=None),
                profile=fitted.profile and replace(fitted.profile, bands=None, table=None),
            )
        return shorter

    @collecting
    def to_excel(
        self,
        path: str | os.PathLike[str],
        X: Any = None,
        *,
        offset: Any = None,
        exposure: str | None = None,
    ) -> None:
        """Write a workbook with the model's tables, and a sheet of plain formulas that scores rows.

        It needs the `excel` extra.

        Parameters
        ----------
        path : str or path-like
            The file, which appears whole or not at all.
        X : table, optional
            Rows to put on that sheet, with any column of the offset. Without them it has one empty
            row, to fill in and copy down.
        offset : str, list of str or 0, optional
            For a model with an offset, its column or columns. 0 leaves it out.
        exposure : str, optional
            Or the column of which the offset is the logarithm.
        """
        self._write_workbook(path, X, lowering.offset_of(self._model, offset, exposure))

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the model as JSON, for `prl_rs.load`.

        Parameters
        ----------
        path : str or path-like
            The file, which appears whole or not at all.
        """
        self._model.refuse_custom("a model file")
        params = tagged_parameters(self.get_params(deep=False))
        file.write(path, self._NAME, state.as_data(self._checked()), params)

    # The fitted attributes are views of one model that cannot change. Its own arrays refuse
    # writes, and the rest are made anew for each reader.

    @property
    def rules_(self) -> list[Rule]:
        return list(map(Rule, self._model.terms))

    @property
    def intercept_(self) -> Floats:
        return self._model.bias

    @property
    def feature_importances_(self) -> Floats:
        return self._model.importances()

    @property
    def n_features_in_(self) -> int:
        return len(self._model.schema.columns)

    @property
    def feature_names_in_(self) -> Array:
        if not self._model.schema.named:
            raise AttributeError("feature_names_in_ needs a fit on columns with names")
        return np.array(self._model.schema.names, dtype=object)

    @property
    def value_(self) -> float:
        return self._checked().diagnostics.value

    @property
    def bounds_(self) -> tuple[float, float]:
        return self._checked().diagnostics.lower, self._checked().diagnostics.upper

    @property
    def history_(self) -> Array:
        fields = [
            (field.name, np.float64 if field.type is float else np.int64)
            for field in structs.fields(Epoch)
        ]
        return np.array(list(map(structs.astuple, self._checked().diagnostics.history)), fields)

    @property
    def stop_reason_(self) -> str:
        return self._checked().diagnostics.stop_reason

    @property
    def alpha_(self) -> float | None:
        return self._checked().diagnostics.alpha

    @property
    def validation_(self) -> dict[str, float] | None:
        losses = self._checked().diagnostics.validation
        return None if losses is None else structs.asdict(losses)

    @property
    def edits_(self) -> list[dict[str, list[str]]]:
        return [edit.texts for edit in self._checked().edits]

    def _target(self, y: Any, sample_weight: Any, n_rows: int) -> Target:
        """For a new fit."""
        raise NotImplementedError

    def _known_target(self, y: Any, sample_weight: Any, n_rows: int) -> Target:
        """For the fitted model, coded as its own was."""
        raise NotImplementedError

    def _target_for_edits(self, y: Any, sample_weight: Any, n_rows: int) -> Target:
        return self._known_target(y, sample_weight, n_rows)

    def _train(self: _Self, rows: Arguments, read_target: TargetReader) -> _Self:
        params, name = self._settings(), name_of(rows.y)
        rows, offset = taken_out(params, rows)
        problem = Problem.of(params, rows.X, read_target, rows.groups, rows.offset)
        fitted, self.row_hardness_ = training.fit(params, problem)
        self._fitted = _with_origin(fitted, name, offset or fitted.model.offset)
        return self

    def _train_anywhere(self: _Self, rows: Arguments) -> _Self:
        """On the workers if X and y are Dask's."""
        if not (is_dask(rows.X) and is_dask(rows.y)):
            rows = rows.collected()
            return self._train(rows, partial(self._target, rows.y, rows.sample_weight))
        rows, offset = taken_out(self._settings(), rows)
        fitted = cluster.train(self._settings(), rows, self._TARGET, self._target)
        self._fitted = _with_origin(fitted, name_of(rows.y), offset or fitted.model.offset)
        self.__dict__.pop("row_hardness_", None)
        return self

    def _write_workbook(
        self, path: Any, X: Any, offset: Offset | None, horizon: Any = None, strata: Any = None
    ) -> None:
        tables = sheets.of(self._checked(), self._class_weight, horizon)
        workbook.write(path, self._model, tables, X, offset, horizon, strata)

    def _given_rows(self, X: Any, y: Any, sample_weight: Any, offset: Any) -> Rows | None:
        if X is None and (y is not None or sample_weight is not None or offset is not None):
            raise ValueError("y and sample_weight need their rows; pass X too")
        return None if X is None else Rows.of(self, X, y, sample_weight, offset)

    @property
    def _target_name(self) -> str | None:
        profile = self._checked().profile
        return None if profile is None else profile.target_name

    def _settings(self) -> Data:
        """All parameters, also those that a subclass does not repeat."""
        params = {field.name: getattr(self, field.name) for field in fields(self._Parameters)}
        return (
            params | {"generator": self._DEFAULT_GENERATOR()} if self.generator is None else params
        )

    def _predicted(self, X: Any, offset: Any, of_scores: Callable[[Floats], Array]) -> Any:
        """An array, or for a Dask frame a lazy series or frame."""
        if not is_dask(X):
            return of_scores(self._scores(X, offset))
        return lazy.predictions(self._model, Arguments(X, offset=offset), of_scores)

    def _beside_predictions(self, X: Any, y: Any, sample_weight: Any, offset: Any) -> Arguments:
        """In memory, with the predictions in place of X."""
        rows = Arguments(X, y, sample_weight, offset=offset)
        if is_dask(X) and is_dask(y):
            return lazy.beside_targets(self._model, rows)
        rows = rows.collected()
        offset = rows.offset
        if rows.sample_weight is not None and self._model.offset is not None:
            weights = weights_of(rows.sample_weight, self._model.schema.source(rows.X).n_rows)
            offset = self._model.offsets(
                self._model.offset_in(rows.X, offset, weights), len(weights), weights
            )
        return Arguments(self.predict(rows.X, offset=offset), rows.y, rows.sample_weight)

    def _checked(self) -> Fitted:
        if not self.__sklearn_is_fitted__():
            raise NotFittedError(f"This {type(self).__name__} is not fitted yet; call fit first")
        return self._fitted

    @property
    def _model(self) -> Model:
        return self._checked().model

    @property
    def _class_weight(self) -> Any:
        return getattr(self, "class_weight", None)

    @collecting
    def _scores(self, X: Any, offset: Any) -> Floats:
        model = self._model
        scores = model.scores_of_one(X)
        if scores is None:
            scores = model.scores(model.encode(X), jobs.threads(self.n_jobs))
        return model.with_offset(scores, model.offset_in(X, offset))

    def __getstate__(self) -> dict[str, Any]:
        """The fit goes as the state of a model file, so that a pickle names no private class."""
        stored = self._without_rows(vars(self))
        if self.__sklearn_is_fitted__():
            stored["_fitted"] = state.VERSION, state.as_data(self._fitted)
        return stored

    def __setstate__(self, stored: Data) -> None:
        self.__dict__.update(stored)
        if "_fitted" in stored:
            version, fit = stored["_fitted"]
            state.check_version(version, "this pickle")
            self._fitted = state.to_fit(fit, version, self._NAME)

    def __sklearn_is_fitted__(self) -> bool:
        return "_fitted" in vars(self)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.sparse = True
        return tags

    @property
    def _repr_html_(self) -> Any:
        return self.summary()._repr_html_ if self.__sklearn_is_fitted__() else super()._repr_html_

    def _repr_mimebundle_(self, **kwargs: Any) -> Any:
        if not self.__sklearn_is_fitted__():
            return super()._repr_mimebundle_(**kwargs)
        return {"text/plain": repr(self), "text/html": self.summary()._repr_html_()}


def _with_origin(fitted: Fitted, target_name: str | None, offset: Offset | None) -> Fitted:
    """Knowing the columns that its target and its offset came from."""
    profile = fitted.profile and replace(fitted.profile, target_name=target_name)
    return replace(fitted, model=replace(fitted.model, offset=offset), profile=profile)


@with_parameters
class LabelEstimator(Estimator):
    """One whose labels compete, as they do in the paper's game."""

    _: KW_ONLY
    margin: str = "smooth"
    solver: Any = "auto"
    nu: float = 0.1

    @classmethod
    def paper(cls: type[_Self], generator: Any = None, **params: Any) -> _Self:
        """The paper's algorithm and settings, less those that `params` override.

        That is the hard margin, random columns, 8 runs of 100,000 Fictitious Play steps, a dynamic
        budget of 500 and 1,000 epochs.
        """
        paper: dict[str, Any] = {"margin": "hard", "search": "random", "solver": FictitiousPlay()}
        return cls(generator, **paper | params)

    @property
    def classes_(self) -> Array:
        return self._model.task.labels

    def _settings(self) -> Data:
        params = super()._settings()
        settings.game(params)  # checked under any margin
        return params
