"""Makes a model in the user's terms of what Rust found."""

import math
from collections.abc import Sequence
from itertools import groupby, islice

import msgspec
import numpy as np
from msgspec.structs import replace
from scipy import sparse

from prl_rs._data import anonymity
from prl_rs._data.schema import Column, Schema
from prl_rs._fit import dates, required
from prl_rs._fit.problem import Problem
from prl_rs._fit.profiling import profile_of
from prl_rs._model import statistics
from prl_rs._model.conditions import Among, Condition, Interval, Missing
from prl_rs._model.custom import CustomFeature
from prl_rs._model.fitted import Diagnostics, Fitted
from prl_rs._model.model import Model, Offset
from prl_rs._model.terms import Custom, Feature, Product, Term, Wave, is_indicator
from prl_rs._types import Data, Floats

#: The binary digits that weights keep. The other five of a float are room for sums.
_WEIGHT_BITS = 48
#: A change of a score below this is what rounding leaves of 0.
_NOISE = 1e-11
#: A finer grid would come near the floats that lose digits.
_FINEST_EXPONENT = -1000


def as_fitted(found: Data, problem: Problem, given: Sequence[Feature]) -> tuple[Fitted, Floats]:
    """With the range of each term's values. Features that were `given` stay as they are."""
    target, record = problem.target, found["model"]
    own = dict(zip(map(required.identity, required.for_core(given, problem)), given, strict=True))
    features = [
        own.get(required.identity(each)) or _feature(msgspec.convert(each, Feature), problem)
        for each in record["features"]
    ]
    intercept = np.array(record["intercept"])
    weights = np.array(record["weights"]).reshape(-1, len(intercept))
    terms, spans = described(features, weights, problem)
    if target.task.has_loss:
        # The core's scores are of about size 1.
        weights[np.abs(weights * spans[:, None]) < _NOISE] = 0.0
        intercept[np.abs(intercept) < _NOISE] = 0.0
    weights, intercept = target.in_users_units(weights, intercept)
    if not np.isfinite([intercept, *weights]).all():
        raise ValueError("a weight of the model overflows; rescale X, y or the sample weights")

    terms = [
        replace(term, weights=tuple(w)) for term, w in zip(terms, weights.tolist(), strict=True)
    ]
    offset = None if problem.offsets is None else Offset()
    parts = tuple(terms), tuple(intercept.tolist()), offset, found["point_size"]
    model = finished(Model(problem.schema, target.task, *parts), spans, problem)
    model = model.with_terms([t for t in model.terms if any(t.weights) or t.feature in given])
    if losses := found["diagnostics"]["validation"]:
        losses.update({name: target.loss_unit * loss for name, loss in losses.items()})
    diagnostics = msgspec.convert(found["diagnostics"], Diagnostics)
    return Fitted(model, diagnostics, profile_of(model, problem, diagnostics.n_cases)), spans


def described(
    features: Sequence[Feature], weights: Floats, problem: Problem
) -> tuple[list[Term], Floats]:
    labels = problem.target.for_core()
    return statistics.terms_of(
        features, weights, problem.schema, problem.X, labels, problem.threads
    )


def finished(model: Model, spans: Floats, problem: Problem) -> Model:
    """With exact sums and any baseline, and with the term first that can move a score the most."""
    task, size = model.task, model.point_size
    model = model.with_schema(_with_missing_noted(problem, model.features)).reworded()
    added_whole = [term.weights for term in model.terms if is_indicator(term.feature)]
    # Where labels compete, the last bit of a score can change a prediction altogether.
    grid = _grid([model.intercept, *added_whole]) if task.competes or size else None
    if size is not None:
        # With half a point on the grid, equal totals have equal scores.
        size = 2 * float(_snapped(np.array(size / 2), grid))

    ranked = []
    for term, weights, span in zip(model.terms, model.weights, spans, strict=True):
        if is_indicator(term.feature):
            weights = _snapped(weights, grid)
        if size is not None:
            weights = task.weights_for(round(float(task.decision_function(weights)) / size) * size)
        # Rounding keeps the last bits of a solve from ordering terms of equal strength.
        strength = float(f"{task.strength(weights) * span:.9e}")
        ranked.append((strength, replace(term, weights=tuple(weights.tolist()))))
    ranked.sort(key=lambda pair: (-pair[0], pair[1].text))
    intercept = tuple(_snapped(model.bias, grid).tolist())
    model = replace(model, intercept=intercept, point_size=size).with_terms([t for _, t in ranked])
    columns = tuple(map(_with_needed_levels, model.schema.columns))
    model = model.with_schema(replace(model.schema, columns=columns))
    return _with_baseline(model, problem) if task.has_baseline else model


