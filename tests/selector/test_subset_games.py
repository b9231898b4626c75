import itertools

import numpy as np
import pytest
from prl_rs import selection
from prl_rs.selection import SubsetGame, SubsetSolution
from reference import lp_value
from selection_problems import tiny

SAMPLING = [selection.tree_search, selection.projected_gradient, selection.smoothing]


def r_squared(X, y, features, rows, fit_on):
    fitted = list(rows) if fit_on == "chosen" else slice(None)
    A = np.c_[X[:, features], np.ones(len(X))]
    errors = y - A @ np.linalg.lstsq(A[fitted], y[fitted], rcond=None)[0]
    return 1 - np.mean(errors[list(rows)] ** 2) / y[fitted].var()


def listed(game, n_features, n_rows, k, n_hard):
    columns = list(itertools.combinations(range(n_features), k))
    rows = list(itertools.combinations(range(n_rows), n_hard))
    return np.array([[game.payoff(c, r) for c in columns] for r in rows]), columns, rows


@pytest.mark.parametrize("fit_on", ["all", "chosen"])
def test_payoffs_equal_least_squares(fit_on):
    (X, y), rng = tiny(0), np.random.default_rng(0)
    X[:, 1], X[:, 2] = X[:, 0], 7
    game = SubsetGame.from_data(X, y, 2, 6, fit_on=fit_on)
    for features in itertools.combinations(range(8), 2):
        rows = rng.choice(10, 6, replace=False)
        expected = r_squared(X, y, features, rows, fit_on)
        assert game.payoff(features, rows) == pytest.approx(expected, abs=1e-7)


@pytest.mark.parametrize("fit_on", ["all", "chosen"])
@pytest.mark.parametrize("seed", range(3))
def test_the_double_oracle_equals_an_lp(fit_on, seed):
    game = SubsetGame.from_data(*tiny(seed), 2, 6, fit_on=fit_on)
    solution = selection.double_oracle(game)
    assert solution.value == pytest.approx(lp_value(listed(game, 8, 10, 2, 6)[0]), abs=1e-9)
    assert abs(selection.exploitability(game, solution)) <= 1e-8


def test_exploitability_equals_that_of_the_listed_game():
    game = SubsetGame.from_data(*tiny(1), 2, 6)
    M, columns, rows = listed(game, 8, 10, 2, 6)
    uniform = M.mean(axis=0).max() - M.mean(axis=1).min()
    assert selection.exploitability(game, game.uniform_play()) == pytest.approx(uniform)
    pure = SubsetSolution(1.0 * np.isin(range(8), columns[5]), 1.0 * np.isin(range(10), rows[9]))
    assert selection.exploitability(game, pure) == pytest.approx(M[9].max() - M[:, 5].min())


@pytest.mark.parametrize("solve", SAMPLING)
@pytest.mark.parametrize("fit_on", ["all", "chosen"])
def test_each_solver_beats_uniform_play(solve, fit_on):
    games = [SubsetGame.from_data(*tiny(seed), 2, 6, fit_on=fit_on) for seed in range(20, 24)]
    ours = [selection.exploitability(game, solve(game, random_state=0)) for game in games]
    uniform = [selection.exploitability(game, game.uniform_play()) for game in games]
    assert sum(ours) < sum(uniform)


@pytest.mark.parametrize("solve", [*SAMPLING, selection.double_oracle])
def test_each_solver_takes_a_python_payoff(solve):
    def payoff(features, rows):
        return (1 + len({1, 4} & set(features))) * (2 - (0 in rows)) / 6

    seed = {} if solve is selection.double_oracle else {"random_state": 0}
    solution = solve(SubsetGame(payoff, 6, 4, 2, 1), **seed)
    assert (solution.features, solution.row_marginals.argmax()) == ([1, 4], 0)
    assert solution.feature_marginals.sum() == pytest.approx(2)
    with pytest.raises(ZeroDivisionError):
        solve(SubsetGame(lambda features, rows: 1 / 0, 6, 4, 2, 1))
    with pytest.raises(ValueError, match="must be finite"):
        solve(SubsetGame(lambda features, rows: np.nan, 6, 4, 2, 1))


@pytest.mark.parametrize("solve", [selection.projected_gradient, selection.smoothing])
def test_threads_do_not_change_a_solution(solve):
    game = SubsetGame.from_data(*tiny(0), 2, 6)
    one, two = (solve(game, 10, n_jobs=n, random_state=0) for n in (1, 2))
    assert np.array_equal(one.row_marginals, two.row_marginals)


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda: SubsetGame(max, 3, 3, 4, 1), "k must be"),
        (lambda: SubsetGame(max, 3, 3, 2, 1).payoff([1, 1], [0]), "2 different positions"),
        (lambda: SubsetGame.from_data(*tiny(0), 2, 3, fit_on="chosen"), "exactly"),
        (lambda: selection.double_oracle(SubsetGame(max, 200, 9, 10, 2)), "too large"),
        (lambda: selection.smoothing(SubsetGame(lambda *_: -1, 4, 4, 2, 2)), "add a constant"),
    ],
)
def test_refusals(call, cause):
    with pytest.raises(ValueError, match=cause):
        call()
