"""Times to an event: concordance and Brier score against length, beside the peers."""

from collections.abc import Callable
from functools import partial
from typing import Any

import leads
import numpy as np
import pandas as pd
import results
from common import data_folder
from prl_rs import PRLSurvival
from sklearn.base import BaseEstimator
from sklearn.model_selection import StratifiedKFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sksurv.ensemble import GradientBoostingSurvivalAnalysis, RandomSurvivalForest
from sksurv.linear_model import CoxnetSurvivalAnalysis
from sksurv.metrics import concordance_index_censored, integrated_brier_score
from sksurv.util import Surv
from tables import Contender, Figures, Table, fit, one_hot

#: The boosted trees' work grows with the square of the rows.
MAX_ROWS = 3000


def concordance(y: np.ndarray, scores: np.ndarray) -> float:
    return concordance_index_censored(y["event"], y["time"], scores)[0]


def likelihood(y: np.ndarray, scores: np.ndarray) -> float:
    """The log of the partial one, with Breslow's rule for ties."""
    order = np.argsort(-y["time"])
    n_at_risk = np.searchsorted(-y["time"][order], -y["time"], "right")
    return (scores - np.logaddexp.accumulate(scores[order])[n_at_risk - 1])[y["event"]].sum()


class PenalisedCox(BaseEstimator):
    """An elastic net, at the mix and the penalty with the best `measure` in three folds."""

    def __init__(self, measure: Callable[[np.ndarray, np.ndarray], float]) -> None:
        self.measure = measure

    def fit(self, X: np.ndarray, y: np.ndarray) -> "PenalisedCox":
        folds = list(StratifiedKFold(3, shuffle=True, random_state=0).split(X, y["event"]))
        tried = {}
        for mix in (0.05, 0.9):
            path = partial(CoxnetSurvivalAnalysis, l1_ratio=mix)
            alphas = path(n_alphas=15, alpha_min_ratio=1e-3).fit(X, y).alphas_
            models = [(path(alphas=alphas).fit(X[own], y[own]), other) for own, other in folds]
            for alpha in alphas:
                found = (self.measure(y[own], fold.predict(X[own], alpha)) for fold, own in models)
                tried[mix, alpha] = sum(found)
        mix, alpha = max(tried, key=tried.__getitem__)
        model = CoxnetSurvivalAnalysis(l1_ratio=mix, alphas=[alpha], fit_baseline_model=True)
        self.model_ = model.fit(X, y)
        return self

    def predict(self, X: np.ndarray) -> np.ndarray:
        return self.model_.predict(X)

    def predict_survival_function(self, X: np.ndarray) -> np.ndarray:
        return self.model_.predict_survival_function(X)


def _cox(measure: Callable[[np.ndarray, np.ndarray], float]) -> Contender:
    return Contender(lambda: make_pipeline(StandardScaler(), PenalisedCox(measure)), one_hot)


PEERS = {
    "penalised Cox": _cox(concordance),
    # Leaves of 15 rows, since the default of 3 leaves few events in each.
    "survival forest": Contender(
        partial(RandomSurvivalForest, min_samples_leaf=15, random_state=0), one_hot
    ),
    "boosted Cox trees": Contender(
        partial(GradientBoostingSurvivalAnalysis, random_state=0), one_hot
    ),
    "penalised Cox, by likelihood": _cox(likelihood),
    "survival forest, default": Contender(partial(RandomSurvivalForest, random_state=0), one_hot),
}


def load() -> list[Table]:
    tables = []
    for path in sorted((data_folder() / "survival").iterdir()):
        frame = pd.read_csv(path, na_values="?", keep_default_na=False)
        frame = frame.sample(min(len(frame), MAX_ROWS), random_state=0)
        y = Surv.from_arrays(frame.pop("event") == 1, frame.pop("time"))
        tables.append(Table(path.name.split(".")[0], "survival", False, frame, y))
    return tables


def trial(contender: Contender, table: Table, seed: int) -> Figures:
    """The Brier score is integrated from the first to the ninth decile of the held-out events."""
    train, test = table.split(seed)
    X = contender.coding(table.X, train)
    model, seconds = fit(contender, table, X, train)
    X, y = X.iloc[test] if isinstance(X, pd.DataFrame) else X[test], table.y[test]
    times = np.linspace(*np.quantile(y["time"][y["event"]], [0.1, 0.9]), 30, endpoint=False)
    curves = np.array([curve(times) for curve in model.predict_survival_function(X)])
    return {
        "C": 100 * concordance(y, model.predict(X)),
        # All rows estimate the censoring, so that it is known at every held-out time.
        "Brier": 100 * integrated_brier_score(table.y, y, curves, times),
        "terms": len(model.rules_) if isinstance(model, PRLSurvival) else np.nan,
        "seconds": seconds,
    }


def noise(rng: np.random.Generator, n_rows: int) -> Any:
    events, censorings = rng.exponential(size=(2, n_rows))
    return Surv.from_arrays(events <= censorings, np.minimum(events, censorings))


if __name__ == "__main__":
    options = results.options(__doc__)
    ours = partial(PRLSurvival, n_jobs=1)
    models = {f"Ramps {cap}": Contender(partial(ours, max_rules=cap)) for cap in leads.LENGTHS}
    models = results.tagged(models, options.tag) | PEERS
    found = results.run("survival", models, load(), options.only, trial)
    results.plot(results.report("survival", found, "C"), "C", "concordance-against-terms.png")
    leads.report(found, "C", lambda own, peer: own - peer, "points")
    leads.report(found, "Brier", lambda own, peer: peer - own, "points")
    for forest in ("survival forest", "survival forest, default"):
        leads.report_time(found, forest)
    leads.report_noise(PRLSurvival, noise)
