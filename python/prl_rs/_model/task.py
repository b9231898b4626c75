"""What a model's scores stand for, as the rest of the package sees it. `_tasks` has the kinds.

The defaults here are those of a task with one score.
"""

from collections.abc import Sequence
from typing import Any, ClassVar, Literal, TypeAlias

import numpy as np

from prl_rs import _checks
from prl_rs._model.expression import Score, Steps, Value
from prl_rs._model.wording import printable
from prl_rs._types import Array, Floats, read_only

#: The scale of the scores. Under "logit" a score, or the difference of two, is a log-odds.
Link: TypeAlias = Literal["identity", "logit", "log"]

_ONE_LABEL = read_only(np.array(["prediction"], dtype=object))
NO_HORIZON = "only a survival model takes a horizon"
_WAYS = {"higher": 1.0, "lower": -1.0}


class Task:
    __slots__ = ()

    #: What a row's prediction is.
    predicts: ClassVar[Literal["label", "ranks", "number"]]
    #: What the estimator's `score` measures.
    metric: ClassVar[str]
    #: What went wrong if a hard or soft margin ends at 0.
    unmet: ClassVar[str]
    #: What a line of the model is called.
    noun: ClassVar[str] = "term"
    #: Whether there is a score for each label, so that only their differences count.
    competes: ClassVar[bool] = False
    #: Whether it holds cut points or a baseline hazard, which a fit sets in place of an intercept.
    has_baseline: ClassVar[bool] = False
    #: What the mean outcome of some rows is, and whether that is a share of them.
    mean_outcome: ClassVar[str] = "mean y"
    observes_shares: ClassVar[bool] = False

    def check(self) -> None:
        """Refuses stored fields that no fit could have given."""

    # Names

    @property
    def labels(self) -> Array:
        """One for each score."""
        return _ONE_LABEL

    @property
    def classes(self) -> Array:
        """The labels that can be predicted."""
        return self.labels

    @property
    def names(self) -> list[str]:
        return [printable(str(label)) for label in self.classes]

    @property
    def loss_name(self) -> str:
        """What validation measures."""
        return "log loss"

    @property
    def score_name(self) -> str:
        """What the numbers of `decision_function` are."""
        raise NotImplementedError

    @property
    def factor_name(self) -> str | None:
        """What the exponential of a weight is, if it means something."""
        return None

    @property
    def score_ranges(self) -> list[tuple[float, float]]:
        """For each of `classes`, the scores that predict it, if one score decides among them."""
        return []

    @property
    def score_names(self) -> list[str]:
        """This and the next two are the columns in a frame, a file or a query."""
        return ["score"]

    @property
    def prediction_names(self) -> list[str]:
        return ["prediction"]

    @property
    def probability_names(self) -> list[str]:
        return [f"probability_{label}" for label in self.classes]

    # Scores

    @property
    def link(self) -> Link:
        raise NotImplementedError

    @property
    def has_loss(self) -> bool:
        """Whether its fit minimises a loss, and does not play a matrix game."""
        return True

    @property
    def has_probabilities(self) -> bool:
        return False

    @property
    def direction(self) -> Floats | None:
        """The weighing of the scores that makes each term one signed number, if there is one."""
        return np.ones(1)

    def weights_for(self, amount: float) -> Floats:
        """Those of a term that adds `amount` in that direction."""
        assert self.direction is not None
        return amount * self.direction / len(self.labels) + 0.0

    def strength(self, weights: Floats) -> float:
        """How far a term with these weights can move a decision."""
        return abs(float(weights[0]))

    def decision_function(self, scores: Floats) -> Floats:
        """The fewest numbers that decide, from scores or weights on the last axis."""
        return scores[..., 0]

    def shift_from(self, other: "Task") -> float:
        """What to add to the scores of another fit, so that its predictions compare with these."""
        return 0.0

    def predict(self, scores: Floats) -> Array:
        raise NotImplementedError

    def probabilities(self, scores: Floats) -> Floats:
        raise NotImplementedError

    def prediction_expressions(self, scores: Sequence[Score]) -> list[Value]:
        """`predict`, of the columns of `decision_function`."""
        raise NotImplementedError

    def probability_expressions(self, scores: Sequence[Score]) -> Steps:
        raise NotImplementedError

    # For a task with a baseline

    @property
    def usual_horizon(self) -> float | None:
        """The time by which risks are told if the user names none, where they need one."""
        return None

    @property
    def strata(self) -> list[Any]:
        """The labels of those that have a baseline of their own."""
        return []

    def risks(self, scores: Floats, horizon: float | None) -> dict[str, Floats]:
        """By name, the probabilities that a flat array of scores stands for."""
        raise NotImplementedError

    def row_risks(self, scores: Floats, horizon: Any, strata: Array | None) -> Floats:
        """The chance of an event by `horizon`, for a flat array of scores."""
        raise ValueError(NO_HORIZON)

    def baseline_expression(self, horizon: Any, strata: str | None) -> Value:
        """The logarithm of the cumulative hazard at a score of 0. `strata` names their column."""
        raise ValueError(NO_HORIZON)

    # Decisions

    def toward(self, toward: Any) -> Any:
        """The outcome of interest that the user named, or else the usual one, if there is one."""
        return _checks.choice("toward", "higher" if toward is None else toward, tuple(_WAYS))

    def directions(self, scores: Floats, toward: Any) -> Floats:
        """For each row, the weighing of its scores that grows toward an outcome."""
        return np.full(scores.shape, _WAYS[self.toward(toward)])

    def reaches(self, scores: Floats, toward: Any, cutoff: Any) -> Array:
        """Whether each row is at the cut-off, or past it toward an outcome."""
        beyond = self.predict(scores) - _checks.real("cutoff", cutoff)
        return np.asarray(_WAYS[self.toward(toward)] * beyond >= 0)

    def at_cutoff(self, scores: Floats, toward: Any, cutoff: float) -> Array:
        """The predictions under a cut-off, which only a choice among classes follows."""
        self.reaches(scores, toward, cutoff)  # refuses one that has no meaning
        return self.predict(scores)
