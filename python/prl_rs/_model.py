"""A fitted model: columns, classes, rules and an intercept. It knows nothing of training."""

import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from prl_rs import _core, _custom
from prl_rs._rules import Feature, Rule
from prl_rs._schema import Schema, as_table
from prl_rs._types import Array, Floats


@dataclass(frozen=True, eq=False)
class Model:
    schema: Schema
    classes: Array
    rules: tuple[Rule, ...]
    intercept: Floats
    ranking: bool

    @classmethod
    def of(
        cls, schema: Schema, classes: Array, rules: Sequence[Rule], intercept: Floats, ranking: bool
    ) -> "Model":
        """A model whose schema knows just the categories that its rules name."""
        named = defaultdict[int, Any](list)
        for rule in rules:
            for condition in rule._feature.conditions:
                named[condition.column].extend(condition.labels or ())
        return cls(schema.with_categories(named), classes, tuple(rules), intercept, ranking)

    @classmethod
    def from_core(
        cls, fitted: dict[str, Any], schema: Schema, classes: Array, ranking: bool
    ) -> "Model":
        """The core's result, strongest rule first: by the most that it can move a score."""
        found: list[Any] = [
            (Feature.from_core(core, schema), *rest) for core, *rest in fitted["rules"]
        ]
        flat = [fitted["intercept"], *(entry[1] for entry in found if entry[0].is_rule)]
        grid = _grid(float(np.abs(flat).max(axis=1).sum()))
        ranked = []
        for feature, core_weights, support, precision, deviation, span in found:
            weights = _snap(core_weights, grid) if feature.is_rule else np.array(core_weights)
            if weights.any():
                rule = Rule(weights, support, precision, feature, deviation, feature.text(schema))
                # Rounding keeps the last bits of a solve from ordering rules of equal strength.
                ranked.append((-float(f"{np.ptp(weights) * span:.9e}"), str(rule), rule))
        rules = [entry[2] for entry in sorted(ranked, key=lambda entry: entry[:2])]
        return cls.of(schema, classes, rules, _snap(fitted["intercept"], grid), ranking)

    def truncated(self, k: int) -> "Model":
        return self.of(self.schema, self.classes, self.rules[:k], self.intercept, self.ranking)

    def scores(self, matrix: Any, threads: int) -> Floats:
        """One score a class for each row of an encoded matrix."""
        return self._evaluate(matrix, self.intercept.tolist(), threads, len(self.classes))

    def decide(self, scores: Floats) -> Array:
        """The best class of each row, or the rank of each label. Of equal scores the first wins."""
        if self.ranking:
            return np.asarray(np.argsort(-scores, axis=1, kind="stable").argsort(axis=1) + 1)
        return np.asarray(self.classes[scores.argmax(axis=1)])

    @property
    def rank_names(self) -> list[str]:
        """A ranker's output columns."""
        return [x if isinstance(x, str) else f"rank_{x}" for x in self.classes.tolist()]

    def refuse_custom(self, where: str) -> None:
        if custom := [rule for rule in self.rules if rule._feature.is_custom]:
            raise TypeError(
                f"{where} cannot hold the Python code of {str(custom[0])!r}; use pickle"
            )

    def values(self, matrix: Any, threads: int) -> Floats:
        """The value of each rule for each row of an encoded matrix."""
        return self._evaluate(matrix, None, threads, len(self.rules))

    def with_schema(self, schema: Schema) -> "Model":
        """The same model, reading matrices that `schema` encoded."""
        return replace(self, schema=schema)

    def renamed(self, names: Any) -> "Model":
        if names is None:
            return self
        schema = self.schema.renamed(names)
        rules = tuple(replace(rule, _text=rule._feature.text(schema)) for rule in self.rules)
        return replace(self, schema=schema, rules=rules)

    def importances(self) -> Floats:
        totals = np.zeros(len(self.schema.columns))
        for rule in filter(lambda rule: rule.columns, self.rules):
            totals[rule.columns] += np.ptp(rule.weights) * rule._deviation / len(rule.columns)
        return totals / (totals.sum() or 1.0)

    def _evaluate(self, matrix: Any, intercept: Any, threads: int, width: int) -> Floats:
        custom = any(rule._feature.is_custom for rule in self.rules)
        shown = _custom.view(matrix, self.schema) if custom else None
        rules = [
            (rule._feature.for_core(self.schema, shown), rule.weights.tolist())
            for rule in self.rules
        ]
        flat = _core.evaluate(as_table(matrix), rules, intercept, (threads, None, None))
        result = flat.reshape(matrix.shape[0], width)
        if not all(rule._feature.is_rule for rule in self.rules) and not np.isfinite(result).all():
            row = np.argmin(np.isfinite(result).all(axis=1))
            raise ValueError(f"the values in row {row} of X are so large that a product overflows")
        return result


def _grid(total: float) -> float:
    """A power of two whose multiples add exactly while the sum stays within `total`.

    Scores made of such weights are the same in any order of addition, and so in SQL too.
    """
    return math.ldexp(1.0, max(math.frexp(total)[1] - 48, -1000))


def _snap(weights: Sequence[float], grid: float) -> Floats:
    return np.asarray(np.round(np.array(weights) / grid) * grid + 0.0)
