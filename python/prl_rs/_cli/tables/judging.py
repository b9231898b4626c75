"""Reads a whole file as a fitted model knows its columns, with the targets to judge it by."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa

from prl_rs._cli.data import Dataset, Roles
from prl_rs._cli.reading import DataFile
from prl_rs._cli.tables import scoring, training, typed, values
from prl_rs._cli.tables.batch import Batch
from prl_rs._cli.tables.typed import Columns
from prl_rs._data.schema import Schema
from prl_rs._model.model import Offset
from prl_rs._types import Array


def read(
    file: DataFile, schema: Schema, roles: Roles, offset: Offset | None, others: Sequence[str]
) -> tuple[Dataset, dict[str, Array]]:
    """With the cells of the `others`, which are columns that the model does not know."""
    if roles.target is None:
        raise ValueError("--target must name the column to predict")
    added = (offset.columns or ()) if offset else ()
    kept = list(dict.fromkeys([*roles.apart, *others, *added]))
    parts = list(scoring.rows(file, schema, kept, None))
    if not parts:
        raise ValueError(f"{file} has a header but no rows")
    X = pa.concat_tables((part.X for part in parts), promote_options="permissive")
    apart = pa.concat_tables(pa.table(list(part.kept), names=kept) for part in parts)
    reading, *_ = file.readings()
    table = Columns(Batch(apart, np.arange(1, len(X) + 1), "row"), reading)
    y, _ = training.target_of(table, roles.target, roles.target_kind)
    weights = np.ones(len(y)) if roles.weight is None else training.weights_of(table, roles.weight)
    data = Dataset(
        X,
        y,
        weights=weights,
        groups=None if roles.group is None else training.groups_of(table, roles.group),
        offset=training.offsets_of(table, added, offset.is_exposure, weights) if offset else None,
    )
    return data, {name: _labels(table, name) for name in others}


def _labels(table: Columns, name: str) -> Array:
    cells = table.cells(name)
    if table.is_text and values.kind_of(cells, table.file.flags) == "number":
        cells = table.converted(name, "number")
    return np.fromiter(typed.decoded(cells).to_pylist(), dtype=object)
