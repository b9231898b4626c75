"""Checks the data of a selection, and codes it for a least-squares payoff."""

import warnings
from dataclasses import dataclass
from typing import Any

import narwhals as nw
import numpy as np
from scipy import sparse
from sklearn.utils import column_or_1d

from prl_rs import _cells, _checks, _targets
from prl_rs._schema import Column, Schema
from prl_rs._source import Source
from prl_rs._types import Array, Floats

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
        if nw.dependencies.is_into_series(y):
            cells = _cells.from_series(nw.from_native(y, series_only=True), "y")
        else:
            cells = _cells.from_array(column_or_1d(np.asarray(y), warn=True), "y")
        if len(cells.values) != n_rows:
            raise ValueError(f"X has {n_rows} rows but y has {len(cells.values)}")
        weights = _targets.weights_of(sample_weight, n_rows)
        numeric = cells.kind == "number" or (cells.kind == "boolean" and task == "regression")
        if task == "regression" and not numeric:
            raise ValueError(f'task="regression" needs numbers, but y holds {cells.kind} values')
        if task == "auto" and cells.kind == "text" and (stray := _cells.stray_cell(cells.values)):
            raise ValueError(
                f"y is mostly numbers but is stored as text: row {stray[0]} holds {stray[1]!r}. "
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
        targets = _targets.Targets.read(y, weights, None, n_rows)
        return cls(targets.codes, weights, targets.classes)

    def for_core(self) -> Any:
        return self.values if self.classes is None else (self.values, len(self.classes))


def _are_classes(values: Floats, weights: Floats) -> bool:
    kept = values[weights > 0]
    count, rows = len(np.unique(kept)), max(len(kept), weights.sum())
    few = count == 2 or (2 < count <= _MOST_CLASSES and rows >= _LEAST_REPEATS * count)
    return bool(few and (kept % 1 == 0).all())


def _warn_unless_codes(levels: Floats) -> None:
    if len(levels) > 2 and (levels[0] not in (0, 1) or (np.diff(levels) != 1).any()):
        warnings.warn(
            f"the target's {len(levels)} values from {levels[0]:g} to {levels[-1]:g} are taken as "
            "classes; if they are amounts, set the task to regression",
            UserWarning,
            stacklevel=4,
        )


def numbers(source: Source) -> Any:
    """X as finite floats; booleans count as 0 and 1, and dates as days."""
    names = source.labels
    advice = "least squares cannot take that; {} the column, or drop it"
    if source.is_numeric_array:
        matrix = Schema(tuple(Column(name, "number") for name in names), False).finite(source.array)
    else:
        all_cells = list(source.cells(names))
        for name, cells in zip(names, all_cells, strict=True):
            if cells.kind in ("text", "label") or cells.declared:
                stray = _cells.stray_cell(cells.labels())
                cell = (
                    stray[1] if stray else next((x for x in cells.labels() if x is not None), None)
                )
                raise ValueError(
                    f"column {name!r} holds text or categories, such as {cell!r}: "
                    + advice.format("encode")
                )
        columns = (Column(name, "number") for name in names)
        stacked = np.array([np.array(cells.values, dtype=np.float64) for cells in all_cells]).T
        matrix = Schema(tuple(columns), False).finite(stacked)
    # A sum of finite values may overflow, but is then infinite and not NaN.
    with np.errstate(over="ignore"):
        gaps = np.isnan(abs(matrix).sum(axis=0) if sparse.issparse(matrix) else matrix.max(axis=0))
    if gaps.any():
        raise ValueError(
            f"column {names[np.argmax(gaps)]!r} has missing values (NaN): " + advice.format("fill")
        )
    return matrix


def group_codes(groups: Any, weights: Floats) -> tuple[Array | None, Array]:
    """The groups that have weight, and each row's code among them."""
    codes = np.zeros(len(weights), dtype=np.uint32)
    if groups is None:
        return None, codes
    labels = _targets.as_labels(groups)
    if labels.shape != weights.shape:
        raise ValueError(f"groups has shape {labels.shape}, but X has {len(weights)} rows")
    if any(missing := [_cells.is_missing(label) for label in labels.tolist()]):
        raise ValueError(f"groups is missing in row {missing.index(True)}")
    names, codes[weights > 0] = _targets.distinct(labels[weights > 0])
    if len(names) > MAX_GROUPS:
        raise ValueError(f"there are {len(names):,} groups; at most {MAX_GROUPS:,} are supported")
    return names, codes
