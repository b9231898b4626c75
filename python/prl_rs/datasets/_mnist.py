"""MNIST's handwritten digits."""

import gzip
import math
import os
import struct
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from prl_rs import _checks
from prl_rs._types import Array
from prl_rs.datasets import _cache
from prl_rs.datasets._bunch import package

_PARTS = {"test": ("t10k", 10_000), "train": ("train", 60_000)}


def fetch_mnist(
    *,
    subset: str = "test",
    digits: Sequence[int] | None = None,
    data_home: str | os.PathLike[str] | None = None,
    download_if_missing: bool = True,
    return_X_y: bool = False,
    as_frame: bool = False,
) -> Any:
    """Images of 28 x 28 pixels from 0 to 1, by Yann LeCun, Corinna Cortes and Christopher Burges.

    `subset` is "test", the 10,000 images that the paper uses, or "train". `digits` keeps only the
    images of those digits. The target is the digit.
    """
    stem, count = _PARTS[_checks.choice("subset", subset, tuple(_PARTS))]
    wanted = (
        range(10)
        if digits is None
        else [_checks.integer("digits", d, 0, 9) for d in np.ravel(digits).tolist()]
    )

    def read(kind: str, *shape: int) -> Array:
        name, parse = f"{stem}-{kind}-idx{len(shape)}-ubyte.gz", partial(_parse, shape=shape)
        return _cache.fetch(
            f"mnist/{name}", _cache.MNIST + name, parse, data_home, download_if_missing
        )

    images, y = read("images", count, 28, 28), read("labels", count).astype(np.int64)
    kept = np.isin(y, wanted)
    names = [f"pixel_{row}_{column}" for row in range(28) for column in range(28)]
    X, target_names = images[kept].reshape(-1, 784) / 255, list("0123456789")
    return package(X, y[kept], names, return_X_y, as_frame, target_names=target_names)


def _parse(path: Path, shape: tuple[int, ...]) -> Array:
    header = struct.pack(f">{len(shape) + 1}I", 0x800 + len(shape), *shape)
    with gzip.open(path) as file:
        content = file.read(len(header) + math.prod(shape) + 1)
    if not content.startswith(header):
        raise ValueError(f"expected an idx file of shape {shape}")
    return np.frombuffer(content, np.uint8, offset=len(header)).reshape(shape)
