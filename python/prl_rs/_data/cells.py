"""Reads one column of a frame or an array as numbers, dates or labels, and says which it is."""

import datetime as dt
import re
from collections import Counter
from collections.abc import Collection, Hashable
from dataclasses import dataclass
from decimal import Decimal
from functools import cache
from numbers import Real
from typing import Any, Literal

import narwhals as nw
import numpy as np

from prl_rs._data.containers import WIDE_INTEGERS
from prl_rs._types import Array

Kind = Literal["number", "date", "instant", "text", "boolean", "code", "label", "empty"]
MICROSECONDS_A_DAY = 86_400_000_000
#: What people write for a missing value, in lower case.
MISSING_MARKS = frozenset({"", "?", "-", "--", ".", "na", "n/a", "#n/a", "nan", "null", "none"})
_NUMBER = re.compile(r"[-+]?[$€£]?[.,]?\d[\d.,\s]*([eE][-+]?\d+)?(\s?[%$€£]|\s[A-Za-zµ°/]{1,5})?")
_DATE = re.compile(
    r"(\d{4}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/. ](\d\d?|[A-Za-z]{3,9})[-/. ]\d{4})([T ].*)?"
)
_CELL_TYPES = (str, Real, Decimal, dt.date, np.bool_)
_EPOCH = dt.datetime(1970, 1, 1)
#: Up to this many different numbers or dates in a column of text may be the steps of a scale.
_MOST_STEPS = 5
#: Or up to this many, if they are written as bands or with units, and recur.
_MOST_BANDS = 30
#: Text that stands in fewer cells than this may be a slip.
_LEAST_RECURRENCE = 3


@dataclass
class Cells:
    """One column's values.

    `kind` is "number", "date", "instant" (a date with a time zone), "text", "boolean", "label"
    (of mixed types) or "empty". Numbers and dates are an array with NaN for missing, dates in days
    since 1970; the others are a list with None. `declared` marks a categorical dtype, and
    `levels` are all the categories of an ordered one, from the lowest.
    """

    kind: Kind
    values: Any
    declared: bool = False
    levels: "Cells | None" = None

    def labels(self) -> list[Any]:
        """The values as categories, in which a whole number is an `int` whatever its dtype."""
        if isinstance(self.values, list):
            return self.values
        as_label = _whole_if_possible if self.kind == "number" else date_of
        return [None if value != value else as_label(value) for value in self.values.tolist()]


def _whole_if_possible(number: float) -> float:
    return int(number) if number % 1 == 0 else number


def date_of(days: float) -> dt.datetime:
    return _EPOCH + dt.timedelta(microseconds=round(Decimal(repr(days)) * MICROSECONDS_A_DAY))


def from_series(series: Any, name: str, categories: Collection[Any] | None = None) -> Cells:
    """For a column that is to hold categories, `categories` has those that are known so far."""
    dtype = series.dtype
    if dtype.is_float():
        if dtype == nw.Float32 and not series.null_count():
            return from_array(series.to_numpy(), name)
        precision = np.float32 if dtype == nw.Float32 else np.float64
        return from_array(series.cast(nw.Float64).to_numpy().astype(precision, copy=False), name)
    if dtype.is_integer() and dtype not in WIDE_INTEGERS and not series.null_count():
        return from_array(series.to_numpy(), name)
    if dtype == nw.Datetime:
        zoned = dtype.time_zone is not None
        if zoned:
            series = series.dt.convert_time_zone("UTC").dt.replace_time_zone(None)
        return Cells("instant" if zoned else "date", from_array(series.to_numpy(), name).values)
    declared = dtype in (nw.Categorical, nw.Enum)
    if declared and series.implementation.is_pandas():
        # pandas is ten times as slow at listing a categorical directly.
        values = series.to_native().astype(object).tolist()
    else:
        values = series.to_list()
    for row in np.flatnonzero(series.is_null().to_numpy()):
        values[row] = None
    order = _order_of_categories(series)
    levels = from_objects(order, name, ()) if order else None
    if declared and _types_of(values) != {str}:
        known = categories or (levels.labels() if levels else ())
        values = _objects_as_text(values, set(known))
    cells = from_objects(values, name, categories)
    cells.declared, cells.levels = declared, levels
    return cells


def _order_of_categories(series: Any) -> list[Any]:
    """All categories from the lowest, or none if they have no order."""
    # To narwhals, an ordered categorical of pandas is an Enum too.
    if series.dtype == nw.Enum:
        return list(series.dtype.categories)
    if series.implementation.is_pyarrow() and getattr(series.to_native().type, "ordered", False):
        return list(series.to_native().combine_chunks().dictionary.to_pylist())
    return []


def from_array(values: Array, name: str, categories: Collection[Any] | None = None) -> Cells:
    if values.dtype.kind in "iuf":
        return Cells("number", values)
    if values.dtype.kind == "M":
        elapsed = values.astype("datetime64[us]") - np.datetime64(_EPOCH, "us")
        return Cells("date", elapsed / np.timedelta64(MICROSECONDS_A_DAY, "us"))
    if values.dtype.kind == "m":
        raise TypeError(f"column {name!r} holds durations; convert them to numbers of one unit")
    return from_objects(values.tolist(), name, categories)


