"""Prints a program as one SQL query, with a subquery for the cells and one for each step."""

from collections import Counter
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

from prl_rs import _checks
from prl_rs._data.schema import Column
from prl_rs._export import program as programs
from prl_rs._export.dialects import DIALECTS, Dialect
from prl_rs._export.lowering import names_of
from prl_rs._export.program import Program
from prl_rs._model import expression as tree

#: Terms in one bracket. A longer chain of additions exceeds the depth that parsers allow.
_CHAIN = 200
#: A choice with no more branches than a ramp has is written on one line.
_BRANCHES_A_LINE = 3
#: Our own words need no quotes, so that a database may give them its usual letter case.
_PLAIN_RESULTS = ("prediction", "score", "points")


def query(program: Program, table: Any, dialect: Any, keep: Any) -> str:
    """Cells can be read only by the first step, or if there is none, by the results."""
    words = DIALECTS[_checks.choice("dialect", dialect, tuple(DIALECTS))]()
    printer = _Printer(words)
    kept = [words.name(name) for name in (names_of("keep", keep) if keep else [])]
    # Kept columns travel under numbers, so that they clash with no other name.
    prefix = programs.free_prefix("keep_", (column.name for column in program.inputs))
    carried = [f"{prefix}{number}" for number in range(len(kept))]

    cells = [f"t.{name} AS {alias}" for name, alias in zip(kept, carried, strict=True)]
    cells += [f"{words.cell(column)} AS {words.name(column.name)}" for column in program.inputs]
    selects, known = [cells] if cells else [], list[str]()
    # One score that is mentioned once needs no fence, which would keep filters from the table.
    mentions = _mentions([*program.steps, program.all_results])
    fence = words.fence if mentions.total() > 1 else ""
    for position, step in enumerate(program.steps):
        needed = _mentions([*program.steps[position + 1 :], program.all_results])
        passed = [name for name in known if name in needed]
        computed = [f"{printer.value(named.value)} AS {named.name}" for named in step]
        selects.append([*carried, *passed, *computed])
        known = [*passed, *(named.name for named in step)]
    results = [f"{alias} AS {name}" for name, alias in zip(kept, carried, strict=True)]
    names = words.result_names([named.name for named in program.all_results])
    for named, name in zip(program.all_results, names, strict=True):
        name = name if name in _PLAIN_RESULTS else words.name(name)
        results.append(f"{printer.value(named.value)} AS {name}")

    widest = max(map(len, [*selects, results]))
    if words.most_columns is not None and widest > words.most_columns:
        raise ValueError(
            f"this query needs {widest:,} columns, and {words.key} allows {words.most_columns:,}; "
            "export the model to duckdb or to ONNX"
        )
    source = ".".join(map(words.name, names_of("table", table))) + " AS t"
    for position, select in enumerate(selects):
        alias = "c" if select is cells else "scores" if select is selects[-1] else f"s{position}"
        lines = [_select(select, source), *filter(None, [fence])]
        source = "(\n{}\n) AS {}".format("\n".join(lines), alias)
    return _select(results, source)


def _mentions(steps: Sequence[Sequence[tree.Named]]) -> Counter[str]:
    nodes = programs.nodes(named for step in steps for named in step)
    return Counter(node.name for node in nodes if isinstance(node, tree.Score))


def _select(columns: Sequence[str], source: str) -> str:
    """Subqueries are not indented, since that would change a text that holds a line break."""
    return "SELECT\n  {}\nFROM {}".format(",\n  ".join(columns), source)


