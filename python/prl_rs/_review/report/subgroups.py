"""The figures of the groups of rows that the user names."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from itertools import pairwise
from typing import Any

import narwhals as nw
import numpy as np

from prl_rs._data import anonymity
from prl_rs._data.cells import Cells, from_array
from prl_rs._data.labels import as_labels
from prl_rs._data.schema import NUMERIC_KINDS, Schema, position, sorted_labels
from prl_rs._data.source import Source
from prl_rs._fit import resolving
from prl_rs._model.model import feature_values
from prl_rs._model.wording import label_text, printable
from prl_rs._model.written import WrittenRule
from prl_rs._review.figures import rough, rough_text
from prl_rs._review.report.blocks import Section, table
from prl_rs._review.report.performance import Performance
from prl_rs._types import Array, Floats

#: A column with more different numbers is cut into quarters.
_FEW_NUMBERS = 12
#: Rarer groups share a line.
_MOST_GROUPS = 30


def section(
    subgroups: Any, schema: Schema, source: Source, masses: Floats, performance: Performance
) -> Section:
    tables = []
    for name, cells in _named(subgroups, schema, source):
        if len(cells.values) != source.n_rows:
            raise ValueError(
                f"the subgroups {name!r} have {len(cells.values)} rows, but X has {source.n_rows}"
            )
        groups = [*_pooled(_groups(cells), masses > 0), ("(all)", masses > 0)]
        shown = [(text, masses * members) for text, members in groups if (masses * members).any()]
        approved = [performance.approved(own) for _, own in shown]
        lines = []
        for (text, own), share in zip(shown, approved, strict=True):
            line = {"group": text, "rows": f"{np.count_nonzero(own):,}"} | performance.figures(own)
            if max(approved) > 0:
                line["approval ratio"] = "" if text == "(all)" else f"{share / max(approved):.2f}"
            lines.append(line)
        tables.append(table(printable(name), lines))
    opening = (
        f"{performance.legend} Figures of few rows are noisy, and the smallest groups share a line."
    )
    return Section("Subgroups", opening, tables)


def _pooled(groups: Iterable[tuple[str, Array]], kept: Array) -> list[tuple[str, Array]]:
    """The groups that may be named, and the other rows. Those are none or enough, since the line of
    all rows would give a few away."""
    members = {text: own & kept for text, own in groups if (own & kept).any()}
    counts = {text: int(own.sum()) for text, own in members.items()}
    named = sorted(anonymity.nameable(counts), key=lambda text: (-counts[text], text))
    n_rows = int(kept.sum())
    while named and 0 < n_rows - sum(map(counts.__getitem__, named)) < anonymity.least_rows(n_rows):
        named.pop()
    shown = [(text, own) for text, own in members.items() if text in named]
    return [*shown, ("(others)", kept & ~np.any([own for _, own in shown], axis=0))]


def _named(subgroups: Any, schema: Schema, source: Source) -> Iterator[tuple[str, Cells]]:
    if nw.dependencies.is_into_series(subgroups):
        subgroups = {nw.from_native(subgroups, series_only=True).name or "subgroups": subgroups}
    elif nw.dependencies.is_into_dataframe(subgroups):
        columns = nw.from_native(subgroups, eager_only=True).iter_columns()
        subgroups = {own.name: own.to_native() for own in columns}
    if isinstance(subgroups, Mapping):
        for name, given in subgroups.items():
            yield str(name), _cells(given, str(name), schema, source)
        return
    for given in subgroups if isinstance(subgroups, list | tuple) else [subgroups]:
        is_rule = isinstance(given, WrittenRule)
        name = str(given) if is_rule else schema.names[position(given, schema.names, "subgroups")]
        yield name, _cells(given, name, schema, source)


def _cells(given: Any, name: str, schema: Schema, source: Source) -> Cells:
    if isinstance(given, WrittenRule):
        schema = schema.with_categories_of(source)
        values = feature_values(
            [resolving.feature_of(given, schema)], schema, schema.matrix(source), 1
        )
        return Cells("boolean", (values[:, 0] > 0).tolist())
    if isinstance(given, str | int):
        at = position(given, schema.names, "subgroups")
        column = schema.columns[at]
        if column.kind in NUMERIC_KINDS:
            special_values = Cells("number", list(column.special_values))
            return Cells(column.kind, schema.cells(source, at), levels=special_values)
        return Cells("label", schema.cells(source, at).tolist())
    return from_array(as_labels(given).ravel(), name, ())


def _groups(cells: Cells) -> Iterator[tuple[str, Array]]:
    """Any `levels` are special values, which stay out of the quarters."""
    labels = np.fromiter(cells.labels(), dtype=object)
    is_left = np.ones(len(labels), dtype=bool)
    if cells.kind in NUMERIC_KINDS:
        values = np.asarray(cells.values, dtype=float)
        is_ordinary = np.isfinite(values) & ~np.isin(
            values, cells.levels.values if cells.levels else []
        )
        if len(np.unique(values[is_ordinary])) > _FEW_NUMBERS:
            is_left = ~is_ordinary
            yield from _quarters(np.where(is_ordinary, values, np.nan), cells.kind)
    counts = Counter(labels[is_left].tolist())
    common = [label for label, _ in counts.most_common(_MOST_GROUPS)]
    for label in [*sorted_labels(common), *([None] if None in common else [])]:
        members = is_left & np.equal(labels, np.array(label, dtype=object))
        yield "missing" if label is None else label_text(label), members


def _quarters(values: Floats, kind: str) -> Iterator[tuple[str, Array]]:
    quartiles = np.nanquantile(values, [0.25, 0.5, 0.75], method="lower").tolist()
    spread = quartiles[-1] - quartiles[0]
    cuts = sorted({rough(own, spread) for own in quartiles})
    texts = [rough_text(cut, spread, kind) for cut in cuts]
    names = [f"up to {texts[0]}", *map(" to ".join, pairwise(texts)), f"above {texts[-1]}"]
    for name, (low, high) in zip(names, pairwise([-np.inf, *cuts, np.inf]), strict=True):
        yield name, (values > low) & (values <= high)
