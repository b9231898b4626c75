"""What ties one field of a stored model to another. msgspec has checked their keys and types."""

import math
from decimal import Decimal
from typing import Any

from prl_rs._data.cells import is_missing
from prl_rs._data.rows import offset_widths
from prl_rs._data.schema import NUMERIC_KINDS, Column
from prl_rs._model.blocks import blocks_of, joint_terms
from prl_rs._model.conditions import Among, Condition, Interval
from prl_rs._model.custom import CustomFeature
from prl_rs._model.fitted import Fitted
from prl_rs._model.model import Model
from prl_rs._model.profile import TableFigures
from prl_rs._model.terms import Custom, Term, Wave

#: The types that the categories of each kind of column can have.
_CATEGORY_TYPES: dict[str, Any] = {
    "text": str,
    "boolean": bool,
    "code": int | float | Decimal,
    "label": object,
}


def check_fit(fitted: Fitted) -> None:
    check_model(fitted.model)
    for edit in fitted.edits:
        for term in (*edit.dropped, *edit.added, *edit.fixed):
            _check_term(term, fitted.model)
    if profile := fitted.profile:
        n_rates = len(profile.base_rates)
        _require(n_rates in (0, len(fitted.model.task.classes)), "each class needs one base rate")
    if profile and (bands := profile.bands):
        _require(_rise(bands.edges), "the bands are not in order")
        _require(len(bands.shares) == len(bands.edges) + 1, "each band needs one share")


def check_table(table: TableFigures, model: Model) -> None:
    counts = [len(block.bands.bands) for block in blocks_of(model)]
    _require([len(own.figures) for own in table.blocks] == counts, "each band needs its figures")
    _require(len(table.joint) == len(joint_terms(model)), "each joint rule needs its figures")
    _require(all(own.base < len(own.figures) for own in table.blocks), "a base is no band")
    figures = [*table.joint, *(line for own in table.blocks for line in own.figures)]
    _require(
        all((own.leading or 0) < len(model.task.classes) for own in figures), "a class is unknown"
    )


def check_model(model: Model) -> None:
    task, columns = model.task, model.schema.columns
    task.check()
    _require(len(set(model.schema.names)) == len(columns) > 0, "each column needs its own name")
    _require(len(model.intercept) == len(task.labels), "there must be one weight a class")
    for column in columns:
        _check_column(column)
    for term in model.terms:
        _check_term(term, model)
    if model.point_size is not None:
        _require(task.has_loss and task.direction is not None, "points need one score")
        points = task.decision_function(model.weights) / model.point_size
        _require(not (points % 1).any(), "a weight is no whole number of points")
    if offset := model.offset:
        _require(task.has_loss, "only the smooth margin can have an offset")
        widths = (1,) if offset.is_exposure else offset_widths(task.labels)
        is_named = offset.columns is not None or offset.is_exposure
        _require(
            not is_named or len(offset.columns or ()) in widths,
            "an offset needs one column a score",
        )


def _check_column(column: Column) -> None:
    if column.special_values:
        _require(column.kind == "number", "only a column of numbers can have special values")
        _require(_rise(column.special_values), "the special values are not distinct and in order")
    if column.levels:
        _check_labels(column.levels)
        _require(_are_of_kind(column.levels, column), "a level does not suit its column's kind")


def _check_term(term: Term, model: Model) -> None:
    feature, columns = term.feature, model.schema.columns
    _require(len(term.weights) == len(model.intercept), "there must be one weight a class")
    if isinstance(feature, Custom):
        _require(
            isinstance(feature.source, CustomFeature), "only a pickle can hold a custom feature"
        )
        return
    _require(bool(feature.columns), "a rule is empty")
    _require(max(feature.columns) < len(columns), "a rule reads an unknown column")
    numeric = feature.columns
    if not isinstance(feature, Wave):
        numeric = [*feature.factors, *(ramp.column for ramp in feature.ramps)]
        for ramp in feature.ramps:
            _require(0 < abs(ramp.one - ramp.zero) < math.inf, "a ramp has no slope")
        for condition in feature.conditions:
            _check_condition(condition, columns[condition.column])
    are_numeric = all(columns[at].kind in NUMERIC_KINDS for at in numeric)
    _require(are_numeric, "a ramp, a factor or a wave needs numbers or dates")


def _check_condition(condition: Condition, column: Column) -> None:
    is_suited = True
    if isinstance(condition, Among):
        _check_labels(condition.labels)
        listed = column.special_values or column.levels
        is_listed = set(condition.labels) <= set(listed)
        is_suited = is_listed if listed else _are_of_kind(condition.labels, column)
    elif isinstance(condition, Interval):
        low, high, is_suited = condition.low, condition.high, column.kind in NUMERIC_KINDS
        _require(bool(low or high), "an interval has no end")
        if low:
            least = low.value if low.closed else math.nextafter(low.value, math.inf)
            _require(condition.holds(least), "an interval is empty")
    _require(is_suited, "a rule does not suit its column's kind")


def _check_labels(labels: tuple[Any, ...]) -> None:
    _require(bool(labels), "a set has no category")
    _require(not any(map(is_missing, labels)), "a category is missing")
    _require(len(set(labels)) == len(labels), "a category is listed twice")


def _are_of_kind(labels: tuple[Any, ...], column: Column) -> bool:
    return all(isinstance(label, _CATEGORY_TYPES.get(column.kind, ())) for label in labels)


def _rise(values: tuple[float, ...]) -> bool:
    return list(values) == sorted(set(values))


def _require(holds: bool, fault: str) -> None:
    if not holds:
        raise ValueError(fault)
