"""The default fit invents nothing, pads nothing, misses no sure pattern, and repeats itself."""

import itertools

import numpy as np
import pandas as pd
import pytest
import synthetic
from prl_rs import PRLClassifier, PRLRanker, PRLRegressor
from prl_rs.generators import Ramps
from scipy.special import expit
from sklearn.datasets import make_blobs
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import TimeSeriesSplit


def short_of_it(*values, reason):
    """A case whose right value the fit does not reach yet."""
    return pytest.param(*values, marks=pytest.mark.xfail(strict=True, reason=reason))


def texts(model):
    return [str(rule) for rule in model.rules_]


@pytest.mark.parametrize("table", synthetic.NOISE)
def test_coin_flips_get_no_rule(table):
    models = [PRLClassifier().fit(*synthetic.coin_flips(table, seed)) for seed in range(10)]
    assert sum(not model.rules_ for model in models) >= 9


def test_random_rankings_and_numbers_get_no_rule():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(500, 8))
    assert not PRLRanker().fit(X, rng.random((500, 4)).argsort() + 1).rules_
    assert not PRLRegressor().fit(X, rng.lognormal(size=500)).rules_


@pytest.mark.parametrize("n_rows", [40, 280, 2000])
def test_one_true_condition_is_one_rule(n_rows):
    plans = pd.DataFrame({"plan": np.resize(list("abcdefg"), n_rows)})
    assert len(PRLClassifier().fit(plans, plans.plan == "a").rules_) == 1
    x = np.resize(np.arange(40), (n_rows, 1))
    assert texts(PRLClassifier().fit(x, x[:, 0] > 19)) in (["x0 > 19"], ["x0 <= 19"])


def test_one_true_condition_on_ordered_categories_is_one_rule():
    grades = ["low", "poor", "fair", "good", "high", "top"]
    drawn = np.random.default_rng(0).choice(grades, 800)
    X = pd.DataFrame({"grade": pd.Categorical(drawn, grades, ordered=True)})
    is_good = (X.grade > "fair").to_numpy()
    assert len(PRLClassifier().fit(X, is_good).rules_) == 1
    assert len(PRLRanker().fit(X, np.where(is_good[:, None], [1, 2, 3], [3, 1, 2])).rules_) == 1


@pytest.mark.parametrize("seed", range(4))
def test_a_true_rule_survives_among_slow_columns(seed):
    rng, n = np.random.default_rng(seed), 6000
    X = np.column_stack([rng.normal(size=n), rng.normal(size=(n, 5)).cumsum(axis=0)])
    mood = 2 * rng.normal(size=n // 100).repeat(100)
    y = 1.5 * np.sign(X[:, 0]) + mood + rng.logistic(size=n) > 0
    model = PRLClassifier(cv=TimeSeriesSplit(5)).fit(X[:3000], y[:3000])
    assert roc_auc_score(y[3000:], model.decision_function(X[3000:])) > 0.65


@pytest.mark.parametrize("n_rules", [2, 3, 4, 5])
def test_true_rules_without_noise_are_found_exactly(n_rules):
    X, y = synthetic.clean_rules(n_rules, 3000, seed=0)
    model = PRLClassifier().fit(X, y)
    assert len(model.rules_) == n_rules
    assert model.score(X, y) > 0.997


@pytest.mark.parametrize("seed", range(3))
def test_three_true_rules_with_noise_are_not_padded(seed):
    assert 3 <= len(PRLClassifier().fit(*synthetic.noisy_rules(3, 10_000, seed)).rules_) <= 5


@pytest.mark.parametrize("seed", range(1, 4))
@pytest.mark.parametrize("estimator", [PRLClassifier, PRLRegressor])
def test_a_long_table_shows_two_columns_that_act_only_together(estimator, seed):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(20_000, 60))
    exactly_one = (X[:, 1] > 0) ^ (X[:, 2] > 0)
    score = 2 * X[:, 0] + X[:, 3] + 1.5 * exactly_one + rng.logistic(size=len(X))
    model = estimator().fit(X, score > 0 if estimator is PRLClassifier else score)
    assert any({1, 2} <= set(rule.columns) for rule in model.rules_)


def test_no_two_rules_on_adult_are_twins(data_folder):
    table = pd.read_csv(data_folder / "tabular" / "adult.csv.gz", na_values="?")
    X, y = table.iloc[:, :-1], table.iloc[:, -1]
    model = PRLClassifier().fit(X, y)
    correlations = np.corrcoef(model.transform(X).T)
    for (a, one), (b, other) in itertools.combinations(enumerate(model.rules_), 2):
        # The steps of one column nest, and are read as its bands.
        are_bands = len({*one.columns, *other.columns}) == 1 and str(one) != str(other)
        assert are_bands or abs(correlations[a, b]) < 0.91


def test_separated_classes_lose_nothing_to_shortening():
    errors = []
    for seed in range(2):
        X, y = make_blobs(6000, 20, centers=10, cluster_std=3.0, random_state=seed)
        models = [PRLClassifier(alpha=alpha).fit(X[:1000], y[:1000]) for alpha in ("auto", 1e-3)]
        errors.append([1 - model.score(X[1000:], y[1000:]) for model in models])
    chosen, fixed = np.mean(errors, axis=0)
    assert chosen < fixed + 0.003


