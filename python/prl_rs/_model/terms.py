"""The features that a model can hold, and a `Rule`: one feature with its weights."""

from collections import Counter
from dataclasses import dataclass
from typing import Any, TypeAlias

from prl_rs import _records
from prl_rs._data.schema import Schema
from prl_rs._model import custom
from prl_rs._model.conditions import Condition
from prl_rs._model.custom import CustomFeature
from prl_rs._model.expression import (
    AllOf,
    Cell,
    Constant,
    Cosine,
    Sum,
    Times,
    Value,
    ZeroIfMissing,
    only_if,
)
from prl_rs._model.ramp import Ramp
from prl_rs._model.wording import printable
from prl_rs._types import Floats, read_only


@dataclass(frozen=True)
class Product:
    """The ramps times the numeric columns `factors` where all conditions hold, and 0 elsewhere."""

    conditions: tuple[Condition, ...]
    factors: tuple[int, ...] = ()
    ramps: tuple[Ramp, ...] = ()

    @property
    def columns(self) -> list[int]:
        tested = [condition.column for condition in self.conditions]
        return sorted({*tested, *(ramp.column for ramp in self.ramps), *self.factors})

    def tests_on(self, column: int) -> "Product | None":
        """Its conditions and ramps on one column, if it has any."""
        conditions = tuple(test for test in self.conditions if test.column == column)
        ramps = tuple(ramp for ramp in self.ramps if ramp.column == column)
        return Product(conditions, ramps=ramps) if conditions or ramps else None

    def text(self, schema: Schema) -> str:
        tests = " and ".join(test.text(schema.columns[test.column]) for test in self.conditions)
        if is_indicator(self):
            return tests
        if len(self.conditions) == 1 and getattr(self.conditions[0], "or_missing", False):
            # The brackets hold it together already.
            tests = tests[1:-1]
        parts = [f"[{tests}]"] if tests else []
        parts += [ramp.text(schema.columns[ramp.column]) for ramp in self.ramps]
        for column, power in Counter(self.factors).items():
            name = printable(schema.columns[column].name)
            parts.append(name if power == 1 else f"{name}^{power}")
        return " * ".join(parts)

    def expression(self, schema: Schema, weight: float) -> Value:
        # They are multiplied in the core's order, so that they round as they do there.
        parts = [ramp.expression(schema.columns[ramp.column]) for ramp in self.ramps]
        if self.factors:
            cells = tuple(Cell(schema.columns[column]) for column in self.factors)
            parts.append(ZeroIfMissing(Times(cells)))
        value = Times((*parts, Constant(weight))) if parts else Constant(weight)
        tests = tuple(test.expression(schema.columns[test.column]) for test in self.conditions)
        return only_if(AllOf(tests), value) if tests else value

    def for_core(self, schema: Schema, shown: Any) -> _records.Feature:
        conditions = [test.for_core(schema.columns[test.column]) for test in self.conditions]
        ramps = [ramp.for_core() for ramp in self.ramps]
        return {
            "kind": "product",
            "conditions": [*conditions, *ramps],
            "factors": list(self.factors),
        }


@dataclass(frozen=True)
class WaveTerm:
    column: int
    frequency: float


@dataclass(frozen=True)
class Wave:
    """The cosine of each column times its frequency, plus a phase; 0 if a column is missing."""

    terms: tuple[WaveTerm, ...]
    phase: float

    @property
    def columns(self) -> list[int]:
        return [term.column for term in self.terms]

    def text(self, schema: Schema) -> str:
        angle = ""
        for term in self.terms:
            name = printable(schema.columns[term.column].name)
            angle += f"{_summand(term.frequency, first=not angle)} * {name}"
        return f"cos({angle}{_summand(self.phase, first=False)})"

    def expression(self, schema: Schema, weight: float) -> Value:
        angles = (
            Times((Constant(term.frequency), Cell(schema.columns[term.column])))
            for term in self.terms
        )
        wave = Cosine(Sum((*angles, Constant(self.phase))))
        return Times((ZeroIfMissing(wave), Constant(weight)))

    def for_core(self, schema: Schema, shown: Any) -> _records.Feature:
        terms = [_records.WaveTerm(column=t.column, frequency=t.frequency) for t in self.terms]
        return {"kind": "wave", "terms": terms, "phase": self.phase}


def _summand(number: float, first: bool) -> str:
    if first:
        return repr(number) if number < 0 else repr(abs(number))
    return f" {'-' if number < 0 else '+'} {abs(number)!r}"


@dataclass(frozen=True)
class Custom:
    """A feature that the user wrote in Python."""

    source: CustomFeature

    @property
    def columns(self) -> list[int]:
        return sorted(set(map(int, self.source.columns)))

    def text(self, schema: Schema) -> str:
        return printable(self.source.name)

    def expression(self, schema: Schema, weight: float) -> Value:
        raise TypeError(f"the Python code of {self.text(schema)!r} cannot be exported; use pickle")

    def for_core(self, schema: Schema, shown: Any) -> _records.Feature:
        """It is computed here, on the rows `shown`."""
        return custom.computed(self.source, shown)


Feature: TypeAlias = Product | Wave | Custom


def is_indicator(feature: Feature) -> bool:
    """Whether its only values are 0 and 1."""
    return isinstance(feature, Product) and not feature.factors and not feature.ramps


def is_bounded(feature: Feature) -> bool:
    """Whether its values lie from 0 to 1."""
    return isinstance(feature, Product) and not feature.factors


def ramps_of(feature: Feature) -> tuple[Ramp, ...]:
    return feature.ramps if isinstance(feature, Product) else ()


@dataclass(frozen=True, eq=False, repr=False)
class Rule:
    """One line of a model; `str(rule)` is its text. It cannot be changed.

    Attributes
    ----------
    weights : ndarray
        What it adds to the score of each class, times its value on the row. A regressor has one
        score: the prediction, or under a log link its logarithm. With two classes, the weight that
        a summary shows is the difference of the two.
    support : float
        The share of the training weight on which it is not 0, which a summary calls coverage.
    precision : float
        The share of that weight which belongs to the class that it favours. For a ranker, the share
        that it gets right of the preferences there on which it takes a side. A row on which a ramp
        is partly on counts in part. For a regressor it is NaN.
    target_mean : float or None
        For a regressor, the mean of y on those rows, counted likewise; else None.
    columns : tuple of int
        The positions of the columns that it reads.
    """

    weights: Floats
    support: float
    precision: float
    _feature: Feature
    #: Of its values on the training rows. A file of format version 1 may lack the mean.
    _mean: float | None
    _deviation: float
    _text: str
    target_mean: float | None = None

    def __post_init__(self) -> None:
        object.__setattr__(self, "weights", read_only(self.weights))

    @property
    def columns(self) -> list[int]:
        return self._feature.columns

    @property
    def _coverage(self) -> float:
        """The support, in which a row counts as far as the ramps are on."""
        return self._mean if ramps_of(self._feature) and self._mean is not None else self.support

    def __str__(self) -> str:
        return self._text

    def __repr__(self) -> str:
        return f"Rule({self._text!r}, weights={self.weights.round(4).tolist()})"
