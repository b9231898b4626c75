"""A model's loss and gradients on all partitions: what each worker adds up, and their sum."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import msgspec
import numpy as np

from prl_rs import _core
from prl_rs import _jobs as jobs
from prl_rs._data.partitions import Arguments
from prl_rs._data.rows import checked_weights
from prl_rs._data.schema import Schema, as_table
from prl_rs._data.source import Source
from prl_rs._fit.problem import core_labels, offsets_for
from prl_rs._model.target import Target
from prl_rs._model.terms import Custom, Feature
from prl_rs._types import Data, Floats


def visit(rows: Arguments, schema: Schema, sample: Target, model: Data, scale: Data) -> Data:
    """One pass, over just the columns that the model reads."""
    features = msgspec.convert(model["features"], list[Feature])
    if any(isinstance(feature, Custom) for feature in features):
        raise ValueError("a generator that is written in Python cannot learn from a Dask frame")
    used = sorted({schema.owner(column) for feature in features for column in feature.columns})
    X = rows.X[list(rows.X.columns[used])] if used else None
    work = _Work(schema, used, sample.reader_of_partitions(), model, scale)
    found = list(filter(None, replace(rows, X=X, groups=None).gather(work.on)))
    masses = [mass for mass, _ in found]
    return {
        name: np.average([slopes[name] for _, slopes in found], axis=0, weights=masses).tolist()
        for name in ("loss", "gradients")
    }


@dataclass(frozen=True)
class _Work:
    """What goes to each worker. It holds no rows."""

    schema: Schema
    #: The position in the schema of each column of the partition.
    used: list[int]
    read_target: Callable[[object, Floats], Target]
    model: Data
    scale: Data

    def on(self, part: Arguments) -> tuple[float, Data] | None:
        """The partition's mass and its means, unless it has no mass."""
        n_rows = len(part.y)
        target = self.read_target(part.y, checked_weights(part.sample_weight, n_rows))
        if not target.weights.any():
            return None
        cells = {}
        if self.used:
            source, columns = Source(part.X), self.schema.columns
            cells = {at: columns[at].cells_in(source, own) for own, at in enumerate(self.used)}
        table = as_table(self.schema.stacked(n_rows, cells))
        labels = core_labels(target, offsets_for(target, part.offset), "relative", None)
        slopes = _core.slopes(table, labels, self.model, target.loss, self.scale, jobs.silent(1))
        return float(target.weights.sum()), slopes
