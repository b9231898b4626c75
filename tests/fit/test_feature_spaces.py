"""Fourier features, and generators written in Python."""

import pickle
import runpy
from pathlib import Path

import numpy as np
import pytest
from custom_generator import Ratios
from prl_rs import PRLClassifier, load
from prl_rs.generators import CustomFeature, RandomFourier
from sklearn.datasets import make_circles

EXAMPLES = Path(__file__).parents[2] / "examples"
MODES = [{}, {"margin": "soft"}, {"margin": "hard"}, {"search": "random"}]


@pytest.fixture(scope="module")
def ratios():
    X = np.random.default_rng(0).lognormal(size=(300, 3))
    return X, X[:, 0] > 1.5 * X[:, 2]


@pytest.mark.parametrize("mode", MODES, ids=str)
def test_waves_separate_two_circles_in_any_units(mode):
    X, y = make_circles(400, noise=0.05, factor=0.5, random_state=0)
    X = X * [1e-3, 1e4] + [5, 0]
    model = PRLClassifier(RandomFourier(), max_epochs=30, random_state=0, **mode)
    assert model.fit(X[:200], y[:200]).score(X[200:], y[200:]) > 0.97


def test_a_printed_wave_is_the_model_and_is_saved(ratios, tmp_path):
    X, y = ratios
    model = PRLClassifier(RandomFourier(n_columns=2), max_rules=5, random_state=0).fit(X, y)
    names = {"cos": np.cos} | {f"x{j}": x for j, x in enumerate(X.T)}
    by_hand = [eval(str(rule).replace("·", "*"), names) for rule in model.rules_]
    assert np.allclose(np.transpose(by_hand), model.transform(X))
    assert {len(rule.columns) for rule in model.rules_} == {2}
    model.save(tmp_path / "model.json")
    scores = load(tmp_path / "model.json").decision_function(X)
    assert np.array_equal(scores, model.decision_function(X))


@pytest.mark.parametrize("mode", MODES, ids=str)
@pytest.mark.filterwarnings("ignore:the classes were not separated")
def test_a_python_generator_trains_on_any_number_of_threads(ratios, mode):
    X, y = ratios
    model = PRLClassifier(Ratios(), max_epochs=10, random_state=0, **mode)
    scores = [model.set_params(n_jobs=n).fit(X, y).decision_function(X) for n in (1, 2)]
    assert np.array_equal(*scores)
    assert model.score(X, y) > 0.97
    assert model.feature_importances_[1] < 0.2


def test_a_python_feature_is_pickled_but_is_no_file_or_sql(ratios, tmp_path):
    X, y = ratios
    model = PRLClassifier(Ratios(), max_rules=2, random_state=0).fit(X, y)
    copy = pickle.loads(pickle.dumps(model))
    assert np.array_equal(copy.decision_function(X), model.decision_function(X))
    for refused in (lambda: model.save(tmp_path / "model.json"), model.to_sql):
        with pytest.raises(TypeError, match="Python code"):
            refused()


@pytest.mark.parametrize(
    ("drawn", "error", "cause"),
    [
        (lambda: 1 / 0, ZeroDivisionError, "division"),
        (lambda: "x0", TypeError, "must return a CustomFeature"),
        (lambda: CustomFeature("all", lambda X: X), ValueError, "'all' must give one number"),
        (lambda: CustomFeature("big", lambda X: X[:, 0] * np.inf), ValueError, "'big' is inf"),
        (lambda: CustomFeature("far", lambda X: X[:, 0], [3]), ValueError, "does not have"),
        (lambda: CustomFeature("edit", lambda X: X.fill(0)), ValueError, "read-only"),
    ],
)
def test_a_faulty_generator_ends_the_fit_with_its_cause(ratios, drawn, error, cause):
    class Faulty:
        def draw(self, X, names, rng):
            return drawn()

    with pytest.raises(error, match=cause):
        PRLClassifier(Faulty()).fit(*ratios)


@pytest.mark.parametrize(
    ("name", "shown"), [("custom_generator", "x0 / x2 > 1.5"), ("related_columns", "flavanoids")]
)
def test_the_examples(name, shown, capsys):
    runpy.run_path(str(EXAMPLES / f"{name}.py"), run_name="__main__")
    assert shown in capsys.readouterr().out
