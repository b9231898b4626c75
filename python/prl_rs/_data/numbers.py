"""Checks the loss and the numeric target of a regression."""

import copy
import math
from dataclasses import dataclass
from decimal import Decimal
from numbers import Real
from typing import Any, ClassVar

import numpy as np

from prl_rs import _checks, _records
from prl_rs._data import anonymity
from prl_rs._data.cells import is_missing
from prl_rs._data.targets import one_a_row, weights_of
from prl_rs._data.units import Units, weighted_quantile
from prl_rs._types import Array, Floats

LOSSES = ("squared_error", "huber", "quantile", "poisson", "gamma", "tweedie")
#: The label of a regressor's one score.
LABELS = np.array(["prediction"], dtype=object)
#: A row with so many events on average is no single person. Beyond the most, any float is whole.
_MANY_EVENTS, _MOST_EVENTS = 20, 1e8
#: As a share of the usual distance between targets, what a solved quantile may be off by.
_NEAR = 1e-5
#: The square of a larger target could overflow.
_LARGEST = 1e150
_LARGEST_LOG = float(np.log(_LARGEST))
_FIXED_POWERS = {"poisson": 1.0, "gamma": 2.0}


@dataclass(frozen=True)
class Loss:
    """One of `LOSSES`, with the parameter that it has, if any."""

    name: str
    quantile: float | None = None
    #: The variance is the mean to this power. Poisson's is 1, and the gamma's 2.
    power: float | None = None

    @classmethod
    def of(cls, name: Any, quantile: Any, power: Any) -> "Loss":
        """Both parameters are checked, whichever loss is chosen."""
        name = _checks.choice("loss", name, LOSSES)
        if not _is_number(quantile) or not 0 < quantile < 1:
            raise ValueError(f"quantile must be a number above 0 and below 1, got {quantile!r}")
        if not _is_number(power) or not 1 <= power <= 2:
            raise ValueError(f"power must be a number from 1 to 2, got {power!r}")
        if name == "quantile":
            return cls(name, quantile=float(quantile))
        return cls(name, power=float(power) if name == "tweedie" else _FIXED_POWERS.get(name))

    @property
    def has_log_link(self) -> bool:
        return self.power is not None

    @property
    def dimension(self) -> float:
        """The power of the target's unit in which the loss is measured."""
        return 1.0 if self.quantile is not None else 2.0 - (self.power or 0.0)

    def check(self, values: Floats, kept: Array) -> None:
        self.check_domain(values, kept)
        if self.has_log_link and not values[kept].any():
            raise ValueError(f"the {self.name} loss needs a target above 0, but y is 0 in all rows")

    def check_domain(self, values: Floats, kept: Array) -> None:
        """Refuses the first of the `kept` targets that lies outside the loss's domain."""
        if not self.has_log_link:
            return
        takes_zero = self.power != _FIXED_POWERS["gamma"]
        if (outside := kept & (values < 0 if takes_zero else values <= 0)).any():
            row = np.argmax(outside)
            domain = "of at least 0" if takes_zero else "above 0"
            raise ValueError(
                f"the {self.name} loss needs a target {domain}, but y is {values[row]:g} in row "
                f"{row}"
            )

    def check_offsets(self, offsets: Floats, kept: Array) -> None:
        if self.has_log_link and (huge := kept & (np.abs(offsets) > _LARGEST_LOG)).any():
            row = np.argmax(huge)
            raise ValueError(
                f"the offset in row {row} is {offsets[row]:g}, which is too large for a logarithm; "
                f"the {self.name} loss takes np.log(exposure)"
            )


