"""How names, thresholds and weights are written. Such text is for display, and is never parsed."""

import datetime as dt
import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from prl_rs._data.cells import date_of
from prl_rs._data.schema import Column

BIAS = "(bias)"
OFFSET = "(offset)"
#: Enough for any amount of money, and too few to show the noise of a division.
_CELL_DIGITS = 10
#: Within a label, these would read as the rule's own punctuation.
_RULE_SYNTAX = (",", "{", "}", " and ", " or ", "] * ")


@dataclass(frozen=True)
class Heading:
    """The head of a table's column. Numbers are aligned to the right."""

    text: str
    numeric: bool = False


@dataclass(frozen=True)
class Table:
    title: str
    headings: Sequence[Heading]
    rows: Sequence[Sequence[str]]
    #: Sentences under the table.
    notes: Sequence[str] = ()


def printable(text: str) -> str:
    """Quoted if it is empty, padded, or holds characters that a terminal would act on."""
    return text if text and text.isprintable() and text == text.strip() else repr(text)


def signed(value: float) -> str:
    return f"{value:+.3f}" if value == 0 or 0.01 <= abs(value) < 1e4 else f"{value:+.2e}"


def threshold_text(value: float, column: Column) -> str:
    if column.kind == "number":
        return repr(value).removesuffix(".0")
    moment = _date_text(date_of(value))
    return f"{moment} UTC" if column.kind == "instant" else moment


def cell_text(value: Any, column: Column) -> str:
    """The value that a row has in a column."""
    if value is None:
        return "missing"
    if column.kind != "number":
        return f"{label_text(value)} UTC" if column.kind == "instant" else label_text(value)
    text = f"{value:.{_CELL_DIGITS}g}"
    return f"{text} (a special value)" if value in column.special_values else text


def rough(value: float, spread: float) -> float:
    """Rounded to a hundredth or a tenth of `spread`, so that it is no row's own value."""
    size = spread or abs(value)
    return round(value, 1 - math.floor(math.log10(size))) + 0.0 if 0 < size < math.inf else value


def rough_text(value: float, spread: float, kind: str) -> str:
    """For a number, or for a date in days."""
    if kind == "number":
        return f"{rough(value, spread):,.{_CELL_DIGITS}g}"
    return _date_text(date_of(rough(value, spread)).replace(microsecond=0))


def percent(share: float) -> str:
    """Nothing if it is not known."""
    return "" if math.isnan(share) else f"{share:.1%}"


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def label_text(label: Any) -> str:
    text = _date_text(label) if isinstance(label, dt.datetime) else str(label)
    mistakable = text == "missing" or any(mark in text for mark in _RULE_SYNTAX)
    return repr(text) if mistakable else printable(text)


def _date_text(moment: dt.datetime) -> str:
    return moment.isoformat(" ").removesuffix(" 00:00:00")
