"""Turns a rule that the user gives into a feature of a schema's columns."""

import datetime as dt
import math
import operator
from collections.abc import Sequence
from decimal import Decimal
from numbers import Real
from typing import Any

from prl_rs._data.cells import from_objects
from prl_rs._data.schema import NUMERIC_KINDS, Column, Schema, position
from prl_rs._model.conditions import Among, Condition, End, Interval, Missing, is_same_text
from prl_rs._model.ramp import Ramp
from prl_rs._model.rule import Rule
from prl_rs._model.terms import Feature, Product
from prl_rs._model.written import RAMP, Clause, WrittenRule

_ORDERS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}


def listed(rules: Any, parameter: str) -> list[Rule | WrittenRule]:
    """One rule, or a list of them."""
    given = [] if rules is None else list(rules) if isinstance(rules, list | tuple) else [rules]
    for rule in given:
        if not isinstance(rule, Rule | WrittenRule):
            raise ValueError(
                f"{parameter} takes rules that are written with prl_rs.rules.column, or those of a "
                f"model's rules_, got {rule!r}"
            )
    return given


def feature_of(rule: Rule | WrittenRule, schema: Schema) -> Feature:
    try:
        return _written(rule, schema) if isinstance(rule, WrittenRule) else _fitted(rule, schema)
    except ValueError as error:
        raise ValueError(f"the rule {str(rule)!r} cannot be used: {error}") from error


def _fitted(rule: Rule, schema: Schema) -> Feature:
    """It knows its columns by position, so its text must come out the same here."""
    feature = rule._term.feature
    has_columns = max(rule.columns, default=0) < len(schema.columns)
    if not has_columns or not is_same_text(feature.text(schema), str(rule)):
        raise ValueError("it is from a model of other columns")
    for test in feature.conditions if isinstance(feature, Product) else ():
        if isinstance(test, Among):
            _labels(test.labels, schema.columns[test.column])
    return feature


def _written(rule: WrittenRule, schema: Schema) -> Product:
    conditions: list[Condition] = []
    ramps = []
    for clause in rule._clauses:
        at = position(clause.column, schema.names, "it")
        column = schema.columns[at]
        if clause.relation == RAMP:
            ramps.append(_ramp(clause, at, column))
        elif clause.values:
            conditions.append(_condition(clause, at, column))
        else:
            conditions.append(Missing(at, negated=clause.relation != "is missing"))
    return Product(_merged(conditions), ramps=tuple(ramps))


def _ramp(clause: Clause, at: int, column: Column) -> Ramp:
    zero, one = (_number(value, column) for value in clause.values)
    if not 0 < abs(one - zero) < math.inf:
        raise ValueError("a ramp needs two different ends")
    return Ramp(at, zero, one, clause.or_missing)


def _condition(clause: Clause, at: int, column: Column) -> Condition:
    relation, values, or_missing = clause.relation, clause.values, clause.or_missing
    if relation in _ORDERS and column.levels:
        (level,) = _labels(values, column)
        ranks = {label: rank for rank, label in enumerate(column.levels)}
        passing = [own for own in ranks if _ORDERS[relation](ranks[own], ranks[level])]
        return _among(at, passing, or_missing)
    if relation in _ORDERS:
        end = End(_number(values[0], column), closed=relation.endswith("="))
        low, high = (end, None) if relation.startswith(">") else (None, end)
        return Interval(at, low, high, or_missing)
    negated = relation in ("!=", "not in")
    if column.kind not in NUMERIC_KINDS or set(values) <= set(column.special_values):
        return Among(at, _labels(values, column), negated, or_missing)
    if negated or len(values) > 1:
        raise ValueError(
            f"{column.name!r} holds numbers or dates, so {relation!r} can only name its "
            "special_values; compare it, or list it in categorical_features"
        )
    end = End(_number(values[0], column), closed=True)
    return Interval(at, end, end, or_missing)


def _number(value: Any, column: Column) -> float:
    if column.kind not in NUMERIC_KINDS:
        raise ValueError(f"{column.name!r} holds no numbers, dates or ordered categories")
    if column.kind == "number":
        if not isinstance(value, Real | Decimal) or not math.isfinite(value):
            raise ValueError(f"{column.name!r} holds numbers, and {value!r} is no finite number")
        return float(value)
    moment = dt.datetime.fromisoformat(value) if isinstance(value, str) else value
    if not isinstance(moment, dt.date):
        raise ValueError(f"{column.name!r} holds dates, and {value!r} is none")
    return float(from_objects([moment], column.name, None).values[0])


def _labels(values: Sequence[Any], column: Column) -> tuple[Any, ...]:
    """In the column's own spelling and order."""
    known = set(column.coded_labels)
    wanted = {value if value in known else _as_cell(value, column): None for value in values}
    if unknown := [value for value in wanted if value not in known]:
        raise ValueError(f"{column.name!r} has no category {unknown[0]!r} in these rows")
    return tuple(label for label in column.coded_labels if label in wanted)


def _as_cell(value: Any, column: Column) -> Any:
    return from_objects([value], column.name, column.categories).labels()[0]


def _among(at: int, labels: Sequence[Any], or_missing: bool) -> Condition:
    if not labels and not or_missing:
        raise ValueError("no value can meet it")
    return Among(at, tuple(labels), or_missing=or_missing) if labels else Missing(at)


def _merged(conditions: list[Condition]) -> tuple[Condition, ...]:
    """The two ends of a range as one condition."""
    merged: list[Condition] = []
    for condition in dict.fromkeys(conditions):
        for at, earlier in enumerate(merged):
            if earlier.column == condition.column and (both := _both(earlier, condition)):
                merged[at] = both
                break
        else:
            merged.append(condition)
    return tuple(merged)


def _both(first: Condition, second: Condition) -> Condition | None:
    if isinstance(first, Among) and isinstance(second, Among):
        if first.negated or second.negated:
            return None
        others = set(second.labels)
        shared = [label for label in first.labels if label in others]
        return _among(first.column, shared, first.or_missing and second.or_missing)
    if not isinstance(first, Interval) or not isinstance(second, Interval):
        return None
    lows, highs = filter(None, (first.low, second.low)), filter(None, (first.high, second.high))
    low = max(lows, key=lambda end: (end.value, not end.closed), default=None)
    high = min(highs, key=lambda end: (end.value, end.closed), default=None)
    if low and high and low.value >= high.value and not (low == high and low.closed):
        raise ValueError("no value can meet it")
    return Interval(first.column, low, high, first.or_missing and second.or_missing)
