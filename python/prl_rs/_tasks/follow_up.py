"""Reads what was seen of each row over time: when it entered, when it left, and why."""

from dataclasses import dataclass
from decimal import Decimal
from numbers import Real
from typing import Any

import narwhals as nw
import numpy as np

from prl_rs._data import containers
from prl_rs._data.cells import is_missing, plain
from prl_rs._data.labels import as_labels, distinct
from prl_rs._types import Array, Floats

#: Columns of `y` that go by these names, besides the event and the time.
_EXTRAS = ("entry", "strata")
_SHAPES = (
    "y must hold an event and a time for each row: a structured array as in scikit-survival, or a "
    "frame of those two columns"
)
#: Sums of larger times could overflow.
_LONGEST = 1e100


@dataclass(frozen=True)
class FollowUp:
    events: Array
    times: Floats
    #: A row is at risk after its entry. With None, or an entry of 0, it is so from the start.
    entries: Floats | None
    #: The label of each row's stratum, if there are strata.
    strata: Array | None

    @classmethod
    def read(cls, y: Any, entry: Any, strata: Any, n_rows: int) -> "FollowUp":
        """`entry` and `strata` may be columns of `y` instead."""
        columns = _columns_of(y)
        extras = {"entry": entry, "strata": strata}
        for name in _EXTRAS:
            if name in columns and len(columns) > 2:
                if extras[name] is not None:
                    raise ValueError(f"{name} is given twice: as an argument, and as a column of y")
                extras[name] = columns.pop(name)
        given_events, given_times = _event_and_time(columns)
        if len(given_events) != n_rows:
            raise ValueError(f"X has {n_rows} rows but y has {len(given_events)}")
        events, times = _events(given_events), _times(given_times, "the time")
        entries = None if extras["entry"] is None else _entries(extras["entry"], events, times)
        return cls(events, times, entries, read_strata(extras["strata"], n_rows))

    def take(self, rows: Array) -> "FollowUp":
        entries, strata = (own if own is None else own[rows] for own in (self.entries, self.strata))
        return FollowUp(self.events[rows], self.times[rows], entries, strata)

    def spells_of(self, rows: Array) -> tuple[Floats, Floats]:
        """The entries and the exits of the rows at these positions."""
        return np.zeros(len(rows)) if self.entries is None else self.entries[rows], self.times[rows]

    def stratum_codes(self) -> tuple[list[Any], Array]:
        """The strata, of which the only one is None if there are none, and each row's position."""
        if self.strata is None:
            return [None], np.zeros(len(self.times), dtype=np.intp)
        labels, codes = distinct(self.strata)
        return list(map(plain, labels.tolist())), codes


def read_strata(strata: Any, n_rows: int) -> Array | None:
    if strata is None:
        return None
    labels = _of_each_row(strata, n_rows, "strata")
    if labels.dtype.kind in "mM":
        raise ValueError("strata must hold text, numbers or booleans; write dates as text")
    missing = [is_missing(x) for x in labels] if labels.dtype == object else labels != labels
    if np.any(missing):
        raise ValueError(f"strata is missing in row {np.argmax(missing)}")
    if labels.dtype.kind == "f" and np.isinf(labels).any():
        raise ValueError(f"strata holds an infinity in row {np.argmax(np.isinf(labels))}")
    return labels


def _of_each_row(given: Any, n_rows: int, name: str) -> Array:
    """One value stands for all rows."""
    values = as_labels(given)
    if values.shape not in ((), (n_rows,), (n_rows, 1)):
        raise ValueError(f"{name} has shape {values.shape}, but there are {n_rows} rows")
    return np.broadcast_to(values.ravel(), n_rows)


def _columns_of(y: Any) -> dict[Any, Array]:
    if y is None:
        raise ValueError("this estimator requires y to be passed, but the target y is None")
    y = containers.readable(y)
    if nw.dependencies.is_into_dataframe(y):
        series = nw.from_native(y, eager_only=True).iter_columns()
        return {own.name: as_labels(own.to_native()) for own in series}
    table = np.asarray(y, dtype=object if isinstance(y, list | tuple) else None)
    if table.dtype.names is not None and table.ndim == 1:
        return {name: table[name] for name in table.dtype.names}
    if table.ndim != 2 or table.shape[1] != 2:
        raise ValueError(f"{_SHAPES}, but it has shape {table.shape}")
    return dict(enumerate(table.T))


def _event_and_time(columns: dict[Any, Array]) -> tuple[Array, Array]:
    """The event comes first, unless the names or the dtypes say otherwise."""
    if len(columns) != 2:
        raise ValueError(f"{_SHAPES}, but it has the columns {list(columns)}")
    (first_name, first), (second_name, second) = columns.items()
    is_second_flag = second.dtype == bool and first.dtype != bool
    is_swapped = first_name == "time" or second_name == "event" or is_second_flag
    return (second, first) if is_swapped else (first, second)


def _numbers(given: Array, name: str, advice: str) -> Floats:
    if given.dtype.kind not in "biuf":
        for row, value in enumerate(given):
            # NumPy counts a length of time as an integer, in whichever unit it happens to have.
            is_number = isinstance(value, Real | Decimal | np.bool_) and given.dtype.kind == "O"
            if is_missing(value):
                raise ValueError(f"{name} is missing (NaN) in row {row}")
            if not is_number or isinstance(value, np.timedelta64):
                raise ValueError(f"{name} must be {advice}, but row {row} has {value!r}")
    try:
        values = np.array(given, dtype=np.float64)
    except OverflowError:
        raise ValueError(f"{name} holds a number that is too large") from None
    if np.isnan(values).any():
        raise ValueError(f"{name} is missing (NaN) in row {np.argmax(np.isnan(values))}")
    return values


def _events(given: Array) -> Array:
    meaning = "1 or True where it happened, and 0 or False where the row is censored"
    codes = _numbers(given, "the event", meaning)
    if (bad := (codes != 0) & (codes != 1)).any():
        row = np.argmax(bad)
        raise ValueError(
            f"the event must be {meaning}, but row {row} has {codes[row]:g}. y has the event "
            "first, and then the time. For competing risks, fit one model for each cause, with "
            "event == cause"
        )
    return np.asarray(codes == 1)


def _times(given: Array, name: str) -> Floats:
    times = _numbers(given, name, "a number, such as the days since the start")
    if (times < 0).any():
        row = np.argmax(times < 0)
        raise ValueError(f"{name} cannot be negative, but row {row} has {times[row]:g}")
    if (times > _LONGEST).any():
        row = np.argmax(times)
        raise ValueError(
            f"{name} must be finite, but row {row} has {times[row]:g}. A censored row has the "
            "time at which it was last seen"
        )
    return times + 0.0


def _entries(given: Any, events: Array, times: Floats) -> Floats:
    entries = _times(_of_each_row(given, len(times), "entry"), "entry")
    if (entries > times).any():
        row = np.argmax(entries > times)
        raise ValueError(
            f"row {row} enters at {entries[row]:g}, after its exit at {times[row]:g}; entry and "
            "the time must count from the same start"
        )
    if (unseen := events & (entries == times) & (entries > 0)).any():
        row = np.argmax(unseen)
        raise ValueError(
            f"row {row} has its event at {times[row]:g}, as it enters, so it was never at risk; "
            "let it enter earlier, or leave it out"
        )
    return entries
