"""`fit`."""

from argparse import Namespace
from dataclasses import replace
from typing import Any

import numpy as np
from msgspec import structs
from sklearn.base import clone

from prl_rs import _checks
from prl_rs._cli import holdout, offsets, replacing, settings, training_data
from prl_rs._cli.data import Dataset
from prl_rs._cli.reading import DataFile
from prl_rs._model.fitted import Fitted
from prl_rs._model.reading import Reading
from prl_rs._types import Array

#: A target with up to so many different values can be classes, whatever they are.
_FEW_CLASSES = 20
#: Up to so many numbers with fractions may be codes, as 250.01 is of a diagnosis, if they recur.
_MOST_CODES, _FEW_ROWS = 100, 5
#: Counts and grades peter out: an end has under this share of the rows of the commonest value, or
#: under that if there are only three.
_THIN_SHARE, _RARE_SHARE = 0.25, 0.02


def run(args: Namespace) -> None:
    replacing.check(args.output, replacing.MODEL, args.data)
    share = _checks.number("--holdout", args.holdout, zero=True, most=0.9)
    seed = _checks.integer("--seed", args.random_state, 0)
    file = DataFile.of(args)
    data = training_data.read(file, settings.roles(args))
    task = _task(args, data)
    if task in ("regression", "ordinal") and data.measured is not None:
        are_whole = task == "ordinal" and data.y.dtype.kind == "i"
        data = data if are_whole else replace(data, y=data.measured)
    if task == "ordinal" and data.measured is None and not data.levels:
        raise ValueError(
            f"give the order of the levels, as in --ordered {args.target}=low,mid,high"
        )
    estimator = settings.estimator(args, data, task)

    classes = None if task == "regression" else data.y["event"] if task == "survival" else data.y
    held = holdout.rows(data, share, seed, classes)
    trial = _fitted(estimator, data, ~held) if _can_be_judged(data, held, classes) else None
    estimator = _fitted(estimator, data, np.ones(len(held), dtype=bool))
    report = ["Too few rows to hold some out, so there is no held-out score."] if share else []
    if trial is not None:
        report = holdout.report(trial, estimator, data, held)
    reading = structs.replace(file.flags, spellings=data.spellings)
    estimator._fitted = _remembering(estimator._fitted, reading, args)
    if args.output:
        estimator.save(args.output)
    report.append(f"Fitted on all {len(held):,} rows; stopped by: {estimator.stop_reason_}.")
    print(*report, estimator.summary(), sep="\n")


def _task(args: Namespace, data: Dataset) -> str:
    task = settings.task(args)
    if task not in ("auto", "classification"):
        return task
    count = len(set(data.y.tolist()))
    if task == "auto" and data.measured is not None and count > 2:
        numbers, sizes = np.unique(data.measured, return_counts=True)
        has_fractions = (numbers % 1).any()
        are_many = count > _MOST_CODES or (count > _FEW_CLASSES and np.median(sizes) < _FEW_ROWS)
        if has_fractions and are_many:
            return "regression"
        least_share = _RARE_SHARE if count == 3 else _THIN_SHARE
        peters_out = min(sizes[0], sizes[-1]) < least_share * sizes.max()
        if has_fractions or count > _FEW_CLASSES or peters_out:
            raise ValueError(
                f"the target {args.target!r} has {count} different numbers, from {numbers[0]:g} to "
                f"{numbers[-1]:g}; pass --task regression if they are amounts, --task "
                "classification if they are classes, or --task ordinal if they are grades. "
                "Times to an event need --event"
            )
    if count > max(_FEW_CLASSES, len(data.y) / 2):
        raise ValueError(
            f"the target {args.target!r} has {count} values; it must hold classes, or if these "
            "are measurements, pass --task regression"
        )
    return "classification"


def _can_be_judged(data: Dataset, held: Array, classes: Array | None) -> bool:
    counts = data.weights > 0
    if classes is None:
        return bool((counts & ~held).any() and (counts & held).sum() > 1)
    return bool(len(set(classes[counts & ~held].tolist())) > 1 and (counts & held).any())


def _fitted(unfitted: Any, data: Dataset, used: Array) -> Any:
    """Rows that are not `used` get no weight, so that errors count rows as the file does."""
    estimator, weights = clone(unfitted), data.weights * used
    is_validated = getattr(estimator, "margin", "smooth") == "smooth" and estimator.alpha == "auto"
    if data.times is not None and is_validated:
        estimator.set_params(cv=holdout.forward_splits(data.times, weights > 0, estimator.cv))
    return estimator.fit(
        data.X,
        _ordered(data) if data.levels else data.y,
        weights,
        groups=data.groups,
        offset=data.offset,
    )


def _ordered(data: Dataset) -> Any:
    import pyarrow as pa
    import pyarrow.compute as pc

    cells = pa.array(data.y)
    levels = pa.array(data.levels).cast(cells.type)
    ranks = pc.index_in(cells, levels)
    return pa.chunked_array([pa.DictionaryArray.from_arrays(ranks, levels, ordered=True)])


def _remembering(fitted: Fitted, reading: Reading, args: Namespace) -> Fitted:
    """With what the other commands need to read another file as this one was read."""
    model = structs.replace(fitted.model, offset=offsets.given(args))
    profile = fitted.profile and structs.replace(
        fitted.profile, group_column=args.group, target_name=args.target
    )
    return structs.replace(fitted, model=model, profile=profile, reading=reading)
