"""`GameSelector` with a scikit-learn model as the payoff."""

import numpy as np
import pandas as pd
import pytest
from prl_rs import GameSelector, PRLClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor
from sklearn.tree import DecisionTreeClassifier
from sklearn.utils.estimator_checks import parametrize_with_checks

RESAMPLED = "rows are drawn at random, so a weight equals a repeated row only on average"


@parametrize_with_checks(
    [GameSelector(2, DecisionTreeClassifier(), n_rounds=1, random_state=0)],
    expected_failed_checks=lambda _: {
        f"check_sample_weight_equivalence_on_{kind}_data": RESAMPLED for kind in ("dense", "sparse")
    },
)
def test_scikit_learns_checks(estimator, check):
    check(estimator)


@pytest.fixture(scope="module")
def table():
    return pd.DataFrame(np.random.default_rng(0).normal(size=(300, 8)), columns=list("abcdefgh"))


@pytest.mark.parametrize(
    ("estimator", "scoring"),
    [
        (LogisticRegression(), "neg_log_loss"),
        (DecisionTreeClassifier(max_depth=3), None),
        (KNeighborsClassifier(), "balanced_accuracy"),
        (PRLClassifier(alpha=0.02, n_jobs=1), "roc_auc"),
    ],
    ids=["logistic", "tree", "neighbours", "rules"],
)
def test_any_classifier_is_a_payoff(table, estimator, scoring):
    selector = GameSelector(2, estimator, scoring=scoring, n_rounds=3, random_state=0)
    selector.fit(table, np.where(table.b + table.g > 0, "up", "down"))
    assert selector.get_feature_names_out().tolist() == ["b", "g"]
    assert selector.feature_frequencies_.sum() == pytest.approx(2)


def test_neighbours_see_what_least_squares_cannot_on_any_number_of_workers(table, capsys):
    X, y = table.to_numpy(), table.c**2 + table.e**2
    selector = GameSelector(2, KNeighborsRegressor(), n_rounds=4, adversary=0.5, random_state=0)
    alone = selector.fit(X, y).feature_frequencies_
    assert selector.get_support(indices=True).tolist() == [2, 4]
    assert np.corrcoef(selector.row_hardness_, y)[0, 1] > 0.3
    assert np.array_equal(
        selector.set_params(n_jobs=2, verbose=1).fit(X, y).feature_frequencies_, alone
    )
    assert "4/4" in capsys.readouterr().err


def test_text_and_gaps_reach_an_estimator_that_takes_them(table):
    X = table[["a", "b"]].assign(same=1, job=np.where(table.c > 0, "nurse", None))
    selector = GameSelector(1, PRLClassifier(alpha=0.02), n_rounds=1, random_state=0)
    assert selector.fit(X, table.c > 0).get_feature_names_out().tolist() == ["job"]
    assert not selector.set_params(k=3).fit(X, table.c > 0).support_[2]
    with pytest.raises(ValueError, match="column 'job' holds text"):
        selector.set_params(estimator=LogisticRegression()).fit(X, table.c > 0)


def test_dates_that_an_estimator_cannot_take_are_named(table):
    X = table.assign(day=pd.date_range("2020-01-01", periods=300))
    with pytest.raises(ValueError, match="column 'day' holds date"):
        GameSelector(2, DecisionTreeClassifier()).fit(X, table.c > 0)


def test_a_light_class_stays_in_every_split(table):
    selector = GameSelector(1, LogisticRegression(), scoring="roc_auc", n_rounds=2, random_state=0)
    selector.fit(table, table.b > 1.5, sample_weight=np.where(table.b > 1.5, 0.001, 1))
    assert selector.support_[1]
