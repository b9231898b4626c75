"""Feature selection beside LASSO, mRMR, abess and forest importance.

A peer's R² is that of least squares on its columns. Ours is that of the selector's own fit.
"""

import argparse
import warnings
from collections.abc import Callable
from functools import partial
from typing import Any

import abess
import mrmr
import numpy as np
import pandas as pd
from common import data_folder, header, row, timed
from prl_rs import GameSelector, datasets, selection
from selection_problems import K, correlated, problem, tiny, with_outliers
from sklearn.covariance import EllipticEnvelope
from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor
from sklearn.feature_selection import f_classif, f_regression, r_regression
from sklearn.linear_model import (
    HuberRegressor,
    LinearRegression,
    LogisticRegression,
    RANSACRegressor,
    lars_path,
)
from sklearn.metrics import r2_score
from sklearn.model_selection import train_test_split
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler, scale

SEEDS = range(20)
Selector = Callable[[np.ndarray, np.ndarray, int], np.ndarray]


def is_classes(y: np.ndarray) -> bool:
    return y.dtype.kind == "i"


def lasso(X: np.ndarray, y: np.ndarray, k: int) -> np.ndarray:
    """The first point of the path with k columns. Of many classes, each has a path."""
    many = is_classes(y) and len(set(y)) > 2
    targets = [y == label for label in set(y)] if many else [y]
    paths = [
        lars_path(scale(X), scale(1.0 * t), method="lasso", max_iter=4 * k)[2] for t in targets
    ]
    ends = [path[:, np.argmax(np.minimum(np.count_nonzero(path, axis=0), k))] for path in paths]
    return np.argsort(-np.abs(ends).max(axis=0))[:k]


def max_relevance(X: np.ndarray, y: np.ndarray, k: int) -> np.ndarray:
    """Its default scores, computed for all columns at once; its own loop takes minutes a set."""

    def relevance(X: pd.DataFrame, y: pd.Series) -> pd.Series:
        return pd.Series((f_classif if is_classes(y) else f_regression)(X, y)[0])

    def redundancy(target_column: int, features: list[int], X: pd.DataFrame) -> pd.Series:
        return pd.Series(r_regression(X[features], X[target_column]), features)

    scores = {"relevance": relevance, "redundancy": redundancy, "show_progress": False}
    return np.array(mrmr.mrmr_regression(pd.DataFrame(X), pd.Series(y), k, **scores))


def best_subset(X: np.ndarray, y: np.ndarray, k: int) -> np.ndarray:
    many = is_classes(y) and len(set(y)) > 2
    model = abess.MultiTaskRegression if many else abess.LinearRegression
    varying = np.flatnonzero(np.ptp(X, axis=0))
    coef = (
        model(support_size=k)
        .fit(X[:, varying], pd.get_dummies(y, dtype=float).to_numpy() if many else 1.0 * y)
        .coef_
    )
    return varying[np.flatnonzero(coef.reshape(len(varying), -1).any(axis=1))]


def forest(X: np.ndarray, y: np.ndarray, k: int) -> np.ndarray:
    model = (
        RandomForestClassifier(300) if is_classes(y) else RandomForestRegressor(max_features=1 / 3)
    )
    return np.argsort(-model.set_params(n_jobs=2, random_state=0).fit(X, y).feature_importances_)[
        :k
    ]


PEERS: dict[str, Selector] = {
    "LASSO": lasso,
    "mRMR": max_relevance,
    "abess": best_subset,
    "forest": forest,
}


def regress(
    name: str, X: np.ndarray, y: np.ndarray, X_test: np.ndarray, k: int, **params: Any
) -> tuple[np.ndarray, np.ndarray]:
    """The columns and the predictions of a peer, of abess with a robust fit, or of the game."""
    if name == "game":
        game = GameSelector(k, task="regression", **params).fit(X, y)
        return game.get_support(indices=True), X_test @ game.coef_ + game.intercept_
    if name == "envelope":
        kept = EllipticEnvelope(random_state=0).fit_predict(np.c_[X[:, lasso(X, y, k)], y]) > 0
        X, y = X[kept], y[kept]
    columns = PEERS.get(name, best_subset)(X, y, k)
    robust = {"Huber": HuberRegressor(max_iter=500), "RANSAC": RANSACRegressor(random_state=0)}
    return columns, robust.get(name, LinearRegression()).fit(X[:, columns], y).predict(
        X_test[:, columns]
    )


