"""The tables that a workbook holds."""

from typing import Any

import numpy as np

from prl_rs._model.fitted import Fitted
from prl_rs._review import effects, scorecard
from prl_rs._review.summary import lines_of, tabulate


def of(fitted: Fitted, class_weight: Any, horizon: float | None) -> dict[str, dict[str, Any]]:
    """The columns of each sheet, by its name."""
    model, lines = fitted.model, lines_of(fitted)
    table, name = effects.columns(model, lines, None), model.task.factor_name
    factor = table.pop("factor")
    if name is not None:
        with np.errstate(over="ignore"):
            table |= {name: factor} | {
                f"{name}, {end}": np.exp(table[end]) for end in ("lower", "upper")
            }
    table["share"] = table.pop("share")
    if model.task.direction is not None:
        figures = (line.figures for section in lines.sections for line in section.lines)
        table["observed"] = [None, *(own and own.observed for own in figures)]
    (printed, *_), _ = tabulate(fitted, class_weight, None, signed=False, by="column")
    sheets = {"Effects": table}
    if scorecard.is_possible(model):
        card = scorecard.of(fitted, class_weight, toward=None, horizon=horizon)
        sheets |= {"Points": card._columns(), "Risks": card._risk_columns()}
    notes = [*printed.title.splitlines(), *printed.notes]
    notes += [
        "A band marked (midway) rises or falls, and has the weight of its middle."
    ] * model.has_ramps
    notes += [
        "On the sheet Score, fill in the blue cells and copy a row down. A blank is missing, "
        "and #N/A marks a cell of the wrong type."
    ]
    return sheets | {"Notes": {"note": notes}}
