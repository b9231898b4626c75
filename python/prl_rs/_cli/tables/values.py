"""Columns of text as numbers, booleans and dates. A cell that is none of them becomes missing."""

import re
from collections.abc import Callable
from contextlib import suppress
from typing import Any
from unicodedata import normalize

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from prl_rs._cli.tables.batch import flags_of
from prl_rs._data.cells import stray_cell, written_date
from prl_rs._model.reading import Reading

_ISO_DATE = r"^\d{4}-\d\d-\d\d([T ]\d\d:\d\d.*)?$"
_ISO_ZONE = r"[T ].*(Z|[-+]\d\d(:?\d\d)?)$"
#: Spreadsheets group digits with spaces that do not break, which look like any other.
_SPACES = "[ \u00a0\u202f]"
#: A typographer's minus, the full-width signs from plus to point, and the digits of other scripts.
_OTHER_SIGNS = re.compile(r"[\N{MINUS SIGN}\uff0b-\uff0e]|(?![0-9])\d")
_TRUE, _FALSE = ("true", "t", "yes", "y", "1", "1.0"), ("false", "f", "no", "n", "0", "0.0")


def kind_of(cells: Any, flags: Reading) -> str:
    """What a column holds. One that is mostly numbers, or mostly dates, must be so throughout."""
    present = cells.drop_null()
    if not len(present):
        return "text"
    if flags_of(pc.is_in(pc.utf8_lower(present), pa.array(["true", "false"]))).all():
        return "boolean"
    are_dates = flags_of(pc.match_substring_regex(present, _ISO_DATE))
    if flags.date_format:
        are_dates = are_dates | flags_of(dates(present, flags).is_valid())
    # Under a format such as %Y%m%d, many an amount is a date by chance.
    if not are_dates.all() and not numbers(present, flags).null_count:
        return "number"
    if are_dates.mean() > 0.5:
        return "date"
    texts = present.to_pylist()
    if written_date(texts):
        return "date"
    return "number" if stray_cell(texts) else "text"


def numbers(cells: Any, flags: Reading) -> Any:
    if flags.decimal in (None, ".") and not flags.thousands:
        # Most columns need no more than this, which is several times as fast.
        with suppress(pa.ArrowInvalid):
            return _finite(cells.cast(pa.float64()))
    return _finite(_bare_numbers(cells, flags).cast(pa.float64()))


def codes(cells: Any, flags: Reading) -> Any:
    """Whole numbers stay integers, so that a long code keeps its last digits."""
    with suppress(pa.ArrowInvalid):
        return _bare_numbers(cells, flags).cast(pa.int64())
    return numbers(cells, flags)


def booleans(cells: Any, flags: Reading) -> Any:
    return pc.less(pc.index_in(pc.utf8_lower(cells), pa.array(_TRUE + _FALSE)), len(_TRUE))


def dates(cells: Any, flags: Reading) -> Any:
    """In the given formats or ISO 8601. Beside dates with a time zone, those without are none."""
    distinct = pc.unique(cells).drop_null()
    moments = np.full(len(distinct), np.datetime64("NaT", "us"))
    are_zoned = np.zeros(len(distinct), dtype=bool)
    for spelling in (*(flags.date_format or ()), "ISO8601"):
        # pandas would also read "now", and a year alone as an ISO date.
        shape = _ISO_DATE if spelling == "ISO8601" else r"\d"
        tried = np.isnat(moments) & flags_of(pc.match_substring_regex(distinct, shape))
        texts = pc.filter(distinct, tried)
        parsed = pd.to_datetime(np.asarray(texts), format=spelling, utc=True, errors="coerce")
        moments[tried] = parsed.tz_localize(None).to_numpy().astype(moments.dtype)
        if spelling == "ISO8601":
            are_zoned[tried] = flags_of(pc.match_substring_regex(texts, _ISO_ZONE))
        else:
            are_zoned[tried] = "%z" in spelling.lower()
    has_zone = (are_zoned & ~np.isnat(moments)).any()
    dtype = pa.timestamp("us", "UTC" if has_zone else None)
    converted = pa.array(moments, dtype, mask=np.isnat(moments) | (are_zoned != has_zone))
    return pc.take(converted, pc.index_in(cells, distinct))


PARSERS: dict[str, Callable[[Any, Reading], Any]] = {
    "number": numbers,
    "code": codes,
    "boolean": booleans,
    "date": dates,
    "instant": dates,
}


def _finite(parsed: Any) -> Any:
    return pc.if_else(pc.is_finite(parsed), parsed, None)


def _usual_sign(found: re.Match[str]) -> str:
    sign = found[0]
    if sign.isdigit():
        return str(int(sign))
    return normalize("NFKC", sign).replace("\N{MINUS SIGN}", "-")


def _bare_numbers(cells: Any, flags: Reading) -> Any:
    """Without units and grouping, and with a decimal point."""
    for unit in flags.unit or ():
        cells = pc.utf8_trim_whitespace(pc.replace_substring(cells, unit, "", max_replacements=1))
    if not flags_of(pc.string_is_ascii(cells).fill_null(True)).all():
        texts = cells.to_pylist()
        cells = pa.array(
            [text and _OTHER_SIGNS.sub(_usual_sign, text) for text in texts], cells.type
        )
    decimal, whole = flags.decimal or ".", r"\d+"
    if flags.thousands:
        # Only in its places, so that 1,5 is never fifteen. India groups by twos.
        mark = _SPACES if flags.thousands == " " else re.escape(flags.thousands)
        whole = rf"(\d+|[1-9]\d{{0,2}}({mark}\d{{2,3}})*{mark}\d{{3}})"
    point = re.escape(decimal)
    pattern = rf"^[-+]?({whole}({point}\d*)?|{point}\d+)([eE][-+]?\d+)?$"
    cells = pc.if_else(pc.match_substring_regex(cells, pattern), cells, None)
    if flags.thousands and flags.thousands != decimal:
        cells = pc.replace_substring_regex(cells, mark, "")
    return pc.utf8_ltrim(pc.replace_substring(cells, decimal, "."), "+")
