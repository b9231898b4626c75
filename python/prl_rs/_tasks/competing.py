"""What classes and ranks share: labels that compete by their scores. The first wins a tie."""

from functools import cached_property
from typing import Any, Literal, TypeVar

import numpy as np
from msgspec import field

from prl_rs import _checks
from prl_rs._data.labels import position_of
from prl_rs._model.task import Link, Task
from prl_rs._record import Record, Tagged
from prl_rs._types import Array, Floats, read_only

_Self = TypeVar("_Self", bound="Competing")
_MAX_LABEL_BYTES = 1 << 20


class Labels(Record, dict=True, frozen=True):
    """An array as plain values. Those of a time dtype are integers in its unit."""

    dtype: str
    labels: tuple[Any, ...]

    @classmethod
    def of(cls, array: Array) -> "Labels":
        stored = array.astype(np.int64) if array.dtype.kind in "mM" else array
        return cls(array.dtype.str, tuple(stored.tolist()))

    @cached_property
    def array(self) -> Array:
        if np.dtype(self.dtype).kind == "O":
            return read_only(np.fromiter(self.labels, dtype=object))
        return read_only(np.array(self.labels, self.dtype))

    def check(self) -> None:
        dtype = np.dtype(self.dtype)
        if dtype.kind not in "biufUSOmM" or dtype.itemsize > _MAX_LABEL_BYTES:
            raise ValueError("the classes cannot have this dtype")
        if self.array.ndim != 1 or Labels.of(self.array).labels != self.labels:
            raise ValueError("a class is not of its dtype")
        if not len(set(self.labels)) == len(self.labels) > 1:
            raise ValueError("two classes are needed")


class Competing(Tagged, Task, frozen=True):
    noun = "rule"
    competes = True
    observes_shares = True

    stored: Labels = field(name="classes")
    margin: Literal["smooth", "soft", "hard"]

    @classmethod
    def of(cls: type[_Self], labels: Array, margin: Any) -> _Self:
        _checks.choice("margin", margin, ("smooth", "soft", "hard"))
        return cls(Labels.of(labels), margin)

    def check(self) -> None:
        self.stored.check()

    @property
    def labels(self) -> Array:
        return self.stored.array

    @property
    def score_name(self) -> str:
        if len(self.labels) > 2:
            return "score"
        return f"{'log-odds' if self.has_probabilities else 'score'} of {self.names[1]}"

    @property
    def score_names(self) -> list[str]:
        return [f"score_{label}" for label in self.labels]

    @property
    def link(self) -> Link:
        return "logit" if self.has_loss else "identity"

    @property
    def has_loss(self) -> bool:
        return self.margin == "smooth"

    @property
    def direction(self) -> Floats | None:
        return np.array([-1.0, 1.0]) if len(self.labels) == 2 else None

    def strength(self, weights: Floats) -> float:
        return float(np.ptp(weights))

    def decision_function(self, scores: Floats) -> Floats:
        return scores

    def toward(self, toward: Any) -> Any:
        return self.labels[1] if toward is None and len(self.labels) == 2 else toward

    def directions(self, scores: Floats, toward: Any) -> Floats:
        """Toward a label's lead over the best of the others; by default the winner's."""
        rows = np.arange(len(scores))
        own = (
            scores.argmax(axis=1) if toward is None else position_of(toward, self.labels, "toward")
        )
        directions = np.zeros(scores.shape)
        directions[rows, own] = 1.0
        directions[rows, np.where(directions > 0, -np.inf, scores).argmax(axis=1)] = -1.0
        return directions

    def reaches(self, scores: Floats, toward: Any, cutoff: Any) -> Array:
        if self.toward(toward) is None:
            raise ValueError(
                "above two classes, cutoff needs toward: the class whose probability it is"
            )
        raise ValueError("cutoff is a probability, so it needs a classifier with the smooth margin")


def best_first(scores: Floats) -> Array:
    return np.argsort(-scores, axis=-1, kind="stable")
