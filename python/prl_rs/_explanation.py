"""Why each row got its prediction."""

from typing import Any

import narwhals as nw
import numpy as np
from scipy.special import softmax

from prl_rs._display import Grid, signed
from prl_rs._model import Model
from prl_rs._rules import Rule, printable
from prl_rs._types import Array, Floats

BIAS = "(bias)"
_ROWS_SHOWN = 5


class Explanation:
    """The rules that fired on some rows, and what each added to each class.

    `bias + contributions.sum(axis=1)` equals `scores`. Those are the `decision_function`, except
    that for two classes that is the second score less the first. Index it to get the
    explanation of one row or of a slice.

    Attributes
    ----------
    classes, rules, bias : the model's classes, rules and intercept.
    rows : the position of each row in X.
    values : shape (rows, rules); 1 where a rule fired, or the value of a real-valued feature.
    scores : shape (rows, classes).
    """

    def __init__(
        self, model: Model, log_odds: bool, rows: Array, values: Floats, scores: Floats
    ) -> None:
        self._model, self._log_odds = model, log_odds
        self.classes: Array = model.classes
        self.rules: list[Rule] = list(model.rules)
        self.bias: Floats = model.intercept
        self.rows, self.values, self.scores = rows, values, scores

    @property
    def contributions(self) -> Floats:
        """Shape (rows, rules, classes)."""
        return np.asarray(self.values[:, :, None] * self._weights() + 0.0)

    @property
    def predictions(self) -> Array:
        return self._model.decide(self.scores)

    def to_frame(self, backend: Any = "pandas") -> Any:
        """A "pandas" or "polars" frame with a line for the bias and each fired rule of each row.

        Its columns are `row`, `rule`, `value`, and `score_<class>` for each class.
        """
        values = np.column_stack([np.ones(len(self)), self.values])
        rows, terms = values.nonzero()
        added = values[rows, terms, None] * np.vstack([self.bias, self._weights()])[terms] + 0.0
        texts = np.array([BIAS, *map(str, self.rules)], dtype=object)
        columns = {
            "row": self.rows[rows],
            "rule": texts[terms].tolist(),
            "value": values[rows, terms],
        }
        columns |= {f"score_{label}": added[:, c] for c, label in enumerate(self.classes)}
        return nw.from_dict(columns, backend=backend).to_native()

    def __len__(self) -> int:
        return len(self.rows)

    def __getitem__(self, index: Any) -> "Explanation":
        at = np.atleast_1d(np.arange(len(self))[index])
        return Explanation(
            self._model, self._log_odds, self.rows[at], self.values[at], self.scores[at]
        )

    def __repr__(self) -> str:
        return "\n\n".join([*(grid.text() for grid in self._grids()), *self._rest()])

    def _repr_html_(self) -> str:
        return "".join([*(grid.html() for grid in self._grids()), *self._rest()])

    def _weights(self) -> Floats:
        return np.array([rule.weights for rule in self.rules]).reshape(-1, len(self.classes))

    def _contest(self, row: int) -> tuple[int, int, float, list[tuple[str, float]]]:
        """The winner, the runner-up, and the lead that the bias and each fired rule give."""
        winner, rival = (int(c) for c in np.argsort(-self.scores[row], kind="stable")[:2])
        leads = [
            (str(rule), float(value * (rule.weights[winner] - rule.weights[rival])))
            for rule, value in zip(self.rules, self.values[row], strict=True)
            if value and rule.weights[winner] != rule.weights[rival]
        ]
        bias = float(self.bias[winner] - self.bias[rival])
        return winner, rival, bias, sorted(leads, key=lambda lead: -abs(lead[1]))

    def _grids(self) -> list[Grid]:
        return [self._grid(row) for row in range(min(len(self), _ROWS_SHOWN))]

    def _grid(self, row: int) -> Grid:
        names = [printable(str(label)) for label in self.classes]
        scores = self.scores[row]
        winner, rival, bias, leads = self._contest(row)
        title = f"Row {self.rows[row]}: {names[winner]}"
        if self._model.ranking:
            order = " > ".join(names[c] for c in np.argsort(-scores, kind="stable"))
            title = f"Row {self.rows[row]}: {order}"
        elif self._log_odds:
            title += f" (probability {softmax(scores)[winner]:.3f})"
        if len(names) == 2:
            lines = [*leads, (BIAS, bias), ("total", scores[winner] - scores[rival])]
            header = ["rule", f"for {names[winner]}"]
            return Grid(title, header, "<>", [[text, signed(lead)] for text, lead in lines])
        fired = zip(self.rules, self.values[row], strict=True)
        terms = [(str(rule), value * rule.weights) for rule, value in fired if value]
        terms += [(BIAS, self.bias), ("total", scores)]
        cells = [[text, *(signed(x) if x else "" for x in added)] for text, added in terms]
        return Grid(title, ["rule", *names], "<" + ">" * len(names), cells)

    def _rest(self) -> list[str]:
        left = len(self) - _ROWS_SHOWN
        return [f"... and {left:,} more rows; index this or call to_frame()"] if left > 0 else []
