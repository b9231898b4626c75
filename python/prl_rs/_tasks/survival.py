"""The task of predicting when an event comes: one score, which is a log hazard ratio."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any, cast

import numpy as np
from msgspec import structs

from prl_rs import _checks, _core
from prl_rs._data import anonymity
from prl_rs._data.labels import distinct
from prl_rs._data.rows import weights_of
from prl_rs._data.schema import Column
from prl_rs._model import expression as tree
from prl_rs._model.evaluation import Amounts, Evaluation, Measure, Scored, mean_of
from prl_rs._model.target import RelativeTarget
from prl_rs._model.task import Link, Task
from prl_rs._model.wording import printable
from prl_rs._options import option
from prl_rs._record import Finite, Tagged
from prl_rs._tasks.baseline import Baseline, roundest, span_of
from prl_rs._tasks.follow_up import FollowUp
from prl_rs._tasks.risk_sets import RiskSets
from prl_rs._types import Array, Data, Floats
from prl_rs._warnings import warn

#: A larger exponential would overflow.
_LARGEST_EXPONENT = 700.0
#: In an export, the logarithm of a hazard of 0.
_LOG_OF_NOTHING = -1e30
_STRATA_SHOWN = 10
#: As in rust/data/cases.rs, whole weights with at most this mean are taken for repeated rows.
_MOST_REPEATS = 10


class Survival(Tagged, Task, dict=True, frozen=True):
    """A row's cumulative hazard is its stratum's baseline times `exp(score - centre)`."""

    predicts = "number"
    metric = "Harrell's C"
    has_baseline = True
    mean_outcome = "share with an event"
    observes_shares = True

    has_entry: bool
    has_strata: bool
    #: The mean score of the training rows.
    centre: Finite = 0.0
    #: Of the strata that have enough rows to be named. A target that has not been fitted has none.
    baselines: tuple[Baseline, ...] = ()

    def check(self) -> None:
        for baseline in self.baselines:
            baseline.check()
        strata = [baseline.stratum for baseline in self.baselines]
        are_named = None not in strata and len(set(strata)) == len(strata)
        if not (are_named if self.has_strata else strata == [None]):
            raise ValueError("there must be one baseline for each stratum")

    @property
    def loss_name(self) -> str:
        return "partial log loss"

    @property
    def score_name(self) -> str:
        return "log hazard ratio"

    @property
    def factor_name(self) -> str:
        """What the exponential of a weight is."""
        return "hazard ratio"

    @property
    def link(self) -> Link:
        return "log"

    def predict(self, scores: Floats) -> Array:
        return scores[:, 0].copy()

    def prediction_expressions(self, scores: Sequence[tree.Score]) -> list[tree.Value]:
        return [scores[0]]

    def shift_from(self, other: Task) -> float:
        assert isinstance(other, Survival)
        return self.centre - other.centre

    def ratios(self, scores: Floats) -> Floats:
        """The factor on the baseline, for a flat array of scores."""
        return np.exp(np.clip(scores - self.centre, -_LARGEST_EXPONENT, _LARGEST_EXPONENT))

    def hazards(self, baseline: Baseline, scores: Floats, times: Floats) -> Floats:
        """Cumulative ones, of shape (scores, times)."""
        with np.errstate(over="ignore"):
            return np.outer(self.ratios(scores), baseline.at(times))

    def risks(self, scores: Floats, horizon: float | None) -> dict[str, Floats]:
        """The chance of the event by `horizon` in each stratum, for a flat array of scores."""
        horizon, found = self.checked_horizon(horizon, self.baselines), {}
        for baseline in self.baselines:
            where = f" in {printable(str(baseline.stratum))}" if self.has_strata else ""
            hazards = self.hazards(baseline, np.asarray(scores, dtype=float), np.array([horizon]))
            found[f"risk by {horizon:.10g}{where}"] = -np.expm1(-hazards[:, 0])
        return found

    def row_risks(self, scores: Floats, horizon: Any, strata: Array | None) -> Floats:
        parts, risks = self.rows_by_baseline(strata, len(scores)), np.empty(len(scores))
        time = np.array([self.checked_horizon(horizon, [baseline for baseline, _ in parts])])
        for baseline, rows in parts:
            risks[rows] = -np.expm1(-self.hazards(baseline, scores[rows], time)[:, 0])
        return risks

    def reaches(self, scores: Floats, toward: Any, cutoff: Any) -> Array:
        """The cut-off is a risk with its horizon. A score would not do: its 0 is arbitrary."""
        if not (isinstance(cutoff, tuple) and len(cutoff) == 2):
            advice = option("pass cutoff=(risk, horizon), such as (0.2, 10)")
            raise ValueError(f"the cut-off of a survival model is a risk by a horizon; {advice}")
        if self.has_strata:
            raise ValueError(
                "a model with strata takes no cut-off; compare each row's risk with it"
            )
        limit = _checks.number("the cut-off's risk", cutoff[0], zero=True, most=1)
        risks = self.row_risks(scores[:, 0], cutoff[1], None)
        return np.asarray(risks >= limit if self.toward(toward) == "higher" else risks <= limit)

    @property
    def usual_horizon(self) -> float:
        """A round time in the middle of the follow-up that all strata have."""
        start = max((baseline.times[0] for baseline in self.baselines), default=0.0)
        end = min((baseline.times[-1] for baseline in self.baselines), default=0.0)
        start = min(start, end)
        return roundest(start + 0.4 * (end - start), start + 0.8 * (end - start))

    def checked_horizon(self, horizon: Any, baselines: Sequence[Baseline]) -> float:
        if horizon is None:
            raise ValueError("a risk needs a horizon: the time by which the event is to happen")
        time = _checks.number("horizon", horizon, zero=True)
        start = max((baseline.times[0] for baseline in baselines), default=0.0)
        if self.has_entry and time < start:
            raise ValueError(
                f"the horizon {time:g} is before the first training rows entered, near {start:g}; "
                "it must be on the scale of their times, such as an age"
            )
        end = min((baseline.times[-1] for baseline in baselines), default=math.inf)
        if time > end:
            warn(
                f"the horizon {time:g} is after the follow-up of the training rows, which ends "
                f"near {end:g}; the risk is that by then"
            )
        return time

    def rows_by_baseline(self, strata: Array | None, n_rows: int) -> list[tuple[Baseline, Array]]:
        """Each baseline that some rows have, with the positions of those."""
        self.check_strata(strata)
        if strata is None:
            return [(self.baselines[0], np.arange(n_rows))]
        labels, codes = distinct(strata)
        if unknown := [own for own in labels.tolist() if own not in self.by_stratum]:
            shown = ", ".join(map(repr, list(self.by_stratum)[:_STRATA_SHOWN])) or "none"
            rest = ", ..." if len(self.baselines) > _STRATA_SHOWN else ""
            raise ValueError(
                f"the model has no baseline for the stratum {unknown[0]!r}, of which training had "
                f"too few rows or none; it has {shown}{rest}"
            )
        baselines = [self.by_stratum[label] for label in labels.tolist()]
        return list(zip(baselines, _rows_by_code(codes), strict=True))

    def check_strata(self, strata: Any) -> None:
        if self.has_strata and strata is None:
            raise ValueError("this model was fitted with strata, and needs them here too")
        if not self.has_strata and strata is not None:
            raise ValueError("this model was fitted without strata, and takes none")

    @property
    def strata(self) -> list[Any]:
        return list(self.by_stratum) if self.has_strata else []

    @cached_property
    def by_stratum(self) -> dict[Any, Baseline]:
        return {baseline.stratum: baseline for baseline in self.baselines}

    def baseline_expression(self, horizon: Any, strata: str | None) -> tree.Value:
        """A row of a stratum without a baseline gets none."""
        if strata is not None and not (isinstance(strata, str) and strata):
            raise ValueError(f"strata must be the name of a column, got a {type(strata).__name__}")
        time = self.checked_horizon(horizon, self.baselines)
        if self.has_strata and strata is None:
            raise ValueError(
                f"this model was fitted with strata; {option('name their column as strata')}"
            )
        self.check_strata(strata)

        def logarithm(baseline: Baseline) -> tree.Value:
            hazard = float(baseline.at(time))
            return tree.Constant(math.log(hazard) - self.centre if hazard else _LOG_OF_NOTHING)

        if strata is None:
            return logarithm(self.baselines[0])
        if not self.baselines:
            raise ValueError("no stratum had enough rows for a baseline, so the model has no risks")
        column = _column_of(strata, tuple(self.by_stratum))
        branches = (
            tree.Branch(tree.IsIn(column, (own.stratum,), negated=False), logarithm(own))
            for own in self.baselines
        )
        return tree.Choice(tuple(branches), tree.Constant(None))


@dataclass(frozen=True, kw_only=True)
class SurvivalTarget(RelativeTarget):
    task: Survival
    follow_up: FollowUp
    #: How many subjects each row stands for, which matters only among tied events.
    counts: Floats

    @classmethod
    def of(
        cls, task: Survival | None, seen: FollowUp, sample_weight: Any, weight_kind: Any
    ) -> "SurvivalTarget":
        """For a new fit, or with the `task` of a model."""
        weights = weights_of(sample_weight, len(seen.times))
        if task is None:
            task = Survival(seen.entries is not None, seen.strata is not None)
        task.check_strata(seen.strata)
        if task.has_entry and seen.entries is None:
            raise ValueError(
                "this model was fitted with entry, and needs it here too; "
                + option("pass entry=0 if all these rows were at risk from the start")
            )
        kept = weights[weights > 0]
        are_repeats = not (kept % 1).any() and np.ptp(kept) > 0 and kept.mean() <= _MOST_REPEATS
        are_counts = weight_kind == "count" or (weight_kind == "auto" and are_repeats)
        counts = weights if are_counts else (weights > 0).astype(float)
        rows = {"weights": weights, "sample_weights": weights, "counts": counts}
        return cls(task=task, follow_up=seen, **rows)

    def trainable(self) -> "SurvivalTarget":
        """Itself, unless it has no event."""
        if not self.risk_sets.events.any():
            raise ValueError(
                "y has no event: every row with a weight is censored. The event must be 1 or True "
                "where it happened"
            )
        return self

    @cached_property
    def risk_sets(self) -> RiskSets:
        return RiskSets.of(self.follow_up, self._strata[1], self.counts)

    @cached_property
    def _strata(self) -> tuple[list[Any], Array]:
        return self.follow_up.stratum_codes()

    @property
    def base_rates(self) -> tuple[float, ...]:
        return (float(self.masses @ self.answers),)

    @property
    def loss(self) -> tuple[str, float]:
        return "cox", 0.0

    @property
    def answers(self) -> Floats:
        return self.follow_up.events.astype(float)

    def for_training(self, offsets: Floats | None) -> Data:
        return {"answers": self.risk_sets.for_core()}

    @property
    def strata(self) -> Array:
        """Whether each row has an event, which is what a splitter should spread evenly."""
        return self.follow_up.events

    def for_forest(self, classifier: bool) -> Array:
        """The events less those that a model without terms expects."""
        if classifier:
            raise ValueError("a survival target needs a regression forest, not a classifier")
        return self.answers - self.risk_sets.over_spells(self.baseline(np.zeros(len(self.weights))))

    @property
    def needed_rows(self) -> list[Array]:
        return [np.flatnonzero(self.risk_sets.events)]

    def fitted_task(self, scores: Floats) -> Survival:
        task = structs.replace(self.task, centre=float(self.masses @ scores[:, 0]))
        sets, (labels, codes), kept = self.risk_sets, self._strata, np.flatnonzero(self.weights)
        hazards, ratios = self.baseline(scores[:, 0]), task.ratios(scores[:, 0])
        subjects = np.maximum(self.counts, self.weights > 0)
        events, sizes = sets.of_events(subjects), np.bincount(codes, subjects).tolist()
        named = anonymity.nameable({code: size for code, size in enumerate(sizes) if size})
        least, baselines = math.ceil(anonymity.least_rows(sum(sizes))), []
        for code, places in enumerate(_rows_by_code(codes[kept])):
            if code not in named:
                continue
            rows, own = kept[places], slice(*np.searchsorted(sets.strata, [code, code + 1]))
            entries, exits = self.follow_up.spells_of(rows)
            repeats = np.minimum(subjects[rows], least).astype(np.intp)
            span = span_of(entries.repeat(repeats), exits.repeat(repeats), least)
            if events[own].sum() >= least:
                steps = sets.times[own], events[own], hazards[own]
                baselines.append(Baseline.of(labels[code], *steps, span, least))
            else:
                masses = self.weights[rows] / self.weights[rows].sum()
                sums = masses @ sets.events[rows], masses * ratios[rows], exits - entries
                baselines.append(Baseline.constant(labels[code], *sums, span))
        return structs.replace(task, baselines=tuple(baselines))

    def information(self, design: Floats, scores: Floats) -> tuple[Floats, Floats] | None:
        if not self.risk_sets.events.any():
            return None
        return self.risk_sets.information(design, scores.reshape(-1), self.weights)

    def concordance(self, scores: Floats, masses: Floats) -> float:
        """Harrell's C, over the pairs that are at risk together. NaN if there are none."""
        labels = self.for_core() | self.for_training(None) | {"weights": masses.astype(float)}
        return _core.concordance(labels, np.ascontiguousarray(scores))

    def evaluate(self, scored: Scored) -> Evaluation:
        scores, sets = scored.scores[:, 0], self.risk_sets
        ratios, expected = self.task.ratios(scores), self._expected_events(scores)
        is_known = ~np.isnan(expected)

        def partial_loss(masses: Floats, ratios: Floats) -> float:
            """For each event, against drawing it blindly from those at risk."""
            events = masses * sets.events
            tied, at_risk = sets.of_events(events), sets.at_risk(masses)
            risks = np.maximum(sets.at_risk(masses * ratios), sets.of_events(masses * ratios))
            means = np.divide(risks, at_risk, out=np.ones(len(tied)), where=tied > 0)
            return mean_of(sets.at_event(np.log(means)) - np.log(ratios), events)

        def measures(masses: Floats) -> list[Measure]:
            observed = mean_of(self.answers[is_known], masses[is_known])
            predicted = mean_of(expected[is_known], masses[is_known])
            calibration = observed / predicted if predicted else math.nan
            gain = 0.0 - partial_loss(masses, ratios)
            return [
                Measure("Harrell's C", self.concordance(scores, masses), 0.5, "index", ""),
                Measure("log-likelihood gained for each event", gain, 0.0, "index", ""),
                Measure("observed over expected events", calibration, 1.0, "index"),
            ]

        events = Amounts("events", self.answers, np.nan_to_num(expected), self.masses * is_known)
        end = self._end_of(self.weights > 0)
        curves = partial(self.curves, scores=scores)
        return Evaluation(self.masses, measures, stand_in=events, curves=curves, end=end)

    def take(self, rows: Array) -> "SurvivalTarget":
        return replace(
            cast(SurvivalTarget, super().take(rows)), follow_up=self.follow_up.take(rows)
        )

    def _end_of(self, rows: Array) -> float:
        """The last time at which more than a few of the `rows` that a mask picks were followed."""
        exits = np.sort(self.follow_up.times[rows])
        return float(exits[-math.ceil(anonymity.least_rows(len(exits)))])

    def curves(self, rows: Array, times: Floats, scores: Floats) -> tuple[Floats, Floats]:
        """The Kaplan-Meier curve of the `rows` that a mask picks, and their mean predicted curve.

        Both are chances of no event by each of `times`. `scores` are of all rows, with any offset.
        Rows of a stratum without a baseline count in neither. Without a row, both are NaN, and so
        is the first once only a few rows are left.
        """
        times, scores = np.asarray(times, dtype=float), scores.reshape(-1)
        masses, predicted = np.zeros(len(scores)), np.zeros(len(times))
        for baseline, own in self._rows_with_baselines():
            own = own[rows[own]]
            masses[own] = self.masses[own]
            for at in range(len(times)):
                hazards = self.task.hazards(baseline, scores[own], times[at : at + 1])
                predicted[at] += masses[own] @ np.exp(-hazards[:, 0])
        if not masses.any():
            return np.full(len(times), np.nan), np.full(len(times), np.nan)
        sets = RiskSets.of(self.follow_up, np.zeros(len(masses), dtype=np.intp), masses)
        staying = np.maximum(1 - sets.of_events(masses) / sets.at_risk(masses), 0.0)
        observed = np.append(1.0, np.cumprod(staying))[np.searchsorted(sets.times, times, "right")]
        observed[times > self._end_of(masses > 0)] = np.nan
        return observed, predicted / masses.sum()

    def _expected_events(self, scores: Floats) -> Floats:
        """Each row's cumulative hazard while it was at risk; NaN if it has no baseline."""
        expected = np.full(len(scores), np.nan)
        for baseline, rows in self._rows_with_baselines():
            entries, exits = self.follow_up.spells_of(rows)
            hazards = baseline.at(exits) - baseline.at(entries) * (entries > 0)
            expected[rows] = hazards * self.task.ratios(scores[rows])
        return expected

    def _rows_with_baselines(self) -> list[tuple[Baseline, Array]]:
        (labels, codes), known = self._strata, self.task.by_stratum
        pairs = zip(labels, _rows_by_code(codes), strict=True)
        return [(known[label], rows) for label, rows in pairs if label in known]


def _rows_by_code(codes: Array) -> list[Array]:
    """The positions of each code from 0 to the highest."""
    return np.split(np.argsort(codes, kind="stable"), np.cumsum(np.bincount(codes))[:-1])


def _column_of(name: str, strata: tuple[Any, ...]) -> Column:
    types = set(map(type, strata))
    if types <= {int, float}:
        return Column(name, "code", strata)
    kind: Any = "text" if types == {str} else "boolean" if types == {bool} else "label"
    return Column(name, kind, strata)
