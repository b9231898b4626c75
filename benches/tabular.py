"""Accuracy and fitting time beside the peers, on the tables in PRL_RS_DATA/tabular.

At most 6,000 rows a set, three stratified 70/30 splits, one thread a fit. Peers get one-hot
columns and median imputation; PRL gets the raw frame.
"""

import argparse
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from common import IMAGES, data_folder, timed
from imodels import FIGSClassifier, RuleFitClassifier
from interpret.glassbox import ExplainableBoostingClassifier
from joblib import Parallel, delayed
from lightgbm import LGBMClassifier
from prl_rs import PRLClassifier
from sklearn.ensemble import RandomForestClassifier
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import train_test_split
from threadpoolctl import threadpool_limits

CAPS = (5, 10, 20, None)
MODELS: dict[str, Callable[[], Any]] = {
    **{
        f"PRL {cap}": lambda cap=cap: PRLClassifier(max_rules=cap, n_jobs=1, random_state=0)
        for cap in CAPS
    },
    "PRL default": lambda: PRLClassifier(n_jobs=1, random_state=0),
    "EBM": lambda: ExplainableBoostingClassifier(outer_bags=2, n_jobs=1, random_state=0),
    "forest": lambda: RandomForestClassifier(300, random_state=0),
    "LightGBM": lambda: LGBMClassifier(n_jobs=1, verbose=-1, random_state=0),
    "FIGS 20": lambda: FIGSClassifier(max_rules=20),
    "RuleFit 20": lambda: RuleFitClassifier(max_rules=20, include_linear=False, random_state=0),
}


def evaluate(path: Path, seed: int) -> list[dict[str, Any]]:
    warnings.simplefilter("ignore")
    table = pd.read_csv(path, na_values="?", keep_default_na=False)
    table = table.sample(min(len(table), 6000), random_state=0)
    X, y = table.iloc[:, :-1], pd.factorize(table.iloc[:, -1], sort=True)[0]
    train, test = train_test_split(np.arange(len(y)), test_size=0.3, stratify=y, random_state=seed)
    coded = pd.get_dummies(X, dtype=float)
    coded = coded.fillna(coded.iloc[train].median()).to_numpy(float)
    results = []
    for name, make in MODELS.items():
        if name.startswith("RuleFit") and y.max() > 1:
            continue
        rows = X.iloc if name.startswith("PRL") else coded
        with threadpool_limits(1):
            seconds, model = timed(lambda make=make, rows=rows: make().fit(rows[train], y[train]))
        p = model.predict_proba(rows[test])
        results.append(
            {
                "set": path.name.split(".")[0],
                "two classes": y.max() == 1,
                "model": name,
                "AUC": 100
                * np.mean([roc_auc_score(y[test] == c, p[:, c]) for c in range(y.max() + 1)]),
                "accuracy": 100 * np.mean(model.predict(rows[test]) == y[test]),
                "rules": len(model.rules_)
                if hasattr(model, "rules_")
                else getattr(model, "complexity_", np.nan),
                "seconds": seconds,
            }
        )
    return results


def plot(two_class: pd.DataFrame) -> None:
    figure, axes = plt.subplots(1, 2, figsize=(10, 4), layout="constrained")
    for ax, metric in zip(axes, ("AUC", "accuracy"), strict=True):
        ours = two_class.filter(like="PRL", axis=0).sort_values("rules")
        ax.semilogx(ours.rules, ours[metric], "o-", label="PRL")
        for name, marker in (("FIGS 20", "s"), ("RuleFit 20", "^")):
            ax.plot(*two_class.loc[name, ["rules", metric]], marker, label=name.split()[0])
        for name, style in (("EBM", "-"), ("LightGBM", "--"), ("forest", ":")):
            ax.axhline(two_class.loc[name, metric], color="grey", linestyle=style, label=name)
        ax.set(xlabel="rules", ylabel=f"mean {metric} on the two-class sets, %")
        ax.set_xticks([5, 10, 20, 50, 100], [5, 10, 20, 50, 100])
    figure.legend(*axes[0].get_legend_handles_labels(), loc="outside right center")
    figure.savefig(IMAGES / "accuracy-against-rules.png", dpi=110)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--workers", type=int, default=1, help="splits that run side by side")
    paths = sorted((data_folder() / "tabular").iterdir(), key=lambda path: -path.stat().st_size)
    tasks = (delayed(evaluate)(path, seed) for path in paths for seed in range(3))
    parts = Parallel(parser.parse_args().workers, verbose=10)(tasks)
    results = pd.DataFrame([result for part in parts for result in part])
    measures = ["AUC", "accuracy", "rules", "seconds"]
    for metric in ("AUC", "accuracy"):
        print(
            f"\n{metric}",
            results.pivot_table(metric, "set", "model", sort=False).round(1).to_string(),
            sep="\n",
        )
    for title, part in (("all sets", results), ("two-class sets", results[results["two classes"]])):
        means = part.groupby("model", sort=False)[measures].mean()
        print(f"\n{title}", means.round(2).to_string(), sep="\n")
    plot(means)
