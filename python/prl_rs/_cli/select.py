"""`select`."""

import sys
from argparse import Namespace

import numpy as np

from prl_rs._cli import training_data
from prl_rs._cli.data import Dataset, Roles
from prl_rs._cli.reading import DataFile
from prl_rs._data.source import Source
from prl_rs._model.wording import printable
from prl_rs._review import display
from prl_rs._review.display import Heading, Table
from prl_rs._selector.estimator import GameSelector
from prl_rs._types import Array, Floats

_HARD_ROWS_SHOWN = 10
#: A column that was left out is named if the resamples select it this often.
_RIVAL_FREQUENCY = 0.5


def run(args: Namespace) -> None:
    if args.separate and args.group is None:
        raise ValueError("--separate needs --group")
    roles = Roles(
        args.target,
        "labels" if args.task == "classification" else "either",
        dropped=args.drop,
        weight=args.weight,
        group=args.group,
        categorical=args.categorical,
    )
    data = training_data.read(DataFile.of(args), roles)
    names = list(Source(data.X).labels)
    selector = _selector(args, names)
    selector.fit(data.X, data.y, groups=data.groups, sample_weight=data.weights)

    print(display.as_text(_table(selector, names)))
    if selector.resampled_frequencies_ is not None:
        _print_rivals(selector.resampled_frequencies_, selector.support_, names)
    print(f"\n{_verdict(selector)}")
    print(f"Adversary {selector.adversary_:g}, shrinkage {selector.shrinkage_}.")

    outliers = np.flatnonzero(~selector.inlier_mask_) + 1
    print("\nRows are counted from 1, without the header.")
    if selector.classes_ is None:
        print(f"Flagged as outliers ({len(outliers)}): {', '.join(map(str, outliers)) or 'none'}")
    if args.group is None:
        print(f"Among the hardest rows kept: {', '.join(map(str, _hardest(selector, data) + 1))}")


def _selector(args: Namespace, names: list[str]) -> GameSelector:
    return GameSelector(
        args.k,
        task=args.task,
        required_features=args.require,
        feature_groups=args.together,
        categorical_features=[name for name in args.categorical if name in names] or "from_dtype",
        hard_share=args.hard_share,
        adversary=args.adversary,
        shrinkage=args.shrinkage,
        outlier_cutoff=args.outlier_cutoff or None,
        group_coefficients="separate" if args.separate else "shared",
        n_resamples=args.resamples,
        n_jobs=args.n_jobs,
        random_state=args.random_state,
        verbose=sys.stderr.isatty(),
    )


def _table(selector: GameSelector, names: list[str]) -> Table:
    chosen = selector.get_support(indices=True)
    headings, columns = [Heading("feature")], [[printable(names[j]) for j in chosen]]
    if selector.resampled_frequencies_ is not None:
        headings.append(Heading("frequency", numeric=True))
        columns.append([f"{share:.0%}" for share in selector.resampled_frequencies_[chosen]])
    if selector.coef_ is not None and selector.coef_.ndim == 1:
        headings.append(Heading("coefficient", numeric=True))
        slopes = selector.coef_[chosen]
        columns.append(["categories" if np.isnan(slope) else f"{slope:+.4g}" for slope in slopes])
    task = "a number" if selector.classes_ is None else f"{len(selector.classes_)} classes"
    title = f"{len(chosen)} of {selector.n_features_in_} features, to predict {task}."
    return Table(title, headings, [list(row) for row in zip(*columns, strict=True)])


def _print_rivals(frequencies: Floats, support: Array, names: list[str]) -> None:
    rivals = np.flatnonzero(~support & (frequencies >= _RIVAL_FREQUENCY))
    if len(rivals):
        listed = ", ".join(f"{printable(names[j])} ({frequencies[j]:.0%})" for j in rivals)
        print(f"\nLeft out, but often selected in the resamples: {listed}")


def _verdict(selector: GameSelector) -> str:
    score = selector.held_out_score_
    if score is None or np.isnan(score):
        return "There are too few different rows for a held-out score."
    measure = "R2" if selector.classes_ is None else "share of the log loss saved"
    warning = " These columns predict no better than a constant." if score <= 0 else ""
    return f"Held-out {measure}: {score:.3f}.{warning}"


def _hardest(selector: GameSelector, data: Dataset) -> Array:
    """Many rows share the row player's cap; of those, the worst fitted come first."""
    assert selector._row_losses is not None  # the linear fit always leaves them
    kept = np.flatnonzero(selector.row_hardness_)
    per_weight = selector.row_hardness_[kept] / data.weights[kept]
    # Rounded, so that the rows at the cap tie.
    hardness = (per_weight / per_weight.max()).round(6)
    hardest_first = np.lexsort((-selector._row_losses[kept], -hardness))
    return kept[hardest_first[:_HARD_ROWS_SHOWN]]
