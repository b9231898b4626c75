"""Stored files of format version 2, and today's form of them as docs/model-format.md says."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from prl_rs import load
from prl_rs._io.file import checksum
from stored import lost

FIXTURES = Path(__file__).parents[1] / "fixtures/format_v2"
SCORES = json.loads((FIXTURES / "scores.json").read_text())
ROWS = pd.read_csv(FIXTURES / "rows.csv", parse_dates=["opened"])
OFFSET = ROWS.pop("offset")


def document_of(name):
    return json.loads((FIXTURES / f"{name}.json").read_text())


@pytest.mark.parametrize("name", SCORES)
def test_files_of_version_2_open_whole(name, tmp_path):
    model, stored = load(FIXTURES / f"{name}.json"), document_of(name)
    offset = OFFSET if stored["fit"]["offset"] else None
    assert model.explain(ROWS, offset=offset).scores.tolist() == SCORES[name]
    model.save(tmp_path / "again.json")
    again = json.loads((tmp_path / "again.json").read_text())
    assert not lost(stored["fit"], again["fit"])
    assert stored["params"].items() <= again["params"].items()


def passes(condition, cell, special):
    if condition["kind"] == "missing":
        return pd.isna(cell) != condition["negated"]
    if pd.isna(cell):
        return condition["or_missing"]
    if condition["kind"] == "among":
        return (cell in condition["labels"]) != condition["negated"]
    low, high = condition["low"], condition["high"]
    is_above = not low or cell > low["value"] or (low["closed"] and cell == low["value"])
    is_below = not high or cell < high["value"] or (high["closed"] and cell == high["value"])
    return cell not in special and is_above and is_below


def height(ramp, cell, special):
    if pd.isna(cell):
        return ramp["or_missing"]
    share = (cell - ramp["zero"]) / (ramp["one"] - ramp["zero"])
    return 0 if cell in special else min(max(share, 0), 1)


@pytest.mark.parametrize("name", SCORES)
def test_the_documented_reading_gives_the_stored_scores(name, tmp_path):
    load(FIXTURES / f"{name}.json").save(tmp_path / "today.json")
    fit = json.loads((tmp_path / "today.json").read_text())["fit"]["model"]
    special = [column.get("special_values", []) for column in fit["schema"]["columns"]]
    rows = ROWS.assign(opened=(ROWS.opened - pd.Timestamp(0)).dt.days)
    for cells, offset, expected in zip(rows.to_numpy(), OFFSET, SCORES[name], strict=True):
        scores = np.array(fit["intercept"])
        scores[-1] += offset if "offset" in fit else 0
        for rule in fit["terms"]:
            parts = [(passes, part) for part in rule["feature"]["conditions"]]
            parts += [(height, part) for part in rule["feature"]["ramps"]]
            values = [read(p, cells[p["column"]], special[p["column"]]) for read, p in parts]
            scores += np.prod(values) * np.array(rule["weights"])
        np.testing.assert_allclose(scores, expected, atol=1e-12)


def first_ramp(fit):
    return next(rule["ramps"][0] for rule in fit["rules"] if "ramps" in rule)


@pytest.mark.parametrize(
    ("edit", "cause"),
    [
        (lambda fit: first_ramp(fit).update(zero=1, one=1), "no slope"),
        (lambda fit: first_ramp(fit).update(column=2), "needs numbers or dates"),
        (lambda fit: first_ramp(fit).update(column=9), "unknown column"),
        (lambda fit: fit["columns"][0].update(special_values=[-7, -9]), "in order"),
        (lambda fit: fit["columns"][0].update(special_values=[-1]), "does not suit"),
        (lambda fit: fit["columns"][2].update(levels=["other"]), "does not suit"),
        (lambda fit: fit["loss"].update(power=1.5), "power does not suit"),
        (lambda fit: fit.pop("loss"), "classes or a loss"),
        (lambda fit: fit.update(offset={"columns": None, "is_exposure": True}), "one column"),
        (lambda fit: fit.update(validation={"loss": 1}), "null_loss"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_file_that_means_nothing_is_refused(edit, cause, tmp_path):
    document = document_of("squared")
    edit(document["fit"])
    content = {key: document[key] for key in ("estimator", "params", "fit")}
    (tmp_path / "model.json").write_text(json.dumps(document | {"sha256": checksum(content)}))
    with pytest.raises(ValueError, match=f"was edited.*{cause}"):
        load(tmp_path / "model.json")
