"""Reads the rows to score, a batch at a time, with each column as the model had it in its fit."""

import datetime as dt
import warnings
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from msgspec.structs import replace

from prl_rs._cli.data import Chunk
from prl_rs._cli.reading import DataFile, LayoutError
from prl_rs._cli.tables import columns, typed
from prl_rs._cli.tables.categories import Matcher
from prl_rs._cli.tables.typed import Columns
from prl_rs._data.schema import CATEGORICAL_KINDS, Column, Schema
from prl_rs._data.source import Source
from prl_rs._model.model import Offset
from prl_rs._types import Floats


def rows(
    file: DataFile, schema: Schema, kept: Sequence[str], offset: Offset | None
) -> Iterator[Chunk]:
    """Where one way to read the file fails, the next goes on from the same row.

    The first letter or decimal mark that tells them apart may come anywhere.
    """
    n_given, faults = 0, {}
    for reading in file.readings():
        n_read = 0
        try:
            for batch in _rows(reading, schema, kept, offset):
                first, n_read = n_read, n_read + len(batch.X)
                if n_read > n_given:
                    yield batch.part(n_given - first, len(batch.X))
                    n_given = n_read
            return
        except ValueError as fault:
            has_found_header = not isinstance(fault, LayoutError)
            faults[n_read, has_found_header] = fault
    # The reading that came furthest knows most about what is wrong.
    raise faults[max(faults)]


def _rows(
    file: DataFile, schema: Schema, kept: Sequence[str], offset: Offset | None
) -> Iterator[Chunk]:
    added, is_exposure = (offset.columns or (), offset.is_exposure) if offset else ((), False)
    needed = [*schema.names, *kept, *added]
    matchers = {
        column.name: Matcher(column, file.flags)
        for column in schema.columns
        if column.kind == "text" and column.categories
    }
    # Categories are coded here, once for each different one, and reach the schema as numbers.
    as_numbers = (
        Column(column.name, "number") if column.kind in CATEGORICAL_KINDS else column
        for column in schema.columns
    )
    coded_schema = replace(schema, columns=tuple(as_numbers), named=True)
    for batch in columns.batches(file, needed, others_too=False):
        table = Columns(batch, file)
        X = {column.name: _cells(table, column, matchers) for column in schema.columns}
        coded = {
            column.name: _codes(column, X[column.name])
            for column in schema.columns
            if column.kind in CATEGORICAL_KINDS
        }
        yield Chunk(
            pa.table(X),
            coded_schema.encode(pa.table(X | coded)),
            offset=table.offset(added, is_exposure) if added else None,
            kept=[batch.table[name] for name in kept],
            share_read=batch.share_read,
        )
    for matcher in matchers.values():
        matcher.finish()


def _cells(table: Columns, column: Column, matchers: dict[str, Matcher]) -> Any:
    kind = column.kind
    if kind == "label" and table.is_text:
        if all(isinstance(label, dt.date) for label in column.categories):
            kind = "date" if column.categories else "text"
        else:
            message = f"column {column.name!r} had labels of mixed types; only text can match"
            warnings.warn(message, stacklevel=1)
    cells = typed.decoded(table.converted(column.name, kind))
    if kind == "number" and typed.is_numeric(cells):
        if not pa.types.is_floating(cells.type):
            return cells.cast(pa.float64(), safe=False)
        rule = f"column {column.name!r} must hold finite numbers"
        table.require(~np.isinf(np.asarray(cells)), rule, np.asarray(cells))
    if pa.types.is_date(cells.type) and kind == "date":
        return cells.cast(pa.timestamp("us"))
    if column.name not in matchers or cells.type != pa.string():
        return cells
    distinct = pc.unique(cells).drop_null()
    labels = distinct.to_pylist()
    spelled = matchers[column.name].matched(labels, len(cells) - cells.null_count)
    return cells if spelled == labels else pc.take(pa.array(spelled), pc.index_in(cells, distinct))


def _codes(column: Column, cells: Any) -> Floats:
    if cells.null_count == len(cells):
        return np.full(len(cells), np.nan)
    coded = cells.dictionary_encode(null_encoding="encode")
    distinct = Source(pa.table({column.name: coded.dictionary}))
    codes = column.encode(distinct.column(0, column.name, column.categories))
    return np.asarray(codes[np.asarray(coded.indices)])
