"""Preference and Rule Learning: readable rules from a two-player zero-sum game."""

from importlib import import_module as _import_module
from typing import TYPE_CHECKING as _TYPE_CHECKING
from typing import Any as _Any

from prl_rs._io.upgrades import names as _old_names

if _TYPE_CHECKING:
    from prl_rs import datasets, generators, metrics, plot, results, rules, selection, solvers
    from prl_rs._estimators.classifier import PRLClassifier
    from prl_rs._estimators.loading import load
    from prl_rs._estimators.ordinal import PRLOrdinalClassifier
    from prl_rs._estimators.ranker import PRLRanker
    from prl_rs._estimators.regressor import PRLRegressor
    from prl_rs._estimators.survival import PRLSurvival
    from prl_rs._fit.solving import solve_game
    from prl_rs._review.comparison import compare
    from prl_rs._review.report.page import report
    from prl_rs._review.stability.resampling import stability
    from prl_rs._selector.estimator import GameSelector

__all__ = [
    "GameSelector",
    "PRLClassifier",
    "PRLOrdinalClassifier",
    "PRLRanker",
    "PRLRegressor",
    "PRLSurvival",
    "compare",
    "datasets",
    "generators",
    "load",
    "metrics",
    "plot",
    "report",
    "results",
    "rules",
    "selection",
    "solve_game",
    "solvers",
    "stability",
]

#: Each name is imported when it is first used, since scikit-learn alone takes over a second.
_HOMES = {
    "GameSelector": "_selector.estimator",
    "PRLClassifier": "_estimators.classifier",
    "PRLOrdinalClassifier": "_estimators.ordinal",
    "PRLRanker": "_estimators.ranker",
    "PRLRegressor": "_estimators.regressor",
    "PRLSurvival": "_estimators.survival",
    "compare": "_review.comparison",
    "load": "_estimators.loading",
    "report": "_review.report.page",
    "solve_game": "_fit.solving",
    "stability": "_review.stability.resampling",
}


def __getattr__(name: str) -> _Any:
    if name == "__version__":
        return _import_module("importlib.metadata").version(__name__)
    if name in _HOMES:
        return getattr(_import_module(f"{__name__}.{_HOMES[name]}"), name)
    if name in __all__:
        return _import_module(f"{__name__}.{name}")
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__, "__version__"})


_old_names.register()
