"""Numbers as people write them. A cell that is none becomes missing."""

import re
from collections import Counter
from contextlib import suppress
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from prl_rs._cli.reading import OTHER_MARK, DataFile
from prl_rs._cli.tables.batch import Batch, mask, respelled, sample
from prl_rs._model.reading import Spelling

#: Units that change what the number beside them means.
_SCALES = ("%", "‰", "k", "K", "m", "M", "mn", "Mio", "B", "bn", "thousand", "million")
_CURRENCY = r"[A-Z]{0,2}[$€£¥₹₩₽₺₪]|USD|EUR|GBP|CHF|JPY|CAD|AUD|INR"
_WITH_UNIT = re.compile(rf"[-+(]?({_CURRENCY})?[-+(\s]*\d(?:[\d.,'\s]*\d)?\s*([^-+().,\d]*)\)?")
#: A point that cannot stand between thousands.
_FRACTION = re.compile(r"\.(?!\d{3}\b)|\b0\.")
#: Up to so many different cells such as "36 months" are categories.
_MOST_BANDS = 30
#: A typographer's signs and spaces, and the full-width signs.
_SIGNS = str.maketrans("\u2212\u2019\u00a0\u202f\u2009\uff0b\uff0c\uff0d\uff0e", "-'   +,-.")


def spellings(cells: Any, file: DataFile, known: Spelling | None) -> list[Spelling]:
    """A unit that the fit did not know is dropped only if it cannot change the scale."""
    text = "+".join(cells.to_pylist())
    if not file.flags.decimal and not text.strip("+-.0123456789") and _FRACTION.search(text):
        return [Spelling(".", file.flags.thousands)]
    unit = unit_of(cells)
    if known is not None and unit not in (known.unit or ()) and (known.unit or unit in _SCALES):
        unit = ""
    thousands = file.flags.thousands or (known or Spelling()).thousands
    marks = [file.flags.decimal] if file.flags.decimal else list(OTHER_MARK)
    return [Spelling(mark, thousands, [unit] if unit else None) for mark in marks]


def unit_of(cells: Any) -> str:
    """The sign or word that most cells have beside their number, if any."""
    found = filter(None, map(_WITH_UNIT.fullmatch, cells.to_pylist()))
    units = Counter(own[1] or own[2] for own in found)
    return max(units, key=units.__getitem__, default="")


def parsed(cells: Any, spelling: Spelling, file: DataFile) -> Any:
    if not spelling.unit:
        # Most columns need no more than this, which is several times as fast.
        with suppress(pa.ArrowInvalid):
            if spelling.decimal == ".":
                return _finite(cells)
            if not pc.any(pc.match_substring(cells, ".")).as_py():
                return _finite(pc.replace_substring(cells, ",", "."))
    for unit in [*(spelling.unit or ()), *(file.flags.unit or ())]:
        # Beside 50%, a plain 0.5 could be on either scale.
        if unit not in (file.flags.unit or ()) and not re.fullmatch(_CURRENCY, unit):
            cells = pc.if_else(pc.match_substring(cells, unit), cells, None)
        cells = pc.replace_substring_regex(cells, rf"\pZ*{re.escape(unit)}\pZ*", "")
    if mask(pc.invert(pc.string_is_ascii(cells))).any():
        cells = respelled(cells, lambda texts: list(map(_in_ascii, texts)))
    # Accounts write a loss as (12.5) or 12.5-.
    cells = pc.replace_substring_regex(cells, r"^\((.+)\)$|^(.+)-$", r"-\1\2")
    # Digits are grouped only in their places, so that 1,5 is never fifteen. India goes by twos.
    marks = {" ", "'", OTHER_MARK[spelling.decimal], spelling.thousands or " "} - {spelling.decimal}
    mark, point = f"[{re.escape(''.join(marks))}]", f"[{spelling.decimal}]"
    whole = rf"(\d+|[1-9]\d{{0,2}}({mark}\d{{2,3}})*{mark}\d{{3}})"
    pattern = rf"^[-+]?({whole}({point}\d*)?|{point}\d+)([eE][-+]?\d+)?$"
    cells = pc.if_else(pc.match_substring_regex(cells, pattern), cells, None)
    digits = pc.replace_substring_regex(cells, rf"^\+|{mark}", "")
    return _finite(pc.replace_substring(digits, spelling.decimal, "."))


def fit_all(cells: Any, file: DataFile) -> bool:
    """Whether some spelling reads all `cells`, of which none is missing."""
    tried = spellings(sample(cells), file, None)
    unit = "".join(tried[0].unit or ())
    is_word = any(map(str.isalpha, unit)) and not (file.flags.unit or re.fullmatch(_CURRENCY, unit))
    if is_word and len(cells.unique()) <= _MOST_BANDS:
        return False
    return any(not parsed(cells, own, file).null_count for own in tried)


def is_likely(spelling: Spelling, cells: Any, batch: Batch, known: Spelling | None) -> bool:
    """Whether anything but the cells themselves says that 1.250 is spelled so."""
    have_points = pc.match_substring(cells, ".")
    mark = "." if pc.any(have_points).as_py() else ","
    if known and mark in (known.decimal, known.thousands) and not batch.has_true_points:
        return spelling.decimal == (known.decimal or ".")
    # Where commas part the fields, this is how a program writes three decimals.
    is_plain = batch.delimiter == "," and pc.all(have_points).as_py()
    return spelling.decimal == "." and (batch.has_true_points or is_plain)


def are_numbers(cells: Any) -> bool:
    tests = pa.types.is_integer, pa.types.is_floating, pa.types.is_decimal, pa.types.is_boolean
    return any(test(cells.type) for test in tests)


def shown(cells: Any, spelling: Spelling) -> Spelling:
    """Only what the cells show. Amounts like 967.10 do not show that 1.907 would be a fraction."""
    has_decimal = mask(pc.match_substring_regex(cells, r",|\.\d{3}")).any()
    mark = spelling.thousands or OTHER_MARK[spelling.decimal]
    thousands = mark if mask(pc.match_substring(cells, mark)).any() else None
    return Spelling(spelling.decimal if has_decimal else None, thousands, spelling.unit)


def _finite(cells: Any) -> Any:
    values = cells.cast(pa.float64())
    are_finite = pc.is_finite(values)
    return values if pc.all(are_finite).as_py() else pc.if_else(are_finite, values, None)


def _in_ascii(text: str) -> str:
    return re.sub(r"(?![0-9])\d", lambda digit: str(int(digit[0])), text.translate(_SIGNS))
