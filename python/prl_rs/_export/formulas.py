"""Prints expressions as the formulas of a spreadsheet, for one row whose number is `ROW`.

No formula holds a text. Each refers to a cell that does, so nothing needs quoting.
"""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

from prl_rs._data.cells import plain
from prl_rs._data.schema import Column
from prl_rs._export import program as programs
from prl_rs._model import expression as tree

ROW = "#"
#: The serial number of 1970-01-01.
FIRST_DAY = 25_569
#: A function takes no more arguments in older programs.
_MOST_ARGUMENTS = 250


class Printer:
    def __init__(
        self,
        cells: Mapping[str, str],
        scores: Mapping[str, str],
        text: Callable[[str], str],
        rivals: Sequence[tree.Score],
    ) -> None:
        """The first two have the letters of each input and step. `text` gives a text's cell.
        Any `rivals` hold the scores of the `Winner`."""
        self._cells, self._scores, self._text, self._rivals = cells, scores, text, rivals

    def value(self, node: tree.Value) -> str:
        match node:
            case tree.Constant():
                return "NA()" if node.value is None else self._literal(node.value)
            case tree.Cell():
                is_time = programs.input_type(node.column) == "time"
                cell = self._cell(node.column)
                return f"({cell}-{FIRST_DAY})" if is_time else cell
            case tree.Score():
                return f"{self._scores[node.name]}{ROW}"
            case tree.Sum():
                return f"({'+'.join(map(self.value, node.terms))})"
            case tree.Times():
                return f"({'*'.join(map(self.value, node.factors))})"
            case tree.Difference():
                return f"({self.value(node.left)}-{self.value(node.right)})"
            case tree.Quotient():
                return f"({self.value(node.numerator)}/{self.value(node.denominator)})"
            case tree.Exponential():
                return f"EXP({self.value(node.exponent)})"
            case tree.Logarithm():
                return f"LN({self.value(node.value)})"
            case tree.Cosine():
                return f"COS({self.value(node.angle)})"
            case tree.Greatest():
                return call("MAX", list(map(self.value, node.values)))
            case tree.Winner():
                return self._winner(node)
            case tree.ZeroIfMissing():
                return f"IF({self._are_known(node.value)},{self.value(node.value)},0)"
            case tree.Choice():
                result = self.value(node.otherwise)
                for branch in reversed(node.branches):
                    result = f"IF({self.test(branch.when)},{self.value(branch.then)},{result})"
                return result

    def test(self, node: tree.Test) -> str:
        match node:
            case tree.Threshold():
                limit = self._number(node.value, node.column)
                test = f"{self._cell(node.column)}{node.operator}{limit}"
                return f"AND({self._is_ordinary(node.column)},{test})"
            case tree.IsIn():
                is_in = call(
                    "OR", [self._equals(node.column, own) for own in programs.members(node)]
                )
                test = f"NOT({is_in})" if node.negated else is_in
                return f'AND({self._cell(node.column)}<>"",{test})'
            case tree.IsMissing():
                return f'{self._cell(node.column)}{"<>" if node.negated else "="}""'
            case tree.IsKnown():
                return f"ISNUMBER({self.value(node.value)})"
            case tree.Compare():
                test = f"{self.value(node.left)}{node.operator}{self.value(node.right)}"
                known = self._are_known((node.left, node.right))
                return test if known == "TRUE" else f"IF({known},{test},FALSE)"
            case tree.AllOf():
                return call("AND", list(map(self.test, node.tests)))
            case tree.AnyOf():
                return call("OR", list(map(self.test, node.tests)))

    def _cell(self, column: Column) -> str:
        return f"${self._cells[column.name]}{ROW}"

    def _is_ordinary(self, column: Column) -> str:
        """An empty cell would otherwise count as 0."""
        is_number = f"ISNUMBER({self._cell(column)})"
        return (
            f"AND({is_number},{self.test(programs.is_ordinary(column))})"
            if column.special_values
            else is_number
        )

    def _are_known(self, values: Any) -> str:
        columns = {own.name: own for own in programs.nodes([values]) if isinstance(own, Column)}
        return call("AND", list(map(self._is_ordinary, columns.values()))) if columns else "TRUE"

    def _equals(self, column: Column, member: Any) -> str:
        """A plain = would ignore letter case."""
        if isinstance(member, str):
            return f"EXACT({self._cell(column)},{self._text(member)})"
        return f"{self._cell(column)}={self._number(member, column)}"

    def _number(self, value: Any, column: Column) -> str:
        return self._literal(value + FIRST_DAY if programs.input_type(column) == "time" else value)

    def _literal(self, value: Any) -> str:
        value = plain(value)
        if isinstance(value, bool):
            return str(value).upper()
        if not isinstance(value, int | float):
            return self._text(str(value))
        text = repr(value).removesuffix(".0").upper()
        return f"({text})" if value < 0 else text

    def _winner(self, node: tree.Winner) -> str:
        scores = list(map(self.value, self._rivals or node.scores))
        labels = list(map(self._literal, node.labels))
        if len(scores) == 2:
            return f"IF({scores[1]}>{scores[0]},{labels[1]},{labels[0]})"
        among = f"{scores[0]}:{scores[-1]}"
        return f"CHOOSE(MATCH(MAX({among}),{among},0),{','.join(labels)})"


def call(function: str, arguments: list[str]) -> str:
    """Of a function whose calls may be nested in place of a longer list."""
    while len(arguments) > _MOST_ARGUMENTS:
        arguments = [call(function, arguments[:_MOST_ARGUMENTS]), *arguments[_MOST_ARGUMENTS:]]
    return arguments[0] if len(arguments) == 1 else f"{function}({','.join(arguments)})"
