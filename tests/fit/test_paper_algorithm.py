"""Algorithm 2 and the random generators."""

import numpy as np
import pytest
from prl_rs import PRLClassifier, datasets
from prl_rs.generators import DecisionPaths, Linear, Polynomial, Rules
from prl_rs.solvers import FictitiousPlay
from reference import full_game, lp_value, products
from sklearn.ensemble import ExtraTreesClassifier, GradientBoostingClassifier
from sklearn.model_selection import StratifiedKFold, cross_val_score, train_test_split
from sklearn.tree import DecisionTreeClassifier

QUICK = FictitiousPlay(5000, 4)
pytestmark = pytest.mark.filterwarnings("ignore:the classes were not separated")


def test_the_paper_finds_the_eight_lines(boards):
    X, X_test, y, y_test = train_test_split(*boards, test_size=0.3, random_state=0)
    model = PRLClassifier.paper(Polynomial(3), max_epochs=150, random_state=0).fit(X, y)
    assert model.score(X_test, y_test) == 1
    for rule in model.rules_[:8]:
        assert str(rule).count("_x") == 3
        assert rule.precision == 1
        assert rule.support > 0.06


def test_the_paper_settings():
    params = PRLClassifier.paper().get_params()
    expected = {"margin": "hard", "search": "random", "budget": 500, "dynamic_budget": True}
    expected |= {"max_epochs": 1000, "solver__n_iter": 100_000, "solver__restarts": 8}
    assert {key: params[key] for key in expected} == expected


def test_breast_cancer(data_folder):
    X, y = datasets.fetch_breast_cancer_wisconsin(data_home=data_folder, return_X_y=True)
    model = PRLClassifier.paper(Rules(2, ("<=", ">=")), max_epochs=30, random_state=0)
    folds = StratifiedKFold(5, shuffle=True, random_state=0)
    assert cross_val_score(model, X, y, cv=folds).mean() >= 0.94


@pytest.mark.parametrize("dynamic", [True, False])
def test_theorem_2_the_exact_value_never_falls(boards, dynamic):
    params = {"solver": "auto", "budget": 500, "dynamic_budget": dynamic, "max_epochs": 15}
    history = PRLClassifier.paper(Polynomial(3), **params, random_state=0).fit(*boards).history_
    assert np.diff(history["value"]).min() > -1e-12
    assert history["value"][0] + 0.01 < history["value"][-1] <= 2 / 17 + 1e-12
    kept = history["columns_used"][:-1] if dynamic else 0
    assert (history["columns"][1:] == 500 + kept).all()


def test_running_out_of_columns_ends_the_fit_without_duplicates():
    X = np.array([[1, 0, 0, 1], [0, 1, 0, 0], [1, 1, 0, 1], [0, 0, 0, 0]])
    y = np.array([0, 1, 0, 1])
    model = PRLClassifier.paper(Linear(), solver="auto", random_state=0).fit(X, y)
    # x0 = x3 occurs with one class, x1 and the bias with both, and x2 is all zero.
    assert (model.stop_reason_, model.history_["columns"].tolist()) == ("exhausted", [5])
    assert model.value_ == pytest.approx(lp_value(full_game([*X.T, np.ones(4)], y)[0]))


def test_a_full_fixed_budget_ends_the_fit():
    model = PRLClassifier.paper(Linear(), budget=1, dynamic_budget=False, random_state=0)
    assert model.fit(np.eye(2), [0, 1]).stop_reason_ == "budget"


def test_the_model_has_the_margin_that_the_game_reports():
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(15, 4)), np.arange(15) % 3
    model = PRLClassifier.paper(Polynomial(3), solver=QUICK, max_epochs=5, random_state=0).fit(X, y)
    scores = model.decision_function(X)
    margins = scores[np.arange(15), y][:, None] - scores + 1e9 * np.eye(3)[y]
    assert margins.min() == pytest.approx(model.bounds_[0], abs=1e-9)
    assert model.bounds_[0] <= lp_value(full_game([*products(X.T, 3), np.ones(15)], y)[0])


@pytest.mark.parametrize("relation", ["<=", ">=", "=="])
def test_random_rules_use_only_the_chosen_relation(relation):
    rng = np.random.default_rng(0)
    X, y = rng.integers(0, 5, (40, 6)), rng.integers(0, 2, 40)
    model = PRLClassifier.paper(Rules(2, (relation,)), solver=QUICK, max_epochs=3, random_state=0)
    tests = [str(rule).split(" and ") for rule in model.fit(X, y).rules_]
    assert max(map(len, tests)) == 2
    assert {test.split()[1] for rule in tests for test in rule} == {relation}


@pytest.mark.parametrize("search", ["random", "guided"])
@pytest.mark.parametrize(
    "forest",
    [
        DecisionTreeClassifier(random_state=0),
        ExtraTreesClassifier(4, random_state=0),
        GradientBoostingClassifier(n_estimators=9, random_state=0),
    ],
    ids=str,
)
def test_a_path_covers_exactly_the_rows_of_its_leaf(forest, search):
    rng = np.random.default_rng(0)
    # The first column is finer than the float32 that trees compare.
    X = np.c_[1 + rng.integers(0, 60, 300) * 3e-8, rng.normal(size=(300, 2))]
    y = (X[:, 0] > 1 + 9e-7) ^ (X[:, 1] > 0) ^ (rng.random(300) < 0.1)
    if not isinstance(forest, GradientBoostingClassifier):
        X[rng.random(300) < 0.2, 1] = np.nan
    leaves = forest.fit(X, y).apply(X).reshape(300, -1)
    covers = {tuple(tree == leaf) for tree in leaves.T for leaf in np.unique(tree)}
    params = {"margin": "smooth", "alpha": 1e-3, "search": search, "random_state": 0}
    found = PRLClassifier(DecisionPaths(forest), **params).fit(X, y).transform(X)
    assert found.shape[1] > 5
    assert {tuple(rule == 1) for rule in found.T} <= covers


def test_truncate_keeps_the_strongest_rules_and_leaves_the_original(boards):
    model = PRLClassifier.paper(Polynomial(3), solver=QUICK, max_epochs=3, random_state=0)
    X, y = boards
    strengths = [np.ptp(rule.weights) for rule in model.fit(X, y).rules_]
    assert np.diff(strengths).max() < 1e-9
    short = model.truncate(3)
    leads = [rule.weights[1] - rule.weights[0] for rule in model.rules_[:3]]
    expected = model.transform(X)[:, :3] @ leads + np.diff(model.intercept_)
    assert short.decision_function(X) == pytest.approx(expected)
    assert len(model.rules_) == len(strengths) > 3
