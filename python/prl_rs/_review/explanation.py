"""Why each row got its prediction."""

from typing import Any

import numpy as np

from prl_rs._data import frames
from prl_rs._model import ramp
from prl_rs._model.blocks import Block, at_bases, blocks_of, joint_terms
from prl_rs._model.model import Model
from prl_rs._model.rule import Rule
from prl_rs._model.wording import cell_text, printable
from prl_rs._review import display, scales
from prl_rs._review.display import Heading, Table
from prl_rs._review.figures import signed
from prl_rs._review.lines import START
from prl_rs._review.scales import OFFSET
from prl_rs._types import Array, Floats

_ROWS_SHOWN = 5


class Explanation:
    """What each column, or each rule, added to the scores of some rows.

    `bias + contributions.sum(axis=1)`, plus any `offset`, equals `scores`. Those are the
    `decision_function`, except that for two classes that is the second score less the first. Index
    it to get the explanation of one row or of a slice.

    A regressor has one score in place of the classes': the prediction, or under a log link its
    logarithm.

    Attributes
    ----------
    classes : ndarray
        The model's classes.
    rules : list of Rule
        Its rules.
    bias : ndarray
        Its intercept.
    rows : ndarray
        The position of each row in X.
    values : ndarray
        Shape (rows, rules); 1 where a rule fired, or the value of a real-valued feature.
    scores : ndarray
        Shape (rows, classes).
    offset : ndarray or None
        Shape (rows, classes), or None for a model that was fitted without one.
    """

    #: The base of each block, if it is shown by column.
    _bases: list[int] | None = None

    def __init__(
        self,
        model: Model,
        rows: Array,
        values: Floats,
        scores: Floats,
        offset: Floats | None,
        cells: dict[int, Array],
        bases: list[int] | None,
    ) -> None:
        self._model = model
        self.rows, self.values, self.scores = rows, values, scores
        self.offset = offset
        #: Of the columns that the rules read, where those are known.
        self._cells, self._bases = cells, bases

    @property
    def classes(self) -> Array:
        return self._model.task.labels

    @property
    def rules(self) -> list[Rule]:
        return list(map(Rule, self._model.terms))

    @property
    def bias(self) -> Floats:
        return self._model.bias

    @property
    def contributions(self) -> Floats:
        """Shape (rows, rules, classes)."""
        return _without_negative_zeros(self.values[:, :, None] * self._model.weights)

    @property
    def predictions(self) -> Array:
        return self._model.task.predict(self.scores)

    def to_frame(self, backend: Any = "pandas") -> Any:
        """A "pandas" or "polars" frame with a line for the bias and each fired rule of each row.

        An offset has a line too. Its columns are `row`, `rule`, `value`, and `score_<class>` for
        each class, or a regressor's `score`.
        """
        # The bias and the offset are the first two terms, with the value 1 on every row.
        has_offset = np.full(len(self), self.offset is not None)
        values = np.column_stack([np.ones(len(self)), has_offset, self.values])
        weights = np.vstack([self.bias, np.zeros_like(self.bias), self._model.weights])
        bias_name = scales.bias_name(self._model.task)
        texts = np.array([bias_name, OFFSET, *map(str, self.rules)], dtype=object)
        rows, terms = values.nonzero()
        added = _without_negative_zeros(values[rows, terms, None] * weights[terms])
        if self.offset is not None:
            added[terms == 1] = self.offset
        columns = {
            "row": self.rows[rows],
            "rule": texts[terms].tolist(),
            "value": values[rows, terms],
        }
        columns |= zip(self._model.task.score_names, added.T, strict=True)
        return frames.frame(columns, backend)

    def __len__(self) -> int:
        return len(self.rows)

    def __getitem__(self, index: Any) -> "Explanation":
        at = np.atleast_1d(np.arange(len(self))[index])
        offset = None if self.offset is None else self.offset[at]
        cells = {position: own[at] for position, own in self._cells.items()}
        values, scores = self.values[at], self.scores[at]
        return Explanation(self._model, self.rows[at], values, scores, offset, cells, self._bases)

    def __repr__(self) -> str:
        return "\n\n".join([*map(display.as_text, self._tables()), *self._rest()])

    def _repr_html_(self) -> str:
        return "".join(
            [*map(display.as_html, self._tables()), *map(display.as_paragraph, self._rest())]
        )

    def _sides(self, at: int) -> tuple[int, int] | None:
        """Where labels compete, a row's winner and its runner-up."""
        if not self._model.task.competes:
            return None
        winner, runner_up = np.argsort(-self.scores[at], kind="stable")[:2].tolist()
        return winner, runner_up

    def _on_scale(self, at: int, scores: Floats) -> float:
        """As the lead of a row's winner over its runner-up, or as its one score."""
        sides = self._sides(at)
        return float(scores[0] if sides is None else scores[sides[0]] - scores[sides[1]])

    def _steps(self, at: int) -> list[tuple[str, float]]:
        """What each fired rule did on that scale, largest first."""
        steps = [(text, value * self._on_scale(at, own)) for text, own, value in self._lines(at)]
        return sorted((step for step in steps if step[1]), key=lambda step: -abs(step[1]))

    def _headline(self, at: int) -> str:
        task, scores = self._model.task, self.scores[[at]]
        (predicted,) = task.predict(scores)
        if task.predicts == "ranks":
            return " > ".join(task.names[label] for label in np.argsort(predicted))
        if task.predicts == "number":
            text = scales.level_text(task, scores[0, 0], (amount for _, amount in self._steps(at)))
            return f"{task.factor_name} {text}" if task.has_baseline else text
        if not task.has_probabilities:
            return printable(str(predicted))
        chance = task.probabilities(scores)[0, np.argmax(task.classes == predicted)]
        return f"{printable(str(predicted))} (probability {chance:.3f})"

    def _readings(self, at: int) -> dict[str, str]:
        """By the text of each rule, the values that a row has in its columns."""
        readings = {}
        for position, cells in self._cells.items():
            column = self._model.schema.columns[position]
            value = cell_text(column.value(cells[at]), column)
            readings[position] = f"{printable(column.name)} is {value}"
        return {
            str(rule): ", ".join(readings[column] for column in rule.columns if column in readings)
            for rule in self.rules
        }

    @property
    def _start(self) -> Floats:
        """The scores from which the lines count."""
        if self._bases is None:
            return self.bias
        base = at_bases(blocks_of(self._model), self._bases, len(self._model.terms))
        return np.asarray(self.bias + base @ self._model.weights)

    @property
    def _start_name(self) -> str:
        return scales.bias_name(self._model.task) if self._bases is None else START

    def _lines(self, at: int) -> list[tuple[str, Floats, float]]:
        """The text, the weights and the value of each column off its base, of each fired rule that
        no column shows, and of any offset."""
        model, values, lines = self._model, self.values[at], []
        shown = range(len(values)) if self._bases is None else joint_terms(model)
        for block, base in zip(blocks_of(model), self._bases or (), strict=False):
            weights = (values[block.terms] - block.values[base]) @ model.weights[block.terms]
            if weights.any():
                lines.append((self._band_text(block, at), weights, 1.0))
        lines += [(model.terms[k].text, model.weights[k], values[k]) for k in shown if values[k]]
        return lines if self.offset is None else [*lines, (OFFSET, self.offset[at], 1.0)]

    def _band_text(self, block: Block, at: int) -> str:
        column, cell = block.bands.column, self._cells[block.position][[at]]
        text = f"{printable(column.name)} is {cell_text(column.value(cell[0]), column)}"
        band = block.bands.bands[block.bands.locate(cell)[0]]
        return f"{text} ({band.text})" if band.low != band.high else text

    @property
    def _shows_ramps(self) -> bool:
        terms = range(len(self._model.terms)) if self._bases is None else joint_terms(self._model)
        return bool(scales.ramp_legend(self._model, terms))

    def _tables(self) -> list[Table]:
        return [self._table(at) for at in range(min(len(self), _ROWS_SHOWN))]

    def _table(self, at: int) -> Table:
        task, scores, steps = self._model.task, self.scores[at], self._steps(at)
        start = self._start_name
        if (sides := self._sides(at)) is None:
            amounts, headings = [amount for _, amount in steps], ["effect"]
            first, last = (
                scales.level_text(task, own[0], amounts) for own in (self._start, scores)
            )
            rows = [[text, scales.amount_text(task, amount)] for text, amount in steps]
            rows = [
                [start, first],
                *rows,
                [scales.total_name(task), last],
            ]
        elif task.direction is not None:
            steps += [
                (start, self._on_scale(at, self._start)),
                ("total", self._on_scale(at, scores)),
            ]
            headings, rows = [f"for {task.names[sides[0]]}"], [[t, signed(x)] for t, x in steps]
        else:
            lines = [*self._lines(at), (start, self._start, 1.0), ("total", scores, 1.0)]
            rows = [[t, *(signed(x) if x else "" for x in value * own)] for t, own, value in lines]
            headings = task.names
        if self._shows_ramps:
            rules = {term.text for term in self._model.terms}
            values = {text: f"{value:.3f}" for text, _, value in self._lines(at) if text in rules}
            rows = [[text, values.get(text, ""), *cells] for text, *cells in rows]
            headings = ["value", *headings]
        numeric = [Heading(name, numeric=True) for name in headings]
        return Table(
            f"Row {self.rows[at]}: {self._headline(at)}",
            [Heading(task.noun if self._bases is None else ""), *numeric],
            rows,
        )

    def _rest(self) -> list[str]:
        notes = [display.filled(ramp.LEGEND)] if self._shows_ramps else []
        if (left := len(self) - _ROWS_SHOWN) > 0:
            notes.append(f"... and {left:,} more rows; index this or call to_frame()")
        return notes


def _without_negative_zeros(values: Floats) -> Floats:
    return values + 0.0
