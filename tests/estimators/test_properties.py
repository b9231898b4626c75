"""Seeded random arrays and parameters. A panic would surface as a RuntimeError, and fail."""

import re
from collections import Counter

import databases
import numpy as np
import pandas as pd
import pytest
from prl_rs import GameSelector, PRLClassifier, PRLRanker, PRLRegressor, load, solve_game
from prl_rs._tasks.numbers import LOSSES
from prl_rs.generators import DecisionPaths, Linear, Polynomial, Ramps, RandomFourier, Rules
from prl_rs.solvers import (
    FictitiousPlay,
    IncrementalWeights,
    MultiplicativeWeights,
    RegretMatching,
    SampledGames,
)
from scipy import sparse
from sklearn.tree import DecisionTreeRegressor

pytestmark = pytest.mark.filterwarnings("ignore")
EXTREMES = [0.0, -0.0, 1.0, 5e-324, 1e-300, -1e-160, 1e150, -1.7e308, 1.7e308, 2.0**53, np.nan]
ODD = [None, -1, 0, 1, 2.5, 10**30, 1e-320, np.nan, np.inf, True, "", "auto", [], [[1]], {}, {9: 9}]
FAIR_REFUSALS = [
    "all sample weights are zero",
    "only one class",
    "all ranks are tied",
    "NaN",
    "y must hold classes",
    "needs a numeric column that varies",
    "is 0 on all training rows",
    "overflows; rescale",
    "at most 1e200",
    "too large for dtype",
    "y must be at most",
    "needs a target",
]
SOLVERS = [
    *("auto", FictitiousPlay(50), RegretMatching(50), MultiplicativeWeights(50)),
    *(IncrementalWeights(50), SampledGames(3)),
]
GENERATORS = [
    *(Rules(), Rules(2, ("==", "<=")), Ramps(), Linear(), Polynomial(3), RandomFourier()),
    DecisionPaths(DecisionTreeRegressor()),
]


def pick(rng, options):
    return options[rng.integers(len(options))]


def untidy_sparse(X, rng):
    """Each cell as two halves, with the indices of each row out of order."""
    order = np.concatenate([rng.permutation(np.tile(range(X.shape[1]), 2)) for _ in X])
    halves = X[np.repeat(range(len(X)), 2 * X.shape[1]), order] / 2
    return sparse.csr_array((halves, order, 2 * X.shape[1] * np.arange(len(X) + 1)), X.shape)


def layouts(X, rng):
    frozen, unaligned = X.copy(), np.ndarray(X.shape, float, bytearray(X.nbytes + 1), offset=1)
    frozen.flags.writeable, unaligned[:] = False, X
    yield from (X.astype(kind) for kind in ("u1", "i8", "f2", "f4", ">f8", np.longdouble, object))
    yield from (np.asfortranarray(X), X[::-1].copy()[::-1], np.repeat(X, 2, axis=1)[:, ::2])
    yield from (frozen, unaligned, X.tolist(), sparse.coo_matrix(X), untidy_sparse(X, rng))


@pytest.mark.parametrize("seed", range(3))
def test_the_layout_of_an_array_changes_nothing(seed):
    rng = np.random.default_rng(seed)
    X = rng.integers(0, 4, (60, 4)).astype(float)
    y = X[:, 0] + X[:, 1] + rng.normal(size=60)

    def results(X):
        model = PRLClassifier([Rules(), Linear()], random_state=0).fit(X, y > 3)
        predicted = PRLRegressor(max_rules=4, alpha=1e-2).fit(X, y).predict(X)
        return np.r_[model.decision_function(X), predicted, GameSelector(2).fit(X, y).coef_]

    expected = results(X)
    for other in layouts(X, rng):
        assert np.allclose(results(other), expected, rtol=1e-9, atol=0)


@pytest.mark.parametrize("part", ["indices", "indptr"])
@pytest.mark.parametrize("kind", [sparse.csr_array, sparse.csc_array])
@pytest.mark.parametrize("index", [-5, 10**8])
def test_sparse_indices_out_of_range_are_refused(part, kind, index):
    X = kind(np.eye(4))
    getattr(X, part)[2] = index
    for estimator in (PRLClassifier(), GameSelector(1)):
        with pytest.raises(ValueError, match="ind"):
            estimator.fit(X, [0, 1, 0, 1])


