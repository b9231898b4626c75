"""A game as a linear program for SciPy's HiGHS."""

import atexit
import math
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future, wait

import numpy as np
from scipy.optimize import linprog

from prl_rs._types import Data

_POLL_SECONDS = 0.05
#: HiGHS gets a little longer than the caller, so that it is the caller's limit that ends a solve.
_EXTRA_SECONDS = 0.1
#: How long an exit waits for a solve that is not about to run out of time.
_EXIT_GRACE_SECONDS = 2.0
_OUT_OF_TIME = 1

#: The solves that are running, each with the time at which HiGHS gives up.
_deadlines: dict[threading.Thread, float] = {}


def start(method: str, question: Data) -> Callable[[], Data | None]:
    """Start a solve, and return a function that waits briefly for its answer.

    HiGHS cannot be interrupted, so it runs on a thread that the caller can walk away from.
    """
    future: Future[Data | None] = Future()

    def work() -> None:
        try:
            future.set_result(_solve(method, question))
        except Exception as error:
            future.set_exception(error)
        finally:
            del _deadlines[thread]

    def poll() -> Data | None:
        return future.result() if wait([future], timeout=_POLL_SECONDS).done else None

    thread = threading.Thread(target=work, daemon=True)
    seconds = question["seconds"]
    _deadlines[thread] = math.inf if seconds is None else time.monotonic() + seconds
    thread.start()
    return poll


@atexit.register
def _wait_for_abandoned_solves() -> None:
    """A solve that ends while the interpreter is being taken down aborts the process.

    So those that are about to end are waited for. One that Ctrl-C left may have hours to go.
    """
    end_of_grace = time.monotonic() + _EXIT_GRACE_SECONDS
    for thread, deadline in _deadlines.copy().items():
        if thread.is_alive():
            thread.join(None if deadline <= end_of_grace else end_of_grace - time.monotonic())


def _solve(method: str, question: Data) -> Data | None:
    """Minimise v subject to pᵀM ≤ v. The duals are the column strategy."""
    n_rows, seconds = question["n_rows"], question["seconds"]
    columns = question["by_column"].reshape(-1, n_rows)
    n_columns = len(columns)
    caps = question["caps"] or [np.inf] * n_rows
    # HiGHS has absolute tolerances. A shift is made only where there are no zeros to lose.
    columns = columns - np.clip(0.0, columns.min(), columns.max())
    columns = columns / (np.abs(columns).max() or 1.0)
    result = linprog(
        np.append(np.zeros(n_rows), 1.0),
        A_ub=np.column_stack([columns, -np.ones(n_columns)]),
        b_ub=np.zeros(n_columns),
        A_eq=np.append(np.ones(n_rows), 0.0)[None],
        b_eq=[1.0],
        bounds=[*((0, cap) for cap in caps), (None, None)],
        method=method,
        options={} if seconds is None else {"time_limit": seconds + _EXTRA_SECONDS},
    )
    if result.status == _OUT_OF_TIME and seconds is not None:
        return None
    if not result.success:
        raise RuntimeError(f"HiGHS could not solve the game: {result.message}")
    return {
        "row_strategy": result.x[:-1],
        "column_strategy": -result.ineqlin.marginals,
        "n_iter": int(result.nit),
    }
