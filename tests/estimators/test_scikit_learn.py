"""The estimators among scikit-learn's tools, and on the containers that people pass to those."""

import datetime as dt
import pickle
import re

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
import sklearn
from prl_rs import GameSelector, PRLClassifier, PRLRanker, load
from prl_rs.generators import DecisionPaths, Linear, Rules
from prl_rs.metrics import kendall_tau, kendall_tau_scorer
from scipy import sparse
from sklearn.base import clone
from sklearn.compose import ColumnTransformer
from sklearn.ensemble import RandomForestClassifier
from sklearn.feature_selection import SelectKBest
from sklearn.model_selection import GridSearchCV, cross_validate
from sklearn.pipeline import make_pipeline
from sklearn.tree import DecisionTreeClassifier

RNG = np.random.default_rng(0)
X = RNG.integers(0, 10, (200, 3))
Y = X[:, 1] > 4
NAMED = pd.DataFrame(X, columns=["a", "b", "c"])
RANKS = (X + RNG.normal(0, 3, X.shape)).argsort().argsort() + 1
WEIGHTS = RNG.exponential(size=len(X)) ** 3
SPLIT = [(np.arange(100), np.arange(100, 200))]


def fit(X, y=Y, **params):
    return PRLClassifier(random_state=0, **params).fit(X, y)


@pytest.mark.parametrize(
    "labels",
    [[0, 1, 2], [5, 3, 9], [0.5, 1.5, 2.5], pd.MultiIndex.from_product([["m"], list("abc")])],
)
@pytest.mark.parametrize("wrap", [make_pipeline, lambda s: ColumnTransformer([("s", s, [2, 1])])])
def test_column_labels_that_are_not_text_are_not_names(labels, wrap):
    frame = pd.DataFrame(X).set_axis(labels, axis=1)
    (expected,) = wrap(SelectKBest(k=1)).fit(frame, Y).get_feature_names_out()
    assert wrap(GameSelector(1)).fit(frame, Y).get_feature_names_out().tolist() == [expected]
    rules = wrap(PRLClassifier(max_rules=1)).fit(frame, Y).get_feature_names_out()
    assert rules[0].startswith(f"{expected} ")


def test_integer_labels_still_name_the_rules_and_are_checked(tmp_path):
    years = pd.DataFrame(X, columns=[2019, 2020, 2021])
    fit(years, max_rules=1, monotonic_cst={"2020": 1}).save(tmp_path / "model.json")
    model = load(tmp_path / "model.json")
    assert not hasattr(model, "feature_names_in_")
    assert str(model.rules_[0]).startswith("2020 ")
    assert '"2020"' in model.to_sql()
    assert np.array_equal(model.predict(years), Y)
    with pytest.raises(ValueError, match="same order"):
        model.predict(years[[2020, 2019, 2021]])


def test_a_model_with_numbers_for_names_still_matches_integer_labels():
    model = fit(pd.DataFrame(X, columns=["5", "3", "9"]))
    assert np.array_equal(model.predict(pd.DataFrame(X, columns=[5, 3, 9])), Y)
    with pytest.raises(ValueError, match="same order"):
        model.predict(pd.DataFrame(X, columns=[3, 5, 9]))


def held_out_tau(weights):
    predicted = PRLRanker(random_state=0).fit(X[:100], RANKS[:100]).predict(X[100:])
    return kendall_tau(RANKS[100:], predicted, sample_weight=weights)


@pytest.mark.parametrize("in_dict", [False, True])
def test_the_scorer_takes_routed_weights(in_dict):
    scoring = {"score": kendall_tau_scorer} if in_dict else kendall_tau_scorer
    with sklearn.config_context(enable_metadata_routing=True):
        ranker = PRLRanker(random_state=0).set_fit_request(sample_weight=False)
        found = cross_validate(
            ranker, X, RANKS, scoring=scoring, cv=SPLIT, params={"sample_weight": WEIGHTS}
        )
    assert found["test_score"][0] == held_out_tau(WEIGHTS[100:]) != held_out_tau(None)


def test_the_scorer_can_ask_for_weights_under_another_name():
    scorer = pickle.loads(pickle.dumps(kendall_tau_scorer))
    with sklearn.config_context(enable_metadata_routing=True):
        scorer.set_score_request(sample_weight="importance")
        found = cross_validate(
            PRLRanker(random_state=0),
            X,
            RANKS,
            scoring=scorer,
            cv=SPLIT,
            params={"importance": WEIGHTS},
        )
    assert found["test_score"][0] == held_out_tau(WEIGHTS[100:])


