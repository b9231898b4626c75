"""Solvers of two-player zero-sum games, for `solve_game` and for the hard and soft margins."""

from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from scipy import sparse

from prl_rs import _checks, _core
from prl_rs import _jobs as jobs
from prl_rs._fit import highs, solving
from prl_rs._parameters import with_parameters as _with_parameters
from prl_rs._types import Data, Floats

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
class FictitiousPlay(solving.Solver):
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
class RegretMatching(solving.Solver):
    """Alternating predictive regret matching+, until `tol` or `max_iter` is reached."""

    max_iter: int = 100_000

    def _for_core(self) -> Data:
        max_iter = _checks.integer("max_iter", self.max_iter, 1)
        return {"kind": "regret_matching", "max_iter": max_iter}


@_with_parameters
class MultiplicativeWeights(solving.Solver):
    """The method of Freund and Schapire (1999), until `tol` or `max_iter` is reached."""

    max_iter: int = 10_000

    def _for_core(self) -> Data:
        max_iter = _checks.integer("max_iter", self.max_iter, 1)
        return {"kind": "multiplicative_weights", "max_iter": max_iter}


@_with_parameters
class IncrementalWeights(solving.Solver):
    """Multiplicative weights that go on from their last strategy as columns arrive.

    After Bopardikar and Langbort (2014). It ends at `tol`, or after `max_iter` rounds in all.
    """

    max_iter: int = 10_000

    def _for_core(self) -> Data:
        max_iter = _checks.integer("max_iter", self.max_iter, 1)
        return {"kind": "incremental_weights", "max_iter": max_iter}


@_with_parameters
class SampledGames(solving.Solver):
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
class LinearProgram(solving.Solver):
    """SciPy's HiGHS. `method` is "highs", "highs-ds" (simplex) or "highs-ipm" (interior point)."""

    method: str = "highs"

    def _for_core(self) -> Data:
        method = _checks.choice("method", self.method, ("highs", "highs-ds", "highs-ipm"))
        return {"start": partial(highs.start, method)}


@dataclass(frozen=True, eq=False)
class GameSolution:
    """Two mixed strategies and what they prove: the game's value lies in [lower, upper].

    Attributes
    ----------
    row_strategy, column_strategy : ndarray
        The probabilities p and q.
    value : float
        pᵀMq.
    lower, upper : float
        min(Mq) and max(pᵀM).
    n_iter : int
        Steps (of all runs together), iterations or pivots.
    stop_reason : str
        "converged", "max_iter" or "max_time".
    """

    row_strategy: Floats
    column_strategy: Floats
    value: float
    lower: float
    upper: float
    n_iter: int
    stop_reason: str


def solve_game(
    M: Any,
    solver: Any = "auto",
    tol: float = 1e-6,
    *,
    max_time: float | None = None,
    n_jobs: int | None = None,
    random_state: Any = None,
) -> GameSolution:
    """Solve the zero-sum game in which rows minimise and columns maximise the payoff `M`.

    Parameters
    ----------
    M : array-like
        A matrix of finite real numbers, of any dtype and memory order.
    solver : "auto" or solver, default="auto"
        "auto", which finishes exactly, or an object from `prl_rs.solvers`.
    tol : float, default=1e-06
        The gap `upper - lower` that is good enough, as a share of half the range of `M`.
    max_time : float, optional
        Seconds after which the best strategies so far are returned.
    n_jobs : int, optional
        Threads; by default, all that the process may use.
    random_state : int or numpy.random.Generator, optional
        Seeds the opening rows of `FictitiousPlay`, and the draws of `SampledGames`.

    Returns
    -------
    GameSolution
        Both strategies, and bounds on the value.

    Examples
    --------
    >>> from prl_rs import solve_game
    >>> solution = solve_game([[3, 0], [0, 1]])
    >>> solution.row_strategy.round(2).tolist(), round(solution.value, 2)
    ([0.25, 0.75], 0.75)
    """
    payoffs = M.toarray() if sparse.issparse(M) else np.asarray(M)
    if payoffs.ndim != 2 or payoffs.size == 0:
        raise ValueError(f"M must be a matrix with a row and a column, got shape {payoffs.shape}")
    if payoffs.dtype.kind not in "biufO" or np.ma.is_masked(M):
        raise ValueError(f"M must hold real numbers and no masked cell, got dtype {payoffs.dtype}")
    solution = _core.solve(
        np.require(payoffs, np.float64, "A"),
        solving.for_core(solver),
        _checks.number("tol", tol, zero=True),
        jobs.seed(random_state),
        jobs.silent(jobs.threads(n_jobs), jobs.time_limit(max_time)),
    )
    return GameSolution(**solution)
