"""Label ranking beside a forest that regresses the ranks, on PRL_RS_DATA/label_ranking.

Mean Kendall tau over five shuffled folds, with one thread a fit.
"""

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from common import data_folder, header, row
from prl_rs import PRLRanker
from prl_rs.metrics import kendall_tau_scorer
from sklearn.ensemble import RandomForestRegressor
from sklearn.model_selection import KFold, cross_validate

MODELS = {
    "`PRLRanker()`": PRLRanker(n_jobs=1, random_state=0),
    "forest": RandomForestRegressor(300, random_state=0),
}


def evaluate(path: Path, model: Any, folds: int = 5) -> tuple[float, float, float]:
    """Tau, seconds a fit, and rules."""
    table = pd.read_csv(path)
    X, ranks = table.filter(regex="^x"), table.filter(like="rank_")
    splits = KFold(folds, shuffle=True, random_state=0)
    found = cross_validate(
        model, X, ranks, cv=splits, scoring=kendall_tau_scorer, return_estimator=True
    )
    rules = np.mean([len(getattr(fitted, "rules_", ())) for fitted in found["estimator"]])
    return found["test_score"].mean(), found["fit_time"].mean(), rules


if __name__ == "__main__":
    header("set", *MODELS)
    results = []
    for path in sorted((data_folder() / "label_ranking").glob("*.csv")):
        results.append([evaluate(path, model) for model in MODELS.values()])
        row([path.stem, *(f"{tau:.3f}" for tau, *_ in results[-1])])
    taus, seconds, rules = np.mean(results, axis=0).T
    row(["**mean**", *(f"**{tau:.3f}**" for tau in taus)])
    row(["seconds a fit", *seconds])
    row(["rules", *(round(count) or "" for count in rules)])
