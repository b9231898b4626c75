"""Numbers in a user's own units, written so that they read well at any magnitude."""

import math
from collections.abc import Sequence
from typing import Any

from prl_rs._data.cells import date_of
from prl_rs._model.evaluation import Measure
from prl_rs._model.wording import CELL_DIGITS, date_text, label_text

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


def ratio(logarithm: float, spread: float = 1.0) -> str:
    """An odds ratio or the like, with the digits that an interval of this width needs."""
    digits = max(3, 2 - _power(spread)) if spread > _NOISE else 3
    return exponential(logarithm, digits - 1 if logarithm < 0 else digits)


def factor(logarithm: float) -> str:
    """With three decimals near 1, or more if two digits of its difference from 1 need them."""
    digits = max(_DIGITS, 2 - _power(logarithm)) if abs(logarithm) > _NOISE else _DIGITS
    return f"x{exponential(logarithm, digits - 1 if logarithm < 0 else digits)}"


def signed(value: float) -> str:
    return f"{value:+.3f}" if value == 0 or 0.01 <= abs(value) < 1e4 else f"{value:+.2e}"


def rough(value: float, spread: float) -> float:
    """Rounded to a hundredth or a tenth of `spread`, so that it is no row's own value."""
    size = spread or abs(value)
    return round(value, 1 - math.floor(math.log10(size))) + 0.0 if 0 < size < math.inf else value


def rough_text(value: float, spread: float, kind: str) -> str:
    """For a number, or for a date in days."""
    if kind == "number":
        return f"{rough(value, spread):,.{CELL_DIGITS}g}"
    return date_text(date_of(rough(value, spread)).replace(microsecond=0))


def percent(share: float | None) -> str:
    """Nothing if it is not known."""
    return "" if share is None or math.isnan(share) else f"{share:.1%}"


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def decimal(value: float) -> str:
    """Nothing if it is not known."""
    return "" if math.isnan(value) else f"{round(value, 3) + 0.0:.3f}"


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


def measured(measure: Measure) -> tuple[str, str]:
    """Its value, and that of a constant."""
    write = {"share": percent, "index": decimal, "amount": level}[measure.unit]
    texts = ["" if math.isnan(own) else write(own) for own in (measure.value, measure.baseline)]
    return texts[0], texts[1]


def cutoff_text(cutoff: Any) -> str:
    """A survival model's is a risk with its horizon."""
    return " by ".join(map(label_text, cutoff if isinstance(cutoff, tuple) else [cutoff]))
