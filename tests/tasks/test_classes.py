"""The default estimator."""

import numpy as np
import pytest
from prl_rs import PRLClassifier
from prl_rs.generators import DecisionPaths, Linear, Polynomial, Rules
from reference import run_text
from scipy.optimize import minimize
from scipy.special import expit, logsumexp
from sklearn.calibration import CalibratedClassifierCV
from sklearn.datasets import load_iris, make_classification
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks


@parametrize_with_checks([PRLClassifier()])
def test_scikit_learn_checks(estimator, check):
    check(estimator)


def test_in_a_pipeline_a_grid_search_and_a_calibrator():
    X, y = load_iris(return_X_y=True)
    pipeline = make_pipeline(StandardScaler(), PRLClassifier(Rules(), random_state=0))
    search = GridSearchCV(pipeline, {"prlclassifier__generator__degree": [1, 2]}, cv=3).fit(X, y)
    assert search.best_score_ > 0.92
    assert CalibratedClassifierCV(PRLClassifier(random_state=0), cv=2).fit(X, y).score(X, y) > 0.92


def test_the_weights_solve_the_stated_problem():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(300, 5)) * [1, 100, 0.01, 1, 1] + [0, 1e4, 0, 0, 0]
    Z = (X - X.mean(axis=0)) / (2 * X.std(axis=0))
    y = rng.random(300) < expit(Z @ [3, -2, 2, 0, 0])

    def objective(v):
        w = v[1:6] - v[6:]
        s = v[0] + Z @ w
        return np.mean(logsumexp([0 * s, s], axis=0) - y * s) + 0.01 * (v[1:].sum() + 1.5 * w @ w)

    best = minimize(objective, np.zeros(11), bounds=[(None, None)] + [(0, None)] * 10, tol=1e-13)
    model = PRLClassifier(Linear(), alpha=0.01, tol=1e-9).fit(X, y)
    expected = best.x[0] + Z @ (best.x[1:6] - best.x[6:])
    assert model.decision_function(X) == pytest.approx(expected, abs=2e-3)
    null = -y.mean() * np.log(y.mean()) - (1 - y.mean()) * np.log(1 - y.mean())
    assert model.bounds_[0] - 1e-7 <= null - best.fun <= model.bounds_[1] + 1e-7


@pytest.mark.parametrize(("n_rows", "error"), [(4000, 0.04), (300_000, 0.01)])
def test_probabilities_are_calibrated(n_rows, error):
    rng = np.random.default_rng(0)
    X = rng.random((n_rows + 5000, 4))
    truth = expit(2.5 * (X[:, 0] > 0.5) * (X[:, 1] > 0.3) - 1.5 * (X[:, 2] > 0.6) - 1)
    y = rng.random(len(X)) < truth
    model = PRLClassifier(random_state=0).fit(X[5000:], y[5000:])
    p = model.predict_proba(X[:5000])
    assert np.abs(p[:, 1] - truth[:5000]).mean() < error
    assert np.array_equal(model.classes_[p.argmax(axis=1)], model.predict(X[:5000]))


def test_noise_gets_few_rules_and_modest_probabilities():
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(1000, 10)), rng.integers(0, 2, 1000)
    model = PRLClassifier(random_state=0).fit(X[:500], y[:500])
    assert np.abs(model.predict_proba(X[500:]) - 0.5).mean() < 0.05


def test_other_margins_have_no_probabilities():
    assert not any(hasattr(PRLClassifier(margin=m), "predict_proba") for m in ("hard", "soft"))


@pytest.mark.parametrize(("cap", "degree", "n_classes"), [(1, 1, 2), (4, 2, 2), (7, 3, 4)])
def test_caps_hold(cap, degree, n_classes):
    X, y = make_classification(600, n_informative=6, n_classes=n_classes, random_state=0)
    model = PRLClassifier(Rules(degree), max_rules=cap, random_state=0).fit(X, y)
    assert len({str(rule) for rule in model.rules_}) == len(model.rules_) == cap
    assert max(str(rule).count("<") + str(rule).count(">") for rule in model.rules_) <= degree


@pytest.mark.parametrize("search", ["guided", "random"])
@pytest.mark.parametrize(
    "generator", [Rules(2), Linear(), DecisionPaths(), [Polynomial(2), Linear()]], ids=str
)
def test_every_generator_learns(generator, search):
    X, y = load_iris(return_X_y=True)
    model = PRLClassifier(generator, search=search, random_state=0).fit(X[::2], y[::2])
    assert model.score(X[1::2], y[1::2]) > 0.88


