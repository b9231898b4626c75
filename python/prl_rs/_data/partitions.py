"""Dask frames with their targets: run on partition by partition, or collected in one computation.

A shuffle or a merge puts the rows of a partition in another order each time that it is computed. So
collections that belong together are never computed apart.
"""

import inspect
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, fields, replace
from functools import partial, wraps
from typing import Any, ParamSpec, TypeVar

import narwhals as nw

from prl_rs._data.containers import is_dask

_Result = TypeVar("_Result")
_Parameters = ParamSpec("_Parameters")
_ADVICE = "take both from one frame, after any merge, shuffle or persist"


@dataclass(frozen=True)
class Arguments:
    """The arguments of a call: Dask's frames and series, or one partition of each."""

    X: Any
    y: Any = None
    sample_weight: Any = None
    groups: Any = None
    offset: Any = None

    def given(self) -> dict[str, Any]:
        """Those with a value for each row."""
        values = {field.name: getattr(self, field.name) for field in fields(self)}
        return {name: value for name, value in values.items() if _has_rows(value)}

    def check(self) -> None:
        """For work on the partitions, which must all be Dask's."""
        for name, value in self.given().items():
            if not is_dask(value):
                raise TypeError(f"X is a Dask frame, so {name} must be a Dask series too")
        (first_name, first), *others = self.given().items()
        for name, value in others:
            if value.npartitions != first.npartitions:
                raise ValueError(
                    f"{name} has {value.npartitions} partitions, but {first_name} has "
                    f"{first.npartitions}; {_ADVICE}"
                )
            has_same_keys = first.known_divisions and first.divisions == value.divisions
            if not (has_same_keys or _share_a_source([first, value])):
                raise ValueError(
                    f"nothing shows that {name} has the rows of {first_name}; {_ADVICE}"
                )

    def lazily(self, function: Callable[["Arguments"], Any], meta: Any) -> Any:
        """A Dask collection of the `function` of each partition, in step with the frame."""
        mapped = self._mapped(function, meta)
        n_shuffles = _n_shuffles(mapped) if len(self.given()) > 1 else 0
        if n_shuffles and _n_shuffles(mapped.optimize(fuse=False)) > n_shuffles:
            raise ValueError(
                f"Dask would shuffle {' and '.join(self.given())} apart; persist their frame first"
            )
        return mapped

    def gather(self, function: Callable[["Arguments"], _Result]) -> list[_Result]:
        """The `function` of each partition that has rows, in the partitions' order."""
        pandas = nw.dependencies.get_pandas()
        mapped = self._mapped(partial(_boxed, function), pandas.Series(dtype=object))
        if len(self.given()) == 1 or not _n_shuffles(mapped):
            return list(mapped.compute())
        # The optimiser would give each argument a shuffle of its own, of just its columns.
        boxes = nw.dependencies.get_dask().compute(*mapped.to_delayed(optimize_graph=False))
        return [result for box in boxes for result in box]

    def collected(self) -> "Arguments":
        """With pandas' frames and series in place of Dask's."""
        lazy = {name: value for name, value in self.given().items() if is_dask(value)}
        if not lazy:
            return self
        spread = Arguments(**{"X": None} | lazy)
        spread.check()
        parts = spread.gather(replace)
        whole = joined(parts)
        name, collection = next(iter(lazy.items()))
        first, *others = (part.given()[name].index for part in parts)
        for other, held in self.given().items():
            if other not in lazy and not _can_pair(collection, first.append(others), held):
                raise ValueError(
                    f"Dask may have put the rows of {name} in another order than those of {other}, "
                    f"which is in memory; {_ADVICE}"
                )
        return replace(self, **whole.given())

    def _mapped(self, function: Callable[["Arguments"], Any], meta: Any) -> Any:
        given = self.given()
        constants = replace(self, **dict.fromkeys(given))
        needs_keys = not _share_a_source(list(given.values()))
        call = partial(_on_partition, function, constants, list(given), needs_keys)
        dask = nw.dependencies.get_dask_dataframe()
        return dask.map_partitions(
            call, *given.values(), meta=meta, enforce_metadata=False, align_dataframes=False
        )


