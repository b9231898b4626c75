"""The estimator for times to an event."""

import math
import os
from collections.abc import Callable
from functools import partial
from typing import Any, cast

import numpy as np

from prl_rs._data.containers import is_dask
from prl_rs._data.partitions import Arguments, collecting
from prl_rs._estimators.relative import RelativeEstimator
from prl_rs._export import lowering, onnx, pmml, sql
from prl_rs._export.program import Program
from prl_rs._parameters import PUBLIC_MODULE
from prl_rs._tasks.baseline import Baseline
from prl_rs._tasks.follow_up import FollowUp, read_strata
from prl_rs._tasks.survival import Survival, SurvivalTarget
from prl_rs._types import Array, Floats


class SurvivalFunction:
    """One row's chance of no event yet. Call it with a time, or with an array of times.

    As in scikit-survival, `x` has the times at which it bends or steps, and `y` its values there.
    """

    def __init__(self, baseline: Baseline, ratio: float) -> None:
        self._baseline, self._ratio = baseline, ratio

    def __call__(self, times: Any) -> Any:
        with np.errstate(over="ignore"):
            return np.exp(-self._ratio * self._baseline.at(_checked_times(times)))

    @property
    def x(self) -> Floats:
        return np.unique(self._baseline.times)

    @property
    def y(self) -> Floats:
        return np.asarray(self(self.x))

    def __repr__(self) -> str:
        return f"SurvivalFunction({self.y[-1]:.3g} at time {self.x[-1]:g})"


