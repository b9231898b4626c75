"""The flags of `fit` that say what to predict, how to validate, and what is known of columns."""

import re

import databases
import numpy as np
import pandas as pd
import pytest
from command_line import cli, fit, predicted, table  # noqa: F401
from prl_rs import PRLClassifier, PRLRegressor, load
from prl_rs._cli import holdout
from prl_rs._cli.data import Dataset
from sklearn import metrics


def figures(report, start):
    (line,) = (line for line in report.splitlines() if line.startswith(start))
    return [float(x.replace(",", "")) for x in re.findall(r"-?\d[\d,]*\.?\d*(?:e.\d+)?", line)]


def held_out(y, has_classes):
    return holdout.rows(
        Dataset(None, np.asarray(y), np.ones(len(y))),
        0.25,
        0,
        np.asarray(y) if has_classes else None,
    )


def in_sql(cli, frame):
    return databases.predictions(cli("show", "m.json", "--sql", "duckdb"), frame, "duckdb")


@pytest.fixture
def policies():
    rng, n = np.random.default_rng(0), 800
    frame = pd.DataFrame(
        {
            "age": rng.integers(18, 80, n),
            "area": rng.choice(list("ABC"), n),
            "years": rng.uniform(0.2, 3, n).round(2),
        }
    )
    rate = np.interp(frame.age, [20, 50], [4, 1]) * np.where(frame.area == "C", 2, 1)
    return frame.assign(y=rng.poisson(rate * frame.years))


def test_the_scores_of_classes_are_those_of_the_held_out_rows(cli, table):
    table.to_csv("d.csv", index=False)
    report = fit(cli, "d.csv")
    X, y, held = table.drop(columns="y"), table.y, held_out(table.y, True)
    trial = PRLClassifier(max_rules=6, random_state=0).fit(X, y, ~held * 1.0)
    chances = trial.predict_proba(X[held])[:, 1]
    shares = np.full(held.sum(), (y[held] == "good").mean())
    expected = [
        metrics.roc_auc_score(y[held], chances),
        metrics.log_loss(y[held], chances),
        metrics.log_loss(y[held], shares),
    ]
    found = figures(report, "Held-out AUC") + figures(report, "Held-out log loss")
    assert found == pytest.approx(expected, abs=6e-4)
    accuracy = figures(report, "Held-out accuracy")[0]
    assert accuracy == pytest.approx(100 * trial.score(X[held], y[held]), abs=0.06)


def test_other_margins_and_more_classes_have_an_auc(cli, table):
    table.assign(y=np.digitize(table.age, [30, 60])).to_csv("d.csv", index=False)
    assert figures(fit(cli, "d.csv"), "Held-out AUC")[0] > 0.95
    report = fit(cli, "d.csv", "--margin", "soft", "--max-rules", 0, "--degree", 1)
    assert len(figures(report, "Held-out AUC")) == 1


def test_a_regression_goes_from_a_file_to_the_same_numbers_in_sql(cli, policies):
    policies.to_csv("d.csv", index=False)
    report = fit(cli, "d.csv", "--task", "regression")
    X, y, held = policies.drop(columns="y"), policies.y, held_out(policies.y, False)
    trial = PRLRegressor(max_rules=6, random_state=0).fit(X, y, ~held * 1.0)
    (r2, n_rows), (root, _) = figures(report, "Held-out R²"), figures(report, "Held-out RMSE")
    assert (r2, n_rows) == (pytest.approx(trial.score(X[held], y[held]), abs=6e-4), 200)
    errors = trial.predict(X[held]) - y[held]
    assert root == pytest.approx(np.sqrt((errors**2).mean()), rel=1e-3)
    assert figures(report, "Held-out mean abs")[0] == pytest.approx(abs(errors).mean(), rel=1e-3)
    assert "falling" in report
    out = predicted(cli, "d.csv", "--reasons")
    assert out.prediction.to_numpy() == pytest.approx(load("m.json").predict(X), rel=1e-12)
    assert in_sql(cli, X) == pytest.approx(out.prediction, rel=1e-12)
    assert out.reason_1.str.contains("ramp").any()
    assert "needs a classifier" in cli("predict", "m.json", "d.csv", "--probabilities", fails=True)


