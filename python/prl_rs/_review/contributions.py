"""Shares out a score among the columns, against the rules' mean values on some other rows."""

from bisect import bisect_left
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from prl_rs._model.model import Model
from prl_rs._model.terms import Feature, Product, Term
from prl_rs._types import Floats


@dataclass(frozen=True)
class Share:
    """What one rule owes to one of its columns, on each row."""

    rule: Term
    column: int
    #: What the rule asks of that column, or the whole feature if that is no test.
    part: Feature
    #: How far that part holds.
    degrees: Floats
    #: Times the rule's weights, this is what the column adds to the scores.
    amounts: Floats


def by_column(
    model: Model, matrix: Any, means: Floats, columns: Sequence[int], threads: int
) -> Floats:
    """Shape (rows, columns), and then the scores of `decision_function` if there are several.

    `columns` are in order, and include all that the model uses.
    """
    shape = np.shape(model.task.decision_function(model.bias))
    totals = np.zeros((matrix.shape[0], len(columns), *shape))
    for rule, mean in zip(model.terms, means, strict=True):
        weights = model.task.decision_function(np.array(rule.weights))
        for share in shares(model, rule, matrix, mean, threads):
            totals[:, bisect_left(columns, share.column)] += np.multiply.outer(
                share.amounts, weights
            )
    return totals


def means_on(model: Model, reference: Any, threads: int) -> Floats:
    """Of each rule's value: on the rows of `reference`, or by default in training."""
    if reference is not None:
        return np.asarray(model.values(model.schema.encode(reference), threads).mean(axis=0))
    for rule in model.terms:
        if rule.mean is None:
            raise ValueError(
                f"this model was saved without the training mean of {rule.text!r}; pass rows to "
                "compare with as reference"
            )
    return np.array([rule.mean for rule in model.terms], dtype=float)


def shares(
    model: Model, rule: Term, matrix: Any, mean: float | Floats, threads: int
) -> Iterator[Share]:
    """`value - mean`, shared evenly if the rule fired, and else among the columns that failed."""
    feature, columns = rule.feature, rule.feature.columns
    if not columns:
        raise ValueError(f"the feature {rule.text!r} lists no columns to which its effect is due")
    tests = [
        feature.tests_on(column) if isinstance(feature, Product) else None for column in columns
    ]
    found = model.values_of([feature, *filter(None, tests)], matrix, threads)
    values, degrees = found[:, 0], np.ones((len(found), len(columns)))
    degrees[:, [test is not None for test in tests]] = found[:, 1:]

    # A rule that is partly on has fired in that part, and failed in the rest.
    on = degrees.prod(axis=1)
    fired, failed = values - on * mean, (on - 1) * mean
    amounts = fired[:, None] / len(columns) + failed[:, None] * _blame(degrees)
    for at, (column, test) in enumerate(zip(columns, tests, strict=True)):
        if test is None:
            yield Share(rule, column, feature, values, amounts[:, at])
        else:
            yield Share(rule, column, test, degrees[:, at], amounts[:, at])


def _blame(degrees: Floats) -> Floats:
    """Each part's share in keeping a product below 1. Parts that are 0 take it all."""
    are_zero = degrees == 0
    shortfalls = -np.log(np.where(are_zero, 1.0, degrees))
    shortfalls = np.where(are_zero.any(axis=1, keepdims=True), are_zero, shortfalls)
    totals = shortfalls.sum(axis=1, keepdims=True)
    return np.asarray(shortfalls / np.where(totals > 0, totals, 1.0))
