"""Tests on one column, in the user's terms.

Each class says once what it means: in words, and as an expression.
"""

from typing import Any, TypeAlias

from msgspec.structs import replace

from prl_rs._data.schema import Column
from prl_rs._model.expression import AllOf, AnyOf, IsIn, IsMissing, Operator, Test, Threshold
from prl_rs._model.wording import label_text, printable, threshold_text
from prl_rs._record import Count, Finite, Record, Tagged

#: Without it, a reader would take a blank cell to differ from any category.
NOT_MISSING = " (not missing)"


class End(Record, frozen=True):
    """A threshold, and whether it is inside the interval."""

    value: Finite
    closed: bool

    @property
    def above(self) -> Operator:
        """How the values inside compare with this as their lower end."""
        return ">=" if self.closed else ">"

    @property
    def below(self) -> Operator:
        """How the values inside compare with this as their upper end."""
        return "<=" if self.closed else "<"


class Interval(Tagged, frozen=True):
    """A number or a date lies between two ends, of which one may be absent."""

    column: Count
    low: End | None = None
    high: End | None = None
    or_missing: bool = False

    def holds(self, value: float) -> bool:
        low, high = self.low, self.high
        is_above = low is None or value > low.value or (low.closed and value == low.value)
        is_below = high is None or value < high.value or (high.closed and value == high.value)
        return is_above and is_below

    def text(self, column: Column) -> str:
        parts = [printable(column.name)]
        if self.low and self.low == self.high:
            parts += ["==", threshold_text(self.low.value, column)]
        elif self.high:
            parts += [self.high.below, threshold_text(self.high.value, column)]
            if self.low:
                parts = [threshold_text(self.low.value, column), self.low.below, *parts]
        elif self.low:
            parts += [self.low.above, threshold_text(self.low.value, column)]
        return _text_or_missing(" ".join(parts), self.or_missing)

    def expression(self, column: Column) -> Test:
        tests = []
        if self.low:
            tests.append(Threshold(column, self.low.above, self.low.value))
        if self.high:
            tests.append(Threshold(column, self.high.below, self.high.value))
        return _test_or_missing(AllOf(tuple(tests)), column, self.or_missing)


class Among(Tagged, frozen=True):
    """A category is one of `labels`, which is never empty; or if `negated`, it is any other.

    In a column of numbers, the labels are special values.
    """

    column: Count
    labels: tuple[Any, ...]
    negated: bool = False
    or_missing: bool = False

    def text(self, column: Column) -> str:
        text = self._as_range(column) or self._as_set(column)
        if self.negated and not self.or_missing and column.has_missing:
            return text + NOT_MISSING
        return _text_or_missing(text, self.or_missing)

    def _as_range(self, column: Column) -> str | None:
        """The text for several neighbouring levels of an ordered column."""
        named = set(self.labels)
        ranks = [rank for rank, level in enumerate(column.levels) if level in named]
        if self.negated or len(ranks) < 2 or ranks[-1] - ranks[0] >= len(ranks):
            return None
        name = printable(column.name)
        lowest, highest = label_text(column.levels[ranks[0]]), label_text(column.levels[ranks[-1]])
        if ranks[0] == 0:
            return f"{name} <= {highest}"
        if ranks[-1] == len(column.levels) - 1:
            return f"{name} >= {lowest}"
        return f"{lowest} <= {name} <= {highest}"

    def _as_set(self, column: Column) -> str:
        if column.special_values:
            listed = ", ".join(threshold_text(value, column) for value in self.labels)
        else:
            listed = ", ".join(map(label_text, self.labels))
        if len(self.labels) == 1:
            relation = "!=" if self.negated else "=="
        else:
            relation = "not in" if self.negated else "in"
            listed = f"{{{listed}}}"
        return f"{printable(column.name)} {relation} {listed}"

    def expression(self, column: Column) -> Test:
        return _test_or_missing(IsIn(column, self.labels, self.negated), column, self.or_missing)

    def coded(self, column: Column) -> "Among":
        """As the core knows it, which is by the codes of an encoded matrix."""
        named = set(self.labels)
        codes = tuple(code for code, label in enumerate(column.coded_labels) if label in named)
        position = self.column if column.shadow is None else column.shadow
        return replace(self, column=position, labels=codes)


class Missing(Tagged, frozen=True):
    """A value of any kind is missing; or if `negated`, it is there."""

    column: Count
    negated: bool = False

    def text(self, column: Column) -> str:
        return f"{printable(column.name)} {'is not missing' if self.negated else 'is missing'}"

    def expression(self, column: Column) -> Test:
        return IsMissing(column, self.negated)


Condition: TypeAlias = Interval | Among | Missing


def _text_or_missing(text: str, or_missing: bool) -> str:
    return f"({text} or missing)" if or_missing else text


def _test_or_missing(test: Test, column: Column, or_missing: bool) -> Test:
    return AnyOf((test, IsMissing(column))) if or_missing else test


def is_same_text(one: str, other: str) -> bool:
    """Of two rules, whose models may differ in whether training had missing values."""
    return one.replace(NOT_MISSING, "") == other.replace(NOT_MISSING, "")
