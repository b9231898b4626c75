"""Ordered levels: the ranked probability score against length, beside the peers."""

from functools import partial

import leads
import lightgbm
import numpy as np
import pandas as pd
import results
from prl_rs import PRLClassifier, PRLOrdinalClassifier
from scipy.linalg import qr
from sklearn.base import BaseEstimator
from sklearn.ensemble import RandomForestClassifier
from sklearn.model_selection import train_test_split
from statsmodels.miscmodels.ordinal_model import OrderedModel
from tables import Contender, Figures, Table, fit, load, one_hot, with_categories


class OrderedLogit(BaseEstimator):
    """statsmodels', on orthogonal columns, since it takes no constant and converges sooner so."""

    def fit(self, X: np.ndarray, y: np.ndarray) -> "OrderedLogit":
        self.means_ = X.mean(axis=0)
        triangle, order = qr(X - self.means_, mode="r", pivoting=True)
        rank = np.count_nonzero(np.abs(triangle.diagonal()) > 1e-6)
        self.basis_ = np.zeros((X.shape[1], rank))
        self.basis_[order[:rank]] = np.linalg.inv(triangle[:rank, :rank]) * len(X) ** 0.5
        model = OrderedModel(y, (X - self.means_) @ self.basis_, distr="logit")
        self.result_ = model.fit(method="lbfgs", maxiter=500, disp=False, skip_hessian=True)
        return self

    def predict_proba(self, X: np.ndarray) -> np.ndarray:
        return self.result_.predict((X - self.means_) @ self.basis_)


class StoppedLightGBM(BaseEstimator):
    """Small trees, as many as a fifth of the rows bear out, and then refitted on all."""

    def fit(self, X: pd.DataFrame, y: np.ndarray) -> "StoppedLightGBM":
        make = partial(LIGHTGBM, num_leaves=8, learning_rate=0.05)
        X_own, X_other, y_own, y_other = train_test_split(
            X, y, test_size=0.2, stratify=y, random_state=0
        )
        stop = [lightgbm.early_stopping(20, verbose=False)]
        first = make(n_estimators=1000)
        first.fit(X_own, y_own, eval_set=[(X_other, y_other)], callbacks=stop)
        self.model_ = make(n_estimators=first.best_iteration_).fit(X, y)
        return self

    def predict_proba(self, X: pd.DataFrame) -> np.ndarray:
        return self.model_.predict_proba(X)


LIGHTGBM = partial(lightgbm.LGBMClassifier, n_jobs=1, verbose=-1, random_state=0)
PEERS = {
    "PRLClassifier": Contender(partial(PRLClassifier, n_jobs=1)),
    "ordered logit": Contender(OrderedLogit, one_hot),
    "LightGBM, stopped early": Contender(StoppedLightGBM, with_categories),
    "LightGBM": Contender(LIGHTGBM, with_categories),
    "random forest": Contender(partial(RandomForestClassifier, random_state=0), one_hot),
}


def trial(contender: Contender, table: Table, seed: int) -> Figures:
    """The score is the mean squared error of the probabilities of each level or a lower one."""
    train, test = table.split(seed)
    X = contender.coding(table.X, train)
    model, seconds = fit(contender, table, X, train)
    probabilities = model.predict_proba(X.iloc[test] if isinstance(X, pd.DataFrame) else X[test])
    predicted = probabilities.cumsum(axis=1)[:, :-1]
    observed = table.y[test, None] <= np.arange(predicted.shape[1])
    return {
        "RPS": 100 * np.mean((predicted - observed) ** 2),
        "terms": len(model.rules_) if hasattr(model, "rules_") else np.nan,
        "seconds": seconds,
    }


def noise(rng: np.random.Generator, n_rows: int) -> np.ndarray:
    return rng.choice(5, n_rows, p=[0.1, 0.2, 0.4, 0.25, 0.05])


if __name__ == "__main__":
    options = results.options(__doc__)
    ours = partial(PRLOrdinalClassifier, n_jobs=1)
    models = {f"Ramps {cap}": Contender(partial(ours, max_rules=cap)) for cap in leads.LENGTHS}
    models = results.tagged(models, options.tag) | PEERS
    found = results.run("ordinal", models, load("ordinal"), options.only, trial)
    results.plot(results.report("ordinal", found, "RPS"), "RPS", "rps-against-terms.png")
    leads.report(found, "RPS", lambda own, peer: 100 * (1 - own / peer), "per cent")
    leads.report_time(found, "random forest")
    leads.report_noise(PRLOrdinalClassifier, noise)
