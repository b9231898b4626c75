"""The commands and their flags."""

import argparse
import re
from importlib.metadata import version
from typing import Any, NoReturn

from prl_rs._cli import choices, flag_values, follow_up, reading_flags
from prl_rs._cli.flag_values import add_repeated
from prl_rs._options import DIALECT_NAMES, LOSSES, OUTPUTS, WEIGHT_KINDS

_DATA = "CSV, TSV, a workbook, Parquet or svmlight; text may be gzipped; - is standard input"


class _Parser(argparse.ArgumentParser):
    def __init__(self, **options: Any) -> None:
        super().__init__(**options)
        # As from Python 3.14 on, so that -9,-8 is a value and not a flag.
        self._negative_number_matcher = re.compile(r"-\.?\d")

    def error(self, message: str) -> NoReturn:
        self.exit(2, f"prl-rs: error: {message} (see {self.prog} --help)\n")


def parser() -> argparse.ArgumentParser:
    top = _Parser(prog="prl-rs", description="Learn and apply a short list of readable rules.")
    top.add_argument("--version", action="version", version=version("prl_rs"))
    subparsers = top.add_subparsers(required=True, metavar="COMMAND")

    def command(name: str, run: str, about: str) -> argparse.ArgumentParser:
        """`run` names a function of this package, which is imported only if it is needed."""
        # Abbreviations would stop working when a later flag shares their start.
        sub = subparsers.add_parser(name, help=about, description=about, allow_abbrev=False)
        sub.set_defaults(run=run)
        return sub

    _add_fit(command("fit", "fit.run", "learn rules from a file, and report a held-out score"))
    _add_predict(command("predict", "predict.run", "write a CSV line for each row of a file"))
    _add_show(command("show", "export.show", "print a saved model by column"))
    _add_export(
        command("export", "export.run", "write a saved model as SQL, ONNX, PMML or a workbook")
    )
    _add_scorecard(command("scorecard", "review.scorecard", "print a saved model as whole points"))
    _add_report(
        command("report", "review.report", "judge a saved model on a file, in one HTML page")
    )
    _add_compare(
        command("compare", "review.compare", "show what changed from one saved model to another")
    )
    _add_selection(
        command(
            "select",
            "select.run",
            "pick the K columns that predict a target best, and flag outliers",
        )
    )
    command("demo", "demo.run", "learn tic-tac-toe as the paper does, a diagnosis and a regression")
    return top


def _add_fit(sub: argparse.ArgumentParser) -> None:
    _add_training_data(sub)
    sub.add_argument("--output", metavar="MODEL", help="where to save the model")
    sub.add_argument("--quiet", action="store_true", help="show no progress")
    _add_task(sub.add_argument_group("task"))
    _add_validation(sub.add_argument_group("validation"))
    _add_knowledge(sub.add_argument_group("columns"))
    _add_settings(sub.add_argument_group("model"))
    reading_flags.add_to(
        sub.add_argument_group("reading", "The model remembers these for predict.")
    )


def _add_predict(sub: argparse.ArgumentParser) -> None:
    sub.add_argument("model", metavar="MODEL")
    sub.add_argument("data", metavar="DATA", help=f"{_DATA}; its columns are matched by name")
    sub.add_argument("--output", metavar="FILE", help="write here, not to standard output")
    sub.add_argument("--probabilities", action="store_true", help="add one column a class")
    sub.add_argument(
        "--reasons",
        metavar="N",
        type=int,
        nargs="?",
        const=4,
        default=0,
        help="add the N columns that did most to move each row --toward a class, or by default its "
        "prediction (4 if not given); with --cutoff, only for the rows that reach it",
    )
    about = "measure --reasons against each rule at its best, not against the average row"
    sub.add_argument("--against-best", action="store_true", help=about)
    _add_wording(sub)
    about = "add what each column that the model uses adds to the score"
    sub.add_argument("--contributions", action="store_true", help=about)
    sub.add_argument("--points", action="store_true", help="add the total of the scorecard")
    _add_decision(sub, "predict that class from this probability on; a regression gains `flagged`")
    _add_scale(sub.add_argument_group("points"))
    _add_risk(sub.add_argument_group("survival"))
    add_repeated(sub, "--keep", "COLUMN", "copy it to the output")
    sub.add_argument("--quiet", action="store_true", help="show no progress")
    _add_offset(sub.add_argument_group("offset", "By default, that of the fit."), is_fitted=True)
    reading_flags.add_to(sub.add_argument_group("reading", "By default, as in the fit."))


