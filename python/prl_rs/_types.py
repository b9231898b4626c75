"""Type names shared across the package, and the shapes in which values cross to Rust."""

from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Floats: TypeAlias = NDArray[np.float64]
Array: TypeAlias = NDArray[Any]

#: A contiguous float array, or a sparse one's column starts, rows, values and row count.
Table: TypeAlias = Array | tuple[Array, Array, Floats, int]
#: A threshold, and whether it is inside the interval.
End: TypeAlias = tuple[float, bool]
#: Column, lower end, upper end, category codes, whether those are excluded, whether missing passes.
CoreCondition: TypeAlias = tuple[int, End, End, list[int] | None, bool, bool]
#: Conditions, factors, and None, a wave, or a custom feature (on the way to Rust, its values).
CoreFeature: TypeAlias = tuple[list[CoreCondition], list[int], Any]
CoreEpoch: TypeAlias = tuple[int, float, float, float, int, int, float]
#: Threads, time limit, and what to call with each new epoch.
Job: TypeAlias = tuple[int, float | None, Callable[[CoreEpoch], None] | None]
#: Both strategies and the iterations taken.
Answer: TypeAlias = tuple[Floats, Floats, int]
#: A built-in solver's name, iterations and restarts, or a function that starts a solve.
CoreSolver: TypeAlias = tuple[str, int, int] | Callable[..., Callable[[], Answer | None]]
