"""What a fit and a review need of the targets of some rows. `_tasks` has the kinds."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from prl_rs import _core
from prl_rs._model.evaluation import Evaluation, Scored
from prl_rs._model.task import Task
from prl_rs._types import Array, Data, Floats

#: No log odds ratio or log hazard ratio is larger.
_LARGEST_OFFSET = 100.0


@dataclass(frozen=True, kw_only=True)
class Target:
    task: Task
    #: Each row's weight in the loss.
    weights: Floats
    #: Each row's weight as the user gave it.
    sample_weights: Floats

    @property
    def masses(self) -> Floats:
        """Each row's share of the data."""
        return np.asarray(self.weights / self.weights.sum())

    @property
    def base_rates(self) -> tuple[float, ...]:
        """The share of each class, or the mean of a number."""
        return ()

    def evaluate(self, scored: Scored) -> Evaluation:
        raise NotImplementedError

    def information(self, design: Floats, scores: Floats) -> tuple[Floats, Floats] | None:
        """What intervals need, if this loss has them. `design` has a column for each term.

        That is each row's part of the gradient of the weighted log-likelihood in the weights,
        and minus its Hessian. Intercepts and other parameters are profiled out of both. `scores`
        include any offset.
        """
        return None

    # For the core

    @property
    def loss(self) -> tuple[str, float]:
        """A name from rust/loss/, and the parameter that picks one of a family."""
        raise NotImplementedError

    @property
    def answers(self) -> Any:
        """Classes, numbers or preferences, of which the core takes each term's statistics."""
        raise NotImplementedError

    def check_offsets(self, offsets: Floats) -> None:
        """Refuses those that cannot be meant."""

    def for_training(self, offsets: Floats | None) -> Data:
        """The fields of `for_core` that a fit gets in another form."""
        return {}

    def for_core(self) -> Data:
        return {
            "answers": self.answers,
            "n_labels": len(self.task.labels),
            "weights": self.weights,
            "sample_weights": self.sample_weights,
            "weight_kind": "auto",
            **dict.fromkeys(("groups", "offsets", "tabulated_events")),
        }

    def in_users_units(self, weights: Floats, intercept: Floats) -> tuple[Floats, Floats]:
        """From those in which `for_training` put the target."""
        return weights, intercept

    def fitted_task(self, scores: Floats) -> Task:
        """With the baseline that suits these `scores`, which include any offset, if it has one."""
        return self.task

    @property
    def loss_unit(self) -> float:
        """What one unit of the core's loss is in the user's units."""
        return 1.0

    # For scikit-learn

    @property
    def strata(self) -> Array:
        """One value a row, by which a splitter may stratify."""
        return np.asarray(self.answers)

    def for_forest(self, classifier: bool) -> Array:
        """The `y` of a forest."""
        return self.strata

    # For samples

    def take(self, rows: Array) -> "Target":
        """Some of its rows, for a target whose arrays all have one entry a row."""
        arrays = {name: own for name, own in vars(self).items() if isinstance(own, np.ndarray)}
        taken: Data = {name: own[rows] for name, own in arrays.items()}
        return replace(self, **taken)

    @property
    def needed_rows(self) -> list[Array]:
        """A fit on a resample needs some row of each of these sets."""
        return []

    @staticmethod
    def strata_of(y: Any, n_rows: int) -> tuple[list[Any], Array]:
        """The parts of a Dask frame that get equal shares of a sample, and each row's part."""
        raise NotImplementedError

    def reader_of_partitions(self) -> Callable[[Any, Floats], "Target"]:
        """From `y` and weights to a target that is coded, weighted and scaled as this one."""
        raise NotImplementedError


class RelativeTarget(Target):
    """One whose task has a baseline, so that only the differences between rows' scores count."""

    def baseline(self, scores: Floats) -> Floats:
        """The parameters that the loss owns, at their best for a flat array of scores."""
        labels = self.for_core() | self.for_training(None)
        return _core.baseline(labels, self.loss[0], np.ascontiguousarray(scores))

    def check_offsets(self, offsets: Floats) -> None:
        if (huge := np.abs(offsets[:, 0]) > _LARGEST_OFFSET).any():
            row = np.argmax(huge)
            raise ValueError(
                f"the offset in row {row} is {offsets[row, 0]:g}, which is too large for the "
                f"{self.task.score_name}"
            )

    def in_users_units(self, weights: Floats, intercept: Floats) -> tuple[Floats, Floats]:
        return weights, np.zeros(1)
