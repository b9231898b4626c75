"""Drops, adds and fixes rules of a model, and fits the other weights again."""

import dataclasses
from collections.abc import Mapping, Sequence
from contextlib import suppress
from numbers import Integral
from typing import Any

import numpy as np
from msgspec.structs import replace

from prl_rs import _checks
from prl_rs._data.labels import position_of
from prl_rs._data.schema import Schema
from prl_rs._fit import cautions, required, resolving, result, training
from prl_rs._fit.problem import Problem, TargetReader
from prl_rs._fit.profiling import profile_of
from prl_rs._model.conditions import is_same_text
from prl_rs._model.fitted import Edit, Fitted
from prl_rs._model.model import Model, feature_values
from prl_rs._model.rule import Rule
from prl_rs._model.terms import Feature, Term
from prl_rs._model.written import WrittenRule
from prl_rs._types import Data, Floats

_Weights = dict[Feature, Floats]


@dataclasses.dataclass(frozen=True)
class Request:
    """As the user gave them to `edit`."""

    drop: Any
    add: Any
    fix: Any


def edited(
    fitted: Fitted, params: Data, X: Any, read_target: TargetReader, offset: Any, request: Request
) -> tuple[Fitted, Floats]:
    model, before = fitted.model, fitted.diagnostics
    if not model.task.has_loss:
        raise ValueError('edit needs margin="smooth", but this model has a hard or soft margin')
    model.check_offset(offset)
    # The rules are given, so nothing is left for validation to choose.
    unused = dict.fromkeys(("cv", "max_rules", "max_time", "verbose"))
    params = params | unused | {"alpha": before.alpha or "auto"}
    problem = Problem.of(params, X, read_target, None, offset, known=model.schema)
    schema = problem.schema

    dropped = [_find(entry, model, problem, "drop") for entry in _entries(request.drop)]
    kept = [term.feature for term in model.terms if term not in dropped]
    added = [resolving.feature_of(rule, schema) for rule in resolving.listed(request.add, "add")]
    fixed = _fixed_weights(fitted, problem, request.fix, [*kept, *added])
    if fixed and model.point_size is not None:
        raise ValueError("fix does not apply with max_points, where the fit chooses the scale")
    required.checked_values([*kept, *added], problem)
    given = [*added, *_given_before(fitted, params["required_rules"], schema)]

    def refit(features: Sequence[Feature], held: _Weights) -> tuple[Fitted, Floats]:
        free = [feature for feature in features if feature not in held]
        chosen, others = [f for f in free if f not in given], [f for f in free if f in given]
        return training.refit(_on_top_of(held, problem), chosen, others, before.shrinkage)

    refitted, hardness = refit([*kept, *added], fixed)
    frame, weights = refitted.model, _weights_of(refitted.model)
    if _are_training_rows(fitted, problem):
        old = _weights_of(model)
        if not (dropped or added or request.fix):
            frame, weights = model, {f: own for f, own in old.items() if f not in fixed}
        elif model.point_size is None:
            held = {feature: own for feature, own in old.items() if feature in fixed}
            held |= _fixed_weights(fitted, problem, None, model.features)
            unedited = _weights_of(refit(model.features, held)[0].model)
            weights = _with_own_shrinkage(weights, unedited, old, problem)
            settled, hardness = refit([*kept, *added], fixed | weights)
            frame = settled.model

    table = np.reshape([*weights.values(), *fixed.values()], (-1, len(model.intercept)))
    terms, spans = result.described([*weights, *fixed], table, problem)
    cautions.about_weights(replace(model, terms=tuple(terms[: len(weights)])))
    whole = result.finished(replace(frame, terms=tuple(terms), offset=model.offset), spans, problem)
    edit = Edit(
        dropped=tuple(dict.fromkeys(dropped)),
        added=tuple(term for term in whole.terms if term.feature in added),
        fixed=tuple(term for term in whole.terms if term.feature in fixed),
    )
    profile = profile_of(whole, problem, refitted.diagnostics.n_cases)
    if then := fitted.profile:
        profile = replace(profile, has_groups=then.has_groups, group_column=then.group_column)
    diagnostics = replace(refitted.diagnostics, alpha=before.alpha, shrinkage=before.shrinkage)
    return Fitted(whole, diagnostics, profile, (*fitted.edits, edit), fitted.reading), hardness


def _weights_of(model: Model) -> _Weights:
    return dict(zip(model.features, model.weights, strict=True))


def _on_top_of(held: _Weights, problem: Problem) -> Problem:
    """With the scores of the `held` features in its offsets."""
    if not held:
        return problem
    values = feature_values(list(held), problem.schema, problem.X, problem.threads)
    scores = np.sum([np.outer(*pair) for pair in zip(values.T, held.values(), strict=True)], axis=0)
    return dataclasses.replace(
        problem, offsets=scores + (0.0 if problem.offsets is None else problem.offsets)
    )


