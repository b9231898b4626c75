"""The sections on ordered levels, and on times to an event."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from prl_rs._model.evaluation import Event, mean_of
from prl_rs._model.profile import even_edges
from prl_rs._review import figures
from prl_rs._review.drawing import GREY, colour_of
from prl_rs._review.figures import percent
from prl_rs._review.report.blocks import Section, picture, table
from prl_rs._review.report.performance import MOST_EVENTS, OfEvents, Performance
from prl_rs._types import Array, Floats

_RISK_GROUPS = 4
#: A curve is drawn at so many even times, so that it shows the time of no single event.
_TIMES = 20
_BANDS = 10


class OfLevels(OfEvents):
    """Its events are each level or a higher one."""

    @property
    def legend(self) -> str:
        return "Observed and predicted are mean levels."

    def figures(self, masses: Floats) -> dict[str, str]:
        levels = self._evaluation.outcome
        assert levels is not None
        means = [figures.level(mean_of(own, masses)) for own in (levels.observed, levels.predicted)]
        return dict(zip(("observed", "predicted"), means, strict=True)) | super().figures(masses)

    def sections(self) -> list[Section]:
        events = self._evaluation.events
        spaced = np.linspace(0, len(events) - 1, min(len(events), MOST_EVENTS)).round().astype(int)
        shown = {int(at): events[at] for at in spaced}
        calibration = self._calibration(shown)
        calibration = replace(calibration, tables=[self._shares(events), *calibration.tables])
        return [self._discrimination(shown), calibration]

    def _shares(self, events: Sequence[Event]) -> Any:
        predicted = [1.0, *(mean_of(own.grades, self._masses) for own in events), 0.0]
        observed = [1.0, *(mean_of(own.happened, self._masses) for own in events), 0.0]
        lines = [
            {"level": name, "predicted": percent(expected), "observed": percent(share)}
            for name, expected, share in zip(
                self._task.names, 0.0 - np.diff(predicted), 0.0 - np.diff(observed), strict=True
            )
        ]
        return table("The share of each level", lines)


class OfFollowUp(Performance):
    @property
    def legend(self) -> str:
        return (
            "Harrell's C is how often a row with an event scores above one that outlasts it. "
            "Expected events are those of the time for which each row was followed."
        )

    def sections(self) -> list[Section]:
        return [*super().sections(), self._calibration()]

    def _calibration(self) -> Section:
        horizon = self._scored.horizon
        horizon = self._task.usual_horizon if horizon is None else horizon
        self._task.risks(np.zeros(1), horizon)  # refuses one that has no meaning
        lines = []
        for number, rows in enumerate(self._groups(_BANDS), start=1):
            observed, predicted = self._risks(rows, np.array([horizon], dtype=float))
            line = {"band": str(number), "share of rows": percent(mean_of(rows, self._masses))}
            lines.append(
                line | {"predicted": percent(predicted[0]), "observed": percent(observed[0])}
            )
        opening = (
            "The predicted risk beside the Kaplan-Meier estimate, which allows for rows that were "
            "lost early. That estimate ends where few rows are left."
        )
        title = f"Risk by {horizon:.10g}, in bands from the lowest score"
        drawn = picture("Kaplan-Meier curves by risk group", self._draw)
        return Section("Calibration", opening, [table(title, lines)], [drawn])

    def _draw(self, ax: Any) -> None:
        times, groups = np.linspace(0, self._evaluation.end, _TIMES + 1), self._groups(_RISK_GROUPS)
        for at, rows in reversed(list(enumerate(groups))):
            observed, predicted = self._risks(rows, times)
            colour = colour_of(at, _RISK_GROUPS)
            ax.plot(times, observed, "o-", color=colour, markersize=2.5, label=f"group {at + 1}")
            ax.plot(times, predicted, "--", color=colour)
        ax.plot([], [], "--", color=GREY, label="predicted")
        ax.set(xlabel="time", ylabel="share with the event by then")
        ax.legend(fontsize="small")

    def _risks(self, rows: Array, times: Floats) -> tuple[Floats, Floats]:
        assert self._evaluation.curves is not None
        observed, predicted = self._evaluation.curves(rows, times)
        return 1 - observed, 1 - predicted

    def _groups(self, count: int) -> list[Array]:
        """Masks of rows with similar scores, from the lowest."""
        scores, kept = self._scored.scores[:, 0], self._masses > 0
        edges = even_edges(scores[kept], self._masses[kept], count)
        places = np.searchsorted(edges, scores)
        return [kept & (places == at) for at in range(len(edges) + 1)]