def test_an_exposure_is_remembered_by_predict_and_by_sql(cli, policies):
    policies.to_csv("d.csv", index=False)
    report = fit(cli, "d.csv", "--loss", "poisson", "--exposure", "years")
    own, _, plain = figures(report, "Held-out Poisson deviance")
    held = policies[held_out(policies.y, False)]
    one_rate = held.years * held.y.sum() / held.years.sum()
    assert own < plain == pytest.approx(metrics.mean_poisson_deviance(held.y, one_rate), rel=1e-3)
    expected = load("m.json").predict(policies[["age", "area"]], offset=np.log(policies.years))
    assert expected.sum() == pytest.approx(policies.y.sum(), rel=0.01)
    assert predicted(cli, "d.csv").prediction.to_numpy() == pytest.approx(expected)
    assert in_sql(cli, policies) == pytest.approx(expected)
    rates = predicted(cli, "d.csv", "--no-offset").prediction
    assert (rates * policies.years).to_numpy() == pytest.approx(expected)

    policies.assign(twice=2 * policies.years, years=0).to_csv("new.csv", index=False)
    doubled = predicted(cli, "new.csv", "--exposure", "twice").prediction
    assert doubled.to_numpy() == pytest.approx(2 * expected)
    assert "above 0, but line 2 has 0" in cli("predict", "m.json", "new.csv", fails=True)


def test_an_offset_for_classes(cli, table):
    table = table.assign(prior=np.linspace(-2, 2, len(table)))
    table.to_csv("d.csv", index=False)
    fit(cli, "d.csv", "--offset", "prior")
    model, X = load("m.json"), table.drop(columns=["y", "prior"])
    chances = predicted(cli, "d.csv", "--probabilities").probability_good
    assert chances.to_numpy() == pytest.approx(model.predict_proba(X, offset=table.prior)[:, 1])
    assert in_sql(cli, table).tolist() == model.predict(X, offset=table.prior).tolist()
    PRLClassifier(alpha=0.1).fit(X, table.y, offset=table.prior).save("m.json")
    assert "--offset" in cli("predict", "m.json", "d.csv", fails=True)
    assert len(predicted(cli, "d.csv", "--offset", "prior")) == len(table)


@pytest.mark.parametrize(
    ("flags", "params", "score"),
    [
        (["--quantile", 0.9], {"loss": "quantile", "quantile": 0.9}, "pinball loss"),
        (["--loss", "tweedie", "--power", 1.2], {"loss": "tweedie", "power": 1.2}, "Tweedie"),
        (["--loss", "huber", "--cv", 3], {"loss": "huber", "cv": 3}, "R²"),
    ],
)
def test_each_loss_has_its_score(cli, policies, flags, params, score):
    policies[:300].to_csv("d.csv", index=False)
    assert fit(cli, "d.csv", *flags).startswith(f"Held-out {score}")
    assert params.items() <= load("m.json").get_params().items()


def test_measurements_as_a_target(cli, policies):
    policies.assign(y=policies.age + policies.years).to_csv("d.csv", index=False)
    assert "R²" in fit(cli, "d.csv", "--holdout", 0.5)
    policies.assign(y=1000 + policies.index).to_csv("d.csv", index=False)
    assert "--task regression" in fit(cli, "d.csv", fails=True)
    policies[:90].assign(y=1000 + 50 * (policies.index[:90] % 30)).to_csv("d.csv", index=False)
    assert "--task regression" in fit(cli, "d.csv", fails=True)
    fit(cli, "d.csv", "--max-epochs", 1, "--task", "classification")
    assert cli.said.count("look like measurements") == cli.said.count("--task regression") == 1


def test_recurring_codes_with_fractions_may_be_classes(cli, policies):
    policies.assign(y=250 + (policies.age % 25) / 100).to_csv("d.csv", index=False)
    assert "pass --task regression" in fit(cli, "d.csv", fails=True)
    assert "Held-out accuracy" in fit(cli, "d.csv", "--max-epochs", 1, "--task", "classification")
    assert "250.01" in load("m.json").classes_


def test_california_goes_from_its_file_to_the_same_numbers_in_sql(cli, data_folder):
    path = data_folder / "regression/california_housing.csv.gz"
    flags = ["--target", "median_house_value", "--task", "regression", "--holdout", 0, "--quiet"]
    report = cli("fit", path, *flags, "--output", "m.json")
    assert "ramp(median_income: " in cli("show", "m.json", "--by", "rule")
    assert cli("show", "m.json") in report
    houses, found = pd.read_csv(path, na_values="?"), predicted(cli, path).prediction
    assert metrics.r2_score(houses.median_house_value, found) > 0.75
    for dialect in ("sqlite", "duckdb"):
        query = cli("export", "m.json", "--dialect", dialect)
        np.testing.assert_allclose(databases.predictions(query, houses, dialect), found, rtol=1e-10)


def test_groups_are_held_out_whole(cli):
    rng = np.random.default_rng(0)
    patients = pd.DataFrame(rng.normal(size=(60, 3)).round(3), columns=list("abc"))
    patients = patients.assign(y=rng.integers(2, size=60), id=[f"p{k}" for k in range(60)])
    visits = patients.loc[patients.index.repeat(10)]
    visits.assign(noise=rng.normal(size=600)).to_csv("d.csv", index=False)
    report = fit(cli, "d.csv", "--group", "id")
    assert "on 150 rows of 15 other groups" in report
    assert "id" not in load("m.json").feature_names_in_
    grouped = load("m.json").validation_["loss"]
    fit(cli, "d.csv", "--drop", "id")
    assert load("m.json").validation_["loss"] < grouped - 0.1


