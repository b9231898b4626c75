"""The flags of a time to an event."""

from argparse import Namespace
from dataclasses import replace
from typing import Any

from prl_rs._cli.data import Roles


def add_columns(group: Any) -> None:
    about = (
        "for survival, where --target is the time: 1 if the event came then and 0 if the row was "
        "last seen then, or any column with the value that is the event"
    )
    group.add_argument("--event", metavar="COLUMN[=VALUE]", help=about)
    group.add_argument("--entry", metavar="COLUMN", help="the time from which a row was followed")
    add_strata(group)


def add_strata(group: Any) -> None:
    about = "each of its values has a baseline hazard of its own"
    group.add_argument("--strata", metavar="COLUMN", help=about)


def add_horizon(group: Any) -> None:
    about = "for a survival model, give the risk of the event by this time"
    group.add_argument("--horizon", metavar="TIME", type=float, help=about)


def with_columns(roles: Roles, args: Namespace, is_survival: bool) -> Roles:
    if not is_survival:
        if given := [flag for flag in ("event", "entry", "strata") if getattr(args, flag)]:
            raise ValueError(f"--{given[0]} applies only to survival")
        return roles
    if args.event is None or args.target is None:
        raise ValueError("survival needs the column of the time as --target, and --event")
    column, is_split, code = args.event.partition("=")
    event = column, code if is_split else None
    return replace(roles, target_kind="numbers", event=event, entry=args.entry, strata=args.strata)
