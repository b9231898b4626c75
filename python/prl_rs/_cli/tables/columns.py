"""Opens a file of any format, and finds the columns that a command needs."""

import warnings
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager
from dataclasses import replace

import numpy as np
import pyarrow.compute as pc

from prl_rs._cli.reading import DataFile, LayoutError
from prl_rs._cli.tables import delimited, parquet, workbook
from prl_rs._cli.tables.batch import Batch, Contents, empty_rows, flags_of
from prl_rs._data.spelling import folded

_NAMES_SHOWN = 12
_CHARACTERS_SHOWN = 40


def batches(file: DataFile, needed: Sequence[str], *, others_too: bool) -> Iterator[Batch]:
    """Each has the `needed` columns once, and if `others_too`, all columns in the file's order."""
    if file.flags.thousands == (file.flags.decimal or "."):
        raise ValueError("--thousands is also the decimal mark; pass the other as --decimal")
    has_warned = others_too
    with _opened(file) as contents:
        header = _spelled_as(needed, contents.header)
        _check_header(header, needed, contents, file)
        wanted = set(needed)
        used = [position for position, name in enumerate(header) if others_too or name in wanted]
        if not others_too:
            refuse_repeated([header[position] for position in used], file)
        for batch in contents.batches(used):
            if file.format != "parquet" and not file.flags.no_header:
                _refuse_second_header(batch, contents.header, file)
            if not has_warned and file.format != "parquet" and len(header) > 1:
                has_warned = _warn_of_empty_row(batch, file)
            if batch.table.num_rows:
                yield replace(batch, table=batch.table.rename_columns(header).select(used))


def refuse_repeated(names: Sequence[str], file: DataFile) -> None:
    if repeated := [name for name, count in Counter(names).items() if count > 1]:
        raise ValueError(f"{file} has more than one column named {repeated[0]!r}")


def _opened(file: DataFile) -> AbstractContextManager[Contents]:
    if file.format == "parquet":
        return parquet.opened(file)
    return workbook.opened(file) if file.format == "xlsx" else delimited.opened(file)


def _spelled_as(needed: Sequence[str], header: list[str]) -> list[str]:
    """A column that the header lacks may be there in another letter case."""
    wanted, present = set(needed), set(header)
    absent = {folded(name): name for name in needed if name not in present}
    return [name if name in wanted else absent.get(folded(name), name) for name in header]


def _check_header(
    header: list[str], needed: Sequence[str], contents: Contents, file: DataFile
) -> None:
    present = set(header)
    absent = [name for name in needed if name not in present]
    if not absent:
        return
    if flags := contents.flags_to_find(needed):
        advice = f"; pass {flags}"
    elif file.format == "parquet" or len(absent) < len(set(needed)):
        advice = ""
    else:
        other = "--sheet" if file.format == "xlsx" else "--delimiter"
        advice = f"; if that is not its header, pass --skip-rows, --no-header or {other}"
    shown = [repr(name[:_CHARACTERS_SHOWN]) for name in header[:_NAMES_SHOWN]]
    listed = ", ".join(shown + ["..."] * (len(header) > _NAMES_SHOWN)) or "an empty sheet"
    raise LayoutError(f"{file} has no column {absent[0]!r}, only {listed}{advice}")


def _warn_of_empty_row(batch: Batch, file: DataFile) -> bool:
    are_empty = empty_rows(batch.table)
    if are_empty.any():
        warnings.warn(
            f"{batch.place(are_empty.argmax())} of {file} has nothing but delimiters. Each such "
            "line is scored as a row of missing values; remove those that are no rows",
            stacklevel=1,
        )
    return bool(are_empty.any())


def _refuse_second_header(batch: Batch, header: list[str], file: DataFile) -> None:
    alike = np.ones(batch.table.num_rows, dtype=bool)
    for column, name in zip(batch.table.columns, header, strict=True):
        alike &= flags_of(pc.equal(column, name))
        if not alike.any():
            return
    raise ValueError(f"{batch.place(alike.argmax())} of {file} repeats the header; remove it")
