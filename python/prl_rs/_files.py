"""Model files: versioned JSON with a checksum, written atomically. See docs/model-format.md."""

import datetime as dt
import hashlib
import json
import os
import shutil
import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from decimal import Decimal
from pathlib import Path
from typing import Any

import numpy as np

from prl_rs import _cells, generators, solvers

FORMAT = "prl_rs model"
VERSION = 1
MAX_BYTES = 1 << 28

#: Label types that JSON lacks: a tag, the type, and the ways to text and back.
_TAGGED: list[tuple[str, type, Callable[[Any], str], Callable[[str], Any]]] = [
    ("$datetime", dt.datetime, dt.datetime.isoformat, dt.datetime.fromisoformat),
    ("$date", dt.date, dt.date.isoformat, dt.date.fromisoformat),
    ("$decimal", Decimal, str, Decimal),
    ("$bytes", bytes, bytes.hex, bytes.fromhex),
]
_PARTS = {
    part.__name__: part
    for part in (
        *(generators.Rules, generators.Polynomial, generators.Linear, generators.DecisionPaths),
        *(generators.RandomFourier, solvers.FictitiousPlay, solvers.RegretMatching),
        *(solvers.MultiplicativeWeights, solvers.LinearProgram),
    )
}


def write(
    path: str | os.PathLike[str], estimator: str, fit: dict[str, Any], params: dict[str, Any]
) -> None:
    content = {"estimator": estimator, "params": _of_params(params), "fit": _tag(fit)}
    document = {"format": FORMAT, "version": VERSION, "sha256": _checksum(content), **content}
    with replacing(path) as scratch:
        scratch.write_text(json.dumps(document, indent=1, allow_nan=False) + "\n", "utf-8")


@contextmanager
def replacing(path: str | os.PathLike[str]) -> Iterator[Path]:
    """A scratch file that takes the place of `path` once it is complete and on disk."""
    target = Path(path).resolve()
    if target.exists() and not target.is_file():
        raise OSError(f"cannot write {path}: it is not a regular file")
    if not target.parent.is_dir():
        raise FileNotFoundError(f"cannot write {path}: there is no folder {target.parent}")
    scratch = target.with_name(f".{uuid.uuid4().hex}.tmp")
    try:
        yield scratch
        with scratch.open("r+b") as file:
            os.fsync(file.fileno())
        if target.exists():
            shutil.copymode(target, scratch)
        scratch.replace(target)
    finally:
        scratch.unlink(missing_ok=True)


@contextmanager
def read(path: str | os.PathLike[str]) -> Iterator[tuple[str, dict[str, Any], dict[str, Any]]]:
    """The estimator's name, the fit and the parameters. A fault in their use is the file's."""
    content = _verified(Path(path))
    try:
        yield content["estimator"], _untag(content["fit"]), _untag(content["params"])
    except (
        ArithmeticError,
        AttributeError,
        LookupError,
        RecursionError,
        TypeError,
        ValueError,
    ) as e:
        raise ValueError(f"{path} was edited and is no longer a valid model: {e!r}") from e


def check_version(version: Any, source: object) -> None:
    if type(version) is not int or version < 1:
        raise ValueError(f"{source} was edited: its format version is {version!r}")
    if version > VERSION:
        raise ValueError(
            f"{source} is from a newer prl_rs: it has format version {version}, and this release "
            f"reads up to {VERSION}. Upgrade prl_rs"
        )


def _verified(path: Path) -> dict[str, Any]:
    with path.open("rb") as file:
        data = file.read(MAX_BYTES + 1) if path.stat().st_size > MAX_BYTES else file.read()
    foreign = ValueError(f"{path} is not a prl_rs model file")
    if len(data) > MAX_BYTES:
        raise ValueError(f"{foreign}, or is larger than the limit of {MAX_BYTES >> 20} MB")
    try:
        document = json.loads(data)
    except (ValueError, RecursionError) as error:
        opening = json.dumps({"format": FORMAT}, indent=1).encode()[:-2]
        if FORMAT.encode() not in data[:200] and not opening.startswith(data):
            raise foreign from error
        # Only the last brace of a whole file stands at the start of a line.
        whole = data.rstrip().endswith(b"\n}")
        fault = "was edited and is no longer valid JSON" if whole else "is truncated"
        raise ValueError(f"{path} {fault} ({error})") from error
    if not isinstance(document, dict) or document.pop("format", None) != FORMAT:
        raise foreign
    check_version(document.pop("version", None), path)
    if document.pop("sha256", None) != _checksum(document):
        raise ValueError(f"{path} was edited or damaged: its content does not match its checksum")
    return document


def _checksum(content: dict[str, Any]) -> str:
    canonical = json.dumps(content, sort_keys=True, separators=(",", ":"))
    return hashlib.sha256(canonical.encode()).hexdigest()


def _tag(value: Any) -> Any:
    value = _cells.plain(value)
    if value is None or type(value) in (bool, int, float, str):
        return value
    if isinstance(value, dict):
        return {key: _tag(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        items = [_tag(item) for item in value]
        return items if isinstance(value, list) else {"$tuple": items}
    for tag, held, to_text, _ in _TAGGED:
        if isinstance(value, held):
            return {tag: to_text(value)}
    raise TypeError(
        f"a model file cannot hold {value!r}, of type {type(value).__name__}; use labels that are "
        "text, numbers, booleans or dates, or pickle the model"
    )


def _of_params(params: dict[str, Any]) -> dict[str, Any]:
    """A forest, a random generator and a custom generator have code, and are left out."""

    def setting(value: Any) -> Any:
        if isinstance(value, np.random.RandomState | np.random.Generator) or generators._is_custom(
            value
        ):
            return None
        if isinstance(value, generators._Generator | solvers._Solver):
            name = next(name for name, part in _PARTS.items() if isinstance(value, part))
            own = {k: v for k, v in value.get_params(deep=False).items() if k != "forest"}
            return {"$part": [name, _of_params(own)]}
        if isinstance(value, dict):
            return {"$dict": [[_tag(key), _tag(item)] for key, item in value.items()]}
        if isinstance(value, str) or not np.iterable(value):
            return _tag(value)
        items = [setting(item) for item in value]
        return {"$tuple": items} if isinstance(value, tuple) else items

    return {name: setting(value) for name, value in params.items()}


def _untag(value: Any) -> Any:
    if isinstance(value, list):
        return [_untag(item) for item in value]
    if not isinstance(value, dict):
        return value
    readers: dict[str, Callable[[Any], Any]] = {tag: back for tag, _, _, back in _TAGGED}
    readers |= {"$tuple": tuple, "$dict": dict, "$part": lambda part: _PARTS[part[0]](**part[1])}
    items = {key: _untag(item) for key, item in value.items()}
    return next((readers[tag](item) for tag, item in items.items() if tag in readers), items)
