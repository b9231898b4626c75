"""Features that the user writes in Python."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse

from prl_rs._data.schema import NUMERIC_KINDS, Schema
from prl_rs._types import Data

#: Squares and sums of larger values could overflow.
_LARGEST = 1e100


@dataclass(frozen=True, eq=False)
class CustomFeature:
    """What the `draw` method of a generator written in Python returns.

    Parameters
    ----------
    name : str
        The text that summaries and explanations show.
    function : callable
        From a matrix to one number a row, each depending on its row alone. NaN counts as 0.
    columns : tuple of int
        The positions of the columns that it reads, for `feature_importances_`.
    """

    __module__ = "prl_rs.generators"

    name: str
    function: Callable[[Any], Any]
    columns: Sequence[int] = ()


def view(matrix: Any, schema: Schema) -> Any:
    """An encoded matrix as custom code sees it. Category codes differ between fit and prediction,
    so they are blanked, as special values are."""
    numeric = [column.kind in NUMERIC_KINDS for column in schema.columns]
    if sparse.issparse(matrix):
        if all(numeric):
            return matrix
        matrix = matrix.toarray()
    cells = matrix[:, : len(schema.columns)]
    shown = np.where(np.isfinite(cells) & numeric, cells, np.nan).astype(np.float64, copy=False)
    shown.flags.writeable = False
    return shown


def computed(feature: Any, shown: Any) -> Data:
    """The feature on each row of a `view`, checked."""
    if not isinstance(feature, CustomFeature) or not isinstance(feature.name, str):
        raise TypeError(f"draw must return a CustomFeature with a name, got {feature!r}")
    n_rows, n_columns = shown.shape
    if not all(column in range(n_columns) for column in feature.columns):
        raise ValueError(f"the feature {feature.name!r} lists a column that X does not have")
    result = np.asarray(feature.function(shown), dtype=np.float64)
    if result.shape != (n_rows,):
        raise ValueError(
            f"the feature {feature.name!r} must give one number for each of the {n_rows} rows, "
            f"got shape {result.shape}"
        )
    if (huge := np.abs(result) > _LARGEST).any():
        row = np.argmax(huge)
        raise ValueError(f"the feature {feature.name!r} is {result[row]} in row {row}")
    return {"source": feature, "values": result}
