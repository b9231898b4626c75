"""The small language into which a model is lowered. A printer of it needs to know nothing else.

A missing value makes arithmetic missing, and fails every test but `IsMissing`. To `Threshold` and
`Cell`, a column's special values are missing too; to `IsIn` and `IsMissing` they are values.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal, TypeAlias

from prl_rs._data.schema import Column

Operator: TypeAlias = Literal["<", "<=", ">", ">="]

# Tests


@dataclass(frozen=True)
class Threshold:
    """A numeric column against a constant. For dates, that is in days since 1970."""

    column: Column
    operator: Operator
    value: float


@dataclass(frozen=True)
class IsIn:
    column: Column
    labels: tuple[Any, ...]
    negated: bool


@dataclass(frozen=True)
class IsMissing:
    column: Column
    negated: bool = False


@dataclass(frozen=True)
class Compare:
    left: "Value"
    operator: Operator
    right: "Value"


@dataclass(frozen=True)
class IsKnown:
    """A value is not missing."""

    value: "Value"


@dataclass(frozen=True)
class AllOf:
    tests: tuple["Test", ...]


@dataclass(frozen=True)
class AnyOf:
    tests: tuple["Test", ...]


Test: TypeAlias = Threshold | IsIn | IsMissing | IsKnown | Compare | AllOf | AnyOf

# Values


@dataclass(frozen=True)
class Constant:
    """A number. A float is a 64-bit one, and None is missing. Only a result may be a text."""

    value: Any


@dataclass(frozen=True)
class Cell:
    """The value of a numeric column; of a date, its days since 1970."""

    column: Column


@dataclass(frozen=True)
class Score:
    """A number that was computed earlier, under this name."""

    name: str


@dataclass(frozen=True)
class Sum:
    """Added from the left."""

    terms: tuple["Value", ...]


@dataclass(frozen=True)
class Times:
    """Multiplied from the left."""

    factors: tuple["Value", ...]


@dataclass(frozen=True)
class Difference:
    left: "Value"
    right: "Value"


@dataclass(frozen=True)
class Quotient:
    """Of two floats."""

    numerator: "Value"
    denominator: "Value"


@dataclass(frozen=True)
class Cosine:
    angle: "Value"


@dataclass(frozen=True)
class Exponential:
    exponent: "Value"


@dataclass(frozen=True)
class Logarithm:
    """The natural one, of a number above 0."""

    value: "Value"


@dataclass(frozen=True)
class Greatest:
    """Of two or more values, none of which is missing."""

    values: tuple["Value", ...]


@dataclass(frozen=True)
class Winner:
    """The label of the greatest of `scores`; of equals, the first."""

    scores: tuple["Value", ...]
    labels: tuple[Any, ...]


@dataclass(frozen=True)
class ZeroIfMissing:
    value: "Value"


@dataclass(frozen=True)
class Branch:
    when: Test
    then: "Value"


@dataclass(frozen=True)
class Choice:
    """The value of the first branch whose test passes."""

    branches: tuple[Branch, ...]
    otherwise: "Value"


Value: TypeAlias = (
    Constant
    | Cell
    | Score
    | Sum
    | Times
    | Difference
    | Quotient
    | Cosine
    | Exponential
    | Logarithm
    | Greatest
    | Winner
    | ZeroIfMissing
    | Choice
)


@dataclass(frozen=True)
class Named:
    name: str
    value: Value


def only_if(test: Test, value: Value) -> Choice:
    """`value` where `test` passes, and 0 elsewhere."""
    return Choice((Branch(test, value),), Constant(0))


#: Values, after the steps that they need.
Steps: TypeAlias = tuple[list[list[Named]], list[Value]]
#: Databases stop at a power of e that is too large or too small for a float.
_LARGEST_EXPONENT = 700.0
_LARGEST_LOG_HAZARD = 6.5


def chance_against(log_odds: Value) -> Value:
    """The probability of the opposite."""
    one = Constant(1.0)
    branches = (
        Branch(Compare(log_odds, ">", Constant(_LARGEST_EXPONENT)), Constant(0.0)),
        Branch(Compare(log_odds, "<", Constant(-_LARGEST_EXPONENT)), one),
    )
    return Choice(branches, Quotient(one, Sum((one, Exponential(log_odds)))))


def chance_of_event(log_hazard: Value) -> Value:
    """The probability of an event, from the logarithm of its cumulative hazard."""
    zero, one = Constant(0.0), Constant(1.0)
    branches = (
        Branch(Compare(log_hazard, ">", Constant(_LARGEST_LOG_HAZARD)), one),
        Branch(Compare(log_hazard, "<", Constant(-_LARGEST_EXPONENT)), zero),
    )
    return Choice(branches, Difference(one, Exponential(Difference(zero, Exponential(log_hazard)))))


def softmax(scores: Sequence[Score]) -> Steps:
    odds = []
    for position, score in enumerate(scores):
        behind = Difference(score, Score("highest"))
        # Written so that a missing score leads to no division by 0.
        is_nothing = Branch(Compare(behind, "<", Constant(-_LARGEST_EXPONENT)), Constant(0.0))
        odds.append(Named(f"odds_{position}", Choice((is_nothing,), Exponential(behind))))
    shares = [Score(named.name) for named in odds]
    steps = [[Named("highest", Greatest(tuple(scores)))], odds, [Named("total", Sum((*shares,)))]]
    return steps, [Quotient(share, Score("total")) for share in shares]
