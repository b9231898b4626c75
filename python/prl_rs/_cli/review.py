"""`scorecard` and `report`, and what `predict` shares with them."""

from argparse import Namespace
from pathlib import Path
from typing import Any

import numpy as np
from scipy import sparse

from prl_rs import _checks
from prl_rs._cli import offsets, replacing, svmlight
from prl_rs._cli.data import Dataset, Roles
from prl_rs._cli.reading import DataFile
from prl_rs._estimators.base import Estimator
from prl_rs._estimators.loading import load
from prl_rs._model.fitted import Fitted
from prl_rs._model.model import Model
from prl_rs._review import scorecard as scorecards
from prl_rs._review.report.page import report as write_report
from prl_rs._review.scorecard import Scorecard
from prl_rs._review.stability.resampling import stability
from prl_rs._types import Array

SCALE_FLAGS = ("base_points", "base_odds", "points_to_double")
USUAL_REPORT = "report.html"


def scorecard(args: Namespace) -> None:
    card = card_of(load(args.model), args)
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
    replacing.check(output, replacing.REPORT, args.data, args.model)
    estimator = load(args.model)
    model = estimator._model
    if model.task.predicts == "ranks":
        raise ValueError("--target holds no rankings; write a ranker's report with prl_rs.report")
    if args.group and not args.stability:
        raise ValueError("--group applies only with --stability; for figures, pass --subgroup")
    decision = {"toward": toward_of(model, args), "cutoff": args.cutoff}
    data, others = _read(estimator._checked(), args, _group_of(estimator, args))
    y = data.y if model.task.predicts == "number" else _as_classes(data.y, model)
    offset = 0 if args.no_offset and model.offset else data.offset
    rows: dict[str, Any] = {"sample_weight": data.weights, "offset": offset, **decision}
    refits = None
    if args.stability:
        count, verbose = _checks.integer("--stability", args.stability, 2), int(not args.quiet)
        refits = stability(
            estimator,
            data.X,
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
        title=args.title,
        **rows,
    )


def card_of(estimator: Estimator, args: Namespace) -> Scorecard:
    scale = {name: getattr(args, name) for name in SCALE_FLAGS}
    toward = toward_of(estimator._model, args)
    return scorecards.of(estimator._checked(), estimator._class_weight, toward, **scale)


def toward_of(model: Model, args: Namespace) -> Any:
    """The class that `--toward` spells."""
    if args.toward is None or not model.task.competes:
        return args.toward
    by_text = {str(label): label for label in model.task.classes}
    return by_text[_checks.choice("--toward", args.toward, list(by_text))]


def _group_of(estimator: Estimator, args: Namespace) -> str | None:
    """By default, that of the fit."""
    profile = estimator._checked().profile
    if args.group or not args.stability or profile is None or not profile.has_groups:
        return None if args.group is None else str(args.group)
    if profile.group_column is None:
        raise ValueError("this model was fitted with groups; name their column with --group")
    return profile.group_column


def _read(fitted: Fitted, args: Namespace, group: str | None) -> tuple[Dataset, dict[str, Array]]:
    model = fitted.model
    file, offset = DataFile.of(args, fitted.reading), offsets.to_score_with(model, args)
    is_numeric = model.task.predicts == "number"
    roles = Roles(
        args.target, "numbers" if is_numeric else "labels", weight=args.weight, group=group
    )
    others = [name for name in args.subgroup if name not in model.schema.names]
    if file.format != "svmlight":
        from prl_rs._cli.tables import judging

        return judging.read(file, model.schema, roles, offset, others)
    if offset or others:
        raise ValueError(svmlight.NO_NAMES)
    data = svmlight.training(file, roles)
    # A file need not mention the last columns.
    n_columns = max(data.X.shape[1], len(model.schema.columns))
    X = sparse.csr_array((data.X.data, data.X.indices, data.X.indptr), (len(data.y), n_columns))
    return Dataset(X, data.y, data.weights), {}


def _as_classes(y: Array, model: Model) -> Array:
    """A text file spells a class, whatever type it had in the fit."""
    by_text = {str(label): label for label in model.task.classes}
    return np.fromiter((by_text.get(str(label), label) for label in y.tolist()), dtype=object)
