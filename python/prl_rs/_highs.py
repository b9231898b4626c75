"""A game as a linear program for SciPy's HiGHS."""

import threading
from collections.abc import Callable
from concurrent.futures import Future, wait

import numpy as np
from scipy.optimize import linprog

from prl_rs._types import Answer, Floats


def start(
    method: str, by_column: Floats, n_rows: int, caps: list[float] | None, seconds: float | None
) -> Callable[[], Answer | None]:
    """Start a solve, and return a function that waits briefly for its answer.

    HiGHS cannot be interrupted, so it runs on a thread that the caller can walk away from.
    """
    future: Future[Answer | None] = Future()

    def work() -> None:
        try:
            future.set_result(_solve(method, by_column.reshape(-1, n_rows), caps, seconds))
        except Exception as error:
            future.set_exception(error)

    def poll() -> Answer | None:
        return future.result() if wait([future], timeout=0.05).done else None

    threading.Thread(target=work, daemon=True).start()
    return poll


def _solve(
    method: str, columns: Floats, caps: list[float] | None, seconds: float | None
) -> Answer | None:
    """Minimise v subject to pᵀM ≤ v. The duals are the column strategy."""
    n_columns, n_rows = columns.shape
    # HiGHS has absolute tolerances. A shift is made only where there are no zeros to lose.
    columns = columns - np.clip(0.0, columns.min(), columns.max())
    columns = columns / (np.abs(columns).max() or 1.0)
    result = linprog(
        np.append(np.zeros(n_rows), 1.0),
        A_ub=np.column_stack([columns, -np.ones(n_columns)]),
        b_ub=np.zeros(n_columns),
        A_eq=np.append(np.ones(n_rows), 0.0)[None],
        b_eq=[1.0],
        bounds=[*((0, cap) for cap in caps or [np.inf] * n_rows), (None, None)],
        method=method,
        options={} if seconds is None else {"time_limit": seconds + 0.1},
    )
    if result.status == 1 and seconds is not None:
        return None
    if not result.success:
        raise RuntimeError(f"HiGHS could not solve the game: {result.message}")
    return result.x[:-1], -result.ineqlin.marginals, int(result.nit)
