"""Which rows are at risk at each event time. After one sort, each sum over them is one pass."""

from dataclasses import dataclass

import numpy as np

from prl_rs._tasks.follow_up import FollowUp
from prl_rs._types import Array, Data, Floats

#: As in rust/loss/cox.rs, more tied events than this are taken in equal blocks.
_MOST_TERMS = 256


@dataclass(frozen=True)
class RiskSets:
    """The event times are in order within each stratum, and one stratum follows another."""

    times: Floats
    strata: Array
    #: Each row is at risk from the event time at `first`, up to that before `end`.
    first: Array
    end: Array
    #: Whether the row has its event at the last of those.
    events: Array
    #: How many subjects each row stands for.
    counts: Floats

    @classmethod
    def of(cls, seen: FollowUp, strata: Array, counts: Floats) -> "RiskSets":
        """A row with the count 0 is never at risk."""
        events = seen.events & (counts > 0)
        times = np.unique(seen.times[events])
        starts = strata.astype(np.int64) * (len(times) + 1)
        exits, entries = starts + np.searchsorted(times, seen.times, "right"), starts
        if seen.entries is not None:
            entries = starts + np.searchsorted(times, seen.entries, "right") * (seen.entries > 0)
        keys = np.unique(exits[events])
        first, end = (
            (np.searchsorted(keys, own, "right") * (counts > 0)).astype(np.uint32)
            for own in (entries, exits)
        )
        of_times, places = np.divmod(keys, len(times) + 1)
        return cls(times[places - 1], of_times, first, end, events, counts)

    def for_core(self) -> Data:
        return {"spells": (self.first, self.end, self.events.astype(np.uint32), self.counts)}

    def at_risk(self, values: Floats) -> Floats:
        """For each event time, the sum of `values` over the rows that are at risk."""
        size, values = len(self.times) + 1, np.where(self.first < self.end, values, 0.0)
        changes = np.bincount(self.end, values, size) - np.bincount(self.first, values, size)
        return np.asarray(np.cumsum(changes[:0:-1])[::-1], dtype=float)

    def of_events(self, values: Floats) -> Floats:
        """For each event time, the sum of `values` over the rows that have their event then."""
        places = self.end[self.events] - 1
        return np.asarray(np.bincount(places, values[self.events], len(self.times)), dtype=float)

    def over_spells(self, values: Floats) -> Floats:
        """For each row, the sum of `values` over the event times at which it is at risk."""
        sums = np.append(0.0, np.cumsum(values))
        return np.asarray(sums[self.end] - sums[self.first])

    def at_event(self, values: Floats) -> Floats:
        """For each row, the value of the time of its event, or 0."""
        return np.asarray(np.append(0.0, values)[self.end] * self.events)

    def information(self, design: Floats, scores: Floats, weights: Floats) -> tuple[Floats, Floats]:
        """Each row's score residuals under Efron's rule, and minus the Hessian."""
        masses = weights / weights.sum()
        X = np.where(masses[:, None] > 0, design, 0.0)
        X -= masses @ X
        risks = masses * np.exp(np.where(masses > 0, scores - scores[masses > 0].max(), 0.0))
        totals, tied = self.at_risk(risks), self.of_events(risks)
        times, gone, shares = self._efron_terms()
        divisors = np.maximum(totals, tied)[times] - gone * tied[times]

        def mean_of_terms(values: Floats) -> Floats:
            return np.asarray(np.bincount(times, shares * values, len(self.times)))

        events = self.of_events(masses)
        # Means over Efron's terms of powers of `gone`, over the divisor and over its square.
        a0, a1 = (mean_of_terms(gone**power / divisors) for power in range(2))
        b0, b1, b2 = (events * mean_of_terms(gone**power / divisors**2) for power in range(3))
        expected = risks * (self.over_spells(events * a0) - self.at_event(events * a1))
        observed = masses * self.events

        gradients = (observed - expected)[:, None] * X
        S, E = np.zeros((2, len(self.times), X.shape[1]))
        for at, column in enumerate(X.T):
            S[:, at] = s = self.at_risk(risks * column)
            E[:, at] = e = self.of_events(risks * column)
            gradients[:, at] -= observed * self.at_event(a0 * s - a1 * e)
            means = self.over_spells(b0 * s - b1 * e) - self.at_event(b1 * s - b2 * e)
            gradients[:, at] += risks * means
        mixed = (S.T * b1) @ E
        of_means = (S.T * b0) @ S - mixed - mixed.T + (E.T * b2) @ E
        return weights.sum() * gradients, weights.sum() * ((X.T * expected) @ X - of_means)

    def _efron_terms(self) -> tuple[Array, Floats, Floats]:
        """For each: its time, the share of the tied events that is gone, and its share of them."""
        counts = np.maximum(np.floor(self.of_events(self.counts) + 0.5), 1)
        sizes = np.minimum(counts, _MOST_TERMS).astype(np.intp)
        times = np.repeat(np.arange(len(sizes)), sizes)
        numbers = np.arange(len(times)) - (np.cumsum(sizes) - sizes)[times]
        return times, (numbers + 0.5) / sizes[times] - 0.5 / counts[times], 1.0 / sizes[times]
