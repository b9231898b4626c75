"""What is particular to SQL: column types, limits, and the shape of the query."""

import sqlite3

import numpy as np
import pandas as pd
import pytest
import runtimes
from msgspec.structs import replace
from prl_rs import PRLClassifier, PRLRegressor
from prl_rs._tasks.classes import Classes
from prl_rs.generators import Rules
from runtimes import TABLE

MOMENTS = pd.date_range("2024-01-01 22:00", periods=4, freq="h", tz="UTC")


@pytest.mark.parametrize(
    ("dialect", "declared", "values", "is_listed"),
    [
        ("postgres", "real", [0.1, 0.2, 0.3, 0.7, np.nan], False),
        ("postgres", "real", [0.1, 0.2, 0.3, 0.7, np.nan], True),
        ("postgres", "numeric(5, 2)", [0.1, 0.2, 0.3, 0.7, np.nan], False),
        ("postgres", "char(6)", ["a", "bb", "filled", "ccc", None], False),
        ("postgres", "timestamptz", MOMENTS, True),
        ("postgres", "date", pd.date_range("1969-12-30", periods=4), True),
        ("postgres", "float8", [1.0, 2.0, 3.0, np.nan, np.nan], True),
        ("postgres", "bigint", [2**60 + k for k in range(4)], True),
        ("duckdb", "real", [0.1, 0.2, 0.3, 0.7, np.nan], False),
        ("duckdb", "timestamptz", MOMENTS, True),
        ("duckdb", "float8", [1.0, 2.0, 3.0, np.nan, np.nan], True),
        ("duckdb", "text COLLATE NOCASE", ["a", "A", "b", "B", None], False),
        ("duckdb", "ENUM ('a', 'b', 'c', 'd')", ["a", "b", "c", "d"], False),
        ("sqlite", "text COLLATE NOCASE", ["a", "A", "b", "B", None], False),
        ("sqlite", "text COLLATE RTRIM", ["a", "a ", "b", "b ", None], False),
        ("sqlite", "bigint", [2**60 + k for k in range(4)], True),
    ],
)
def test_a_model_agrees_on_the_table_that_it_was_trained_from(dialect, declared, values, is_listed):
    X = pd.DataFrame({"x": list(values) * 12})
    y = np.tile(np.arange(len(values)) % 4, 12)
    with runtimes.connected(dialect) as database:
        runtimes.create(database, dialect, X, {"x": declared})
        query = f'SELECT "row", x FROM {runtimes.quoted(TABLE)}'
        read = (
            database.execute(query).df()[["x"]]
            if dialect == "duckdb"
            else runtimes.fetched(database, query)
        )
        # Tests of equality put thresholds on the values themselves.
        for generator in (Rules(1), Rules(1, ("==",))):
            listed = ["x"] if is_listed else None
            model = PRLClassifier(generator, alpha=0.001, categorical_features=listed).fit(read, y)
            assert model.rules_
            query = model.to_sql(TABLE, dialect, "scores", keep="row")
            found = runtimes.fetched(database, query)
            np.testing.assert_allclose(found, model.decision_function(read), atol=1e-12)