def _are_training_rows(fitted: Fitted, problem: Problem) -> bool:
    # A truncated model's weights were never fitted together.
    if fitted.profile is None or fitted.profile.bands is None:
        return False
    scores = fitted.model.with_schema(problem.schema).scores(problem.X, problem.threads)
    return fitted.profile.describes(scores, problem.target)


def _with_own_shrinkage(
    refit: _Weights, unedited: _Weights, old: _Weights, problem: Problem
) -> _Weights:
    """A refit shrinks all weights alike, and the fit shrank each in its own way. So each weight
    moves from where it was, by as much as the edit moves it in a refit."""
    moved = {}
    for feature, weights in refit.items():
        shifted = weights + (old[feature] - unedited[feature] if feature in unedited else 0.0)
        moved[feature] = shifted if _is_allowed(feature, shifted, problem) else weights
    return moved


def _is_allowed(feature: Feature, weights: Floats, problem: Problem) -> bool:
    sign = required.allowed_sign(feature, problem)
    return not sign or bool(sign * problem.target.task.decision_function(weights) >= 0)


def _given_before(fitted: Fitted, required_rules: Any, schema: Schema) -> list[Feature]:
    """The features that the user required or added, and so no search chose."""
    features = [term.feature for edit in fitted.edits for term in edit.added]
    for rule in resolving.listed(required_rules, "required_rules"):
        # One that these rows cannot express is among the dropped, or is refused as a kept one.
        with suppress(ValueError):
            features.append(resolving.feature_of(rule, schema))
    return features


def _entries(given: Any) -> list[Any]:
    is_one = isinstance(given, Integral | str | Rule | WrittenRule)
    return [] if given is None else [given] if is_one else list(given)


def _find(entry: Any, model: Model, problem: Problem, parameter: str) -> Term:
    """By its position in `rules_`, by its text, or by what it tests."""
    if isinstance(entry, Integral) and not isinstance(entry, bool):
        if not -len(model.terms) <= int(entry) < len(model.terms):
            raise ValueError(
                f"{parameter} names rule {entry}, but the model has {len(model.terms)}"
            )
        return model.terms[int(entry)]
    is_written = isinstance(entry, WrittenRule)
    feature = resolving.feature_of(entry, problem.schema) if is_written else None
    for term in model.terms:
        is_named = is_same_text(term.text, str(entry))
        if _is_same(term.feature, feature, problem) if feature else is_named:
            return term
    raise ValueError(f"{parameter} names {str(entry)!r}, which is not a rule of the model")


def _is_same(first: Feature, second: Feature, problem: Problem) -> bool:
    one, other = map(required.identity, required.for_core([first, second], problem))
    return one == other


def _fixed_weights(
    fitted: Fitted, problem: Problem, fix: Any, features: Sequence[Feature]
) -> _Weights:
    """What an earlier edit fixed stays so, until it is set to None."""
    if fix is not None and not isinstance(fix, Mapping):
        raise ValueError(f"fix must be a dict from rule to weight, got {fix!r}")
    earlier = fitted.edits[-1].fixed if fitted.edits else ()
    fixed = {term.feature: np.array(term.weights) for term in earlier if term.feature in features}
    for entry, weight in (fix or {}).items():
        is_rule = isinstance(entry, Rule | WrittenRule)
        feature = resolving.feature_of(entry, problem.schema) if is_rule else None
        if feature is None or feature not in features:
            feature = _find(entry, fitted.model, problem, "fix").feature
        text = feature.text(problem.schema)
        if feature not in features:
            raise ValueError(f"the rule {text!r} cannot be both dropped and fixed")
        fixed.pop(feature, None)
        if weight is None:
            continue
        fixed[feature] = _weights(weight, fitted.model, text)
        if not _is_allowed(feature, fixed[feature], problem):
            side = "above" if required.allowed_sign(feature, problem) > 0 else "below"
            raise ValueError(
                f"the weight {weight!r} of the rule {text!r} is against monotonic_cst, which "
                f"needs it {side} 0"
            )
    return fixed


def _weights(weight: Any, model: Model, text: str) -> Floats:
    """One for each score."""
    labels, name = model.task.labels, f"the weight of {text!r}"
    if isinstance(weight, Mapping):
        weights = np.zeros(len(labels))
        for label, own in weight.items():
            weights[position_of(label, labels, name)] = _checks.real(name, own)
        return weights
    if np.shape(weight) == (len(labels),):
        return np.array([_checks.real(name, own) for own in weight])
    if model.task.direction is None:
        raise ValueError(f"{name} must be a dict by class, or one number for each, got {weight!r}")
    return model.task.weights_for(_checks.real(name, weight))
