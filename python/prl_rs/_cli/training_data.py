"""Splits a data file into features, target, weights and groups, as the flags say."""

import re
from argparse import Namespace
from typing import Any, NamedTuple

import numpy as np

from prl_rs._cli import reading
from prl_rs._types import Array


class Data(NamedTuple):
    X: Any
    y: Array
    weights: Array
    groups: Any = None


def read(args: Namespace, *, numeric_target: bool = False, group: str | None = None) -> Data:
    """With `numeric_target`, a target that looks like numbers is read as numbers, not as labels."""
    categorical = getattr(args, "categorical", [])
    if reading.format_of(args) == "svmlight":
        if args.drop or args.weight or categorical or group:
            raise ValueError("flags that name columns do not apply to svmlight files")
        X, y = reading.svmlight(args)
        return Data(X, y, np.ones(len(y)))
    if args.target is None:
        raise ValueError("--target must name the column to predict")
    apart = [args.target, *args.drop, *filter(None, (args.weight, group))]
    frame = reading.frame(args, [*apart, *categorical], empty_rows=False)
    is_text = reading.format_of(args) != "parquet"
    if is_text:
        frame = reading.blanked(frame, args.missing)
    if "" in frame.columns.drop(apart):
        raise ValueError(f"{args.data} has a column without a name; name it, or pass --drop ''")
    if (unknown := frame[args.target].isna()).any():
        where = f"{'line' if is_text else 'row'} {frame.index[unknown][0]}"
        raise ValueError(
            f"the target {args.target!r} is missing in {where}; mend it, or see --missing"
        )
    X, target = frame.drop(columns=apart), frame[args.target]
    weights = frame[args.weight] if args.weight else np.ones(len(frame))
    y = target.tolist()
    if is_text:
        for name in X.columns.drop(categorical, errors="ignore"):
            X[name] = reading.converted(X[name], reading.kind_of(X[name]), args)
        weights = reading.converted(weights, "number", args) if args.weight else weights
        if all(re.fullmatch(r"(0|-?[1-9]\d{0,17})(\.0)?", label) for label in y):
            y = [int(label.removesuffix(".0")) for label in y]
        elif numeric_target and reading.kind_of(target) == "number":
            y = reading.converted(target, "number", args)
    return Data(X, np.array(y), np.asarray(weights, dtype=float), frame[group] if group else None)