ROBUST = ["game", *PEERS, "envelope", "Huber", "RANSAC"]


def tiny_games() -> None:
    solvers = {
        "uniform play": selection.SubsetGame.uniform_play,
        "tree search": partial(selection.tree_search, random_state=0),
        "projected gradient": partial(selection.projected_gradient, random_state=0),
        "smoothing": partial(selection.smoothing, random_state=0),
        "double oracle": selection.double_oracle,
    }
    games = [
        [selection.SubsetGame.from_data(*tiny(seed), 2, 6, fit_on=on) for seed in range(10)]
        for on in ("chosen", "all")
    ]
    header("solver", "fit on chosen rows: mean", "worst", "fit on all rows: mean", "worst")
    for name, solve in solvers.items():
        gaps = [[selection.exploitability(game, solve(game)) for game in some] for some in games]
        row([name, *(float(f(some)) for some in gaps for f in (np.mean, np.max))])


def synthetic() -> None:
    header("recall / test R²", *ROBUST)
    for kind, cutoff in (("clean", 8), ("out", 8), ("lev", 5)):
        cells = []
        for name in ROBUST:
            scores = []
            for p in map(partial(problem, kind), SEEDS):
                columns, predicted = regress(name, p.X, p.y, p.X_test, K, outlier_cutoff=cutoff)
                scores.append([np.isin(p.wanted, columns).mean(), r2_score(p.y_test, predicted)])
            cells.append("{:.3f} / {:.3f}".format(*np.mean(scores, axis=0)))
        row([f"`{kind}`, cutoff {cutoff}", *cells])


def groups() -> None:
    errors, recalls = [], []
    for seed in SEEDS:
        p, q = problem("rare", seed), problem("min", seed)
        fits = [
            GameSelector(K).fit(p.X, p.y, groups=p.groups),
            GameSelector(K, adversary=0, outlier_cutoff=None).fit(p.X, p.y),
        ]
        predictions = [p.X_test @ fit.coef_ + fit.intercept_ for fit in fits]
        predictions += [regress(name, p.X, p.y, p.X_test, K)[1] for name in PEERS]
        errors.append(
            [
                max(np.mean((p.y_test - x)[p.test_groups == g] ** 2) for g in (0, 1))
                for x in predictions
            ]
        )
        fits = [
            GameSelector(K, group_coefficients="separate").fit(q.X, q.y, groups=q.groups),
            fits[1].fit(q.X, q.y),
        ]
        chosen = [
            *(fit.get_support(indices=True) for fit in fits),
            *(peer(q.X, q.y, K) for peer in PEERS.values()),
        ]
        recalls.append([np.isin(q.wanted, columns).mean() for columns in chosen])
    header("", "game with groups", "plain response", *PEERS)
    row(["`rare`: worst group's squared error", *np.mean(errors, axis=0)])
    row(["`min`: recall of the minority's columns", *np.mean(recalls, axis=0)])


def read(name: str) -> tuple[np.ndarray, np.ndarray]:
    path = next((data_folder() / "selection").glob(f"{name}.*"))
    if path.suffix == ".npz":
        with np.load(path) as arrays:
            return arrays["X"].astype(float), arrays["y"].ravel().astype(int)
    table = pd.read_csv(path, na_values="?").astype(float)
    return table.iloc[:, :-1].to_numpy(), table.iloc[:, -1].to_numpy()


def splits(name: str, count: int) -> Any:
    X, y = read(name)
    for seed in range(count):
        X_fit, X_test, *rest = train_test_split(
            X, y, test_size=0.3, random_state=seed, stratify=y if is_classes(y) else None
        )
        medians = np.nanmedian(X_fit, axis=0)
        yield *(np.where(np.isnan(part), medians, part) for part in (X_fit, X_test)), *rest


