"""A data file as the flags describe it, and its bytes."""

import bz2
import gzip
import os
import sys
import zlib
from argparse import Namespace
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, BinaryIO

from msgspec import structs

from prl_rs._model.reading import Reading

FORMATS = {
    "csv": (".csv",),
    "tsv": (".tsv", ".tab"),
    "xlsx": (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"),
    "parquet": (".parquet", ".pq"),
    "svmlight": (".svmlight", ".svm", ".libsvm"),
}
USUAL_MISSING_MARKS = ("?", "NA", "N/A", "n/a", "#N/A", "NaN", "nan", "NULL", "null")
#: The text that is read at a time. It bounds the memory of `predict`.
BLOCK_SIZE = 1 << 22
STANDARD_INPUT = "-"
_DECOMPRESSORS: dict[str, Any] = {".gz": gzip.open, ".bz2": bz2.open}


class LayoutError(ValueError):
    """The header was not found: the file is not laid out as the flags say."""


@dataclass(frozen=True)
class DataFile:
    path: str
    format: str
    flags: Reading
    #: Those of the fit of the model that is to score it.
    remembered: Reading | None = None

    @classmethod
    def of(cls, args: Namespace, remembered: Reading | None = None) -> "DataFile":
        name = Path(args.data.lower())
        suffix = Path(name.stem).suffix if name.suffix in _DECOMPRESSORS else name.suffix
        by_suffix = next((name for name, own in FORMATS.items() if suffix in own), "csv")
        flags = Reading(**{flag: getattr(args, flag, None) for flag in Reading.__struct_fields__})
        return cls(args.data, args.format or by_suffix, flags, remembered)

    def __str__(self) -> str:
        return "standard input" if self.path == STANDARD_INPUT else self.path

    @property
    def missing_marks(self) -> tuple[str, ...]:
        return tuple(self.flags.missing or ()) or USUAL_MISSING_MARKS

    @property
    def size(self) -> int | None:
        """None for a pipe, which can be read only once."""
        is_file = self.path != STANDARD_INPUT and os.path.isfile(self.path)
        return os.path.getsize(self.path) if is_file else None

    def with_flags(self, **flags: Any) -> "DataFile":
        return replace(self, flags=structs.replace(self.flags, **flags))

    def readings(self) -> list["DataFile"]:
        """This file with the flags of a model's fit, in the order in which to try them.

        A model that was fitted on a spreadsheet's export must still score a plain CSV file, so the
        layout of the fit applies only to a file that does not read without it.
        """
        remembered = self.remembered or Reading()
        layout = ["encoding", "delimiter", "skip_rows", "no_header"]
        if remembered.thousands is None and self.flags.thousands is None:
            layout.append("decimal")
        plain = structs.replace(remembered, **dict.fromkeys(layout))
        tried = [remembered] if plain == remembered or self.size is None else [plain, remembered]
        given = {flag: x for flag, x in structs.asdict(self.flags).items() if x is not None}
        return [replace(self, flags=flags).with_flags(**given) for flags in tried]


@dataclass(frozen=True)
class Stream:
    content: BinaryIO
    _stored: BinaryIO
    _size: int | None

    def share_read(self) -> float | None:
        return self._stored.tell() / self._size if self._size else None


@contextmanager
def opened(file: DataFile) -> Iterator[Stream]:
    with ExitStack() as stack:
        if file.path == STANDARD_INPUT:
            stored: BinaryIO = sys.stdin.buffer
        else:
            stored = stack.enter_context(open(file.path, "rb"))
        decompress = _DECOMPRESSORS.get(Path(file.path).suffix.lower())
        content = stack.enter_context(decompress(stored)) if decompress else stored
        try:
            yield Stream(content, stored, file.size)
        except (EOFError, zlib.error, gzip.BadGzipFile) as error:
            raise ValueError(f"{file} is not a whole compressed file: {error}") from error
