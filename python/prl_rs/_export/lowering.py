"""A model as expressions, from which every export is printed."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from prl_rs import _checks
from prl_rs._data.rows import offset_widths, offsets_of
from prl_rs._data.schema import Column
from prl_rs._export.program import Program
from prl_rs._model.expression import (
    Branch,
    Cell,
    Choice,
    Compare,
    Constant,
    Difference,
    IsKnown,
    Logarithm,
    Named,
    Score,
    Sum,
    Times,
    Value,
    chance_of_event,
)
from prl_rs._model.model import Model, Offset
from prl_rs._options import OUTPUTS
from prl_rs._types import Floats


def names_of(parameter: str, value: Any) -> list[str]:
    names = list(value) if isinstance(value, list | tuple) else [value]
    if not names or not all(isinstance(name, str) and name for name in names):
        raise ValueError(f"{parameter} must be a name or a tuple of names, got {value!r}")
    return names


def offset_of(model: Model, offset: Any, exposure: Any) -> Offset | None:
    """Where an export finds the offset, from the parameters of those names."""
    if offset is not None and exposure is not None:
        raise ValueError("pass offset or exposure, but not both")
    if offset is None and exposure is None and model.offset is not None:
        if model.offset.columns:
            return model.offset
        raise ValueError(
            "this model was fitted with an offset; name its column as offset, or as exposure if "
            "the offset is that column's logarithm, or pass offset=0 to leave it out"
        )
    model.check_offset(offset if exposure is None else exposure)
    if exposure is not None:
        return Offset(tuple(names_of("exposure", exposure)), is_exposure=True)
    if offset is None or (isinstance(offset, int | float) and offset == 0):
        return None
    return Offset(tuple(names_of("offset", offset)))


def lower(
    model: Model, outputs: Sequence[str], offset: Offset | None, baseline: Value | None = None
) -> Program:
    """A row without its offset gets no results.

    The output "risk" needs `baseline`: the logarithm of the cumulative hazard at a score of 0.
    """
    model.refuse_custom("an export")
    if "points" in outputs:
        raise ValueError("points are a scorecard's; use model.scorecard().to_sql(...)")
    for output in outputs:
        _checks.choice("output", output, OUTPUTS if baseline is None else (*OUTPUTS, "risk"))
    if "probabilities" in outputs and not model.task.has_probabilities:
        raise ValueError("only a classifier with the smooth margin has probabilities")
    steps, deciding = _scoring_steps(model, offset, needs_all="scores" in outputs)
    scores = [Score(named.name) for named in steps[0]]

    task, results = model.task, {}
    for output in dict.fromkeys(outputs):
        if output == "prediction":
            names, values = task.prediction_names, task.prediction_expressions(deciding)
        elif output == "scores":
            names, values = task.score_names, list(scores)
        elif output == "risk" and baseline is not None:
            # It may read the column of the strata, which only the first step can.
            steps[0].append(Named("baseline", baseline))
            steps.append([Named("log_hazard", Sum((scores[0], Score("baseline"))))])
            names, values = ["risk"], [chance_of_event(Score("log_hazard"))]
        else:
            more_steps, values = task.probability_expressions(deciding)
            names, steps = task.probability_names, steps + more_steps
        results[output] = list(map(Named, names, values))
    if offset is not None:
        # The sum of the scores is missing if any of them is.
        if len(scores) > 1:
            steps.insert(1, [Named("sum_of_scores", Sum(tuple(scores)))])
        is_known = IsKnown(Score("sum_of_scores") if len(scores) > 1 else scores[0])
        results = {output: _where(is_known, own) for output, own in results.items()}
    return Program(steps, results)


def _scoring_steps(
    model: Model, offset: Offset | None, needs_all: bool
) -> tuple[list[list[Named]], list[Score]]:
    """With the columns of `decision_function`. For two classes, that is half the work of both."""
    added = [] if offset is None else _offset_cells(offset, model)
    # A line for the intercept, each rule, and what one unit of each column of the offset adds.
    lines = [model.bias, model.weights]
    if added:
        lines.append(offsets_of(np.eye(len(added)), len(added), model.task.labels))
    weights = np.vstack(lines)
    deciding = model.task.decision_function(weights).reshape(len(weights), -1)
    used = weights if needs_all else deciding
    names = ["score"] if used.shape[1] == 1 else [f"score_{k}" for k in range(used.shape[1])]
    steps = [
        [Named(name, _score(model, own, added)) for name, own in zip(names, used.T, strict=True)]
    ]
    if used.shape != deciding.shape:
        steps.append([Named("score", Difference(Score(names[1]), Score(names[0])))])
    return steps, [Score(named.name) for named in steps[-1]]


def _offset_cells(offset: Offset, model: Model) -> list[Value]:
    cells = [Cell(Column(name, "number")) for name in offset.columns or ()]
    if len(cells) not in offset_widths(model.task.labels):
        n_labels = len(model.task.labels)
        raise ValueError(f"offset must name one column for each of {n_labels} labels")
    if not offset.is_exposure:
        return list(cells)
    return [
        Choice((Branch(Compare(cell, ">", Constant(0)), Logarithm(cell)),), Constant(None))
        for cell in cells
    ]


def _score(model: Model, weights: Floats, added: Sequence[Value]) -> Value:
    intercept, *others = weights.tolist()
    terms = [
        feature.expression(model.schema, weight)
        for feature, weight in zip(model.features, others, strict=False)
        if weight
    ]
    for cell, factor in zip(added, others[len(model.terms) :], strict=True):
        if factor:
            terms.append(cell if factor == 1 else Times((Constant(factor), cell)))
    return Sum((Constant(intercept), *terms))


def _where(test: IsKnown, results: Sequence[Named]) -> list[Named]:
    return [Named(own.name, Choice((Branch(test, own.value),), Constant(None))) for own in results]
