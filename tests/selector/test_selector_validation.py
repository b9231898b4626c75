"""What `GameSelector` chooses by held-out loss, and what it reports of it."""

import numpy as np
import pandas as pd
import pytest
from prl_rs import GameSelector
from scipy.special import expit
from selection_problems import correlated, problem, wide
from sklearn.linear_model import LinearRegression, LogisticRegression, lars_path
from sklearn.metrics import log_loss, roc_auc_score
from sklearn.model_selection import train_test_split
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler, scale


def first_on_the_path(X, y, k):
    path = lars_path(scale(X), scale(1.0 * y), method="lasso", max_iter=4 * k)[2]
    return path[:, np.argmax(np.count_nonzero(path, axis=0) >= k)] != 0


def assert_level_with_the_lasso(X, y, k):
    X, X_test, y, y_test = train_test_split(X, y, test_size=0.5, random_state=0)

    def area(support):
        model = make_pipeline(StandardScaler(), LogisticRegression()).fit(X[:, support], y)
        return roc_auc_score(y_test, model.decision_function(X_test[:, support]))

    assert area(GameSelector(k).fit(X, y).support_) > area(first_on_the_path(X, y, k)) - 0.005


def test_the_lasso_response_is_that_of_least_angle_regression():
    agreements = []
    for seed in range(30):
        rng = np.random.default_rng(seed)
        X, k = correlated(60, 100, 0.6, rng) * rng.uniform(0.1, 10, 100), 1 + seed % 10
        y = scale(X)[:, ::12] @ rng.normal(size=9) + rng.normal(size=60)
        selector = GameSelector(k, shrinkage="lasso", adversary=0, outlier_cutoff=None).fit(X, y)
        agreements.append(np.sum(selector.support_ & first_on_the_path(X, y, k)) - k)
    # The price falls in steps, so two columns that enter almost together may change places.
    assert min(agreements) >= -1
    assert agreements.count(0) >= 27


@pytest.mark.parametrize("seed", range(3))
def test_no_swap_improves_a_logistic_response(seed):
    rng = np.random.default_rng(seed)
    X = scale(correlated(300, 10, 0.8, rng))
    y = rng.random(300) < expit(X @ rng.normal(size=10) - 2)

    def objective(columns):
        model = LogisticRegression().fit(X[:, columns], y)
        loss = log_loss(y, model.predict_proba(X[:, columns]), normalize=False)
        return loss + (model.coef_**2).sum() / 2

    held = GameSelector(3, shrinkage=0, adversary=0).fit(X, y).get_support(indices=True).tolist()
    swaps = [sorted({*held, new} - {old}) for old in held for new in range(10)]
    assert min(map(objective, swaps)) > objective(held) - 0.05


def test_few_rows_are_shrunk_and_many_are_searched():
    X, y, *_ = wide("factors", has_classes=False, seed=100)
    assert GameSelector().fit(X, y).shrinkage_ in ("lasso", 1, 3)
    p = problem("clean", 101)
    selector = GameSelector().fit(p.X, p.y)
    assert (selector.shrinkage_, selector.adversary_) == (0, 0)


def test_adult_is_level_with_the_lasso(data_folder):
    table = pd.read_csv(data_folder / "tabular/adult.csv.gz", nrows=12_000)
    X = pd.get_dummies(table.iloc[:, :-1]).to_numpy(float)
    assert_level_with_the_lasso(X, pd.factorize(table.iloc[:, -1])[0], 8)


def test_a_rare_outcome_among_many_flags_is_level_with_the_lasso():
    rng = np.random.default_rng(0)
    X = np.c_[rng.normal(size=(8000, 30)), rng.random((8000, 60)) < rng.uniform(0.005, 0.2, 60)]
    risk = X[:, :5] @ [0.6, -0.5, 0.4, 0.3, 0.3] + X[:, 30:33].sum(axis=1) - 2.5
    assert_level_with_the_lasso(X, rng.random(8000) < expit(risk), 8)


@pytest.mark.parametrize("adversary", ["auto", 0.5])
def test_the_coefficients_are_those_of_least_squares(data_folder, adversary):
    table = pd.read_csv(data_folder / "tabular/heloc.csv.gz", nrows=3000)
    X, y = table.iloc[:, :-1], table.iloc[:, -1]
    selector = GameSelector(6, adversary=adversary).fit(X, y)
    model = LinearRegression().fit(selector.transform(X), y == selector.classes_[1])
    assert selector.coef_[selector.support_] == pytest.approx(model.coef_)
    assert selector.intercept_ == pytest.approx(model.intercept_)


@pytest.mark.parametrize("n_rows", [200, 1000])
def test_a_rare_flag_with_a_large_effect_is_no_outlier(n_rows):
    for seed in range(15):
        rng = np.random.default_rng(seed)
        X = np.c_[rng.normal(size=(n_rows, 20)), rng.random(n_rows) < 0.05]
        y = 20 * X[:, 20] + X[:, :10].sum(axis=1) / 4 + 0.6 * rng.normal(size=n_rows)
        selector = GameSelector(10).fit(X, y)
        assert (selector.support_[20], selector.inlier_mask_.all()) == (True, True), seed


def test_shuffled_labels_show_as_noise(data_folder):
    with np.load(data_folder / "selection/colon.npz") as arrays:
        X, y = arrays["X"], arrays["y"].ravel() > 0
    assert GameSelector().fit(X, y).held_out_score_ > 0.1
    shuffled = np.random.default_rng(0).permutation(y)
    selector = GameSelector(n_resamples=12, random_state=0).fit(X, shuffled)
    assert selector.held_out_score_ < 0
    assert selector.resampled_frequencies_[selector.support_].mean() < 0.4


def test_the_held_out_score_foretells_that_on_new_rows():
    p = problem("out", 101)
    selector = GameSelector().fit(p.X, p.y)
    errors = p.X_test @ selector.coef_ + selector.intercept_ - p.y_test
    assert selector.held_out_score_ == pytest.approx(1 - errors.var() / p.y_test.var(), abs=0.05)


def test_copies_of_rows_do_not_make_noise_look_like_signal():
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(40, 100)), rng.normal(size=40)
    assert GameSelector().fit(np.tile(X, (5, 1)), np.tile(y, 5)).held_out_score_ < 0


@pytest.mark.parametrize("estimator", [None, LinearRegression()], ids=str)
def test_resampling_tells_acting_columns_from_fillers(estimator):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(200, 12))
    y = X[:, 0] + X[:, 1] + rng.normal(size=200)
    selector = GameSelector(3, estimator, n_rounds=1, n_resamples=10, random_state=0).fit(X, y)
    frequencies = selector.resampled_frequencies_
    assert frequencies.sum() == pytest.approx(3)
    assert frequencies[:2].min() == 1 > frequencies[2:].max()
    assert selector.held_out_score_ == pytest.approx(2 / 3, abs=0.1)
