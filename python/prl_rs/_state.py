"""A fit as plain lists and dicts, and back. Model files, pickles and copies all rest on this."""

import math
from typing import Any

import numpy as np

from prl_rs import _cells
from prl_rs._custom import CustomFeature
from prl_rs._model import Model
from prl_rs._rules import NO_HIGH, NO_LOW, Condition, Feature, Rule, Wave
from prl_rs._schema import CATEGORICAL_KINDS, KINDS, NUMERIC_KINDS, Column, Schema
from prl_rs._training import HISTORY, Fitted
from prl_rs._types import Array, End, Floats

#: An estimator's attributes that are rebuilt from the state.
DERIVED = frozenset(
    {
        *("classes_", "rules_", "intercept_", "value_", "bounds_", "history_", "stop_reason_"),
        *("alpha_", "feature_importances_", "n_features_in_", "feature_names_in_"),
    }
)
_FIELDS: tuple[str, ...] = HISTORY.names or ()
_MAX_LABEL_BYTES = 1 << 20


def of_fit(fitted: Fitted) -> dict[str, Any]:
    model = fitted.model
    classes, marks = model.classes, model.schema.missing_marks
    return {
        "margin": fitted.margin,
        "named": model.schema.named,
        "missing_marks": None if marks is None else list(marks),
        "columns": [{"name": column.name, "kind": column.kind} for column in model.schema.columns],
        "classes": {
            "dtype": classes.dtype.str,
            "labels": (
                classes.astype(np.int64) if classes.dtype.kind in "mM" else classes
            ).tolist(),
        },
        "intercept": model.intercept.tolist(),
        "rules": [_of_rule(rule) for rule in model.rules],
        "value": fitted.value,
        "bounds": list(fitted.bounds),
        "stop_reason": fitted.stop_reason,
        "alpha": fitted.alpha,
        "history": {field: fitted.history[field].tolist() for field in _FIELDS},
    }


def _of_rule(rule: Rule) -> dict[str, Any]:
    return {
        "text": str(rule),
        "conditions": [_of_condition(condition) for condition in rule._feature.conditions],
        "factors": list(rule._feature.factors),
        "weights": rule.weights.tolist(),
        "support": rule.support,
        "precision": rule.precision,
        "deviation": rule._deviation,
    } | _of_curve(rule._feature.curve)


def _of_curve(curve: Wave | CustomFeature | None) -> dict[str, Any]:
    if isinstance(curve, Wave):
        return {"wave": {"terms": [list(term) for term in curve.terms], "phase": curve.phase}}
    return {} if curve is None else {"custom": dict(vars(curve))}


def _of_condition(condition: Condition) -> dict[str, Any]:
    state: dict[str, Any] = {"column": condition.column, "missing": condition.missing}
    if condition.labels is not None:
        return state | {"not in" if condition.excluded else "in": list(condition.labels)}
    for (value, closed), sign in ((condition.low, ">"), (condition.high, "<")):
        if math.isfinite(value):
            state[sign + "=" * closed] = value
    return state


def to_fit(state: dict[str, Any], ranking: bool) -> Fitted:
    """Raises ValueError, TypeError or LookupError if `state` does not describe a model."""
    columns = tuple(Column(_typed(c["name"], str), c["kind"]) for c in state["columns"])
    _require(bool(columns) and all(c.kind in KINDS for c in columns), "a column's kind is unknown")
    _require(state["margin"] in ("smooth", "soft", "hard"), "the margin is unknown")
    marks = state["missing_marks"]
    marks = None if marks is None else tuple(_typed(mark, str) for mark in _typed(marks, list))
    schema = Schema(columns, _typed(state["named"], bool), marks)
    classes = _to_classes(state["classes"])
    rules = [_to_rule(rule, schema, len(classes)) for rule in state["rules"]]
    model = Model.of(schema, classes, rules, _to_weights(state["intercept"], len(classes)), ranking)
    lower, upper = map(_finite, state["bounds"])
    epochs = zip(*(state["history"][field] for field in _FIELDS), strict=True)
    return Fitted(
        model,
        state["margin"],
        _finite(state["value"]),
        (lower, upper),
        _typed(state["stop_reason"], str),
        None if state["alpha"] is None else _finite(state["alpha"]),
        np.array(list(epochs), dtype=HISTORY),
    )


