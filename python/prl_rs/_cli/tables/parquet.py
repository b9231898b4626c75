"""Parquet files, whose columns have types of their own."""

import os
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from prl_rs._cli import reading
from prl_rs._cli.reading import DataFile
from prl_rs._cli.tables import header
from prl_rs._cli.tables.batch import Batch

_CELLS_A_BATCH = 1 << 20


def batches(file: DataFile, names: Sequence[str], others_too: bool) -> Iterator[Batch]:
    try:
        source = pq.read_table(file.path) if os.path.isdir(file.path) else _single(file)
        is_read = isinstance(source, pa.Table)
        schema = source.schema if is_read else source.schema_arrow
        n_rows, done = (source if is_read else source.metadata).num_rows, 0
        # pandas stores a frame's unnamed index under such a name; it is not data.
        found = [name for name in schema.names if not name.startswith("__index_level_")]
        header.require(file, names, found)
        pairs, wanted = zip(found, header.spelled_as(names, found), strict=True), set(names)
        used = [own for own, name in pairs if others_too or name in wanted]
        size = max(1, _CELLS_A_BATCH // len(used))
        if is_read:
            parts = source.select(used).to_batches(size)
        else:
            parts = source.iter_batches(size, columns=used, use_threads=False)
        # Parquet keeps the categorical type of text alone, so pandas notes that of the others.
        is_ordered = {
            column.get("field_name"): bool(column["metadata"]["ordered"])
            for column in (schema.pandas_metadata or {}).get("columns", [])
            if column.get("pandas_type") == "categorical"
        }
        for part in parts:
            table = pa.table([_usual(part[name], is_ordered.get(name)) for name in used], used)
            yield Batch(table, done + 1 + np.arange(len(part)), (done + len(part)) / n_rows)
            done += len(part)
    except (pa.ArrowInvalid, pa.ArrowNotImplementedError, pa.ArrowTypeError) as error:
        raise ValueError(f"cannot read {file} as Parquet: {error}") from error


def _single(file: DataFile) -> Any:
    if file.size is not None:
        return pq.ParquetFile(file.path, buffer_size=reading.BLOCK_SIZE // 16, pre_buffer=False)
    # Its index is at its end, so a pipe is read whole.
    with reading.opened(file) as (content, _):
        return pq.ParquetFile(pa.py_buffer(content.read()))


def _usual(column: Any, is_ordered: bool | None) -> Any:
    """In a type that every routine of Arrow takes. `is_ordered` is None but for categories."""
    if str(column.type) in ("string_view", "large_string"):
        column = column.cast(pa.string())
    if is_ordered is None or pa.types.is_dictionary(column.type):
        return column
    levels = pc.unique(column).drop_null().sort()
    return pa.DictionaryArray.from_arrays(pc.index_in(column, levels), levels, ordered=is_ordered)
