"""`scorecard`, `report` and `compare`."""

from argparse import Namespace
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from scipy import sparse

from prl_rs import _checks
from prl_rs._cli import offsets, replacing, svmlight
from prl_rs._cli.choices import USUAL_REPORT
from prl_rs._cli.data import NO_TARGET, Dataset, Roles, with_follow_up
from prl_rs._cli.reading import DataFile
from prl_rs._cli.saved import Saved, as_known_labels, cutoff_of, toward_of
from prl_rs._estimators.base import Estimator
from prl_rs._estimators.loading import load
from prl_rs._model.model import Model, Offset
from prl_rs._review import comparison
from prl_rs._review.report.page import report as write_report
from prl_rs._review.stability.resampling import stability
from prl_rs._types import Array


def scorecard(args: Namespace) -> None:
    card = Saved.read(args.model).card(args)
    if args.sql is None:
        if args.table or args.keep or args.by_column or args.reasons or args.wording:
            raise ValueError(
                "--table and --keep apply only with --sql, as do --by-column and --reasons"
            )
        print(card)
        return
    added = {"by_column": args.by_column, "reasons": args.reasons, "wording": dict(args.wording)}
    print(card.to_sql(args.table or "data", args.sql, keep=args.keep, **added))


def report(args: Namespace) -> None:
    if args.output is None and Path(USUAL_REPORT).exists():
        raise ValueError(f"{USUAL_REPORT} exists; name the page to write with --output")
    output = USUAL_REPORT if args.output is None else args.output
    replacing.check(
        output, replacing.REPORT, args.data, args.model, *filter(None, [args.challenger])
    )
    estimator = load(args.model)
    challengers = [] if args.challenger is None else [load(args.challenger)]
    if args.group and not args.stability:
        raise ValueError("--group applies only with --stability; for figures, pass --subgroup")
    decision = {"toward": toward_of(estimator._model, args), "cutoff": cutoff_of(args)}
    group = _group_of(estimator, args)
    data, y, others = _read([estimator, *challengers], args, group, args.subgroup)
    if y is None:
        raise ValueError(NO_TARGET)
    rows: dict[str, Any] = {"sample_weight": data.weights, "offset": data.offset, **decision}
    refits = None
    if args.stability:
        count, verbose = _checks.integer("--stability", args.stability, 2), int(not args.quiet)
        refits = stability(
            estimator,
            estimator._model.schema.own_part(data.X),
            y,
            count,
            groups=data.groups,
            n_jobs=args.n_jobs,
            verbose=verbose,
            **rows,
        )
    subgroups = {name: others.get(name, name) for name in args.subgroup} or None
    write_report(
        estimator,
        data.X,
        y,
        output,
        subgroups=subgroups,
        stability=refits,
        challenger=challengers[0] if challengers else None,
        horizon=args.horizon,
        title=args.title,
        **rows,
    )


def compare(args: Namespace) -> None:
    if args.horizon is not None and args.cutoff is None:
        raise ValueError("--horizon applies only with --cutoff")
    old, new = load(args.old), load(args.new)
    data, y, _ = _read([old, new], args, group=None, subgroups=())
    rows = {"sample_weight": data.weights, "offset": data.offset}
    toward = toward_of(old._model, args)
    print(comparison.compare(old, new, data.X, y, cutoff_of(args), toward=toward, **rows))


def _group_of(estimator: Estimator, args: Namespace) -> str | None:
    """By default, that of the fit."""
    profile = estimator._checked().profile
    if args.group or not args.stability or profile is None or not profile.has_groups:
        return None if args.group is None else str(args.group)
    if profile.group_column is None:
        raise ValueError("this model was fitted with groups; name their column with --group")
    return profile.group_column


def _read(
    estimators: Sequence[Estimator], args: Namespace, group: str | None, subgroups: Sequence[str]
) -> tuple[Dataset, Any, dict[str, Array]]:
    """The columns of all the models, any target as they know it, and the other subgroups."""
    models = [own._model for own in estimators]
    task, schema = models[0].task, comparison.schema_of(models)
    if task.predicts == "ranks" and (args.target or len(models) == 1):
        raise ValueError("--target holds no rankings; judge a ranker with prl_rs.report")
    file, offset = DataFile.of(args, estimators[0]._checked().reading), _offset_of(models, args)
    kind: Any = "numbers" if task.predicts == "number" else "labels"
    roles = Roles(args.target, kind, weight=args.weight, group=group)
    is_survival = task.usual_horizon is not None and args.target is not None
    roles = with_follow_up(roles, args, is_survival)
    others = [name for name in subgroups if name not in models[0].schema.names]
    if file.format != "svmlight":
        from prl_rs._cli.tables import judging

        data, cells = judging.read(file, schema, roles, offset, others)
    elif offset or others:
        raise ValueError(svmlight.NO_NAMES)
    else:
        data, cells = _widened(svmlight.training(file, roles), len(schema.columns)), {}
    if args.no_offset and any(model.offset for model in models):
        data = replace(data, offset=np.zeros(len(data.y)))
    if args.target is None and file.format != "svmlight":
        return data, None, cells
    return data, as_known_labels(data.y, task.classes) if kind == "labels" else data.y, cells


def _offset_of(models: Sequence[Model], args: Namespace) -> Offset | None:
    with_offset = [model for model in models if model.offset] or models
    first, *others = (offsets.to_score_with(model, args) for model in with_offset)
    if any(other != first for other in others):
        raise ValueError("the models have different offsets; name one with --offset or --exposure")
    return first


def _widened(data: Dataset, n_columns: int) -> Dataset:
    """An svmlight file need not mention the last columns."""
    shape = len(data.y), max(data.X.shape[1], n_columns)
    return replace(data, X=sparse.csr_array((data.X.data, data.X.indices, data.X.indptr), shape))
