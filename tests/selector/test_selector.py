"""`GameSelector` with the linear payoff."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
from prl_rs import GameSelector, plot
from scipy import sparse
from selection_problems import K, correlated, problem
from sklearn.datasets import load_wine
from sklearn.linear_model import LinearRegression
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import parametrize_with_checks

PLAIN = {"adversary": 0, "shrinkage": 0, "outlier_cutoff": None}


@parametrize_with_checks([GameSelector(2)])
def test_scikit_learns_checks(estimator, check):
    check(estimator)


@pytest.fixture
def data():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(120, 6))
    return X, 2 * X[:, 1] - X[:, 4] + 0.1 * rng.normal(size=120)


def chosen(k, X, y, **params):
    return GameSelector(k, **params).fit(X, y).get_support(indices=True).tolist()


@pytest.mark.parametrize("seed", range(5))
def test_few_rows_among_many_columns_are_not_taken_for_outliers(seed):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(50, 1000))
    y = 2 * X[:, 0] + X[:, 1] + rng.normal(size=50)
    assert GameSelector().fit(X, y).inlier_mask_.all()
    y[:3] += 60
    assert np.flatnonzero(~GameSelector().fit(X, y).inlier_mask_).tolist() == [0, 1, 2]


def test_an_adversary_serves_the_hardest_rows():
    rng = np.random.default_rng(0)
    X = np.c_[rng.choice([-1, 1], 2000), rng.normal(size=2000) * (rng.random(2000) < 0.1)]
    y = X @ [1, 2.5] + 0.1 * rng.normal(size=2000)
    assert chosen(1, X, y, outlier_cutoff=None) == [0]
    assert chosen(1, X, y, outlier_cutoff=None, adversary=1, hard_share=0.1, shrinkage=0) == [1]


@pytest.mark.parametrize("seed", range(5))
def test_no_swap_improves_a_plain_response(seed):
    rng = np.random.default_rng(seed)
    X, weights = correlated(60, 14, 0.9, rng), rng.random(60)
    y = X @ rng.normal(size=14) + rng.normal(size=60)

    def fit(columns):
        model = LinearRegression().fit(X[:, columns], y, weights)
        return model.score(X[:, columns], y, weights), model

    selector = GameSelector(4, **PLAIN).fit(X, y, sample_weight=weights)
    held = selector.get_support(indices=True).tolist()
    score, model = fit(held)
    assert np.allclose(selector.coef_[held], model.coef_)
    assert selector.intercept_ == pytest.approx(model.intercept_)
    swaps = [sorted({*held, new} - {old}) for old in held for new in range(14)]
    assert max(fit(columns)[0] for columns in swaps) <= score + 1e-7


@pytest.mark.parametrize(("kind", "cutoff"), [("clean", 8), ("out", 8), ("lev", 5)])
def test_the_acting_columns_are_found(kind, cutoff):
    p = problem(kind, 100)
    selector = GameSelector(K, outlier_cutoff=cutoff).fit(p.X, p.y)
    assert selector.support_[p.wanted].mean() >= 0.9
    assert (~selector.inlier_mask_).sum() == pytest.approx(0 if kind == "clean" else 50, abs=3)
    assert selector.row_hardness_[selector.inlier_mask_].sum() == pytest.approx(1)
    assert selector.feature_frequencies_.sum() == pytest.approx(K)
    assert selector.bounds_[0] <= selector.bounds_[1]


@pytest.mark.parametrize("seed", range(8))
def test_a_cluster_of_wrong_rows_is_not_taken_for_a_bend(seed):
    p = problem("lev", seed)
    selector = GameSelector(K, outlier_cutoff=5).fit(p.X, p.y)
    assert not selector.inlier_mask_[:50].any()


def test_separate_coefficients_serve_a_minority():
    p = problem("min", 100)
    groups = np.where(p.groups, "few", "many")
    selector = GameSelector(K, group_coefficients="separate").fit(p.X, p.y, groups=groups)
    assert selector.support_[p.wanted].mean() >= 0.8
    assert (selector.groups_.tolist(), selector.coef_.shape) == (["few", "many"], (2, 200))


def test_groups_lower_the_worst_groups_error():
    p = problem("rare", 100)
    fits = GameSelector(K).fit(p.X, p.y, groups=p.groups), GameSelector(K, **PLAIN).fit(p.X, p.y)
    errors = [(p.X_test @ fit.coef_ + fit.intercept_ - p.y_test) ** 2 for fit in fits]
    game, plain = (max(e[p.test_groups].mean(), e[~p.test_groups].mean()) for e in errors)
    assert game < plain


@pytest.mark.parametrize("seed", range(100, 104))
def test_with_groups_a_small_lead_brings_no_shrinkage(seed):
    p = problem("min", seed)
    selector = GameSelector(K, group_coefficients="separate").fit(p.X, p.y, groups=p.groups)
    assert selector.shrinkage_ == 0


@pytest.mark.parametrize(("name", "rows"), [("hbk", range(10)), ("stackloss", [0, 2, 3, 20])])
def test_known_outliers_are_flagged(data_folder, name, rows):
    table = pd.read_csv(data_folder / f"selection/{name}.csv")
    selector = GameSelector(3, outlier_cutoff=3).fit(table.iloc[:, :-1], table.iloc[:, -1])
    assert np.flatnonzero(~selector.inlier_mask_).tolist() == list(rows)


def test_classes():
    X, y = load_wine(return_X_y=True, as_frame=True)
    selector = GameSelector(3).fit(X, np.array(["a", "b", "c"])[y])
    scores = X.to_numpy() @ selector.coef_.T + selector.intercept_
    assert np.mean(scores.argmax(axis=1) == y) > 0.9
    assert selector.inlier_mask_.all()


def test_awkward_tables(data):
    X, y = data
    constant = np.c_[np.full(120, 0.1), X]
    assert chosen(9, X, y) == list(range(6))
    assert chosen(1, X[:, :1], y) == [0]
    assert chosen(6, constant, y) == list(range(1, 7))
    assert chosen(2, constant, np.ones(120), task="regression") == [1, 2]
    assert chosen(2, np.c_[X, X], y) == [1, 4]
    assert np.linalg.matrix_rank(np.c_[X, X[:, :3] - X[:, 3:]][:, chosen(6, X, y)]) == 6
    assert chosen(2, X * [1e-9, 1e-9, 1, 1, 1e9, 1] + [0, 0, 0, 0, 1e12, 0], y * 1e-20) == [1, 4]
    assert chosen(2, sparse.csr_array(X), y) == [1, 4]
    wide = np.c_[X, np.random.default_rng(1).normal(size=(120, 500))]
    assert chosen(2, wide[:30], y[:30]) == [1, 4]
    assert len(chosen(50, wide[:30], y[:30])) == 50


def test_an_exact_fit_and_a_mostly_tied_target_have_no_outliers(data):
    X = data[0]
    for y in (X[:, 3] * 2, np.maximum(X[:, 3] - 0.6, 0)):
        selector = GameSelector(1).fit(X, y)
        assert (selector.support_[3], selector.inlier_mask_.all()) == (True, True)


def test_threads_do_not_change_the_result():
    p = problem("out", 100)
    one, two = (GameSelector(K, n_jobs=n).fit(p.X, p.y) for n in (1, 3))
    assert np.array_equal(one.coef_, two.coef_)
    assert np.array_equal(one.row_hardness_, two.row_hardness_)


@pytest.mark.parametrize("frame", [pd.DataFrame, pl.DataFrame])
def test_a_frame_keeps_its_names_and_dtypes(data, frame):
    X, y = data
    table = frame({"a": X[:, 0], "b": (X[:, 1] * 99).astype("int16"), "c": X[:, 4] > 0})
    selector = GameSelector(2).fit(table, y)
    assert selector.transform(table).equals(table[["b", "c"]])
    with pytest.raises(ValueError, match="names"):
        selector.transform(table[["c", "b", "a"]])


@pytest.mark.parametrize(("cell", "cause"), [(np.inf, "inf"), ("?", "text")])
def test_a_cell_that_spoils_a_column_is_named(data, cell, cause):
    table = pd.DataFrame({"fine": data[0][:, 0], "odd": [cell, *data[0][1:, 1]]})
    with pytest.raises(ValueError, match=f"'odd'.*{cause}"):
        GameSelector(1).fit(table, data[1])


def test_k_can_be_searched(data):
    pipeline = make_pipeline(GameSelector(), LinearRegression())
    search = GridSearchCV(pipeline, {"gameselector__k": [1, 2]}).fit(*data)
    assert search.best_params_ == {"gameselector__k": 2}


def test_the_plot_names_the_columns(data):
    table = pd.DataFrame(data[0], columns=["a", "$b$", "c", "d", "e", "f"])
    columns, _ = plot.selection(GameSelector(2).fit(table, data[1]))
    columns.figure.canvas.draw()
    assert "rounds" in columns.get_xlabel()
    resampled, _ = plot.selection(GameSelector(2, n_resamples=2).fit(table, data[1]))
    assert "resamples" in resampled.get_xlabel()
    assert {r"\$b\$", "e"} <= {label.get_text() for label in columns.get_yticklabels()}


def test_an_outlier_is_found_among_few_rows_for_k(data):
    X, y = data[0][:20], np.r_[1e6, data[1][1:20]]
    assert np.flatnonzero(~GameSelector(6).fit(X, y).inlier_mask_).tolist() == [0]


def test_groups_keep_their_types(data):
    assert len(GameSelector(1).fit(*data, groups=[1, "1"] * 60).groups_) == 2
    with pytest.raises(ValueError, match="groups is missing in row 1"):
        GameSelector(1).fit(*data, groups=["a", np.nan] * 60)


def test_amounts_that_are_taken_for_classes_get_a_warning(data):
    with pytest.warns(UserWarning, match="from 2 to 9999 are taken as classes"):
        GameSelector(1).fit(data[0], [2, 3, 4, 9999] * 30)
