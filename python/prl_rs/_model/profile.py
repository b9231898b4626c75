"""What a model remembers of its training rows, so that later rows can be compared with them."""

from dataclasses import dataclass

import numpy as np

from prl_rs._data import anonymity
from prl_rs._data.targets import Answers
from prl_rs._model import tally
from prl_rs._model.output import Output
from prl_rs._types import Array, Floats

#: As is usual for the population stability index.
_BANDS = 10
#: Scores that differ by less than this share of their size differ by rounding alone.
_ROUNDING = 1e-9


@dataclass(frozen=True)
class Bands:
    """How rows are spread over the `positions` of their scores."""

    edges: tuple[float, ...]
    shares: tuple[float, ...]

    @classmethod
    def of(cls, output: Output, scores: Floats, masses: Floats) -> "Bands":
        places = positions(output, scores)
        if output.signed_scale():
            edges = even_edges(places[masses > 0], masses[masses > 0], _BANDS)
        else:
            edges = np.arange(0.5, len(output.labels) - 1, dtype=np.float64)
        return cls(tuple(edges.tolist()), tuple(_shares(edges, places, masses).tolist()))

    def shares_of(self, output: Output, scores: Floats, masses: Floats) -> Floats:
        """Those of other rows."""
        return _shares(np.array(self.edges), positions(output, scores), masses)


@dataclass(frozen=True)
class Profile:
    #: Those with a weight.
    n_rows: int
    #: The share of each class, or the mean of a numeric target.
    base_rates: tuple[float, ...]
    #: Of the scores without any offset. None once rules have been cut off.
    bands: Bands | None
    #: Whether the figures are those of a sample of the rows.
    is_estimate: bool = False
    #: Whether the rows came in groups, and their column if the command line was told so.
    has_groups: bool = False
    group_column: str | None = None

    @classmethod
    def of(cls, output: Output, scores: Floats, answers: Answers) -> "Profile":
        """`scores` are those of the rows that have mass."""
        masses = tally.masses_of(answers)
        bands = Bands.of(output, scores, masses[masses > 0])
        return cls(len(scores), tally.base_rates(answers), bands)

    def describes(self, output: Output, scores: Floats, answers: Answers) -> bool:
        """Whether rows with these scores, without offsets, are the training rows, in any order."""
        masses = tally.masses_of(answers)
        if np.count_nonzero(masses) != self.n_rows or self.is_estimate:
            return bool(np.count_nonzero(masses) == self.n_rows)
        then, now = self.base_rates, tally.base_rates(answers)
        if self.bands is not None:
            then, now = (
                (*then, *self.bands.shares),
                (*now, *self.bands.shares_of(output, scores, masses)),
            )
        return bool(np.allclose(then, now, rtol=_ROUNDING, atol=_ROUNDING))


def positions(output: Output, scores: Floats) -> Array:
    """One number a row: the score that decides, or where there are several, the leading one."""
    scale = output.signed_scale()
    return np.asarray(scores @ scale.direction if scale else scores.argmax(axis=1))


def even_edges(values: Floats, masses: Floats, n_bands: int) -> Floats:
    """Cuts between different values, into up to `n_bands` of about equal mass and enough rows."""
    distinct, codes = np.unique(values, return_inverse=True)
    below = np.cumsum(np.bincount(codes, masses))[:-1] / masses.sum()
    are_apart = np.diff(distinct) > _ROUNDING * np.abs(distinct[1:])
    cuts, below = (distinct[:-1] / 2 + distinct[1:] / 2)[are_apart], below[are_apart]
    if not cuts.size:
        return np.asarray(cuts)
    # Rounded, so that the order in which the masses were added has no say.
    distances = (np.abs(below - band / n_bands).round(9) for band in range(1, n_bands))
    edges, n_passed, least = [], 0, anonymity.least_rows(len(values))
    for edge in np.unique([cuts[own.argmin()] for own in distances]):
        n_below = int(np.count_nonzero(values <= edge))
        if min(n_below - n_passed, len(values) - n_below) >= least:
            edges.append(edge)
            n_passed = n_below
    return np.array(edges, dtype=np.float64)


def _shares(edges: Floats, places: Array, masses: Floats) -> Floats:
    return np.asarray(np.bincount(np.searchsorted(edges, places), masses, len(edges) + 1), float)
