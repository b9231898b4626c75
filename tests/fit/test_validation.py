"""How a fit is validated: `cv`, `groups`, the meaning of weights, and what it then reports."""

import json
import pickle
import warnings

import numpy as np
import pandas as pd
import pytest
import sklearn
from prl_rs import PRLClassifier, PRLRanker, PRLRegressor, load
from prl_rs.generators import Rules
from prl_rs.solvers import FictitiousPlay
from sklearn.exceptions import ConvergenceWarning
from sklearn.metrics import log_loss
from sklearn.model_selection import (
    GridSearchCV,
    GroupKFold,
    KFold,
    StratifiedKFold,
    TimeSeriesSplit,
    cross_validate,
)
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer
from tasks import TASKS

RNG = np.random.default_rng(0)
X = RNG.integers(0, 20, (400, 3))
SCORE = 3.0 * (X[:, 0] > 9) - 1.5 + RNG.logistic(size=len(X)) / 2
GROUPS = np.arange(len(X)) // 8
each_task = pytest.mark.parametrize("task", TASKS.values(), ids=TASKS)


def patients(seed, n=150, visits=12):
    """One column matters. The others tell the patients apart, and each has a risk of their own."""
    rng = np.random.default_rng(seed)
    patient = np.arange(n).repeat(visits)
    traits = rng.normal(size=(n, 6))
    risk = 2 * np.sign(traits[:, 0]) + 3 * rng.normal(size=n)
    table = traits[patient] + rng.normal(0, 0.01, (len(patient), 6))
    return table, risk[patient] + rng.logistic(size=len(patient)) > 0, patient


def beats_a_constant(model, table, y):
    return log_loss(y, model.predict_proba(table)) < log_loss(y, np.full(len(y), y.mean()))


def test_groups_give_a_model_for_new_patients():
    table, y, patient = patients(seed=0)
    new, new_y, _ = patients(seed=1, n=2000, visits=1)
    assert not beats_a_constant(PRLClassifier().fit(table, y), new, new_y)
    for cv in (None, 3, GroupKFold(4)):
        assert beats_a_constant(PRLClassifier(cv=cv).fit(table, y, groups=patient), new, new_y)


