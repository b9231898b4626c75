"""The features that a model can hold, and a `Term`: one feature with its weights."""

from collections import Counter
from typing import Any, TypeAlias

from msgspec import to_builtins
from msgspec.structs import replace

from prl_rs._data.schema import Schema
from prl_rs._model import custom
from prl_rs._model.conditions import Among, Condition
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
from prl_rs._record import Count, Finite, Record, Tagged
from prl_rs._types import Data


class Product(Tagged, frozen=True):
    """The ramps times the numeric columns `factors` where all conditions hold, and 0 elsewhere."""

    conditions: tuple[Condition, ...]
    factors: tuple[Count, ...] = ()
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

    def for_core(self, schema: Schema, shown: Any) -> Data:
        coded = (
            test.coded(schema.columns[test.column]) if isinstance(test, Among) else test
            for test in self.conditions
        )
        return dict(to_builtins(replace(self, conditions=tuple(coded))))


class WaveTerm(Record, array_like=True, frozen=True):
    column: Count
    frequency: Finite


class Wave(Tagged, frozen=True):
    """The cosine of each column times its frequency, plus a phase; 0 if a column is missing."""

    terms: tuple[WaveTerm, ...]
    phase: Finite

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

    def for_core(self, schema: Schema, shown: Any) -> Data:
        return dict(to_builtins(self))


def _summand(number: float, first: bool) -> str:
    if first:
        return repr(number) if number < 0 else repr(abs(number))
    return f" {'-' if number < 0 else '+'} {abs(number)!r}"


class Custom(Tagged, frozen=True):
    """A feature that the user wrote in Python."""

    #: A `CustomFeature`.
    source: Any

    @property
    def columns(self) -> list[int]:
        return sorted(set(map(int, self.source.columns)))

    def text(self, schema: Schema) -> str:
        return printable(self.source.name)

    def expression(self, schema: Schema, weight: float) -> Value:
        raise TypeError(f"the Python code of {self.text(schema)!r} cannot be exported; use pickle")

    def for_core(self, schema: Schema, shown: Any) -> Data:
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


class Term(Record, omit_defaults=True, frozen=True):
    """One line of a model, with the figures that `Rule` describes."""

    text: str
    feature: Feature
    weights: tuple[Finite, ...]
    support: Finite
    #: Of its values. Here and below, None is not known.
    mean: Finite | None
    deviation: Finite
    precision: Finite | None = None
    target_mean: Finite | None = None

    @property
    def coverage(self) -> float:
        """The support, in which a row counts as far as the ramps are on."""
        return self.mean if ramps_of(self.feature) and self.mean is not None else self.support
