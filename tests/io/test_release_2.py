"""Each estimator as commit 28b5a21 stored it: ramps, special values, offsets, edits and points."""

import json
import pickle
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from command_line import cli  # noqa: F401
from prl_rs import load, results
from prl_rs.rules import column

FOLDER = Path(__file__).parents[1] / "fixtures/release_v2"
EXPECTED = json.loads((FOLDER / "expected.json").read_text())
MODELS = ["classifier", "classes", "points", "regressor", "counts", "ranker"]
TABLE = pd.read_csv(FOLDER / "rows.csv", sep=";", decimal=",", na_values="none")
ROWS = TABLE[["months", "income", "plan"]][:20]

pytestmark = pytest.mark.filterwarnings("ignore:Trying to unpickle estimator")


def generations(name):
    """The stored object, and what today's pickle makes of it."""
    thing = pickle.loads((FOLDER / f"{name}.pickle").read_bytes())
    return [thing, pickle.loads(pickle.dumps(thing))]


@pytest.mark.parametrize("name", MODELS)
def test_a_model_opens_whole(name, tmp_path):
    load(FOLDER / f"{name}.json").save(tmp_path / "again.json")
    files = [load(FOLDER / f"{name}.json"), load(tmp_path / "again.json")]
    for model in [*files, *generations(name)]:
        found = {
            "predictions": model.predict(ROWS, offset=0).tolist(),
            "scores": model.explain(ROWS, offset=0).scores.tolist(),
            "rules": [repr(rule) for rule in model.rules_],
            "supports": [rule.support for rule in model.rules_],
            "edits": model.edits_,
            "importances": model.feature_importances_.tolist(),
            "epochs": len(model.history_),
            "value": model.value_,
        }
        assert found == {key: EXPECTED[name][key] for key in found}
        assert model.special_values == {"months": [-7]}


@pytest.mark.parametrize("name", MODELS)
def test_what_a_model_returned_opens_whole(name):
    expected = EXPECTED[name]
    for returned in generations(f"{name}-returned"):
        assert [repr(rule) for rule in returned["rules"]] == expected["rules"]
        assert returned["rules"] == load(FOLDER / f"{name}.json").rules_
        assert returned["explanation"].predictions.tolist() == expected["predictions"]
        assert "Row 0" in repr(returned["explanation"])
        assert str(returned["summary"]) == expected["summary"]
        assert len(returned["summary"].to_frame()) == len(expected["rules"])


def test_the_other_objects_open_whole():
    for refits in generations("stability"):
        assert type(refits) is results.Stability
        # That release's bound was the plain percentile.
        chances = [refit.predict_proba(ROWS)[:, 1] for refit in refits.refits]
        assert np.quantile(chances, 0.975, axis=0).tolist() == EXPECTED["stability"]
        assert (refits.predictions(ROWS).upper > np.array(EXPECTED["stability"]) - 1e-15).all()
        assert len(refits.to_frame()) == len(refits.model.rules_)
    for card in generations("scorecard"):
        assert card.points(ROWS).tolist() == EXPECTED["scorecard"]
    for game in generations("game"):
        assert game.payoff([0], [1, 2, 3, 5]) == pytest.approx(EXPECTED["game"])
    assert all(own.transform(ROWS).shape == (20, 2) for own in generations("selector"))
    for rule, income, scorer, solution in generations("others"):
        assert rule == (income > 73.5) & (column("plan") == "top")
        assert (repr(scorer), round(solution.value, 2)) == ("kendall_tau_scorer", 0.75)


def test_a_model_of_the_command_line_reads_its_file_as_it_did(cli):  # noqa: F811
    written = cli("predict", FOLDER / "command.json", FOLDER / "rows.csv")
    found, stored = written.split(), (FOLDER / "command.csv").read_text().split()
    assert found[0] == stored[0]
    # The last bit of NumPy's exponential depends on the processor.
    np.testing.assert_array_max_ulp(np.array(found[1:], float), np.array(stored[1:], float), 1)
