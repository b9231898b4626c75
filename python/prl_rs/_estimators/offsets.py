"""An offset that travels in a column of X."""

from dataclasses import replace
from typing import Any

import narwhals as nw
import numpy as np
from scipy import sparse

from prl_rs._data.containers import is_dask
from prl_rs._data.partitions import Arguments
from prl_rs._data.rows import weights_of
from prl_rs._data.schema import position
from prl_rs._data.source import Source
from prl_rs._model.model import Offset
from prl_rs._types import Data


def taken_out(params: Data, rows: Arguments) -> tuple[Arguments, Offset | None]:
    """The rows with that offset as an argument, and with its column made constant.

    So X keeps its columns for scikit-learn, and no rule can read the offset.
    """
    named = {
        name: params[name]
        for name in ("exposure_column", "offset_column")
        if params.get(name) is not None
    }
    if not named:
        return rows, None
    if len(named) > 1 or rows.offset is not None:
        given = [*named, *(["offset"] if rows.offset is not None else [])]
        raise ValueError(f"{' and '.join(given)} each give an offset; pass only one")
    ((parameter, column),) = named.items()
    if params.get("margin", "smooth") != "smooth":
        raise ValueError(f'{parameter} needs margin="smooth"; the others have no scale for it')
    is_exposure, X = parameter == "exposure_column", rows.X
    if is_dask(X):
        names = [str(label) for label in X.columns]
        at = position(column, names, parameter)
        values, offset = X[X.columns[at]], Offset((names[at],), is_exposure)
        without = X.assign(**{X.columns[at]: 0.0})
        return replace(rows, X=without, offset=np.log(values) if is_exposure else values), offset
    source = Source(X)
    at = position(column, source.labels, parameter)
    offset = Offset((source.labels[at],), is_exposure)
    weights = weights_of(rows.sample_weight, source.n_rows)
    try:
        values = offset.values_in(source, weights)
    except ValueError as error:
        raise ValueError(f"{parameter}: {error}") from error
    return replace(rows, X=_with_zeros(source, at), offset=values), offset


def _with_zeros(source: Source, at: int) -> Any:
    if source.frame is not None and source.frame.implementation.is_pandas():
        frame = source.frame.to_native().copy(deep=False)
        frame.isetitem(at, np.zeros(source.n_rows))
        return frame
    if source.frame is not None:
        return source.frame.with_columns(nw.lit(0.0).alias(source.frame.columns[at])).to_native()
    if sparse.issparse(source.array):
        return source.array @ sparse.diags((np.arange(source.n_columns) != at).astype(float))
    array = source.array.copy()
    array[:, at] = 0
    return array if source.names is None else dict(zip(source.names, array.T, strict=True))