def _add_decision(sub: argparse.ArgumentParser, about_cutoff: str) -> None:
    about = "the class of interest (default: the later of two); for a regression, higher or lower"
    sub.add_argument("--toward", metavar="CLASS", help=about)
    sub.add_argument("--cutoff", metavar="P", type=_cutoff, help=about_cutoff)


def _cutoff(text: str) -> float | str:
    """A number, or the name of a level."""
    try:
        return float(text)
    except ValueError:
        return text


def _add_risk(group: Any) -> None:
    follow_up.add_horizon(group)
    follow_up.add_strata(group)


def _add_wording(group: Any) -> None:
    about = "your own text or code for that column, among the reasons"
    add_repeated(group, "--wording", "COLUMN=TEXT", about, type=_wording)


def _wording(text: str) -> tuple[str, str]:
    column, is_split, words = text.partition("=")
    if not is_split:
        raise argparse.ArgumentTypeError(f"must be like debt='R12 Debt is high', got {text!r}")
    return column, words


def _add_compare(sub: argparse.ArgumentParser) -> None:
    add = sub.add_argument
    add("old", metavar="OLD")
    add("new", metavar="NEW")
    add("data", metavar="DATA", help=f"{_DATA}; its columns are matched by name")
    add("--target", metavar="COLUMN", help="the observed outcome, by which to judge both")
    add("--weight", metavar="COLUMN", help="the column of row weights")
    _add_decision(sub, "the probability, or a regression's prediction, that parts the sides")
    survival = sub.add_argument_group("survival")
    follow_up.add_columns(survival)
    follow_up.add_horizon(survival)
    _add_offset(sub.add_argument_group("offset", "By default, that of each fit."), is_fitted=True)
    reading_flags.add_to(sub.add_argument_group("reading", "By default, as in each fit."))


def _add_scale(group: Any) -> None:
    add = group.add_argument
    add("--base-points", metavar="N", type=float, help="the total at --base-odds (default 600)")
    add("--base-odds", metavar="N", type=float, help="against the class of interest (default 50)")
    add("--points-to-double", metavar="N", type=float, help="those odds (default 20)")


def _add_scorecard(sub: argparse.ArgumentParser) -> None:
    sub.add_argument("model", metavar="MODEL")
    about = "the class whose risk costs points (default: the later of the two)"
    sub.add_argument("--toward", metavar="CLASS", help=about)
    about = "Without these, a model that was fitted with --max-points keeps its own points."
    _add_scale(sub.add_argument_group("scale", about))
    follow_up.add_horizon(sub)
    query = sub.add_argument_group("SQL")
    query.add_argument("--sql", choices=DIALECT_NAMES, help="print a query instead")
    query.add_argument("--table", help="the table that the query reads (default data)")
    add_repeated(query, "--keep", "COLUMN", "pass it through")
    query.add_argument("--by-column", action="store_true", help="add the points of each column")
    about = "add the N columns that cost each row the most points (4 if not given)"
    query.add_argument(
        "--reasons", metavar="N", type=int, nargs="?", const=4, default=0, help=about
    )
    _add_wording(query)


def _add_report(sub: argparse.ArgumentParser) -> None:
    add = sub.add_argument
    add("model", metavar="MODEL")
    add("data", metavar="DATA", help=f"{_DATA}; its columns are matched by name")
    add("--target", metavar="COLUMN", help="the observed outcome; svmlight needs none")
    add("--weight", metavar="COLUMN", help="the column of row weights")
    add("--output", metavar="FILE", help=f"default {choices.USUAL_REPORT}, if that is new")
    add("--challenger", metavar="MODEL", help="another saved model, to show beside this one")
    add("--title", metavar="TEXT", default="Model report")
    _add_decision(sub, "flag a row from this probability, or a regression's prediction, on")
    add_repeated(sub, "--subgroup", "COLUMN", "give figures for each of its values")
    about = "repeat the fit on N resamples (100 if not given); DATA must be the training rows"
    add("--stability", metavar="N", type=int, nargs="?", const=100, default=0, help=about)
    add("--group", metavar="COLUMN", help="resample whole groups (default: those of the fit)")
    add("--jobs", dest="n_jobs", metavar="N", type=int, help="processes for the resamples")
    add("--quiet", action="store_true", help="show no progress")
    survival = sub.add_argument_group("survival")
    follow_up.add_columns(survival)
    follow_up.add_horizon(survival)
    _add_offset(sub.add_argument_group("offset", "By default, that of the fit."), is_fitted=True)
    reading_flags.add_to(sub.add_argument_group("reading", "By default, as in the fit."))


