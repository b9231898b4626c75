"""Format version 2, as docs/model-format.md describes it: version 1, and the keys below."""

import math
from typing import Annotated, Any, Literal

from msgspec import UNSET, Meta, UnsetType

from prl_rs._data import reading
from prl_rs._data.cells import is_missing
from prl_rs._data.source import MAX_COLUMNS, stand_in_names
from prl_rs._io import format_1
from prl_rs._io.format_1 import _CATEGORY_TYPES, _NUMERIC_KINDS, Count, Finite, _Record, _require

#: In place of a list of so many columns of plain numbers, named x0, x1 and so on.
ColumnCount = Annotated[int, Meta(ge=1, le=MAX_COLUMNS)]


class Column(format_1.Column):
    special_values: Annotated[list[Finite], Meta(min_length=1)] | UnsetType = UNSET
    levels: Annotated[list[Any], Meta(min_length=1)] | UnsetType = UNSET

    def __post_init__(self) -> None:
        if self.special_values is not UNSET:
            _require(self.kind == "number", "only a column of numbers can have special values")
            in_order = self.special_values == sorted(set(self.special_values))
            _require(in_order, "the special values are not distinct and in order")
        if self.levels is not UNSET:
            allowed = _CATEGORY_TYPES.get(self.kind, ())
            suited = all(isinstance(level, allowed) for level in self.levels)
            _require(suited, "a level does not suit its column's kind")
            _require(not any(map(is_missing, self.levels)), "a level is missing")
            _require(len(set(self.levels)) == len(self.levels), "a level is listed twice")


class Condition(format_1.Condition):
    def suits(self, column: format_1.Column) -> bool:
        assert isinstance(column, Column)  # a model's records are all of one version
        if self.labels and column.special_values is not UNSET:
            return set(self.labels) <= set(column.special_values)
        if self.labels and column.levels is not UNSET:
            return set(self.labels) <= set(column.levels)
        return super().suits(column)


class Ramp(_Record):
    column: Count
    zero: Finite
    one: Finite
    missing: bool

    def __post_init__(self) -> None:
        _require(0 < abs(self.one - self.zero) < math.inf, "a ramp has no slope")


class Rule(format_1.Rule, kw_only=True):
    conditions: list[Condition]  # type: ignore[assignment]
    mean: Finite | None
    precision: Finite | None  # type: ignore[assignment]
    ramps: Annotated[list[Ramp], Meta(min_length=1)] | UnsetType = UNSET
    target_mean: Finite | UnsetType = UNSET

    def __post_init__(self) -> None:
        super().__post_init__()
        has_one_figure = (self.precision is None) != (self.target_mean is UNSET)
        _require(has_one_figure, "a rule must have a precision or a target mean")

    @property
    def is_product(self) -> bool:
        return super().is_product or self.ramps is not UNSET

    def check_columns(self, columns: list[format_1.Column]) -> None:
        super().check_columns(columns)
        for ramp in self.ramps or []:
            _require(ramp.column < len(columns), "a ramp reads an unknown column")
            _require(columns[ramp.column].kind in _NUMERIC_KINDS, "a ramp needs numbers or dates")


class Loss(_Record):
    name: Literal["squared_error", "huber", "quantile", "poisson", "gamma", "tweedie"]
    quantile: Annotated[float, Meta(gt=0, lt=1)] | None
    power: Annotated[float, Meta(ge=1, le=2)] | None

    def __post_init__(self) -> None:
        has_quantile, has_power = self.quantile is not None, self.power is not None
        _require(has_quantile == (self.name == "quantile"), "the quantile does not suit the loss")
        has_log_link = self.name in ("poisson", "gamma", "tweedie")
        _require(has_power == has_log_link, "the power does not suit the loss")


class Offset(_Record):
    columns: Annotated[list[str], Meta(min_length=1)] | None
    is_exposure: bool

    def __post_init__(self) -> None:
        has_one_column = len(self.columns or []) == 1
        _require(has_one_column or not self.is_exposure, "an exposure needs one column")


