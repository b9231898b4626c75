"""How far the rows have moved from those that the model was trained on."""

from collections.abc import Sequence
from itertools import pairwise
from typing import Any

import numpy as np

from prl_rs._model import statistics
from prl_rs._model.fitted import Fitted
from prl_rs._model.model import Model
from prl_rs._model.profile import ScoreBands
from prl_rs._model.terms import Term
from prl_rs._review import figures
from prl_rs._review.display import Table
from prl_rs._review.figures import decimal, percent
from prl_rs._review.report.blocks import Section, table
from prl_rs._review.rows import Rows
from prl_rs._types import Floats

#: The customary limits of the population stability index.
_SOME, _LARGE = 0.1, 0.25
#: A band without rows counts as this share, so that the index is finite.
_LEAST_SHARE = 1e-4


def section(fitted: Fitted, rows: Rows, reference: Any) -> Section:
    model, scores, threads = fitted.model, rows.scores, rows.threads
    before, bands = model.terms, fitted.profile.bands if fitted.profile else None
    then = "training"
    if reference is not None:
        matrix, then = model.schema.encode(reference), "reference"
        masses = np.full(matrix.shape[0], 1 / matrix.shape[0])
        before = tuple(statistics.on_rows(model, matrix, masses, threads))
        bands = ScoreBands.of(model.task, model.scores(matrix, threads), masses)
    opening = (
        f"These rows against the {then} rows, by the population stability index (PSI). By custom, "
        f"from {_SOME:g} on it shows some shift, and from {_LARGE:g} on a large one."
    )
    tables = []
    if bands is None:
        opening += " This model does not know its training scores; pass those rows as reference."
    else:
        tables.append(
            _of_scores(model, bands, bands.shares_of(model.task, scores, rows.masses), then)
        )
    lines = [_of_rule(old, new, then, model) for old, new in zip(before, rows.terms, strict=True)]
    return Section("Drift", opening, [*tables, table(f"Each {model.task.noun}", lines)])


def index(then: Sequence[float] | Floats, now: Sequence[float] | Floats) -> float:
    old, new = np.maximum(then, _LEAST_SHARE), np.maximum(now, _LEAST_SHARE)
    return float((new - old) @ np.log(new / old))


def _shift(psi: float) -> str:
    return "large" if psi >= _LARGE else "some" if psi >= _SOME else "little"


def _of_scores(model: Model, bands: ScoreBands, shares: Floats, then: str) -> Table:
    heading, names = "leading class", model.task.names
    if model.task.direction is not None:
        ends = pairwise([None, *figures.levels(bands.edges), None])
        heading, names = model.task.score_name, [_band(low, high) for low, high in ends]
    lines = [
        {heading: name, then: percent(old), "now": percent(new)}
        for name, old, new in zip(names, bands.shares, shares, strict=True)
    ]
    psi = index(bands.shares, shares)
    return table(f"The score: PSI {psi:.3f}, {_shift(psi)} shift", lines)


def _band(low: str | None, high: str | None) -> str:
    if low and high:
        return f"{low} to {high}"
    return f"above {low}" if low else f"up to {high}" if high else "all"


def _of_rule(old: Term, new: Term, then: str, model: Model) -> dict[str, str]:
    psi = index([old.coverage, 1 - old.coverage], [new.coverage, 1 - new.coverage])
    line = {model.task.noun: old.text, f"coverage, {then}": percent(old.coverage)}
    line |= {"coverage, now": percent(new.coverage), "PSI": decimal(psi), "shift": _shift(psi)}
    if model.task.competes:
        name, texts = "precision", [percent(old.precision), percent(new.precision)]
    elif model.offset is not None:
        # Rows with different offsets are not comparable, so their mean would mislead.
        return line
    else:
        name = model.task.mean_outcome
        texts = figures.levels(np.array([old.target_mean, new.target_mean], dtype=float).tolist())
    return line | {f"{name}, {then}": texts[0], f"{name}, now": texts[1]}
