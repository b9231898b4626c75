"""What is done with a fitted regressor: reading, drawing, saving and deploying it."""

import pickle
import re

import databases
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import printed
import pytest
from interruption import interrupt
from prl_rs import PRLRegressor, load, plot
from prl_rs._tasks.numbers import LOSSES
from prl_rs.generators import Polynomial
from sklearn.metrics import mean_absolute_error

RNG = np.random.default_rng(0)
X = pd.DataFrame({"age": RNG.integers(18, 80, 600), "area": RNG.choice(list("ABC"), 600)})
MEAN = 500 * np.interp(X.age, [20, 50], [3, 1]) * np.where(X.area == "C", 1.5, 1)
Y = MEAN * RNG.gamma(100, 1 / 100, len(X))
OFFSET = RNG.normal(0, 0.1, len(X))


@pytest.fixture(scope="module", params=[*LOSSES, "poisson with an offset"])
def fitted(request):
    loss, *with_offset = request.param.split()
    offset = OFFSET if with_offset else None
    return PRLRegressor(loss=loss, max_rules=4).fit(X, Y, offset=offset), offset


@pytest.fixture(autouse=True)
def close_figures():
    yield
    plt.close("all")


def printed_effects(summary):
    """Each line's first number, by the text of its term."""
    lines = re.findall(r"^(\S.*?)  +([-+x]?[\d,.e+-]+) +[\d.]+%.*((?:\n  .*)*)", summary, re.M)
    return {
        " ".join((text + rest).split()): float(number.replace(",", "").removeprefix("x"))
        for text, number, rest in lines
    }


def test_the_summary_alone_gives_the_predictions(fitted):
    model, offset = fitted
    effects = printed_effects(model.summary(by="rule"))
    base = effects.pop("(base value)")
    assert list(effects) == [str(rule) for rule in model.rules_] != []
    values = np.column_stack([printed.value_of(text, X) for text in effects])
    numbers = np.array(list(effects.values()))
    if model.loss in LOSSES[3:]:
        assert " factor " in model.summary(by="rule")
        by_hand = base * (numbers**values).prod(axis=1) * np.exp(0 if offset is None else offset)
    else:
        by_hand = base + values @ numbers
    np.testing.assert_allclose(by_hand, model.predict(X, offset=offset), rtol=0.005)


@pytest.mark.parametrize("unit", [1e-12, 1e12])
def test_the_summary_keeps_its_digits_in_any_units(unit):
    model = PRLRegressor(max_rules=3).fit(X, Y * unit)
    exact = [*model.intercept_, *(rule.weights[0] for rule in model.rules_)]
    np.testing.assert_allclose(
        list(printed_effects(model.summary(by="rule")).values()), exact, rtol=1e-3
    )


def test_each_term_has_the_mean_of_its_rows():
    model = PRLRegressor(max_rules=4).fit(X, Y)
    means = [np.average(Y, weights=values) for values in model.transform(X).T]
    assert [rule.target_mean for rule in model.rules_] == pytest.approx(means)


def test_an_explanation_adds_up_to_the_prediction(fitted):
    model, offset = fitted
    explanation, predicted = (
        model.explain(X, offset=offset, by="rule"),
        model.predict(X, offset=offset),
    )
    assert np.array_equal(explanation.predictions, predicted)
    totals = explanation.to_frame().groupby("row").score.sum()
    np.testing.assert_allclose(np.exp(totals) if model.loss in LOSSES[3:] else totals, predicted)
    shown = re.search(r"^prediction +([\d,.]+)$", repr(explanation[3]), re.M)[1]
    assert float(shown.replace(",", "")) == pytest.approx(predicted[3], rel=1e-3)
    assert repr(pickle.loads(pickle.dumps(explanation))) == repr(explanation)
    assert "(base value)" in explanation._repr_html_()


