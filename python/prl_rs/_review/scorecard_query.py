"""A scorecard as a program: its total, the points of each column, and each row's reasons."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any, cast

import numpy as np

from prl_rs._export.program import Program, free_name
from prl_rs._model import expression as tree
from prl_rs._model.expression import (
    Branch,
    Choice,
    Compare,
    Constant,
    Named,
    Score,
    Sum,
    Times,
    Value,
)
from prl_rs._model.model import Model
from prl_rs._model.terms import Product
from prl_rs._review import reasons
from prl_rs._review.lines import Lines
from prl_rs._types import Floats

#: A float of this size has no fraction, so adding it and taking it off again rounds as NumPy does.
_ROUNDER = 1.5 * 2.0**52
_ZERO, _ONE = Constant(0.0), Constant(1.0)


class Query:
    def __init__(self, model: Model, points: Floats, start: int) -> None:
        self._model, self._points = model, points
        self._steps: list[list[Named]] = [[], [], [], []]
        total = self._named(0, "total", self._sum(start, range(len(points))))
        self._results = [Named("points", _rounded(total, _ROUNDER) if model.has_ramps else total)]

    def program(self) -> Program:
        return Program([step for step in self._steps if step], {"points": self._results})

    def add_columns(self, lines: Lines) -> None:
        """Each block's points count from its base, as they are printed."""
        names = [f"points_{section.name}" for section in lines.sections if section.block]
        for at, section in enumerate(lines.sections):
            terms = section.block.terms if section.block else [line.place for line in section.lines]
            base = float(lines.start[terms] @ self._points[terms])
            value = self._sum(-base if base % 1 else -int(base), terms)
            name = names[at] if section.block else free_name("points_joint", names)
            self._results.append(Named(name, self._named(0, f"block_{at}", value)))

    def add_reasons(self, sign: int, count: int, reference: Any, wording: Any) -> None:
        """As in `reasons.of`: the largest effects above 0, and of equals the first column."""
        model, texts = self._model, reasons.checked_wording(wording, self._model)
        pushes = sign * model.task.decision_function(model.weights)
        if reference is not None and not isinstance(reference, str):
            raise ValueError('in SQL, reference must be "best" or None')
        (means,) = reasons.reference_values(model, pushes[None], reference, threads=1)
        parts = defaultdict[int, list[Value]](list)
        for term, (push, mean) in enumerate(zip(pushes.tolist(), means.tolist(), strict=True)):
            for column, share in self._shares(term, mean):
                parts[column].append(Times((Constant(push), share)))
        effects = [
            self._named(
                1, f"effect_{column}", _rounded(Sum(tuple(parts[column])), reasons.rounder(model))
            )
            for column in sorted(parts)
        ]
        names = [model.schema.names[column] for column in sorted(parts)]
        for shared in reasons.with_one_wording(names, texts):
            rivals = [effects[at] for at in shared]
            for place, at in enumerate(shared):
                is_first = Compare(_rank(rivals, place), "<=", _ONE)
                effects[at] = self._named(2, f"kept_{at}", tree.only_if(is_first, rivals[place]))
        ranks = [self._named(3, f"rank_{at}", _rank(effects, at)) for at in range(len(effects))]
        for rank in range(1, count + 1):
            branches = (
                Branch(
                    tree.AllOf(
                        (Compare(own, ">=", Constant(rank)), Compare(own, "<=", Constant(rank)))
                    ),
                    Constant(texts.get(name, name)),
                )
                for own, name in zip(ranks, names, strict=True)
            )
            self._results.append(
                Named(
                    f"reason_{rank}",
                    Choice(tuple(branches), Constant(None)) if ranks else Constant(None),
                )
            )

    def _shares(self, term: int, mean: float) -> Iterator[tuple[int, Value]]:
        """The twin of `contributions.shares`."""
        feature, schema = cast(Product, self._model.terms[term].feature), self._model.schema
        tests = [cast(Product, feature.tests_on(column)) for column in feature.columns]
        degrees = [
            self._named(0, f"on_{term}_{at}", own.expression(schema, 1.0))
            for at, own in enumerate(tests)
        ]
        if len(degrees) == 1:
            yield feature.columns[0], tree.Difference(degrees[0], Constant(mean))
            return
        on = Times(tuple(degrees))
        fired = Times((on, Constant((1 - mean) / len(degrees))))
        failed = Times((tree.Difference(on, _ONE), Constant(mean)))
        zeros = [tree.only_if(Compare(own, "<=", _ZERO), _ONE) for own in degrees]
        for column, degree, zero in zip(feature.columns, degrees, zeros, strict=True):
            blames = (
                Branch(Compare(on, "<=", _ZERO), tree.Quotient(zero, Sum(tuple(zeros)))),
                Branch(
                    Compare(on, "<", _ONE),
                    tree.Quotient(tree.Logarithm(degree), tree.Logarithm(on)),
                ),
            )
            yield (
                column,
                Sum((fired, Times((failed, Choice(blames[: 1 + bool(feature.ramps)], _ZERO))))),
            )

    def _sum(self, start: float, terms: Sequence[int]) -> Value:
        model, points = self._model, self._points.astype(np.int64).tolist()
        values = (
            model.terms[at].feature.expression(model.schema, points[at])
            for at in terms
            if points[at]
        )
        return Sum((Constant(start), *values))

    def _named(self, step: int, name: str, value: Value) -> Score:
        self._steps[step].append(Named(name, value))
        return Score(name)


def _rounded(value: Value, rounder: float) -> Value:
    return tree.Difference(Sum((value, Constant(rounder))), Constant(rounder))


def _rank(effects: Sequence[Score], position: int) -> Value:
    """From 1 for the largest, or 0 for an effect that is no reason."""
    ahead = (
        tree.only_if(Compare(other, ">=" if at < position else ">", effects[position]), Constant(1))
        for at, other in enumerate(effects)
        if at != position
    )
    return tree.only_if(Compare(effects[position], ">", _ZERO), Sum((Constant(1), *ahead)))
