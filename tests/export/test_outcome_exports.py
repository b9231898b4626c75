"""The exports of ordinal and survival models give what the estimators give."""

from functools import cache

import numpy as np
import pandas as pd
import pytest
import runtimes
import sqlglot
from outcomes import levels, patients, times
from prl_rs import PRLOrdinalClassifier, PRLSurvival

X, SCORE = patients(600)
X["age"] = X.age.mask(X.index % 11 == 0)
SHIFT = np.random.default_rng(0).normal(0, 0.3, len(X))
#: With the columns that only an export reads.
ROWS = X.assign(shift=SHIFT, code=np.arange(len(X)) % 3, baseline=X.dose > 0.2)[:120]
NAMES = ["none", "it's mild", "moderate", "severe", "fatal"]
ENGINES = ["sqlite", "duckdb", "onnx", "pmml"]
CLOSE = {"rtol": 1e-9, "atol": 1e-12}
#: A column of X may be the strata too.
STRATA = {None: None, "ward": X.ward, "code": np.arange(len(X)) % 3, "baseline": X.dose > 0.2}


@pytest.fixture(scope="module")
def evaluator():
    with runtimes.pmml_evaluator() as evaluated:
        yield evaluated


@pytest.fixture(params=ENGINES)
def run(request):
    """Gives a frame with the prediction, and then the probabilities or the risk."""

    def results(model, rows, **options):
        if request.param == "pmml":
            return request.getfixturevalue("evaluator")(model.to_pmml(**options), rows)
        if request.param == "onnx":
            outputs = runtimes.in_onnxruntime(model.to_onnx(**options), rows)
            return pd.concat(map(pd.DataFrame, outputs.values()), axis=1)
        outputs = ["prediction"] + ["probabilities"] * hasattr(model, "predict_proba")
        return runtimes.in_database(model, rows, request.param, outputs, **options)

    return results


@cache
def ordinal(name):
    codes = levels(SCORE)
    y = {"text": pd.Categorical.from_codes(codes, NAMES, ordered=True), "two": codes // 3}
    offset = SHIFT if name == "offset" else None
    return PRLOrdinalClassifier(max_rules=8, n_jobs=1).fit(X, y.get(name, codes / 2), offset=offset)


@cache
def survival(strata, has_offset=False):
    given = {"strata": STRATA[strata], "offset": SHIFT if has_offset else None}
    return PRLSurvival(max_rules=8, n_jobs=1).fit(X, times(SCORE), **given)


@pytest.mark.parametrize("name", ["text", "two", "offset"])
def test_an_ordinal_export_gives_the_median_and_the_probabilities(run, name):
    model, rows = ordinal(name), ROWS.assign(shift=ROWS["shift"] * 10.0 ** (ROWS.index % 5))
    offset = rows["shift"] if name == "offset" else None
    found = run(model, rows, **{"offset": "shift"} if name == "offset" else {})
    assert found.iloc[:, 0].tolist() == model.predict(rows[list(X)], offset=offset).tolist()
    expected = model.predict_proba(rows[list(X)], offset=offset)
    np.testing.assert_allclose(found.iloc[:, 1:].astype(float), expected, **CLOSE)


@pytest.mark.parametrize("strata", STRATA)
def test_a_survival_export_gives_the_score_and_the_risk(run, strata):
    model = survival(strata)
    found = run(model, ROWS, horizon=40, strata=strata).astype(float)
    risks = model.predict_risk(ROWS[list(X)], 40, strata=strata and ROWS[strata])
    np.testing.assert_allclose(found, np.c_[model.predict(ROWS[list(X)]), risks], **CLOSE)


@pytest.mark.parametrize("horizon", [0, 40])
def test_extreme_offsets_give_risks_of_0_and_1(run, horizon):
    model, rows = survival(None, True), ROWS.assign(shift=ROWS["shift"] * 10.0 ** (ROWS.index % 5))
    expected = model.predict_risk(rows[list(X)], horizon, offset=rows["shift"])
    found = run(model, rows, horizon=horizon, offset="shift").astype(float)
    np.testing.assert_allclose(found.iloc[:, 1], expected, **CLOSE)


def test_a_stratum_without_a_baseline_gets_a_score_and_no_risk(run):
    rows = ROWS[:4].assign(ward=["a", "new", None, "b"])
    found = run(survival("ward"), rows, horizon=40, strata="ward").astype(float)
    assert found.isna().to_numpy().T.tolist() == [[False] * 4, [False, True, True, False]]


def test_without_a_horizon_there_is_only_the_score(run):
    found = run(survival("ward"), ROWS).astype(float)
    np.testing.assert_allclose(found, survival("ward").predict(ROWS[list(X)])[:, None], **CLOSE)


@pytest.mark.parametrize("dialect", ["postgres", "snowflake", "bigquery", "spark", "mysql", "tsql"])
def test_the_other_dialects_parse(dialect):
    risk = survival("ward").to_sql("t", dialect, "risk", horizon=40, strata="ward")
    assert sqlglot.parse_one(risk, dialect).named_selects == ["risk"]
    both = ordinal("text").to_sql("t", dialect, ("prediction", "probabilities"))
    assert len(sqlglot.parse_one(both, dialect).named_selects) == 6


@pytest.mark.parametrize(
    ("strata", "options", "message"),
    [
        (None, {"output": "risk"}, "needs a horizon"),
        (None, {"horizon": 40, "strata": "ward"}, "fitted without strata"),
        ("ward", {"horizon": 40}, "name their column as strata"),
        ("ward", {"horizon": 40, "strata": X.ward}, "name of a column, got a Series"),
        (None, {"output": "probabilities"}, "only a classifier"),
    ],
)
def test_a_risk_needs_its_horizon_and_its_strata(strata, options, message):
    with pytest.raises(ValueError, match=message):
        survival(strata).to_sql(**options)
