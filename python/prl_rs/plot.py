"""Pictures of a fitted model. Each function draws on `ax`, or on new axes, and returns the axes.

They need matplotlib: `pip install "prl_rs[plot]"`.
"""

import textwrap
from collections.abc import Sequence
from functools import partial, update_wrapper
from itertools import zip_longest
from typing import Any

import numpy as np
from sklearn.metrics import check_scoring

from prl_rs import _checks
from prl_rs import _jobs as jobs
from prl_rs._data.partitions import collecting
from prl_rs._data.rows import weights_of
from prl_rs._data.schema import position
from prl_rs._estimators.base import Estimator
from prl_rs._model.rule import Rule
from prl_rs._model.terms import Product
from prl_rs._review import dependence, scales
from prl_rs._review.drawing import BLUE, GREY, ORANGE, colour_of, draw_effect, literal
from prl_rs._review.explanation import Explanation
from prl_rs._selector.estimator import GameSelector

__all__ = [
    "effect",
    "history",
    "pixel_pairs",
    "rule_weights",
    "score_by_rules",
    "selection",
    "waterfall",
]


def rule_weights(model: Estimator, *, top: int = 15, ax: Any = None) -> Any:
    """A bar for each of the `top` strongest rules, or with many classes one for each class."""
    task, rules = model._model.task, model.rules_[: _checks.integer("top", top, 1)]
    weights = model._model.weights[: len(rules)]
    ax = _bar_axes(ax, [str(rule) for rule in rules])
    if task.direction is not None:
        leads = weights @ task.direction
        ax.barh(range(len(rules)), leads, color=[BLUE if lead > 0 else ORANGE for lead in leads])
        name = "logarithm of the factor" if task.link == "log" else "weight"
        if task.competes:
            name += " (left favours {}, right favours {})".format(*task.labels)
        ax.set_xlabel(literal(name))
        return ax
    names = [literal(label) for label in task.labels]
    height = 0.8 / len(names)
    bars = []
    for label, own in enumerate(weights.T):
        places = np.arange(len(rules)) - 0.4 + (label + 0.5) * height
        bars.append(ax.barh(places, own, height, color=colour_of(label, len(names))))
    ax.legend(bars, names, title="class", loc="upper left", bbox_to_anchor=(1, 1))
    ax.set_xlabel("weight")
    return ax


@collecting
def effect(
    model: Estimator,
    column: Any,
    X: Any,
    *,
    sample_weight: Any = None,
    stability: Any = None,
    ax: Any = None,
) -> Any:
    """How the score would move, on average, if the rows of X had each value of one column.

    Categories, special values and missing values are points, and grey bars show where the rows
    lie. The result of `prl_rs.stability` as `stability` adds its intervals.
    """
    fitted, threads = model._model, jobs.threads(model.n_jobs)
    at = position(column, fitted.schema.names, "effect")
    encoded = fitted.schema.read(X, [at])
    weights = weights_of(sample_weight, encoded.matrix.shape[0])
    masses = weights / weights.sum()
    grid = dependence.grid_of(fitted, encoded, at, masses)
    changes = dependence.along(fitted, grid, encoded.matrix, masses, threads)
    bounds = None if stability is None else stability._bounds_of(model, grid, X, masses)
    ax = _axes(ax, 6.5, 4)
    draw_effect(ax, fitted, grid, changes, bounds)
    return ax


def history(model: Estimator, *, ax: Any = None) -> Any:
    """The value of the restricted game and its bounds, by epoch."""
    epochs = model.history_
    ax = _axes(ax, 6, 4)
    numbers, bounds = epochs["epoch"], (epochs["lower"], epochs["upper"])
    ax.fill_between(numbers, *bounds, color=BLUE, alpha=0.2, linewidth=0, label="bounds")
    style = ".-" if len(numbers) < 50 else "-"
    ax.plot(numbers, epochs["value"], style, color=BLUE, label="value")
    ax.set(xlabel="epoch", ylabel="value of the game")
    ax.xaxis.get_major_locator().set_params(integer=True)
    ax.legend(loc="lower right")
    return ax


