"""The payoff of a linear fit, which Rust plays."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from prl_rs import _core
from prl_rs import _jobs as jobs
from prl_rs._data.schema import CATEGORICAL_KINDS, Schema
from prl_rs._data.source import Source
from prl_rs._selector import inputs
from prl_rs._selector.outcome import Outcome, Play
from prl_rs._types import Array, Data


@dataclass(frozen=True)
class Coded:
    """X as numbers, codes of categories, and NaN for gaps."""

    matrix: Any
    #: For each column; 0 if it has one slope, as numbers, dates and booleans do.
    n_categories: Array

    @classmethod
    def read(cls, source: Source, categorical: Any, kept: Array) -> "Coded":
        schema, matrix = Schema.learn(source, categorical, None, kept)
        kinds = set(CATEGORICAL_KINDS) - {"boolean"}
        counts = [len(column.categories) * (column.kind in kinds) for column in schema.columns]
        return cls(matrix, np.array(counts, dtype=np.uint32))


@dataclass(frozen=True)
class Payoff:
    X: Coded
    groups: Array
    separate: bool
    cutoff: float | None
    shrinkage: float | str | None
    play: Play

    def select(self, target: inputs.Target) -> Outcome:
        play = self.play
        settings: Data = {
            "k": play.k,
            "n_required": play.features.n_required,
            "shrinkage": self.shrinkage,
            "hard_share": play.hard_share,
            "strength": play.strength,
            "cutoff": self.cutoff,
            "grouped": bool(self.groups.any()),
            "separate": self.separate,
            "rounds": play.rounds,
        }
        observations = target.observed(self.X.matrix, self.groups)
        observations["n_categories"] = self.X.n_categories
        observations["features"] = play.features.owners
        found = _core.select(observations, settings, jobs.silent(play.threads))
        found |= found.pop("selection")

        coefficients = np.array(found["coefficients"])
        n_groups, n_outputs, _ = coefficients.shape
        slopes = np.zeros((n_groups, n_outputs, len(play.features.owners)))
        slopes[:, :, found["fitted"]] = coefficients[:, :, :-1]
        # The axes of groups and of classes are kept only where there is a choice.
        group_axis = slice(None) if self.separate else 0
        class_axis = slice(None) if n_outputs > 1 else 0
        return Outcome(
            support=play.features.mask(found["features"]),
            frequencies=np.asarray(found["frequencies"])[play.features.owners],
            hardness=found["hardness"],
            inliers=found["inliers"],
            strength=found["strength"],
            shrinkage=found["shrinkage"],
            held_out_score=found["held_out_score"],
            losses=found["losses"],
            coef=slopes[group_axis, class_axis],
            intercept=coefficients[:, :, -1][group_axis, class_axis],
            bounds=found["bounds"],
        )
