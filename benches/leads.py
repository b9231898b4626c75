"""What the survival and the ordinal benchmark share: our lead over each peer, and noise."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
from common import header, row

LENGTHS = (5, 10, 20, "auto", None)
DEFAULT = "Ramps auto"
#: Rows and columns.
NOISE_SHAPES = ((100, 5), (300, 10), (1000, 20), (3000, 10))
NOISE_FITS = 25


def report(results: pd.DataFrame, figure: str, lead: Callable[[Any, Any], Any], unit: str) -> None:
    """`lead` takes our figure and a peer's. The first column is the lead of the two means."""
    by_set = results.pivot_table(figure, "set", "model", sort=False)
    ours = by_set[DEFAULT]
    header(f"{figure}: lead over", unit, "sets ahead", "worst set", "there")
    for peer in by_set.columns[~by_set.columns.str.startswith("Ramps")]:
        leads = lead(ours, by_set[peer])
        ahead = f"{(leads > 0).sum()} of {len(leads)}"
        row([peer, lead(ours.mean(), by_set[peer].mean()), ahead, leads.idxmin(), leads.min()])


def report_time(results: pd.DataFrame, forest: str) -> None:
    seconds = results.pivot_table("seconds", "set", "model", sort=False)
    shares = seconds[DEFAULT] / seconds[forest]
    share = seconds[DEFAULT].sum() / seconds[forest].sum()
    print(f"\nA default fit takes {share:.3f} of the time of the {forest}")
    print(f"and at most {shares.max():.3f}, on {shares.idxmax()}")


def report_noise(kind: type, draw: Callable[[np.random.Generator, int], Any]) -> None:
    """`draw` gives the targets of so many rows."""
    header("noise: rows", "columns", f"empty of {NOISE_FITS}")
    for n_rows, n_columns in NOISE_SHAPES:
        n_empty = 0
        for seed in range(NOISE_FITS):
            rng = np.random.default_rng([n_rows, seed])
            X = pd.DataFrame(rng.normal(size=(n_rows, n_columns))).add_prefix("x")
            X["x0"], X["x1"] = rng.choice(list("abcde"), n_rows), X["x1"] > 0
            n_empty += not kind(n_jobs=1).fit(X, draw(rng, n_rows)).rules_
        row([n_rows, n_columns, n_empty])
