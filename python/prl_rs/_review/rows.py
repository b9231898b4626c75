"""Rows that a user passes, whose figures stand in for those of the training rows."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from msgspec.structs import replace

from prl_rs import _jobs as jobs
from prl_rs._data import anonymity
from prl_rs._data.rows import weights_of
from prl_rs._data.source import Source
from prl_rs._model import statistics
from prl_rs._model.model import Model
from prl_rs._model.tabulation import Observations
from prl_rs._model.target import Target
from prl_rs._model.terms import Term
from prl_rs._review.lines import Lines
from prl_rs._review.reviewed import Reviewed
from prl_rs._types import Floats


@dataclass(frozen=True)
class Rows:
    model: Model
    source: Source
    matrix: Any
    weights: Floats
    target: Target | None
    #: As the user gave it. Only observed figures need one.
    offset: Any
    threads: int
    target_name: str | None

    @classmethod
    def of(cls, estimator: Reviewed, X: Any, y: Any, sample_weight: Any, offset: Any) -> "Rows":
        model = estimator._model
        source = model.schema.source(X)
        weights = weights_of(sample_weight, source.n_rows)
        target = None if y is None else estimator._known_target(y, sample_weight, source.n_rows)
        offset = model.offset_in(source, offset, weights)
        return cls(
            model,
            source,
            model.encode(source),
            weights,
            target,
            offset,
            jobs.threads(estimator.n_jobs),
            estimator._target_name,
        )

    @property
    def masses(self) -> Floats:
        return self.weights / self.weights.sum() if self.target is None else self.target.masses

    @property
    def base_rates(self) -> tuple[float, ...]:
        return () if self.target is None else self.target.base_rates

    @cached_property
    def values(self) -> Floats:
        return self.model.values(self.matrix, self.threads)

    @cached_property
    def scores(self) -> Floats:
        """Without any offset."""
        return self.model.scores(self.matrix, self.threads)

    @cached_property
    def offsets(self) -> Floats | None:
        return self.model.offsets(self.offset, len(self.weights), self.weights)

    @property
    def whole_scores(self) -> Floats:
        return self.scores if self.offsets is None else self.scores + self.offsets

    @cached_property
    def observations(self) -> Observations:
        if self.target is None:
            return Observations(self.masses)
        return Observations.of(self.target, self.scores, self.offsets)

    @cached_property
    def terms(self) -> tuple[Term, ...]:
        """With no figure that would give away the targets of a few rows."""
        terms = statistics.on_rows(
            self.model, self.matrix, self.target or self.masses, self.threads
        )
        counts = np.count_nonzero(self.values[self.masses > 0], axis=0)
        for at in np.flatnonzero(counts < anonymity.least_rows(int(np.count_nonzero(self.masses)))):
            terms[at] = replace(terms[at], precision=None, target_mean=None)
        return tuple(terms)

    def lines(self, model: Model, lines: Lines) -> Lines:
        return lines.on_rows(model, self.source, self.values, self.observations)
