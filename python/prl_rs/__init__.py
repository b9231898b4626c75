"""Preference and Rule Learning: readable rules from a two-player zero-sum game."""

from importlib.metadata import version as _version

from prl_rs import datasets, generators, metrics, plot, results, rules, selection, solvers
from prl_rs._estimators.classifier import PRLClassifier
from prl_rs._estimators.loading import load
from prl_rs._estimators.ordinal import PRLOrdinalClassifier
from prl_rs._estimators.ranker import PRLRanker
from prl_rs._estimators.regressor import PRLRegressor
from prl_rs._estimators.survival import PRLSurvival
from prl_rs._io.upgrades import pickles as _old_pickles
from prl_rs._review.comparison import compare
from prl_rs._review.report.page import report
from prl_rs._review.stability.resampling import stability
from prl_rs._selector.estimator import GameSelector
from prl_rs.solvers import solve_game

__version__ = _version("prl_rs")
# Pickles then name the public path, and the private modules are free to move.
for _estimator_class in (
    GameSelector,
    PRLClassifier,
    PRLOrdinalClassifier,
    PRLRanker,
    PRLRegressor,
    PRLSurvival,
):
    _estimator_class.__module__ = __name__
_old_pickles.register(results._restore)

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
