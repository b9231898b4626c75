"""A model is one thing, however it is read, copied or stored."""

import copy
import dataclasses
import inspect
import json
import pickle
import subprocess
import sys
from pathlib import Path
from types import MappingProxyType

import numpy as np
import pandas as pd
import pytest
from prl_rs import GameSelector, PRLClassifier, PRLRanker, generators, load, solvers
from prl_rs._io.file import checksum
from prl_rs._parameters import with_parameters
from sklearn.base import clone

TESTS = Path(__file__).parents[1]
ROWS = pd.read_csv(TESTS / "fixtures/format_v1/rows.csv", parse_dates=["opened"])
ARRAYS = ["intercept_", "classes_", "feature_importances_", "feature_names_in_", "history_"]
PARAMETERISED = [
    *(PRLClassifier, PRLRanker, GameSelector, generators.Rules, generators.Polynomial),
    *(generators.RandomFourier, generators.DecisionPaths, solvers.FictitiousPlay),
    *(solvers.RegretMatching, solvers.MultiplicativeWeights, solvers.LinearProgram),
    *(solvers.IncrementalWeights, solvers.SampledGames),
]


@pytest.fixture
def model():
    return load(TESTS / "fixtures/format_v1/smooth.json")


def readings(model):
    return [
        model.decision_function(ROWS).tolist(),
        model.predict(ROWS).tolist(),
        model.summary(),
        repr(model.explain(ROWS)),
        repr(model.rules_),
        *(getattr(model, name).tolist() for name in ARRAYS),
    ]


@pytest.mark.parametrize("kind", PARAMETERISED)
def test_a_pickle_that_lacks_parameters_gets_their_defaults(kind):
    old = kind()
    for name in inspect.signature(kind).parameters:
        delattr(old, name)
    opened = pickle.loads(pickle.dumps(old))
    assert opened.get_params() == kind().get_params()
    assert repr(clone(opened)) == f"{kind.__name__}()"


def test_a_released_pickle_opens_after_the_constructor_gains_a_parameter(monkeypatch, tmp_path):
    class Later(PRLClassifier):
        novelty: int = dataclasses.field(default=7, kw_only=True)

    monkeypatch.setattr(PRLClassifier, "__init__", with_parameters(Later).__init__)
    monkeypatch.setattr(PRLClassifier, "novelty", 7, raising=False)
    opened = pickle.loads((TESTS / "fixtures/pickles_v1/smooth.pickle").read_bytes())
    opened.save(tmp_path / "model.json")
    for estimator in (opened, clone(opened), load(tmp_path / "model.json")):
        assert (estimator.novelty, estimator.max_rules) == (7, 8)
        assert "max_rules=8" in repr(estimator)


@pytest.mark.parametrize("protocol", [0, 2, 5])
def test_pickles_of_what_a_model_returns_name_no_private_class(model, protocol):
    for thing in (model.rules_, model.explain(ROWS), model.summary()):
        stored = pickle.dumps(thing, protocol)
        assert b"prl_rs._" not in stored
        assert repr(pickle.loads(stored)) == repr(thing)


def test_the_arrays_that_decide_refuse_writes(model):
    for twin in (model, model.truncate(2), copy.deepcopy(model)):
        explanation = pickle.loads(pickle.dumps(twin.explain(ROWS)))
        arrays = [twin.intercept_, twin.classes_, twin.rules_[0].weights]
        for array in [*arrays, explanation.bias, explanation.classes, explanation.rules[0].weights]:
            with pytest.raises(ValueError, match="read-only"):
                array[1] = array[0]


@pytest.mark.parametrize("name", [*ARRAYS, "rules_", "n_features_in_", "value_", "alpha_"])
def test_a_fitted_attribute_cannot_be_replaced(model, name):
    with pytest.raises(AttributeError):
        setattr(model, name, None)
    with pytest.raises(AttributeError):
        delattr(model, name)
    assert not hasattr(clone(model), name)


def test_what_a_reader_may_change_is_its_own(model):
    before = readings(model)
    del model.rules_[0]
    model.rules_.reverse()
    model.explain(ROWS).rules.clear()
    model.rules_[0].columns.clear()
    model.feature_importances_[:] = 0
    model.feature_names_in_[0] = "other"
    model.history_["value"] = 0
    model.predict(ROWS)[0] = model.classes_[0]
    with pytest.raises(dataclasses.FrozenInstanceError):
        model.rules_[0].weights = np.zeros(2)
    assert readings(model) == before


def test_copies_share_no_array_and_no_parameter():
    X = np.arange(40.0)[:, None]
    model = PRLClassifier(generators.Rules(), class_weight={True: 2}).fit(X, X[:, 0] > 19)
    for twin in (model.truncate(1), copy.deepcopy(model)):
        for name in ("intercept_", "classes_", "row_hardness_"):
            assert not np.shares_memory(getattr(twin, name), getattr(model, name))
        assert not np.shares_memory(twin.rules_[0].weights, model.rules_[0].weights)
        twin.set_params(generator__degree=1).class_weight.clear()
    assert (model.generator.degree, model.class_weight) == (3, {True: 2})


