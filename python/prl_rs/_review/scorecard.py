"""A model of two classes as whole points."""

import math
from typing import Any

import numpy as np
from msgspec.structs import replace
from scipy.special import expit

from prl_rs import _checks
from prl_rs import _jobs as jobs
from prl_rs._data import frames
from prl_rs._data.labels import position_of
from prl_rs._export import sql
from prl_rs._export.program import Program
from prl_rs._model import expression as tree
from prl_rs._model import ramp
from prl_rs._model.fitted import Fitted
from prl_rs._model.model import Model
from prl_rs._model.terms import is_bounded
from prl_rs._review import display
from prl_rs._review.display import Heading, Table
from prl_rs._review.figures import percent
from prl_rs._types import Array, Floats

_USUAL_SCALE = {"base_points": 600, "base_odds": 50, "points_to_double": 20}
_MOST_POINTS = 1e9
#: A float of this size has no fraction, so adding it and taking it off again rounds as NumPy does.
_ROUNDER = 1.5 * 2.0**52
#: The table of risks has a line for each total if they are no more than this.
_MOST_TOTALS = 60
#: Totals whose risk is nearer to 0 or 1 than this share a line.
_CERTAIN = 0.001


class Scorecard:
    """Whole points for each rule, which add up to a total. Print it for its two tables."""

    def __init__(self, model: Model, label: int, at_zero: float, slope: float, start: int) -> None:
        """The log-odds of the class at `label` are `at_zero + slope * total`."""
        self._model, self._label = model, label
        self._at_zero, self._slope, self._start = at_zero, slope, start

    @property
    def _points(self) -> Floats:
        return np.rint(_log_odds(self._model.weights, self._label) / self._slope) + 0.0

    def points(self, X: Any) -> Array:
        """Each row's total, as an integer."""
        return self._of_matrix(self._model.schema.encode(X), jobs.threads(None))

    def _of_matrix(self, matrix: Any, threads: int) -> Array:
        rules = zip(self._model.terms, self._points, strict=True)
        counting = replace(
            self._model,
            terms=tuple(replace(rule, weights=(float(points),)) for rule, points in rules),
            intercept=(float(self._start),),
        )
        totals = counting.scores(matrix, threads)
        return np.asarray(np.rint(totals[:, 0]), dtype=np.int64)

    def risk(self, points: Any) -> Any:
        """The probability that a total, or each of an array of totals, stands for.

        Unlike `predict_proba`, it is the true one under `class_weight` too.
        """
        return expit(self._at_zero + self._slope * np.asarray(points, dtype=float))

    def to_frame(self, backend: Any = "pandas") -> Any:
        """A "pandas" or "polars" frame of `rule` and `points`. Its first line is the start."""
        texts = ["(start)", *(term.text for term in self._model.terms)]
        points = np.array([self._start, *self._points], dtype=np.int64)
        return frames.frame({"rule": texts, "points": points}, backend)

    def risk_table(self, backend: Any = "pandas") -> Any:
        """A frame of `points` and `risk`, for each total from the least to the greatest."""
        totals = self._totals()
        return frames.frame({"points": totals, "risk": self.risk(totals)}, backend)

    def to_sql(self, table: Any = "data", dialect: str = "sqlite", *, keep: Any = ()) -> str:
        """A query that gives the column `points`. The arguments are those of a model's `to_sql`."""
        terms = (
            rule.feature.expression(self._model.schema, int(points))
            for rule, points in zip(self._model.terms, self._points, strict=True)
            if points
        )
        total = tree.Named("total", tree.Sum((tree.Constant(self._start), *terms)))
        points: tree.Value = tree.Score(total.name)
        if self._model.has_ramps:
            rounder = tree.Constant(_ROUNDER)
            points = tree.Difference(tree.Sum((points, rounder)), rounder)
        program = Program([[total]], {"points": [tree.Named("points", points)]})
        return sql.query(program, table, dialect, keep)

    def __repr__(self) -> str:
        return "\n\n".join(map(display.as_text, self._tables()))

    def _repr_html_(self) -> str:
        return "".join(map(display.as_html, self._tables()))

    def _tables(self) -> tuple[Table, Table]:
        model = self._model
        name = model.task.names[self._label]
        way = "More" if self._slope > 0 else "Fewer"
        title = f"Add the points of each rule that holds. {way} points make {name} likelier."
        rows = [["(start)", f"{self._start:,}", percent(1.0)]] if self._start else []
        for rule, points in zip(model.terms, self._points, strict=True):
            rows.append([rule.text, f"{int(points):+,}", percent(rule.coverage)])
        notes = [f"{ramp.LEGEND} The total is rounded."] if model.has_ramps else []
        if model.offset is not None:
            notes.append("Points and risks leave out each row's offset.")
        headings = [Heading("rule"), Heading("points", True), Heading("coverage", True)]
        return Table(title, headings, rows, notes), self._risks(name)

    def _risks(self, name: str) -> Table:
        totals = self._totals()
        if len(totals) > _MOST_TOTALS:
            step = max(1, round(math.log(2) / abs(self._slope)))
            totals = totals[totals % step == 0]
        risks = self.risk(totals)
        are_open = np.flatnonzero((risks > _CERTAIN) & (risks < 1 - _CERTAIN))
        first, last = (are_open[0] - 1, are_open[-1] + 1) if are_open.size else (0, len(totals))
        rows = []
        for at in range(max(first, 0), min(last + 1, len(totals))):
            sign = "<= " if at == first > 0 else ">= " if at == last < len(totals) - 1 else ""
            rows.append([f"{sign}{totals[at]:,}", _risk_text(risks[at])])
        headings = [Heading("total", numeric=True), Heading(f"chance of {name}", numeric=True)]
        return Table(f"From the total to the probability of {name}:", headings, rows)

    def _totals(self) -> Array:
        least, most = self._points.clip(max=0).sum(), self._points.clip(min=0).sum()
        return self._start + np.arange(int(least), int(most) + 1)


