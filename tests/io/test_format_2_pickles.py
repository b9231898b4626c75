"""Stored files of format version 3, and what version 2 stored, as today's package reads it."""

import json
import pickle
from pathlib import Path

import pandas as pd
import pytest
from prl_rs import load
from stored import lost

V2, V3 = (
    Path(__file__).parents[1] / name for name in ("fixtures/pickles_v2", "fixtures/format_v3")
)
ROWS = pd.read_csv(V2 / "rows.csv").drop(columns="y")
SCORES = json.loads((V2 / "scores.json").read_text())


def unpickled(name):
    return pickle.loads((V2 / f"{name}.pickle").read_bytes())


def test_a_file_of_version_3_opens_whole(tmp_path):
    model, rows = load(V3 / "model.json"), pd.read_csv(V3 / "rows.csv")
    assert model.predict(rows).tolist() == json.loads((V3 / "scores.json").read_text())
    assert {"grade >= L31", "city != Bern (not missing)"} <= set(map(str, model.rules_))
    model.save(tmp_path / "again.json")
    again, stored = (
        json.loads(at.read_text()) for at in (tmp_path / "again.json", V3 / "model.json")
    )
    assert not lost(stored["fit"], again["fit"])
    assert stored["fit"]["training"]["has_groups"]


@pytest.mark.filterwarnings("ignore:.*unless training had both")
@pytest.mark.parametrize("name", ["edited", "points", "offset", "ranker"])
def test_pickles_and_files_of_version_2_open_whole(name):
    for model in (unpickled(name), load(V2 / f"{name}.json")):
        scores = model.explain(ROWS[:25], offset=0 if name == "offset" else None).scores
        assert scores.tolist() == SCORES[name]
        assert len(model.edits_) == (name == "edited")
    assert len(unpickled(name).row_hardness_) == len(ROWS)


@pytest.mark.filterwarnings("ignore:.*unless training had both")
def test_so_do_a_scorecard_and_a_selector():
    assert unpickled("scorecard").points(ROWS[:25]).tolist() == SCORES["scorecard"]
    assert list(unpickled("selector").transform(ROWS)) == ["plan"]
    assert len(unpickled("selector").inlier_mask_) == len(ROWS)


@pytest.mark.filterwarnings("error")
def test_the_exact_columns_of_the_command_line_stay_exact():
    rows = pd.DataFrame({"months": 0, "plan": ["a", "A"]})
    assert load(V2 / "command.json").predict_proba(rows)[:, 1].argsort().tolist() == [0, 1]
