"""Checks the rules that a model must have against the rows and the constraints.

The core keeps the same constraints, but could not say which rule broke one.
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from prl_rs import _records
from prl_rs._fit.spaces import Training
from prl_rs._model.conditions import Among, Condition, End, Interval
from prl_rs._model.model import feature_values, records_of
from prl_rs._model.terms import Feature, Product
from prl_rs._types import Floats


def checked_values(features: Sequence[Feature], training: Training) -> Floats:
    """Their values on all rows, once each is known to be of use and allowed."""
    values = feature_values(features, training.schema, training.X, training.threads)
    seen: dict[bytes, str] = {}
    for feature, own in zip(features, values[training.targets.weights > 0].T, strict=True):
        text = feature.text(training.schema)
        if own.min() == own.max():
            fault = "is the same on every row" if own[0] else "is empty: no row meets it"
            raise ValueError(f"the rule {text!r} {fault}")
        if (twin := seen.get(own.tobytes())) is not None:
            raise ValueError(f"the rule {text!r} covers the same rows as {twin!r}")
        seen[own.tobytes()] = text
        _check_interactions(feature, training)
        allowed_sign(feature, training)
    return values


def for_core(features: Sequence[Feature], training: Training) -> list[_records.Feature]:
    ranked = [_on_ranks(feature, training) for feature in features]
    return records_of(ranked, training.schema, training.X)


def identity(record: Any) -> str:
    """What a feature's record still says when it has come back from the core."""
    if record["kind"] in ("computed", "custom"):
        return str(id(record["source"]))
    if record["kind"] == "wave":
        return repr((sorted(sorted(term.items()) for term in record["terms"]), record["phase"]))
    parts = (repr(_in_order(condition)) for condition in record["conditions"])
    return repr((sorted(parts), sorted(record["factors"])))


def allowed_sign(feature: Feature, training: Training) -> int:
    """The sign that monotonic constraints give its weight, or 0 if either will do."""
    directions = training.directions
    constrained = [at for at in feature.columns if directions and directions[at]]
    signs: set[int] = set()
    for at in constrained:
        signs |= {directions[at] * slope for slope in _slopes(_on_ranks(feature, training), at)}
    if len(signs) > 1:
        names = " and ".join(repr(training.schema.columns[at].name) for at in constrained)
        raise ValueError(
            f"the rule {feature.text(training.schema)!r} is against monotonic_cst on {names}, "
            "whichever sign its weight has"
        )
    return signs.pop() if signs else 0


def _in_order(record: Any) -> Any:
    if not isinstance(record, dict):
        return record
    return [(key, _in_order(record[key])) for key in sorted(record)]


def _slopes(feature: Feature, at: int) -> set[int]:
    """The ways in which the feature can move as one column rises."""
    if not isinstance(feature, Product) or len(feature.factors) > 1:
        return {-1, 1}
    slopes = {1 if ramp.one > ramp.zero else -1 for ramp in feature.ramps if ramp.column == at}
    if at in feature.factors:
        slopes.add(1)
    for test in feature.conditions:
        if test.column == at and isinstance(test, Interval):
            slopes |= {slope for slope, end in ((1, test.low), (-1, test.high)) if end}
    return slopes


def _on_ranks(feature: Feature, training: Training) -> Feature:
    """With sets of constrained levels as ranges of their ranks, as the core knows them."""
    if not isinstance(feature, Product) or not any(training.directions):
        return feature
    conditions = (_as_range(test, feature, training) for test in feature.conditions)
    return replace(feature, conditions=tuple(conditions))


def _as_range(test: Condition, feature: Feature, training: Training) -> Condition:
    column = training.schema.columns[test.column]
    if not (isinstance(test, Among) and training.directions[test.column] and column.categories):
        return test
    named = set(test.labels)
    ranks = np.flatnonzero([(own in named) != test.negated for own in column.categories])
    if not ranks.size or np.ptp(ranks) >= len(ranks):
        raise ValueError(
            f"the rule {feature.text(training.schema)!r} is against monotonic_cst on "
            f"{column.name!r}, since its levels are no range"
        )
    low = End(int(ranks[0]) - 0.5, closed=False) if ranks[0] else None
    high = (
        End(int(ranks[-1]) + 0.5, closed=True) if ranks[-1] < len(column.categories) - 1 else None
    )
    return Interval(test.column, low, high, test.or_missing) if low or high else test


def _check_interactions(feature: Feature, training: Training) -> None:
    allowed, columns = training.interactions, set(feature.columns)
    if len(columns) < 2 or allowed["kind"] == "any":
        return
    if allowed["kind"] == "at_most":
        may_meet = len(columns) <= allowed["count"]
    else:
        may_meet = any(columns <= set(own) for own in allowed["sets"])
    if not may_meet:
        raise ValueError(
            f"the rule {feature.text(training.schema)!r} is against interaction_cst, which keeps "
            "its columns apart"
        )
