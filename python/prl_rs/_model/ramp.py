"""A condition that holds by degrees: in words, and as an expression."""

from prl_rs._data.schema import Column
from prl_rs._model.expression import (
    Branch,
    Cell,
    Choice,
    Compare,
    Constant,
    Difference,
    IsMissing,
    Quotient,
    Value,
)
from prl_rs._model.wording import printable, threshold_text
from prl_rs._record import Count, Finite, Record

LEGEND = (
    "ramp(x: a -> b) goes in a line from 0 at x = a to 1 at x = b, and is flat beyond. "
    "[test] is 1 if true, else 0."
)


class Ramp(Record, frozen=True):
    """0 up to `zero`, 1 from `one` on, and a straight line between. `one` may be the lower end."""

    column: Count
    zero: Finite
    one: Finite
    #: Whether a missing value gives 1, not 0. A special value always gives 0.
    or_missing: bool = False

    def text(self, column: Column) -> str:
        ends = f"{threshold_text(self.zero, column)} -> {threshold_text(self.one, column)}"
        missing = ", 1 if missing" if self.or_missing else ""
        return f"ramp({printable(column.name)}: {ends}{missing})"

    def expression(self, column: Column) -> Value:
        cell, zero, one = Cell(column), Constant(self.zero), Constant(self.one)
        rises = self.one > self.zero
        line = Quotient(Difference(cell, zero), Constant(self.one - self.zero))
        branches = [
            Branch(Compare(cell, ">=" if rises else "<=", one), Constant(1)),
            Branch(Compare(cell, ">" if rises else "<", zero), line),
        ]
        if self.or_missing:
            branches.append(Branch(IsMissing(column), Constant(1)))
        return Choice(tuple(branches), Constant(0))
