"""Tables of numbers with one column a label, such as ranks and offsets."""

from typing import Any

import narwhals as nw
import numpy as np

from prl_rs._data import containers
from prl_rs._data.cells import Cells, from_array, from_series
from prl_rs._types import Floats


def as_matrix(ranks: Any, name: str) -> tuple[Floats, list[str] | None]:
    """A table of numbers with NaN for what is unknown, and its column names if it has any."""
    ranks, names = containers.readable(ranks), None
    if nw.dependencies.is_into_dataframe(ranks):
        frame = nw.from_native(ranks, eager_only=True)
        if frame.columns != list(range(frame.shape[1])):
            names = [str(column) for column in frame.columns]
        ranks = [_numbers(from_series(s, str(s.name)), s.name, name) for s in frame.iter_columns()]
        return np.array(ranks).T.reshape(frame.shape), names
    try:
        table = (
            np.ma.filled(ranks.astype(float), np.nan) if np.ma.isMA(ranks) else np.asarray(ranks)
        )
    except ValueError as error:
        raise ValueError(
            f"each row of {name} must have one entry a label; use NaN for an unknown rank"
        ) from error
    if table.ndim != 2:
        raise ValueError(
            f"{name} must have one row an instance and one column a label, got shape {table.shape}"
        )
    columns = [_numbers(from_array(x, str(j)), j, name) for j, x in enumerate(table.T)]
    return np.array(columns).T.reshape(table.shape), names


def aligned(table: Floats, names: list[str] | None, wanted: list[str] | None) -> Floats:
    """The columns in the order of `wanted`: by name where both have names, else as they are."""
    if names is None or wanted is None or names == wanted:
        return table
    if sorted(names) == sorted(wanted):
        places = {name: place for place, name in enumerate(names)}
        return table[:, [places[name] for name in wanted]]
    if wanted == [str(position) for position in range(len(wanted))]:
        return table
    raise ValueError(f"the columns of the ranks must be {wanted}, got {names}")


def _numbers(cells: Cells, label: Any, name: str) -> Floats:
    if cells.kind not in ("number", "empty"):
        raise ValueError(f"{name} must be numbers, but column {label!r} holds {cells.kind} values")
    return np.array(cells.values, dtype=np.float64)
