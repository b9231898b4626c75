"""What a model remembers of its training rows, so that later rows can be compared with them."""

from typing import Annotated

import numpy as np
from msgspec import Meta
from msgspec.structs import replace

from prl_rs._data import anonymity
from prl_rs._model.target import Target
from prl_rs._model.task import Task
from prl_rs._record import Count, Finite, Record
from prl_rs._types import Array, Floats

#: As is usual for the population stability index.
_BANDS = 10
#: Scores that differ by less than this share of their size differ by rounding alone.
_ROUNDING = 1e-9


class ScoreBands(Record, frozen=True):
    """How rows are spread over the `positions` of their scores."""

    edges: tuple[Finite, ...]
    shares: tuple[Annotated[float, Meta(ge=0, le=1.001)], ...]

    @classmethod
    def of(cls, task: Task, scores: Floats, masses: Floats) -> "ScoreBands":
        places = positions(task, scores)
        if task.direction is not None:
            edges = even_edges(places[masses > 0], masses[masses > 0], _BANDS)
        else:
            edges = np.arange(0.5, len(task.labels) - 1, dtype=np.float64)
        return cls(tuple(edges.tolist()), tuple(_shares(edges, places, masses).tolist()))

    def shares_of(self, task: Task, scores: Floats, masses: Floats) -> Floats:
        """Those of other rows."""
        return _shares(np.array(self.edges), positions(task, scores), masses)


class Figures(Record, omit_defaults=True, frozen=True):
    """Of one line of a model by column. None is not known, or rests on too few rows."""

    share: Finite
    #: The mean outcome of its rows, or the share among them of the class at `leading`.
    observed: Finite | None = None
    leading: Count | None = None
    #: The 95% interval of its weight.
    lower: Finite | None = None
    upper: Finite | None = None

    def with_bounds_of(self, other: "Figures | None") -> "Figures":
        return self if other is None else replace(self, lower=other.lower, upper=other.upper)


class BlockFigures(Record, omit_defaults=True, frozen=True):
    base: Count
    #: One for each band.
    figures: tuple[Figures, ...]
    #: The common categories that no term names.
    others: tuple[str, ...] = ()


class Total(Record, frozen=True):
    """The rows whose terms add up to so many points."""

    points: int
    n_rows: Count
    observed: Finite | None


class TableFigures(Record, omit_defaults=True, frozen=True):
    """In the order of `blocks_of` and of `joint_terms`."""

    blocks: tuple[BlockFigures, ...]
    joint: tuple[Figures, ...]
    totals: tuple[Total, ...] = ()


class Profile(Record, omit_defaults=True, frozen=True):
    #: Those with a weight.
    n_rows: Count
    #: The share of each class, or the mean of a numeric target.
    base_rates: tuple[Finite, ...]
    #: Of the scores without any offset. None once rules have been cut off.
    bands: ScoreBands | None
    #: Whether the figures are those of a sample of the rows.
    is_estimate: bool = False
    #: Whether the rows came in groups, and their column if the command line was told so.
    has_groups: bool = False
    group_column: str | None = None
    target_name: str | None = None
    #: None once rules have been cut off.
    table: TableFigures | None = None

    def describes(self, scores: Floats, target: Target) -> bool:
        """Whether rows with these scores, without offsets, are the training rows, in any order."""
        masses = target.masses
        if np.count_nonzero(masses) != self.n_rows or self.is_estimate:
            return bool(np.count_nonzero(masses) == self.n_rows)
        then, now = [*self.base_rates], [*target.base_rates]
        if self.bands is not None:
            then += self.bands.shares
            now += self.bands.shares_of(target.task, scores, masses).tolist()
        return bool(np.allclose(then, now, rtol=_ROUNDING, atol=_ROUNDING))


def positions(task: Task, scores: Floats) -> Array:
    """One number a row: the score that decides, or where there are several, the leading one."""
    return np.asarray(scores.argmax(axis=1) if task.direction is None else scores @ task.direction)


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
