"""What `predict` adds for a review: a cut-off, points, and reasons and contributions by column."""

from argparse import Namespace
from typing import Any

import numpy as np

from prl_rs import _checks
from prl_rs._cli import review
from prl_rs._cli.data import Rows
from prl_rs._data.schema import Encoded
from prl_rs._data.targets import position_of
from prl_rs._estimators.base import Estimator
from prl_rs._model.quantity import Quantity
from prl_rs._report import contributions, reasons
from prl_rs._types import Floats

_MOST_REASONS = 1000
#: For reasons: three for each of its usual three columns, and its value.
_NUMBERS_A_RULE = 10


class Extras:
    def __init__(self, estimator: Estimator, args: Namespace, threads: int) -> None:
        model = estimator._model
        self._model, self._threads, self._cutoff = model, threads, args.cutoff
        count = _checks.integer("--column-reasons", args.column_reasons, 0, _MOST_REASONS)
        _refuse_idle_flags(args)
        self._toward = review.toward_of(model, args)
        if self._cutoff is not None:
            self._toward = reasons.toward_of(model, self._toward)
        reference = reasons.BEST if args.against_best else None
        self._question = reasons.Question(self._toward, count, self._cutoff, reference)
        self._card = review.card_of(estimator, args) if args.points else None
        self._means = contributions.means_on(model, None, threads) if args.contributions else None
        self._flags = self._cutoff is not None and isinstance(model.output, Quantity)
        #: About how many numbers a row takes on the way.
        self.width = len(self.names) + (_NUMBERS_A_RULE * len(model.rules) if count else 0)

    @property
    def names(self) -> list[str]:
        model = self._model
        names = ["flagged"] if self._flags else []
        names += ["points"] if self._card else []
        names += [f"reason_{rank + 1}" for rank in range(self._question.n)]
        if self._means is not None:
            labels = model.output.labels
            is_single = np.ndim(model.output.decision_function(model.intercept)) == 0
            endings = [""] if is_single else [f"_{label}" for label in labels]
            used = [model.schema.names[at] for at in model.used_columns]
            names += [f"contribution_{name}{ending}" for name in used for ending in endings]
        return names

    def at_cutoff(self, scores: Floats) -> Floats:
        """Scores by which the class of interest wins just where it reaches the cut-off."""
        if self._cutoff is None or self._flags:
            return scores
        are_past = reasons.are_past(self._model, scores, self._toward, self._cutoff)
        moved = scores.copy()
        label = position_of(self._toward, self._model.output.labels, "--toward")
        rivals = np.delete(scores, label, axis=1).max(axis=1)
        moved[:, label] = np.nextafter(rivals, np.where(are_past, np.inf, -np.inf))
        return moved

    def columns(self, rows: Rows, scores: Floats) -> list[Any]:
        model, threads = self._model, self._threads
        columns: list[Any] = []
        if self._flags:
            columns.append(reasons.are_past(model, scores, self._toward, self._cutoff).astype(int))
        if self._card:
            columns.append(self._card._of_matrix(rows.matrix, threads))
        if self._question.n:
            columns += self._reasons(rows, scores)
        if self._means is not None:
            added = contributions.by_column(
                model, rows.matrix, self._means, model.used_columns, threads
            )
            columns += list(added.reshape(len(scores), -1).T)
        return columns

    def _reasons(self, rows: Rows, scores: Floats) -> list[list[str]]:
        model, source = self._model, self._model.schema.source(rows.X)
        encoded = Encoded(
            rows.matrix, {at: model.schema.cells(source, at) for at in model.used_columns}
        )
        texts = [[""] * len(scores) for _ in range(self._question.n)]
        for reason in reasons.of_scored(model, encoded, scores, self._question, self._threads):
            is_lowering = self._toward == "lower" and isinstance(model.output, Quantity)
            amount = model.output.amount_text(-reason.effect if is_lowering else reason.effect)
            texts[reason.rank - 1][reason.row] = f"{reason.text} ({amount})"
        return texts


def _refuse_idle_flags(args: Namespace) -> None:
    if args.against_best and not args.column_reasons:
        raise ValueError("--against-best applies only with --column-reasons")
    if args.toward and not (args.column_reasons or args.points or args.cutoff is not None):
        raise ValueError("--toward applies only with --cutoff, --column-reasons or --points")
    for name in review.SCALE_FLAGS:
        if getattr(args, name) is not None and not args.points:
            raise ValueError(f"--{name.replace('_', '-')} applies only with --points")
