"""Figures 7 to 9: which pairs of pixels tell two digits apart."""

from itertools import combinations, permutations
from typing import Any

import numpy as np
from common import header, row
from prl_rs import PRLClassifier, datasets, plot
from prl_rs.generators import Polynomial

from experiments.run import Run, figure, percent, split

SHOWN = [(0, 9), (4, 6)]


def run(run: Run) -> None:
    images, digits = datasets.fetch_mnist(return_X_y=True)
    images, digits = images[: run.size(None, 500)], digits[: run.size(None, 500)]
    pairs = run.size(list(combinations(range(10), 2)), SHOWN)

    def data(pair: tuple[int, int]) -> list[Any]:
        return split(images[np.isin(digits, pair)], digits[np.isin(digits, pair)])

    def fitted(make: Any, pairs: list[tuple[int, int]]) -> dict[tuple[int, int], PRLClassifier]:
        return dict(
            zip(pairs, run.fit_all((make(), *data(pair)[::2]) for pair in pairs), strict=True)
        )

    def draw(ax: Any, model: PRLClassifier, digit: int, top: int) -> None:
        plot.pixel_pairs(model, images[digits == digit], (28, 28), label=digit, top=top, ax=ax)

    modes = {
        "the paper's algorithm, 15 epochs": fitted(lambda: run.paper(Polynomial(2), 15), pairs),
        "the paper's algorithm, 150 epochs": fitted(lambda: run.paper(Polynomial(2), 150), SHOWN),
        "smooth margin": fitted(
            lambda: PRLClassifier(Polynomial(2), max_rules=None, random_state=0), pairs
        ),
    }
    short, long, best = modes.values()
    header("mode", "pairs", "test accuracy", "worst pair", "0 and 9", "4 and 6", "monomials")
    for name, models in modes.items():
        scores = {pair: model.score(*data(pair)[1::2]) for pair, model in models.items()}
        size = round(np.mean([len(model.rules_) for model in models.values()]))
        row(
            [
                name,
                len(models),
                percent([*scores.values()]),
                percent(min(scores.values())),
                *(percent(scores[p]) for p in SHOWN),
                size,
            ]
        )

    panels = [(pair, digit) for pair in SHOWN for digit in pair]
    picture, axes = figure(4, 2.6, 2.8, rows=2)
    for line, (label, models) in zip(
        axes, (("paper's algorithm", long), ("smooth margin", best)), strict=True
    ):
        for ax, (pair, digit) in zip(line, panels, strict=True):
            draw(ax, models[pair], digit, 30)
            ax.set_title(f"{digit} against {sum(pair) - digit}")
        line[0].set_ylabel(label)
    run.save(picture, 7)

    picture, axes = figure(2)
    for ax, pair in zip(axes, SHOWN, strict=True):
        plot.history(long[pair], ax=ax).set_title("{} and {}".format(*pair))
    run.save(picture, 8)

    picture, axes = figure(10, 1, 1, rows=10)
    for a, b in permutations(range(10), 2):
        if model := short.get((min(a, b), max(a, b))):
            draw(axes[a, b], model, a, 10)
    for (a, b), ax in np.ndenumerate(axes):
        ax.set(
            title=f"not {b}" * (a == 0),
            ylabel=str(a) * (b == 0),
            xticks=[],
            yticks=[],
            frame_on=False,
        )
    run.save(picture, 9)
