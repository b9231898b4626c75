"""Which rows `fit` holds out, so that its score is that of new cases, and that score in words."""

from typing import Any

import numpy as np
from sklearn.model_selection import GroupShuffleSplit, TimeSeriesSplit
from sklearn.utils import resample

from prl_rs._cli.data import Dataset
from prl_rs._model.evaluation import Scored
from prl_rs._review.figures import measured
from prl_rs._types import Array

_TIME_SPLITS = 5
#: So many groups or times are left to validate on.
_LEAST_LEFT = 3
#: The score of a class that the held-out rows have and the others lack.
_NEVER = -1e3


def rows(data: Dataset, share: float, seed: int, classes: Array | None) -> Array:
    """The latest times, or else whole groups, or else a share of each class."""
    held, seed = np.zeros(len(data.y), dtype=bool), seed % 2**32
    units = data.groups if data.times is None else data.times
    if units is None:
        strata = held.astype(int) if classes is None else np.unique(classes, return_inverse=True)[1]
        # Every class keeps a row to learn from.
        spare = np.delete(np.arange(len(held)), np.unique(strata, return_index=True)[1])
        if count := min(int(share * len(held)), len(spare)):
            drawn = {"replace": False, "stratify": strata[spare], "random_state": seed}
            held[resample(spare, n_samples=count, **drawn)] = True
        return held
    distinct, counts = np.unique(units, return_counts=True)
    if not share or len(distinct) <= _LEAST_LEFT:
        return held
    if data.times is not None:
        n_from = counts[::-1].cumsum()[::-1][_LEAST_LEFT:]
        return np.asarray(
            units >= distinct[_LEAST_LEFT + np.abs(n_from - share * len(held)).argmin()]
        )
    count = int(np.clip(round(share * len(distinct)), 1, len(distinct) - _LEAST_LEFT))
    _, chosen = next(
        GroupShuffleSplit(1, test_size=count, random_state=seed).split(held, None, units)
    )
    held[chosen] = True
    return held


def forward_splits(times: Array, used: Array, count: int | None) -> list[tuple[Array, Array]]:
    """Each learns from the past and is judged on what follows. Rows of one time stay together."""
    distinct = np.unique(times[used])
    if len(distinct) < _LEAST_LEFT:
        raise ValueError(f"--time needs three different times, but has {len(distinct)}")
    splitter = TimeSeriesSplit(min(count or _TIME_SPLITS, len(distinct) - 1))

    def at(positions: Array) -> Array:
        return np.flatnonzero(used & np.isin(times, distinct[positions]))

    return [(at(past), at(future)) for past, future in splitter.split(distinct)]


def report(trial: Any, final: Any, data: Dataset, held: Array) -> list[str]:
    """A sentence for each main measure of the `trial`, in the terms of the `final` model."""
    where = f"{held.sum():,} rows"
    if data.times is not None:
        where = f"the latest {where}"
    elif data.groups is not None:
        where += f" of {len(np.unique(data.groups[held])):,} other groups"
    held = held & (data.weights > 0)
    X = data.X.filter(held) if hasattr(data.X, "filter") else data.X[held]
    offset = None if data.offset is None else data.offset[held]
    if trial._model.task.has_baseline:
        # The baseline is a part of what is judged.
        final = trial
    labels = final._model.task.labels
    scores = np.full((held.sum(), len(labels)), _NEVER)
    scores[:, np.isin(labels, trial._model.task.labels)] = trial._scores(X, offset)
    target = final._known_target(data.y[held], data.weights[held], len(scores))
    evaluation = target.evaluate(Scored(scores, trial._model.offsets(offset, len(scores))))
    lines: list[str] = []
    for measure in evaluation.measures(evaluation.masses):
        value, baseline = measured(measure)
        if measure.guess is not None and value:
            beside = f" (always guessing {measure.guess}: {baseline})" if measure.guess else ""
            lines.append(
                f"Held-out {measure.name} {value}{'' if lines else f' on {where}'}{beside}."
            )
    return lines
