"""The exact solver beside HiGHS, each on one thread, and every solver's gap against time."""

import argparse
from functools import partial

import matplotlib.pyplot as plt
import numpy as np
from common import IMAGES, data_folder, header, row, sub_game, timed
from prl_rs import datasets, solve_game
from prl_rs.solvers import FictitiousPlay, LinearProgram, MultiplicativeWeights, RegretMatching

HIGHS = {
    "HiGHS simplex": LinearProgram("highs-ds"),
    "HiGHS interior point": LinearProgram("highs-ipm"),
}


def sub_games() -> dict[str, np.ndarray]:
    rng = np.random.default_rng(0)
    boards, won = datasets.load_tic_tac_toe(return_X_y=True)
    cells, malignant = datasets.fetch_breast_cancer_wisconsin(
        data_home=data_folder(), return_X_y=True
    )
    poker = datasets.fetch_poker(task="three_of_a_kind", data_home=data_folder())
    counts, three = poker.data[:17_507, 52:], poker.target[:17_507]

    def rule(X: np.ndarray, relations: list[np.ufunc]) -> np.ndarray:
        tests = (
            rng.choice(relations)(x, rng.choice(x)) for x in X.T[rng.integers(X.shape[1], size=2)]
        )
        return np.logical_and(*tests)

    return {
        "tic-tac-toe": sub_game(won, lambda: boards[:, rng.integers(27, size=3)].prod(axis=1), rng),
        "breast cancer": sub_game(
            malignant, partial(rule, cells, [np.less_equal, np.greater_equal]), rng
        ),
        "poker": sub_game(three, partial(rule, counts, [np.equal]), rng),
    }


def race(name: str, M: np.ndarray, tol: float) -> dict[str, tuple[float, float]]:
    """Prints one line, and returns the seconds and the gap of each solver that finished."""
    repeats = 3 if M.size <= 10**6 else 1
    ours, exact = timed(partial(solve_game, M, tol=tol, n_jobs=1), repeats)
    points, peers = {"auto": (ours, exact.upper - exact.lower)}, []
    for label, solver in HIGHS.items():
        # There the simplex method takes ten minutes or more, and is the slower of the two.
        if solver.method == "highs-ds" and min(M.shape) > 1000:
            peers.append(np.nan)
            continue
        seconds, solution = timed(partial(solve_game, M, solver), 3 if M.size < 10**5 else 1)
        points[label] = seconds, solution.upper - solution.lower
        peers.append(seconds)
    row([name, f"{exact.value:.4f}", ours, points["auto"][1], *peers, np.nanmin(peers) / ours])
    return points


def plot(ax: plt.Axes, name: str, M: np.ndarray, exact: dict[str, tuple[float, float]]) -> None:
    iterative = {
        "FictitiousPlay": FictitiousPlay(10**12, 1),
        "MultiplicativeWeights": MultiplicativeWeights(10**12),
        "RegretMatching": RegretMatching(10**12),
    }
    for label, solver in iterative.items():
        runs = [
            timed(partial(solve_game, M, solver, 0, max_time=t, n_jobs=1))
            for t in (0.03, 0.1, 0.3, 1, 2)
        ]
        ax.loglog(
            [run[0] for run in runs],
            [max(s.upper - s.lower, 1e-16) for _, s in runs],
            ".-",
            label=label,
        )
    for (label, (seconds, gap)), marker in zip(exact.items(), "*s^", strict=False):
        ax.loglog(seconds, max(gap, 1e-16), marker, markersize=10, label=label)
    ax.set(title=f"{name}, {M.shape[0]} x {M.shape[1]}", xlabel="seconds on one thread")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sides", nargs="+", type=int, default=[100, 300, 1000, 2000, 3000])
    sides = parser.parse_args().sides
    figure, axes = plt.subplots(1, 2, figsize=(10, 4), sharey=True, layout="constrained")
    header("game", "value", "ours, s", "gap", *HIGHS, "ratio to the faster")
    for side in sides:
        M = np.random.default_rng(side).uniform(-1, 1, (side, side))
        points = race(f"dense {side}", M, 1e-6)
        if side == 1000:
            plot(axes[0], "dense uniform", M, points)
    for name, M in sub_games().items():
        points = race(f"{name}, {M.shape[0]} x {M.shape[1]}", M, 1e-9)
        if name == "tic-tac-toe":
            plot(axes[1], name, M, points)
    axes[0].set_ylabel("gap between the bounds")
    figure.legend(*axes[0].get_legend_handles_labels(), loc="outside right center")
    figure.savefig(IMAGES / "gap-against-time.png", dpi=110)