class _Printer:
    """Expressions in standard SQL."""

    def __init__(self, words: Dialect) -> None:
        self._words = words

    def value(self, node: tree.Value) -> str:
        match node:
            case tree.Constant():
                return self._words.literal(node.value)
            case tree.Cell():
                return self._ordinary(node.column)
            case tree.Score():
                return node.name
            case tree.Sum():
                return self._sum(node)
            case tree.Times():
                return " * ".join(map(self._factor, node.factors))
            case tree.Difference():
                return f"({self.value(node.left)} - {self._factor(node.right)})"
            case tree.Quotient():
                return f"({self._factor(node.numerator)} / {self._factor(node.denominator)})"
            case tree.Exponential():
                return f"EXP({self.value(node.exponent)})"
            case tree.Logarithm():
                return f"{self._words.logarithm}({self.value(node.value)})"
            case tree.Cosine():
                return f"COS({self.value(node.angle)})"
            case tree.Greatest():
                return self._words.greatest(list(map(self.value, node.values)))
            case tree.Winner():
                return self._winner(node)
            case tree.ZeroIfMissing():
                return f"COALESCE({self.value(node.value)}, 0)"
            case tree.Choice():
                clauses = [(self.test(own.when), self.value(own.then)) for own in node.branches]
                return _case("CASE", clauses, self.value(node.otherwise))

    def test(self, node: tree.Test) -> str:
        match node:
            case tree.Threshold():
                limit = self._writer(node.column)(float(node.value))
                return f"{self._ordinary(node.column)} {node.operator} {limit}"
            case tree.IsIn():
                listed = ", ".join(map(self._writer(node.column), programs.members(node)))
                return f"{self._cell(node.column)} {'NOT IN' if node.negated else 'IN'} ({listed})"
            case tree.IsMissing():
                return f"{self._cell(node.column)} {'IS NOT NULL' if node.negated else 'IS NULL'}"
            case tree.IsKnown():
                return f"{self.value(node.value)} IS NOT NULL"
            case tree.Compare():
                return f"{self.value(node.left)} {node.operator} {self.value(node.right)}"
            case tree.AllOf():
                return " AND ".join(map(self.test, node.tests))
            case tree.AnyOf():
                return f"({' OR '.join(map(self.test, node.tests))})"

    def _cell(self, column: Column) -> str:
        return f"c.{self._words.name(column.name)}"

    def _writer(self, column: Column) -> Callable[[Any], str]:
        """Of the constants to compare a column with."""
        if programs.input_type(column) == "time":
            return partial(self._words.time, column=column)
        return self._words.literal

    def _ordinary(self, column: Column) -> str:
        """A cell, or NULL in place of a special value."""
        if not column.special_values:
            return self._cell(column)
        return f"CASE WHEN {self.test(programs.is_ordinary(column))} THEN {self._cell(column)} END"

    def _factor(self, node: tree.Value) -> str:
        is_compound = isinstance(node, tree.Sum | tree.Times)
        return f"({self.value(node)})" if is_compound else self.value(node)

    def _sum(self, node: tree.Sum) -> str:
        terms = list(map(self.value, node.terms))
        is_short = len(terms) <= 2 and isinstance(node.terms[-1], tree.Score | tree.Exponential)
        plus = " + " if is_short else "\n    + "
        if len(terms) <= _CHAIN:
            return plus.join(terms)
        chains = (terms[start : start + _CHAIN] for start in range(0, len(terms), _CHAIN))
        return plus.join(f"({plus.join(chain)})" for chain in chains)

    def _winner(self, node: tree.Winner) -> str:
        scores = list(map(self.value, node.scores))
        labels = list(map(self._words.literal, node.labels))
        if len(scores) == 2:
            return _case("CASE", [(f"{scores[1]} > {scores[0]}", labels[1])], labels[0])
        clauses = list(zip(scores[:-1], labels[:-1], strict=True))
        return _case(f"CASE {self._words.greatest(scores)}", clauses, labels[-1])


def _case(head: str, clauses: Sequence[tuple[str, str]], otherwise: str) -> str:
    lines = [head, *(f"WHEN {when} THEN {then}" for when, then in clauses), f"ELSE {otherwise}"]
    if len(clauses) <= _BRANCHES_A_LINE:
        return " ".join([*lines, "END"])
    return "\n    ".join(lines) + "\n  END"
