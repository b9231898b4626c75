"""Scores one row of plain values, as a service does for each request.

The way for tables spends far longer on its arrays than on one row. Whatever is not plain takes that
way all the same, which also words every refusal.
"""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import narwhals as nw
import numpy as np

from prl_rs import _core
from prl_rs._data.schema import UNSEEN, Column, Schema
from prl_rs._types import Data, Floats

#: The types of a plain value in each kind of column. Others, such as dates, have none.
_NUMBERS = frozenset({float, int, np.float64, np.int64})
_PLAIN_TYPES = {
    "number": _NUMBERS,
    "code": _NUMBERS,
    "text": frozenset({str}),
    "boolean": frozenset({bool}),
}
#: Whole numbers up to this size are the same in floats of any precision.
_EXACT = 2**24


@dataclass(frozen=True)
class _Reader:
    position: int
    column: Column
    types: frozenset[type]
    #: Of categories; or of special values, if the column has a `shadow`.
    codes: Mapping[Any, float]
    is_numeric: bool
    shadow: int | None

    @classmethod
    def of(cls, position: int, column: Column) -> "_Reader":
        types = _PLAIN_TYPES.get(column.kind, frozenset())
        # A frame's precision decides which cells equal any other special value.
        if any(value % 1 or abs(value) > _EXACT for value in column.special_values):
            types = frozenset()
        codes = {label: float(code) for code, label in enumerate(column.coded_labels)}
        return cls(position, column, types, codes, column.kind == "number", column.shadow)


class SingleRow:
    def __init__(self, schema: Schema, used: Sequence[int], model: Data) -> None:
        self._names = schema.names
        self._name_set = frozenset(self._names)
        self._readers = [_Reader.of(position, schema.columns[position]) for position in used]
        places = [max(reader.position, reader.shadow or 0) for reader in self._readers]
        self._width = max(places, default=0) + 1
        self._core = _core.RowScorer(model)

    def scores(self, X: Any) -> Floats | None:
        """Shape (1, scores), if X is a dict or a frame of one row of plain values."""
        record = X if type(X) is dict else self._record_of_frame(X)
        if record is None or not self._readers or not record.keys() >= self._name_set:
            return None
        row = self._encoded(record)
        return None if row is None else self._core.scores(row)[None]

    def _record_of_frame(self, X: Any) -> dict[str, Any] | None:
        if nw.dependencies.is_pandas_dataframe(X):
            if len(X) == 1 and X.columns.tolist() == self._names:
                return dict(zip(self._names, X.to_numpy(dtype=object)[0], strict=True))
        elif nw.dependencies.is_polars_dataframe(X) and len(X) == 1 and X.columns == self._names:
            return dict(X.row(0, named=True))
        return None

    def _encoded(self, record: Mapping[str, Any]) -> list[float] | None:
        row = [math.nan] * self._width
        for reader in self._readers:
            value = record[reader.column.name]
            if value is None or (type(value) is float and math.isnan(value)):
                continue
            if type(value) not in reader.types:
                return None
            if not reader.is_numeric:
                if value not in reader.codes:
                    reader.column.refuse_misspelt([value])
                row[reader.position] = reader.codes.get(value, UNSEEN)
            elif not -1e300 < value < 1e300:
                return None
            elif reader.shadow is None:
                row[reader.position] = value
            else:
                row[reader.shadow] = reader.codes.get(value, UNSEEN)
                row[reader.position] = math.inf if value in reader.codes else value
        return row
