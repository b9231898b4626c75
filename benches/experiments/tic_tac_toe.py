"""Section 7.1.1 and Figure 4: the eight lines, with and without the bias."""

import numpy as np
from common import header, row
from prl_rs import PRLClassifier, datasets
from prl_rs.generators import Polynomial

from experiments.run import Run, figure, percent, split


def run(run: Run) -> None:
    X, X_test, y, y_test = split(*datasets.load_tic_tac_toe(return_X_y=True, as_frame=True))
    picture, axes = figure(2)
    header("mode", "bias", "lines among the top 8", "rules", "value", "test accuracy")
    for ax, name in zip(axes, ("the paper's algorithm", "exact"), strict=True):
        for bias in (True, False):
            exact = PRLClassifier(Polynomial(3), margin="hard", bias=bias, random_state=0)
            model = (exact if name == "exact" else run.paper(Polynomial(3), 1000, bias=bias)).fit(
                X, y
            )
            lines = sum(is_line(rule.columns) for rule in model.rules_[:8])
            row(
                [
                    name,
                    bias,
                    lines,
                    len(model.rules_),
                    f"{model.value_:.4f}",
                    percent(model.score(X_test, y_test)),
                ]
            )
            weights = [
                *(np.ptp(rule.weights) / 2 for rule in model.rules_),
                np.ptp(model.intercept_) / 2,
            ]
            top = np.sort(np.r_[weights, np.zeros(30)])[:-31:-1]
            ax.plot(range(1, 31), top, ".-", label="with the bias" if bias else "without")
        ax.set(title=name, xlabel="features, strongest first", ylabel="weight")
        ax.legend()
    run.save(picture, 4)


def is_line(columns: list[int]) -> bool:
    """Three crosses, of which the middle one lies halfway between the others."""
    cells = [np.array(divmod(column // 3, 3)) for column in columns if column % 3 == 2]
    return len(cells) == 3 and bool((cells[0] + cells[2] == 2 * cells[1]).all())