def unless_refused(call, *args, **kwargs):
    """The result, or None if the data is refused for one of the reasons that it can deserve."""
    try:
        return call(*args, **kwargs)
    except ValueError as error:
        if not re.search("|".join(FAIR_REFUSALS), str(error)):
            raise
        return None


@pytest.mark.parametrize("seed", range(8))
def test_extreme_values_give_finite_results_or_a_refusal(seed):
    rng, finished = np.random.default_rng(seed), Counter()
    for _ in range(60):
        shape = pick(rng, [2, 3, 30]), pick(rng, [1, 3])
        X = rng.choice(rng.choice(EXTREMES, 3), shape) * rng.choice([1, 0.5], shape)
        weights = pick(rng, [None, rng.choice([0, 1e-190, 1, 1e190], len(X))])
        params = {
            "generator": pick(rng, GENERATORS),
            "margin": pick(rng, ["smooth", "soft", "hard"]),
            "search": pick(rng, ["guided", "random"]),
            "solver": pick(rng, SOLVERS),
            "bias": pick(rng, [True, False]),
        }
        params |= {"budget": 10, "max_epochs": 4, "random_state": 0}
        classes, ranks = rng.integers(3, size=len(X)), rng.integers(1, 4, (len(X), 3))
        for model, y in ((PRLClassifier(**params), classes), (PRLRanker(**params), ranks)):
            if unless_refused(model.fit, X, y, weights):
                # Rows without weight or without a preference had no say, and may overflow.
                has_say = np.ones(len(X), bool) if weights is None else weights > 0
                if y is ranks:
                    has_say &= np.ptp(ranks, axis=1) > 0
                assert np.isfinite(model.decision_function(X[has_say])).all()
                finished[type(model).__name__] += 1
        amounts = rng.choice(X.ravel(), len(X))
        if selector := unless_refused(GameSelector(2).fit, X, amounts, sample_weight=weights):
            assert selector.support_.sum() == min(2, shape[1])
            assert np.isfinite(selector.row_hardness_).all()
            if weights is None:
                assert selector.row_hardness_.sum() == pytest.approx(1)
            finished["GameSelector"] += 1
        if solution := unless_refused(solve_game, X, params["solver"]):
            assert solution.row_strategy.sum() == pytest.approx(1)
            assert solution.column_strategy.sum() == pytest.approx(1)
            finished["solve_game"] += 1
    for name in ("PRLClassifier", "PRLRanker", "GameSelector", "solve_game"):
        assert finished[name] >= 15, finished


@pytest.mark.parametrize("seed", range(4))
def test_a_regression_on_extreme_values_is_finite_or_refused(seed):
    rng, n_finished = np.random.default_rng(seed), 0
    for _ in range(80):
        shape = pick(rng, [2, 3, 30]), pick(rng, [1, 3])
        X = rng.choice(rng.choice(EXTREMES, 3), shape) * rng.choice([1, 0.5], shape)
        y = rng.choice(rng.choice(EXTREMES[:7], 3), len(X)) * rng.choice([1, 0.5], len(X))
        weights = pick(rng, [None, rng.choice([0, 1e-190, 1, 1e190], len(X))])
        model = PRLRegressor(
            pick(rng, [Ramps(), *GENERATORS]),
            loss=pick(rng, LOSSES),
            search=pick(rng, ["guided", "random"]),
            weight_kind=pick(rng, ["auto", "count", "relative"]),
            special_values=pick(rng, [None, [0, 1]]),
            budget=10,
            max_epochs=4,
            random_state=0,
        )
        if unless_refused(model.fit, X, y, weights):
            assert np.isfinite(model.predict(X if weights is None else X[weights > 0])).all()
            assert "nan" not in model.summary()
            n_finished += 1
    assert n_finished >= 25


