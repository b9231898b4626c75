"""What a new model is to remember of its training rows."""

import dataclasses
from collections.abc import Sequence
from typing import Any

import numpy as np
from msgspec.structs import replace
from scipy import sparse

from prl_rs._data import anonymity
from prl_rs._data.schema import NUMERIC_KINDS, Column
from prl_rs._fit import intervals
from prl_rs._fit.problem import Problem
from prl_rs._model.blocks import Block, blocks_of, joint_terms
from prl_rs._model.model import Model
from prl_rs._model.profile import BlockFigures, Figures, Profile, ScoreBands, TableFigures, Total
from prl_rs._model.tabulation import Observations
from prl_rs._model.terms import is_bounded
from prl_rs._model.wording import label_text
from prl_rs._types import Array, Floats

#: Of the categories that no term names, a table lists no more than this.
_MOST_OTHERS = 6


def profile_of(model: Model, problem: Problem, n_cases: float | None) -> Profile:
    # With the baseline that was fitted, if there is one.
    X, target = problem.X, dataclasses.replace(problem.target, task=model.task)
    coded, kept = model.with_schema(problem.schema), target.masses > 0
    # The other rows had no say in the fit, and may overflow.
    X = X if kept.all() else problem.schema.rows_of(X, np.flatnonzero(kept))
    scores = np.zeros((len(kept), len(model.intercept)))
    scores[kept] = coded.scores(X, problem.threads)
    with np.errstate(all="ignore"):
        observations = Observations.of(target, scores, problem.offsets)
    whole = scores if problem.offsets is None else scores + problem.offsets
    uncertainty = intervals.of(coded, problem, whole, n_cases)

    joint, positions = [], joint_terms(model)
    for at in positions:
        feature, degrees = model.terms[at].feature, np.zeros(len(kept))
        degrees[kept] = coded.values_of([feature], X, problem.threads)[:, 0]
        joint.append(observations.of_term(degrees if is_bounded(feature) else degrees != 0))
    table = TableFigures(
        blocks=tuple(
            _of_block(own, model, problem, observations, uncertainty) for own in blocks_of(model)
        ),
        joint=_with_bounds(joint, uncertainty, positions, len(model.terms)),
        totals=_totals(model, scores, observations),
    )
    bands = ScoreBands.of(model.task, scores[kept], target.masses[kept])
    has_groups = problem.groups is not None
    return Profile(int(kept.sum()), target.base_rates, bands, has_groups=has_groups, table=table)


def _of_block(
    block: Block, model: Model, problem: Problem, observations: Observations, uncertainty: Any
) -> BlockFigures:
    column, count = problem.schema.columns[block.position], len(block.bands.bands)
    cells, others = _column_of(problem.X, block.position), []
    if column.kind in NUMERIC_KINDS:
        if column.shadow is not None:
            codes = problem.X[:, column.shadow]
            cells = np.where(
                codes >= 0, np.take(column.special_values, _places(codes), mode="clip"), cells
            )
        places, base = block.bands.locate(cells), block.bands.base(cells, observations.masses)
    else:
        labels = np.fromiter([*column.categories, object(), None], dtype=object)
        codes, by_code = (
            _places(cells, missing=len(labels) - 1, unseen=len(labels) - 2),
            block.bands.locate(labels),
        )
        places, sizes = (
            by_code[codes],
            np.bincount(codes[observations.masses > 0], minlength=len(labels)),
        )
        others = _others(column, sizes, by_code == count - 2)
        base = block.bands.base(labels, np.bincount(codes, observations.masses, len(labels)))

    # A few rows that the model treats as the base need no line of their own.
    n_rows = np.bincount(places[observations.masses > 0], minlength=count)
    are_pooled = (
        ~np.array([band.is_slope for band in block.bands.bands])
        & (block.values == block.values[base]).all(axis=1)
        & (n_rows < anonymity.least_rows(n_rows.sum()))
    )
    figures = observations.of_bands(np.where(are_pooled, base, np.arange(count))[places], count)
    if uncertainty is not None:
        figures = _bounded(figures, *uncertainty.bounds(block.against(base, len(model.terms))))
    return BlockFigures(base, tuple(figures), tuple(others))


def _column_of(matrix: Any, position: int) -> Array:
    column = (
        matrix[:, [position]].toarray()[:, 0] if sparse.issparse(matrix) else matrix[:, position]
    )
    return np.ascontiguousarray(column)


def _places(codes: Floats, missing: int = 0, unseen: int = 0) -> Array:
    return np.where(np.isnan(codes), missing, np.where(codes < 0, unseen, codes)).astype(int)


def _others(column: Column, sizes: Array, are_other: Array) -> list[str]:
    """The categories in the band of those that no term names, if they are few and common."""
    counts = {label: size for label, size in zip(column.categories, sizes, strict=False) if size}
    nameable = anonymity.nameable(counts)
    listed = [
        own
        for own, is_other in zip(column.categories, are_other, strict=False)
        if is_other and own in nameable
    ]
    is_short = len(listed) <= _MOST_OTHERS and len(counts) <= anonymity.FEW_CATEGORIES
    return list(map(label_text, listed)) if is_short else []


def _with_bounds(
    figures: list[Figures], uncertainty: Any, terms: list[int], n_terms: int
) -> tuple[Figures, ...]:
    if uncertainty is None:
        return tuple(figures)
    return tuple(_bounded(figures, *uncertainty.bounds(np.eye(n_terms)[terms])))


def _bounded(figures: Sequence[Figures], lower: Floats, upper: Floats) -> list[Figures]:
    ends = zip(figures, lower.tolist(), upper.tolist(), strict=True)
    return [
        replace(own, lower=low, upper=high) if np.isfinite([low, high]).all() else own
        for own, low, high in ends
    ]


def _totals(model: Model, scores: Floats, observations: Observations) -> tuple[Total, ...]:
    if model.point_size is None:
        return ()
    points = np.rint(model.task.decision_function(scores - model.bias) / model.point_size)
    kept = observations.masses > 0
    totals, n_rows = np.unique(points[kept], return_counts=True)
    figures = observations.of_bands(
        np.searchsorted(totals, points).clip(max=len(totals) - 1), len(totals)
    )
    return tuple(
        Total(int(total), int(n), own.observed)
        for total, n, own in zip(totals, n_rows, figures, strict=True)
    )
