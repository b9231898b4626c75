"""What the experiments share."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import matplotlib.pyplot as plt
import numpy as np
from prl_rs import PRLClassifier
from prl_rs.solvers import FictitiousPlay
from sklearn.ensemble import RandomForestClassifier
from sklearn.model_selection import GridSearchCV, train_test_split
from sklearn.utils.parallel import Parallel, delayed


@dataclass(frozen=True)
class Run:
    quick: bool
    images: Path

    def size(self, full: Any, quick: Any) -> Any:
        return quick if self.quick else full

    def solver(self) -> FictitiousPlay:
        return FictitiousPlay(self.size(100_000, 1000))

    def paper(self, generator: Any, epochs: int, **params: Any) -> PRLClassifier:
        epochs = self.size(epochs, 3)
        return PRLClassifier.paper(
            generator, solver=self.solver(), max_epochs=epochs, random_state=0, **params
        )

    def forest(self, scoring: str) -> GridSearchCV:
        grid = {"max_depth": [5, 10, None], "criterion": ["gini", "entropy"]}
        forest = RandomForestClassifier(self.size(100, 5), random_state=0)
        return GridSearchCV(forest, self.size(grid, {}), scoring=scoring, cv=3)

    def fit_all(self, tasks: Iterable[tuple[Any, Any, Any]]) -> list[Any]:
        """Fits each (model, X, y), side by side or on a cluster, under our warning filters."""
        return Parallel(self.size(-1, 1))(delayed(model.fit)(X, y) for model, X, y in tasks)

    def save(self, figure: plt.Figure, number: int) -> None:
        figure.savefig(self.images / f"paper-figure-{number}.png", dpi=100)
        plt.close(figure)


def figure(
    columns: int, width: float = 4.8, height: float = 3.4, rows: int = 1
) -> tuple[plt.Figure, Any]:
    return plt.subplots(
        rows, columns, figsize=(width * columns, height * rows), layout="constrained"
    )


def split(X: Any, y: Any, seed: int = 0) -> list[Any]:
    return train_test_split(X, y, test_size=0.3, stratify=y, random_state=seed)


def percent(scores: Any) -> str:
    """The mean, with the deviation if there are several."""
    scores = 100 * np.atleast_1d(scores)
    return f"{scores.mean():.2f}" + (f" ± {scores.std(ddof=1):.2f}" if len(scores) > 1 else "")
