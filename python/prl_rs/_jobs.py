"""Threads, seeds and the progress bar of a call into Rust."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
from tqdm import tqdm

from prl_rs import _checks, _core
from prl_rs._types import Data

MAX_THREADS = 1024


def threads(n_jobs: Any) -> int:
    """By default obey the variables that joblib sets in its workers; -1 is all cores."""
    if n_jobs is None:
        for variable in ("RAYON_NUM_THREADS", "OMP_NUM_THREADS"):
            value = os.environ.get(variable, "").split(",")[0].strip()
            if value.isdecimal() and int(value) > 0:
                return min(int(value), MAX_THREADS)
        return _core.available_cores()
    count = _checks.integer("n_jobs", n_jobs, -MAX_THREADS, MAX_THREADS)
    if count == 0:
        raise ValueError("n_jobs must not be 0; use None or -1 for all cores")
    return count if count > 0 else max(1, _core.available_cores() + 1 + count)


def seed(random_state: Any) -> int:
    """One seed for a whole call. NumPy's global state is neither read nor changed."""
    if isinstance(random_state, np.random.RandomState):
        return int(random_state.randint(2**31 - 1))
    if random_state is None or isinstance(random_state, np.random.Generator):
        return int(np.random.default_rng(random_state).integers(2**63))
    return _checks.integer("random_state", random_state, 0, 2**64 - 1)


def is_verbose(verbose: Any) -> bool:
    return verbose is True or _checks.integer("verbose", verbose or 0, 0) > 0


def time_limit(max_time: Any) -> float | None:
    return None if max_time is None else _checks.number("max_time", max_time, zero=True)


def silent(n_threads: int, seconds: float | None = None) -> Data:
    return {"threads": n_threads, "max_time": seconds, "progress": None}


@contextmanager
def watched(
    n_threads: int, seconds: float | None, n_epochs: int | None, verbose: bool
) -> Iterator[Data]:
    """A job that, if `verbose`, shows its epochs on standard error."""
    if not verbose:
        yield silent(n_threads, seconds)
        return
    with tqdm(total=n_epochs, desc="epoch", unit="epoch") as bar:

        def show(epoch: Data) -> None:
            in_use = f"{epoch['columns_used']}/{epoch['columns']}"
            status = f"value={epoch['value']:.6g}, columns in use={in_use}"
            bar.set_postfix_str(status, refresh=False)
            bar.update(epoch["epoch"] - bar.n)

        yield {"threads": n_threads, "max_time": seconds, "progress": show}
