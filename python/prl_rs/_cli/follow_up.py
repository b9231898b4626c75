"""The flags of a time to an event."""

from typing import Any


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
    about = "for a survival model, the time by which risks are told; --cutoff is such a risk"
    group.add_argument("--horizon", metavar="TIME", type=float, help=about)
