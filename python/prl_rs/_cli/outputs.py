"""The columns that `predict` writes."""

from argparse import Namespace
from typing import Any

import numpy as np

from prl_rs import _checks
from prl_rs._cli.data import Chunk
from prl_rs._cli.saved import SCALE_FLAGS, Saved, as_known_labels, cutoff_of, toward_of
from prl_rs._data.schema import Encoded
from prl_rs._review import contributions, reasons
from prl_rs._types import Array, Floats

_MOST_REASONS = 1000
#: For reasons: three for each of its usual three columns, and its value.
_NUMBERS_A_RULE = 10


class Outputs:
    def __init__(self, saved: Saved, args: Namespace, threads: int) -> None:
        model = saved.fitted.model
        self._model, self._threads, self._args = model, threads, args
        if args.probabilities and not model.task.has_probabilities:
            raise ValueError("--probabilities needs a classifier with the smooth margin")
        count = _checks.integer("--reasons", args.reasons, 0, _MOST_REASONS)
        _refuse_idle_flags(args)
        if args.horizon is not None:
            model.task.baseline_expression(args.horizon, args.strata)  # refuses what cannot be
        self._toward = toward_of(model, args)
        reference = reasons.BEST if args.against_best else None
        self._question = reasons.Question(
            self._toward, count, cutoff_of(args), reference, dict(args.wording)
        )
        self._card = saved.card(args) if args.points else None
        self._means = contributions.means_on(model, None, threads) if args.contributions else None
        self._flags = args.cutoff is not None and not model.task.competes
        #: About how many numbers a row takes on the way.
        self.width = _NUMBERS_A_RULE * len(model.terms) if count else 0

    @property
    def names(self) -> list[str]:
        model = self._model
        names = [*self._args.keep, *model.task.prediction_names]
        names += model.task.probability_names if self._args.probabilities else []
        names += ["risk"] if self._args.horizon is not None else []
        names += ["flagged"] if self._flags else []
        names += ["points"] if self._card else []
        names += [f"reason_{rank + 1}" for rank in range(self._question.n)]
        if self._means is not None:
            labels = model.task.labels
            is_single = np.ndim(model.task.decision_function(model.bias)) == 0
            endings = [""] if is_single else [f"_{label}" for label in labels]
            used = [model.schema.names[at] for at in model.used_columns]
            names += [f"contribution_{name}{ending}" for name in used for ending in endings]
        return names

    def columns(self, rows: Chunk) -> list[Any]:
        model, task, threads, cutoff = (
            self._model,
            self._model.task,
            self._threads,
            self._question.cutoff,
        )
        scores = model.scores(rows.matrix, threads)
        if rows.offset is not None:
            scores = model.with_offset(scores, rows.offset)
        predicted = (
            task.predict(scores) if cutoff is None else task.at_cutoff(scores, self._toward, cutoff)
        )
        columns = [*rows.kept[: len(self._args.keep)], *predicted.reshape(len(scores), -1).T]
        if self._args.probabilities:
            columns += list(task.probabilities(scores).T)
        if self._args.horizon is not None:
            strata = None if self._args.strata is None else self._strata(rows.kept[-1].to_pylist())
            columns.append(task.row_risks(scores[:, 0], self._args.horizon, strata))
        if self._flags:
            columns.append(task.reaches(scores, self._toward, cutoff).astype(int))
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

    def _strata(self, cells: list[Any]) -> Array:
        if None in cells or "" in cells:
            raise ValueError(
                f"column {self._args.strata!r} has a blank, but a risk needs a stratum"
            )
        return as_known_labels(np.array(cells, dtype=object), self._model.task.strata)

    def _reasons(self, rows: Chunk, scores: Floats) -> list[list[str]]:
        model, source = self._model, self._model.schema.source(rows.X)
        encoded = Encoded(
            rows.matrix, {at: model.schema.cells(source, at) for at in model.used_columns}
        )
        texts = [[""] * len(scores) for _ in range(self._question.n)]
        for reason in reasons.of_scored(model, encoded, scores, self._question, self._threads):
            texts[reason.rank - 1][reason.row] = reason.text
        return texts


def _refuse_idle_flags(args: Namespace) -> None:
    if (args.against_best or args.wording) and not args.reasons:
        raise ValueError("--against-best and --wording apply only with --reasons")
    if args.toward and not (args.reasons or args.points or args.cutoff is not None):
        raise ValueError("--toward applies only with --cutoff, --reasons or --points")
    if args.strata and args.horizon is None:
        raise ValueError("--strata applies only with --horizon")
    for name in SCALE_FLAGS:
        if getattr(args, name) is not None and not args.points:
            raise ValueError(f"--{name.replace('_', '-')} applies only with --points")
