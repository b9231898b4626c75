"""The same fit on resamples."""

import pickle

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
from prl_rs import PRLClassifier, PRLRanker, PRLRegressor, load, plot, stability
from prl_rs.generators import Rules
from prl_rs.rules import column
from scipy.special import expit, logit

rng, N = np.random.default_rng(0), 600
X = pd.DataFrame({"dose": rng.integers(0, 20, N), "site": rng.choice(list("abc"), N)})
X["noise"] = rng.normal(size=N)
SCORE = (3.0 * (X.dose > 9) - 1.5).to_numpy()
Y = rng.random(N) < expit(SCORE)


@pytest.fixture(scope="module")
def model():
    return PRLClassifier(Rules(1), max_rules=2, random_state=0).fit(X, Y)


@pytest.fixture(scope="module")
def result(model):
    return stability(model, X, Y, 20, cutoff=0.2, verbose=0)


def test_a_true_rule_returns_and_its_interval_holds_the_truth(result):
    first = result.to_frame().iloc[0]
    assert first.returns >= max(0.9, first.same)
    assert first.lower < np.sign(first.weight) * 3 < first.upper < first.lower + 2
    assert "20 refits on resamples" in str(pickle.loads(pickle.dumps(result)))


def interval_by_hand(own, of_refits, forth=np.asarray, back=np.asarray):
    ends = np.quantile(of_refits, [0.025, 0.975])
    both = [*ends, *back(forth(ends) + forth(own) - forth(of_refits).mean())]
    return [min(both), max(both)]


def test_intervals_allow_for_refits_that_are_flatter_than_the_model():
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.random((1000, 6))).add_prefix("x")
    rules = [table.x0 > 0.5, (table.x1 <= 0.3) & (table.x2 > 0.4), table.x3 > 0.7]
    y = np.column_stack(rules) @ [1.5, -1.5, 1.0] - 0.75 + rng.logistic(size=1000) > 0
    found = stability(PRLClassifier().fit(table, y), table, y, 20, verbose=0).to_frame()
    assert (found.lower < [1.5, -1.5, 1.0]).all()
    assert (found.upper > [1.5, -1.5, 1.0]).all()
    assert found.weight.between(found.lower, found.upper).all()


def test_the_figures_are_those_of_the_refits(model, result):
    chances = np.array([refit.predict_proba(X)[:, 1] for refit in result.refits])
    found = result.predictions(X)
    np.testing.assert_allclose(found.prediction, model.predict_proba(X)[:, 1])
    rows = zip(found.prediction, chances.T, strict=True)
    expected = [interval_by_hand(own, others, logit, expit) for own, others in rows]
    np.testing.assert_allclose(found[["lower", "upper"]], expected, rtol=1e-9)
    flips = (chances >= 0.2) != (found.prediction >= 0.2).to_numpy()
    np.testing.assert_allclose(found.flips, flips.mean(axis=0))
    assert result.flip_rate == pytest.approx(flips.mean())
    assert result.flip_rate > 0
    top = result.effect("dose", X).iloc[-1]
    changes = [
        (refit.decision_function(X.assign(dose=top.value)) - refit.decision_function(X)).mean()
        for refit in result.refits
    ]
    assert [top.lower, top.upper] == pytest.approx(interval_by_hand(top.effect, changes))
    assert plot.effect(model, "dose", X, stability=result).collections
    with pytest.raises(ValueError, match="another model"):
        plot.effect(model.truncate(0), "dose", X, stability=result)
    plt.close("all")


def test_processes_and_files_change_nothing_and_progress_is_shown(model, tmp_path, capsys):
    model.save(tmp_path / "m.json")
    alone = stability(model, X, Y, 3)
    assert "3/3" in capsys.readouterr().err
    shared = stability(load(tmp_path / "m.json"), X, Y, 3, n_jobs=2, verbose=0)
    pd.testing.assert_frame_equal(alone.predictions(X), shared.predictions(X))


def test_whole_groups_and_single_cases_are_drawn():
    groups = np.arange(N) // 30
    y = SCORE + 2 * rng.normal(size=20)[groups]
    model = PRLRegressor(max_rules=1, random_state=0)
    by_row, by_group = (
        stability(model.fit(X, y, groups=g), X, y, 20, groups=g, verbose=0) for g in (None, groups)
    )
    narrow, wide = (own.predictions(X).eval("upper - lower").median() for own in (by_row, by_group))
    assert wide > 2 * narrow
    assert by_row.flip_rate is None
    table, y, counts = [[0], [0], [1], [1]], [0, 1, 0, 1], [900, 100, 500, 500]
    model = PRLClassifier(weight_kind="count").fit(table, y, counts)
    found = stability(model, table, y, 40, sample_weight=counts, verbose=0).predictions([[1]])
    assert (found.upper - found.lower)[0] == pytest.approx(4 * np.sqrt(0.25 / 1000), rel=0.5)


def test_edits_are_repeated(model):
    rule = column("site") == "a"
    edited = model.edit(X, Y, drop=[0], add=[rule], fix={rule: 0.5})
    for refit in stability(edited, X, Y, 4, verbose=0).refits:
        weights = {str(own): own.weights[1] - own.weights[0] for own in refit.rules_}
        assert weights["site == a"] == 0.5
        assert not {"dose > 9", "dose <= 9"} & set(weights)


def test_a_rare_class_rankings_and_an_offset():
    y = np.where(np.arange(N) < 2, 2, Y)
    rare = stability(PRLClassifier(max_rules=2).fit(X, y), X, y, 8, verbose=0)
    assert {len(refit.classes_) for refit in rare.refits} == {3}
    assert "upper_2" in rare.predictions(X)
    assert rare.to_frame()["class"].tolist()[:3] == [0, 1, 2]
    ranks = np.column_stack([1 + Y, 2 - Y])
    ranked = stability(PRLRanker(max_rules=2).fit(X, ranks), X, ranks, 3, verbose=0)
    assert ranked.flip_rate < 0.2
    counts = rng.poisson(np.exp(SCORE / 3 + X.noise))
    model = PRLRegressor(loss="poisson", max_rules=2).fit(X, counts, offset=X.noise)
    found = stability(model, X, counts, 3, offset=X.noise, verbose=0).predictions(X, offset=X.noise)
    np.testing.assert_allclose(found.prediction, model.predict(X, offset=X.noise))
