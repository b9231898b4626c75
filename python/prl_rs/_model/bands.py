"""A column's values in disjoint bands, within each of which its terms are flat or on a slope.

A slope lies between two flat bands. One of those may be a single value, which is there to be read
and holds no rows.
"""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import groupby, pairwise
from typing import Any

import numpy as np

from prl_rs._data import special
from prl_rs._data.schema import NUMERIC_KINDS, Column
from prl_rs._model.conditions import Among, Condition, End, Interval, Missing
from prl_rs._model.terms import Feature, Product
from prl_rs._model.wording import label_text, threshold_text
from prl_rs._types import Array

#: What a term asks of one column, with that column as the term's model knows it.
Part = tuple[Product, Column]
OTHER, _ANY = "any other", "any value"
#: Stands for each category that no term names.
_UNNAMED = object()
_NUMBER_WORDS, _DATE_WORDS = ("over", "under", "or more"), ("after", "before", "or later")


@dataclass(frozen=True)
class Band:
    text: str
    #: The value of each part there; on a slope, midway.
    values: tuple[float, ...]
    #: Categories, a special value, or None for a missing one. Ordinary numbers have ends instead.
    labels: tuple[Any, ...] = ()
    low: End | None = None
    high: End | None = None
    is_slope: bool = False
    holds_rows: bool = True

    @property
    def is_ordinary(self) -> bool:
        return not self.labels


@dataclass(frozen=True)
class Bands:
    """From low to high, then special values or the unnamed categories, and last the missing."""

    column: Column
    bands: Sequence[Band]

    @classmethod
    def of(cls, column: Column, parts: Sequence[Part]) -> "Bands":
        def band(text: str, *labels: Any) -> Band:
            return Band(text, _values(parts, labels[0]), labels)

        if column.kind in NUMERIC_KINDS:
            bands = list(_of_numbers(column, parts))
            bands += [
                band(f"{threshold_text(x, column)} (special)", x) for x in column.special_values
            ]
        else:
            bands = [band(_set_text(own, column), *own) for own in _groups(column, parts)]
            bands.append(band(OTHER if bands else _ANY, _UNNAMED))
        return cls(column, [*bands, band("missing", None)])

    @property
    def has_slopes(self) -> bool:
        return any(band.is_slope for band in self.bands)

    def locate(self, cells: Array) -> Array:
        """The band of each cell."""
        if self.column.kind not in NUMERIC_KINDS:
            places = {label: at for at, band in enumerate(self.bands) for label in band.labels}
            return np.array(
                [places.get(cell, places[_UNNAMED]) for cell in cells.tolist()], dtype=int
            )
        ordinary = [band for band in self.bands if band.is_ordinary]
        held = [at for at, band in enumerate(ordinary) if band.holds_rows]
        ends = filter(None, (ordinary[at].high for at in held))
        limits = [end.value if end.closed else math.nextafter(end.value, -math.inf) for end in ends]
        found: Array = np.take(held, np.searchsorted(limits, np.asarray(cells, dtype=np.float64)))
        if self.column.special_values:
            codes = special.shadow(cells, self.column.special_values, self.column.name)
            found[codes >= 0] = len(ordinary) + codes[codes >= 0]
        found[np.isnan(cells)] = len(self.bands) - 1
        return found

    def base(self, cells: Array, masses: Array) -> int:
        """The band of the median, or of the commonest category, as in the fit."""
        if self.column.kind not in NUMERIC_KINDS and not self.column.levels:
            return self._of_commonest(cells, masses)
        shares = np.bincount(self.locate(cells), masses, len(self.bands))
        real = shares * [self.is_real(at) for at in range(len(shares))]
        # Rounded, so that the order in which the masses were added has no say.
        middle = int(np.argmax((np.cumsum(real) / (real.sum() or 1.0)).round(9) >= 0.5))
        if not self.bands[middle].is_slope:
            return middle
        return min(middle - 1, middle + 1, key=lambda at: sum(self.bands[at].values))

    def _of_commonest(self, cells: Array, masses: Array) -> int:
        """Of equally common categories, the one on which the fewest terms are on."""
        totals = defaultdict[Any, float](float)
        for cell, mass in zip(cells.tolist(), masses.tolist(), strict=True):
            totals[cell] += mass
        totals.pop(None, None)
        places = self.locate(np.fromiter(totals, dtype=object)).tolist()
        ranks = [
            (-round(total, 9), sum(self.bands[at].values), at)
            for at, total in zip(places, totals.values(), strict=True)
        ]
        return int(min(ranks)[-1]) if ranks else 0

    def is_real(self, at: int) -> bool:
        """Whether a band has values that are neither missing nor special."""
        band = self.bands[at]
        return band.is_ordinary if self.column.kind in NUMERIC_KINDS else band.labels != (None,)


def only_column(feature: Feature) -> int | None:
    """That of a feature which bands can show: it reads one column, and bends only at corners."""
    if not isinstance(feature, Product) or feature.factors or len(feature.columns) != 1:
        return None
    slopes = sorted(sorted((ramp.zero, ramp.one)) for ramp in feature.ramps)
    are_apart = all(first[1] <= second[0] for first, second in pairwise(slopes))
    return feature.columns[0] if are_apart else None


