"""The whole model as one table."""

import numpy as np

from prl_rs._display import Grid, signed
from prl_rs._model import Model
from prl_rs._rules import printable
from prl_rs._types import Floats


class Summary(str):
    """Aligned text that a notebook shows as an HTML table."""

    _html: str

    def __repr__(self) -> str:
        return str(self)

    def _repr_html_(self) -> str:
        return self._html


def summarise(model: Model, log_odds: bool) -> Summary:
    names = [printable(str(label)) for label in model.classes]
    binary = len(names) == 2

    def listed(weights: Floats, but: int | None = None) -> str:
        shown = [c for c in np.argsort(-weights, kind="stable") if weights[c] and c != but]
        return ", ".join(f"{names[c]} {signed(weights[c])}" for c in shown)

    def row(text: str, weights: Floats, coverage: str, precision: str) -> list[str]:
        if model.ranking:
            return [text, coverage, precision, listed(weights)]
        favoured = int(weights.argmax())
        weight = np.ptp(weights) if binary else weights[favoured]
        cells = [text, names[favoured], signed(weight), coverage, precision]
        if binary:
            return cells
        # A rule that only counts against classes favours no single one.
        return [
            *(cells if weight > 0 else [text, "", "", coverage, ""]),
            listed(weights, favoured if weight > 0 else None),
        ]

    rows = [row(str(r), r.weights, f"{r.support:.1%}", f"{r.precision:.1%}") for r in model.rules]
    if model.intercept.any():
        rows.append(row("(bias)", model.intercept, "100.0%", ""))
    header = ["rule", "class", "weight", "coverage", "precision"]
    count = f"{len(model.rules)} rule{'' if len(model.rules) == 1 else 's'}"
    unit = ", in log-odds," if log_odds else ""
    title = f"{count}. Each adds its weight{unit} to its class; the highest total wins."
    if model.ranking:
        title = f"{count}. Each adds its weights to the labels, which are ranked by their totals."
        grid = Grid(title, ["rule", "coverage", "precision", "weights"], "<>><", rows)
    elif binary:
        grid = Grid(title, header, "<<>>>", rows)
    else:
        grid = Grid(title, [*header, "other classes"], "<<>>><", rows)
    summary = Summary(grid.text())
    summary._html = grid.html()
    return summary
