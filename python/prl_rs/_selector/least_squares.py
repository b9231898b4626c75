"""The least-squares payoff, which Rust plays."""

import numpy as np

from prl_rs import _core
from prl_rs._schema import as_table
from prl_rs._selector import inputs
from prl_rs._selector.outcome import Outcome, Play
from prl_rs._source import Source
from prl_rs._types import Array


def select(
    source: Source,
    target: inputs.Target,
    groups: Array,
    separate: bool,
    cutoff: float | None,
    play: Play,
) -> Outcome:
    observations = as_table(inputs.numbers(source)), target.for_core(), target.weights, groups
    settings = (
        play.k,
        play.hard_share,
        play.strength,
        cutoff,
        bool(groups.any()),
        separate,
        play.rounds,
    )
    found = _core.select(observations, settings, (play.threads, None, None))
    fitted = np.array(found["coefficients"])
    coef = np.zeros((*fitted.shape[:2], source.n_columns))
    coef[:, :, found["fitted"]] = fitted[:, :, :-1]
    # The axes of groups and of classes are kept only where there is a choice.
    at = (slice(None) if separate else 0, slice(None) if fitted.shape[1] > 1 else 0)
    shared = {
        key: found[key] for key in ("features", "frequencies", "hardness", "inliers", "bounds")
    }
    return Outcome(coef=coef[at], intercept=fitted[:, :, -1][at], **shared)
