"""A feature space written in Python: tests on the ratio of two columns."""

from functools import partial

import numpy as np
from prl_rs import PRLClassifier
from prl_rs.generators import CustomFeature
from sklearn.model_selection import train_test_split


def ratio_above(a: int, b: int, cut: float, X: np.ndarray) -> np.ndarray:
    return X[:, a] / X[:, b] > cut


class Ratios:
    def draw(self, X: np.ndarray, names: list[str], rng: np.random.Generator) -> CustomFeature:
        a, b = rng.choice(X.shape[1], 2, replace=False)
        row = X[rng.integers(len(X))]
        cut = float(f"{row[a] / row[b]:.2g}")
        return CustomFeature(
            f"{names[a]} / {names[b]} > {cut}", partial(ratio_above, a, b, cut), (a, b)
        )


if __name__ == "__main__":
    X = np.random.default_rng(0).lognormal(size=(2000, 4))
    X, X_test, y, y_test = train_test_split(X, X[:, 0] > 1.5 * X[:, 2], random_state=0)
    for generator in (None, Ratios()):
        model = PRLClassifier(generator, max_rules=3, random_state=0).fit(X, y)
        print(model.summary(), f"Test accuracy {model.score(X_test, y_test):.1%}\n", sep="\n")
