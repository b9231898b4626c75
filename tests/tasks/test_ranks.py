import itertools
import pickle

import numpy as np
import pandas as pd
import pytest
import ranking
from prl_rs import PRLClassifier, PRLRanker, load
from prl_rs.generators import DecisionPaths, Linear, Polynomial, RandomFourier, Rules
from prl_rs.metrics import kendall_tau, kendall_tau_scorer
from reference import lp_value
from scipy.stats import kendalltau, rankdata
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import parametrize_with_checks


class RanksAnyTarget(PRLRanker):
    """scikit-learn's checks pass one number a row. Here that decides the order of three labels."""

    def fit(self, X, y, sample_weight=None):
        return super().fit(X, self._as_ranks(y), sample_weight)

    def score(self, X, y, sample_weight=None):
        return super().score(X, self._as_ranks(y), sample_weight)

    @staticmethod
    def _as_ranks(y):
        if y is None:
            return None
        numbers = np.asarray(y, dtype=float)
        numbers = numbers[:, 0] if numbers.ndim == 2 else numbers
        return (np.floor(numbers)[:, None] + np.arange(3)) % 3 + 1


ONE_COLUMN = "it expects one column of predictions, and a ranking has at least two"


@parametrize_with_checks(
    [RanksAnyTarget()],
    expected_failed_checks=lambda _: {
        f"check_estimator_sparse_{kind}": ONE_COLUMN for kind in ("array", "matrix")
    },
)
def test_scikit_learns_checks(estimator, check):
    check(estimator)


@pytest.fixture(scope="module")
def tastes():
    rng = np.random.default_rng(0)
    X = rng.integers(0, 10, (500, 3)).astype(float)
    liking = np.c_[3 * (X[:, 0] > 4), 4 * (X[:, 1] > 4) - 0.5, np.full(500, 1), 2 * (X[:, 2] > 6)]
    return X, rankdata(-liking - [0, 0, 0, 0.1], axis=1)


def triples_of(ranks):
    pairs = list(itertools.permutations(range(ranks.shape[1]), 2))
    return [(i, a, b) for i, row in enumerate(ranks) for a, b in pairs if row[a] < row[b]]


@pytest.mark.parametrize("margin", ["smooth", "soft", "hard"])
def test_every_margin_learns_rankings_that_rules_define(tastes, margin):
    X, ranks = tastes
    model = PRLRanker(Rules(1), margin=margin, random_state=0).fit(X[:350], ranks[:350])
    assert np.array_equal(model.predict(X[350:]), ranks[350:])


@pytest.mark.parametrize("generator", [Polynomial(2), DecisionPaths(), RandomFourier()], ids=str)
def test_every_generator_ranks(tastes, generator):
    X, ranks = tastes
    model = PRLRanker(generator, random_state=0).fit(X[:350], ranks[:350])
    assert model.score(X[350:], ranks[350:]) > 0.7


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("nu", [None, 0.6])
@pytest.mark.filterwarnings("ignore:the .* not separated")
def test_the_value_equals_an_lp_over_all_columns(seed, nu):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(12, 3))
    ranks = rankdata(X @ rng.normal(size=(3, 4)), axis=1)
    ranks[rng.random(ranks.shape) < 0.2] = np.nan
    eye, triples = np.eye(4), triples_of(ranks)
    blocks = [np.array([x[i] * (eye[a] - eye[b]) for i, a, b in triples]) for x in X.T]
    caps = None if nu is None else np.full(len(triples), 1 / (nu * len(triples)))
    params = {"margin": "hard"} if nu is None else {"margin": "soft", "nu": nu}
    model = PRLRanker(Linear(), bias=False, **params).fit(X, ranks)
    assert model.value_ == pytest.approx(lp_value(np.hstack([z @ z.T for z in blocks]), caps))


def test_partial_tied_and_top_k_ranks_equal_their_triples(tastes):
    X, ranks = tastes[0], tastes[1].copy()
    ranks[::2][ranks[::2] > 2] = np.nan
    ranks[1::4] = np.ceil(ranks[1::4] / 2)
    for unranked, meant in (("unknown", ranks), ("last", np.nan_to_num(ranks, nan=9))):
        model = PRLRanker(unranked=unranked, random_state=0)
        scores = model.fit(X, ranks).decision_function(X)
        twin = model.fit_preferences(X, triples_of(meant))
        assert np.allclose(twin.decision_function(X), scores)
        assert twin.score(*tastes) > 0.8


def test_contradictory_preferences_give_their_log_odds():
    triples = [(0, "tea", "coffee"), (0, "coffee", "tea")]
    model = PRLRanker().fit_preferences([[1.0]], triples, [3, 1], labels=["tea", "coffee"])
    assert model.classes_.tolist() == ["tea", "coffee"]
    assert model.decision_function([[1.0]]) @ [1, -1] == pytest.approx(np.log(3), abs=1e-3)


