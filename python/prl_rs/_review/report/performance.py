"""The sections that say how well a model does: discrimination, calibration and cut-offs."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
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
from prl_rs._review.report import statistics
from prl_rs._review.report.blocks import Section, picture, table
from prl_rs._types import Array, Floats

_BANDS = 10
_DECISION_POINTS = 50
_LOW_CUTOFFS = (0.0001, 0.0002, 0.0005, 0.001, 0.002, 0.005)
_CUTOFFS = (0.01, 0.02, 0.05, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9)
#: Of many events, the commonest so many get curves and tables of their own.
MOST_EVENTS = 10
_RATES = (
    "Sensitivity is the flagged share of the class, and specificity the unflagged share of the "
    "others."
)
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

    def approved(self, masses: Floats) -> float:
        """The share of those rows that are not flagged, or NaN if nothing is decided."""
        return math.nan if self._past is None else mean_of(~self._past, masses)

    def sections(self) -> list[Section]:
        return [Section("Discrimination", self.legend, [self._measures()])]

    def _measures(self, *more: Measure, baseline: str = "a constant") -> Any:
        lines = [
            (own.name, *measured(own)) for own in (*self._evaluation.measures(self._masses), *more)
        ]
        return table(
            "", [dict(zip(("measure", "model", baseline), line, strict=True)) for line in lines]
        )


class OfEvents(Performance):
    @property
    def legend(self) -> str:
        legend = "AUC is left out where only one class occurs."
        if (event := self._watched) is None:
            return legend
        rule = f"is predicted as {event.name}"
        if self._cutoff is not None:
            rule = f"has a probability of {event.name} of at least {100 * self._cutoff:g}%"
        return (
            f"A row is flagged if it {rule}. {_RATES} The approval ratio is a group's share of "
            "rows "
            f"that are not flagged, over the highest such share. {legend}"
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

    def approved(self, masses: Floats) -> float:
        if self._past is None and self._watched is not None:
            return mean_of(~self._watched.is_predicted, masses)
        return super().approved(masses)

    def sections(self) -> list[Section]:
        events, watched = self._evaluation.events, self._evaluation.watched
        commonest = np.argsort([-self._masses @ own.happened for own in events], kind="stable")
        positions = sorted(commonest[:MOST_EVENTS].tolist()) if watched is None else [watched]
        shown = {at: events[at] for at in positions}
        calibration = [self._calibration(shown)] if self._task.has_probabilities else []
        benefit = [self._decision_curve(self._watched)] if calibration and self._watched else []
        return [self._discrimination(shown), *calibration, self._cutoffs(shown), *benefit]

    def _thresholds(self, event: Event) -> list[float]:
        """Round probabilities, which for a rare event go low enough to flag most rows."""
        rate = mean_of(event.happened, self._masses)
        lower = [own for own in _LOW_CUTOFFS if own >= rate / 5]
        return sorted({*lower, *_CUTOFFS, *([] if self._cutoff is None else [self._cutoff])})

    def _decision_curve(self, event: Event) -> Section:
        masses, everyone = self._masses, np.ones(len(self._masses), dtype=bool)
        rate = mean_of(event.happened, masses)
        top = min(0.95, max(2 * rate, _core.quantile(event.grades, masses, 0.99)))
        thresholds = np.linspace(0, top, _DECISION_POINTS + 1)[1:]
        own = [
            statistics.net_benefit(event.happened, event.grades >= p, masses, p) for p in thresholds
        ]
        of_all = [statistics.net_benefit(event.happened, everyone, masses, p) for p in thresholds]

        def draw(ax: Any) -> None:
            ax.plot(thresholds, own, color=BLUE, label="the model")
            ax.plot(thresholds, of_all, "--", color=GREY, label="flag all")
            ax.axhline(0, color="black", linewidth=0.8, label="flag none")
            ax.set(
                xlabel="threshold probability", ylabel="net benefit", ylim=(-0.2 * rate, 1.1 * rate)
            )
            ax.legend()

        opening = (
            f"What acting on a probability of {event.name} gains for each row: true positives "
            "less false "
            "ones, which count by the odds of the threshold. The model helps where it is above "
            "both others."
        )
        return Section(
            "Decision curve", opening, pictures=[picture("Decision curve", draw)] if rate else []
        )

    def _discrimination(self, shown: dict[int, Event]) -> Section:
        from sklearn.metrics import roc_curve

        events, masses = self._evaluation.events, self._masses
        curves = {
            at: roc_curve(own.happened, own.grades, sample_weight=masses)[:2]
            for at, own in shown.items()
            if not math.isnan(own.auc(masses))
        }
        more, by_class, notes = [], [], []
        if self._watched is None:
            for own in events:
                line = {"class": own.name, "share": percent(mean_of(own.happened, masses))}
                line["AUC"] = decimal(own.auc(masses))
                by_class.append(line | _rates(own, own.is_predicted, masses))
        else:
            for at, (alarms, caught) in curves.items():
                low, high = statistics.auc_interval(events[at], masses)
                if not math.isnan(low):
                    notes.append(
                        f"The 95% interval of the AUC is {decimal(low)} to {decimal(high)}, for "
                        "independent rows."
                    )
                more.append(Measure("Gini", 2 * events[at].auc(masses) - 1, 0, "index"))
                more.append(
                    Measure("Kolmogorov-Smirnov", np.abs(caught - alarms).max(), 0, "index")
                )
        title = "Each class against the rest, flagged where predicted"
        draw = partial(self._draw, curves, "-", xlabel="1 - specificity", ylabel="sensitivity")
        return Section(
            "Discrimination",
            "How well the scores tell the classes apart on these rows.",
            [replace(self._measures(*more), notes=notes), table(title, by_class)],
            [picture("ROC curve", draw)] if curves else [],
        )

    def _calibration(self, shown: dict[int, Event]) -> Section:
        tables, curves, fits = [], {}, []
        for at, event in shown.items():
            slope, intercept = statistics.calibration_line(event, self._masses)
            fits.append(
                {"class": event.name, "slope": decimal(slope), "intercept": decimal(intercept)}
            )
            bands = _Bands.of(Amounts(event.name, event.happened, event.grades, self._masses))
            curves[at] = bands.predicted, bands.observed
            title = f"Probability of {event.name}, in bands from the lowest"
            tables.append(table(title, bands.lines(lambda shares: list(map(percent, shares)))))
        draw = partial(
            self._draw, curves, "o-", xlabel="predicted probability", ylabel="observed share"
        )
        opening = "Whether the probabilities are met. A calibrated model lies on the diagonal."
        note = (
            "Ideally 1 and 0. A slope below 1 is overconfidence, and an intercept above 0 too "
            "low a risk."
        )
        tables.append(table("Calibration slope and intercept", fits, note))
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
                self._thresholds(event),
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
                line |= {"PPV": percent(among[0]), "NPV": percent(1 - among[1])}
                lines.append(line)
            grade = "probability" if has_chances else "lead in score"
            title = f"Flagging each row whose {grade} of {event.name} reaches a cut-off"
            tables.append(table(title, lines))
        opening = (
            f"{_RATES} PPV is the share of the class among the flagged, and NPV that of the "
            "others among the rest."
        )
        return Section("Cut-offs", opening, tables)


class OfAmounts(Performance):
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
        amounts, more, pictures, notes = self._amounts, [], [], []
        if self._task.link == "log" and mean_of(amounts.observed, amounts.masses) > 0:
            bands = _Bands.of(amounts)
            lift = bands.observed[-1] / mean_of(amounts.observed, amounts.masses)
            more = [
                Measure("Gini", statistics.gini(amounts), 0, "index"),
                Measure("lift", lift, 1, "index"),
            ]
            notes = [
                "Gini is twice the area between the Lorenz curve and the diagonal. Lift is the "
                "observed "
                f"{amounts.name} of the {bands.shares[-1]:.0%} with the highest predictions, "
                "over that of all."
            ]
            pictures = [picture("Lorenz curve", self._draw_lorenz)]
        baseline = "a flat rate" if amounts.name == "rate" else "a constant"
        measures = replace(self._measures(*more, baseline=baseline), notes=notes)
        opening = f"How near the predictions come on these rows. {self.legend}"
        return [
            Section("Discrimination", opening, [measures], pictures),
            self._calibration(),
            self._cutoffs(),
        ]

    def _draw_lorenz(self, ax: Any) -> None:
        # At even steps, so that no single row shows.
        shares = np.linspace(0, 1, 2 * _BANDS + 1)
        ax.plot([0, 1], [0, 1], ":", color=GREY)
        ax.plot(shares, np.interp(shares, *statistics.lorenz(self._amounts)), color=BLUE)
        ax.set(xlabel="share, from the lowest prediction", ylabel="share of the observed total")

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
        "sensitivity": percent(mean_of(flagged, masses * event.happened)),
        "specificity": percent(mean_of(~flagged, masses * ~event.happened)),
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
