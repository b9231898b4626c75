"""Written rules, required rules, and edits."""

import pickle

import numpy as np
import pandas as pd
import pytest
from prl_rs import PRLClassifier, PRLRanker, PRLRegressor, load
from prl_rs.generators import Linear, RandomFourier
from prl_rs.rules import column
from scipy.special import expit
from sklearn.base import clone
from sklearn.linear_model import LogisticRegression

rng, N = np.random.default_rng(0), 900
X = pd.DataFrame(
    {
        "age": rng.integers(18, 80, N),
        "months": rng.choice([-7, 1, 5, 9, np.nan], N),
        "job": rng.choice(["clerk", "nurse", "driver"], N),
        "grade": pd.Categorical(rng.choice(list("CBA"), N), list("CBA"), ordered=True),
        "owns": rng.random(N) < 0.5,
        "opened": pd.Timestamp("2020-01-01") + pd.to_timedelta(rng.integers(0, 90, N) * 9, "D"),
    }
)
SCORE = (2.0 * (X.age > 50) + 1.5 * (X.job == "nurse") + X.owns - 2).to_numpy()
Y = rng.random(N) < expit(SCORE)
SETTINGS = {"special_values": {"months": [-7]}, "max_rules": 4, "random_state": 0}
NEW = (column("age") > 30) & column("job").isin(["clerk", "driver"])
NEW_TEXT = "age > 30 and job in {clerk, driver}"


def weights(model):
    return {str(rule): rule.weights[-1] - rule.weights[0] for rule in model.rules_}


@pytest.fixture(scope="module")
def model():
    return PRLClassifier(**SETTINGS).fit(X, Y)


@pytest.mark.parametrize(
    ("rule", "expected"),
    [
        (NEW, (X.age > 30) & (X.job != "nurse")),
        (column("age").between(30, 40) & (column(0) < 40), X.age.between(30, 39)),
        (~(column("age") <= 33.3), X.age > 33.3),
        (column("age") == 44, X.age == 44),
        (column("months") < 5, X.months == 1),
        ((column("months") >= 5).or_missing(), ~(X.months < 5)),
        (column("months") == -7, X.months == -7),
        (~column("months").is_missing(), X.months.notna()),
        (column("job") != "clerk", X.job != "clerk"),
        (column("grade") >= "B", X.grade >= "B"),
        (column("grade").isin(["A", "C"]), X.grade != "B"),
        (column("owns").isin([False]) & (column("age") < 30), ~X.owns & (X.age < 30)),
        (column("opened") > "2021-01-02", X.opened > "2021-01-02"),
        (column("age").ramp(60, 20), ((60 - X.age) / 40).clip(0, 1)),
    ],
    ids=lambda value: "" if isinstance(value, pd.Series) else str(value),
)
def test_a_written_rule_means_what_it_says(model, rule, expected, tmp_path):
    required = PRLClassifier(**SETTINGS | {"max_rules": 1}, required_rules=[rule]).fit(X, Y)
    required.save(tmp_path / "m.json")
    loaded = load(tmp_path / "m.json")
    assert loaded.required_rules == pickle.loads(pickle.dumps([rule])) == [rule]
    edited = model.truncate(0).edit(X, Y, add=rule)
    for own in (required, loaded, edited):
        np.testing.assert_allclose(own.transform(X)[:, 0], expected.to_numpy(float))
    if "opened" in str(rule):
        assert str(required.rules_[0]) == "opened > 2021-01-02"


def test_the_search_works_around_required_rules(model, tmp_path):
    useless = column("months") == 9
    for estimator, y in ((PRLClassifier, Y), (PRLRegressor, SCORE)):
        fitted = estimator(**SETTINGS, required_rules=[useless, model.rules_[0]]).fit(X, y)
        assert {"months == 9", str(model.rules_[0])} < set(map(str, fitted.rules_))
        assert len(fitted.rules_) <= 4
    fitted.save(tmp_path / "m.json")
    assert np.array_equal(clone(load(tmp_path / "m.json")).fit(X, y).predict(X), fitted.predict(X))


@pytest.fixture(scope="module")
def unshrunk():
    """An edit shrinks as much as the first fit did, which here is next to nothing."""
    return PRLClassifier(**SETTINGS, alpha=1e-5).fit(X, Y)


def test_an_edit_refits_the_weights_and_leaves_the_original(unshrunk, tmp_path):
    model = unshrunk
    model.save(tmp_path / "m.json")
    before, first = str(model.summary()), str(model.rules_[0])
    edited = model.edit(X, Y, drop=[0], add=[NEW])
    assert (str(model.summary()), model.edits_) == (before, [])
    assert set(weights(edited)) == set(weights(model)) - {first} | {NEW_TEXT}
    twin = LogisticRegression(C=1e6, tol=1e-8).fit(edited.transform(X), Y)
    np.testing.assert_allclose(list(weights(edited).values()), twin.coef_[0], atol=0.1)
    assert weights(load(tmp_path / "m.json").edit(X, Y, drop=first, add=NEW)) == weights(edited)
    edited.save(tmp_path / "m.json")
    loaded = load(tmp_path / "m.json")
    assert loaded.edits_ == [{"dropped": [first], "added": [NEW_TEXT], "fixed": []}]
    assert "Edit 1: dropped" in loaded.summary()
    assert loaded.validation_ is None
    assert NEW_TEXT not in weights(loaded.edit(X, Y, drop=[NEW]))


