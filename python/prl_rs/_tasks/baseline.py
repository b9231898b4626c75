"""The baseline hazard of a stratum, in a form that gives away no single row.

Breslow's estimate steps at each event, and so would list the time of every one. What is kept is a
line through some of its points, with several events between any two. A point is at a time that
several events share, or at a round number. A piece whose events mostly share its end is a step.
"""

import math
from decimal import ROUND_CEILING, Decimal
from functools import cached_property
from typing import Annotated, Any

import numpy as np
from msgspec import Meta

from prl_rs._record import Record
from prl_rs._types import Array, Floats, read_only

_Amount = Annotated[float, Meta(ge=0, le=1e300)]
#: Each piece has at least one part in so many of the events.
_MOST_PIECES = 500


class Baseline(Record, dict=True, frozen=True):
    #: None in a model without strata.
    stratum: Any
    #: In order. One that is there twice is a step. The last is about where the follow-up ended.
    times: tuple[_Amount, ...]
    #: The cumulative hazard at each. It is a straight line between them, and flat outside.
    hazards: tuple[_Amount, ...]

    @classmethod
    def of(
        cls,
        stratum: Any,
        times: Floats,
        counts: Floats,
        hazards: Floats,
        span: tuple[float, float],
        least: int,
    ) -> "Baseline":
        """From the `hazards` at the `times` of `counts` events, which are `least` or more in all.

        `span` is when the follow-up started and ended.
        """
        seen, cumulative = np.cumsum(counts), np.cumsum(hazards)
        size = max(least, math.ceil(seen[-1] / _MOST_PIECES))
        points, n_passed = [(span[0] if span[0] < times[0] else 0.0, 0.0)], 0.0
        while n_passed < seen[-1]:
            time = _end_of_piece(times, counts, seen - n_passed, size, least, points[-1][0])
            last = np.searchsorted(times, time, "right") - 1
            if counts[last] >= least and 2 * counts[last] > seen[last] - n_passed:
                time = float(times[last])
                points.append((time, points[-1][1]))
            points.append((time, float(cumulative[last])))
            n_passed = seen[last]
        if span[1] > points[-1][0]:
            points.append((span[1], points[-1][1]))
        return cls(stratum, *zip(*dict.fromkeys(points), strict=True))

    @classmethod
    def constant(
        cls, stratum: Any, events: float, risks: Floats, lengths: Floats, span: tuple[float, float]
    ) -> "Baseline":
        """For so few events that a line would show when they happened.

        Each row has its weight times its hazard ratio in `risks`, and its time at risk in
        `lengths`. `events` is the weight of all events.
        """
        start, end = sorted(span)
        exposure = risks @ lengths / (end - start) if end > start else 0.0
        return cls(stratum, (start, end), (0.0, float(events / (exposure or risks.sum()))))

    def check(self) -> None:
        if not len(self.times) == len(self.hazards) > 0 or self.hazards[0]:
            raise ValueError("a baseline needs a hazard for each time, of which the first is 0")
        if (np.diff(self._points) < 0).any():
            raise ValueError("a baseline is not in order")
        hash(self.stratum)

    def at(self, times: Any) -> Floats:
        """At a step, the hazard after it."""
        known, hazards = self._points
        after = np.searchsorted(known, times, "right")
        low, high = np.maximum(after - 1, 0), np.minimum(after, len(known) - 1)
        return _between(times, known[low], known[high], hazards[low], hazards[high])

    def time_of(self, hazards: Floats) -> Floats:
        """When each of these, which are above 0, is first reached. It is infinite if never."""
        times, known = self._points
        after = np.searchsorted(known, hazards)
        low, high = np.maximum(after - 1, 0), np.minimum(after, len(known) - 1)
        found = _between(hazards, known[low], known[high], times[low], times[high])
        return np.where(after < len(known), found, np.inf)

    @cached_property
    def _points(self) -> Floats:
        return read_only([self.times, self.hazards])


def span_of(entries: Floats, exits: Floats, least: int) -> tuple[float, float]:
    """Round times among the `least` earliest entries, and among the `least` latest exits."""
    entries, exits, least = np.sort(entries), np.sort(exits), min(least, len(exits))
    return roundest(entries[0], entries[least - 1]), roundest(exits[-least], exits[-1])


def roundest(low: float, high: float) -> float:
    """The least of the numbers with the fewest digits from `low` to `high`."""
    if low == 0:
        return 0.0
    start = Decimal(repr(float(low)))
    for exponent in range(Decimal(float(high)).adjusted(), start.adjusted() - 17, -1):
        found = float(start.quantize(Decimal(1).scaleb(exponent), ROUND_CEILING))
        if found <= high:
            return found
    return float(low)


def _end_of_piece(
    times: Floats, counts: Floats, seen: Floats, size: int, least: int, start: float
) -> float:
    """`seen` has the events since `start`. The piece gets from `size` to twice as many."""
    first = int(np.searchsorted(seen, size))
    if first >= len(seen) or seen[-1] - seen[first] < least:
        last = float(times[-1])
        return last if counts[-1] >= least else roundest(last, last + (last - start) / 4)
    if counts[first] >= least:
        return float(times[first])
    # It must leave enough events for the next piece, and stay short of a time that many share.
    beyond = max(first + 1, np.searchsorted(seen, min(2 * size, seen[-1] - least), "right"))
    shared = np.flatnonzero(counts[first:beyond] >= least)
    beyond = first + shared[0] if shared.size else beyond
    return roundest(times[first], math.nextafter(times[beyond], 0))


def _between(x: Any, low: Array, high: Array, at_low: Array, at_high: Array) -> Floats:
    share = (np.clip(x, low, high) - low) / np.where(high > low, high - low, 1.0)
    return np.asarray(at_low + share * (at_high - at_low))
