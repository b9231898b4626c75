"""Figures of a report that scikit-learn lacks. All take each row's mass."""

import math

import numpy as np
from scipy.special import expit, logit

from prl_rs._model.evaluation import Amounts, Event
from prl_rs._types import Array, Floats

_NORMAL_REACH = 1.959964
_NEWTON_STEPS = 30


def auc_interval(event: Event, masses: Floats) -> tuple[float, float]:
    """The 95% interval from DeLong's variance, taken on the log-odds so that it stays below 1."""
    _, ranks = np.unique(event.grades, return_inverse=True)
    sides = [masses * event.happened, masses * ~event.happened]
    if min(map(np.count_nonzero, sides)) < 2:
        return math.nan, math.nan
    cases, others = (side / side.sum() for side in sides)
    # For each row, the share of the other side that it is rightly ordered against.
    placements = _share_below(others, ranks), 1 - _share_below(cases, ranks)
    auc, variance = float(cases @ placements[0]), 0.0
    for shares, placed in zip((cases, others), placements, strict=True):
        variance += shares**2 @ (placed - auc) ** 2 / (1 - shares @ shares)
    if not 0 < auc < 1 or variance < 1e-20:
        return math.nan, math.nan
    margin = _NORMAL_REACH * math.sqrt(variance) / (auc * (1 - auc))
    return float(expit(logit(auc) - margin)), float(expit(logit(auc) + margin))


def calibration_line(event: Event, masses: Floats) -> tuple[float, float]:
    """The slope of a logistic fit on the predicted log-odds, and the intercept at slope 1."""
    log_odds = logit(event.grades.clip(1e-12, 1 - 1e-12))
    ones = np.ones((len(log_odds), 1))
    line = _logistic(np.column_stack([ones, log_odds]), log_odds, event.happened, masses)
    return 1 + line[1], _logistic(ones, log_odds, event.happened, masses)[0]


def net_benefit(happened: Array, flagged: Array, masses: Floats, threshold: float) -> float:
    """True positives less false ones, which count by the odds of the threshold."""
    return float(masses @ (flagged * np.where(happened, 1.0, -threshold / (1 - threshold))))


def lorenz(amounts: Amounts) -> tuple[Floats, Floats]:
    """From the lowest prediction on, the share of the mass and the share of the observed total."""
    _, ranks = np.unique(amounts.predicted, return_inverse=True)
    sums = (np.bincount(ranks, own) for own in (amounts.masses, amounts.masses * amounts.observed))
    mass, total = (np.concatenate([[0], np.cumsum(own)]) for own in sums)
    return mass / mass[-1], total / total[-1]


def gini(amounts: Amounts) -> float:
    """Twice the area between the diagonal and that curve."""
    mass, total = lorenz(amounts)
    return float(1 - np.diff(mass) @ (total[1:] + total[:-1]))


def _share_below(shares: Floats, ranks: Array) -> Floats:
    at = np.bincount(ranks, shares)
    return np.asarray((np.cumsum(at) - at / 2)[ranks])


def _logistic(design: Floats, offset: Floats, happened: Array, masses: Floats) -> list[float]:
    """NaN where the rows do not settle the weights, as when the classes are separated."""
    weights = np.zeros(design.shape[1])

    def loss(own: Floats) -> float:
        return float(masses @ np.logaddexp(0, np.where(happened, -1, 1) * (offset + design @ own)))

    for _ in range(_NEWTON_STEPS):
        chances = expit(offset + design @ weights)
        hessian = (design.T * masses * chances * (1 - chances)) @ design
        if np.linalg.eigvalsh(hessian)[0] < 1e-12:
            break
        step = np.linalg.solve(hessian, design.T @ (masses * (happened - chances)))
        if np.abs(step).max() < 1e-6:
            return list((weights + step).tolist())
        while loss(weights + step) > loss(weights) and np.abs(step).max() > 1e-9:
            step /= 2
        weights += step
    return [math.nan] * len(weights)