def test_a_fixed_weight_stays_and_the_others_make_up_for_it(unshrunk):
    model = unshrunk
    first = str(model.rules_[0])
    edited = model.edit(X, Y, add=[NEW], fix={0: 0.5, NEW: -0.25})
    assert (weights(edited)[first], weights(edited)[NEW_TEXT]) == (0.5, -0.25)
    errors = Y - edited.predict_proba(X)[:, 1]
    free = [str(rule) not in (first, NEW_TEXT) for rule in edited.rules_]
    assert abs(errors.mean()) < 1e-4
    assert np.abs(errors @ edited.transform(X)[:, free] / N).max() < 3e-3
    pd.testing.assert_frame_equal(edited.summary(X=X, y=Y).to_frame(), edited.summary().to_frame())
    again = edited.edit(X, Y, fix={first: None})
    assert (weights(again)[first] != 0.5, weights(again)[NEW_TEXT]) == (True, -0.25)
    assert model.edit(X, Y, fix=dict.fromkeys(range(len(model.rules_)), 1)).edits_


def test_edits_of_counts_many_classes_rankings_and_curves():
    years = rng.uniform(0.5, 1, N)
    counts, offset = rng.poisson(np.exp(SCORE / 2) * years), np.log(years)
    frequency = PRLRegressor(loss="poisson", **SETTINGS).fit(X, counts, offset=offset)
    edited = frequency.edit(X, counts, add=[NEW], fix={NEW: 0.3}, offset=offset)
    assert {str(rule): rule.weights[0] for rule in edited.rules_}[NEW_TEXT] == 0.3
    assert edited.predict(X, offset=offset).sum() == pytest.approx(counts.sum())
    classes = np.digitize(SCORE + rng.normal(size=N), [-1, 1])
    ranks = (np.column_stack([SCORE, -SCORE, 0 * SCORE]) + rng.random((N, 3))).argsort().argsort()
    for estimator, y in ((PRLClassifier, classes), (PRLRanker, ranks + 1)):
        edited = estimator(**SETTINGS).fit(X, y).edit(X, y, add=[NEW], fix={NEW: {2: 0.5}})
        assert {str(r): r.weights.tolist() for r in edited.rules_}[NEW_TEXT] == [0, 0, 0.5]
    for generator in (Linear(), RandomFourier()):
        curved = PRLRegressor(generator, max_rules=3, random_state=0).fit(X[["age"]], SCORE)
        edited = curved.edit(X[["age"]], SCORE, add=column("age") > 50)
        assert set(map(str, edited.rules_)) == {*map(str, curved.rules_), "age > 50"}


@pytest.mark.parametrize(
    ("edit", "message"),
    [
        ({"drop": [9]}, "drop names rule 9"),
        ({"drop": ["age > 1"]}, "'age > 1', which is not a rule"),
        ({"add": ["age > 1"]}, "written with prl_rs.rules.column"),
        ({"add": [column("agee") > 1]}, "'agee > 1' cannot be used: it names 'agee'"),
        ({"add": [column("job") == "cook"]}, "'job' has no category 'cook'"),
        ({"add": [column("job") > "clerk"]}, "'job' holds no numbers"),
        ({"add": [column("age") > "old"]}, "'old' is no finite number"),
        ({"add": [column("age") > 200]}, "'age > 200' is empty"),
        ({"add": [column("age").between(9, 3)]}, "'age >= 9 and age <= 3' cannot be used"),
        ({"add": [column("age") > 0]}, "'age > 0' is the same on every row"),
        ({"add": [column("age") > 20, column("age") >= 21]}, "same rows as 'age > 20'"),
        ({"add": [column("age").between(30, 40)]}, "40' is against monotonic_cst on 'age'"),
        ({"add": [column("grade") != "B"]}, "against monotonic_cst on 'grade'"),
        ({"add": [NEW & (column("months") > 1)]}, "1' is against interaction_cst"),
        ({"add": [NEW], "fix": {NEW: -1}}, "against monotonic_cst, which needs it above 0"),
        ({"drop": [0], "fix": {0: 1}}, "both dropped and fixed"),
        ({"fix": {0: np.nan}}, "must be a finite number"),
    ],
    ids=str,
)
def test_a_bad_edit_is_refused_by_name(constrained, edit, message):
    with pytest.raises(ValueError, match=message):
        constrained.edit(X, Y, **edit)


@pytest.fixture(scope="module")
def constrained():
    rising = {"age": 1, "grade": 1, "owns": 1}
    return PRLClassifier(**SETTINGS, monotonic_cst=rising, interaction_cst="pairwise").fit(X, Y)


def test_an_edit_keeps_the_constraints(constrained):
    with pytest.warns(UserWarning, match="the weight of 'owns == True' is 0"):
        edited = constrained.truncate(0).edit(X, ~Y, add=[column("owns").isin([True])])
    assert weights(edited) == {"owns == True": 0}


def test_python_that_would_lose_a_condition_is_refused():
    with pytest.raises(TypeError, match="join conditions with &"):
        _ = 30 < column("age") < 40
    with pytest.raises(TypeError, match="no 'or'"):
        _ = NEW | NEW
    with pytest.raises(ValueError, match="is_missing"):
        _ = column("age") == np.nan
    with pytest.raises(ValueError, match="required_rules needs margin"):
        PRLClassifier(margin="hard", required_rules=[NEW]).fit(X, Y)
