"""`predict`, which holds only one batch of rows at a time."""

from argparse import Namespace
from collections.abc import Iterator
from contextlib import closing
from typing import Any

import numpy as np
from scipy.special import softmax
from tqdm import tqdm

from prl_rs import _checks
from prl_rs._cli import offsets, replacing, svmlight, writing
from prl_rs._cli.data import Rows
from prl_rs._cli.extras import Extras
from prl_rs._cli.reading import DataFile
from prl_rs._estimators.loading import load
from prl_rs._fit import jobs
from prl_rs._model.model import Model
from prl_rs._report.explanation import Explanation
from prl_rs._types import Floats

#: Scores and values of rules that are held at a time, so that a large model needs no more memory.
_NUMBERS_AT_A_TIME = 1 << 20
#: A cell of the output is a Python object on its way, and takes the room of so many numbers.
_NUMBERS_A_CELL = 4


def run(args: Namespace) -> None:
    _checks.integer("--reasons", args.reasons, 0)
    estimator = load(args.model)
    if args.probabilities and not hasattr(estimator, "predict_proba"):
        raise ValueError("--probabilities needs a classifier with the smooth margin")
    model, threads = estimator._model, jobs.threads(estimator.n_jobs)
    kind = replacing.predictions(model.output.prediction_names, args.keep)
    replacing.check(args.output, kind, args.data, args.model)
    extras = Extras(estimator, args, threads)
    names = [*_names(model, args), *extras.names]
    width = len(model.intercept) + (len(model.rules) if args.reasons else 0) + extras.width
    width += _NUMBERS_A_CELL * len(names)
    step = max(1, _NUMBERS_AT_A_TIME // width)
    with (
        writing.table(args.output, names) as table,
        closing(_rows(model, args)) as batches,  # type: ignore[type-var]
        tqdm(unit=" rows", unit_scale=True, leave=False, disable=args.quiet or None) as progress,
    ):
        for rows in batches:
            n_rows = rows.matrix.shape[0]
            for first in range(0, n_rows, step):
                table.add(_columns(model, rows.part(first, first + step), args, extras, threads))
            if rows.share_read:
                progress.total = round((progress.n + n_rows) / rows.share_read)
            progress.update(n_rows)


def _rows(model: Model, args: Namespace) -> Iterator[Rows]:
    file, offset = DataFile.of(args), offsets.to_score_with(model, args)
    if file.format == "svmlight":
        if args.keep or offset:
            raise ValueError(svmlight.NO_NAMES)
        return svmlight.rows(file, model.schema)
    from prl_rs._cli.tables import scoring

    return scoring.rows(file, model.schema, args.keep, offset)


def _names(model: Model, args: Namespace) -> list[str]:
    names = [*args.keep, *model.output.prediction_names]
    if args.probabilities:
        names += [f"probability_{label}" for label in model.output.labels]
    return [*names, "reasons"] if args.reasons else names


def _columns(model: Model, rows: Rows, args: Namespace, extras: Extras, threads: int) -> list[Any]:
    scores = model.scores(rows.matrix, threads)
    offset = None if rows.offset is None else model.offsets(rows.offset, len(scores))
    if offset is not None:
        scores = scores + offset
    deciding = extras.at_cutoff(scores)
    columns = [*rows.kept, *model.output.predict(deciding).reshape(len(scores), -1).T]
    if args.probabilities:
        columns += list(softmax(scores, axis=1).T)
    if args.reasons:
        values = model.values(rows.matrix, threads)
        explanation = Explanation(model, np.arange(len(scores)), values, deciding, offset, cells={})
        columns.append(_reasons(model, explanation, args.reasons))
    return [*columns, *extras.columns(rows, scores)]


def _reasons(model: Model, explanation: Explanation, count: int) -> list[str]:
    """Rows on which the same rules fire have the same reasons, which are worded once."""
    causes: Floats = np.column_stack([explanation.values, explanation.scores])
    worded: dict[bytes, str] = {}
    texts = []
    for row, cause in enumerate(map(np.ndarray.tobytes, causes)):
        if cause not in worded:
            leads = model.output.reasons(explanation._leads(row))[:count]
            parts = (f"{lead.text} ({model.output.amount_text(lead.amount)})" for lead in leads)
            worded[cause] = "; ".join(parts)
        texts.append(worded[cause])
    return texts
