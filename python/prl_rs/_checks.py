"""Checks of single parameters. Each message names the parameter, what is allowed and what came."""

import importlib
import math
from collections.abc import Sequence
from numbers import Integral, Real
from typing import Any

import numpy as np

from prl_rs._options import option


def integer(name: str, value: Any, least: int, most: int = 10**15) -> int:
    if (
        isinstance(value, bool)
        or not isinstance(value, Integral)
        or not least <= int(value) <= most
    ):
        limits = f"of at least {least}" if most == 10**15 else f"from {least} to {most:,}"
        raise ValueError(f"{option(name)} must be an integer {limits}, got {value!r}")
    return int(value)


def number(name: str, value: Any, *, zero: bool = False, most: float = math.inf) -> float:
    """A finite number above 0, or from 0 if `zero`."""
    real = float(value) if isinstance(value, Real) and not isinstance(value, bool) else math.nan
    if not (math.isfinite(real) and real <= most and (real > 0 or (zero and real == 0))):
        limits = ("of at least 0" if zero else "above 0") + (
            f" and at most {most:g}" if most < math.inf else ""
        )
        raise ValueError(f"{option(name)} must be a finite number {limits}, got {value!r}")
    return real


def real(name: str, value: Any) -> float:
    """A finite number of either sign."""
    if isinstance(value, bool) or not isinstance(value, Real) or not math.isfinite(value):
        raise ValueError(f"{option(name)} must be a finite number, got {value!r}")
    return float(value)


def flag(name: str, value: Any) -> bool:
    if not isinstance(value, bool | np.bool_):
        raise ValueError(f"{option(name)} must be True or False, got {value!r}")
    return bool(value)


def choice(name: str, value: Any, options: Sequence[str]) -> str:
    if not isinstance(value, str) or value not in options:
        raise ValueError(
            f"{option(name)} must be one of {', '.join(map(repr, options))}, got {value!r}"
        )
    return value


def is_auto(value: Any) -> bool:
    return isinstance(value, str) and value == "auto"


def extra(module: str, name: str) -> Any:
    """Import an optional dependency, or say how to install it."""
    try:
        return importlib.import_module(module)
    except ImportError as error:
        raise ImportError(
            f'this needs {module.partition(".")[0]}: pip install "prl_rs[{name}]"'
        ) from error
