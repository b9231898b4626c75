"""Checks the data of a selection, and codes its target and groups."""

from dataclasses import dataclass
from typing import Any

import narwhals as nw
import numpy as np
from scipy import sparse
from sklearn.utils import column_or_1d

from prl_rs import _checks
from prl_rs._data import containers
from prl_rs._data.cells import Cells, from_array, from_series, stray_cell
from prl_rs._data.rows import groups_of, weights_of
from prl_rs._data.schema import Column, Schema, as_table
from prl_rs._data.source import Source
from prl_rs._tasks.classes import ClassTarget
from prl_rs._types import Array, Data, Floats
from prl_rs._warnings import warn

#: Whole numbers are classes if there are at most this many, each seen about this often.
_MOST_CLASSES, _LEAST_REPEATS = 20, 3
MAX_GROUPS = 10_000


@dataclass(frozen=True)
class Target:
    """Measurements, or with `classes` their codes."""

    values: Array
    weights: Floats
    classes: Array | None

    @classmethod
    def read(cls, y: Any, sample_weight: Any, task: Any, n_rows: int) -> "Target":
        task = _checks.choice("task", task, ("auto", "regression", "classification"))
        if y is None:
            raise ValueError("this estimator requires y to be passed, but the target y is None")
        y = containers.readable(y)
        if nw.dependencies.is_into_series(y):
            cells = from_series(nw.from_native(y, series_only=True), "y")
        else:
            cells = from_array(column_or_1d(np.asarray(containers.as_array(y)), warn=True), "y")
        if len(cells.values) != n_rows:
            raise ValueError(f"X has {n_rows} rows but y has {len(cells.values)}")
        weights = weights_of(sample_weight, n_rows)
        numeric = cells.kind == "number" or (cells.kind == "boolean" and task == "regression")
        if task == "regression" and not numeric:
            raise ValueError(f'task="regression" needs numbers, but y holds {cells.kind} values')
        if task == "auto" and cells.kind == "text" and (stray := stray_cell(cells.values)):
            raise ValueError(
                f"y is mostly numbers but is stored as text: row {stray.row} holds "
                f"{stray.value!r}. "
                'Convert it to numbers, or pass task="classification"'
            )
        if numeric and task != "classification":
            values = np.array(cells.values, dtype=np.float64)
            if not np.isfinite(values).all():
                raise ValueError(
                    f"y is missing (NaN) or infinite in row {np.argmin(np.isfinite(values))}"
                )
            if task == "regression" or not (cells.declared or _are_classes(values, weights)):
                return cls(values, weights, None)
            if not cells.declared:
                _warn_unless_codes(np.unique(values[weights > 0]))
        targets = ClassTarget.read(y, weights, n_rows)
        return cls(targets.codes, weights, targets.task.labels)

    def observed(self, matrix: Any, groups: Array) -> Data:
        """This target beside a matrix of numbers, each column a feature, and each row's group."""
        target: Data
        if self.classes is None:
            target = {"values": self.values}
        else:
            target = {"codes": self.values, "n_classes": len(self.classes)}
        return {
            "table": as_table(matrix),
            "n_categories": np.zeros(matrix.shape[1], dtype=np.uint32),
            "features": np.arange(matrix.shape[1], dtype=np.uint32),
            "target": target,
            "weights": self.weights,
            "groups": groups,
        }


def _are_classes(values: Floats, weights: Floats) -> bool:
    kept = values[weights > 0]
    count, rows = len(np.unique(kept)), max(len(kept), weights.sum())
    few = count == 2 or (2 < count <= _MOST_CLASSES and rows >= _LEAST_REPEATS * count)
    return bool(few and (kept % 1 == 0).all())


def _warn_unless_codes(levels: Floats) -> None:
    if len(levels) > 2 and (levels[0] not in (0, 1) or (np.diff(levels) != 1).any()):
        warn(
            f"the target's {len(levels)} values from {levels[0]:g} to {levels[-1]:g} are taken as "
            "classes; if they are amounts, set the task to regression"
        )


def numbers(source: Source) -> Any:
    """X as finite floats; booleans count as 0 and 1, and dates as days."""
    names = source.labels
    schema = Schema(tuple(Column(name, "number") for name in names), named=False)
    if source.is_numeric_array:
        matrix = schema.finite(source.array)
    else:
        columns = list(map(_as_numbers, source.cells(names), names))
        matrix = schema.finite(np.array(columns).T)
    # A sum of finite values may overflow, but is then infinite and not NaN.
    with np.errstate(over="ignore"):
        gaps = np.isnan(abs(matrix).sum(axis=0) if sparse.issparse(matrix) else matrix.max(axis=0))
    if gaps.any():
        raise ValueError(
            f"column {names[np.argmax(gaps)]!r} has missing values (NaN): least squares cannot "
            "take that; fill the column, or drop it"
        )
    return matrix


def _as_numbers(cells: Cells, name: str) -> Floats:
    if cells.kind not in ("text", "label") and not cells.declared:
        return np.array(cells.values, dtype=np.float64)
    labels = cells.labels()
    first = next((label for label in labels if label is not None), None)
    example = stray.value if (stray := stray_cell(labels)) else first
    raise ValueError(
        f"column {name!r} holds text or categories, such as {example!r}: least squares cannot "
        "take that; encode the column, or drop it"
    )


def group_codes(groups: Any, weights: Floats) -> tuple[Array | None, Array]:
    """The groups that have weight, and each row's code among them."""
    if groups is None:
        return None, np.zeros(len(weights), dtype=np.uint32)
    names, codes = groups_of(groups, weights > 0)
    if len(names) > MAX_GROUPS:
        raise ValueError(f"there are {len(names):,} groups; at most {MAX_GROUPS:,} are supported")
    return names, codes
