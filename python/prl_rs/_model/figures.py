"""Numbers in a user's own units, written so that they read well at any magnitude."""

import math
from collections.abc import Sequence

#: Significant digits.
_DIGITS = 4
#: The powers of ten that are written out in full.
_PLAIN_POWERS = range(-5, 15)
#: A float has no more significant digits.
_MOST_DIGITS = 15
#: A target keeps about nine digits in a fit, so a number this much smaller than another is noise.
_NOISE = 1e-8
#: A factor whose logarithm is larger comes near the largest float.
_LARGEST_LOG = 700


def amount(value: float) -> str:
    """A change, with its sign."""
    return f"{'-' if value < 0 else '+'}{_written(abs(value), _DIGITS)}"


def level(value: float, beside: float = 0.0) -> str:
    """A value with enough digits to show a change of size `beside`, as in 2,015.37 and 0.25."""
    if abs(value) < _NOISE * abs(beside):
        return "0"
    finer = max(0, _power(value) - _power(beside)) if abs(beside) > _NOISE * abs(value) else 0
    return _written(value, _DIGITS + finer)


def levels(values: Sequence[float]) -> list[str]:
    """Values to be compared, with enough digits to show a hundredth of their spread."""
    known = [value for value in values if not math.isnan(value)]
    spread = max(known, default=0.0) - min(known, default=0.0)
    return ["" if math.isnan(value) else level(value, beside=10 * spread) for value in values]


def exponential(logarithm: float, digits: int = _DIGITS) -> str:
    if abs(logarithm) > _LARGEST_LOG:
        return f"exp({amount(logarithm)})"
    return _written(math.exp(logarithm), digits)


def factor(logarithm: float) -> str:
    """With three decimals near 1, or more if two digits of its difference from 1 need them."""
    digits = max(_DIGITS, 2 - _power(logarithm)) if abs(logarithm) > _NOISE else _DIGITS
    return f"x{exponential(logarithm, digits - 1 if logarithm < 0 else digits)}"


def _written(value: float, digits: int) -> str:
    if value == 0:
        return "0"
    digits, power = min(digits, _MOST_DIGITS), _power(value)
    if power not in _PLAIN_POWERS:
        return f"{value:.{digits - 1}e}"
    return f"{value:,.{max(0, digits - 1 - power)}f}"


def _power(value: float) -> int:
    """The power of ten of its first digit, once it is rounded."""
    return int(f"{value:.{_DIGITS - 1}e}".partition("e")[2] or 0)
