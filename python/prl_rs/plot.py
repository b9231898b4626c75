"""Pictures of a fitted model. Each function draws on `ax`, or on new axes, and returns the axes.

They need matplotlib: `pip install "prl_rs[plot]"`.
"""

import textwrap
from collections.abc import Sequence
from typing import Any

import numpy as np
from sklearn.metrics import check_scoring

from prl_rs import _checks
from prl_rs._display import signed
from prl_rs._estimator import Estimator
from prl_rs._explanation import BIAS, Explanation
from prl_rs._selector.estimator import GameSelector

__all__ = ["history", "pixel_pairs", "rule_weights", "score_by_rules", "selection", "waterfall"]

_BLUE, _ORANGE, _GREY = "#0072b2", "#d55e00", "#777777"


def rule_weights(model: Estimator, *, top: int = 15, ax: Any = None) -> Any:
    """A bar for each of the `top` strongest rules, or with many classes one for each class."""
    rules = model._checked().model.rules[: _checks.integer("top", top, 1)]
    names = [_literal(label) for label in model.classes_]
    ax = _bar_axes(ax, [str(rule) for rule in rules])
    weights = np.array([rule.weights for rule in rules]).reshape(-1, len(names))
    if len(names) == 2:
        leads = weights[:, 1] - weights[:, 0]
        ax.barh(range(len(rules)), leads, color=[_BLUE if lead > 0 else _ORANGE for lead in leads])
        ax.set_xlabel(f"weight (left favours {names[0]}, right favours {names[1]})")
        return ax
    height = 0.8 / len(names)
    bars = [
        ax.barh(np.arange(len(rules)) - 0.4 + (c + 0.5) * height, weights[:, c], height)
        for c in range(len(names))
    ]
    ax.legend(bars, names, title="class", loc="upper left", bbox_to_anchor=(1, 1))
    ax.set_xlabel("weight")
    return ax


def history(model: Estimator, *, ax: Any = None) -> Any:
    """The value of the restricted game and its bounds, by epoch."""
    epochs = model._checked().history
    ax = _axes(ax, 6, 4)
    numbers, bounds = epochs["epoch"], (epochs["lower"], epochs["upper"])
    ax.fill_between(numbers, *bounds, color=_BLUE, alpha=0.2, linewidth=0, label="bounds")
    ax.plot(numbers, epochs["value"], "." * (len(numbers) < 50) + "-", color=_BLUE, label="value")
    ax.set(xlabel="epoch", ylabel="value of the game")
    ax.xaxis.get_major_locator().set_params(integer=True)
    ax.legend(loc="lower right")
    return ax


def score_by_rules(model: Estimator, X: Any, y: Any, *, scoring: Any = None, ax: Any = None) -> Any:
    """The score on (X, y) of `model.truncate(k)` against k, for up to 60 values of k.

    By default the score is the accuracy, or for a ranker Kendall's tau.
    """
    n_rules = len(model._checked().model.rules)
    counts = np.unique(np.r_[: min(n_rules, 30) + 1, np.linspace(0, n_rules, 30).astype(int)])
    scorer = check_scoring(model, scoring)
    ax = _axes(ax, 6, 4)
    ax.plot(counts, [scorer(model.truncate(k), X, y) for k in counts], ".-", color=_BLUE)
    name = scoring or ("Kendall tau" if model._RANKS else "accuracy")
    ax.set(xlabel="strongest rules kept", ylabel=name if isinstance(name, str) else "score")
    ax.xaxis.get_major_locator().set_params(integer=True)
    return ax


