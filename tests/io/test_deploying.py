"""A model outside its notebook: its file, and rows that come as dicts."""

import os
import stat

import numpy as np
import pandas as pd
import pytest
from prl_rs import PRLClassifier, load
from prl_rs._io import atomic, file
from scipy import sparse

posix_only = pytest.mark.skipif(os.name != "posix", reason="needs POSIX permissions")


@pytest.fixture(scope="module")
def small():
    return PRLClassifier(alpha=0.01).fit(np.arange(40)[:, None], np.arange(40) > 19)


def test_dicts_are_scored_as_a_frame_is(fitted):
    model, X, _ = fitted
    X = X[:60]
    expected, records = model.decision_function(X), X.to_dict("records")
    assert np.array_equal(model.decision_function(records), expected)
    assert np.array_equal(model.decision_function(X.to_dict("list")), expected)
    for record, row in zip(records[:12], expected, strict=False):
        reordered = {"id": [1, 2], **dict(reversed(record.items()))}
        assert np.array_equal(model.decision_function(reordered), [row])
    without_gaps = [{key: x for key, x in record.items() if pd.notna(x)} for record in records]
    assert np.array_equal(model.decision_function(without_gaps), expected)


def test_dicts_fit_as_a_frame_does(loans):
    X, y = loans[0][:300], loans[1][:300] > 1
    models = [PRLClassifier(alpha=0.01).fit(rows, y) for rows in (X, X.to_dict("records"))]
    assert models[0].rules_
    assert str(models[0].summary()) == str(models[1].summary())


def test_a_fault_in_a_dict_is_named(small):
    assert small.predict({"x0": 30}).tolist() == [True]
    with pytest.raises(ValueError, match="no key 'x0'"):
        small.predict({"X0": 30})
    with pytest.raises(ValueError, match=r"'x0' held numbers.*'thirty'"):
        small.predict([{"x0": "thirty"}])
    with pytest.raises(TypeError, match="row 1 is a list"):
        small.predict([{"x0": 30}, [30]])
    with pytest.raises(ValueError, match="2 values for 'a', but 1 for 'b'"):
        PRLClassifier().fit({"a": [1, 2], "b": [1]}, [0, 1])


def test_a_model_of_many_sparse_columns_has_a_small_file(tmp_path):
    y = np.arange(40) % 2
    X = sparse.csr_array((y.astype(float), (np.arange(40), np.full(40, 7))), shape=(40, 2**16))
    PRLClassifier(alpha=0.01).fit(X, y).save(tmp_path / "m.json")
    assert (tmp_path / "m.json").stat().st_size < 20_000
    loaded = load(tmp_path / "m.json")
    assert loaded.n_features_in_ == 2**16
    assert loaded.predict(X).tolist() == y.tolist()


def test_save_never_writes_what_load_would_refuse(small, tmp_path, monkeypatch):
    monkeypatch.setattr(file, "MAX_BYTES", 500)
    with pytest.raises(ValueError, match="at most"):
        small.save(tmp_path / "m.json")
    assert not list(tmp_path.iterdir())


@posix_only
@pytest.mark.parametrize("mode", [0o600, 0o640])
def test_a_private_file_stays_private_while_it_is_written(mode, tmp_path):
    path = tmp_path / "m.json"
    path.touch()
    path.chmod(mode)
    os.utime(path, (0, 0))
    with atomic.replacing(path) as scratch:
        scratch.write_text("secret")
        assert stat.S_IMODE(scratch.stat().st_mode) == 0o600
    assert stat.S_IMODE(path.stat().st_mode) == mode
    assert path.stat().st_mtime > 0


def test_a_read_only_file_is_not_replaced(small, tmp_path):
    path = tmp_path / "m.json"
    path.write_text("old")
    path.chmod(0o444)
    with pytest.raises(PermissionError, match="read-only"):
        small.save(path)
    assert path.read_text() == "old"


@posix_only
def test_a_file_keeps_its_owner(small, tmp_path):
    if os.geteuid():
        pytest.skip("only a superuser can give a file away")
    path = tmp_path / "m.json"
    path.touch()
    os.chown(path, 1234, 4321)
    small.save(path)
    assert (path.stat().st_uid, path.stat().st_gid) == (1234, 4321)
    assert load(path).n_features_in_ == 1
