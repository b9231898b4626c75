"""The task of predicting a number: one score, which is the prediction or its logarithm."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from decimal import Decimal
from functools import partial
from numbers import Real
from typing import Any

import numpy as np

from prl_rs import _checks, _core
from prl_rs._data import anonymity
from prl_rs._data.cells import is_missing
from prl_rs._data.labels import one_a_row
from prl_rs._data.rows import weights_of
from prl_rs._model import expression as tree
from prl_rs._model.evaluation import Amounts, Evaluation, Measure, Scored, mean_of
from prl_rs._model.target import Target
from prl_rs._model.task import Link, Task
from prl_rs._options import LOSSES
from prl_rs._record import Tagged
from prl_rs._tasks.information import with_intercept
from prl_rs._tasks.units import Units
from prl_rs._types import Array, Data, Floats

#: What validation measures under each loss.
_LOSS_NAMES = {
    "squared_error": "mean squared error",
    "huber": "Huber loss",
    "quantile": "smoothed pinball loss",
    "poisson": "Poisson deviance",
    "gamma": "gamma deviance",
    "tweedie": "Tweedie deviance",
}
#: A row with so many events on average is no single person. Beyond the most, any float is whole.
_MANY_EVENTS, _MOST_EVENTS = 20, 1e8
#: As a share of the usual distance between targets, what a solved quantile may be off by.
_NEAR = 1e-5
#: The square of a larger target could overflow.
_LARGEST = 1e150
_LARGEST_LOG = float(np.log(_LARGEST))
_FIXED_POWERS = {"poisson": 1.0, "gamma": 2.0}
#: A deviance needs a mean above 0.
_LEAST_MEAN = 1e-150


class Numbers(Tagged, Task, frozen=True):
    """One of `LOSSES`, with the parameter that it has, if any."""

    predicts = "number"
    metric = "R²"

    loss: str
    quantile: float | None = None
    #: The variance is the mean to this power. Poisson's is 1, and the gamma's 2.
    power: float | None = None

    @classmethod
    def of(cls, loss: Any, quantile: Any, power: Any) -> "Numbers":
        """Both parameters are checked, whichever loss is chosen."""
        loss = _checks.choice("loss", loss, LOSSES)
        if not _is_number(quantile) or not 0 < quantile < 1:
            raise ValueError(f"quantile must be a number above 0 and below 1, got {quantile!r}")
        if not _is_number(power) or not 1 <= power <= 2:
            raise ValueError(f"power must be a number from 1 to 2, got {power!r}")
        if loss == "quantile":
            return cls(loss, quantile=float(quantile))
        return cls(loss, power=float(power) if loss == "tweedie" else _FIXED_POWERS.get(loss))

    def check(self) -> None:
        if self != Numbers.of(self.loss, self.quantile or 0.5, self.power or 1.5):
            raise ValueError("the quantile or the power does not suit the loss")

    @property
    def link(self) -> Link:
        return "identity" if self.power is None else "log"

    @property
    def loss_name(self) -> str:
        return _LOSS_NAMES[self.loss]

    @property
    def score_name(self) -> str:
        if self.quantile is not None:
            return f"predicted {self.quantile:g} quantile"
        return "log of the prediction" if self.link == "log" else "prediction"

    @property
    def factor_name(self) -> str | None:
        return "relativity" if self.link == "log" else None

    def predict(self, scores: Floats) -> Array:
        if self.link != "log":
            return scores[:, 0].copy()
        with np.errstate(over="ignore"):
            predictions = np.exp(scores[:, 0])
        if np.isinf(predictions).any():
            raise ValueError(
                f"the prediction for row {np.argmax(predictions)} overflows: its values in X are "
                "too large, or its offset is not a logarithm"
            )
        return np.asarray(predictions)

    def prediction_expressions(self, scores: Sequence[tree.Score]) -> list[tree.Value]:
        return [tree.Exponential(scores[0]) if self.link == "log" else scores[0]]

    def check_domain(self, values: Floats, kept: Array) -> None:
        """Refuses the first of the `kept` targets that lies outside the loss's domain."""
        takes_zero = self.power != _FIXED_POWERS["gamma"]
        outside = kept & (values < 0 if takes_zero else values <= 0)
        if self.link == "log" and outside.any():
            row, domain = np.argmax(outside), "of at least 0" if takes_zero else "above 0"
            raise ValueError(
                f"the {self.loss} loss needs a target {domain}, but y is {values[row]:g} in row "
                f"{row}"
            )


