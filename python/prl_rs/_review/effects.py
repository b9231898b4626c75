"""The table of a model by column, as a frame."""

import math
from typing import Any

import numpy as np

from prl_rs._model.evaluation import Scored
from prl_rs._model.model import Model
from prl_rs._model.profile import Figures
from prl_rs._review.lines import START, Line, Lines, Section, degrees_of
from prl_rs._review.rows import Rows
from prl_rs._types import Array, Floats


def columns(model: Model, lines: Lines, rows: Rows | None) -> dict[str, Any]:
    """With an entry for each line, or where there are several scores for each line and label."""
    task = model.task
    if rows is not None:
        lines = rows.lines(model, lines)
    start = Section(START, [Line(START, lines.start, Figures(1.0), 0)])
    pairs = [(section, line) for section in (start, *lines.sections) for line in section.lines]
    weights = np.array([line.factors @ model.weights for _, line in pairs])
    weights[0] += model.bias
    weights = weights if task.direction is None else (weights @ task.direction)[:, None]

    def repeated(values: list[Any]) -> list[Any]:
        return [value for value in values for _ in range(weights.shape[1])]

    found: dict[str, Any] = {"column": repeated([section.name for section, _ in pairs])}
    found["band"] = repeated([line.label for _, line in pairs])
    if task.direction is None:
        found["class"] = task.labels.tolist() * len(pairs)
    found["weight"] = weights.ravel() + 0.0
    with np.errstate(over="ignore"):
        is_factor = model.task.factor_name is not None
        found["factor"] = np.exp(found["weight"]) if is_factor else np.full(weights.size, math.nan)
    for name in ("lower", "upper", "share"):
        found[name] = np.array(
            repeated([getattr(line.figures, name, None) for _, line in pairs]), dtype=float
        )
    if rows is not None and rows.target is not None:
        parts = [_observed(model, section, rows) for section in (start, *lines.sections)]
        found |= {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}
    return found


def _observed(model: Model, section: Section, rows: Rows) -> dict[str, Floats]:
    """Observed beside expected in each line of a section."""
    members = _members(model, section, rows)
    observations, outcome = rows.observations, rows.observations.outcome
    if outcome is not None:
        pairs = [(outcome.observed, outcome.predicted)]
    else:
        assert rows.target is not None
        events = rows.target.evaluate(Scored(rows.whole_scores)).events
        unknown = np.full(len(rows.masses), math.nan)
        pairs = [
            (own.happened, own.grades if model.task.has_probabilities else unknown)
            for own in events
        ]
        pairs = pairs or [(unknown, unknown)] * len(model.task.labels)
    means = np.array(
        [
            [[observations.means(own, inside, 2)[1] for own in pair] for pair in pairs]
            for inside in members
        ]
    )
    found = {"observed": means[..., 0].ravel(), "expected": means[..., 1].ravel()}
    if rows.offsets is not None and model.task.link == "log" and not model.task.has_baseline:
        exposures = rows.weights * np.exp(rows.offsets[:, 0])
        found["exposure"] = np.array([exposures @ inside for inside in members])
        base = next((at for at, line in enumerate(section.lines) if line.is_base), None)
        with np.errstate(all="ignore"):
            for name in ("observed", "expected"):
                found[f"{name}_relativity"] = found[name] / (
                    math.nan if base is None else found[name][base]
                )
    return found


def _members(model: Model, section: Section, rows: Rows) -> list[Array]:
    """For each line, 1 for the rows in it and 0 for the others."""
    if section.block is not None:
        places = section.places(model, rows.source)
        return [(places == line.place).astype(int) for line in section.lines]
    if section.name == START:
        return [np.ones(len(rows.masses), dtype=int)]
    return [
        (degrees_of(model, rows.values, line.place) >= 0.5).astype(int) for line in section.lines
    ]