@pytest.mark.parametrize("dtype", [np.float64, np.float32])
@pytest.mark.parametrize("scale", [1e-30, 1e-3, 1, 1e25])
def test_the_printed_rule_is_the_model_and_is_as_short_as_it_can_be(scale, dtype):
    X, y = make_classification(300, 5, random_state=0)
    X = (X * scale).astype(dtype)
    model = PRLClassifier(random_state=0).fit(X, y)
    for rule, fired in zip(model.rules_, model.transform(X).T, strict=True):
        assert run_text(rule, X) == fired.tolist()
        assert 0 < fired.mean() == pytest.approx(rule.support)
        tests = str(rule).split(" and ")
        for k, test in enumerate(tests):
            assert (
                run_text(" and ".join(["True", *tests[:k], *tests[k + 1 :]]), X) != fired.tolist()
            )
            if len(test.split()) == 3 and dtype == np.float64:
                name, _, threshold = test.split()
                x, digits = (
                    X[:, int(name[1:])],
                    len(f"{float(threshold):e}".split("e")[0].strip("-0")) - 1,
                )
                shorter = float(f"{float(threshold):.{max(digits - 2, 0)}e}")
                assert digits <= 1 or ((x <= shorter) != (x <= float(threshold))).any()


def test_weights_equal_repeats_and_row_order_does_not_matter(loans):
    X, score = loans
    weights = np.random.default_rng(0).integers(0, 3, len(X))
    rows = np.random.default_rng(1).permutation(np.repeat(np.arange(len(X)), weights))
    X = X.assign(job=X.job.mask(weights == 0, "absent"))
    y = np.where(weights == 0, 7, score > 1)
    weighted = PRLClassifier(random_state=0).fit(X, y, weights)
    repeated = PRLClassifier(random_state=0).fit(X.iloc[rows], y[rows])
    assert np.array_equal(weighted.decision_function(X), repeated.decision_function(X))
    assert not weighted.row_hardness_[weights == 0].any()


def test_rare_and_one_row_classes():
    X, y = make_classification(300, 5, random_state=0)
    # Five cases are the fewest on which a line may rest.
    y[:1], y[1:6], X[1:6, 0] = 2, 3, 9
    model = PRLClassifier(random_state=0).fit(X, y)
    assert model.predict_proba(X).shape == (300, 4)
    assert model.predict(X[1:6]).tolist() == [3] * 5


@pytest.mark.parametrize(
    "params",
    [
        {},
        {"generator": [Polynomial(2), Linear(), DecisionPaths()]},
        {"margin": "soft", "nu": 0.7, "max_epochs": 20},
    ],
    ids=str,
)
def test_monotonic_constraints(params):
    rng = np.random.default_rng(0)
    X = rng.uniform(-3, 3, (500, 3))
    y = X[:, 0] + 3 * np.sin(3 * X[:, 0]) - X[:, 1] + X[:, 1] * X[:, 2] + rng.normal(size=500) > 0
    model = PRLClassifier(**params, monotonic_cst=[1, -1, 0], random_state=0).fit(X, y)
    for column, direction in ((0, 1), (1, -1)):
        moved = [
            model.decision_function(np.where(np.arange(3) == column, v, X))
            for v in np.linspace(-4, 4, 60)
        ]
        steps = direction * np.diff(moved, axis=0)
        assert steps.min() >= -1e-12
        assert steps.max() > 0


@pytest.mark.parametrize("cut", [0.637, 0.99])
def test_a_clean_threshold_is_found_between_the_bins_and_said_once(cut):
    X = np.random.default_rng(0).random((2000, 2))
    model = PRLClassifier(random_state=0).fit(X, X[:, 0] > cut)
    assert model.score(X, X[:, 0] > cut) == 1
    assert [rule.columns for rule in model.rules_] == [[0]]


def test_large_weights_do_not_defeat_validation():
    X, y = make_classification(150, flip_y=0.3, random_state=0)
    plain, heavy = (PRLClassifier(random_state=0).fit(X, y, np.full(150, w)) for w in (1, 64))
    assert heavy.alpha_ == plain.alpha_


def test_the_heavy_rows_of_a_balanced_rare_class_are_still_held_out():
    X = np.random.default_rng(0).normal(size=(600, 4))
    y = np.arange(600) < 15
    model = PRLClassifier(class_weight="balanced", random_state=0).fit(X, y)
    # The labels are noise, so confidence in the rare rows could only be memory.
    assert model.predict_proba(X[y])[:, 1].mean() < 0.8