def test_a_selectors_mask_is_the_readers_own():
    selector = GameSelector(1).fit(np.eye(3), [1.5, 0, 0])
    selector.get_support()[:] = True
    assert selector.support_.sum() == 1


def edited(tmp_path, edit, name="smooth"):
    """A model file, changed by `edit` and given a checksum that matches."""
    document = json.loads((TESTS / f"fixtures/format_v1/{name}.json").read_text())
    header = {key: document.pop(key) for key in ("format", "version", "sha256")}
    edit(document)
    path = tmp_path / "edited.json"
    path.write_text(json.dumps(header | document | {"sha256": checksum(document)}))
    return path


def objects_in(value):
    if isinstance(value, dict):
        yield value
    for item in value.values() if isinstance(value, dict) else value:
        if isinstance(item, dict | list):
            yield from objects_in(item)


@pytest.mark.parametrize("name", ["smooth", "waves", "soft"])
def test_an_unknown_key_is_refused_in_every_object_of_a_file(name, tmp_path):
    seen = []
    assert load(edited(tmp_path, lambda document: seen.extend(objects_in(document)), name)).rules_
    for at in range(len(seen)):
        path = edited(tmp_path, lambda doc, at=at: list(objects_in(doc))[at].update(novel=1), name)
        with pytest.raises(ValueError, match=r"was edited.*novel"):
            load(path)


@pytest.mark.parametrize(
    ("column", "test", "cause"),
    [
        ("job", {"in": [], "missing": False}, "no value passes"),
        ("job", {"not in": [], "missing": True}, "every value passes"),
        ("job", {"in": ["a"], "not in": ["b"]}, "one set or one interval"),
        ("job", {"in": ["a", "a"]}, "listed twice"),
        ("job", {"in": [None]}, "category is missing"),
        ("job", {"in": [1]}, "does not suit"),
        ("job", {">": 1}, "does not suit"),
        ("age", {"in": [1]}, "does not suit"),
        ("age", {}, "one set or one interval"),
        ("age", {">": 1, ">=": 2}, "one set or one interval"),
        ("age", {">": 1, "in": []}, "one set or one interval"),
        ("age", {">": 2, "<=": 2}, "interval is empty"),
        ("age", {">=": 3, "<": 2}, "interval is empty"),
        ("age", {">": float("nan")}, "Expected `float`"),
        ("age", {">": True}, "Expected `float`"),
    ],
)
def test_a_condition_that_would_not_do_what_it_prints_is_refused(column, test, cause, tmp_path):
    def edit(document):
        position = [entry["name"] for entry in document["fit"]["columns"]].index(column)
        document["fit"]["rules"][0]["conditions"] = [{"column": position, "missing": False} | test]

    with pytest.raises(ValueError, match=f"was edited.*{cause}"):
        load(edited(tmp_path, edit))


def test_sql_and_predict_agree_on_weights_that_are_not_opposite(tmp_path):
    duckdb = pytest.importorskip("duckdb")
    model = load(edited(tmp_path, lambda document: document["fit"].update(intercept=[4.0, 1.0])))
    with duckdb.connect() as database:
        database.register("data", ROWS)
        found = database.sql(model.to_sql(dialect="duckdb")).df().prediction
    assert found.tolist() == model.predict(ROWS).tolist()


@pytest.mark.parametrize(
    "constraints",
    [pd.Series({"b": 1, "a": -1}), pd.Series({1: 1, 0: -1}), MappingProxyType({"b": 1, "a": -1})],
    ids=["names", "positions", "mapping"],
)
def test_constraints_by_key_keep_their_keys_in_a_file(constraints, tmp_path):
    X = pd.DataFrame(np.random.default_rng(0).normal(size=(200, 2)), columns=["a", "b"])
    flags = pd.Series([False, False], index=X.columns)
    model = PRLClassifier(monotonic_cst=constraints, categorical_features=flags, random_state=0)
    model.fit(X, X.b > X.a).save(tmp_path / "model.json")
    loaded = load(tmp_path / "model.json")
    assert loaded.monotonic_cst == dict(constraints.items())
    assert loaded.categorical_features == [False, False]
    assert loaded.fit(X, X.b > X.a).summary() == model.summary()


@pytest.mark.parametrize(
    "call",
    [
        "solve_game(M, LinearProgram(), max_time=0.2)",
        "PRLClassifier(margin='soft', solver=LinearProgram('highs-ipm'), max_time=0.3)"
        ".fit(M[:, :20], M[:, 0] > 0.5)",
    ],
    ids=["game", "fit"],
)
def test_the_process_exits_cleanly_after_highs_ran_out_of_time(call):
    script = f"""
import numpy as np
from prl_rs import PRLClassifier, solve_game
from prl_rs.solvers import LinearProgram
M = np.random.default_rng(0).random((600, 600))
{call}
"""
    finished = subprocess.run([sys.executable, "-Wignore", "-c", script], capture_output=True)
    assert (finished.returncode, finished.stderr) == (0, b"")
