"""Figure 1: one run of Fictitious Play against the mean of eight."""

from itertools import combinations_with_replacement

import numpy as np
from common import header, row
from prl_rs import datasets, solve_game
from prl_rs.solvers import FictitiousPlay

from experiments.run import Run, figure


def run(run: Run) -> None:
    X, won = datasets.load_tic_tac_toe(return_X_y=True)
    signs = 2.0 * won - 1
    monomials = [X[:, a] * X[:, b] for a, b in combinations_with_replacement(range(27), 2)]
    # Of a feature's 958 columns, only the sign of the preference tells two apart.
    M = np.column_stack([2 * signs * x * sign for x in monomials for sign in set(signs[x > 0])])
    steps, value = np.geomspace(100, run.size(10**6, 10**3), 17).astype(int), solve_game(M).value
    picture, (gaps, bounds) = figure(2)
    header("runs", "steps a run", "lower", "upper", f"gap, at the exact value {value:.5f}")
    for restarts, label in ((1, "one run"), (8, "mean of eight runs")):
        played = [solve_game(M, FictitiousPlay(n, restarts), random_state=0) for n in steps]
        lower, upper = np.array([[s.lower, s.upper] for s in played]).T
        (line,) = gaps.loglog(steps, upper - lower, ".-", label=label)
        bounds.semilogx(steps, np.c_[lower, upper], color=line.get_color())
        for at in (-9, -5, -1):
            row([restarts, f"{steps[at]:,}", lower[at], upper[at], upper[at] - lower[at]])
    bounds.axhline(value, color="grey", linestyle=":")
    bounds.set(xlabel="steps a run", ylabel="bounds, and the exact value", ylim=(-0.1, 0.15))
    gaps.set(xlabel="steps a run", ylabel="gap between the bounds")
    gaps.legend()
    run.save(picture, 1)
