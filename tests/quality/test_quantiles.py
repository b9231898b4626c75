"""Quantiles of targets of which many are equal."""

import numpy as np
import pandas as pd
import pytest
from prl_rs import PRLRegressor
from scipy.special import expit
from sklearn.metrics import mean_pinball_loss


@pytest.mark.parametrize("seed", range(4))
def test_the_median_of_a_cost_that_is_mostly_zero_needs_only_its_flag(seed):
    rng, n = np.random.default_rng(seed), 3000
    X = pd.DataFrame({"admitted": rng.random(n) < 0.15, "bmi": rng.normal(27, 4, n).round(1)})
    cost = X.admitted * rng.lognormal(np.log(3800), 0.4, n)
    model = PRLRegressor(loss="quantile", quantile=0.5).fit(X, cost)
    assert [rule.columns for rule in model.rules_] == [[0]]
    predicted = model.predict(X)
    assert not predicted[~X.admitted].any()
    assert predicted[X.admitted] == pytest.approx(np.median(cost[X.admitted]), rel=0.03)


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(("kind", "level"), [("counts", 0.1), ("counts", 0.7), ("flags", 0.99)])
def test_a_quantile_of_few_values_keeps_its_promises(kind, level, seed):
    rng, n = np.random.default_rng(seed), 3000
    X = rng.normal(size=(3 * n, 5))
    score = 0.6 * X[:, 0] + 0.3 * X[:, 1]
    y = (
        rng.poisson(np.exp(score - 1))
        if kind == "counts"
        else 1.0 * (rng.random(3 * n) < expit(score - 2))
    )
    predicted = PRLRegressor(loss="quantile", quantile=level).fit(X[:n], y[:n]).predict(X)
    constant = np.full(2 * n, np.quantile(y[:n], level))
    losses = [mean_pinball_loss(y[n:], guess, alpha=level) for guess in (predicted[n:], constant)]
    assert losses[0] <= losses[1]
    # Each line passes through a row, which rounding may leave on either side.
    assert np.mean(y[:n] <= predicted[:n]) >= level - 0.003
    assert y.min() - 1e-5 <= predicted[:n].min() <= predicted[:n].max() <= y.max() + 1e-5
