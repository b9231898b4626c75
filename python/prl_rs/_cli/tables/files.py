"""The rows of a file of any format, with the columns that a command needs."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from prl_rs._cli.reading import DataFile
from prl_rs._cli.tables import delimited, header, parquet, workbook
from prl_rs._cli.tables.batch import Batch, mask
from prl_rs._types import Array


def batches(file: DataFile, names: Sequence[str], others_too: bool = False) -> Iterator[Batch]:
    if file.format == "parquet":
        parts = parquet.batches(file, names, others_too)
    else:
        reader = workbook if file.format == "xlsx" else delimited
        parts = (_data_rows(part, file) for part in reader.batches(file, names))
    wanted = set(names)
    for part in parts:
        found = header.spelled_as(names, part.table.column_names)
        table = part.table.rename_columns(found)
        if not others_too:
            table = table.select([at for at, name in enumerate(found) if name in wanted])
            refuse_repeated(table.column_names, file)
        if table.num_rows:
            yield replace(part, table=table)


def whole(file: DataFile, names: Sequence[str], others_too: bool = False) -> Batch:
    parts = list(batches(file, names, others_too))
    if not parts:
        raise ValueError(f"{file} has a header but no rows")
    table = pa.concat_tables(part.table for part in parts)
    return replace(parts[-1], table=table, numbers=np.concatenate([own.numbers for own in parts]))


def refuse_repeated(names: Sequence[str], file: DataFile) -> None:
    if repeated := [name for name, count in Counter(names).items() if count > 1]:
        raise ValueError(f"{file} has more than one column named {repeated[0]!r}")


def _data_rows(batch: Batch, file: DataFile) -> Batch:
    """An empty row is none, but in a file of one column, which has no other way to show a gap."""
    table = batch.table
    if (are_headers := _rows_equal_to(table, table.column_names)).any():
        raise ValueError(f"{batch.place(are_headers.argmax())} of {file} repeats the header")
    are_empty = _rows_equal_to(table, [""] * table.num_columns)
    return batch.where(~are_empty) if table.num_columns > 1 else batch


def _rows_equal_to(table: Any, cells: Sequence[str]) -> Array:
    are_equal = np.ones(table.num_rows, dtype=bool)
    for column, cell in zip(table.columns, cells, strict=True):
        if are_equal.any():
            are_equal &= mask(pc.equal(column, cell))
    return are_equal
