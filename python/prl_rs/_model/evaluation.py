"""How well a model does on some rows, in a form that is the same for every task."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from prl_rs._types import Array, Floats


@dataclass(frozen=True)
class Scored:
    #: With any offset.
    scores: Floats
    offsets: Floats | None = None
    toward: Any = None
    horizon: float | None = None


@dataclass(frozen=True)
class Measure:
    name: str
    value: float
    #: That of the best constant.
    baseline: float
    unit: Literal["share", "index", "amount"]
    #: What that constant is. It is empty if that goes without saying, and None for a minor measure.
    guess: str | None = None


@dataclass(frozen=True)
class Event:
    """Something that happened on some rows, such as a class."""

    name: str
    happened: Array
    #: Its probabilities, or without those any numbers that grow with them.
    grades: Floats
    is_predicted: Array

    def auc(self, masses: Floats) -> float:
        from sklearn.metrics import roc_auc_score

        happened, grades = self.happened[masses > 0], self.grades[masses > 0]
        if happened.all() or not happened.any():
            return math.nan
        return float(roc_auc_score(happened, grades, sample_weight=masses[masses > 0]))


@dataclass(frozen=True)
class Amounts:
    """Numbers beside their predictions, which are means or the quantiles at `level`."""

    name: str
    observed: Floats
    predicted: Floats
    masses: Floats
    level: float | None = None


@dataclass(frozen=True)
class Evaluation:
    masses: Floats
    #: Of the rows that have the masses given, the most telling first.
    measures: Callable[[Floats], list[Measure]]
    note: str = ""
    events: Sequence[Event] = ()
    #: The position of the event of interest, if there is one.
    watched: int | None = None
    amounts: Amounts | None = None
    #: A number that sums up an outcome which is none, such as a level.
    stand_in: Amounts | None = None
    #: From a mask of rows and some times, to their observed and predicted survival curves.
    curves: Callable[[Array, Floats], tuple[Floats, Floats]] | None = None
    #: When the last few rows left the follow-up.
    end: float = 0.0

    @property
    def outcome(self) -> Amounts | None:
        """One number a row beside its prediction: the amount, or the watched event."""
        if self.watched is None:
            return self.amounts or self.stand_in
        event = self.events[self.watched]
        return Amounts(event.name, event.happened, event.grades, self.masses)


def mean_of(values: Any, masses: Floats) -> float:
    """NaN if there is no mass."""
    total = masses.sum()
    return float(masses @ np.asarray(values) / total) if total else math.nan
