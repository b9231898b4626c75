"""A fit as plain lists and dicts, and back. Model files, pickles and copies all rest on this.

The `of_` functions write the latest format. The `to_` functions read any, and raise a ValueError
for a state that does not describe a model.
"""

import math
from dataclasses import asdict, replace

import numpy as np
from msgspec import UNSET, UnsetType, to_builtins

from prl_rs._data.numbers import Loss
from prl_rs._data.reading import Reading
from prl_rs._data.schema import Column, Schema
from prl_rs._data.source import stand_in_names
from prl_rs._io import format_3 as latest
from prl_rs._io import versions
from prl_rs._io.versions import State
from prl_rs._model import output, quantity
from prl_rs._model.conditions import Among, Condition, End, Interval, Missing
from prl_rs._model.custom import CustomFeature
from prl_rs._model.fitted import HISTORY, HISTORY_FIELDS, Edit, Fitted, Validation
from prl_rs._model.model import Model, Offset
from prl_rs._model.profile import Bands, Profile
from prl_rs._model.ramp import Ramp
from prl_rs._model.terms import Custom, Feature, Product, Rule, Wave, WaveTerm

#: More columns than this, as a sparse matrix has, are counted if there is no more to say of them.
_MOST_COLUMNS_LISTED = 1000


def of_fit(fitted: Fitted) -> State:
    state = of_model(fitted.model) | {
        "value": fitted.value,
        "bounds": [fitted.lower, fitted.upper],
        "stop_reason": fitted.stop_reason,
        "alpha": fitted.alpha,
        "history": {field: fitted.history[field].tolist() for field in HISTORY_FIELDS},
        "validation": None if fitted.validation is None else asdict(fitted.validation),
    }
    if fitted.profile is not None:
        state["training"] = _of_profile(fitted.profile)
    if fitted.shrinkage is not None:
        state["shrinkage"] = fitted.shrinkage
    if fitted.edits:
        state["edits"] = [
            {name: [of_rule(rule) for rule in rules] for name, rules in vars(edit).items()}
            for edit in fitted.edits
        ]
    return state


def _of_profile(profile: Profile) -> State:
    bands = profile.bands
    return {
        "n_rows": profile.n_rows,
        "base_rates": list(profile.base_rates),
        "bands": bands and {"edges": list(bands.edges), "shares": list(bands.shares)},
        **_unusual(profile, ("is_estimate", "has_groups", "group_column")),
    }


def _unusual(held: Profile | Column, names: tuple[str, ...]) -> State:
    """Those of the fields that are not at their defaults."""
    values = {name: getattr(held, name) for name in names}
    return {name: value for name, value in values.items() if value != getattr(type(held), name)}


def of_model(model: Model) -> State:
    marks, reading = model.schema.missing_marks, to_builtins(model.schema.reading)
    return {
        "margin": model.margin,
        "named": model.schema.named,
        "missing_marks": None if marks is None else list(marks),
        "columns": _of_columns(model.schema),
        **({"reading": reading} if reading else {}),
        **_of_output(model.output),
        **({} if model.point_size is None else {"point_size": model.point_size}),
        "intercept": model.intercept.tolist(),
        "rules": [of_rule(rule) for rule in model.rules],
        "offset": None if model.offset is None else _of_offset(model.offset),
    }


def _of_output(outputs: output.Output) -> State:
    if isinstance(outputs, quantity.Quantity):
        return {"classes": None, "loss": asdict(outputs.loss)}
    classes = outputs.labels
    stored = classes.astype(np.int64) if classes.dtype.kind in "mM" else classes
    return {"classes": {"dtype": classes.dtype.str, "labels": stored.tolist()}}


def _of_columns(schema: Schema) -> list[State] | int:
    count = len(schema.columns)
    if count > _MOST_COLUMNS_LISTED and not schema.named:
        are_plain = (c.kind == "number" and not c.special_values for c in schema.columns)
        if all(are_plain) and schema.names == stand_in_names(count):
            return count
    return [_of_column(column) for column in schema.columns]


def _of_column(column: Column) -> State:
    state: State = {"name": column.name, "kind": column.kind}
    if column.levels:
        state["levels"] = list(column.levels)
    if column.special_values:
        state["special_values"] = list(column.special_values)
    return state | _unusual(column, ("is_exact", "has_missing", "has_all_levels"))


def _of_offset(offset: Offset) -> State:
    columns = None if offset.columns is None else list(offset.columns)
    return {"columns": columns, "is_exposure": offset.is_exposure}


def of_rule(rule: Rule) -> State:
    state = {
        "text": str(rule),
        "conditions": [],
        "factors": [],
        "weights": rule.weights.tolist(),
        "support": rule.support,
        "precision": rule.precision,
        "mean": rule._mean,
        "deviation": rule._deviation,
    }
    if rule.target_mean is not None:
        state |= {"precision": None, "target_mean": rule.target_mean}
    return state | _of_feature(rule._feature)


def _of_feature(feature: Feature) -> State:
    match feature:
        case Product():
            conditions = [_of_condition(condition) for condition in feature.conditions]
            state: State = {"conditions": conditions, "factors": list(feature.factors)}
            if feature.ramps:
                state["ramps"] = [_of_ramp(ramp) for ramp in feature.ramps]
            return state
        case Wave():
            terms = [[term.column, term.frequency] for term in feature.terms]
            return {"wave": {"terms": terms, "phase": feature.phase}}
        case Custom():
            return {"custom": dict(vars(feature.source))}


def _of_ramp(ramp: Ramp) -> State:
    return {"column": ramp.column, "zero": ramp.zero, "one": ramp.one, "missing": ramp.or_missing}


