"""Ordered levels. test_outcomes.py has what they share with survival."""

import dask.dataframe as dd
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from outcomes import RULES, errors_of, levels, patients, weights_of
from prl_rs import PRLClassifier, PRLOrdinalClassifier, stability
from prl_rs._model.evaluation import Scored
from scipy.special import expit, logit
from scipy.stats import somersd
from sklearn.metrics import log_loss
from sklearn.utils.estimator_checks import parametrize_with_checks
from statsmodels.miscmodels.ordinal_model import OrderedModel

X, SCORE = patients(1000)
Y = levels(SCORE)
NAMES = ["none", "mild", "moderate", "severe", "fatal"]
NAMED = pd.Series(pd.Categorical.from_codes(Y, NAMES, ordered=True))


def fit(X, y, weights=None, **params):
    return PRLOrdinalClassifier(n_jobs=1, **params).fit(X, y, weights)


def given(y, weights=None, X=X):
    return fit(X, y, weights, required_rules=RULES, alpha=10.0)


@parametrize_with_checks(
    [PRLOrdinalClassifier(max_rules=5, n_jobs=1)],
    expected_failed_checks=lambda _: {
        "check_classifiers_classes": "text has no order",
        "check_classifiers_train": "there is one score for all levels, and the median is predicted",
    },
)
def test_scikit_learns_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize(
    ("params", "tolerance"), [({"alpha": 10.0}, 0.005), ({"max_rules": 3}, 0.02)]
)
def test_required_rules_alone_are_statsmodels_ordered_logit(params, tolerance):
    model = fit(X, Y, required_rules=RULES, **params)
    values = model.transform(X)
    peer = OrderedModel(Y, values, distr="logit").fit(method="bfgs", gtol=1e-7, disp=False)
    cuts = peer.model.transform_threshold_params(peer.params)[1:-1]
    np.testing.assert_allclose(weights_of(model), peer.params[:3], rtol=tolerance)
    np.testing.assert_allclose(model.cut_points_, cuts, atol=tolerance)
    np.testing.assert_allclose(model.predict_proba(X), peer.predict(values), atol=tolerance / 3)
    np.testing.assert_allclose(errors_of(model, X, Y)[1], peer.bse[:3], rtol=0.003)


def test_two_levels_are_a_logistic_regression():
    model, peer = given(Y > 1), PRLClassifier(required_rules=RULES, alpha=10.0).fit(X, Y > 1)
    np.testing.assert_allclose(model.predict_proba(X), peer.predict_proba(X), atol=1e-3)
    assert (errors_of(model, X, Y > 1)[1] > errors_of(given(Y), X, Y)[1]).all()


def test_the_prediction_is_the_median_level():
    model = given(NAMED)
    probabilities = model.predict_proba(X)
    np.testing.assert_allclose(probabilities.sum(axis=1), 1)
    medians = (probabilities.cumsum(axis=1) >= 0.5).argmax(axis=1)
    assert model.predict(X).tolist() == [NAMES[at] for at in medians]
    assert (medians != probabilities.argmax(axis=1)).any()
    assert model.score(X, NAMED) == np.mean(medians == Y)


@pytest.mark.parametrize(
    ("y", "classes"),
    [
        (NAMED, NAMES),
        (NAMED.array, NAMES),
        (NAMED.to_frame("pain"), NAMES),
        (pl.Series(NAMED.tolist(), dtype=pl.Enum(NAMES)), NAMES),
        (pa.array(NAMED), NAMES),
        (pd.Categorical(-Y, [0, -1, -2, -3, -4], ordered=True), [0, -1, -2, -3, -4]),
        (Y / 2 + 1, [1, 1.5, 2, 2.5, 3]),
        ((10**Y).tolist(), [1, 10, 100, 1000, 10000]),
    ],
)
@pytest.mark.filterwarnings("ignore:A column-vector y")
def test_only_the_order_of_the_levels_counts(y, classes):
    model = given(y)
    assert model.classes_.tolist() == classes
    assert np.array_equal(model.predict_proba(X), given(Y).predict_proba(X))


def test_levels_that_no_row_has_keep_a_small_probability():
    y = pd.Categorical(Y + (Y > 2), range(-1, 7), ordered=True)
    model = fit(X, y)
    probabilities = model.predict_proba(X)
    assert model.classes_.tolist() == list(range(-1, 7))
    assert 0 < probabilities[:, [0, 4, 7]].min() < probabilities[:, [0, 4, 7]].max() < 2e-3
    present = probabilities[:, [1, 2, 3, 5, 6]]
    np.testing.assert_allclose(present, fit(X, Y).predict_proba(X), atol=0.03)
    assert errors_of(model, X, y)[0].shape == (len(X), len(model.rules_))


