"""Puts thresholds on dates at round times. The shortest decimal in days is seldom one."""

import math
from decimal import Decimal

import numpy as np
from msgspec.structs import replace

from prl_rs._data.cells import MICROSECONDS_A_DAY
from prl_rs._model.conditions import End, Interval
from prl_rs._model.ramp import Ramp
from prl_rs._types import Array

#: A day, an hour, a minute, a second, and its decimal parts, in microseconds.
_STEPS = (MICROSECONDS_A_DAY, 3_600_000_000, 60_000_000, *(10**k for k in range(6, -1, -1)))


def rounded(interval: Interval, days: Array) -> Interval:
    """`interval` with the roundest ends that split the training `days` as it does."""
    low, high = interval.low, interval.high
    if low == high:
        return interval
    days = days[~np.isnan(days)]
    if low:
        low = _rounded(low, days, ties_below=not low.closed)
    if high:
        high = _rounded(high, days, ties_below=high.closed)
    return replace(interval, low=low, high=high)


def as_printed(ramp: Ramp) -> Ramp:
    """`ramp` with its ends on the microseconds that its text shows.

    They move no further, because unlike a threshold's, each move changes the model's values.
    """
    zero, one = (round(Decimal(repr(end)) * MICROSECONDS_A_DAY) for end in (ramp.zero, ramp.one))
    if zero == one:
        one += 1 if ramp.one > ramp.zero else -1
    return replace(ramp, zero=zero / MICROSECONDS_A_DAY, one=one / MICROSECONDS_A_DAY)


def _rounded(end: End, days: Array, ties_below: bool) -> End:
    def is_below(values: Array, cut: float) -> Array:
        return values <= cut if ties_below else values < cut

    below = is_below(days, end.value)
    if below.all() or not below.any():
        return end
    gap = np.array([days[below].max(), days[~below].min()])
    for step in _STEPS:
        middle = gap.mean() * MICROSECONDS_A_DAY / step
        neighbours = {math.floor(middle), math.ceil(middle)}
        for n_steps in sorted(neighbours, key=lambda neighbour: abs(neighbour - middle)):
            cut = n_steps * step / MICROSECONDS_A_DAY
            if is_below(gap, cut).tolist() == [True, False]:
                return End(cut, end.closed)
    return end
