"""What the reader of each format gives."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from prl_rs._data.spelling import folded
from prl_rs._types import Array


@dataclass(frozen=True)
class Batch:
    """Some rows of a file. From text or a workbook, every cell is trimmed text."""

    table: Any
    #: Where the user finds each row in the file.
    numbers: Array
    #: What those numbers count: "line" or "row".
    noun: str
    share_read: float | None = None

    def place(self, position: Any) -> str:
        return f"{self.noun} {self.numbers[position]}"

    def where(self, kept: Array) -> "Batch":
        if kept.all():
            return self
        return replace(self, table=self.table.filter(kept), numbers=self.numbers[kept])


@dataclass(frozen=True)
class Contents:
    header: list[str]
    #: The batches, given the positions of the columns that will be used. It may hold others too.
    batches: Callable[[Sequence[int]], Iterator[Batch]]
    #: The flags with which the header would have these names, if there are any.
    flags_to_find: Callable[[Sequence[str]], str | None]


def flags_of(array: Any) -> Array:
    """Arrow's booleans as NumPy's, where a missing one is false."""
    return np.asarray(pc.fill_null(array, False), dtype=bool)


def empty_rows(table: Any) -> Array:
    are_empty = np.ones(table.num_rows, dtype=bool)
    for column in table.columns:
        if are_empty.any():
            are_empty &= flags_of(pc.equal(column, ""))
    return are_empty


def of_text(rows: Sequence[Sequence[str]], width: int) -> Any:
    columns = [pa.array([row[k] for row in rows], pa.string()) for k in range(width)]
    return pa.table(columns, names=numbered(width))


def numbered(width: int) -> list[str]:
    return [f"x{position}" for position in range(width)]


def has_all(header: Sequence[str], names: Sequence[str]) -> bool:
    return set(map(folded, names)) <= set(map(folded, header))
