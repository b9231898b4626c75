"""What a selection game is told, and what it leaves."""

from dataclasses import dataclass
from typing import Any

from prl_rs._types import Array, Floats


@dataclass(frozen=True)
class Play:
    k: int
    hard_share: float
    #: None leaves it to the payoff.
    strength: float | None
    rounds: int
    threads: int


@dataclass(frozen=True)
class Outcome:
    features: Any
    frequencies: Floats
    hardness: Floats
    inliers: Array
    coef: Floats | None = None
    intercept: Any = None
    bounds: tuple[float, float] | None = None
