"""A model: the columns that it reads, its rules and intercept, and what it outputs."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from functools import cached_property
from typing import Any

import numpy as np

from prl_rs import _core, _records
from prl_rs._data.rows import offsets_of
from prl_rs._data.schema import Schema, as_table
from prl_rs._model import custom
from prl_rs._model.conditions import Among
from prl_rs._model.output import Output
from prl_rs._model.single_row import SingleRow
from prl_rs._model.terms import Custom, Feature, Product, Rule, is_indicator, ramps_of
from prl_rs._types import Floats, read_only


@dataclass(frozen=True)
class Offset:
    """The model was fitted on top of other scores, which each prediction needs too."""

    #: Where a table holds them, if the command line was told so. The name of a series cannot say
    #: that, since it outlives `np.log`.
    columns: tuple[str, ...] | None = None
    #: Whether the offset is the logarithm of its one column.
    is_exposure: bool = False


@dataclass(frozen=True, eq=False)
class Model:
    schema: Schema
    output: Output
    rules: tuple[Rule, ...]
    intercept: Floats
    margin: str
    offset: Offset | None = None
    #: If each weight is a whole number of points, the log-odds of one.
    point_size: float | None = None

    def __post_init__(self) -> None:
        object.__setattr__(self, "intercept", read_only(self.intercept))

    def with_rules(self, rules: Sequence[Rule]) -> "Model":
        """Its schema knows just the categories that these name."""
        named = defaultdict[int, list[Any]](list)
        for rule in rules:
            if isinstance(rule._feature, Product):
                for condition in rule._feature.conditions:
                    if isinstance(condition, Among):
                        named[condition.column].extend(condition.labels)
        return replace(self, schema=self.schema.with_categories(named), rules=tuple(rules))

    def truncated(self, k: int) -> "Model":
        return self.with_rules(self.rules[:k])

    def with_schema(self, schema: Schema) -> "Model":
        """The same model, reading matrices that `schema` encoded."""
        return replace(self, schema=schema)

    def renamed(self, names: Any) -> "Model":
        if names is None:
            return self
        schema = self.schema.renamed(names)
        rules = tuple(replace(rule, _text=rule._feature.text(schema)) for rule in self.rules)
        return replace(self, schema=schema, rules=rules)

    @property
    def weights(self) -> Floats:
        """Shape (rules, scores)."""
        return np.array([rule.weights for rule in self.rules]).reshape(-1, len(self.intercept))

    @property
    def used_columns(self) -> list[int]:
        return sorted({position for rule in self.rules for position in rule.columns})

    @property
    def has_ramps(self) -> bool:
        return any(ramps_of(rule._feature) for rule in self.rules)

    def encode(self, X: Any) -> Any:
        """X as a matrix, in which only the columns that rules read are sure to be filled."""
        # Code of the user's own sees all columns, whichever it names.
        return self.schema.encode(X, None if self._custom_rules else self.used_columns)

    def scores_of_one(self, X: Any) -> Floats | None:
        """As `scores`, if X is one row of plain values."""
        scores = None if self._custom_rules else self._single_row.scores(X)
        return None if scores is None else self._finite(scores)

    def scores(self, matrix: Any, threads: int) -> Floats:
        """Shape (rows, scores), for an encoded matrix."""
        flat = _core.scores(as_table(matrix), self._for_core(matrix), _job(threads))
        return self._finite(flat.reshape(matrix.shape[0], len(self.intercept)))

    def offsets(self, offset: Any, n_rows: int) -> Floats | None:
        """The user's `offset` in the shape of the scores. It is due if the fit had one."""
        self.check_offset(offset)
        return None if offset is None else offsets_of(offset, n_rows, self.output.labels)

    def offsets_with(self, offset: Any, weights: Floats) -> Floats | None:
        """The same for rows with these weights, of which one of 0 needs no offset."""
        self.check_offset(offset)
        if offset is None:
            return None
        return offsets_of(offset, len(weights), self.output.labels, weights > 0)

    def check_offset(self, offset: Any) -> None:
        if self.offset is not None and offset is None:
            raise ValueError(
                "this model was fitted with an offset, and needs one here too; pass offset=0 for "
                "the scores of the rules alone"
            )
        if self.offset is None and offset is not None:
            raise ValueError("this model was fitted without an offset, and takes none")

    def values(self, matrix: Any, threads: int) -> Floats:
        """The value of each rule for each row of an encoded matrix."""
        flat = _core.feature_values(as_table(matrix), self._for_core(matrix), _job(threads))
        return self._finite(flat.reshape(matrix.shape[0], len(self.rules)))

    def values_of(self, features: Sequence[Feature], matrix: Any, threads: int) -> Floats:
        """As `values`, for any features that name only categories which the schema knows."""
        return self._finite(feature_values(features, self.schema, matrix, threads))

    def importances(self) -> Floats:
        totals = np.zeros(len(self.schema.columns))
        for rule in self.rules:
            if columns := rule.columns:
                variation = self.output.strength(rule.weights) * rule._deviation
                totals[columns] += variation / len(columns)
        return totals / (totals.sum() or 1.0)

    def refuse_custom(self, where: str) -> None:
        if self._custom_rules:
            text = str(self._custom_rules[0])
            raise TypeError(f"{where} cannot hold the Python code of {text!r}; use pickle")

    def _for_core(self, matrix: Any) -> _records.Model:
        if self._custom_rules:
            return self._record(custom.view(matrix, self.schema))
        return self._record_for_any_rows

    def _record(self, shown: Any) -> _records.Model:
        terms: list[_records.Term] = [
            {"feature": rule._feature.for_core(self.schema, shown), "weights": weights}
            for rule, weights in zip(self.rules, self.weights.tolist(), strict=True)
        ]
        return {"terms": terms, "intercept": self.intercept.tolist()}

    @cached_property
    def _record_for_any_rows(self) -> _records.Model:
        """Kept, because building it takes longer than scoring a few rows."""
        return self._record(shown=None)

    @cached_property
    def _single_row(self) -> SingleRow:
        return SingleRow(self.schema, self.used_columns, self._record_for_any_rows)

    def __getstate__(self) -> dict[str, Any]:
        """Without what is cached, some of which lives in the core."""
        return {field.name: getattr(self, field.name) for field in fields(self)}

    @cached_property
    def _custom_rules(self) -> list[Rule]:
        return [rule for rule in self.rules if isinstance(rule._feature, Custom)]

    @cached_property
    def _can_overflow(self) -> bool:
        return not all(is_indicator(rule._feature) for rule in self.rules)

    def _finite(self, result: Floats) -> Floats:
        if self._can_overflow and not np.isfinite(result).all():
            row = np.argmin(np.isfinite(result).all(axis=1))
            raise ValueError(f"the values in row {row} of X are so large that a product overflows")
        return result


def feature_values(
    features: Sequence[Feature], schema: Schema, matrix: Any, threads: int
) -> Floats:
    terms: list[_records.Term] = [
        {"feature": record, "weights": [1.0]} for record in records_of(features, schema, matrix)
    ]
    model: _records.Model = {"terms": terms, "intercept": [0.0]}
    flat = _core.feature_values(as_table(matrix), model, _job(threads))
    return flat.reshape(matrix.shape[0], len(features))


def records_of(features: Sequence[Feature], schema: Schema, matrix: Any) -> list[_records.Feature]:
    has_code = any(isinstance(feature, Custom) for feature in features)
    shown = custom.view(matrix, schema) if has_code else None
    return [feature.for_core(schema, shown) for feature in features]


def _job(threads: int) -> _records.Job:
    return {"threads": threads, "max_time": None, "progress": None}
