"""Solvers of two-player zero-sum games, for `solve_game` and for the hard and soft margins."""

from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.base import BaseEstimator

from prl_rs import _checks, _core, _highs, _jobs
from prl_rs._types import CoreSolver, Floats

__all__ = [
    "FictitiousPlay",
    "GameSolution",
    "LinearProgram",
    "MultiplicativeWeights",
    "RegretMatching",
    "solve_game",
]


class _Solver(BaseEstimator):
    def _for_core(self) -> CoreSolver:
        raise NotImplementedError


class FictitiousPlay(_Solver):
    """The paper's solver: each player keeps giving the best reply to the other's past moves.

    It always takes all its steps, whatever `tol` is.

    Parameters
    ----------
    n_iter : steps in each run.
    restarts : independent runs, opened from different rows and averaged. They share the threads,
        whose number does not change the result.
    """

    def __init__(self, n_iter: int = 100_000, restarts: int = 8) -> None:
        self.n_iter = n_iter
        self.restarts = restarts

    def _for_core(self) -> CoreSolver:
        n_iter = _checks.integer("n_iter", self.n_iter, 1)
        return "fictitious_play", n_iter, _checks.integer("restarts", self.restarts, 1, 10_000)


class RegretMatching(_Solver):
    """Alternating predictive regret matching+, until `tol` or `max_iter` is reached."""

    def __init__(self, max_iter: int = 100_000) -> None:
        self.max_iter = max_iter

    def _for_core(self) -> CoreSolver:
        return "regret_matching", _checks.integer("max_iter", self.max_iter, 1), 1


class MultiplicativeWeights(_Solver):
    """The method of Freund and Schapire (1999), until `tol` or `max_iter` is reached."""

    def __init__(self, max_iter: int = 10_000) -> None:
        self.max_iter = max_iter

    def _for_core(self) -> CoreSolver:
        return "multiplicative_weights", _checks.integer("max_iter", self.max_iter, 1), 1


class LinearProgram(_Solver):
    """SciPy's HiGHS. `method` is "highs", "highs-ds" (simplex) or "highs-ipm" (interior point)."""

    def __init__(self, method: str = "highs") -> None:
        self.method = method

    def _for_core(self) -> CoreSolver:
        method = _checks.choice("method", self.method, ("highs", "highs-ds", "highs-ipm"))
        return partial(_highs.start, method)


def _for_core(solver: Any) -> CoreSolver:
    if _checks.is_auto(solver):
        return "auto", 0, 1
    if not isinstance(solver, _Solver):
        raise ValueError(f'solver must be "auto" or an object from prl_rs.solvers, got {solver!r}')
    return solver._for_core()


@dataclass(frozen=True, eq=False)
class GameSolution:
    """Two mixed strategies and what they prove: the game's value lies in [lower, upper].

    Attributes
    ----------
    row_strategy, column_strategy : the probabilities p and q.
    value : pᵀMq.
    lower, upper : min(Mq) and max(pᵀM).
    n_iter : steps (of all runs together), iterations or pivots.
    stop_reason : "converged", "max_iter" or "max_time".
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
    M : a matrix of finite real numbers, of any dtype and memory order.
    solver : "auto", which finishes exactly, or an object from `prl_rs.solvers`.
    tol : the gap `upper - lower` that is good enough, as a share of half the range of `M`.
    max_time : seconds after which the best strategies so far are returned.
    n_jobs : threads; by default, all that the process may use.
    random_state : seeds the opening rows of `FictitiousPlay`.
    """
    payoffs = M.toarray() if sparse.issparse(M) else np.asarray(M)
    if payoffs.ndim != 2 or payoffs.size == 0:
        raise ValueError(f"M must be a matrix with a row and a column, got shape {payoffs.shape}")
    if payoffs.dtype.kind not in "biufO" or np.ma.is_masked(M):
        raise ValueError(f"M must hold real numbers and no masked cell, got dtype {payoffs.dtype}")
    solution = _core.solve(
        np.require(payoffs, np.float64, "A"),
        _for_core(solver),
        _checks.number("tol", tol, zero=True),
        _jobs.seed(random_state),
        (_jobs.threads(n_jobs), _jobs.time_limit(max_time), None),
    )
    return GameSolution(**solution)
