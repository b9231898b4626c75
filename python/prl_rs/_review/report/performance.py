"""The sections that say how well a model does: discrimination, calibration and cut-offs."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from prl_rs import _core
from prl_rs._data import anonymity
from prl_rs._model.evaluation import Amounts, Evaluation, Event, Measure, Scored, mean_of
from prl_rs._model.profile import even_edges
from prl_rs._model.task import Task
from prl_rs._review import figures
from prl_rs._review.drawing import BLUE, GREY, colour_of, literal
from prl_rs._review.figures import decimal, measured, percent
from prl_rs._review.report.blocks import Section, picture, table
from prl_rs._types import Array, Floats

_BANDS = 10
_CUTOFFS = (0.01, 0.02, 0.05, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9)
#: Of many events, the commonest so many get curves and tables of their own.
_MOST_EVENTS = 10
_UNDER_AN_OFFSET = {
    "y": "Observed and predicted are means.",
    "rate": "Observed and predicted are rates, and rows count by their exposure.",
    "y less the offset": "Observed and predicted are means, less the offset.",
}


class Performance:
    """For an evaluation that has only measures."""

    def __init__(
        self, task: Task, evaluation: Evaluation, scored: Scored, cutoff: float | None
    ) -> None:
        self._task, self._evaluation, self._scored, self._cutoff = task, evaluation, scored, cutoff
        self._masses = evaluation.masses
        self._past = None if cutoff is None else task.reaches(scored.scores, scored.toward, cutoff)

    @property
    def legend(self) -> str:
        """What the figures of a subgroup mean."""
        return self._evaluation.note

    def figures(self, masses: Floats) -> dict[str, str]:
        """Of the rows that have these masses, as one line of a table."""
        return {own.name: measured(own)[0] for own in self._evaluation.measures(masses)}

    def sections(self) -> list[Section]:
        return [Section("Discrimination", self.legend, [self._measures()])]

    def _measures(self, *more: Measure, baseline: str = "a constant") -> Any:
        lines = [
            (own.name, *measured(own)) for own in (*self._evaluation.measures(self._masses), *more)
        ]
        return table(
            "", [dict(zip(("measure", "model", baseline), line, strict=True)) for line in lines]
        )


def of(task: Task, evaluation: Evaluation, scored: Scored, cutoff: float | None) -> Performance:
    kind = _OfEvents if evaluation.events else _OfAmounts if evaluation.amounts else Performance
    return kind(task, evaluation, scored, cutoff)


class _OfEvents(Performance):
    @property
    def legend(self) -> str:
        legend = "AUC is left out where only one class occurs."
        if (event := self._watched) is None:
            return legend
        rule = f"is predicted as {event.name}"
        if self._cutoff is not None:
            rule = f"has a probability of {event.name} of at least {100 * self._cutoff:g}%"
        return (
            f"A row is flagged if it {rule}. Caught is the flagged share of the rows that are "
            f"{event.name}, and false alarms that of the others. {legend}"
        )

    @property
    def _watched(self) -> Event | None:
        position = self._evaluation.watched
        return None if position is None else self._evaluation.events[position]

    def figures(self, masses: Floats) -> dict[str, str]:
        if (event := self._watched) is None:
            return super().figures(masses)
        line = {f"observed {event.name}": percent(mean_of(event.happened, masses))}
        if self._task.has_probabilities:
            line["predicted"] = percent(mean_of(event.grades, masses))
        flagged = event.is_predicted if self._past is None else self._past
        return line | {"AUC": decimal(event.auc(masses))} | _rates(event, flagged, masses)

    def sections(self) -> list[Section]:
        events, watched = self._evaluation.events, self._evaluation.watched
        commonest = np.argsort([-self._masses @ own.happened for own in events], kind="stable")
        positions = sorted(commonest[:_MOST_EVENTS].tolist()) if watched is None else [watched]
        shown = {at: events[at] for at in positions}
        calibration = [self._calibration(shown)] if self._task.has_probabilities else []
        return [self._discrimination(shown), *calibration, self._cutoffs(shown)]

    def _discrimination(self, shown: dict[int, Event]) -> Section:
        from sklearn.metrics import roc_curve

        events, masses = self._evaluation.events, self._masses
        curves = {
            at: roc_curve(own.happened, own.grades, sample_weight=masses)[:2]
            for at, own in shown.items()
            if not math.isnan(own.auc(masses))
        }
        more, by_class = [], []
        if len(events) > 2:
            for own in events:
                line = {"class": own.name, "share": percent(mean_of(own.happened, masses))}
                line["AUC"] = decimal(own.auc(masses))
                by_class.append(line | _rates(own, own.is_predicted, masses))
        else:
            for at, (alarms, caught) in curves.items():
                more.append(Measure("Gini", 2 * events[at].auc(masses) - 1, 0, "index"))
                more.append(
                    Measure("Kolmogorov-Smirnov", np.abs(caught - alarms).max(), 0, "index")
                )
        title = "Each class against the rest, flagged where predicted"
        draw = partial(self._draw, curves, "-", xlabel="false alarms", ylabel="caught")
        return Section(
            "Discrimination",
            "How well the scores tell the classes apart on these rows.",
            [self._measures(*more), table(title, by_class)],
            [picture("ROC curve", draw)] if curves else [],
        )

    def _calibration(self, shown: dict[int, Event]) -> Section:
        tables, curves = [], {}
        for at, event in shown.items():
            bands = _Bands.of(Amounts(event.name, event.happened, event.grades, self._masses))
            curves[at] = bands.predicted, bands.observed
            title = f"Probability of {event.name}, in bands from the lowest"
            tables.append(table(title, bands.lines(lambda shares: list(map(percent, shares)))))
        draw = partial(
            self._draw, curves, "o-", xlabel="predicted probability", ylabel="observed share"
        )
        opening = "Whether the probabilities are met. A calibrated model lies on the diagonal."
        return Section("Calibration", opening, tables, [picture("Calibration curve", draw)])

    def _draw(self, curves: dict[int, Any], style: str, ax: Any, **axes: str) -> None:
        events, top = self._evaluation.events, max(float(np.max(own)) for own in curves.values())
        ax.plot([0, top], [0, top], ":", color=GREY)
        lines = [
            ax.plot(*curve, style, color=colour_of(at, len(events)), markersize=4)[0]
            for at, curve in curves.items()
        ]
        ax.legend(lines, [literal(events[at].name) for at in curves], loc="lower right")
        ax.set(**axes)

    def _cutoffs(self, shown: dict[int, Event]) -> Section:
        tables, masses, has_chances = [], self._masses, self._task.has_probabilities
        for event in shown.values():
            cutoffs, lines = (
                sorted({*_CUTOFFS, *([] if self._cutoff is None else [self._cutoff])}),
                [],
            )
            if not has_chances:
                cutoffs = even_edges(event.grades[masses > 0], masses[masses > 0], _BANDS).tolist()
            for cutoff in cutoffs:
                flagged = event.grades >= cutoff
                text = f"{100 * cutoff:g}%" if has_chances else figures.level(cutoff)
                line = {"cut-off": f"{text} (chosen)" if cutoff == self._cutoff else text}
                line |= _rates(event, flagged, masses)
                among = _means_apart(event.happened, masses, flagged)
                line[f"{event.name} among the flagged"] = percent(among[0])
                line[f"{event.name} among the rest"] = percent(among[1])
                lines.append(line)
            grade = "probability" if has_chances else "lead in score"
            title = f"Flagging each row whose {grade} of {event.name} reaches a cut-off"
            tables.append(table(title, lines))
        opening = "Caught is the flagged share of the class, and false alarms that of the others."
        return Section("Cut-offs", opening, tables)


class _OfAmounts(Performance):
    @property
    def _amounts(self) -> Amounts:
        assert self._evaluation.amounts is not None
        return self._evaluation.amounts

    @property
    def legend(self) -> str:
        return _UNDER_AN_OFFSET[self._amounts.name]

    def figures(self, masses: Floats) -> dict[str, str]:
        amounts = self._amounts
        own = amounts.masses * (masses > 0)
        means = figures.levels([mean_of(v, own) for v in (amounts.observed, amounts.predicted)])
        return dict(zip(("observed", "predicted"), means, strict=True)) | super().figures(masses)

    def sections(self) -> list[Section]:
        measures = self._measures(
            baseline="a flat rate" if self._amounts.name == "rate" else "a constant"
        )
        opening = f"How near the predictions come on these rows. {self.legend}"
        return [
            Section("Discrimination", opening, [measures]),
            self._calibration(),
            self._cutoffs(),
        ]

    def _calibration(self) -> Section:
        bands, level = _Bands.of(self._amounts), self._amounts.level
        what = "mean" if level is None else f"{level:g} quantile"

        def draw(ax: Any) -> None:
            ax.plot(*[bands.predicted[[0, -1]]] * 2, ":", color=GREY)
            ax.plot(bands.predicted, bands.observed, "o-", color=BLUE, markersize=4)
            ax.set(xlabel="mean prediction", ylabel=f"observed {what}")

        opening = f"The observed {what} beside the prediction. It should lie on the diagonal."
        if self._scored.offsets is not None:
            opening += f" {self.legend}"
        tables = [table("In bands from the lowest prediction", bands.lines(figures.levels))]
        return Section("Calibration", opening, tables, [picture("Calibration curve", draw)])

    def _cutoffs(self) -> Section:
        amounts, toward = self._amounts, self._task.toward(self._scored.toward)
        predicted, masses, lines = amounts.predicted, amounts.masses, []
        edges = even_edges(predicted[masses > 0], masses[masses > 0], _BANDS).tolist()
        cutoffs = sorted({*edges, *([] if self._cutoff is None else [self._cutoff])})
        for cutoff, text in zip(cutoffs, figures.levels(cutoffs), strict=True):
            flagged = predicted >= cutoff if toward == "higher" else predicted <= cutoff
            if self._past is not None and cutoff == self._cutoff:
                flagged = self._past
                text += (
                    " (chosen)" if self._scored.offsets is None else " (chosen, with the offset)"
                )
            means = figures.levels(_means_apart(amounts.observed, masses, flagged))
            line = {"cut-off": text, "flagged": percent(mean_of(flagged, masses))}
            line[f"mean {amounts.name} of the flagged"], line["of the rest"] = means
            lines.append(line)
        opening = f"A row is flagged if its predicted {amounts.name} is at a cut-off or {toward}."
        return Section("Cut-offs", opening, [table("", lines)])


def _rates(event: Event, flagged: Array, masses: Floats) -> dict[str, str]:
    return {
        "flagged": percent(mean_of(flagged, masses)),
        "caught": percent(mean_of(flagged, masses * event.happened)),
        "false alarms": percent(mean_of(flagged, masses * ~event.happened)),
    }


def _means_apart(values: Array, masses: Floats, flagged: Array) -> list[float]:
    """Of the flagged rows and of the rest. If one side has few rows, either gives them away."""
    sides = [masses * flagged, masses * ~flagged]
    least = anonymity.least_rows(int(np.count_nonzero(masses)))
    are_safe = not any(0 < np.count_nonzero(side) < least for side in sides)
    return [mean_of(values, side) if are_safe else math.nan for side in sides]


@dataclass(frozen=True)
class _Bands:
    """Rows of similar predictions, from the lowest."""

    shares: Floats
    predicted: Floats
    observed: Floats

    @classmethod
    def of(cls, amounts: Amounts) -> "_Bands":
        kept, level, count = amounts.masses > 0, amounts.level, _BANDS
        predicted, y, masses = amounts.predicted[kept], amounts.observed[kept], amounts.masses[kept]
        if level is not None:
            # Each band's quantile needs enough rows beyond it.
            n_beyond = len(y) * min(level, 1 - level)
            count = min(_BANDS, max(1, int(n_beyond / anonymity.least_rows(len(y)) / 2)))
        bands = np.searchsorted(even_edges(predicted, masses, count), predicted)
        shares = np.bincount(bands, masses).astype(float)
        observed = np.bincount(bands, masses * y) / shares
        if level is not None:
            for band in range(len(shares)):
                own = _core.quantile(y[bands == band], masses[bands == band], level)
                low, high = anonymity.inner_range(y[bands == band])
                observed[band] = own if low <= own <= high else math.nan
        return cls(shares, np.bincount(bands, masses * predicted) / shares, observed)

    def lines(self, write: Callable[[Sequence[float]], list[str]]) -> list[dict[str, str]]:
        names = "band", "share of rows", "predicted", "observed"
        numbers = map(str, range(1, len(self.shares) + 1))
        columns = map(percent, self.shares), write(list(self.predicted)), write(list(self.observed))
        return [dict(zip(names, line, strict=True)) for line in zip(numbers, *columns, strict=True)]
