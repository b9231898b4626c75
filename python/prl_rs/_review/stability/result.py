"""What the fits on resamples say of a model."""

import copy
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from msgspec.structs import replace

from prl_rs import _jobs as jobs
from prl_rs._data import frames
from prl_rs._data.partitions import collecting
from prl_rs._data.schema import position
from prl_rs._model.model import Model
from prl_rs._model.task import Link
from prl_rs._review import dependence, display, scales
from prl_rs._review.display import Heading, Table
from prl_rs._review.figures import counted, cutoff_text, percent
from prl_rs._review.reviewed import Reviewed
from prl_rs._review.stability import similarity
from prl_rs._review.stability.intervals import bounds
from prl_rs._types import Array, Floats

#: Predictions of all refits that are held at a time.
_NUMBERS_AT_A_TIME = 1 << 24


@dataclass(frozen=True, eq=False, repr=False)
class Stability:
    """How a model changes when its rows are drawn again. Print it for a table of its rules.

    Attributes
    ----------
    model : estimator
        The model.
    refits : list of estimators
        The fit on each resample.
    level : float
        That of the intervals.
    flip_rate : float or None
        The share of the rows' decisions that a refit changes, on average. A regressor has one only
        at a cut-off.
    """

    model: Reviewed
    refits: list[Reviewed]
    level: float
    flip_rate: float | None
    _toward: Any
    _cutoff: Any
    #: For each refit and rule of the model, the correlation of the refit's most similar rule.
    _similarity: Floats
    #: For each refit and rule, the weights with which the model's rules come nearest to the refit.
    _weights: Floats

    def to_frame(self, backend: Any = "pandas") -> Any:
        """A line for each `rule`, or above two classes for each rule and `class`.

        `same` is the share of the refits with a rule that covers the same rows, and `returns` the
        share with one that correlates with it by at least 0.8. `weight` is on the scale of
        `decision_function`. `lower` and `upper` bound the weight with which the model's rules come
        nearest to a refit's scores.
        """
        return frames.frame(self._columns(), backend)

    @collecting
    def predictions(self, X: Any, *, offset: Any = None) -> Any:
        """A frame with each row's `prediction`, its `lower` and `upper` bounds, and its `flips`.

        For two classes that is the probability of the second. Above two, each class has such
        columns, as `lower_<class>`. A model without probabilities gives scores. A survival model
        gives log hazard ratios, with each refit's mean moved to the model's. The bounds are for the
        row's mean or risk, not for its single outcome.
        """
        fits = _Fits(self.model, self.refits, X)
        offsets = self.model._model.offsets(fits.own.offset_in(X, offset), fits.matrix.shape[0])
        step = max(1, _NUMBERS_AT_A_TIME // (len(fits.models) * len(fits.own.task.classes)))
        parts = []
        for first in range(0, fits.matrix.shape[0], step):
            rows = slice(first, first + step)
            added = 0.0 if offsets is None else offsets[rows]
            parts.append(self._of_scores(fits.models, [own + added for own in fits.scores(rows)]))
        columns = {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}
        return frames.frame(columns, frames.backend_of(X))

    @collecting
    def effect(self, column: Any, X: Any) -> Any:
        """A pandas frame of what `plot.effect` draws: `value`, `effect`, `lower` and `upper`."""
        model = self.model._model
        at = position(column, model.schema.names, "effect")
        encoded = model.schema.read(X, [at])
        masses = np.full(encoded.matrix.shape[0], 1 / encoded.matrix.shape[0])
        grid = dependence.grid_of(model, encoded, at, masses)
        own = dependence.along(model, grid, encoded.matrix, masses, jobs.threads(self.model.n_jobs))
        values = [*map(model.schema.columns[at].value, grid.numbers), *grid.labels]
        lower, upper = self._bounds_of(self.model, grid, X, masses)
        columns = {"value": np.fromiter(values, dtype=object)}
        columns |= _by_class(model, {"effect": own, "lower": lower, "upper": upper})
        return frames.frame(columns, "pandas")

    def __repr__(self) -> str:
        return display.as_text(self._table())

    def _repr_html_(self) -> str:
        return display.as_html(self._table())

    def _check_model(self, model: Reviewed) -> None:
        if list(map(repr, model.rules_)) != list(map(repr, self.model.rules_)):
            raise ValueError("stability is that of another model")

    def _bounds_of(self, model: Reviewed, grid: dependence.Grid, X: Any, masses: Floats) -> Floats:
        """The lower and upper bounds of a column's effect."""
        self._check_model(model)
        fits = _Fits(self.model, self.refits, X)
        own, *others = (
            dependence.along(fit, grid, fits.matrix, masses, fits.threads) for fit in fits.models
        )
        return bounds(own, np.array(others), self.level)

    def _of_scores(self, models: list[Model], scores: list[Floats]) -> dict[str, Any]:
        model, fits = models[0], list(zip(models, scores, strict=True))
        own, *others = (_predicted(*fit, model.task.classes) for fit in fits)
        lower, upper = bounds(own, np.array(others), self.level, _link_of_predictions(model))
        columns = _by_class(model, {"prediction": own, "lower": lower, "upper": upper})
        decided = [similarity.decisions(*fit, self._toward, self._cutoff) for fit in fits]
        if decided[0] is not None:
            columns["flips"] = np.mean(
                [np.any(d != decided[0], axis=1) for d in decided[1:]], axis=0
            )
        return columns

    def _columns(self) -> dict[str, Any]:
        model = self.model._model
        weights = _gauged(model, model.weights)
        n_scores = weights.shape[1]
        lower, upper = bounds(weights, self._weights, self.level)
        columns: dict[str, Any] = {"rule": [r.text for r in model.terms for _ in range(n_scores)]}
        if n_scores > 1:
            columns["class"] = model.task.labels.tolist() * len(model.terms)
        return columns | {
            "same": (self._similarity >= similarity.SAME).mean(axis=0).repeat(n_scores),
            "returns": (self._similarity >= similarity.ALIKE).mean(axis=0).repeat(n_scores),
            "weight": weights.ravel(),
            "lower": lower.ravel(),
            "upper": upper.ravel(),
        }

    def _table(self) -> Table:
        model, columns = self.model._model, self._columns()
        task, scale = model.task, model.task.score_name
        if task.link == "log":
            scale = "hazard ratios" if task.has_baseline else "factors on the prediction"
        texts = [columns["rule"]]
        if "class" in columns:
            texts.append(task.names * len(model.terms))
        texts += [list(map(percent, columns[name])) for name in ("same", "returns")]
        texts += [
            list(map(partial(scales.amount_text, task), columns[n]))
            for n in ("weight", "lower", "upper")
        ]
        headings = [Heading(name, numeric=name not in ("rule", "class")) for name in columns]
        title = (
            f"{counted(len(self.refits), 'refit')} on resamples, with {100 * self.level:g}% "
            f"intervals. The scale of the weights: {scale}."
        )
        lengths = [len(refit._model.terms) for refit in self.refits]
        notes = [
            f"same: a refit has a {task.noun} on the same rows. returns: it has one that "
            f"correlates by at least {similarity.ALIKE:g}. The refits have {min(lengths)} to "
            f"{max(lengths)} {task.noun}s."
        ]
        if self.flip_rate is not None:
            where = "" if self._cutoff is None else f" at the cut-off {cutoff_text(self._cutoff)}"
            notes.append(f"A refit flips {self.flip_rate:.1%} of the decisions{where}, on average.")
        return Table(title, headings, list(zip(*texts, strict=True)), notes)


class _Fits:
    """A model and then its refits, all reading one matrix."""

    def __init__(self, model: Reviewed, refits: list[Reviewed], X: Any) -> None:
        models = [estimator._model for estimator in (model, *refits)]
        schema = models[0].with_terms([rule for own in models for rule in own.terms]).schema
        self.models = [_aligned(own, models[0]).with_schema(schema) for own in models]
        # The model refuses a misspelt category of its own; a refit's may have a twin in training.
        source = models[0].schema.source(X)
        models[0].schema.matrix(source, models[0].used_columns)
        self.own, self.matrix = self.models[0], schema.taking_any_spelling().matrix(source)
        self.threads = jobs.threads(model.n_jobs)

    def scores(self, rows: slice) -> list[Floats]:
        part = self.own.schema.rows_of(self.matrix, rows)
        return [model.scores(part, self.threads) for model in self.models]


def assess(
    model: Reviewed,
    refits: list[Reviewed],
    X: Any,
    offset: Any,
    masses: Floats,
    level: float,
    toward: Any,
    cutoff: Any,
) -> Stability:
    fits = _Fits(model, refits, X)
    own, matrix, threads = fits.own, fits.matrix, fits.threads
    offsets = own.offsets(offset, len(masses))
    added = 0.0 if offsets is None else offsets
    values = own.values(matrix, threads)
    decided = similarity.decisions(own, own.scores(matrix, threads) + added, toward, cutoff)
    design = similarity.centred(values, masses)
    nearest = np.linalg.pinv(design.T @ design) @ design.T
    alike, weights, flips = [], [], []
    for refit in fits.models[1:]:
        scores = refit.scores(matrix, threads)
        correlations = similarity.correlations(values, refit.values(matrix, threads), masses)
        alike.append(correlations.max(axis=1, initial=0.0))
        weights.append(nearest @ similarity.centred(_gauged(own, scores), masses))
        if decided is not None:
            again = similarity.decisions(refit, scores + added, toward, cutoff)
            flips.append(masses @ np.any(again != decided, axis=1))
    flip_rate = float(np.mean(flips)) if flips else None
    # A copy, since the user may fit the estimator again.
    kept = copy.copy(model)
    return Stability(
        kept, refits, level, flip_rate, toward, cutoff, np.array(alike), np.array(weights)
    )


def _aligned(refit: Model, model: Model) -> Model:
    """A log hazard ratio is against a base that each fit chooses for itself."""
    shift = model.task.shift_from(refit.task)
    return replace(refit, intercept=tuple((refit.bias + shift).tolist())) if shift else refit


def _gauged(model: Model, scores: Floats) -> Floats:
    """One column of signed scores, or each label's against the mean: only differences count."""
    if model.task.direction is not None:
        return np.asarray(scores @ model.task.direction)[:, None]
    return np.asarray(scores - scores.mean(axis=1, keepdims=True))


def _predicted(model: Model, scores: Floats, classes: Array) -> Floats:
    task = model.task
    if task.predicts == "number":
        return task.predict(scores)
    values = task.probabilities(scores) if task.has_probabilities else _gauged(model, scores)
    if len(task.classes) < len(classes):
        # A resample may lack a rare level.
        own, values = values, np.zeros((len(values), len(classes)))
        values[:, np.isin(classes, task.classes)] = own
    return values[:, -1] if values.shape[1] <= 2 else values


def _link_of_predictions(model: Model) -> Link:
    if model.task.predicts == "number":
        return "identity" if model.task.has_baseline else model.task.link
    return "logit" if model.task.has_probabilities else "identity"


def _by_class(model: Model, columns: dict[str, Floats]) -> dict[str, Any]:
    if all(values.ndim == 1 for values in columns.values()):
        return dict(columns)
    return {
        f"{name}_{label}": values[:, at]
        for at, label in enumerate(model.task.classes)
        for name, values in columns.items()
    }
