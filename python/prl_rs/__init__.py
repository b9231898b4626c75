"""Preference and Rule Learning: readable rules from a two-player zero-sum game."""

from importlib.metadata import version as _version

from prl_rs import datasets, generators, plot, solvers
from prl_rs._classifier import PRLClassifier, load
from prl_rs.solvers import solve_game

__version__ = _version("prl_rs")
__all__ = ["PRLClassifier", "datasets", "generators", "load", "plot", "solve_game", "solvers"]