def collecting(function: Callable[_Parameters, _Result]) -> Callable[_Parameters, _Result]:
    """`function`, which gets those of its arguments that `Arguments` has in memory."""
    signature, names = inspect.signature(function), {field.name for field in fields(Arguments)}

    @wraps(function)
    def with_rows(*args: _Parameters.args, **kwargs: _Parameters.kwargs) -> _Result:
        if not any(map(is_dask, (*args, *kwargs.values()))):
            return function(*args, **kwargs)
        call = signature.bind(*args, **kwargs)
        given = {name: value for name, value in call.arguments.items() if name in names}
        call.arguments.update(Arguments(**{"X": None} | given).collected().given())
        return function(*call.args, **call.kwargs)

    return with_rows


def joined(parts: list[Arguments]) -> Arguments:
    """Partitions as one, with a new index."""
    if not parts:
        raise ValueError("X is empty: it has no rows")
    names = parts[0].given()
    return replace(parts[0], **{name: _joined([p.given()[name] for p in parts]) for name in names})


def _has_rows(value: Any) -> bool:
    return bool(getattr(value, "ndim", hasattr(value, "__len__")))


def _share_a_source(collections: Sequence[Any]) -> bool:
    """Whether all follow from the same partitions, each partition by itself."""
    from dask.dataframe.dask_expr._expr import are_co_aligned

    return bool(are_co_aligned(*(own.expr for own in collections)))  # type: ignore[no-untyped-call]


def _steps(collection: Any) -> list[str]:
    return [type(step).__name__ for step in collection.expr.lower_completely().walk()]


def _n_shuffles(collection: Any) -> int:
    return sum("Shuffle" in step or "P2P" in step for step in _steps(collection))


def _can_pair(collection: Any, index: Any, held: Any) -> bool:
    """Whether a collection that came out with `index` goes by position with rows in memory."""
    # What was persisted may have been shuffled before.
    if _n_shuffles(collection) or ("FromGraph" in _steps(collection) and not index.is_unique):
        return False
    if not (nw.dependencies.is_pandas_series(held) or nw.dependencies.is_pandas_dataframe(held)):
        return True
    is_reordered = not index.equals(held.index) and Counter(index) == Counter(held.index)
    return not is_reordered


def _on_partition(
    function: Callable[[Arguments], Any],
    constants: Arguments,
    names: Sequence[str],
    needs_keys: bool,
    *parts: Any,
) -> Any:
    """With `needs_keys`, only the index can show that the parts have the same rows."""
    first = parts[0]
    for name, part in zip(names[1:], parts[1:], strict=True):
        if not part.index.equals(first.index):
            raise ValueError(
                f"a partition of {name} has other rows than that of {names[0]}; {_ADVICE}"
            )
        if needs_keys and not first.index.is_unique:
            raise ValueError(
                f"the index repeats, so it cannot pair {name} with {names[0]}; {_ADVICE}"
            )
    try:
        return function(replace(constants, **dict(zip(names, parts, strict=True))))
    except ValueError as error:
        where = f" that starts at the index {first.index[0]}" if len(first) else ""
        raise ValueError(f"in the partition{where}: {error}") from error


def _boxed(function: Callable[[Arguments], Any], part: Arguments) -> Any:
    results = [function(part)] if len(next(iter(part.given().values()))) else []
    return nw.dependencies.get_pandas().Series(results, dtype=object)


def _joined(parts: list[Any]) -> Any:
    """Categorical columns get the categories of all parts, where pandas would make them objects."""
    pandas = nw.dependencies.get_pandas()
    if parts[0].ndim == 2:
        columns = [_joined([part.iloc[:, at] for part in parts]) for at in range(parts[0].shape[1])]
        return pandas.concat(columns, axis=1).set_axis(parts[0].columns, axis=1)
    if not all(isinstance(part.dtype, pandas.CategoricalDtype) for part in parts):
        return pandas.concat(parts, ignore_index=True)
    # A partition without values cannot know of what type its categories are.
    typed = next((part.dtype for part in parts if len(part.cat.categories)), parts[0].dtype)
    parts = [part if len(part.cat.categories) else part.astype(typed) for part in parts]
    try:
        return pandas.Series(pandas.api.types.union_categoricals(parts), name=parts[0].name)
    except TypeError as error:
        raise ValueError(
            f"the categories of column {parts[0].name!r} differ in type or in order between the "
            "partitions; give all of them one CategoricalDtype"
        ) from error