def _of_numbers(column: Column, parts: Sequence[Part]) -> Iterator[Band]:
    """Neighbouring pieces on which the parts are the same make one band."""
    below = None
    for _, run in groupby(_pieces(parts), lambda piece: piece.values):
        first, *others = run
        band = replace(first, high=(others[-1] if others else first).high)
        low, high, start = band.low, band.high, below and below.high
        # One that is only the limit of a slope has no value of its own.
        holds_rows = not (low and high and low.value == high.value and low != high)
        if below and start and low and start.value < low.value:
            midway = tuple(np.mean([below.values, band.values], axis=0).tolist())
            ends = End(start.value, closed=False), End(low.value, closed=low == high)
            slope = Band("", midway, (), *ends, is_slope=True)
            yield replace(slope, text=_range_text(slope, column))
            holds_rows = holds_rows and low != high
        text = _range_text(band, column)
        yield replace(
            band,
            text=f"at {text}" if low == high and not holds_rows else text,
            holds_rows=holds_rows,
        )
        below = band


def _pieces(parts: Sequence[Part]) -> Iterator[Band]:
    """Each corner, and both ends of each stretch between two."""
    corners = {
        end for product, _ in parts for ramp in product.ramps for end in (ramp.zero, ramp.one)
    }
    for product, _ in parts:
        intervals = (test for test in product.conditions if isinstance(test, Interval))
        corners |= {end.value for test in intervals for end in (test.low, test.high) if end}
    for low, high in pairwise([-math.inf, *sorted(corners), math.inf]):
        inside = math.nextafter(high, low) if math.isfinite(high) else math.nextafter(low, high)
        after = End(low, closed=False) if math.isfinite(low) else None
        before = End(high, closed=False) if math.isfinite(high) else None
        start, end = (_at(parts, inside, slope_at) for slope_at in (low, high))
        yield Band("", start, low=after, high=after and End(low, closed=True))
        yield Band("", end, low=before and End(high, closed=True), high=before)
        if before:
            corner = End(high, closed=True)
            yield Band("", _at(parts, high, high), low=corner, high=corner)


def _at(parts: Sequence[Part], number: float, slope_at: float) -> tuple[float, ...]:
    """For an ordinary number. Ramps are read at `slope_at`, so that an open end has its limit."""
    values = []
    for product, _ in parts:
        value = float(all(_holds(test, number) for test in product.conditions))
        for ramp in product.ramps:
            value *= min(1.0, max(0.0, (slope_at - ramp.zero) / (ramp.one - ramp.zero)))
        values.append(value)
    return tuple(values)


def _holds(test: Condition, number: float) -> bool:
    return test.holds(number) if isinstance(test, Interval) else test.negated


def _values(parts: Sequence[Part], label: Any) -> tuple[float, ...]:
    """For a category, a special value, or None."""
    values: list[float] = []
    for product, column in parts:
        if (
            label is not None
            and column.kind in NUMERIC_KINDS
            and label not in column.special_values
        ):
            values += _at([(product, column)], label, label)
        else:
            passes = [_passes(test, label) for test in product.conditions]
            passes += [label is None and ramp.or_missing for ramp in product.ramps]
            values.append(float(all(passes)))
    return tuple(values)


def _passes(test: Condition, label: Any) -> bool:
    if isinstance(test, Missing):
        return (label is None) != test.negated
    if label is None:
        return test.or_missing
    return isinstance(test, Among) and (label in test.labels) != test.negated


def _groups(column: Column, parts: Sequence[Part]) -> list[list[Any]]:
    """The categories that the parts treat alike. Levels must be neighbours too."""
    sets = [
        set(test.labels) for own, _ in parts for test in own.conditions if isinstance(test, Among)
    ]

    def treatment(label: Any) -> tuple[bool, ...]:
        return tuple(label in named for named in sets)

    if column.levels:
        runs = groupby(column.levels, treatment)
        return [list(run) for named, run in runs if column.has_all_levels or any(named)]
    groups: dict[tuple[bool, ...], list[Any]] = {}
    for label in column.categories:
        if column.kind == "boolean" or any(treatment(label)):
            groups.setdefault(treatment(label), []).append(label)
    return list(groups.values())


def _set_text(labels: Sequence[Any], column: Column) -> str:
    texts = [repr(label) if label == OTHER else label_text(label) for label in labels]
    return f"{texts[0]} to {texts[-1]}" if column.levels and len(texts) > 2 else ", ".join(texts)


def _range_text(band: Band, column: Column) -> str:
    over, under, or_more = _NUMBER_WORDS if column.kind == "number" else _DATE_WORDS
    low, high = band.low, band.high
    start, end = (own and threshold_text(own.value, column) for own in (low, high))
    if low and high and low.value == high.value:
        return f"{start}" if low == high else f"just {under if low.closed else over} {start}"
    if low and high:
        return (
            f"{'' if low.closed else f'{over} '}{start} to "
            f"{'' if high.closed else f'{under} '}{end}"
        )
    if low:
        return f"{start} {or_more}" if low.closed else f"{over} {start}"
    return f"{'up to' if high.closed else under} {end}" if high else _ANY
