"""Solvers of two-player zero-sum games, for `solve_game` and for the hard and soft margins."""

from functools import partial

from prl_rs import _checks
from prl_rs._fit import highs, solving
from prl_rs._fit.solving import GameSolution, solve_game
from prl_rs._parameters import Parameterised as _Parameterised
from prl_rs._parameters import with_parameters as _with_parameters
from prl_rs._types import Data

__all__ = [
    "FictitiousPlay",
    "GameSolution",
    "IncrementalWeights",
    "LinearProgram",
    "MultiplicativeWeights",
    "RegretMatching",
    "SampledGames",
    "solve_game",
]


@_with_parameters
class FictitiousPlay(solving.Solver, _Parameterised):
    """The paper's solver: each player keeps giving the best reply to the other's past moves.

    It always takes all its steps, whatever `tol` is.

    Parameters
    ----------
    n_iter : int, default=100000
        Steps in each run.
    restarts : int, default=8
        Independent runs, opened from different rows and averaged. They share the threads, whose
        number does not change the result.
    """

    n_iter: int = 100_000
    restarts: int = 8

    def _for_core(self) -> Data:
        n_iter = _checks.integer("n_iter", self.n_iter, 1)
        restarts = _checks.integer("restarts", self.restarts, 1, 10_000)
        return {"kind": "fictitious_play", "n_iter": n_iter, "restarts": restarts}


@_with_parameters
class RegretMatching(solving.Solver, _Parameterised):
    """Alternating predictive regret matching+, until `tol` or `max_iter` is reached."""

    max_iter: int = 100_000

    def _for_core(self) -> Data:
        max_iter = _checks.integer("max_iter", self.max_iter, 1)
        return {"kind": "regret_matching", "max_iter": max_iter}


@_with_parameters
class MultiplicativeWeights(solving.Solver, _Parameterised):
    """The method of Freund and Schapire (1999), until `tol` or `max_iter` is reached."""

    max_iter: int = 10_000

    def _for_core(self) -> Data:
        max_iter = _checks.integer("max_iter", self.max_iter, 1)
        return {"kind": "multiplicative_weights", "max_iter": max_iter}


@_with_parameters
class IncrementalWeights(solving.Solver, _Parameterised):
    """Multiplicative weights that go on from their last strategy as columns arrive.

    After Bopardikar and Langbort (2014). It ends at `tol`, or after `max_iter` rounds in all.
    """

    max_iter: int = 10_000

    def _for_core(self) -> Data:
        max_iter = _checks.integer("max_iter", self.max_iter, 1)
        return {"kind": "incremental_weights", "max_iter": max_iter}


@_with_parameters
class SampledGames(solving.Solver, _Parameterised):
    """Each player solves a random sub-game exactly, after Bopardikar and others (2013).

    Parameters
    ----------
    size : int, default=100
        How many of its own rows or columns a player draws.
    risk : float, default=0.1
        The accepted chance that a random move of the opponent beats the sub-game's value. A player
        draws about `size / risk` of those moves.
    """

    size: int = 100
    risk: float = 0.1

    def _for_core(self) -> Data:
        size = _checks.integer("size", self.size, 1, 2**31)
        risk = _checks.number("risk", self.risk, most=1)
        return {"kind": "sampled_games", "size": size, "risk": risk}


@_with_parameters
class LinearProgram(solving.Solver, _Parameterised):
    """SciPy's HiGHS. `method` is "highs", "highs-ds" (simplex) or "highs-ipm" (interior point)."""

    method: str = "highs"

    def _for_core(self) -> Data:
        method = _checks.choice("method", self.method, ("highs", "highs-ds", "highs-ipm"))
        return {"start": partial(highs.start, method)}