def _add_show(sub: argparse.ArgumentParser) -> None:
    sub.add_argument("model", metavar="MODEL")
    sub.add_argument("--by", choices=("column", "rule"), default="column", help="default column")
    sub.add_argument("--sql", choices=DIALECT_NAMES, help="print a query instead")
    sub.add_argument(
        "--table", default="data", help="the table that the query reads (default data)"
    )


def _add_export(sub: argparse.ArgumentParser) -> None:
    sub.add_argument("model", metavar="MODEL")
    sub.add_argument("--format", choices=choices.EXPORTS, help="default: by the suffix of --output")
    sub.add_argument("--output", metavar="FILE", help="write here, not to standard output")
    _add_offset(sub.add_argument_group("offset", "By default, that of the fit."), is_fitted=True)
    _add_risk(sub.add_argument_group("survival"))
    query = sub.add_argument_group("SQL")
    query.add_argument("--dialect", choices=DIALECT_NAMES, help="default sqlite")
    query.add_argument("--table", help="the table that the query reads (default data)")
    add_repeated(query, "--schema", "NAME", "what holds the table, from the outside in")
    about = "prediction (the default), scores or probabilities; for points, see scorecard --sql"
    add_repeated(query, "--columns", "KIND", about, choices=OUTPUTS)
    add_repeated(query, "--keep", "COLUMN", "pass it through")


def _add_training_data(sub: argparse.ArgumentParser) -> None:
    sub.add_argument("data", metavar="DATA", help=_DATA)
    sub.add_argument(
        "--target", metavar="COLUMN", help="the column to predict; svmlight needs none"
    )
    add_repeated(sub, "--drop", "COLUMN", "leave it out")
    sub.add_argument("--weight", metavar="COLUMN", help="the column of row weights")


def _add_selection(sub: argparse.ArgumentParser) -> None:
    _add_training_data(sub)
    about = "how many columns to keep, or auto (default 10)"
    sub.add_argument("-k", type=flag_values.whole_or_auto, default=10, help=about)
    sub.add_argument("--task", choices=("auto", "regression", "classification"), default="auto")
    about = "select again on N random halves (100 if not given), and print each column's frequency"
    sub.add_argument(
        "--resamples", metavar="N", type=int, nargs="?", const=100, default=0, help=about
    )
    about = "of the resamples (default 0)"
    sub.add_argument("--seed", dest="random_state", metavar="N", type=int, default=0, help=about)
    sub.add_argument("--jobs", dest="n_jobs", metavar="N", type=int, help="threads (default all)")
    columns = sub.add_argument_group("columns")
    add_repeated(columns, "--require", "COLUMN", "always keep it")
    about = "keep or drop these as one"
    add_repeated(columns, "--together", "A,B", about, type=flag_values.names)
    add_repeated(columns, "--categorical", "COLUMN", "read it as text")
    _add_selection_game(sub.add_argument_group("game"))
    reading_flags.add_to(sub.add_argument_group("reading"))


def _add_selection_game(group: Any) -> None:
    add = group.add_argument
    about = "the weight of the hardest rows, from 0 to 1 (default auto: by held-out loss)"
    add("--adversary", metavar="A", type=flag_values.number_or_auto, default="auto", help=about)
    about = "the share of the rows that count as hardest (default 0.2)"
    add("--hard-share", metavar="SHARE", type=float, default=0.2, help=about)
    about = "lasso, or the ridge of a search for the best subset (default auto: by held-out loss)"
    add("--shrinkage", metavar="S", type=flag_values.shrinkage, default="auto", help=about)
    add(
        "--outlier-cutoff",
        metavar="C",
        type=float,
        default=8.0,
        help="in robust deviations; 3 suits flagging rows, and 0 keeps all (default 8)",
    )
    add("--group", metavar="COLUMN", help="serve the worst of these groups best")
    add("--separate", action="store_true", help="give each group its own coefficients")


