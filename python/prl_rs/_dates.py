"""Puts thresholds on dates at round times. The shortest decimal in days is seldom one."""

import math

import numpy as np

from prl_rs._cells import MICROSECONDS_A_DAY
from prl_rs._types import Array, CoreCondition, End

#: A day, an hour, a minute, a second, and its decimal parts, in microseconds.
_STEPS = (MICROSECONDS_A_DAY, 3_600_000_000, 60_000_000, *(10**k for k in range(6, -1, -1)))


def rounded(condition: CoreCondition, days: Array) -> CoreCondition:
    """`condition` with the roundest ends that split the training `days` as it does."""
    column, low, high, codes, excluded, missing = condition
    if low != high:
        low, high = _rounded(low, days, not low[1]), _rounded(high, days, high[1])
    return column, low, high, codes, excluded, missing


def _rounded(end: End, days: Array, ties_below: bool) -> End:
    def is_below(values: Array, cut: float) -> Array:
        return values <= cut if ties_below else values < cut

    value, closed = end
    days = days[~np.isnan(days)]
    below = is_below(days, value)
    if below.all() or not below.any():
        return end
    gap = np.array([days[below].max(), days[~below].min()])
    for step in _STEPS:
        middle = gap.mean() * MICROSECONDS_A_DAY / step
        for steps in sorted({math.floor(middle), math.ceil(middle)}, key=lambda k: abs(k - middle)):
            cut = steps * step / MICROSECONDS_A_DAY
            if is_below(gap, cut).tolist() == [True, False]:
                return cut, closed
    return end
