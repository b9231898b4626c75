"""The flags that say how a file is read."""

from argparse import BooleanOptionalAction
from typing import Any

from prl_rs._cli import flag_values, reading
from prl_rs._cli.flag_values import add_repeated


def add_to(group: Any) -> None:
    """A flag that is not given is None, so that the one of a model's fit can take its place."""
    add, character = group.add_argument, flag_values.character
    add("--format", choices=tuple(reading.FORMATS), help="default: by the file's suffix")
    add("--encoding", help="such as cp1252 or utf-16 (default UTF-8)")
    add("--delimiter", metavar="CHAR", type=character, help="between fields; 'tab' is a tab")
    add("--quote", metavar="CHAR", type=flag_values.quote, help='around fields: ", another or none')
    add("--sheet", metavar="NAME", help="of a workbook (default: the one with the columns)")
    add("--skip-rows", metavar="N", type=flag_values.count, help="lines above the header")
    add("--no-header", action="store_true", default=None, help="name the columns x0, x1 and so on")
    add(
        "--decimal",
        choices=(".", ","),
        metavar="CHAR",
        help="the decimal mark, if cells leave it open",
    )
    add("--thousands", metavar="CHAR", type=character, help="between groups of digits")
    about = "a sign beside numbers, such as %% or $, which is dropped"
    add_repeated(group, "--unit", "TEXT", about, type=flag_values.unit, default=None)
    about = "such as %%d/%%m/%%Y"
    add_repeated(
        group, "--date-format", "FORMAT", about, type=flag_values.date_format, default=None
    )
    about = "what stands for a missing value, in place of ?, NA, n/a, NaN and null"
    add_repeated(group, "--missing", "TEXT", about, default=None)
    about = "take PARIS and Paris for one category, as a fit does unless told not to"
    add("--ignore-case", action=BooleanOptionalAction, help=about)