def waterfall(explanation: Explanation, *, top: int = 12, ax: Any = None) -> Any:
    """How the rules take one row from the bias to its predicted class's lead over the runner-up.

    Pass the explanation of one row, such as `model.explain(X)[0]`.
    """
    if not isinstance(explanation, Explanation) or len(explanation) != 1:
        raise ValueError("waterfall needs the explanation of one row, such as model.explain(X)[0]")
    winner, rival, bias, leads = explanation._contest(0)
    if rest := leads[_checks.integer("top", top, 1) :]:
        leads = [*leads[:top], (f"{len(rest)} more", sum(lead for _, lead in rest))]
    texts, steps = zip((BIAS, bias), *leads, strict=True)
    ends = np.cumsum(steps)
    ax = _bar_axes(ax, [*texts, "total"])
    colours = [*(_BLUE if step > 0 else _ORANGE for step in steps), _GREY]
    widths = [*steps, ends[-1]]
    bars = ax.barh(range(len(widths)), widths, 0.7, left=[0, *ends[:-1], 0], color=colours)
    ax.vlines(ends, np.arange(len(ends)), np.arange(len(ends)) + 1, color=_GREY, linewidth=0.7)
    ax.bar_label(bars, [signed(width) for width in widths], padding=3, fontsize="small")
    ax.use_sticky_edges = False
    ax.margins(x=0.2)
    first, second = (_literal(explanation.classes[c]) for c in (winner, rival))
    ax.set(title=f"Row {explanation.rows[0]}: {first}", xlabel=f"score for {first} over {second}")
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
    fitted = model._checked().model
    if np.shape(shape) != (2,) or shape[0] * shape[1] != model.n_features_in_:
        raise ValueError(f"shape must multiply to the {model.n_features_in_} columns, got {shape}")
    classes = fitted.classes.tolist()
    if label is not None and label not in classes:
        raise ValueError(f"label must be one of {classes}, got {label!r}")
    chosen = len(classes) - 1 if label is None else classes.index(label)
    pairs = [rule for rule in fitted.rules if len(rule._feature.factors) == 2]
    if not pairs:
        raise ValueError("the model has no monomials of degree 2; fit it with Polynomial(2)")
    pairs = [rule for rule in pairs if rule.weights[chosen] == rule.weights.max() > 0]
    pairs = pairs[: _checks.integer("top", top, 1)]
    ax = _axes(ax, 4.5, 4.5)
    ax.imshow(
        np.asarray(fitted.schema.encode(X).mean(axis=0)).reshape(shape), cmap="gray_r", alpha=0.6
    )
    strongest = max((rule.weights[chosen] for rule in pairs), default=1.0)
    for rule in reversed(pairs):
        rows, columns = np.unravel_index(rule._feature.factors, shape)
        width = 0.5 + 2.5 * rule.weights[chosen] / strongest
        ax.plot(
            columns, rows, "o-", color=_ORANGE, linewidth=width, markersize=1.5 * width, alpha=0.8
        )
    ax.set(title=f"Pixel pairs that favour {_literal(classes[chosen])}", xticks=[], yticks=[])
    return ax


def selection(selector: GameSelector, *, top: int = 20, ax: Any = None) -> Any:
    """A selector's `top` most played features, and the hardness of each row.

    Unlike the other plots it takes and returns a pair of axes.
    """
    support, frequencies = selector.get_support(), selector.feature_frequencies_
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
    left.barh(range(len(shown)), frequencies[shown], color=np.where(support[shown], _BLUE, _GREY))
    left.set(title="Features (blue: selected)", xlabel="share of the rounds played", xlim=(0, 1))
    kept, relative = selector.inlier_mask_, selector.row_hardness_ * len(selector.row_hardness_)
    right.plot(np.flatnonzero(kept), relative[kept], ".", color=_BLUE, alpha=0.6, label="kept")
    right.plot(
        np.flatnonzero(~kept), relative[~kept], "x", color=_ORANGE, label="set aside as outliers"
    )
    right.set(title="Rows", xlabel="position in X", ylabel="hardness (1 is average)")
    if not kept.all():
        right.legend(loc="center right")
    return ax


def _axes(ax: Any, width: float, height: float) -> Any:
    if ax is not None:
        return ax
    pyplot = _checks.extra("matplotlib.pyplot", "plot")
    return pyplot.subplots(figsize=(width, height), layout="constrained")[1]


def _bar_axes(ax: Any, texts: Sequence[str]) -> Any:
    """Axes with one labelled line for each text, from the top down."""
    wrapped = [textwrap.fill(text, 62, break_on_hyphens=False, max_lines=3) for text in texts]
    lines = max((text.count("\n") + 1 for text in wrapped), default=1)
    ax = _axes(ax, 9.5, 1.3 + len(texts) * (0.16 + 0.12 * lines))
    ax.set_yticks(range(len(texts)), [_literal(text) for text in wrapped], fontsize="small")
    ax.set_ylim(len(texts) - 0.4, -0.6)
    ax.axvline(0, color="black", linewidth=0.8)
    ax.spines[["top", "right"]].set_visible(False)
    return ax


def _literal(text: Any) -> str:
    """Matplotlib would read what lies between two dollar signs as a formula."""
    return str(text).replace("$", r"\$")
