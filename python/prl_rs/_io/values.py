"""Values that JSON has no type for, as objects with one key that starts with `$`."""

import datetime as dt
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from decimal import Decimal
from types import MappingProxyType
from typing import Any

from prl_rs._data.cells import plain


@dataclass(frozen=True)
class _TextType:
    tag: str
    type: type
    write: Callable[[Any], str]
    read: Callable[[str], Any]


#: A datetime is also a date, so it comes first.
_TEXT_TYPES = (
    _TextType("$datetime", dt.datetime, dt.datetime.isoformat, dt.datetime.fromisoformat),
    _TextType("$date", dt.date, dt.date.isoformat, dt.date.fromisoformat),
    _TextType("$decimal", Decimal, str, Decimal),
    _TextType("$bytes", bytes, bytes.hex, bytes.fromhex),
)


def tagged(value: Any) -> Any:
    value = plain(value)
    if value is None or type(value) in (bool, int, float, str):
        return value
    if isinstance(value, dict):
        return {key: tagged(item) for key, item in value.items()}
    if isinstance(value, list):
        return [tagged(item) for item in value]
    if isinstance(value, tuple):
        return {"$tuple": [tagged(item) for item in value]}
    for text_type in _TEXT_TYPES:
        if isinstance(value, text_type.type):
            return {text_type.tag: text_type.write(value)}
    raise TypeError(
        f"a model file cannot hold {value!r}, of type {type(value).__name__}; use labels that are "
        "text, numbers, booleans or dates, or pickle the model"
    )


_READERS: dict[str, Callable[[Any], Any]] = {
    **{text_type.tag: text_type.read for text_type in _TEXT_TYPES},
    "$tuple": tuple,
    "$dict": dict,
}


def untagged(value: Any, readers: Mapping[str, Callable[[Any], Any]] = MappingProxyType({})) -> Any:
    """`readers` know further tags."""
    if isinstance(value, list):
        return [untagged(item, readers) for item in value]
    if not isinstance(value, dict):
        return value
    fields = {key: untagged(item, readers) for key, item in value.items()}
    if not any(key.startswith("$") for key in fields):
        return fields
    tag, *others = fields
    read = _READERS.get(tag) or readers.get(tag)
    if others or read is None:
        raise ValueError(f"no value has the keys {list(fields)}")
    return read(fields[tag])