class PRLSurvival(RelativeEstimator):
    """A short list of weighted terms that predicts when an event will come.

    It is a Cox model on terms that it finds itself, so each term has one hazard ratio. Rows may be
    censored, enter late, and lie in strata. Ties follow Efron's rule, and the curves Breslow's.

    It takes the parameters of `PRLClassifier` but `margin`, `solver`, `nu` and `class_weight`, and
    `bias` must stay True. It has its attributes but `classes_`, and its ways to explain, save and
    deploy.

    Parameters
    ----------
    generator : generator or list of generators, optional
        A feature space from `prl_rs.generators`, or a list of them. None is `Ramps()`, or with
        `max_points` `Rules()`.
    max_rules : int, "auto" or None, default="auto"
        The cap on the number of terms. "auto" is 30. None lifts it, for accuracy alone.
    monotonic_cst : dict or array-like, optional
        1 or -1 for each column with which the hazard may only rise or fall, else 0. A dict may name
        just the constrained columns.
    max_points : int, optional
        Makes each weight a whole number of points up to this size, times one scale.

    Attributes
    ----------
    rules_ : list of Rule
        The terms, strongest first. Each has one weight, which is a log hazard ratio.
    intercept_ : ndarray
        An array of one 0, since the baseline hazard takes its place.
    unique_times_ : ndarray
        The times at which a baseline is stored. Five or more events lie between any two that
        differ in hazard, so they are not the times of single rows.
    strata_ : ndarray
        The strata that have a baseline, which takes enough rows to be named. Empty without strata.

    Examples
    --------
    >>> import numpy as np
    >>> import pandas as pd
    >>> from prl_rs import PRLSurvival
    >>> X = pd.DataFrame({"smokes": [False, True] * 500})
    >>> years = np.random.default_rng(0).exponential(np.where(X["smokes"], 10, 30))
    >>> y = pd.DataFrame({"event": years < 20, "time": years.clip(max=20)})
    >>> model = PRLSurvival().fit(X, y)
    >>> model.predict_risk([{"smokes": False}, {"smokes": True}], 10).round(1).tolist()
    [0.3, 0.6]
    """

    __module__ = PUBLIC_MODULE
    _NAME = "PRLSurvival"
    _TARGET = SurvivalTarget

    def fit(
        self,
        X: Any,
        y: Any,
        sample_weight: Any = None,
        *,
        entry: Any = None,
        strata: Any = None,
        groups: Any = None,
        offset: Any = None,
    ) -> "PRLSurvival":
        """Learn the terms, their weights and the baseline hazard. A failed fit changes nothing.

        Parameters
        ----------
        X : table
            An array, a sparse matrix, or a pandas, Polars or Arrow table. Text, dates and missing
            values need no preparation.
        y : structured array or frame
            The event and then the time, as in scikit-survival. The event is 1 or True if it
            happened at that time, and 0 or False if the row was last seen then. Further columns
            named "entry" and "strata" stand for those arguments, here and wherever `y` is taken.
        sample_weight : array-like, optional
            Each row's weight.
        entry : array-like, optional
            The time after which each row was at risk, if that is not the start.
        strata : array-like, optional
            A label for each row. Each stratum has a baseline hazard of its own.
        groups : array-like, optional
            A label for each row. Validation keeps the rows of a group together.
        offset : array-like, optional
            A log hazard ratio that is added to each row's score, here and in each prediction.

        Returns
        -------
        self
            The fitted estimator.
        """
        _refuse_dask("fit", X, y, sample_weight, entry, strata, groups, offset)
        read = partial(self._target, y, sample_weight, entry=entry, strata=strata)
        return self._train(Arguments(X, y, sample_weight, groups, offset), read)

    def predict(self, X: Any, *, offset: Any = None) -> Any:
        """The log hazard ratio of each row, against one for which every term is 0.

        Parameters
        ----------
        X : table
            An array, a sparse matrix, a frame, or dicts, with the columns of the fit.
        offset : array-like, optional
            Added to the scores. A model that was fitted with one needs one; 0 leaves it out.

        Returns
        -------
        ndarray
            Higher where the event comes sooner. It is lazy if X is a Dask frame.
        """
        return self._predicted(X, offset, self._task.predict)

    def predict_risk(
        self, X: Any, horizon: float, *, strata: Any = None, offset: Any = None
    ) -> Floats:
        """The probability of the event by a time.

        Parameters
        ----------
        X : table
            An array, a sparse matrix, a frame, or dicts, with the columns of the fit.
        horizon : float
            The time, in the units of the fit. One after the end of the follow-up gets a warning.
        strata : array-like or label, optional
            The stratum of each row, or of all. A model that was fitted with strata needs them.
        offset : array-like, optional
            Added to the scores. A model that was fitted with one needs one; 0 leaves it out.

        Returns
        -------
        ndarray
            For each row, if it is at risk from the start.
        """
        _refuse_dask("a risk", X, strata, offset)
        scores = self._scores(X, offset)[:, 0]
        return self._task.row_risks(scores, horizon, read_strata(strata, len(scores)))

    def predict_median(self, X: Any, *, strata: Any = None, offset: Any = None) -> Floats:
        """The time by which the event has even odds.

        Parameters
        ----------
        X : table
            An array, a sparse matrix, a frame, or dicts, with the columns of the fit.
        strata : array-like or label, optional
            The stratum of each row, or of all. A model that was fitted with strata needs them.
        offset : array-like, optional
            Added to the scores. A model that was fitted with one needs one; 0 leaves it out.

        Returns
        -------
        ndarray
            Infinite for a row whose risk stays below a half throughout the follow-up.
        """
        scores, parts = self._by_baseline(X, strata, offset)
        return _joined(parts, math.log(2) / self._task.ratios(scores), Baseline.time_of)

    def predict_survival_function(
        self,
        X: Any,
        return_array: bool = False,
        *,
        times: Any = None,
        strata: Any = None,
        offset: Any = None,
    ) -> Array:
        """For each row, the probability of no event yet, as time goes on.

        Parameters
        ----------
        X : table
            An array, a sparse matrix, a frame, or dicts, with the columns of the fit.
        return_array : bool, default=False
            Whether to give the values at `unique_times_` in place of functions.
        times : array-like, optional
            Gives the values at these times. After the end of the follow-up, a curve stays flat.
        strata : array-like or label, optional
            The stratum of each row, or of all. A model that was fitted with strata needs them.
        offset : array-like, optional
            Added to the scores. A model that was fitted with one needs one; 0 leaves it out.

        Returns
        -------
        ndarray
            Of shape (rows, times), or of one function a row. A function takes times, and has `x`
            and `y` as in scikit-survival.
        """
        task, (scores, parts) = self._task, self._by_baseline(X, strata, offset)
        if return_array or times is not None:
            grid = self.unique_times_ if times is None else _checked_times(times).ravel()
            return np.exp(-_joined(parts, scores, partial(task.hazards, times=grid)))

        def functions(baseline: Baseline, ratios: Floats) -> Array:
            return np.array([SurvivalFunction(baseline, ratio) for ratio in ratios], dtype=object)

        return _joined(parts, task.ratios(scores), functions)

    def score(
        self,
        X: Any,
        y: Any,
        sample_weight: Any = None,
        *,
        entry: Any = None,
        strata: Any = None,
        offset: Any = None,
    ) -> float:
        """Harrell's C: how often a row with an event scores above one that outlasts it.

        Parameters
        ----------
        X, y, sample_weight : table and array-likes
            As in `fit`. A pair of rows weighs the product of their weights.
        entry, strata : array-like, optional
            As in `fit`. Only rows that are at risk together, in one stratum, are compared.
        offset : array-like, optional
            Added to the scores. A model that was fitted with one needs one; 0 leaves it out.

        Returns
        -------
        float
            0.5 is chance, and 1 a perfect order.
        """
        _refuse_dask("score", X, y, sample_weight, entry, strata, offset)
        scores = self._beside_predictions(X, y, sample_weight, offset).X
        target = self._known_target(y, sample_weight, len(scores), entry=entry, strata=strata)
        if math.isnan(found := target.concordance(scores, target.masses)):
            raise ValueError(
                "y has no event that another row outlasts, so there is nothing to rank"
            )
        return found

    def edit(
        self,
        X: Any,
        y: Any,
        sample_weight: Any = None,
        *,
        drop: Any = None,
        add: Any = None,
        fix: Any = None,
        entry: Any = None,
        strata: Any = None,
        offset: Any = None,
    ) -> "PRLSurvival":
        """A new model with terms dropped, added or fixed, and the rest and the baseline refitted.

        Parameters
        ----------
        X, y, sample_weight : table and array-likes
            The rows to refit on.
        drop : list, optional
            Terms, by their position in `rules_`, by their text, or as objects.
        add : list, optional
            Rules from `prl_rs.rules.column` or from another model.
        fix : dict, optional
            From a term, old or added, to its log hazard ratio. It stays fixed in later edits, until
            it is set to None.
        entry, strata : array-like, optional
            As in `fit`. A model that was fitted with them needs them.
        offset : array-like, optional
            Added to the scores. A model that was fitted with one needs one; 0 leaves it out.

        Returns
        -------
        PRLSurvival
            The edited model. This one stays as it was.
        """
        _refuse_dask("edit", X, y, sample_weight, entry, strata, offset)
        seen = FollowUp.read(y, entry, strata, self._model.schema.source(X).n_rows)
        return super().edit(X, seen, sample_weight, drop=drop, add=add, fix=fix, offset=offset)

    def to_sql(
        self,
        table: Any = "data",
        dialect: str = "sqlite",
        output: Any = "prediction",
        *,
        horizon: float | None = None,
        strata: str | None = None,
        keep: Any = (),
        offset: Any = None,
        exposure: str | None = None,
    ) -> str:
        """A query that gives each row of a table its log hazard ratio, and its risk by a horizon.

        Parameters
        ----------
        table : str or tuple of str, default="data"
            A name, or a tuple such as (schema, name).
        dialect : str, default="sqlite"
            Or "duckdb", "postgres", "snowflake", "bigquery", "spark", "mysql" or "tsql".
        output : str or tuple of str, default="prediction"
            "prediction" and "scores" are both the log hazard ratio. "risk" is the risk alone.
        horizon : float, optional
            Adds the column `risk`: the probability of the event by this time.
        strata : str, optional
            The column of the strata, for the risk. A stratum without a baseline gets NULL.
        keep : str or list of str, default=()
            Columns that come first in the result, such as a key.
        offset : str or 0, optional
            For a model with an offset, its column. 0 leaves it out.
        exposure : str, optional
            Or the column of which the offset is the logarithm.

        Returns
        -------
        str
            One SELECT statement.
        """
        outputs = lowering.names_of("output", output)
        program = self._with_risk(outputs, horizon, strata, offset, exposure)
        return sql.query(program, table, dialect, keep)

    def to_onnx(
        self,
        *,
        horizon: float | None = None,
        strata: str | None = None,
        offset: Any = None,
        exposure: str | None = None,
    ) -> Any:
        """The model as an ONNX graph, with a named input for each column that it uses.

        Parameters
        ----------
        horizon : float, optional
            Adds the output "risk": the probability of the event by this time.
        strata : str, optional
            The input of the strata, for the risk. A stratum without a baseline gets NaN.
        offset : str or 0, optional
            For a model with an offset, its column. 0 leaves it out.
        exposure : str, optional
            Or the column of which the offset is the logarithm.

        Returns
        -------
        onnx.ModelProto
            Its output "prediction" is the log hazard ratio.
        """
        program = self._with_risk(["prediction"], horizon, strata, offset, exposure)
        return onnx.graph(program, self._model)

    def to_pmml(
        self,
        *,
        horizon: float | None = None,
        strata: str | None = None,
        offset: Any = None,
        exposure: str | None = None,
    ) -> str:
        """The model as a PMML 4.4 document.

        Parameters
        ----------
        horizon : float, optional
            Adds the output `risk`: the probability of the event by this time.
        strata : str, optional
            The field of the strata, for the risk. That of a stratum without a baseline is missing.
        offset : str or 0, optional
            For a model with an offset, its column. 0 leaves it out.
        exposure : str, optional
            Or the column of which the offset is the logarithm.

        Returns
        -------
        str
            Its target `prediction` is the log hazard ratio.
        """
        program = self._with_risk(["prediction"], horizon, strata, offset, exposure)
        return pmml.document(program, self._model)

    @collecting
    def to_excel(
        self,
        path: str | os.PathLike[str],
        X: Any = None,
        *,
        horizon: float | None = None,
        strata: str | None = None,
        offset: Any = None,
        exposure: str | None = None,
    ) -> None:
        """Write a workbook with the model's tables, and a sheet of plain formulas that scores rows.

        Parameters
        ----------
        path : str or path-like
            The file, which appears whole or not at all.
        X : table, optional
            Rows to put on that sheet, with any column of the strata or the offset.
        horizon, strata, offset, exposure : optional
            As in `to_sql`.
        """
        added = lowering.offset_of(self._model, offset, exposure)
        self._write_workbook(path, X, added, horizon, strata)

    @property
    def unique_times_(self) -> Floats:
        return np.unique([time for own in self._task.baselines for time in own.times])

    @property
    def strata_(self) -> Array:
        return np.fromiter(self._task.strata, dtype=object)

    @property
    def _task(self) -> Survival:
        return cast(Survival, self._model.task)

    def _with_risk(
        self, outputs: list[str], horizon: Any, strata: Any, offset: Any, exposure: Any
    ) -> Program:
        model, baseline = self._model, None
        if horizon is not None or strata is not None or "risk" in outputs:
            outputs, baseline = [*outputs, "risk"], self._task.baseline_expression(horizon, strata)
        return lowering.lower(model, outputs, lowering.offset_of(model, offset, exposure), baseline)

    def _by_baseline(
        self, X: Any, strata: Any, offset: Any
    ) -> tuple[Floats, list[tuple[Baseline, Array]]]:
        """The rows' scores, and each baseline with the positions of its rows."""
        _refuse_dask("a curve or a median", X, strata, offset)
        scores = self._scores(X, offset)[:, 0]
        return scores, self._task.rows_by_baseline(read_strata(strata, len(scores)), len(scores))

    def _target(
        self, y: Any, sample_weight: Any, n_rows: int, *, entry: Any = None, strata: Any = None
    ) -> SurvivalTarget:
        if isinstance(strata, str):
            raise ValueError(
                f"strata is one label, {strata!r}, but a fit needs one for each row; pass the "
                "column itself"
            )
        seen = FollowUp.read(y, entry, strata, n_rows)
        return SurvivalTarget.of(None, seen, sample_weight, self.weight_kind).trainable()

    def _known_target(
        self, y: Any, sample_weight: Any, n_rows: int, *, entry: Any = None, strata: Any = None
    ) -> SurvivalTarget:
        seen = FollowUp.read(y, entry, strata, n_rows)
        return SurvivalTarget.of(self._task, seen, sample_weight, self.weight_kind)

    def _target_for_edits(self, y: FollowUp, sample_weight: Any, n_rows: int) -> SurvivalTarget:
        return SurvivalTarget.of(self._task, y, sample_weight, self.weight_kind).trainable()

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = True
        return tags


def _joined(
    parts: list[tuple[Baseline, Array]],
    values: Floats,
    of_part: Callable[[Baseline, Floats], Array],
) -> Array:
    """What each baseline makes of the `values` of its rows, in the order of all rows."""
    results = np.concatenate([of_part(baseline, values[rows]) for baseline, rows in parts])
    joined = np.empty_like(results)
    joined[np.concatenate([rows for _, rows in parts])] = results
    return joined


def _checked_times(times: Any) -> Floats:
    values = np.asarray(times)
    if values.dtype.kind not in "iuf" or not (values >= 0).all():
        raise ValueError(f"times must be numbers of at least 0, got {times!r}")
    return values.astype(float)


def _refuse_dask(what: str, *arguments: Any) -> None:
    if any(map(is_dask, arguments)):
        raise TypeError(
            f"PRLSurvival needs its rows in memory for {what}; compute() the Dask frame first, and "
            "take all arguments from the result"
        )
