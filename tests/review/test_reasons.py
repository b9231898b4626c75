"""Contributions, reasons, effects, and the summary on other rows."""

import pickle
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import polars as pl
import printed
import pytest
from prl_rs import PRLClassifier, PRLRanker, PRLRegressor, load, plot
from scipy import sparse

rng = np.random.default_rng(0)
X = pd.DataFrame(
    {
        "months": np.where(rng.random(700) < 0.15, -7, rng.integers(0, 60, 700)),
        "debt": np.where(rng.random(700) < 0.1, np.nan, rng.uniform(0, 9, 700).round(2)),
        "job": rng.choice(["clerk", "nurse", "driver"], 700),
    }
)
SPECIAL = {"months": [-7]}
SCORE = (
    3.0 * ((X.months > 30) & (X.job == "nurse"))
    + 2.0 * (X.months == -7)
    + 0.4 * X.debt.fillna(12)
    + rng.logistic(size=700) / 2
).to_numpy()
Y = np.where(SCORE > 3, "bad", "good")
SETTINGS = {"special_values": SPECIAL, "max_rules": 6, "random_state": 0}


@pytest.fixture(scope="module")
def model():
    return PRLClassifier(**SETTINGS).fit(X, Y)


@pytest.fixture(scope="module")
def regressor():
    return PRLRegressor(**SETTINGS).fit(X, SCORE)


def test_contributions_are_those_of_the_printed_rules(model):
    expected = pd.DataFrame(0.0, X.index, X.columns)
    for rule in model.rules_:
        holds = {}
        for test in str(rule).split(" and "):
            (name,) = set(test.strip("()").split()) & set(X)
            holds[name] = holds.get(name, 1) * printed.value_of(test, X, SPECIAL)
        holds = pd.DataFrame(holds)
        fired = holds.prod(axis=1)
        sharing = (holds == 0) | (fired == 1).to_numpy()[:, None]
        added = (rule.weights[1] - rule.weights[0]) * (fired - fired.mean())
        expected[holds.columns] += sharing.mul(added / sharing.sum(axis=1), axis=0)
    np.testing.assert_allclose(model.contributions(X), expected, atol=1e-12)


def test_contributions_add_up_to_the_score_less_its_mean(fitted):
    model, X, _ = fitted
    scores = model.decision_function(X)
    for reference, rows in ((None, slice(None)), (X[:50], slice(50))):
        totals = model.contributions(X, reference=reference).sum(axis=1)
        np.testing.assert_allclose(totals, scores - scores[rows].mean(axis=0), atol=1e-9)


def test_so_do_those_of_ramps_and_of_a_sparse_matrix(regressor):
    predicted = regressor.predict(X)
    np.testing.assert_allclose(regressor.contributions(X).sum(axis=1), predicted - predicted.mean())
    cells = sparse.random(300, 8, 0.4, "csr", random_state=0)
    model = PRLClassifier(max_rules=2).fit(cells, cells[:, 3].toarray().ravel() > 0)
    dense = cells.toarray()
    assert np.array_equal(model.contributions(cells), model.contributions(dense))
    assert model.reasons(cells).equals(model.reasons(dense))
    assert len(plot.effect(model, 3, cells).lines[0].get_xdata()) > 2
    plt.close("all")


@pytest.mark.parametrize(("toward", "sign", "usual"), [("bad", -1, "meets"), ("good", 1, "misses")])
def test_reasons_are_the_largest_contributions_and_say_what_is_true(model, toward, sign, usual):
    effects = sign * model.contributions(X)
    reasons = model.reasons(X, toward=toward, n=2)
    assert list(reasons) == ["row", "rank", "column", "value", "effect", "text"]
    assert len(reasons) == np.minimum((effects > 1e-9).sum(axis=1), 2).sum()
    for reason in reasons.itertuples():
        assert reason.effect == pytest.approx(np.sort(effects[reason.row])[-reason.rank])
        cell = X[reason.column][reason.row]
        assert reason.value == (None if pd.isna(cell) else cell)
        opening, claim = reason.text.split(", which ")
        verb, condition = claim.split(" ", 1)
        assert opening.startswith(f"{reason.column} is {'missing' if pd.isna(cell) else ''}")
        assert ("special" in opening) == (cell == -7)
        holds = printed.value_of(condition, X[reason.row : reason.row + 1], SPECIAL)
        assert verb == ("meets" if holds[0] else "misses")
    assert reasons.text.str.contains(usual).any()


@pytest.mark.parametrize("cutoff", [0.2, 0.5, 0.9])
def test_each_row_that_reaches_a_cutoff_has_a_reason(model, cutoff):
    chances = model.predict_proba(X)[:, 0]
    reasons = model.reasons(X, "bad", cutoff=cutoff, reference="best")
    assert reasons.row.unique().tolist() == np.flatnonzero(chances >= cutoff).tolist()
    best = model.intercept_ @ [-1, 1] + sum(max(r.weights @ [-1, 1], 0) for r in model.rules_)
    lost = best - model.decision_function(X)[chances >= cutoff]
    np.testing.assert_allclose(reasons.groupby("row").effect.sum(), lost)


