"""`show` and `export`."""

import sys
from argparse import Namespace
from pathlib import Path
from typing import Any

from prl_rs._cli import offsets, replacing
from prl_rs._cli.choices import EXPORTS
from prl_rs._estimators.base import Estimator
from prl_rs._estimators.loading import load
from prl_rs._io import atomic

_FOR_SQL = ("dialect", "table", "schema", "columns", "keep")


def show(args: Namespace) -> None:
    model = load(args.model)
    offset = model._model.offset
    if args.sql and offset is not None and not offset.columns:
        raise ValueError("this model has an offset; use prl-rs export, which can name its column")
    print(model.to_sql(args.table, args.sql) if args.sql else model.summary(by=args.by))


def run(args: Namespace) -> None:
    format = _format(args)
    replacing.check(args.output, replacing.EXPORTS[format], args.model)
    if format != "sql" and (given := [flag for flag in _FOR_SQL if getattr(args, flag)]):
        raise ValueError(f"--{given[0]} applies only to --format sql")
    if format == "onnx" and args.output is None and sys.stdout.isatty():
        raise ValueError("ONNX is not text; pass --output")
    model = load(args.model)
    if format == "xlsx":
        if args.output is None:
            raise ValueError("a workbook is a file; pass --output")
        model.to_excel(args.output, **_inputs_of(model, args))
        return
    content = _exported(model, format, args)
    if args.output is None:
        sys.stdout.buffer.write(content)
        return
    with atomic.replacing(args.output) as path:
        path.write_bytes(replacing.SQL_MARK + content if format == "sql" else content)


def _format(args: Namespace) -> str:
    suffix = Path(args.output or "").suffix.lower().removeprefix(".")
    if args.format or suffix in EXPORTS:
        return str(args.format or suffix)
    if args.dialect:
        return "sql"
    raise ValueError("pass --format, or an --output that ends in .sql, .onnx, .pmml or .xlsx")


def _inputs_of(model: Estimator, args: Namespace) -> dict[str, Any]:
    """The parameters that name any offset and strata, and any horizon."""
    added: dict[str, Any] = {}
    if model._model.offset is not None:
        added = {"offset": 0}
    if (offset := offsets.to_score_with(model._model, args)) is not None:
        added = {"exposure" if offset.is_exposure else "offset": offset.columns}
    if args.horizon is not None or args.strata is not None:
        model._model.task.baseline_expression(args.horizon, args.strata)  # refuses what cannot be
        added |= {"horizon": args.horizon, "strata": args.strata}
    return added


def _exported(model: Estimator, format: str, args: Namespace) -> bytes:
    added = _inputs_of(model, args)
    if format == "onnx":
        return bytes(model.to_onnx(**added).SerializeToString())
    if format == "pmml":
        return model.to_pmml(**added).encode()
    table = (*args.schema, args.table or "data")
    outputs = args.columns or "prediction"
    query = model.to_sql(table, args.dialect or "sqlite", outputs, keep=args.keep, **added)
    return f"{query}\n".encode()