def test_the_scorer_serves_in_a_dict_for_a_weighted_search():
    scoring = {"tau": kendall_tau_scorer}
    search = GridSearchCV(PRLRanker(), {"max_rules": [3]}, scoring=scoring, refit="tau", cv=SPLIT)
    ranker = PRLRanker(max_rules=3).fit(X[:100], RANKS[:100], WEIGHTS[:100])
    expected = [ranker.score(X[100:], RANKS[100:], weights) for weights in (WEIGHTS[100:], None)]
    # Older releases of scikit-learn hand weights to the fit alone.
    assert search.fit(X, RANKS, sample_weight=WEIGHTS).best_score_ in expected


@pytest.mark.parametrize("labels", [(1, 2), ("no", "yes"), (-1, 0)])
def test_a_forests_class_weights_name_labels(labels):
    noisy = (X.sum(axis=1) + np.random.default_rng(1).normal(0, 4, len(X)) > 13).astype(int)

    def rules(y, class_weight):
        forest = RandomForestClassifier(3, max_depth=2, class_weight=class_weight)
        return [str(rule) for rule in fit(X, y, generator=DecisionPaths(forest)).rules_]

    by_label = rules(np.array(labels)[noisy], {labels[0]: 20})
    assert by_label == rules(noisy, {0: 20}) != rules(noisy, {1: 20})


@pytest.mark.parametrize("kind", [sparse.csr_array, sparse.csc_array, sparse.csr_matrix])
def test_trees_take_sparse_matrices_with_wide_indices(kind):
    wide = kind(X.astype(float))
    wide.indices, wide.indptr = wide.indices.astype(np.int64), wide.indptr.astype(np.int64)
    generator = DecisionPaths(RandomForestClassifier(5))
    assert fit(wide, generator=generator).summary() == fit(kind(X), generator=generator).summary()
    selector = GameSelector(1, DecisionTreeClassifier(), n_rounds=1, random_state=0).fit(wide, Y)
    assert selector.support_.tolist() == [False, True, False]


@pytest.mark.parametrize(
    "y",
    [
        pd.cut(NAMED.b, [-1, 4, 9]),
        pd.Series(Y.astype(int), dtype=object),
        np.array([1, "one"], dtype=object)[Y.astype(int)],
        np.array([dt.date(2020, 1, 1), dt.date(2021, 1, 1)])[Y.astype(int)],
        np.array(["2020-01-01", "2021-01-01"], "M8[ns]")[Y.astype(int)],
        np.array([b"a", b"b"])[Y.astype(int)],
    ],
    ids=["intervals", "object integers", "mixed", "dates", "times", "bytes"],
)
def test_score_takes_the_labels_that_fit_takes(y):
    model, other_rows = fit(X, y), X[::-1]
    right = Y[::-1] == Y
    assert model.score(X, y) == 1
    assert model.score(other_rows, y) == right.mean()
    assert model.score(other_rows, y, WEIGHTS) == pytest.approx(np.average(right, weights=WEIGHTS))


def test_score_refuses_labels_of_another_kind():
    with pytest.raises(ValueError, match="but the classes are"):
        fit(X).score(X, Y.astype(str))


@pytest.mark.parametrize(
    "column",
    [
        pd.cut(NAMED.b, [-1, 2, 4, 9]),
        pd.cut(NAMED.b.mask(NAMED.a == 0), [-1, 2, 4, 9]),
        pd.qcut(NAMED.b, 4),
        NAMED.b.map(lambda month: pd.Period(f"2020-{month + 1}", "M")).astype("category"),
        NAMED.b.map(lambda number: (number, "x")).astype("category"),
    ],
    ids=["whole ends", "with gaps", "quantiles", "periods", "tuples"],
)
def test_categories_match_when_their_column_is_rebuilt(column):
    frame = pd.DataFrame({"band": column})
    model = fit(frame)
    expected = model.decision_function(frame)
    assert np.ptp(expected) > 2
    records = frame.to_dict("records")
    for rebuilt in (pd.DataFrame(frame.to_dict()), pd.DataFrame(records), frame.astype(object)):
        assert np.array_equal(model.decision_function(rebuilt), expected)
    with_gap = pd.DataFrame([*records, {"band": None}])
    assert np.array_equal(model.decision_function(with_gap)[:-1], expected)
    singly = [model.decision_function(pd.DataFrame([record]))[0] for record in records[:20]]
    assert singly == expected[:20].tolist()


