"""What a page prints can be defended: its joint rules, its blanks and its thresholds."""

import re

import numpy as np
import pandas as pd
import pytest
import synthetic
from prl_rs import PRLClassifier, PRLRegressor
from prl_rs.generators import Ramps, Rules
from sklearn.metrics import roc_auc_score


def read(data_folder, name):
    table = pd.read_csv(data_folder / name, na_values="?")
    return table.iloc[:, :-1], table.iloc[:, -1]


@pytest.mark.parametrize("generator", [Rules(), Ramps()], ids=str)
@pytest.mark.parametrize("estimator", [PRLClassifier, PRLRegressor])
def test_a_sum_of_curves_prints_no_joint_rule(estimator, generator):
    n_false = 0
    for seed in range(10):
        X, score = synthetic.additive_score(2000, seed)
        model = estimator(generator).fit(X, score > 0 if estimator is PRLClassifier else score)
        n_false += bool(synthetic.joint_rules(model))
    assert n_false <= 1


@pytest.mark.parametrize(
    ("n_rows", "n_columns", "order"),
    [(14_000, 101, 2), (16_000, 101, 2), (3000, 10, 3), (50_000, 10, 3)],
)
def test_a_parity_is_found_however_many_rows_there_are(n_rows, n_columns, order):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(n_rows + 2000, n_columns))
    y = ((X[:, -order:] > 0).sum(axis=1) % 2 == 1) ^ (rng.random(len(X)) < 0.1)
    model = PRLClassifier().fit(X[:n_rows], y[:n_rows])
    assert roc_auc_score(y[n_rows:], model.decision_function(X[n_rows:])) > 0.87


@pytest.mark.parametrize("generator", [Rules(), Ramps()], ids=str)
def test_a_blank_or_a_new_category_scores_as_an_ordinary_value(generator):
    X, score = synthetic.additive_score(3000, seed=0)
    model = PRLRegressor(generator).fit(X, score + 2 * (X.x5 > -0.5) * (X.x6 > 0.3))
    for name in X.columns[:7]:
        blank, ordinary = (model.predict(X.assign(**{name: x})) for x in (np.nan, X[name].median()))
        assert np.abs(blank - ordinary).max() < 0.15
    new, commonest = (model.predict(X.assign(job=job)) for job in ("new", X.job.mode()[0]))
    assert np.array_equal(new, commonest)


def test_a_blank_scores_as_the_median_on_heloc(data_folder):
    X, y = read(data_folder, "tabular/heloc.csv.gz")
    model = PRLClassifier().fit(X, y)
    for name in X:
        blank, ordinary = (X.assign(**{name: x}) for x in (np.nan, X[name].quantile(0.5, "lower")))
        assert np.array_equal(model.decision_function(blank), model.decision_function(ordinary))


def test_a_house_with_a_blank_gets_an_ordinary_price(data_folder):
    X, y = read(data_folder, "regression/california_housing.csv.gz")
    X, y = X[:6000], y[:6000]
    model = PRLRegressor().fit(X, y)
    for name in X.select_dtypes("number").dropna(axis=1):
        blank, ordinary = (model.predict(X.assign(**{name: x})) for x in (np.nan, X[name].median()))
        assert np.abs(blank - ordinary).mean() < 0.05 * y.mean()


def test_missing_values_that_matter_have_their_own_lines(data_folder):
    model = PRLClassifier().fit(*read(data_folder, "tabular_more/hmeq.csv.gz"))
    texts = [str(rule) for rule in model.rules_]
    assert {"DEBTINC is missing", "VALUE is missing"} <= set(texts)
    assert not any("or missing" in str(rule) for rule in model.rules_ if len(rule.columns) == 1)


@pytest.mark.parametrize("dtype", [np.float64, np.float32])
def test_cuts_are_round_and_a_flag_has_one_line(dtype):
    rng, n = np.random.default_rng(0), 4000
    X = pd.DataFrame(
        {
            "ldl": rng.normal(4.5, 1.5, n).round(2),
            "age": rng.uniform(20, 80, n),
            "hypertension": rng.random(n) < 0.7,
            "ascites": 1 + (rng.random(n) < 0.3),
        }
    ).astype(dtype)
    score = 0.5 * X.ldl + 0.04 * X.age + X.hypertension + X.ascites + rng.logistic(size=n)
    texts = [str(rule) for rule in PRLClassifier().fit(X, score > score.median()).rules_]
    assert sorted(text for text in texts if text.startswith(("hyp", "asc"))) == [
        "ascites > 1",
        "hypertension == 0",
    ]
    cuts = [cut for text in texts for cut in re.findall(r"[\d.]+", text)]
    assert max(len(cut.replace(".", "").strip("0")) for cut in cuts) <= 2


