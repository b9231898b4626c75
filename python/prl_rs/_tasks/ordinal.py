"""The task of predicting one of several ordered levels: one score, and cut points between them."""

from collections.abc import Sequence
from dataclasses import dataclass
from decimal import Decimal
from itertools import pairwise
from numbers import Real
from typing import Any

import narwhals as nw
import numpy as np
from msgspec import field, structs
from scipy.special import expit

from prl_rs import _checks, _core
from prl_rs._data import containers
from prl_rs._data.cells import is_missing, plain
from prl_rs._data.labels import MAX_CLASSES, as_labels, distinct, one_a_row, position_of
from prl_rs._data.rows import weights_of
from prl_rs._model import expression as tree
from prl_rs._model.evaluation import Amounts, Evaluation, Event, Measure, Scored, mean_of
from prl_rs._model.target import RelativeTarget
from prl_rs._model.task import NO_HORIZON, Link, Task
from prl_rs._record import Finite, Tagged
from prl_rs._tasks.competing import Labels
from prl_rs._types import Array, Data, Floats

#: More fractional levels than this are measurements if the usual one has fewer rows than that.
_FEW_LEVELS, _FEW_ROWS = 20, 5
#: The levels that no training row has share the weight of this many rows.
_ABSENT_ROWS = 0.5


class Ordinal(Tagged, Task, frozen=True):
    """The log-odds of a level above a cut point are the score less that cut point."""

    predicts = "label"
    metric = "accuracy"
    has_baseline = True
    mean_outcome = "mean level"

    #: From the lowest.
    stored: Labels = field(name="classes")
    #: One between each level and the next. A target that has not been fitted has none.
    cut_points: tuple[Finite, ...] = ()

    def check(self) -> None:
        self.stored.check()
        if len(self.cut_points) != len(self.classes) - 1:
            raise ValueError("there must be one cut point between each level and the next")
        if any(low > high for low, high in pairwise(self.cut_points)):
            raise ValueError("the cut points are not in order")

    @property
    def classes(self) -> Array:
        return self.stored.array

    @property
    def level_numbers(self) -> Floats:
        """What a mean level is a mean of: rising numbers as they are, or else 1, 2, 3 and so on."""
        if _are_numbers(self.classes) and (np.diff(self.classes.astype(float)) > 0).all():
            return self.classes.astype(float)
        return np.arange(1.0, len(self.classes) + 1)

    @property
    def score_name(self) -> str:
        return "log-odds of a higher level"

    @property
    def factor_name(self) -> str:
        """What the exponential of a weight is."""
        return "odds ratio"

    @property
    def link(self) -> Link:
        return "logit"

    @property
    def has_probabilities(self) -> bool:
        return True

    @property
    def score_ranges(self) -> list[tuple[float, float]]:
        return list(pairwise(_bounds(self.cut_points).tolist()))

    def medians(self, scores: Floats) -> Array:
        """The position of the lowest level at or below which lies half the probability."""
        return np.asarray(np.searchsorted(self.cut_points, scores[:, 0]))

    def predict(self, scores: Floats) -> Array:
        return np.asarray(self.classes[self.medians(scores)])

    def probabilities(self, scores: Floats) -> Floats:
        """As products, since differences of cumulative probabilities would lose the small ones."""
        bounds = _bounds(self.cut_points)
        widths = -np.expm1(bounds[:-1] - bounds[1:])
        return np.asarray(expit(scores - bounds[:-1]) * expit(bounds[1:] - scores) * widths)

    def risks(self, scores: Floats, horizon: float | None = None) -> dict[str, Floats]:
        """The probability of each level, for a flat array of scores."""
        if horizon is not None:
            raise ValueError(NO_HORIZON)
        by_level = self.probabilities(np.asarray(scores, dtype=float)[:, None]).T
        return dict(zip(self.names, by_level, strict=True))

    def prediction_expressions(self, scores: Sequence[tree.Score]) -> list[tree.Value]:
        one = tree.Constant(1)
        tests = (tree.Compare(scores[0], "<=", tree.Constant(cut)) for cut in self.cut_points)
        reach_half: tuple[tree.Value, ...] = (*(tree.only_if(test, one) for test in tests), one)
        return [tree.Winner(reach_half, tuple(map(plain, self.classes)))]

    def probability_expressions(self, scores: Sequence[tree.Score]) -> tree.Steps:
        above = (tree.Difference(scores[0], tree.Constant(cut)) for cut in self.cut_points)
        step = [tree.Named(f"up_to_{at}", tree.chance_against(own)) for at, own in enumerate(above)]
        up_to: list[tree.Value] = [*(tree.Score(named.name) for named in step), tree.Constant(1.0)]
        return [step], [up_to[0], *(tree.Difference(high, low) for low, high in pairwise(up_to))]

    def reaches(self, scores: Floats, toward: Any, cutoff: Any) -> Array:
        """The cut-off is a level, or where the levels are rising numbers, any number."""
        if self.classes.dtype != bool and np.array_equal(self.level_numbers, self.classes):
            beyond = self.level_numbers[self.medians(scores)] - _checks.real(
                "cutoff", plain(cutoff)
            )
        else:
            beyond = self.medians(scores) - position_of(cutoff, self.classes, "cutoff")
        return np.asarray(beyond >= 0 if self.toward(toward) == "higher" else beyond <= 0)


