"""Three sets of the NIPS 2003 feature-selection challenge, prepared by Isabelle Guyon.

`subset` is "train", "valid" or "all", which is the two in that order. The target is 1 or -1.
"""

import os
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from scipy import sparse

from prl_rs import _checks
from prl_rs._types import Array
from prl_rs.datasets import _cache
from prl_rs.datasets._bunch import package

#: The columns, and the rows of each part.
_SIZES = {
    "madelon": (500, {"train": 2000, "valid": 600}),
    "gisette": (5000, {"train": 6000, "valid": 1000}),
    "dorothea": (100_000, {"train": 800, "valid": 350}),
}


def fetch_madelon(
    *,
    subset: str = "train",
    data_home: str | os.PathLike[str] | None = None,
    download_if_missing: bool = True,
    return_X_y: bool = False,
    as_frame: bool = False,
) -> Any:
    """Clusters on the corners of a cube: 500 columns, of which 20 carry signal.

    `subset` is "train" (2,000 rows), "valid" (600) or "all". The target is 1 or -1.
    """
    return package(*_read("madelon", subset, data_home, download_if_missing), return_X_y, as_frame)


def fetch_gisette(
    *,
    subset: str = "train",
    data_home: str | os.PathLike[str] | None = None,
    download_if_missing: bool = True,
    return_X_y: bool = False,
    as_frame: bool = False,
) -> Any:
    """The digits 4 and 9 in 5,000 columns, half of them noise.

    `subset` is "train" (6,000 rows), "valid" (1,000) or "all". The target is 1 or -1.
    """
    return package(*_read("gisette", subset, data_home, download_if_missing), return_X_y, as_frame)


def fetch_dorothea(
    *,
    subset: str = "train",
    data_home: str | os.PathLike[str] | None = None,
    download_if_missing: bool = True,
    return_X_y: bool = False,
) -> Any:
    """Compounds that bind to thrombin or not, as a sparse matrix of 100,000 0/1 columns.

    `subset` is "train" (800 rows), "valid" (350) or "all". The target is 1 or -1.
    """
    return package(*_read("dorothea", subset, data_home, download_if_missing), return_X_y, False)


def _read(name: str, subset: str, data_home: Any, download: bool) -> tuple[Any, Array, list[str]]:
    n_columns, parts = _SIZES[name]
    _checks.choice("subset", subset, (*parts, "all"))

    def read(file: str, parse: Any, shape: tuple[int, int]) -> Any:
        # The validation labels were published after the challenge, one folder up.
        folder = name if file.endswith("valid.labels") else f"{name}/{name.upper()}"
        url, parse = f"{_cache.UCI}{folder}/{file}", partial(parse, shape=shape)
        return _cache.fetch(f"{name}/{file}", url, parse, data_home, download)

    parse, stack = (_ones, sparse.vstack) if name == "dorothea" else (_cache.table, np.vstack)
    chosen = [(f"{name}_{part}", n) for part, n in parts.items() if subset in (part, "all")]
    X = stack([read(f"{stem}.data", parse, (n, n_columns)) for stem, n in chosen])
    y = np.concatenate([read(f"{stem}.labels", _labels, (n, 1)) for stem, n in chosen])
    return X.astype(np.float64), y, [f"x{column}" for column in range(n_columns)]


def _labels(path: Path, shape: tuple[int, int]) -> Array:
    labels = _cache.table(path, shape)[:, 0]
    if not np.isin(labels, (-1, 1)).all():
        raise ValueError("expected labels of 1 and -1")
    return labels


def _ones(path: Path, shape: tuple[int, int]) -> Any:
    """Each line lists the columns that hold a 1, counted from 1."""
    ones = [np.array(line.split(), dtype=np.int64) - 1 for line in _cache.lines(path, shape[0])]
    columns, starts = np.concatenate(ones), np.cumsum([0, *map(len, ones)])
    matrix = sparse.csr_matrix((np.ones(len(columns)), columns, starts), shape)
    if not ((columns >= 0) & (columns < shape[1])).all() or not matrix.has_canonical_format:
        raise ValueError(f"expected rising column numbers from 1 to {shape[1]:,}")
    return matrix
