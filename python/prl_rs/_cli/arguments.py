"""The commands and their flags."""

import argparse
from collections.abc import Callable
from importlib.metadata import version
from typing import Any, NoReturn

from prl_rs._cli import commands, demo, select


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(2, f"prl-rs: error: {message} (see {self.prog} --help)\n")


def parser() -> argparse.ArgumentParser:
    top = _Parser(prog="prl-rs", description="Learn and apply a short list of readable rules.")
    top.add_argument("--version", action="version", version=version("prl_rs"))
    subparsers = top.add_subparsers(required=True, metavar="COMMAND")

    def command(name: str, run: Callable[[Any], None], about: str) -> argparse.ArgumentParser:
        # Abbreviations would stop working when a later flag shares their start.
        sub = subparsers.add_parser(name, help=about, description=about, allow_abbrev=False)
        sub.set_defaults(run=run)
        return sub

    fit = command("fit", commands.fit, "learn rules from a file, and report a held-out score")
    _add_training_data(fit)
    fit.add_argument("--output", metavar="MODEL", help="where to save the model")
    fit.add_argument(
        "--categorical",
        metavar="COLUMN",
        action="append",
        default=[],
        help="read it as text; may repeat",
    )
    fit.add_argument(
        "--holdout",
        metavar="SHARE",
        type=float,
        default=0.25,
        help="rows to score on; 0 skips it (default 0.25)",
    )
    fit.add_argument("--quiet", action="store_true", help="show no progress")
    _add_settings(fit.add_argument_group("model"))
    _add_reading(fit.add_argument_group("reading"))

    predict = command("predict", commands.predict, "write a CSV line for each row of a file")
    predict.add_argument("model", metavar="MODEL")
    predict.add_argument("data", metavar="DATA", help="its columns are matched by name")
    predict.add_argument("--output", metavar="FILE", help="write here, not to standard output")
    predict.add_argument("--probabilities", action="store_true", help="add one column a class")
    predict.add_argument(
        "--reasons",
        metavar="N",
        type=int,
        nargs="?",
        const=3,
        default=0,
        help="add the N rules that speak most for the prediction (3 if not given)",
    )
    predict.add_argument(
        "--keep",
        metavar="COLUMN",
        action="append",
        default=[],
        help="copy it to the output; may repeat",
    )
    _add_reading(predict.add_argument_group("reading"))

    show = command("show", commands.show, "print the rules of a saved model")
    show.add_argument("model", metavar="MODEL")
    show.add_argument(
        "--sql", choices=("sqlite", "duckdb", "postgres"), help="print a query instead"
    )
    show.add_argument(
        "--table", default="data", help="the table that the query reads (default data)"
    )

    _add_selection(
        command(
            "select", select.run, "pick the K columns that predict a target best, and flag outliers"
        )
    )
    command("demo", demo.run, "learn tic-tac-toe as the paper does, then a noisy medical table")
    return top


def _add_training_data(sub: argparse.ArgumentParser) -> None:
    sub.add_argument(
        "data", metavar="DATA", help="CSV, TSV, Parquet or svmlight; text may be gzipped"
    )
    sub.add_argument(
        "--target", metavar="COLUMN", help="the column to predict; svmlight needs none"
    )
    sub.add_argument(
        "--drop", metavar="COLUMN", action="append", default=[], help="leave it out; may repeat"
    )
    sub.add_argument("--weight", metavar="COLUMN", help="the column of row weights")


def _add_selection(sub: argparse.ArgumentParser) -> None:
    _add_training_data(sub)
    sub.add_argument("-k", type=int, default=10, help="how many columns to keep (default 10)")
    sub.add_argument("--task", choices=("auto", "regression", "classification"), default="auto")
    sub.add_argument(
        "--outlier-cutoff",
        metavar="C",
        type=float,
        default=8.0,
        help="in robust deviations; 3 suits flagging rows, and 0 keeps all (default 8)",
    )
    sub.add_argument("--group", metavar="COLUMN", help="serve the worst of these groups best")
    sub.add_argument("--separate", action="store_true", help="give each group its own coefficients")
    sub.add_argument("--jobs", dest="n_jobs", metavar="N", type=int, help="threads (default all)")
    _add_reading(sub.add_argument_group("reading"))


def _add_settings(group: Any) -> None:
    group.add_argument(
        "--paper", action="store_true", help="start from the paper's algorithm and settings"
    )
    group.add_argument("--generator", choices=tuple(commands.GENERATORS), default="rules")
    group.add_argument("--degree", type=int, help="conditions in a rule, or factors in a monomial")
    group.add_argument("--margin", choices=("smooth", "soft", "hard"))
    group.add_argument("--search", choices=("guided", "random"))
    group.add_argument(
        "--max-rules", metavar="N", type=int, help="0 lifts the cap (default 15 a class)"
    )
    group.add_argument("--alpha", type=float, help="the smooth margin's price (default: validated)")
    group.add_argument("--nu", type=float, help="the soft margin's share")
    group.add_argument("--budget", type=int)
    group.add_argument("--no-bias", dest="bias", action="store_false")
    group.add_argument("--balanced", action="store_true", help="give each class the same weight")
    group.add_argument("--max-epochs", metavar="N", type=int)
    group.add_argument("--max-time", metavar="SECONDS", type=float, help="for each of the two fits")
    group.add_argument("--jobs", dest="n_jobs", metavar="N", type=int, help="threads (default all)")
    group.add_argument("--seed", dest="random_state", metavar="N", type=int, default=0)


def _add_reading(group: Any) -> None:
    group.add_argument(
        "--format",
        choices=("csv", "tsv", "parquet", "svmlight"),
        help="default: by the file's suffix",
    )
    group.add_argument("--delimiter", metavar="CHAR", help="between fields; 'tab' is a tab")
    group.add_argument(
        "--decimal", choices=(".", ","), default=".", metavar="CHAR", help="the decimal mark"
    )
    group.add_argument(
        "--encoding", default="utf-8-sig", help="such as cp1252 or utf-16 (default UTF-8)"
    )
    group.add_argument(
        "--skip-rows", metavar="N", type=int, default=0, help="lines above the header"
    )
    group.add_argument("--no-header", action="store_true", help="name the columns x0, x1 and so on")
    group.add_argument(
        "--missing",
        metavar="TEXT",
        action="append",
        help="what stands for a missing value, in place of ?, NA, n/a, NaN and null; "
        "may repeat; the model remembers it",
    )