@pytest.mark.parametrize(("n_rows", "n_flagged"), [(20_000, 25), (400_000, 120)])
def test_a_rare_sure_flag_is_found_beside_a_smooth_effect(n_rows, n_flagged):
    rng = np.random.default_rng(0)
    X = np.column_stack([rng.normal(size=(n_rows, 3)), np.arange(n_rows) < n_flagged])
    y = (rng.random(n_rows) < expit(X[:, 0] + 0.5 * X[:, 1] - 2)) | (X[:, 3] == 1)
    assert PRLClassifier().fit(X, y).predict(X[:n_flagged]).mean() > 0.9


def test_twenty_sure_codes_among_thousands_are_found():
    rng = np.random.default_rng(0)
    code, x = rng.integers(0, 5000, 200_000), rng.normal(size=200_000)
    X = pd.DataFrame({"code": pd.Categorical(code), "x": x})
    is_sure = code % 250 == 7
    y = (rng.random(200_000) < expit(x - 2)) | is_sure
    assert PRLClassifier().fit(X, y).predict(X[is_sure]).mean() > 0.9


def test_signal_that_rules_cannot_list_gets_a_warning(request):
    rng = np.random.default_rng(0)
    code = rng.integers(0, 2000, 50_000)
    X = pd.DataFrame({"postcode": pd.Categorical(code)})
    y = rng.random(50_000) < expit(1.5 * rng.normal(size=2000)[code])
    with pytest.warns(UserWarning, match="postcode") as caught:
        model = PRLClassifier().fit(X, y)
    assert len(caught) == 1
    reason = "AUC 0.59: the curve takes the common levels, not the extreme ones"
    area = roc_auc_score(y, model.decision_function(X))
    assert area > 0.55
    request.applymarker(pytest.mark.xfail(strict=True, reason=reason))
    assert area > 0.6


def test_a_cut_lies_between_values_unless_they_are_whole():
    dose = pd.DataFrame({"dose": np.resize([0.1, 0.2, 0.3, 0.4, 0.5], 200)})
    model = PRLClassifier().fit(dose, dose.dose > 0.3)
    assert texts(model) in (["dose <= 0.35"], ["dose > 0.35"])
    assert np.array_equal(model.predict(dose.astype(np.float32)), dose.dose > 0.3)
    visits = pd.DataFrame({"visits": np.resize(np.arange(12), 200)})
    assert texts(PRLClassifier().fit(visits, visits.visits > 8)) in (
        ["visits <= 8"],
        ["visits > 8"],
    )


@pytest.fixture(scope="module")
def smooth_risks():
    """No short list of rules is true here, so that many are about equally good."""
    rng, n = np.random.default_rng(0), 2000
    X = pd.DataFrame(rng.normal(size=(n, 6)).round(2)).add_prefix("x")
    X["job"] = rng.choice(list("abcdefgh"), n)
    effect = X.job.map(dict(zip("abcdefgh", rng.normal(size=8), strict=True)))
    risks = expit(X.x0 - 0.7 * X.x1 + 0.6 * X.x2 * X.x3 + 0.5 * effect)
    y = rng.random(n) < risks
    return X, y, risks, PRLClassifier(random_state=0).fit(X, y)


def test_every_seed_gives_the_same_rules(smooth_risks):
    X, y, _, model = smooth_risks
    assert texts(PRLClassifier(random_state=1).fit(X, y)) == texts(model)


@pytest.mark.parametrize("change", ["reversed columns", "renamed categories"])
def test_a_change_that_means_nothing_leaves_the_model(smooth_risks, change):
    X, y, _, model = smooth_risks
    if change == "reversed columns":
        changed = X.iloc[:, ::-1]
    else:
        changed = X.assign(job=X.job.map(dict(zip("abcdefgh", "zyxwvuts", strict=True))))
    other = PRLClassifier().fit(changed, y)
    assert np.abs(other.predict_proba(changed) - model.predict_proba(X)).mean() < 1e-4


@pytest.mark.xfail(strict=True, reason="3.9 points: other joint rules stand in for the product")
def test_one_row_fewer_moves_smooth_risks_by_under_a_point(smooth_risks):
    X, y, _, model = smooth_risks
    after = PRLClassifier().fit(X[1:], y[1:]).predict_proba(X)
    assert np.abs(after - model.predict_proba(X)).mean() < 0.01


@pytest.mark.parametrize(
    ("params", "seed"),
    [
        short_of_it({}, 0, reason="1.1 points: a near tie sends several steps elsewhere"),
        ({}, 1),
        ({}, 2),
        ({"generator": Ramps()}, 0),
        ({"max_rules": None}, 0),
    ],
    ids=str,
)
def test_one_row_fewer_moves_a_probability_by_under_a_point(params, seed):
    X, y = synthetic.additive(2000, seed)
    before = PRLClassifier(**params).fit(X, y).predict_proba(X)
    fits = (PRLClassifier(**params).fit(X.drop(row), np.delete(y, row)) for row in range(3))
    assert np.mean([np.abs(fit.predict_proba(X) - before).mean() for fit in fits]) < 0.01