def test_levels_of_one_row_hold_up_neither_folds_nor_resamples():
    y = Y.copy()
    y[np.argsort(SCORE)[-12:]] = np.arange(10, 22)
    model = fit(X, y, max_rules=5)
    assert model.validation_["loss"] < model.validation_["null_loss"] < 2
    found = stability(model, X, y, 4, cutoff=3, verbose=0)
    assert min(len(refit.classes_) for refit in found.refits) < len(model.classes_)
    bounds = found.predictions(X)
    by_level = [
        dict(zip(own.classes_, own.predict_proba(X)[0], strict=True)) for own in found.refits
    ]
    for level in model.classes_:
        upper = logit(np.quantile([own.get(level, 0) for own in by_level], 0.975))
        seen = logit([own[level] for own in by_level if level in own])
        drift = max(0, logit(bounds[f"prediction_{level}"][0]) - seen.mean()) if len(seen) else 0
        assert bounds[f"upper_{level}"][0] == pytest.approx(expit(upper + drift))
    assert 0 < found.flip_rate < 0.2


def test_a_level_for_each_row_still_gives_the_weights():
    ranks = (SCORE + np.random.default_rng(1).logistic(size=len(X))).argsort().argsort()
    np.testing.assert_allclose(weights_of(given(ranks)), weights_of(given(Y)), atol=0.1)


def test_levels_that_a_column_decides_are_predicted_without_error():
    y = np.digitize(X.dose, [0.25, 0.55, 0.85])
    assert fit(X, y).score(X, y) == 1


def test_the_measures_are_the_usual_ones():
    model, weights = given(NAMED), np.random.default_rng(0).integers(0, 3, len(X))
    found = model._known_target(NAMED, weights, len(X)).evaluate(Scored(model._scores(X, None)))
    measures = {measure.name: measure for measure in found.measures(found.masses)}
    own, y = X.loc[X.index.repeat(weights)], Y.repeat(weights)
    probabilities, medians = model.predict_proba(own), list(map(NAMES.index, model.predict(own)))
    reached = y[:, None] <= np.arange(4)
    expected = {
        "ranked probability score": np.mean((probabilities.cumsum(axis=1)[:, :4] - reached) ** 2),
        "accuracy": np.mean(medians == y),
        "concordance": (1 + somersd(y, model.decision_function(own)).statistic) / 2,
        "mean absolute error": np.abs(medians - y).mean(),
        "log loss": log_loss(y, probabilities),
    }
    assert {name: own.value for name, own in measures.items()} == pytest.approx(expected)
    assert measures["ranked probability score"].baseline == pytest.approx(reached.var(0).mean())
    assert [event.name for event in found.events] == [f"{name} or higher" for name in NAMES[1:]]
    np.testing.assert_allclose(found.events[2].grades, model.predict_proba(X)[:, 3:].sum(axis=1))


def test_a_term_has_the_mean_level_of_its_rows():
    for y, numbers in ((10 * Y, 10 * Y), (NAMED, Y + 1)):
        (rule,) = (rule for rule in given(y).rules_ if str(rule) == "dose > 0.5")
        assert rule.target_mean == pytest.approx(numbers[X.dose > 0.5].mean())


def test_a_cutoff_is_a_level():
    model = given(NAMED)
    rows = model.reasons(X, "higher", cutoff="moderate").row.unique()
    assert set(rows) == set(np.flatnonzero(np.isin(model.predict(X), NAMES[2:])))


def test_a_dask_frame_gives_the_same_model():
    frame = dd.from_pandas(X.assign(y=NAMED), npartitions=3)
    model = given(frame.y, X=frame[list(X)])
    lazy = model.predict_proba(frame[list(X)]).compute()
    assert list(lazy) == NAMES
    np.testing.assert_allclose(lazy, given(NAMED).predict_proba(X))


@pytest.mark.parametrize(
    ("y", "message"),
    [
        (NAMED.astype(str), "such as 'fatal', which have no order"),
        (NAMED.cat.as_unordered(), "which have no order"),
        (NAMED.mask(X.index == 7), "missing .* in row 7"),
        (np.where(X.index == 7, np.inf, Y), "infinity in row 7"),
        (np.full(len(X), 2), "only one class, 2"),
        (pd.Categorical(["mild"] * len(X), NAMES, ordered=True), "only one class, 'mild'"),
        (SCORE + X.idle, "continuous"),
        (Y[:-1], "1000 rows but y has 999"),
    ],
)
def test_bad_levels_are_refused(y, message):
    with pytest.raises(ValueError, match=message):
        fit(X, y)


def test_an_edit_refuses_a_level_that_the_model_lacks():
    with pytest.raises(ValueError, match="y has 5, but the model's classes are 0, 1"):
        given(Y).edit(X, Y + 1)
