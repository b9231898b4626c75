"""The columns of a batch with their types. A cell that does not suit stops it, with advice."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from msgspec import structs

from prl_rs._cli.flag_values import as_typed
from prl_rs._cli.reading import DataFile
from prl_rs._cli.tables import dates, files, numbers
from prl_rs._cli.tables.batch import Batch, decoded, mask, sample
from prl_rs._cli.tables.workbook import ERRORS
from prl_rs._data.spelling import FALSE, TRUE
from prl_rs._model.reading import Spelling
from prl_rs._types import Floats

_USUAL_MARKS = ("?", "NA", "N/A", "n/a", "#N/A", "NaN", "nan", "NULL", "null")
_READERS = {"number": numbers, "code": numbers, "date": dates, "instant": dates}
#: More different cells than this are a spelling, and not marks for a missing value.
_MOST_MARKS = 3


@dataclass(frozen=True)
class Columns:
    batch: Batch
    file: DataFile
    #: For a fit, the flags that take a column out of the way. None if a model has set the types.
    remedies: Sequence[str] | None = None
    #: By column, the spellings that give what has been read so far. Later batches share them.
    fitting: dict[str, list[Spelling]] = field(default_factory=dict)

    def cells(self, name: str) -> Any:
        """As the file has them, but for its marks of a missing value."""
        cells = self.batch.table[name].combine_chunks()
        if "binary" in str(cells.type):
            self.batch.refuse(name, cells.is_valid(), "hold text, not bytes", self.mending(name))
        if not self.file.is_text:
            return cells
        marks = ["", *(self.file.flags.missing or _USUAL_MARKS)]
        found = pc.index_in(cells, pa.array([*marks, *ERRORS]))
        if found.null_count == len(cells):
            return cells
        self._refuse(
            name, pc.greater_equal(found, len(marks)), "no errors or uncalculated formulas"
        )
        return pc.if_else(found.is_valid(), None, cells)

    def converted(self, name: str, kind: str) -> Any:
        cells = self.cells(name)
        if not self.file.is_text or kind not in ("boolean", *_READERS):
            return cells
        if kind == "boolean":
            found = pc.index_in(pc.utf8_lower(cells), pa.array(TRUE + FALSE))
            self._refuse(name, pc.and_(cells.is_valid(), found.is_null()), "true or false")
            return pc.less(found, len(TRUE))
        if _READERS[kind] is numbers and pc.all(pc.ascii_is_decimal(cells)).as_py():
            # Digits alone have one reading. As an integer, a long code keeps its last ones.
            with suppress(pa.ArrowInvalid):
                whole = cells.cast(pa.int64())
                return whole if kind == "code" else whole.cast(pa.float64(), safe=False)
        return self._one_reading(name, cells, _READERS[kind])

    def _one_reading(self, name: str, cells: Any, reader: Any) -> Any:
        """The values in the one spelling that fits all cells, or else in the likely one."""
        file, few = self.file, sample(cells)
        known = file.remembered.spelling_of(name) if self.remedies is None else None
        tried = self.fitting.get(name) or reader.spellings(few, file, known)
        tried = self._fitting(tried, few, reader) if len(tried) > 1 else tried
        readings = [(own, reader.parsed(cells, own, file)) for own in tried]
        best = min((values for _, values in readings), key=lambda values: values.null_count)
        are_bad = pc.and_(cells.is_valid(), best.is_null())
        self._refuse(name, are_bad, "numbers" if reader is numbers else "dates")
        readings = [pair for pair in readings if pair[1].null_count == cells.null_count]
        if any(values != best for _, values in readings):
            left = [own for own, _ in readings if reader.is_likely(own, cells, self.batch, known)]
            left = left or self._fitting_later(name, [own for own, _ in readings], reader)
            readings = [pair for pair in readings if pair[0] in left]
        (_, best), *others = readings
        for _, values in others:
            differ = mask(pc.not_equal(best, values))
            ways = (f"{as_flags(own)} (to read it as {x[differ.argmax()]})" for own, x in readings)
            advice = f"pass {' or '.join(ways)}".replace(" 00:00:00", "")
            self.batch.refuse(name, differ, "have one reading", advice)
        if len(few):
            self.fitting[name] = [own for own, _ in readings]
        return best

    def _fitting(self, tried: list[Spelling], present: Any, reader: Any) -> list[Spelling]:
        """Those that fit, or all if none does."""
        fitting = (own for own in tried if not reader.parsed(present, own, self.file).null_count)
        return list(fitting) or tried

    def _fitting_later(self, name: str, tried: list[Spelling], reader: Any) -> list[Spelling]:
        """In a long file that is sorted by date, the 13th of a month comes in a later batch."""
        if self.file.size:
            for batch in files.batches(self.file, self.batch.table.column_names):
                cells = replace(self, batch=batch).cells(name).drop_null()
                if len(tried := self._fitting(tried, cells, reader)) == 1:
                    break
        return tried

    def spellings(self) -> tuple[Spelling, ...]:
        """What a model is to remember."""
        found = []
        for name, (first, *_) in self.fitting.items():
            shown = numbers.shown(self.cells(name), first) if first.decimal else first
            if shown != Spelling():
                found.append(structs.replace(shown, column=name))
        return tuple(found)

    def _refuse(self, name: str, are_bad: Any, wanted: str) -> None:
        table, advice = self.batch.table, []
        if not (bad := pc.unique(table[name].filter(are_bad)).to_pylist()):
            return
        if wanted == "numbers" and (unit := numbers.unit_of(sample(table[name]))):
            advice.append(f"{as_typed('--unit', unit)} (to drop that, and keep the number)")
        if len(bad) <= _MOST_MARKS:
            # The flag replaces the usual marks, so it must repeat those that the file uses.
            marks = self.file.flags.missing or _USUAL_MARKS
            used = [own for own in marks if any(pc.index(c, own).as_py() >= 0 for c in table)]
            flags = " ".join(as_typed("--missing", mark) for mark in [*bad, *used])
            advice.append(f"{flags} (if that stands for no value)")
        if wanted == "dates" and not bad[0].replace(".", "", 1).isdigit():
            advice.append("--date-format with its spelling (as in strptime: %y is 1969 to 2068)")
        self.batch.refuse(name, are_bad, f"hold {wanted}", self.mending(name, advice))

    def mending(self, name: str, advice: Sequence[str] = ()) -> str:
        flags = [*advice, *(as_typed(flag, name) for flag in self.remedies or ())]
        return "mend the cell" + f", or pass {' or '.join(flags)}" * bool(flags)

    def complete(self, name: str, role: str, cells: Any) -> Any:
        """`cells`, of a column that may have no gaps."""
        if (are_missing := mask(pc.is_null(cells, nan_is_null=True))).any():
            first = int(are_missing.argmax())
            advice = f"fill it in, or remove that {self.batch.noun}"
            if self.file.is_text and (mark := self.batch.table[name][first].as_py()):
                advice += f"; if {mark!r} is a real value, pass --missing with only the true marks"
            raise ValueError(f"{role} {name!r} is missing in {self.batch.place(first)}; {advice}")
        return cells

    def numbers(self, name: str, role: str) -> Floats:
        cells = decoded(self.converted(name, "number"))
        if not numbers.are_numbers(cells):
            raise ValueError(f"{role} {name!r} should hold numbers, but its type is {cells.type}")
        return np.asarray(self.complete(name, role, cells).cast(pa.float64(), safe=False))

    def offset(self, names: Sequence[str], is_exposure: bool) -> Floats:
        role = "the exposure" if is_exposure else "the offset"
        table = np.column_stack([self.numbers(name, role) for name in names])
        if is_exposure and (least := table.min(initial=1)) <= 0:
            place = self.batch.place(table.argmin())
            raise ValueError(f"{role} {names[0]!r} must be above 0, but {place} has {least:g}")
        return np.log(table) if is_exposure else table


def as_flags(spelling: Spelling) -> str:
    if spelling.decimal:
        return f"--decimal {spelling.decimal}"
    return " ".join(f"--date-format {own}" for own in spelling.date_format or ())
