"""What a review needs of an estimator, which lies above this package."""

from typing import Any, Protocol

from prl_rs._model.fitted import Fitted
from prl_rs._model.model import Model
from prl_rs._model.target import Target


class Reviewed(Protocol):
    @property
    def _model(self) -> Model: ...

    def _checked(self) -> Fitted: ...

    def _known_target(self, y: Any, sample_weight: Any, n_rows: int) -> Target: ...

    def __getattr__(self, name: str) -> Any:
        """Its parameters and its public methods."""


def check(model: Any, caller: str) -> None:
    if not hasattr(model, "_known_target"):
        raise TypeError(f"{caller} needs a PRLClassifier or another model of prl_rs, got {model!r}")
