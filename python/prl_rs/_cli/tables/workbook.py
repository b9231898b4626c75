"""A sheet of a workbook, which is read whole. Its cells become text, as a CSV file's are."""

import io
import re
import zipfile
from collections.abc import Iterator, Sequence
from typing import Any
from unicodedata import normalize
from xml.etree import ElementTree

import numpy as np
import pyarrow as pa

from prl_rs import _checks
from prl_rs._cli import reading
from prl_rs._cli.reading import DataFile
from prl_rs._cli.tables import header
from prl_rs._cli.tables.batch import Batch

#: The first stands for a formula that was saved without its value.
ERRORS = ("#UNCALCULATED!", "#DIV/0!", "#VALUE!", "#REF!", "#NAME?", "#NUM!", "#NULL!", "#SPILL!")
_ERROR_TYPE = re.compile(rb'(<c [^>]*)t="e"')
_OPEN_DOCUMENT_ERROR = b' office:string-value="" calcext:value-type="error"'
_TABLE = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}"
_BARE_FORMULA = re.compile(
    rb'<c (?![^>]*t="str")(r="\w+")[^>]*><f\b[^>]*(?:/>|>[^<]*</f>)(?:<v ?/>|<v></v>)?</c>'
)
_Place = tuple[int, int]


def batches(file: DataFile, names: Sequence[str]) -> Iterator[Batch]:
    calamine = _checks.extra("python_calamine", "cli")
    try:
        with reading.opened(file) as (content, _):
            saved = io.BytesIO(content.read())
        book = calamine.load_workbook(_with_errors_as_text(saved))
        skipped, tops = file.flags.skip_rows or 0, {}
        for sheet in _sheets(file, book.sheet_names):
            top = book.get_sheet_by_name(sheet).to_python(False, skipped + header.ROWS_SEARCHED)
            tops[sheet] = [[_text(cell, ".") for cell in row] for row in top[skipped:]]
        sheet, start, found = header.find(file, names, tops)
        rows = _rows(book.get_sheet_by_name(sheet), saved)[skipped + start :]
    except (calamine.CalamineError, zipfile.BadZipFile, ElementTree.ParseError) as error:
        raise ValueError(
            f"cannot read {file} as a workbook: {error}; pass --format if it is something else"
        ) from error
    columns, has_true_points = [], True
    for position in range(len(found)):
        texts = {row[position] for row in rows if isinstance(row[position], str)}
        has_true_points &= not any(re.search(r"\d[.,]\d{3}(?![\d.,])", text) for text in texts)
        has_commas = any(re.search(r"\d,\d\d?\b", text) for text in texts)
        decimal = file.flags.decimal or ("," if has_commas else ".")
        columns.append(pa.array([_text(row[position], decimal) for row in rows], pa.string()))
    places = skipped + start + 1 + np.arange(len(rows))
    yield Batch(pa.table(columns, names=found), places, 1.0, has_true_points=has_true_points)


def _sheets(file: DataFile, known: list[str]) -> list[str]:
    if file.flags.sheet not in (None, *known):
        listed = ", ".join(map(repr, known))
        raise ValueError(f"{file} has no sheet {file.flags.sheet!r}, only {listed}")
    return [name for name in known if name == (file.flags.sheet or file.remembered.sheet)] or known


def _rows(sheet: Any, saved: io.BytesIO) -> list[list[Any]]:
    """A cell that is merged down a column holds for each of its rows."""
    rows: list[list[Any]] = sheet.to_python(skip_empty_area=False)
    for (top, left), (bottom, _) in sheet.merged_cell_ranges or _open_merges(saved, sheet.name):
        for row in rows[top + 1 : bottom + 1]:
            row[left : left + 1] = rows[top][left : left + 1]
    return rows


def _open_merges(saved: io.BytesIO, sheet: str) -> Iterator[tuple[_Place, _Place]]:
    """The first and last cells of an OpenDocument sheet's merges, which calamine does not give."""
    if not saved.getvalue().startswith(b"PK"):
        return
    part = zipfile.Path(saved, "content.xml")
    content = part.read_bytes() if part.exists() else b""
    # A tree of all cells takes much memory, and most files merge nothing.
    if b"number-rows-spanned" not in content:
        return
    tables = ElementTree.fromstring(content).iter(f"{_TABLE}table")
    table = next(table for table in tables if table.get(f"{_TABLE}name") == sheet)
    top = 0
    for row in table.iter(f"{_TABLE}table-row"):
        left = 0
        for cell in row:
            height = int(cell.get(f"{_TABLE}number-rows-spanned", 1))
            if height > 1:
                yield (top, left), (top + height - 1, left)
            left += int(cell.get(f"{_TABLE}number-columns-repeated", 1))
        top += int(row.get(f"{_TABLE}number-rows-repeated", 1))


def _with_errors_as_text(content: io.BytesIO) -> io.BytesIO:
    """calamine gives an error, or a formula without a value, as an empty cell."""
    if not content.getvalue().startswith(b"PK"):
        return content
    copy = io.BytesIO()
    with zipfile.ZipFile(content) as old, zipfile.ZipFile(copy, "w") as new:
        for name in old.namelist():
            part = old.read(name)
            if name.startswith("xl/worksheets/") and name.endswith(".xml"):
                part = _ERROR_TYPE.sub(rb'\1t="str"', part) if b't="e"' in part else part
                part = _BARE_FORMULA.sub(rb'<c \1 t="str"><v>%b</v></c>' % ERRORS[0].encode(), part)
            elif name == "content.xml":
                part = part.replace(_OPEN_DOCUMENT_ERROR, b"")
            new.writestr(name, part)
    return io.BytesIO(copy.getvalue())


def _text(cell: Any, decimal: str) -> str:
    if isinstance(cell, float):
        return str(int(cell)) if cell.is_integer() else repr(cell).replace(".", decimal)
    return normalize("NFC", str(cell).strip())
