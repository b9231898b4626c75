"""What is known of the rows besides their answers: groups, offsets, and what weights mean."""

from typing import Any

import narwhals as nw
import numpy as np

from prl_rs import _checks, _records
from prl_rs._data import containers
from prl_rs._data.cells import is_missing
from prl_rs._data.numbers import Numbers
from prl_rs._data.rankings import aligned, as_matrix
from prl_rs._data.targets import Answers, as_labels, distinct
from prl_rs._types import Array, Floats

WEIGHT_KINDS = ("auto", "count", "relative")
#: Squares and sums of larger values could overflow.
_LARGEST_OFFSET = 1e100


def facts(answers: Answers, weight_kind: Any, groups: Any, offset: Any) -> _records.RowFacts:
    weights = answers.weights
    offsets = (
        None if offset is None else offsets_of(offset, len(weights), answers.classes, weights > 0)
    )
    if offsets is not None and isinstance(answers, Numbers):
        answers.chosen_loss.check_offsets(offsets[:, 0], weights > 0)
    kind: Any = _checks.choice("weight_kind", weight_kind, WEIGHT_KINDS)
    return {
        "n_labels": len(answers.classes),
        "weights": weights,
        "sample_weights": answers.sample_weights,
        "weight_kind": kind,
        "groups": None if groups is None else group_codes(groups, weights > 0),
        "offsets": None if offsets is None else offsets.ravel(),
    }


def group_codes(groups: Any, kept: Array) -> Array:
    """Each label's place among those of the `kept` rows, so the order of rows has no say."""
    labels = as_labels(groups)
    if labels.shape not in (kept.shape, (len(kept), 1)):
        raise ValueError(f"groups has shape {labels.shape}, but there are {len(kept)} rows")
    labels = labels.ravel()
    missing = [is_missing(x) for x in labels] if labels.dtype == object else labels != labels
    if np.any(missing):
        raise ValueError(f"groups is missing in row {np.argmax(missing)}")
    names, kept_codes = distinct(labels[kept])
    if len(names) < 2:
        raise ValueError(f"groups has only one group, {names.tolist()[0]!r}; two are needed")
    codes = np.zeros(len(kept), dtype=np.uint32)
    codes[kept] = kept_codes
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
