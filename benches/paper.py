"""The paper's algorithm beside the authors' package, `prl` 0.94b0."""

import random
import time
from collections import Counter
from functools import partial
from typing import Any

import numpy as np
from common import header, row, sub_game, timed
from prl import genF, genP, prl
from prl.solvers import FictitiousPlay as AuthorsPlay
from prl_rs import PRLClassifier, datasets, solve_game
from prl_rs.generators import Polynomial
from prl_rs.solvers import FictitiousPlay
from sklearn.model_selection import train_test_split

BOARDS, WON = datasets.load_tic_tac_toe(return_X_y=True)
X, _, Y, _ = train_test_split(BOARDS, WON, train_size=670, random_state=0)
LINES = [(0, 1, 2), (3, 4, 5), (6, 7, 8), (0, 3, 6), (1, 4, 7), (2, 5, 8), (0, 4, 8), (2, 4, 6)]


def authors(boards: np.ndarray, won: np.ndarray, solver: Any) -> Any:
    preferences = genP.GenMacroP(boards, won)
    return prl.PRL_ext(preferences, genF.GenHPolyF(boards, 3), 2, 500, solver)


def steps() -> None:
    rng = np.random.default_rng(0)
    games = {
        "tic-tac-toe": sub_game(Y, lambda: X[:, rng.integers(27, size=3)].prod(axis=1), rng),
        "real-valued": rng.uniform(-1, 1, (670, 500)),
    }
    header("670 x 500 game", "authors, ns a step", "ours, ns a step", "ratio")
    for name, M in games.items():
        theirs, _ = timed(partial(AuthorsPlay(100_000).solve, M, *M.shape), 2)
        ours, _ = timed(partial(solve_game, M, FictitiousPlay(100_000, 1), n_jobs=1), 10)
        row([name, round(theirs * 1e4), round(ours * 1e4), theirs / ours])
    play = partial(solve_game, games["tic-tac-toe"], FictitiousPlay(), random_state=0)
    one, two = (timed(partial(play, n_jobs=n), 10)[0] for n in (1, 2))
    header("8 restarts, one thread, s", "two threads, s", "ratio")
    row([one, two, one / two])


class EightRuns:
    """The paper's parallel solver, which the authors' package lacks. It stops the second epoch."""

    def __init__(self) -> None:
        self.started: float | None = None

    def solve(self, *game: Any) -> Any:
        if self.started is not None:
            raise StopIteration(time.perf_counter() - self.started)
        self.started = time.perf_counter()
        runs = [AuthorsPlay(100_000).solve(*game) for _ in range(8)]
        return tuple(np.mean(part, axis=0) for part in zip(*runs, strict=True))


def epoch() -> None:
    try:
        authors(X, Y, EightRuns()).fit(2)
    except StopIteration as stop:
        theirs = stop.value
    header("threads", "authors' epoch, s", "ours, s", "ratio")
    for threads in (1, 2):
        # Two epochs hold two solves and two rounds of new columns.
        model = PRLClassifier.paper(
            Polynomial(3), bias=False, max_epochs=2, n_jobs=threads, random_state=0
        )
        ours = timed(partial(model.fit, X, Y), 3)[0] / 2
        row([threads, theirs, ours, theirs / ours])


class UntilTheLinesLead:
    """The authors' solver. It stops the fit when the eight lines are on top, or time is up."""

    def __init__(self, n_iter: int, limit: float) -> None:
        self.solver, self.limit = AuthorsPlay(n_iter), limit
        self.model, self.started = authors(BOARDS, WON, self), time.perf_counter()

    def solve(self, *game: Any) -> Any:
        solution, weights = self.solver.solve(*game), Counter()
        for (_, feature), share in zip(self.model.feat_list, solution[1], strict=True):
            weights[frozenset(feature)] += share
        lines = {frozenset(3 * cell + 2 for cell in line) for line in LINES}
        found = {feature for feature, _ in weights.most_common(8)} == lines
        if found or time.perf_counter() - self.started > self.limit:
            raise StopIteration(time.perf_counter() - self.started, found)
        return solution


def to_the_optimum() -> None:
    model = PRLClassifier(Polynomial(3), margin="hard", bias=False, n_jobs=1, random_state=0)
    ours, _ = timed(partial(model.fit, BOARDS, WON), 3)
    header(
        "authors' steps an epoch", "s", "lines on top", f"ours ({model.stop_reason_}), s", "ratio"
    )
    for n_iter in (10_000, 100_000):
        try:
            UntilTheLinesLead(n_iter, limit=45).model.fit(10**6)
        except StopIteration as stop:
            row([n_iter, *stop.args, ours, stop.args[0] / ours])


if __name__ == "__main__":
    random.seed(0)
    np.random.seed(0)  # noqa: NPY002 - the authors' code draws from the global state
    steps()
    epoch()
    to_the_optimum()