@collecting
def score_by_rules(
    model: Estimator, X: Any, y: Any, *, scoring: Any = None, offset: Any = None, ax: Any = None
) -> Any:
    """The score on (X, y) of `model.truncate(k)` against k, for up to 60 values of k.

    By default the score is the accuracy, for a ranker Kendall's tau, and for a regressor R².
    A model that was fitted with an `offset` needs that of X.
    """
    n_rules = len(model._model.terms)
    first_counts = np.arange(min(n_rules, 30) + 1)
    counts = np.union1d(first_counts, np.linspace(0, n_rules, 30).astype(int))
    scorer = check_scoring(model, scoring)
    ax = _axes(ax, 6, 4)
    scores = [scorer(_with_offset(model.truncate(k), offset), X, y) for k in counts]
    ax.plot(counts, scores, ".-", color=BLUE)
    name = scoring or model._model.task.metric
    ax.set(
        xlabel=f"strongest {model._model.task.noun}s kept",
        ylabel=name if isinstance(name, str) else "score",
    )
    ax.xaxis.get_major_locator().set_params(integer=True)
    return ax


def waterfall(explanation: Explanation, *, top: int = 12, ax: Any = None) -> Any:
    """How the columns take one row from the start to its predicted class's lead over the runner-up.

    For a regressor they take it to the prediction. Under each joint rule stand the
    row's values. A class has the same colour in every plot.
    Pass the explanation of one row, such as `model.explain(X)[0]`.
    """
    if not isinstance(explanation, Explanation) or len(explanation) != 1:
        raise ValueError("waterfall needs the explanation of one row, such as model.explain(X)[0]")
    task, sides, lines = explanation._model.task, explanation._sides(0), explanation._steps(0)
    if rest := lines[_checks.integer("top", top, 1) :]:
        lines = [*lines[:top], (f"{len(rest)} more", sum(amount for _, amount in rest))]
    start, end = (
        explanation._on_scale(0, own) for own in (explanation._start, explanation.scores[0])
    )
    amounts = [amount for _, amount in lines]
    labels = [
        scales.level_text(task, start, amounts),
        *(scales.amount_text(task, amount) for amount in amounts),
        scales.level_text(task, end, amounts),
    ]
    texts, steps = [explanation._start_name, *(text for text, _ in lines)], [start, *amounts]
    readings = explanation._readings(0)
    ends = np.cumsum(steps)
    ax = _bar_axes(ax, [*texts, "total"], [*(readings.get(text, "") for text in texts), ""])
    for_it, against, scale = BLUE, ORANGE, task.score_name
    if sides:
        scale = "score for {} over {}".format(*task.labels[list(sides)])
        for_it, against = (colour_of(side, len(task.labels)) for side in sides)
        patch = _checks.extra("matplotlib.patches", "plot").Patch
        names = [literal(f"for {task.names[side]}") for side in sides]
        ax.legend([patch(color=for_it), patch(color=against)], names, fontsize="small")
    colours = [*(for_it if step > 0 else against for step in steps), GREY]
    widths = [*steps, ends[-1]]
    bars = ax.barh(range(len(widths)), widths, 0.7, left=[0, *ends[:-1], 0], color=colours)
    ax.vlines(ends, np.arange(len(ends)), np.arange(len(ends)) + 1, color=GREY, linewidth=0.7)
    ax.bar_label(bars, labels, padding=3, fontsize="small")
    ax.use_sticky_edges = False
    ax.margins(x=0.2)
    title = f"Row {explanation.rows[0]}: {explanation._headline(0)}"
    ax.set(title=literal(title), xlabel=literal(scale))
    return ax


def pixel_pairs(
    model: Estimator,
    X: Any,
    shape: tuple[int, int],
    *,
    label: Any = None,
    top: int = 100,
    ax: Any = None,
) -> Any:
    """Degree-2 monomials as segments between their two pixels, over the mean image of X.

    This is the paper's Figure 7. It shows the `top` strongest monomials that favour the class
    `label`, by default the last; a stronger one is drawn thicker, and a squared pixel is a dot.
    """
    fitted = model._model
    if np.shape(shape) != (2,) or shape[0] * shape[1] != model.n_features_in_:
        raise ValueError(f"shape must multiply to the {model.n_features_in_} columns, got {shape}")
    classes = fitted.task.labels.tolist()
    if label is not None and label not in classes:
        raise ValueError(f"label must be one of {classes}, got {label!r}")
    chosen = len(classes) - 1 if label is None else classes.index(label)
    pairs = [rule for rule in model.rules_ if len(_factors(rule)) == 2]
    if not pairs:
        raise ValueError("the model has no monomials of degree 2; fit it with Polynomial(2)")
    pairs = [rule for rule in pairs if rule.weights[chosen] == rule.weights.max() > 0]
    pairs = pairs[: _checks.integer("top", top, 1)]
    ax = _axes(ax, 4.5, 4.5)
    pixels = fitted.schema.encode(X)[:, : model.n_features_in_]
    ax.imshow(np.asarray(pixels.mean(axis=0)).reshape(shape), cmap="gray_r", alpha=0.6)
    strongest = max((rule.weights[chosen] for rule in pairs), default=1.0)
    for rule in reversed(pairs):
        rows, columns = np.unravel_index(_factors(rule), shape)
        width = 0.5 + 2.5 * rule.weights[chosen] / strongest
        ax.plot(
            columns, rows, "o-", color=ORANGE, linewidth=width, markersize=1.5 * width, alpha=0.8
        )
    ax.set(title=f"Pixel pairs that favour {literal(classes[chosen])}", xticks=[], yticks=[])
    return ax


