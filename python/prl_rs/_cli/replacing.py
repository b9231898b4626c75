"""Which files a command may replace: never its input, and none that it could not have made."""

import csv
import io
import os
import sys
import zipfile
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from prl_rs._cli.reading import FORMATS, STANDARD_INPUT
from prl_rs._export.workbook import AUTHOR
from prl_rs._io import atomic, file

#: So much of each end of a file shows what it is.
_END = 1 << 16
#: Those of formats that programs choose by the name.
_SUFFIXES = {
    *(suffix for own in FORMATS.values() for suffix in own),
    *(".gz", ".bz2", ".xz", ".zst", ".zip", ".feather", ".arrow", ".pdf"),
    *(".json", ".html", ".htm", ".sql", ".onnx", ".pmml"),
}
#: Tells an exported query from one that a person wrote.
SQL_MARK = b"-- Written by prl_rs\n"
#: The starts of the names of the columns that `predict` can add.
_ADDED = ("risk", "probability_", "reason", "flagged", "points", "contribution_")


@dataclass(frozen=True)
class Kind:
    name: str
    suffixes: Sequence[str]
    matches: Callable[[Path], bool]


MODEL = Kind("a model", [".json"], lambda path: file.FORMAT.encode() in _start(path)[:200])
REPORT = Kind(
    "a report", [".html", ".htm"], lambda path: b"<footer>Written by prl_rs" in _end(path)
)
EXPORTS = {
    "sql": Kind("an exported query", [".sql"], lambda path: _start(path).startswith(SQL_MARK)),
    "onnx": Kind("an exported graph", [".onnx"], lambda path: b"\x06prl_rs" in _start(path)[:20]),
    "xlsx": Kind("an exported workbook", [".xlsx"], lambda path: _is_our_workbook(path)),
    "pmml": Kind("an exported document", [".pmml"], lambda path: b'name="prl_rs"' in _start(path)),
}


def predictions(names: Sequence[str], kept: Sequence[str]) -> Kind:
    """A table with these columns, and no others but the `kept` ones and those that flags add."""

    def has_names(path: Path) -> bool:
        text = _start(path).decode(errors="replace").replace("\0", "")
        # A leading apostrophe keeps a spreadsheet from running a name.
        header = {name.lstrip("'") for name in next(csv.reader(io.StringIO(text, newline="")), [])}
        others = header.difference(names, kept)
        return header.issuperset(names) and all(name.startswith(_ADDED) for name in others)

    return Kind("a CSV file of predictions", [".csv"], has_names)


def check(output: str | None, kind: Kind, *inputs: str) -> None:
    """Before the work, so that none is lost."""
    if output is None:
        return
    path = Path(output).resolve()
    if path.is_dir() or not path.parent.is_dir():
        raise ValueError(f"--output must name a file in a folder that exists, got {output}")
    if any(_is_part_of(path, name) for name in inputs):
        raise ValueError(f"--output would overwrite the input {output}, or become part of it")
    atomic.check(output)
    if (suffix := Path(output).suffix.lower()) in _SUFFIXES.difference(kind.suffixes):
        raise ValueError(
            f"this command writes {kind.name}, which is no {suffix} file; pass an --output that "
            f"ends in {kind.suffixes[0]}"
        )
    if path.exists() and path.stat().st_size and not kind.matches(path):
        raise ValueError(
            f"{output} exists and is not {kind.name}; remove it, or pass another --output"
        )


def _is_part_of(path: Path, name: str) -> bool:
    """By what the files are, since one may have several names."""
    if name != STANDARD_INPUT and path == Path(name).resolve():
        return True
    try:
        source = os.fstat(sys.stdin.fileno()) if name == STANDARD_INPUT else os.stat(name)
    except OSError:
        return False
    places = (place for place in (path, *path.parents) if place.exists())
    return any(os.path.samestat(source, place.stat()) for place in places)


def _start(path: Path) -> bytes:
    with path.open("rb") as stored:
        return stored.read(_END)


def _end(path: Path) -> bytes:
    with path.open("rb") as stored:
        stored.seek(max(0, path.stat().st_size - _END))
        return stored.read()


def _is_our_workbook(path: Path) -> bool:
    """One that somebody has saved since holds their work, and names them instead."""
    try:
        with zipfile.ZipFile(path) as book, book.open("docProps/core.xml") as properties:
            return f"<cp:lastModifiedBy>{AUTHOR}<".encode() in properties.read(_END)
    except (KeyError, zipfile.BadZipFile):
        return False
