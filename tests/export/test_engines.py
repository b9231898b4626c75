"""What single databases would read otherwise than it was meant."""

import numpy as np
import pandas as pd
import pytest
import runtimes
import sqlglot
from msgspec.structs import force_setattr
from prl_rs import PRLClassifier
from prl_rs.rules import column

TEXTS = ["Zürich", "back\\slash", "a\\\nb", "\a\v\f", "${amount}", "${env:HOME}", "it's", "😀"]


def model_of_texts():
    """Each of the texts is a class of its own, and is named by a rule."""
    X = pd.DataFrame({"text": [*TEXTS, "other"] * 20})
    rules = [column("text") == text for text in TEXTS]
    return PRLClassifier(required_rules=rules, alpha=0.01).fit(X, X.text), X[: len(TEXTS) + 1]


@pytest.mark.parametrize("dialect", runtimes.DATABASES)
def test_texts_are_matched_and_returned_whole(dialect):
    model, X = model_of_texts()
    assert runtimes.in_database(model, X, dialect).prediction.tolist() == X.text.tolist()


@pytest.mark.parametrize("setting", ["sql_mode = 'NO_BACKSLASH_ESCAPES'", "NAMES latin1"])
def test_mysql_matches_texts_under_other_settings(setting):
    X = pd.DataFrame({"text": [*TEXTS, "other"] * 20})
    rules = [column("text").isin(TEXTS)]
    model = PRLClassifier(required_rules=rules, alpha=0.01).fit(X, X.text != "other")
    with runtimes.connected("mysql") as database:
        runtimes.create(database, "mysql", X)
        database.execute(f"CREATE TEMPORARY TABLE data SELECT * FROM `{runtimes.TABLE}`")
        database.execute(f"SET {setting}")
        found = runtimes.fetched(database, model.to_sql("data", "mysql", keep="row"))
    assert found.prediction.tolist() == (X.text != "other").tolist()


@pytest.mark.parametrize(
    ("kind", "values", "limit"),
    [
        ("float", [0.2, 0.3, 0.4], 0.3),
        ("bit(8)", [0, 48, 49, 50], 48),
        ("decimal(4, 1)", [0.3, 9], 0.3),
    ],
)
def test_mysql_reads_a_number_as_its_driver_does(kind, values, limit):
    X = pd.DataFrame({"x": values * 20})
    model = PRLClassifier(required_rules=[column("x") > limit], max_rules=1).fit(X, X.x > limit)
    with runtimes.connected("mysql") as database:
        runtimes.create(database, "mysql", X, {"x": kind})
        found = runtimes.fetched(database, model.to_sql(runtimes.TABLE, "mysql", keep="row"))
    assert found.prediction.tolist() == (X.x > limit).tolist()


def test_tsql_has_no_backslash_before_a_line_break():
    query = model_of_texts()[0].to_sql(dialect="tsql")
    assert "\\\n" not in query
    assert "N'a\\' + N'\nb'" in query


@pytest.mark.parametrize(("dialect", "name"), [("tsql", "a\\\nb"), ("spark", "${amount}")])
def test_a_name_that_the_database_would_change_is_refused(dialect, name):
    X = pd.DataFrame({name: np.arange(40)})
    with pytest.raises(ValueError, match="would"):
        PRLClassifier().fit(X, X[name] > 19).to_sql(dialect=dialect)


def test_bigquery_gets_names_that_it_allows():
    X = pd.DataFrame({"x": np.arange(40)})
    model = PRLClassifier().fit(X, (X.x > 19) * 1.0)
    query = sqlglot.parse_one(model.to_sql("data", "bigquery", "probabilities"), dialect="bigquery")
    assert query.named_selects == ["probability_0_0", "probability_1_0"]
    model.fit(X, np.where(X.x > 19, "a.b", "a/b"))
    with pytest.raises(ValueError, match="cannot tell the columns"):
        model.to_sql("data", "bigquery", "probabilities")


@pytest.mark.parametrize("export", ["to_sql", "to_pmml", "to_onnx"])
def test_an_export_reads_each_of_many_levels_a_few_times(export):
    class Counted(int):
        reads = 0

        def __abs__(self):
            Counted.reads += 1
            return int.__abs__(self)

    levels = list(range(1000))
    X = pd.DataFrame({"grade": pd.Categorical(levels * 2, levels, ordered=True)})
    model = PRLClassifier().fit(X, X.grade > 499)
    (held,) = model._model.schema.columns
    force_setattr(held, "categories", tuple(map(Counted, held.categories)))
    getattr(model, export)()
    assert 0 < Counted.reads < 20 * len(levels)