@pytest.mark.parametrize("seed", range(3))
def test_splits_in_time_order_give_a_model_for_the_next_period(seed):
    rng, n = np.random.default_rng(seed), 6000
    slow = rng.normal(size=(n, 5)).cumsum(axis=0)
    mood = 2 * rng.normal(size=n // 100).repeat(100)
    table = np.column_stack([rng.normal(size=n), slow])
    y = 2.5 * np.sign(table[:, 0]) + mood + rng.logistic(size=n) > 0
    model = PRLClassifier(cv=TimeSeriesSplit(5)).fit(table[:3000], y[:3000])
    assert beats_a_constant(model, table[3000:], y[3000:])
    # Shuffled folds hold each row's neighbours, and so promise too much.
    shuffled = PRLClassifier().fit(table[:3000], y[:3000])
    assert shuffled.validation_["loss"] < model.validation_["loss"]


@each_task
def test_a_splitter_its_pairs_and_their_flags_are_one_cv(task):
    pairs = list(KFold(3).split(X))
    flags = [[np.isin(range(len(X)), part) for part in pair] for pair in pairs]
    fits = [task.fit(X, SCORE, cv=cv).validation_ for cv in (KFold(3), pairs, iter(pairs), flags)]
    assert fits == [fits[0]] * 4
    assert fits[0] != task.fit(X, SCORE, cv=KFold(4)).validation_
    assert task.fit(X, SCORE, cv=2).validation_ != task.fit(X, SCORE, cv=7).validation_


@pytest.mark.parametrize("task", ["classifier", "ranker"])
def test_a_splitter_may_stratify(task):
    assert TASKS[task].fit(X, SCORE, cv=StratifiedKFold(3)).rules_


@pytest.mark.parametrize(
    ("cv", "message"),
    [
        (1, "cv must be an integer from 2"),
        (2.5, "cv must be an integer"),
        ("five", "cv must be a number of folds"),
        (KFold, "cv must be a number of folds"),
        ([], "no splits"),
        ([[0, 1, 2]], "must be a pair"),
        ([([0, 1], [1, 2])], "row 1 in both parts"),
        ([([0, 1], [400])], "cv names row 400"),
        ([([0.5], [1])], "by their positions"),
        ([([], [1, 2])], "split"),
        ([([1, 2], [])], "split"),
        (GroupKFold(3), "groups"),
    ],
    ids=str,
)
def test_a_bad_cv_is_refused(cv, message):
    with pytest.raises(ValueError, match=message):
        PRLClassifier(cv=cv).fit(X, SCORE > 0)


@pytest.mark.parametrize(
    ("groups", "message"),
    [
        (GROUPS[1:], "groups has shape"),
        (np.where(GROUPS == 1, np.nan, GROUPS), "groups is missing in row 8"),
        (["a"] * len(X), "only one group"),
    ],
    ids=["short", "missing", "one"],
)
def test_bad_groups_are_refused(groups, message):
    with pytest.raises(ValueError, match=message):
        PRLClassifier().fit(X, SCORE > 0, groups=groups)


@pytest.mark.parametrize("params", [{"alpha": 0.01}, {"margin": "soft", "nu": 0.5}], ids=str)
def test_a_fit_that_is_not_validated_says_so(params):
    with pytest.warns(UserWarning, match="cv is not used") as caught:
        model = PRLClassifier(Rules(1), cv=3, **params).fit(X, SCORE > 0)
    assert caught[0].filename == __file__
    assert model.validation_ is None
    assert "Validated" not in model.summary()


@each_task
@pytest.mark.parametrize("cv", [None, GroupKFold(3)], ids=["dealt", "splitter"])
def test_groups_are_routed(task, cv):
    y, half = task.target(SCORE), slice(len(X) // 2)
    splits = [(np.arange(len(X))[half], np.arange(len(X) // 2, len(X)))]
    expected = task.kind(cv=cv).fit(X, y, groups=GROUPS).validation_
    on_half = task.kind(cv=cv).fit(X[half], y[half], groups=GROUPS[half]).validation_
    assert expected != task.kind().fit(X, y).validation_
    with sklearn.config_context(enable_metadata_routing=True):
        model = task.kind(cv=cv).set_fit_request(groups=True)
        pipeline = make_pipeline(FunctionTransformer(), model).fit(X, y, groups=GROUPS)
        search = GridSearchCV(model, {"max_rules": ["auto"]}, cv=GroupKFold(2))
        search.fit(X, y, groups=GROUPS)
        params = {"groups": GROUPS}
        found = cross_validate(model, X, y, cv=splits, params=params, return_estimator=True)
    assert pipeline[-1].validation_ == search.best_estimator_.validation_ == expected
    assert found["estimator"][0].validation_ == on_half


def test_groups_for_an_outer_splitter_need_no_request():
    with sklearn.config_context(enable_metadata_routing=True):
        params = {"groups": GROUPS}
        found = cross_validate(PRLClassifier(), X, SCORE > 0, cv=GroupKFold(2), params=params)
    assert found["test_score"].min() > 0.85


def test_an_offset_is_routed():
    offset = 10 * np.sin(GROUPS)
    with sklearn.config_context(enable_metadata_routing=True):
        model = PRLRegressor().set_fit_request(offset=True).set_score_request(offset=True)
        found = cross_validate(model, X, SCORE + offset, cv=2, params={"offset": offset})
        pipeline = make_pipeline(FunctionTransformer(), model.set_predict_request(offset=True))
        predicted = pipeline.fit(X, SCORE + offset, offset=offset).predict(X, offset=offset)
    assert found["test_score"].min() > 0.95
    assert np.array_equal(predicted, model.predict(X, offset=offset))


@each_task
def test_the_validated_loss_is_an_attribute_in_the_file_and_in_the_summary(task, tmp_path):
    model = task.fit(X, SCORE, cv=KFold(3))
    losses = model.validation_
    assert 0 < losses["loss"] < 0.6 * losses["null_loss"]
    assert f"{losses['loss']:#.4g}, against {losses['null_loss']:#.4g}" in model.summary()
    assert "Validated loss" in model.summary()._repr_html_()
    model.save(tmp_path / "model.json")
    assert (
        json.loads((tmp_path / "model.json").read_text())["fit"]["diagnostics"]["validation"]
        == losses
    )
    assert load(tmp_path / "model.json").validation_ == losses
    assert pickle.loads(pickle.dumps(model)).validation_ == losses
    assert model.truncate(0).validation_ is None


def test_the_validated_loss_is_that_on_new_rows():
    rng = np.random.default_rng(0)
    table = rng.integers(0, 20, (12_000, 3))
    y = (table[:, 0] > 14) * 2 - 1.5 + rng.logistic(size=len(table)) > 0
    model = PRLClassifier().fit(table[:4000], y[:4000])
    on_new_rows = log_loss(y[4000:], model.predict_proba(table[4000:]))
    assert model.validation_["loss"] == pytest.approx(on_new_rows, abs=0.025)
    constant = log_loss(y, np.full(len(y), y.mean()))
    assert model.validation_["null_loss"] == pytest.approx(constant, abs=0.025)


@each_task
def test_the_summary_says_when_nothing_beats_the_empty_model(task):
    # Each row comes with both answers, so that there is nothing to find, even by chance.
    model = task.fit(X.repeat(2, axis=0), np.tile([-1.0, 1.0], len(X)))
    assert model.rules_ == []
    assert "beat the empty model" in model.summary()
    assert "beat the empty model" not in task.fit(X, SCORE).summary()


@each_task
def test_a_weight_is_so_many_cases_or_only_relative(task):
    bands, score = np.arange(10).repeat(2)[:, None], np.tile([-1.0, 1.0], 10)
    weights = np.where((bands[:, 0] > 4) == (score > 0), 600, 400)

    def fit(weights, kind):
        return task.fit(bands, score, weights, weight_kind=kind)

    assert [str(rule) for rule in fit(weights, "count").rules_] in (["x0 > 4"], ["x0 <= 4"])
    assert fit(weights, "auto").summary() == fit(weights, "count").summary()
    assert fit(weights, "relative").rules_ == []
    assert fit(weights, "relative").summary() == fit(weights / 1024, "relative").summary()
    with pytest.raises(ValueError, match="weight_kind must be one of"):
        fit(weights, "frequency")


@pytest.mark.filterwarnings("ignore:rules can make little or no use")
@pytest.mark.parametrize("kind", ["auto", "count"])
@pytest.mark.parametrize("class_weight", ["balanced", {True: 100, False: 50}], ids=str)
def test_class_weights_are_not_sightings(class_weight, kind):
    table = pd.DataFrame({"x": X[:, 0], "name": [f"person {row}" for row in range(len(X))]})
    model = PRLClassifier(class_weight=class_weight, weight_kind=kind).fit(table, SCORE > 2)
    assert model.rules_
    assert "person" not in model.summary()


@pytest.mark.parametrize("weights", [None, 1 + GROUPS % 3], ids=["plain", "weighted"])
def test_the_summary_has_the_rows_figures_under_class_weights(weights):
    y = SCORE > 2.5
    model = PRLClassifier(class_weight="balanced").fit(X, y, weights)
    weights = np.ones(len(X)) if weights is None else weights
    assert model.rules_
    for rule, fired in zip(model.rules_, model.transform(X).T, strict=True):
        coverage = np.average(fired, weights=weights)
        precision = np.average(y == rule.weights.argmax(), weights=weights * fired)
        assert (rule.support, rule.precision) == pytest.approx((coverage, precision))
        assert f"{rule.support:.1%}" in model.summary()


@pytest.mark.parametrize(("n_rows", "seconds"), [(30_000, 1), (3000, 0)])
def test_a_soft_margin_out_of_time_gives_a_usable_model_or_a_warning(n_rows, seconds):
    rng = np.random.default_rng(0)
    table = rng.normal(size=(n_rows, 60))
    y = table[:, 0] + table[:, 1] + rng.logistic(size=n_rows) / 2 > 0
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        model = PRLClassifier(margin="soft", max_time=seconds).fit(table, y)
    said = [str(each.message) for each in caught if each.category is ConvergenceWarning]
    # The warning comes just where there is no margin, and it names the cause.
    assert len(said) == (model.bounds_[0] <= 1e-11 or not model.rules_)
    if said:
        assert ("max_time ended the fit" in said[0]) == (model.stop_reason_ == "max_time")
    else:
        assert model.score(table, y) > 0.6


def test_rules_without_a_margin_get_a_warning_when_time_is_up():
    # No model separates rows that come with both answers, and this solver never ends.
    model = PRLClassifier.paper(solver=FictitiousPlay(10**14), max_time=0.2, random_state=0)
    with pytest.warns(ConvergenceWarning, match="max_time ended the fit"):
        model.fit(X.repeat(2, axis=0), [0, 1] * len(X))


def test_preferences_take_groups_and_an_offset():
    triples = [(row, *(("a", "b") if score > 0 else ("b", "a"))) for row, score in enumerate(SCORE)]
    model = PRLRanker().fit_preferences(X, triples, groups=GROUPS, offset=np.zeros((len(X), 2)))
    assert np.mean((model.predict(X, offset=0)[:, 0] == 1) == (SCORE > 0)) > 0.85
    assert model.validation_ != PRLRanker().fit_preferences(X, triples).validation_
