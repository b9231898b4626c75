"""Where the results of a command go."""

import csv
import io
import re
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import lru_cache
from typing import Any, TextIO

import numpy as np

from prl_rs._data.cells import is_missing
from prl_rs._io import atomic

_FORMULA = re.compile(r"\t|\s*[=+\-@]")
_NUMBER = re.compile(r"[-+]?\d+[.,]?\d*([eE][-+]?\d+)?")
#: Its quote is never closed, so that a reader of CSV fails on it too.
_INCOMPLETE = '"INCOMPLETE: prl-rs stopped before the last row\n'


class Table:
    """A CSV file that is written a batch at a time. Nothing is written before the first."""

    def __init__(self, file: TextIO, names: Sequence[str]) -> None:
        self._file, self._names = file, names
        self.is_begun = False

    def add(self, columns: Sequence[Any]) -> None:
        text = io.StringIO()
        writer = csv.writer(text, lineterminator="\n")
        if not self.is_begun:
            writer.writerow(map(_cell, self._names))
        writer.writerows(zip(*map(_cells, columns), strict=True))
        self.is_begun = True
        self._file.write(text.getvalue())
        self._file.flush()


@contextmanager
def table(output: str | None, names: Sequence[str]) -> Iterator[Table]:
    if output is not None:
        with (
            atomic.replacing(output) as path,
            path.open("w", encoding="utf-8", newline="") as file,
        ):
            written = Table(file, names)
            yield written
            written.add([])
        return
    written = Table(sys.stdout, names)
    try:
        yield written
    except BaseException as error:
        # What has gone to standard output cannot be taken back.
        if written.is_begun and not isinstance(error, OSError):
            print(_INCOMPLETE, end="", flush=True)
        raise
    written.add([])


def _cells(column: Any) -> list[Any]:
    """`column` is a list, or an array of NumPy or of Arrow."""
    if isinstance(column, np.ndarray):
        if column.dtype.kind in "iuf":
            # Spelling a float is slow, and a list of rules gives many rows the same one.
            distinct, positions = np.unique(column, return_inverse=True)
            return list(np.array(list(map(str, distinct.tolist())), dtype=object)[positions])
        values = column.tolist() if column.dtype.kind in "UOb" else column
        return list(map(lru_cache(maxsize=None, typed=True)(_cell), values))
    return list(map(_cell, column if isinstance(column, list) else column.to_pylist()))


def _cell(value: Any) -> str:
    """An apostrophe keeps a spreadsheet from running text as a formula. A number needs none."""
    if type(value) is not str:
        value = "" if is_missing(value) else str(value)
    text = value.replace("\r", "\n")
    return f"'{text}" if _FORMULA.match(text) and not _NUMBER.fullmatch(text) else text
