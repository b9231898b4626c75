"""A saved model without its estimator, whose import would take longer than scoring a small file."""

from argparse import Namespace
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np

from prl_rs import _checks
from prl_rs._data.spelling import as_known
from prl_rs._io import file, values
from prl_rs._model.fitted import Fitted
from prl_rs._model.model import Model
from prl_rs._review import scorecard
from prl_rs._review.scorecard import Scorecard
from prl_rs._types import Array

SCALE_FLAGS = ("base_points", "base_odds", "points_to_double")


@dataclass(frozen=True)
class Saved:
    fitted: Fitted
    n_jobs: Any
    class_weight: Any

    @classmethod
    def read(cls, path: str) -> "Saved":
        with file.read(path) as content:
            params = (content.params.get(name) for name in ("n_jobs", "class_weight"))
            return cls(content.fitted(), *map(values.untagged, params))

    def card(self, args: Namespace) -> Scorecard:
        scale = {name: getattr(args, name) for name in SCALE_FLAGS}
        toward = toward_of(self.fitted.model, args)
        return scorecard.of(self.fitted, self.class_weight, toward, args.horizon, **scale)


def cutoff_of(args: Namespace) -> Any:
    return args.cutoff if None in (args.cutoff, args.horizon) else (args.cutoff, args.horizon)


def toward_of(model: Model, args: Namespace) -> Any:
    """The class that `--toward` spells."""
    if args.toward is None or not model.task.competes:
        return args.toward
    by_text = {str(label): label for label in model.task.classes}
    return by_text[_checks.choice("--toward", args.toward, list(by_text))]


def as_known_labels(cells: Array, labels: Iterable[Any]) -> Array:
    """A text file spells a label, whatever type it had in the fit."""
    by_text, given = {str(label): label for label in labels}, cells.tolist()
    texts = as_known(list(map(str, given)), by_text)
    return np.fromiter(map(by_text.get, texts, given), dtype=object)
