"""The totals that the points of some rules can add up to."""

from typing import cast

import numpy as np

from prl_rs._model.bands import OTHER, Bands
from prl_rs._model.model import Model
from prl_rs._model.terms import Product
from prl_rs._types import Array, Floats

#: Many joint rules allow so many combinations that nearly every total occurs.
_MOST_STATES = 20_000


def possible(model: Model, points: Floats) -> Array:
    """Column by column, it follows each total with the rules that can still hold."""
    every = np.arange(int(points.clip(max=0).sum()), int(points.clip(min=0).sum()) + 1)
    if model.has_ramps:
        return every
    features = [cast(Product, feature) for feature in model.features]
    states = {(0, frozenset(range(len(features))))}
    for position in model.used_columns:
        column = model.schema.columns[position]
        tests = {
            at: own for at, feature in enumerate(features) if (own := feature.tests_on(position))
        }
        bands = Bands.of(column, [(own, column) for own in tests.values()])
        known = [band for band in bands.bands if column.kind != "boolean" or band.text != OTHER]
        failures = {
            frozenset(at for at, on in zip(tests, band.values, strict=True) if not on)
            for band in known
        }
        ending = {at for at in tests if max(features[at].columns) == position}
        states = {
            (
                total + sum(int(points[at]) for at in (alive - failed) & ending),
                alive - failed - ending,
            )
            for total, alive in states
            for failed in failures
        }
        if len(states) > _MOST_STATES:
            return every
    return np.unique([total for total, _ in states])
