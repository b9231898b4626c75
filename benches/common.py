"""What the benchmarks share."""

import os
import sys
import time
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

import numpy as np

IMAGES = Path(__file__).parent.parent / "docs" / "images"


def data_folder() -> Path:
    return Path(
        os.environ.get("PRL_RS_DATA") or sys.exit("set PRL_RS_DATA; see docs/benchmarks.md")
    )


def timed(call: Callable[[], Any], repeats: int = 1) -> tuple[float, Any]:
    """The least time of `repeats` calls, and the last result."""
    seconds = []
    for _ in range(repeats):
        started = time.perf_counter()
        result = call()
        seconds.append(time.perf_counter() - started)
    return min(seconds), result


def row(cells: Iterable[Any]) -> None:
    print(
        "| " + " | ".join(f"{c:.3g}" if isinstance(c, float) else str(c) for c in cells) + " |",
        flush=True,
    )


def header(*cells: str) -> None:
    print()
    row(cells)
    row("---" for _ in cells)


def sub_game(y: np.ndarray, draw: Callable[[], np.ndarray], rng: np.random.Generator) -> np.ndarray:
    """A first epoch's game for two classes: 500 distinct columns of drawn features."""
    signs, columns = 2.0 * y - 1, {}
    while len(columns) < 500:
        values = draw()
        if values.any():
            column = 2 * signs * values * signs[rng.choice(values.nonzero()[0])] + 0.0
            columns[column.tobytes()] = column
    return np.column_stack(list(columns.values()))
