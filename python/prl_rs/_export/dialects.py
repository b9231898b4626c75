"""How each database spells cells and constants. Every name and text is quoted by sqlglot."""

import datetime as dt
import re
from collections.abc import Sequence
from decimal import Decimal
from typing import Any

from prl_rs import _checks
from prl_rs._data.cells import MICROSECONDS_A_DAY, date_of
from prl_rs._data.schema import Column
from prl_rs._export.program import input_type

_JULIAN_DAY_OF_1970 = 2440587.5
#: SQLite allows a function no more than 127.
_MOST_ARGUMENTS = 100
#: T-SQL drops a backslash with the line break that follows it, even between quotes.
_LINE_CONTINUATION = re.compile(r"(?<=\\)(?=[\r\n])")


class Dialect:
    #: sqlglot's name for it.
    key: str
    #: Ends a subquery, so that it is not merged into its reader and computed at each mention.
    fence = ""
    most_columns: int | None = None
    logarithm = "LN"
    _greatest = "GREATEST"
    #: A cell as a 64-bit float, and NULL for NaN, which would be a value above all others.
    _number: str
    #: A cell as text that is compared letter by letter, whatever its column's collation.
    _text: str
    #: A date or a time as its microseconds since 1970; in UTC, if it has a time zone.
    _microseconds: str

    def __init__(self) -> None:
        self._sqlglot = _checks.extra("sqlglot.expressions", "sql")
        self._names: dict[str, str] = {}

    def cell(self, column: Column) -> str:
        # SQLite takes a bare quoted name that it cannot find for text.
        cell = f"t.{self.name(column.name)}"
        match input_type(column):
            case "number":
                return self._number.format(cell)
            case "time":
                return self._days(cell)
            case "text":
                return self._as_text(cell, column)
            case "long code":
                return self._long_code(cell)
            case _:
                return cell

    def name(self, name: str) -> str:
        if name not in self._names:
            self._names[name] = self._quoted(self._sqlglot.to_identifier(name, quoted=True), name)
        return self._names[name]

    def result_names(self, names: Sequence[str]) -> Sequence[str]:
        """As this database allows a result's columns to be called."""
        return names

    def literal(self, value: Any) -> str:
        if value is None:
            return "NULL"
        if isinstance(value, bool):
            return self._boolean(value)
        if isinstance(value, int | Decimal):
            return str(value)
        if isinstance(value, float):
            return self._double(value)
        if not isinstance(value, str | dt.date):
            raise TypeError(f"SQL cannot hold the label {value!r}")
        return self._string(str(value))

    def time(self, days: float, column: Column) -> str:
        """A constant to compare a column of dates with."""
        moment = date_of(days).isoformat(" ").removesuffix(" 00:00:00")
        return f"{self.literal(days)} /* {moment} */"

    def greatest(self, values: Sequence[str]) -> str:
        if len(values) > _MOST_ARGUMENTS:
            n_parts = -(-len(values) // _MOST_ARGUMENTS)
            values = [self.greatest(values[first::n_parts]) for first in range(n_parts)]
        return f"{self._greatest}({', '.join(values)})"

    def _boolean(self, value: bool) -> str:
        return "TRUE" if value else "FALSE"

    def _double(self, value: float) -> str:
        """Without an exponent it would be read as a decimal."""
        text = repr(float(value))
        return text if "e" in text else f"{text}e0"

    def _string(self, text: str) -> str:
        return self._quoted(self._sqlglot.Literal.string(text), text)

    def _days(self, cell: str) -> str:
        return f"{self._microseconds.format(cell)} / {self._double(MICROSECONDS_A_DAY)}"

    def _as_text(self, cell: str, column: Column) -> str:
        return self._text.format(cell)

    def _long_code(self, cell: str) -> str:
        return f"CASE WHEN {self._number.format(cell)} IS NOT NULL THEN {cell} END"

    def _quoted(self, expression: Any, text: str) -> str:
        if "\0" in text:
            raise ValueError(f"SQL cannot hold the null character in {text!r}")
        return str(expression.sql(dialect=self.key))


class _SQLite(Dialect):
    """It keeps dates as text, and reads them as Julian days."""

    key = "sqlite"
    fence = "LIMIT -1 OFFSET 0"
    most_columns = 2000
    _greatest = "MAX"
    _number = "CAST({0} AS REAL)"
    _text = "{0} COLLATE BINARY"
    # A Julian day is off by some microseconds, which rounding takes away.
    _microseconds = f"ROUND((julianday({{0}}) - {_JULIAN_DAY_OF_1970}) * 86400000) * 1000"

    def time(self, days: float, column: Column) -> str:
        if date_of(days).microsecond % 1000:
            raise ValueError(f"SQLite keeps milliseconds, too coarse for {column.name!r}")
        return super().time(days, column)

    def _double(self, value: float) -> str:
        return repr(float(value))


class _DuckDB(Dialect):
    key = "duckdb"
    _number = "NULLIF({0}::float8, 'NaN')"
    _text = '{0}::text COLLATE "C"'
    _microseconds = "epoch_us({0})::float8"


class _Postgres(Dialect):
    key = "postgres"
    fence = "OFFSET 0"
    most_columns = 1664
    # A driver reads a `real` through its text, so that 0.3 is 0.3 and not 0.30000001.
    _number = (
        "NULLIF(CASE WHEN pg_typeof({0}) = 'real'::regtype THEN {0}::text::float8 "
        "ELSE {0}::float8 END, 'NaN')"
    )
    # An enum would refuse to be compared with a label that it lacks.
    _text = '{0}::text COLLATE "C"'
    _microseconds = "ROUND(EXTRACT(EPOCH FROM {0}) * 1000000)::float8"

    def _double(self, value: float) -> str:
        """Without a cast it would be read as a decimal."""
        return f"({float(value)!r})::float8"

    def _as_text(self, cell: str, column: Column) -> str:
        """A cast takes away the padding of a `char(n)`, which a driver keeps."""
        if not any(label.endswith(" ") for label in column.categories):
            return super()._as_text(cell, column)
        return f'CASE WHEN {cell} IS NOT NULL THEN CONCAT({cell}) COLLATE "C" END'


class _Snowflake(Dialect):
    key = "snowflake"
    _number = "NULLIF(CAST({0} AS DOUBLE), CAST('NaN' AS DOUBLE))"
    _text = "COLLATE(CAST({0} AS VARCHAR), '')"
    _microseconds = "CAST(DATE_PART(EPOCH_MICROSECOND, {0}) AS DOUBLE)"

    def _double(self, value: float) -> str:
        """Even with an exponent it would be read as a decimal."""
        return f"CAST('{float(value)!r}' AS DOUBLE)"

    def _days(self, cell: str) -> str:
        """A DATE has no microseconds, until none are added to it."""
        return super()._days(f"DATEADD(MICROSECOND, 0, {cell})")


class _BigQuery(Dialect):
    key = "bigquery"
    most_columns = 10_000
    _number = "IF(IS_NAN(CAST({0} AS FLOAT64)), NULL, CAST({0} AS FLOAT64))"
    _text = "COLLATE(CAST({0} AS STRING), '')"
    _microseconds = "UNIX_MICROS(CAST({0} AS TIMESTAMP))"

    def result_names(self, names: Sequence[str]) -> Sequence[str]:
        allowed = [re.sub(r'[!"$()*,./;?@\[\\\]^`{}~]', "_", name) for name in names]
        if len({name.casefold() for name in allowed}) < len(allowed):
            raise ValueError(f"BigQuery cannot tell the columns {names} apart; rename the classes")
        return allowed


class _Spark(Dialect):
    key = "spark"
    _number = "NANVL(CAST({0} AS DOUBLE), CAST(NULL AS DOUBLE))"
    _text = "CAST({0} AS STRING)"
    _microseconds = "UNIX_MICROS(CAST({0} AS TIMESTAMP))"

    def name(self, name: str) -> str:
        if "${" in name:
            raise ValueError(f"Spark would take part of the name {name!r} for a variable")
        return super().name(name)

    def _string(self, text: str) -> str:
        """Spark puts a variable in the place of `${name}` before it parses, even between quotes."""
        return super()._string(text).replace("${", r"$\u007B")


class _MySQL(Dialect):
    key = "mysql"
    fence = f"LIMIT {2**64 - 1}"
    most_columns = 1017
    # A driver reads a FLOAT through its text, so that 0.3 is 0.3. The text of a BIT is no number.
    _number = "IF(ABS({read} - {cast}) <= 1e-5 * ABS({cast}), {read}, {cast})".format(
        read="CAST(CAST({0} AS CHAR) AS DOUBLE)", cast="CAST({0} AS DOUBLE)"
    )
    _text = "CAST(CONVERT({0} USING utf8mb4) AS BINARY)"
    _microseconds = "TIMESTAMPDIFF(MICROSECOND, '1970-01-01', {0})"

    def _string(self, text: str) -> str:
        """As bytes, unless it reads the same in every character set and `sql_mode`."""
        is_plain = text.isascii() and text.isprintable() and "\\" not in text
        return super()._string(text) if is_plain else f"_utf8mb4 X'{text.encode().hex()}'"


class _TSQL(Dialect):
    key = "tsql"
    fence = "ORDER BY (SELECT NULL) OFFSET 0 ROWS"
    most_columns = 4096
    logarithm = "LOG"
    _number = "CAST({0} AS FLOAT)"
    _text = "CAST({0} AS NVARCHAR(MAX)) COLLATE Latin1_General_100_BIN2"
    _microseconds = "DATEDIFF_BIG(MICROSECOND, '19700101', CAST({0} AS DATETIMEOFFSET))"

    def _boolean(self, value: bool) -> str:
        return f"CAST({int(value)} AS BIT)"

    def name(self, name: str) -> str:
        if _LINE_CONTINUATION.search(name):
            raise ValueError(f"T-SQL would drop the backslash and the line break in {name!r}")
        return super().name(name)

    def _string(self, text: str) -> str:
        quote = super()._string
        return " + ".join(f"N{quote(part)}" for part in _LINE_CONTINUATION.split(text))


DIALECTS: dict[str, type[Dialect]] = {
    dialect.key: dialect
    for dialect in (_SQLite, _DuckDB, _Postgres, _Snowflake, _BigQuery, _Spark, _MySQL, _TSQL)
}
