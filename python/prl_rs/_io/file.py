"""Model files: versioned JSON with a checksum. See docs/model-format.md."""

import hashlib
import json
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import msgspec

from prl_rs._io import atomic, state, values
from prl_rs._model.fitted import Fitted
from prl_rs._types import Data

FORMAT = "prl_rs model"
MAX_BYTES = 1 << 28
#: What using a file's values can raise if they are not what `write` wrote.
_FAULTS = (
    ArithmeticError,
    AttributeError,
    LookupError,
    RecursionError,
    TypeError,
    ValueError,
    msgspec.ValidationError,
)


class Content(msgspec.Struct, forbid_unknown_fields=True):
    version: int
    estimator: str
    #: Still tagged, since building some of them imports scikit-learn.
    params: dict[str, Any]
    fit: Data

    def fitted(self) -> Fitted:
        return state.to_fit(values.untagged(self.fit), self.version, self.estimator)


def write(path: str | os.PathLike[str], estimator: str, fit: Data, params: dict[str, Any]) -> None:
    """`params` are tagged already."""
    content = {
        "estimator": estimator,
        "params": params,
        "fit": values.tagged(fit),
    }
    header = {"format": FORMAT, "version": state.VERSION, "sha256": checksum(content)}
    data = (json.dumps(header | content, indent=1, allow_nan=False) + "\n").encode()
    if len(data) > MAX_BYTES:
        raise ValueError(
            f"this model would take {len(data) >> 20} MB, and a model file may take at most "
            f"{MAX_BYTES >> 20} MB; truncate the model, or pickle it"
        )
    with atomic.replacing(path) as scratch:
        scratch.write_bytes(data)


@contextmanager
def read(path: str | os.PathLike[str]) -> Iterator[Content]:
    """What a file holds. A fault in the use of that is reported as the file's."""
    document = _parsed(Path(path))
    version = document.pop("version", None)
    state.check_version(version, path)
    if document.pop("sha256", None) != checksum(document):
        raise ValueError(f"{path} was edited or damaged: its content does not match its checksum")
    try:
        yield msgspec.convert(document | {"version": version}, Content)
    except _FAULTS as error:
        raise ValueError(f"{path} was edited and is no longer a valid model: {error!r}") from error


def checksum(content: dict[str, Any]) -> str:
    canonical = json.dumps(content, sort_keys=True, separators=(",", ":"))
    return hashlib.sha256(canonical.encode()).hexdigest()


def _parsed(path: Path) -> dict[str, Any]:
    """The JSON of a file that says it is a model, less the key that says so."""
    foreign = f"{path} is not a prl_rs model file"
    with path.open("rb") as file:
        data = file.read(MAX_BYTES + 1) if path.stat().st_size > MAX_BYTES else file.read()
    if len(data) > MAX_BYTES:
        raise ValueError(f"{foreign}, or is larger than the limit of {MAX_BYTES >> 20} MB")
    try:
        document = json.loads(data)
    except (ValueError, RecursionError) as error:
        if not _starts_as_a_model(data):
            raise ValueError(foreign) from error
        # Only the last brace of a whole file stands at the start of a line.
        whole = data.rstrip().endswith(b"\n}")
        fault = "was edited and is no longer valid JSON" if whole else "is truncated"
        raise ValueError(f"{path} {fault} ({error})") from error
    if not isinstance(document, dict) or document.pop("format", None) != FORMAT:
        raise ValueError(foreign)
    return document


def _starts_as_a_model(data: bytes) -> bool:
    opening = f'{{\n "format": "{FORMAT}"'.encode()
    return opening.startswith(data) or FORMAT.encode() in data[:200]
