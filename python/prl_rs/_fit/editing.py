"""Drops, adds and fixes rules of a model, and fits the other weights again."""

import math
from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from numbers import Integral
from typing import Any

import numpy as np

from prl_rs import _checks, _records
from prl_rs._data.schema import Schema
from prl_rs._data.targets import Answers, position_of
from prl_rs._fit import cautions, required, resolving, result, training
from prl_rs._fit.spaces import Training
from prl_rs._model import tally
from prl_rs._model.conditions import is_same_text
from prl_rs._model.fitted import Edit, Fitted
from prl_rs._model.model import Model, feature_values
from prl_rs._model.terms import Feature, Rule
from prl_rs._model.written import WrittenRule
from prl_rs._types import Floats


@dataclass(frozen=True)
class Request:
    """As the user gave them to `edit`."""

    drop: Any
    add: Any
    fix: Any


def edited(
    fitted: Fitted,
    params: dict[str, Any],
    X: Any,
    read_targets: training.TargetReader,
    offset: Any,
    request: Request,
) -> tuple[Fitted, Floats]:
    model = fitted.model
    if model.margin != "smooth":
        raise ValueError(f'edit needs margin="smooth"; this model has the {model.margin} margin')
    model.check_offset(offset)
    # The rules are given, so nothing is left for validation to choose.
    params = params | {
        "margin": "smooth",
        "alpha": fitted.alpha or "auto",
        "cv": None,
        "max_rules": None,
        "max_time": None,
        "verbose": 0,
    }
    problem = training.prepare(params, X, read_targets, None, offset, known=model.schema)
    rows = problem.training
    _check_labels(model, rows.targets)
    dropped = [_find(entry, model, rows, "drop") for entry in _entries(request.drop)]
    kept = [rule._feature for rule in model.rules if rule not in dropped]
    added = [
        resolving.feature_of(rule, rows.schema) for rule in resolving.listed(request.add, "add")
    ]
    fixed = _fixed_weights(fitted, rows, request.fix, [*kept, *added])
    if fixed and model.point_size is not None:
        raise ValueError("fix does not apply with max_points, where the fit chooses the scale")

    values = required.checked_values([*kept, *added], rows)
    columns = dict(zip([*kept, *added], values.T, strict=True))
    given = [*added, *_given_before(fitted, params["required_rules"], rows.schema)]
    refitted, hardness = _refitted(fitted, problem, columns, fixed, given)
    if _are_training_rows(fitted, rows):
        if not (dropped or added or request.fix):
            free = tuple(rule for rule in model.rules if rule._feature not in fixed)
            refitted = replace(refitted, model=replace(model, rules=free))
        elif model.point_size is None:
            unedited = _unedited_refit(fitted, problem, fixed, given)
            moved = _with_own_shrinkage(refitted.model, unedited, model, rows)
            settled, hardness = _refitted(fitted, problem, columns, fixed | moved, given)
            rules = [_rule(own, weights, columns[own], rows) for own, weights in moved.items()]
            refitted = replace(refitted, model=replace(settled.model, rules=tuple(rules)))

    cautions.about_weights(refitted.model)
    rules = [*refitted.model.rules, *(_rule(f, fixed[f], columns[f], rows) for f in fixed)]
    spans = {rule: float(np.ptp(columns[rule._feature])) for rule in rules}
    whole = result.finished(replace(refitted.model, output=model.output), spans, rows)
    whole = replace(whole, offset=model.offset)
    edit = Edit(
        dropped=tuple(dict.fromkeys(dropped)),
        added=tuple(rule for rule in whole.rules if rule._feature in added),
        fixed=tuple(rule for rule in whole.rules if rule._feature in fixed),
    )
    profile = result.profile_of(whole, rows)
    if before := fitted.profile:
        profile = replace(profile, has_groups=before.has_groups, group_column=before.group_column)
    edited = replace(
        refitted,
        model=whole,
        profile=profile,
        edits=(*fitted.edits, edit),
        alpha=fitted.alpha,
        shrinkage=fitted.shrinkage,
    )
    return edited, hardness


def _refitted(
    fitted: Fitted,
    problem: training.Problem,
    columns: Mapping[Feature, Floats],
    fixed: Mapping[Feature, Floats],
    given: Sequence[Feature],
) -> tuple[Fitted, Floats]:
    """The features of `columns` that are not `fixed`, with new weights."""
    if fixed:
        scores = sum(np.outer(columns[feature], weights) for feature, weights in fixed.items())
        before = problem.facts["offsets"]
        offsets = np.ravel(scores) + (0.0 if before is None else before)
        problem = replace(problem, facts={**problem.facts, "offsets": offsets})
    free = [feature for feature in columns if feature not in fixed]
    chosen = [feature for feature in free if feature not in given]
    refit: _records.Refit = {"n_chosen": len(chosen), "shrinkage": fitted.shrinkage}
    free = [*chosen, *(feature for feature in free if feature in given)]
    return training.solve(problem, free, [], refit)


def _are_training_rows(fitted: Fitted, rows: Training) -> bool:
    # A truncated model's weights were never fitted together.
    if fitted.profile is None or fitted.profile.bands is None:
        return False
    scores = fitted.model.with_schema(rows.schema).scores(rows.X, rows.threads)
    return fitted.profile.describes(fitted.model.output, scores, rows.targets)


