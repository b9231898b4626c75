"""Dates as people write them. A cell that is none becomes missing."""

import calendar
import datetime as dt
import re
from contextlib import suppress
from functools import lru_cache
from typing import Any

import pyarrow as pa

from prl_rs._cli.reading import DataFile
from prl_rs._model.reading import Spelling

#: A slash stands for any separator, %b for a month's full name too, and a time may follow.
FORMATS = (
    *("%m/%d/%Y", "%d/%m/%Y", "%m/%d/%y", "%d/%m/%y", "%d/%b/%Y", "%d/%b/%y", "%b/%d/%Y"),
    *("%b/%d/%y", "%Y/%b/%d", "%d%b%Y", "%b/%Y", "%b/%y", "%m/%Y", "%Y/%m"),
)
_CLOCK = re.compile(
    r"[T, ]+(\d\d?):(\d\d)(?::(\d\d(?:\.\d+)?))? ?([AP]M)? ?(Z|UTC|([-+])(\d\d):?(\d\d)?)?$", re.I
)
#: The day of the week, the end of 1st, and all but the start of a month's name.
_SURPLUS = re.compile(
    r"(?i)^(mon|tue|wed|thu|fri|sat|sun)[a-z]*\W+|(?<=\d)(st|nd|rd|th)\b|(?<=sep)t\b|"
    + "|".join(f"(?<={name[:3]}){name[3:]}" for name in calendar.month_name if name[3:])
)
#: In two digits, these are as likely to be years of birth as years to come.
_EITHER_CENTURY = range(2040, 2069)


def spellings(cells: Any, file: DataFile, known: Spelling | None) -> list[Spelling]:
    """--date-format holds for each column of which it reads more than is read without it."""
    given = Spelling(date_format=file.flags.date_format or (known or Spelling()).date_format)
    without = parsed(cells, Spelling(), file)
    if not without.null_count or (file.flags.date_format and parsed(cells, given, file) != without):
        return [given]
    # Nearly any 14/05/23 could be in 2014, but a year varies less than a day.
    parts = [re.findall(r"\d+", text)[:3] or [""] for text in cells.to_pylist()]
    may_be_year = len({own[0] for own in parts}) < len({own[-1] for own in parts})
    return [given, *(Spelling(date_format=[own]) for own in FORMATS + ("%y/%m/%d",) * may_be_year)]


def parsed(cells: Any, spelling: Spelling, file: DataFile) -> Any:
    """In its formats, or with the year first. Beside dates with a time zone, others are none."""
    for zone in () if spelling.date_format else (None, "UTC"):
        with suppress(pa.ArrowInvalid):
            return cells.cast(pa.timestamp("us", zone))
    coded, formats = cells.dictionary_encode(), tuple(spelling.date_format or ())
    moments = [_moment(text, formats) for text in coded.dictionary.to_pylist()]
    if "%y" in "".join(formats) and not (file.flags.date_format or file.remembered.date_format):
        moments = [own if own and own.year not in _EITHER_CENTURY else None for own in moments]
    has_zone = any(own and own.tzinfo for own in moments)
    moments = [own if own and bool(own.tzinfo) == has_zone else None for own in moments]
    return pa.array(moments, pa.timestamp("us", "UTC" if has_zone else None)).take(coded.indices)


def is_likely(spelling: Spelling, cells: Any, batch: Any, known: Spelling | None) -> bool:
    return known is not None and spelling.date_format == known.date_format


def _moment(text: str, formats: tuple[str, ...]) -> dt.datetime | None:
    clock = _CLOCK.search(text)
    day = _day(text[: clock.start()], formats) if clock else None
    if clock is None or day is None:
        return _day(text, formats)
    hour, minute, seconds, half, zone, sign, hours_off, minutes_off = clock.groups("")
    of_day = int(hour) % 12 + 12 * (half.upper() == "PM") if half else int(hour)
    offset = dt.timedelta(hours=int(hours_off or 0), minutes=int(minutes_off or 0))
    with suppress(ValueError, OverflowError):
        tzinfo = dt.timezone(-offset if sign == "-" else offset) if zone else None
        moment = day.replace(hour=of_day, minute=int(minute), tzinfo=tzinfo)
        return moment + dt.timedelta(seconds=float(seconds or 0))
    return None


@lru_cache(maxsize=1 << 16)
def _day(text: str, formats: tuple[str, ...]) -> dt.datetime | None:
    slashed = re.sub(r"^(\d{4})(\d\d)(\d\d)$", r"\1/\2/\3", _SURPLUS.sub("", text))
    slashed = re.sub(r"[-/.,\s年月日]+", "/", slashed).rstrip("/")
    for written in (text, slashed):
        for own in (*formats, "%Y/%m/%d"):
            with suppress(ValueError):
                return dt.datetime.strptime(written, own)
    return None
