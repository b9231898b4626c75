"""Checks the rules that a model must have against the rows and the constraints."""

from collections.abc import Hashable, Sequence

import msgspec
import numpy as np
from msgspec.structs import replace

from prl_rs import _core
from prl_rs._fit.problem import Problem
from prl_rs._model.conditions import Among, Condition, End, Interval
from prl_rs._model.model import feature_values, records_of
from prl_rs._model.terms import Feature, Product, Wave
from prl_rs._types import Data, Floats


def checked_values(features: Sequence[Feature], problem: Problem) -> Floats:
    """Their values on all rows, once each is known to be of use and allowed."""
    values = feature_values(features, problem.schema, problem.X, problem.threads)
    seen: dict[bytes, str] = {}
    for feature, own in zip(features, values[problem.target.weights > 0].T, strict=True):
        text = feature.text(problem.schema)
        if own.min() == own.max():
            fault = "is the same on every row" if own[0] else "is empty: no row meets it"
            raise ValueError(f"the rule {text!r} {fault}")
        if (twin := seen.get(own.tobytes())) is not None:
            raise ValueError(f"the rule {text!r} covers the same rows as {twin!r}")
        seen[own.tobytes()] = text
        allowed_sign(feature, problem)
    return values


def for_core(features: Sequence[Feature], problem: Problem) -> list[Data]:
    return records_of([_on_ranks(own, problem) for own in features], problem.schema, problem.X)


def identity(record: Data) -> Hashable:
    """What a feature's record still says when it has come back from the core."""
    if "source" in record:
        return id(record["source"])
    feature = msgspec.convert(record, Product | Wave)
    if isinstance(feature, Wave):
        return frozenset(feature.terms), feature.phase
    return frozenset((*feature.conditions, *feature.ramps)), tuple(sorted(feature.factors))


def allowed_sign(feature: Feature, problem: Problem) -> int:
    """The sign that monotonic constraints give its weight, or 0 if either will do."""
    constraints, (record,) = problem.settings["constraints"], for_core([feature], problem)
    signs = _core.allowed_signs(record, constraints)
    if any(signs.values()):
        return signs["positive"] - signs["negative"]
    rule = f"the rule {feature.text(problem.schema)!r} is against"
    if not any(_core.allowed_signs(record, constraints | {"directions": []}).values()):
        raise ValueError(f"{rule} interaction_cst, which keeps its columns apart")
    names = (repr(problem.schema.names[at]) for at in feature.columns if problem.directions[at])
    raise ValueError(
        f"{rule} monotonic_cst on {' and '.join(names)}, whichever sign its weight has"
    )


def _on_ranks(feature: Feature, problem: Problem) -> Feature:
    """With sets of constrained levels as ranges of their ranks, as the core knows them."""
    if not isinstance(feature, Product) or not any(problem.directions):
        return feature
    conditions = (_as_range(test, feature, problem) for test in feature.conditions)
    return replace(feature, conditions=tuple(conditions))


def _as_range(test: Condition, feature: Feature, problem: Problem) -> Condition:
    column = problem.schema.columns[test.column]
    if not (isinstance(test, Among) and problem.directions[test.column] and column.categories):
        return test
    named = set(test.labels)
    ranks = np.flatnonzero([(own in named) != test.negated for own in column.categories])
    if not ranks.size or np.ptp(ranks) >= len(ranks):
        raise ValueError(
            f"the rule {feature.text(problem.schema)!r} is against monotonic_cst on "
            f"{column.name!r}, since its levels are no range"
        )
    low = End(int(ranks[0]) - 0.5, closed=False) if ranks[0] else None
    high = (
        End(int(ranks[-1]) + 0.5, closed=True) if ranks[-1] < len(column.categories) - 1 else None
    )
    return Interval(test.column, low, high, test.or_missing) if low or high else test
