"""A term as users see it."""

import math
from dataclasses import dataclass

from prl_rs._model.terms import Term
from prl_rs._types import Floats, read_only


@dataclass(frozen=True, repr=False)
class Rule:
    """One line of a model; `str(rule)` is its text. It cannot be changed.

    Attributes
    ----------
    weights : ndarray
        What it adds to the score of each class, times its value on the row. A regressor has one
        score: the prediction, or under a log link its logarithm. With two classes, the weight that
        a summary shows is the difference of the two.
    support : float
        The share of the training weight on which it is not 0, which a summary calls coverage.
    precision : float
        The share of that weight which belongs to the class that it favours. For a ranker, the share
        that it gets right of the preferences there on which it takes a side. A row on which a ramp
        is partly on counts in part. For a regressor it is NaN.
    target_mean : float or None
        For a regressor, the mean of y on those rows, counted likewise; else None.
    columns : list of int
        The positions of the columns that it reads.
    """

    _term: Term

    @property
    def weights(self) -> Floats:
        return read_only(self._term.weights)

    @property
    def support(self) -> float:
        return self._term.support

    @property
    def precision(self) -> float:
        return math.nan if self._term.precision is None else self._term.precision

    @property
    def target_mean(self) -> float | None:
        return self._term.target_mean

    @property
    def columns(self) -> list[int]:
        return self._term.feature.columns

    def __str__(self) -> str:
        return self._term.text

    def __repr__(self) -> str:
        return f"Rule({str(self)!r}, weights={self.weights.round(4).tolist()})"
