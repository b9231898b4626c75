"""Splits a table into features, target, weights and the rest, as the flags say."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from prl_rs._cli.data import Dataset, Roles
from prl_rs._cli.reading import DataFile
from prl_rs._cli.tables import batch, categories, columns, typed, values
from prl_rs._cli.tables.batch import Batch, flags_of
from prl_rs._cli.tables.typed import Columns
from prl_rs._data.spelling import look_alikes
from prl_rs._types import Array, Floats

_WHOLE_NUMBER = r"^(0|-?[1-9]\d{0,17})(\.0)?$"


def read(file: DataFile, roles: Roles) -> Dataset:
    if roles.target is None:
        raise ValueError("--target must name the column to predict")
    table = Columns(_whole(file, roles), file)
    y, measured = target_of(table, roles.target, roles.target_kind)
    apart = set(roles.apart)
    names = [name for name in table.batch.table.column_names if name not in apart]
    if "" in names:
        raise ValueError(f"{file} has a column without a name; name it, or pass --drop ''")
    if not names:
        raise ValueError(f"{file} has no column left to learn from")
    features = {name: _feature(table, name, roles) for name in names}
    for name, cells in features.items():
        _warn_of_look_alikes(name, cells)
    weights = np.ones(len(y)) if roles.weight is None else weights_of(table, roles.weight)
    offset = offsets_of(table, roles.offset, roles.is_exposure, weights) if roles.offset else None
    return Dataset(
        pa.table(features),
        y,
        weights=weights,
        groups=None if roles.group is None else groups_of(table, roles.group),
        times=None if roles.time is None else _times(table, roles.time),
        offset=offset,
        measured=measured,
    )


def _whole(file: DataFile, roles: Roles) -> Batch:
    parts = list(columns.batches(file, roles.named, others_too=True))
    if not parts:
        raise ValueError(f"{file} has a header but no rows")
    table = pa.concat_tables(part.table for part in parts)
    whole = Batch(table, np.concatenate([part.numbers for part in parts]), parts[0].noun)
    if file.format != "parquet":
        whole = whole.where(~batch.empty_rows(table))
    if not whole.table.num_rows:
        raise ValueError(f"{file} has a header but no rows")

    def is_used(name: str, column: Any) -> bool:
        if roles.named.count(name) == roles.dropped.count(name) > 0:
            return False
        # A spreadsheet pads its lines with columns that have neither a name nor a value.
        is_padding = not name and column.type == pa.string() and not any(column.to_pylist())
        return not is_padding

    used = [k for k, name in enumerate(table.column_names) if is_used(name, table.column(k))]
    table = whole.table.select(used)
    columns.refuse_repeated(table.column_names, file)
    return Batch(table, whole.numbers, whole.noun)


def _feature(table: Columns, name: str, roles: Roles) -> Any:
    if name in roles.ordered:
        return _ordered(table, name, roles.ordered[name])
    cells = table.cells(name)
    is_listed = name in (roles.categorical or ())
    kind = values.kind_of(cells, table.file.flags) if table.is_text and not is_listed else "text"
    if kind == "text":
        return _cased(table, cells)
    remedies = [typed.flag("--drop", name)]
    if roles.categorical is not None:
        remedies.insert(0, typed.flag("--categorical", name))
    if kind == "number":
        are_padded = flags_of(pc.match_substring_regex(cells, r"^0\d+$"))
        if are_padded.any():
            first = int(are_padded.argmax())
            raise ValueError(
                f"column {name!r} holds {cells[first].as_py()!r} on {table.batch.place(first)}, "
                f"which looks like a code; pass {remedies[0]}, or remove the leading zeros"
            )
    return table.converted(name, kind, remedies)


def _cased(table: Columns, cells: Any) -> Any:
    is_merged = table.file.flags.ignore_case and cells.type == pa.string()
    return categories.in_one_case(cells) if is_merged else cells


def _ordered(table: Columns, name: str, levels: Sequence[str]) -> Any:
    cells, listed = typed.decoded(table.cells(name)), pa.array(levels)
    try:
        listed = listed.cast(cells.type)
    except pa.ArrowException as error:
        raise ValueError(f"--ordered: column {name!r} has the type {cells.type}") from error
    if table.file.flags.ignore_case and cells.type == pa.string():
        ranks = pc.index_in(pc.utf8_lower(cells), pc.utf8_lower(listed))
    else:
        ranks = pc.index_in(cells, listed)
    if (are_unlisted := flags_of(pc.and_(cells.is_valid(), ranks.is_null()))).any():
        first = int(are_unlisted.argmax())
        raise ValueError(
            f"column {name!r} holds {cells[first].as_py()!r} on {table.batch.place(first)}, which "
            "--ordered does not list; add it in its place"
        )
    return pa.DictionaryArray.from_arrays(ranks, listed, ordered=True)


def _warn_of_look_alikes(name: str, cells: Any) -> None:
    cells = typed.decoded(cells)
    if cells.type != pa.string():
        return
    if twins := look_alikes(pc.unique(cells).drop_null().to_pylist()):
        categories.warn_of(twins, f"column {name!r}", "categories")


def target_of(table: Columns, name: str, kind: str) -> tuple[Array, Floats | None]:
    """The target as the command wants it, and as numbers if it can be read so."""
    role, flags = "the target", table.file.flags
    cells = table.complete(name, role, typed.decoded(table.cells(name)))
    if table.is_text:
        is_numeric = not values.numbers(cells, flags).null_count
        if kind == "either" and values.kind_of(cells, flags) == "number":
            is_numeric = True
    else:
        is_numeric = typed.is_numeric(cells)
    measured = table.numbers(name, role) if is_numeric or kind == "numbers" else None
    if measured is not None and kind == "numbers":
        return measured, measured
    if table.is_text and flags_of(pc.match_substring_regex(cells, _WHOLE_NUMBER)).all():
        return np.asarray(pc.replace_substring(cells, ".0", "").cast(pa.int64())), measured
    if measured is not None and pa.types.is_decimal(cells.type):
        return measured if (measured % 1).any() else measured.astype(np.int64), measured
    if measured is not None and table.is_text and kind == "either":
        return measured, measured
    cells = _cased(table, cells)
    if cells.type == pa.string() and (twins := look_alikes(pc.unique(cells).to_pylist())):
        categories.warn_of(twins, f"the target {name!r}", "classes")
    return np.array(cells.to_pylist()), measured


def weights_of(table: Columns, name: str) -> Floats:
    weights = table.numbers(name, "the weight")
    table.require(weights >= 0, f"the weight {name!r} must be at least 0", weights)
    return weights


def offsets_of(table: Columns, names: Sequence[str], is_exposure: bool, weights: Floats) -> Floats:
    """A row without weight needs none."""
    offsets = np.zeros((len(weights), len(names)))
    kept = Columns(table.batch.where(weights > 0), table.file)
    offsets[weights > 0] = kept.offset(names, is_exposure)
    return offsets


def groups_of(table: Columns, name: str) -> Array:
    cells = _cased(table, typed.decoded(table.cells(name)))
    return np.asarray(table.complete(name, "the group", cells))


def _times(table: Columns, name: str) -> Array:
    cells = typed.decoded(table.cells(name))
    if table.is_text:
        kind = "number" if values.kind_of(cells, table.file.flags) == "number" else "date"
        cells = table.converted(name, kind)
    elif not (typed.is_numeric(cells) or pa.types.is_temporal(cells.type)):
        raise ValueError(f"the time {name!r} should hold dates or numbers, not {cells.type}")
    return np.asarray(pc.rank(table.complete(name, "the time", cells), tiebreaker="dense"))
