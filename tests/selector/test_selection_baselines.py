"""The published methods that the benchmarks compare the selector with."""

import numpy as np
import pytest
import selection_agents
import selection_bootstrap
import selection_peeling


@pytest.fixture
def data():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(200, 40))
    return X, X[:, [3, 17, 25, 31]] @ [2, -2, 1.5, 1] + 0.3 * rng.normal(size=200)


def test_the_agents_learn_what_blind_draws_would_miss(data):
    # There are 91,390 subsets, and the agents try 1,000.
    assert selection_agents.select(*data, 4).tolist() == [3, 17, 25, 31]


def test_the_bootstrap_withstands_outliers(data):
    X, y = data
    y[:20] += 100
    fit = selection_bootstrap.select(X, y, 4)
    assert sorted(fit.columns) == [3, 17, 25, 31]
    assert np.std(y[20:] - fit.predict(X[20:])) < 0.35


def test_every_bootstrap_sample_has_its_share_of_outliers():
    residuals = np.r_[np.full(10, 50), np.linspace(-1, 1, 70)]
    samples = selection_bootstrap.stratified_samples(residuals, np.random.default_rng(0))
    assert set((samples < 10).mean(axis=1)) == {1 / 8}


def test_peeling_takes_one_ring_after_another():
    angles = np.linspace(0, 2 * np.pi, 10, endpoint=False)
    ring = np.c_[np.cos(angles), np.sin(angles)]
    points = np.vstack([radius * ring for radius in (4, 3, 2, 1)]) @ [[5, 1], [0, 0.2]] + 7
    _, reach = selection_peeling.smallest_ellipsoid(points)
    # With the constant, a point's reach is (1 + 2 r²) / 3 at the share r of the outer radius.
    assert reach[::10] == pytest.approx((1 + 2 * np.array([1, 0.75, 0.5, 0.25]) ** 2) / 3, abs=0.01)
    assert np.flatnonzero(selection_peeling.peeled(points, 0.5)).tolist() == list(range(20))
