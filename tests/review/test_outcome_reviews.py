"""What is printed, scored and reported for ordered levels and times to an event."""

import sqlite3
from contextlib import closing

import numpy as np
import pandas as pd
import pytest
from outcomes import RULES, TRUE_WEIGHTS, levels, patients, times
from prl_rs import PRLOrdinalClassifier, PRLSurvival, compare, load, report
from reports import page_of
from sksurv.nonparametric import kaplan_meier_estimator
from spreadsheets import recalculated

X, SCORE = patients(1500)
GRADES = pd.Series(
    pd.Categorical.from_codes(levels(SCORE), ["none", "=low", "mid", "high", "all"], ordered=True),
    name="pain",
)
TIMES = times(SCORE)
SITES = np.resize(["north", "south"], len(X))
KINDS = {"ordinal": (PRLOrdinalClassifier, GRADES), "survival": (PRLSurvival, TIMES)}


@pytest.fixture(params=KINDS)
def kind(request):
    return KINDS[request.param]


def risks_of(model):
    return model.predict_risk(X, 50) if isinstance(model, PRLSurvival) else model.predict_proba(X)


def card_of(model, *scale):
    return model.scorecard(*scale, horizon=50 if isinstance(model, PRLSurvival) else None)


def test_intervals_hold_the_true_ratios_and_are_saved(kind, tmp_path):
    estimator, y = kind
    model = estimator(required_rules=RULES, max_rules=3).fit(X, y)
    model.save(tmp_path / "m.json")
    effects = load(tmp_path / "m.json").effects().set_index(["column", "band"])
    ward = effects.loc["ward", "b"]
    assert ward.lower < TRUE_WEIGHTS[2] < ward.upper < ward.lower + 0.6
    assert ward.factor == pytest.approx(np.exp(ward.weight))
    assert load(tmp_path / "m.json").summary() == model.summary()


def test_observed_figures_are_mean_levels_and_shares_of_events(kind):
    estimator, y = kind
    model = estimator(required_rules=RULES, max_rules=3).fit(X, y)
    ward = model.effects(X, y).set_index(["column", "band"]).loc["ward", "b"]
    outcome = y.event if estimator is PRLSurvival else y.cat.codes + 1
    assert ward.observed == pytest.approx(outcome[X.ward == "b"].mean())
    assert ward.expected == pytest.approx(ward.observed, rel=0.03)


def test_the_summary_names_the_ratio_and_gives_the_baseline():
    graded = PRLOrdinalClassifier(max_rules=3).fit(X, GRADES)
    assert graded.summary().startswith("Log-odds of a higher level of pain")
    assert all(f"{cut:+.3f}" in graded.summary() for cut in graded.cut_points_)
    timed = PRLSurvival(required_rules=[RULES[2]], max_rules=1).fit(X, TIMES)
    horizon, risk = timed.summary().splitlines()[-1].removeprefix("risk by").split()
    assert risk == f"{timed.predict_risk(X[X.ward == 'a'], float(horizon))[0]:.1%}"
    assert timed.summary().startswith("Hazard ratio")


def test_whole_points_give_the_models_own_risks(kind):
    estimator, y = kind
    model = estimator(max_points=3, max_rules=5).fit(X, y)
    card = card_of(model)
    totals = card.points(X)
    assert totals.min() >= 0
    assert set(totals) <= set(card.risk_table().points)
    np.testing.assert_allclose(card.risk(totals), risks_of(model), rtol=1e-9)
    with closing(sqlite3.connect(":memory:")) as database:
        X.to_sql("data", database)
        assert pd.read_sql(card.to_sql(), database).points.tolist() == totals.tolist()


def test_finer_points_come_nearer_to_the_risks_of_ramps(kind):
    estimator, y = kind
    model = estimator().fit(X, y)
    cards = card_of(model), card_of(model, 1000)
    coarse, fine = (np.abs(own.risk(own.points(X)) - risks_of(model)).max() for own in cards)
    assert fine < 0.001 < coarse < 0.04


def test_each_stratum_has_its_column_of_risks():
    model = PRLSurvival(max_points=3, max_rules=4).fit(X, TIMES, strata=SITES)
    card = model.scorecard(horizon=50)
    assert list(card.risk_table()) == ["points", "risk by 50 in north", "risk by 50 in south"]
    expected = model.predict_risk(X, 50, strata="south")
    np.testing.assert_allclose(card.risk(card.points(X))[:, 1], expected, rtol=1e-9)


