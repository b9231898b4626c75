"""A table says the same however its cases are written down: as rows, weights, counts or copies."""

import numpy as np
import pandas as pd
import pytest
from prl_rs import PRLClassifier, PRLRegressor
from scipy.special import expit
from sklearn.metrics import log_loss


def levels(rng, n_rows, n_columns, n_levels=4):
    names = np.array(list("abcdefgh"))[rng.integers(0, n_levels, (n_rows, n_columns))]
    return pd.DataFrame(names).add_prefix("c")


def weighted_noise(rng, n_columns):
    X, y = levels(rng, 1500, n_columns), rng.random(1500) < 0.3
    return PRLClassifier().fit(X, y, rng.integers(1, 10, len(X)))


def weighted_amounts(rng, n_columns):
    X = levels(rng, 1500, n_columns)
    return PRLRegressor().fit(X, rng.normal(size=len(X)), rng.integers(1, 10, len(X)))


def oversampled_noise(rng, n_columns):
    X, y = levels(rng, 1500, n_columns), rng.random(1500) < 0.1
    rows = np.concatenate([np.flatnonzero(~y), rng.choice(np.flatnonzero(y), (~y).sum())])
    return PRLClassifier().fit(X.iloc[rows], y[rows])


@pytest.mark.parametrize("fit", [weighted_noise, weighted_amounts, oversampled_noise])
def test_weights_and_copies_of_noise_get_no_rule(fit):
    lengths = [len(fit(np.random.default_rng(seed), 4 + seed % 2).rules_) for seed in range(20)]
    assert lengths.count(0) >= 18


@pytest.mark.parametrize("base", [-5.5, -4.5])
def test_a_table_of_counts_of_a_rare_outcome_gives_the_model_of_its_rows(base):
    rng = np.random.default_rng(0)
    X = levels(rng, 20_000, 4)
    y = rng.random(len(X)) < expit(base + 1.0 * (X.c0 == "a") - 0.8 * (X.c1 > "b"))
    lines = X.assign(y=y).value_counts().reset_index()
    counted = PRLClassifier().fit(lines[X.columns], lines.y, lines["count"])
    assert counted.rules_
    assert counted.predict_proba(X) == pytest.approx(PRLClassifier().fit(X, y).predict_proba(X))


@pytest.mark.parametrize("as_rates", [False, True], ids=["offset", "rates"])
@pytest.mark.parametrize("shape", ["twelve cells", "regions"])
def test_a_table_of_claims_gives_its_rates(shape, as_rates):
    rng = np.random.default_rng(0)
    if shape == "regions":
        X = pd.DataFrame({"region": [f"region {number}" for number in range(20)]})
        rates = 0.1 * rng.lognormal(0, 0.4, len(X))
    else:
        X = pd.DataFrame({"age": np.repeat([20, 35, 50, 65], 3), "area": list("abc") * 4})
        rates = 0.1 * np.outer([2.2, 1.2, 0.9, 1], [0.7, 1, 1.6]).ravel()
    years = rng.uniform(0.5, 1.5, len(X)) * 30_000 / rates.sum()
    claims, model = rng.poisson(rates * years), PRLRegressor(loss="poisson")
    if as_rates:
        predicted = model.fit(X, claims / years, years).predict(X)
    else:
        predicted = model.fit(X, claims, offset=np.log(years)).predict(X, offset=0)
    assert np.abs(predicted / rates - 1).mean() < 0.03


@pytest.mark.parametrize("seed", range(5))
def test_an_exposure_gives_the_same_rates_as_an_offset_and_as_a_weight(seed):
    rng, n = np.random.default_rng(seed), 8000
    X = levels(rng, n, 2).assign(age=rng.integers(18, 80, n), power=rng.normal(size=n).round(1))
    years = rng.uniform(0.05, 1, n)
    claims = rng.poisson(0.2 * years * np.where(X.age < 30, 2, 1) * np.where(X.c0 == "a", 1.6, 1))
    by_offset = PRLRegressor(loss="poisson").fit(X, claims, offset=np.log(years))
    by_weight = PRLRegressor(loss="poisson").fit(X, claims / years, years)
    assert np.abs(by_offset.predict(X, offset=0) / by_weight.predict(X) - 1).mean() < 0.01


def patients(rng, n, visits, effect):
    patient, traits = np.arange(n).repeat(visits), rng.normal(size=(n, 6))
    risk = effect * traits[:, 0] + 2.5 * rng.normal(size=n)
    X = traits[patient] + rng.normal(0, 0.01, (len(patient), 6))
    return X, risk[patient] + rng.logistic(size=len(patient)) > 0, patient


@pytest.mark.parametrize("effect", [0, 1])
@pytest.mark.parametrize("seed", range(4))
def test_visits_of_few_patients_do_no_worse_than_a_constant(seed, effect):
    rng = np.random.default_rng(seed)
    (X, y, patient), (new, new_y, _) = (
        patients(rng, 150, 12, effect),
        patients(rng, 5000, 1, effect),
    )
    model = PRLClassifier().fit(X, y, groups=patient)
    constant = log_loss(new_y, np.full(len(new_y), y.mean()))
    assert log_loss(new_y, model.predict_proba(new)) < constant + 0.003
