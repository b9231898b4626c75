"""What the commands get from a file, whatever its format."""

from argparse import Namespace
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Literal

import numpy as np

from prl_rs._model.reading import Spelling
from prl_rs._types import Array, Floats

NO_TARGET = "--target must name the column to predict"


@dataclass(frozen=True)
class Roles:
    """The part that each named column plays in a fit. All others are features."""

    target: str | None
    #: With "either", a target of numbers is read as numbers, and any other as labels.
    target_kind: Literal["labels", "numbers", "either"]
    dropped: Sequence[str] = ()
    weight: str | None = None
    group: str | None = None
    time: str | None = None
    offset: Sequence[str] = ()
    #: Whether the offset is the logarithm of its column.
    is_exposure: bool = False
    #: For a time to an event: the event's column, with the value that stands for it if one does.
    event: tuple[str, str | None] | None = None
    entry: str | None = None
    strata: str | None = None
    #: None if the command takes no categories.
    categorical: Sequence[str] | None = None
    ordered: Mapping[str, Sequence[str]] = field(default_factory=dict)

    @property
    def apart(self) -> list[str]:
        """The columns that are not features."""
        named = [self.target, *self.dropped, self.weight, self.group, self.time, *self.offset]
        named += [self.event and self.event[0], self.entry, self.strata]
        return [name for name in named if name is not None]

    @property
    def named(self) -> list[str]:
        return [*self.apart, *(self.categorical or ()), *self.ordered]


@dataclass(frozen=True)
class Dataset:
    X: Any
    y: Array
    weights: Floats
    groups: Array | None = None
    times: Array | None = None
    offset: Floats | None = None
    #: The target as numbers, if it can be read so.
    measured: Floats | None = None
    spellings: tuple[Spelling, ...] = ()
    #: Those of an ordered target, if it is text.
    levels: Sequence[str] = ()


@dataclass(frozen=True)
class Chunk:
    """Some of the rows to score."""

    #: As the model's own `predict` takes them.
    X: Any
    #: As the model's schema encodes them.
    matrix: Any
    offset: Floats | None = None
    #: The columns that are copied to the output.
    kept: Sequence[Any] = ()
    share_read: float | None = None

    def part(self, first: int, end: int) -> "Chunk":
        if first == 0 and end >= self.matrix.shape[0]:
            return self
        rows = slice(first, end)
        matrix = self.matrix[rows]
        return replace(
            self,
            X=self.X[rows],
            matrix=np.asfortranarray(matrix) if isinstance(matrix, np.ndarray) else matrix,
            offset=None if self.offset is None else self.offset[rows],
            kept=[column[rows] for column in self.kept],
        )


def with_follow_up(roles: Roles, args: Namespace, is_survival: bool) -> Roles:
    if not is_survival:
        if given := [flag for flag in ("event", "entry", "strata") if getattr(args, flag)]:
            raise ValueError(f"--{given[0]} applies only to survival")
        return roles
    if args.event is None or args.target is None:
        raise ValueError("survival needs the column of the time as --target, and --event")
    column, is_split, code = args.event.partition("=")
    event = column, code if is_split else None
    return replace(roles, target_kind="numbers", event=event, entry=args.entry, strata=args.strata)