def test_only_survival_takes_a_horizon(tmp_path):
    model = PRLOrdinalClassifier(max_rules=2).fit(X, GRADES)
    with pytest.raises(ValueError, match="only a survival model"):
        model.scorecard(horizon=5)
    with pytest.raises(ValueError, match="only a survival model"):
        report(model, X, GRADES, tmp_path / "r.html", horizon=5)


def test_workbooks_give_the_same_levels_and_risks(tmp_path):
    graded = PRLOrdinalClassifier(max_rules=4).fit(X, GRADES)
    timed = PRLSurvival(max_rules=4).fit(X, TIMES, strata=SITES)
    rows, paths = X[:40], [tmp_path / "graded.xlsx", tmp_path / "timed.xlsx"]
    graded.to_excel(paths[0], rows)
    timed.to_excel(paths[1], rows.assign(site=SITES[:40]), horizon=50, strata="site")
    saved = [pd.read_excel(path, "Score", engine="calamine") for path in paths]
    for of_levels, of_risks in (saved, recalculated(paths)):
        assert of_levels.prediction.tolist() == graded.predict(rows).tolist()
        chances = of_levels.filter(like="probability")
        np.testing.assert_allclose(chances, graded.predict_proba(rows), atol=1e-12)
        expected = timed.predict_risk(rows, 50, strata=SITES[:40])
        np.testing.assert_allclose(of_risks.risk, expected, atol=1e-12)


def test_the_report_has_the_kaplan_meier_risk_of_each_band(tmp_path):
    model = PRLSurvival(required_rules=[RULES[2]], max_rules=1).fit(X, TIMES)
    page = page_of(model, X, TIMES, tmp_path, horizon=50, subgroups="ward")
    for band, rows in {"1": X.ward == "b", "2": X.ward != "b"}.items():
        when, alive = kaplan_meier_estimator(TIMES.event[rows], TIMES.time[rows])
        figures = rows.mean(), model.predict_risk(X[rows], 50).mean(), 1 - alive[when <= 50][-1]
        assert page.line("Calibration", band) == [f"{own:.1%}" for own in figures]


def test_the_report_has_the_share_of_each_level(tmp_path):
    model = PRLOrdinalClassifier(max_rules=3).fit(X, GRADES)
    page = page_of(model, X[:500], GRADES[:500], tmp_path, cutoff="mid", subgroups="ward")
    for level, chance in zip(model.classes_, model.predict_proba(X[:500]).mean(0), strict=True):
        share = (GRADES[:500] == level).mean()
        assert page.line("Calibration", level) == [f"{chance:.1%}", f"{share:.1%}"]


def test_a_comparison_counts_the_rows_that_pass_a_level():
    old, new = (PRLOrdinalClassifier(max_rules=count).fit(X, GRADES) for count in (1, 5))
    before, after = (np.isin(own.predict(X), ["high", "all"]) for own in (old, new))
    flip_rate = compare(old, new, X, GRADES, "high").flip_rate
    assert 0 < flip_rate == pytest.approx(np.mean(before != after))


def test_an_offset_may_travel_in_x(kind):
    estimator, y = kind
    known = 0.9 * (X.dose > 0.5)
    apart = estimator(max_rules=3).fit(X.assign(known=0.0), y, offset=known)
    inside = estimator(max_rules=3, offset_column="known").fit(X.assign(known=known), y)
    assert (
        inside.predict(X.assign(known=known)) == apart.predict(X.assign(known=0.0), offset=known)
    ).all()


def test_a_survival_cut_off_is_a_risk_by_a_horizon():
    old, new = PRLSurvival().fit(X, TIMES), PRLSurvival(max_points=2, max_rules=3).fit(X, TIMES)
    before, after = (own.predict_risk(X, 50) >= 0.7 for own in (old, new))
    assert compare(old, new, X, cutoff=(0.7, 50)).flips.tolist() == (before != after).tolist()
    flagged = old.reasons(X, cutoff=(0.7, 50), reference="best").row.unique()
    assert flagged.tolist() == np.flatnonzero(before).tolist() != []
    with pytest.raises(ValueError, match="a risk by a horizon"):
        old.reasons(X, cutoff=0.7)


def test_a_horizon_before_anybody_entered_is_refused():
    model = PRLSurvival(max_rules=2).fit(X, TIMES.assign(time=TIMES.time + 60), entry=60)
    with pytest.raises(ValueError, match="before the first training rows entered"):
        model.predict_risk(X, 10)
