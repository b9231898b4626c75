"""Turns the parameter `cv` into the folds on which a fit is validated."""

from collections.abc import Iterable
from itertools import islice
from numbers import Number
from typing import Any

import numpy as np

from prl_rs import _checks
from prl_rs._model.target import Target
from prl_rs._types import Array

#: Each split is a fit of its own, with its own copy of the targets.
MAX_SPLITS = 1000


def for_core(
    cv: Any, X: Any, target: Target, groups: Any
) -> int | list[tuple[Array, Array]] | None:
    """A number of folds, None to leave that to the core, or the splits.

    A splitter sees X and `groups` as the user gave them.
    """
    if cv is None or isinstance(cv, Number):
        return None if cv is None else _checks.integer("cv", cv, 2, MAX_SPLITS)
    if isinstance(cv, str | type) or not (hasattr(cv, "split") or isinstance(cv, Iterable)):
        raise ValueError(
            f"cv must be a number of folds, a splitter or (train, test) pairs, got {cv!r}"
        )
    pairs = cv.split(X, target.strata, groups) if hasattr(cv, "split") else cv
    splits = [_split(pair, len(target.weights)) for pair in islice(pairs, MAX_SPLITS + 1)]
    if not splits:
        raise ValueError("cv has no splits. A generator serves one fit only; pass a list")
    if len(splits) > MAX_SPLITS:
        raise ValueError(f"cv has too many splits; at most {MAX_SPLITS:,} are supported")
    return splits


def _split(pair: Any, n_rows: int) -> tuple[Array, Array]:
    parts = list(pair) if isinstance(pair, Iterable) else []
    if len(parts) != 2:
        raise ValueError("each split of cv must be a pair: training rows and test rows")
    training, held_out = (_positions(part, n_rows) for part in parts)
    if (shared := np.intersect1d(training, held_out)).size:
        raise ValueError(f"cv has row {shared[0]} in both parts of one split")
    return training, held_out


def _positions(part: Any, n_rows: int) -> Array:
    rows = np.asarray(part)
    if rows.dtype == bool and rows.shape == (n_rows,):
        rows = np.flatnonzero(rows)
    if rows.ndim != 1 or (rows.size and rows.dtype.kind not in "iu"):
        raise ValueError(f"cv must give rows by their positions, or by {n_rows} flags")
    if (unknown := rows[(rows < 0) | (rows >= n_rows)]).size:
        raise ValueError(f"cv names row {unknown[0]}, but X has rows 0 to {n_rows - 1}")
    return rows.astype(np.uint32)
