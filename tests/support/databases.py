"""Runs a query on a frame."""

import sqlite3
from contextlib import closing

import duckdb
import numpy as np


def predictions(query, X, dialect):
    """The column `prediction` of `query`, which reads X as the table `data`."""
    if dialect == "duckdb":
        with duckdb.connect() as database:
            database.register("data", X)
            return database.execute(query).df().prediction.to_numpy()
    with closing(sqlite3.connect(":memory:")) as database:
        X.to_sql("data", database)
        return np.array([prediction for (prediction,) in database.execute(query)])
