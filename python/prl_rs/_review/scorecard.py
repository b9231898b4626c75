"""A model of one score as whole points."""

import math
from typing import Any

import numpy as np
from msgspec.structs import replace
from scipy.special import expit

from prl_rs import _checks
from prl_rs import _jobs as jobs
from prl_rs._data import anonymity, frames
from prl_rs._data.labels import position_of
from prl_rs._export import sql
from prl_rs._model.blocks import blocks_of, joint_terms
from prl_rs._model.fitted import Fitted
from prl_rs._model.model import Model
from prl_rs._model.profile import Profile
from prl_rs._model.task import NO_HORIZON
from prl_rs._model.terms import is_bounded
from prl_rs._model.wording import printable
from prl_rs._review import column_table, display, scales, scorecard_query, totals
from prl_rs._review.display import Table
from prl_rs._review.figures import level, percent
from prl_rs._review.lines import START, Line, Lines
from prl_rs._types import Array, Floats

_USUAL_SCALE = {"base_points": 600, "base_odds": 50, "points_to_double": 20}
_MOST_POINTS = 1e9
#: The table of risks has a line for each total if they are no more than this.
_MOST_TOTALS = 60
#: Else a card that is added up by hand has so many lines for each doubling of the odds.
_STEPS_BY_HAND = 4
#: Totals whose risk is nearer to 0 or 1 than this share a line.
_CERTAIN = 0.001


