"""Times to an event. test_outcomes.py has what they share with ordered levels."""

import json

import dask.dataframe as dd
import numpy as np
import pandas as pd
import polars as pl
import pytest
from outcomes import RULES, errors_of, patients, times, weights_of
from prl_rs import PRLRegressor, PRLSurvival, stability
from prl_rs._model.evaluation import Scored
from prl_rs._tasks.baseline import roundest
from sklearn.utils.estimator_checks import parametrize_with_checks
from sksurv import metrics
from sksurv.linear_model import CoxPHSurvivalAnalysis
from sksurv.nonparametric import kaplan_meier_estimator
from sksurv.util import Surv
from statsmodels.duration.hazard_regression import PHReg

X, SCORE = patients(1500)
Y = times(SCORE)
#: Seen every tenth day, so that most events tie.
VISITS = Y.assign(time=10 * np.ceil(Y.time / 10))
SITE = np.where(np.random.default_rng(2).random(len(X)) < 0.2 + 0.6 * (X.dose > 0.5), "x", "y")


def fit(X, y, weights=None, *, entry=None, strata=None, **params):
    return PRLSurvival(n_jobs=1, **params).fit(X, y, weights, entry=entry, strata=strata)


def given(y, weights=None, X=X, **keywords):
    return fit(X, y, weights, required_rules=RULES, alpha=10.0, **keywords)


def as_array(y):
    return Surv.from_arrays(y.event, y.time)


def late_entries():
    """The second site has thrice the hazard, and only rows that last until their entry are seen."""
    y = times(SCORE + np.log(3) * (SITE == "y"))
    rng = np.random.default_rng(3)
    y = y.assign(entry=rng.uniform(0, 30, len(X)) * (rng.random(len(X)) < 0.7), strata=SITE)
    return X[y.entry < y.time], y[y.entry < y.time]


class AnyTarget(PRLSurvival):
    """scikit-learn's checks pass one number a row. Here its size is the time of an event."""

    def fit(self, X, y, sample_weight=None):
        return super().fit(X, self._as_times(y), sample_weight)

    def score(self, X, y, sample_weight=None):
        return super().score(X, self._as_times(y), sample_weight)

    @staticmethod
    def _as_times(y):
        if y is None:
            return None
        sizes = np.abs(np.asarray(y, dtype=float).ravel())
        return np.column_stack([np.ones(len(sizes)), sizes])


@parametrize_with_checks([AnyTarget(max_rules=5, n_jobs=1)])
def test_scikit_learns_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize(("y", "curve_tolerance"), [(Y, 0.01), (VISITS, 0.003)])
@pytest.mark.parametrize(
    ("params", "tolerance"), [({"alpha": 10.0}, 0.003), ({"max_rules": 3}, 0.01)]
)
def test_required_rules_alone_are_scikit_survivals_cox(y, curve_tolerance, params, tolerance):
    model = fit(X, as_array(y), required_rules=RULES, **params)
    values = model.transform(X)
    peer = CoxPHSurvivalAnalysis(ties="efron").fit(values, as_array(y))
    np.testing.assert_allclose(weights_of(model), peer.coef_, atol=tolerance)
    assert model.score(X, y) == pytest.approx(peer.score(values, as_array(y)), abs=1e-3)
    # A hundred rows are still at risk until then.
    is_early = peer.unique_times_ <= np.sort(y.time)[-100]
    curves = model.predict_survival_function(X, times=peer.unique_times_[is_early])
    expected = peer.predict_survival_function(values, return_array=True)[:, is_early]
    np.testing.assert_allclose(curves, expected, atol=curve_tolerance)


