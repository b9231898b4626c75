"""The exact solver beside its peers, each on one thread, and every solver's gap against time."""

import argparse
import time
from collections.abc import Callable
from functools import partial
from typing import Any

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import solver_peers
from common import IMAGES, data_folder, header, row, sub_game
from prl_rs import datasets, solve_game
from prl_rs.solvers import (
    FictitiousPlay,
    IncrementalWeights,
    MultiplicativeWeights,
    RegretMatching,
    SampledGames,
)
from threadpoolctl import threadpool_limits

# The solvers of a race take turns, so that a slow spell of the machine falls on all of them.
ROUNDS = 5
# A peer that takes this many times as long as another is not timed again.
HOPELESS = 3


def sub_games() -> dict[str, np.ndarray]:
    rng = np.random.default_rng(0)
    boards, won = datasets.load_tic_tac_toe(return_X_y=True)
    cells, malignant = datasets.fetch_breast_cancer_wisconsin(
        data_home=data_folder(), return_X_y=True
    )
    poker = datasets.fetch_poker(task="three_of_a_kind", data_home=data_folder())
    counts, three = poker.data[:17_507, 52:], poker.target[:17_507]

    pima = pd.read_csv(next((data_folder() / "tabular").glob("pima.csv*"))).to_numpy()
    patients, diabetic = pima[:, :-1].astype(float), pima[:, -1] == pima[0, -1]
    thresholds = [np.less_equal, np.greater_equal]

    def rule(X: np.ndarray, relations: list[np.ufunc]) -> np.ndarray:
        tests = (
            rng.choice(relations)(x, rng.choice(x)) for x in X.T[rng.integers(X.shape[1], size=2)]
        )
        return np.logical_and(*tests)

    return {
        "tic-tac-toe": sub_game(won, lambda: boards[:, rng.integers(27, size=3)].prod(axis=1), rng),
        "breast cancer": sub_game(malignant, partial(rule, cells, thresholds), rng),
        "poker": sub_game(three, partial(rule, counts, [np.equal]), rng),
        "pima": sub_game(diabetic, partial(rule, patients, thresholds), rng),
    }


def cpu_seconds(call: Callable[[], Any]) -> tuple[float, Any]:
    started = time.process_time()
    result = call()
    return time.process_time() - started, result


def ours(M: np.ndarray) -> solver_peers.Strategies:
    solution = solve_game(M, tol=1e-9, n_jobs=1)
    return solution.row_strategy, solution.column_strategy


def race(name: str, M: np.ndarray, peers: list[str]) -> None:
    entrants = {"ours": ours} | {peer: partial(solver_peers.solve, peer) for peer in peers}
    seconds, gaps = dict.fromkeys(entrants, np.inf), {}
    for _ in range(ROUNDS):
        for entrant, solve in entrants.items():
            spent, strategies = cpu_seconds(partial(solve, M))
            seconds[entrant] = min(seconds[entrant], spent)
            gaps[entrant] = solver_peers.gap(M, strategies)
        fastest = min(peers, key=seconds.__getitem__)
        limit = HOPELESS * seconds[fastest]
        entrants = {key: solve for key, solve in entrants.items() if seconds[key] < limit}
        entrants["ours"] = ours
    times = [seconds.get(entrant, "not run") for entrant in ("ours", *solver_peers.PEERS)]
    ratio = seconds[fastest] / seconds["ours"]
    row([f"{name}, {M.shape[0]} x {M.shape[1]}", *times, ratio, gaps["ours"], gaps[fastest]])


def point(M: np.ndarray, solver: Any, **limits: float) -> tuple[float, float]:
    """The CPU seconds and the gap of one solve."""
    started = time.process_time()
    solution = solve_game(M, solver, n_jobs=1, random_state=0, **limits)
    return time.process_time() - started, max(solution.upper - solution.lower, 1e-16)