class Scorecard:
    """Whole points for each band of each column, which add up to a total. Print it to see them."""

    _profile: Profile | None = None
    #: Whether it is added up by hand, from 0.
    _is_by_hand = False
    #: The time by which a survival model's risks are told.
    _horizon: float | None = None

    def __init__(
        self, fitted: Fitted, label: int, at_zero: float, slope: float, start: int
    ) -> None:
        """The log-odds of the class at `label` are `at_zero + slope * total`. `start` is the total
        of a row for which no rule holds."""
        self._model, self._profile, self._label = fitted.model, fitted.profile, label
        self._at_zero, self._slope, self._start = at_zero, slope, start

    def points(self, X: Any) -> Array:
        """Each row's total, as an integer."""
        return self._of_matrix(self._model.schema.encode(X), jobs.threads(None))

    def risk(self, points: Any) -> Any:
        """The probability that a total, or each of an array of totals, stands for.

        Unlike `predict_proba`, it is the true one under `class_weight` too. For ordered levels,
        and for strata, the last axis has one for each.
        """
        totals = np.asarray(points, dtype=float)
        risks = np.column_stack(list(self._risks_of(totals.ravel()).values()))
        return risks.reshape(totals.shape + risks.shape[1:] * (risks.shape[1] > 1))[()]

    def to_frame(self, backend: Any = "pandas", *, by: str = "rule") -> Any:
        """A "pandas" or "polars" frame of `rule` and `points`. Its first line is the start.

        With `by="column"` it has the lines that are printed, as `column`, `band` and `points`.
        """
        if _checks.choice("by", by, ("rule", "column")) == "rule":
            texts = [START, *(term.text for term in self._model.terms)]
            points = np.array([self._start, *self._points], dtype=np.int64)
            return frames.frame({"rule": texts, "points": points}, backend)
        return frames.frame(self._columns(), backend)

    def risk_table(self, backend: Any = "pandas") -> Any:
        """A frame of `points` and `risk`, for each total that can occur.

        Ordered levels and strata have a column each, in place of `risk`.
        """
        return frames.frame(self._risk_columns(), backend)

    def to_sql(
        self,
        table: Any = "data",
        dialect: str = "sqlite",
        *,
        keep: Any = (),
        by_column: bool = False,
        reasons: int = 0,
        reference: str | None = "best",
        wording: Any = None,
    ) -> str:
        """A query that gives the column `points`.

        Parameters
        ----------
        table, dialect, keep : str
            As in a model's `to_sql`.
        by_column : bool, default=False
            Adds `points_<column>` for each block of the card, and `points_joint`. With the start
            they add up to the total.
        reasons : int, default=0
            Adds `reason_1` and so on: the columns that a model's `reasons` gives toward the card's
            class. They are there for every row, so keep those of the rows that you decline.
        reference : "best" or None, default="best"
            As in `reasons`. None is the average training row.
        wording : dict, optional
            From a column to the text or the code that stands for it.

        Returns
        -------
        str
            One SELECT statement.
        """
        query = scorecard_query.Query(self._model, self._points, self._start)
        if _checks.flag("by_column", by_column):
            query.add_columns(self._lines())
        if _checks.integer("reasons", reasons, 0, 100):
            query.add_reasons(_sign(self._label), reasons, reference, wording)
        return sql.query(query.program(), table, dialect, keep)

    def __repr__(self) -> str:
        return "\n\n".join(map(display.as_text, self._tables()))

    def _repr_html_(self) -> str:
        return "".join(map(display.as_html, self._tables()))

    @property
    def _points(self) -> Floats:
        """Of each term."""
        return np.rint(_log_odds(self._model, self._model.weights, self._label) / self._slope) + 0.0

    def _of_matrix(self, matrix: Any, threads: int) -> Array:
        pairs = zip(self._model.terms, self._points.tolist(), strict=True)
        terms = tuple(replace(term, weights=(points,)) for term, points in pairs)
        counting = replace(self._model, terms=terms, intercept=(float(self._start),))
        return np.asarray(np.rint(counting.scores(matrix, threads)[:, 0]), dtype=np.int64)

    def _lines(self) -> Lines:
        """By hand each block counts from its band of least risk, and a joint rule that lowers the
        risk gives its points where it does not hold."""
        model, table = self._model, self._profile.table if self._profile else None
        if not self._is_by_hand:
            return Lines.of(model, table)
        lines, points = Lines.of(model, table, _safest(model, self._points)), self._points
        return lines.turned([at for at in joint_terms(model) if points[at] < 0])

    def _columns(self) -> dict[str, Any]:
        lines = self._lines()
        pairs = [(section.name, line) for section in lines.sections for line in section.lines]
        factors = np.array([lines.start, *(line.factors for _, line in pairs)])
        points = factors @ self._points + np.eye(1, len(factors))[0] * self._start
        return {
            "column": [START, *(name for name, _ in pairs)],
            "band": [START, *(line.label for _, line in pairs)],
            "points": points if (points % 1).any() else points.astype(np.int64),
        }

    def _risk_columns(self) -> dict[str, Any]:
        possible = self._totals()
        risks = self._risks_of(possible)
        return {"points": possible} | (risks if len(risks) > 1 else {"risk": self.risk(possible)})

    def _risks_of(self, totals: Array) -> dict[str, Floats]:
        task, scores = self._model.task, self._at_zero + self._slope * totals
        if task.has_baseline:
            return task.risks(_sign(self._label) * scores, self._horizon)
        return {f"chance of {self._outcome}": expit(scores)}

    @property
    def _outcome(self) -> str:
        """What grows likelier with the log-odds."""
        task, name = self._model.task, self._profile.target_name if self._profile else None
        if task.competes:
            return scales.event_name(task, self._label, name)
        if task.predicts == "label":
            return f"a {'higher' if self._label else 'lower'} {printable(name or 'level')}"
        return "an early event" if self._label else "a late event"

    @property
    def _is_reversed(self) -> bool:
        """Whether the model's observed shares are those of the other class."""
        return self._model.task.competes and self._label == 0

    def _tables(self, lines: Lines | None = None) -> tuple[Table, Table]:
        model, points, lines = self._model, self._points, lines or self._lines()
        observed = column_table.observed_text(model, lines)

        def cells(line: Line) -> dict[str, str]:
            amount = round(float(line.factors @ points), 1)
            text = f"{amount:+,.10g}" if amount else "0"
            text = text if line.rise is None else column_table.slope_text(float(line.rise @ points))
            return {"points": text} | observed(line.of_first_class() if self._is_reversed else line)

        start = round(self._start + float(lines.start @ points), 1)
        table = column_table.laid_out(
            model, lines, {"": START, "points": f"{start:,.10g}"} if start else None, cells
        )
        notes = [note.replace("as the base", "0 points") for note in table.notes]
        notes += [f"Observed is the {model.task.mean_outcome}."] if model.task.has_baseline else []
        notes += ["The total is rounded."] if model.has_ramps else []
        notes += ["Points and risks leave out each row's offset."] if model.offset else []
        title = (
            f"Add {'to the start ' if start else ''}the points of one line of each block, and "
            "of each joint rule that holds.\n"
            f"{'More' if self._slope > 0 else 'Fewer'} points make {self._outcome} likelier."
        )
        return Table(title, table.headings, table.rows, notes), self._risks()

    def _risks(self) -> Table:
        possible = self._totals()
        if len(possible) > _MOST_TOTALS:
            steps_to_double = _STEPS_BY_HAND if self._is_by_hand else 1
            step = max(1, round(math.log(2) / abs(self._slope) / steps_to_double))
            possible = np.arange(-(-possible[0] // step) * step, possible[-1] + 1, step)
        risks, counts = self._risks_of(possible), self._counts()
        are_uncertain = [(own > _CERTAIN) & (own < 1 - _CERTAIN) for own in risks.values()]
        are_open = np.flatnonzero(np.any(are_uncertain, axis=0) | bool(counts))
        first, last = (are_open[0] - 1, are_open[-1] + 1) if are_open.size else (0, len(possible))
        rows = []
        for at in range(max(first, 0), min(last + 1, len(possible))):
            sign = "<= " if at == first > 0 else ">= " if at == last < len(possible) - 1 else ""
            row = {"total": f"{sign}{possible[at]:,}"}
            row |= {name: _risk_text(own[at]) for name, own in risks.items()}
            rows.append(
                row | (counts.get(possible[at], {"rows": "0", "observed": ""}) if counts else {})
            )
        task = self._model.task
        title = f"From the total to the probability of {self._outcome}:"
        if task.has_baseline:
            title = (
                f"From the total to the {'chance of each level' if task.score_ranges else 'risk'}:"
            )
        return display.table_of(title, rows, list(rows[0]) if rows else ["total"], ())

    def _counts(self) -> dict[int, dict[str, str]]:
        """By total, the training rows that had it."""
        has_own_points = self._is_by_hand and self._slope == self._model.point_size
        if not (has_own_points and self._profile and self._profile.table):
            return {}
        least, cells = anonymity.least_rows(self._profile.n_rows), {}
        write = percent if self._model.task.observes_shares else level
        for total in self._profile.table.totals:
            observed = total.observed
            if observed is not None and self._is_reversed:
                observed = 1 - observed
            rows = f"{total.n_rows:,}" if total.n_rows >= least else f"< {math.ceil(least)}"
            cells[self._start + _sign(self._label) * total.points] = {
                "rows": rows,
                "observed": "" if observed is None else write(observed),
            }
        return cells if len(self._totals()) <= _MOST_TOTALS else {}

    def _totals(self) -> Array:
        return self._start + totals.possible(self._model, self._points)


def is_possible(model: Model) -> bool:
    is_log_odds = model.task.has_probabilities and model.task.direction is not None
    return (is_log_odds or model.task.has_baseline) and all(map(is_bounded, model.features))


def of(
    fitted: Fitted, class_weight: Any, toward: Any, horizon: Any = None, **asked: Any
) -> Scorecard:
    """`asked` has the keys of the usual scale, with None for each that was not given."""
    model, task = fitted.model, fitted.model.task
    if not is_possible(model.with_terms(())):
        raise ValueError("a scorecard needs the log-odds of two classes, from the smooth margin")
    if unbounded := [term.text for term in model.terms if not is_bounded(term.feature)]:
        raise ValueError(f"a scorecard needs rules or ramps, but the model has {unbounded[0]!r}")
    given = {name: value for name, value in asked.items() if value is not None}
    if task.has_baseline:
        return _over_a_baseline(fitted, int(task.toward(toward) == "higher"), horizon, given)
    if horizon is not None:
        raise ValueError(NO_HORIZON)
    label = 1 if toward is None else position_of(toward, task.labels, "toward")
    bias = float(_log_odds(model, model.bias - np.log(_class_factors(fitted, class_weight)), label))
    if model.point_size is not None and not given:
        return _by_hand(fitted, label, bias, model.point_size)

    chosen = _USUAL_SCALE | given
    base = _checks.real("base_points", chosen["base_points"])
    odds = _checks.number("base_odds", chosen["base_odds"])
    slope = -math.log(2) / _checks.number("points_to_double", chosen["points_to_double"], most=1e4)
    at_zero = -math.log(odds) - slope * base
    start = (bias - at_zero) / slope
    if not abs(start) <= _MOST_POINTS:
        raise ValueError(f"base_points must be at most {_MOST_POINTS:g} in size, got {base!r}")
    return Scorecard(
        fitted, label, at_zero, slope, round(start + _rounded_off(model, label, slope))
    )


def _rounded_off(model: Model, label: int, slope: float) -> float:
    """The points that the average row loses when those of the rules are rounded."""
    exact = _log_odds(model, model.weights, label) / slope
    return float((exact - np.rint(exact)) @ np.array([term.coverage for term in model.terms]))


def _over_a_baseline(fitted: Fitted, label: int, horizon: Any, given: dict[str, Any]) -> Scorecard:
    model = fitted.model
    if given.keys() - {"points_to_double"}:
        raise ValueError("base points and base odds need two classes; these points start at 0")
    size = model.point_size
    if size is None or given:
        asked = (_USUAL_SCALE | given)["points_to_double"]
        size = math.log(2) / _checks.number("points_to_double", asked, most=1e4)
    card = _by_hand(fitted, label, size * _rounded_off(model, label, size), size)
    card._horizon = model.task.usual_horizon if horizon is None else horizon
    card.risk(0)  # refuses a horizon that has no meaning
    return card


def _by_hand(fitted: Fitted, label: int, bias: float, size: float) -> Scorecard:
    """Its totals start at 0, and every line adds to them."""
    card = Scorecard(fitted, label, bias, size, start=0)
    card._is_by_hand = True
    card._start = -round(float(card._lines().start @ card._points))
    card._at_zero = bias - size * card._start
    return card


def _safest(model: Model, points: Floats) -> list[int]:
    return [int((block.values @ points[block.terms]).argmin()) for block in blocks_of(model)]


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


def _sign(label: int) -> int:
    return 1 if label else -1


def _log_odds(model: Model, weights: Floats, label: int) -> Floats:
    return _sign(label) * model.task.decision_function(weights)


def _risk_text(risk: float) -> str:
    if _CERTAIN < risk < 1 - _CERTAIN:
        return percent(risk)
    return f"< {percent(_CERTAIN)}" if risk < 0.5 else f"> {percent(1 - _CERTAIN)}"
