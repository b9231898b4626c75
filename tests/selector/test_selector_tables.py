"""`GameSelector` on raw tables, and what it is told about their columns."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
from prl_rs import GameSelector
from scipy import sparse
from sklearn.linear_model import LinearRegression


def names(selector):
    return selector.get_feature_names_out().tolist()


@pytest.fixture(scope="module")
def numbers():
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.normal(size=(300, 8)), columns=list("abcdefgh"))
    return X, 3 * X.b + 2 * X.e + X.g + 0.5 * rng.normal(size=300)


@pytest.mark.parametrize("shrinkage", ["auto", "lasso", 0])
@pytest.mark.parametrize("has_classes", [False, True])
def test_whole_columns_of_every_kind_are_selected(loans, shrinkage, has_classes):
    X, score = loans
    rng = np.random.default_rng(1)
    X = X.drop(columns="age").assign(
        noise=rng.normal(size=len(X)),
        shop=rng.choice([f"shop {number}" for number in range(60)], len(X)),
    )
    selector = GameSelector(4, shrinkage=shrinkage).fit(X, score > 1 if has_classes else score)
    assert selector.transform(X).equals(X[["income", "job", 'owns "home"', "opened"]])
    assert np.isnan(selector.coef_).tolist() == [name == "job" for name in X]


def test_a_polars_frame_selects_as_a_pandas_one(loans):
    X, score = loans
    ours, theirs = (GameSelector(3).fit(frame, score) for frame in (X, pl.from_pandas(X)))
    assert names(ours) == names(theirs)
    assert ours.held_out_score_ == pytest.approx(theirs.held_out_score_)


def test_the_fit_on_a_raw_table_is_that_on_its_indicators(loans):
    X, score = loans[0][["age", "income", "job"]], loans[1]
    coded = pd.get_dummies(X.fillna({"income": 0}), dummy_na=True).assign(gap=X.income.isna())
    slopes = np.linalg.lstsq(coded.to_numpy(float), score, rcond=None)[0]
    selector = GameSelector(3, outlier_cutoff=None).fit(X, score)
    assert selector.coef_[:2] == pytest.approx(slopes[:2])


def test_codes_count_as_categories_when_they_are_listed():
    rng = np.random.default_rng(0)
    X = np.c_[rng.integers(3, size=300), rng.normal(size=300)]
    y = 3.0 * (X[:, 0] == 1) + X[:, 1]
    assert names(GameSelector(1).fit(X, y)) == ["x1"]
    assert names(GameSelector(1, categorical_features=[0]).fit(X, y)) == ["x0"]


def test_repeated_rows_of_categories_equal_their_counts():
    rng = np.random.default_rng(0)
    X = pd.DataFrame({name: rng.choice(list("xyz"), 3000) for name in "abcd"})
    y = rng.random(3000) < 0.1 + 0.4 * (X.b == "y") + 0.3 * (X.d == "z")
    counts = X.assign(y=y).value_counts().reset_index()
    repeated = GameSelector("auto").fit(X, y)
    weighted = GameSelector("auto").fit(counts[list(X)], counts.y, sample_weight=counts["count"])
    assert names(repeated) == names(weighted) == ["b", "d"]
    assert repeated.held_out_score_ == pytest.approx(0.19, abs=0.03)
    assert weighted.held_out_score_ == pytest.approx(repeated.held_out_score_, abs=0.03)


@pytest.mark.parametrize(
    "params",
    [{}, {"shrinkage": "lasso"}, {"adversary": 0.5}, {"estimator": LinearRegression()}],
    ids=str,
)
def test_columns_can_be_required_and_grouped(numbers, params):
    def selected(k, **more):
        return names(GameSelector(k, n_rounds=2, random_state=0, **params, **more).fit(*numbers))

    assert selected(2, required_features=["h"]) == ["b", "h"]
    assert selected(2, feature_groups=[["a", "b"], ["c", "d"]]) == ["a", "b", "e"]
    assert selected(1, required_features=[2], feature_groups=[["c", "d"]]) == ["c", "d"]


@pytest.mark.parametrize("has_classes", [False, True])
def test_auto_finds_the_number_of_acting_columns(numbers, has_classes):
    X, y = numbers[0], numbers[1] > 0 if has_classes else numbers[1]
    assert names(GameSelector("auto").fit(X, y)) == ["b", "e", "g"]
    assert names(GameSelector("auto", required_features=["a"]).fit(X, y)) == ["a", "b", "e", "g"]


def test_gaps_in_a_sparse_matrix_are_taken(numbers):
    X, y = numbers
    gapped = sparse.csr_array(X.assign(a=X.a.where(y < 1)).to_numpy())
    assert names(GameSelector(1).fit(gapped, 1.5 * (y < 1))) == ["x0"]


@pytest.mark.parametrize(
    ("params", "cause"),
    [
        ({"required_features": ["z"]}, "required_features names 'z'"),
        ({"required_features": "a"}, "must be a list of columns"),
        ({"required_features": ["a", "b"], "k": 1}, "takes 2 places, but k is only 1"),
        ({"feature_groups": [["a", "b"], ["b", "c"]]}, "'b' in more than one group"),
        ({"feature_groups": ["a", "b"]}, "lists of columns"),
        ({"shrinkage": "ridge"}, '"auto", "lasso" or a number'),
        ({"shrinkage": -1}, "shrinkage"),
        ({"n_resamples": -1}, "n_resamples"),
        ({"k": "auto", "estimator": LinearRegression()}, "grid-search k"),
    ],
)
def test_bad_settings_are_named(numbers, params, cause):
    with pytest.raises(ValueError, match=cause):
        GameSelector(**params).fit(*numbers)
