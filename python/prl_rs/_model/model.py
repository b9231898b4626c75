"""A model: the columns that it reads, its terms and intercept, and its task."""

from collections import defaultdict
from collections.abc import Sequence
from functools import cached_property
from typing import Annotated, Any

import numpy as np
from msgspec import Meta
from msgspec.structs import replace

from prl_rs import _core
from prl_rs import _jobs as jobs
from prl_rs._data.rows import offsets_of
from prl_rs._data.schema import Schema, as_table, position
from prl_rs._data.source import Source
from prl_rs._model import custom
from prl_rs._model.conditions import Among
from prl_rs._model.single_row import SingleRow
from prl_rs._model.task import Task
from prl_rs._model.terms import Custom, Feature, Product, Term, is_indicator, ramps_of
from prl_rs._record import Finite, Record
from prl_rs._types import Data, Floats, read_only


class Offset(Record, frozen=True):
    """The model was fitted on top of other scores, which each prediction needs too."""

    #: Where a table holds them, if that is known. The name of a series cannot say
    #: that, since it outlives `np.log`.
    columns: tuple[str, ...] | None = None
    #: Whether the offset is the logarithm of its one column.
    is_exposure: bool = False

    def values_in(self, source: Source, weights: Floats | None = None) -> Floats:
        """From its columns. A row of weight 0 needs none."""
        role, found = "the exposure" if self.is_exposure else "the offset", []
        for name in self.columns or ():
            cells = source.column(position(name, source.labels, role), name, None)
            if cells.kind not in ("number", "empty"):
                raise ValueError(
                    f"{role} {name!r} must hold numbers, but holds {cells.kind} values"
                )
            values = np.where(
                True if weights is None else weights > 0, np.array(cells.values, dtype=float), 1.0
            )
            if (bad := ~(np.isfinite(values) & ((values > 0) | (not self.is_exposure)))).any():
                needed, row = "above 0" if self.is_exposure else "a number", bad.argmax()
                raise ValueError(
                    f"{role} {name!r} must be {needed}, but row {row} has {values[row]:g}"
                )
            found.append(np.log(values) if self.is_exposure else values)
        return np.column_stack(found)