@dataclass(frozen=True, kw_only=True)
class NumberTarget(Target):
    """A row of weight 0 may lie outside the loss's domain, as the cost of no claims does."""

    task: Numbers
    values: Floats
    units: Units
    has_bias: bool = True

    @classmethod
    def read(
        cls, task: Numbers, y: Any, sample_weight: Any, bias: bool, n_rows: int
    ) -> "NumberTarget":
        values, weights = checked_numbers(y, n_rows), weights_of(sample_weight, n_rows)
        kept = weights > 0
        task.check_domain(values, kept)
        # Only an intercept can take a centre back, or under a log link a size.
        if task.link != "log":
            centre = _core.quantile(values, weights, task.quantile or 0.5)
            units = Units.around(centre if bias else 0.0, values[kept])
        elif values[kept].any():
            units = Units.around(0.0, values[kept]) if bias else Units()
        else:
            raise ValueError(f"the {task.loss} loss needs a target above 0, but y is 0 in all rows")
        rows = {"values": values, "weights": weights, "sample_weights": weights}
        return cls(task=task, units=units, has_bias=bias, **rows)

    @staticmethod
    def strata_of(y: Any, n_rows: int) -> tuple[list[Any], Array]:
        checked_numbers(y, n_rows)
        return [None], np.zeros(n_rows, dtype=np.intp)

    @property
    def base_rates(self) -> tuple[float, ...]:
        return (float(self.masses @ self.values),)

    @property
    def loss(self) -> tuple[str, float]:
        task = self.task
        name = "tweedie" if task.link == "log" else task.loss.removesuffix("_error")
        return name, task.quantile or task.power or 0.0

    @property
    def answers(self) -> Floats:
        return self.values

    def check_offsets(self, offsets: Floats) -> None:
        huge = np.abs(offsets[:, 0]) > _LARGEST_LOG
        if self.task.link == "log" and huge.any():
            row = np.argmax(huge)
            raise ValueError(
                f"the offset in row {row} is {offsets[row, 0]:g}, which is too large for a "
                f"logarithm; the {self.task.loss} loss takes np.log(exposure)"
            )

    def for_training(self, offsets: Floats | None) -> Data:
        """In standard units."""
        values = self._kept(self.values - self.units.centre)
        if self.task.link == "log":
            events = self._tabulated_events(has_offset=offsets is not None)
            return {"answers": self.units.ratio(values), "tabulated_events": events}
        standard = None if offsets is None else self.units.difference(self._kept(offsets.ravel()))
        return {"answers": self.units.difference(values), "offsets": standard}

    def in_users_units(self, weights: Floats, intercept: Floats) -> tuple[Floats, Floats]:
        centre, size = self.units.centre, self.units.size
        stretch, shift = (1.0, math.log(size)) if self.task.link == "log" else (size, centre)
        with np.errstate(over="ignore"):
            weights, base = stretch * weights, _sum(shift, stretch * float(intercept[0]))
        if self.task.quantile is None or not self.has_bias:
            return weights, np.array([base])
        # A quantile that rounding left just below a target would miss all rows that have it.
        raised = base + _NEAR / 5 * size
        base = self._met_exactly(raised)
        for at in np.flatnonzero(np.abs(weights[:, 0]) > _NEAR * size):
            weights[at] = self._met_exactly(raised + weights[at, 0]) - base
        return weights, np.array([base])

    @property
    def loss_unit(self) -> float:
        dimension = 1.0 if self.task.quantile is not None else 2.0 - (self.task.power or 0.0)
        return float(self.units.size**dimension)

    def reader_of_partitions(self) -> Callable[[Any, Floats], Target]:
        return partial(_of_partition, self.task, self.units)

    def information(self, design: Floats, scores: Floats) -> tuple[Floats, Floats] | None:
        """The robust losses have none: their curvature depends on the density of the errors."""
        power, predicted = self.task.power, self.task.predict(scores)
        if power is None and self.task.loss != "squared_error":
            return None
        # In the target's own units, so that no square overflows.
        errors, means = (self.values - predicted) / self.units.size, predicted / self.units.size
        if power is None:
            return with_intercept(design, self.weights * (self.values - predicted), self.weights)
        slopes, curvatures = errors * means ** (1 - power), means ** (2 - power)
        return with_intercept(design, self.weights * slopes, self.weights * curvatures)

    def evaluate(self, scored: Scored) -> Evaluation:
        """The terms get no credit for an offset. Under an exposure, that is to judge the rate."""
        task, has_offset = self.task, scored.offsets is not None
        offsets = np.zeros(len(self.values)) if scored.offsets is None else scored.offsets[:, 0]
        predicted = task.predict(scored.scores - offsets[:, None])
        y, masses = self.values - offsets, self.masses
        name = "y less the offset" if has_offset else "y"
        if task.link == "log":
            y, masses = self.values / np.exp(offsets), masses * np.exp(offsets - offsets.max())
            name = "rate" if has_offset else "y"
        amounts = Amounts(name, y, predicted, masses / masses.sum(), task.quantile)
        return Evaluation(self.masses, partial(self._measures, amounts, offsets), amounts=amounts)

    def _measures(self, amounts: Amounts, offsets: Floats, of_rows: Floats) -> list[Measure]:
        from sklearn import metrics

        task, kept = self.task, (of_rows > 0) & (amounts.masses > 0)
        y, masses = amounts.observed[kept], amounts.masses[kept]
        constant, guess = mean_of(y, masses), "one rate" if amounts.name == "rate" else "one mean"
        spread = mean_of((y - constant) ** 2, masses) or math.nan
        if task.quantile is not None:
            constant, guess = _core.quantile(y, masses, task.quantile), "one quantile"
            constant = float(np.clip(constant, *anonymity.inner_range(y)))
        guesses = amounts.predicted[kept], np.full(len(y), constant)

        def measure(name: str, of: Callable[[Floats], float], *rest: Any) -> Measure:
            return Measure(name, of(guesses[0]), of(guesses[1]), *rest)

        def squared_error(predicted: Floats) -> float:
            return mean_of((y - predicted) ** 2, masses)

        def deviance(rates: Floats) -> float:
            """For each row, as the fit's own loss is."""
            expected = np.maximum(rates * np.exp(offsets[kept]), _LEAST_MEAN)
            given = {"sample_weight": self.masses[kept], "power": task.power}
            return float(metrics.mean_tweedie_deviance(self.values[kept], expected, **given))

        found, is_mean = [], task.quantile is None
        if task.power is not None:
            found.append(measure(task.loss_name, deviance, "amount", guess))
        if task.quantile is not None:
            pinball = partial(
                metrics.mean_pinball_loss, y, sample_weight=masses, alpha=task.quantile
            )
            below = "share at or below the prediction", lambda p: mean_of(y <= p, masses)
            found += [
                measure("pinball loss", pinball, "amount", guess),
                measure(*below, "share", ""),
            ]
        # Errors around the mean say little of a quantile.
        plain, beside = ("", guess) if is_mean else (None, None)
        return [
            *found,
            measure("R²", lambda p: 1 - squared_error(p) / spread, "index", plain),
            measure("RMSE", lambda p: squared_error(p) ** 0.5, "amount", beside),
            measure("mean absolute error", lambda p: mean_of(abs(y - p), masses), "amount", beside),
        ]

    def _tabulated_events(self, has_offset: bool) -> float | None:
        """How many there are, if rows with an exposure each sum up the events of many people."""
        kept = self.weights > 0
        has_exposure = has_offset or np.ptp(self.weights[kept]) > 0
        if self.task.power != 1 or not has_exposure:
            return None
        with np.errstate(over="ignore"):
            events = self.values[kept] * self.weights[kept]
            are_many = _MANY_EVENTS <= events.mean() < _MOST_EVENTS
        are_whole = are_many and np.allclose(events, events.round(), rtol=1e-9, atol=0)
        return float(events.sum()) if are_whole else None

    def _met_exactly(self, prediction: float) -> float:
        distances = np.where(self.weights > 0, np.abs(self.values - prediction), np.inf)
        # A target that few rows have must not be printed.
        n_near = np.count_nonzero(distances < _NEAR * self.units.size)
        is_near = n_near >= anonymity.least_rows(int(np.count_nonzero(self.weights)))
        return float(self.values[distances.argmin()]) if is_near else prediction

    def _kept(self, amounts: Floats) -> Floats:
        """A row without weight had no say in the units, and might overflow in them."""
        return np.where(self.weights > 0, amounts, 0.0)

    def for_forest(self, classifier: bool) -> Array:
        if classifier:
            raise ValueError("a numeric target needs a regression forest, not a classifier")
        # A tree takes a tiny variance for none. Its criterion may need the signs, so those stay.
        return self.units.difference(self._kept(self.values))