def _of_condition(condition: Condition) -> State:
    state: State = {"column": condition.column}
    match condition:
        case Interval():
            state["missing"] = condition.or_missing
            if condition.low:
                state[condition.low.above] = condition.low.value
            if condition.high:
                state[condition.high.below] = condition.high.value
        case Among():
            state["missing"] = condition.or_missing
            state["not in" if condition.negated else "in"] = list(condition.labels)
        case Missing():
            state["missing"] = not condition.negated
            state["not in" if condition.negated else "in"] = []
    return state


def to_fit(state: State, version: int, task: str) -> Fitted:
    record: latest.Fit = versions.validated("fit", state, version)
    history = np.empty(len(record.history.epoch), dtype=HISTORY)
    for field in HISTORY_FIELDS:
        history[field] = getattr(record.history, field)
    lower, upper = record.bounds
    losses = record.validation
    return Fitted(
        model=_model(record, task),
        value=record.value,
        lower=lower,
        upper=upper,
        stop_reason=record.stop_reason,
        alpha=record.alpha,
        history=history,
        validation=None if losses is None else Validation(losses.loss, losses.null_loss),
        profile=None if record.training is UNSET else _profile(record.training),
        shrinkage=None if record.shrinkage is UNSET else record.shrinkage,
        edits=tuple(map(_edit, record.edits or [])),
    )


def _edit(record: latest.Edit) -> Edit:
    parts = record.dropped, record.added, record.fixed
    return Edit(*(tuple(map(_rule, rules)) for rules in parts))


def _profile(record: latest.Training) -> Profile:
    stored = record.bands
    bands = None if stored is None else Bands(tuple(stored.edges), tuple(stored.shares))
    rates = tuple(record.base_rates)
    return Profile(
        record.n_rows, rates, bands, record.is_estimate, record.has_groups, record.group_column
    )


def to_model(state: State, version: int, task: str) -> Model:
    return _model(versions.validated("model", state, version), task)


def to_rule(state: State, version: int) -> Rule:
    """Without the names of the columns, a rule keeps the text that it was stored with."""
    return _rule(versions.validated("rule", state, version))


def _model(record: latest.Model | latest.Fit, task: str) -> Model:
    schema = _schema(record)
    # The text is written anew, so that it cannot say anything but what the rule does.
    rules = [replace(rule, _text=rule._feature.text(schema)) for rule in map(_rule, record.rules)]
    outputs = _output(record, task)
    offset = None if record.offset is None else _offset(record.offset)
    size = None if record.point_size is UNSET else record.point_size
    bare = Model(schema, outputs, (), np.array(record.intercept), record.margin, offset, size)
    return bare.with_rules(rules)


def _output(record: latest.Model | latest.Fit, task: str) -> output.Output:
    if task == quantity.Quantity.task and record.loss is not UNSET:
        loss = Loss(record.loss.name, record.loss.quantile, record.loss.power)
        return quantity.of(loss, has_offset=record.offset is not None)
    if task != quantity.Quantity.task and record.classes is not None:
        return output.of(task, record.classes.to_array(), record.margin)
    raise ValueError("the model is that of another estimator")


def _schema(record: latest.Model | latest.Fit) -> Schema:
    assert isinstance(record.columns, list)  # a count has been spelled out
    columns, special_values = [], {}
    for index, column in enumerate(record.columns):
        levels = () if column.levels is UNSET else tuple(column.levels)
        columns.append(
            Column(
                column.name,
                column.kind,
                levels=levels,
                is_exact=column.is_exact,
                has_missing=column.has_missing,
                has_all_levels=column.has_all_levels,
            )
        )
        if column.special_values is not UNSET:
            special_values[index] = tuple(column.special_values)
    marks = None if record.missing_marks is None else tuple(record.missing_marks)
    reading = Reading() if record.reading is UNSET else record.reading
    return Schema(tuple(columns), record.named, marks, reading).with_special_values(special_values)


def _offset(record: latest.Offset) -> Offset:
    return Offset(None if record.columns is None else tuple(record.columns), record.is_exposure)


def _rule(record: latest.Rule) -> Rule:
    return Rule(
        weights=np.array(record.weights),
        support=record.support,
        precision=math.nan if record.precision is None else record.precision,
        target_mean=None if record.target_mean is UNSET else record.target_mean,
        _feature=_feature(record),
        _mean=record.mean,
        _deviation=record.deviation,
        _text=record.text,
    )


def _feature(record: latest.Rule) -> Feature:
    if record.wave is not UNSET:
        terms = tuple(WaveTerm(term.column, term.frequency) for term in record.wave.terms)
        return Wave(terms, record.wave.phase)
    if record.custom is not UNSET:
        custom = record.custom
        return Custom(CustomFeature(custom.name, custom.function, tuple(custom.columns)))
    ramps = (Ramp(ramp.column, ramp.zero, ramp.one, ramp.missing) for ramp in record.ramps or [])
    return Product(tuple(map(_condition, record.conditions)), tuple(record.factors), tuple(ramps))


def _condition(record: latest.Condition) -> Condition:
    if record.labels is None:
        low, high = _end(record.above, record.at_least), _end(record.below, record.at_most)
        return Interval(record.column, low, high, record.missing)
    negated = record.not_among is not UNSET
    if not record.labels:
        return Missing(record.column, negated)
    return Among(record.column, tuple(record.labels), negated, record.missing)


def _end(open_end: float | UnsetType, closed_end: float | UnsetType) -> End | None:
    if open_end is not UNSET:
        return End(open_end, closed=False)
    return None if closed_end is UNSET else End(closed_end, closed=True)
