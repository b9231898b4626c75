"""Preference and Rule Learning: readable rules from a two-player zero-sum game."""

from importlib.metadata import version as _version

from prl_rs import datasets, generators, metrics, plot, selection, solvers
from prl_rs._classifier import PRLClassifier
from prl_rs._loading import load
from prl_rs._ranker import PRLRanker
from prl_rs._selector.estimator import GameSelector
from prl_rs.solvers import solve_game

__version__ = _version("prl_rs")
# Pickles then name the public path, and the private modules are free to move.
for _estimator_class in (GameSelector, PRLClassifier, PRLRanker):
    _estimator_class.__module__ = __name__

__all__ = [
    "GameSelector",
    "PRLClassifier",
    "PRLRanker",
    "datasets",
    "generators",
    "load",
    "metrics",
    "plot",
    "selection",
    "solve_game",
    "solvers",
]
