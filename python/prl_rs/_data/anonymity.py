"""How many rows a figure or a name needs, so that it gives away none of them."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from prl_rs._types import Floats

#: The core keeps the same limits for the lines of a model.
_LEAST_ROWS = 5
#: Among more categories than this, a rare one may be a person's name, and needs more rows.
FEW_CATEGORIES = 16
_LEAST_ROWS_AMONG_MANY = 20


def least_rows(n_rows: int) -> float:
    """On which a figure may rest. A tiny table could have no figure at all."""
    return min(_LEAST_ROWS, n_rows / 4)


def nameable(counts: Mapping[Any, int]) -> set[Any]:
    """The categories that have enough rows to be named."""
    are_few = len(counts) <= FEW_CATEGORIES
    least = least_rows(sum(counts.values())) if are_few else _LEAST_ROWS_AMONG_MANY
    return {label for label, count in counts.items() if count >= least}


def inner_range(values: Floats) -> tuple[float, float]:
    """From the lowest to the highest value that enough rows reach."""
    ordered, skipped = np.sort(values), max(0, int(np.ceil(least_rows(len(values)))) - 1)
    return float(ordered[skipped]), float(ordered[-1 - skipped])
