"""What every solver is, and the solution of a matrix game. None of it needs scikit-learn."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse

from prl_rs import _checks, _core
from prl_rs import _jobs as jobs
from prl_rs._types import Data, Floats


class Solver:
    def _for_core(self) -> Data:
        raise NotImplementedError


def for_core(solver: Any) -> Data:
    if _checks.is_auto(solver):
        return {"kind": "auto"}
    if not isinstance(solver, Solver):
        raise ValueError(f'solver must be "auto" or an object from prl_rs.solvers, got {solver!r}')
    return solver._for_core()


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


# Pickles name the public path.
GameSolution.__module__ = "prl_rs.solvers"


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
        for_core(solver),
        _checks.number("tol", tol, zero=True),
        jobs.seed(random_state),
        jobs.silent(jobs.threads(n_jobs), jobs.time_limit(max_time)),
    )
    return GameSolution(**solution)
