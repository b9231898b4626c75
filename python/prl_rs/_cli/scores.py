"""The sentences in which `fit` says how well a model does on held-out rows."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.special import softmax
from sklearn import metrics

from prl_rs._data.units import weighted_quantile
from prl_rs._model.quantity import Quantity
from prl_rs._types import Array, Floats


@dataclass(frozen=True)
class HeldOut:
    """The held-out rows, with the scores that the model gives them."""

    y: Array
    weights: Floats
    scores: Floats
    offset: Floats | None

    def mean(self, values: Any) -> float:
        return float(np.average(values, weights=self.weights))


def of_classes(held: HeldOut, labels: Array, has_probabilities: bool, rows: str) -> list[str]:
    is_label = held.y[:, None] == labels
    accuracy = held.mean(is_label[np.arange(len(held.y)), held.scores.argmax(axis=1)])
    shares = np.array([held.mean(own) for own in is_label.T])
    lines = [
        f"Held-out accuracy {accuracy:.1%} on {rows} "
        f"(always guessing the commonest class: {shares.max():.1%})."
    ]
    present = np.flatnonzero(shares)
    if len(present) < 2:
        return lines
    chances = softmax(held.scores, axis=1)
    aucs = [
        metrics.roc_auc_score(is_label[:, k], chances[:, k], sample_weight=held.weights)
        for k in present
    ]
    line = f"Held-out AUC {np.mean(aucs):.3f}"
    if len(labels) > 2:
        line += " (each class against the rest, averaged)"
    if has_probabilities:
        floor = np.finfo(float).eps
        loss = held.mean(-np.log(np.maximum((chances * is_label).sum(axis=1), floor)))
        entropy = -shares[present] @ np.log(shares[present])
        line += f", log loss {loss:.3f} (always guessing the classes' shares: {entropy:.3f})"
    return [*lines, f"{line}."]


def of_numbers(held: HeldOut, output: Quantity, rows: str) -> list[str]:
    """First in the terms of the loss, beside the best constant for these rows."""
    y, weights, predicted, loss = held.y, held.weights, output.predict(held.scores), output.loss
    added = np.zeros(len(y)) if held.offset is None else held.offset[:, 0]
    if loss.quantile is not None:
        level = loss.quantile
        constant = added + weighted_quantile(y - added, weights, level)
        own, plain = (
            metrics.mean_pinball_loss(y, guess, sample_weight=weights, alpha=level)
            for guess in (predicted, constant)
        )
        return [
            f"Held-out pinball loss {_figure(own)} on {rows} (always guessing one quantile: "
            f"{_figure(plain)}). {held.mean(y <= predicted):.1%} lie at or below the prediction, "
            f"for a target of {100 * level:g}%."
        ]
    # An offset would earn a high R² by itself.
    net_y, net_weights = output.net_of(added, y, weights)
    net_predicted = output.predict(held.scores - added[:, None])
    r2 = f"R² {metrics.r2_score(net_y, net_predicted, sample_weight=net_weights):.3f}"
    if held.offset is not None:
        r2 += " of the rates" if loss.has_log_link else " beyond the offset"
    root = np.sqrt(held.mean((y - predicted) ** 2))
    absolute = held.mean(np.abs(y - predicted))
    errors = f"RMSE {_figure(root)}, mean absolute error {_figure(absolute)}"
    if loss.power is None:
        return [f"Held-out {r2} on {rows} ({errors})."]
    exposure = np.exp(added - added.max())
    rate = held.mean(y * exposure ** (1 - loss.power)) / held.mean(exposure ** (2 - loss.power))
    constant = np.maximum(rate * exposure, np.finfo(float).tiny ** 0.5)
    own, plain = (
        metrics.mean_tweedie_deviance(y, guess, sample_weight=weights, power=loss.power)
        for guess in (predicted, constant)
    )
    guessed = "mean" if held.offset is None else "rate"
    return [
        f"Held-out {loss.name.capitalize()} deviance {_figure(own)} on {rows} "
        f"(always guessing one {guessed}: {_figure(plain)}).",
        f"Held-out {r2}; mean prediction {_figure(held.mean(predicted))}, "
        f"mean target {_figure(held.mean(y))}.",
    ]


def _figure(value: float) -> str:
    return f"{value:,.0f}" if 1000 <= abs(value) < 1e15 else f"{value:.4g}"