@dataclass(frozen=True, kw_only=True)
class OrdinalTarget(RelativeTarget):
    """Rows of weight 0 have code 0, and no say in the levels."""

    task: Ordinal
    #: Each row's position among the levels.
    codes: Array

    @classmethod
    def read(cls, y: Any, sample_weight: Any, n_rows: int) -> "OrdinalTarget":
        """An ordered dtype has all its categories for levels, whichever occur."""
        labels, weights = checked_levels(y, n_rows), weights_of(sample_weight, n_rows)
        levels = _declared_levels(y)
        if levels is None:
            levels = _levels_of_numbers(labels[weights > 0])
        if len(levels) > MAX_CLASSES:
            raise ValueError(
                f"y has {len(levels):,} levels; at most {MAX_CLASSES:,} are supported. Use "
                "PRLRegressor, or put them into bands"
            )
        return cls.of(Ordinal(Labels.of(levels)), y, weights, n_rows).trainable()

    @classmethod
    def of(cls, task: Ordinal, y: Any, sample_weight: Any, n_rows: int) -> "OrdinalTarget":
        """Coded as a model's levels, of which some may not occur."""
        labels, weights = checked_levels(y, n_rows), weights_of(sample_weight, n_rows)
        seen, places = distinct(labels[weights > 0])
        known = {level: code for code, level in enumerate(task.classes.tolist())}
        for label in seen.tolist():
            if label not in known:
                known[label] = position_of(label, task.classes, "y")
        codes = np.zeros(n_rows, dtype=np.uint32)
        codes[weights > 0] = np.array([known[label] for label in seen.tolist()])[places]
        return cls(task=task, codes=codes, weights=weights, sample_weights=weights)

    def trainable(self) -> "OrdinalTarget":
        """Itself, unless its rows are all of one level."""
        if not np.ptp(codes := self.codes[self.weights > 0]):
            level = self.task.classes.tolist()[codes[0]]
            raise ValueError(f"y has only one class, {level!r}; two levels are needed")
        return self

    @property
    def base_rates(self) -> tuple[float, ...]:
        return tuple(np.bincount(self.codes, self.masses, len(self.task.classes)).tolist())

    @property
    def loss(self) -> tuple[str, float]:
        return "ordinal", 0.0

    @property
    def answers(self) -> Floats:
        return np.asarray(self.task.level_numbers[self.codes])

    def for_training(self, offsets: Floats | None) -> Data:
        return {"answers": {"levels": self.codes, "n_levels": len(self.task.classes)}}

    @property
    def strata(self) -> Array:
        return self.codes

    @property
    def needed_rows(self) -> list[Array]:
        """Two levels are enough, so that a rare one does not hold up a resample."""
        below = np.cumsum(self.base_rates)[:-1]
        is_low = self.codes <= np.argmin(np.abs(below - 0.5))
        return [np.flatnonzero(is_low), np.flatnonzero(~is_low)]

    def fitted_task(self, scores: Floats) -> Ordinal:
        """A level that no row has gets a fraction of a row of the mean score, and so a chance."""
        totals = np.bincount(self.codes, self.weights, len(self.task.classes))
        absent = np.flatnonzero(totals / totals.sum() == 0).astype(np.uint32)
        share = _ABSENT_ROWS / np.count_nonzero(self.weights) / max(len(absent), 1)
        masses = np.append(self.masses, np.full(len(absent), share))
        codes = np.append(self.codes, absent)
        filled = OrdinalTarget(task=self.task, codes=codes, weights=masses, sample_weights=masses)
        own = np.append(scores[:, 0], np.full(len(absent), self.masses @ scores[:, 0]))
        return structs.replace(self.task, cut_points=tuple(filled.baseline(own).tolist()))

    def information(self, design: Floats, scores: Floats) -> tuple[Floats, Floats] | None:
        from scipy.linalg import solveh_banded

        kept = self.weights > 0
        present, codes = np.unique(self.codes[kept], return_inverse=True)
        if len(present) < 2:
            return None
        X, weights, own = design[kept], self.weights[kept], scores.reshape(-1)
        bounds, own = _bounds(self.baseline(np.where(kept, own, 0.0))), own[kept]
        lower, higher = expit(bounds[codes] - own), expit(own - bounds[codes + 1])
        of_lower, of_higher = weights * lower * (1 - lower), weights * higher * (1 - higher)
        pushes = np.exp(-np.diff(bounds)) / -np.expm1(-np.diff(bounds))

        # Minus the Hessian in the cut points is tridiagonal; `mixed` is that with the weights.
        couplings = np.bincount(codes, weights) * pushes * (1 + pushes)
        diagonal = (np.bincount(codes, of_lower) + couplings)[1:]
        diagonal += (np.bincount(codes, of_higher) + couplings)[:-1]
        mixed = np.zeros((len(bounds), X.shape[1]))
        np.add.at(mixed, codes, -of_lower[:, None] * X)
        np.add.at(mixed, codes + 1, -of_higher[:, None] * X)
        bands = np.array([-couplings[:-1], diagonal]) if len(diagonal) > 1 else diagonal[None]
        # How far each cut point falls for a unit of each weight.
        falls = np.zeros_like(mixed)
        if X.size:
            falls[1:-1] = solveh_banded(bands, mixed[1:-1])

        gradients = np.zeros(design.shape)
        gradients[kept] = weights[:, None] * (
            (lower - higher)[:, None] * X
            + (lower + pushes[codes])[:, None] * falls[codes]
            - (higher + pushes[codes])[:, None] * falls[codes + 1]
        )
        return gradients, X.T @ ((of_lower + of_higher)[:, None] * X) - mixed.T @ falls

    def evaluate(self, scored: Scored) -> Evaluation:
        task, scores, codes = self.task, scored.scores, self.codes
        medians, numbers = task.medians(scores), task.level_numbers
        events = [
            Event(f"{name} or higher", codes >= code, expit(scores[:, 0] - cut), medians >= code)
            for code, (name, cut) in enumerate(zip(task.names[1:], task.cut_points, strict=True), 1)
        ]
        squares = sum((event.grades - event.happened) ** 2 for event in events) / len(events)
        chances = task.probabilities(scores)
        own = chances[np.arange(len(codes)), codes]
        surprises = -np.log(own.clip(np.finfo(float).eps))

        def measures(masses: Floats) -> list[Measure]:
            shares = np.bincount(codes, masses, len(numbers)) / masses.sum()
            below, present = np.cumsum(shares)[:-1], shares[shares > 0]
            median = numbers[np.searchsorted(below, 0.5)]
            ranked = mean_of(squares, masses), float(np.mean(below * (1 - below)))
            accuracies = mean_of(medians == codes, masses), float(shares.max())
            errors = (mean_of(np.abs(self.answers - m), masses) for m in (numbers[medians], median))
            losses = mean_of(surprises, masses), abs(float(present @ np.log(present)))
            return [
                Measure("ranked probability score", *ranked, "index", "the levels' shares"),
                Measure("accuracy", *accuracies, "share", "the commonest level"),
                Measure("concordance", self._concordance(scores[:, 0], masses), 0.5, "index", ""),
                Measure("mean absolute error", next(errors), next(errors), "amount"),
                Measure("log loss", *losses, "index"),
            ]

        levels = Amounts("level", self.answers, chances @ numbers, self.masses)
        return Evaluation(self.masses, measures, events=events, stand_in=levels)

    def _concordance(self, scores: Floats, masses: Floats) -> float:
        """Of the pairs of rows with different levels, the share that the scores put in order.

        That is Harrell's C, if the highest level is taken for the earliest event.
        """
        present, places = np.unique(self.codes, return_inverse=True)
        ends = (len(present) - places).astype(np.uint32)
        spells = np.zeros_like(ends), ends, np.ones_like(ends), np.ones(len(ends))
        labels = self.for_core() | {"answers": {"spells": spells}, "weights": masses.astype(float)}
        return _core.concordance(labels, np.ascontiguousarray(scores))


