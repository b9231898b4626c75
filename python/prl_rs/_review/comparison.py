"""Two models side by side: each effect before and after, and the rows that change sides."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple, cast

import numpy as np
from msgspec.structs import replace

from prl_rs import _core
from prl_rs._data import frames
from prl_rs._data.labels import distinct
from prl_rs._data.partitions import collecting
from prl_rs._data.schema import NUMERIC_KINDS, Column, Schema, sorted_labels
from prl_rs._model.bands import Bands
from prl_rs._model.blocks import blocks_of, joint_terms
from prl_rs._model.evaluation import Scored
from prl_rs._model.model import Model
from prl_rs._model.tabulation import Observations
from prl_rs._model.terms import Product
from prl_rs._model.wording import printable
from prl_rs._review import display, figures, reviewed, scales
from prl_rs._review.display import Table
from prl_rs._review.figures import counted, measured, percent
from prl_rs._review.lines import JOINT, START, degrees_of
from prl_rs._review.reviewed import Reviewed
from prl_rs._review.rows import Rows
from prl_rs._review.rule_table import listed_weights
from prl_rs._review.stability.similarity import decisions
from prl_rs._types import Array, Floats

#: Of the changes in a predicted number, these shares are told.
_QUANTILES = (0.05, 0.25, 0.5, 0.75, 0.95)


class Comparison:
    """How a new model differs from an old one on some rows. Print it for its tables.

    Attributes
    ----------
    flip_rate : float or None
        The share of the rows whose decision changes. A regressor has one only at a cut-off.
    flips : ndarray or None
        Whether that is so for each row.
    """

    def __init__(
        self, columns: dict[str, Any], tables: Sequence[Table], flips: Array | None, masses: Floats
    ) -> None:
        self.flips = flips
        self.flip_rate = None if flips is None else float(masses @ flips)
        self._columns = columns
        self._text = "\n\n".join(map(display.as_text, tables))
        self._html = "".join(map(display.as_html, tables))

    def to_frame(self, backend: Any = "pandas") -> Any:
        """A frame of `column`, `band`, `old`, `new`, `change` and `share`, on the scale of the
        score.

        Above two classes, each band has a line for each `class`.
        """
        return frames.frame(self._columns, backend)

    def __repr__(self) -> str:
        return self._text

    def _repr_html_(self) -> str:
        return self._html


@collecting
def compare(
    old: Reviewed,
    new: Reviewed,
    X: Any,
    y: Any = None,
    cutoff: Any = None,
    *,
    toward: Any = None,
    sample_weight: Any = None,
    offset: Any = None,
) -> Comparison:
    """Show what a refit changed.

    Parameters
    ----------
    old, new : estimator
        Fitted models of the same kind of target.
    X : table
        Rows with the columns of both. If those differ, it must be a frame.
    y : array-like, optional
        With it, both models are judged, and so are the rows that change sides.
    cutoff : float, optional
        The probability, or the prediction, that parts the sides. By default they are the predicted
        classes. For ordered levels it is a level, and for survival a pair (risk, horizon).
    toward : label or {"higher", "lower"}, optional
        As in `reasons`.
    sample_weight, offset : array-like, optional
        Of those rows.

    Returns
    -------
    Comparison
        Print it, or call its `to_frame`.

    Examples
    --------
    >>> import pandas as pd
    >>> from prl_rs import PRLClassifier, compare
    >>> X = pd.DataFrame({"dose": list(range(10)) * 10})
    >>> old, new = (PRLClassifier().fit(X, X["dose"] > limit) for limit in (6, 5))
    >>> round(compare(old, new, X).flip_rate, 2)
    0.1
    """
    both = rows_of(old, new, X, y, sample_weight, offset)
    columns, tables, flips = tabulate(*both, toward, cutoff)
    return Comparison(columns, tables, flips, both[0].masses)


def schema_of(models: Sequence[Model]) -> Schema:
    """One with the columns and the categories of all the models."""
    if len(models) == 1:
        return models[0].schema
    by_name = defaultdict[str, list[Column]](list)
    for model in models:
        for column in model.schema.columns:
            by_name[column.name].append(column)
    return replace(models[0].schema, columns=tuple(map(_united, by_name.values())))


def rows_of(
    old: Reviewed, new: Reviewed, X: Any, y: Any, sample_weight: Any, offset: Any
) -> tuple[Rows, Rows]:
    for estimator in (old, new):
        reviewed.check(estimator, "compare")
    first, second = old._model.task, new._model.task
    if type(first) is not type(second) or first.link != second.link or first.names != second.names:
        raise ValueError(
            "the models must predict the same thing, but the old one gives the "
            f"{scales.described(first, None)} "
            f"and the new one the {scales.described(second, None)}, or their classes differ"
        )
    has_offset = [own._model.offset is not None for own in (old, new)]
    offsets = [offset if has or not any(has_offset) else None for has in has_offset]
    before, after = (
        Rows.of(own, own._model.schema.own_part(X), y, sample_weight, added)
        for own, added in zip((old, new), offsets, strict=True)
    )
    return before, after


def tabulate(
    old: Rows, new: Rows, toward: Any, cutoff: Any
) -> tuple[dict[str, Any], list[Table], Array | None]:
    task = old.model.task
    before, after = (decisions(own.model, own.whole_scores, toward, cutoff) for own in (old, new))
    flips = None if before is None or after is None else np.any(before != after, axis=1)
    entries = list(_entries(old, new))
    tables = [_effects(old.model, old.target_name, entries)]
    if old.target is not None:
        tables.append(_measures(old, new, toward))
    if task.predicts == "number":
        tables.append(_movement(old, new))
    if before is not None and after is not None:
        tables.append(_sides(old, before, after, toward, cutoff))

    weights = np.array([entry.weights for entry in entries])
    weights = weights if task.direction is None else (weights @ task.direction)[..., None]
    count = weights.shape[-1]
    columns: dict[str, Any] = {
        "column": [entry.column for entry in entries for _ in range(count)],
        "band": [entry.band for entry in entries for _ in range(count)],
    }
    if count > 1:
        columns["class"] = task.labels.tolist() * len(entries)
    columns |= {"old": weights[:, 0].ravel(), "new": weights[:, 1].ravel()}
    columns["change"] = columns["new"] - columns["old"]
    columns["share"] = np.repeat([entry.share for entry in entries], count)
    return columns, tables, flips


class _Entry(NamedTuple):
    column: str
    band: str
    #: Shape (2, scores): those of the old model, and of the new.
    weights: Floats
    share: float
    is_base: bool = False


def _entries(old: Rows, new: Rows) -> Iterator[_Entry]:
    """The start, the columns from the one that changes most, and the joint rules."""
    blocks = [{own.bands.column.name: own for own in blocks_of(rows.model)} for rows in (old, new)]
    start, groups = np.array([old.model.bias, new.model.bias]), []
    for name in blocks[0] | blocks[1]:
        owners = [
            (at, rows, own[name])
            for at, (rows, own) in enumerate(zip((old, new), blocks, strict=True))
            if name in own
        ]
        parts = [
            (cast(Product, rows.model.terms[term].feature), block.bands.column)
            for _, rows, block in owners
            for term in block.terms
        ]
        bands = Bands.of(_united([block.bands.column for *_, block in owners]), parts)
        by_part = np.zeros((len(parts), *start.shape))
        sides = [at for at, _, block in owners for _ in block.terms]
        by_part[np.arange(len(parts)), sides] = np.vstack(
            [rows.model.weights[block.terms] for _, rows, block in owners]
        )
        weights = np.tensordot([band.values for band in bands.bands], by_part, 1)
        _, rows, block = owners[0]
        cells = rows.model.schema.cells(rows.source, block.position)
        shares = np.bincount(bands.locate(cells), old.masses, len(weights))
        base = bands.base(cells, old.masses)
        start, weights = start + weights[base], weights - weights[base]
        groups.append(
            [
                _Entry(
                    name,
                    band.text + " (midway)" * band.is_slope,
                    weights[at],
                    shares[at],
                    at == base,
                )
                for at, band in enumerate(bands.bands)
                if shares[at] or weights[at].any() or at == base
            ]
        )
    yield _Entry(START, START, start, 1.0)
    for group in sorted(
        groups,
        key=lambda group: (
            -sum(own.share * np.abs(np.diff(own.weights, axis=0)).sum() for own in group)
        ),
    ):
        yield from group

    joint: dict[str, _Entry] = {}
    for side, rows in enumerate((old, new)):
        for at in joint_terms(rows.model):
            text, share = (
                rows.model.terms[at].text,
                rows.masses @ (degrees_of(rows.model, rows.values, at) >= 0.5),
            )
            entry = joint.setdefault(text, _Entry(JOINT, text, np.zeros(start.shape), float(share)))
            entry.weights[side] += rows.model.weights[at]
    yield from joint.values()


def _united(columns: Sequence[Column]) -> Column:
    first, last = columns[0], columns[-1]
    if first.kind != last.kind:
        raise ValueError(
            f"column {first.name!r} is of the kind {first.kind} in one model, and {last.kind} "
            "in the other"
        )
    if first.kind in NUMERIC_KINDS:
        return replace(
            first, special_values=tuple(sorted({*first.special_values, *last.special_values}))
        )
    levels = first.levels if first.levels == last.levels else ()
    return replace(
        first, categories=sorted_labels([*first.categories, *last.categories]), levels=levels
    )


def _effects(model: Model, target_name: str | None, entries: Sequence[_Entry]) -> Table:
    task, rows, name = model.task, [], START

    def text(weights: Floats, is_start: bool = False) -> str:
        if task.direction is None:
            return listed_weights(task, weights.tolist())
        amount = float(weights @ task.direction)
        if task.link == "logit":
            return f"{amount:+.3f}" if amount else ""
        return (
            scales.level_text(task, amount)
            if is_start
            else scales.amount_text(task, amount)
            if amount
            else ""
        )

    for entry in entries:
        if entry.column != name:
            name = entry.column
            heading = "Joint rules" if name == JOINT else printable(name)
            rows.append({"": heading})
        old, new = (
            "base" if entry.is_base else text(own, entry is entries[0]) for own in entry.weights
        )
        line = {
            "": entry.band if entry is entries[0] else f"  {entry.band}",
            "old": old,
            "new": new,
        }
        rows.append(
            line
            | {
                "change": text(entry.weights[1] - entry.weights[0]),
                "rows": percent(entry.share or None),
            }
        )
    texts = ("",) if task.direction is not None else ("", "old", "new", "change")
    table = display.table_of("", rows, ["", "old", "new", "change", "rows"], texts)
    title = (
        f"The {scales.described(task, target_name)} by column, before and after. The columns that "
        "change most come first."
    )
    notes = ["Both models are measured against the same base. An empty cell is no effect."]
    return Table(title, table.headings, table.rows, notes)


def _measures(old: Rows, new: Rows, toward: Any) -> Table:
    lines: dict[str, dict[str, str]] = {}
    for side, rows in {"old": old, "new": new}.items():
        assert rows.target is not None
        evaluation = rows.target.evaluate(Scored(rows.whole_scores, rows.offsets, toward))
        for measure in evaluation.measures(evaluation.masses):
            lines.setdefault(measure.name, {"measure": measure.name})[side] = measured(measure)[0]
    title = f"On these {counted(len(old.masses), 'row')}:"
    return display.table_of(title, list(lines.values()), ["measure", "old", "new"], ["measure"])


def _movement(old: Rows, new: Rows) -> Table:
    task = old.model.task
    changes = (new.whole_scores - old.whole_scores)[:, 0] + task.shift_from(new.model.task)
    levels = (_core.quantile(changes, old.masses, level) for level in _QUANTILES)
    rows = [
        {"share of the rows": f"{share:.0%}", "change up to": scales.amount_text(task, level)}
        for share, level in zip(_QUANTILES, levels, strict=True)
    ]
    return display.table_of("How far the predictions move:", rows, list(rows[0]), ())


def _sides(rows: Rows, before: Array, after: Array, toward: Any, cutoff: Any) -> Table:
    """The rows by their old and new decisions, with what was observed on them."""
    task, flips = rows.model.task, np.any(before != after, axis=1)
    where = "" if cutoff is None else f" at the cut-off {figures.cutoff_text(cutoff)}"
    title = f"{percent(float(rows.masses @ flips))} of the rows change sides{where}."
    if task.predicts == "ranks":
        return Table(title.replace("sides", "their ranking"), [], [])
    sides, codes = distinct(np.concatenate([before[:, 0], after[:, 0]]))
    names = [printable(str(side)) for side in sides]
    if cutoff is not None:
        names = ["flagged" if side else "not flagged" for side in sides]
    old, new = np.split(codes.astype(int), 2)
    pairs, places = np.unique(old * len(sides) + new, return_inverse=True)
    observations = rows.observations
    if rows.target is not None and task.competes and task.toward(toward) is not None:
        evaluation = rows.target.evaluate(Scored(rows.whole_scores, rows.offsets, toward))
        observations = Observations(rows.masses, evaluation.outcome)
    heading = (
        "observed" if observations.outcome is None else f"observed {observations.outcome.name}"
    )
    write = percent if task.observes_shares else figures.level
    lines = []
    for pair, found in zip(pairs, observations.of_bands(places, len(pairs)), strict=True):
        line = {
            "old": names[pair // len(sides)],
            "new": names[pair % len(sides)],
            "rows": percent(found.share),
        }
        if found.observed is not None and found.leading is None:
            line[heading] = write(found.observed)
        lines.append(line)
    headings = list(dict.fromkeys(name for line in lines for name in line))
    return display.table_of(title, lines, headings, ("old", "new"))