@dataclass(frozen=True)
class Numbers:
    """A row of weight 0 may lie outside the loss's domain, as the cost of no claims does."""

    task: ClassVar[str] = "numbers"
    unmet: ClassVar[str] = "the target was not met"

    values: Floats
    weights: Floats
    chosen_loss: Loss
    units: Units
    has_bias: bool = True

    @classmethod
    def read(cls, y: Any, sample_weight: Any, loss: Loss, bias: bool, n_rows: int) -> "Numbers":
        values, weights = checked_numbers(y, n_rows), weights_of(sample_weight, n_rows)
        kept = weights > 0
        loss.check(values, kept)
        # Only an intercept can take a centre back, or under a log link a size.
        if loss.has_log_link:
            units = Units.around(0.0, values[kept]) if bias else Units()
        else:
            centre = weighted_quantile(values[kept], weights[kept], loss.quantile or 0.5)
            units = Units.around(centre if bias else 0.0, values[kept])
        return cls(values, weights, loss, units, bias)

    @property
    def classes(self) -> Array:
        return LABELS

    @property
    def sample_weights(self) -> Floats:
        return self.weights

    @property
    def loss(self) -> str:
        if self.chosen_loss.has_log_link:
            return "tweedie"
        return self.chosen_loss.name.removesuffix("_error")

    @property
    def loss_parameter(self) -> float:
        return self.chosen_loss.quantile or self.chosen_loss.power or 0.0

    def for_core(self, facts: _records.RowFacts) -> _records.NumberLabels:
        """In standard units. `in_users_units` takes the fit back."""
        values, offsets = self._kept(self.values - self.units.centre), facts["offsets"]
        labels: _records.NumberLabels
        if self.chosen_loss.has_log_link:
            events = self._tabulated_events(has_offset=offsets is not None)
            return {
                "kind": "numbers",
                "values": self.units.ratio(values),
                "events": events,
                **facts,
            }
        labels = {
            "kind": "numbers",
            "values": self.units.difference(values),
            "events": None,
            **facts,
        }
        labels["offsets"] = None if offsets is None else self.units.difference(self._kept(offsets))
        return labels

    def in_users_units(self, found: _records.Fit) -> _records.Fit:
        centre, size = self.units.centre, self.units.size
        has_log_link = self.chosen_loss.has_log_link
        stretch, shift = (1.0, math.log(size)) if has_log_link else (size, centre)
        restored = copy.copy(found)
        restored["intercept"] = [_sum(shift, stretch * score) for score in found["intercept"]]
        restored["rules"] = [copy.copy(rule) for rule in found["rules"]]
        for rule in restored["rules"]:
            rule["weights"] = [stretch * weight for weight in rule["weights"]]
            rule["target_mean"] = _sum(centre, size * (rule["target_mean"] or 0.0))
        if self.loss == "quantile" and self.has_bias:
            self._meet_targets(restored)
        if losses := found["validation"]:
            unit = size**self.chosen_loss.dimension
            restored["validation"] = {
                "loss": unit * losses["loss"],
                "null_loss": unit * losses["null_loss"],
            }
        return restored

    def _tabulated_events(self, has_offset: bool) -> float | None:
        """How many there are, if rows with an exposure each sum up the events of many people."""
        kept = self.weights > 0
        has_exposure = has_offset or np.ptp(self.weights[kept]) > 0
        if self.chosen_loss.power != 1 or not has_exposure:
            return None
        with np.errstate(over="ignore"):
            events = self.values[kept] * self.weights[kept]
            are_many = _MANY_EVENTS <= events.mean() < _MOST_EVENTS
        are_whole = are_many and np.allclose(events, events.round(), rtol=1e-9, atol=0)
        return float(events.sum()) if are_whole else None

    def _meet_targets(self, found: _records.Fit) -> None:
        """A quantile that rounding left just below a target would miss all rows that have it."""
        raised = found["intercept"][0] + _NEAR / 5 * self.units.size
        (base,) = found["intercept"] = [self._met_exactly(raised)]
        for rule in found["rules"]:
            (weight,) = rule["weights"]
            if abs(weight) > _NEAR * self.units.size:
                rule["weights"] = [self._met_exactly(raised + weight) - base]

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

    def for_splitter(self) -> Array:
        return self.values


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