def test_truncating_keeps_the_strongest_terms(fitted):
    model, offset = fitted
    whole, short = (each.explain(X, offset=offset) for each in (model, model.truncate(1)))
    np.testing.assert_allclose(short.scores, whole.scores - whole.contributions[:, 1:].sum(axis=1))


def test_files_pickles_and_sql_give_the_same_numbers(fitted, tmp_path):
    model, offset = fitted
    predicted = model.predict(X, offset=offset)
    model.save(tmp_path / "model.json")
    for other in (load(tmp_path / "model.json"), pickle.loads(pickle.dumps(model))):
        assert (repr(other), other.summary()) == (repr(model), model.summary())
        assert np.array_equal(other.predict(X, offset=offset), predicted)
    for dialect in ("sqlite", "duckdb"):
        query = model.to_sql(dialect=dialect, offset=None if offset is None else "prior")
        found = databases.predictions(query, X.assign(prior=OFFSET), dialect)
        np.testing.assert_allclose(found, predicted, rtol=1e-12)


def test_the_plots_show_the_model(fitted):
    model, offset = fitted
    bars = plot.rule_weights(model).patches
    assert [bar.get_width() for bar in bars] == [rule.weights[0] for rule in model.rules_]
    assert plot.history(model).lines[0].get_ydata().tolist() == model.history_["value"].tolist()
    explanation = model.explain(X, offset=offset)[3]
    ax = plot.waterfall(explanation)
    assert ax.patches[-1].get_width() == pytest.approx(explanation.scores[0, 0])
    ax.figure.canvas.draw()
    (line,) = plot.score_by_rules(model, X, Y, offset=offset).lines
    assert line.get_ydata()[-1] == model.score(X, Y, offset=offset)
    (line,) = plot.score_by_rules(
        model, X, Y, scoring="neg_mean_absolute_error", offset=offset
    ).lines
    assert line.get_ydata()[-1] == -mean_absolute_error(Y, model.predict(X, offset=offset))


def test_pixel_pairs_that_raise_the_prediction_are_drawn():
    images = np.random.default_rng(0).random((200, 4))
    model = PRLRegressor(Polynomial(2), max_rules=1).fit(images, images[:, 0] * images[:, 3])
    (segment,) = plot.pixel_pairs(model, images, (2, 2)).lines
    assert segment.get_xydata().tolist() == [[0, 0], [1, 1]]


def test_ctrl_c_ends_a_regression_and_leaves_the_last_model():
    model = PRLRegressor(max_rules=2).fit(X, Y)
    summary = model.summary()
    endless = {"search": "random", "max_epochs": 10**9, "alpha": 1e-9, "tol": 0, "max_rules": None}
    noise = np.random.default_rng(0).random((20_000, 21))
    interrupt(lambda: model.set_params(**endless).fit(noise[:, 1:], noise[:, 0]))
    assert model.summary() == summary


def test_california_from_the_file_to_printed_terms_a_saved_model_and_sql(data_folder, tmp_path):
    houses = pd.read_csv(data_folder / "regression/california_housing.csv.gz", na_values="?")
    value = houses.pop("median_house_value")
    # `printed` reads plain words only.
    houses["ocean_proximity"] = houses.ocean_proximity.str.replace(r"\W", "_", regex=True)
    new, new_value = houses[15_000:], value[15_000:]
    PRLRegressor().fit(houses[:15_000], value[:15_000]).save(tmp_path / "model.json")
    model = load(tmp_path / "model.json")
    predicted = model.predict(new)
    assert len(model.rules_) <= 30
    assert model.score(new, new_value) > 0.7

    effects = printed_effects(model.summary(by="rule"))
    by_hand = effects.pop("(base value)")
    by_hand += sum(weight * printed.value_of(text, new) for text, weight in effects.items())
    np.testing.assert_allclose(by_hand, predicted, atol=len(effects))
    for dialect in ("sqlite", "duckdb"):
        found = databases.predictions(model.to_sql(dialect=dialect), new, dialect)
        np.testing.assert_allclose(found, predicted, atol=1e-6)
