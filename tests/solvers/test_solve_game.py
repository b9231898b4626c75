import numpy as np
import pytest
from prl_rs import solve_game
from prl_rs.solvers import (
    FictitiousPlay,
    IncrementalWeights,
    LinearProgram,
    MultiplicativeWeights,
    RegretMatching,
    SampledGames,
)
from reference import lp_value

SOLVERS = [
    ("auto", 1e-9),
    (LinearProgram(), 1e-7),
    (LinearProgram("highs-ipm"), 1e-7),
    (RegretMatching(), 1e-6),
    (MultiplicativeWeights(), 0.1),
    (IncrementalWeights(), 0.1),
    (SampledGames(), 1e-9),
    (FictitiousPlay(20_000, 2), 0.05),
]
RANDOM = np.random.default_rng(0).uniform(-1, 1, (12, 9))
GAMES = {
    "random": RANDOM,
    "one row": RANDOM[:1],
    "one column": RANDOM[:, :1],
    "one cell": np.array([[3.0]]),
    "zeros": np.zeros((4, 5)),
    "constant": np.full((4, 5), -7.0),
    "duplicate rows": np.tile(RANDOM[:4], (3, 2)),
    "saddle point": np.array([[1.0, 2.0], [3.0, 4.0]]),
    "rock, paper, scissors": np.array([[0.0, 1, -1], [-1, 0, 1], [1, -1, 0]]),
}


@pytest.mark.parametrize("scale", [1, 1e-12, 1e12])
@pytest.mark.parametrize(("solver", "gap"), SOLVERS, ids=str)
def test_bounds_come_from_the_strategies_and_enclose_the_value(solver, gap, scale):
    for name, M in GAMES.items():
        s = solve_game(M * scale, solver, random_state=0)
        p, q = s.row_strategy, s.column_strategy
        assert min(p.min(), q.min()) >= 0
        assert [p.sum(), q.sum()] == pytest.approx([1, 1])
        found = np.array([s.lower, s.value, s.upper]) / scale
        assert found == pytest.approx([(M @ q).min(), p @ M @ q, (p @ M).max()], abs=1e-12), name
        assert found[0] - 1e-9 <= lp_value(M) <= found[2] + 1e-9, name
        assert found[2] - found[0] <= gap, name


def test_any_dtype_and_memory_order():
    M = np.random.default_rng(1).integers(0, 2, (14, 11))
    wide = np.repeat(M, 2, axis=1).astype(float)
    wide.flags.writeable = False
    forms = [M.astype(dtype) for dtype in (bool, np.uint8, np.float16, ">f8", object)]
    for form in [*forms, np.asfortranarray(M), wide[::-1, ::2], M.tolist()]:
        assert solve_game(form).value == pytest.approx(lp_value(M), abs=1e-12)


@pytest.mark.parametrize("whole", [True, False])
@pytest.mark.parametrize("seed", range(4))
def test_auto_is_exact_where_sparse_and_dense_lines_mix(seed, whole):
    rng = np.random.default_rng(seed)
    M = rng.uniform(-3, 3, (80, 120)) * (rng.random((80, 120)) < rng.uniform(0.03, 0.35, 120))
    M = M.round() if whole else M
    s = solve_game(M, tol=1e-12)
    assert [s.lower, s.upper] == pytest.approx([lp_value(M)] * 2, abs=1e-9)


@pytest.mark.parametrize("seed", range(3))
def test_auto_is_exact_on_a_sparse_game_with_a_large_support(seed):
    rng = np.random.default_rng(seed)
    M = rng.choice([0, 1, -1], (200, 260), p=[0.94, 0.04, 0.02])
    solution = solve_game(M, tol=1e-10)
    assert np.count_nonzero(solution.row_strategy) > 40
    assert solution.upper - solution.lower < 1e-12
    assert solution.value == pytest.approx(lp_value(M), abs=1e-8)


def test_auto_is_exact_and_sparse_on_a_dense_game():
    s = solve_game(np.random.default_rng(2).uniform(-1, 1, (300, 200)))
    assert s.stop_reason == "converged"
    assert s.upper - s.lower < 1e-13
    assert np.count_nonzero(s.row_strategy) == np.count_nonzero(s.column_strategy) < 150


@pytest.mark.parametrize("solver", ["auto", RegretMatching(50), FictitiousPlay(2000)], ids=str)
def test_threads_do_not_change_a_solution(solver):
    M = np.random.default_rng(3).normal(size=(800, 700))
    one, three = (solve_game(M, solver, n_jobs=n, random_state=5) for n in (1, 3))
    assert np.array_equal(one.column_strategy, three.column_strategy)


@pytest.mark.parametrize("risk", [0.05, 0.3])
def test_few_moves_beat_a_sampled_strategy(risk):
    """Far fewer than `risk` of them beat the value of the whole game against the sampled lines."""
    M, shares = np.random.default_rng(4).uniform(-1, 1, (4, 1000)), []
    for seed in range(20):
        p = solve_game(M, SampledGames(4, risk), random_state=seed).row_strategy
        q = solve_game(-M.T, SampledGames(4, risk), random_state=seed).column_strategy
        shares.append([np.mean(own @ M > lp_value(M)) for own in (p, q)])
    assert (np.mean(shares, axis=0) > 0).all()
    assert (np.mean(shares, axis=0) < risk / 3).all()


def test_limits_are_reported():
    for max_iter in (1, 17, 500):
        s = solve_game(RANDOM, IncrementalWeights(max_iter), tol=0)
        assert (s.stop_reason, s.n_iter) == ("max_iter", max_iter)
    assert solve_game(RANDOM, SampledGames(2), random_state=0).stop_reason == "max_iter"
    assert solve_game(RANDOM, RegretMatching(3), tol=0).stop_reason == "max_iter"
    assert solve_game(RANDOM, FictitiousPlay(10**14), max_time=0.05).stop_reason == "max_time"
    assert solve_game(RANDOM, LinearProgram(), max_time=0).stop_reason == "max_time"


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (([[1, np.nan]],), "column 1.*NaN"),
        (([[np.inf, 1]],), "finite"),
        ((np.zeros((0, 3)),), "a row and a column"),
        (([1, 2],), "matrix"),
        (([[1j]],), "real numbers"),
        (([["a"]],), "real numbers"),
        ((RANDOM, "simplex"), "solver must be"),
        ((RANDOM, FictitiousPlay(0)), "n_iter"),
        ((RANDOM, IncrementalWeights(0)), "max_iter"),
        ((RANDOM, SampledGames(0)), "size"),
        ((RANDOM, SampledGames(risk=0)), "risk"),
        ((RANDOM, "auto", -1), "tol"),
    ],
)
def test_bad_input_is_refused(arguments, cause):
    with pytest.raises(ValueError, match=cause):
        solve_game(*arguments)