class Reading(reading.Reading, frozen=True):
    exact_columns: list[str] | None = None


class Model(format_1.Model, kw_only=True):
    columns: Annotated[list[Column], Meta(min_length=1)] | ColumnCount  # type: ignore[assignment]
    rules: list[Rule]  # type: ignore[assignment]
    offset: Offset | None
    classes: format_1.Classes | None  # type: ignore[assignment]
    loss: Loss | UnsetType = UNSET
    reading: Reading | UnsetType = UNSET
    point_size: Annotated[float, Meta(gt=0, le=1e300)] | UnsetType = UNSET

    def plain_column(self, name: str) -> Column:
        return Column(name, "number")

    @property
    def n_scores(self) -> int:
        return 1 if self.classes is None else super().n_scores

    def __post_init__(self) -> None:
        if isinstance(self.columns, int):
            _require(not self.named, "columns with names must be listed")
            self.columns = [self.plain_column(name) for name in stand_in_names(self.columns)]
        super().__post_init__()
        is_regression = self.loss is not UNSET
        _require(is_regression == (self.classes is None), "a model must have classes or a loss")
        _require(not is_regression or self.margin == "smooth", "a loss needs the smooth margin")
        suited = all((rule.precision is None) == is_regression for rule in self.rules)
        _require(suited, "a rule's figures are those of another task")
        if self.point_size is not UNSET:
            _require(self.n_scores == 2 and self.margin == "smooth", "points need two log-odds")
            for rule in self.rules:
                points = (rule.weights[1] - rule.weights[0]) / self.point_size
                _require(points.is_integer(), "a weight is no whole number of points")
        if self.offset is not None:
            _require(self.margin == "smooth", "only the smooth margin can have an offset")
        if self.offset is not None and self.offset.columns is not None:
            n_scores = len(self.intercept)
            widths = (1, n_scores) if n_scores == 2 else (n_scores,)
            _require(len(self.offset.columns) in widths, "the offset needs one column a score")


class Validation(_Record):
    loss: Finite
    null_loss: Finite


class Bands(_Record):
    edges: list[Finite]
    shares: list[Annotated[float, Meta(ge=0, le=1.001)]]

    def __post_init__(self) -> None:
        _require(self.edges == sorted(set(self.edges)), "the bands are not in order")
        _require(len(self.shares) == len(self.edges) + 1, "each band needs one share")


class Training(_Record):
    n_rows: Count
    base_rates: list[Finite]
    bands: Bands | None


class Edit(_Record):
    dropped: list[Rule]
    added: list[Rule]
    fixed: list[Rule]


class Fit(Model, kw_only=True):
    value: Finite
    bounds: tuple[Finite, Finite]
    stop_reason: str
    alpha: Finite | None
    history: format_1.History
    validation: Validation | None
    training: Training | UnsetType = UNSET
    shrinkage: Annotated[float, Meta(ge=0, le=1e300)] | UnsetType = UNSET
    edits: list[Edit] | UnsetType = UNSET

    def __post_init__(self) -> None:
        super().__post_init__()
        assert isinstance(self.columns, list)  # a count has been spelled out
        for edit in self.edits or []:
            for rule in (*edit.dropped, *edit.added, *edit.fixed):
                _require(len(rule.weights) == self.n_scores, "there must be one weight a class")
                rule.check_columns(list(self.columns))
        if self.training is not UNSET:
            n_rates = len(self.training.base_rates)
            _require(n_rates in (0, self.n_scores), "there must be one base rate a score")


def upgrade(part: Literal["fit", "model", "rule"], state: dict[str, Any]) -> dict[str, Any]:
    if part == "rule":
        # Version 1 tells the mean only of a rule that is 0 or 1.
        is_indicator = state["conditions"] and not state["factors"]
        return state | {"mean": state["support"] if is_indicator else None}
    model = state | {"rules": [upgrade("rule", rule) for rule in state["rules"]], "offset": None}
    return model | {"validation": None} if part == "fit" else model
