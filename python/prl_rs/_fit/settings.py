"""Checks an estimator's parameters, and turns them into the core's settings."""

from typing import Any

from prl_rs import _checks
from prl_rs import _jobs as jobs
from prl_rs._data.schema import Schema
from prl_rs._fit import columns, solving, splitting
from prl_rs._model.target import Target
from prl_rs._model.task import Task
from prl_rs._options import option
from prl_rs._types import Data
from prl_rs._warnings import warn

MAX_BUDGET = 10_000_000
RULES_A_CLASS = 15
MAX_POINTS = 100
_LOSS_TOL, _GAME_TOL = 1e-4, 1e-9


def shared(params: Data, schema: Schema, target: Target) -> Data:
    usual_tol = _LOSS_TOL if target.task.has_loss else _GAME_TOL
    n_scores = len(target.task.labels)
    return {
        "search": _checks.choice("search", params["search"], ("guided", "random")),
        "budget": _checks.integer("budget", params["budget"], 1, MAX_BUDGET),
        "dynamic_budget": _checks.flag("dynamic_budget", params["dynamic_budget"]),
        "bias": _checks.flag("bias", params["bias"]),
        "constraints": {
            "directions": columns.directions(params.get("monotonic_cst"), schema, n_scores),
            "interactions": columns.interactions(params["interaction_cst"], schema),
            "owners": schema.owners,
        },
        "max_epochs": _checks.integer("max_epochs", params["max_epochs"], 1),
        "tol": usual_tol
        if params["tol"] is None
        else _checks.number("tol", params["tol"], zero=True),
        "seed": jobs.seed(params["random_state"]),
    }


def smooth(params: Data, X: Any, target: Target, groups: Any) -> Data:
    """These are checked under any margin."""
    alpha = None if _checks.is_auto(params["alpha"]) else _checks.number("alpha", params["alpha"])
    if params["cv"] is not None and (not target.task.has_loss or alpha is not None):
        warn('cv is not used: only margin="smooth" with alpha="auto" is validated')
    return {
        "loss": target.loss,
        "splitting": splitting.for_core(params["cv"], X, target, groups),
        "alpha": alpha,
        "max_rules": _max_rules(params["max_rules"], target.task),
        "max_points": _max_points(params.get("max_points"), target.task),
    }


def game(params: Data) -> tuple[Data, float | None]:
    """The solver of a matrix game, and under the soft margin its `nu`."""
    nu = _checks.number("nu", params["nu"], most=1)
    return solving.for_core(params["solver"]), nu if params["margin"] == "soft" else None


def _max_points(max_points: Any, task: Task) -> int | None:
    if max_points is None:
        return None
    if not task.has_loss:
        raise ValueError(f'{option("max_points")} needs margin="smooth"')
    if task.direction is None:
        raise ValueError(f"{option('max_points')} needs two classes, but y has {len(task.labels)}")
    return _checks.integer("max_points", max_points, 1, MAX_POINTS)


def _max_rules(max_rules: Any, task: Task) -> int | None:
    if max_rules is None:
        return None
    if _checks.is_auto(max_rules):
        # One score gets as many as the one score of two classes.
        return RULES_A_CLASS * max(len(task.labels), 2)
    cap = _checks.integer("max_rules", max_rules, 1)
    if not task.has_loss:
        warn(f"max_rules does not cap the hard and soft margins; use truncate({cap}) after the fit")
    return cap
