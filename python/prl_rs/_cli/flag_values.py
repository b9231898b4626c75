"""Reads the values of flags. argparse puts the flag's name in front of a refusal."""

import csv
import datetime as dt
import re
import shlex
from argparse import ArgumentTypeError
from contextlib import suppress
from typing import Any
from unicodedata import normalize

_DIRECTIONS = {"up": 1, "+1": 1, "1": 1, "down": -1, "-1": -1}


def character(text: str) -> str:
    text = "\t" if text in ("tab", r"\t") else text
    if len(text) != 1 or text in "\r\n":
        raise ArgumentTypeError(f"must be one character, got {text!r}")
    return text


def quote(text: str) -> str:
    if text != "none" and not character(text).isascii():
        raise ArgumentTypeError(f"must be one ASCII character or none, got {text!r}")
    return text


def count(text: str) -> int:
    if int(text) < 0:
        raise ArgumentTypeError(f"must be at least 0, got {text}")
    return int(text)


def whole_or_auto(text: str) -> int | str:
    try:
        return text if text == "auto" else int(text)
    except ValueError:
        raise ArgumentTypeError(f"must be a whole number or auto, got {text!r}") from None


def number_or_auto(text: str) -> float | str:
    try:
        return text if text == "auto" else float(text)
    except ValueError:
        raise ArgumentTypeError(f"must be a number or auto, got {text!r}") from None


def shrinkage(text: str) -> float | str:
    try:
        return text if text in ("auto", "lasso") else float(text)
    except ValueError:
        raise ArgumentTypeError(f"must be a number, lasso or auto, got {text!r}") from None


def date_format(text: str) -> str:
    """One that reads what it writes."""
    with suppress(ValueError, re.error):
        written = dt.datetime(2020, 12, 31, tzinfo=dt.timezone.utc).strftime(text)
        if "%" in text and dt.datetime.strptime(written, text):
            return text
    raise ArgumentTypeError(f"must be a format such as %d/%m/%Y, got {text!r}")


def unit(text: str) -> str:
    if not text.strip("0123456789.,+- "):
        raise ArgumentTypeError(f"must be a sign or word such as % or kg, got {text!r}")
    return text.strip()


def names(text: str) -> list[str]:
    """Separated by commas. One that holds a comma is quoted, as in a CSV file."""
    fields = next(csv.reader([text.replace("\n", " ")], skipinitialspace=True), [])
    listed = [normalize("NFC", field.strip()) for field in fields]
    if not listed or not all(listed) or len(set(listed)) < len(listed):
        raise ArgumentTypeError(f"must be a list without gaps or repeats, got {text!r}")
    return listed


def levels(text: str) -> tuple[str, list[str]]:
    column, is_split, listed = text.partition("=")
    if not is_split:
        raise ArgumentTypeError(f"must be like grade=low,medium,high, got {text!r}")
    return column, names(listed)


def direction(text: str) -> tuple[str, int]:
    column, is_split, word = text.rpartition("=")
    if not is_split or word not in _DIRECTIONS:
        raise ArgumentTypeError(f"must be like income=up or debt=down, got {text!r}")
    return column, _DIRECTIONS[word]


def special_values(text: str) -> tuple[str | None, list[float]]:
    column, is_split, listed = text.rpartition("=")
    try:
        return column if is_split else None, [float(value) for value in listed.split(",")]
    except ValueError:
        raise ArgumentTypeError(f"must be like -9,-8 or months=-9,-8, got {text!r}") from None


def as_typed(flag: str, value: str) -> str:
    """For advice. A value that starts with a hyphen would be taken for another flag."""
    quoted = shlex.quote(value)
    quoted = quoted if quoted.startswith("'") else f"'{quoted}'"
    return f"{flag}{'=' if value.startswith('-') else ' '}{quoted}"


def add_repeated(group: Any, flag: str, metavar: str, about: str, **options: Any) -> None:
    options = {"action": "append", "default": []} | options
    group.add_argument(flag, metavar=metavar, help=f"{about}; may repeat", **options)
