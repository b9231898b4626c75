"""Containers that narwhals or NumPy cannot read as they are, as their nearest kin."""

from typing import Any

import narwhals as nw
import numpy as np
from scipy import sparse

from prl_rs._types import Array

#: NumPy has no type for these.
WIDE_INTEGERS = (nw.Int128, nw.UInt128)


def is_dask(data: Any) -> bool:
    dask = nw.dependencies.get_dask_dataframe()
    return dask is not None and isinstance(data, dask.DataFrame | dask.Series)


def _is_shuffled_dask_array(data: Any) -> bool:
    is_array = hasattr(type(data), "compute_chunk_sizes")
    return is_array and any("shuffle" in str(key) for key in data.__dask_graph__())


def readable(data: Any) -> Any:
    """Arrow's record batch as a table, and its array as a column. All else stays as it is."""
    if is_dask(data) or _is_shuffled_dask_array(data):
        raise TypeError(
            "this Dask collection would be computed apart from the other arguments, in an order of "
            "its own; pass X as a Dask frame, with its own series or the names of its columns"
        )
    arrow = nw.dependencies.get_pyarrow()
    if arrow is not None and isinstance(data, arrow.RecordBatch):
        return arrow.Table.from_batches([data])
    if arrow is not None and isinstance(data, arrow.Array):
        return arrow.chunked_array([data])
    return data


def as_array(data: Any) -> Any:
    """A series, or a frame of one column, as an array whose values are of the same type."""
    data = readable(data)
    if nw.dependencies.is_into_series(data):
        return _values(nw.from_native(data, series_only=True))
    if nw.dependencies.is_into_dataframe(data) and data.shape[1] == 1:
        (column,) = nw.from_native(data, eager_only=True).iter_columns()
        return _values(column)[:, None]
    return data


def _values(series: Any) -> Array:
    is_zoned = series.dtype == nw.Datetime and series.dtype.time_zone is not None
    if not is_zoned and series.dtype not in WIDE_INTEGERS:
        # NumPy's own conversion would turn nullable integers and booleans into objects.
        return np.asarray(series.to_numpy())
    values = np.fromiter(series.to_list(), dtype=object)
    if is_zoned or series.null_count():
        return values
    limits = np.iinfo(np.int64)
    fit = all(limits.min <= value <= limits.max for value in values)
    return values.astype(np.int64) if fit else values


def sparse_matrix(frame: Any) -> Any:
    """The matrix of a pandas frame whose columns all leave out their zeros; else None."""
    if not nw.dependencies.is_pandas_dataframe(frame) or frame.empty:
        return None
    pandas = nw.dependencies.get_pandas()
    for dtype in frame.dtypes:
        is_numeric = isinstance(dtype, pandas.SparseDtype) and dtype.subtype.kind in "biuf"
        # A column that leaves out NaN holds missing values there, which a matrix would read as 0.
        if not is_numeric or pandas.isna(dtype.fill_value) or dtype.fill_value != 0:
            return None
    return sparse.csc_array(frame.astype(pandas.SparseDtype(float, 0.0)).sparse.to_coo())


def with_narrow_indices(matrix: Any) -> Any:
    """Compressed columns with 32-bit indices if they fit. scikit-learn's trees take no others."""
    if matrix.indices.dtype == np.int32 or max(matrix.nnz, *matrix.shape) >= 2**31:
        return matrix
    parts = matrix.data, matrix.indices.astype(np.int32), matrix.indptr.astype(np.int32)
    return type(matrix)(parts, shape=matrix.shape)
