"""`select`."""

from argparse import Namespace

import numpy as np

from prl_rs._cli import training_data
from prl_rs._display import Grid
from prl_rs._rules import printable
from prl_rs._selector.estimator import GameSelector


def run(args: Namespace) -> None:
    data = training_data.read(args, numeric_target=args.task != "classification", group=args.group)
    selector = GameSelector(
        args.k,
        task=args.task,
        outlier_cutoff=args.outlier_cutoff or None,
        group_coefficients="separate" if args.separate else "shared",
        n_jobs=args.n_jobs,
    ).fit(data.X, data.y, data.groups, data.weights)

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
    hardest = (
        np.argsort(-selector.row_hardness_ / np.maximum(data.weights, 1e-300), kind="stable")[:10]
        + 1
    )
    print("\nRows are counted from 1, without the header.")
    if selector.classes_ is None:
        print(f"Flagged as outliers ({len(outliers)}): {', '.join(map(str, outliers)) or 'none'}")
    if args.group is None:
        print(f"Among the hardest rows kept: {', '.join(map(str, hardest))}")