def _unedited_refit(
    fitted: Fitted, problem: training.Problem, fixed: Collection[Feature], given: Sequence[Feature]
) -> Model:
    """The old rules, of which those that are to be `fixed` keep their old weights."""
    rows, features = problem.training, [rule._feature for rule in fitted.model.rules]
    values = feature_values(features, rows.schema, rows.X, rows.threads)
    columns = dict(zip(features, values.T, strict=True))
    held = {rule._feature: rule.weights for rule in fitted.model.rules if rule._feature in fixed}
    held |= _fixed_weights(fitted, rows, None, features)
    return _refitted(fitted, problem, columns, held, given)[0].model


def _with_own_shrinkage(
    refit: Model, unedited: Model, old: Model, rows: Training
) -> dict[Feature, Floats]:
    """A refit shrinks all weights alike, and the fit shrank each in its own way. So each weight
    moves from where it was, by as much as the edit moves it in a refit."""
    own = {rule._feature: rule.weights for rule in old.rules}
    shifts = {rule._feature: own[rule._feature] - rule.weights for rule in unedited.rules}
    moved = {}
    for rule in refit.rules:
        weights = rule.weights + shifts.get(rule._feature, 0.0)
        sign = required.allowed_sign(rule._feature, rows)
        is_allowed = not sign or sign * old.output.decision_function(weights) >= 0
        moved[rule._feature] = weights if is_allowed else rule.weights
    return moved


def _given_before(fitted: Fitted, required_rules: Any, schema: Schema) -> list[Feature]:
    """The features that the user required or added, and so no search chose."""
    features = [rule._feature for edit in fitted.edits for rule in edit.added]
    for rule in resolving.listed(required_rules, "required_rules"):
        # One that these rows cannot express is among the dropped, or is refused as a kept one.
        with suppress(ValueError):
            features.append(resolving.feature_of(rule, schema))
    return features


def _check_labels(model: Model, targets: Answers) -> None:
    if len(targets.classes) != len(model.output.labels) or any(
        targets.classes != model.output.labels
    ):
        raise ValueError(
            f"y has the classes {targets.classes.tolist()}, but the model has "
            f"{model.output.labels.tolist()}"
        )


def _entries(given: Any) -> list[Any]:
    is_one = isinstance(given, Integral | str | Rule | WrittenRule)
    return [] if given is None else [given] if is_one else list(given)


def _find(entry: Any, model: Model, rows: Training, parameter: str) -> Rule:
    """By its position in `rules_`, by its text, or by what it tests."""
    if isinstance(entry, Integral) and not isinstance(entry, bool):
        if not -len(model.rules) <= int(entry) < len(model.rules):
            raise ValueError(
                f"{parameter} names rule {entry}, but the model has {len(model.rules)}"
            )
        return model.rules[int(entry)]
    is_written = isinstance(entry, WrittenRule)
    feature = resolving.feature_of(entry, rows.schema) if is_written else None
    for rule in model.rules:
        is_named = is_same_text(str(rule), str(entry))
        if _is_same(rule._feature, feature, rows) if feature else is_named:
            return rule
    raise ValueError(f"{parameter} names {str(entry)!r}, which is not a rule of the model")


def _is_same(first: Feature, second: Feature, rows: Training) -> bool:
    one, other = map(required.identity, required.for_core([first, second], rows))
    return one == other


def _fixed_weights(
    fitted: Fitted, rows: Training, fix: Any, features: Sequence[Feature]
) -> dict[Feature, Floats]:
    """What an earlier edit fixed stays so, until it is set to None."""
    if fix is not None and not isinstance(fix, Mapping):
        raise ValueError(f"fix must be a dict from rule to weight, got {fix!r}")
    earlier = fitted.edits[-1].fixed if fitted.edits else ()
    fixed = {rule._feature: rule.weights for rule in earlier if rule._feature in features}
    for entry, weight in (fix or {}).items():
        is_rule = isinstance(entry, Rule | WrittenRule)
        feature = resolving.feature_of(entry, rows.schema) if is_rule else None
        if feature is None or feature not in features:
            feature = _find(entry, fitted.model, rows, "fix")._feature
        text = feature.text(rows.schema)
        if feature not in features:
            raise ValueError(f"the rule {text!r} cannot be both dropped and fixed")
        fixed.pop(feature, None)
        if weight is None:
            continue
        fixed[feature] = _weights(weight, fitted.model, text)
        sign = required.allowed_sign(feature, rows)
        if sign and sign * fitted.model.output.decision_function(fixed[feature]) < 0:
            side = "above" if sign > 0 else "below"
            raise ValueError(
                f"the weight {weight!r} of the rule {text!r} is against monotonic_cst, which "
                f"needs it {side} 0"
            )
    return fixed


def _weights(weight: Any, model: Model, text: str) -> Floats:
    """One for each score."""
    labels, name = model.output.labels, f"the weight of {text!r}"
    if isinstance(weight, Mapping):
        weights = np.zeros(len(labels))
        for label, own in weight.items():
            weights[position_of(label, labels, name)] = _checks.real(name, own)
        return weights
    if np.shape(weight) == (len(labels),):
        return np.array([_checks.real(name, own) for own in weight])
    scale = model.output.signed_scale()
    if scale is None:
        raise ValueError(f"{name} must be a dict by class, or one number for each, got {weight!r}")
    return _checks.real(name, weight) * scale.direction / len(labels)


def _rule(feature: Feature, weights: Floats, values: Floats, rows: Training) -> Rule:
    target_mean = math.nan if len(weights) == 1 else None
    bare = Rule(weights, 0.0, 0.0, feature, None, 0.0, feature.text(rows.schema), target_mean)
    (rule,) = tally.tallied([bare], values[:, None], tally.masses_of(rows.targets), rows.targets)
    # As the core says of a rule that takes no side.
    takes_no_side = target_mean is None and math.isnan(rule.precision)
    return replace(rule, precision=0.0) if takes_no_side else rule