def raw_table(rng, n):
    def with_gaps(cells):
        return pd.Series(cells).mask(rng.random(n) < pick(rng, [0, 0.2]))

    return pd.DataFrame(
        {
            "months": with_gaps(rng.choice([-9, -7, *range(12)], n)),
            "price": with_gaps(rng.lognormal(size=n) * pick(rng, [1e-9, 1, 1e9])),
            "grade": with_gaps(pd.Categorical.from_codes(rng.integers(4, size=n), [*"DBCA"], True)),
            "job": with_gaps(rng.choice(["cook", "clerk", "nurse"], n)),
            "owner": rng.random(n) < 0.5,
        }
    )


@pytest.mark.parametrize("seed", range(30))
def test_any_mix_of_parameters_keeps_its_promises(seed, tmp_path):
    rng = np.random.default_rng(seed)
    X = raw_table(rng, pick(rng, [30, 200]))
    effects = [rng.normal(size=len(X))[pd.factorize(X[name])[0]] for name in X]
    y = np.exp(np.sum(effects, axis=0) / 2 + X.price.rank(pct=True).fillna(0))
    directions = dict(zip(["months", "grade", "owner"], rng.integers(-1, 2, 3), strict=True))
    params = {
        "generator": pick(rng, [Rules(), Ramps(), [Rules(1), Ramps(2)], GENERATORS[-1]]),
        "search": pick(rng, ["guided", "guided", "random"]),
        "special_values": pick(rng, [[-9, -7], {"months": [-7, -9]}]),
        "monotonic_cst": directions,
        "interaction_cst": pick(rng, [None, "pairwise", [["months", "grade"]]]),
        "weight_kind": pick(rng, ["auto", "count", "relative"]),
        "cv": pick(rng, [None, 2]),
    }
    params |= {"max_rules": 8, "max_epochs": 12, "budget": 30, "random_state": 0}
    if seed % 2:
        model, y = PRLClassifier(**params), y > y.median()
    else:
        model = PRLRegressor(loss=pick(rng, LOSSES), **params)
    offset = pick(rng, [None, rng.normal(size=len(X)) / 5])
    groups = pick(rng, [None, rng.integers(len(X) // 2, size=len(X))])
    model.fit(X, y, rng.integers(0, 4, len(X)), groups=groups, offset=offset)

    def scores(table):
        found = model.explain(table, offset=offset).scores
        return found[:, -1] - found[:, :-1].sum(axis=1)

    ladders = {"months": range(12), "grade": "DBCA", "owner": [False, True]}
    for name, ladder in ladders.items():
        steps = np.diff([scores(X.assign(**{name: value})) for value in ladder], axis=0)
        assert (directions[name] * steps).min() > -1e-12
    predicted = model.predict(X, offset=offset)
    model.save(tmp_path / "model.json")
    assert np.array_equal(load(tmp_path / "model.json").predict(X, offset=offset), predicted)
    query = model.to_sql(offset=None if offset is None else "prior")
    found = databases.predictions(query, X.astype({"grade": object}).assign(prior=offset), "sqlite")
    np.testing.assert_allclose(found.astype(float), predicted.astype(float), rtol=1e-9, atol=1e-12)


@pytest.mark.parametrize(
    "estimator",
    [
        PRLClassifier(Rules(), max_epochs=2),
        PRLClassifier(RandomFourier(), margin="soft", solver=FictitiousPlay(9), max_epochs=2),
        PRLRanker(Polynomial(), max_epochs=2),
        PRLRegressor(Ramps(), loss="tweedie", max_epochs=2),
        GameSelector(1),
    ],
    ids=["smooth", "soft", "ranker", "regressor", "selector"],
)
def test_an_odd_parameter_works_or_is_refused_by_name(estimator):
    X = np.arange(24.0).reshape(8, 3) % 5
    y = np.tile([[1, 2], [2, 1]], (4, 1)) if isinstance(estimator, PRLRanker) else [0, 1] * 4
    for name, usual in estimator.get_params().items():
        for value in ODD:
            try:
                estimator.set_params(**{name: value}).fit(X, y)
            except ValueError as error:
                assert name.split("__")[-1] in str(error), (name, value)  # noqa: PT017
        # The refusals above were of the odd value, and not of the data or of what was left over.
        estimator.set_params(**{name: usual}).fit(X, y)
