"""A data file as the flags describe it, and its bytes."""

import bz2
import gzip
import os
import sys
import zlib
from argparse import Namespace
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, BinaryIO

from prl_rs._model.reading import Reading

FORMATS = {
    "csv": (".csv",),
    "tsv": (".tsv", ".tab"),
    "xlsx": (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"),
    "parquet": (".parquet", ".pq"),
    "svmlight": (".svmlight", ".svm", ".libsvm"),
}
#: The text that is read at a time. It bounds the memory of `predict`.
BLOCK_SIZE = 1 << 22
STANDARD_INPUT = "-"
#: Where one is the decimal mark, the other groups thousands.
OTHER_MARK: dict[Any, Any] = {".": ",", ",": "."}
_DECOMPRESSORS: dict[str, Any] = {".gz": gzip.open, ".bz2": bz2.open}
#: The flags of a fit that no file can speak for, so that they hold for the files to score too.
_INHERITED = ("encoding", "quote", "unit", "missing", "ignore_case")


@dataclass(frozen=True)
class DataFile:
    path: str
    format: str
    flags: Reading
    #: That of the fit of the model that is to score the file. It settles what the file leaves open.
    remembered: Reading

    @classmethod
    def of(cls, args: Namespace, remembered: Reading | None = None) -> "DataFile":
        name = Path(args.data.lower())
        suffix = Path(name.stem).suffix if name.suffix in _DECOMPRESSORS else name.suffix
        by_suffix = next((name for name, own in FORMATS.items() if suffix in own), "csv")
        remembered = remembered or Reading()
        flags = {flag: own for flag, own in vars(args).items() if flag in Reading.__struct_fields__}
        flags |= {flag: getattr(remembered, flag) for flag in _INHERITED if flags[flag] is None}
        if flags["thousands"] and flags["thousands"] == flags["decimal"]:
            raise ValueError("--thousands is also the decimal mark; pass the other as --decimal")
        flags["decimal"] = flags["decimal"] or OTHER_MARK.get(flags["thousands"])
        return cls(args.data, args.format or by_suffix, Reading(**flags), remembered)

    def __str__(self) -> str:
        return "standard input" if self.path == STANDARD_INPUT else self.path

    @property
    def is_text(self) -> bool:
        """Whether the file has no types of its own."""
        return self.format != "parquet"

    @property
    def size(self) -> int | None:
        """None for a pipe, which can be read only once."""
        is_file = self.path != STANDARD_INPUT and os.path.isfile(self.path)
        return os.path.getsize(self.path) if is_file else None


@contextmanager
def opened(file: DataFile) -> Iterator[tuple[BinaryIO, Callable[[], float | None]]]:
    """The content, and a function that gives the share of it that has been read."""
    with ExitStack() as stack:
        is_piped, size = file.path == STANDARD_INPUT, file.size
        stored = sys.stdin.buffer if is_piped else stack.enter_context(open(file.path, "rb"))
        decompress = _DECOMPRESSORS.get(Path(file.path).suffix.lower())
        content = stack.enter_context(decompress(stored)) if decompress else stored
        try:
            yield content, lambda: stored.tell() / size if size else None
        except (EOFError, zlib.error, gzip.BadGzipFile) as error:
            raise ValueError(f"{file} is not a whole compressed file: {error}") from error
