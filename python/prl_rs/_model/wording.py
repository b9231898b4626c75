"""How names, thresholds and cells are written. Such text is for display, and is never parsed."""

import datetime as dt
from typing import Any

from prl_rs._data.cells import date_of
from prl_rs._data.schema import Column

#: Enough for any amount of money, and too few to show the noise of a division.
CELL_DIGITS = 10
#: Within a label, these would read as the rule's own punctuation.
_RULE_SYNTAX = (",", "{", "}", " and ", " or ", "] * ")


def printable(text: str) -> str:
    """Quoted if it is empty, padded, or holds characters that a terminal would act on."""
    return text if text and text.isprintable() and text == text.strip() else repr(text)


def threshold_text(value: float, column: Column) -> str:
    if column.kind == "number":
        return repr(value).removesuffix(".0")
    moment = date_text(date_of(value))
    return f"{moment} UTC" if column.kind == "instant" else moment


def cell_text(value: Any, column: Column) -> str:
    """The value that a row has in a column."""
    if value is None:
        return "missing"
    if column.kind != "number":
        return f"{label_text(value)} UTC" if column.kind == "instant" else label_text(value)
    text = f"{value:.{CELL_DIGITS}g}"
    return f"{text} (a special value)" if value in column.special_values else text


def label_text(label: Any) -> str:
    text = date_text(label) if isinstance(label, dt.datetime) else str(label)
    mistakable = text == "missing" or any(mark in text for mark in _RULE_SYNTAX)
    return repr(text) if mistakable else printable(text)


def date_text(moment: dt.datetime) -> str:
    return moment.isoformat(" ").removesuffix(" 00:00:00")
