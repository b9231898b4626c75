"""What Rust is told about the columns: their kinds, and the constraints on them."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from prl_rs._data.schema import BOOLEANS, NUMERIC_KINDS, Column, Schema, position
from prl_rs._options import option
from prl_rs._types import Data

_MOST_COLUMNS_IN_A_RULE = {"no_interactions": 1, "pairwise": 2}


def for_core(
    schema: Schema, directions: Sequence[int], spaces: Sequence[Data], is_sparse: bool
) -> list[Data | str]:
    """One record for each column of an encoded matrix."""
    if is_sparse:
        # Its only categories are booleans, and as codes their zeros would have to be stored.
        return ["ordinal" if column.categories else "number" for column in schema.columns]
    has_factors = any(space["kind"] == "polynomial" for space in spaces)
    records = [
        _record(column, bool(directions and directions[index]), has_factors)
        for index, column in enumerate(schema.columns)
    ]
    for column in schema.columns:
        if column.special_values:
            records.append({"categories": len(column.special_values)})
    return records


def _record(column: Column, is_constrained: bool, has_factors: bool) -> Data | str:
    if not column.categories:
        return "number"
    # Ranks have no distances, so monomials take indicators. A boolean's rank is its indicator.
    if is_constrained and has_factors and column.categories != BOOLEANS:
        if len(column.categories) > 1:
            raise ValueError(
                f"Linear and Polynomial cannot keep {option('monotonic_cst')} on the categories of "
                f"{column.name!r}; use Rules, or pass the column as numbers"
            )
    elif is_constrained or (column.levels and not has_factors):
        return "ordinal"
    return {"categories": len(column.categories)}


def directions(constraints: Any, schema: Schema, n_classes: int) -> list[int]:
    if constraints is None:
        return []
    n_columns = len(schema.columns)
    if hasattr(constraints, "items"):  # a dict, or a pandas Series
        listed = [0] * n_columns
        for column, direction in constraints.items():
            listed[position(column, schema.names, "monotonic_cst")] = direction
    elif np.shape(constraints) == (n_columns,):
        listed = list(constraints)
    else:
        raise ValueError(
            f"{option('monotonic_cst')} must be a dict or have {n_columns} entries, one a column"
        )
    for column, direction in zip(schema.columns, listed, strict=True):
        if direction not in (-1, 0, 1):
            raise ValueError(
                f"{option('monotonic_cst')} must be -1, 0 or 1, got {direction!r} "
                f"for {column.name!r}"
            )
        has_order = column.kind in (*NUMERIC_KINDS, "boolean", "empty") or column.levels
        if direction and not has_order:
            raise ValueError(
                f"{option('monotonic_cst')} needs a column with an order, but "
                f"{column.name!r} is categorical; " + option("give it an ordered categorical dtype")
            )
    if any(listed) and n_classes > 2:
        raise ValueError(f"{option('monotonic_cst')} needs two classes, but y has {n_classes}")
    n_shadows = len(schema.owners) - n_columns
    return [int(direction) for direction in listed] + [0] * n_shadows


def interactions(constraints: Any, schema: Schema) -> Data | str:
    if constraints is None:
        return "any"
    if isinstance(constraints, str) and constraints in _MOST_COLUMNS_IN_A_RULE:
        return {"at_most": _MOST_COLUMNS_IN_A_RULE[constraints]}
    if not _is_list(constraints) or not all(map(_is_list, constraints)):
        raise ValueError(
            f'{option("interaction_cst")} must be "pairwise", "no_interactions" or a list of '
            f"sets of columns, got {constraints!r}"
        )
    names = schema.names
    sets = [{position(column, names, "interaction_cst") for column in own} for own in constraints]
    unlisted = set(range(len(names))).difference(*sets)
    return {"within": [sorted(own) for own in [*sets, unlisted] if own]}


def _is_list(value: Any) -> bool:
    """Of any type that can be read twice."""
    return isinstance(value, Iterable) and hasattr(value, "__len__") and not isinstance(value, str)