def checked_levels(y: Any, n_rows: int) -> Array:
    labels = one_a_row(y, n_rows)
    missing = [is_missing(x) for x in labels] if labels.dtype == object else labels != labels
    if np.any(missing):
        raise ValueError(f"y is missing (NaN) in row {np.argmax(missing)}")
    if labels.dtype.kind == "f" and np.isinf(labels).any():
        raise ValueError(f"y holds an infinity in row {np.argmax(np.isinf(labels))}")
    return labels


def _bounds(cut_points: Any) -> Floats:
    """Level `k` lies between those at `k` and `k + 1`."""
    return np.array([-np.inf, *cut_points, np.inf])


def _declared_levels(y: Any) -> Array | None:
    """The categories of an ordered dtype."""
    y = containers.readable(y)
    if nw.dependencies.is_into_dataframe(y):
        (y,) = (own.to_native() for own in nw.from_native(y, eager_only=True).iter_columns())
    if getattr(getattr(y, "dtype", None), "ordered", False):
        return as_labels(y.dtype.categories.tolist())
    if nw.dependencies.is_pyarrow_chunked_array(y) and getattr(y.type, "ordered", False):
        return as_labels(y.combine_chunks().dictionary.to_pylist())
    if nw.dependencies.is_into_series(y):
        dtype = nw.from_native(y, series_only=True).dtype
        return as_labels(dtype.categories) if isinstance(dtype, nw.Enum) else None
    return None


def _levels_of_numbers(labels: Array) -> Array:
    levels, codes = distinct(labels)
    if not _are_numbers(levels):
        raise ValueError(
            f"Unknown label type: y holds labels such as {levels.tolist()[0]!r}, which have no "
            "order. Pass numbers, or pd.Categorical(y, categories=[lowest, ..., highest], "
            "ordered=True)"
        )
    are_sparse = len(levels) > _FEW_LEVELS and np.median(np.bincount(codes)) < _FEW_ROWS
    if are_sparse and (levels.astype(float) % 1).any():
        raise ValueError(
            "Unknown label type: continuous. y must hold levels, not measurements; use "
            "PRLRegressor, or put them into bands"
        )
    return levels


def _are_numbers(levels: Array) -> bool:
    if levels.dtype != object:
        return levels.dtype.kind in "biuf"
    return all(isinstance(level, Real | Decimal | np.bool_) for level in levels)
