"""The sample of a Dask frame that comes to the client."""

from collections import Counter
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import narwhals as nw
import numpy as np

from prl_rs._data.numbers import checked_numbers
from prl_rs._data.partitions import Rows, joined
from prl_rs._data.targets import MAX_CLASSES, checked_labels, checked_weights, distinct
from prl_rs._types import Array, Floats

#: About as many rows as the search of a table in memory takes,
MOST_ROWS = 130_000
#: or fewer if they would have more cells than this.
MOST_CELLS = 30_000_000


@dataclass(frozen=True)
class Census:
    #: Those with a weight.
    n_rows: int
    #: The weight of each class. A numeric target has the one class None.
    totals: dict[Any, float]
    has_classes: bool
    sample_size: int

    @property
    def fits_in_sample(self) -> bool:
        return self.n_rows <= self.sample_size


def census(rows: Rows, has_classes: bool) -> Census:
    """Reads only the targets and the weights."""
    answers = Rows(None, rows.y, rows.sample_weight)
    n_rows, totals = 0, Counter[Any]()
    for count, own in answers.gather(partial(_count, has_classes)):
        n_rows += count
        totals.update(own)
    if not n_rows:
        raise ValueError("X is empty: it has no row with a weight")
    size = min(MOST_ROWS, MOST_CELLS // max(len(rows.X.columns), 1))
    return Census(n_rows, dict(totals), has_classes, size)


def draw(rows: Rows, census: Census) -> Rows:
    """In pandas. Each class gets an equal share, and weights make up for the rows left out."""
    sample = joined(rows.gather(partial(_drawn, census)))
    if census.fits_in_sample:
        return sample
    # The total of each class is known, and need not be left to chance.
    strata, codes, weights = _strata(sample, census.has_classes)
    totals = np.array([census.totals[stratum] for stratum in strata])
    return replace(sample, sample_weight=weights * (totals / np.bincount(codes, weights))[codes])


def _strata(part: Rows, has_classes: bool) -> tuple[list[Any], Array, Floats]:
    """The classes, and each row's position among them and its weight."""
    n_rows = len(part.y)
    weights = checked_weights(part.sample_weight, n_rows)
    if not has_classes:
        checked_numbers(part.y, n_rows)
        return [None], np.zeros(n_rows, dtype=np.intp), weights
    classes, codes = distinct(checked_labels(part.y, n_rows))
    if len(classes) > MAX_CLASSES:
        raise ValueError(f"y has over {MAX_CLASSES:,} classes, which is the most that is supported")
    return classes.tolist(), codes, weights


def _count(has_classes: bool, part: Rows) -> tuple[int, dict[Any, float]]:
    strata, codes, weights = _strata(part, has_classes)
    totals = zip(strata, np.bincount(codes, weights).tolist(), strict=True)
    return int(np.count_nonzero(weights)), {stratum: total for stratum, total in totals if total}


def _drawn(census: Census, part: Rows) -> Rows:
    pandas = nw.dependencies.get_pandas()
    strata, codes, weights = _strata(part, census.has_classes)
    chances = (weights > 0).astype(float)
    if not census.fits_in_sample:
        totals = np.array([census.totals.get(stratum, np.inf) for stratum in strata])
        chances = np.minimum(census.sample_size / len(census.totals) * weights / totals[codes], 1)
    # The seed follows from the rows, so that any worker, and any retry, draws the same.
    hashes = (pandas.util.hash_pandas_object(own) for own in (part.y, part.X.head(1)))
    rng = np.random.default_rng([int(own.to_numpy().sum()) for own in hashes])
    kept = np.flatnonzero(rng.random(len(chances)) < chances)
    drawn = replace(part, **{name: own.iloc[kept] for name, own in part.given().items()})
    return replace(drawn, sample_weight=pandas.Series(weights[kept] / chances[kept]))
