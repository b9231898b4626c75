"""`prl-rs compare`, and a report's challenger."""

from pathlib import Path

import numpy as np
import pytest
from command_line import cli, fit, table  # noqa: F401
from prl_rs import compare, load


@pytest.fixture
def rows(cli, table):
    """Of which the two models have different columns."""
    table.to_csv("d.csv", index=False)
    fit(cli, "d.csv", "--drop", "income")
    Path("m.json").rename("old.json")
    fit(cli, "d.csv", "--drop", "job")
    return table


@pytest.mark.parametrize("has_target", [False, True])
def test_it_prints_what_python_does(cli, rows, has_target):
    flags = ["--target", "y"] if has_target else []
    found = cli("compare", "old.json", "m.json", "d.csv", "--cutoff", 0.3, *flags)
    expected = compare(load("old.json"), load("m.json"), rows, rows.y if has_target else None, 0.3)
    assert expected.flip_rate > 0
    assert found == f"{expected}\n"
    assert "y = good" in found


def test_a_report_takes_a_challenger_and_a_target_in_capitals(cli, rows):
    rows.assign(y=rows.y.str.upper()).to_csv("d.csv", index=False)
    cli("report", "old.json", "d.csv", "--target", "y", "--challenger", "m.json")
    flip_rate = compare(load("old.json"), load("m.json"), rows).flip_rate
    assert f"{flip_rate:.1%} of the rows change sides" in Path("report.html").read_text("utf-8")


def test_models_of_different_targets_are_refused(cli, rows):
    rows.assign(y=np.linspace(0, 1, len(rows))).to_csv("n.csv", index=False)
    fit(cli, "n.csv")
    assert "the same thing" in cli("compare", "old.json", "m.json", "d.csv", fails=True)
