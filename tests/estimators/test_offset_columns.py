"""An offset that travels in X."""

import dask.dataframe as dd
import numpy as np
import pandas as pd
import polars as pl
import pytest
from prl_rs import PRLClassifier, PRLRegressor, load, report, stability
from sklearn.model_selection import cross_val_predict, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

RNG = np.random.default_rng(0)
X = pd.DataFrame({"age": RNG.integers(18, 80, 900), "years": RNG.uniform(0.1, 3, 900)})
Y = pd.Series(RNG.poisson(X.years * np.where(X.age < 30, 3, 1)))
LOGS = np.log(X.years)


def counts(column="years"):
    return PRLRegressor(loss="poisson", exposure_column=column)


@pytest.fixture(scope="module")
def apart():
    return PRLRegressor(loss="poisson").fit(X[["age"]], Y, offset=LOGS)


@pytest.mark.parametrize("form", ["pandas", "polars", "array", "dicts", "dask"])
def test_it_is_the_offset_that_an_argument_gives(form, apart):
    whole = dd.from_pandas(X.assign(y=Y), npartitions=2)
    given, y = {
        "pandas": (X, Y),
        "polars": (pl.from_pandas(X), Y),
        "array": (X.to_numpy(), Y),
        "dicts": (X.to_dict("records"), Y),
        "dask": (whole[["age", "years"]], whole.y),
    }[form]
    model = counts(1 if form == "array" else "years").fit(given, y)
    assert {at for rule in model.rules_ for at in rule.columns} == {0}
    np.testing.assert_allclose(
        model.predict(given), apart.predict(X[["age"]], offset=LOGS), rtol=0.01
    )
    assert model.score(given, y) == pytest.approx(apart.score(X[["age"]], Y, offset=LOGS), abs=1e-3)


def test_pipelines_and_named_scorers_need_no_routing():
    pipeline = make_pipeline(FunctionTransformer(), counts())
    assert np.corrcoef(cross_val_predict(pipeline, X, Y, cv=2), Y)[0, 1] > 0.7
    assert cross_val_score(pipeline, X, Y, cv=2, scoring="neg_mean_poisson_deviance").min() > -1.3


def test_every_method_finds_it_also_after_loading(tmp_path):
    counts().fit(X, Y).save(tmp_path / "m.json")
    model = load(tmp_path / "m.json")
    np.testing.assert_allclose(model.predict(X), model.predict(X, offset=0) * X.years)
    assert model.predict(X.iloc[3].to_dict()) == pytest.approx(model.predict(X)[3])
    np.testing.assert_allclose(model.explain(X).predictions, model.predict(X))
    assert set(model.reasons(X, cutoff=5).row) == set(np.flatnonzero(model.predict(X) >= 5))
    np.testing.assert_allclose(model.edit(X, Y).predict(X), model.predict(X))
    bounds = stability(model, X, Y, 2, verbose=0).predictions(X)
    np.testing.assert_allclose(bounds.prediction, model.predict(X))
    assert "LN(" in model.to_sql()
    report(model, X, Y, tmp_path / "r.html")
    assert "a flat rate" in (tmp_path / "r.html").read_text()


def test_a_classifier_takes_log_odds():
    y, prior = Y > 1, X.assign(years=LOGS)
    model = PRLClassifier(offset_column="years").fit(prior, y)
    np.testing.assert_allclose(
        model.decision_function(prior) - model.decision_function(prior, offset=0), LOGS
    )


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda: counts("yrs").fit(X, Y), "exposure_column names 'yrs'"),
        (lambda: counts().fit(X, Y, offset=0), "pass only one"),
        (lambda: counts().set_params(loss="huber").fit(X, Y), "needs the loss"),
        (lambda: counts().fit(X.assign(years=0), Y), "exposure 'years' must be above 0, but row 0"),
        (lambda: counts().fit(X, Y).predict(X.assign(years=np.nan)), "exposure 'years' must be"),
    ],
)
def test_a_bad_column_is_refused(call, cause):
    with pytest.raises(ValueError, match=cause):
        call()
