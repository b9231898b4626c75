"""Guided search under the hard and soft margins, against a linear program over every column."""

import numpy as np
import pandas as pd
import pytest
from prl_rs import PRLClassifier
from prl_rs.generators import Linear, Polynomial, Rules
from prl_rs.solvers import (
    FictitiousPlay,
    IncrementalWeights,
    LinearProgram,
    MultiplicativeWeights,
    RegretMatching,
    SampledGames,
)
from reference import comparisons, full_game, lp_value, products
from scipy import sparse
from sklearn.exceptions import ConvergenceWarning

pytestmark = pytest.mark.filterwarnings("ignore:the classes were not separated")


def test_tic_tac_toe(boards):
    model = PRLClassifier(Polynomial(3), margin="hard").fit(*boards)
    assert model.value_ == pytest.approx(2 / 17, abs=1e-8)
    assert model.stop_reason_ == "optimal"
    assert np.array([rule.weights for rule in model.rules_]) == pytest.approx(
        np.tile([-2, 2], (8, 1)) / 17
    )
    assert model.intercept_ == pytest.approx([1 / 17, -1 / 17])
    unbiased = PRLClassifier(Polynomial(3), margin="hard", bias=False).fit(*boards)
    assert (unbiased.value_, unbiased.stop_reason_) == (
        pytest.approx(0.1057741, abs=1e-7),
        "optimal",
    )


def small_problem(seed):
    rng = np.random.default_rng(seed)
    y = np.arange(14) % (2 + seed % 3)
    if seed % 2:
        X, degree = rng.normal(size=(14, 5)), 1 + seed // 2 % 3
        return X, y, Polynomial(degree), products(X.T, degree)
    X, degree = rng.integers(0, 4, (14, 3)), 1 + seed // 2 % 2
    relations = [("<=", ">="), ("==",), None, ("<=",), ("<=", ">=", "==")][seed // 2 % 5]
    return (
        X,
        y,
        Rules(degree, relations),
        products(comparisons(X, relations or ("<=", ">=")), degree),
    )


@pytest.mark.parametrize("margin", ["hard", "soft"])
@pytest.mark.parametrize("seed", range(40))
def test_the_value_equals_the_full_linear_program(seed, margin):
    X, y, generator, features = small_problem(seed)
    bias, weights = seed % 7 < 4, np.random.default_rng(seed).integers(1, 4, len(y))
    M, instances = full_game([*features, np.ones(len(y))] if bias else features, y)
    masses = (weights * np.where(y == 0, 2, 1))[instances]
    caps = masses / (0.4 * masses.sum()) if margin == "soft" else None
    model = PRLClassifier(
        generator, margin=margin, nu=0.4, bias=bias, class_weight={0: 2}, random_state=0
    )
    model.fit(X, y, weights)
    assert model.value_ == pytest.approx(lp_value(M, caps), abs=1e-7)
    assert model.stop_reason_ == "optimal"
    assert model.row_hardness_.sum() == pytest.approx(1)


@pytest.mark.parametrize("margin", ["hard", "soft"])
@pytest.mark.parametrize(
    ("solver", "slack"),
    [
        (LinearProgram(), 1e-7),
        (RegretMatching(5000), 1e-2),
        (MultiplicativeWeights(3000), 0.2),
        (IncrementalWeights(3000), 0.2),
        (SampledGames(), 1e-7),
        (FictitiousPlay(5000, 2), 0.1),
    ],
    ids=str,
)
def test_every_solver_trains_and_only_a_closed_gap_is_optimal(solver, slack, margin):
    X, y, generator, _ = small_problem(6)
    params = {"margin": margin, "nu": 0.4, "random_state": 0}
    exact = PRLClassifier(generator, **params).fit(X, y).value_
    model = PRLClassifier(generator, solver=solver, **params).fit(X, y)
    assert exact - slack <= model.bounds_[0] <= exact + 1e-9
    assert (model.stop_reason_ == "optimal") == (np.ptp(model.bounds_) < 2e-9)


def test_a_search_that_is_not_exhaustive_claims_nothing():
    X = np.random.default_rng(0).normal(size=(3000, 1))
    model = PRLClassifier(Rules(1), margin="soft", nu=0.5).fit(X, X[:, 0] > 0)
    assert model.stop_reason_ == "converged"


def test_a_parity_is_found_though_no_single_condition_helps():
    X = np.array([[a, b, c] for a in (0, 1) for b in (0, 1) for c in (0, 1)])
    model = PRLClassifier(Rules(3), margin="hard", random_state=0).fit(X, X.sum(axis=1) % 2)
    assert (model.stop_reason_, model.score(X, X.sum(axis=1) % 2)) == ("optimal", 1)


@pytest.mark.parametrize("search", ["guided", "random"])
def test_of_equal_features_the_simpler_is_kept(search):
    X = pd.DataFrame({"a": [0, 0, 1, 1], "b": [0, 1, 1, 1]})
    model = PRLClassifier([Polynomial(3), Linear()], margin="hard", search=search, random_state=0)
    assert list(map(str, model.fit(X, X.a).rules_)) == ["a"]


def test_inseparable_classes_warn_and_name_the_remedy():
    with pytest.warns(ConvergenceWarning, match='not separated.*margin="soft"'):
        model = PRLClassifier(margin="hard").fit([[0], [0], [1]], [0, 1, 1])
    assert model.value_ == pytest.approx(0)


@pytest.mark.parametrize("margin", ["hard", "smooth"])
@pytest.mark.parametrize("generator", [Rules(2), Polynomial(2)], ids=str)
def test_sparse_input_gives_the_dense_model(generator, margin):
    X = sparse.random_array((60, 8), density=0.4, random_state=np.random.default_rng(0)).tocoo()
    y = X.toarray()[:, 0] > X.toarray()[:, 1]
    halves = sparse.coo_array((np.tile(X.data / 2, 2), np.tile(X.coords, 2)), X.shape)
    models = [
        PRLClassifier(generator, margin=margin, random_state=0).fit(form, y)
        for form in (halves, X.toarray())
    ]
    assert np.array_equal(
        models[0].decision_function(X.tocsr()), models[1].decision_function(X.toarray())
    )


def test_sparse_input_is_never_made_dense():
    n = 200_000  # 320 GB as a dense array
    y = np.arange(n) % 2
    X = sparse.csr_array(
        (np.ones(n), (np.arange(n), np.where(y, 7, np.arange(n) % 50 * 2))), (n, n)
    )
    model = PRLClassifier(Linear(), margin="hard").fit(X, y)
    assert (list(map(str, model.rules_)), model.score(X, y)) == (["x7"], 1)
