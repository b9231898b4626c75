"""A command loses no file, and guesses no task."""

import os
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from command_line import cli, fit, predicted, table  # noqa: F401
from prl_rs import load

WRITERS = {
    "model.json": ["fit", "data.csv", "--target", "y", "--quiet", "--max-rules", 2],
    "scored.csv": ["predict", "m.json", "data.csv"],
    "page.html": ["report", "m.json", "data.csv", "--target", "y"],
    **{f"model.{kind}": ["export", "m.json", "--format", kind] for kind in ("sql", "onnx", "pmml")},
}


@pytest.fixture
def fitted_file(cli, table):
    table.to_csv("data.csv", index=False)
    fit(cli, "data.csv")


@pytest.mark.usefixtures("fitted_file")
@pytest.mark.parametrize("name", WRITERS)
def test_a_command_replaces_only_what_it_could_have_written(cli, name):
    for _ in range(2):
        cli(*WRITERS[name], "--output", name)
    for content in (
        Path("data.csv").read_bytes(),
        b"SELECT\n  id\nFROM data AS t\n",
        b"id,prediction\n1,3\n",
    ):
        Path(name).write_bytes(content)
        assert "exists and is not" in cli(*WRITERS[name], "--output", name, fails=True)
        assert Path(name).read_bytes() == content
    for other in ("out.xlsx", "out.parquet", "out.csv.gz"):
        assert "ends in" in cli(*WRITERS[name], "--output", other, fails=True)


@pytest.mark.usefixtures("fitted_file")
def test_no_name_of_the_input_is_written_to(cli, table, monkeypatch):
    table.assign(prediction=1).to_csv("data.csv", index=False)
    os.link("data.csv", "same.csv")
    Path("parts").mkdir()
    table.to_parquet("parts/0.parquet")
    with open("data.csv") as stream:
        monkeypatch.setattr(sys, "stdin", stream)
        for data, output in [("-", "data.csv"), ("data.csv", "same.csv"), ("parts", "parts/x.csv")]:
            said = cli("predict", "m.json", data, "--output", output, fails=True)
            assert "would overwrite the input" in said


@pytest.mark.usefixtures("fitted_file")
def test_a_report_that_was_not_named_replaces_none(cli):
    cli(*WRITERS["page.html"])
    assert "report.html exists" in cli(*WRITERS["page.html"], fails=True)


@pytest.mark.parametrize("kind", ["ages", "counts", "rare counts", "bounded counts", "half-stars"])
def test_numbers_that_may_be_amounts_need_a_task(cli, kind):
    rng, n = np.random.default_rng(0), 2000
    y = {
        "ages": rng.integers(20, 79, n),
        "counts": rng.poisson(3, n),
        "rare counts": rng.poisson(0.15, n),
        "bounded counts": rng.binomial(6, 0.6, n),
        "half-stars": rng.integers(1, 11, n) / 2,
    }[kind]
    pd.DataFrame({"x": rng.normal(y), "y": y}).to_csv("data.csv", index=False)
    assert "pass --task regression if" in fit(cli, "data.csv", fails=True)
    assert "R²" in fit(cli, "data.csv", "--task", "regression")


def test_the_report_resamples_the_groups_of_the_fit(cli, table):
    table.assign(person=np.arange(len(table)) // 5).to_csv("data.csv", index=False)
    table[:200].assign(person=np.arange(200)).to_csv("test.csv", index=False)
    fit(cli, "data.csv", "--group", "person")
    usual = ["--target", "y", "--stability", 2, "--quiet", "--output"]
    cli("report", "m.json", "data.csv", *usual, "remembered.html")
    cli("report", "m.json", "data.csv", *usual, "told.html", "--group", "person")
    assert Path("remembered.html").read_text() == Path("told.html").read_text()
    assert "needs the 300 rows" in cli("report", "m.json", "test.csv", *usual, "x.html", fails=True)


@pytest.mark.usefixtures("fitted_file")
def test_a_file_may_spell_a_category_otherwise(cli, table):
    assert "job" in load("m.json").summary()
    table.assign(job=table.job.str.upper()).to_csv("upper.csv", index=False)
    assert predicted(cli, "upper.csv", "--probabilities").equals(
        predicted(cli, "data.csv", "--probabilities")
    )


def test_an_exposure_gets_no_credit_and_a_row_without_weight_needs_none(cli):
    rng, n = np.random.default_rng(0), 1000
    rows = pd.DataFrame({"x": rng.normal(size=n), "years": rng.uniform(1, 99, n), "w": 1})
    rows["y"] = rng.poisson(rows.years)
    rows.loc[:4, ["years", "w"]] = [[0, 0], [np.nan, 0], [0, 0], [0, 0], [0, 0]]
    rows.to_csv("data.csv", index=False)
    assert (
        "0.00" in fit(cli, "data.csv", "--exposure", "years", "--weight", "w").split("R² ")[1][:6]
    )
    cli("report", "m.json", "data.csv", "--target", "y", "--weight", "w")
