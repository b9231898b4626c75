"""One fit, from the user's data to a model and the record of how it was found."""

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

from scipy import sparse

from prl_rs import _core, _records
from prl_rs._data import rows
from prl_rs._data.schema import Schema, as_table
from prl_rs._data.source import Source
from prl_rs._data.targets import Answers
from prl_rs._fit import (
    cautions,
    columns,
    jobs,
    required,
    resolving,
    result,
    settings,
    spaces,
    splitting,
)
from prl_rs._model.fitted import Fitted
from prl_rs._model.model import Offset
from prl_rs._model.terms import Feature, is_indicator
from prl_rs._types import Floats

#: Checks the user's targets against the number of rows.
TargetReader = Callable[[int], Answers]
#: The core wants a space even when it is not to search.
_UNSEARCHED: _records.Space = {"kind": "rules", "degree": 1, "relations": None}


@dataclass(frozen=True)
class Problem:
    """The user's data and parameters, checked."""

    source: Source
    training: spaces.Training
    facts: _records.RowFacts
    settings: _records.Settings
    #: On the monotonic clock.
    deadline: float | None
    verbose: bool


def train(
    params: dict[str, Any], X: Any, read_targets: TargetReader, groups: Any, offset: Any
) -> tuple[Fitted, Floats]:
    """The fit, and the row player's probability for each row of X."""
    return search(params, prepare(params, X, read_targets, groups, offset, known=None))


def search(params: dict[str, Any], problem: Problem) -> tuple[Fitted, Floats]:
    given = resolving.listed(params["required_rules"], "required_rules")
    features = [resolving.feature_of(rule, problem.training.schema) for rule in given]
    if features:
        required.checked_values(features, problem.training)
    fitted, hardness = solve(
        problem, features, spaces.for_core(params["generator"], problem.training)
    )
    cautions.about_weights(fitted.model)
    return fitted, hardness


def prepare(
    params: dict[str, Any],
    X: Any,
    read_targets: TargetReader,
    groups: Any,
    offset: Any,
    known: Schema | None,
) -> Problem:
    """With a `known` schema, X must have its columns."""
    started = time.monotonic()
    source = Source(X) if known is None else known.source(X)
    targets = read_targets(source.n_rows)
    facts = rows.facts(targets, params["weight_kind"], groups, offset)
    if known is None:
        schema, matrix = Schema.learn(
            source, params["categorical_features"], params["special_values"], targets.weights > 0
        )
    else:
        schema = known.with_categories_of(source)
        matrix = schema.matrix(source)
    folds = splitting.for_core(params["cv"], X, targets, groups)
    checked = settings.for_core(params, schema, targets, folds)
    margin = checked["margin"]["kind"]
    if offset is not None and margin != "smooth":
        raise ValueError(f'offset needs margin="smooth"; the {margin} margin has no scale for it')
    training = spaces.Training(
        matrix,
        schema,
        targets,
        checked["directions"],
        checked["interactions"],
        checked["seed"],
        jobs.threads(params["n_jobs"]),
    )
    limit = jobs.time_limit(params["max_time"])
    deadline = None if limit is None else started + limit
    return Problem(source, training, facts, checked, deadline, jobs.is_verbose(params["verbose"]))


def solve(
    problem: Problem,
    features: Sequence[Feature],
    spaces: list[_records.Space],
    refit: _records.Refit | None = None,
) -> tuple[Fitted, Floats]:
    """A model that has these `features`. A `refit` searches no `spaces` for others."""
    training, schema = problem.training, problem.training.schema
    records = required.for_core(features, training)
    checked = settings.with_required(problem.settings, records, refit)
    spaces = spaces or [_UNSEARCHED]
    _check_points(checked["margin"], features, spaces)
    margin = checked["margin"]["kind"]
    deadline = problem.deadline
    seconds_left = None if deadline is None else max(0.0, deadline - time.monotonic())
    # A guided search ends by itself, long before `max_epochs`.
    n_epochs = None if checked["guided"] else checked["max_epochs"]
    is_sparse = sparse.issparse(training.X)
    with jobs.watched(training.threads, seconds_left, n_epochs, problem.verbose) as job:
        found = _core.fit(
            table=as_table(training.X),
            columns=columns.for_core(schema, checked["directions"], spaces, is_sparse),
            labels=training.targets.for_core(problem.facts),
            spaces=spaces,
            settings=checked,
            job=job,
        )

    added = None if problem.facts["offsets"] is None else Offset()
    given = dict(zip(map(required.identity, records), features, strict=True))
    fitted = result.as_fitted(found, training, margin, added, given)
    assert fitted.profile is not None  # every new fit has one
    has_groups = problem.facts["groups"] is not None
    fitted = replace(fitted, profile=replace(fitted.profile, has_groups=has_groups))
    cautions.about_columns(found, schema, problem.source)
    cautions.about_ending(found, len(fitted.model.rules), margin, training.targets.unmet)
    return fitted, found["hardness"]


def _check_points(
    margin: _records.Margin, features: Sequence[Feature], spaces: list[_records.Space]
) -> None:
    if margin["kind"] == "smooth" and margin["max_points"] is not None:
        are_rules = all(space["kind"] in ("rules", "paths") for space in spaces)
        if not are_rules or not all(map(is_indicator, features)):
            raise ValueError("max_points needs rules that are 0 or 1, as Rules() finds")