def _add_task(group: Any) -> None:
    group.add_argument(
        "--task",
        choices=("auto", *choices.TASKS),
        default="auto",
        help="auto follows from the other flags, such as --loss, --event or an --ordered target. "
        "Else a target of many different numbers with fractions is a regression, and it asks where "
        "numbers could be classes too",
    )
    group.add_argument("--loss", choices=LOSSES, help="of a regression (default squared_error)")
    group.add_argument("--quantile", metavar="Q", type=float, help="that loss's (default 0.5)")
    group.add_argument("--power", metavar="P", type=float, help="the Tweedie loss's (default 1.5)")
    follow_up.add_columns(group)
    _add_offset(group, is_fitted=False)


def _add_offset(group: Any, is_fitted: bool) -> None:
    one_of = group.add_mutually_exclusive_group()
    one_of.add_argument(
        "--offset",
        metavar="COLUMN",
        action="append",
        help="add it to the score; above two classes, repeat it for each, in their sorted order",
    )
    one_of.add_argument("--exposure", metavar="COLUMN", help="add its logarithm to the score")
    if is_fitted:
        one_of.add_argument(
            "--no-offset", action="store_true", help="leave it out, as for a rate a unit"
        )


def _add_validation(group: Any) -> None:
    group.add_argument(
        "--holdout",
        metavar="SHARE",
        type=float,
        default=0.25,
        help="rows to score on; 0 skips it (default 0.25)",
    )
    group.add_argument("--group", metavar="COLUMN", help="hold out whole groups, such as patients")
    group.add_argument("--time", metavar="COLUMN", help="hold out later dates or numbers")
    group.add_argument(
        "--cv", metavar="N", type=int, help="the number of folds that validate the fit"
    )
    group.add_argument(
        "--weight-kind",
        choices=WEIGHT_KINDS,
        help="count: a weight is that many cases; relative: its scale means nothing",
    )


def _add_knowledge(group: Any) -> None:
    add_repeated(group, "--categorical", "COLUMN", "read it as text")
    about = "categories, from the lowest"
    add_repeated(group, "--ordered", "COLUMN=A,B,C", about, type=flag_values.levels)
    about = "numbers that are codes, in one column or in all"
    add_repeated(group, "--special-values", "[COLUMN=]A,B", about, type=flag_values.special_values)
    about = "how the prediction, or the later of two sorted classes, must go as the column rises"
    add_repeated(group, "--monotonic", "COLUMN=up|down", about, type=flag_values.direction)
    about = "the columns that may share a rule"
    add_repeated(group, "--interactions", "none|pairwise|A,B", about, type=flag_values.names)


def _add_settings(group: Any) -> None:
    group.add_argument(
        "--paper",
        action="store_true",
        default=None,
        help="start from the paper's algorithm and settings",
    )
    group.add_argument(
        "--generator",
        choices=tuple(choices.GENERATORS),
        help="default: rules for classes or --max-points, and else ramps",
    )
    group.add_argument("--degree", type=int, help="conditions in a rule, or factors in a monomial")
    group.add_argument("--margin", choices=("smooth", "soft", "hard"))
    group.add_argument("--search", choices=("guided", "random"))
    group.add_argument(
        "--max-rules",
        metavar="N",
        type=int,
        help="0 lifts the cap (default 15 a class, or else 30)",
    )
    about = "give each rule whole points up to N, to be added up by hand"
    group.add_argument("--max-points", metavar="N", type=int, help=about)
    group.add_argument("--alpha", type=float, help="fit an elastic net at this price instead")
    group.add_argument("--nu", type=float, help="the soft margin's share")
    group.add_argument("--budget", type=int)
    group.add_argument("--no-bias", dest="bias", action="store_false")
    group.add_argument(
        "--balanced", action="store_true", default=None, help="give each class the same weight"
    )
    group.add_argument("--max-epochs", metavar="N", type=int)
    group.add_argument("--max-time", metavar="SECONDS", type=float, help="for each of the two fits")
    group.add_argument("--jobs", dest="n_jobs", metavar="N", type=int, help="threads (default all)")
    group.add_argument("--seed", dest="random_state", metavar="N", type=int, default=0)