def selection(selector: GameSelector, *, top: int = 20, ax: Any = None) -> Any:
    """A selector's `top` most played features, and the hardness of each row.

    After resampling, the features are those that were selected most often.
    Unlike the other plots it takes and returns a pair of axes.
    """
    # A selector that was pickled by an earlier release has no such attribute.
    resampled = getattr(selector, "resampled_frequencies_", None)
    support, frequencies = selector.get_support(), selector.feature_frequencies_
    measure = "share of the rounds played"
    if resampled is not None:
        frequencies, measure = resampled, "share of the resamples"
    names = getattr(selector, "feature_names_in_", [f"x{j}" for j in range(len(support))])
    shown = np.lexsort((~support, -frequencies))[: _checks.integer("top", top, 1)]
    shown = shown[support[shown] | (frequencies[shown] > 0)]
    if ax is None:
        pyplot = _checks.extra("matplotlib.pyplot", "plot")
        ax = pyplot.subplots(
            1, 2, figsize=(10, max(3.2, 1.3 + 0.2 * len(shown))), layout="constrained"
        )[1]
    left, right = ax
    _bar_axes(left, [names[j] for j in shown])
    left.barh(range(len(shown)), frequencies[shown], color=np.where(support[shown], BLUE, GREY))
    left.set(title="Features (blue: selected)", xlabel=measure, xlim=(0, 1))
    kept, relative = selector.inlier_mask_, selector.row_hardness_ * len(selector.row_hardness_)
    right.plot(np.flatnonzero(kept), relative[kept], ".", color=BLUE, alpha=0.6, label="kept")
    right.plot(
        np.flatnonzero(~kept), relative[~kept], "x", color=ORANGE, label="set aside as outliers"
    )
    right.set(title="Rows", xlabel="position in X", ylabel="hardness (1 is average)")
    if not kept.all():
        right.legend(loc="center right")
    return ax


def _with_offset(copy: Estimator, offset: Any) -> Estimator:
    """A scorer has no way to hand an offset on, so it is bound to this throw-away copy."""
    for name in ("predict", "predict_proba", "decision_function", "score"):
        if method := getattr(copy, name, None):
            setattr(copy, name, update_wrapper(partial(method, offset=offset), method))
    return copy


def _factors(rule: Rule) -> tuple[int, ...]:
    feature = rule._term.feature
    return feature.factors if isinstance(feature, Product) else ()


def _axes(ax: Any, width: float, height: float) -> Any:
    if ax is not None:
        return ax
    pyplot = _checks.extra("matplotlib.pyplot", "plot")
    return pyplot.subplots(figsize=(width, height), layout="constrained")[1]


def _bar_axes(ax: Any, texts: Sequence[str], notes: Sequence[str] = ()) -> Any:
    """Axes with one labelled line for each text, from the top down, and any note under it."""
    wrap = partial(textwrap.fill, width=62, break_on_hyphens=False, max_lines=3)
    wrapped = [
        f"{wrap(text)}\n({wrap(note)})" if note else wrap(text)
        for text, note in zip_longest(texts, notes)
    ]
    lines = max((text.count("\n") + 1 for text in wrapped), default=1)
    ax = _axes(ax, 9.5, 1.3 + len(texts) * (0.14 + 0.14 * lines))
    ax.set_yticks(range(len(texts)), [literal(text) for text in wrapped], fontsize="small")
    ax.set_ylim(len(texts) - 0.4, -0.6)
    ax.axvline(0, color="black", linewidth=0.8)
    ax.spines[["top", "right"]].set_visible(False)
    return ax
