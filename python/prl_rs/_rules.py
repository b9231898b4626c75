"""Rules as typed values in the user's terms. Their text is for display only, and never parsed."""

import datetime as dt
import math
from collections import Counter
from dataclasses import dataclass
from typing import Any, NamedTuple

from prl_rs import _cells, _custom
from prl_rs._custom import CustomFeature
from prl_rs._schema import Column, Schema
from prl_rs._types import CoreCondition, CoreFeature, End, Floats

NO_LOW: End = (-math.inf, True)
NO_HIGH: End = (math.inf, True)


@dataclass(frozen=True)
class Condition:
    """A test on one column: an interval or, if `labels` is not None, a set.

    The set passes the values in `labels`, or with `excluded` all others. An empty set on a column
    of any kind tests only whether the value is missing.
    """

    column: int
    low: End = NO_LOW
    high: End = NO_HIGH
    labels: tuple[Any, ...] | None = None
    excluded: bool = False
    missing: bool = False

    @classmethod
    def from_core(cls, condition: CoreCondition, schema: Schema) -> "Condition":
        column, low, high, codes, excluded, missing = condition
        categories = schema.columns[column].categories
        labels = None if codes is None else tuple(categories[code] for code in codes)
        return cls(column, low, high, labels, excluded, missing)

    def for_core(self, schema: Schema) -> CoreCondition:
        categories = schema.columns[self.column].categories
        codes = None if self.labels is None else sorted(map(categories.index, self.labels))
        return self.column, self.low, self.high, codes, self.excluded, self.missing

    def text(self, column: Column) -> str:
        name = printable(column.name)
        if self.labels == ():
            return f"{name} is not missing" if self.excluded else f"{name} is missing"
        test = self._interval(name, column) if self.labels is None else self._set(name, self.labels)
        return f"({test} or missing)" if self.missing else test

    def _set(self, name: str, labels: tuple[Any, ...]) -> str:
        if len(labels) == 1:
            return f"{name} {'!=' if self.excluded else '=='} {_label_text(labels[0])}"
        listed = ", ".join(map(_label_text, labels))
        return f"{name} {'not in' if self.excluded else 'in'} {{{listed}}}"

    def _interval(self, name: str, column: Column) -> str:
        (low, low_closed), (high, high_closed) = self.low, self.high
        if low == high:
            return f"{name} == {threshold_text(low, column)}"
        if self.high == NO_HIGH:
            return f"{name} {'>=' if low_closed else '>'} {threshold_text(low, column)}"
        upper = f"{name} {'<=' if high_closed else '<'} {threshold_text(high, column)}"
        if self.low == NO_LOW:
            return upper
        return f"{threshold_text(low, column)} {'<=' if low_closed else '<'} {upper}"


class Wave(NamedTuple):
    """The cosine of a phase plus each (column, frequency) term."""

    terms: list[tuple[int, float]]
    phase: float

    def text(self, schema: Schema) -> str:
        parts = [(x, f" * {printable(schema.columns[column].name)}") for column, x in self.terms]
        text = "".join(
            f" {'-' if x < 0 else '+'} {abs(x)!r}{name}" for x, name in [*parts, (self.phase, "")]
        )
        return f"cos({'-' * (parts[0][0] < 0)}{text[3:]})"


@dataclass(frozen=True)
class Feature:
    """A product of numeric columns where all conditions hold and 0 elsewhere, or else a curve."""

    conditions: tuple[Condition, ...]
    factors: tuple[int, ...]
    curve: Wave | CustomFeature | None = None

    @classmethod
    def from_core(cls, feature: CoreFeature, schema: Schema) -> "Feature":
        conditions, factors, curve = feature
        curve = Wave(*curve) if isinstance(curve, tuple) else curve
        return cls(tuple(Condition.from_core(c, schema) for c in conditions), tuple(factors), curve)

    def for_core(self, schema: Schema, shown: Any) -> CoreFeature:
        """A custom feature is computed here, on the rows `shown`."""
        curve = _custom.values(self.curve, shown) if self.is_custom else self.curve
        return [c.for_core(schema) for c in self.conditions], list(self.factors), curve

    @property
    def is_rule(self) -> bool:
        return not self.factors and self.curve is None

    @property
    def is_custom(self) -> bool:
        return isinstance(self.curve, CustomFeature)

    @property
    def columns(self) -> list[int]:
        if isinstance(self.curve, Wave):
            return [column for column, _ in self.curve.terms]
        if self.curve is not None:
            return sorted(set(map(int, self.curve.columns)))
        return sorted({*(condition.column for condition in self.conditions), *self.factors})

    def text(self, schema: Schema) -> str:
        if self.curve is not None:
            return (
                self.curve.text(schema)
                if isinstance(self.curve, Wave)
                else printable(self.curve.name)
            )
        tests = " and ".join(c.text(schema.columns[c.column]) for c in self.conditions)
        if not self.factors:
            return tests
        powers = [
            printable(schema.columns[column].name) + (f"^{power}" if power > 1 else "")
            for column, power in Counter(self.factors).items()
        ]
        return " * ".join([f"[{tests}]", *powers] if tests else powers)


@dataclass(frozen=True, eq=False, repr=False)
class Rule:
    """One line of a model; `str(rule)` is its text.

    Attributes
    ----------
    weights : what it adds to the score of each class, times its value on the row.
    support : the share of the training weight on which it is not 0.
    precision : the share of that weight which belongs to the class that it favours. For a
        ranker, the share that it gets right of the preferences there on which it takes a side.
    columns : the positions of the columns that it reads.
    """

    weights: Floats
    support: float
    precision: float
    _feature: Feature
    _deviation: float
    _text: str

    @property
    def columns(self) -> list[int]:
        return self._feature.columns

    def __str__(self) -> str:
        return self._text

    def __repr__(self) -> str:
        return f"Rule({self._text!r}, weights={self.weights.round(4).tolist()})"


def printable(text: str) -> str:
    """Quoted if it is empty, padded, or holds characters that a terminal would act on."""
    return text if text and text.isprintable() and text == text.strip() else repr(text)


def threshold_text(value: float, column: Column) -> str:
    if column.kind == "number":
        return repr(value).removesuffix(".0")
    return _date_text(_cells.date_of(value)) + (" UTC" if column.kind == "instant" else "")


def _date_text(moment: dt.datetime) -> str:
    return moment.isoformat(" ").removesuffix(" 00:00:00")


def _label_text(label: Any) -> str:
    text = _date_text(label) if isinstance(label, dt.datetime) else str(label)
    mistakable = text == "missing" or any(mark in text for mark in (",", "{", "}", " and ", " or "))
    return repr(text) if mistakable else printable(text)
