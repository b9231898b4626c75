"""A numeric target without its units.

The search breaks ties by the last bits of its sums, and a change of units changes those. So the
core gets standard values, rounded well above that noise: the same bits in dollars as in cents.
"""

import math
from dataclasses import dataclass

import numpy as np

from prl_rs._types import Floats

#: The binary digits that a standard value keeps, which are nine decimal ones.
_BITS = 30
#: No standard value is larger, so that its square is finite.
_LARGEST = 1e100


@dataclass(frozen=True)
class Units:
    """A target is `centre + size * standard`."""

    centre: float = 0.0
    size: float = 1.0

    @classmethod
    def around(cls, centre: float, values: Floats) -> "Units":
        """The size is a usual distance, which neither outliers nor repeated rows move."""
        distances = np.abs(np.unique(values) - centre)
        distances = distances[distances > 0]
        if not distances.size:
            return cls(centre)
        return cls(centre, max(float(np.median(distances)), float(distances.max()) / _LARGEST))

    def difference(self, amounts: Floats) -> Floats:
        """Standard amounts that add up, so that all get the same number of places."""
        return np.asarray(np.ldexp(np.round(np.ldexp(amounts / self.size, _BITS)), -_BITS))

    def ratio(self, amounts: Floats) -> Floats:
        """Standard amounts that multiply, so that all get the same number of digits."""
        fractions, exponents = np.frexp(amounts / self.size)
        # The least float stands in for a positive amount that would round to 0.
        least = np.where(amounts > 0, math.ulp(0.0), 0.0)
        rounded = np.ldexp(np.round(np.ldexp(fractions, _BITS)), exponents - _BITS)
        return np.asarray(np.maximum(rounded, least))
