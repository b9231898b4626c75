"""An interval for a figure of a model, from the same figure of its refits."""

from typing import Any

import numpy as np
from scipy.special import expit, logit

from prl_rs._model.task import Link
from prl_rs._types import Floats

#: To the scale on which effects add up, and back.
_SCALES: dict[Link, tuple[Any, Any]] = {
    "identity": (np.asarray, np.asarray),
    "log": (np.log, np.exp),
    "logit": (logit, expit),
}


def bounds(own: Floats, of_refits: Floats, level: float, link: Link = "identity") -> Floats:
    """The refits' percentiles, widened by the distance from their mean to the model's figure.

    A resample holds less evidence than the rows do, so refits are shrunk more than the model, and
    their percentiles alone miss a true effect on its far side. Moving both ends would be wrong
    too: a rule that the model took up by chance is absent from most refits, and must keep its 0.
    """
    lower, upper = np.quantile(of_refits, [0.5 - level / 2, 0.5 + level / 2], axis=0)
    forth, back = _SCALES[link]
    with np.errstate(divide="ignore", invalid="ignore"):
        # A refit that lacks a rare level gives it a probability of 0, which says nothing of this.
        drift = np.ma.masked_invalid(forth(own) - forth(of_refits)).mean(axis=0).filled(0)
        return np.asarray(
            back([forth(lower) + np.minimum(drift, 0), forth(upper) + np.maximum(drift, 0)])
        )
