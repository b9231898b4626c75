"""Dates as people write them. A cell that is none becomes missing."""

import calendar
import datetime as dt
import re
from contextlib import suppress
from dataclasses import replace
from functools import lru_cache
from itertools import product
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from prl_rs._cli.reading import DataFile
from prl_rs._model.reading import Reading, Spelling

#: A slash stands for any separator, %b for a month's full name too, and a time may follow.
_FORMATS = (
    *("%m/%d/%Y", "%d/%m/%Y", "%m/%d/%y", "%d/%m/%y", "%d/%b/%Y", "%d/%b/%y", "%b/%d/%Y"),
    *("%b/%d/%y", "%Y/%b/%d", "%d%b%Y", "%b/%Y", "%b/%y", "%m/%Y", "%Y/%m"),
)
_CLOCK = re.compile(
    r"([01]?\d|2[0-3]):([0-5]\d)(?::([0-5]\d\.?\d*))? ?([AP]M)? ?(Z|UTC|([-+]\d\d):?(\d\d)?)?"
)
_CLOCK_CODES = re.compile(r"[T, ]+%[HI]:%M[%:. SfpzZ]*$")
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
    return [given, *(Spelling(date_format=[own]) for own in _FORMATS + ("%y/%m/%d",) * may_be_year)]


def parsed(cells: Any, spelling: Spelling, file: DataFile) -> Any:
    """In its formats, or with the year first. Beside dates with a time zone, others are none."""
    for zone in () if spelling.date_format else (None, "UTC"):
        with suppress(pa.ArrowInvalid):
            return cells.cast(pa.timestamp("us", zone))
    is_told = bool(file.flags.date_format or file.remembered.date_format)
    formats = tuple(_CLOCK_CODES.sub("", own) for own in spelling.date_format or ())
    # Days and times recur far more than their pairs do, so each is read apart.
    coded = cells.dictionary_encode()
    texts = coded.dictionary
    days = pc.replace_substring_regex(texts, r"[T, ]+\d\d?:\d\d[-+:.\d APMZUTCapm]*$", "")
    timed = pc.replace_substring_regex(texts, "^[^:]*[T, ]", "")
    clocks = pc.if_else(pc.equal(days, texts), "0:00", timed).dictionary_encode()
    days = days.dictionary_encode()
    starts = [_day(text, formats, is_told) for text in days.dictionary.to_pylist()]
    times = list(map(_time, clocks.dictionary.to_pylist()))
    has_zone = any(is_zoned for _, is_zoned in times)
    elapsed = [own if is_zoned == has_zone else None for own, is_zoned in times]
    dtype = pa.timestamp("us", "UTC" if has_zone else None)
    midnights = pa.array(starts, dtype).take(days.indices)
    moments = pc.add(midnights, pa.array(elapsed, pa.duration("us")).take(clocks.indices))
    return moments.take(coded.indices)


def fit_most(cells: Any, file: DataFile) -> bool:
    formats = [*(file.flags.date_format or ()), *_FORMATS]
    told = replace(file, flags=Reading(date_format=formats))
    return bool(parsed(cells, Spelling(date_format=formats), told).null_count < len(cells) / 2)


def is_likely(spelling: Spelling, cells: Any, batch: Any, known: Spelling | None) -> bool:
    return known is not None and spelling.date_format == known.date_format


@lru_cache(maxsize=1 << 17)
def _time(text: str) -> tuple[int | None, bool]:
    """The microseconds since midnight, and whether that is in UTC."""
    if not (found := _CLOCK.fullmatch(text.upper())):
        return None, False
    hour, minute, second, half, zone, hours_off, minutes_off = found.groups("")
    hours = int(hour) % 12 + 12 * (half == "PM") if half else int(hour)
    ahead = 60 * int(hours_off or 0) + int(hours_off[:1] + (minutes_off or "0"))
    return round(1e6 * (60 * (60 * hours + int(minute) - ahead) + float(second or 0))), bool(zone)


@lru_cache(maxsize=1 << 16)
def _day(text: str, formats: tuple[str, ...], is_told: bool) -> dt.datetime | None:
    slashed = re.sub(r"^(\d{4})(\d\d)(\d\d)$", r"\1/\2/\3", _SURPLUS.sub("", text))
    slashed = re.sub(r" ?[-/.,年月日] ?| +", "/", slashed).removesuffix("/")
    for written, own in product((text, slashed), (*formats, "%Y/%m/%d")):
        with suppress(ValueError):
            day = dt.datetime.strptime(written, own)
            return None if "%y" in own and day.year in _EITHER_CENTURY and not is_told else day
    return None
