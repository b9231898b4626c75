"""The calls into the core: a fit, a refit of given features, and the paper's game."""

import time
from collections.abc import Callable, Sequence
from functools import partial

from scipy import sparse

from prl_rs import _core
from prl_rs import _jobs as jobs
from prl_rs._data.schema import as_table
from prl_rs._fit import cautions, columns, required, resolving, result, settings, spaces
from prl_rs._fit.problem import Problem, core_labels
from prl_rs._model.fitted import Fitted
from prl_rs._model.terms import Feature, is_indicator
from prl_rs._options import option
from prl_rs._types import Data, Floats


def fit(params: Data, problem: Problem) -> tuple[Fitted, Floats]:
    """The fit, and the row player's probability for each row of X."""
    given = resolving.listed(params["required_rules"], "required_rules")
    if given and not problem.target.task.has_loss:
        raise ValueError('required_rules needs margin="smooth"')
    features = [resolving.feature_of(rule, problem.schema) for rule in given]
    if features:
        required.checked_values(features, problem)
    searched = spaces.for_core(params["generator"], problem)
    if problem.target.task.has_loss:
        train = partial(_core.fit, spaces=searched, smooth=_smooth(problem, features, searched))
    else:
        solver, nu = settings.game(params)
        train = partial(_core.play, spaces=searched, solver=solver, nu=nu)
    fitted, hardness = _run(train, problem, features, searched)
    cautions.about_weights(fitted.model)
    return fitted, hardness


def refit(
    problem: Problem, chosen: Sequence[Feature], given: Sequence[Feature], shrinkage: float | None
) -> tuple[Fitted, Floats]:
    """New weights. Those of features that a search has `chosen` are shrunk as they were then."""
    features = [*chosen, *given]
    how = {"n_chosen": len(chosen), "shrinkage": shrinkage}
    train = partial(_core.refit, smooth=_smooth(problem, features, []), refit=how)
    return _run(train, problem, features, [])


def _smooth(problem: Problem, features: Sequence[Feature], searched: list[Data]) -> Data:
    cap = problem.smooth["max_rules"]
    if cap is not None and len(features) > cap:
        raise ValueError(f"required_rules has {len(features)} rules, but max_rules allows {cap}")
    are_rules = all(space["kind"] in ("rules", "paths") for space in searched)
    if problem.smooth["max_points"] and not (are_rules and all(map(is_indicator, features))):
        raise ValueError(f"{option('max_points')} needs rules that are 0 or 1, as Rules() finds")
    return problem.smooth | {"required": required.for_core(features, problem)}


def _run(
    train: Callable[..., Data], problem: Problem, given: Sequence[Feature], searched: list[Data]
) -> tuple[Fitted, Floats]:
    is_sparse = sparse.issparse(problem.X)
    for_core = {
        "table": as_table(problem.X),
        "columns": columns.for_core(problem.schema, problem.directions, searched, is_sparse),
        "labels": core_labels(problem.target, problem.offsets, problem.weight_kind, problem.groups),
        "settings": problem.settings,
    }
    deadline = problem.deadline
    seconds_left = None if deadline is None else max(0.0, deadline - time.monotonic())
    # A guided search ends by itself, long before `max_epochs`.
    n_epochs = problem.settings["max_epochs"] if problem.settings["search"] == "random" else None
    with jobs.watched(problem.threads, seconds_left, n_epochs, problem.verbose) as job:
        found = train(for_core, job=job)
    fitted, spans = result.as_fitted(found, problem, given)
    cautions.about_columns(found, problem.schema, problem.source)
    cautions.about_ending(fitted, spans)
    return fitted, found["hardness"]
