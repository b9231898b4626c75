"""Dask frames with their targets: run on partition by partition, or collected in one computation.

A shuffle or a merge puts the rows of a partition in another order each time that it is computed. So
collections that belong together are never computed apart.
"""

import inspect
from collections.abc import Callable, Sequence
from dataclasses import dataclass, fields, replace
from functools import partial, wraps
from typing import Any, ParamSpec, TypeVar

import narwhals as nw

from prl_rs._data.containers import is_dask

_Result = TypeVar("_Result")
_Arguments = ParamSpec("_Arguments")
_ADVICE = "take both from one frame, after any merge, shuffle or persist"


@dataclass(frozen=True)
class Rows:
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

    def lazily(self, function: Callable[["Rows"], Any], meta: Any) -> Any:
        """A Dask collection of the `function` of each partition."""
        given = self.given()
        constants = replace(self, **dict.fromkeys(given))
        needs_keys = not _share_a_source(list(given.values()))
        call = partial(_on_partition, function, constants, list(given), needs_keys)
        dask = nw.dependencies.get_dask_dataframe()
        mapped = dask.map_partitions(
            call, *given.values(), meta=meta, enforce_metadata=False, align_dataframes=False
        )
        if len(given) == 1 or not _has_shuffle(mapped):
            return mapped
        # The optimiser would give each argument a shuffle of its own, of just its columns.
        parts = mapped.to_delayed(optimize_graph=False)
        with nw.dependencies.get_dask().config.set({"dataframe.convert-string": False}):
            return dask.from_delayed(parts, meta, mapped.divisions, verify_meta=False)

    def gather(self, function: Callable[["Rows"], _Result]) -> list[_Result]:
        """The `function` of each partition that has rows, in the partitions' order."""
        meta = nw.dependencies.get_pandas().Series(dtype=object)
        return list(self.lazily(partial(_boxed, function), meta).compute())

    def collected(self) -> "Rows":
        """With pandas' frames and series in place of Dask's."""
        lazy = {name: value for name, value in self.given().items() if is_dask(value)}
        if not lazy:
            return self
        held = [name for name in self.given() if name not in lazy]
        if held and (shuffled := [name for name in lazy if _has_shuffle(lazy[name])]):
            raise ValueError(
                f"the rows of {shuffled[0]} come in another order each time that Dask computes them, "
                f"so they cannot be paired with {held[0]}, which is in memory; {_ADVICE}"
            )
        spread = Rows(**{"X": None} | lazy)
        spread.check()
        return replace(self, **joined(spread.gather(replace)).given())


def collecting(function: Callable[_Arguments, _Result]) -> Callable[_Arguments, _Result]:
    """`function`, which gets those of its arguments that `Rows` has in memory."""
    signature, names = inspect.signature(function), {field.name for field in fields(Rows)}

    @wraps(function)
    def with_rows(*args: _Arguments.args, **kwargs: _Arguments.kwargs) -> _Result:
        if not any(map(is_dask, (*args, *kwargs.values()))):
            return function(*args, **kwargs)
        call = signature.bind(*args, **kwargs)
        given = {name: value for name, value in call.arguments.items() if name in names}
        call.arguments.update(Rows(**{"X": None} | given).collected().given())
        return function(*call.args, **call.kwargs)

    return with_rows


def joined(parts: list[Rows]) -> Rows:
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


def _has_shuffle(collection: Any) -> bool:
    steps = (type(step).__name__ for step in collection.expr.lower_completely().walk())
    return any("Shuffle" in step or "P2P" in step for step in steps)


def _on_partition(
    function: Callable[[Rows], Any],
    constants: Rows,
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


def _boxed(function: Callable[[Rows], Any], part: Rows) -> Any:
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
