"""How the scores move with one column while the others stay as they are: partial dependence."""

from collections import Counter
from dataclasses import dataclass
from typing import Any

import numpy as np
from msgspec.structs import replace
from scipy import sparse

from prl_rs._data import anonymity
from prl_rs._data.schema import NUMERIC_KINDS, Column, Encoded, sorted_labels
from prl_rs._model.conditions import Interval
from prl_rs._model.model import Model
from prl_rs._model.terms import Product
from prl_rs._types import Array, Floats

#: Of the rows, on which the other columns are averaged over.
_MOST_ROWS = 1000
_MOST_CELLS = 10_000_000
_GRID = 60
_MOST_CATEGORIES = 30
#: This share of the rows at each end is left out of a curve, unless a rule's threshold lies there.
_TAIL = 0.005


@dataclass(frozen=True)
class Grid:
    """The values at which a column's effect is shown."""

    position: int
    #: Ordinary numbers or dates, in rising order.
    numbers: Floats
    #: Categories or special values, and None for a missing value.
    labels: tuple[Any, ...]
    #: The share of the rows that has each of the labels.
    shares: Floats
    #: The ordinary numbers of the rows, and their masses.
    seen: Floats
    seen_masses: Floats


def grid_of(model: Model, encoded: Encoded, position: int, masses: Floats) -> Grid:
    column, cells = model.schema.columns[position], encoded.cells[position]
    is_ordinary = np.zeros(len(cells), dtype=bool)
    if column.kind in NUMERIC_KINDS:
        is_ordinary = np.isfinite(cells) & ~np.isin(
            cells, np.array(column.special_values, cells.dtype)
        )
    totals = dict.fromkeys(column.categories, 0.0)
    for cell, mass in zip(cells[~is_ordinary], masses[~is_ordinary], strict=True):
        label = column.value(cell)
        totals[label] = totals.get(label, 0.0) + mass
    shown = {*column.categories, *column.special_values}
    shown |= anonymity.nameable(Counter(cells[~is_ordinary & (masses > 0)].tolist()))
    # What the rules name matters most, and then what is common.
    chosen = [label for label in totals if label in shown]
    chosen = sorted(chosen, key=lambda label: (label not in column.categories, -totals[label]))
    chosen = chosen[:_MOST_CATEGORIES]
    ordered = [level for level in column.levels if level in chosen]
    ordered += [label for label in sorted_labels(chosen) if label not in ordered]
    labels = (*ordered, *([None] if None in totals else []))
    seen = cells[is_ordinary].astype(float)
    shares = np.array([totals[label] for label in labels])
    numbers = _numbers(model, position, seen)
    return Grid(position, numbers, labels, shares, seen, masses[is_ordinary])


def along(model: Model, grid: Grid, matrix: Any, masses: Floats, threads: int) -> Floats:
    """The mean change of the scores if all rows had each of the grid's numbers, and then labels.

    The scores are those of `decision_function`, on the last axis if there are several.
    """
    rules = tuple(rule for rule in model.terms if grid.position in rule.feature.columns)
    model, column = replace(model, terms=rules), model.schema.columns[grid.position]
    rows = _some_rows(matrix, masses)
    weights = masses[rows] / masses[rows].sum()
    table = matrix[rows].toarray() if sparse.issparse(matrix) else matrix[rows]
    table = np.array(table, dtype=np.float64, order="F")
    as_they_are = weights @ model.scores(table, threads)
    changes = []
    for value in [*grid.numbers.tolist(), *grid.labels]:
        _fill(table, grid.position, column, value)
        changes.append(weights @ model.scores(table, threads) - as_they_are)
    return model.task.decision_function(np.array(changes))


def _numbers(model: Model, position: int, seen: Floats) -> Floats:
    """An even grid, with both sides of each threshold so that a step is drawn as one."""
    if not seen.size:
        return seen
    corners = []
    for feature in (rule.feature for rule in model.terms):
        if isinstance(feature, Product) and (tests := feature.tests_on(position)):
            corners += [end for ramp in tests.ramps for end in (ramp.zero, ramp.one)]
            for test in tests.conditions:
                if isinstance(test, Interval):
                    corners += [end.value for end in (test.low, test.high) if end]
    tails = np.quantile(seen, [_TAIL, 1 - _TAIL])
    low, high = np.clip(tails, *anonymity.inner_range(seen)).tolist()
    margin = 0.05 * (high - low) or 1.0
    low = min([low, *(corner - margin for corner in corners)])
    high = max([high, *(corner + margin for corner in corners)])
    sides = [np.nextafter(corners, way) for way in (-np.inf, np.inf)]
    even = np.linspace(max(low, seen.min()), min(high, seen.max()), _GRID)
    numbers = np.unique(np.concatenate([even, corners, *sides]))
    special_values = model.schema.columns[position].special_values
    are_shown = (even[0] <= numbers) & (numbers <= even[-1]) & ~np.isin(numbers, special_values)
    return np.asarray(numbers[are_shown])


def _some_rows(matrix: Any, masses: Floats) -> Array:
    rows = np.flatnonzero(masses)
    count = max(1, min(_MOST_ROWS, _MOST_CELLS // matrix.shape[1]))
    return rows if len(rows) <= count else np.random.default_rng(0).choice(rows, count, False)


def _fill(table: Floats, position: int, column: Column, value: Any) -> None:
    """Gives every row of an encoded matrix this value."""
    labels = column.coded_labels
    code = np.nan if value is None else labels.index(value) if value in labels else -1
    if column.kind not in NUMERIC_KINDS or value is None:
        table[:, position] = code
    else:
        table[:, position] = np.inf if value in labels else value
    if column.shadow is not None:
        table[:, column.shadow] = code
