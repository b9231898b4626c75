"""What gets selected: a column, or a group of columns that stay or go together."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from prl_rs._data.schema import position
from prl_rs._options import option
from prl_rs._types import Array


@dataclass(frozen=True)
class Features:
    #: For each column, its feature. The required ones come first, and otherwise X's order holds.
    owners: Array
    count: int
    n_required: int

    @classmethod
    def read(cls, names: Sequence[str], required: Any, groups: Any) -> "Features":
        firsts, is_grouped = np.arange(len(names)), np.zeros(len(names), dtype=bool)
        if isinstance(groups, Mapping):
            groups = list(groups.values())
        for group in _listed(groups, "feature_groups", "lists of columns"):
            columns = _positions(group, names, "feature_groups", "lists of columns")
            if twice := [column for column in columns if is_grouped[column]]:
                raise ValueError(
                    f"{option('feature_groups')} has {names[twice[0]]!r} in more than one group"
                )
            firsts[columns], is_grouped[columns] = min(columns, default=0), True
        needed = np.unique(firsts[_positions(required, names, "required_features", "columns")])
        is_optional = ~np.isin(firsts, needed)
        distinct, owners = np.unique(firsts + len(names) * is_optional, return_inverse=True)
        return cls(owners.astype(np.uint32), len(distinct), len(needed))

    def mask(self, chosen: Any) -> Array:
        """Whether each column belongs to one of the `chosen` features."""
        is_chosen = np.zeros(self.count, dtype=bool)
        is_chosen[chosen] = True
        return is_chosen[self.owners]


def _listed(value: Any, parameter: str, entries: str) -> list[Any]:
    if value is None:
        return []
    if isinstance(value, str | bytes) or not isinstance(value, Iterable):
        raise ValueError(f"{option(parameter)} must be a list of {entries}, got {value!r}")
    return list(value)


def _positions(value: Any, names: Sequence[str], parameter: str, entries: str) -> list[int]:
    columns = _listed(value, parameter, entries)
    if any(isinstance(column, bool | np.bool_) for column in columns):
        raise ValueError(
            f"{option(parameter)} takes the names or positions of columns, and not flags"
        )
    return [position(column, names, parameter) for column in columns]