def test_reasons_of_a_number_and_of_many_classes(regressor):
    added = regressor.contributions(X)
    for toward, largest in (("higher", added.max(axis=1)), ("lower", -added.min(axis=1))):
        first = regressor.reasons(X, toward, n=1)
        np.testing.assert_allclose(first.effect, largest[first.row])
    either = regressor.reasons(X, n=1)
    np.testing.assert_allclose(either.effect.abs(), np.abs(added).max(axis=1))
    model = PRLClassifier(**SETTINGS).fit(X, np.digitize(SCORE, [2, 4]))
    added, rivals = model.contributions(X), model.decision_function(X)[:, :2].argmax(axis=1)
    leads = added[:, :, 2] - added[np.arange(len(X)), :, rivals]
    first = model.reasons(X, toward=2, n=1)
    np.testing.assert_allclose(first.effect, leads.max(axis=1)[first.row])


def test_reasons_from_a_file_for_a_dict_and_for_polars(model, tmp_path):
    model.save(tmp_path / "m.json")
    expected = model.reasons(X[:1]).text.tolist()
    assert load(tmp_path / "m.json").reasons(X.iloc[0].to_dict()).text.tolist() == expected != []
    assert model.reasons(pl.from_pandas(X[:1]))["text"].to_list() == expected
    assert model.truncate(0).reasons(X).empty


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"toward": "Bad"}, "toward has 'Bad', but the model's classes are 'bad', 'good'"),
        ({"n": 0}, "n must be"),
        ({"cutoff": 30}, "cutoff must be"),
        ({"reference": "worst"}, "reference must be"),
    ],
)
def test_a_wrong_question_is_refused(model, arguments, message):
    with pytest.raises(ValueError, match=message):
        model.reasons(X, **arguments)


def test_a_released_file_has_contributions_or_says_what_it_lacks():
    folder = Path(__file__).parents[1] / "fixtures/format_v1"
    waves = load(folder / "waves.json")
    with pytest.raises(ValueError, match="without the training mean"):
        waves.contributions([[0]])
    assert load(folder / "smooth.json").summary().to_frame().base_rate.isna().all()


def test_the_figures_of_given_rows_are_those_that_the_core_counts(fitted, regressor):
    ranks = np.column_stack([SCORE, 6 - SCORE, 0 * SCORE + 3.5]).argsort().argsort() + 1
    ranker = PRLRanker(**SETTINGS).fit(X, ranks)
    for model, rows, y in (fitted, (regressor, X, SCORE), (ranker, X, ranks)):
        counted = model.summary(X=rows, y=y).to_frame()
        pd.testing.assert_frame_equal(counted, model.summary().to_frame())


def test_the_summary_on_other_rows_and_on_one_scale(model):
    weights = np.arange(100) % 3
    summary = model.summary(X=X[:100], y=Y[:100], sample_weight=weights, signed=True)
    frame, values = pickle.loads(pickle.dumps(summary)).to_frame(), model.transform(X[:100])
    np.testing.assert_allclose(frame.weight, [r.weights[1] - r.weights[0] for r in model.rules_])
    np.testing.assert_allclose(frame.coverage, weights @ values / weights.sum())
    is_good = Y[:100] == "good"
    np.testing.assert_allclose(frame.precision, (weights * is_good) @ values / (weights @ values))
    assert f"good {np.average(is_good, weights=weights):.1%}." in summary
    assert model.summary(X=X[:100]).to_frame().precision.isna().all()
    with pytest.raises(ValueError, match="y has 'fair'"):
        model.summary(X=X[:2], y=["good", "fair"])


def test_a_summary_is_narrow_and_grouped_by_class():
    wide = X.rename(columns=lambda name: name * 25).replace("nurse", "看護師" * 20)
    model = PRLClassifier(max_rules=8).fit(wide, np.digitize(SCORE, [1, 2, 3, 4]))
    lines = model.summary(by="rule").splitlines()
    assert max(len(line) + sum(ord(char) > 255 for char in line) for line in lines) <= 100
    start = next(line for line in lines if line.startswith("rule")).index("class")
    classes = [line[start] for line in lines if "%" in line and line[0] in "md("]
    classes = [label for label in classes[:-1] if label.isdigit()]
    assert classes == sorted(classes) != []


def test_an_effect_is_the_mean_change_of_the_score(model, regressor):
    for estimator, score in ((model, model.decision_function), (regressor, regressor.predict)):
        for name, last in (("months", -7), ("debt", np.nan), ("job", "nurse")):
            curve, points = plot.effect(estimator, name, X).lines[:2]
            drawn = [*zip(*curve.get_data(), strict=True), (last, points.get_ydata()[-1])]
            for value, change in drawn[::-7]:
                expected = score(X.assign(**{name: value})).mean() - score(X).mean()
                assert change == pytest.approx(expected)
    plt.close("all")


def test_the_waterfall_has_values_a_probability_and_one_colour_a_class(model):
    explanation = pickle.loads(pickle.dumps(model.explain(X)))
    seen = set()
    for label in ("bad", "good"):
        row = np.flatnonzero((model.predict(X) == label) & explanation.values.any(axis=1))[0]
        ax = plot.waterfall(explanation[row])
        assert f"{model.predict_proba(X)[row].max():.3f}" in ax.get_title()
        name = X.columns[model.rules_[explanation.values[row].argmax()].columns[0]]
        assert any(f"{name} is " in text.get_text() for text in ax.get_yticklabels())
        for bar in ax.patches[:-1]:
            seen.add(((bar.get_width() > 0) == (label == "bad"), bar.get_facecolor()))
    assert len(seen) == len({colour for _, colour in seen}) == 2
    plt.close("all")