def from_objects(values: list[Any], name: str, categories: Collection[Any] | None) -> Cells:
    types = _types_of(values)
    if types != {str} and types != {bool}:
        values = [None if is_missing(x) else plain(x) for x in values]
        types = _types_of(values)
    has_others = not all(issubclass(held, _CELL_TYPES) for held in types)
    # Bytes are more likely text that was never decoded, and would match no category.
    if categories is not None and has_others and bytes not in types:
        values = _objects_as_text(values, set(categories))
        types = _types_of(values)
    for held in types:
        if not issubclass(held, _CELL_TYPES):
            cell = next(x for x in values if type(x) is held)
            raise TypeError(
                f"column {name!r} holds {cell!r}, but each argument must be a string, a number, "
                f"a boolean or a date, not {held.__name__}"
            )
    if not types:
        return Cells("empty", values)
    if types == {bool}:
        return Cells("boolean", values)
    if all(issubclass(held, str) for held in types):
        return Cells("text", values)
    if all(issubclass(held, Real | Decimal) for held in types):
        # Whole numbers stay Python's, so that a long code keeps its last digits.
        numbers = [np.nan if x is None else x if isinstance(x, int) else float(x) for x in values]
        return Cells("number", np.array(numbers, dtype=object if types == {int} else np.float64))
    if all(issubclass(held, dt.date) for held in types):
        return _dates(values, name)
    return Cells("label", values)


def _types_of(values: list[Any]) -> set[type]:
    return set(map(type, values)) - {type(None)}


def _objects_as_text(values: list[Any], known: set[Any]) -> list[Any]:
    """A category may be any hashable object, such as an interval of `pandas.cut`."""

    @cache
    def text(value: Hashable) -> str:
        return next((spelling for spelling in _spellings(value) if spelling in known), str(value))

    def is_other(value: Any) -> bool:
        is_usual = value is None or isinstance(value, _CELL_TYPES)
        return not is_usual and isinstance(value, Hashable)

    return [text(value) if is_other(value) else value for value in values]


def _spellings(value: Any) -> list[str]:
    """pandas turns the whole ends of intervals into floats when a missing value joins them."""
    pandas = nw.dependencies.get_pandas()
    spellings = [str(value)]
    if pandas is not None and isinstance(value, pandas.Interval) and isinstance(value.left, Real):
        for number in (float, _whole_if_possible):
            ends = number(float(value.left)), number(float(value.right))
            spellings.append(str(pandas.Interval(*ends, value.closed)))
    return spellings


def _dates(values: list[Any], name: str) -> Cells:
    zoned = {getattr(x, "tzinfo", None) is not None for x in values if x is not None}
    if len(zoned) > 1:
        raise ValueError(f"column {name!r} mixes dates with and without a time zone")
    if True in zoned:
        values = [None if x is None else _in_utc(x) for x in values]
    days = from_array(np.array(values, dtype="datetime64[us]"), name).values
    return Cells("instant" if True in zoned else "date", days)


def _in_utc(moment: dt.datetime) -> dt.datetime:
    return moment.astimezone(dt.timezone.utc).replace(tzinfo=None)


def plain(value: Any) -> Any:
    """The Python value of a NumPy scalar."""
    if isinstance(value, np.datetime64):
        value = value.astype("datetime64[us]")
    return value.item() if isinstance(value, np.generic) else value


def is_missing(value: Any) -> bool:
    """None, NaN, NaT and pandas' NA, which is the one whose comparison is not a boolean."""
    if value is None:
        return True
    differs = value != value
    return bool(differs) if isinstance(differs, bool | np.bool_) else differs is value


@dataclass(frozen=True)
class StrayCell:
    row: int
    value: Any


def stray_cell(values: list[Any]) -> StrayCell | None:
    """If text is really numbers, a cell that shows why it is not numeric.

    A scale with a few steps and a common word, such as 2, 4 and "more", is left as categories.
    So are a few bands, such as "75 kW" and "125-300 kW".
    """
    counts = Counter(value for value in values if value is not None)
    texts = {value: str(value).strip() for value in counts}
    numbers = {value for value, text in texts.items() if _NUMBER.fullmatch(text)}
    if _are_bands(counts, texts):
        return None
    marks = {value for value, text in texts.items() if text.lower() in MISSING_MARKS}
    n_numbers = sum(counts[value] for value in numbers)
    n_words = counts.total() - n_numbers - sum(counts[value] for value in marks)
    n_different_words = len(counts) - len(numbers) - len(marks)
    # Many different numbers beside a word or two are measurements, however common the words.
    measured = len(numbers) > max(_MOST_STEPS, 2 * n_different_words)
    short_scale = len(numbers) <= _MOST_STEPS and 4 * n_words >= n_numbers
    if not measured and (n_numbers <= n_words or short_scale):
        return None
    not_numbers = set(counts) - numbers
    with_commas = {value for value in numbers if "," in texts[value]}
    telling = not_numbers or with_commas or numbers
    return next(StrayCell(row, value) for row, value in enumerate(values) if value in telling)


def _are_bands(counts: Counter[Any], texts: dict[Any, str]) -> bool:
    def is_band(text: str) -> bool:
        has_digit = any(char.isdigit() for char in text)
        return has_digit and (text[-1].isalpha() or not _NUMBER.fullmatch(text))

    if len(counts) > min(_MOST_BANDS, counts.total() / _LEAST_RECURRENCE):
        return False
    return sum(counts[value] for value in counts if is_band(texts[value])) >= _LEAST_RECURRENCE


def written_date(values: list[Any]) -> Any:
    """If text is really many different dates, the first of them."""
    distinct = [value for value in dict.fromkeys(values) if isinstance(value, str)]
    dates = [value for value in distinct if _DATE.fullmatch(value)]
    return dates[0] if len(dates) > max(_MOST_STEPS, len(distinct) / 2) else None