def _to_classes(state: dict[str, Any]) -> Array:
    dtype, labels = np.dtype(_typed(state["dtype"], str)), _typed(state["labels"], list)
    _require(dtype.kind in "biufUSOmM" and dtype.itemsize <= _MAX_LABEL_BYTES, "bad class dtype")
    classes = np.fromiter(labels, dtype=object) if dtype.kind == "O" else np.array(labels, dtype)
    _require(classes.ndim == 1 and len(set(classes)) == len(classes) > 1, "two classes are needed")
    return classes


def _to_rule(state: dict[str, Any], schema: Schema, n_classes: int) -> Rule:
    conditions = tuple(_to_condition(condition, schema) for condition in state["conditions"])
    factors = tuple(_to_column(column, schema, NUMERIC_KINDS) for column in state["factors"])
    feature = Feature(conditions, factors, _to_curve(state, schema))
    _require(bool(conditions or factors) == (feature.curve is None), "a rule is empty or mixed")
    support, precision, deviation = (
        _finite(state[k]) for k in ("support", "precision", "deviation")
    )
    weights = _to_weights(state["weights"], n_classes)
    return Rule(weights, support, precision, feature, deviation, feature.text(schema))


def _to_curve(state: dict[str, Any], schema: Schema) -> Wave | CustomFeature | None:
    if "custom" in state:
        _require(callable(state["custom"]["function"]), "only a pickle can hold a custom feature")
        return CustomFeature(**state["custom"])
    if "wave" not in state:
        return None
    terms = [(_to_column(c, schema, NUMERIC_KINDS), _finite(x)) for c, x in state["wave"]["terms"]]
    _require(bool(terms), "a wave has no term")
    return Wave(terms, _finite(state["wave"]["phase"]))


def _to_condition(state: dict[str, Any], schema: Schema) -> Condition:
    missing = _typed(state["missing"], bool)
    if "in" in state or "not in" in state:
        labels = tuple(_typed(state["in" if "in" in state else "not in"], list))
        _require(not any(map(_cells.is_missing, labels)), "a category is missing")
        column = _to_column(state["column"], schema, CATEGORICAL_KINDS if labels else KINDS)
        return Condition(column, labels=labels, excluded="in" not in state, missing=missing)

    def end(sign: str, default: End) -> End:
        given = ((_finite(state[key]), key != sign) for key in (sign, sign + "=") if key in state)
        return next(given, default)

    low, high = end(">", NO_LOW), end("<", NO_HIGH)
    _require((low, high) != (NO_LOW, NO_HIGH), "a condition has no test")
    return Condition(_to_column(state["column"], schema, NUMERIC_KINDS), low, high, missing=missing)


def _to_column(index: Any, schema: Schema, kinds: tuple[str, ...]) -> int:
    _require(0 <= _typed(index, int) < len(schema.columns), "a rule reads an unknown column")
    _require(schema.columns[index].kind in kinds, "a rule does not suit its column's kind")
    return int(index)


def _to_weights(weights: Any, n_classes: int) -> Floats:
    _require(len(weights) == n_classes, "there must be one weight a class")
    return np.array([_finite(weight) for weight in weights])


def _finite(value: Any) -> float:
    _require(type(value) in (int, float) and math.isfinite(value), f"{value!r} is not a number")
    return float(value)


def _typed(value: Any, wanted: type) -> Any:
    _require(type(value) is wanted, f"{value!r} is not of type {wanted.__name__}")
    return value


def _require(holds: bool, fault: str) -> None:
    if not holds:
        raise ValueError(fault)
