"""Numbers that stand for something else, such as -7 for "no account".

Rust gets such a cell as infinity, which fails every comparison and is not missing. A second,
categorical column, its shadow, says which value it was.
"""

from collections.abc import Iterable, Sequence
from numbers import Real
from typing import Any

import numpy as np

from prl_rs._data.cells import plain
from prl_rs._options import option
from prl_rs._types import Array

#: In a shadow, the code of every ordinary number. No rule can name it.
_ORDINARY = -1.0
#: Larger values have no 32-bit form.
_LARGEST = float(np.finfo(np.float32).max)


def checked(values: Any, where: str) -> tuple[float, ...]:
    """The distinct values of a list or of a single number, in order."""
    is_list = isinstance(values, Iterable) and not isinstance(values, str)
    listed = [plain(value) for value in (values if is_list else [values])]
    for value in listed:
        if (
            isinstance(value, bool)
            or not isinstance(value, Real)
            or not abs(float(value)) <= _LARGEST
        ):
            raise ValueError(
                f"{option('special_values')} must be finite numbers, got {value!r}{where}"
            )
    return tuple(sorted(set(map(float, listed))))


def spellings(values: Iterable[float]) -> list[float]:
    """With what 32 bits make of each fraction, which no measurement hits by chance."""
    exact = list(values)
    rounded = [float(np.float32(value)) for value in exact if abs(value) <= _LARGEST]
    return sorted({*exact, *(value for value in rounded if value % 1)})


def shadow(cells: Array, values: Sequence[float], name: str) -> Array:
    """For each cell, its position in `values`. Cells are compared at their own precision."""
    codes = np.where(np.isnan(cells), np.nan, _ORDINARY)
    for code, value in enumerate(values):
        matches = np.isin(cells, np.array(spellings([value]), dtype=cells.dtype))
        if (codes[matches] >= 0).any():
            raise ValueError(
                f"column {name!r} has too few digits to tell the special value {value!r} from "
                "another; pass it as 64-bit floats or as integers"
            )
        codes[matches] = code
    return codes
