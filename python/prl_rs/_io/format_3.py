"""Format version 3, as docs/model-format.md describes it: version 2, and the keys below."""

from typing import Annotated, Any, Literal

from msgspec import UNSET, Meta, UnsetType

from prl_rs._data.reading import Reading
from prl_rs._io import format_2
from prl_rs._io.format_2 import ColumnCount, Condition, Edit, Offset, Rule

__all__ = ["Column", "Condition", "Edit", "Fit", "Model", "Offset", "Rule", "Training", "upgrade"]


class Column(format_2.Column):
    is_exact: bool | None = None
    has_missing: bool = False
    has_all_levels: bool = True


Columns = Annotated[list[Column], Meta(min_length=1)] | ColumnCount


class Model(format_2.Model, kw_only=True):
    columns: Columns  # type: ignore[assignment]
    reading: Reading | UnsetType = UNSET  # type: ignore[assignment]

    def plain_column(self, name: str) -> Column:
        return Column(name, "number")


class Training(format_2.Training):
    is_estimate: bool = False
    has_groups: bool = False
    group_column: str | None = None


class Fit(format_2.Fit, kw_only=True):
    columns: Columns  # type: ignore[assignment]
    reading: Reading | UnsetType = UNSET  # type: ignore[assignment]
    training: Training | UnsetType = UNSET

    plain_column = Model.plain_column


def upgrade(part: Literal["fit", "model", "rule"], state: dict[str, Any]) -> dict[str, Any]:
    """Version 2 listed the exact columns among the flags of the command line."""
    if part == "rule" or "exact_columns" not in state.get("reading", {}):
        return state
    flags = dict(state["reading"])
    exact = flags.pop("exact_columns") or ()
    columns = state["columns"]
    if isinstance(columns, list):
        columns = [own | {"is_exact": True} if own["name"] in exact else own for own in columns]
    return state | {"reading": flags, "columns": columns}
