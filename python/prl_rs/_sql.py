"""A model as one SQL query. Every name and text value is quoted by sqlglot."""

import datetime as dt
import math
from decimal import Decimal
from typing import Any

from prl_rs import _cells, _checks
from prl_rs._model import Model
from prl_rs._rules import Condition, Feature, Wave
from prl_rs._schema import Column

#: Terms in one bracket. A longer chain of additions exceeds the depth that parsers allow.
_CHAIN = 200


def query(model: Model, table: Any, dialect: Any, keep: Any) -> str:
    dialect = _checks.choice("dialect", dialect, ("sqlite", "duckdb", "postgres", "postgresql"))
    model.refuse_custom("SQL")
    writer = _Writer(model, dialect.removesuffix("ql") if dialect == "postgresql" else dialect)
    source = ".".join(map(writer.name, _names("table", table)))
    kept = _names("keep", keep) if keep else []
    # Kept columns travel under numbers, so that no name of the user's can clash with a score's.
    inner = [f"t.{writer.name(name)} AS keep_{k}" for k, name in enumerate(kept)]
    outer = [f"keep_{k} AS {writer.name(name)}" for k, name in enumerate(kept)]
    if len(model.classes) == 2 and not model.ranking:
        first, second = writer.labels()
        inner.append(f"{writer.score(1, 2.0)} AS score")
        outer.append(f"CASE WHEN score > 0 THEN {second} ELSE {first} END AS prediction")
    else:
        scores = [f"score_{c}" for c in range(len(model.classes))]
        inner += [f"{writer.score(c, 1.0)} AS {score}" for c, score in enumerate(scores)]
        outer += writer.ranks(scores) if model.ranking else [writer.winner(scores)]
    inner_list, outer_list = ",\n    ".join(inner), ",\n  ".join(outer)
    scored = f"  SELECT\n    {inner_list}\n  FROM {source} AS t"
    return f"SELECT\n  {outer_list}\nFROM (\n{scored}\n) AS scores"


def _names(parameter: str, value: Any) -> list[str]:
    names = list(value) if isinstance(value, list | tuple) else [value]
    if not names or not all(isinstance(name, str) and name for name in names):
        raise ValueError(f"{parameter} must be a name or a tuple of names, got {value!r}")
    return names


def _sum(terms: list[str]) -> str:
    chains = ["\n    + ".join(terms[k : k + _CHAIN]) for k in range(0, len(terms), _CHAIN)]
    return chains[0] if len(chains) == 1 else "\n    + ".join(f"({chain})" for chain in chains)


