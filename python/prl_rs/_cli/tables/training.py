"""Splits a table into features, target, weights and the rest, as the flags say."""

import re
import warnings
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from prl_rs._cli.data import NO_TARGET, Dataset, Roles
from prl_rs._cli.reading import DataFile
from prl_rs._cli.tables import dates, files, numbers
from prl_rs._cli.tables.batch import decoded, mask, respelled, sample
from prl_rs._cli.tables.columns import Columns
from prl_rs._data.cells import stray_cell, written_date
from prl_rs._data.spelling import as_known, folded, look_alikes
from prl_rs._model.reading import Spelling
from prl_rs._types import Array, Floats

_WHOLE_NUMBER = r"^(0|-?[1-9]\d{0,17})(\.0{1,2})?$"


def read(file: DataFile, roles: Roles) -> Dataset:
    batch = files.whole(file, roles.named, others_too=True)
    if roles.target is None:
        raise ValueError(NO_TARGET)
    used = batch.table.select(list(_used_columns(batch.table, roles)))
    files.refuse_repeated(used.column_names, file)
    if "" in used.column_names:
        raise ValueError(f"{file} has a column without a name; name it, or pass --drop ''")
    if not (names := [name for name in used.column_names if name not in roles.apart]):
        raise ValueError(f"{file} has no column left to learn from")
    table = Columns(replace(batch, table=used), file, remedies=("--categorical", "--drop"))
    X = pa.table({name: _feature(table, name, roles) for name in names})
    return replace(dataset(replace(table, remedies=()), X, roles), spellings=table.spellings())


def dataset(table: Columns, X: Any, roles: Roles) -> Dataset:
    """Without a target, its `y` is all 0."""
    y, measured, levels = np.zeros(len(X)), None, roles.ordered.get(roles.target or "", ())
    if roles.target is not None and levels:
        cells = table.complete(
            roles.target, "the target", decoded(_ordered(table, roles.target, levels))
        )
        y = np.array(cells.to_pylist())
    elif roles.target is not None:
        y, measured = _target(table, roles.target, roles.target_kind)
        if roles.event is not None:
            y, measured = _follow_up(table, y, *roles.event, roles), None
    weights, offset, groups, times = np.ones(len(y)), None, None, None
    if roles.weight is not None:
        weights = table.numbers(roles.weight, "the weight")
        table.batch.refuse(roles.weight, weights < 0, "hold weights of at least 0")
    if roles.offset:
        # A row without weight needs none.
        offset = np.zeros((len(weights), len(roles.offset)))
        weighted = replace(table, batch=table.batch.where(weights > 0))
        offset[weights > 0] = weighted.offset(roles.offset, roles.is_exposure)
    if roles.group is not None:
        cells = decoded(_merged(table, roles.group))
        groups = np.asarray(table.complete(roles.group, "the group", cells))
    if roles.time is not None:
        kind = "number" if _kind(table, roles.time) == "number" else "date"
        cells = decoded(table.converted(roles.time, kind))
        if not (numbers.are_numbers(cells) or pa.types.is_temporal(cells.type)):
            raise ValueError(f"the time {roles.time!r} should hold dates or numbers")
        cells = table.complete(roles.time, "the time", cells)
        times = np.asarray(pc.rank(cells, tiebreaker="dense"))
    return Dataset(X, y, weights, groups, times, offset, measured, levels=levels)


def labels(table: Columns, name: str) -> Any:
    is_numeric = _kind(table, name) == "number"
    return table.converted(name, "number") if is_numeric else _merged(table, name)


def _used_columns(table: Any, roles: Roles) -> Iterator[int]:
    """A spreadsheet pads its rows with empty columns, and a frame's index leads them unnamed."""
    is_leading = True
    for position, name in enumerate(table.column_names):
        is_unnamed = re.fullmatch(r"|Unnamed: \d+(\.\d+)?", name) and name not in roles.named
        is_leading = is_leading and bool(is_unnamed)
        if is_unnamed and table.column(position).type == pa.string():
            texts = table.column(position).to_pylist()
            is_index = all(map(str.isdigit, texts)) or len(set(texts)) == len(texts)
            if not any(texts) or (is_leading and is_index):
                continue
        if not roles.named.count(name) == roles.dropped.count(name) > 0:
            yield position


def _kind(table: Columns, name: str) -> str:
    """A column that is mostly numbers, or mostly dates, must be so throughout."""
    cells, file = table.cells(name).drop_null(), table.file
    if not file.is_text or not len(cells):
        return "text"
    few, given = sample(cells), file.flags.date_format
    # Under a format such as %Y%m%d, many an amount is a date by chance.
    if given and not dates.parsed(few, Spelling(date_format=given), file).null_count:
        return "date"
    if numbers.fit_all(cells, file):
        return "number"
    texts = cells.unique().to_pylist()
    if set(map(str.lower, texts)) <= {"true", "false"}:
        return "boolean"
    if dates.fit_most(few, file) or written_date(texts):
        return "date"
    return "number" if stray_cell(cells.to_pylist()) else "text"


