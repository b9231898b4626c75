"""Reads the rows to score, a batch at a time, with each column as the model had it in its fit."""

import datetime as dt
import warnings
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from msgspec.structs import replace

from prl_rs._cli.data import Chunk
from prl_rs._cli.reading import DataFile
from prl_rs._cli.tables import files, numbers
from prl_rs._cli.tables.batch import Batch, decoded
from prl_rs._cli.tables.columns import Columns
from prl_rs._data.schema import CATEGORICAL_KINDS, UNSEEN, Column, Schema
from prl_rs._data.source import Source
from prl_rs._data.spelling import as_known, folded, likeness
from prl_rs._model.model import Offset
from prl_rs._model.reading import Spelling

#: With fewer values than this, it is no surprise that a column has none of a model's categories.
_ENOUGH_VALUES = 20


def rows(
    file: DataFile, schema: Schema, kept: Sequence[str], offset: Offset | None
) -> Iterator[Chunk]:
    added, is_exposure = (offset.columns or (), offset.is_exposure) if offset else ((), False)
    batches = files.batches(file, [*schema.names, *kept, *added])
    for table, X, matrix in encoded(batches, file, schema):
        offsets = table.offset(added, is_exposure) if added else None
        copied = [table.batch.table[name] for name in kept]
        yield Chunk(X, matrix, offsets, copied, table.batch.share_read)


def encoded(batches: Iterable[Batch], file: DataFile, schema: Schema) -> Iterator[Any]:
    """For each batch its `Columns`, the model's columns with their types, and their matrix."""
    # Categories are coded here, once for each different one, and reach the schema as numbers.
    categorical = {own.name: own for own in schema.columns if own.kind in CATEGORICAL_KINDS}
    plain = (Column(c.name, "number") if c.name in categorical else c for c in schema.columns)
    coded_schema = replace(schema, columns=tuple(plain), named=True)
    fitting: dict[str, list[Spelling]] = {}
    n_known, n_unseen = Counter[str](), Counter[str]()
    for batch in batches:
        table = Columns(batch, file, fitting=fitting)
        X, codes = {column.name: _cells(table, column) for column in schema.columns}, {}
        for name, column in categorical.items():
            X[name], codes[name] = _coded(column, X[name], file)
            n_known[name] += (codes[name] >= 0).sum()
            n_unseen[name] += (codes[name] == UNSEEN).sum()
        yield table, pa.table(X), coded_schema.encode(pa.table(X | codes))
    for name, column in categorical.items():
        if column.categories and not n_known[name] and n_unseen[name] >= _ENOUGH_VALUES:
            warnings.warn(
                f"no value in column {name!r} is a category that the model knows, such as "
                f"{column.categories[0]!r}; check that it is coded as it was in the fit",
                stacklevel=1,
            )


def _cells(table: Columns, column: Column) -> Any:
    kind = column.kind
    if kind == "label" and table.file.is_text and column.categories:
        if all(isinstance(label, dt.date) for label in column.categories):
            kind = "date"
        else:
            message = f"column {column.name!r} had labels of mixed types; only text can match"
            warnings.warn(message, stacklevel=1)
    cells = decoded(table.converted(column.name, kind))
    if kind == "number" and numbers.are_numbers(cells):
        if not pa.types.is_floating(cells.type):
            return cells.cast(pa.float64(), safe=False)
        table.batch.refuse(column.name, pc.is_inf(cells), "hold finite numbers")
        _refuse_shares(table, column.name, cells)
    return cells.cast(pa.timestamp("us")) if pa.types.is_date(cells.type) else cells


def _refuse_shares(table: Columns, name: str, values: Any) -> None:
    """A workbook stores as 0.61 what it exports as 61%."""
    if table.file.remembered.spelling_of(name).unit == ["%"] and not table.file.flags.unit:
        has_sign = any(own.unit for own in table.fitting.get(name, ()))
        if not has_sign and pc.all(pc.less_equal(pc.abs(values), 1)).as_py():
            advice = "multiply shares by 100, or pass --unit % if these are percentages"
            table.batch.refuse(name, pc.not_equal(values, 0), "hold percentages", advice)


def _coded(column: Column, cells: Any, file: DataFile) -> tuple[Any, Any]:
    """The cells as the model spells its categories, and their codes."""
    if cells.null_count == len(cells):
        return cells, np.full(len(cells), np.nan)
    coded = cells.dictionary_encode()
    labels = coded.dictionary
    if column.kind == "text" and cells.type == pa.string():
        texts, known = labels.to_pylist(), {*column.categories, *column.levels}
        # Under the encoding of the fit, a UTF-8 file would score as other categories.
        garbled = {own.encode().decode(file.flags.encoding or "utf-8", "replace") for own in known}
        if found := garbled.intersection(texts) - known:
            raise ValueError(f"column {column.name!r} holds {min(found)!r}; pass --encoding utf-8")
        if file.flags.ignore_case or not column.is_exact:
            labels = pa.array(as_known(texts, known, folded if column.is_exact else likeness))
            cells = cells if labels == coded.dictionary else labels.take(coded.indices)
    source = Source(pa.table({column.name: labels}))
    codes = column.encode(source.column(0, column.name, column.categories))
    return cells, np.append(codes, np.nan)[np.asarray(coded.indices.fill_null(-1))]