def with_classes(count):
    """A model of so many classes, without the time that its fit would take."""
    X = pd.DataFrame({"x": np.arange(12)})
    estimator = PRLClassifier(alpha=0.01).fit(X, X.x // 4)
    rng, model = np.random.default_rng(0), estimator._model
    terms = [
        replace(term, weights=tuple(rng.normal(size=count).tolist())) for term in model.terms[:2]
    ]
    task = Classes.of(np.arange(count), "smooth")
    model = replace(model, terms=tuple(terms), intercept=(0.0,) * count, task=task)
    estimator._fitted = replace(estimator._fitted, model=model)
    return estimator, X


@pytest.mark.parametrize("dialect", runtimes.DATABASES)
def test_a_thousand_classes(dialect):
    model, X = with_classes(1001)
    assert runtimes.in_database(model, X, dialect).prediction.tolist() == model.predict(X).tolist()
    found = runtimes.in_database(model, X, dialect, "probabilities")
    np.testing.assert_allclose(found, model.predict_proba(X))


def test_more_classes_than_a_database_has_columns():
    with pytest.raises(ValueError, match="2,001 columns, and sqlite allows 2,000"):
        with_classes(2001)[0].to_sql()


@pytest.mark.parametrize("output", ["prediction", "probabilities"])
def test_sqlite_computes_each_score_once(output):
    X = pd.DataFrame({"x": np.arange(60)})
    model, calls = PRLClassifier(alpha=0.01).fit(X, X.x // 10), []
    query = model.to_sql(TABLE, output=output)
    with runtimes.connected("sqlite") as database:
        runtimes.create(database, "sqlite", X)
        database.create_function("counted", 0, lambda: calls.append(1) or 0, deterministic=False)
        database.execute(query.replace(" AS score_0", " + counted() AS score_0")).fetchall()
    assert len(calls) == len(X)


@pytest.mark.parametrize("output", ["prediction", "probabilities"])
def test_postgres_computes_each_score_once(output):
    model, X = with_classes(7)
    with runtimes.connected("postgres") as database:
        runtimes.create(database, "postgres", X)
        query = model.to_sql(TABLE, "postgres", output)
        plan = database.execute(f"EXPLAIN VERBOSE {query}").fetchall()
    assert str(plan).count(repr(float(model.rules_[0].weights[0]))) == 1


def test_a_query_of_two_classes_lets_a_filter_reach_the_table():
    model = PRLClassifier(alpha=0.01).fit(pd.DataFrame({"x": np.arange(40)}), np.arange(40) > 19)
    with runtimes.connected("sqlite") as database:
        database.execute("CREATE TABLE data (id INTEGER PRIMARY KEY, x)")
        query = f"EXPLAIN QUERY PLAN SELECT * FROM ({model.to_sql(keep='id')}) WHERE id = 3"
        assert "PRIMARY KEY" in str(database.execute(query).fetchall())


def test_a_kept_column_may_have_the_name_of_a_score(fitted):
    model, X, _ = fitted
    with runtimes.connected("sqlite") as database:
        runtimes.create(database, "sqlite", X.assign(score=range(len(X))))
        rows = database.execute(model.to_sql(TABLE, keep="score") + ' ORDER BY "score" DESC')
        assert rows.fetchall() == list(enumerate(model.predict(X).tolist()))[::-1]


def test_an_absent_column_is_an_error_in_sqlite(fitted):
    model, X, _ = fitted
    with pytest.raises(sqlite3.OperationalError, match="no such column"):
        runtimes.in_database(model, X.drop(columns="job"), "sqlite")


@pytest.mark.parametrize("dialect", runtimes.DATABASES)
def test_times_a_millisecond_apart(dialect):
    X = pd.DataFrame({"t": pd.date_range("2024-01-01", periods=9, freq="ms").repeat(9)})
    model = PRLClassifier(random_state=0).fit(X, X.index // 27)
    assert runtimes.in_database(model, X, dialect).prediction.tolist() == (X.index // 27).tolist()


def test_parameters_that_do_not_suit():
    X = pd.DataFrame({"x": np.arange(40), "years": 2.0})
    model = PRLRegressor(alpha=0.01).fit(X[["x"]], X.x, offset=np.log(X.years))
    for options, cause in [
        ({}, "name its column as offset, or as exposure"),
        ({"offset": "a", "exposure": "b"}, "not both"),
        ({"offset": ("a", "b")}, "one column"),
        ({"offset": 0, "dialect": "oracle"}, "dialect must be"),
        ({"offset": 0, "output": "odds"}, "output must be"),
        ({"offset": 0, "output": "points"}, "scorecard"),
        ({"offset": 0, "output": "probabilities"}, "only a classifier"),
    ]:
        with pytest.raises(ValueError, match=cause):
            model.to_sql(**options)
    found = runtimes.in_database(model, X, "sqlite", offset=0).prediction
    np.testing.assert_allclose(found, model.predict(X[["x"]], offset=0))
