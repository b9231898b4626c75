"""Runs an export of a model on a frame, in a real database, runtime or evaluator."""

import os
import pickle
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing, contextmanager

import duckdb
import engines
import numpy as np
import pandas as pd
import pytest
import sqlglot

TABLE = 'my "таблица"; --'
DATABASES = ("sqlite", "duckdb", "postgres", "mysql", "spark")
#: Java gets a process of its own, since it would stay in this one, which other tests fork.
_EVALUATOR = """
import pickle, sys
from jpmml_evaluator import make_evaluator
while sys.stdin.buffer.peek(1):
    document, rows = pickle.load(sys.stdin.buffer)
    try:
        evaluator = make_evaluator(document.encode())
        names = [field.getName() for field in evaluator.getInputFields()]
        answer = [evaluator.evaluate({name: row[name] for name in names}, False) for row in rows]
    except Exception as error:
        answer = str(error)
    pickle.dump(answer, sys.stdout.buffer)
    sys.stdout.flush()
"""


def quoted(name):
    return sqlglot.to_identifier(name, quoted=True).sql()


def connected(dialect):
    """In a time zone that is not UTC, to show any reliance on it."""
    if dialect == "sqlite":
        return closing(sqlite3.connect(":memory:"))
    if dialect in engines.ENGINES:
        return closing(engines.ENGINES[dialect]())
    if dialect == "duckdb":
        database = duckdb.connect()
    elif not os.environ.get("PRL_RS_POSTGRES"):
        pytest.skip(
            "PRL_RS_POSTGRES names no server; run the tests through tests/support/postgres.sh"
        )
    else:
        import psycopg

        database = psycopg.connect(os.environ["PRL_RS_POSTGRES"], autocommit=True)
        # Compiling a large query to machine code takes far longer than running it.
        database.execute("SET jit = off")
    database.execute("SET TimeZone = 'Asia/Kolkata'")
    return closing(database)


def _kind(column):
    if isinstance(column.dtype, pd.DatetimeTZDtype):
        return "timestamptz"
    kinds = {"f": "float8", "i": "bigint", "b": "boolean", "M": "timestamp"}
    return kinds.get(column.dtype.kind, "text")


def _plain(column):
    values = [None if pd.isna(value) else value for value in column.astype(object)]
    return [value.item() if isinstance(value, np.generic) else value for value in values]


def create(database, dialect, X, types=None):
    """X as `TABLE`, beside a column `row`. Of the missing floats, every second is NaN."""
    types = {name: _kind(X[name]) for name in X} | (types or {}) | {"row": "integer"}
    columns = {name: _plain(X[name]) for name in X} | {"row": range(len(X))}
    if dialect in engines.ENGINES:
        database.create(TABLE, columns, types)
        return
    for name in X:
        if X[name].dtype.kind == "M":
            columns[name] = [x and x.isoformat(" ") for x in columns[name]]
        elif X[name].dtype.kind == "f" and types[name] in ("float8", "real"):
            columns[name] = [
                np.nan if x is None and k % 2 else x for k, x in enumerate(columns[name])
            ]
    declared = ", ".join(f"{quoted(name)} {types[name]}" for name in columns)
    database.execute(f"CREATE TEMPORARY TABLE {quoted(TABLE)} ({declared})")
    rows = list(zip(*columns.values(), strict=True))
    if dialect == "duckdb":
        import pyarrow as pa

        database.register("source", pa.table([pa.array(x) for x in columns.values()], [*columns]))
        database.execute(f"INSERT INTO {quoted(TABLE)} SELECT * FROM source")
    else:
        marks = ", ".join(["?" if dialect == "sqlite" else "%s"] * len(columns))
        database.cursor().executemany(f"INSERT INTO {quoted(TABLE)} VALUES ({marks})", rows)


def fetched(database, query):
    """A frame in the order of its first column, without that one."""
    cursor = database.execute(query)
    rows = sorted(cursor.fetchall(), key=lambda row: row[0])
    return pd.DataFrame(rows, columns=[column[0] for column in cursor.description]).iloc[:, 1:]


def in_database(model, X, dialect, output="prediction", **options):
    with connected(dialect) as database:
        create(database, dialect, X)
        return fetched(database, model.to_sql(TABLE, dialect, output, keep="row", **options))


def _in_utc(column):
    return column.dt.tz_convert(None) if _kind(column) == "timestamptz" else column


def in_onnxruntime(graph, X):
    """The outputs by name, for the inputs that docs/deployment.md describes."""
    import onnx
    import onnxruntime

    onnx.checker.check_model(graph, full_check=True)
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    session = onnxruntime.InferenceSession(graph.SerializeToString(), options)
    feed = {}
    for field in session.get_inputs():
        column = _in_utc(X[field.name])
        if column.dtype.kind == "M":
            column = (column - pd.Timestamp("1970-01-01")) / pd.Timedelta(days=1)
        if field.type == "tensor(string)":
            feed[field.name] = np.array([x or "" for x in _plain(column)], dtype=object)
        else:
            feed[field.name] = np.array(_plain(column), dtype=float)
    names = [field.name for field in session.get_outputs()]
    return dict(zip(names, session.run(None, feed), strict=True))


@contextmanager
def pmml_evaluator():
    """A function from a document and a frame to the frame of its results, by JPMML."""
    if not shutil.which("java"):
        pytest.skip("the PMML evaluator needs Java")
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", _EVALUATOR], **pipes) as process:

        def evaluated(document, X):
            columns = {name: _plain(_in_utc(X[name])) for name in X}
            for name in X:
                if X[name].dtype.kind == "M":
                    columns[name] = [x and x.isoformat() for x in columns[name]]
                elif X[name].dtype.kind == "f":
                    columns[name][1::2] = [np.nan if x is None else x for x in columns[name][1::2]]
            rows = [dict(zip(X, row, strict=True)) for row in zip(*columns.values(), strict=True)]
            pickle.dump((document, rows), process.stdin)
            process.stdin.flush()
            answer = pickle.load(process.stdout)
            assert not isinstance(answer, str), answer
            return pd.DataFrame(answer)

        yield evaluated
