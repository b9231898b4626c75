"""Two models side by side."""

import pickle

import numpy as np
import pandas as pd
import pytest
from prl_rs import PRLClassifier, PRLRanker, PRLRegressor, compare


@pytest.fixture(scope="module")
def quarters():
    """Debt matters from a lower level on, and the region begins to."""
    rng, n = np.random.default_rng(0), 3000
    X = pd.DataFrame({"debt": rng.integers(0, 10, n), "region": rng.choice([*"NSEW"], n)})
    noise = rng.logistic(size=(2, n))
    return (
        X,
        3.0 * (X.debt > 6) - 2 + noise[0],
        3.0 * (X.debt > 4) + 2 * (X.region == "S") - 2 + noise[1],
    )


def test_the_frame_has_both_models_on_common_bands(quarters):
    X, before, after = quarters
    old, new = (PRLClassifier(max_rules=2).fit(X, y > 0) for y in (before, after))
    found = compare(old, new, X, after > 0, 0.3)
    table = found.to_frame().set_index(["column", "band"])
    start, moved = table.loc["(start)", "(start)"], table.loc["debt", "over 4 to 6"]
    row = pd.DataFrame({"debt": [5], "region": "N"})
    assert start.old + moved.old == pytest.approx(old.decision_function(row)[0])
    assert start.new + moved.new == pytest.approx(new.decision_function(row)[0])
    assert moved.share == pytest.approx(X.debt.between(5, 6).mean())
    assert table.loc["region", "S"].change == pytest.approx(2, abs=0.4)
    flips = (old.predict_proba(X)[:, 1] >= 0.3) != (new.predict_proba(X)[:, 1] >= 0.3)
    assert (found.flips == flips).all()
    assert found.flip_rate == pytest.approx(flips.mean())
    assert f"{flips.mean():.1%} of the rows change sides at the cut-off 0.3" in repr(found)
    assert f"{new.score(X, after > 0):.1%}" in repr(found)
    assert repr(pickle.loads(pickle.dumps(found))) == repr(found)


def test_the_models_may_have_other_columns(quarters):
    X, before, after = quarters
    old, new = PRLRegressor().fit(X[["debt"]], before), PRLRegressor().fit(X.iloc[:, ::-1], after)
    found = compare(old, new, X.assign(id=1), after)
    assert found.flip_rate is None
    assert (found.to_frame().query("column == 'region'").old == 0).all()
    expected = (old.predict(X[["debt"]]) >= 0) != (new.predict(X.iloc[:, ::-1]) >= 0)
    assert compare(old, new, X, cutoff=0).flip_rate == pytest.approx(expected.mean())
    with pytest.raises(ValueError, match="no column 'region'"):
        compare(old, new, X[["debt"]])


def test_a_model_does_not_differ_from_itself(quarters):
    X, _, y = quarters
    ranks = np.column_stack([y, -y, 0 * y]).argsort().argsort() + 1
    for model, target in ((PRLClassifier(), np.digitize(y, [-1, 1])), (PRLRanker(), ranks)):
        found = compare(model.fit(X, target), model, X, target)
        assert found.flip_rate == 0
        assert (found.to_frame().change == 0).all()
        assert found.to_frame()["class"].nunique() == 3


def test_models_of_other_targets_are_refused(quarters):
    X, y, _ = quarters
    with pytest.raises(ValueError, match="must predict the same thing"):
        compare(PRLClassifier().fit(X, y > 0), PRLRegressor().fit(X, y), X)
