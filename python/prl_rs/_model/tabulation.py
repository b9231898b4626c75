"""What some rows say of each line of a model: their share, and what was observed and expected."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from msgspec.structs import replace

from prl_rs._data import anonymity
from prl_rs._model.evaluation import Amounts, Scored
from prl_rs._model.profile import Figures
from prl_rs._model.target import Target
from prl_rs._types import Array, Floats


@dataclass(frozen=True)
class Observations:
    masses: Floats
    #: What one number says of each row, if the task has such a number.
    outcome: Amounts | None = None
    #: Else each row's class, if it has one.
    classes: Array | None = None

    @classmethod
    def of(cls, target: Target, scores: Floats, offsets: Floats | None) -> "Observations":
        """`scores` lack the offsets."""
        if target.task.direction is None:
            return cls(
                target.masses, classes=target.strata if target.task.predicts == "label" else None
            )
        scored = Scored(scores if offsets is None else scores + offsets, offsets)
        return cls(target.masses, target.evaluate(scored).outcome)

    def of_bands(self, bands: Array, count: int) -> list[Figures]:
        """`bands` has each row's. No figure gives away the targets of a few rows."""
        n_rows = np.bincount(bands[self.masses > 0], minlength=count)
        shares = np.bincount(bands, self.masses, count)
        figures = [Figures(share) for share in shares.tolist()]
        least = anonymity.least_rows(int(n_rows.sum()))
        shown = np.flatnonzero(n_rows >= least)
        few = np.flatnonzero((n_rows > 0) & (n_rows < least))
        if shown.size and 0 < n_rows[few].sum() < least:
            # The figure of all rows would tell theirs, so they count with the nearest band.
            pooled = np.arange(count)
            pooled[few] = shown[np.abs(few[:, None] - shown).argmin(axis=1)]
            bands = pooled[bands]
        observed, leading = self._observed(bands, count)
        for at in shown if observed is not None else ():
            figures[at] = replace(figures[at], observed=observed[at], leading=leading[at])
        return figures

    def of_term(self, degrees: Floats) -> Figures:
        """Of the rows on which a term is at least half on."""
        return self.of_bands((degrees >= 0.5).astype(int), 2)[1]

    def means(self, values: Any, bands: Array, count: int) -> Floats:
        """In each band, weighted as the outcome is."""
        masses = self.masses if self.outcome is None else self.outcome.masses
        with np.errstate(invalid="ignore"):
            sums = np.bincount(bands, np.where(masses > 0, masses * values, 0.0), count)
            return np.asarray(sums / np.bincount(bands, masses, count))

    def _observed(self, bands: Array, count: int) -> tuple[Any, list[int | None]]:
        """The mean outcome, or the share of the commonest class with that class."""
        if self.outcome is not None:
            means = self.means(self.outcome.observed, bands, count).tolist()
            return [mean if np.isfinite(mean) else None for mean in means], [None] * count
        if self.classes is None:
            return None, []
        n_classes = int(self.classes.max()) + 1
        table = np.bincount(bands * n_classes + self.classes, self.masses, count * n_classes)
        table = table.reshape(count, n_classes)
        totals = np.maximum(table.sum(axis=1), np.finfo(float).tiny)
        return (table.max(axis=1) / totals).tolist(), table.argmax(axis=1).tolist()
