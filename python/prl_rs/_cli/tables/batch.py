"""What the reader of each format gives."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from prl_rs._types import Array


@dataclass(frozen=True)
class Batch:
    """Some rows of a file. From text or a workbook, every cell is trimmed text."""

    table: Any
    #: Where the user finds each row in the file.
    numbers: Array
    share_read: float | None = None
    #: None but in a text file.
    delimiter: str | None = None
    #: Whether every cell like 1.250 was stored as a number, so that its point is a decimal one.
    has_true_points: bool = False

    @property
    def noun(self) -> str:
        return "line" if self.delimiter else "row"

    def place(self, position: Any) -> str:
        return f"{self.noun} {self.numbers[position]}"

    def where(self, kept: Array) -> "Batch":
        if kept.all():
            return self
        return replace(self, table=self.table.filter(kept), numbers=self.numbers[kept])

    def refuse(self, name: str, are_bad: Any, rule: str, advice: str = "mend the cell") -> None:
        """Names the first of the cells that are bad, if any is."""
        if (are_bad := mask(are_bad)).any():
            first = int(are_bad.argmax())
            found = f"{self.place(first)} has {self.table[name][first].as_py()!r:.60}"
            raise ValueError(f"column {name!r} should {rule}, but {found}; {advice}")


def mask(array: Any) -> Array:
    """Arrow's booleans as NumPy's, where a missing one is false."""
    return np.asarray(pc.and_kleene(array, pc.is_valid(array)), dtype=bool)


def sample(cells: Any) -> Any:
    """About a hundred of those that are present, from all over the column."""
    present = cells.drop_null()
    return present[:: max(1, len(present) // 100)]


def decoded(cells: Any) -> Any:
    return cells.dictionary_decode() if pa.types.is_dictionary(cells.type) else cells


def respelled(cells: Any, spell: Callable[[list[str]], list[str]]) -> Any:
    """`spell` is given each different text once."""
    coded = cells.dictionary_encode()
    return pa.array(spell(coded.dictionary.to_pylist()), pa.string()).take(coded.indices)
