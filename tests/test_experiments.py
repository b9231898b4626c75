"""The paper's experiments, with a few epochs on a few rows."""

import pytest
from experiments import PARTS, Run

#: Each part's figures, a piece of its tables, and whether it reads real data.
EXPECTED = {
    "fictitious_play": ([1], "exact value 0.0303", False),
    "tic_tac_toe": ([4], "| exact | True | 8 | 8 | 0.1176 | 100.00 |", False),
    "poker": ([5], "most_of_a_rank == 3", False),
    "breast_cancer": ([6], "\n| 50 | 9", True),
    "mnist": ([7, 8, 9], "| smooth margin | 2 | 9", True),
    "challenge": ([], "\n| madelon | ", True),
}


@pytest.mark.parametrize("name", PARTS)
@pytest.mark.filterwarnings("ignore:the classes were not separated")
def test_a_quick_run_prints_its_tables_and_draws_its_figures(name, request, tmp_path, capsys):
    figures, shown, real = EXPECTED[name]
    if real:
        request.getfixturevalue("data_folder")
    PARTS[name](Run(quick=True, images=tmp_path))
    assert shown in capsys.readouterr().out
    assert sorted(path.name for path in tmp_path.iterdir()) == [
        f"paper-figure-{number}.png" for number in figures
    ]
