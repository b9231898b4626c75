"""Scorecards, and scores to add up by hand."""

import pickle
import sqlite3
from contextlib import closing

import duckdb
import numpy as np
import pandas as pd
import pytest
from prl_rs import PRLClassifier, load
from prl_rs.generators import Linear, Ramps
from prl_rs.rules import column
from sklearn.metrics import roc_auc_score


@pytest.fixture(scope="module")
def rows(loans):
    X, score = loans
    return X[:600], np.where(score[:600] > 1, "repaid", "default")


@pytest.fixture(scope="module")
def model(rows):
    return PRLClassifier(max_rules=8, random_state=0).fit(*rows)


def test_points_follow_their_scale(model, rows):
    X, y = rows
    card, log_odds = model.scorecard(500, 20, 40), model.decision_function(X)
    points, lines = card.points(X), card.to_frame()
    assert points.dtype == np.int64
    assert np.abs(points - (500 - 40 * np.log2(20 * np.exp(log_odds)))).max() <= len(lines) / 2
    assert np.array_equal(points, lines.points[0] + model.transform(X) @ lines.points[1:])
    assert card.risk([500, 540]) == pytest.approx([1 / 21, 1 / 41])
    is_second = y == "repaid"
    usual = model.scorecard().points(X)
    assert roc_auc_score(is_second, -usual) > roc_auc_score(is_second, log_odds) - 0.003
    turned = model.scorecard(toward="default")
    assert np.ptp(turned.points(X) + usual) == 0
    assert "Fewer points make default likelier" in str(pickle.loads(pickle.dumps(turned)))


@pytest.mark.parametrize("generator", [None, Ramps()], ids=str)
def test_sql_gives_the_same_points(rows, generator):
    X, y = rows
    ramp = [column("age").ramp(20, 24)] if generator else None
    card = PRLClassifier(generator, max_rules=6, required_rules=ramp).fit(X, y).scorecard()
    with closing(sqlite3.connect(":memory:")) as database:
        X.to_sql("loans", database)
        assert pd.read_sql(card.to_sql("loans"), database).points.tolist() == list(card.points(X))
    with duckdb.connect() as database:
        database.register("loans", X.assign(job=X.job.astype(object)))
        found = database.sql(card.to_sql("loans", "duckdb", keep="age")).df()
    assert found.points.tolist() == card.points(X).tolist()


def test_max_points_gives_whole_points_and_the_risk_of_each_total(rows, tmp_path):
    X, y = rows
    fitted = PRLClassifier(max_rules=5, max_points=4, random_state=0).fit(X, y)
    fitted.save(tmp_path / "m.json")
    edited = fitted.edit(X, y, drop=[1])
    for model in (fitted, load(tmp_path / "m.json"), edited, fitted.truncate(2)):
        card = model.scorecard()
        points = card.to_frame().points[1:]
        assert 0 < points.abs().max() <= 4
        assert model.summary().to_frame().points.tolist() == points.tolist()
        risks = card.risk_table().set_index("points").risk[card.points(X)]
        np.testing.assert_allclose(risks, model.predict_proba(X)[:, 1])
        assert len(set(model.decision_function(X))) == len(set(card.points(X)))
        assert "From the total to the probability of repaid" in model.summary()


@pytest.mark.parametrize(
    ("params", "message"),
    [
        ({"max_points": 0}, "max_points must be an integer"),
        ({"max_points": 5, "margin": "soft"}, "max_points needs margin"),
        ({"max_points": 5, "generator": Ramps()}, "max_points needs rules that are 0 or 1"),
        ({"generator": Linear()}, "a scorecard needs rules or ramps"),
        ({"margin": "soft", "max_epochs": 1, "nu": 0.9}, "a scorecard needs the log-odds"),
    ],
    ids=str,
)
def test_what_has_no_points_is_refused(rows, params, message):
    with pytest.raises(ValueError, match=message):
        PRLClassifier(**params).fit(*rows).scorecard()


def test_three_classes_have_no_points(rows):
    X, y = rows[0], np.arange(600) % 3
    with pytest.raises(ValueError, match="max_points needs two classes, but y has 3"):
        PRLClassifier(max_points=3).fit(X, y)


def test_columns_that_share_a_code_give_it_once_in_python_and_in_sql():
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.integers(0, 2, (2000, 3)), columns=["late", "derogatory", "debt"])
    model = PRLClassifier().fit(X, X @ [3, 2, 1] + rng.logistic(size=2000) > 3)
    codes, rows = {"late": "R1", "derogatory": "R1", "debt": "R2"}, X.drop_duplicates()
    expected = [
        ["R1"] * (row.late | row.derogatory) + ["R2"] * row.debt for row in rows.itertuples()
    ]
    found = model.reasons(rows, toward=True, n=2, reference="best", wording=codes)
    assert [found.text[found.row == at].tolist() for at in range(len(rows))] == expected
    with closing(sqlite3.connect(":memory:")) as database:
        rows.to_sql("data", database)
        lines = database.execute(model.scorecard().to_sql(reasons=2, wording=codes))
        assert [list(filter(None, line[1:])) for line in lines] == expected