class _Writer:
    def __init__(self, model: Model, dialect: str) -> None:
        self.model, self.dialect = model, dialect
        self.exp = _checks.extra("sqlglot.expressions", "sql")

    def name(self, name: str) -> str:
        return self._quoted(self.exp.to_identifier(name, quoted=True), name)

    def literal(self, value: Any) -> str:
        if isinstance(value, bool):
            return "TRUE" if value else "FALSE"
        if isinstance(value, int | Decimal):
            return str(value)
        if isinstance(value, float):
            return self._double(value)
        if not isinstance(value, str | dt.date):
            raise TypeError(f"SQL cannot hold the label {value!r}")
        return self._quoted(self.exp.Literal.string(str(value)), str(value))

    def labels(self) -> list[str]:
        return [self.literal(_cells.plain(label)) for label in self.model.classes]

    def winner(self, scores: list[str]) -> str:
        *labels, last = self.labels()
        wins = ([f"{score} >= {s}" for s in scores[c + 1 :]] for c, score in enumerate(scores[:-1]))
        cases = [f"WHEN {' AND '.join(win)} THEN {labels[c]}" for c, win in enumerate(wins)]
        return "\n    ".join(["CASE", *cases, f"ELSE {last}"]) + "\n  END AS prediction"

    def ranks(self, scores: list[str]) -> list[str]:
        """One more than the number of labels ahead, of which the earlier ones win ties."""

        def rank(label: int) -> str:
            tests = (
                f"{s} >{'=' * (c < label)} {scores[label]}"
                for c, s in enumerate(scores)
                if c != label
            )
            return _sum(["1", *(f"CASE WHEN {test} THEN 1 ELSE 0 END" for test in tests)])

        return [f"{rank(c)} AS {self.name(name)}" for c, name in enumerate(self.model.rank_names)]

    def score(self, label: int, factor: float) -> str:
        terms = [self._double(factor * self.model.intercept[label])]
        weighted = ((rule._feature, factor * rule.weights[label]) for rule in self.model.rules)
        terms += [self._term(feature, weight) for feature, weight in weighted if weight]
        return _sum(terms)

    def _quoted(self, expression: Any, text: str) -> str:
        if "\0" in text:
            raise ValueError(f"SQL cannot hold the null character in {text!r}")
        return str(expression.sql(dialect=self.dialect))

    def _double(self, value: float) -> str:
        """Without an exponent DuckDB reads a decimal, and PostgreSQL always does."""
        text = repr(float(value))
        if self.dialect == "postgres":
            return f"({text})::float8"
        return text if "e" in text or self.dialect == "sqlite" else f"{text}e0"

    def _term(self, feature: Feature, weight: float) -> str:
        value = self._double(weight)
        if isinstance(feature.curve, Wave):
            columns, (terms, phase) = self.model.schema.columns, feature.curve
            angles = [f"{self._double(x)} * {self._factor(columns[c])}" for c, x in terms]
            return f"COALESCE(COS({_sum([*angles, self._double(phase)])}), 0) * {value}"
        if feature.factors:
            product = " * ".join(
                self._factor(self.model.schema.columns[c]) for c in feature.factors
            )
            value = f"COALESCE({product}, 0) * {value}"
        tests = " AND ".join(map(self._test, feature.conditions))
        return f"CASE WHEN {tests} THEN {value} ELSE 0 END" if tests else value

    def _cell(self, column: Column) -> str:
        # Qualified, because SQLite takes a quoted name that it cannot find for text.
        cell = f"t.{self.name(column.name)}"
        if self.dialect == "sqlite":
            wrappers = {
                "number": "CAST({} AS REAL)",
                "date": "julianday({})",
                "instant": "julianday({})",
            }
            return wrappers.get(column.kind, "{}").format(cell)
        # Elsewhere NaN is a value above all others, and an enum refuses a label that it lacks.
        wrappers = {"number": "NULLIF({}::float8, 'NaN')", "text": "{}::text"}
        return wrappers.get(column.kind, "{}").format(cell)

    def _factor(self, column: Column) -> str:
        """A date counts in days since 1970."""
        cell = self._cell(column)
        if column.kind == "number":
            return cell
        if self.dialect == "sqlite":
            return f"({cell} - 2440587.5)"
        return f"(EXTRACT(EPOCH FROM {cell})::float8 / 86400)"

    def _threshold(self, value: float, column: Column) -> str:
        if column.kind == "number":
            return self._double(value)
        moment = _cells.date_of(value).isoformat(" ")
        if self.dialect == "sqlite":
            if _cells.date_of(value).microsecond % 1000:
                raise ValueError(f"SQLite keeps milliseconds, too coarse for {column.name!r}")
            return f"julianday('{moment}')"
        return f"TIMESTAMP '{moment}'" if column.kind == "date" else f"TIMESTAMPTZ '{moment}+00'"

    def _category(self, label: Any, column: Column) -> str:
        if column.kind == "label" and not isinstance(label, dt.date):
            raise TypeError(f"SQL has no type for column {column.name!r}, whose labels mix types")
        as_date = isinstance(label, dt.date) and self.dialect == "sqlite"
        return f"julianday({self.literal(label)})" if as_date else self.literal(label)

    def _test(self, condition: Condition) -> str:
        column = self.model.schema.columns[condition.column]
        cell = self._cell(column)
        if condition.labels == ():
            return f"{cell} IS NOT NULL" if condition.excluded else f"{cell} IS NULL"
        if condition.labels is None:
            test = " AND ".join(
                f"{cell} {sign}{'=' * closed} {self._threshold(value, column)}"
                for (value, closed), sign in ((condition.low, ">"), (condition.high, "<"))
                if math.isfinite(value)
            )
        else:
            labels = ", ".join(self._category(label, column) for label in condition.labels)
            if isinstance(condition.labels[0], dt.date) and self.dialect == "sqlite":
                cell = f"julianday({cell})"
            test = f"{cell} {'NOT IN' if condition.excluded else 'IN'} ({labels})"
        return f"({test} OR {cell} IS NULL)" if condition.missing else test