def _of_partition(task: Numbers, units: Units, y: Any, weights: Floats) -> NumberTarget:
    values = checked_numbers(y, len(weights))
    task.check_domain(values, weights > 0)
    return NumberTarget(
        task=task, values=values, weights=weights, sample_weights=weights, units=units
    )


def checked_numbers(y: Any, n_rows: int) -> Floats:
    given = one_a_row(y, n_rows)
    if given.dtype.kind in "biuf":
        values = np.array(given, dtype=np.float64)
    else:
        values = np.array([_as_float(value, row) for row, value in enumerate(given)])
    if np.isnan(values).any():
        raise ValueError(f"y is missing (NaN) in row {np.argmax(np.isnan(values))}")
    if np.isinf(values).any():
        raise ValueError(f"y holds an infinity in row {np.argmax(np.isinf(values))}")
    if (huge := np.abs(values) > _LARGEST).any():
        row = np.argmax(huge)
        raise ValueError(f"y must be at most {_LARGEST:g} in size, but row {row} has {values[row]}")
    return values


def _sum(one: float, other: float) -> float:
    """0 where they cancel but for the digits that standard values lack."""
    return 0.0 if math.isclose(one, -other, rel_tol=1e-8) else one + other


def _as_float(value: Any, row: int) -> float:
    if is_missing(value):
        return np.nan
    # NumPy counts a length of time as an integer, in whichever unit it happens to have.
    if not isinstance(value, Real | Decimal | np.bool_) or isinstance(value, np.timedelta64):
        raise ValueError(f"y must hold numbers, but row {row} has {value!r}")
    try:
        return float(value)
    except OverflowError:
        return np.inf


def _is_number(value: Any) -> bool:
    return isinstance(value, Real) and not isinstance(value, bool)