def test_a_hundred_classes_on_a_grid_need_few_rounds():
    """Time follows the rounds and the terms, so neither may grow with the classes."""
    rng, work = np.random.default_rng(0), []
    for side in (5, 10):
        y = np.arange(side * side).repeat(12)
        X = np.column_stack([y // side, y % side]) + rng.normal(0, 0.15, (len(y), 2))
        model = PRLClassifier().fit(X, y)
        assert model.score(X, y) > 0.9
        work.append(len(model.history_) * model.history_["columns"].max() / side**2)
    assert work[1] < 2 * work[0]


@pytest.mark.parametrize("as_text", [False, True], ids=["indicators", "text"])
def test_tic_tac_toe_is_its_eight_lines(boards, as_text, request):
    X, y = boards
    if as_text:
        X = pd.from_dummies(X.rename(columns=lambda name: ":".join(name.rsplit("_", 1))), sep=":")
    model = PRLClassifier().fit(X, y)
    assert model.score(X, y) == 1
    if not as_text:
        assert len(model.rules_) <= 9
        request.applymarker(pytest.mark.xfail(strict=True, reason="one line comes in two rules"))
    assert [len(rule.columns) for rule in model.rules_] == [3] * 8


def test_mushrooms_need_few_rules(data_folder):
    X, y = read(data_folder, "tabular/mushroom.csv.gz")
    model = PRLClassifier().fit(X, y)
    assert len(model.rules_) <= 6
    assert model.score(X, y) == 1


@pytest.mark.parametrize("seed", range(4))
def test_an_outlier_gets_no_term_through_the_difference_of_two(seed):
    rng, n = np.random.default_rng(seed), 8000
    X = pd.DataFrame({"poor": rng.random(n) < 0.02, "school": rng.normal(12, 2.5, n).round()})
    y = (150 + 300 * X.poor) * rng.lognormal(-0.5, 1, n)
    y[X[:4000].query("poor").school.idxmax()] = 40_000
    model = PRLRegressor().fit(X[:4000], y[:4000])
    # The mean of its level has a share of the outlier, but no row gets most of it.
    assert model.predict(X[4000:]).max() < 4000


def test_one_true_interaction_brings_no_false_ones_onto_a_full_page():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(30_000, 12))
    x = X.T
    score = x[0] + x[1] * x[2] + np.sin(2 * x[3]) - abs(x[4]) + 0.4 * (x[5] + x[6] - x[7])
    model = PRLClassifier().fit(X, score + rng.logistic(size=len(X)) > 0)
    assert {tuple(rule.columns) for rule in model.rules_ if len(rule.columns) > 1} == {(1, 2)}


@pytest.mark.parametrize("seed", range(4))
def test_true_steps_and_a_band_around_the_base_need_no_idle_column(seed):
    rng = np.random.default_rng(seed)
    X = rng.uniform(-2, 2, (3000, 5))
    y = 1.0 * (X[:, 0] > 0.3) + 0.5 * (np.abs(X[:, 1]) < 0.8) + rng.normal(size=3000)
    assert sorted(tuple(rule.columns) for rule in PRLRegressor().fit(X, y).rules_) == [(0,), (1,)]


@pytest.mark.parametrize(("name", "least"), [("magic", 0.815), ("spambase", 0.94)])
def test_five_lines_stand_in_for_those_that_were_cut(data_folder, name, least):
    X, y = read(data_folder, f"tabular/{name}.csv.gz")
    rows = np.random.default_rng(0).permutation(len(y))
    train, test = rows[:3000], rows[3000:]
    model = PRLClassifier(max_rules=5).fit(X.iloc[train], y[train])
    assert roc_auc_score(y[test], model.decision_function(X.iloc[test])) > least


def test_the_printed_base_has_the_commonest_category_even_if_another_band_is_larger():
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"job": rng.choice(list("abc"), 2000, p=[0.4, 0.3, 0.3])})
    y = 2.0 * (X.job != "a") + rng.normal(size=2000)
    model = PRLRegressor(max_rules=1).fit(X, y)
    bands = model.effects().query("column == 'job'").set_index("band").weight
    assert bands.to_dict() == pytest.approx({"a or any other": 0, "b, c": 2}, abs=0.15)
