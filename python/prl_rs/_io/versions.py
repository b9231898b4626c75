"""The format versions, and the way from any of them to the latest.

To add one, write `format_<n>.py` with its records and the function that upgrades the state of the
version before, list it in `FORMATS`, and point `state.py` at it. Keep files in tests/format_v<n>/.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, Literal, TypeAlias

import msgspec

from prl_rs._io import format_1, format_2, format_3

State: TypeAlias = dict[str, Any]
#: A model file holds a fit. A pickle may also hold a bare model, or one rule.
Part: TypeAlias = Literal["fit", "model", "rule"]


@dataclass(frozen=True)
class Format:
    records: Mapping[Part, type[msgspec.Struct]]
    #: From a valid state of the version before to a state of this one.
    upgrade: Callable[[Part, State], State] | None = None


FORMATS = {
    1: Format({"fit": format_1.Fit, "model": format_1.Model, "rule": format_1.Rule}),
    2: Format(
        {"fit": format_2.Fit, "model": format_2.Model, "rule": format_2.Rule}, format_2.upgrade
    ),
    3: Format(
        {"fit": format_3.Fit, "model": format_3.Model, "rule": format_3.Rule}, format_3.upgrade
    ),
}


def latest() -> int:
    return max(FORMATS)


def check(version: Any, source: object) -> None:
    if type(version) is not int or version < 1:
        raise ValueError(f"{source} was edited: its format version is {version!r}")
    if version > latest():
        raise ValueError(
            f"{source} is from a newer prl_rs: it has format version {version}, and this release "
            f"reads up to {latest()}. Upgrade prl_rs"
        )


def validated(part: Part, state: State, version: int) -> Any:
    """`state` as a record of the latest format. It must be valid in each version on the way."""
    record = _record(part, state, version)
    for newer in range(version + 1, latest() + 1):
        upgrade = FORMATS[newer].upgrade
        assert upgrade is not None  # only the first format has none
        state = upgrade(part, state)
        record = _record(part, state, newer)
    return record


def _record(part: Part, state: State, version: int) -> Any:
    try:
        return msgspec.convert(state, FORMATS[version].records[part])
    except msgspec.ValidationError as error:
        raise ValueError(str(error)) from error
