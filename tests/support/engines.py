"""MySQL and Spark behind the calls of a database. `make test-engines` installs and starts them."""

import datetime as dt
import os
import tempfile
from functools import cache
from types import SimpleNamespace

import pytest
import sqlglot


def _quoted(name):
    return sqlglot.to_identifier(name, quoted=True).sql("mysql")


def _in_utc(cell):
    """Of the moments, without their time zone."""
    if not isinstance(cell, dt.datetime):
        return cell
    return (cell if cell.tzinfo is None else cell.tz_convert(None)).to_pydatetime()


class MySQL:
    def __init__(self):
        if not os.environ.get("PRL_RS_MYSQL_PORT"):
            pytest.skip("PRL_RS_MYSQL_PORT names no server; run make test-engines")
        import pymysql

        self.connection = pymysql.connect(
            host="127.0.0.1",
            port=int(os.environ["PRL_RS_MYSQL_PORT"]),
            user="tester",
            password=os.environ["PRL_RS_MYSQL_PASSWORD"],
            database="tests",
            init_command="SET time_zone = '+05:30'",
        )

    def create(self, table, columns, types):
        own = {"timestamp": "datetime(6)", "timestamptz": "datetime(6)"}
        declared = (f"{_quoted(name)} {own.get(types[name], types[name])}" for name in columns)
        self.execute(f"CREATE TEMPORARY TABLE {_quoted(table)} ({', '.join(declared)})")
        rows = [list(map(_in_utc, row)) for row in zip(*columns.values(), strict=True)]
        marks = ", ".join(["%s"] * len(columns))
        self.connection.cursor().executemany(f"INSERT INTO {_quoted(table)} VALUES ({marks})", rows)

    def execute(self, query):
        cursor = self.connection.cursor()
        cursor.execute(query)
        return cursor

    def close(self):
        self.connection.close()


@cache
def _spark_session():
    from pyspark.sql import SparkSession

    os.environ["SPARK_LOCAL_IP"] = "127.0.0.1"
    settings = {
        "spark.driver.host": "127.0.0.1",
        "spark.ui.enabled": "false",
        "spark.sql.session.timeZone": "UTC",
        "spark.sql.warehouse.dir": tempfile.gettempdir(),
    }
    return SparkSession.builder.master("local[1]").config(map=settings).getOrCreate()


class Spark:
    def __init__(self):
        if not os.environ.get("PRL_RS_SPARK"):
            pytest.skip("PRL_RS_SPARK is not set; run make test-engines")
        self.session, self.folder = _spark_session(), tempfile.TemporaryDirectory()

    def create(self, table, columns, types):
        """Of the missing floats, every second is NaN."""
        import pyarrow as pa
        import pyarrow.parquet

        own = {"float8": pa.float64(), "text": pa.string(), "timestamp": pa.timestamp("us")}
        own["timestamptz"] = pa.timestamp("us", "UTC")
        arrays = {}
        for name, cells in columns.items():
            if types[name] == "float8":
                cells = [float("nan") if x is None and k % 2 else x for k, x in enumerate(cells)]
            arrays[name] = pa.array(cells, own.get(types[name]))
        path = os.path.join(self.folder.name, "rows.parquet")
        pyarrow.parquet.write_table(pa.table(arrays), path)
        self.session.read.parquet(path).createOrReplaceTempView(_quoted(table))

    def execute(self, query):
        found = self.session.sql(query)
        return SimpleNamespace(
            fetchall=lambda: list(map(tuple, found.collect())),
            description=[(name,) for name in found.columns],
        )

    def close(self):
        self.folder.cleanup()


ENGINES = {"mysql": MySQL, "spark": Spark}
