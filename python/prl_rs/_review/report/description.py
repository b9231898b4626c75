"""The sections that say what the data, the settings and the model are."""

from functools import partial
from typing import Any

import numpy as np

from prl_rs._data import anonymity
from prl_rs._data.schema import NUMERIC_KINDS, Column, Encoded
from prl_rs._model.model import Model
from prl_rs._model.wording import printable
from prl_rs._review import dependence, scorecard, summary
from prl_rs._review.dependence import Grid
from prl_rs._review.drawing import draw_effect, draw_observed
from prl_rs._review.figures import counted, percent, rough_text
from prl_rs._review.report.blocks import Section, picture, table
from prl_rs._review.reviewed import Reviewed
from prl_rs._review.rows import Rows
from prl_rs._review.stability.result import Stability
from prl_rs._types import Array, Floats

#: Of the columns that matter most, so many get a picture.
MOST_EFFECTS = 24
_NAMES_LISTED = 50
_SETTING_LENGTH = 2000


def data(estimator: Reviewed, encoded: Encoded, rows: Rows) -> Section:
    model, profile = estimator._model, estimator._checked().profile
    opening = (
        f"{counted(len(rows.masses), 'row')} and {counted(len(model.schema.columns), 'column')}."
    )
    if rows.base_rates:
        opening += f" {summary.base_rate_note(model.task, rows.base_rates)}"
    if np.ptp(rows.masses):
        opening += " All shares and means on this page are weighted."
    if profile is not None:
        opening += f" The model was fitted on {counted(profile.n_rows, 'row')}."
    opening += " On rows that it has seen, a model looks better than it is."
    importances = model.importances()
    lines = []
    for at in _by_importance(model):
        line = _described(model.schema.columns[at], encoded.cells[at], rows.masses)
        lines.append(line | {"importance": percent(importances[at])})
    unused = [c.name for at, c in enumerate(model.schema.columns) if at not in encoded.cells]
    notes = ["Ranges are rounded, and leave out the few most extreme rows."]
    if unused:
        more = f" and {len(unused) - _NAMES_LISTED:,} more" if len(unused) > _NAMES_LISTED else ""
        notes += [f"Not used: {', '.join(map(printable, unused[:_NAMES_LISTED]))}{more}."]
    return Section(
        "Data", opening, [table("Columns that the model uses", lines, *notes, n_texts=2)]
    )


def settings(estimator: Reviewed) -> Section:
    changed, unchanged = [], []
    for name, value in estimator.get_params(deep=False).items():
        text = repr(value)
        if text == repr(getattr(type(estimator), name, ...)):
            unchanged.append(f"{name}={text}")
        else:
            cut = "..." if len(text) > _SETTING_LENGTH else ""
            changed.append({"parameter": name, "value": text[:_SETTING_LENGTH] + cut})
    opening = f"A {estimator._NAME}. Its fit was stopped by: {estimator.stop_reason_}."
    note = f"At their defaults: {', '.join(unchanged)}."
    return Section("Settings", opening, [table("", changed, note, n_texts=2)])


def whole_model(estimator: Reviewed, horizon: float | None) -> Section:
    tables, _ = summary.tabulate(
        estimator._checked(),
        estimator._class_weight,
        rows=None,
        signed=False,
        by="column",
        horizon=horizon,
    )
    opening = "This is the whole model. Its figures are those of the training rows."
    return Section("Model", opening, tables)


def column_effects(
    estimator: Reviewed,
    encoded: Encoded,
    X: Any,
    rows: Rows,
    stability: Stability | None,
) -> Section:
    model, masses, threads, pictures = estimator._model, rows.masses, rows.threads, []
    for at in _by_importance(model)[:MOST_EFFECTS]:
        grid = dependence.grid_of(model, encoded, at, masses)
        changes = dependence.along(model, grid, encoded.matrix, masses, threads)
        bounds = None if stability is None else stability._bounds_of(estimator, grid, X, masses)
        draw = partial(_draw, rows, grid, changes, bounds, encoded.cells[at])
        pictures.append(picture(f"Effect of {printable(model.schema.columns[at].name)}", draw))
    opening = (
        "How the score would move, on average, if these rows had each value of one column. Grey "
        "bars show where the rows lie. Each picture has its own scale."
    )
    if rows.observations.outcome is not None:
        opening += (
            " Crosses are what was observed, on the right axis; other columns affect those too."
        )
    if stability is not None:
        opening += f" Bands hold {100 * stability.level:g}% of the refits on resamples."
    if len(model.used_columns) > MOST_EFFECTS:
        opening += f" These are the {MOST_EFFECTS} columns that matter most."
    return Section("Effects", opening, pictures=pictures)


def points(estimator: Reviewed, toward: Any, horizon: float | None) -> list[Section]:
    """Unless the model has none, or is printed as points already."""
    fitted = estimator._checked()
    if fitted.model.point_size is not None or not scorecard.is_possible(fitted.model):
        return []
    card = scorecard.of(fitted, estimator._class_weight, toward, horizon)
    return [Section("Points", "The same model as a scorecard, on the usual scale.", card._tables())]


def _draw(
    rows: Rows, grid: Grid, changes: Floats, bounds: Floats | None, cells: Array, ax: Any
) -> None:
    draw_effect(ax, rows.model, grid, changes, bounds)
    if rows.observations.outcome is not None:
        draw_observed(ax, grid, cells, rows.observations, rows.model.task.observes_shares)


def _by_importance(model: Model) -> list[int]:
    importances = model.importances()
    return sorted(model.used_columns, key=lambda at: -importances[at])


def _described(column: Column, cells: Array, masses: Floats) -> dict[str, str]:
    if column.kind in NUMERIC_KINDS:
        missing = np.isnan(cells)
        special = np.isin(cells, np.array(column.special_values, dtype=cells.dtype))
        ordinary = cells[~missing & ~special]
        values = ""
        if ordinary.size:
            low, high = anonymity.inner_range(ordinary)
            values = " to ".join(rough_text(end, high - low, column.kind) for end in (low, high))
    else:
        missing, special = np.array([cell is None for cell in cells]), np.zeros(len(cells), bool)
        values = f"{len(set(cells[~missing])):,} categories"
    return {
        "column": printable(column.name),
        "values": values,
        "missing": percent(masses[missing].sum()),
        "special": percent(masses[special].sum()) if column.special_values else "",
    }