def test_a_ranker_explains_saves_and_runs_as_sql(loans, tmp_path):
    duckdb = pytest.importorskip("duckdb")
    X, score = loans
    liking = np.c_[score, np.ones(len(X)), X.age / 20]
    ranks = pd.DataFrame(rankdata(-liking, axis=1), columns=["card", 'o"d', "loan"])
    model = PRLRanker(max_rules=8, random_state=0).fit(X, ranks)
    assert model.score(X, ranks) > 0.7
    assert all(label in str(model.explain(X)[0]) for label in ranks)
    model.save(tmp_path / "model.json")
    for copy in (load(tmp_path / "model.json"), pickle.loads(pickle.dumps(model))):
        assert isinstance(copy, PRLRanker)
        assert np.array_equal(copy.decision_function(X), model.decision_function(X))
    with duckdb.connect() as database:
        database.register("data", X)
        found = database.sql(model.to_sql(dialect="duckdb")).fetchall()
    assert np.array_equal(found, model.predict(X))
    with pytest.raises(ValueError, match="columns of the ranks must be"):
        model.score(X, ranks.add_prefix("other"))


def test_two_labels_rank_as_a_classifier_decides(tastes):
    X, first = tastes[0], tastes[0][:, 0] > 4
    ranks = PRLRanker(random_state=0).fit(X, np.c_[2 - first, 1 + first]).predict(X)
    assert np.array_equal(ranks[:, 0] == 1, PRLClassifier().fit(X, first).predict(X))


@pytest.mark.parametrize(
    ("ranks", "cause"),
    [
        ([[0, 1], [1, 0]], "row 0 gives label 0 the rank 0"),
        ([[1, 2], [1, 3]], "row 1 gives label 1 the rank 3"),
        ([[1, 1.2], [1, 2]], "rank 1.2"),
        ([[1, np.inf], [1, 2]], "inf"),
        ([[1, 2], [1]], "one entry a label"),
        ([1, 2], "one column a label"),
        ([[1], [1]], "two labels"),
        ([["a", "b"], ["b", "a"]], "must be numbers"),
        ([[1, 1], [np.nan, 1]], "all ranks are tied or unknown"),
        ([[1, 2]], "2 rows but the ranks have 1"),
    ],
)
def test_malformed_ranks_are_refused(ranks, cause):
    with pytest.raises(ValueError, match=cause):
        PRLRanker().fit([[0], [1]], ranks)


@pytest.mark.parametrize(
    ("triples", "params", "cause"),
    [
        ([(2, "a", "b")], {}, "names row 2"),
        ([(-1, "a", "b")], {}, "names row -1"),
        ([(0, "a", "a")], {}, "two different labels"),
        ([(0, "a", None)], {}, "two different labels"),
        ([(0, "a")], {}, "must be a list of"),
        ([(0, "a", "b")], {"labels": ["a", "c"]}, "'b', which is not in labels"),
        ([(0, "a", "b")], {"weights": [-1]}, "weights"),
    ],
)
def test_malformed_triples_are_refused(triples, params, cause):
    with pytest.raises(ValueError, match=cause):
        PRLRanker().fit_preferences([[0], [1]], triples, **params)


def test_tau_equals_scipys():
    rng = np.random.default_rng(0)
    true, predicted = rng.integers(1, 6, (2, 50, 9)).astype(float)
    true[rng.random(true.shape) < 0.1] = np.nan
    taus = [kendalltau(a, b, nan_policy="omit")[0] for a, b in zip(true, predicted, strict=True)]
    weights = rng.random(50)
    found = kendall_tau(true, predicted, sample_weight=weights)
    assert found == pytest.approx(np.average(taus, weights=weights))


def test_the_scorer_judges_top_k_lists_through_a_pipeline(tastes):
    X, top = tastes[0], np.where(tastes[1] == 1, 1, np.nan)
    model = make_pipeline(PRLRanker(unranked="last", random_state=0))
    # One label above three that tie has a tau-b of at most 3 / √(3 · 6).
    scores = cross_val_score(model, X, top, scoring=kendall_tau_scorer, cv=2)
    assert scores == pytest.approx(0.5**0.5, abs=0.01)


def test_named_columns_match_by_name(tastes):
    X, ranks = tastes[0], pd.DataFrame(tastes[1], columns=list("dcba"))
    assert kendall_tau(ranks, ranks[list("abcd")]) == 1
    triples = pd.DataFrame(triples_of(tastes[1]), columns=["row", "better", "worse"])
    model = PRLRanker(random_state=0).fit_preferences(X, triples[["worse", "row", "better"]])
    assert model.score(X, pd.DataFrame(tastes[1])[[2, 0, 3, 1]]) == 1
    named = [(row, "dcba"[a], "dcba"[b]) for row, a, b in triples.to_numpy()]
    assert kendall_tau_scorer(model.fit_preferences(X, named), X, ranks) == 1


def test_the_benchmark_on_iris(data_folder):
    path = data_folder / "label_ranking/iris.csv"
    assert ranking.evaluate(path, PRLRanker(random_state=0))[0] > 0.9
