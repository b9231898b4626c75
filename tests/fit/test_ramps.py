"""Ramps under each estimator, margin and search. The printed term is the model."""

import pickle
import re

import databases
import numpy as np
import pandas as pd
import printed
import pytest
from prl_rs import PRLClassifier, PRLRanker, PRLRegressor, load
from prl_rs._fit import dates
from prl_rs._model.ramp import LEGEND, Ramp
from prl_rs._review import display
from prl_rs._review.display import Heading, Table
from prl_rs.generators import Ramps, Rules

SPECIAL = {"months": [-9, -7]}
START = pd.Timestamp("2021-01-01")


def people(n, seed):
    """Each column has a smooth effect. A missing income acts as a high one."""
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(
        {
            "age": rng.integers(18, 80, n),
            "income": np.where(rng.random(n) < 0.2, np.nan, rng.uniform(10, 90, n)),
            "months": np.where(rng.random(n) < 0.2, rng.choice([-9, -7], n), rng.uniform(0, 60, n)),
            "job": rng.choice(["clerk", "nurse", "cook"], n),
            "opened": START + pd.to_timedelta(rng.integers(0, 700 * 86_400, n), "s"),
        }
    )
    score = (
        np.interp(X.age, [30, 60], [0, 4]) * (X.job == "nurse")
        + np.interp(X.income.fillna(90), [20, 80], [0, 4])
        + np.where(X.months < 0, 2 * (X.months == -9), np.interp(X.months, [10, 50], [4, 0]))
        + np.interp((X.opened - START).dt.days, [100, 600], [0, 4])
    )
    return X, score.to_numpy() + rng.normal(0, 0.3, n)


X, Y = people(1200, seed=0)
NEW, _ = people(400, seed=1)
NEW = NEW.assign(age=NEW.age * 3.0 - 100, opened=NEW.opened.mask(NEW.index % 7 == 0))
RANKS = np.column_stack([Y, 12 - Y, np.full(len(Y), 6.5)]).argsort().argsort() + 1
FEW = {"max_epochs": 4, "budget": 40}
PRICED = {"alpha": 2e-3, "max_rules": 10}
MODELS = {
    "regressor": (PRLRegressor, Y, {}),
    "random regressor": (PRLRegressor, Y, {"search": "random", **FEW}),
    "two classes": (PRLClassifier, Y > 6, {}),
    "three classes": (PRLClassifier, np.digitize(Y, [5, 8]), PRICED),
    "soft": (PRLClassifier, Y > 6, {"margin": "soft", "nu": 0.4, **FEW}),
    "hard, random": (PRLClassifier, Y > 6, {"margin": "hard", "search": "random", **FEW}),
    "hard": (PRLClassifier, Y > 6, {"margin": "hard", **FEW}),
    "soft, random": (
        PRLClassifier,
        Y > 6,
        {"margin": "soft", "search": "random", "nu": 0.7, **FEW},
    ),
    "random classes": (PRLClassifier, Y > 6, {"search": "random", **FEW}),
    "hard ranker": (PRLRanker, RANKS, {"margin": "hard", **FEW}),
    "ranker": (PRLRanker, RANKS, PRICED),
}
pytestmark = pytest.mark.filterwarnings("ignore:the classes were not separated")


@pytest.fixture(scope="module", params=MODELS)
def model(request):
    kind, y, params = MODELS[request.param]
    # Few enough rows for a hard margin to separate.
    rows = slice(40 if params.get("margin") == "hard" else None)
    return kind(Ramps(), special_values=SPECIAL, random_state=0, **params).fit(X[rows], y[rows])


def test_the_printed_terms_are_the_model(model):
    values = np.column_stack([printed.value_of(str(rule), NEW, SPECIAL) for rule in model.rules_])
    assert ((values > 0) & (values < 1)).any()
    np.testing.assert_allclose(model.transform(NEW), values, rtol=0, atol=1e-11)
    weights = np.array([rule.weights for rule in model.rules_])
    scores = model.explain(NEW).scores
    np.testing.assert_allclose(scores, model.intercept_ + values @ weights, rtol=0, atol=1e-9)


def test_every_kind_of_column_gets_its_ramp():
    summary = PRLRegressor(special_values=SPECIAL).fit(X, Y).summary(by="rule")
    assert re.search(r"ramp\(opened: 202\d-\d\d-\d\d[ :\d]* -> 202\d-\d\d-\d\d[ :\d]*\)", summary)
    assert re.search(r"ramp\(months: [\d.]+ -> [\d.]+\)", summary)
    assert re.search(r"\[job == nurse\] \* ramp\(age: \d+ -> \d+\)", summary)
    assert re.search("months [=!]= -[97]", summary)


@pytest.mark.parametrize("dialect", ["sqlite", "duckdb"])
def test_sql_gives_the_same_predictions(model, dialect):
    if isinstance(model, PRLRanker):
        query = f"SELECT rank_0 AS prediction FROM ({model.to_sql(dialect=dialect)}) AS ranks"
        expected = model.predict(NEW)[:, 0]
    else:
        query, expected = model.to_sql(dialect=dialect), model.predict(NEW)
    found = databases.predictions(query, NEW, dialect)
    np.testing.assert_allclose(found.astype(float), expected.astype(float), rtol=1e-13)