def test_time_holds_out_the_future(cli):
    days = np.random.default_rng(0).permutation(np.arange(100).repeat(4))
    x = np.arange(400) % 2
    when = pd.Timestamp("2020-01-01") + pd.to_timedelta(days, "D")
    frame = pd.DataFrame({"day": when, "x": x, "y": x ^ (days >= 75)})
    frame.to_csv("d.csv", index=False)
    assert "accuracy 0.0% on the latest 100 rows" in fit(cli, "d.csv", "--time", "day")
    assert load("m.json").feature_names_in_.tolist() == ["x"]
    splits = holdout.forward_splits(days, days < 75, None)
    assert len(splits) == 5
    assert all(
        days[past].max() < days[next].min() <= days[next].max() < 75 for past, next in splits
    )


def test_a_table_of_counts(cli):
    rows = [(band, y, 900 if y == band % 2 else 100) for band in range(4) for y in (0, 1)]
    pd.DataFrame(rows, columns=["band", "y", "n"]).to_csv("d.csv", index=False)
    flags = ["--weight", "n", "--weight-kind", "count", "--holdout", 0]
    fit(cli, "d.csv", "--categorical", "band", *flags)
    assert load("m.json").weight_kind == "count"
    chances = predicted(cli, "d.csv", "--probabilities").probability_1
    assert chances[::2].tolist() == pytest.approx([0.1, 0.9] * 2, abs=0.02)


def test_what_is_known_of_the_columns(cli):
    rng, n = np.random.default_rng(0), 1200
    levels = ["low", "mid, or so", "high", "top"]
    rank = rng.integers(4, size=n)
    months = np.where(rng.random(n) < 0.2, -7, rng.integers(0, 60, n))
    frame = pd.DataFrame({"grade": np.array(levels)[rank], "months": months})
    frame["owner"] = rng.random(n) < 0.5
    score = 3 * (rank >= 2) + 3 * (months > 30) + 6 * (months == -7) - 2 * frame.owner - 2
    frame.assign(y=score + rng.logistic(size=n) > 0).to_csv("d.csv", index=False)
    flags = ["--ordered", 'grade=low,"mid, or so",high,top', "--interactions", "none"]
    flags += ["--monotonic", "grade=up", "--monotonic", "months=up", "--monotonic", "owner=down"]
    report = fit(cli, "d.csv", *flags, "--special-values", "-9,-7")
    model = load("m.json")
    assert re.search(r"grade (>= high|<= .?mid)", cli("show", "m.json", "--by", "rule"))
    special, least = model.decision_function(
        {"grade": ["low"] * 2, "months": [-7, 0], "owner": [0, 0]}
    )
    assert special > least + 2
    assert model.monotonic_cst == {"grade": 1, "months": 1, "owner": -1}
    assert all(len(rule.columns) == 1 for rule in model.rules_)
    labels = predicted(cli, "d.csv").prediction.astype(str).tolist()
    assert labels == in_sql(cli, frame).tolist() == model.predict(frame).tolist()
    assert fit(cli, "d.csv", *flags, "--special-values", "months=-7,-9") == report
    fit(cli, "d.csv", "--interactions", "grade,owner", "--generator", "ramps")
    assert all(r.columns == [1] or 1 not in r.columns for r in load("m.json").rules_)


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        (["--task", "classification", "--loss", "huber"], "--loss does not apply"),
        (["--task", "regression", "--margin", "hard"], "--margin does not apply"),
        (["--loss", "huber", "--quantile", 0.9], "only to --loss quantile"),
        (["--loss", "huber", "--exposure", "age"], "--exposure needs"),
        (["--task", "regression"], "line 2 has"),
        (["--offset", "income"], "the offset 'income' is missing in line"),
        (["--ordered", "job=clerk,nurse"], "does not list"),
        (["--monotonic", "job=up"], "--ordered"),
        (["--monotonic", "size=up"], "--monotonic names 'size'"),
        (["--monotonic", "age=up", "--drop", "age"], "not a feature"),
        (["--special-values", "job=1"], "--special-values needs numbers"),
        (["--time", "job"], "should hold dates"),
        (["--group", "job"], "the group 'job' is missing"),
    ],
)
def test_flags_that_do_not_suit(cli, table, flags, cause):
    table.to_csv("d.csv", index=False)
    assert cause in fit(cli, "d.csv", *flags, fails=True)


def test_the_demo_shows_a_regression(cli):
    shown = cli("demo")
    assert "Test accuracy 100.0%" in shown
    assert "  rising" in shown
    assert figures(shown, "Test R²")[0] > 0.25
