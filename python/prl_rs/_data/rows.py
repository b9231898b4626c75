"""What is known of the rows besides their targets: weights, groups and offsets."""

from typing import Any

import narwhals as nw
import numpy as np

from prl_rs._data import containers
from prl_rs._data.cells import is_missing
from prl_rs._data.labels import as_labels, distinct
from prl_rs._data.matrices import aligned, as_matrix
from prl_rs._types import Array, Floats

#: Squares and sums of larger values could overflow.
_LARGEST_OFFSET = 1e100


def weights_of(sample_weight: Any, n_rows: int, name: str = "sample_weight") -> Floats:
    weights = checked_weights(sample_weight, n_rows, name)
    if sample_weight is not None and weights.max(initial=0) < 1e-200:
        raise ValueError("all sample weights are zero; at least one weight must be positive")
    return weights


def checked_weights(sample_weight: Any, n_rows: int, name: str = "sample_weight") -> Floats:
    """Of some of the rows, which may all have the weight 0."""
    if sample_weight is None:
        return np.ones(n_rows)
    weights = np.array(np.asarray(containers.as_array(sample_weight)), dtype=np.float64)
    if weights.ndim == 0:
        weights = np.full(n_rows, weights)
    if weights.shape != (n_rows,):
        raise ValueError(f"{name} has shape {weights.shape}, but there are {n_rows} rows")
    if (bad := ~((weights >= 0) & (weights <= 1e200))).any():
        row = np.argmax(bad)
        raise ValueError(f"{name} must be from 0 to 1e200, but row {row} has {weights[row]}")
    return weights


def groups_of(groups: Any, kept: Array) -> tuple[Array, Array]:
    """The groups of the `kept` rows in sorted order, and each row's place among them."""
    labels = as_labels(groups)
    if labels.shape not in (kept.shape, (len(kept), 1)):
        raise ValueError(f"groups has shape {labels.shape}, but there are {len(kept)} rows")
    labels = labels.ravel()
    missing = [is_missing(x) for x in labels] if labels.dtype == object else labels != labels
    if np.any(missing):
        raise ValueError(f"groups is missing in row {np.argmax(missing)}")
    codes = np.zeros(len(kept), dtype=np.uint32)
    names, codes[kept] = distinct(labels[kept])
    return names, codes


def group_codes(groups: Any, kept: Array) -> Array:
    """For validation, which holds out whole groups."""
    names, codes = groups_of(groups, kept)
    if len(names) < 2:
        raise ValueError(f"groups has only one group, {names.tolist()[0]!r}; two are needed")
    return codes


def offsets_of(offset: Any, n_rows: int, labels: Array, kept: Array | None = None) -> Floats:
    """What is added to the score of each of `labels`, in each row.

    One number a row goes to the only score, or to the second of two. One number is for all rows.
    Rows that are not `kept` get 0, whatever they have.
    """
    offset = containers.as_array(offset)
    if not nw.dependencies.is_into_dataframe(offset):
        offset = np.asanyarray(offset)
        if offset.ndim == 0:
            offset = np.full((n_rows, 1 if len(labels) <= 2 else len(labels)), offset)
        elif offset.ndim == 1:
            offset = offset[:, None]
    table, names = as_matrix(offset, "offset")
    if len(table) != n_rows or table.shape[1] not in offset_widths(labels):
        needed = (
            "one number" if len(labels) <= 2 else f"one number for each of {len(labels)} labels"
        )
        raise ValueError(
            f"offset must have {needed} in each of {n_rows} rows, but has shape {table.shape}"
        )
    if kept is not None:
        table = np.where(kept[:, None], table, 0.0)
    if (bad := ~(np.abs(table) <= _LARGEST_OFFSET)).any():
        row, column = np.argwhere(bad)[0]
        raise ValueError(f"offset must be finite, but row {row} has {table[row, column]}")
    label_names = [str(label) for label in labels]
    if names is not None and sorted(names) == sorted(label_names):
        table = aligned(table, names, label_names)
    offsets = np.zeros((n_rows, len(labels)))
    offsets[:, -table.shape[1] :] = table
    return offsets


def offset_widths(labels: Array) -> tuple[int, ...]:
    return (1, 2) if len(labels) == 2 else (len(labels),)
