import copy
import datetime as dt
import json
import os
import pickle
from decimal import Decimal
from pathlib import Path

import joblib
import numpy as np
import pandas as pd
import pytest
from prl_rs import PRLClassifier, load
from prl_rs._io.file import checksum
from prl_rs.generators import Rules
from prl_rs.solvers import RegretMatching

FIXTURES = Path(__file__).parents[1] / "fixtures/format_v1"


@pytest.fixture
def saved(loans, tmp_path):
    X, score = loans
    PRLClassifier(max_rules=4, random_state=0).fit(X[:300], score[:300] > 1).save(
        tmp_path / "m.json"
    )
    return tmp_path / "m.json"


def test_every_way_of_copying_gives_the_same_model(fitted, tmp_path):
    model, X, _ = fitted
    model.save(tmp_path / "model.json")
    joblib.dump(model, tmp_path / "model.joblib")
    copies = [load(tmp_path / "model.json"), joblib.load(tmp_path / "model.joblib")]
    for other in [*copies, pickle.loads(pickle.dumps(model)), copy.deepcopy(model)]:
        assert np.array_equal(other.decision_function(X), model.decision_function(X))
        assert (repr(other), other.summary()) == (repr(model), model.summary())
        assert other.predict(X).dtype == model.predict(X).dtype
        for name in ("feature_names_in_", "feature_importances_", "history_", "bounds_"):
            assert np.array_equal(getattr(other, name), getattr(model, name))


@pytest.mark.parametrize(
    "labels",
    [
        np.array([3, 4], np.uint8),
        np.array([1, 2], np.float32),
        np.array([b"a", b"b"]),
        np.array(["2020-01-01", "2021-01-01"], "M8[ns]"),
        np.array([dt.date(2020, 1, 1), Decimal("1.10")], object),
        np.array([1, "1"], object),
    ],
    ids=str,
)
def test_label_types_and_parameters_survive(labels, tmp_path):
    params = {
        "solver": RegretMatching(7),
        "class_weight": {labels.tolist()[0]: 2},
        "monotonic_cst": {0: 0},
    }
    model = PRLClassifier([Rules(1, ("==",))], **params).fit([[0], [1]], labels)
    model.save(tmp_path / "model.json")
    loaded = load(tmp_path / "model.json")
    assert (repr(loaded.predict([[0], [1]])), repr(loaded)) == (repr(labels), repr(model))


def test_a_pickle_names_no_private_module(fitted):
    assert b"prl_rs._" not in pickle.dumps(fitted[0])


def test_a_file_holds_no_training_rows(loans, tmp_path):
    X, score = loans
    X = X.assign(name=[f"patient{k}" for k in range(len(X))])
    PRLClassifier(max_rules=3).fit(X, score > 1).save(tmp_path / "model.json")
    assert "patient" not in (tmp_path / "model.json").read_text()


@pytest.mark.parametrize("name", ["smooth", "classes", "soft", "waves", "ranker"])
def test_files_of_version_1_open_whole(name, tmp_path):
    rows = pd.read_csv(FIXTURES / "rows.csv", parse_dates=["opened"])
    expected = json.loads((FIXTURES / "scores.json").read_text())[name]
    model = load(FIXTURES / f"{name}.json")
    assert model.decision_function(rows).tolist() == expected
    assert len(model.history_) > 1
    model.save(tmp_path / "upgraded.json")
    upgraded = json.loads((tmp_path / "upgraded.json").read_text())
    assert upgraded["version"] == 4
    for rule in upgraded["fit"]["model"]["terms"]:
        is_indicator = rule["feature"].get("conditions") and not rule["feature"]["factors"]
        assert rule["mean"] == (rule["support"] if is_indicator else None)
    assert load(tmp_path / "upgraded.json").decision_function(rows).tolist() == expected


def test_a_failed_save_keeps_the_old_file(saved, monkeypatch):
    before, model = saved.read_bytes(), load(saved)

    def full_disk(_):
        raise OSError("no space left")

    monkeypatch.setattr(os, "fsync", full_disk)
    with pytest.raises(OSError, match="no space"):
        model.truncate(1).save(saved)
    assert (list(saved.parent.iterdir()), saved.read_bytes()) == ([saved], before)


def test_a_bad_file_says_what_is_wrong_with_it(saved):
    good = saved.read_bytes()
    faults = [(good[:cut], "is truncated") for cut in (0, 5, 40, len(good) // 2, len(good) - 3)]
    faults += [
        (good.replace(b'"age"', b'"Age"'), "was edited"),
        (good.replace(b'"terms": [', b'"terms": [['), "was edited"),
        (good.replace(b'"version": 4', b'"version": 5'), "newer prl_rs"),
        *(
            (other, "not a prl_rs model")
            for other in (b"{}", b"a,b\n1,2", b"[" * 10**6, pickle.dumps(1))
        ),
    ]
    for content, cause in faults:
        saved.write_bytes(content)
        with pytest.raises(ValueError, match=cause):
            load(saved)


def test_edits_under_a_new_checksum_are_refused_or_harmless(saved, loans):
    good, rng, refusals = saved.read_text(), np.random.default_rng(0), []
    for _ in range(400):
        document = json.loads(good)
        content = {key: document[key] for key in ("estimator", "params", "fit")}
        parent, key = content, "fit"
        while isinstance(parent[key], dict | list) and parent[key] and rng.random() < 0.9:
            parent = parent[key]
            keys = list(parent) if isinstance(parent, dict) else range(len(parent))
            key = keys[rng.integers(len(keys))]
        parent[key] = [None, -1, 10**30, "x", [], {}, [[1]], 0.5][rng.integers(8)]
        saved.write_text(json.dumps(document | content | {"sha256": checksum(content)}))
        try:
            model = load(saved)
        except ValueError as error:
            refusals.append(str(error))
            continue
        assert np.isfinite(
            model.decision_function(loans[0][:3].set_axis(model.feature_names_in_, axis=1))
        ).all()
    assert len(refusals) > 200
    assert all("was edited" in refusal for refusal in refusals)
