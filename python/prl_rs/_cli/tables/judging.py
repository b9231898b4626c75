"""Reads a whole file as a fitted model knows its columns, with the targets to judge it by."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from prl_rs._cli.data import Dataset, Roles
from prl_rs._cli.reading import DataFile
from prl_rs._cli.tables import files, scoring, training
from prl_rs._data.schema import Schema
from prl_rs._model.model import Offset
from prl_rs._types import Array


def read(
    file: DataFile, schema: Schema, roles: Roles, offset: Offset | None, others: Sequence[str]
) -> tuple[Dataset, dict[str, Array]]:
    """With the cells of the `others`, which are columns that the model does not know."""
    if offset:
        roles = replace(roles, offset=offset.columns or (), is_exposure=offset.is_exposure)
    batch = files.whole(file, [*schema.names, *roles.named, *others])
    ((table, X, _),) = scoring.encoded([batch], file, schema)
    cells = {name: training.labels(table, name).to_pylist() for name in others}
    arrays = {name: np.fromiter(own, dtype=object) for name, own in cells.items()}
    return training.dataset(table, X, roles), arrays
