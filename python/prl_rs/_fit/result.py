"""Makes a model in the user's terms of what Rust found."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import groupby, islice

import numpy as np
from scipy import sparse

from prl_rs import _records
from prl_rs._data import anonymity
from prl_rs._data.numbers import Numbers
from prl_rs._data.schema import Column, Schema
from prl_rs._fit import dates, required
from prl_rs._fit.spaces import Training
from prl_rs._model import output, quantity, tally
from prl_rs._model.conditions import Among, Condition, End, Interval, Missing
from prl_rs._model.custom import CustomFeature
from prl_rs._model.fitted import HISTORY, HISTORY_FIELDS, Fitted, Validation
from prl_rs._model.model import Model, Offset
from prl_rs._model.profile import Profile
from prl_rs._model.ramp import Ramp
from prl_rs._model.terms import Custom, Feature, Product, Rule, Wave, WaveTerm, is_indicator
from prl_rs._types import Floats

#: The binary digits that weights keep. The other five of a float are room for sums.
_WEIGHT_BITS = 48
#: A change of a score below this is what rounding leaves of 0.
_NOISE = 1e-11
#: A finer grid would come near the floats that lose digits.
_FINEST_EXPONENT = -1000


def as_fitted(
    found: _records.Fit,
    training: Training,
    margin: str,
    offset: Offset | None,
    given: Mapping[str, Feature],
) -> Fitted:
    """`given` has the user's own features by their `required.identity`. They stay as they are."""
    if margin == "smooth":
        found = _without_noise(found)
    if isinstance(training.targets, Numbers):
        found = training.targets.in_users_units(found)
    if not np.isfinite([found["intercept"], *(rule["weights"] for rule in found["rules"])]).all():
        raise ValueError("a weight of the model overflows; rescale X, y or the sample weights")
    history = np.empty(len(found["history"]), dtype=HISTORY)
    for field in HISTORY_FIELDS:
        history[field] = [dict(epoch)[field] for epoch in found["history"]]
    model = _model(found, training, margin, offset, given)
    return Fitted(
        model=model,
        profile=profile_of(model, training),
        value=found["value"],
        lower=found["lower"],
        upper=found["upper"],
        stop_reason=found["stop_reason"],
        alpha=found["alpha"],
        shrinkage=found["shrinkage"],
        history=history,
        validation=None if found["validation"] is None else Validation(**found["validation"]),
    )


def _without_noise(found: _records.Fit) -> _records.Fit:
    """With 0 for each weight that only rounding made. The core's scores are of about size 1."""

    def cleared(weights: list[float], span: float) -> list[float]:
        return [0.0 if abs(weight * span) < _NOISE else weight for weight in weights]

    rules: list[_records.FoundRule] = [
        {**rule, "weights": cleared(rule["weights"], rule["span"])} for rule in found["rules"]
    ]
    return {**found, "intercept": cleared(found["intercept"], 1.0), "rules": rules}


def profile_of(model: Model, training: Training) -> Profile:
    X, has_say = training.X, tally.masses_of(training.targets) > 0
    # The other rows had no say in the fit, and may overflow.
    if not has_say.all():
        X = training.schema.rows_of(X, np.flatnonzero(has_say))
    scores = model.with_schema(training.schema).scores(X, training.threads)
    return Profile.of(model.output, scores, training.targets)


def _model(
    found: _records.Fit,
    training: Training,
    margin: str,
    offset: Offset | None,
    given: Mapping[str, Feature],
) -> Model:
    schema, targets = training.schema, training.targets
    outputs: output.Output
    if isinstance(targets, Numbers):
        outputs = quantity.of(targets.chosen_loss, has_offset=offset is not None)
    else:
        outputs = output.of(targets.task, targets.classes, margin)
    spans = {}
    for record in found["rules"]:
        own = given.get(required.identity(record["feature"]))
        feature = own or _feature(record["feature"], training)
        rule = Rule(
            weights=np.array(record["weights"]),
            support=record["support"],
            precision=record["precision"] if record["target_mean"] is None else math.nan,
            target_mean=record["target_mean"],
            _feature=feature,
            _mean=record["mean"],
            _deviation=record["deviation"],
            _text=feature.text(schema),
        )
        spans[rule] = record["span"]
    intercept = np.array(found["intercept"])
    bare = Model(schema, outputs, (), intercept, margin, offset, found["point_size"])
    model = finished(bare, spans, training)
    kept = [r for r in model.rules if r.weights.any() or r._feature in given.values()]
    return model.with_rules(kept)