def _feature(table: Columns, name: str, roles: Roles) -> Any:
    if name in roles.ordered:
        return _ordered(table, name, roles.ordered[name])
    kind = "text" if name in (roles.categorical or ()) else _kind(table, name)
    if kind == "number":
        are_padded = pc.match_substring_regex(table.cells(name), r"^0\d+$")
        table.batch.refuse(name, are_padded, "hold numbers, not codes", table.mending(name))
    return _merged(table, name) if kind == "text" else table.converted(name, kind)


def _merged(table: Columns, name: str) -> Any:
    """Each text in the commonest of the ways in which it is cased and spaced."""
    cells, is_told = table.cells(name), table.file.flags.ignore_case
    counts = Counter(cells.drop_null().to_pylist() if cells.type == pa.string() else ())
    if is_told is False or not (twins := look_alikes(counts)):
        return cells
    usual = {folded(text): text for text, _ in reversed(counts.most_common())}
    if not is_told:
        # Codes such as 1 and 1.0 stay apart, and then a model takes each spelling as it is.
        codes = look_alikes(sorted(usual.values()))
        first, second, *_ = codes or twins
        fate = "different" if codes else "one; if they differ, pass --no-ignore-case"
        message = f"column {name!r} holds both {first!r} and {second!r}, which count as {fate}"
        warnings.warn(message, stacklevel=1)
        if codes:
            return cells
    return respelled(cells, lambda texts: [usual[folded(text)] for text in texts])


def _ordered(table: Columns, name: str, levels: Sequence[str]) -> Any:
    cells = decoded(table.cells(name))
    try:
        listed = pa.array(levels).cast(cells.type)
    except pa.ArrowException as error:
        raise ValueError(f"--ordered: column {name!r} has the type {cells.type}") from error
    if cells.type == pa.string() and table.file.flags.ignore_case is not False:
        cells = respelled(cells, lambda texts: as_known(texts, levels, folded))
    ranks = pc.index_in(cells, listed)
    are_unlisted = pc.and_(cells.is_valid(), ranks.is_null())
    advice = "--ordered does not list it, so add it in its place"
    table.batch.refuse(name, are_unlisted, "hold its levels", advice)
    return pa.DictionaryArray.from_arrays(ranks, listed, ordered=True)


def _target(
    table: Columns, name: str, kind: str, role: str = "the target"
) -> tuple[Array, Floats | None]:
    """The target as the command wants it, and as numbers if it can be read so."""
    cells, measured = table.complete(name, role, decoded(table.cells(name))), None
    is_text = table.file.is_text
    is_numeric = numbers.fit_all(cells, table.file) if is_text else numbers.are_numbers(cells)
    if is_numeric or kind == "numbers" or (kind == "either" and _kind(table, name) == "number"):
        measured = table.numbers(name, role)
        if kind == "numbers":
            return measured, measured
        if is_text and mask(pc.match_substring_regex(cells, _WHOLE_NUMBER)).all():
            whole = pc.replace_substring_regex(cells, r"\..*", "").cast(pa.int64())
            return np.asarray(whole), measured
        if pa.types.is_decimal(cells.type) or (is_text and kind == "either"):
            return measured if (measured % 1).any() else measured.astype(np.int64), measured
    return np.array(_merged(table, name).to_pylist()), measured


def _follow_up(table: Columns, times: Array, event: str, code: str | None, roles: Roles) -> Array:
    """With the fields that `PRLSurvival` takes."""
    table.batch.refuse(str(roles.target), times < 0, "hold times of at least 0")
    states = np.char.lower(_target(table, event, "labels", "the event")[0].astype(str))
    if code is None:
        are_others = ~np.isin(states, ["0", "1", "0.0", "1.0", "false", "true"])
        advice = f"say which value is the event, as in --event {event}=VALUE"
        table.batch.refuse(event, are_others, "hold 0 and 1", advice)
    codes = ["1", "1.0", "true"] if code is None else [code.lower(), f"{code}.0"]
    fields = {"event": np.isin(states, codes), "time": times}
    if code is not None and not fields["event"].any():
        raise ValueError(f"--event: column {event!r} never holds {code!r}")
    if roles.entry is not None:
        fields["entry"] = table.numbers(roles.entry, "the entry")
    if roles.strata is not None:
        fields["strata"] = _target(table, roles.strata, "labels", "the stratum")[0]
    dtype = [(name, own.dtype) for name, own in fields.items()]
    return np.asarray(np.rec.fromarrays(list(fields.values()), dtype))