@pytest.mark.parametrize("has_ties", [False, True])
def test_entry_and_strata_are_as_in_statsmodels(has_ties):
    X, y = late_entries()
    # statsmodels has a row at risk at the moment of its entry, so no event may fall on that.
    y = y.assign(time=np.ceil(y.time), entry=np.maximum(y.entry // 1 - 0.5, 0)) if has_ties else y
    model = given(y[["event", "time"]], X=X, entry=y.entry, strata=y.strata)
    given_too = {"entry": y.entry.to_numpy(), "strata": y.strata.to_numpy(), "ties": "efron"}
    peer = PHReg(y.time.to_numpy(), model.transform(X), y.event.to_numpy(), **given_too).fit()
    np.testing.assert_allclose(weights_of(model), peer.params, atol=0.005)
    np.testing.assert_allclose(errors_of(model, X, y)[1], peer.bse, rtol=0.002)
    assert np.array_equal(given(y, X=X).predict(X), model.predict(X))


def test_risks_and_medians_are_the_true_ones_under_entry_and_strata():
    own, y = late_entries()
    model, rates = fit(own, y), np.exp(SCORE) * np.where(SITE == "y", 3, 1) / 100
    assert model.strata_.tolist() == ["x", "y"]
    assert np.abs(model.predict_risk(X, 20, strata=SITE) + np.expm1(-20 * rates)).mean() < 0.04
    medians = model.predict_median(X, strata=SITE)
    assert np.median(np.abs(np.log(medians * rates / np.log(2)))) < 0.15
    curves = model.predict_survival_function(X, strata=SITE)
    ends = [curve(min(median, 1e9)) for curve, median in zip(curves, medians, strict=True)]
    assert np.isinf(medians).any()
    assert np.where(np.isinf(medians), np.array(ends) > 0.5, np.isclose(ends, 0.5)).all()
    assert list(model._model.task.risks(np.zeros(1), 20)) == ["risk by 20 in x", "risk by 20 in y"]


def test_a_required_rule_that_the_strata_nearly_fix_still_gets_its_weight():
    strata = (X.dose > 0.5) ^ (np.arange(len(X)) % 25 == 0)
    model = fit(X, Y, strata=strata, required_rules=RULES, max_rules=3)
    peer = PHReg(Y.time.to_numpy(), model.transform(X), Y.event.to_numpy(), strata=strata).fit()
    assert (np.abs(weights_of(model) - peer.params) < 0.3 * peer.bse).all()


def test_a_row_that_is_split_in_time_is_the_same_row():
    late = Y.time > 25
    before = pd.DataFrame({"event": Y.event & ~late, "time": Y.time.clip(upper=25), "entry": 0})
    split = given(pd.concat([before, Y[late].assign(entry=25)]), X=pd.concat([X, X[late]]))
    np.testing.assert_allclose(split.predict_risk(X, 60), given(Y).predict_risk(X, 60), atol=1e-3)


def test_counted_rows_tie_as_their_copies_do():
    counts = np.random.default_rng(0).integers(0, 30, 300)
    rows = np.repeat(np.arange(300), counts)
    model = given(VISITS[:300], counts, X=X[:300], weight_kind="count")
    values, y = model.transform(X.iloc[rows]), VISITS.iloc[rows]
    peer = CoxPHSurvivalAnalysis(ties="efron").fit(values, as_array(y))
    np.testing.assert_allclose(weights_of(model), peer.coef_, atol=1e-3)
    gradients, errors = errors_of(model, X[:300], VISITS[:300], counts)
    np.testing.assert_allclose(errors, errors_of(model, X.iloc[rows], y)[1], rtol=1e-6)
    assert np.abs(gradients.sum(axis=0) * errors).max() < 0.02


@pytest.mark.parametrize(
    "y",
    [
        as_array(Y),
        Y[["time", "event"]],
        Y.set_axis(["died", "days"], axis=1).astype({"died": int}),
        Y.set_axis(["died", "days"], axis=1)[["days", "died"]],
        pl.from_pandas(Y),
        Y.to_numpy(float),
        list(Y.itertuples(index=False)),
        Y.assign(time=Y.time**2 / 7),
    ],
)
def test_the_form_of_y_and_the_scale_of_time_change_no_score(y):
    assert np.array_equal(given(y).predict(X), given(Y).predict(X))


def test_events_at_time_0_count():
    y = Y.assign(time=Y.time // 10)
    expected = given(y.assign(time=y.time + 1)).predict_risk(X, 1)
    for entry in (None, 0):
        np.testing.assert_allclose(given(y, entry=entry).predict_risk(X, 0), expected)


def test_it_works_with_scikit_survivals_metrics():
    model, y, grid = given(VISITS), as_array(VISITS), np.arange(10.0, 90, 10)
    scores, curves = model.predict(X), model.predict_survival_function(X)
    expected = metrics.concordance_index_censored(y["event"], y["time"], scores, tied_tol=0)[0]
    assert model.score(X, y) == pytest.approx(expected)
    table = model.predict_survival_function(X, return_array=True)
    assert np.array_equal(table[3], curves[3].y)
    assert np.array_equal(model.unique_times_, curves[3].x)
    scorer = metrics.as_integrated_brier_score_scorer(model, grid).fit(X, y)
    brier = metrics.integrated_brier_score(
        y, y, model.predict_survival_function(X, times=grid), grid
    )
    assert -scorer.score(X, y) == pytest.approx(brier)
    assert brier < 0.19


def test_the_curves_of_a_report_are_kaplan_meiers_and_the_mean_prediction():
    X, y = late_entries()
    model, grid = given(y, X=X), np.array([0, 5, 20, 50])
    scores, target = model._scores(X, None), model._known_target(y, None, len(X))
    rows = scores[:, 0] > 1
    observed, predicted = target.curves(rows, grid, scores)
    steps, curve = kaplan_meier_estimator(y.event[rows], y.time[rows], y.entry[rows])
    np.testing.assert_allclose(observed, curve[np.searchsorted(steps, grid, "right") - 1])
    curves = model.predict_survival_function(X[rows], times=grid, strata=y.strata[rows])
    np.testing.assert_allclose(predicted, curves.mean(axis=0))
    assert np.isnan(target.curves(rows & ~rows, grid, scores)).all()


def test_the_measures_are_the_usual_ones():
    model = given(Y)
    found = model._known_target(Y, None, len(X)).evaluate(Scored(model._scores(X, None)))
    concordance, gain, calibration = found.measures(found.masses)
    peer = PHReg(Y.time.to_numpy(), model.transform(X), Y.event.to_numpy())
    gained = peer.loglike(weights_of(model)) - peer.loglike(np.zeros(3))
    assert (concordance.name, concordance.value) == ("Harrell's C", model.score(X, Y))
    assert gain.value == pytest.approx(gained / Y.event.sum())
    assert calibration.value == pytest.approx(1, abs=0.005)
    assert found.measures(found.masses * (SITE == "x"))[0].value == pytest.approx(
        model.score(X[SITE == "x"], Y[SITE == "x"])
    )
    (rule,) = (rule for rule in model.rules_ if str(rule) == "dose > 0.5")
    assert rule.target_mean == pytest.approx(Y.event[X.dose > 0.5].mean())


def test_stability_and_edits_keep_the_entry_and_the_strata():
    X, whole = late_entries()
    y, follow_up = whole[["event", "time"]], {"entry": whole.entry, "strata": whole.strata}
    model = given(y, X=X, **follow_up).edit(X, y, drop=[2], **follow_up)
    found = stability(model, X, y, 10, verbose=0, **follow_up)
    assert all(len(own.rules_) == len(own.strata_) == 2 for own in found.refits)
    means = np.mean([weights_of(refit) for refit in found.refits], axis=0)
    np.testing.assert_allclose(means, weights_of(model), atol=0.1)
    with pytest.raises(ValueError, match="fitted with strata, and needs them"):
        stability(model, X, y, entry=whole.entry)
    with pytest.raises(ValueError, match="fitted with entry, and needs it"):
        model.edit(X, y, strata=whole.strata)
    with pytest.raises(ValueError, match="only a survival model takes entry"):
        stability(PRLRegressor(max_rules=1).fit(X, y.time), X, y.time, entry=whole.entry)


def test_a_base_that_changes_between_refits_widens_no_interval():
    even = pd.DataFrame({"arm": ["a", "b"] * 300})
    y = times(2.0 * (even.arm == "a").to_numpy())
    found = stability(fit(even, y), even, y, 8, verbose=0)
    assert {np.sign(weights_of(refit)[0]) for refit in found.refits} == {-1, 1}
    bounds = found.predictions(even)
    assert (bounds.upper - bounds.lower).max() < 0.4


@pytest.mark.parametrize("decimals", [0, 1, 12])
@pytest.mark.parametrize("n_rows", [30, 200, 1500])
def test_each_piece_of_a_baseline_rests_on_five_events(decimals, n_rows):
    y = Y[:n_rows].round(decimals)
    (baseline,) = given(y, X=X[:n_rows])._model.task.baselines
    events, knots = y.time[y.event].to_numpy(), np.array(baseline.times)
    ends = knots[1:][np.diff(baseline.hazards) > 0]
    assert np.bincount(np.searchsorted(ends, events)).min() >= 5
    assert ends[-1] >= events.max()
    if decimals == 12:
        assert not np.isin(knots, y.time).any()


def test_small_strata_and_lone_events_are_not_given_away(tmp_path):
    strata, y = SITE.astype(object), Y.copy()
    strata[:3], strata[3:40] = "Jane Doe", "quiet"
    y.loc[3:39, "event"] = y.index[3:40] == 7
    model = given(y, strata=strata)
    model.save(tmp_path / "model.json")
    task = json.loads((tmp_path / "model.json").read_text())["fit"]["model"]["task"]
    assert [own["stratum"] for own in task["baselines"]] == ["quiet", "x", "y"]
    assert task["baselines"][0]["times"] == [0, roundest(*np.sort(y.time[3:40])[[-5, -1]])]
    assert 0 < model.predict_risk(X[3:40], 50, strata="quiet").mean() < 0.1
    with pytest.raises(ValueError, match="no baseline for the stratum 'Jane Doe'"):
        model.predict_risk(X, 50, strata=strata)


def test_matched_pairs_give_hazard_ratios_though_no_baseline():
    pairs = np.arange(len(X)) // 2
    y = times(SCORE + np.random.default_rng(0).normal(1, 2, len(X))[pairs])
    model = fit(X, y, strata=pairs)
    assert not len(model.strata_)
    assert np.std(model.predict(X) - SCORE) < 0.5 * np.std(SCORE)


@pytest.mark.parametrize(
    ("low", "high", "expected"),
    [
        (0, 3, 0),
        (0.1, 0.1, 0.1),
        (0.123, 0.31, 0.2),
        (96, 104, 100),
        (3651, 3659, 3651),
        (1e-9, 1e9, 1e9),
    ],
)
def test_the_roundest_number_has_the_fewest_digits(low, high, expected):
    assert roundest(low, high) == expected


def with_cell(column, value):
    return Y.assign(**{column: Y[column].astype(object).mask(Y.index == 4, value)})


@pytest.mark.parametrize(
    ("y", "keywords", "message"),
    [
        (with_cell("time", -1), {}, "time cannot be negative, but row 4 has -1"),
        (with_cell("time", np.inf), {}, "time must be finite, but row 4"),
        (with_cell("time", None), {}, "time is missing .* in row 4"),
        (with_cell("event", 2), {}, "row 4 has 2.* competing risks"),
        (with_cell("event", "dead"), {}, "event must be 1 or True.* row 4 has 'dead'"),
        (
            Y.assign(time=pd.to_timedelta(Y.time, "D")),
            {},
            "time must be a number, such as the days",
        ),
        (Y.assign(event=False), {}, "no event"),
        (Y, {"weights": 1.0 * ~Y.event}, "no event"),
        (Y.time, {}, "an event and a time for each row"),
        (Y.assign(id=1), {}, "has the columns"),
        (Y[1:], {}, "1500 rows but y has 1499"),
        (
            Y,
            {"entry": Y.time + (Y.index == 4), "weights": None},
            "row 4 enters at .* after its exit",
        ),
        (Y, {"entry": Y.time}, "as it enters"),
        (Y, {"entry": -1}, "entry cannot be negative"),
        (Y, {"entry": [0, 1]}, r"entry has shape \(2,\)"),
        (Y.assign(entry=0), {"entry": 0}, "entry is given twice"),
        (Y, {"strata": np.where(Y.index == 4, None, SITE)}, "strata is missing in row 4"),
        (Y, {"strata": "ward"}, "one label, 'ward'"),
    ],
)
def test_a_bad_target_is_refused(y, keywords, message):
    with pytest.raises(ValueError, match=message):
        fit(X, y, **keywords)


def test_a_bad_question_is_refused():
    model = given(Y)
    for horizon in (None, -1, "10", np.nan):
        with pytest.raises(ValueError, match="horizon"):
            model.predict_risk(X, horizon)
    with pytest.warns(UserWarning, match="horizon 3650 is after the follow-up"):
        model.predict_risk(X, 3650)
    with pytest.raises(ValueError, match="fitted without strata"):
        model.predict_median(X, strata=SITE)
    with pytest.raises(ValueError, match="times must be numbers of at least 0"):
        model.predict_survival_function(X, times=[-1])
    with pytest.raises(ValueError, match="nothing to rank"):
        model.score(X, Y.assign(event=False))
    with pytest.raises(TypeError, match="needs its rows in memory for fit"):
        fit(dd.from_pandas(X, npartitions=2), Y)
