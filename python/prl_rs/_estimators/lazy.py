"""Predictions for a Dask frame, which are worked out only when they are asked for."""

from collections.abc import Callable
from functools import partial
from typing import Any

import narwhals as nw
import numpy as np

from prl_rs._data.partitions import Arguments, joined
from prl_rs._data.rows import checked_weights
from prl_rs._model.model import Model
from prl_rs._types import Array, Floats


def predictions(model: Model, rows: Arguments, of_scores: Callable[[Floats], Array]) -> Any:
    """A series with the index of X, or a frame with a column for each class."""
    pandas = nw.dependencies.get_pandas()
    rows.check()
    if not model.carries_offset:
        model.check_offset(rows.offset)
    # Wrong columns are refused now, not on a worker.
    model.schema.source(pandas.DataFrame(index=[0], columns=rows.X.columns))
    of_partition = partial(_of_partition, model, of_scores)
    meta = of_partition(Arguments(pandas.DataFrame(index=rows.X._meta.index)))
    return rows.lazily(of_partition, meta)


def beside_targets(model: Model, rows: Arguments) -> Arguments:
    """In memory, with the predictions in place of X."""
    rows.check()
    return joined(rows.gather(partial(_predicted_part, model)))


def _predicted_part(model: Model, part: Arguments) -> Arguments:
    weights = checked_weights(part.sample_weight, len(part.X))
    offsets = model.offsets(model.offset_in(part.X, part.offset, weights), len(weights), weights)
    predicted = _of_partition(model, model.task.predict, Arguments(part.X, offset=offsets))
    return Arguments(predicted, part.y, part.sample_weight)


def _of_partition(model: Model, of_scores: Callable[[Floats], Array], part: Arguments) -> Any:
    pandas, index = nw.dependencies.get_pandas(), part.X.index
    scores = np.empty((0, len(model.bias)))
    if len(index):
        scores = model.with_offset(
            model.scores(model.encode(part.X), threads=1), model.offset_in(part.X, part.offset)
        )
    values, labels = of_scores(scores), model.task.classes.tolist()
    if values.ndim == 1:
        # Without rows, objects have no type that Parquet could take.
        is_text = values.dtype.kind in "OU" and all(isinstance(label, str) for label in labels)
        return pandas.Series(values, index, "string" if is_text else None, "prediction")
    # Dask would take a list of booleans for a choice of rows.
    names = [str(label) if isinstance(label, bool) else label for label in labels]
    return pandas.DataFrame(values, index, columns=names)
