"""Types that are shared across the package."""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Floats: TypeAlias = NDArray[np.float64]
Array: TypeAlias = NDArray[Any]
#: Named fields on their way to the core, which declares them, or to a file.
Data: TypeAlias = dict[str, Any]


def read_only(values: Any) -> Array:
    """A new array that refuses to be written to."""
    copy = np.array(values)
    copy.flags.writeable = False
    return copy
