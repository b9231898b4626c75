"""The commands on ordered levels and times to an event."""

import sqlite3
from contextlib import closing
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from command_line import cli, fit, predicted  # noqa: F401
from outcomes import levels, patients, times
from prl_rs import PRLOrdinalClassifier, PRLSurvival, load

X, SCORE = patients(600)
NAMES = np.array(["none", "low", "mid", "high", "all"])
SEEN = times(SCORE)
COHORT = X.assign(
    y=SEEN.time.round(1) + 0.1,
    died=SEEN.event.astype(int),
    site=np.resize([1, 2], len(X)),
)


def test_levels_of_text_need_their_order(cli):
    X.assign(y=NAMES[levels(SCORE)]).to_csv("d.csv", index=False)
    assert "--ordered y=" in fit(cli, "d.csv", "--task", "ordinal", fails=True)
    assert "Held-out ranked probability" in fit(cli, "d.csv", "--ordered", f"y={','.join(NAMES)}")
    grades = pd.Categorical.from_codes(levels(SCORE), NAMES, ordered=True)
    expected = PRLOrdinalClassifier(max_rules=6, random_state=0).fit(X, grades)
    found = predicted(cli, "d.csv", "--probabilities", "--cutoff", "mid")
    np.testing.assert_allclose(found.filter(like="probability"), expected.predict_proba(X))
    assert found.flagged.tolist() == np.isin(expected.predict(X), NAMES[2:]).tolist()
    cli("report", "m.json", "d.csv", "--target", "y")
    assert "The share of each level" in Path("report.html").read_text("utf-8")


def test_whole_numbers_stay_the_levels(cli):
    X.assign(y=5 * levels(SCORE)).to_csv("d.csv", index=False)
    fit(cli, "d.csv", "--task", "ordinal")
    assert list(map(str, load("m.json").classes_)) == ["0", "5", "10", "15", "20"]


def test_survival_gives_the_risks_of_python_in_predict_and_in_sql(cli):
    COHORT.assign(start=0.05).to_csv("d.csv", index=False)
    follow_up = "--event", "died", "--strata", "site", "--entry", "start"
    assert "Held-out Harrell's C 0.7" in fit(cli, "d.csv", *follow_up)
    model = PRLSurvival(max_rules=6, random_state=0)
    model.fit(X, COHORT[["died", "y"]], entry=0.05, strata=COHORT.site)
    expected = model.predict_risk(X, 50, strata=COHORT.site)
    risk = "--horizon", 50, "--strata", "site"
    np.testing.assert_allclose(predicted(cli, "d.csv", *risk).risk, expected)
    with closing(sqlite3.connect(":memory:")) as database:
        COHORT.to_sql("data", database)
        query = cli("export", "m.json", "--format", "sql", *risk)
        np.testing.assert_allclose(pd.read_sql(query, database).risk, expected)
    assert "--strata" in cli("predict", "m.json", "d.csv", "--horizon", 50, fails=True)
    assert "risk by 50 in 2" in cli("scorecard", "m.json", "--horizon", 50)
    cli("report", "m.json", "d.csv", "--target", "y", *follow_up, "--horizon", 50)
    assert "Risk by 50" in Path("report.html").read_text("utf-8")


def test_the_cut_off_is_a_risk_by_the_horizon(cli):
    COHORT.to_csv("d.csv", index=False)
    fit(cli, "d.csv", "--event", "died")
    found = predicted(cli, "d.csv", "--horizon", 50, "--cutoff", 0.6)
    assert found.flagged.tolist() == (found.risk >= 0.6).tolist()
    assert "--horizon" in cli("predict", "m.json", "d.csv", "--cutoff", 0.6, fails=True)


@pytest.mark.parametrize(
    ("states", "event"),
    [(["alive", "Dead"], "died=dead"), ([1, 2], "died=2"), (["FALSE", "TRUE"], "died")],
)
def test_the_event_may_be_any_value(cli, states, event):
    COHORT.to_csv("d.csv", index=False)
    expected = fit(cli, "d.csv", "--event", "died")
    COHORT.assign(died=np.take(states, COHORT.died)).to_csv("d.csv", index=False)
    assert fit(cli, "d.csv", "--event", event) == expected


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--event", "site"], "--event site=VALUE"),
        (["--event", "site=3"], "never holds '3'"),
        (["--event", "died", "--loss", "huber"], "--loss does not apply to survival"),
        (["--strata", "site"], "--strata does not apply"),
        (["--task", "survival"], "and --event"),
    ],
)
def test_flags_that_cannot_be_meant_are_refused(cli, flags, message):
    COHORT.to_csv("d.csv", index=False)
    assert message in fit(cli, "d.csv", *flags, fails=True)