def finished(model: Model, spans: Mapping[Rule, float], training: Training) -> Model:
    """`model` with the rules of `spans`, which has the range of each one's values.

    The strongest rule comes first: the one that can move a score the most.
    """
    outputs, size = model.output, model.point_size
    schema = _with_missing_noted(training, [rule._feature for rule in spans])
    added_whole = [rule.weights for rule in spans if is_indicator(rule._feature)]
    grid = _grid([model.intercept, *added_whole]) if outputs.can_tie else None
    if size is not None:
        # With half a point on the grid, equal totals have equal scores.
        size = 2 * float(_snapped(np.array(size / 2), grid))

    strengths: dict[Rule, float] = {}
    for rule, span in spans.items():
        weights = _snapped(rule.weights, grid) if is_indicator(rule._feature) else rule.weights
        if size is not None:
            points = round(float(outputs.decision_function(weights)) / size)
            weights = np.array([-points, points]) * (size / 2)
        # Rounding keeps the last bits of a solve from ordering rules of equal strength.
        rule = replace(rule, weights=weights, _text=rule._feature.text(schema))
        strengths[rule] = float(f"{outputs.strength(weights) * span:.9e}")
    rules = sorted(strengths, key=lambda rule: (-strengths[rule], str(rule)))
    intercept = _snapped(model.intercept, grid)
    model = replace(model, schema=schema, intercept=intercept, point_size=size).with_rules(rules)
    columns = tuple(map(_with_needed_levels, model.schema.columns))
    return model.with_schema(replace(model.schema, columns=columns))


def _with_missing_noted(training: Training, features: Sequence[Feature]) -> Schema:
    columns = list(training.schema.columns)
    tests = (test for own in features if isinstance(own, Product) for test in own.conditions)
    for at in {test.column for test in tests if isinstance(test, Among) and test.negated}:
        cells = training.X[:, [at]]
        if np.isnan(cells.data if sparse.issparse(cells) else cells).any():
            columns[at] = replace(columns[at], has_missing=True)
    return replace(training.schema, columns=tuple(columns))


def _with_needed_levels(column: Column) -> Column:
    """Of many, those that rules name, and one for each gap, by which a range is told from a set."""
    if len(column.levels) <= anonymity.FEW_CATEGORIES:
        return column
    runs = groupby(column.levels, set(column.categories).__contains__)
    needed = [level for is_named, run in runs for level in islice(run, None if is_named else 1)]
    return replace(column, levels=tuple(needed), has_all_levels=len(needed) == len(column.levels))


def _feature(record: _records.FoundFeature, training: Training) -> Feature:
    if record["kind"] == "custom":
        # Its own list of columns is the user's to change.
        source = record["source"]
        return Custom(CustomFeature(source.name, source.function, tuple(source.columns)))
    if record["kind"] == "wave":
        return Wave(tuple(WaveTerm(**term) for term in record["terms"]), record["phase"])
    parts = record["conditions"]
    conditions = [_condition(part, training) for part in parts if part["kind"] != "ramp"]
    ramps = tuple(_ramp(part, training) for part in parts if part["kind"] == "ramp")
    factors = []
    for position in record["factors"]:
        if not training.schema.columns[position].categories:
            factors.append(position)
        else:
            # The only categories that can be a factor are those of a boolean.
            conditions.append(Among(position, (True,)))
    return Product(tuple(dict.fromkeys(conditions)), tuple(factors), ramps)


def _ramp(record: _records.Ramp, training: Training) -> Ramp:
    ramp = Ramp(record["column"], record["zero"], record["one"], record["or_missing"])
    is_on_dates = training.schema.columns[ramp.column].kind in ("date", "instant")
    return dates.as_printed(ramp) if is_on_dates else ramp


def _condition(
    record: _records.Interval | _records.Among | _records.Missing, training: Training
) -> Condition:
    position = training.schema.owner(record["column"])
    column = training.schema.columns[position]
    if record["kind"] == "missing":
        return Missing(position, record["negated"])
    if record["kind"] == "among":
        labels = tuple(column.coded_labels[code] for code in record["codes"])
        return Among(position, labels, record["negated"], record["or_missing"])
    interval = Interval(position, _end(record["low"]), _end(record["high"]), record["or_missing"])
    if column.categories:
        return _as_levels(interval, column)
    if column.kind not in ("date", "instant"):
        return interval
    return dates.rounded(interval, training.X[training.targets.weights > 0, position])


def _as_levels(ranks: Interval, column: Column) -> Condition:
    """As a set, a range of levels needs no order to be scored, and a new level fails it."""
    labels = tuple(label for rank, label in enumerate(column.categories) if ranks.holds(rank))
    if not labels:
        return Missing(ranks.column)
    return Among(ranks.column, labels, or_missing=ranks.or_missing)


def _end(record: _records.End | None) -> End | None:
    return None if record is None else End(**record)


def _grid(weights: Sequence[Floats]) -> float:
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