def _with_baseline(model: Model, problem: Problem) -> Model:
    X, kept = problem.X, problem.target.weights > 0
    # The other rows had no say in the fit, and may overflow.
    if not kept.all():
        X = problem.schema.rows_of(X, np.flatnonzero(kept))
    scores = np.zeros((len(kept), 1)) if problem.offsets is None else problem.offsets.copy()
    scores[kept] += model.with_schema(problem.schema).scores(X, problem.threads)
    return replace(model, task=problem.target.fitted_task(scores))


def _with_missing_noted(problem: Problem, features: Sequence[Feature]) -> Schema:
    columns = list(problem.schema.columns)
    tests = (test for own in features if isinstance(own, Product) for test in own.conditions)
    for at in {test.column for test in tests if isinstance(test, Among) and test.negated}:
        cells = problem.X[:, [at]]
        if np.isnan(cells.data if sparse.issparse(cells) else cells).any():
            columns[at] = replace(columns[at], has_missing=True)
    return replace(problem.schema, columns=tuple(columns))


def _with_needed_levels(column: Column) -> Column:
    """Of many, those that rules name, and one for each gap, by which a range is told from a set."""
    if len(column.levels) <= anonymity.FEW_CATEGORIES:
        return column
    runs = groupby(column.levels, set(column.categories).__contains__)
    needed = [level for is_named, run in runs for level in islice(run, None if is_named else 1)]
    return replace(column, levels=tuple(needed), has_all_levels=len(needed) == len(column.levels))


def _feature(coded: Feature, problem: Problem) -> Feature:
    if isinstance(coded, Custom):
        # Its own list of columns is the user's to change.
        source = coded.source
        return Custom(CustomFeature(source.name, source.function, tuple(source.columns)))
    if isinstance(coded, Wave):
        return coded
    columns = problem.schema.columns
    conditions = [_condition(condition, problem) for condition in coded.conditions]
    # The only categories that can be a factor are those of a boolean.
    conditions += [Among(at, (True,)) for at in coded.factors if columns[at].categories]
    factors = tuple(at for at in coded.factors if not columns[at].categories)
    ramps = (r if columns[r.column].kind == "number" else dates.as_printed(r) for r in coded.ramps)
    return Product(tuple(dict.fromkeys(conditions)), factors, tuple(ramps))


def _condition(coded: Condition, problem: Problem) -> Condition:
    position = problem.schema.owner(coded.column)
    condition, column = replace(coded, column=position), problem.schema.columns[position]
    if isinstance(condition, Among):
        return replace(condition, labels=tuple(column.coded_labels[at] for at in condition.labels))
    if isinstance(condition, Interval) and column.categories:
        return _as_levels(condition, column)
    if isinstance(condition, Interval) and column.kind in ("date", "instant"):
        return dates.rounded(condition, problem.X[problem.target.weights > 0, position])
    return condition


def _as_levels(ranks: Interval, column: Column) -> Condition:
    """As a set, a range of levels needs no order to be scored, and a new level fails it."""
    labels = tuple(label for rank, label in enumerate(column.categories) if ranks.holds(rank))
    if not labels:
        return Missing(ranks.column)
    return Among(ranks.column, labels, or_missing=ranks.or_missing)


def _grid(weights: Sequence[Sequence[float]]) -> float:
    """A power of two whose multiples add exactly, up to the largest sum of these weights.

    Scores made of such weights are the same in any order of addition, and so in SQL too.
    """
    largest_sum = float(np.abs(weights).max(axis=1).sum())
    _, exponent = math.frexp(largest_sum)
    return math.ldexp(1.0, max(exponent - _WEIGHT_BITS, _FINEST_EXPONENT))


def _snapped(weights: Floats, grid: float | None) -> Floats:
    if grid is None:
        return weights
    # Adding 0 turns -0.0 into 0.0.
    return np.round(weights / grid) * grid + 0.0