@pytest.mark.parametrize("cell", [b"a", ["a"]])
def test_a_column_of_text_still_refuses_bytes_and_lists(cell):
    model = fit(pd.DataFrame({"word": np.where(Y, "a", "b")}))
    with pytest.raises(TypeError, match="column 'word' holds"):
        model.predict(pd.DataFrame({"word": [cell]}))


@pytest.mark.parametrize(
    "table",
    [
        pa.RecordBatch.from_pandas(NAMED),
        pl.DataFrame(X, schema=list("abc")).cast(pl.Int128),
        NAMED.astype(pd.SparseDtype(float, 0)),
        NAMED.astype(pd.SparseDtype(int, 0)),
        NAMED.astype({"a": pd.SparseDtype(int, 0)}),
    ],
    ids=["record batch", "128 bits", "sparse floats", "sparse integers", "partly sparse"],
)
def test_a_container_reads_as_a_plain_frame(table):
    model = fit(table)
    assert model.summary() == fit(NAMED).summary()
    assert np.array_equal(model.predict(table), model.predict(NAMED))
    selector = GameSelector(1).fit(table, Y)
    assert selector.get_feature_names_out().tolist() == ["b"]
    assert selector.transform(table).shape == (len(X), 1)


def test_targets_and_weights_come_in_those_containers_too():
    counts = X[:, 0] + 1
    expected = PRLClassifier(random_state=0).fit(X, Y.astype(int), counts)
    for hold in (pa.array, lambda values: pl.Series(values).cast(pl.Int128)):
        model = clone(expected).fit(X, hold(Y.astype(int)), hold(counts))
        assert (model.summary(), model.classes_.dtype) == (expected.summary(), np.int64)
        assert GameSelector(1).fit(X, hold(X[:, 2])).support_[2]
    ranks = pd.DataFrame(RANKS, columns=["x", "y", "z"])
    assert PRLRanker().fit(X, pa.RecordBatch.from_pandas(ranks)).classes_.tolist() == list("xyz")


def test_a_sparse_frame_stays_sparse():
    dummies = pd.get_dummies(NAMED.b, prefix="b", sparse=True)
    model = fit(dummies)
    assert sparse.issparse(model._model.schema.encode(dummies))
    assert np.array_equal(model.predict(dummies), Y)
    assert np.array_equal(model.predict(dummies.sparse.to_dense()), Y)
    assert np.array_equal(fit(dummies.sparse.to_dense()).predict(dummies), Y)


@pytest.mark.parametrize("generator", [Rules(), Linear(), DecisionPaths()], ids=str)
def test_sparse_dummies_are_booleans(generator):
    dummies = pd.get_dummies(NAMED.b // 3, prefix="b", sparse=True).assign(
        a=NAMED.a.astype(pd.SparseDtype(int, 0))
    )
    y = NAMED.b // 3 == 1
    model = fit(dummies, y, generator=generator)
    assert re.search("b_. == (True|False)", str(model.rules_[0]))
    assert np.array_equal(model.predict(dummies), y)
    assert np.array_equal(model.transform(dummies), model.transform(dummies.sparse.to_dense()))


def test_the_gaps_of_a_sparse_frame_are_not_taken_for_zeros():
    frame = pd.DataFrame({"x": np.where(Y, np.nan, 0)}).astype(pd.SparseDtype(float, np.nan))
    assert "missing" in str(fit(frame).rules_[0])


@pytest.mark.parametrize("library", ["pandas", "polars", "arrow", "polars frame"])
@pytest.mark.filterwarnings("ignore:A column-vector y")
def test_labels_keep_their_time_zone(library, tmp_path):
    days = pd.to_datetime(np.where(Y, "2020-01-01", "2020-07-01"))
    zoned = pd.Series(days).dt.tz_localize("Europe/Rome")
    y = {
        "pandas": zoned,
        "polars": pl.from_pandas(zoned),
        "arrow": pa.array(zoned),
        "polars frame": pl.from_pandas(zoned).to_frame(),
    }[library]
    model = fit(X, y)
    model.save(tmp_path / "model.json")
    for each in (model, load(tmp_path / "model.json")):
        assert [str(label) for label in each.predict(X)] == [str(label) for label in zoned]
        assert each.score(X, y) == 1