def real() -> None:
    header("test R², k = 10", *ROBUST)
    for name, spoiled in (
        ("communities_crime", False),
        ("communities_crime", True),
        ("eyedata", False),
        ("riboflavin", False),
    ):
        scores, rng = [], np.random.default_rng(0)
        for X, X_test, y, y_test in splits(name, 10):
            y = with_outliers(y, rng) if spoiled else y
            scores.append(
                [r2_score(y_test, regress(method, X, y, X_test, K)[1]) for method in ROBUST]
            )
        row(
            [
                f"`{name}`" + " with outliers" * spoiled,
                *(f"{x:.3f}" for x in np.mean(scores, axis=0)),
            ]
        )
    header("accuracy of a logistic fit, k = 10", "game", *PEERS)
    for name in ("colon", "leukemia", "lung_discrete", "prostate_ge", "pcmac"):
        scores, model = [], make_pipeline(StandardScaler(), LogisticRegression())
        for X, X_test, y, y_test in splits(name, 5):
            chosen = [
                GameSelector(K).fit(X, y).get_support(indices=True),
                *(peer(X, y, K) for peer in PEERS.values()),
            ]
            scores.append([model.fit(X[:, c], y).score(X_test[:, c], y_test) for c in chosen])
        row([f"`{name}`", *(f"{x:.3f}" for x in np.mean(scores, axis=0))])


def flags() -> None:
    header("rows flagged", "game, cutoff 3", "envelope", "Huber", "RANSAC")
    for name in ("hbk", "stackloss"):
        X, y = read(name)
        masks = [
            ~GameSelector(3, outlier_cutoff=3).fit(X, y).inlier_mask_,
            EllipticEnvelope(contamination=0.2, random_state=0).fit_predict(np.c_[X, y]) < 0,
            abs(y - (huber := HuberRegressor().fit(X, y)).predict(X)) > 3 * huber.scale_,
            ~RANSACRegressor(random_state=0).fit(X, y).inlier_mask_,
        ]
        row([f"`{name}`", *(" ".join(map(str, np.flatnonzero(mask) + 1)) for mask in masks)])


def madelon() -> None:
    (X, y), (X_test, y_test) = (
        datasets.fetch_madelon(subset=part, data_home=data_folder(), return_X_y=True)
        for part in ("train", "valid")
    )

    def game(estimator: Any, seed: int = 0) -> Selector:
        return lambda X, y, k: (
            GameSelector(k, estimator, n_jobs=2, random_state=seed)
            .fit(X, y)
            .get_support(indices=True)
        )

    games = {
        f"game, 10 neighbours, seed {seed}": game(KNeighborsClassifier(10), seed)
        for seed in range(3)
    }
    header("madelon, k = 10", "accuracy of 5 neighbours", "seconds")
    for name, select in (games | {"game, least squares": game(None)} | PEERS).items():
        seconds, columns = timed(partial(select, X, y, K))
        row(
            [
                name,
                KNeighborsClassifier().fit(X[:, columns], y).score(X_test[:, columns], y_test),
                seconds,
            ]
        )


def speed() -> None:
    rng = np.random.default_rng(0)
    X = correlated(10_000, 1000, 0.7, rng)
    signal = X[:, rng.choice(1000, 20, replace=False)] @ (
        rng.choice([-1, 1], 20) * rng.uniform(0.5, 1.5, 20)
    )
    y = signal + rng.normal(0, signal.std() / 2, len(X))
    header("threads", "abess, s", "one response, s", "ratio", "default fit, s", "ratio")
    for threads in (1, 2):
        models = [
            abess.LinearRegression(support_size=20, thread=threads),
            GameSelector(20, adversary=0, outlier_cutoff=None, n_rounds=1, n_jobs=threads),
            GameSelector(20, n_jobs=threads),
        ]
        peer, one, whole = (timed(partial(model.fit, X, y), 3)[0] for model in models)
        row([threads, peer, one, one / peer, whole, whole / peer])


if __name__ == "__main__":
    parts = {
        part.__name__: part for part in (tiny_games, synthetic, groups, real, flags, madelon, speed)
    }
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", choices=parts, default=parts)
    warnings.simplefilter("ignore")
    for part in parser.parse_args().only:
        parts[part]()
