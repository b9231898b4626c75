"""The columns that did most to move each row toward an outcome, with the words to say so."""

import math
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, fields
from typing import Any

import numpy as np

from prl_rs import _checks
from prl_rs._data import frames
from prl_rs._data.schema import Column, Encoded, position
from prl_rs._model.conditions import Among, Missing
from prl_rs._model.model import Model
from prl_rs._model.terms import Feature, Product, is_bounded, is_indicator
from prl_rs._model.wording import cell_text, printable
from prl_rs._review import contributions
from prl_rs._review.contributions import Share
from prl_rs._types import Floats

#: As `reference`: each rule at whichever end counts most against the outcome.
BEST = "best"
#: Effects are compared to so many binary digits of the largest weight. Rounding then leaves neither
#: a reason of rules that cancel, nor an order among equal effects that SQL would not share.
_BITS = 30


@dataclass(frozen=True)
class Question:
    toward: Any
    n: int
    cutoff: Any
    reference: Any
    wording: Any = None


@dataclass(frozen=True)
class Reason:
    row: int
    rank: int
    column: str
    value: Any
    effect: float
    text: str


def of(model: Model, X: Any, question: Question, offset: Any, threads: int) -> list[Reason]:
    encoded = model.schema.read(X, model.used_columns)
    scores = model.with_offset(model.scores(encoded.matrix, threads), model.offset_in(X, offset))
    return of_scored(model, encoded, scores, question, threads)


def of_scored(
    model: Model, encoded: Encoded, scores: Floats, question: Question, threads: int
) -> list[Reason]:
    count, wording = _checks.integer("n", question.n, 1), checked_wording(question.wording, model)
    task, toward, rows = model.task, question.toward, np.arange(len(scores))
    if question.cutoff is not None:
        toward = task.toward(toward)
        rows = np.flatnonzero(task.reaches(scores, toward, question.cutoff))
    directions = task.directions(scores, toward)
    # Without a side, what lowers a score explains it as much as what raises it.
    takes_both_signs = toward is None and not task.competes
    if not rows.size or not model.terms:
        return []

    pushes = directions[rows] @ model.weights.T
    means = reference_values(model, pushes, question.reference, threads)
    matrix = model.schema.rows_of(encoded.matrix, rows)
    by_column = defaultdict[int, list[tuple[Share, Floats]]](list)
    for rule, push, mean in zip(model.terms, pushes.T, means.T, strict=True):
        for share in contributions.shares(model, rule, matrix, mean, threads):
            by_column[share.column].append((share, push * share.amounts))
    columns = [_ColumnEffects(model, encoded, by_column[column]) for column in sorted(by_column)]

    effects = np.column_stack([column.effects for column in columns])
    sizes = np.abs(effects) if takes_both_signs else effects
    sizes = (sizes + rounder(model)) - rounder(model)
    names = [model.schema.names[column] for column in sorted(by_column)]
    for shared in with_one_wording(names, wording):
        own = sizes[:, shared]
        sizes[:, shared] = own * (np.arange(len(shared)) == own.argmax(axis=1)[:, None])
    reasons = []
    for at, best_first in enumerate(np.argsort(-sizes, axis=1, kind="stable")[:, :count]):
        for rank, chosen in enumerate(best_first[sizes[at, best_first] > 0], start=1):
            reasons.append(columns[chosen].reason(int(rows[at]), at, rank, wording))
    return reasons


def with_one_wording(names: list[str], wording: dict[str, str]) -> list[list[int]]:
    """The positions of the columns that share each wording. Only the strongest is a reason."""
    by_text = defaultdict[str, list[int]](list)
    for at, name in enumerate(names):
        if name in wording:
            by_text[wording[name]].append(at)
    return [shared for shared in by_text.values() if len(shared) > 1]


def rounder(model: Model) -> float:
    """Added to an effect and taken off again, it rounds that to `_BITS`."""
    _, exponent = math.frexp(np.abs(model.weights).max(initial=0.0))
    return math.ldexp(1.5, exponent + 52 - _BITS)


def checked_wording(wording: Any, model: Model) -> dict[str, str]:
    """By the name of the column."""
    if wording is not None and not hasattr(wording, "items"):
        raise ValueError(f"wording must be a dict from column to text, got {wording!r}")
    names, pairs = model.schema.names, () if wording is None else wording.items()
    return {names[position(column, names, "wording")]: str(text) for column, text in pairs}


def as_frame(reasons: list[Reason], backend: str) -> Any:
    columns: dict[str, Any] = {
        field.name: [getattr(reason, field.name) for reason in reasons] for field in fields(Reason)
    }
    for name, dtype in {"row": np.int64, "rank": np.int64, "effect": np.float64}.items():
        columns[name] = np.array(columns[name], dtype=dtype)
    if backend == "pandas":
        columns["value"] = np.fromiter(columns["value"], dtype=object)
    else:
        # Only pandas can hold numbers beside text.
        columns["value"] = [None if value is None else str(value) for value in columns["value"]]
    return frames.frame(columns, backend)


def reference_values(model: Model, pushes: Floats, reference: Any, threads: int) -> Floats:
    """What each rule's value is compared with, on each row."""
    if not isinstance(reference, str):
        means = contributions.means_on(model, reference, threads)
        return np.broadcast_to(means, pushes.shape)
    _checks.choice("reference", reference, (BEST,))
    for rule in model.terms:
        if not is_bounded(rule.feature):
            raise ValueError(f'reference="best" needs rules or ramps; {rule.text!r} has no best')
    # A value that is missing or special is nothing that an applicant could have done better.
    settled = [_on_real_values(rule.feature, model) for rule in model.terms]
    best = (pushes < 0).astype(float)
    for at, value in enumerate(settled):
        if value is not None:
            best[:, at] = value
    return best


def _on_real_values(feature: Feature, model: Model) -> float | None:
    """The value that it has wherever no cell is missing or special, if that is always the same."""
    assert isinstance(feature, Product)  # it is bounded
    passes = [
        test.negated
        for test in feature.conditions
        if isinstance(test, Missing)
        or (isinstance(test, Among) and model.schema.columns[test.column].special_values)
    ]
    if not all(passes):
        return 0.0
    return 1.0 if len(passes) == len(feature.conditions) and not feature.ramps else None


class _ColumnEffects:
    """One column's effect on some rows, and the rule that did most for that on each."""

    def __init__(self, model: Model, encoded: Encoded, parts: list[tuple[Share, Floats]]) -> None:
        self._shares = [share for share, _ in parts]
        self._texts = [share.part.text(model.schema) for share in self._shares]
        position = self._shares[0].column
        self._column: Column = model.schema.columns[position]
        self._cells = encoded.cells[position]
        by_rule = np.column_stack([effects for _, effects in parts])
        self.effects = by_rule.sum(axis=1)
        self._leading = (by_rule * np.sign(self.effects)[:, None]).argmax(axis=1)

    def reason(self, row: int, at: int, rank: int, wording: Mapping[str, str]) -> Reason:
        column, leading = self._column, self._leading[at]
        value, share = column.value(self._cells[row]), self._shares[leading]
        if is_indicator(share.part):
            relation = "meets" if share.degrees[at] else "misses"
        elif is_bounded(share.part):
            relation = f"reaches {share.degrees[at]:.0%} of"
        else:
            relation = "enters"
        text = (
            f"{printable(column.name)} is {cell_text(value, column)}, which {relation} "
            f"{self._texts[leading]}"
        )
        return Reason(
            row, rank, column.name, value, float(self.effects[at]), wording.get(column.name, text)
        )
