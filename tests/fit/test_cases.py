"""Validation sees the independent cases behind repeated, counted and weighted rows."""

import numpy as np
import pandas as pd
import pytest
from prl_rs import PRLClassifier, PRLRanker
from scipy.special import expit
from sklearn.metrics import roc_auc_score


def shops(n_shops, coding):
    rng = np.random.default_rng(0)
    shop = np.repeat(np.arange(n_shops), 1000)
    y = rng.random(len(shop)) < np.where(shop % 2, 0.9, 0.1)
    X = pd.DataFrame({"shop": [f"shop {number}" for number in shop]})
    if coding == "one-hot":
        X = pd.get_dummies(X, dtype=float)
    elif coding == "with regions":
        X["region"] = [f"region {number // 5}" for number in shop]
    return X, y


@pytest.mark.parametrize("coding", ["text", "one-hot", "with regions"])
@pytest.mark.parametrize("n_shops", [19, 25])
def test_many_customers_of_few_shops(n_shops, coding):
    X, y = shops(n_shops, coding)
    assert PRLClassifier().fit(X, y).score(X, y) == pytest.approx(0.9, abs=0.01)


@pytest.mark.parametrize("coding", ["one-hot", "with regions"])
def test_the_same_shops_as_rankings(coding):
    X, y = shops(25, coding)
    ranks = np.where(y[:, None], [1, 2, 3], [3, 2, 1])
    assert PRLRanker().fit(X, ranks).score(X, ranks) == pytest.approx(0.8, abs=0.02)


def test_the_safest_of_thirty_bands_keeps_its_rate():
    rng = np.random.default_rng(0)
    band = rng.integers(0, 30, (300_000, 1))
    y = rng.random(300_000) < np.linspace(0.02, 0.2, 30)[band[:, 0]]
    safest = PRLClassifier().fit(band, y).predict_proba([[0]])[0, 1]
    assert safest == pytest.approx(y[band[:, 0] == 0].mean(), abs=0.004)


@pytest.mark.parametrize("weight_kind", ["count", "auto"])
@pytest.mark.parametrize("n_bands", [17, 20, 30])
def test_a_table_of_counts(n_bands, weight_kind):
    bad = np.round(10_000 * np.linspace(0.02, 0.2, n_bands))
    X, y = np.tile(np.arange(n_bands), 2)[:, None], np.repeat([0, 1], n_bands)
    model = PRLClassifier(weight_kind=weight_kind).fit(X, y, np.concatenate([10_000 - bad, bad]))
    # Two standard errors of a rate of 2% among 10,000 cases.
    assert model.predict_proba([[0]])[0, 1] == pytest.approx(0.02, abs=0.0028)


@pytest.mark.parametrize("weights", ["1/n", "survey", "large survey"])
def test_the_scale_of_survey_weights_means_nothing(weights):
    rng = np.random.default_rng(0)
    state, sex = rng.integers(0, 40, 4000), rng.integers(0, 2, 4000)
    X = pd.DataFrame({"state": [f"s{code}" for code in state], "sex": sex == 1})
    y = rng.random(4000) < expit(1.5 * rng.normal(size=40)[state] + sex - 0.5)
    uneven = rng.uniform(0.5, 2, 4000)
    weight = {"1/n": np.full(4000, 1 / 4000), "survey": uneven / 4000, "large survey": 900 * uneven}
    plain, weighted = (PRLClassifier().fit(X, y, given) for given in (None, weight[weights]))
    areas = [roc_auc_score(y, model.decision_function(X)) for model in (plain, weighted)]
    assert areas[0] > 0.8
    assert areas[1] == pytest.approx(areas[0], abs=0.005)


@pytest.mark.parametrize(
    ("params", "weight"),
    [({}, 1), ({}, 3), ({}, 100), ({"class_weight": "balanced"}, 1)],
    ids=str,
)
def test_no_rule_names_a_person(params, weight):
    rng = np.random.default_rng(0)
    X = pd.DataFrame(
        {"name": [f"person {k}" for k in range(600)], "age": rng.integers(18, 80, 600)}
    )
    y = rng.random(600) < expit((X.age - 65) / 8)
    with pytest.warns(UserWarning, match="name"):
        model = PRLClassifier(**params).fit(X, y, np.full(600, weight))
    assert model.rules_
    assert not any("person" in str(rule) for rule in model.rules_)


def test_copies_of_noisy_rows_are_not_evidence():
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(300, 6)), rng.integers(0, 2, 300)
    assert not PRLClassifier().fit(np.tile(X, (5, 1)), np.tile(y, 5)).rules_