def plot(ax: plt.Axes, name: str, M: np.ndarray) -> None:
    iterative = {
        "FictitiousPlay": FictitiousPlay(10**12, 1),
        "MultiplicativeWeights": MultiplicativeWeights(10**12),
        "IncrementalWeights": IncrementalWeights(10**12),
        "RegretMatching": RegretMatching(10**12),
    }
    curves = {
        label: [point(M, solver, tol=0, max_time=limit) for limit in (0.03, 0.1, 0.3, 1, 2, 4)]
        for label, solver in iterative.items()
    }
    sizes = [int(share * max(M.shape)) for share in (0.03, 0.1, 0.3, 0.6, 0.9, 1)]
    curves["SampledGames"] = [point(M, SampledGames(size)) for size in sizes]
    header(name, "CPU seconds: gap")
    for label, points in curves.items():
        ax.loglog(*zip(*points, strict=True), ".-", label=label)
        row([label, ", ".join(f"{seconds:.2f}: {gap:.1e}" for seconds, gap in points)])
    ax.loglog(*point(M, "auto", tol=1e-9), "*", markersize=10, label="auto")
    for peer, marker in zip(solver_peers.PEERS, "s^Dv", strict=True):
        seconds, strategies = cpu_seconds(partial(solver_peers.solve, peer, M))
        ax.loglog(seconds, max(solver_peers.gap(M, strategies), 1e-16), marker, label=peer)
    ax.set(title=f"{name}, {M.shape[0]} x {M.shape[1]}", xlabel="CPU seconds on one thread")


def dense(side: int) -> np.ndarray:
    return np.random.default_rng(side).uniform(-1, 1, (side, side))


def races(sides: list[int]) -> None:
    everyone = list(solver_peers.PEERS)
    header("game", "ours, s", *everyone, "ratio to the fastest", "our gap", "its gap")
    rng = np.random.default_rng(1)
    games = [("uniform", dense(side)) for side in sides]
    games.append(("normal", rng.normal(size=(1000, 1000))))
    games += [("uniform", rng.uniform(-1, 1, shape)) for shape in ((700, 1400), (1400, 700))]
    for name, M in games:
        # On larger dense games HiGHS takes up to many minutes, and is far behind the others.
        race(name, M, everyone if min(M.shape) <= 300 else ["PIQP", "CVXOPT"])
    for name, M in sub_games().items():
        race(name, M, everyone)


def restarts() -> None:
    """A step of eight runs of Fictitious Play, beside a step of the authors' package."""
    from prl.solvers import FictitiousPlay as AuthorsPlay  # the other parts run without it

    M, n_iter = sub_games()["tic-tac-toe"], 100_000
    theirs = partial(AuthorsPlay(n_iter).solve, M, *M.shape)
    eight = partial(solve_game, M, FictitiousPlay(n_iter, 8), n_jobs=1, random_state=0)
    rounds = [(cpu_seconds(theirs)[0], cpu_seconds(eight)[0] / 8) for _ in range(ROUNDS)]
    their_step, our_step = np.min(rounds, axis=0) * 1e9 / n_iter
    header("tic-tac-toe", "authors, ns a step", "ours, ns a step", "ratio")
    row([f"{M.shape[0]} x {M.shape[1]}", round(their_step), our_step, their_step / our_step])


def picture() -> None:
    figure, axes = plt.subplots(1, 2, figsize=(10, 4), sharey=True, layout="constrained")
    plot(axes[0], "dense uniform", dense(1000))
    plot(axes[1], "tic-tac-toe", sub_games()["tic-tac-toe"])
    axes[0].set_ylabel("gap between the bounds")
    figure.legend(*axes[0].get_legend_handles_labels(), loc="outside right center")
    figure.savefig(IMAGES / "gap-against-time.png", dpi=110)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sides", nargs="+", type=int, default=[100, 300, 1000, 2000])
    parser.add_argument("--only", choices=("races", "restarts", "picture"))
    args = parser.parse_args()
    threadpool_limits(1)
    if args.only in (None, "races"):
        races(args.sides)
    if args.only in (None, "restarts"):
        restarts()
    if args.only in (None, "picture"):
        picture()
