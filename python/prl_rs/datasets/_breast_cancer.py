"""The original Wisconsin breast-cancer data."""

import os
from pathlib import Path
from typing import Any

import numpy as np

from prl_rs._types import Floats
from prl_rs.datasets import _cache
from prl_rs.datasets._bunch import package

_FILE = "breast-cancer-wisconsin.data"
_NAMES = [
    *("clump_thickness", "cell_size_uniformity", "cell_shape_uniformity", "marginal_adhesion"),
    *("epithelial_cell_size", "bare_nuclei", "bland_chromatin", "normal_nucleoli", "mitoses"),
]


def fetch_breast_cancer_wisconsin(
    *,
    data_home: str | os.PathLike[str] | None = None,
    download_if_missing: bool = True,
    drop_missing: bool = True,
    return_X_y: bool = False,
    as_frame: bool = False,
) -> Any:
    """Nine cytology grades from 1 to 10. The target is 1 for a malignant sample.

    Collected by William H. Wolberg at the University of Wisconsin Hospitals, Madison, and
    published by UCI. The paper uses the 683 complete rows less the first. Without `drop_missing`,
    all 699 rows are returned, 16 of them with NaN.
    """
    url = f"{_cache.UCI}breast-cancer-wisconsin/{_FILE}"
    rows = _cache.fetch(f"breast-cancer/{_FILE}", url, _parse, data_home, download_if_missing)
    if drop_missing:
        rows = rows[~np.isnan(rows).any(axis=1)]
    X, y = rows[:, 1:-1], (rows[:, -1] == 4).astype(np.int64)
    return package(X, y, list(_NAMES), return_X_y, as_frame, target_names=["benign", "malignant"])


def _parse(path: Path) -> Floats:
    lines = [line.replace("?", "nan") for line in _cache.lines(path, 699)]
    rows = np.array([line.split(",") for line in lines], dtype=np.float64)
    if rows.shape != (699, 11) or not np.isin(rows[:, -1], (2, 4)).all():
        raise ValueError("expected 699 rows of 11 fields, the last being 2 or 4")
    return rows
