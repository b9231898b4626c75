"""`select`."""

from argparse import Namespace

import numpy as np

from prl_rs._cli import training_data
from prl_rs._display import Grid
from prl_rs._rules import printable
from prl_rs._selector import inputs
from prl_rs._selector.estimator import GameSelector
from prl_rs._source import Source
from prl_rs._types import Array


def run(args: Namespace) -> None:
    if args.separate and args.group is None:
        raise ValueError("--separate needs --group")
    data = training_data.read(args, numeric_target=args.task != "classification", group=args.group)
    selector = GameSelector(
        args.k,
        task=args.task,
        outlier_cutoff=args.outlier_cutoff or None,
        group_coefficients="separate" if args.separate else "shared",
        n_jobs=args.n_jobs,
    ).fit(data.X, data.y, groups=data.groups, sample_weight=data.weights)

    chosen, names = selector.get_support(indices=True), selector.get_feature_names_out()
    header, align = ["feature", "frequency"], "<>"
    rows = [
        [printable(name), f"{selector.feature_frequencies_[j]:.0%}"]
        for j, name in zip(chosen, names, strict=True)
    ]
    if selector.coef_ is not None and selector.coef_.ndim == 1:
        header, align = [*header, "coefficient"], "<>>"
        rows = [[*row, f"{selector.coef_[j]:+.4g}"] for row, j in zip(rows, chosen, strict=True)]
    task = "a number" if selector.classes_ is None else f"{len(selector.classes_)} classes"
    print(
        Grid(
            f"{len(chosen)} of {selector.n_features_in_} features, to predict {task}.",
            header,
            align,
            rows,
        ).text()
    )

    outliers = np.flatnonzero(~selector.inlier_mask_) + 1
    print("\nRows are counted from 1, without the header.")
    if selector.classes_ is None:
        print(f"Flagged as outliers ({len(outliers)}): {', '.join(map(str, outliers)) or 'none'}")
    if args.group is None:
        print(f"Among the hardest rows kept: {', '.join(map(str, _hardest(selector, data) + 1))}")


def _hardest(selector: GameSelector, data: training_data.Data) -> Array:
    """Many rows share the row player's cap; of those, the worst fitted come first."""
    assert selector.coef_ is not None  # least squares always leaves a fit
    fitted = inputs.numbers(Source(data.X)) @ selector.coef_.T + selector.intercept_
    wanted = data.y if selector.classes_ is None else data.y[:, None] == selector.classes_
    fitted = fitted.reshape(len(data.y), -1)
    errors = ((wanted.reshape(len(data.y), -1)[:, -fitted.shape[1] :] - fitted) ** 2).sum(axis=1)
    kept = np.flatnonzero(selector.row_hardness_)
    relative = selector.row_hardness_[kept] / data.weights[kept]
    return kept[np.lexsort((-errors[kept], -(relative / relative.max()).round(6)))[:10]]
