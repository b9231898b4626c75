"""Pickles made by release 0.1.0 open in every later one."""

import copy
import json
import pickle
from pathlib import Path

import numpy as np
import pytest
from fixtures.pickles_v1.tables import DATA, NUMBERS
from prl_rs.generators import CustomFeature
from sklearn.base import clone

FOLDER = Path(__file__).parents[1] / "fixtures/pickles_v1"
EXPECTED = json.loads((FOLDER / "expected.json").read_text("utf-8"))
MODELS = [name for name in DATA if name != "selector"]
pytestmark = pytest.mark.filterwarnings(
    "ignore:the classes were not separated", "ignore:Trying to unpickle estimator"
)


def released(name):
    return pickle.loads((FOLDER / f"{name}.pickle").read_bytes())


def generations(name):
    """The released object, and today's copies of it."""
    thing = released(name)
    return [thing, pickle.loads(pickle.dumps(thing)), copy.deepcopy(thing)]


@pytest.mark.parametrize("name", MODELS)
def test_a_model_predicts_and_prints_as_it_did(name):
    X, expected = DATA[name][0][:12], EXPECTED[name]
    for model in generations(name):
        assert model.decision_function(X).tolist() == expected["scores"]
        assert model.predict(X).tolist() == expected["predictions"]
        assert [repr(rule) for rule in model.rules_] == expected["rules"]
        assert " ".join(repr(model).split()) == " ".join(expected["repr"].split())
        assert all(str(rule).split(" and ")[0] in model.summary(by="rule") for rule in model.rules_)


def test_a_selector_selects_as_it_did():
    for selector in generations("selector"):
        assert selector.coef_.tolist() == EXPECTED["selector"]["coef"]
        assert repr(selector) == EXPECTED["selector"]["repr"]
        assert np.array_equal(selector.transform(NUMBERS), NUMBERS[:, [0, 2]])


@pytest.mark.parametrize("name", DATA)
def test_an_estimator_clones_and_refits(name):
    X, y = DATA[name]
    refits = [
        estimator.fit(X, y)
        for estimator in (released(name), clone(released(name)), released(f"{name}-unfitted"))
    ]
    first, *others = (refit.transform(X) for refit in refits)
    assert first.shape[1] > 0
    assert all(np.array_equal(first, other) for other in others)


@pytest.mark.parametrize("name", MODELS)
def test_rules_explanations_and_summaries_print_as_they_did(name):
    model, expected = released(name), EXPECTED[name]
    for rules in generations(f"{name}-rules"):
        assert [repr(rule) for rule in rules] == expected["rules"]
        assert [rule.columns for rule in rules] == expected["columns"]
        assert {type(rule) for rule in rules} == {type(model.rules_[0])}
    fresh = model.explain(DATA[name][0][:12])
    for explanation in generations(f"{name}-explanation"):
        assert type(explanation) is type(fresh)
        assert repr(explanation) == expected["explanation"]
        assert explanation.predictions.tolist() == expected["predictions"]
        assert explanation[3:5].to_frame().equals(fresh[3:5].to_frame())
    for summary in generations(f"{name}-summary"):
        assert type(summary) is type(model.summary())
        assert (repr(summary), summary._repr_html_()) == (expected["summary"], expected["html"])


def test_a_custom_feature_computes_as_it_did():
    for feature in generations("feature"):
        assert isinstance(feature, CustomFeature)
        assert feature.name == EXPECTED["feature"]["name"]
        assert feature.function(NUMBERS[:12]).tolist() == EXPECTED["feature"]["values"]


@pytest.mark.parametrize("name", ["game", "sparse-game"])
def test_a_subset_game_pays_as_it_did(name):
    for game in generations(name):
        assert game.payoff([0, 2], [1, 2, 3, 5]) == pytest.approx(EXPECTED[name]["payoff"])