class Model(Record, omit_defaults=True, dict=True, frozen=True):
    schema: Schema
    task: Task
    terms: tuple[Term, ...]
    intercept: tuple[Finite, ...]
    offset: Offset | None = None
    #: If each weight is a whole number of points, what one point adds to the score.
    point_size: Annotated[float, Meta(gt=0, le=1e300)] | None = None

    def with_terms(self, terms: Sequence[Term]) -> "Model":
        """Its schema knows just the categories that these name."""
        named = defaultdict[int, list[Any]](list)
        for term in terms:
            if isinstance(term.feature, Product):
                for condition in term.feature.conditions:
                    if isinstance(condition, Among):
                        named[condition.column].extend(condition.labels)
        return replace(self, schema=self.schema.with_categories(named), terms=tuple(terms))

    def with_schema(self, schema: Schema) -> "Model":
        """The same model, reading matrices that `schema` encoded."""
        return replace(self, schema=schema)

    def renamed(self, names: Any) -> "Model":
        return self if names is None else self.with_schema(self.schema.renamed(names)).reworded()

    def reworded(self) -> "Model":
        terms = (replace(term, text=term.feature.text(self.schema)) for term in self.terms)
        return replace(self, terms=tuple(terms))

    @cached_property
    def weights(self) -> Floats:
        """Shape (terms, scores)."""
        return read_only([term.weights for term in self.terms]).reshape(-1, len(self.intercept))

    @cached_property
    def bias(self) -> Floats:
        """The intercept as an array."""
        return read_only(self.intercept)

    @property
    def features(self) -> list[Feature]:
        return [term.feature for term in self.terms]

    @property
    def used_columns(self) -> list[int]:
        return sorted({position for feature in self.features for position in feature.columns})

    @property
    def has_ramps(self) -> bool:
        return any(map(ramps_of, self.features))

    def encode(self, X: Any) -> Any:
        """X as a matrix, in which only the columns that rules read are sure to be filled."""
        # Code of the user's own sees all columns, whichever it names.
        return self.schema.encode(X, None if self._custom_terms else self.used_columns)

    def scores_of_one(self, X: Any) -> Floats | None:
        """As `scores`, if X is one row of plain values."""
        scores = None if self._custom_terms else self._single_row.scores(X)
        return None if scores is None else self._finite(scores)

    def scores(self, matrix: Any, threads: int) -> Floats:
        """Shape (rows, scores), for an encoded matrix."""
        flat = _core.scores(as_table(matrix), self.for_core(matrix), jobs.silent(threads))
        return self._finite(flat.reshape(matrix.shape[0], len(self.intercept)))

    def offsets(self, offset: Any, n_rows: int, weights: Floats | None = None) -> Floats | None:
        """The user's `offset` in the shape of the scores. A row of weight 0 needs none."""
        self.check_offset(offset)
        kept = None if weights is None else weights > 0
        return None if offset is None else offsets_of(offset, n_rows, self.task.labels, kept)

    def offset_in(self, X: Any, offset: Any, weights: Floats | None = None) -> Any:
        """The user's `offset`, or else the one that travels in a column of X, if there is one."""
        if offset is not None or not self.carries_offset:
            return offset
        assert self.offset is not None
        source = self.schema.source(X)
        return self.offset.values_in(source.labelled(self.schema.names), weights)

    @cached_property
    def carries_offset(self) -> bool:
        return bool(
            self.offset and self.offset.columns and self.offset.columns[0] in self.schema.names
        )

    def with_offset(self, scores: Floats, offset: Any) -> Floats:
        offsets = self.offsets(offset, len(scores))
        return scores if offsets is None else scores + offsets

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
        flat = _core.feature_values(as_table(matrix), self.for_core(matrix), jobs.silent(threads))
        return self._finite(flat.reshape(matrix.shape[0], len(self.terms)))

    def values_of(self, features: Sequence[Feature], matrix: Any, threads: int) -> Floats:
        """As `values`, for any features that name only categories which the schema knows."""
        return self._finite(feature_values(features, self.schema, matrix, threads))

    def importances(self) -> Floats:
        totals = np.zeros(len(self.schema.columns))
        for term, weights in zip(self.terms, self.weights, strict=True):
            if columns := term.feature.columns:
                totals[columns] += self.task.strength(weights) * term.deviation / len(columns)
        return totals / (totals.sum() or 1.0)

    def refuse_custom(self, where: str) -> None:
        if self._custom_terms:
            text = self._custom_terms[0].text
            raise TypeError(f"{where} cannot hold the Python code of {text!r}; use pickle")

    def for_core(self, matrix: Any) -> Data:
        """For the rows of an encoded matrix, on which any custom features are computed."""
        if self._custom_terms:
            return core_model(self.features, self.schema, matrix, self.weights, self.intercept)
        return self._for_any_rows

    @cached_property
    def _for_any_rows(self) -> Data:
        """Kept, because building it takes longer than scoring a few rows."""
        return core_model(self.features, self.schema, None, self.weights, self.intercept)

    @cached_property
    def _single_row(self) -> SingleRow:
        return SingleRow(self.schema, self.used_columns, self._for_any_rows)

    @cached_property
    def _custom_terms(self) -> list[Term]:
        return [term for term in self.terms if isinstance(term.feature, Custom)]

    @cached_property
    def _can_overflow(self) -> bool:
        return not all(map(is_indicator, self.features))

    def _finite(self, result: Floats) -> Floats:
        if self._can_overflow and not np.isfinite(result).all():
            row = np.argmin(np.isfinite(result).all(axis=1))
            raise ValueError(f"the values in row {row} of X are so large that a product overflows")
        return result


def feature_values(
    features: Sequence[Feature], schema: Schema, matrix: Any, threads: int
) -> Floats:
    model = core_model(features, schema, matrix, np.ones((len(features), 1)))
    flat = _core.feature_values(as_table(matrix), model, jobs.silent(threads))
    return flat.reshape(matrix.shape[0], len(features))


def core_model(
    features: Sequence[Feature],
    schema: Schema,
    matrix: Any,
    weights: Floats,
    intercept: Sequence[float] = (0.0,),
) -> Data:
    records = records_of(features, schema, matrix)
    return {"features": records, "weights": weights.tolist(), "intercept": intercept}


def records_of(features: Sequence[Feature], schema: Schema, matrix: Any) -> list[Data]:
    has_code = any(isinstance(feature, Custom) for feature in features)
    shown = custom.view(matrix, schema) if has_code else None
    return [feature.for_core(schema, shown) for feature in features]
