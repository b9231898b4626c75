"""`predict`, which holds only one batch of rows at a time."""

from argparse import Namespace
from collections.abc import Iterator
from contextlib import closing

from tqdm import tqdm

from prl_rs import _jobs as jobs
from prl_rs._cli import offsets, replacing, svmlight, writing
from prl_rs._cli.data import Chunk
from prl_rs._cli.outputs import Outputs
from prl_rs._cli.reading import DataFile
from prl_rs._cli.saved import Saved
from prl_rs._model.fitted import Fitted

#: Numbers that are held at a time, so that a large model needs no more memory.
_NUMBERS_AT_A_TIME = 1 << 20
#: A cell of the output is a Python object on its way, and takes the room of so many numbers.
_NUMBERS_A_CELL = 4


def run(args: Namespace) -> None:
    saved = Saved.read(args.model)
    model, threads = saved.fitted.model, jobs.threads(saved.n_jobs)
    kind = replacing.predictions(model.task.prediction_names, args.keep)
    replacing.check(args.output, kind, args.data, args.model)
    outputs = Outputs(saved, args, threads)
    names = outputs.names
    width = len(model.bias) + outputs.width + _NUMBERS_A_CELL * len(names)
    step = max(1, _NUMBERS_AT_A_TIME // width)
    with (
        writing.table(args.output, names) as table,
        closing(_rows(saved.fitted, args)) as batches,  # type: ignore[type-var]
        tqdm(unit=" rows", unit_scale=True, leave=False, disable=args.quiet or None) as progress,
    ):
        for rows in batches:
            n_rows = rows.matrix.shape[0]
            for first in range(0, n_rows, step):
                table.add(outputs.columns(rows.part(first, first + step)))
            if rows.share_read:
                progress.total = round((progress.n + n_rows) / rows.share_read)
            progress.update(n_rows)


def _rows(fitted: Fitted, args: Namespace) -> Iterator[Chunk]:
    model = fitted.model
    file, offset = DataFile.of(args, fitted.reading), offsets.to_score_with(model, args)
    kept = [*args.keep, *([] if args.strata is None else [args.strata])]
    if file.format == "svmlight":
        if kept or offset:
            raise ValueError(svmlight.NO_NAMES)
        return svmlight.rows(file, model.schema)
    from prl_rs._cli.tables import scoring

    return scoring.rows(file, model.schema, kept, offset)