def test_ramps_survive_saving_and_pickling(model, tmp_path):
    model.save(tmp_path / "model.json")
    for other in (load(tmp_path / "model.json"), pickle.loads(pickle.dumps(model))):
        assert (repr(other), other.summary()) == (repr(model), model.summary())
        assert np.array_equal(other.transform(NEW), model.transform(NEW))


def test_a_legend_comes_with_ramps_and_only_with_them(model):
    for text in (model.summary(by="rule"), repr(model.explain(NEW, by="rule"))):
        assert " ".join(text.split()).count(LEGEND) == 1
    assert "ramp(x: a -&gt; b)" in model.summary(by="rule")._repr_html_()
    assert "ramp" not in model.truncate(0).summary(by="rule")


def test_an_explanation_shows_how_far_each_ramp_is_on(model):
    values = model.transform(NEW)
    row, term = np.argwhere((values > 0.1) & (values < 0.9))[0]
    assert f" {values[row, term]:.3f} " in repr(model.explain(NEW, by="rule")[row])


def test_a_row_counts_as_far_as_its_ramps_are_on():
    y, weights = Y > 6, np.random.default_rng(0).integers(1, 4, len(Y))
    model = PRLClassifier(Ramps(), max_rules=5).fit(X, y, weights)
    for rule, values in zip(model.rules_, model.transform(X).T, strict=True):
        precision = np.average(y == rule.weights.argmax(), weights=weights * values)
        assert rule.precision == pytest.approx(precision)
        assert rule.support == pytest.approx(np.average(values > 0, weights=weights))
        coverage = np.average(values, weights=weights)
        assert re.search(rf" {coverage:.1%} +{precision:.1%}", model.summary(by="rule"))


@pytest.mark.parametrize("kind", [PRLRegressor, PRLClassifier])
@pytest.mark.parametrize("direction", [1, -1])
def test_monotonic_constraints_hold(kind, direction):
    rng = np.random.default_rng(0)
    table = rng.uniform(0, 10, (1500, 2))
    y = direction * (table[:, 0] + 2 * np.sin(2 * table[:, 0])) * (1 + table[:, 1] / 5)
    y = y if kind is PRLRegressor else y + rng.normal(size=1500) > np.median(y)
    grid = np.stack(np.meshgrid(np.linspace(-1, 11, 200), np.linspace(0, 10, 9)), axis=-1)

    def rises(constraint):
        model = kind(Ramps(), monotonic_cst=[constraint, 0], alpha=1e-4, max_rules=12).fit(table, y)
        scores = getattr(model, "decision_function", model.predict)(grid.reshape(-1, 2))
        return direction * np.diff(scores.reshape(9, 200))

    assert rises(0).min() < -0.01
    assert rises(direction).min() > -1e-12
    assert rises(direction).max() > 0.01


def test_a_sharp_step_stays_a_step():
    rng = np.random.default_rng(0)
    table = pd.DataFrame({"x": rng.integers(0, 100, 2000), "other": rng.normal(size=2000)})
    model = PRLRegressor().fit(table, 5 * (table.x > 36) + rng.normal(0, 0.5, 2000))
    assert str(model.rules_[0]) in ("x > 36", "x <= 36")
    below, above = model.predict(pd.DataFrame({"x": [36, 37], "other": 0.0}))
    assert above - below == pytest.approx(5, abs=0.15)


def test_ramps_follow_a_slope_better_than_as_many_steps():
    new, y = people(1000, seed=2)
    ramps, steps = (PRLRegressor(each, max_rules=8).fit(X, Y) for each in (Ramps(), Rules()))
    assert ramps.score(new, y) > steps.score(new, y) + 0.03


@pytest.mark.parametrize("degree", [1, 2])
def test_the_degree_limits_a_term(degree):
    table = np.random.default_rng(0).random((1000, 3))
    model = PRLRegressor(Ramps(degree)).fit(table, table.prod(axis=1))
    assert max(len(rule.columns) for rule in model.rules_) == degree
    with pytest.raises(ValueError, match="degree must be an integer from 1"):
        PRLRegressor(Ramps(0)).fit(table, table[:, 0])


@pytest.mark.parametrize("step", ["us", "ms", "min"])
def test_ends_on_fine_times_print_exactly(step):
    table = pd.DataFrame({"t": pd.date_range("2024-01-01 09:00", periods=500, freq=step)})
    model = PRLRegressor(max_rules=3).fit(table, np.clip(table.index, 100, 400))
    for rule, values in zip(model.rules_, model.transform(table).T, strict=True):
        # A float of days resolves a third of a microsecond.
        precision = pd.Timedelta(1, "us") / pd.Timedelta(20, step)
        np.testing.assert_allclose(printed.value_of(str(rule), table), values, atol=precision)
    assert "ramp(t: 2024-01-01 " in model.summary(by="rule")


def test_ends_within_one_microsecond_stay_apart():
    ramp = dates.as_printed(Ramp(0, zero=1.000_000_000_002, one=1.000_000_000_001))
    assert ramp.one < ramp.zero == 1


def test_a_long_term_wraps_between_its_ramps():
    ramps = [f"ramp(a_rather_long_name_{k}: 100000 -> 200000)" for k in range(3)]
    text = display.as_text(Table("", [Heading("rule")], [[" * ".join(ramps)]]))
    assert text.splitlines()[-2:] == [f"{ramps[0]} * {ramps[1]}", f"  * {ramps[2]}"]
