"""What features cover on some rows, as the core counts it."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from prl_rs import _core
from prl_rs import _jobs as jobs
from prl_rs._data.schema import Schema, as_table
from prl_rs._model.model import Model, core_model
from prl_rs._model.target import Target
from prl_rs._model.terms import Feature, Term
from prl_rs._types import Data, Floats


def terms_of(
    features: Sequence[Feature],
    weights: Floats,
    schema: Schema,
    matrix: Any,
    labels: Data,
    threads: int,
) -> tuple[list[Term], Floats]:
    """With the figures of these rows, and beside them the range of each one's values there."""
    model = core_model(features, schema, matrix, weights)
    found = _core.statistics(as_table(matrix), labels, model, jobs.silent(threads))
    spans = np.array([figures.pop("span") for figures in found])
    parts = zip(features, weights.tolist(), found, strict=True)
    return [Term(own.text(schema), own, tuple(w), **figures) for own, w, figures in parts], spans


def on_rows(model: Model, matrix: Any, rows: Target | Floats, threads: int) -> list[Term]:
    """A model's terms with the figures of other rows, of which only the masses may be known."""
    if isinstance(rows, Target):
        labels = rows.for_core()
    else:
        labels = _Unlabelled(task=model.task, weights=rows, sample_weights=rows).for_core()
    return terms_of(model.features, model.weights, model.schema, matrix, labels, threads)[0]


class _Unlabelled(Target):
    @property
    def answers(self) -> Any:
        """No preference, so that nothing is right or wrong."""
        return *np.empty((3, 0), dtype=np.uint32), np.empty(0)
