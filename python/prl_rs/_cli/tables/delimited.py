"""CSV and TSV files, which Arrow parses a block at a time."""

import csv
import io
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import islice
from typing import Any
from unicodedata import normalize

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from prl_rs._cli import reading
from prl_rs._cli.reading import DataFile
from prl_rs._cli.tables import header
from prl_rs._cli.tables.batch import Batch

#: A quoted cell that goes on for more characters than this is taken to be unclosed.
_LONGEST_CELL = 1 << 24
#: Arrow takes only a delimiter of one byte, so this stands in for any other.
_UNIT_SEPARATOR = "\x1f"
_QUOTE_ADVICE = "pass --quote none if quotes are ordinary characters in this file"


def batches(file: DataFile, names: Sequence[str]) -> Iterator[Batch]:
    encoding = file.flags.encoding or "utf-8"
    with reading.opened(file) as (content, share_read):
        try:
            text = io.TextIOWrapper(content, encoding)
        except LookupError as error:
            raise ValueError(f"--encoding: {error}") from error
        try:
            n_skipped = len(list(islice(text, file.flags.skip_rows or 0)))
            top = [text.readline().removeprefix("\ufeff")]
            top += text.readlines(reading.BLOCK_SIZE // 16)
            parser = _Parser(file, names, top)
            pending, line = "".join(top[parser.n_above :]), n_skipped + parser.n_above + 1
            while (more := text.read(reading.BLOCK_SIZE) + text.readline()) or pending:
                block = normalize("NFC", pending + more)
                block += "" if block.endswith("\n") else "\n"
                may_go_on = bool(more) and len(block) < reading.BLOCK_SIZE + _LONGEST_CELL
                pending = block
                if parsed := parser.rows(block, line, may_go_on):
                    yield Batch(*parsed, share_read(), parser.delimiter)
                    pending, line = "", line + block.count("\n")
        except UnicodeError as error:
            raise ValueError(
                f"{file} is not {encoding} text; pass --encoding, such as cp1252 or utf-16, or "
                "--format if it is not text at all"
            ) from error
        finally:
            text.detach()


def _delimiters(file: DataFile, top: list[str]) -> str:
    """Those to try. A space or a colon is rare as one, and common in titles."""
    usual = (file.remembered.delimiter or "") + ("\t,;|" if file.format == "tsv" else ",;\t|")
    if file.flags.no_header or file.remembered.no_header:
        # With no names to go by, commas come last, since they may be decimal marks.
        usual = next((own for own in "\t;|" if all(own in line for line in top[:10])), usual[0])
    return file.flags.delimiter or (usual if set(usual) & set("".join(top)) else usual + " :^~")


class _Parser:
    def __init__(self, file: DataFile, names: Sequence[str], top: list[str]) -> None:
        self._file = file
        self._quote = None if file.flags.quote == "none" else file.flags.quote or '"'
        if self._quote and self._quote == file.flags.delimiter:
            raise ValueError("--quote and --delimiter must differ")
        tried = _delimiters(file, top).replace(self._quote or "", "")
        splits = {own: self._split(top, own) for own in tried}
        tops = {own: list(rows.values()) for own, rows in splits.items()}
        self.delimiter, start, self._header = header.find(file, names, tops)
        self.n_above = [0, *splits[self.delimiter]][start]

    def _split(self, top: list[str], delimiter: str) -> dict[int, list[str]]:
        """The rows that may be the header, by the line on which each ends."""
        quoting: Any = csv.QUOTE_MINIMAL if self._quote else csv.QUOTE_NONE
        reader = csv.reader(
            top, delimiter=delimiter, quotechar=self._quote, quoting=quoting, skipinitialspace=True
        )
        rows = {}
        with suppress(csv.Error):
            for row in islice(reader, header.ROWS_SEARCHED):
                rows[reader.line_num] = [normalize("NFC", cell.strip()) for cell in row]
        return rows

    def rows(self, block: str, first_line: int, may_go_on: bool) -> tuple[Any, Any] | None:
        """A table and the line of each row, or None if the block ends inside quotes."""
        has_quotes = self._quote is not None and self._quote in block
        if has_quotes and f"{self.delimiter} {self._quote}" in block:
            # Arrow sees no quote after a space.
            mark, quote = re.escape(self.delimiter), re.escape(str(self._quote))
            block = re.sub(f"(?<![^\n{mark}]) *((?:{quote}[^{quote}]*{quote})+)", r"\1", block)
        # Arrow lets the end of its input close a quote. An open quote swallows this last row.
        last_row = self.delimiter * len(self._header)
        table, misfits = self._parsed(block + last_row)
        n_rows = table.num_rows + len(misfits) - 1
        if misfits.pop(n_rows, None) != (last_row, len(self._header) + 1):
            if may_go_on:
                return None
            raise ValueError(
                f"{self._file} has a quote that is never closed, on line {first_line + n_rows} or "
                f"below; mend it, or {_QUOTE_ADVICE}"
            )
        fitting = np.delete(np.arange(n_rows), list(misfits))
        breaks = np.zeros(n_rows, dtype=np.int64)
        if has_quotes and block.count("\n") > n_rows:
            breaks[fitting] = sum(np.asarray(pc.count_substring(c, "\n")) for c in table.columns)
            breaks[list(misfits)] = [text.count("\n") for text, _ in misfits.values()]
        lines = first_line + np.arange(n_rows) + np.cumsum(breaks) - breaks
        if misfits:
            mended = "".join(self._mended(*row, lines[at]) for at, row in misfits.items())
            table = pa.concat_tables([table, self._parsed(mended)[0]])
            table = table.take(np.argsort(np.concatenate([fitting, list(misfits)])))
        if breaks.any() and self._file.flags.quote is None:
            self._refuse_swallowed_rows(table.filter(breaks > 0), lines[breaks > 0])
        return pa.table(list(map(pc.utf8_trim_whitespace, table.columns)), self._header), lines

    def _parsed(self, text: str) -> tuple[Any, dict[int, tuple[str, int]]]:
        """The rows as wide as the header, and by position the text and width of the others."""
        names, misfits = list(map(str, range(len(self._header)))), {}
        mark = self.delimiter if self.delimiter.isascii() else _UNIT_SEPARATOR

        def set_aside(row: Any) -> str:
            misfits[row.number - 1] = row.text.replace(mark, self.delimiter), row.actual_columns
            return "skip"

        content = text.replace(self.delimiter, mark).encode()
        table = pyarrow.csv.read_csv(
            pa.py_buffer(content),
            pyarrow.csv.ReadOptions(column_names=names, use_threads=False, block_size=len(content)),
            pyarrow.csv.ParseOptions(
                delimiter=mark,
                quote_char=self._quote or False,
                newlines_in_values=True,
                ignore_empty_lines=False,
                invalid_row_handler=set_aside,
            ),
            pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(names, pa.string())),
        )
        if mark != self.delimiter:
            table = pa.table([pc.replace_substring(c, mark, self.delimiter) for c in table], names)
        return table, misfits

    def _mended(self, text: str, n_fields: int, line: int) -> str:
        """A row may differ from the header only in the empty fields that pad a spreadsheet."""
        filled, width = text.rstrip(self.delimiter + " \t"), len(self._header)
        n_filled = n_fields - text.count(self.delimiter, len(filled))
        if n_filled > width or (filled and any(self._header[n_fields:])):
            advice = "quote a value that holds the delimiter, or check its quotes and --delimiter"
            if n_fields < width:
                advice = "remove it if it is a note or a total, or else add what it lacks"
            raise ValueError(
                f"line {line} of {self._file} has {n_fields} field{'s' * (n_fields > 1)}, but the "
                f"header has {width}; {advice}"
            )
        return filled + self.delimiter * (width - n_filled) + "\n"

    def _refuse_swallowed_rows(self, table: Any, lines: Any) -> None:
        """Two stray quotes in a column make one cell of the rows between them."""
        last = table.num_columns - 1
        for position, column in enumerate(table.columns):
            for cell, line in zip(column.to_pylist(), lines, strict=True):
                counts = [part.count(self.delimiter) for part in cell.split("\n")]
                are_rows = len(counts) > 1 and set(counts[1:-1]) <= {0, last}
                if are_rows and (counts[0], counts[-1]) == (last - position, position):
                    raise ValueError(
                        f"the quotes on lines {line} and {line + len(counts) - 1} of {self._file} "
                        f"make one cell of the rows between them; {_QUOTE_ADVICE}, or --quote '\"' "
                        "if that is one cell"
                    )
