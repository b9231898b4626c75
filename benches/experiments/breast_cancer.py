"""Tables 3 and 4 and Figure 6: how few rules are enough."""

from typing import Any

import numpy as np
from common import header, row
from prl_rs import PRLClassifier, datasets
from prl_rs.generators import Rules
from sklearn.model_selection import StratifiedKFold

from experiments.run import Run, figure, percent

RULES = Rules(2, ("<=", ">="))
EPOCHS = 300


def data(run: Run) -> tuple[Any, np.ndarray, list[Any]]:
    """The paper's 682 rows, whether each is malignant, and the folds."""
    X, y = datasets.fetch_breast_cancer_wisconsin(return_X_y=True, as_frame=True)
    X, malignant = X[1:], np.asarray(y[1:], dtype=bool)
    folds = list(StratifiedKFold(10, shuffle=True, random_state=0).split(X, malignant))
    return X, malignant, folds[: run.size(10, 2)]


def run(run: Run) -> None:
    X, malignant, folds = data(run)
    y = np.where(malignant, "malignant", "benign")

    def fitted(make: Any) -> list[PRLClassifier]:
        return run.fit_all((make(), X.iloc[train], y[train]) for train, _ in folds)

    def accuracies(models: list[PRLClassifier]) -> np.ndarray:
        """For each fold: on all rows, as the paper scores, and on the held-out tenth."""
        right = [model.predict(X) == y for model in models]
        return np.array(
            [[r.mean(), r[test].mean()] for r, (_, test) in zip(right, folds, strict=True)]
        ).T

    # The paper uses the bias only on poker and tic-tac-toe.
    paper = fitted(lambda: run.paper(RULES, EPOCHS, bias=False))
    counts = run.size(range(1, 51), (5, 10, 50))
    best = {
        k: fitted(lambda k=k: PRLClassifier(RULES, max_rules=k, random_state=0))
        for k in run.size((1, 2, 3, 5, 7, 10, 20, 50), counts)
    }
    curves = {
        "the paper's algorithm": {
            k: accuracies([model.truncate(k) for model in paper]) for k in counts
        },
        "smooth margin with max_rules": {k: accuracies(models) for k, models in best.items()},
    }
    header(
        "rules",
        "paper's algorithm, all rows",
        "best fold",
        "held out",
        "smooth, all rows",
        "best fold",
        "held out",
    )
    for k in (5, 10, 50):
        row(
            [
                k,
                *(
                    percent(x)
                    for curve in curves.values()
                    for x in (curve[k][0], curve[k][0].max(), curve[k][1])
                ),
            ]
        )
    whole, held_out = accuracies(paper)
    size = np.mean([len(model.rules_) for model in paper])
    print(f"\nAll {size:.0f} rules: {percent(whole)}, held out {percent(held_out)}")
    print(paper[0].truncate(10).summary(by="rule"), best[10][0].summary(by="rule"), sep="\n\n")

    picture, axes = figure(2)
    for side, (ax, title) in enumerate(
        zip(axes, ("all rows, as in the paper", "held-out rows"), strict=True)
    ):
        for label, curve in curves.items():
            ax.plot(
                list(curve),
                [100 * scores[side].mean() for scores in curve.values()],
                ".-",
                label=label,
            )
        ax.set(title=title, xlabel="rules", ylabel="accuracy, %", ylim=(60, 100))
        ax.legend(loc="lower right")
    run.save(picture, 6)
