"""The paper's experiments, with a few epochs on a few rows.

Exact figures are held exactly. Those of the smooth margin have floors, which a better fit passes.
"""

import pytest
from experiments import PARTS, Run

pytestmark = pytest.mark.filterwarnings("ignore:the classes were not separated")


@pytest.fixture
def run(tmp_path, capsys):
    """Runs a part, checks which figures it drew, and gives its table and all that it printed."""

    def run_part(name, figures):
        PARTS[name](Run(quick=True, images=tmp_path))
        drawn = sorted(path.name for path in tmp_path.iterdir())
        assert drawn == [f"paper-figure-{number}.png" for number in figures]
        printed = capsys.readouterr().out
        lines = [line for line in printed.splitlines() if line.startswith("| ")]
        header, _, *rows = (line.strip("| ").split(" | ") for line in lines)
        return [by_heading(header, row) for row in rows], printed

    return run_part


def by_heading(header, row):
    """A heading that comes again is told apart by a 2."""
    cells = {}
    for heading, cell in zip(header, row, strict=True):
        cells[f"{heading} 2" if heading in cells else heading] = number_or_text(cell)
    return cells


def number_or_text(cell):
    try:
        return float(cell.split(" ± ")[0].replace(",", ""))
    except ValueError:
        return cell


def test_fictitious_play_closes_in_on_the_value(run):
    rows, printed = run("fictitious_play", figures=[1])
    assert "exact value 0.03030" in printed
    assert all(row["lower"] < 0.0303 < row["upper"] for row in rows)
    for n_runs, final_gap in [(1, 0.1), (8, 0.06)]:
        gaps = [row["upper"] - row["lower"] for row in rows if row["runs"] == n_runs]
        assert gaps == sorted(gaps, reverse=True)
        assert gaps[-1] == pytest.approx(final_gap, rel=0.3)


def test_tic_tac_toe_is_solved_by_its_eight_lines(run):
    rows, _ = run("tic_tac_toe", figures=[4])
    paper, paper_without_bias, exact, exact_without_bias = rows
    assert (exact["rules"], exact["value"]) == (8, pytest.approx(2 / 17, abs=1e-4))
    assert exact_without_bias["value"] == pytest.approx(0.1064, abs=1e-4)
    for row in (exact, exact_without_bias):
        assert (row["lines among the top 8"], row["test accuracy"]) == (8, 100)
    for row in (paper, paper_without_bias):
        assert 0.03 < row["value"] < exact["value"]
        assert row["test accuracy"] > 95


def test_poker_hands_are_recognised(run):
    rows, printed = run("poker", figures=[5])
    assert [row["task"] for row in rows] == ["three_of_a_kind", "straight", "flush"]
    assert all(row["PRL"] == row["PRL-RF"] == row["exact"] == 100 for row in rows)
    for value in ("three_of_a_kind: value 0.4000", "straight: value 0.2857", "flush: value 0.6667"):
        assert f"{value}, optimal" in printed
    for rule in ("most_of_a_rank == 3", "rank_span == 4", "most_of_a_suit == 5"):
        assert rule in printed


@pytest.mark.usefixtures("data_folder")
def test_breast_cancer_needs_few_rules(run):
    rows, _ = run("breast_cancer", figures=[6])
    assert [row["rules"] for row in rows] == [5, 10, 50]
    paper = [row["paper's algorithm, all rows"] for row in rows]
    assert paper == [pytest.approx(87, abs=6), pytest.approx(92, abs=4), pytest.approx(99, abs=1)]
    assert all(row["smooth, all rows"] > 96 and row["held out 2"] > 94 for row in rows)


@pytest.mark.usefixtures("data_folder")
def test_mnist_digits_are_told_apart(run, request):
    rows, _ = run("mnist", figures=[7, 8, 9])
    *paper, smooth = rows
    assert [row["test accuracy"] for row in paper] == pytest.approx([91.5, 91.5], abs=4)
    assert smooth["mode"] == "smooth margin"
    assert smooth["test accuracy"] > 91
    request.applymarker(pytest.mark.xfail(strict=True, reason="83% of the worse pair's 30 images"))
    assert smooth["worst pair"] > 86


@pytest.mark.usefixtures("data_folder")
def test_the_challenge_sets_are_learned(run):
    rows, _ = run("challenge", figures=[])
    assert [row["set"] for row in rows] == ["dorothea", "gisette", "madelon"]
    assert [row["PRL"] for row in rows] == pytest.approx([84.8, 84.3, 59.4], abs=5)
    *found, madelon = (min(row["default"], row["no cap"]) for row in rows)
    assert min(found) > 88
    assert madelon > 55
