"""The columns that did most to move each row toward an outcome, with the words to say so."""

from collections import defaultdict
from dataclasses import dataclass, fields, replace
from typing import Any

import numpy as np
from scipy.special import softmax

from prl_rs import _checks
from prl_rs._data import frames
from prl_rs._data.schema import Column, Encoded
from prl_rs._data.targets import position_of
from prl_rs._model.conditions import Among, Missing
from prl_rs._model.model import Model
from prl_rs._model.quantity import Quantity
from prl_rs._model.terms import Feature, Product, is_bounded, is_indicator
from prl_rs._model.wording import cell_text, printable
from prl_rs._report import contributions
from prl_rs._report.contributions import Share
from prl_rs._types import Array, Floats

#: As `reference`: each rule at whichever end counts most against the outcome.
BEST = "best"
_WAYS = {"higher": 1.0, "lower": -1.0}
#: An effect below this share of the weights is what rounding leaves of rules that cancel.
_ROUNDING = 1e-12


@dataclass(frozen=True)
class Question:
    toward: Any
    n: int
    cutoff: float | None
    reference: Any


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
    scores = model.scores(encoded.matrix, threads)
    if (offsets := model.offsets(offset, len(scores))) is not None:
        scores = scores + offsets
    return of_scored(model, encoded, scores, question, threads)


def of_scored(
    model: Model, encoded: Encoded, scores: Floats, question: Question, threads: int
) -> list[Reason]:
    count = _checks.integer("n", question.n, 1)
    if question.cutoff is not None:
        question = replace(question, toward=toward_of(model, question.toward))
    directions = _directions(model, scores, question.toward)
    # Without a side, what lowers a number explains it as much as what raises it.
    takes_both_signs = isinstance(model.output, Quantity) and question.toward is None
    rows = np.flatnonzero(are_past(model, scores, question.toward, question.cutoff))
    if not rows.size or not model.rules:
        return []

    pushes = directions[rows] @ model.weights.T
    means = _means(model, pushes, question, threads)
    matrix = model.schema.rows_of(encoded.matrix, rows)
    by_column = defaultdict[int, list[tuple[Share, Floats]]](list)
    for rule, push, mean in zip(model.rules, pushes.T, means.T, strict=True):
        for share in contributions.shares(model, rule, matrix, mean, threads):
            by_column[share.column].append((share, push * share.amounts))
    columns = [_ColumnEffects(model, encoded, by_column[column]) for column in sorted(by_column)]

    effects = np.column_stack([column.effects for column in columns])
    sizes = np.abs(effects) if takes_both_signs else effects
    least = _ROUNDING * np.abs(model.weights).max()
    reasons = []
    for at, best_first in enumerate(np.argsort(-sizes, axis=1, kind="stable")[:, :count]):
        for rank, chosen in enumerate(best_first[sizes[at, best_first] > least], start=1):
            reasons.append(columns[chosen].reason(int(rows[at]), at, rank))
    return reasons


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


def are_past(model: Model, scores: Floats, toward: Any, cutoff: Any) -> Array:
    """Whether each row reaches `cutoff`: a probability of the class, or a regressor's number."""
    if cutoff is None:
        return np.ones(len(scores), dtype=bool)
    if (toward := toward_of(model, toward)) is None:
        raise ValueError(
            "above two classes, cutoff needs toward: the class whose probability it is"
        )
    output = model.output
    if isinstance(output, Quantity):
        return np.asarray(
            _way(toward) * (output.predict(scores) - _checks.real("cutoff", cutoff)) >= 0
        )
    if not output.has_probabilities:
        raise ValueError("cutoff is a probability, so it needs a classifier with the smooth margin")
    chances = softmax(scores, axis=1)[:, position_of(toward, output.labels, "toward")]
    return np.asarray(chances >= _checks.number("cutoff", cutoff, zero=True, most=1))


def toward_of(model: Model, toward: Any) -> Any:
    """By default the second of two classes, or a higher number."""
    labels = model.output.labels
    if toward is not None or len(labels) > 2:
        return toward
    return "higher" if len(labels) == 1 else labels[1]


def _way(toward: Any) -> float:
    return _WAYS[_checks.choice("toward", toward, tuple(_WAYS))]


def _directions(model: Model, scores: Floats, toward: Any) -> Floats:
    """For each row, the weighing of the scores that gives a label's lead over its best rival."""
    if isinstance(model.output, Quantity):
        return np.full(scores.shape, 1.0 if toward is None else _way(toward))
    labels = model.output.labels
    rows = np.arange(len(scores))
    own = scores.argmax(axis=1) if toward is None else position_of(toward, labels, "toward")
    directions = np.zeros(scores.shape)
    directions[rows, own] = 1.0
    directions[rows, np.where(directions > 0, -np.inf, scores).argmax(axis=1)] = -1.0
    return directions


def _means(model: Model, pushes: Floats, question: Question, threads: int) -> Floats:
    """What each rule's value is compared with, on each row."""
    if not isinstance(question.reference, str):
        means = contributions.means_on(model, question.reference, threads)
        return np.broadcast_to(means, pushes.shape)
    _checks.choice("reference", question.reference, (BEST,))
    for rule in model.rules:
        if not is_bounded(rule._feature):
            raise ValueError(f'reference="best" needs rules or ramps; {str(rule)!r} has no best')
    # A value that is missing or special is nothing that an applicant could have done better.
    settled = [_on_real_values(rule._feature, model) for rule in model.rules]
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

    def reason(self, row: int, at: int, rank: int) -> Reason:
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
        return Reason(row, rank, column.name, value, float(self.effects[at]), text)
