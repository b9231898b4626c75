"""A user's X with its shape checked, whatever holds it."""

import copy
from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import Any

import narwhals as nw
import numpy as np
from scipy import sparse

from prl_rs._data import containers, records
from prl_rs._data.cells import Cells, from_array, from_series
from prl_rs._data.partitions import Arguments
from prl_rs._warnings import warn

MAX_COLUMNS = 2**24
_NAMES_SHOWN = 5


class Source:
    """A frame, a dense array or a sparse matrix. A sparse frame has both `frame` and `array`."""

    def __init__(self, X: Any, keys: Sequence[str] | None = None) -> None:
        """Of dicts, only the `keys` are read, if any are given."""
        self.frame: Any = None
        self.array: Any = None
        #: A frame's column labels as text, unless they are just the positions.
        self._header: list[str] | None = None
        #: For scikit-learn, labels of which none is text, such as integers, are not names.
        self.names: list[str] | None = None
        X = containers.readable(Arguments(X).collected().X if containers.is_dask(X) else X)
        if nw.dependencies.is_polars_lazyframe(X):
            raise TypeError("X is a lazy frame; call its collect() first")
        if nw.dependencies.is_into_dataframe(X):
            self._read_frame(X)
        elif records.are_records(X):
            self.names, self.array = records.as_table(X, keys)
            self._header = self.names
        else:
            self.array = _checked_array(X)
        self.n_rows, self.n_columns = (self.array if self.frame is None else self.frame).shape
        if not self.n_rows or not self.n_columns:
            raise ValueError(f"X is empty: it has {self.n_rows} rows and {self.n_columns} columns")

    def _read_frame(self, X: Any) -> None:
        labels = list(X.column_names if hasattr(type(X), "column_names") else X.columns)
        if labels != list(range(len(labels))):
            self._header = [str(label) for label in labels]
            if repeated := [name for name, count in Counter(self._header).items() if count > 1]:
                raise ValueError(f"X has more than one column named {repeated[0]!r}")
        if any(isinstance(label, str) for label in labels):
            self.names = self._header
        self.frame = nw.from_native(X, eager_only=True)
        self._keys = self.frame.columns
        self.array = containers.sparse_matrix(X)

    @property
    def is_numeric_array(self) -> bool:
        return self.array is not None and self.array.dtype.kind in "biuf"

    @property
    def labels(self) -> list[str]:
        """The labels of the columns as text, or x0, x1 and so on."""
        return self._header or stand_in_names(self.n_columns)

    @property
    def sparse_booleans(self) -> set[int]:
        """The columns of a sparse frame that hold booleans. In `array` those are 0 and 1."""
        if self.frame is None or self.array is None:
            return set()
        dtypes = self.frame.to_native().dtypes
        return {index for index, dtype in enumerate(dtypes) if dtype.subtype.kind == "b"}

    def labelled(self, labels: list[str]) -> "Source":
        """The same cells, under the labels of the columns that they were matched with."""
        other = copy.copy(self)
        other._header = labels
        return other

    def check_columns(self, names: list[str] | None, count: int) -> None:
        """Refuses columns other than those of the fit, which had `names` or none."""
        if names is not None and self._header is not None and self._header != names:
            raise ValueError(
                "The feature names should match those that were passed during fit; "
                + _difference(names, self._header)
            )
        if self.n_columns != count:
            raise ValueError(
                f"X has {self.n_columns} features, but PRL is expecting {count} features as input"
            )
        if names is not None and self._header is None:
            message = "X does not have valid feature names, so its columns are matched by position"
            warn(message)
        if names is None and self.names is not None and self.names != stand_in_names(count):
            warn(
                "X has feature names, but the model was fitted without feature names, so its "
                "columns are matched by position"
            )

    def take(self, rows: Any = None, columns: Any = None) -> Any:
        """Some rows or columns by position, in the user's own type."""
        part = self.array if self.frame is None else self.frame
        part = part if rows is None else part[rows, :]
        part = part if columns is None else part[:, np.asarray(columns)]
        return part if self.frame is None else part.to_native()

    def cells(
        self, names: Sequence[str], categories: Mapping[int, Collection[Any]] | None = None
    ) -> Iterator[Cells]:
        """`categories` has the known labels of each column that is to hold categories."""
        known = [(categories or {}).get(index) for index in range(self.n_columns)]
        if self.frame is not None:
            return map(from_series, self.frame.iter_columns(), names, known)
        if sparse.issparse(self.array):
            raise ValueError("a sparse X cannot hold categorical columns or dates")
        return map(from_array, self.array.T, names, known)

    def column(self, index: int, name: str, categories: Collection[Any] | None) -> Cells:
        """The cells of one column, with its known labels if it holds categories."""
        if self.frame is not None:
            return from_series(self.frame.get_column(self._keys[index]), name, categories)
        if sparse.issparse(self.array):
            return from_array(self.array[:, [index]].toarray()[:, 0], name, categories)
        return from_array(self.array[:, index], name, categories)


def stand_in_names(n_columns: int) -> list[str]:
    return [f"x{index}" for index in range(n_columns)]


def _checked_array(X: Any) -> Any:
    if isinstance(X, np.ma.MaskedArray):
        X = np.array(X.tolist(), dtype=object)
    # NumPy would turn the numbers of a list into text if any cell were text.
    if isinstance(X, list | tuple) and np.asarray(X).dtype.kind in "US":
        X = np.array(X, dtype=object)
    if sparse.issparse(X):
        _check_sparse(X)
    from sklearn.utils import check_array

    array = check_array(X, "csc", dtype=None, ensure_all_finite=False, input_name="X")
    return containers.with_narrow_indices(array) if sparse.issparse(array) else array


def _difference(fitted: list[str], given: list[str]) -> str:
    faults = []
    if missing := set(fitted) - set(given):
        faults.append(f"missing: {sorted(missing)[:_NAMES_SHOWN]}")
    if unseen := set(given) - set(fitted):
        faults.append(f"unseen: {sorted(unseen)[:_NAMES_SHOWN]}")
    return "; ".join(faults) or f"they must be in the same order, {fitted[:_NAMES_SHOWN]} first"


def _check_sparse(X: Any) -> None:
    if X.shape[-1] > MAX_COLUMNS:
        raise ValueError(f"X has {X.shape[-1]:,} columns; at most {MAX_COLUMNS:,} are supported")
    # SciPy builds a matrix from indices out of range, and then crashes when it converts it. Its
    # check may replace the matrix's arrays, so it gets a shallow copy.
    if X.format in ("csr", "csc", "bsr"):
        copy.copy(X).check_format(full_check=True)