def of(fitted: Fitted, class_weight: Any, toward: Any, **asked: Any) -> Scorecard:
    """`asked` has the keys of the usual scale, with None for each that was not given."""
    model = fitted.model
    task = model.task
    if not task.has_probabilities or len(task.labels) != 2:
        raise ValueError("a scorecard needs the log-odds of two classes, from the smooth margin")
    for rule in model.terms:
        if not is_bounded(rule.feature):
            raise ValueError(f"a scorecard needs rules or ramps, but the model has {rule.text!r}")
    label = 1 if toward is None else position_of(toward, task.labels, "toward")
    bias = float(_log_odds(model.bias - np.log(_class_factors(fitted, class_weight)), label))
    given = {name: value for name, value in asked.items() if value is not None}
    if model.point_size is not None and not given:
        return Scorecard(model, label, bias, model.point_size, start=0)
    chosen = _USUAL_SCALE | given
    base = _checks.real("base_points", chosen["base_points"])
    odds = _checks.number("base_odds", chosen["base_odds"])
    slope = -math.log(2) / _checks.number("points_to_double", chosen["points_to_double"], most=1e4)
    at_zero = -math.log(odds) - slope * base
    start = (bias - at_zero) / slope
    if not abs(start) <= _MOST_POINTS:
        raise ValueError(f"base_points must be at most {_MOST_POINTS:g} in size, got {base!r}")
    # The start takes up what rounding the rules' points loses on the average row.
    exact = _log_odds(model.weights, label) / slope
    start += (exact - np.rint(exact)) @ np.array([rule.coverage for rule in model.terms])
    return Scorecard(model, label, at_zero, slope, round(start))


def _class_factors(fitted: Fitted, class_weight: Any) -> Floats:
    """By how much the fit's odds of each class were inflated."""
    labels = fitted.model.task.labels
    if class_weight is None:
        return np.ones(len(labels))
    if not isinstance(class_weight, str):
        return np.array([float(class_weight.get(label, 1.0)) for label in labels.tolist()])
    if fitted.profile is None:
        raise ValueError(
            "this model has balanced classes, and lacks their true shares; fit it again"
        )
    return np.array([1 / share for share in fitted.profile.base_rates])


def _log_odds(weights: Floats, label: int) -> Floats:
    return weights[..., label] - weights[..., 1 - label]


def _risk_text(risk: float) -> str:
    if _CERTAIN < risk < 1 - _CERTAIN:
        return percent(risk)
    return f"< {percent(_CERTAIN)}" if risk < 0.5 else f"> {percent(1 - _CERTAIN)}"
